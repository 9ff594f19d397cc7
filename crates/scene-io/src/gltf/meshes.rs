//! Converts glTF meshes.

use std::sync::Arc;

use scene_graph::{
    Geometry, ModelMesh, ModelVertex, Morph, MorphTarget, NodeShape, Skin, Topology,
};

use super::data::{Data, get_item};
use super::materials::{ConvertedMaterial, linear_to_srgb};
use super::schema;
use crate::error::{Result, invalid};
use crate::reader::Reader;

/// Converts `primitive` to a shape, or returns `None` if it has no positions. The caller fills in
/// the joints of a skin.
pub(super) fn convert_primitive(
    primitive: &schema::Primitive,
    materials: &[ConvertedMaterial],
    data: &Data,
    reader: &mut Reader,
) -> Result<Option<NodeShape>> {
    let attribute = |name: &str| primitive.attributes.get(name).copied();
    let ConvertedMaterial { material, line_material, uv_set, names } = primitive
        .material
        .map(|index| get_item(materials, index, "material").cloned())
        .transpose()?
        .unwrap_or_default();
    let mut vertices = Vec::from_iter(
        data.read_tuples(attribute("POSITION"), reader)?.into_iter().map(ModelVertex::at),
    );
    if vertices.is_empty() {
        return Ok(None);
    }
    for (name, &index) in primitive.targets.iter().chain([&primitive.attributes]).flatten() {
        let (count, vertex_count) = (data.count(index)?, vertices.len());
        if count < vertex_count {
            let name = name.escape_debug();
            return Err(invalid(format!(
                "attribute {name} has {count} elements: expected {vertex_count}"
            )));
        }
    }
    let normals = data.read_tuples(attribute("NORMAL"), reader)?;
    vertices.iter_mut().zip(normals).for_each(|(vertex, normal)| vertex.normal = normal);
    let uvs = data.read_tuples(attribute(&format!("TEXCOORD_{uv_set}")), reader)?;
    vertices.iter_mut().zip(uvs).for_each(|(vertex, uv)| vertex.uv = uv);
    if let Some(colors) = attribute("COLOR_0") {
        let (colors, width) = data.read_accessor::<f32>(colors, reader)?;
        for (vertex, color) in vertices.iter_mut().zip(colors.chunks(width)) {
            for (offset, (byte, &level)) in vertex.color.iter_mut().zip(color).enumerate() {
                *byte =
                    (if offset < 3 { linear_to_srgb(level) } else { level } * 255.0 + 0.5) as u8;
            }
        }
    }
    let source_indices = match primitive.indices {
        Some(index) => data.read_components(index, 1, reader)?,
        None => (0..vertices.len() as u32).collect(),
    };
    let (topology, indices) = assemble_primitives(primitive.mode.unwrap_or(4), source_indices)?;
    let mesh = ModelMesh::new(topology, vertices, indices);
    let mesh =
        mesh.ok_or_else(|| invalid("mesh has an out-of-range index or a non-finite vertex"))?;
    let targets = primitive.targets.iter().map(|target| {
        let (positions, normals) = (
            data.read_tuples(target.get("POSITION").copied(), reader)?,
            data.read_tuples(target.get("NORMAL").copied(), reader)?,
        );
        Ok(MorphTarget { positions, normals })
    });
    let targets: Arc<[_]> = targets.collect::<Result<_>>()?;
    let is_unsupported = |name: &String| name.starts_with("COLOR") || name.starts_with("TEXCOORD");
    if primitive.targets.iter().any(|target| target.keys().any(is_unsupported)) {
        reader.skip("the colours and texture coordinates of morph targets");
    }
    let material = line_material.filter(|_| topology != Topology::Triangles).unwrap_or(material);
    let joints = data
        .read_tuples::<4>(attribute("JOINTS_0"), reader)?
        .into_iter()
        .map(|joints| joints.map(|joint| joint as u16));
    let influences: Arc<[_]> =
        joints.zip(data.read_tuples(attribute("WEIGHTS_0"), reader)?).collect();
    if attribute("JOINTS_1").is_some() {
        reader.skip("a vertex's joints beyond the first four");
    }
    Ok(Some(NodeShape {
        morph: (!targets.is_empty())
            .then(|| Morph { targets, weights: Vec::new(), recomputes_normals: false }.into()),
        names,
        skin: (!influences.is_empty()).then(|| Skin { joints: Vec::new(), influences }.into()),
        ..NodeShape::new(Geometry::mesh(mesh), material)
    }))
}

fn assemble_primitives(mode: u32, mut source_indices: Vec<u32>) -> Result<(Topology, Vec<u32>)> {
    source_indices.extend(source_indices.first().copied().filter(|_| mode == 2));
    let triples = source_indices.array_windows().copied();
    let (topology, mut indices) = match mode {
        0 => (Topology::Points, source_indices),
        1 => (Topology::Lines, source_indices),
        2 | 3 => (Topology::Lines, source_indices.windows(2).flatten().copied().collect()),
        4 => (Topology::Triangles, source_indices),
        5 => (
            Topology::Triangles,
            triples
                .enumerate()
                .flat_map(|(offset, [a, b, c])| if offset % 2 == 0 { [a, b, c] } else { [b, a, c] })
                .collect(),
        ),
        6 => {
            (Topology::Triangles, triples.flat_map(|[_, b, c]| [source_indices[0], b, c]).collect())
        }
        _ => return Err(invalid(format!("invalid primitive mode {mode}: expected 0 to 6"))),
    };
    indices.truncate(
        indices.len() / topology.vertices_per_primitive() * topology.vertices_per_primitive(),
    );
    Ok((topology, indices))
}
