//! Builds the per-frame uniforms and per-patch instance data of the terrain shaders.

use draw_list::{DrawList, GroundVertex, PatchDraw, TextureWindow, Tile};
use geo_math::glam::{DMat3, DMat4, DVec2, Vec2};
use geo_math::{Color, Vector, View};

use crate::layouts::{FrameUniforms, PatchInstance, SNAP_OFFSET};

impl PatchInstance {
    /// Creates the instance data of `patch`. `origins` are the texel offsets of its base texture,
    /// drape tile and overlay tile in their GPU textures.
    pub(crate) fn new(patch: &PatchDraw, view: &View, origins: [[u32; 2]; 3]) -> Self {
        let (eye, (base_texture, transform)) =
            (eye_in_world_copy(view, patch.shift), &patch.picture);
        let tile = |drape: Option<(Tile, _)>, origin| {
            drape.map_or_default(|(tile, transform)| to_texel_space(transform, tile.size, origin))
        };
        let [base_transform, bounds] = to_texel_space(*transform, base_texture.size, origins[0]);
        let [drape_transform, drape_bounds] = tile(patch.shapes, origins[1]);
        let [overlay_transform, overlay_bounds] = tile(patch.lifted, origins[2]);
        let color = base_texture.texels.first().copied().unwrap_or_default();
        let color = color.map(|channel| f32::from(channel) / 255.0);
        Self {
            eye_high: eye.position_high,
            eye_low: eye.position_low,
            base_transform,
            base_bounds: if base_texture.texels.len() > 1 { bounds } else { color },
            drape_transform,
            drape_bounds,
            overlay_transform,
            overlay_bounds,
        }
    }
}

/// Returns the shader's texel transform and clamp bounds for a rectangle of `size` at `origin`.
fn to_texel_space(transform: TextureWindow, size: [u32; 2], origin: [u32; 2]) -> [[f32; 4]; 2] {
    let [size, origin] = [size, origin].map(|pair| Vec2::from(pair.map(|texels| texels as f32)));
    let first = origin + SNAP_OFFSET + 0.5;
    let transform = [Vec2::from(transform.offset) * size - 0.5, Vec2::from(transform.scale) * size];
    [transform, [first, first + size - 1.0]].map(|[a, b]| [a.x, a.y, b.x, b.y])
}

pub(super) fn eye_in_world_copy(view: &View, offset_x: f64) -> GroundVertex {
    GroundVertex::new(view.eye() - Vector::new(offset_x, 0.0, 0.0), [0.0; 2])
}

pub(crate) fn build_frame_uniforms(list: &DrawList, view: &View) -> FrameUniforms {
    let normalize_color =
        |color: Color| color.to_premultiplied().map(|channel| f32::from(channel) / 255.0);
    let center = view.bounds().center();
    let ray = |pixel: DVec2| {
        let direction = view.ray(pixel).direction;
        direction.0 / direction.dot(view.forward())
    };
    let ray_from_clip = DMat3::from_cols(
        ray(center * DVec2::new(2.0, 1.0)) - ray(center),
        ray(center.with_y(0.0)) - ray(center),
        ray(center),
    );
    let radii = list.atmosphere.map_or_default(|atmosphere| atmosphere.ellipsoid).radii();
    let eye = view.eye().0 / radii;
    // From space the atmosphere is exaggerated, or it would be thinner than a pixel.
    let space_factor = (((eye.length() - 1.0).max(1e-9) / 0.004).log10() / 2.0).clamp(0.0, 1.0);
    FrameUniforms {
        clip_from_eye_offset: list.clip_from_eye_offset(view).as_mat4().to_cols_array(),
        ray_from_clip: DMat4::from_mat3(ray_from_clip).as_mat4().to_cols_array(),
        background: normalize_color(list.background),
        wireframe: normalize_color(list.wireframe.unwrap_or_default()),
        inverse_radii: radii.recip().as_vec3().into(),
        scale_height: (0.0013 + 0.006 * space_factor.powi(3)) as f32,
        eye: eye.as_vec3().into(),
        space_factor: space_factor as f32,
    }
}
