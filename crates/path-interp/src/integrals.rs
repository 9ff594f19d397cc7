//! Lengths and areas of rhumb and linear edges, by quadrature and without catastrophic
//! cancellation.
//!
//! Latitudes are in degrees. Means are taken along the edge, so they remain finite on a parallel.

use geo_math::{Angle, Ellipsoid, glam::DVec2};

/// Returns the mean of `integrand(sin, cos)` over the latitudes `from..to`, by Gauss-Legendre
/// quadrature on panels of up to 5 degrees.
fn integrate_mean(from: f64, to: f64, integrand: impl Fn(f64, f64) -> f64) -> f64 {
    const TWO_POINT_RULE: &[(f64, f64)] =
        &[(0.577_350_269_189_625_7, 1.0), (-0.577_350_269_189_625_7, 1.0)];
    const FIVE_POINT_RULE: &[(f64, f64)] = &[
        (0.0, 0.568_888_888_888_888_9),
        (0.538_469_310_105_683_1, 0.478_628_670_499_366_47),
        (-0.538_469_310_105_683_1, 0.478_628_670_499_366_47),
        (0.906_179_845_938_664, 0.236_926_885_056_189_08),
        (-0.906_179_845_938_664, 0.236_926_885_056_189_08),
    ];
    let span = to - from;
    let rule = if span.abs() < 0.02 { TWO_POINT_RULE } else { FIVE_POINT_RULE };
    let panel_count = (span.abs() / 5.0).ceil().max(1.0);
    let mut sum = 0.0;
    for panel in 0..panel_count as u32 {
        for (node, weight) in rule {
            let (sin, cos) =
                sin_cos(from + span * (f64::from(panel) + 0.5 + node / 2.0) / panel_count);
            sum += weight * integrand(sin, cos);
        }
    }
    sum / (2.0 * panel_count)
}

pub(crate) fn sin_cos(degrees: f64) -> (f64, f64) {
    Angle::from_degrees(degrees).sin_cos()
}

fn sine_change(from: f64, to: f64) -> f64 {
    2.0 * sin_cos((from + to) / 2.0).1 * sin_cos((to - from) / 2.0).0
}

/// Returns the change in isometric latitude on a sphere.
pub(crate) fn spherical_isometric_change(from: f64, to: f64) -> f64 {
    (sine_change(from, to) / (sin_cos(from).1 * sin_cos(to).1)).asinh()
}

/// The precomputed constants of an ellipsoid, for length and area integrals.
#[derive(Clone, Copy, Debug)]
pub(crate) struct EllipsoidIntegrals {
    radius: f64,
    e2: f64,
    e: f64,
    /// The meridian's radius of curvature, as a series in the cosines of even multiples of latitude.
    meridian: [f64; TERM_COUNT],
}

/// Each term is smaller than the last by about half the flattening.
const TERM_COUNT: usize = 10;

impl EllipsoidIntegrals {
    pub(crate) fn new(ellipsoid: Ellipsoid) -> Self {
        let e2 = ellipsoid.eccentricity_squared();
        let integrals = Self {
            radius: ellipsoid.equatorial_radius().0,
            e2,
            e: e2.sqrt(),
            meridian: [0.0; TERM_COUNT],
        };
        // A discrete cosine transform of the meridian radius minus the equatorial radius.
        let latitudes =
            (0..2 * TERM_COUNT).map(|index| (index as f64 + 0.5) * 45.0 / TERM_COUNT as f64);
        let excess = latitudes
            .map(|lat| (lat, integrals.meridian_radius(sin_cos(lat).0) - integrals.radius));
        let mut meridian: [f64; TERM_COUNT] = std::array::from_fn(|term| {
            excess
                .clone()
                .map(|(lat, excess)| excess * sin_cos(2.0 * term as f64 * lat).1)
                .sum::<f64>()
                / TERM_COUNT as f64
        });
        meridian[0] = meridian[0] / 2.0 + integrals.radius;
        Self { meridian, ..integrals }
    }

    /// Returns the radius of curvature of the meridian, at the latitude whose sine is `sin`.
    pub(crate) fn meridian_radius(&self, sin: f64) -> f64 {
        let w2 = 1.0 - self.e2 * sin * sin;
        self.radius * (1.0 - self.e2) / (w2 * w2.sqrt())
    }

    pub(crate) fn parallel_radius(&self, sin: f64, cos: f64) -> f64 {
        self.radius * cos / (1.0 - self.e2 * sin * sin).sqrt()
    }

    /// Returns the area between the equator and the parallel whose sine is `sin`, per radian of
    /// longitude.
    pub(crate) fn zone_area(&self, sin: f64) -> f64 {
        let atanh_term = if self.e == 0.0 { sin } else { (self.e * sin).atanh() / self.e };
        let rational_term = sin / (1.0 - self.e2 * sin * sin);
        self.radius * self.radius * (1.0 - self.e2) * (rational_term + atanh_term) / 2.0
    }

    /// Returns the signed meridian arc length between two latitudes.
    pub(crate) fn meridian_arc(&self, from: f64, to: f64) -> f64 {
        let [sum, change] =
            [to + from, to - from].map(|degrees| DVec2::from_angle(degrees.to_radians()));
        let (mut arc, mut multiples) = (self.meridian[0] * (to - from).to_radians(), [sum, change]);
        for (term, coefficient) in self.meridian.iter().enumerate().skip(1) {
            arc += coefficient / term as f64 * multiples[0].x * multiples[1].y;
            multiples = [multiples[0].rotate(sum), multiples[1].rotate(change)];
        }
        arc
    }

    /// Returns the latitude that is `arc` metres north of `from`. The arc must not cross a pole.
    pub(crate) fn latitude_from_arc(&self, from: f64, arc: f64) -> f64 {
        let mut lat = from;
        for _ in 0..16 {
            let step = (arc - self.meridian_arc(from, lat)) / self.meridian_radius(sin_cos(lat).0);
            lat = (lat + step.to_degrees()).clamp(-90.0, 90.0);
            if step.abs() < 1e-12 {
                break;
            }
        }
        lat
    }

    /// Returns the change in isometric latitude on a sphere minus that on the ellipsoid.
    fn isometric_correction(&self, from: f64, to: f64) -> f64 {
        let denominator = 1.0 - self.e2 * sin_cos(from).0 * sin_cos(to).0;
        self.e * (self.e * sine_change(from, to) / denominator).atanh()
    }

    fn isometric_change(&self, from: f64, to: f64) -> f64 {
        spherical_isometric_change(from, to) - self.isometric_correction(from, to)
    }

    /// Returns the metres of easting per radian of longitude along a rhumb line, or 0 if it ends at
    /// a pole.
    pub(crate) fn rhumb_radius(&self, from: f64, to: f64) -> f64 {
        if from.abs() == 90.0 || to.abs() == 90.0 {
            0.0
        } else if (to - from).abs() < 1e-100 {
            let (sin, cos) = sin_cos(from);
            self.parallel_radius(sin, cos)
        } else {
            self.meridian_arc(from, to) / self.isometric_change(from, to)
        }
    }

    /// Returns the mean of [`zone_area`](Self::zone_area) along a rhumb line that does not end at a
    /// pole.
    pub(crate) fn mean_rhumb_zone_area(&self, from: f64, to: f64) -> f64 {
        if (to - from).abs() < 1e-100 {
            return self.zone_area(sin_cos(from).0);
        }
        // The integrand grows as a tangent at the poles; that part has a closed form.
        let weighted =
            |sin: f64| self.zone_area(sin) * (1.0 - self.e2) / (1.0 - self.e2 * sin * sin);
        let polar = self.zone_area(1.0);
        let smooth =
            integrate_mean(from, to, |sin, cos| (weighted(sin) - polar * sin) / cos.max(1e-8));
        // Measuring from the nearer pole preserves the precision of a small polar cap's area.
        let hemisphere_sign = (from + to).signum();
        let sine_delta = hemisphere_sign * sine_change(from, to);
        let min_coversine = 2.0
            * sin_cos((90.0 + (hemisphere_sign * from).min(hemisphere_sign * to)) / 2.0).0.powi(2);
        let tangent = hemisphere_sign * self.isometric_correction(from, to)
            - (sine_delta.abs() / min_coversine).ln_1p().copysign(sine_delta);
        hemisphere_sign * polar
            + (smooth * (to - from).to_radians() + polar * tangent)
                / self.isometric_change(from, to)
    }

    /// Returns the length of a linear edge whose longitude changes by `lon_delta` degrees.
    pub(crate) fn linear_length(&self, from: f64, to: f64, lon_delta: f64) -> f64 {
        let speed = |sin: f64, cos: f64| {
            let (east, north) = (
                self.parallel_radius(sin, cos) * lon_delta,
                self.meridian_radius(sin) * (to - from),
            );
            (east * east + north * north).sqrt()
        };
        integrate_mean(from, to, speed).to_radians()
    }

    /// Returns the mean of [`zone_area`](Self::zone_area) along a linear edge.
    pub(crate) fn mean_linear_zone_area(&self, from: f64, to: f64) -> f64 {
        integrate_mean(from, to, |sin, _| self.zone_area(sin))
    }
}
