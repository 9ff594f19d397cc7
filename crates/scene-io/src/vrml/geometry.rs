//! Converts VRML97 geometry nodes.

use geo_math::glam::DVec3;
use scene_graph::{
    CylinderFaces, FaceVertex, Geometry, ModelMesh, ModelVertex, Primitive, Topology,
};

use super::extrusion;
use crate::error::Result;
use crate::mesh_builder::{BuiltMesh, MeshBuilder, box_mapping, rgba, split_runs, uv};
use crate::reader::Reader;
use crate::syntax::{Document, Element};
use crate::text_mesh::{Text, TextDirection, parse_justification};

/// Selects the vertex attributes to generate for a geometry.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct AttributeFlags {
    /// Whether to use vertex colours. A colour texture replaces them.
    pub(super) colors: bool,
    /// Whether to generate default texture coordinates for a face set.
    pub(super) mapping: bool,
    /// Whether to store each normal's list index in place of its value, for
    /// [`resolve_normal_indices`]. This prevents merging vertices whose normals are equal only in
    /// the rest pose.
    pub(super) normal_indices: bool,
}

pub(super) fn build(
    document: &Document,
    element: &Element,
    flags: AttributeFlags,
    reader: &mut Reader,
) -> Result<Option<BuiltMesh>> {
    let [side, top, bottom] = ["side", "top", "bottom"].map(|field| element.flag(field, true));
    let (parts, height) = (CylinderFaces { side, top, bottom }, element.number("height", 2.0));
    let form = match &*element.kind {
        "Box" => Primitive::Cuboid { size: element.vector("size", DVec3::splat(2.0)) },
        "Sphere" => Primitive::Sphere { radius: element.number("radius", 1.0) },
        "Cone" => Primitive::Cone { radius: element.number("bottomRadius", 1.0), height, parts },
        "Cylinder" => Primitive::Cylinder { radius: element.number("radius", 1.0), height, parts },
        "IndexedFaceSet" => {
            return build_indexed(document, element, flags, Topology::Triangles).map(Some);
        }
        "IndexedLineSet" => {
            return build_indexed(document, element, flags, Topology::Lines).map(Some);
        }
        "PointSet" => return build_indexed(document, element, flags, Topology::Points).map(Some),
        "ElevationGrid" => return build_elevation_grid(document, element, flags).map(Some),
        "Text" => {
            return Ok(read_text(document, element, reader)
                .build_mesh(reader)?
                .map(BuiltMesh::from));
        }
        "Extrusion" => return extrusion::build(element, reader).map(Some),
        kind => {
            reader.skip(format!("{kind} nodes"));
            return Ok(None);
        }
    };
    Ok(Some(Geometry::from(form).into()))
}

/// Replaces the normal indices in `built` with values from `normals`. Also returns the normal index
/// of each vertex.
pub(super) fn resolve_normal_indices(
    built: BuiltMesh,
    normals: &[[f64; 3]],
) -> (BuiltMesh, Vec<u32>) {
    let mesh = built.geometry.to_mesh();
    let indices_by_vertex =
        Vec::from_iter(mesh.vertices().iter().map(|vertex| vertex.normal[0] as u32));
    let vertices = mesh.vertices().iter().zip(&indices_by_vertex).map(|(&vertex, &offset)| {
        let normal = normals.get(offset as usize).copied().unwrap_or_default();
        ModelVertex { normal: normal.map(|component| component as f32), ..vertex }
    });
    let mesh = ModelMesh::new(mesh.topology(), vertices.collect(), mesh.indices().to_vec());
    (BuiltMesh { geometry: Geometry::mesh(mesh.unwrap_or_default()), ..built }, indices_by_vertex)
}

fn read_text<'a>(document: &Document, element: &'a Element, reader: &mut Reader) -> Text<'a> {
    let fallback = Element::default();
    let style = document.get_child(element, "fontStyle").map_or(&fallback, |(_, style)| style);
    if style.word("family").is_some()
        || style.word("style").is_some_and(|word| !matches!(word, "PLAIN" | ""))
    {
        reader.skip("font families and styles");
    }
    let [is_vertical, is_leftward, is_upward] =
        ["horizontal", "leftToRight", "topToBottom"].map(|field| !style.flag(field, true));
    let justify = style.words("justify");
    Text {
        lines: element.words("string"),
        size: style.number("size", 1.0),
        spacing: style.number("spacing", 1.0),
        widths: element.numbers("length"),
        max_length: element.number("maxExtent", 0.0),
        major_alignment: justify.first().and_then(|word| parse_justification(word)).unwrap_or(0.0),
        minor_alignment: justify.get(1).and_then(|word| parse_justification(word)),
        direction: TextDirection { is_vertical, is_leftward, is_upward },
    }
}

/// Returns `true` if the interior of `geometry` is hidden. This is the default for `solid`.
pub(super) fn is_closed(geometry: &Geometry) -> bool {
    match geometry.primitive() {
        Primitive::Cone { parts, .. } | Primitive::Cylinder { parts, .. } => {
            parts == CylinderFaces::ALL
        }
        _ => true,
    }
}

/// Colours, normals or texture coordinates, with their binding to face vertices.
struct Attribute<'a, const N: usize> {
    values: &'a [[f64; N]],
    indices: &'a [f64],
    is_per_vertex: bool,
}

impl<'a, const N: usize> Attribute<'a, N> {
    /// `fields` names the node field, the node's value list, the index list and the per-vertex
    /// flag.
    fn new(document: &'a Document, element: &'a Element, fields: [&str; 4]) -> Option<Self> {
        let [node, list, indices, is_per_vertex] = fields;
        Some(Self {
            values: document.get_child(element, node)?.1.tuples(list),
            indices: element.numbers(indices),
            is_per_vertex: element.flag(is_per_vertex, true),
        })
    }

    #[inline]
    fn value_index(&self, [face, corner, point]: [usize; 3]) -> usize {
        let (offset, fallback) = if self.is_per_vertex { (corner, point) } else { (face, face) };
        self.indices.get(offset).map_or(fallback, |&index| index as usize)
    }

    /// Returns the value for a face vertex. An index out of range selects the last value, as in
    /// other viewers.
    #[inline]
    fn get(&self, key: [usize; 3]) -> Option<[f64; N]> {
        self.values.get(self.value_index(key)).or(self.values.last()).copied()
    }
}

/// Returns a function from a face index, an index list offset and a point index to a face vertex.
fn corner_factory<'a>(
    document: &'a Document,
    element: &'a Element,
    flags: AttributeFlags,
    mapping: impl Fn(usize) -> [f32; 2] + 'a,
) -> impl Fn(usize, usize, usize) -> FaceVertex + 'a {
    let colors =
        Attribute::new(document, element, ["color", "color", "colorIndex", "colorPerVertex"]);
    let colors = colors.filter(|_| flags.colors);
    let normals =
        Attribute::new(document, element, ["normal", "vector", "normalIndex", "normalPerVertex"]);
    let uvs = Attribute::new(document, element, ["texCoord", "point", "texCoordIndex", ""]);
    move |face, corner, point| {
        let key = [face, corner, point];
        let normal = normals.as_ref().and_then(|normals| match flags.normal_indices {
            true => Some([normals.value_index(key) as f64, 1.0, 0.0]),
            false => normals.get(key),
        });
        FaceVertex {
            position: point.try_into().unwrap_or(u32::MAX),
            normal: normal.unwrap_or_default().map(|component| component as f32),
            uv: uvs.as_ref().and_then(|uvs| uvs.get(key)).map_or_else(|| mapping(point), uv),
            color: colors
                .as_ref()
                .and_then(|colors| colors.get(key))
                .map_or([255; 4], |color| rgba(color, 1.0)),
        }
    }
}

fn build_indexed(
    document: &Document,
    element: &Element,
    flags: AttributeFlags,
    topology: Topology,
) -> Result<BuiltMesh> {
    let points =
        document.get_child(element, "coord").map_or(&[][..], |(_, coord)| coord.tuples("point"));
    let mapping = flags.mapping.then(|| {
        let used = split_runs(element.numbers("coordIndex")).flat_map(|(_, run)| run);
        box_mapping(points, used.map(|&point| point as usize).collect())
    });
    let mapping = |point| mapping.as_ref().map_or([0.0; 2], |mapping| mapping(point));
    let corner = corner_factory(document, element, flags, mapping);
    let (mut builder, mut face) = (MeshBuilder::new(element, points, topology), Vec::new());
    if topology == Topology::Points {
        builder.push(&Vec::from_iter((0..points.len()).map(|point| corner(point, point, point))));
    }
    let is_clockwise = !element.flag("ccw", true);
    for (number, (start, run)) in
        split_runs(element.numbers("coordIndex")).enumerate().filter(|_| !points.is_empty())
    {
        face.clear();
        face.extend(
            (start..).zip(run).map(|(offset, &point)| corner(number, offset, point as usize)),
        );
        if is_clockwise {
            face.reverse();
        }
        builder.push(&face);
    }
    builder.finish(element.number("creaseAngle", 0.0))
}

fn build_elevation_grid(
    document: &Document,
    element: &Element,
    flags: AttributeFlags,
) -> Result<BuiltMesh> {
    let [columns, rows] =
        ["xDimension", "zDimension"].map(|field| element.number(field, 0.0) as usize);
    let [x_spacing, z_spacing] = ["xSpacing", "zSpacing"].map(|field| element.number(field, 1.0));
    let (all_heights, count) = (element.numbers("height"), columns.saturating_mul(rows));
    let heights = all_heights.get(..count).ok_or_else(|| {
        element.invalid(format!(
            "has dimensions {columns}x{rows}, but only {} heights",
            all_heights.len()
        ))
    })?;
    let cell = move |point: usize| [point % columns, point / columns].map(|count| count as f64);
    let position =
        |(point, &height)| [cell(point)[0] * x_spacing, height, cell(point)[1] * z_spacing];
    let points = Vec::from_iter(heights.iter().enumerate().map(position));
    let mapping = move |point| {
        uv([cell(point)[0] / (columns - 1) as f64, cell(point)[1] / (rows - 1) as f64])
    };
    let corner = corner_factory(document, element, flags, mapping);
    let steps = if element.flag("ccw", true) { [columns, 1] } else { [1, columns] };
    let mut builder = MeshBuilder::new(element, &points, Topology::Triangles);
    for (face, first) in
        (0..count.saturating_sub(columns)).filter(|point| (point + 1) % columns != 0).enumerate()
    {
        let quad = [0, steps[0], columns + 1, steps[1]].map(|step| corner(face, 0, first + step));
        builder.push(&[quad[0], quad[1], quad[2]]);
        builder.push(&[quad[0], quad[2], quad[3]]);
    }
    builder.finish(element.number("creaseAngle", 0.0))
}
