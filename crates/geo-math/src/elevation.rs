use crate::{Ellipsoid, Location, Meters, Position, Ray, World};

/// An elevation model: terrain height queries and ray casts, with no dependency on a terrain
/// implementation.
pub trait Ground {
    /// Returns the terrain height at `location`.
    fn height_at(&self, location: Location) -> Meters;

    /// Returns the first intersection of `ray` with the terrain, or `None` on a miss.
    fn hit(&self, ray: Ray) -> Option<Position>;
}

/// An elevation model with zero height everywhere on the given ellipsoid.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct SeaLevel(pub Ellipsoid);

impl Ground for SeaLevel {
    fn height_at(&self, _: Location) -> Meters {
        Meters(0.0)
    }

    fn hit(&self, ray: Ray) -> Option<Position> {
        World::Globe(self.0).intersect_ray(ray)
    }
}
