//! Determines the direction around the globe of each input edge.

use std::cmp::Ordering;

use geo_math::{Rect, glam::DVec2};
use path_interp::{PathType, is_along_pole, unwrap_longitude};

use crate::{
    FillRule,
    triangulate::{Crossings, doubled_area},
};

/// The rounding error within which a file's longitude is snapped to 180, in degrees.
const SNAP_TOLERANCE: f64 = 1e-6 + 1e-13;
const HALF_TURN: f64 = 180.0 + 1e-12;
const FULL_TURN: f64 = 360.0 - 1e-9;
/// The maximum width and height of a compact ring, in degrees.
const MAX_COMPACT_SIZE: f64 = 40.0;
/// The ratio of height to width from which a ring is a sliver, and so is not compact.
const SLIVER_ASPECT_RATIO: f64 = 10.0;

/// The winding order that a file format requires of outer rings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Winding {
    /// Counter-clockwise in the plane, as in RFC 7946.
    CounterClockwise,
    /// Clockwise in the plane, as in a Shapefile.
    Clockwise,
    /// Defined on the sphere, as in TopoJSON, whose rings are never planar.
    Spherical,
}

/// How to interpret a linear edge that spans between 180 and 360 degrees of longitude.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Antimeridian {
    /// Crosses the antimeridian if that makes the ring [compact](is_compact_across_antimeridian).
    /// Otherwise the edge is planar if its polygon is then valid, and crosses the antimeridian if
    /// not.
    #[default]
    Auto,
    /// Always takes the shorter direction, across the antimeridian.
    Short,
    /// Always uses the longitudes as written, in the plane.
    Planar,
}

/// Which side of a polygon's outline is the interior.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Interior {
    /// The side with the smaller area. A linear ring that is closed as written instead fills the
    /// region that it encloses in the plane.
    #[default]
    Smaller,
    /// The left side, so a small clockwise ring fills the rest of the planet.
    Left,
}

/// How an edge that spans over 180 degrees of longitude was interpreted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum EdgeInterpretation {
    /// In the plane, without crossing the antimeridian.
    AsWritten,
    /// In the shorter direction, across the antimeridian.
    ShortWay,
}

/// The rules that determine the area that a shape's rings enclose. By default, edges take the
/// shorter direction and the fill rule is non-zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct RingRules {
    /// The valid winding of the file format that the coordinates came from, if any.
    pub format: Option<Winding>,
    /// How to interpret edges over 180 degrees wide. Without a `format`, `Auto` acts as `Short`.
    pub antimeridian: Antimeridian,
    /// How the rings of one polygon combine.
    pub fill: FillRule,
    /// Which side of the outline is the interior.
    pub interior: Interior,
}

/// Returns the edges of a ring or line.
fn edges(points: &[DVec2], closed: bool) -> impl Iterator<Item = (DVec2, DVec2)> + Clone {
    let closing = points.first().filter(|_| closed);
    points.iter().copied().zip(points.iter().skip(1).chain(closing).copied())
}

/// Returns `true` if the edge's direction around the globe is ambiguous.
fn is_long((from, to): (DVec2, DVec2)) -> bool {
    (HALF_TURN..FULL_TURN).contains(&(to.x - from.x).abs()) && !is_along_pole(from, to)
}

/// Returns `true` if both neighbours of `edge` follow meridians, so that it may span 360 degrees.
fn is_box_side(points: &[DVec2], edge: usize, closed: bool) -> bool {
    let count = points.len();
    let side = |end: usize, neighbour: usize| {
        let offset = points[neighbour % count] - points[end % count];
        (offset.x.abs() < 1e-9)
            .then(|| offset.y.total_cmp(&0.0))
            .filter(|&side| side != Ordering::Equal)
    };
    let (before, after) = (side(edge, edge + count - 1), side(edge + 1, edge + 2));
    match closed {
        true => before.is_some() && before == after,
        false => (edge == 0 || before.is_some()) && (edge + 2 == count || after.is_some()),
    }
}

/// Returns `true` if `ring` spans more than 180 degrees of longitude as written, but is compact when
/// its edges go the short way: at most 40 degrees wide and tall, and less than ten times as tall as
/// it is wide. [`Antimeridian::Auto`] reads such a ring the short way, whatever its winding.
pub fn is_compact_across_antimeridian(ring: &[[f64; 2]]) -> bool {
    if !ring.iter().any(|point| (point[0] - ring[0][0]).abs() > 180.0) {
        return false;
    }
    let mut points = Vec::new();
    RingRules::file(Winding::CounterClockwise, Antimeridian::Auto).clean_points(
        ring,
        true,
        &mut points,
    );
    is_compact_short_way(&points)
}

/// Returns `true` if the cleaned `ring` is compact when its ambiguous edges take the shorter
/// direction.
fn is_compact_short_way(ring: &[DVec2]) -> bool {
    const ROUNDING_ERROR: f64 = 1e-9;
    let unwrapped = ring.iter().map(|point| point.with_x(unwrap_longitude(point.x, ring[0].x)));
    let size = Rect::from_points(unwrapped).size();
    // The side of a box spans 360 degrees under every interpretation.
    let spans_full_turn = |(edge, (from, to)): (usize, (DVec2, DVec2))| {
        (to.x - from.x).abs() >= FULL_TURN && is_box_side(ring, edge, true)
    };
    size.max_element() <= MAX_COMPACT_SIZE + ROUNDING_ERROR
        && size.y < SLIVER_ASPECT_RATIO * size.x - ROUNDING_ERROR
        && !edges(ring, true).enumerate().any(spans_full_turn)
}

impl RingRules {
    /// Returns the rules for coordinates from a file: rings after the first are holes, in any
    /// winding.
    pub const fn file(winding: Winding, antimeridian: Antimeridian) -> Self {
        Self {
            format: Some(winding),
            antimeridian,
            fill: FillRule::Holes,
            interior: Interior::Smaller,
        }
    }

    #[inline]
    pub(crate) fn snap(&self, [lon, lat]: [f64; 2]) -> DVec2 {
        let is_near_antimeridian =
            (lon.abs() - 180.0).abs() <= SNAP_TOLERANCE && self.format.is_some();
        DVec2::new(if is_near_antimeridian { 180f64.copysign(lon) } else { lon }, lat)
    }

    /// Replaces `points` with `input`, with longitudes snapped to 180 and repeated points removed.
    pub(crate) fn clean_points(&self, input: &[[f64; 2]], closed: bool, points: &mut Vec<DVec2>) {
        points.clear();
        points.extend(input.iter().map(|&point| self.snap(point)));
        // A branchless scan is much faster than `dedup`, which is rarely needed.
        if points.windows(2).fold(false, |any, ends| any | (ends[0] == ends[1])) {
            points.dedup();
        }
        if closed && points.len() > 1 && points.first() == points.last() {
            points.pop();
        }
    }

    /// Returns `true` if any edge of the input `ring` has an ambiguous direction.
    pub(crate) fn has_long_edge(&self, ring: &[[f64; 2]]) -> bool {
        let is_wide = |from: [f64; 2], to: [f64; 2]| (to[0] - from[0]).abs() > 180.0;
        let next = ring.iter().skip(1).chain(ring.first());
        // An edge is that wide only if one of its ends is far from the first point.
        ring.iter().fold(false, |any, point| any | ((point[0] - ring[0][0]).abs() >= 90.0))
            && ring
                .iter()
                .zip(next)
                .any(|(&from, &to)| is_wide(from, to) && is_long((self.snap(from), self.snap(to))))
    }

    /// Returns `true` if the cleaned `ring` has an even number of edges over 180 degrees wide, and
    /// no 360-degree edge other than the side of a box.
    fn has_paired_long_edges(ring: &[DVec2]) -> bool {
        let spans = edges(ring, true).map(|(from, to)| (to.x - from.x).abs());
        let is_seam = |(edge, span)| span >= FULL_TURN && !is_box_side(ring, edge, true);
        spans.clone().filter(|&span| span >= HALF_TURN).count().is_multiple_of(2)
            && !spans.enumerate().any(is_seam)
    }

    /// Returns `true` if the long edges of the cleaned `ring` are used as written. `shell_bounds`
    /// is the result of [`get_planar_shell_bounds`](Self::get_planar_shell_bounds) for its polygon.
    pub(crate) fn is_ring_as_written(ring: &[DVec2], shell_bounds: Option<Rect>) -> bool {
        shell_bounds.is_some_and(|bounds| {
            bounds.contains_rect(Rect::from_points(ring.iter().copied()))
                && Self::has_paired_long_edges(ring)
                && !is_compact_short_way(ring)
        })
    }

    /// Returns the bounds of the cleaned `outer` ring if it is used as written: it is then valid in
    /// its format, and it is not compact across the antimeridian.
    pub(crate) fn get_planar_shell_bounds(&self, outer: &[DVec2]) -> Option<Rect> {
        let sign = match (self.antimeridian, self.format) {
            (Antimeridian::Auto, Some(Winding::CounterClockwise)) => 1.0,
            (Antimeridian::Auto, Some(Winding::Clockwise)) => -1.0,
            _ => return None,
        };
        let is_as_written = outer.iter().all(|point| point.x.abs() <= 180.0)
            && doubled_area(outer) * sign > 0.0
            && Self::has_paired_long_edges(outer)
            && !is_compact_short_way(outer)
            && Crossings::default().is_simple(outer, &[outer.len() as u32]);
        is_as_written.then(|| Rect::from_points(outer.iter().copied()))
    }

    /// Returns the interpretation of the first four-vertex ring with a long edge among `rings`,
    /// which are the outer ring and the holes of one polygon.
    pub(crate) fn find_ambiguity<'a>(
        &self,
        mut rings: impl Iterator<Item = &'a [[f64; 2]]> + Clone,
    ) -> Option<EdgeInterpretation> {
        let planar = matches!(self.format, Some(Winding::CounterClockwise | Winding::Clockwise));
        if !planar || self.antimeridian != Antimeridian::Auto {
            return None;
        }
        let (mut ring, mut outer) = (Vec::new(), Vec::new());
        rings.clone().filter(|input| self.has_long_edge(input)).find(|input| {
            self.clean_points(input, true, &mut ring);
            ring.len() == 4
        })?;
        self.clean_points(rings.next()?, true, &mut outer);
        Some(match Self::is_ring_as_written(&ring, self.get_planar_shell_bounds(&outer)) {
            true => EdgeInterpretation::AsWritten,
            false => EdgeInterpretation::ShortWay,
        })
    }
}

/// Appends the cleaned `points` to `chain` with continuous longitudes, and with corners at the
/// poles.
///
/// A ring gets its closing point. Returns `true` if any edge was wrapped across the antimeridian.
pub(crate) fn unwrap_longitudes(
    points: &[DVec2],
    closed: bool,
    path: PathType,
    as_written: bool,
    chain: &mut Vec<DVec2>,
) -> bool {
    let is_near_first = |near: bool, point: &DVec2| near & ((point.x - points[0].x).abs() < 90.0);
    if path == PathType::Linear && points.iter().fold(true, is_near_first) {
        chain.extend_from_slice(points);
        chain.extend(points.first().filter(|_| closed));
        return false;
    }
    let (mut shift, mut was_wrapped) = (0.0, false);
    chain.extend(points.first());
    for (edge, (from, to)) in edges(points, closed).enumerate() {
        let span = (to.x - from.x).abs();
        let keeps_span = span < HALF_TURN
            || match span >= FULL_TURN {
                true if from.x.abs() == 180.0 && to.x.abs() == 180.0 => {
                    is_box_side(points, edge, closed)
                }
                true => is_box_side(points, edge, closed) || is_along_pole(from, to),
                false => as_written || is_along_pole(from, to),
            };
        let from = from.with_x(from.x + shift);
        if !keeps_span {
            shift = 360.0 * ((unwrap_longitude(to.x, from.x) - to.x) / 360.0).round();
            was_wrapped = true;
        }
        let to = to.with_x(to.x + shift);
        if path != PathType::Linear {
            chain.extend(path.pole_vertices(from, to).into_iter().flatten());
        }
        if keeps_span || from != to {
            chain.push(to);
        }
    }
    was_wrapped
}
