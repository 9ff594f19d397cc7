//! Pipelines of the terrain pass.

use crate::Gpu;
use crate::layouts::{PATCH_INSTANCE, TERRAIN_VERTEX};
use crate::target::{PassFormat, PipelineDescriptor};

/// Selects a pipeline that is specialised to the features that its draws use.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum PipelineKey {
    Terrain { has_base_texture: bool, has_drape: bool, has_overlay: bool, has_atmosphere: bool },
    Wireframe,
    Sky,
    Background,
}

impl PipelineKey {
    /// Groups draws by pipeline, since a pipeline change costs more than drawing a few patches out
    /// of depth order.
    pub(super) fn sort_key(self) -> u8 {
        match self {
            Self::Terrain { has_base_texture, has_drape, has_overlay, .. } => {
                u8::from(!has_base_texture) + 2 * u8::from(!has_drape) + 4 * u8::from(has_overlay)
            }
            _ => 8,
        }
    }

    pub(super) fn create_pipeline(
        self,
        gpu: &Gpu,
        module: &wgpu::ShaderModule,
        [frame_layout, texture_layout]: [&wgpu::BindGroupLayout; 2],
        format: PassFormat,
    ) -> wgpu::RenderPipeline {
        let mut constants = vec![("is_linear_target", f64::from(format.is_linear()))];
        let (entry_points, primitive) = match self {
            Self::Terrain { has_base_texture, has_drape, has_overlay, has_atmosphere } => {
                constants.extend(
                    [
                        ("has_base_texture", has_base_texture),
                        ("has_drape", has_drape),
                        ("has_atmosphere", has_atmosphere),
                    ]
                    .map(|(name, is_enabled)| (name, f64::from(is_enabled))),
                );
                (
                    if has_overlay {
                        ["vs_terrain_overlay", "fs_terrain_overlay"]
                    } else {
                        ["vs_terrain", "fs_terrain"]
                    },
                    wgpu::PrimitiveState {
                        cull_mode: Some(wgpu::Face::Back),
                        ..Default::default()
                    },
                )
            }
            Self::Wireframe => (
                ["vs_wireframe", "fs_wireframe"],
                wgpu::PrimitiveState {
                    topology: wgpu::PrimitiveTopology::LineList,
                    ..Default::default()
                },
            ),
            Self::Sky => (["vs_sky", "fs_sky"], Default::default()),
            Self::Background => (["vs_sky", "fs_background"], Default::default()),
        };
        let is_background = matches!(self, Self::Sky | Self::Background);
        let bind_group_layouts =
            [frame_layout, texture_layout, texture_layout, texture_layout].map(Some);
        let buffers = [Some(TERRAIN_VERTEX.layout), Some(PATCH_INSTANCE.layout)];
        let descriptor = PipelineDescriptor {
            module,
            entry_points,
            constants: &constants,
            bind_group_layouts: &bind_group_layouts
                [..3 + usize::from(matches!(self, Self::Terrain { has_overlay: true, .. }))],
            buffers: if is_background { &[] } else { &buffers },
            primitive,
            is_blended: self == Self::Wireframe,
            depth_compare: if is_background {
                wgpu::CompareFunction::GreaterEqual
            } else {
                wgpu::CompareFunction::Greater
            },
            writes_depth: !is_background,
        };
        format.create_pipeline(gpu, descriptor)
    }
}
