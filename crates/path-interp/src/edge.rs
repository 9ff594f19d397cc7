use geo_math::{
    glam::DVec2,
    simd::{
        atan2_degrees, atanh_of_ratio,
        fearless_simd::{Level, dispatch, prelude::*},
        sin_cos_degrees,
    },
};
use geographiclib_rs::InverseGeodesic;

use crate::{
    Curve, Geodesy, PathType,
    geodesy::{is_straight, solve_great_circle},
    integrals::{sin_cos, spherical_isometric_change},
};

/// The path between two consecutive points of an unwrapped polyline, as a [`Curve`] with a
/// parameter from 0 to 1.
///
/// Equal parameter steps have equal lengths on a great circle or a rhumb line. On a geodesic their
/// relative difference is at most the flattening.
#[derive(Clone, Copy, Debug)]
pub struct Edge {
    from: DVec2,
    to: DVec2,
    kind: EdgeKind,
}

#[derive(Clone, Copy, Debug)]
enum EdgeKind {
    Straight,
    /// A rhumb line, with its slope in degrees of longitude per half unit of isometric latitude.
    Rhumb(f64),
    /// A rhumb line with one end much closer to a pole than the other, where the formula of `Rhumb`
    /// suffers catastrophic cancellation.
    PolarRhumb,
    GreatCircleArc(GreatCircleArc, Option<LongitudeCorrection>),
}

/// A great-circle arc on the auxiliary sphere of reduced latitudes, starting at longitude 0.
#[derive(Clone, Copy, Debug)]
struct GreatCircleArc {
    degrees: f64,
    /// The cosine and the sine of the initial reduced latitude.
    start: DVec2,
    /// The east and north components of the initial direction.
    heading: DVec2,
    /// The ratio of the polar radius to the equatorial radius.
    axis_ratio: f64,
}

/// The longitude difference between a geodesic and its auxiliary arc (Karney 2013, equations 8 and
/// 23).
#[derive(Clone, Copy, Debug)]
struct LongitudeCorrection {
    rate: f64,
    /// The cosine and sine of the arc from the equator to the start.
    phase: DVec2,
    /// Coefficients of the sines of even multiples of the arc from the equator, in degrees.
    coefficients: [f64; 5],
    series_at_start: f64,
}

impl Edge {
    /// Creates the edge between two points in degrees. Their longitudes are not unwrapped.
    ///
    /// The caller must first split the edge at its [`PathType::pole_vertices`].
    pub fn new(geodesy: &Geodesy, path: PathType, from: DVec2, to: DVec2) -> Self {
        let is_on_parallel = from.y == to.y && (path == PathType::Rhumb || from.y == 0.0);
        let touches_pole = from.y.abs() == 90.0 || to.y.abs() == 90.0;
        // Between nearly opposite points of the equator, a geodesic leaves it.
        let is_on_parallel =
            is_on_parallel && (path != PathType::Geodesic || (to.x - from.x).abs() < 90.0);
        let kind = match path {
            _ if is_on_parallel
                || touches_pole
                || from.x == to.x
                || is_straight(path, from, to) =>
            {
                EdgeKind::Straight
            }
            PathType::Rhumb if (to.y - from.y).abs() < 1e-100 => EdgeKind::Straight,
            PathType::Rhumb
                if (from.y.abs().max(to.y.abs()) - 90.0).abs() < 1e-3 * (to.y - from.y).abs() =>
            {
                EdgeKind::PolarRhumb
            }
            PathType::Rhumb => {
                EdgeKind::Rhumb(2.0 * (to.x - from.x) / spherical_isometric_change(from.y, to.y))
            }
            PathType::GreatCircle => {
                let ((radians, heading), (sin, cos)) =
                    (solve_great_circle(from, to), sin_cos(from.y));
                let start = DVec2::new(cos, sin);
                EdgeKind::GreatCircleArc(
                    GreatCircleArc {
                        degrees: radians.to_degrees(),
                        start,
                        heading,
                        axis_ratio: 1.0,
                    },
                    None,
                )
            }
            _ => solve_geodesic(geodesy, from, to),
        };
        Self { from, to, kind }
    }

    /// Returns `true` if the edge is linear in longitude and latitude.
    pub fn is_straight(&self) -> bool {
        matches!(self.kind, EdgeKind::Straight)
    }

    #[inline(always)]
    fn sample_simd<S: Simd>(&self, simd: S, start: f64, step: f64, points: &mut [DVec2]) {
        let lanes = S::f64s::from_fn(simd, |lane| lane as f64);
        for (batch, points) in points.chunks_mut(S::f64s::LEN).enumerate() {
            let t = (lanes + (batch * S::f64s::LEN) as f64).mul_add(step, start);
            let (lon_delta, lat) = self.evaluate(simd, t);
            let lon = lon_delta + self.from.x;
            for ((point, lon), lat) in points.iter_mut().zip(lon.to_array()).zip(lat.to_array()) {
                *point = DVec2::new(lon, lat);
            }
        }
    }

    /// Returns the longitude relative to the start, and the latitude, at parameter `t`.
    #[inline(always)]
    fn evaluate<S: Simd>(&self, simd: S, t: S::f64s) -> (S::f64s, S::f64s) {
        let delta = self.to - self.from;
        match &self.kind {
            EdgeKind::Straight => (t * delta.x, t * delta.y + self.from.y),
            EdgeKind::Rhumb(slope) => {
                let half = t * (delta.y / 2.0);
                let (sin, cos) =
                    (sin_cos_degrees(simd, half).0, sin_cos_degrees(simd, half + self.from.y).1);
                (atanh_of_ratio(simd, sin, cos) * *slope, t * delta.y + self.from.y)
            }
            EdgeKind::PolarRhumb => {
                let lat = t * delta.y + self.from.y;
                let [first, last] = [self.from.y, self.to.y].map(isometric_latitude);
                let fraction = S::f64s::from_fn(simd, |lane| {
                    (isometric_latitude(lat[lane]) - first) / (last - first)
                });
                (fraction * delta.x, lat)
            }
            EdgeKind::GreatCircleArc(
                GreatCircleArc { degrees, start, heading, axis_ratio },
                correction,
            ) => {
                let arc = t * *degrees;
                let (sin, cos) = sin_cos_degrees(simd, arc);
                let x = cos.mul_add(start.x, sin * (-start.y * heading.y));
                let y = (sin * heading.x).abs();
                let z = cos.mul_add(start.y, sin * (start.x * heading.y));
                let lat = atan2_degrees(simd, z, x.mul_add(x, y * y).sqrt() * *axis_ratio);
                let lon_delta = atan2_degrees(simd, y, x) * delta.x.signum();
                let Some(correction) = correction else { return (lon_delta, lat) };
                let total_sin = cos.mul_add(correction.phase.y, sin * correction.phase.x);
                let total_cos = cos.mul_add(correction.phase.x, sin * -correction.phase.y);
                let factor = (total_cos - total_sin) * (total_cos + total_sin) * 2.0;
                let (mut sum, mut previous) =
                    (S::f64s::splat(simd, 0.0), S::f64s::splat(simd, 0.0));
                for coefficient in correction.coefficients.into_iter().rev() {
                    (sum, previous) = (factor.mul_sub(sum, previous) + coefficient, sum);
                }
                let series = sum * total_sin * total_cos * 2.0;
                (
                    (arc + series - correction.series_at_start).mul_add(correction.rate, lon_delta),
                    lat,
                )
            }
        }
    }
}

impl Curve for Edge {
    fn sample(&self, start: f64, step: f64, points: &mut [DVec2]) {
        dispatch!(Level::new(), simd => self.sample_simd(simd, start, step, points));
    }
}

/// Returns the isometric latitude on a sphere. Using the colatitude preserves precision near a
/// pole.
fn isometric_latitude(lat: f64) -> f64 {
    let colatitude = (90.0 - lat.abs()).max(f64::EPSILON).to_radians();
    -(colatitude / 2.0).tan().ln() * lat.signum()
}

fn solve_geodesic(geodesy: &Geodesy, from: DVec2, to: DVec2) -> EdgeKind {
    let solver = &geodesy.geodesic;
    let (azimuth, _, degrees): (f64, f64, f64) = solver.inverse(from.y, from.x, to.y, to.x);
    let (axis_ratio, (sin, cos)) = (1.0 - solver.f, sin_cos(from.y));
    let (start, heading) =
        (DVec2::new(cos, sin * axis_ratio).normalize(), DVec2::from(sin_cos(azimuth)));

    let phase = DVec2::new(start.x * heading.y, start.y);
    let k2 = phase.length_squared() * solver._ep2;
    let expansion = k2 / (2.0 * (1.0 + (1.0 + k2).sqrt()) + k2);
    let mut series = [0.0; 6];
    solver._C3f(expansion, &mut series);
    let coefficients = std::array::from_fn(|i| series[i + 1].to_degrees());
    let phase = phase.normalize_or(DVec2::X);
    let double = phase.rotate(phase);
    let multiples = std::iter::successors(Some(double), |multiple| Some(multiple.rotate(double)));
    let series_at_start =
        multiples.zip(coefficients).map(|(multiple, coefficient)| multiple.y * coefficient).sum();
    let rate = -solver.f * heading.x * start.x * solver._A3f(expansion);
    EdgeKind::GreatCircleArc(
        GreatCircleArc { degrees, start, heading, axis_ratio },
        Some(LongitudeCorrection { rate, phase, coefficients, series_at_start }),
    )
}
