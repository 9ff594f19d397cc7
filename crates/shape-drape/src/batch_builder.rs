//! Collects a tile's triangles into batches.

use draw_list::{Batch, BatchSink, Paint, TileVertex};
use geo_math::Color;
use geo_math::glam::DVec2;
use shape_tess::StrokeMesh;
use smallvec::SmallVec;

/// Texels from a tile's origin beyond which `f32` and the rasteriser are too imprecise.
const GUARD_BAND: f64 = 2048.0;
/// The number of vertices that, with their indices, fit in one core's cache.
const MAX_BATCH_VERTEX_COUNT: usize = 4096;

pub(crate) type ConvexPolygon = SmallVec<DVec2, 8>;

/// Returns the part of the convex `polygon` in which the linear function `signed_distance` is not
/// negative.
pub(crate) fn clip_convex(
    polygon: &[DVec2],
    signed_distance: impl Fn(DVec2) -> f64,
) -> ConvexPolygon {
    let mut clipped = ConvexPolygon::new();
    for (&start, &end) in polygon.iter().zip(polygon.iter().cycle().skip(1)) {
        let (start_distance, end_distance) = (signed_distance(start), signed_distance(end));
        clipped.extend((start_distance >= 0.0).then_some(start));
        if (start_distance >= 0.0) != (end_distance >= 0.0) {
            // Interpolating from the inner end gives both triangles of an edge the same point.
            clipped.push(match start_distance >= 0.0 {
                true => start.lerp(end, start_distance / (start_distance - end_distance)),
                false => end.lerp(start, end_distance / (end_distance - start_distance)),
            });
        }
    }
    clipped
}

#[derive(Default)]
pub(crate) struct BatchBuilder {
    pub(crate) batches: Vec<Batch>,
    z_index: u32,
    /// Replaces every colour and texture, in a tile for picking.
    pub(crate) pick_id: Option<u32>,
}

impl BatchBuilder {
    /// Starts a fill or a stroke. Its triangles lie above all earlier ones, and blend each sample once.
    #[inline]
    pub(crate) fn advance_z_index(&mut self) {
        self.z_index += 1;
    }

    #[inline]
    pub(crate) fn is_full(&self) -> bool {
        self.batches.last().is_some_and(|batch| batch.vertices.len() > MAX_BATCH_VERTEX_COUNT)
    }

    /// Passes the batches to `sink`, and returns `true` if it consumed them. One empty batch is then
    /// retained for its allocations.
    pub(crate) fn flush(&mut self, sink: BatchSink<'_>) -> bool {
        let is_consumed = sink(&self.batches);
        if is_consumed && let Some(mut last) = self.batches.pop() {
            last.vertices.clear();
            last.indices.clear();
            self.batches.splice(.., [last]);
        }
        is_consumed
    }

    /// Adds triangles of one colour. `positions` are in texels.
    #[inline]
    pub(crate) fn add_solid(
        &mut self,
        positions: impl Iterator<Item = DVec2>,
        indices: &[u32],
        color: Color,
    ) {
        self.add_textured(
            Paint::Solid,
            positions.map(|position| (position, DVec2::ZERO)),
            indices,
            color,
        );
    }

    /// Adds triangles whose `vertices` are a position in texels and texture coordinates.
    #[inline]
    pub(crate) fn add_textured(
        &mut self,
        paint: Paint,
        vertices: impl Iterator<Item = (DVec2, DVec2)>,
        indices: &[u32],
        color: Color,
    ) {
        if indices.is_empty() {
            return;
        }
        let (paint, color) = match self.pick_id {
            Some(id) => (Paint::Solid, id.to_le_bytes()),
            None => (paint, color.to_premultiplied()),
        };
        if !self.batches.last().is_some_and(|batch| batch.paint.is_same_as(&paint)) {
            self.batches.push(Batch { paint, ..Batch::default() });
        }
        let Some(batch) = self.batches.last_mut() else { return };
        let (first_index, z_index) = (batch.vertices.len() as u32, self.z_index);
        batch.vertices.extend(vertices.map(|(position, uv)| TileVertex {
            position: position.as_vec2().into(),
            coat: z_index,
            color,
            uv: uv.as_vec2().into(),
        }));
        batch.indices.extend(indices.iter().map(|index| first_index + index));
    }

    /// Adds `mesh`, which is in texels, clipped to the guard band.
    pub(crate) fn add_stroke(&mut self, mesh: &StrokeMesh, color: Color) {
        if mesh.vertices.iter().all(|vertex| vertex.abs().max_element() < GUARD_BAND) {
            return self.add_solid(mesh.vertices.iter().copied(), &mesh.indices, color);
        }
        let mut clipped = StrokeMesh::default();
        for triangle in mesh.triangles() {
            let normals = [DVec2::X, DVec2::Y, DVec2::NEG_X, DVec2::NEG_Y];
            clipped.push_convex_polygon(normals.iter().fold(
                triangle.into_iter().collect(),
                |polygon: ConvexPolygon, normal| {
                    clip_convex(&polygon, |point| GUARD_BAND - point.dot(*normal))
                },
            ));
        }
        self.add_solid(clipped.vertices.into_iter(), &clipped.indices, color);
    }
}
