//! WGS 84 constants and latitude conversions that the projections share.

use glam::DVec2;

use crate::{Ellipsoid, Location, Sector, wrap_longitude};

pub(super) const RADIUS: f64 = Ellipsoid::WGS84.equatorial_radius().0;
/// The third flattening.
pub(super) const N: f64 = Ellipsoid::WGS84.flattening() / (2.0 - Ellipsoid::WGS84.flattening());
/// The rectifying radius: the radius of a circle with the circumference of a meridian ellipse.
pub(super) const RECTIFYING_RADIUS: f64 =
    RADIUS / (1.0 + N) * (1.0 + N * N / 4.0 + N * N * N * N / 64.0);

/// Returns the location at `lon` and `lat` if `domain` contains it, allowing for rounding error.
pub(super) fn validate_location(domain: Sector, lon: f64, lat: f64) -> Option<Location> {
    let tolerance = DVec2::splat(1e-9);
    let degrees = DVec2::new(wrap_longitude(lon), lat);
    domain
        .rects()
        .any(|rect| rect.expanded(tolerance).contains(degrees))
        .then(|| Location::clamped(lon, lat))
}

/// Converts the tangent of a geodetic latitude to the tangent of the conformal latitude.
pub(super) fn to_conformal_tangent(tangent: f64) -> f64 {
    let e = Ellipsoid::WGS84.eccentricity_squared().sqrt();
    let sigma = (e * (e * tangent / tangent.hypot(1.0)).atanh()).sinh();
    tangent * sigma.hypot(1.0) - sigma * tangent.hypot(1.0)
}

/// Converts the tangent of a conformal latitude to the geodetic latitude in degrees.
pub(super) fn to_geodetic_latitude(conformal_tangent: f64) -> f64 {
    let conformal_tangent = conformal_tangent.clamp(-1e18, 1e18);
    // The two tangents are nearly proportional, so scaling by their ratio converges quickly.
    let refine = |estimate: f64, _| {
        if estimate == 0.0 {
            0.0
        } else {
            estimate * conformal_tangent / to_conformal_tangent(estimate)
        }
    };
    (0..5).fold(conformal_tangent, refine).atan().to_degrees()
}
