use glam::{DVec2, DVec3};

use crate::{Angle, LocalFrame, Location, Meters, Point, Position, Ray, Vector};

/// A reference ellipsoid, centred on the origin with its north pole along `z`. The default is WGS
/// 84.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ellipsoid {
    equatorial: f64,
    flattening: f64,
}

impl Default for Ellipsoid {
    fn default() -> Self {
        Self::WGS84
    }
}

impl Ellipsoid {
    /// The WGS 84 ellipsoid, used by GPS and GeoJSON.
    pub const WGS84: Self = Self { equatorial: 6_378_137.0, flattening: 1.0 / 298.257_223_563 };

    /// Creates an ellipsoid. Returns `None` unless `equatorial_radius` is positive and finite and
    /// `flattening` is in `0..1`.
    pub fn new(equatorial_radius: Meters, flattening: f64) -> Option<Self> {
        let equatorial = equatorial_radius.0;
        (equatorial > 0.0 && equatorial.is_finite() && (0.0..1.0).contains(&flattening))
            .then_some(Self { equatorial, flattening })
    }

    /// Returns the semi-major axis.
    pub const fn equatorial_radius(&self) -> Meters {
        Meters(self.equatorial)
    }

    /// Returns the semi-minor axis.
    pub const fn polar_radius(&self) -> Meters {
        Meters(self.equatorial * (1.0 - self.flattening))
    }

    /// Returns the flattening, `(a - b) / a` for semi-major axis `a` and semi-minor axis `b`.
    pub const fn flattening(&self) -> f64 {
        self.flattening
    }

    /// Returns the square of the first eccentricity.
    pub const fn eccentricity_squared(&self) -> f64 {
        self.flattening * (2.0 - self.flattening)
    }

    /// Returns the semi-axes along `x`, `y` and `z`, in metres.
    pub const fn radii(&self) -> DVec3 {
        DVec3::new(self.equatorial, self.equatorial, self.polar_radius().0)
    }

    /// Converts a geodetic `position` to Earth-centred, Earth-fixed (ECEF) coordinates.
    #[inline]
    pub fn to_cartesian(&self, position: Position) -> Point {
        let Position { location, height } = position;
        self.point_from_sin_cos(location.lon().sin_cos(), location.lat().sin_cos(), height)
    }

    /// Converts to ECEF coordinates from the `(sin, cos)` pairs of `lon` and `lat`, so that a grid
    /// can compute them once per column and row.
    #[inline]
    pub fn point_from_sin_cos(&self, lon: (f64, f64), lat: (f64, f64), height: Meters) -> Point {
        let e2 = self.eccentricity_squared();
        let prime_vertical_radius = self.equatorial / (1.0 - e2 * lat.0 * lat.0).sqrt();
        let axis_distance = (prime_vertical_radius + height.0) * lat.1;
        Point::new(
            axis_distance * lon.1,
            axis_distance * lon.0,
            (prime_vertical_radius * (1.0 - e2) + height.0) * lat.0,
        )
    }

    /// Converts an ECEF `point` to a geodetic position, by Bowring's iteration.
    pub fn to_geodetic(&self, point: Point) -> Position {
        let (a, b, e2) = (self.equatorial, self.polar_radius().0, self.eccentricity_squared());
        let axis_distance = point.truncate().length();
        let mut reduced = DVec2::new(b * axis_distance, a * point.z).normalize_or(DVec2::X);
        let mut normal = reduced;
        for _ in 0..16 {
            let cubed = reduced * reduced * reduced;
            let outward = (axis_distance - e2 * a * cubed.x).max(0.0);
            normal = DVec2::new(outward, point.z + e2 * a * a / b * cubed.y).normalize_or(DVec2::X);
            let next = DVec2::new(a * normal.x, b * normal.y).normalize();
            if next.abs_diff_eq(reduced, 1e-12) {
                break;
            }
            reduced = next;
        }
        let height = axis_distance * normal.x + point.z * normal.y
            - a * (1.0 - e2 * normal.y * normal.y).sqrt();
        Location::clamped(
            point.y.atan2(point.x).to_degrees(),
            normal.y.atan2(normal.x).to_degrees(),
        )
        .at(Meters(height))
    }

    /// Returns the metres per degree of longitude (`x`) and of latitude (`y`) at latitude `lat`.
    #[inline]
    pub fn meters_per_degree(&self, lat: Angle) -> DVec2 {
        let ((sin, cos), e2) = (lat.sin_cos(), self.eccentricity_squared());
        let w2 = 1.0 - e2 * sin * sin;
        DVec2::new(cos, (1.0 - e2) / w2) * (self.equatorial / w2.sqrt()).to_radians()
    }

    /// Returns the east-north-up frame at `position`. At a pole, the longitude of `position`
    /// determines the axes.
    pub fn local_frame(&self, position: Position) -> LocalFrame {
        let (lon, lat) = (position.location.lon().sin_cos(), position.location.lat().sin_cos());
        LocalFrame {
            origin: self.point_from_sin_cos(lon, lat, position.height),
            east: Vector::new(-lon.0, lon.1, 0.0),
            north: Vector::new(-lat.0 * lon.1, -lat.0 * lon.0, lat.1),
            up: Vector::new(lat.1 * lon.1, lat.1 * lon.0, lat.0),
        }
    }

    /// Intersects the infinite line of `ray` with this ellipsoid, its semi-axes enlarged by
    /// `height`. Returns the entry and exit distances, which may be negative, or `None` on a miss.
    pub fn intersect_line(&self, ray: Ray, height: Meters) -> Option<(f64, f64)> {
        let radii = self.radii() + height.0;
        let (origin, direction) = (ray.origin.0 / radii, ray.direction.0 / radii);
        let closest_approach = -origin.dot(direction) / direction.length_squared();
        let discriminant = 1.0 - (origin + direction * closest_approach).length_squared();
        let half_chord = (discriminant / direction.length_squared()).sqrt();
        (discriminant >= 0.0)
            .then_some((closest_approach - half_chord, closest_approach + half_chord))
    }
}
