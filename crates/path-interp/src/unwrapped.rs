//! Unwrapped polylines: points in degrees whose longitudes continue past 180 with no discontinuity.

use geo_math::{Location, glam::DVec2};

/// Returns `lon` shifted by a multiple of 360 to lie within 180 degrees of `reference`. A longitude
/// that is already in that range is unchanged.
#[inline]
pub fn unwrap_longitude(lon: f64, reference: f64) -> f64 {
    // The tolerance preserves a span of exactly 180 degrees, however its end points were rounded.
    if (lon - reference).abs() <= 180.0 + 1e-12 {
        lon
    } else {
        lon - 360.0 * ((lon - reference) / 360.0).round()
    }
}

/// Returns `true` if `from` and `to` are on the same pole, so that the edge has zero length on the
/// globe.
#[inline]
pub fn is_along_pole(from: DVec2, to: DVec2) -> bool {
    from.y == to.y && from.y.abs() == 90.0
}

/// Returns both end points in degrees, with the longitude of `to` unwrapped relative to `from`.
pub(crate) fn unwrap_edge(from: Location, to: Location) -> (DVec2, DVec2) {
    let (from, to) = (from.degrees(), to.degrees());
    (from, to.with_x(unwrap_longitude(to.x, from.x)))
}

/// Returns `locations` in degrees, unwrapped so that no edge spans more than 180 degrees of
/// longitude.
pub(crate) fn unwrap_polyline<'a>(locations: impl Iterator<Item = &'a Location>) -> Vec<DVec2> {
    let mut reference = None;
    let unwrap = |location: &Location| {
        let point = location.degrees();
        let lon = unwrap_longitude(point.x, reference.unwrap_or(point.x));
        reference = Some(lon);
        point.with_x(lon)
    };
    locations.map(unwrap).collect()
}
