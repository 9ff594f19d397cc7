//! Splits planar triangles on a grid, and maps the pieces onto the ellipsoid.

use std::collections::hash_map::Entry;
use std::ops::Range;

use geo_math::{Ellipsoid, Location, Meters, Point, Rect, glam::DVec2};
use path_interp::clip_ring;
use rustc_hash::FxHashMap;

use super::GlobeMeshError;

/// Accumulates the vertices of subdivided triangles.
pub(super) struct Subdivider {
    pub(super) vertices: Vec<Point>,
    max_vertex_count: u32,
    /// The index of each vertex of the current call, keyed by the bits of its planar position.
    vertex_indices: FxHashMap<[u64; 2], u32>,
}

impl Subdivider {
    pub(super) fn new(max_vertex_count: u32) -> Self {
        Self { vertices: Vec::new(), max_vertex_count, vertex_indices: FxHashMap::default() }
    }

    /// Splits `triangles` on a grid of `step`, maps them through `unproject`, and appends them to
    /// `indices`, counter-clockwise as seen from outside.
    pub(super) fn append_triangles(
        &mut self,
        triangles: impl Iterator<Item = [DVec2; 3]>,
        step: f64,
        unproject: &dyn Fn(DVec2) -> Location,
        indices: &mut Vec<u32>,
    ) -> Result<(), GlobeMeshError> {
        self.vertex_indices = FxHashMap::default();
        // Each entry is a convex polygon, an axis, and the grid lines on that axis that cross it.
        let (mut stack, mut scratch) = (Vec::new(), Vec::new());
        for triangle in triangles {
            stack.push((triangle.to_vec(), 0, find_grid_lines(&triangle, 0, step)));
            while let Some((polygon, axis, lines)) = stack.pop() {
                if polygon.len() < 3 {
                    continue;
                } else if !lines.is_empty() {
                    let line = lines.start + (lines.end - lines.start) / 2;
                    let bounds = Rect::from_points(polygon.iter().copied());
                    let (mut lower, mut upper) = (bounds, bounds);
                    (lower.max[axis], upper.min[axis]) = (line as f64 * step, line as f64 * step);
                    for (mut half, rect, lines) in [
                        (polygon.clone(), lower, lines.start..line),
                        (polygon, upper, line + 1..lines.end),
                    ] {
                        clip_ring(&mut half, rect, &mut scratch);
                        stack.push((half, axis, lines));
                    }
                } else if axis == 0 {
                    let lines = find_grid_lines(&polygon, 1, step);
                    stack.push((polygon, 1, lines));
                } else {
                    self.append_fan(&polygon, unproject, indices)?;
                }
            }
        }
        Ok(())
    }

    fn append_fan(
        &mut self,
        polygon: &[DVec2],
        unproject: &dyn Fn(DVec2) -> Location,
        indices: &mut Vec<u32>,
    ) -> Result<(), GlobeMeshError> {
        let pivot = self.insert_vertex(polygon[0], unproject)?;
        let mut previous = self.insert_vertex(polygon[1], unproject)?;
        for &point in &polygon[2..] {
            let next = self.insert_vertex(point, unproject)?;
            // A sliver can flip when it is mapped, so the winding is determined in 3D.
            let [a, b, c] = [pivot, previous, next].map(|index| self.vertices[index as usize].0);
            let orientation = (b - a).cross(c - a).dot(a);
            if orientation > 0.0 {
                indices.extend([pivot, previous, next]);
            } else if orientation < 0.0 {
                indices.extend([pivot, next, previous]);
            }
            previous = next;
        }
        Ok(())
    }

    /// Returns the index of the vertex at the planar `point`, which is added if it is new.
    fn insert_vertex(
        &mut self,
        point: DVec2,
        unproject: &dyn Fn(DVec2) -> Location,
    ) -> Result<u32, GlobeMeshError> {
        let index = self.vertices.len() as u32;
        match self.vertex_indices.entry(point.to_array().map(f64::to_bits)) {
            Entry::Occupied(entry) => Ok(*entry.get()),
            Entry::Vacant(_) if index == self.max_vertex_count => {
                Err(GlobeMeshError::TooManyVertices(self.max_vertex_count))
            }
            Entry::Vacant(entry) => {
                self.vertices.push(Ellipsoid::WGS84.to_cartesian(unproject(point).at(Meters(0.0))));
                Ok(*entry.insert(index))
            }
        }
    }
}

/// Returns the multiples of `step` that lie strictly inside the bounds of `polygon` on `axis`.
fn find_grid_lines(polygon: &[DVec2], axis: usize, step: f64) -> Range<i64> {
    let bounds = Rect::from_points(polygon.iter().copied());
    (bounds.min[axis] / step).floor() as i64 + 1..(bounds.max[axis] / step).ceil() as i64
}
