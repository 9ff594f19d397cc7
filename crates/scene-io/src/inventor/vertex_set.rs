//! Shapes built from the current coordinates, and the bindings of their colours and normals.

use geo_math::glam::DVec3;
use scene_graph::{FaceVertex, Topology};

use super::state::{Properties, Property};
use crate::error::Result;
use crate::mesh_builder::{BuiltMesh, MeshBuilder, box_mapping, split_runs, uv};
use crate::syntax::{Document, Element};

pub(super) struct VertexSet<'a> {
    document: &'a Document,
    element: &'a Element,
    properties: Properties,
    points: &'a [[f64; 3]],
    colors: Binding<'a>,
    normals: Binding<'a>,
}

impl<'a> VertexSet<'a> {
    pub(super) fn new(
        document: &'a Document,
        element: &'a Element,
        properties: Properties,
    ) -> Self {
        let colors =
            properties.word(document, Property::MaterialBinding, &["value", "materialBinding"]);
        let normals =
            properties.word(document, Property::NormalBinding, &["value", "normalBinding"]);
        let normals = normals.filter(|&word| word != "DEFAULT").unwrap_or("PER_VERTEX_INDEXED");
        Self {
            points: properties.list(document, Property::Points, &["point", "vertex"]),
            colors: Binding::new(colors.unwrap_or_default(), element, "materialIndex"),
            normals: Binding::new(normals, element, "normalIndex"),
            document,
            element,
            properties,
        }
    }

    pub(super) fn topology(&self) -> Topology {
        match &*self.element.kind {
            "PointSet" => Topology::Points,
            "LineSet" | "IndexedLineSet" => Topology::Lines,
            _ => Topology::Triangles,
        }
    }

    /// Returns `true` if the shape has vertex colours.
    pub(super) fn has_colors(&self) -> bool {
        self.colors.scope != Scope::Overall
    }

    /// Builds the mesh. `crease` is the crease angle to use if `ShapeHints` specifies none.
    pub(super) fn build(&self, topology: Topology, crease: f64) -> Result<BuiltMesh> {
        let Self { document, element, properties, points, .. } = *self;
        let normals = self.usable_normals()?;
        let uvs = properties.list(document, Property::TexturePoints, &["point", "texCoord"]);
        let uv_binding = properties.word(document, Property::TextureBinding, &["value"]);
        let uv_binding = uv_binding.filter(|&word| word == "PER_VERTEX");
        let uv_binding =
            Binding::new(uv_binding.unwrap_or("PER_VERTEX_INDEXED"), element, "textureCoordIndex");
        let mut used = Vec::new();
        let is_textured = properties.get(document, Property::Texture).is_some();
        if is_textured {
            self.for_each_run(&mut |run| used.extend(run.iter().map(|slot| slot.point)))?;
        }
        let mapping = is_textured.then(|| box_mapping(points, used));
        let palette = properties.palette(document);
        let corner = |&slot: &VertexIndices| FaceVertex {
            position: slot.point.try_into().unwrap_or(u32::MAX),
            normal: normals
                .get(self.normals.index(slot))
                .map_or([0.0; 3], |normal| normal.map(|part| part as f32)),
            uv: mapping.as_ref().map_or([0.0; 2], |mapping| {
                uvs.get(uv_binding.index(slot))
                    .map_or_else(|| mapping(slot.point), |&point| uv(point))
            }),
            color: if self.has_colors() { palette(self.colors.index(slot)) } else { [255; 4] },
        };
        let hints = properties.get(document, Property::Hints);
        let ordering = hints.and_then(|hints| hints.word("vertexOrdering")).unwrap_or_default();
        // If the vertex ordering is unspecified, only the normals determine the front face.
        let follows_normals = topology == Topology::Triangles
            && !ordering.ends_with("CLOCKWISE")
            && !normals.is_empty();
        let is_closed_loop = topology == Topology::Lines && self.topology() == Topology::Triangles;
        let (mut builder, mut corners) = (MeshBuilder::new(element, points, topology), Vec::new());
        self.for_each_face(&mut |slots| {
            corners.clear();
            corners
                .extend(slots.iter().chain(slots.first().filter(|_| is_closed_loop)).map(corner));
            if ordering == "CLOCKWISE" || (follows_normals && is_winding_reversed(&corners, points))
            {
                corners.reverse();
            }
            builder.push(&corners);
        })?;
        builder.finish(hints.map_or(crease, |hints| hints.number("creaseAngle", crease)))
    }

    /// Returns the current normals, or an empty slice if there are too few, as when they belong to
    /// an earlier shape.
    fn usable_normals(&self) -> Result<&'a [[f64; 3]]> {
        let normals = self.properties.list(self.document, Property::Normals, &["vector", "normal"]);
        let mut has_enough = !normals.is_empty();
        if has_enough {
            let is_in_range = |&slot: &VertexIndices| self.normals.index(slot) < normals.len();
            self.for_each_face(&mut |slots| has_enough &= slots.iter().all(is_in_range))?;
        }
        Ok(if has_enough { normals } else { &[] })
    }

    /// Calls `emit` with each polygon, line segment or point.
    fn for_each_face(&self, emit: &mut dyn FnMut(&[VertexIndices])) -> Result<()> {
        let (kind, mut count, mut previous_row) = (&*self.element.kind, 0, Vec::new());
        self.for_each_run(&mut |run| {
            let is_strip = kind.ends_with("StripSet");
            let mut next = |corners: &mut [VertexIndices],
                            renumber: fn(&mut VertexIndices, usize)| {
                corners.iter_mut().for_each(|slot| renumber(slot, count));
                count += 1;
                emit(corners);
            };
            match self.topology() {
                Topology::Points => run
                    .iter()
                    .for_each(|&slot| next(&mut [slot], |slot, i| (slot.face, slot.part) = (i, i))),
                Topology::Lines => run
                    .array_windows()
                    .for_each(|&[a, b]| next(&mut [a, b], |slot, i| slot.part = i)),
                _ if is_strip => {
                    for (i, &[a, b, c]) in run.array_windows().enumerate() {
                        next(&mut if i % 2 == 0 { [a, b, c] } else { [b, a, c] }, |slot, i| {
                            slot.face = i
                        });
                    }
                }
                _ if kind == "QuadMesh" => {
                    for (&[a, d], &[b, c]) in previous_row.array_windows().zip(run.array_windows())
                    {
                        let row = |slot: VertexIndices| VertexIndices { part: b.part - 1, ..slot };
                        next(&mut [a, b, c, d].map(row), |slot, i| slot.face = i);
                    }
                    previous_row = run.to_vec();
                }
                _ => emit(run),
            }
        })
    }

    /// Calls `emit` with each polygon, strip, row or polyline, as listed in the file.
    fn for_each_run(&self, emit: &mut dyn FnMut(&[VertexIndices])) -> Result<()> {
        let (element, mut slots) = (self.element, Vec::new());
        let mut start = element.number("startIndex", 0.0) as usize;
        // Only for `PointSet` does `startIndex` also offset the colours and normals.
        let mut vertex = if self.topology() == Topology::Points { start } else { 0 };
        let mut run = |part: usize, first: usize, points: &mut dyn Iterator<Item = usize>| {
            slots.clear();
            slots.extend(points.enumerate().map(|(i, point)| VertexIndices {
                point,
                index: first + i,
                vertex: vertex + i,
                face: part,
                part,
            }));
            vertex += slots.len();
            emit(&slots);
        };
        if element.kind.starts_with("Indexed") {
            for (part, (first, indices)) in split_runs(coord_indices(element)).enumerate() {
                run(part, first, &mut indices.iter().map(|&index| index as usize));
            }
            return Ok(());
        }
        let (total, use_remaining) = (self.points.len(), -1.0);
        let rows = (element.number("verticesPerColumn", 1.0) as usize).min(total + 1);
        let counts = match (&*element.kind, element.numbers("numVertices")) {
            ("QuadMesh", _) => vec![element.number("verticesPerRow", 1.0); rows],
            (_, []) => vec![element.number("numPoints", use_remaining)],
            (_, counts) => counts.to_vec(),
        };
        for (part, count) in counts.into_iter().enumerate() {
            let end =
                if count < 0.0 { total.max(start) } else { start.saturating_add(count as usize) };
            if end > total {
                return Err(element.invalid(format!("uses {end} points, but has only {total}")));
            }
            run(part, 0, &mut (std::mem::replace(&mut start, end)..end));
        }
        Ok(())
    }
}

/// Returns the `coordIndex` values in use. As in Coin, an empty face terminates a face list.
pub(super) fn coord_indices(element: &Element) -> &[f64] {
    let indices = element.numbers("coordIndex");
    let is_end = |pair: &[f64]| pair[0] < 0.0 && pair[1] < 0.0;
    let end = indices.windows(2).position(is_end).filter(|_| &*element.kind == "IndexedFaceSet");
    &indices[..end.unwrap_or(indices.len())]
}

/// Returns `true` if the counter-clockwise normal of the polygon opposes its vertex normals.
fn is_winding_reversed(corners: &[FaceVertex], points: &[[f64; 3]]) -> bool {
    let point =
        |corner: &FaceVertex| points.get(corner.position as usize).copied().unwrap_or_default();
    let edge_from_first = |corner| DVec3::from(point(corner)) - DVec3::from(point(&corners[0]));
    let area: DVec3 = corners
        .windows(2)
        .map(|pair| edge_from_first(&pair[0]).cross(edge_from_first(&pair[1])))
        .sum();
    area.dot(corners.iter().map(|corner| DVec3::from(corner.normal.map(f64::from))).sum()) < 0.0
}

/// The indices of a face vertex in its shape, one for each kind of binding.
#[derive(Clone, Copy)]
struct VertexIndices {
    point: usize,
    /// The offset in the index list, including separators.
    index: usize,
    vertex: usize,
    face: usize,
    part: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Scope {
    Overall,
    Part,
    Face,
    Vertex,
}

struct Binding<'a> {
    scope: Scope,
    /// The index list. `None` consumes values sequentially.
    indices: Option<&'a [f64]>,
}

impl<'a> Binding<'a> {
    fn new(word: &str, shape: &'a Element, field: &str) -> Self {
        let scopes =
            [("PER_PART", Scope::Part), ("PER_FACE", Scope::Face), ("PER_VERTEX", Scope::Vertex)];
        let scope = scopes
            .iter()
            .find(|scope| word.starts_with(scope.0))
            .map_or(Scope::Overall, |scope| scope.1);
        let is_indexed = word.ends_with("INDEXED") && shape.kind.starts_with("Indexed");
        let indices = Some(shape.numbers(field))
            .filter(|indices| indices.first().is_some_and(|&first| first >= 0.0));
        Self { scope, indices: is_indexed.then(|| indices.unwrap_or_default()) }
    }

    #[inline]
    fn index(&self, slot: VertexIndices) -> usize {
        let (offset, default_index) = match self.scope {
            Scope::Overall => return 0,
            Scope::Part => (slot.part, slot.part),
            Scope::Face => (slot.face, slot.face),
            Scope::Vertex if self.indices.is_none() => return slot.vertex,
            Scope::Vertex => (slot.index, slot.point),
        };
        self.indices
            .and_then(|indices| indices.get(offset))
            .map_or(default_index, |&index| index as usize)
    }
}
