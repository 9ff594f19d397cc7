//! Creates the GPU device of the benchmark.

use anyhow::Result;
use geodrape::{Gpu, wgpu};

/// The color format of every render target.
pub(crate) const FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8Unorm;

/// Creates a device on the default adapter, with timestamp queries if it supports them. A software
/// adapter gets them only if `force_timestamps` is set.
pub(crate) fn create_gpu(force_timestamps: bool) -> Result<Gpu> {
    let default_gpu = Gpu::headless()?;
    if default_gpu.is_software() && !force_timestamps {
        return Ok(default_gpu);
    }
    let instance =
        wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
    let adapters = pollster::block_on(instance.enumerate_adapters(wgpu::Backends::all()));
    let required_features = wgpu::Features::TIMESTAMP_QUERY;
    let is_suitable = |adapter: &&wgpu::Adapter| {
        adapter.get_info() == default_gpu.adapter_info()
            && adapter.features().contains(required_features)
    };
    let Some(adapter) = adapters.iter().find(is_suitable) else { return Ok(default_gpu) };
    let memory_hints = wgpu::MemoryHints::MemoryUsage;
    let descriptor =
        wgpu::DeviceDescriptor { required_features, memory_hints, ..Default::default() };
    let (device, queue) = pollster::block_on(adapter.request_device(&descriptor))?;
    Ok(Gpu::shared(device, queue))
}
