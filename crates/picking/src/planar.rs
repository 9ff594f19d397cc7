//! Predicates on segments and polygons in pixel space.

use geo_math::Rect;
use geo_math::glam::DVec2;

/// Returns the edges of the closed `polygon`.
pub(crate) fn polygon_edges(polygon: &[DVec2]) -> impl Iterator<Item = [DVec2; 2]> {
    polygon.iter().zip(polygon.iter().cycle().skip(1)).map(|(&from, &to)| [from, to])
}

/// Returns `true` if the winding number of the closed `polygon` around `point` is not zero.
pub(crate) fn polygon_contains(polygon: &[DVec2], point: DVec2) -> bool {
    let count_crossing = |[from, to]: [DVec2; 2]| {
        let side = (to - from).perp_dot(point - from);
        match (from.y <= point.y, to.y <= point.y) {
            (true, false) if side > 0.0 => 1,
            (false, true) if side < 0.0 => -1,
            _ => 0,
        }
    };
    polygon_edges(polygon).map(count_crossing).sum::<i32>() != 0
}

/// Returns `true` if `segment` overlaps or touches `rect`, by the separating axis test.
#[inline]
pub(crate) fn segment_intersects_rect(segment: [DVec2; 2], rect: Rect) -> bool {
    let normal = (segment[1] - segment[0]).perp();
    Rect::from_points(segment).intersects(rect)
        && normal.dot(segment[0] - rect.center()).abs() <= normal.abs().dot(rect.size() / 2.0)
}
