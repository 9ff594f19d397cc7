//! Groups a Shapefile's rings, which come in any order, into polygons.

use std::{borrow::Cow, ops::Range};

use rstar::{
    AABB, Envelope, RTree,
    primitives::{GeomWithData, Rectangle},
};
use shape_tess::{is_compact_across_antimeridian, path_interp::unwrap_longitude};

use crate::rfc7946::twice_signed_area;

/// Maximum number of outer rings tested for one hole. Real data does not nest deeper.
const MAX_CANDIDATES: usize = 64;

#[derive(Clone, Copy)]
pub(super) struct PolygonRing {
    /// The index of the outer ring of the polygon that contains `ring`.
    pub(super) outer: usize,
    pub(super) ring: usize,
}

/// Assigns `rings` to polygons. The result is sorted by polygon, with each outer ring before its
/// holes.
pub(super) fn group_into_polygons(
    positions: &[[f64; 2]],
    rings: &[Range<usize>],
) -> Vec<PolygonRing> {
    let mut members: Vec<_> =
        (0..rings.len()).map(|ring| PolygonRing { outer: ring, ring }).collect();
    // Out-of-range coordinates are rejected later, with an error location.
    if rings.len() < 2 || !positions.as_flattened().iter().all(|value| value.abs() < 1e15) {
        return members;
    }
    let rings = Vec::from_iter(rings.iter().map(|ring| unwrap_ring(&positions[ring.clone()])));
    let areas = Vec::from_iter(rings.iter().map(|ring| twice_signed_area(ring)));
    // Outer rings should be clockwise, but writers vary. The largest ring is always an outer ring,
    // so it determines the file's winding order.
    let outer_area =
        areas.iter().copied().max_by(|a, b| a.abs().total_cmp(&b.abs())).unwrap_or(-1.0);
    let has_hole_winding = |ring: usize| areas[ring] * outer_area < 0.0;
    // Writers disagree on the winding of a ring across the antimeridian, so then nesting alone decides.
    let crosses_antimeridian = rings.iter().any(|ring| matches!(ring, Cow::Owned(_)));
    let longitude_shifts: &[f64] =
        if crosses_antimeridian { &[0.0, -360.0, 360.0] } else { &[0.0] };
    let indices = (0..rings.len()).filter(|&ring| !rings[ring].is_empty());
    let mut holes = Vec::from_iter(
        indices.clone().filter(|&ring| crosses_antimeridian || has_hole_winding(ring)),
    );
    if holes.is_empty() {
        return members;
    }
    let get_bounds = |ring: usize| AABB::from_points(rings[ring].iter());
    let tree = RTree::bulk_load(
        indices
            .filter(|&ring| crosses_antimeridian || !has_hole_winding(ring))
            .map(|ring| GeomWithData::new(Rectangle::from_aabb(get_bounds(ring)), ring))
            .collect(),
    );
    // Testing thousands of holes against one huge ring would take quadratic time. Past this many
    // edges, the largest candidate is accepted on the winding of the hole alone.
    let mut budget = 64 * positions.len();
    // A ring is classified before the rings inside it.
    holes.sort_by(|&a, &b| areas[b].abs().total_cmp(&areas[a].abs()));
    for hole in holes {
        let bounds = get_bounds(hole);
        let [x, y] = bounds.center();
        let mut candidates: Vec<usize> = longitude_shifts
            .iter()
            .flat_map(|shift| {
                tree.locate_in_envelope_intersecting(AABB::from_point([x + shift, y]))
            })
            .map(|outer| outer.data)
            .filter(|&outer| areas[outer].abs() > areas[hole].abs())
            .take(MAX_CANDIDATES)
            .collect();
        candidates.sort_unstable_by(|&a, &b| areas[a].abs().total_cmp(&areas[b].abs()));
        let largest = candidates.last().copied();
        let container = candidates.into_iter().find(|&outer| {
            budget = budget.saturating_sub(rings[outer].len());
            match budget == 0 && Some(outer) == largest {
                true => has_hole_winding(hole),
                false => is_mostly_inside(&rings[hole], bounds, &rings[outer], longitude_shifts),
            }
        });
        // A ring directly inside a hole is an island.
        members[hole].outer = container.filter(|&ring| members[ring].outer == ring).unwrap_or(hole);
    }
    members.sort_by_key(|member| (member.outer, member.ring != member.outer));
    members
}

/// Returns a copy of `ring` with continuous longitudes if it is a compact ring across the
/// antimeridian, and borrows any other ring.
fn unwrap_ring(ring: &[[f64; 2]]) -> Cow<'_, [[f64; 2]]> {
    // The coordinates may be projected, and are then rarely this small.
    let is_geographic = ring.iter().all(|[x, y]| x.abs() <= 360.0 && y.abs() <= 90.0);
    match is_geographic && is_compact_across_antimeridian(ring) {
        true => ring.iter().map(|&[x, y]| [unwrap_longitude(x, ring[0][0]), y]).collect(),
        false => ring.into(),
    }
}

/// Returns `true` if most of the area of `hole`, sampled on horizontal lines across `hole_bounds`,
/// lies inside `outer` or its copies at `longitude_shifts`. A hole may touch or cross its outer ring.
fn is_mostly_inside(
    hole: &[[f64; 2]],
    hole_bounds: AABB<[f64; 2]>,
    outer: &[[f64; 2]],
    longitude_shifts: &[f64],
) -> bool {
    let (south, north) = (hole_bounds.lower()[1], hole_bounds.upper()[1]);
    let (mut total_length, mut inside_length) = (0.0, 0.0);
    for fraction in [0.5, 0.3, 0.7, 0.1, 0.9] {
        let y = south + (north - south) * fraction;
        let [hole_crossings, outer_crossings] = [hole, outer].map(|ring| find_crossings(ring, y));
        let outer_spans = outer_crossings.as_chunks::<2>().0;
        for [west, east] in hole_crossings.as_chunks::<2>().0 {
            for [west, east] in longitude_shifts.iter().map(|shift| [west + shift, east + shift]) {
                let first = outer_spans.partition_point(|span| span[1] <= west);
                let overlapping = outer_spans[first..].iter().take_while(|span| span[0] < east);
                inside_length +=
                    overlapping.map(|span| span[1].min(east) - span[0].max(west)).sum::<f64>();
            }
            total_length += east - west;
        }
        // One scan line is enough for a valid hole.
        if total_length > 0.0 && inside_length >= total_length {
            break;
        }
    }
    inside_length > total_length / 2.0
}

/// Returns the sorted `x` of each point at which the non-empty `ring` crosses the horizontal line `y`.
fn find_crossings(ring: &[[f64; 2]], y: f64) -> Vec<f64> {
    let edges = ring.iter().zip(ring[1..].iter().chain(&ring[..1]));
    let mut crossings: Vec<f64> = edges
        .filter(|(from, to)| (from[1] > y) != (to[1] > y))
        .map(|(from, to)| from[0] + (y - from[1]) / (to[1] - from[1]) * (to[0] - from[0]))
        .collect();
    crossings.sort_unstable_by(f64::total_cmp);
    crossings
}
