//! The GPU mesh cache. Meshes share buffers, so that few draws need to bind one.

use std::any::Any;
use std::borrow::Cow;
use std::ops::Range;
use std::sync::{Arc, Weak};

use bytemuck::Pod;
use range_alloc::RangeAllocator;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::Gpu;
use crate::recorder::Recorder;

/// The minimum and maximum size of a shared buffer, in bytes.
const PAGE_BYTES: Range<u64> = 1 << 18..1 << 26;
/// A mesh larger than this gets a dedicated buffer, since its binding cost is negligible beside its
/// draw cost.
const MAX_SHARED_MESH_BYTES: u64 = 1 << 21;

/// The vertices of a mesh, and three indices for each triangle or two for each line.
pub(crate) type Geometry<'a, V> = (Cow<'a, [V]>, Cow<'a, [u32]>);

/// The location of a mesh in GPU buffers. It has several parts only if it exceeds the maximum
/// buffer size.
#[derive(Clone)]
pub(crate) struct MeshHandle(SmallVec<Part, 1>);

/// A buffer range that contains vertices followed by indices.
#[derive(Clone)]
struct Part {
    page: usize,
    bytes: Range<u64>,
    base_vertex: i32,
    indices: Range<u32>,
}

struct Page {
    buffer: wgpu::Buffer,
    allocator: RangeAllocator<u64>,
}

struct CachedMesh {
    mesh: MeshHandle,
    /// Prevents reuse of the address that is the cache key.
    owner: Weak<dyn Any + Send + Sync>,
    is_used: bool,
}

#[derive(Default)]
pub(crate) struct MeshCache {
    /// Parts refer to pages by index, so a freed page leaves `None`.
    pages: Vec<Option<Page>>,
    /// The index of the page that receives new small meshes.
    shared_page: Option<usize>,
    /// The index of the page of transient meshes, which are valid for one view.
    transient_page: Option<usize>,
    /// Keyed by the address of the owner and a wireframe flag.
    entries: FxHashMap<(usize, bool), CachedMesh>,
    pub(crate) uploaded_bytes: usize,
    /// Changes whenever a cached mesh whose owner is alive may have been moved or evicted.
    pub(crate) revision: u64,
}

impl MeshCache {
    pub(crate) fn bytes(&self) -> usize {
        self.pages.iter().flatten().map(|page| page.buffer.size() as usize).sum()
    }

    /// Frees the meshes whose owners were dropped and that the previous frame did not use.
    pub(crate) fn next_frame(&mut self) {
        self.uploaded_bytes = 0;
        let is_orphaned = |_: &_, cached: &mut CachedMesh| {
            !std::mem::take(&mut cached.is_used) && cached.owner.strong_count() == 0
        };
        for part in self.entries.extract_if(is_orphaned).flat_map(|(_, cached)| cached.mesh.0) {
            self.pages[part.page]
                .iter_mut()
                .for_each(|page| page.allocator.free_range(part.bytes.clone()));
        }
        // Sparse pages are freed. Their remaining meshes are uploaded again when next drawn.
        for (index, slot) in self.pages.iter_mut().enumerate() {
            let is_sparse = |page: &mut Page| {
                let size = page.buffer.size();
                page.allocator.is_empty()
                    || size > MAX_SHARED_MESH_BYTES
                        && page.allocator.total_available() > size / 8 * 7
            };
            if slot.take_if(is_sparse).is_some() {
                self.revision += 1;
                self.entries.retain(|_, cached| cached.mesh.0[0].page != index);
                self.shared_page = self.shared_page.filter(|&shared_page| shared_page != index);
            }
        }
    }

    /// Returns the cached mesh of `owner`, uploading `geometry` on a cache miss. The geometry must
    /// have indices.
    pub(crate) fn get_or_upload<'a, V: Pod>(
        &mut self,
        gpu: &Gpu,
        (owner, is_wireframe): (&Arc<impl Any + Send + Sync>, bool),
        geometry: impl FnOnce() -> Geometry<'a, V>,
    ) -> MeshHandle {
        let key = (Arc::as_ptr(owner).addr(), is_wireframe);
        if let Some(cached) = self.entries.get_mut(&key) {
            cached.is_used = true;
            return cached.mesh.clone();
        }
        let ((vertices, indices), limit) = (geometry(), gpu.device.limits().max_buffer_size);
        let limit = limit.min(u32::MAX.into()) as usize;
        let mesh = MeshHandle(if size_of_val(&*vertices) + size_of_val(&*indices) <= limit {
            [self.upload(gpu, &vertices, &indices, true)].into()
        } else {
            // Split at multiples of 6 indices to keep lines and triangles intact, and duplicate
            // shared vertices.
            let parts = indices.chunks(limit / (size_of::<V>() + 4) / 6 * 6).map(|indices| {
                let unindexed =
                    Vec::from_iter(indices.iter().map(|&index| vertices[index as usize]));
                self.upload(gpu, &unindexed, &Vec::from_iter(0..unindexed.len() as u32), false)
            });
            parts.collect()
        });
        let owner = Arc::downgrade(owner);
        self.entries.insert(key, CachedMesh { mesh: mesh.clone(), owner, is_used: true });
        mesh
    }

    /// Replaces the transient meshes with `meshes` in one write, and appends their handles to
    /// `handles`. Appends nothing if they exceed the maximum buffer size.
    pub(crate) fn upload_transient<'a, V: Pod>(
        &mut self,
        gpu: &Gpu,
        meshes: impl Iterator<Item = (&'a [V], &'a [u32])> + Clone,
        handles: &mut Vec<MeshHandle>,
    ) {
        let vertex_bytes: usize = meshes.clone().map(|(vertices, _)| size_of_val(vertices)).sum();
        let size =
            vertex_bytes + meshes.clone().map(|(_, indices)| size_of_val(indices)).sum::<usize>();
        let (size, limit) = (size as u64, gpu.device.limits().max_buffer_size.min(u32::MAX.into()));
        let cached = self.transient_page.take().and_then(|index| self.pages[index].take());
        let Some(length) = wgpu::BufferSize::new(size).filter(|_| size <= limit) else { return };
        let is_reusable =
            |page: &Page| (size..=(4 * size).max(PAGE_BYTES.start)).contains(&page.buffer.size());
        let page = cached.filter(is_reusable).unwrap_or_else(|| {
            Page::new_dedicated(gpu, (size / 8 * 12).max(PAGE_BYTES.start).min(limit))
        });
        if let Some(mut staging) = gpu.queue.write_buffer_with(&page.buffer, 0, length) {
            let vertices = meshes.clone().map(|(vertices, _)| bytemuck::cast_slice(vertices));
            let indices = meshes.clone().map(|(_, indices)| bytemuck::cast_slice(indices));
            vertices.chain(indices).fold(0, |start, bytes: &[u8]| {
                staging.slice(start..start + bytes.len()).copy_from_slice(bytes);
                start + bytes.len()
            });
        }
        let page = self.add_page(page);
        (self.transient_page, self.uploaded_bytes) =
            (Some(page), self.uploaded_bytes + size as usize);
        let (mut base_vertex, mut first) = (0, vertex_bytes as u32 / 4);
        for (vertices, indices) in meshes {
            let indices = first..first + indices.len() as u32;
            first = indices.end;
            handles.push(MeshHandle([Part { page, bytes: 0..0, base_vertex, indices }].into()));
            base_vertex += vertices.len() as i32;
        }
    }

    /// Draws `instances` of `mesh`. `bound_page` tracks the page that is bound in `pass`.
    pub(crate) fn draw<'a>(
        &'a self,
        pass: &mut impl Recorder<'a>,
        mesh: &MeshHandle,
        instances: Range<u32>,
        bound_page: &mut Option<usize>,
    ) {
        for part in &mesh.0 {
            let Some(Page { buffer, .. }) = &self.pages[part.page] else { continue };
            if bound_page.replace(part.page) != Some(part.page) {
                pass.bind_vertex_buffer(0, buffer.slice(..));
                pass.bind_index_buffer(buffer.slice(..));
            }
            pass.draw_indexed_range(part.indices.clone(), part.base_vertex, instances.clone());
        }
    }

    fn upload<V: Pod>(
        &mut self,
        gpu: &Gpu,
        vertices: &[V],
        indices: &[u32],
        may_share: bool,
    ) -> Part {
        let [stride, vertex_bytes] =
            [size_of::<V>(), size_of_val(vertices)].map(|bytes| bytes as u64);
        let size = vertex_bytes + size_of_val(indices) as u64;
        let shared_page = (may_share && size <= MAX_SHARED_MESH_BYTES)
            .then(|| self.allocate_shared(gpu, size, stride));
        let (page, bytes) = shared_page
            .flatten()
            .unwrap_or_else(|| (self.add_page(Page::new_dedicated(gpu, size)), 0..size));
        if let Some(Page { buffer, .. }) = &self.pages[page] {
            gpu.queue.write_buffer(buffer, bytes.start, bytemuck::cast_slice(vertices));
            gpu.queue.write_buffer(
                buffer,
                bytes.start + vertex_bytes,
                bytemuck::cast_slice(indices),
            );
        }
        (self.uploaded_bytes, self.revision) =
            (self.uploaded_bytes + size as usize, self.revision + 1);
        let indices = ((bytes.start + vertex_bytes) / 4) as u32..(bytes.end / 4) as u32;
        Part { page, base_vertex: (bytes.start / stride) as i32, bytes, indices }
    }

    /// Allocates `size` bytes in the shared page, growing it or adding a page if necessary.
    fn allocate_shared(
        &mut self,
        gpu: &Gpu,
        size: u64,
        stride: u64,
    ) -> Option<(usize, Range<u64>)> {
        if let Some(index) = self.shared_page
            && let Some(page) = &mut self.pages[index]
            && let Ok(bytes) = page.allocator.allocate_range_aligned(size, stride)
        {
            return Some((index, bytes));
        }
        let max_size = PAGE_BYTES.end.min(gpu.device.limits().max_buffer_size);
        let grown_size = |page: &Page| (page.buffer.size() + size + stride) / 8 * 12;
        match self.shared_page.and_then(|index| self.pages[index].as_mut()) {
            Some(page) if grown_size(page) <= max_size => page.grow(gpu, grown_size(page)),
            _ => {
                self.shared_page =
                    Some(self.add_page(Page::new(gpu, PAGE_BYTES.start.min(max_size).max(size))))
            }
        }
        let page = self.pages[self.shared_page?].as_mut()?;
        self.shared_page.zip(page.allocator.allocate_range_aligned(size, stride).ok())
    }

    fn add_page(&mut self, page: Page) -> usize {
        let index = self.pages.iter().position(Option::is_none).unwrap_or(self.pages.len());
        self.pages.resize_with(self.pages.len().max(index + 1), || None);
        self.pages[index] = Some(page);
        index
    }
}

impl Page {
    fn new(gpu: &Gpu, size: u64) -> Self {
        use wgpu::BufferUsages as Usage;
        let buffer = gpu.create_buffer(
            "mesh page",
            size as usize,
            Usage::VERTEX | Usage::INDEX | Usage::COPY_SRC,
        );
        Self { buffer, allocator: RangeAllocator::new(0..size) }
    }

    /// Creates a page that is fully allocated.
    fn new_dedicated(gpu: &Gpu, size: u64) -> Self {
        let mut page = Self::new(gpu, size);
        _ = page.allocator.allocate_range(size);
        page
    }

    fn grow(&mut self, gpu: &Gpu, size: u64) {
        let (larger, mut encoder) =
            (Self::new(gpu, size).buffer, gpu.create_encoder("mesh page growth"));
        encoder.copy_buffer_to_buffer(&self.buffer, 0, &larger, 0, self.buffer.size());
        gpu.queue.submit([encoder.finish()]);
        self.buffer = larger;
        self.allocator.grow_to(size);
    }
}
