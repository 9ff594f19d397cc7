//! The inherited properties of a shape, and their conversion to a material.

use std::sync::Arc;

use geo_math::glam::Affine2;
use scene_graph::Material;

use crate::error::Result;
use crate::reader::Reader;
use crate::syntax::{Document, Element, Id};
use crate::{mesh_builder, properties};

/// A property that a node sets for subsequent shapes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Property {
    Points,
    Normals,
    TexturePoints,
    Colors,
    Emissive,
    Specular,
    Shininess,
    Transparency,
    MaterialBinding,
    NormalBinding,
    TextureBinding,
    Hints,
    DrawStyle,
    LightModel,
    Font,
    Texture,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct Properties {
    /// The element that last set each property.
    setters: [Option<u32>; Property::Texture as usize + 1],
    /// The accumulated texture transform, stored as bits so that it can be hashed.
    texture_transform: Option<[u32; 6]>,
    /// Whether the colours are emissive, with precomputed lighting.
    is_prelit: bool,
}

impl Properties {
    /// Applies the properties that `element` sets. Returns `true` if it is a property node.
    pub(super) fn apply(&mut self, id: Id, element: &Element, is_vrml1: bool) -> bool {
        use Property::*;
        let count = |field| element.numbers(field).len();
        // An ignored or empty field leaves its property unchanged.
        let is_set = |field| element.get(field).is_none() || count(field) > 0;
        let updates: &[_] = match &*element.kind {
            "Coordinate3" => &[(Points, true)],
            "Normal" => &[(Normals, true)],
            "TextureCoordinate2" => &[(TexturePoints, true)],
            "BaseColor" | "PackedColor" => &[(Colors, true)],
            "Material" => &[
                (Colors, is_set("diffuseColor")),
                (Emissive, is_set("emissiveColor")),
                (Specular, is_set("specularColor")),
                (Shininess, is_set("shininess")),
                (Transparency, is_set("transparency")),
            ],
            "MaterialBinding" => &[(MaterialBinding, true)],
            "NormalBinding" => &[(NormalBinding, true)],
            "TextureCoordinateBinding" => &[(TextureBinding, true)],
            "ShapeHints" => &[(Hints, true)],
            "DrawStyle" => &[(DrawStyle, true)],
            "LightModel" => &[(LightModel, true)],
            "Font" | "FontStyle" => &[(Font, true)],
            "Texture2" => &[(Texture, true)],
            "Texture2Transform" => {
                let [translation, rotation, scale, center] =
                    properties::texture_transform_factors(element, "scaleFactor");
                let product = self.texture_transform()
                    * translation
                    * center
                    * rotation
                    * scale
                    * center.inverse();
                self.texture_transform = Some(product.to_cols_array().map(f32::to_bits));
                &[]
            }
            "VertexProperty" => &[
                (Points, count("vertex") > 0),
                (Normals, count("normal") > 0),
                (NormalBinding, count("normal") > 0),
                (TexturePoints, count("texCoord") > 0),
                (Colors, count("orderedRGBA") > 0),
                (MaterialBinding, count("orderedRGBA") > 0),
            ],
            _ => return false,
        };
        let diffuse = || if is_set("diffuseColor") { count("diffuseColor").max(3) } else { 0 };
        let is_prelit = is_vrml1 && count("emissiveColor") > diffuse();
        for &(property, is_set) in updates {
            if is_set || (property == Colors && is_prelit) {
                self.setters[property as usize] = Some(id as u32);
                self.is_prelit = if property == Colors { is_prelit } else { self.is_prelit };
            }
        }
        true
    }

    fn texture_transform(self) -> Affine2 {
        let from_bits_array = |bits: [u32; 6]| Affine2::from_cols_array(&bits.map(f32::from_bits));
        self.texture_transform.map_or_default(from_bits_array)
    }

    /// Returns the cache key for a material: a copy without the properties that affect only
    /// geometry.
    pub(super) fn to_material_key(mut self) -> Self {
        use Property::*;
        for property in [Points, Normals, TexturePoints, NormalBinding, TextureBinding] {
            self.setters[property as usize] = None;
        }
        self
    }

    pub(super) fn get(self, document: &Document, property: Property) -> Option<&Element> {
        Some(&document.elements[self.setters[property as usize]? as usize])
    }

    /// Returns the names of the elements that set the properties.
    pub(super) fn names(self, document: &Document) -> Vec<Arc<str>> {
        let names =
            self.setters.iter().filter_map(|&id| document.elements[id? as usize].name.as_deref());
        let mut names = Vec::from_iter(names.filter_map(strip_name_suffix).map(Arc::from));
        names.dedup();
        names
    }

    /// Returns the keyword in the first of `fields` that the element of `property` has.
    pub(super) fn word<'a>(
        self,
        document: &'a Document,
        property: Property,
        fields: &[&str],
    ) -> Option<&'a str> {
        fields.iter().find_map(|field| self.get(document, property)?.word(field))
    }

    pub(super) fn list<'a, const N: usize>(
        self,
        document: &'a Document,
        property: Property,
        fields: &[&str],
    ) -> &'a [[f64; N]] {
        let mut lists =
            fields.iter().filter_map(|field| Some(self.get(document, property)?.tuples(field)));
        lists.find(|list| !list.is_empty()).unwrap_or_default()
    }

    /// Returns a function from a material index to its colour. The index wraps at the length of the
    /// longest list, and is clamped for shorter lists.
    pub(super) fn palette(self, document: &Document) -> impl Fn(usize) -> [u8; 4] {
        fn get_clamped<T: Copy>(list: &[T], index: usize) -> Option<T> {
            list.get(index).or(list.last()).copied()
        }
        let packed = self.list::<1>(document, Property::Colors, &["orderedRGBA"]);
        let reversed = self.list::<1>(document, Property::Colors, &["rgba"]);
        let field = if self.is_prelit { "emissiveColor" } else { "diffuseColor" };
        let colors = self.list(document, Property::Colors, &[field, "rgb"]);
        let transparency = self.list::<1>(document, Property::Transparency, &["transparency"]);
        let period =
            packed.len().max(reversed.len()).max(colors.len()).max(transparency.len()).max(1);
        move |index| {
            let index = index % period;
            let word = |list| get_clamped(list, index).map(|[word]: [f64; 1]| word as i64 as u32);
            let unpacked = || {
                let [transparency] = get_clamped(transparency, index).unwrap_or_default();
                mesh_builder::rgba(
                    get_clamped(colors, index).unwrap_or([0.8; 3]),
                    1.0 - transparency,
                )
            };
            let packed = word(packed).map(u32::to_be_bytes);
            packed.or(word(reversed).map(u32::to_le_bytes)).unwrap_or_else(unpacked)
        }
    }

    /// Builds the material. If `has_colors`, the base colour is white and vertex colours apply.
    pub(super) fn material(
        self,
        document: &Document,
        has_colors: bool,
        reader: &mut Reader,
    ) -> Result<Material> {
        let get = |property| self.get(document, property);
        let color =
            |property, field| get(property).map_or([0.0; 3], |element| element.color(field, 0.0));
        let shininess =
            get(Property::Shininess).map_or(0.2, |element| element.number("shininess", 0.2));
        let mut material = Material {
            emissive: color(Property::Emissive, "emissiveColor"),
            specular: color(Property::Specular, "specularColor"),
            shininess: properties::specular_exponent(shininess) as f32,
            ..Material::default()
        };
        let color = if has_colors { [255; 4] } else { self.palette(document)(0) };
        material.color = color.map(|channel| f32::from(channel) / 255.0);
        material.is_lit = !self.is_prelit
            && self.word(document, Property::LightModel, &["model"]) != Some("BASE_COLOR");
        let hint = |field| self.word(document, Property::Hints, &[field]).unwrap_or_default();
        material.is_two_sided =
            !(hint("shapeType") == "SOLID" && hint("vertexOrdering").ends_with("CLOCKWISE"));
        if let Some(style) = get(Property::DrawStyle) {
            let field =
                if style.word("style") == Some("POINTS") { "pointSize" } else { "lineWidth" };
            material.width = material.width.max(style.number(field, 0.0) as f32);
        }
        let Some(source) = get(Property::Texture) else { return Ok(material) };
        let image = match properties::decode_inline_image(source)? {
            None => reader.load_image(&source.words("filename"), source.directory.as_deref())?,
            image => image,
        };
        if image.is_some() && matches!(source.word("model"), Some("DECAL" | "REPLACE")) {
            material.color[..3].fill(1.0);
        }
        let repeats = ["wrapS", "wrapT"].map(|field| source.word(field) != Some("CLAMP"));
        material.texture = image.map(|image| {
            properties::configure_texture(image.texture, repeats, self.texture_transform())
        });
        Ok(material)
    }
}

/// Removes the suffix, as in `name+7`, that Inventor adds to disambiguate nodes.
pub(super) fn strip_name_suffix(name: &str) -> Option<&str> {
    name.split('+').next().filter(|name| !name.is_empty())
}
