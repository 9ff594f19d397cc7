//! Render pass attachments and pipeline creation.

use crate::Gpu;
use crate::gpu::texture_descriptor;

/// The format of tiles, base textures and images. It stores sRGB-encoded colours and blends them
/// without decoding.
pub(crate) const COLOR_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8Unorm;
pub(crate) const DEPTH_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Depth32Float;
/// The attachment formats of the pick pass.
pub(crate) const PICK_FORMAT: PassFormat =
    PassFormat { color: wgpu::TextureFormat::R32Uint, depth: Some(DEPTH_FORMAT), samples: 1 };

/// The attachment formats and sample count of a render pass. Depth is reversed (nearer is greater),
/// so it must be cleared to 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PassFormat {
    /// The format of the colour attachment. A pass with an sRGB or float format blends translucent
    /// colours in linear light; any other blends encoded colours, as CSS and SVG do.
    pub color: wgpu::TextureFormat,
    /// The format of the depth attachment, if any. Only a 32-bit float has enough range for a
    /// globe.
    pub depth: Option<wgpu::TextureFormat>,
    /// The number of samples per pixel.
    pub samples: u32,
}

/// The parameters that differ between this crate's pipelines.
pub(crate) struct PipelineDescriptor<'a> {
    pub(crate) module: &'a wgpu::ShaderModule,
    pub(crate) entry_points: [&'a str; 2],
    pub(crate) constants: &'a [(&'a str, f64)],
    pub(crate) bind_group_layouts: &'a [Option<&'a wgpu::BindGroupLayout>],
    pub(crate) buffers: &'a [Option<wgpu::VertexBufferLayout<'a>>],
    pub(crate) primitive: wgpu::PrimitiveState,
    pub(crate) is_blended: bool,
    pub(crate) depth_compare: wgpu::CompareFunction,
    pub(crate) writes_depth: bool,
}

impl PassFormat {
    pub(crate) fn create_pipeline(
        self,
        gpu: &Gpu,
        descriptor: PipelineDescriptor,
    ) -> wgpu::RenderPipeline {
        let PipelineDescriptor {
            module,
            entry_points: [vertex, fragment],
            constants,
            bind_group_layouts,
            buffers,
            primitive,
            ..
        } = descriptor;
        let layout = wgpu::PipelineLayoutDescriptor {
            label: Some(fragment),
            bind_group_layouts,
            ..Default::default()
        };
        let compilation_options =
            wgpu::PipelineCompilationOptions { constants, ..Default::default() };
        let blend = descriptor.is_blended.then_some(wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING);
        let targets = &[Some(wgpu::ColorTargetState { blend, ..self.color.into() })];
        gpu.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: Some(fragment),
            layout: Some(&gpu.device.create_pipeline_layout(&layout)),
            vertex: wgpu::VertexState {
                module,
                entry_point: Some(vertex),
                compilation_options: compilation_options.clone(),
                buffers,
            },
            fragment: Some(wgpu::FragmentState {
                module,
                entry_point: Some(fragment),
                compilation_options,
                targets,
            }),
            primitive,
            depth_stencil: self.depth.map(|format| wgpu::DepthStencilState {
                format,
                depth_write_enabled: Some(descriptor.writes_depth),
                depth_compare: Some(descriptor.depth_compare),
                stencil: Default::default(),
                bias: Default::default(),
            }),
            multisample: wgpu::MultisampleState { count: self.samples, ..Default::default() },
            multiview_mask: None,
            cache: None,
        })
    }

    /// Returns `true` if shaders must write linear light to the colour attachment.
    pub(crate) fn is_linear(self) -> bool {
        use wgpu::TextureFormat::{Rgba16Float, Rgba32Float};
        self.color.is_srgb() || matches!(self.color, Rgba16Float | Rgba32Float)
    }
}

/// The depth and multisample attachments of a pass, which are needed only while it runs.
pub(crate) struct PassAttachments {
    /// The debug label of the attachments and of their passes.
    label: &'static str,
    samples: Option<wgpu::TextureView>,
    depth: Option<wgpu::TextureView>,
}

impl PassAttachments {
    pub(crate) fn new(gpu: &Gpu, label: &'static str, format: PassFormat, size: [u32; 2]) -> Self {
        Self::with_view_formats(gpu, label, format, size, &[])
    }

    /// Creates attachments whose colour samples can also be [resumed](Self::resume) in `view_formats`.
    pub(crate) fn with_view_formats(
        gpu: &Gpu,
        label: &'static str,
        format: PassFormat,
        size: [u32; 2],
        view_formats: &[wgpu::TextureFormat],
    ) -> Self {
        let create_attachment = |texture_format, view_formats| {
            let descriptor = wgpu::TextureDescriptor {
                sample_count: format.samples,
                view_formats,
                ..texture_descriptor(
                    label,
                    size,
                    texture_format,
                    wgpu::TextureUsages::RENDER_ATTACHMENT,
                )
            };
            gpu.create_texture_from(&descriptor)
        };
        Self {
            label,
            samples: (format.samples > 1).then(|| create_attachment(format.color, view_formats)),
            depth: format.depth.map(|depth_format| create_attachment(depth_format, &[])),
        }
    }

    /// Begins a pass that writes or resolves to `target`. If `clear` is `None`, the previous
    /// colours are loaded.
    pub(crate) fn begin<'a>(
        &self,
        encoder: &'a mut wgpu::CommandEncoder,
        target: &wgpu::TextureView,
        clear: impl Into<Option<wgpu::Color>>,
    ) -> wgpu::RenderPass<'a> {
        let color_load = clear.into().map_or(wgpu::LoadOp::Load, wgpu::LoadOp::Clear);
        self.begin_with_loads(encoder, target, color_load, wgpu::LoadOp::Clear(0.0))
    }

    /// Starts a pass that keeps the colours and the depth of the previous pass on `target`, and views
    /// the colours in `format`.
    pub(crate) fn resume<'a>(
        &self,
        encoder: &'a mut wgpu::CommandEncoder,
        target: &wgpu::TextureView,
        format: wgpu::TextureFormat,
    ) -> wgpu::RenderPass<'a> {
        let descriptor = wgpu::TextureViewDescriptor {
            label: Some(self.label),
            format: Some(format),
            ..Default::default()
        };
        let reinterpret = |view: &wgpu::TextureView| view.texture().create_view(&descriptor);
        let attachments = Self {
            label: self.label,
            samples: self.samples.as_ref().map(reinterpret),
            depth: self.depth.clone(),
        };
        attachments.begin_with_loads(
            encoder,
            &reinterpret(target),
            wgpu::LoadOp::Load,
            wgpu::LoadOp::Load,
        )
    }

    fn begin_with_loads<'a>(
        &self,
        encoder: &'a mut wgpu::CommandEncoder,
        target: &wgpu::TextureView,
        color_load: wgpu::LoadOp<wgpu::Color>,
        depth_load: wgpu::LoadOp<f32>,
    ) -> wgpu::RenderPass<'a> {
        // Everything is stored: wgpu would clear a discarded attachment once more before its next use.
        let store = wgpu::StoreOp::Store;
        let color = wgpu::RenderPassColorAttachment {
            view: self.samples.as_ref().unwrap_or(target),
            depth_slice: None,
            resolve_target: self.samples.as_ref().map(|_| target),
            ops: wgpu::Operations { load: color_load, store },
        };
        let depth_stencil_attachment =
            self.depth.as_ref().map(|view| wgpu::RenderPassDepthStencilAttachment {
                view,
                depth_ops: Some(wgpu::Operations { load: depth_load, store }),
                stencil_ops: None,
            });
        encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            label: Some(self.label),
            color_attachments: &[Some(color)],
            depth_stencil_attachment,
            ..Default::default()
        })
    }
}
