//! Renders frames into a caller-owned render pass, as a host application does.

use std::time::Instant;

use anyhow::Result;
use geodrape::gpu::PassFormat;
use geodrape::{Gpu, Map, Pace, Renderer, View, wgpu};

use crate::device::FORMAT;
use crate::report::elapsed_ms;

const DEPTH: wgpu::TextureFormat = wgpu::TextureFormat::Depth32Float;

pub(crate) struct HostPass {
    format: PassFormat,
    color: wgpu::TextureView,
    depth: wgpu::TextureView,
    resolved: Option<wgpu::TextureView>,
}

impl HostPass {
    pub(crate) fn new(gpu: &Gpu, size: [u32; 2]) -> Self {
        let (resolved, samples) =
            (gpu.create_target(size, FORMAT), if gpu.is_software() { 1 } else { 4 });
        let [color, depth] = [FORMAT, DEPTH].map(|format| {
            let texture = gpu.device.create_texture(&wgpu::TextureDescriptor {
                label: None,
                size: resolved.texture().size(),
                mip_level_count: 1,
                sample_count: samples,
                dimension: wgpu::TextureDimension::D2,
                format,
                usage: wgpu::TextureUsages::RENDER_ATTACHMENT,
                view_formats: &[],
            });
            texture.create_view(&Default::default())
        });
        let format = PassFormat { color: FORMAT, depth: Some(DEPTH), samples };
        Self { format, color, depth, resolved: (samples > 1).then_some(resolved) }
    }

    /// Creates a pass with 1x1 attachments. The CPU work per frame is unchanged, while a software
    /// adapter has almost nothing to rasterise.
    pub(crate) fn single_pixel(gpu: &Gpu) -> Self {
        Self::new(gpu, [1, 1])
    }

    /// Draws a frame and waits for it. Returns the milliseconds from `start` until it was submitted.
    pub(crate) fn draw(
        &self,
        (renderer, map): (&mut Renderer, &mut Map),
        (view, start): (&View, Instant),
        timestamp_writes: Option<wgpu::RenderPassTimestampWrites>,
    ) -> Result<f64> {
        renderer.prepare(map, view, Pace::Moving, self.format)?;
        let gpu = renderer.gpu();
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        renderer.record(&mut encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(wgpu::RenderPassColorAttachment {
                view: &self.color,
                depth_slice: None,
                resolve_target: self.resolved.as_ref(),
                ops: Default::default(),
            })],
            depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                view: &self.depth,
                depth_ops: Some(Default::default()),
                stencil_ops: None,
            }),
            timestamp_writes,
            ..Default::default()
        }));
        gpu.queue.submit([encoder.finish()]);
        let submitted = elapsed_ms(start);
        gpu.wait_until_idle()?;
        Ok(submitted)
    }
}
