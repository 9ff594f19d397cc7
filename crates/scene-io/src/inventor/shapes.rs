//! Converts Inventor shape nodes.

use geo_math::glam::{DVec3, Vec3};
use scene_graph::{
    CylinderFaces, Geometry, ModelMesh, ModelVertex, NodeShape, Primitive, Topology,
};

use super::Builder;
use super::state::{Properties, Property};
use super::vertex_set::{VertexSet, coord_indices};
use crate::error::Result;
use crate::syntax::Element;
use crate::text_mesh::{Text, parse_justification};

pub(super) const KINDS: &[&str] = &[
    "AsciiText",
    "Text3",
    "Cube",
    "Sphere",
    "Cone",
    "Cylinder",
    "IndexedFaceSet",
    "FaceSet",
    "IndexedTriangleStripSet",
    "TriangleStripSet",
    "QuadMesh",
    "IndexedLineSet",
    "LineSet",
    "PointSet",
];

impl Builder<'_> {
    /// Returns the shape and the origin of its mesh, or `None` for text if there is no font.
    pub(super) fn build_shape(
        &mut self,
        element: &Element,
        mut properties: Properties,
    ) -> Result<Option<(NodeShape, DVec3)>> {
        let document = self.document;
        if let Some((id, vertex_property)) = document.get_child(element, "vertexProperty") {
            properties.apply(id, vertex_property, false);
        }
        let word = properties.word(document, Property::DrawStyle, &["style"]);
        let style = match word {
            Some("LINES") => Some(Topology::Lines),
            Some("POINTS") => Some(Topology::Points),
            _ => None,
        };
        let (built, drawn_as, has_colors) = match read_primitive(element).map(Geometry::from) {
            Some(primitive) => {
                let binding = properties.word(document, Property::MaterialBinding, &["value"]);
                let tinted = color_by_part(
                    &primitive,
                    binding.unwrap_or_default(),
                    properties.palette(document),
                );
                let has_colors = tinted.is_some();
                let build_wireframe =
                    |style| build_wireframe(tinted.as_ref().unwrap_or(&primitive).to_mesh(), style);
                let drawn_as = style.and_then(build_wireframe).or(tinted);
                (primitive.into(), drawn_as, has_colors)
            }
            None if element.kind.contains("Text") => {
                let font = properties.get(document, Property::Font);
                let text = Text {
                    lines: element.words("string"),
                    size: font.map_or(10.0, |font| font.number("size", 10.0)),
                    spacing: element.number("spacing", 1.0),
                    widths: element.numbers("width"),
                    max_length: 0.0,
                    major_alignment: element
                        .word("justification")
                        .and_then(parse_justification)
                        .unwrap_or(0.0),
                    minor_alignment: None,
                    direction: Default::default(),
                };
                let Some(text_geometry) = text.build_mesh(self.reader)? else { return Ok(None) };
                (text_geometry.into(), None, false)
            }
            None => {
                let trailing_indices =
                    &element.numbers("coordIndex")[coord_indices(element).len()..];
                if trailing_indices.iter().any(|&index| index >= 0.0) {
                    self.reader.skip("faces after an empty face, which terminates the list");
                }
                let set = VertexSet::new(document, element, properties);
                let drawn_as = style
                    .map(|style| set.build(style, self.crease))
                    .transpose()?
                    .map(|built| built.geometry);
                (set.build(set.topology(), self.crease)?, drawn_as, set.has_colors())
            }
        };
        let drawn_as = if word == Some("INVISIBLE") {
            Some(Geometry::mesh(ModelMesh::default()))
        } else {
            drawn_as
        };
        let key = (properties.to_material_key(), has_colors);
        if !self.materials.contains_key(&key) {
            self.materials
                .insert(key, properties.material(document, has_colors, self.reader)?.into());
        }
        Ok(Some((
            NodeShape {
                display_geometry: drawn_as,
                names: properties.names(document),
                ..NodeShape::new(built.geometry, self.materials[&key].clone())
            },
            built.origin,
        )))
    }
}

fn read_primitive(element: &Element) -> Option<Primitive> {
    let part_names = element.words("parts");
    let [side, top, bottom] = ["SIDES", "TOP", "BOTTOM"].map(|part| {
        part_names.is_empty() || part_names.contains(&part) || part_names.contains(&"ALL")
    });
    let (parts, [width, height, depth]) = (
        CylinderFaces { side, top, bottom },
        ["width", "height", "depth"].map(|side| element.number(side, 2.0)),
    );
    Some(match &*element.kind {
        "Cube" => Primitive::Cuboid { size: DVec3::new(width, height, depth) },
        "Sphere" => Primitive::Sphere { radius: element.number("radius", 1.0) },
        "Cone" => Primitive::Cone { radius: element.number("bottomRadius", 1.0), height, parts },
        "Cylinder" => Primitive::Cylinder { radius: element.number("radius", 1.0), height, parts },
        _ => return None,
    })
}

/// Returns the mesh of `primitive` with one colour per part, if `binding` requires that.
fn color_by_part(
    primitive: &Geometry,
    binding: &str,
    palette: impl Fn(usize) -> [u8; 4],
) -> Option<Geometry> {
    let is_per_part = binding.starts_with("PER_PART");
    // The normal of each part, in binding order. A curved side is first and has a zero normal.
    let parts: &[_] = match primitive.primitive() {
        Primitive::Cuboid { .. } if is_per_part || binding.starts_with("PER_FACE") => {
            &[Vec3::Z, Vec3::NEG_Z, Vec3::NEG_X, Vec3::X, Vec3::Y, Vec3::NEG_Y]
        }
        Primitive::Cone { .. } if is_per_part => &[Vec3::ZERO, Vec3::NEG_Y],
        Primitive::Cylinder { .. } if is_per_part => &[Vec3::ZERO, Vec3::Y, Vec3::NEG_Y],
        _ => return None,
    };
    let mesh = primitive.to_mesh();
    let vertices = mesh.vertices().iter().map(|&vertex| {
        let part = parts.iter().position(|normal| normal.to_array() == vertex.normal);
        ModelVertex { color: palette(part.unwrap_or(0)), ..vertex }
    });
    ModelMesh::new(mesh.topology(), vertices.collect(), mesh.indices().to_vec()).map(Geometry::mesh)
}

/// Returns the edges or vertices of a primitive's `mesh`, in which each pair of triangles is a
/// quad.
fn build_wireframe(mesh: &ModelMesh, style: Topology) -> Option<Geometry> {
    let quads = mesh.indices().as_chunks().0.iter();
    let indices = quads.flat_map(|&[a, b, c, _, _, d]| [a, b, b, c, c, d, d, a]);
    ModelMesh::new(style, mesh.vertices().to_vec(), indices.collect()).map(Geometry::mesh)
}
