//! Uniform and vertex structs whose layouts must match between Rust and WGSL.

use std::mem::offset_of;

use bytemuck::{Pod, Zeroable};
use draw_list::{GroundVertex, Lighting, ModelVertex, TileVertex};

/// Equals `SNAP_OFFSET` in the terrain shader, which adds it to round to 1/256 of a texel.
pub(crate) const SNAP_OFFSET: f32 = 49_152.0;

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct FrameUniforms {
    pub(crate) clip_from_eye_offset: [f32; 16],
    pub(crate) ray_from_clip: [f32; 16],
    pub(crate) background: [f32; 4],
    pub(crate) wireframe: [f32; 4],
    pub(crate) inverse_radii: [f32; 3],
    pub(crate) scale_height: f32,
    pub(crate) eye: [f32; 3],
    pub(crate) space_factor: f32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct PatchInstance {
    pub(crate) eye_high: [i32; 3],
    pub(crate) eye_low: [f32; 3],
    pub(crate) base_transform: [f32; 4],
    pub(crate) base_bounds: [f32; 4],
    pub(crate) drape_transform: [f32; 4],
    pub(crate) drape_bounds: [f32; 4],
    pub(crate) overlay_transform: [f32; 4],
    pub(crate) overlay_bounds: [f32; 4],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct ClipTransform {
    pub(crate) scale: [f32; 2],
    pub(crate) offset: [f32; 2],
}

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct LightingUniforms {
    pub(crate) clip_from_eye_offset: [f32; 16],
    pub(crate) ambient: [f32; 3],
    pub(crate) light_count: u32,
    pub(crate) fog_color: [f32; 3],
    pub(crate) fog_density: f32,
    pub(crate) orthographic_to_eye: [f32; 3],
    pub(crate) fog_is_exponential: u32,
    pub(crate) half_size: [f32; 2],
    pub(crate) padding: [f32; 2],
    pub(crate) lights: [LightUniform; Lighting::MAX_LIGHTS],
}

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct LightUniform {
    pub(crate) position: [f32; 3],
    pub(crate) is_positional: u32,
    pub(crate) direction: [f32; 3],
    pub(crate) cos_inner: f32,
    pub(crate) color: [f32; 3],
    pub(crate) cos_outer: f32,
    pub(crate) attenuation: [f32; 3],
    pub(crate) range: f32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct ModelInstance {
    pub(crate) row_x: [f32; 4],
    pub(crate) row_y: [f32; 4],
    pub(crate) row_z: [f32; 4],
    pub(crate) color: [f32; 4],
    pub(crate) emissive: [f32; 4],
    pub(crate) specular: [f32; 4],
    pub(crate) wrap: [f32; 2],
    pub(crate) width: f32,
    pub(crate) uv_axes: [f32; 4],
    pub(crate) uv_offset: [f32; 2],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct SpriteVertex {
    pub(crate) pixel: [f32; 2],
    pub(crate) texel: [u16; 2],
    pub(crate) tint: [u8; 4],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct PickVertex {
    pub(crate) clip: [f32; 4],
    pub(crate) id: u32,
}

/// The buffer layout of a vertex-stage input struct.
pub(crate) struct VertexInput {
    pub(crate) layout: wgpu::VertexBufferLayout<'static>,
    /// The name of the struct, followed by the names of its fields.
    #[cfg(test)]
    names: &'static [&'static str],
}

macro_rules! vertex_input {
    ($name:ident, $step:ident: $($location:literal $field:ident $format:ident),*) => {
        VertexInput {
            layout: wgpu::VertexBufferLayout {
                array_stride: size_of::<$name>() as u64,
                step_mode: wgpu::VertexStepMode::$step,
                attributes: &[$(wgpu::VertexAttribute {
                    format: wgpu::VertexFormat::$format,
                    offset: offset_of!($name, $field) as u64,
                    shader_location: $location,
                }),*],
            },
            #[cfg(test)]
            names: &[stringify!($name), $(stringify!($field)),*],
        }
    };
}

pub(crate) const TERRAIN_VERTEX: VertexInput = vertex_input!(GroundVertex, Vertex: 0 position_high Sint32x3, 1 position_low Float32x3, 2 uv Float32x2);
pub(crate) const PATCH_INSTANCE: VertexInput = vertex_input!(PatchInstance, Instance:
    3 eye_high Sint32x3, 4 eye_low Float32x3, 5 base_transform Float32x4, 6 base_bounds Float32x4,
    7 drape_transform Float32x4, 8 drape_bounds Float32x4, 9 overlay_transform Float32x4, 10 overlay_bounds Float32x4);
pub(crate) const TILE_VERTEX: VertexInput = vertex_input!(TileVertex, Vertex: 0 position Float32x2, 1 coat Uint32, 2 color Unorm8x4, 3 uv Float32x2);
pub(crate) const MODEL_VERTEX: VertexInput = vertex_input!(ModelVertex, Vertex:
    0 position Float32x3, 1 normal Float32x3, 2 uv Float32x2, 3 color Unorm8x4);
pub(crate) const MODEL_INSTANCE: VertexInput = vertex_input!(ModelInstance, Instance:
    4 row_x Float32x4, 5 row_y Float32x4, 6 row_z Float32x4, 7 color Float32x4, 8 emissive Float32x4,
    9 specular Float32x4, 10 wrap Float32x2, 11 width Float32, 12 uv_axes Float32x4, 13 uv_offset Float32x2);
pub(crate) const SPRITE_VERTEX: VertexInput =
    vertex_input!(SpriteVertex, Vertex: 0 pixel Float32x2, 1 texel Uint16x2, 2 tint Unorm8x4);
pub(crate) const PICK_VERTEX: VertexInput =
    vertex_input!(PickVertex, Vertex: 0 clip Float32x4, 1 id Uint32);
pub(crate) const CLIP_TRANSFORM: VertexInput =
    vertex_input!(ClipTransform, Instance: 4 scale Float32x2, 5 offset Float32x2);

#[cfg(test)]
mod tests {
    use super::*;

    fn find_wgsl_struct(name: &str) -> (Vec<naga::StructMember>, u32) {
        let modules =
            shaders::ALL.iter().map(|(_, source)| naga::front::wgsl::parse_str(source).unwrap());
        let types = modules
            .flat_map(|module| Vec::from_iter(module.types.iter().map(|(_, ty)| ty.clone())));
        match types.into_iter().find(|ty| ty.name.as_deref() == Some(name)).unwrap().inner {
            naga::TypeInner::Struct { members, span } => (members, span),
            other => panic!("{name} is {other:?}"),
        }
    }

    macro_rules! assert_same_offsets {
        ($name:ident: $($field:ident),*) => {
            let (members, span) = find_wgsl_struct(stringify!($name));
            let wgsl_offsets = Vec::from_iter(members.iter().map(|member| (member.name.as_deref().unwrap(), member.offset as usize)));
            assert_eq!(wgsl_offsets, [$((stringify!($field), offset_of!($name, $field))),*]);
            assert_eq!(span as usize, size_of::<$name>());
        };
    }

    #[test]
    fn uniform_offsets_match_wgsl() {
        assert_same_offsets!(FrameUniforms: clip_from_eye_offset, ray_from_clip, background, wireframe, inverse_radii, scale_height, eye, space_factor);
        assert_same_offsets!(LightingUniforms: clip_from_eye_offset, ambient, light_count, fog_color, fog_density, orthographic_to_eye, fog_is_exponential, half_size, padding, lights);
        assert_same_offsets!(LightUniform: position, is_positional, direction, cos_inner, color, cos_outer, attenuation, range);
    }

    #[test]
    fn vertex_locations_match_wgsl() {
        for input in [
            TERRAIN_VERTEX,
            PATCH_INSTANCE,
            TILE_VERTEX,
            CLIP_TRANSFORM,
            MODEL_VERTEX,
            MODEL_INSTANCE,
            SPRITE_VERTEX,
            PICK_VERTEX,
        ] {
            let (members, _) = find_wgsl_struct(input.names[0]);
            assert_eq!(members.len(), input.layout.attributes.len());
            let mut expected_offset = 0;
            for ((member, attribute), name) in
                members.iter().zip(input.layout.attributes).zip(&input.names[1..])
            {
                assert_eq!(member.name.as_deref(), Some(*name));
                assert!(
                    matches!(member.binding, Some(naga::Binding::Location { location, .. }) if location == attribute.shader_location)
                );
                assert_eq!(attribute.offset, expected_offset);
                expected_offset += attribute.format.size();
            }
            assert_eq!(expected_offset, input.layout.array_stride);
        }
    }

    #[test]
    fn snap_offset_matches_wgsl() {
        assert!(shaders::TERRAIN.contains(&format!("SNAP_OFFSET = {:?};", SNAP_OFFSET)));
    }

    #[test]
    fn neutral_shade_matches_wgsl() {
        assert!(
            shaders::TERRAIN.contains(&format!(
                "LIGHT_SCALE = 255.0 / {}.0;",
                draw_list::Picture::NEUTRAL_SHADE
            ))
        );
    }
}
