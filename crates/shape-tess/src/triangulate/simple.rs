//! Fast paths for polygons whose rings neither touch nor cross.

use earcut::Earcut;
use geo_math::glam::DVec2;

use super::{Crossings, crossings::find_kernel_point, small};

/// Beyond these sizes the sweep is faster than ear clipping.
const MAX_POINT_COUNT: usize = 50_000;
pub(super) const MAX_RING_COUNT: usize = 64;

/// Returns twice the signed area of a planar ring, positive if it is counter-clockwise.
pub(crate) fn doubled_area(ring: &[DVec2]) -> f64 {
    ring.windows(2).map(|edge| (edge[0] - ring[0]).perp_dot(edge[1] - ring[0])).sum()
}

/// Returns `true` if every corner turns in the same direction, by 360 degrees in total.
fn is_convex(ring: &[DVec2]) -> bool {
    let mut corner = ring[ring.len() - 1];
    let mut before = corner - ring[ring.len() - 2];
    let (mut left, mut right, mut reversals) = (true, true, 0);
    for &point in ring {
        let after = point - corner;
        let turn = before.perp_dot(after);
        (left, right) = (left & (turn > 0.0), right & (turn < 0.0));
        reversals += u32::from((before.y < 0.0) != (after.y < 0.0));
        (corner, before) = (point, after);
    }
    (left | right) & (reversals == 2)
}

/// Triangulates a convex ring by repeatedly clipping every second vertex. Unlike a fan, this
/// produces few slivers, which are slow to rasterise.
fn triangulate_convex(count: u32, indices: &mut Vec<u32>) {
    let mut stride = 1;
    while 2 * stride < count {
        for first in (0..count - stride).step_by(2 * stride as usize) {
            let last = first + 2 * stride;
            indices.extend([first, first + stride, if last < count { last } else { 0 }]);
        }
        stride *= 2;
    }
}

#[derive(Default)]
pub(crate) struct SimplePolygons {
    crossings: Crossings,
    earcut: Earcut<f64>,
    centered: Vec<[f64; 2]>,
    indices: Vec<u32>,
}

impl SimplePolygons {
    /// Returns the triangle indices of an outer ring with holes, or `None` if the sweep is
    /// required.
    ///
    /// Ring `i` ends at `ends[i]`, and has three points or more.
    pub(crate) fn triangulate(&mut self, points: &[DVec2], ends: &[u32]) -> Option<&[u32]> {
        self.indices.clear();
        if ends.len() == 1 && is_convex(points) {
            triangulate_convex(points.len() as u32, &mut self.indices);
            return Some(&self.indices);
        }
        if points.len() > MAX_POINT_COUNT {
            return None;
        }
        let kernel = (ends.len() == 1).then(|| find_kernel_point(points)).flatten();
        if kernel.is_none() && !self.crossings.are_edges_disjoint(points, ends, 4 * points.len()) {
            return None;
        }
        if ends.len() == 1 && points.len() <= small::MAX_POINT_COUNT {
            return small::clip_ears(points, kernel, &mut self.indices).then_some(&self.indices);
        }
        self.centered.clear();
        self.centered.extend(points.iter().map(|&point| (point - points[0]).to_array()));
        self.earcut.earcut_slice(&self.centered, &ends[..ends.len() - 1], &mut self.indices);
        // A hole outside its shell, or inside another hole, causes a deviation in area.
        (self.earcut.last_deviation() < 1e-10).then_some(&self.indices)
    }
}
