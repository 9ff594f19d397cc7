//! The intermediate target that makes an sRGB or float target receive the same image as any other.
//!
//! Hardware blends and resolves samples in the colour space of the attachment. A frame is therefore
//! drawn with encoded colours first, and decoded into a target that expects linear light afterwards.

use draw_list::Region;

use crate::Gpu;
use crate::gpu::texture_descriptor;
use crate::target::{COLOR_FORMAT, PassAttachments, PassFormat, PipelineDescriptor};

/// A texture of encoded colours, and the pipeline that decodes it into a target of one format.
pub(crate) struct IntermediateTarget {
    pub(crate) view: wgpu::TextureView,
    /// The format of the final target, without depth or extra samples.
    output_format: PassFormat,
    layout: wgpu::BindGroupLayout,
    bind_group: wgpu::BindGroup,
    pipeline: wgpu::RenderPipeline,
}

impl IntermediateTarget {
    /// Returns the format of the intermediate texture for a target of `target_format`, or `None` if
    /// the frame is drawn into the target directly.
    ///
    /// Custom renderables draw in the format of the target, through a view of the intermediate
    /// texture. No such view exists for a float format, or on OpenGL.
    pub(crate) fn select_format(
        gpu: &Gpu,
        target_format: PassFormat,
        has_renderables: bool,
    ) -> Option<wgpu::TextureFormat> {
        match target_format.color.is_srgb() {
            true if has_renderables && gpu.adapter_info().backend == wgpu::Backend::Gl => None,
            true => Some(target_format.color.remove_srgb_suffix()),
            false => (target_format.is_linear() && !has_renderables).then_some(COLOR_FORMAT),
        }
    }

    /// Creates a texture of `size` and `format`, which may also be viewed in `view_formats`, to be
    /// decoded into a target of `output_color`. Reuses the pipeline of `previous` if it fits.
    pub(crate) fn new(
        gpu: &Gpu,
        size: [u32; 2],
        (format, view_formats): (wgpu::TextureFormat, &[wgpu::TextureFormat]),
        output_color: wgpu::TextureFormat,
        previous: Option<Self>,
    ) -> Self {
        let output_format = PassFormat { color: output_color, depth: None, samples: 1 };
        let (layout, pipeline) = match previous {
            Some(old) if old.output_format == output_format => (old.layout, old.pipeline),
            _ => create_pipeline(gpu, output_format),
        };
        let usage = wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::TEXTURE_BINDING;
        let descriptor = wgpu::TextureDescriptor {
            view_formats,
            ..texture_descriptor("intermediate target", size, format, usage)
        };
        let view = gpu.create_texture_from(&descriptor);
        let bind_group = gpu.create_bind_group_from(
            "intermediate target",
            1,
            &layout,
            [wgpu::BindingResource::TextureView(&view)],
        );
        Self { view, output_format, layout, bind_group, pipeline }
    }

    /// Records a pass that decodes `region` of the texture, or all of it, into `target`.
    pub(crate) fn record_decode(
        &self,
        gpu: &Gpu,
        encoder: &mut wgpu::CommandEncoder,
        target: &wgpu::TextureView,
        region: Option<Region>,
    ) {
        let size = [self.view.texture().width(), self.view.texture().height()];
        let clear_color = region.is_none().then_some(wgpu::Color::TRANSPARENT);
        let mut pass = PassAttachments::new(gpu, "decode", self.output_format, size).begin(
            encoder,
            target,
            clear_color,
        );
        let Region { origin: [x, y], size: [width, height] } =
            region.unwrap_or(Region { origin: [0; 2], size });
        pass.set_scissor_rect(x, y, width, height);
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &self.bind_group, &[]);
        pass.draw(0..3, 0..1);
    }
}

fn create_pipeline(gpu: &Gpu, format: PassFormat) -> (wgpu::BindGroupLayout, wgpu::RenderPipeline) {
    let layout = gpu.create_layout_from("intermediate target", 1, &[Gpu::COLOR_TEXTURE_BINDING]);
    let descriptor = PipelineDescriptor {
        module: &gpu.create_shader("decode", shaders::DECODE),
        entry_points: ["vs_fullscreen", "fs_decode"],
        constants: &[("is_linear_target", 1.0)],
        bind_group_layouts: &[Some(&layout)],
        buffers: &[],
        primitive: wgpu::PrimitiveState::default(),
        is_blended: false,
        depth_compare: wgpu::CompareFunction::Always,
        writes_depth: false,
    };
    let pipeline = format.create_pipeline(gpu, descriptor);
    (layout, pipeline)
}
