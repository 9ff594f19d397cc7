use std::f64::consts::{PI, TAU};

use glam::DVec2;

use super::common::{N, RADIUS, RECTIFYING_RADIUS, validate_location};
use super::interface::Projection;
use crate::{Angle, Ellipsoid, Location, Rect, Sector};

/// The equirectangular (plate carrée) projection, true to scale on the equator. It repeats along
/// `x`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Equirectangular;

impl Projection for Equirectangular {
    fn forward(&self, location: Location) -> DVec2 {
        location.degrees() * RADIUS.to_radians()
    }

    fn inverse(&self, point: DVec2) -> Option<Location> {
        let degrees = point / RADIUS.to_radians();
        validate_location(Sector::FULL, degrees.x, degrees.y)
    }

    fn period(&self) -> Option<f64> {
        Some(TAU * RADIUS)
    }
}

/// The Web Mercator projection (EPSG:3857). It repeats along `x`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Mercator;

impl Projection for Mercator {
    fn forward(&self, location: Location) -> DVec2 {
        DVec2::new(location.lon().radians(), location.lat().radians().tan().asinh()) * RADIUS
    }

    fn inverse(&self, point: DVec2) -> Option<Location> {
        validate_location(
            self.domain(),
            (point.x / RADIUS).to_degrees(),
            (point.y / RADIUS).sinh().atan().to_degrees(),
        )
    }

    fn domain(&self) -> Sector {
        let max_latitude = PI.sinh().atan().to_degrees();
        Rect::new(-180.0, -max_latitude, 180.0, max_latitude).into()
    }

    fn period(&self) -> Option<f64> {
        Some(TAU * RADIUS)
    }
}

/// The sinusoidal equal-area projection, true to scale on every parallel and on the prime meridian.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Sinusoidal;

impl Projection for Sinusoidal {
    fn forward(&self, location: Location) -> DVec2 {
        let meters_per_degree = Ellipsoid::WGS84.meters_per_degree(location.lat());
        DVec2::new(
            location.lon().degrees() * meters_per_degree.x,
            meridian_arc(location.lat().radians()),
        )
    }

    fn inverse(&self, point: DVec2) -> Option<Location> {
        let meters_per_degree =
            |lat: f64| Ellipsoid::WGS84.meters_per_degree(Angle::from_degrees(lat));
        let lat = (0..5).fold(0.0, |lat: f64, _| {
            lat + (point.y - meridian_arc(lat.to_radians())) / meters_per_degree(lat).y
        });
        let width = meters_per_degree(lat.clamp(-90.0, 90.0)).x;
        let lon = if width > 0.0 { (point.x / width).clamp(-180.0, 180.0) } else { 0.0 };
        validate_location(Sector::FULL, lon, lat).filter(|_| point.x.abs() <= 180.0 * width + 1e-3)
    }
}

/// Returns the meridian arc length in metres from the equator to `lat` (radians), by Helmert's
/// series in the third flattening.
fn meridian_arc(lat: f64) -> f64 {
    let (n2, n3, n4) = (N * N, N.powi(3), N.powi(4));
    let harmonics = [
        -1.5 * (N - n3 / 8.0),
        15.0 / 16.0 * (n2 - n4 / 4.0),
        -35.0 / 48.0 * n3,
        315.0 / 512.0 * n4,
    ];
    let harmonic_sum: f64 = (1..)
        .zip(harmonics)
        .map(|(k, amplitude)| amplitude * (2.0 * f64::from(k) * lat).sin())
        .sum();
    RECTIFYING_RADIUS * lat + RADIUS / (1.0 + N) * harmonic_sum
}
