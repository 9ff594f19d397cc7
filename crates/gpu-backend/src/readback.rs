use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use geo_math::Image;

use crate::gpu::extent;
use crate::{Gpu, GpuError};

/// An asynchronous copy of a texture with four bytes per texel to CPU memory.
#[derive(Debug)]
pub(crate) struct Readback {
    gpu: Gpu,
    buffer: wgpu::Buffer,
    width: u32,
    is_mapped: Arc<AtomicBool>,
}

fn padded_bytes_per_row(width: u32) -> u32 {
    (width * 4).next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT)
}

impl Readback {
    /// Appends a copy of `texture` to `encoder`, submits it, and requests the mapping.
    pub(crate) fn start(
        gpu: &Gpu,
        mut encoder: wgpu::CommandEncoder,
        texture: &wgpu::Texture,
    ) -> Self {
        let (width, height) = (texture.width(), texture.height());
        let bytes = padded_bytes_per_row(width) as usize * height as usize;
        let cached = gpu.readback.lock().ok().and_then(|mut cached| cached.take());
        let cached = cached.filter(|buffer| buffer.size() == bytes as u64);
        let buffer = cached
            .unwrap_or_else(|| gpu.create_buffer("readback", bytes, wgpu::BufferUsages::MAP_READ));
        let layout = wgpu::TexelCopyBufferLayout {
            bytes_per_row: Some(padded_bytes_per_row(width)),
            ..Default::default()
        };
        encoder.copy_texture_to_buffer(
            texture.as_image_copy(),
            wgpu::TexelCopyBufferInfo { buffer: &buffer, layout },
            extent([width, height]),
        );
        gpu.queue.submit([encoder.finish()]);
        let is_mapped = Arc::new(AtomicBool::new(false));
        let flag = Arc::clone(&is_mapped);
        // A mapping failure is reported by `get_mapped_range`.
        buffer.map_async(wgpu::MapMode::Read, .., move |_| flag.store(true, Ordering::Release));
        Self { gpu: gpu.clone(), buffer, width, is_mapped }
    }

    pub(crate) fn is_ready(&self) -> bool {
        self.gpu.device.poll(wgpu::PollType::Poll).is_err()
            || self.is_mapped.load(Ordering::Acquire)
    }

    /// Blocks until the buffer is mapped, then calls `on_row` with the index and bytes of each row.
    pub(crate) fn read_rows(self, mut on_row: impl FnMut(usize, &[u8])) -> Result<(), GpuError> {
        let _span = tracing::debug_span!("read_back").entered();
        if !self.is_mapped.load(Ordering::Acquire) {
            self.gpu.wait_until_idle()?;
        }
        let bytes = self
            .buffer
            .get_mapped_range(..)
            .map_err(|error| GpuError::Device(error.to_string()))?;
        for (index, padded) in bytes.chunks(padded_bytes_per_row(self.width) as usize).enumerate() {
            on_row(index, &padded[..self.width as usize * 4]);
        }
        drop(bytes);
        self.buffer.unmap();
        if let Ok(mut cached) = self.gpu.readback.lock() {
            *cached = Some(self.buffer);
        }
        Ok(())
    }
}

impl Gpu {
    /// Creates a texture of `size` and `format` that can be rendered to, sampled and read back.
    pub fn create_target(&self, size: [u32; 2], format: wgpu::TextureFormat) -> wgpu::TextureView {
        self.create_labeled_target("render target", size, format)
    }

    pub(crate) fn create_labeled_target(
        &self,
        label: &str,
        size: [u32; 2],
        format: wgpu::TextureFormat,
    ) -> wgpu::TextureView {
        use wgpu::TextureUsages as Usage;
        self.create_texture(
            label,
            size,
            format,
            Usage::RENDER_ATTACHMENT | Usage::TEXTURE_BINDING | Usage::COPY_SRC,
        )
    }

    /// Reads back `texture`, which must be 8-bit RGBA with `COPY_SRC` usage, and returns its bytes
    /// unconverted. Blocks until the copy has finished.
    ///
    /// # Errors
    ///
    /// [`GpuError::DeviceLost`] if the device was lost; [`GpuError::Device`] if wgpu rejects the
    /// copy or the mapping.
    pub fn read_texture(&self, texture: &wgpu::Texture) -> Result<Image, GpuError> {
        let mut rgba = Vec::with_capacity(texture.width() as usize * texture.height() as usize * 4);
        self.with_error_scopes(|| {
            Readback::start(self, self.create_encoder("texture readback"), texture)
                .read_rows(|_, row| rgba.extend_from_slice(row))
        })?;
        Image::new(texture.width(), texture.height(), rgba)
            .ok_or(GpuError::ImageSize(texture.width(), texture.height()))
    }
}
