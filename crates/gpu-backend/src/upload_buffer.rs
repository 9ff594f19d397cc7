use std::ops::Range;

use crate::Gpu;

const PAGE_BYTES: usize = 1 << 20;

/// An allocator of vertex and index data that is valid for one submission.
pub(crate) struct UploadBuffer {
    label: &'static str,
    /// Each buffer with its allocated byte count.
    pages: Vec<(wgpu::Buffer, usize)>,
}

/// A byte range of a buffer.
#[derive(Clone)]
pub(crate) struct BufferRange(wgpu::Buffer, Range<u64>);

impl BufferRange {
    pub(crate) fn slice(&self) -> wgpu::BufferSlice<'_> {
        self.0.slice(self.1.clone())
    }
}

/// Splits `items` at multiples of `length`. Returns the index of each chunk that `items` overlaps,
/// and the range within that chunk.
pub(crate) fn split_range(
    items: Range<usize>,
    length: usize,
) -> impl Iterator<Item = (usize, Range<u32>)> {
    (items.start / length..items.end.div_ceil(length)).map(move |chunk| {
        let to_local = |index: usize| index.saturating_sub(chunk * length).min(length) as u32;
        (chunk, to_local(items.start)..to_local(items.end))
    })
}

impl UploadBuffer {
    pub(crate) fn new(label: &'static str) -> Self {
        Self { label, pages: Vec::new() }
    }

    /// Uploads `data`, which must not be empty and must fit a buffer.
    pub(crate) fn push<T: bytemuck::Pod>(&mut self, gpu: &Gpu, data: &[T]) -> BufferRange {
        let bytes: &[u8] = bytemuck::cast_slice(data);
        let free_page = self
            .pages
            .iter()
            .position(|(page, used_bytes)| used_bytes + bytes.len() <= page.size() as usize);
        let index = free_page.unwrap_or_else(|| {
            let size = bytes
                .len()
                .max(PAGE_BYTES)
                .next_power_of_two()
                .min(gpu.device.limits().max_buffer_size as usize);
            self.pages.push((
                gpu.create_buffer(
                    self.label,
                    size,
                    wgpu::BufferUsages::VERTEX | wgpu::BufferUsages::INDEX,
                ),
                0,
            ));
            self.pages.len() - 1
        });
        let (page, used_bytes) = &mut self.pages[index];
        let start = *used_bytes as u64;
        gpu.queue.write_buffer(page, start, bytes);
        *used_bytes += bytes.len();
        BufferRange(page.clone(), start..*used_bytes as u64)
    }

    /// Uploads and draws `batch`, which must not be empty and must fit a buffer.
    pub(crate) fn draw(
        &mut self,
        gpu: &Gpu,
        pass: &mut wgpu::RenderPass,
        batch: &draw_list::Batch,
    ) {
        pass.set_vertex_buffer(0, self.push(gpu, &batch.vertices).slice());
        pass.set_index_buffer(self.push(gpu, &batch.indices).slice(), wgpu::IndexFormat::Uint32);
        pass.draw_indexed(0..batch.indices.len() as u32, 0, 0..1);
    }

    /// Frees all allocations, and retains at most `budget` bytes of buffers or one default page.
    /// Call it after submitting the commands that use them.
    pub(crate) fn recycle(&mut self, budget: usize) {
        let mut retained_bytes = 0;
        self.pages.retain_mut(|(page, used_bytes)| {
            (*used_bytes, retained_bytes) = (0, retained_bytes + page.size() as usize);
            retained_bytes <= budget.max(PAGE_BYTES)
        });
    }

    pub(crate) fn bytes(&self) -> usize {
        self.pages.iter().map(|(page, _)| page.size() as usize).sum()
    }
}
