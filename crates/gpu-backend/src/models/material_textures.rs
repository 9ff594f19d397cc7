//! Bind groups for the emissive, occlusion, normal and metallic-roughness textures of materials.
//! Models without them skip this module.

use std::sync::Arc;

use draw_list::{Material, MaterialTextures, ModelDraw, Texture, Topology};
use geo_math::Image;
use geo_math::glam::Affine2;
use rustc_hash::FxHashMap;

use crate::Gpu;
use crate::mipmaps::AlphaEncoding;
use crate::resource_cache::ResourceCache;

pub(super) struct MaterialBindGroups {
    pub(super) layout: wgpu::BindGroupLayout,
    /// Keyed by the address of the material.
    groups: FxHashMap<usize, CachedBindGroup>,
}

struct CachedBindGroup {
    group: wgpu::BindGroup,
    is_used: bool,
    /// Keeps the material immutable, and prevents reuse of its address.
    _owner: Arc<Material>,
}

/// Returns the material textures that affect `model`. Only lit triangles use them.
pub(super) fn get_active_textures(model: &ModelDraw) -> Option<&MaterialTextures> {
    let is_lit = model.material.is_lit && model.mesh.topology() == Topology::Triangles;
    model.material.textures.as_deref().filter(|_| is_lit)
}

/// Returns the textures in binding order.
pub(super) fn list_in_binding_order(
    MaterialTextures { emissive, occlusion, normal, metallic_roughness: finish }: &MaterialTextures,
) -> [Option<&Texture>; 4] {
    let [occlusion, normal] = [occlusion, normal].map(|map| map.as_ref().map(|map| &map.0));
    [emissive.as_ref(), occlusion, normal, finish.as_ref().map(|map| &map.0)]
}

pub(super) fn encode_wrap_modes(texture: &Texture) -> [f32; 2] {
    texture.wrap.map(|wrap| f32::from(wrap as u8))
}

impl MaterialBindGroups {
    pub(super) fn new(gpu: &Gpu) -> Self {
        let layout = gpu.create_layout(
            "material textures",
            &[
                Gpu::COLOR_TEXTURE_BINDING,
                Gpu::COLOR_TEXTURE_BINDING,
                Gpu::COLOR_TEXTURE_BINDING,
                Gpu::COLOR_TEXTURE_BINDING,
                Gpu::UNIFORM_BINDING,
            ],
        );
        Self { layout, groups: FxHashMap::default() }
    }

    /// Drops the bind groups that were not requested since the previous call, which releases their
    /// textures.
    pub(super) fn evict_unused(&mut self) {
        self.groups.retain(|_, group| std::mem::take(&mut group.is_used));
    }

    pub(super) fn get_or_create(
        &mut self,
        gpu: &Gpu,
        resources: &mut ResourceCache,
        model: &ModelDraw,
        fallback_image: &Image,
    ) -> Option<wgpu::BindGroup> {
        let (maps, material) = (get_active_textures(model)?, &model.material);
        let views = list_in_binding_order(maps).map(|map| {
            let image = map.map_or(fallback_image, Texture::image);
            resources.get_or_upload_image(gpu, image, true, AlphaEncoding::Premultiplied).view
        });
        let cached = self.groups.entry(Arc::as_ptr(material).addr()).or_insert_with(|| {
            let buffer = gpu.create_uniform_buffer(
                "material uniforms",
                bytemuck::cast_slice(&build_uniforms(material, maps)),
            );
            let textures = views.iter().map(wgpu::BindingResource::TextureView);
            let group = gpu.create_bind_group(
                "material textures",
                &self.layout,
                textures.chain([buffer.as_entire_binding()]),
            );
            CachedBindGroup { group, is_used: true, _owner: material.clone() }
        });
        cached.is_used = true;
        Some(cached.group.clone())
    }
}

/// Returns the contents of the shader's `MaterialUniforms`.
fn build_uniforms(material: &Material, maps: &MaterialTextures) -> Vec<f32> {
    let from_base = material.texture.as_ref().map(|texture| texture.transform.inverse());
    let from_base = from_base.filter(Affine2::is_finite).unwrap_or_default();
    let mut values = Vec::new();
    for map in list_in_binding_order(maps) {
        values.extend(map.map_or(from_base, |map| map.transform * from_base).to_cols_array());
        values.extend(map.map_or_default(encode_wrap_modes));
    }
    values.extend([&maps.occlusion, &maps.normal].map(|map| map.as_ref().map_or(1.0, |map| map.1)));
    values.extend(
        maps.metallic_roughness
            .as_ref()
            .map_or([1.0; 2], |(_, factors)| [factors.metallic, factors.roughness]),
    );
    values
}
