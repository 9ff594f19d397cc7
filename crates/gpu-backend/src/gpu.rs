use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

/// An error from creating a device or rendering with it.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum GpuError {
    /// Neither a GPU nor a software driver is available.
    #[error(
        "no graphics adapter was found; without a GPU, install Mesa's software driver \
         (on Debian or Ubuntu: apt-get install mesa-vulkan-drivers libvulkan1)"
    )]
    NoAdapter,
    /// The adapter rejected the device request.
    #[error("the graphics adapter failed to create a device: {0}")]
    NoDevice(#[from] wgpu::RequestDeviceError),
    /// The device was lost, and either it belongs to the host or its replacement was also lost.
    #[error("the graphics device was lost")]
    DeviceLost,
    /// wgpu reported an out-of-memory, validation or internal error.
    #[error("the graphics device failed: {0}")]
    Device(String),
    /// An image of this width and height has no pixels, or more than
    /// [`Backend::MAX_PIXELS`](crate::Backend::MAX_PIXELS).
    #[error(
        "cannot draw an image of {0}x{1}; each side must be at least 1, and it may have at most 2^30 pixels"
    )]
    ImageSize(u32, u32),
    /// The width or height of a GPU pick exceeds this limit, in pixels.
    #[error("pick region exceeds this device's limit of {0}x{0} pixels; split the region")]
    PickSize(u32),
    /// An image of this width and height cannot be allocated in main memory.
    #[error("there is not enough memory for an image of {0}x{1}")]
    OutOfMemory(u32, u32),
}

/// A wgpu device and its queue.
#[derive(Clone, Debug)]
pub struct Gpu {
    /// The wgpu device.
    pub device: wgpu::Device,
    /// The queue of the device.
    pub queue: wgpu::Queue,
    /// Set once the device is lost; `None` if the device is the host's.
    lost: Option<Arc<AtomicBool>>,
    /// The most recent readback buffer, reused because one allocation per frame would fragment the
    /// heap.
    pub(crate) readback: Arc<Mutex<Option<wgpu::Buffer>>>,
}

impl Gpu {
    /// Creates a device on the preferred adapter, with WebGPU's default limits reduced to those
    /// that the adapter supports. Honours the environment variables `WGPU_BACKEND` and
    /// `WGPU_POWER_PREF`.
    ///
    /// # Errors
    ///
    /// [`GpuError::NoAdapter`] if there is no adapter; [`GpuError::NoDevice`] if the adapter
    /// rejects the device request.
    pub fn headless() -> Result<Self, GpuError> {
        Self::with_limits(wgpu::Limits::default())
    }

    /// Creates a device like [`headless`](Self::headless), but requests `limits`.
    ///
    /// # Errors
    ///
    /// Returns the errors of [`headless`](Self::headless).
    pub fn with_limits(limits: wgpu::Limits) -> Result<Self, GpuError> {
        let instance =
            wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
        let power_preference =
            wgpu::PowerPreference::from_env().unwrap_or(wgpu::PowerPreference::HighPerformance);
        let options = wgpu::RequestAdapterOptions { power_preference, ..Default::default() };
        let adapter = pollster::block_on(instance.request_adapter(&options))
            .map_err(|_| GpuError::NoAdapter)?;
        // A software adapter allocates from process memory, and small blocks are released sooner.
        let memory_hints = match adapter.get_info().device_type {
            wgpu::DeviceType::Cpu => wgpu::MemoryHints::Manual {
                suballocated_device_memory_block_size: 4 << 20..4 << 20,
            },
            _ => wgpu::MemoryHints::MemoryUsage,
        };
        let required_limits = limits.or_worse_values_from(&adapter.limits());
        let descriptor = wgpu::DeviceDescriptor {
            label: Some("gpu-backend"),
            required_limits,
            memory_hints,
            ..Default::default()
        };
        let (device, queue) = pollster::block_on(adapter.request_device(&descriptor))?;
        let lost = Arc::new(AtomicBool::new(false));
        let flag = Arc::clone(&lost);
        device.set_device_lost_callback(move |_, _| flag.store(true, Ordering::Relaxed));
        Ok(Self { device, queue, lost: Some(lost), readback: Arc::default() })
    }

    /// Wraps the host's device and queue. The device's callbacks are not changed, and the host must
    /// replace the device if it is lost.
    pub fn shared(device: wgpu::Device, queue: wgpu::Queue) -> Self {
        Self { device, queue, lost: None, readback: Arc::default() }
    }

    /// Returns the name, type and driver of the adapter.
    pub fn adapter_info(&self) -> wgpu::AdapterInfo {
        self.device.adapter_info()
    }

    /// Returns `true` if the adapter rasterises on the CPU, which selects the code paths tuned for that.
    ///
    /// Returns `false` for every adapter if the environment variable `GEODRAPE_RASTERIZER` is `gpu`, so
    /// that the code paths of hardware GPUs can be tested without one.
    pub fn is_software(&self) -> bool {
        self.adapter_info().device_type == wgpu::DeviceType::Cpu
            && std::env::var_os("GEODRAPE_RASTERIZER").is_none_or(|value| value != "gpu")
    }

    /// Blocks until all submitted work has finished.
    ///
    /// # Errors
    ///
    /// [`GpuError::DeviceLost`] if the device was lost; [`GpuError::Device`] if polling it fails.
    pub fn wait_until_idle(&self) -> Result<(), GpuError> {
        // wgpu panics when a device that its driver lost is polled.
        self.check_device()?;
        self.device
            .poll(wgpu::PollType::wait_indefinitely())
            .map_err(|error| GpuError::Device(error.to_string()))?;
        self.check_device()
    }

    /// Checks that the device is still usable. It does not wait for the GPU.
    ///
    /// # Errors
    ///
    /// [`GpuError::DeviceLost`] if the device was lost or destroyed.
    pub fn check_device(&self) -> Result<(), GpuError> {
        let is_lost = match &self.lost {
            Some(lost) => lost.load(Ordering::Relaxed),
            None => self.probe_device_loss(),
        };
        if is_lost { Err(GpuError::DeviceLost) } else { Ok(()) }
    }

    /// Detects a lost device without its callback, which belongs to the host: only a lost device fails
    /// to create a buffer without reporting an error.
    fn probe_device_loss(&self) -> bool {
        let scope = self.device.push_error_scope(wgpu::ErrorFilter::OutOfMemory);
        let buffer = self.device.create_buffer(&wgpu::BufferDescriptor {
            label: Some("device loss probe"),
            size: wgpu::MAP_ALIGNMENT,
            usage: wgpu::BufferUsages::MAP_WRITE,
            mapped_at_creation: true,
        });
        pollster::block_on(scope.pop()).is_none() && buffer.get_mapped_range_mut(..).is_err()
    }

    /// Returns the maximum width and height of a target that can be drawn and read back.
    pub(crate) fn max_target_size(&self) -> u32 {
        let limits = self.device.limits();
        limits.max_texture_dimension_2d.min((limits.max_buffer_size / 4).isqrt() as u32 / 64 * 64)
    }

    /// Returns `true` if this crate created the device, and so may replace it.
    pub(crate) fn is_owned(&self) -> bool {
        self.lost.is_some()
    }

    /// Runs `work` inside wgpu error scopes, and returns any captured error or device loss as a
    /// [`GpuError`].
    pub(crate) fn with_error_scopes<T>(
        &self,
        work: impl FnOnce() -> Result<T, GpuError>,
    ) -> Result<T, GpuError> {
        use wgpu::ErrorFilter::{Internal, OutOfMemory, Validation};
        let scopes =
            [Validation, OutOfMemory, Internal].map(|filter| self.device.push_error_scope(filter));
        let result = work();
        let errors: Vec<_> =
            scopes.into_iter().rev().filter_map(|scope| pollster::block_on(scope.pop())).collect();
        if errors.is_empty() && result.is_ok() {
            return self.check_device().and(result);
        }
        self.wait_until_idle()?;
        errors.first().map_or(result, |error| Err(GpuError::Device(error.to_string())))
    }

    pub(crate) fn create_texture(
        &self,
        label: &str,
        size: [u32; 2],
        format: wgpu::TextureFormat,
        usage: wgpu::TextureUsages,
    ) -> wgpu::TextureView {
        self.create_texture_from(&texture_descriptor(label, size, format, usage))
    }

    /// Creates a texture and returns a view of all of it, with the same label.
    pub(crate) fn create_texture_from(
        &self,
        descriptor: &wgpu::TextureDescriptor,
    ) -> wgpu::TextureView {
        let view = wgpu::TextureViewDescriptor { label: descriptor.label, ..Default::default() };
        self.device.create_texture(descriptor).create_view(&view)
    }

    pub(crate) fn create_buffer(
        &self,
        label: &str,
        bytes: usize,
        usage: wgpu::BufferUsages,
    ) -> wgpu::Buffer {
        let usage = usage | wgpu::BufferUsages::COPY_DST;
        self.device.create_buffer(&wgpu::BufferDescriptor {
            label: Some(label),
            size: bytes as u64,
            usage,
            mapped_at_creation: false,
        })
    }

    pub(crate) const UNIFORM_BINDING: wgpu::BindingType = wgpu::BindingType::Buffer {
        ty: wgpu::BufferBindingType::Uniform,
        has_dynamic_offset: false,
        min_binding_size: None,
    };

    pub(crate) fn create_uniform_buffer(&self, label: &str, bytes: &[u8]) -> wgpu::Buffer {
        let buffer = self.create_buffer(label, bytes.len(), wgpu::BufferUsages::UNIFORM);
        self.queue.write_buffer(&buffer, 0, bytes);
        buffer
    }

    pub(crate) const fn texture_binding(sample_type: wgpu::TextureSampleType) -> wgpu::BindingType {
        let view_dimension = wgpu::TextureViewDimension::D2;
        wgpu::BindingType::Texture { sample_type, view_dimension, multisampled: false }
    }

    pub(crate) const COLOR_TEXTURE_BINDING: wgpu::BindingType =
        Self::texture_binding(wgpu::TextureSampleType::Float { filterable: true });

    /// Writes `texels`, of four bytes each, to the rectangle of `size` at `destination`.
    pub(crate) fn write_texels(
        &self,
        destination: wgpu::TexelCopyTextureInfo,
        size: [u32; 2],
        texels: &[u8],
    ) {
        let layout =
            wgpu::TexelCopyBufferLayout { bytes_per_row: Some(size[0] * 4), ..Default::default() };
        self.queue.write_texture(destination, texels, layout, extent(size));
    }

    /// Creates a bind group layout whose bindings start at 0.
    pub(crate) fn create_layout(
        &self,
        label: &str,
        types: &[wgpu::BindingType],
    ) -> wgpu::BindGroupLayout {
        self.create_layout_from(label, 0, types)
    }

    pub(crate) fn create_layout_from(
        &self,
        label: &str,
        first_binding: u32,
        types: &[wgpu::BindingType],
    ) -> wgpu::BindGroupLayout {
        let visibility = wgpu::ShaderStages::VERTEX_FRAGMENT;
        let entry =
            |(binding, &ty)| wgpu::BindGroupLayoutEntry { binding, visibility, ty, count: None };
        let entries = &Vec::from_iter((first_binding..).zip(types).map(entry));
        self.device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
            label: Some(label),
            entries,
        })
    }

    pub(crate) fn create_bind_group<'a>(
        &self,
        label: &str,
        layout: &wgpu::BindGroupLayout,
        resources: impl IntoIterator<Item = wgpu::BindingResource<'a>>,
    ) -> wgpu::BindGroup {
        self.create_bind_group_from(label, 0, layout, resources)
    }

    pub(crate) fn create_bind_group_from<'a>(
        &self,
        label: &str,
        first_binding: u32,
        layout: &wgpu::BindGroupLayout,
        resources: impl IntoIterator<Item = wgpu::BindingResource<'a>>,
    ) -> wgpu::BindGroup {
        let entry = |(binding, resource)| wgpu::BindGroupEntry { binding, resource };
        let entries = &Vec::from_iter((first_binding..).zip(resources).map(entry));
        self.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: Some(label),
            layout,
            entries,
        })
    }

    pub(crate) fn create_shader(&self, label: &str, source: &'static str) -> wgpu::ShaderModule {
        self.device.create_shader_module(wgpu::ShaderModuleDescriptor {
            label: Some(label),
            source: wgpu::ShaderSource::Wgsl(source.into()),
        })
    }

    pub(crate) fn create_encoder(&self, label: &str) -> wgpu::CommandEncoder {
        self.device.create_command_encoder(&wgpu::CommandEncoderDescriptor { label: Some(label) })
    }
}

/// Returns a binding of the first `size_of::<T>()` bytes of `buffer`.
pub(crate) fn bind_prefix<T>(buffer: &wgpu::Buffer) -> wgpu::BindingResource<'_> {
    let size = wgpu::BufferSize::new(size_of::<T>() as u64);
    wgpu::BindingResource::Buffer(wgpu::BufferBinding { buffer, offset: 0, size })
}

pub(crate) fn extent([width, height]: [u32; 2]) -> wgpu::Extent3d {
    wgpu::Extent3d { width, height, depth_or_array_layers: 1 }
}

pub(crate) fn texture_descriptor(
    label: &str,
    size: [u32; 2],
    format: wgpu::TextureFormat,
    usage: wgpu::TextureUsages,
) -> wgpu::TextureDescriptor<'_> {
    let dimension = wgpu::TextureDimension::D2;
    wgpu::TextureDescriptor {
        label: Some(label),
        size: extent(size),
        mip_level_count: 1,
        sample_count: 1,
        dimension,
        format,
        usage,
        view_formats: &[],
    }
}
