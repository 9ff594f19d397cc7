//! Decomposes a lasso polygon into pixel rectangles.

use geo_math::Rect;
use geo_math::glam::DVec2;

use crate::planar::{polygon_contains, polygon_edges, segment_intersects_rect};
use crate::rect_subdivision::bisect_rect;

/// Calls `visit` with rectangles that cover the part of `polygon` inside `bounds`, by the non-zero
/// rule. Along the boundary they are at most one pixel wide, and have their centres inside.
pub(crate) fn decompose_lasso(polygon: &[DVec2], bounds: Rect, visit: &mut impl FnMut(Rect)) {
    if polygon.len() < 3 || !polygon.iter().all(|vertex| vertex.is_finite()) {
        return;
    }
    let rect = Rect::from_points(polygon.iter().copied()).intersection(bounds);
    if !rect.is_empty() {
        decompose_rect(polygon, &Vec::from_iter(polygon_edges(polygon)), rect, visit);
    }
}

/// `parent_edges` includes every edge of `polygon` that intersects `rect`.
fn decompose_rect(
    polygon: &[DVec2],
    parent_edges: &[[DVec2; 2]],
    rect: Rect,
    visit: &mut impl FnMut(Rect),
) {
    let edges = parent_edges.iter().copied().filter(|&edge| segment_intersects_rect(edge, rect));
    let edges = Vec::from_iter(edges);
    if !edges.is_empty() && rect.size().max_element() > 1.0 {
        for half in bisect_rect(rect) {
            decompose_rect(polygon, &edges, half, visit);
        }
    } else if polygon_contains(polygon, rect.center()) {
        visit(rect);
    }
}
