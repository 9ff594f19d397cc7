use std::{f64::consts::TAU, sync::LazyLock};

use geo_math::{Angle, Ellipsoid, Location, Meters, glam::DVec2};
use geographiclib_rs::{DirectGeodesic, Geodesic, InverseGeodesic};

use crate::{
    PathType,
    integrals::{EllipsoidIntegrals, sin_cos},
    is_along_pole,
    unwrapped::{unwrap_edge, unwrap_polyline},
};

/// Measures and densifies paths on one ellipsoid.
///
/// A path between two [`Location`]s spans at most 180 degrees of longitude.
#[derive(Clone, Debug)]
pub struct Geodesy {
    pub(crate) geodesic: Geodesic,
    ellipsoid: EllipsoidIntegrals,
    sphere: EllipsoidIntegrals,
}

/// Returns the length of a great-circle arc in radians, and the east and north components of its
/// initial direction.
pub(crate) fn solve_great_circle(from: DVec2, to: DVec2) -> (f64, DVec2) {
    let ((sin_from, cos_from), (sin_to, cos_to)) = (sin_cos(from.y), sin_cos(to.y));
    let (sin_half, cos_half) = sin_cos((to.x - from.x) / 2.0);
    let versine = 2.0 * sin_half * sin_half;
    // The first form keeps its precision near the start, and the second near the antipode.
    let north = match versine < 1.0 {
        true => sin_cos(to.y - from.y).0 + sin_from * cos_to * versine,
        false => sin_cos(to.y + from.y).0 - sin_from * cos_to * 2.0 * cos_half * cos_half,
    };
    let heading = DVec2::new(2.0 * sin_half * cos_half * cos_to, north);
    let cos_arc = sin_from * sin_to + cos_from * cos_to * (1.0 - versine);
    (heading.length().atan2(cos_arc), heading.normalize_or(DVec2::Y))
}

impl Geodesy {
    /// Creates a solver for `ellipsoid`. Geodesics are accurate to a micrometre for a flattening of
    /// up to 1/50.
    pub fn new(ellipsoid: Ellipsoid) -> Self {
        let radius = ellipsoid.equatorial_radius();
        Self {
            geodesic: Geodesic::new(radius.0, ellipsoid.flattening()),
            ellipsoid: EllipsoidIntegrals::new(ellipsoid),
            sphere: EllipsoidIntegrals::new(Ellipsoid::new(radius, 0.0).unwrap_or(ellipsoid)),
        }
    }

    /// Returns the shared solver for WGS 84.
    pub fn wgs84() -> &'static Self {
        static WGS84: LazyLock<Geodesy> = LazyLock::new(|| Geodesy::new(Ellipsoid::WGS84));
        &WGS84
    }

    /// Returns the length of the path between `from` and `to`.
    pub fn distance(&self, path: PathType, from: Location, to: Location) -> Meters {
        let (from, to) = unwrap_edge(from, to);
        self.edge_length(path, from, to)
    }

    /// Returns the initial azimuth of the path at `from`, clockwise from north, from -180 to 180
    /// degrees.
    pub fn azimuth(&self, path: PathType, from: Location, to: Location) -> Angle {
        let (from, to) = unwrap_edge(from, to);
        let heading = match path {
            PathType::Linear => (to - from) * self.meters_per_radian(from.y),
            PathType::GreatCircle => solve_great_circle(from, to).1,
            PathType::Rhumb => self.rhumb_offset(from, to),
            PathType::Geodesic => {
                let (azimuth, _, _): (f64, f64, f64) =
                    self.geodesic.inverse(from.y, from.x, to.y, to.x);
                return Angle::from_degrees(azimuth);
            }
        };
        Angle::from_radians(heading.x.atan2(heading.y))
    }

    /// Solves the direct problem: returns the location at `distance` along the path that starts at
    /// `from` with the given `azimuth`.
    ///
    /// Returns `None` if `azimuth` or `distance` is not finite, or a rhumb or linear path reaches a
    /// pole before `distance`.
    pub fn destination(
        &self,
        path: PathType,
        from: Location,
        azimuth: Angle,
        distance: Meters,
    ) -> Option<Location> {
        if !(azimuth.degrees().is_finite() && distance.0.is_finite()) {
            return None;
        }
        let (from, (east, north)) = (from.degrees(), azimuth.sin_cos());
        let to = match path {
            PathType::Linear => self.linear_destination(from, DVec2::new(east, north), distance)?,
            PathType::GreatCircle => {
                let (sin_arc, cos_arc) = (distance.0 / self.geodesic.a).sin_cos();
                let (sin_lat, cos_lat) = sin_cos(from.y);
                let equatorial =
                    DVec2::new(cos_lat * cos_arc - sin_lat * north * sin_arc, east * sin_arc);
                let lat =
                    (sin_lat * cos_arc + cos_lat * north * sin_arc).atan2(equatorial.length());
                DVec2::new(from.x + equatorial.to_angle().to_degrees(), lat.to_degrees())
            }
            PathType::Rhumb => {
                let northing = distance.0 * north;
                if self.ellipsoid.meridian_arc(from.y, 90f64.copysign(northing)).abs()
                    < northing.abs()
                {
                    return None;
                }
                let lat = self.ellipsoid.latitude_from_arc(from.y, northing);
                let radius = self.ellipsoid.rhumb_radius(from.y, lat);
                let lon_delta = if radius > 0.0 { distance.0 * east / radius } else { 0.0 };
                DVec2::new(from.x + lon_delta.to_degrees(), lat)
            }
            PathType::Geodesic => {
                let (lat, lon) =
                    self.geodesic.direct(from.y, from.x, azimuth.degrees(), distance.0);
                DVec2::new(lon, lat)
            }
        };
        Location::from_degrees(to.x, to.y).ok()
    }

    /// Returns the length of the path through `locations`.
    pub fn length(&self, path: PathType, locations: &[Location]) -> Meters {
        locations.windows(2).map(|ends| self.distance(path, ends[0], ends[1])).sum()
    }

    /// Returns the area in square metres of the smaller region that `ring` bounds, positive if that
    /// region is on the left of the ring.
    ///
    /// The ring is closed implicitly. In a self-intersecting ring, loops of opposite orientation
    /// cancel.
    pub fn area(&self, path: PathType, ring: &[Location]) -> f64 {
        let polyline = unwrap_polyline(ring.iter().chain(ring.first()));
        let globe_count = self.ring_area(path, &polyline, 0) / self.total_area(path);
        self.ring_area(path, &polyline, -globe_count.round() as i32)
    }

    /// Returns the area in square metres of the sphere or ellipsoid on which `path` is measured.
    pub fn total_area(&self, path: PathType) -> f64 {
        let integrals = self.integrals(path);
        2.0 * TAU * integrals.zone_area(1.0)
    }

    /// Returns the length of one edge of an unwrapped polyline. An edge that spans more than 180
    /// degrees of longitude is not shortened.
    pub fn edge_length(&self, path: PathType, from: DVec2, to: DVec2) -> Meters {
        let integrals = self.integrals(path);
        Meters(match path {
            PathType::Rhumb => self.rhumb_offset(from, to).length(),
            _ if is_straight(path, from, to) => {
                integrals.linear_length(from.y, to.y, to.x - from.x)
            }
            PathType::GreatCircle => solve_great_circle(from, to).0 * self.geodesic.a,
            _ => self.geodesic.inverse(from.y, from.x, to.y, to.x),
        })
    }

    /// Returns the integral of a ring's [`winding`](crate::winding) number over the surface, in
    /// square metres. `north` is the winding number just beyond the North Pole.
    pub fn ring_area(&self, path: PathType, polyline: &[DVec2], north: i32) -> f64 {
        let (Some(first), Some(last)) = (polyline.first(), polyline.last()) else {
            return f64::from(north) * self.total_area(path);
        };
        let wrap_count = ((last.x - first.x) / 360.0).round();
        let area_to_equator: f64 =
            polyline.windows(2).map(|ends| self.area_under(path, ends[0], ends[1])).sum();
        (f64::from(north) - wrap_count / 2.0) * self.total_area(path) - area_to_equator
    }

    /// Returns the area in square metres between an edge and the equator, positive for an eastward
    /// edge in the northern hemisphere.
    pub fn area_under(&self, path: PathType, from: DVec2, to: DVec2) -> f64 {
        let integrals = self.integrals(path);
        let lon_delta = (to.x - from.x).to_radians();
        let along_pole = is_along_pole(from, to).then_some(from);
        if let Some(pole_vertex) = along_pole.or(path.pole_vertices(from, to)[0]) {
            return lon_delta * integrals.zone_area(pole_vertex.y.signum());
        }
        match path {
            _ if lon_delta == 0.0 => 0.0,
            PathType::Rhumb => lon_delta * integrals.mean_rhumb_zone_area(from.y, to.y),
            _ if is_straight(path, from, to) => {
                lon_delta * integrals.mean_linear_zone_area(from.y, to.y)
            }
            PathType::GreatCircle => {
                let [a, b] = [from, to].map(|end| (end.y.to_radians() / 2.0).tan());
                2.0 * ((lon_delta / 2.0).tan() * (a + b)).atan2(1.0 + a * b)
                    * integrals.zone_area(1.0)
            }
            _ => {
                let solution: (f64, f64, f64, f64, f64, f64, f64, f64) =
                    self.geodesic.inverse(from.y, from.x, to.y, to.x);
                solution.6
            }
        }
    }

    fn integrals(&self, path: PathType) -> &EllipsoidIntegrals {
        if path == PathType::GreatCircle { &self.sphere } else { &self.ellipsoid }
    }

    fn rhumb_offset(&self, from: DVec2, to: DVec2) -> DVec2 {
        let east = (to.x - from.x).to_radians() * self.ellipsoid.rhumb_radius(from.y, to.y);
        DVec2::new(east, self.ellipsoid.meridian_arc(from.y, to.y))
    }

    fn meters_per_radian(&self, lat: f64) -> DVec2 {
        let (sin, cos) = sin_cos(lat);
        DVec2::new(self.ellipsoid.parallel_radius(sin, cos), self.ellipsoid.meridian_radius(sin))
    }

    fn linear_destination(&self, from: DVec2, heading: DVec2, distance: Meters) -> Option<DVec2> {
        let per_meter =
            heading * distance.0.signum() / self.meters_per_radian(from.y).max(DVec2::splat(1e-9));
        let (direction, target_length) = (per_meter.normalize(), distance.0.abs());
        let length = |degrees: f64| {
            self.ellipsoid.linear_length(
                from.y,
                from.y + direction.y * degrees,
                direction.x * degrees,
            )
        };
        let to_pole = (90f64.copysign(direction.y) - from.y) / direction.y;
        if to_pole.is_finite() && length(to_pole) < target_length {
            return None;
        }
        // Newton's method, bracketed because the derivative falls to zero at a pole.
        let (mut low, mut high, mut degrees) = (0.0, to_pole.abs().min(1e12), 0.0);
        for _ in 0..200 {
            let residual = target_length - length(degrees);
            if residual.abs() <= 1e-14 * target_length {
                break;
            }
            *(if residual > 0.0 { &mut low } else { &mut high }) = degrees;
            let speed =
                (direction * self.meters_per_radian(from.y + direction.y * degrees)).length();
            let next = degrees + (residual / speed).to_degrees();
            degrees = if next > low && next < high { next } else { (low + high) / 2.0 };
        }
        let to = from + direction * degrees;
        Some(to.with_y(to.y.clamp(-90.0, 90.0)))
    }
}

/// Returns `true` if the edge is linear in degrees: either `path` is linear, or it is a shortest
/// path type and the edge spans more than 180 degrees.
pub(crate) fn is_straight(path: PathType, from: DVec2, to: DVec2) -> bool {
    path == PathType::Linear || (path != PathType::Rhumb && (to.x - from.x).abs() > 180.0 + 1e-12)
}
