//! The supported subset of the glTF JSON schema. Indices are validated where they are used.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use crate::error::{ModelError, Result, invalid};

pub(super) fn parse(json: &[u8]) -> Result<Root> {
    // The JSON chunk of a GLB should be padded with spaces, but some exporters use zeros.
    let json = &json[..json.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)];
    let root: Root = serde_json::from_slice(json).or_else(|first| {
        // glTF allows duplicate keys, and integers written as `2.0` or `2e0`. Both are rare, so
        // this slower path is the fallback.
        let mut value: Value =
            serde_json::from_slice(json).map_err(|error| syntax_error(&error))?;
        check_version(&Asset::deserialize(&value["asset"]).unwrap_or_default())?;
        normalize_integers(&mut value);
        Root::deserialize(value).map_err(|second| match second.to_string() {
            message if first.to_string().starts_with(&message) => syntax_error(&first),
            message => invalid(message),
        })
    })?;
    check_version(&root.asset)?;
    Ok(root)
}

fn syntax_error(error: &serde_json::Error) -> ModelError {
    let message = error.to_string().split(" at line ").next().unwrap_or_default().to_owned();
    ModelError::Syntax { line: error.line(), column: error.column(), message }
}

/// Accepts any version 2.x, unless `minVersion` is present and is not 2.0.
fn check_version(Asset { version, min_version }: &Asset) -> Result<()> {
    let required = match min_version {
        _ if version.is_empty() => {
            return Err(invalid("JSON is not glTF 2: asset.version is missing"));
        }
        Some(minimum) if minimum != "2.0" => minimum,
        _ if version.split('.').next() != Some("2") => version,
        _ => return Ok(()),
    };
    Err(invalid(format!("unsupported glTF version {}: expected 2.0", required.escape_debug())))
}

fn normalize_integers(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(normalize_integers),
        Value::Object(members) => members.values_mut().for_each(normalize_integers),
        _ => {
            if let Some(number) = value.as_f64().filter(|&number| number as u64 as f64 == number) {
                *value = (number as u64).into();
            }
        }
    }
}

macro_rules! objects {
    (#[$rule:meta] $($name:ident { $($(#[$attribute:meta])* $field:ident: $kind:ty),* $(,)? })*) => {$(
        #[derive(Default, Deserialize)]
        #[$rule]
        pub(super) struct $name { $($(#[$attribute])* pub(super) $field: $kind),* }
    )*};
}

type Index = Option<usize>;

// All properties of these objects are optional.
objects! {
    #[serde(default, rename_all = "camelCase")]
    Root {
        asset: Asset, extensions_used: Vec<String>, extensions_required: Vec<String>, scene: Index,
        scenes: Vec<Scene>, nodes: Vec<Node>, meshes: Vec<Mesh>, materials: Vec<Material>,
        textures: Vec<Texture>, samplers: Vec<Sampler>, images: Vec<Image>, cameras: Vec<Camera>,
        skins: Vec<Skin>, animations: Vec<Animation>, accessors: Vec<Accessor>,
        buffer_views: Vec<BufferView>, buffers: Vec<Buffer>, extensions: Extensions,
    }
    Asset { version: String, min_version: Option<String> }
    Scene { nodes: Vec<usize> }
    Node {
        name: Option<String>, children: Vec<usize>, matrix: Option<[f64; 16]>, translation: [f64; 3],
        rotation: Option<[f64; 4]>, scale: Option<[f64; 3]>, mesh: Index, skin: Index, camera: Index,
        weights: Option<Vec<f32>>, extensions: Option<Box<Extensions>>,
    }
    Mesh { name: Option<String>, primitives: Vec<Primitive>, weights: Vec<f32> }
    Primitive {
        attributes: BTreeMap<String, usize>, indices: Index, material: Index, mode: Option<u32>,
        targets: Vec<BTreeMap<String, usize>>,
    }
    Material {
        name: Option<String>, pbr_metallic_roughness: PbrParameters,
        emissive_factor: [f32; 3], emissive_texture: Option<TextureInfo>,
        normal_texture: Option<TextureInfo>, occlusion_texture: Option<TextureInfo>, alpha_mode: String,
        alpha_cutoff: Option<f32>, double_sided: bool, extensions: Extensions,
    }
    PbrParameters {
        #[serde(alias = "diffuseFactor")] base_color_factor: Option<[f32; 4]>,
        #[serde(alias = "diffuseTexture")] base_color_texture: Option<TextureInfo>,
        metallic_factor: Option<f32>, roughness_factor: Option<f32>, glossiness_factor: Option<f32>,
        specular_glossiness_texture: Option<TextureInfo>,
        metallic_roughness_texture: Option<TextureInfo>,
    }
    Extensions {
        #[serde(rename = "KHR_materials_unlit")] unlit: Option<Empty>,
        #[serde(rename = "KHR_materials_pbrSpecularGlossiness")] specular_glossiness: Option<Box<PbrParameters>>,
        #[serde(rename = "KHR_texture_transform")] transform: TextureTransform,
        #[serde(rename = "KHR_materials_emissive_strength")] emissive_strength: EmissiveStrength,
        #[serde(rename = "KHR_lights_punctual")] punctual: Punctual,
    }
    EmissiveStrength { emissive_strength: Option<f32> }
    Punctual { lights: Vec<Light>, light: Index }
    Light {
        #[serde(rename = "type")] kind: String, color: Option<[f32; 3]>, intensity: Option<f64>,
        range: Option<f64>, spot: Spot,
    }
    Spot { inner_cone_angle: f64, outer_cone_angle: Option<f64> }
    Empty {}
    TextureTransform { offset: [f32; 2], rotation: f32, scale: Option<[f32; 2]>, tex_coord: Index }
    Texture { name: Option<String>, source: Index, sampler: Index }
    Sampler { wrap_s: u32, wrap_t: u32, mag_filter: u32 }
    Image { uri: Option<String>, buffer_view: Index }
    Animation { name: Option<String>, channels: Vec<Channel>, samplers: Vec<AnimationSampler> }
    Buffer { uri: Option<String> }
}

// These objects have required properties.
objects! {
    #[serde(rename_all = "camelCase")]
    TextureInfo {
        index: usize, #[serde(default)] tex_coord: usize,
        #[serde(alias = "strength")] scale: Option<f32>, #[serde(default)] extensions: Extensions,
    }
    Camera { perspective: Option<Perspective>, orthographic: Option<Orthographic> }
    Perspective { yfov: f64 }
    Orthographic { ymag: f64, zfar: f64 }
    Skin { joints: Vec<usize>, inverse_bind_matrices: Index }
    Channel { sampler: usize, target: Target }
    Target { node: Index, path: String }
    AnimationSampler { input: usize, output: usize, #[serde(default)] interpolation: String }
    Accessor {
        buffer_view: Index, #[serde(default)] byte_offset: usize, component_type: u32,
        #[serde(default)] normalized: bool, count: usize, #[serde(rename = "type")] kind: String,
        sparse: Option<Box<Sparse>>,
    }
    Sparse { count: usize, indices: SparseIndices, values: SparseValues }
    SparseIndices { buffer_view: usize, #[serde(default)] byte_offset: usize, component_type: u32 }
    SparseValues { buffer_view: usize, #[serde(default)] byte_offset: usize }
    BufferView {
        buffer: usize, #[serde(default)] byte_offset: usize, byte_length: usize, byte_stride: Index,
    }
}
