//! Fill and stroke meshes on the WGS 84 ellipsoid, for a renderer that draws Earth-centred triangles.

mod options;
mod stroke;
mod subdivide;

use std::ops::Range;

use geo_math::{Location, Point, Rect};
pub use options::{GlobeMeshError, GlobeMeshOptions};
use subdivide::Subdivider;

use crate::{
    Dimension, Mesh, Shape, Triangulator, normalized::NormalizedShape, triangulate::Region,
};

/// The fills and strokes of shapes as triangles on the WGS 84 ellipsoid, each shape with an `Id` of
/// the caller's choice.
///
/// Every triangle is counter-clockwise as seen from outside the ellipsoid. Shapes are meshed at
/// height 0; for heights and terrain use [`Extruder`](crate::Extruder).
#[derive(Clone, Debug, PartialEq)]
pub struct GlobeMesh<Id> {
    /// Earth-centred positions in metres. Subtract a nearby origin before converting to `f32`.
    pub vertices: Vec<Point>,
    /// Three indices into `vertices` for each fill triangle.
    pub fill_indices: Vec<u32>,
    /// Three indices into `vertices` for each stroke triangle. These overlap each other, so a
    /// translucent stroke needs a stencil test, and they are level with the fills, so draw them
    /// afterwards with a depth bias.
    pub stroke_indices: Vec<u32>,
    /// The id and the buffer ranges of each shape, in input order.
    pub shapes: Vec<GlobeMeshRanges<Id>>,
}

/// The ranges of one shape in the buffers of a [`GlobeMesh`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GlobeMeshRanges<Id> {
    /// The id that was supplied with the shape.
    pub id: Id,
    /// The range in [`GlobeMesh::vertices`]. No other shape uses these vertices.
    pub vertices: Range<usize>,
    /// The range in [`GlobeMesh::fill_indices`].
    pub fill_indices: Range<usize>,
    /// The range in [`GlobeMesh::stroke_indices`].
    pub stroke_indices: Range<usize>,
}

impl<Id> GlobeMesh<Id> {
    /// Builds the fills and strokes of `shapes`, each of which is paired with its id.
    ///
    /// The triangle count of a large fill is inversely proportional to the tolerance.
    ///
    /// # Errors
    ///
    /// Fails if the tolerance or the stroke width in `options` is out of range, or if the mesh
    /// would exceed [`GlobeMeshOptions::max_vertex_count`].
    pub fn from_shapes<'a>(
        shapes: impl IntoIterator<Item = (Id, &'a Shape)>,
        options: &GlobeMeshOptions,
    ) -> Result<Self, GlobeMeshError> {
        options.validate()?;
        let (mut fill_indices, mut stroke_indices) = (Vec::new(), Vec::new());
        let (mut subdivider, mut ranges) = (Subdivider::new(options.max_vertex_count), Vec::new());
        let (mut triangulator, mut region) = (Triangulator::default(), Region::default());
        let mut triangles = Mesh::default();
        for (id, shape) in shapes {
            let (first_vertex, first_fill_index, first_stroke_index) =
                (subdivider.vertices.len(), fill_indices.len(), stroke_indices.len());
            let normalized = NormalizedShape::new(&shape.view());
            if options.has_fill && normalized.kind() == Dimension::Area {
                normalized.view().region(options.outline_tolerance(), Rect::WORLD, &mut region);
                triangles.clear();
                triangulator.fill(&region, normalized.fill, &mut triangles);
                subdivider.append_triangles(
                    triangles.triangles(),
                    options.grid_step().degrees(),
                    &|degrees| Location::clamped(degrees.x, degrees.y),
                    &mut fill_indices,
                )?;
            }
            stroke::append_stroke(
                shape,
                &normalized,
                options,
                &mut subdivider,
                &mut stroke_indices,
            )?;
            ranges.push(GlobeMeshRanges {
                id,
                vertices: first_vertex..subdivider.vertices.len(),
                fill_indices: first_fill_index..fill_indices.len(),
                stroke_indices: first_stroke_index..stroke_indices.len(),
            });
        }
        Ok(Self { vertices: subdivider.vertices, fill_indices, stroke_indices, shapes: ranges })
    }
}
