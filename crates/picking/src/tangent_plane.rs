//! A local planar approximation of the ellipsoid.

use geo_math::glam::DVec2;
use geo_math::{Angle, Ellipsoid, LocalFrame, Location, Meters, Point, Rect, Sector};

/// The plane tangent to the ellipsoid at one location, with coordinates in metres east and north.
pub(crate) struct TangentPlane {
    ellipsoid: Ellipsoid,
    origin: Location,
    pub(crate) frame: LocalFrame,
}

impl TangentPlane {
    pub(crate) fn new(ellipsoid: Ellipsoid, origin: Location) -> Self {
        Self { ellipsoid, origin, frame: ellipsoid.local_frame(origin.at(Meters(0.0))) }
    }

    /// Converts `location` to metres east and north.
    pub(crate) fn to_local(&self, location: Location) -> DVec2 {
        self.frame.to_local(self.ellipsoid.to_cartesian(location.at(Meters(0.0)))).truncate()
    }

    /// Converts `local`, in metres east and north, to a location.
    pub(crate) fn to_location(&self, local: DVec2) -> Location {
        self.ellipsoid.to_geodetic(self.frame.to_world(Point(local.extend(0.0)))).location
    }

    /// Returns the metres per degree of longitude and of latitude at the origin.
    pub(crate) fn meters_per_degree(&self) -> DVec2 {
        self.ellipsoid.meters_per_degree(self.origin.lat())
    }
}

/// Splits an edge that is linear in degrees into segments of equal parameter range that are
/// approximately straight on the ground.
pub(crate) fn split_edge([from, to]: [DVec2; 2]) -> impl ExactSizeIterator<Item = [Location; 2]> {
    // Near a pole even a short edge spans many degrees, and so is curved on the ground.
    let segment_count = ((to.x - from.x).abs() / 2.0).ceil().max(1.0);
    let location_at = move |index: u32| {
        let degrees = from.lerp(to, f64::from(index) / segment_count);
        Location::clamped(degrees.x, degrees.y)
    };
    (0..segment_count as u32).map(move |index| [location_at(index), location_at(index + 1)])
}

/// Returns a sector that contains every location within `radius` of `center`.
pub(crate) fn bound_circle(center: Location, radius: Meters, ellipsoid: &Ellipsoid) -> Sector {
    // The radius of curvature of a meridian is smallest at the equator.
    let min_radius = ellipsoid.equatorial_radius().0 * (1.0 - ellipsoid.eccentricity_squared());
    Rect::from_circle(center, Angle::from_radians(radius.0.max(0.0) / min_radius)).into()
}
