use glam::DVec2;

use super::common::{
    N, RECTIFYING_RADIUS, to_conformal_tangent, to_geodetic_latitude, validate_location,
};
use super::interface::Projection;
use super::polar::Hemisphere;
use crate::{Angle, Location, Rect, Sector, wrap_longitude};

/// Krüger's series from the conformal sphere to the ellipsoid.
const KRUGER_COEFFICIENTS: [f64; 4] = [
    N * (1.0 / 2.0 + N * (-2.0 / 3.0 + N * (5.0 / 16.0 + N * 41.0 / 180.0))),
    N * N * (13.0 / 48.0 + N * (-3.0 / 5.0 + N * 557.0 / 1440.0)),
    N * N * N * (61.0 / 240.0 - N * 103.0 / 140.0),
    N * N * N * N * 49561.0 / 161_280.0,
];

/// The conformal transverse Mercator projection. The domain extends 45 degrees to each side of the
/// central meridian.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TransverseMercator {
    meridian: f64,
    scale: f64,
    origin: DVec2,
}

impl TransverseMercator {
    /// Creates a projection that is true to scale along the central `meridian`, with its origin on
    /// the equator.
    pub fn new(meridian: Angle) -> Self {
        Self {
            meridian: wrap_longitude(meridian.degrees()),
            scale: RECTIFYING_RADIUS,
            origin: DVec2::ZERO,
        }
    }

    /// Creates the projection of a UTM zone. Returns `None` unless `zone` is in `1..=60`.
    pub fn utm(zone: u8, hemisphere: Hemisphere) -> Option<Self> {
        let origin = DVec2::new(5e5, if hemisphere == Hemisphere::North { 0.0 } else { 1e7 });
        let meridian = f64::from(zone) * 6.0 - 183.0;
        (1..=60).contains(&zone).then_some(Self {
            meridian,
            scale: RECTIFYING_RADIUS * 0.9996,
            origin,
        })
    }
}

/// Returns the offset from the `spherical` transverse Mercator coordinates to the ellipsoidal ones.
fn ellipsoid_correction(spherical: DVec2) -> DVec2 {
    let term = |(k, amplitude): (i32, f64)| {
        let argument = spherical * 2.0 * f64::from(k);
        DVec2::new(argument.y.cos() * argument.x.sinh(), argument.y.sin() * argument.x.cosh())
            * amplitude
    };
    (1..).zip(KRUGER_COEFFICIENTS).map(term).sum()
}

impl Projection for TransverseMercator {
    fn forward(&self, location: Location) -> DVec2 {
        let (sin, cos) = (location.lon() - Angle::from_degrees(self.meridian)).sin_cos();
        let tangent = to_conformal_tangent(location.lat().radians().tan());
        let spherical = DVec2::new((sin / tangent.hypot(cos)).asinh(), tangent.atan2(cos));
        self.origin + (spherical + ellipsoid_correction(spherical)) * self.scale
    }

    fn inverse(&self, point: DVec2) -> Option<Location> {
        let target = (point - self.origin) / self.scale;
        if target.x.abs() > 1.0 || target.y.abs() > 2.0 {
            return None;
        }
        let spherical = (0..7).fold(target, |estimate, _| target - ellipsoid_correction(estimate));
        let (sinh_x, cos_y) = (spherical.x.sinh(), spherical.y.cos());
        let lat = to_geodetic_latitude(spherical.y.sin() / sinh_x.hypot(cos_y));
        let east = if lat.abs() > 90.0 - 1e-9 { 0.0 } else { sinh_x.atan2(cos_y).to_degrees() };
        validate_location(self.domain(), self.meridian + east, lat)
    }

    fn domain(&self) -> Sector {
        Rect::new(self.meridian - 45.0, -90.0, self.meridian + 45.0, 90.0).into()
    }
}
