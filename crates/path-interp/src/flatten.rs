use geo_math::{Rect, glam::DVec2};

use crate::{intersects_wrapped, unwrap_longitude};

/// A smooth parametric curve in the plane of longitude and latitude.
pub trait Curve {
    /// Fills `points` with the curve at parameters `start`, `start + step` and so on, in degrees.
    ///
    /// Longitudes may be offset by multiples of 360 degrees.
    fn sample(&self, start: f64, step: f64, points: &mut [DVec2]);
}

/// A parameter interval of a [`Curve`]. It spans less than 180 degrees of longitude on each side of
/// its midpoint.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CurveSegment {
    /// The parameter at the start of the interval.
    pub start: f64,
    /// The parameter at the end of the interval.
    pub end: f64,
    /// The point at `start`, in degrees.
    pub from: DVec2,
    /// The point at `end`, with its longitude unwrapped relative to `from`.
    pub to: DVec2,
}

/// The curvature of a curve segment, estimated from three interior samples.
struct CurvatureEstimate {
    midpoint: DVec2,
    /// An upper bound on the distance between the curve and its chord.
    chord_error: f64,
    /// `true` if the curvature is uniform, so that `n` equal steps divide the chord error by `n`
    /// squared.
    is_uniform: bool,
}

/// A segment that needs more steps is bisected, so that each half uses only the steps that it
/// needs.
const MAX_STEPS: usize = 128;
/// Bisection stops at this parameter range, which only a curve through a pole reaches.
const MIN_PARAMETER_RANGE: f64 = 1e-14;

impl CurveSegment {
    /// Creates the segment from parameter 0 at `from` to parameter 1 at `to`.
    pub const fn from_endpoints(from: DVec2, to: DVec2) -> Self {
        Self { start: 0.0, end: 1.0, from, to }
    }

    /// Returns an upper bound on the distance between `curve` and the chord of this segment, in
    /// degrees.
    pub fn chord_error(&self, curve: &impl Curve) -> f64 {
        self.estimate_curvature(curve).chord_error
    }

    fn sample(&self, curve: &impl Curve, step_count: usize, interior_points: &mut [DVec2]) {
        let step = (self.end - self.start) / step_count as f64;
        curve.sample(self.start + step, step, interior_points);
        let reference = (self.from.x + self.to.x) / 2.0;
        for point in interior_points {
            point.x = unwrap_longitude(point.x, reference);
        }
    }

    fn estimate_curvature(&self, curve: &impl Curve) -> CurvatureEstimate {
        let mut interior_points = [DVec2::ZERO; 3];
        self.sample(curve, 4, &mut interior_points);
        let [a, b, c] = interior_points;
        let second_differences = [self.from + b - 2.0 * a, a + c - 2.0 * b, b + self.to - 2.0 * c];
        let max_difference =
            second_differences.map(DVec2::length_squared).into_iter().fold(0.0, f64::max).sqrt();
        let variation = second_differences[0]
            .distance_squared(second_differences[1])
            .max(second_differences[2].distance_squared(second_differences[1]));
        let variation = variation.sqrt();
        // The chord error of a parabola is twice its second difference. The `variation` term allows
        // for curvature that grows towards the ends.
        CurvatureEstimate {
            midpoint: b,
            chord_error: 2.0 * (max_difference + 2.0 * variation),
            is_uniform: variation <= 0.2 * max_difference,
        }
    }
}

/// Approximates `span` of `curve` by chords that are within `tolerance` degrees of it.
///
/// `emit` receives batches of points at equal parameter steps, the parameter of the first point,
/// and the step. The points exclude `span.from` and end with `span.to`. Segments that cannot
/// intersect `window` are not subdivided; `window` does not affect the others.
pub fn flatten(
    curve: &impl Curve,
    span: CurveSegment,
    tolerance: f64,
    window: Option<Rect>,
    emit: &mut impl FnMut(&[DVec2], f64, f64),
) {
    flatten_recursive(curve, span, tolerance, window, &mut [DVec2::ZERO; MAX_STEPS], emit);
}

fn flatten_recursive(
    curve: &impl Curve,
    span: CurveSegment,
    tolerance: f64,
    window: Option<Rect>,
    points: &mut [DVec2; MAX_STEPS],
    emit: &mut impl FnMut(&[DVec2], f64, f64),
) {
    let CurvatureEstimate { midpoint, chord_error, is_uniform } = span.estimate_curvature(curve);
    let bounds = Rect::from_points([span.from, span.to]).expanded(DVec2::splat(chord_error));
    let is_outside = window.is_some_and(|window| !intersects_wrapped(bounds, window));
    if is_outside
        || chord_error <= tolerance
        || chord_error.is_nan()
        || (span.end - span.start).abs() < MIN_PARAMETER_RANGE
    {
        return emit(&[span.to], span.end, 0.0);
    }
    let step_count = (chord_error / tolerance).sqrt().ceil() as usize;
    if is_uniform && step_count <= MAX_STEPS {
        span.sample(curve, step_count, &mut points[..step_count - 1]);
        points[step_count - 1] = span.to;
        let step = (span.end - span.start) / step_count as f64;
        return emit(&points[..step_count], span.start + step, step);
    }
    // Near a pole, rounding alone can give a segment a large chord error in degrees, however short
    // it is in metres.
    if arc_length_bound(span.from, midpoint) + arc_length_bound(midpoint, span.to) <= tolerance {
        return emit(&[span.to], span.end, 0.0);
    }
    let mid_parameter = (span.start + span.end) / 2.0;
    flatten_recursive(
        curve,
        CurveSegment { end: mid_parameter, to: midpoint, ..span },
        tolerance,
        window,
        points,
        emit,
    );
    flatten_recursive(
        curve,
        CurveSegment { start: mid_parameter, from: midpoint, ..span },
        tolerance,
        window,
        points,
        emit,
    );
}

/// Returns an upper bound on the length of a linear edge, in degrees of arc.
fn arc_length_bound(from: DVec2, to: DVec2) -> f64 {
    let colatitude = 90.0 - from.y.abs().min(to.y.abs());
    (to.x - from.x).abs() * colatitude.to_radians() + (to.y - from.y).abs()
}
