//! Normalises vertical polygons, such as walls. They have no planar area, so the operations that
//! normalise other polygons would delete them.

use std::{collections::BTreeMap, ops::Range};

use geo_math::wrap_longitude;
use shape_tess::{ShapeError, ShapeView};

use super::{Vertex, lines, trim_closing_vertex};
use crate::Geometries;

const METERS_PER_DEGREE: f64 = 111_320.0;
/// A face is vertical if it rises this many times more than it runs: about 87 degrees.
const MIN_VERTICAL_SLOPE: f64 = 20.0;

/// Twice the areas of a ring's projections, in square metres, summed over a fan of triangles.
#[derive(Default)]
pub(super) struct Projections {
    /// Onto the vertical planes that run north and east.
    vertical: [f64; 2],
    horizontal: f64,
    /// Onto the horizontal plane, with clockwise triangles also counted as positive.
    unsigned_horizontal: f64,
}

impl Projections {
    pub(super) fn measure(table: &Geometries, ring: Range<usize>) -> Self {
        let mut sums = Self::default();
        let Some(base_height) = table.height(ring.start).filter(|_| !ring.is_empty()) else {
            return sums;
        };
        let [base_lon, base_lat] = table.coordinates[ring.start];
        let east_scale = METERS_PER_DEGREE * base_lat.to_radians().cos();
        let to_local = |vertex: usize| {
            let [lon, lat] = table.coordinates[vertex];
            let up = table.height(vertex).map_or(0.0, |height| height - base_height);
            [wrap_longitude(lon - base_lon) * east_scale, (lat - base_lat) * METERS_PER_DEGREE, up]
        };
        for (a, b) in ring.clone().map(to_local).zip(ring.skip(1).map(to_local)) {
            sums.vertical[0] += a[1] * b[2] - a[2] * b[1];
            sums.vertical[1] += a[2] * b[0] - a[0] * b[2];
            sums.horizontal += a[0] * b[1] - a[1] * b[0];
            sums.unsigned_horizontal += (a[0] * b[1] - a[1] * b[0]).abs();
        }
        sums
    }

    /// Returns whether the ring's winding on the map is more than rounding error.
    pub(super) fn has_winding(&self) -> bool {
        !self.exceeds_horizontal_area(self.horizontal.abs())
    }

    fn exceeds_horizontal_area(&self, area: f64) -> bool {
        self.vertical[0].hypot(self.vertical[1]) > MIN_VERTICAL_SLOPE * area
    }
}

/// Returns whether `ring` lies in a vertical plane, or has a vertical edge as a curved wall does.
pub(super) fn is_vertical(table: &Geometries, ring: Range<usize>) -> bool {
    let is_vertical_edge = |end: usize| {
        table.coordinates[end - 1] == table.coordinates[end]
            && table.height(end - 1) != table.height(end)
    };
    let projections = Projections::measure(table, ring.clone());
    projections.exceeds_horizontal_area(projections.unsigned_horizontal)
        || ring.skip(1).any(is_vertical_edge)
}

/// Densifies the vertical polygon `rings` and cuts it at the antimeridian. Returns a polygon for each
/// side, with rings that are not closed.
pub(super) fn normalize(
    table: &Geometries,
    rings: &[Range<usize>],
    view: &ShapeView<'_>,
    tolerance: f64,
) -> Result<Vec<Vec<Vec<Vertex>>>, ShapeError> {
    let mut polygons = BTreeMap::<i64, Vec<Vec<Vertex>>>::new();
    for ring in rings {
        let sources = Vec::from_iter(trim_closing_vertex(table, ring.clone()).chain([ring.start]));
        // A straight cut leaves one ring on each side: the pieces on that side, joined in order.
        let mut sides = BTreeMap::<i64, Vec<Vertex>>::new();
        let mut previous_lon = table.coordinates[rings[0].start][0];
        let mut side = 0;
        for piece in lines::normalize(table, &sources, view, tolerance)? {
            let (Some(first), Some(last)) = (piece.first(), piece.last()) else { continue };
            side += ((previous_lon - first.position[0]) / 360.0).round() as i64;
            previous_lon = last.position[0];
            sides.entry(side).or_default().extend(piece);
        }
        for (side, mut vertices) in sides {
            let first = vertices[0];
            vertices.pop_if(|last| (last.position, last.height) == (first.position, first.height));
            if vertices.len() >= 3 {
                polygons.entry(side).or_default().push(vertices);
            }
        }
    }
    Ok(polygons.into_values().collect())
}
