//! Converts a `Shape` node: its geometry and appearance.

use std::rc::Rc;
use std::sync::Arc;

use geo_math::Color;
use geo_math::glam::DAffine3;
use rustc_hash::FxHashMap;
use scene_graph::{Channel, Material, Node, NodeId, NodeShape};

use super::Builder;
use super::geometry::{self, AttributeFlags};
use crate::error::Result;
use crate::mesh_builder::BuiltMesh;
use crate::properties;
use crate::syntax::{Element, Id};
use crate::texture_image::TextureImage;

/// Geometries, materials and images shared between instances.
#[derive(Default)]
pub(super) struct InstanceCache {
    geometries: FxHashMap<(Id, AttributeFlags), Option<CachedMesh>>,
    materials: FxHashMap<(Option<Id>, MaterialUsage), Arc<Material>>,
    images: FxHashMap<Id, Option<TextureImage>>,
}

/// A mesh and, if its normals are animated, the normal index of each vertex.
type CachedMesh = (BuiltMesh, Option<Rc<[u32]>>);

/// The properties of a geometry that affect its material.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct MaterialUsage {
    has_faces: bool,
    has_colors: bool,
    is_solid: bool,
}

impl Builder<'_> {
    pub(super) fn add_shape(
        &mut self,
        shape: &Element,
        mut node: Node,
        parent: NodeId,
    ) -> Result<NodeId> {
        let document = self.document;
        let Some((id, element)) = document.get_child(shape, "geometry") else {
            return Ok(self.model.scene.add(Some(parent), node)?);
        };
        let appearance = document.get_child(shape, "appearance");
        let get_child = |field| document.get_child(appearance?.1, field);
        let has_faces = !matches!(&*element.kind, "IndexedLineSet" | "PointSet");
        let (material, texture) =
            (get_child("material"), get_child("texture").filter(|_| has_faces));
        let image = texture.map(|source| self.load_image(source)).transpose()?.flatten();
        let (has_color, has_alpha) =
            image.as_ref().map_or((false, false), |image| (image.has_color, image.has_alpha));
        let has_list = |field, list| {
            document
                .get_child(element, field)
                .is_some_and(|(_, part)| !part.numbers(list).is_empty())
        };
        let has_colors = has_list("color", "color");
        let flags = AttributeFlags {
            colors: has_colors && !has_color,
            mapping: image.is_some()
                && &*element.kind == "IndexedFaceSet"
                && !has_list("texCoord", "point"),
            normal_indices: has_faces
                && document
                    .get_child(element, "normal")
                    .is_some_and(|(id, _)| self.routes.is_driven(id)),
        };
        let Some((built, normal_indices)) = self.build_geometry((id, element), flags)? else {
            return Ok(self.model.scene.add(Some(parent), node)?);
        };
        let usage = MaterialUsage {
            has_faces,
            has_colors,
            is_solid: element.flag("solid", geometry::is_closed(&built.geometry))
                && &*element.kind != "Text",
        };
        let shared = self.cache.materials.entry((appearance.map(|(id, _)| id), usage));
        let shared = shared.or_insert_with(|| {
            let [material, transform] =
                [material, get_child("textureTransform")].map(|part| Some(part?.1));
            let base = untextured_material(material, usage);
            Arc::new(match image.zip(texture) {
                Some((image, (_, source))) => apply_texture(base, image, source, transform),
                None => base,
            })
        });
        let parts = [Some((id, element)), appearance, material, texture].into_iter().flatten();
        let mut shape = NodeShape::new(built.geometry.clone(), shared.clone());
        shape.names = parts.filter_map(|(_, part)| part.name.as_deref().map(Arc::from)).collect();
        shape.ambient = material.map_or(0.0, |part| part.1.number("ambientIntensity", 0.2)) as f32;
        let morph_routes;
        (shape.morph, morph_routes) =
            self.routes.build_morph(id, &built, normal_indices.as_deref(), self.reader)?;
        node.shape = Some(shape);
        let transform = DAffine3::from_translation(built.origin);
        let node_id = self.model.scene.add_at(Some(parent), transform, node)?;
        self.routes.register_morph(morph_routes, node_id);
        if let Some((id, material)) = material.filter(|&(id, _)| self.routes.is_driven(id)) {
            self.routes.register_node(id, node_id);
            let is_emissive = !has_faces && material.color("emissiveColor", 0.0) != [0.0; 3];
            for (channel, is_overridden) in [
                (Channel::Color, has_colors || has_color || is_emissive),
                (Channel::Emissive, has_colors && !has_faces),
                (Channel::Opacity, has_alpha),
            ] {
                self.routes.overridden_channels.extend(is_overridden.then_some((node_id, channel)));
            }
        }
        Ok(node_id)
    }

    fn build_geometry(
        &mut self,
        (id, element): (Id, &Element),
        flags: AttributeFlags,
    ) -> Result<Option<CachedMesh>> {
        let (document, coord_index_count) = (self.document, element.numbers("coordIndex").len());
        self.reader.charge_vertices(coord_index_count)?;
        let animated_normals =
            document.get_child(element, "normal").filter(|_| flags.normal_indices);
        if !self.cache.geometries.contains_key(&(id, flags)) {
            let built = geometry::build(document, element, flags, self.reader)?;
            let mesh = built.map(|built| match animated_normals {
                Some((_, normals)) => {
                    let (built, indices) =
                        geometry::resolve_normal_indices(built, normals.tuples("vector"));
                    (built, Some(indices.into()))
                }
                None => (built, None),
            });
            self.cache.geometries.insert((id, flags), mesh);
        }
        let mesh = self.cache.geometries[&(id, flags)].clone();
        let index_count =
            mesh.as_ref().map_or(0, |(built, _)| built.geometry.shared_mesh().0.indices().len());
        self.reader.charge_vertices(index_count.saturating_sub(coord_index_count))?;
        Ok(mesh)
    }

    fn load_image(&mut self, (id, source): (Id, &Element)) -> Result<Option<TextureImage>> {
        if !self.cache.images.contains_key(&id) {
            let image = match &*source.kind {
                "ImageTexture" => {
                    self.reader.load_image(&source.words("url"), source.directory.as_deref())?
                }
                "PixelTexture" => properties::decode_inline_image(source)?,
                kind => {
                    self.reader.skip(format!("{kind} nodes"));
                    None
                }
            };
            self.cache.images.insert(id, image);
        }
        Ok(self.cache.images[&id].clone())
    }
}

fn lit_material(source: &Element) -> Material {
    let [r, g, b] = source.color("diffuseColor", 0.8);
    Material {
        color: [r, g, b, 1.0 - source.number("transparency", 0.0) as f32],
        emissive: source.color("emissiveColor", 0.0),
        specular: source.color("specularColor", 0.0),
        shininess: properties::specular_exponent(source.number("shininess", 0.2)) as f32,
        ..Material::default()
    }
}

/// Builds a material without its texture. It is unlit if `source` is `None`.
fn untextured_material(source: Option<&Element>, usage: MaterialUsage) -> Material {
    let mut material = source.map_or_else(|| Material::unlit(Color::WHITE), lit_material);
    material.is_two_sided = !usage.is_solid;
    // Lines and points use the emissive colour, unless it is black, which would be invisible.
    if !usage.has_faces && material.emissive != [0.0; 3] {
        material.color[..3].copy_from_slice(&material.emissive);
    }
    if usage.has_colors {
        material.color[..3].fill(1.0);
    }
    material
}

/// Applies `image` to `material`. Its colour and alpha channels replace the material's; a greyscale
/// image multiplies the colour.
fn apply_texture(
    mut material: Material,
    image: TextureImage,
    source: &Element,
    transform: Option<&Element>,
) -> Material {
    if image.has_color {
        material.color[..3].fill(1.0);
    }
    if image.has_alpha {
        material.color[3] = 1.0;
    }
    let transform = transform.map(|element| {
        let [translation, rotation, scale, center] =
            properties::texture_transform_factors(element, "scale");
        center.inverse() * scale * rotation * center * translation
    });
    let repeats = ["repeatS", "repeatT"].map(|field| source.flag(field, true));
    let texture =
        properties::configure_texture(image.texture, repeats, transform.unwrap_or_default());
    Material { texture: Some(texture), ..material }
}
