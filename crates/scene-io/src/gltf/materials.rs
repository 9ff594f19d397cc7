//! Converts glTF materials and textures.

use std::sync::Arc;

use geo_math::glam::{Affine2, Vec2};
use scene_graph::{AlphaMode, Material, MaterialTextures, MetallicRoughness, Texture, Wrap};

use super::data::{Data, get_item};
use super::schema::{self, Root, TextureInfo};
use crate::error::Result;
use crate::reader::Reader;

/// Converts a glTF factor, which is linear, to sRGB, which `Material` uses.
pub(super) fn linear_to_srgb(linear: f32) -> f32 {
    if linear <= 0.003_130_8 { linear * 12.92 } else { 1.055 * linear.powf(1.0 / 2.4) - 0.055 }
}

#[derive(Clone)]
pub(super) struct ConvertedMaterial {
    pub(super) material: Arc<Material>,
    /// The variant of an emissive material for lines and points, which render only a base colour.
    pub(super) line_material: Option<Arc<Material>>,
    /// The index of the texture coordinate set that the material samples.
    pub(super) uv_set: usize,
    /// The names of the material and its textures.
    pub(super) names: Vec<Arc<str>>,
}

/// The material of a primitive that specifies none.
impl Default for ConvertedMaterial {
    fn default() -> Self {
        let material = untextured_material(&schema::Material::default()).into();
        Self { material, line_material: None, uv_set: 0, names: Vec::new() }
    }
}

pub(super) fn convert_materials(
    root: &Root,
    data: &Data,
    reader: &mut Reader,
) -> Result<Vec<ConvertedMaterial>> {
    let mut textures = MaterialConverter {
        root,
        data,
        reader,
        images: vec![Default::default(); root.images.len()],
    };
    root.materials.iter().map(|source| textures.convert_material(source)).collect()
}

struct MaterialConverter<'a> {
    root: &'a Root,
    data: &'a Data<'a>,
    reader: &'a mut Reader,
    /// The original and the opaque variant of each image, decoded on first use.
    images: Vec<[Option<Option<Texture>>; 2]>,
}

impl MaterialConverter<'_> {
    fn convert_material(&mut self, source: &schema::Material) -> Result<ConvertedMaterial> {
        let (pbr, mut material) = (pbr_parameters(source), untextured_material(source));
        let texture_infos = [
            &pbr.base_color_texture,
            &source.emissive_texture,
            &source.normal_texture,
            &pbr.metallic_roughness_texture,
            &source.occlusion_texture,
        ];
        let get_uv_set =
            |info: &TextureInfo| info.extensions.transform.tex_coord.unwrap_or(info.tex_coord);
        let uv_set = texture_infos.into_iter().flatten().next().map_or(0, get_uv_set);
        let mut names = Vec::from_iter(source.name.as_deref().map(Arc::from));
        let mut textures: [Option<(Texture, f32)>; 5] = Default::default();
        for (role, info) in
            texture_infos.into_iter().enumerate().take(if material.is_lit { 5 } else { 1 })
        {
            let Some(info) = info else { continue };
            if get_uv_set(info) != uv_set {
                self.reader.skip("maps on a material's second set of texture coordinates");
                continue;
            }
            let is_opaque = role > 0 || material.alpha == AlphaMode::Opaque;
            textures[role] =
                self.texture(info, is_opaque)?.map(|texture| (texture, info.scale.unwrap_or(1.0)));
            names.extend(self.root.textures[info.index].name.as_deref().map(Arc::from));
        }
        if pbr.specular_glossiness_texture.is_some() {
            self.reader.skip("specular and glossiness maps");
        }
        let [base, emissive, normal, finishes, occlusion] = textures;
        // Without its texture, the emissive factor would apply to the whole surface.
        if source.emissive_texture.is_some() && emissive.is_none() {
            material.emissive = [0.0; 3];
        }
        let maps = MaterialTextures {
            emissive: emissive.map(|(texture, _)| texture),
            metallic_roughness: finishes.map(|(texture, _)| (texture, convert_finish(source))),
            occlusion,
            normal,
        };
        material.texture = base.map(|(texture, _)| texture);
        material.textures = (maps != MaterialTextures::default()).then(|| maps.into());
        let line_material = convert_line_material(source).map(Arc::new);
        Ok(ConvertedMaterial { material: material.into(), line_material, uv_set, names })
    }

    fn texture(&mut self, info: &TextureInfo, is_opaque: bool) -> Result<Option<Texture>> {
        let texture = get_item(&self.root.textures, info.index, "texture")?;
        let Some(index) = texture.source else { return Ok(None) };
        let Some(mut image) = self.image(index, is_opaque)? else { return Ok(None) };
        if let Some(index) = texture.sampler {
            let sampler = get_item(&self.root.samplers, index, "sampler")?;
            image.is_mag_filter_nearest = sampler.mag_filter == 9728;
            image.wrap = [sampler.wrap_s, sampler.wrap_t].map(|code| match code {
                33071 => Wrap::Clamp,
                33648 => Wrap::Mirror,
                _ => Wrap::Repeat,
            });
        }
        let uv_transform = &info.extensions.transform;
        let scale = uv_transform.scale.map_or(Vec2::ONE, Vec2::from);
        let transform = Affine2::from_scale_angle_translation(
            scale,
            -uv_transform.rotation,
            uv_transform.offset.into(),
        );
        Ok(Some(image.with_transform(transform)))
    }

    fn image(&mut self, index: usize, is_opaque: bool) -> Result<Option<Texture>> {
        let source = get_item(&self.root.images, index, "image")?;
        if let Some(cached) = &self.images[index][usize::from(is_opaque)] {
            return Ok(cached.clone());
        }
        let texture = if is_opaque {
            self.image(index, false)?.map(Texture::into_opaque)
        } else {
            let (uri, base_directory) =
                (Vec::from_iter(source.uri.as_deref()), self.reader.base_directory.clone());
            let decoded = match source.buffer_view {
                Some(view) => {
                    self.reader.decode_image(self.data.view(view)?, &index.to_string())?
                }
                None => self.reader.load_image(&uri, base_directory.as_deref())?,
            };
            decoded.map(|decoded| decoded.texture)
        };
        Ok(self.images[index][usize::from(is_opaque)].insert(texture).clone())
    }
}

fn pbr_parameters(source: &schema::Material) -> &schema::PbrParameters {
    source.extensions.specular_glossiness.as_deref().unwrap_or(&source.pbr_metallic_roughness)
}

fn convert_finish(source: &schema::Material) -> MetallicRoughness {
    let unit_factor = |factor: Option<f32>| factor.unwrap_or(1.0).clamp(0.0, 1.0);
    let metallic_roughness = &source.pbr_metallic_roughness;
    match &source.extensions.specular_glossiness {
        // The map is unsupported, and a factor of 1 alone would make the whole surface a mirror.
        Some(specular_glossiness) if specular_glossiness.specular_glossiness_texture.is_some() => {
            MetallicRoughness { metallic: 0.0, roughness: 1.0 }
        }
        Some(specular_glossiness) => MetallicRoughness {
            metallic: 0.0,
            roughness: 1.0 - unit_factor(specular_glossiness.glossiness_factor),
        },
        None => MetallicRoughness {
            metallic: unit_factor(metallic_roughness.metallic_factor),
            roughness: unit_factor(metallic_roughness.roughness_factor),
        },
    }
}

fn untextured_material(source: &schema::Material) -> Material {
    let [r, g, b, opacity] = pbr_parameters(source).base_color_factor.unwrap_or([1.0; 4]);
    let material = Material {
        color: [linear_to_srgb(r), linear_to_srgb(g), linear_to_srgb(b), opacity],
        emissive: emissive_color(source).map(linear_to_srgb),
        alpha: match &*source.alpha_mode {
            "BLEND" => AlphaMode::Blend,
            "MASK" => AlphaMode::Mask(source.alpha_cutoff.unwrap_or(0.5)),
            _ => AlphaMode::Opaque,
        },
        is_lit: source.extensions.unlit.is_none(),
        is_two_sided: source.double_sided,
        ..Material::default()
    };
    material.with_metallic_roughness(convert_finish(source))
}

fn emissive_color(source: &schema::Material) -> [f32; 3] {
    let strength = source.extensions.emissive_strength.emissive_strength.unwrap_or(1.0);
    source.emissive_factor.map(|level| level * strength)
}

fn convert_line_material(source: &schema::Material) -> Option<Material> {
    let (mut material, emissive) = (untextured_material(source), emissive_color(source));
    let base = pbr_parameters(source).base_color_factor.unwrap_or([1.0; 4]);
    (0..3).for_each(|channel| {
        material.color[channel] = linear_to_srgb((base[channel] + emissive[channel]).min(1.0))
    });
    (material.is_lit && emissive != [0.0; 3]).then_some(material)
}
