//! Finds the sides of rings wider than the world that lie inside their own ring's fill.

use std::ops::RangeInclusive;

use geo_math::glam::DVec2;

use super::NormalizedView;
use crate::{FillRule, ShapeType};

/// The distance outside a side at which the fill is sampled, in degrees of longitude.
const PROBE_OFFSET: f64 = 1e-9;
/// The distance by which a covered edge may extend past the fill, in degrees of latitude.
const LATITUDE_TOLERANCE: f64 = 1e-6;

impl NormalizedView<'_> {
    /// Returns the sorted indices of the edges that lie on the westernmost or easternmost meridian of
    /// a ring wider than 360 degrees, where another turn of that ring fills their outer side.
    pub(super) fn find_covered_edges(&self) -> Box<[u32]> {
        // Under the even-odd rule the overlap is empty, so its sides are real borders.
        if self.form != ShapeType::Polygons || self.fill == FillRule::EvenOdd {
            return Box::default();
        }
        let mut edges = Vec::new();
        let wide_components =
            self.components.iter().filter(|component| component.bounds.size().x > 360.0);
        for component in wide_components.filter(|component| component.turns == 0) {
            let ring = &self.knots[component.knots.clone()];
            for (side, outward) in [(component.bounds.min.x, -1.0), (component.bounds.max.x, 1.0)] {
                let filled = find_filled_latitudes(ring, side + outward * PROBE_OFFSET);
                let is_covered = |&[from, to]: &[DVec2; 2]| {
                    let (south, north) = (from.y.min(to.y), from.y.max(to.y));
                    let range = filled.get(filled.partition_point(|range| *range.end() < north));
                    from.x == side
                        && to.x == side
                        && range.is_some_and(|range| range.contains(&south))
                };
                let indexed_edges = ring.array_windows().zip(component.knots.start as u32..);
                edges.extend(
                    indexed_edges.filter(|(ends, _)| is_covered(ends)).map(|(_, edge)| edge),
                );
            }
        }
        edges.sort_unstable();
        edges.into()
    }
}

/// Returns the ranges of latitude, from south to north, in which the closed `ring` has a non-zero
/// winding number on the meridian `longitude`, summed over all turns of the globe.
fn find_filled_latitudes(ring: &[DVec2], longitude: f64) -> Vec<RangeInclusive<f64>> {
    let get_turn = |point: DVec2| ((point.x - longitude) / 360.0).ceil() as i32;
    let mut crossings = Vec::new();
    for &[from, to] in ring.array_windows() {
        let (from_turn, to_turn) = (get_turn(from), get_turn(to));
        crossings.extend((from_turn.min(to_turn)..from_turn.max(to_turn)).map(|turn| {
            let fraction = (longitude + 360.0 * f64::from(turn) - from.x) / (to.x - from.x);
            (from.y + (to.y - from.y) * fraction, (to_turn - from_turn).signum())
        }));
    }
    crossings.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let (mut ranges, mut winding, mut south) = (Vec::new(), 0, 0.0);
    for (latitude, step) in crossings {
        if winding == 0 {
            south = latitude;
        }
        winding += step;
        if winding == 0 {
            ranges.push(south - LATITUDE_TOLERANCE..=latitude + LATITUDE_TOLERANCE);
        }
    }
    ranges
}
