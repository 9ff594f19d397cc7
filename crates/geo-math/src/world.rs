use std::ops::RangeInclusive;
use std::sync::Arc;

use glam::{DAffine3, DVec2, DVec3};

use crate::{
    Ellipsoid, LocalFrame, Location, Meters, Point, Position, Projection, Ray, Sector, Vector, View,
};

/// The world coordinate system: a globe, or a projected map in the plane `z = 0`.
#[derive(Clone, Debug)]
pub enum World {
    /// Earth-centred, Earth-fixed coordinates on an ellipsoid.
    Globe(Ellipsoid),
    /// Projected map coordinates. Heights are ignored, so elevated geometry lies in the map plane.
    Flat(Arc<dyn Projection>),
}

impl Default for World {
    fn default() -> Self {
        Self::Globe(Ellipsoid::WGS84)
    }
}

impl From<Ellipsoid> for World {
    fn from(ellipsoid: Ellipsoid) -> Self {
        Self::Globe(ellipsoid)
    }
}

impl World {
    /// The maximum number of copies of a repeating map in one view.
    pub const MAX_COPIES: usize = 33;
    /// The maximum latitude at which the tangents of a map are evaluated, since they are undefined
    /// at a pole.
    pub const MAX_TANGENT_LATITUDE: f64 = 89.999;

    /// Creates a flat map with the given `projection`.
    pub fn flat(projection: impl Projection + 'static) -> Self {
        Self::Flat(Arc::new(projection))
    }

    /// Returns `true` if the world is a flat map.
    pub fn is_flat(&self) -> bool {
        matches!(self, Self::Flat(_))
    }

    /// Returns the ellipsoid on which distances are measured: WGS 84 for a flat map.
    pub fn ellipsoid(&self) -> Ellipsoid {
        match self {
            Self::Globe(ellipsoid) => *ellipsoid,
            Self::Flat(_) => Ellipsoid::WGS84,
        }
    }

    /// Returns the distance along `x` after which a flat map repeats, or `None` if the world does
    /// not repeat.
    pub fn period(&self) -> Option<f64> {
        match self {
            Self::Globe(_) => None,
            Self::Flat(projection) => projection.period(),
        }
    }

    /// Returns the region of the globe that the world represents.
    pub fn domain(&self) -> Sector {
        match self {
            Self::Globe(_) => Sector::FULL,
            Self::Flat(projection) => projection.domain(),
        }
    }

    /// Converts `position` to world coordinates.
    #[inline]
    pub fn to_cartesian(&self, position: Position) -> Point {
        match self {
            Self::Globe(ellipsoid) => ellipsoid.to_cartesian(position),
            Self::Flat(projection) => Point(projection.forward(position.location).extend(0.0)),
        }
    }

    /// Converts a world `point`, in any copy of a repeating map, to a position. Returns `None`
    /// outside the domain of a map.
    pub fn to_geodetic(&self, point: Point) -> Option<Position> {
        match self {
            Self::Globe(ellipsoid) => Some(ellipsoid.to_geodetic(point)),
            Self::Flat(projection) => {
                Some(projection.inverse(point.truncate())?.at(Meters(point.z)))
            }
        }
    }

    /// Intersects `ray` with the surface of height 0 from above. Returns `None` on a miss.
    pub fn intersect_ray(&self, ray: Ray) -> Option<Position> {
        let distance = match self {
            Self::Globe(ellipsoid) => ellipsoid.intersect_line(ray, Meters(0.0))?.0,
            Self::Flat(_) => -ray.origin.z / ray.direction.z,
        };
        let intersection =
            (distance >= 0.0 && distance.is_finite()).then(|| ray.point_at(distance))?;
        Some(self.to_geodetic(intersection)?.location.at(Meters(0.0)))
    }

    /// Returns the world point of `position` and its derivatives per metre east, north and up. On a
    /// flat map the east and north axes include the scale and shear of the projection.
    #[inline]
    pub fn tangent_frame(&self, position: Position) -> LocalFrame {
        let projection = match self {
            Self::Globe(ellipsoid) => return ellipsoid.local_frame(position),
            Self::Flat(projection) => projection,
        };
        let lat = position
            .location
            .lat()
            .degrees()
            .clamp(-Self::MAX_TANGENT_LATITUDE, Self::MAX_TANGENT_LATITUDE);
        let location = Location::clamped(position.location.lon().degrees(), lat);
        let (origin, meters_per_degree) =
            (projection.forward(location), self.ellipsoid().meters_per_degree(location.lat()));
        // A step towards the prime meridian and the equator does not cross a discontinuity of the
        // map.
        let step = DVec2::new(-1e-4, -1e-6) * location.degrees().signum();
        let [east, north] = [DVec2::X, DVec2::Y].map(|axis| {
            let neighbor = location.degrees() + step * axis;
            let displacement =
                projection.forward(Location::clamped(neighbor.x, neighbor.y)) - origin;
            Vector((displacement / (step * meters_per_degree).dot(axis)).extend(0.0))
        });
        LocalFrame { origin: self.to_cartesian(position), east, north, up: Vector(DVec3::Z) }
    }

    /// Returns the world units per metre at `location`: the smaller of the scales along the
    /// meridian and the parallel.
    pub fn scale_factor(&self, location: Location) -> f64 {
        let LocalFrame { east, north, .. } = self.tangent_frame(location.at(Meters(0.0)));
        east.length().min(north.length())
    }

    /// Returns a transform from metres east, north and up of `position` to world coordinates, for
    /// each copy of the world that may be visible in `view`. Returns none if `position` is outside
    /// the domain.
    pub fn local_transforms(
        &self,
        position: Position,
        view: &View,
    ) -> impl Iterator<Item = DAffine3> + use<> {
        let transform = self.domain().contains(position.location).then(|| {
            let mut frame = self.tangent_frame(position);
            if self.is_flat() {
                frame.up = frame.up * self.scale_factor(position.location);
                // A small offset above the map plane prevents z-fighting with a horizontal base.
                frame.origin.0.z = view.eye().z * 1e-5;
            }
            frame.to_affine()
        });
        let translate =
            move |offset_x| Some(DAffine3::from_translation(DVec3::X * offset_x) * transform?);
        self.wrap_offsets(view).filter_map(translate)
    }

    /// Returns the `x` offset of each copy of the world that may be visible in `view`. A world that
    /// does not repeat has one copy, at offset 0.
    pub fn wrap_offsets(&self, view: &View) -> impl Iterator<Item = f64> + Clone + use<> {
        let period = self.period();
        let copies = period.map_or(0..=0, |period| Self::find_visible_copies(view, period));
        copies.map(move |copy| copy as f64 * period.unwrap_or(0.0))
    }

    fn find_visible_copies(view: &View, period: f64) -> RangeInclusive<i64> {
        let (eye, max_offset) = (view.eye(), period * (Self::MAX_COPIES / 2) as f64);
        let copy_indices = view.corner_rays().map(|ray| {
            let distance = if ray.direction.z < 0.0 { -eye.z / ray.direction.z } else { f64::MAX };
            ((eye.x + (ray.direction.x * distance).clamp(-max_offset, max_offset)) / period).round()
                as i64
        });
        let (first, last) = (
            copy_indices.into_iter().min().unwrap_or(0),
            copy_indices.into_iter().max().unwrap_or(0),
        );
        first..=last
    }
}
