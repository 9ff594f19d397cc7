use glam::{DAffine3, DVec3};

use crate::{Point, Vector};

/// An east-north-up (ENU) frame, created by
/// [`Ellipsoid::local_frame`](crate::Ellipsoid::local_frame).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LocalFrame {
    /// The origin, in world coordinates.
    pub origin: Point,
    /// The local `x` axis.
    pub east: Vector,
    /// The local `y` axis.
    pub north: Vector,
    /// The local `z` axis: the surface normal.
    pub up: Vector,
}

impl LocalFrame {
    /// Converts a world `point` to metres east, north and up of the origin.
    pub fn to_local(&self, point: Point) -> Point {
        let offset = point - self.origin;
        Point::new(offset.dot(self.east), offset.dot(self.north), offset.dot(self.up))
    }

    /// Converts `local`, in metres east, north and up of the origin, to a world point.
    pub fn to_world(&self, local: Point) -> Point {
        self.origin + self.to_world_vector(local.0)
    }

    /// Converts a vector with east, north and up components to world coordinates.
    pub fn to_world_vector(&self, local: DVec3) -> Vector {
        self.east * local.x + self.north * local.y + self.up * local.z
    }

    /// Returns the local-to-world transform.
    pub fn to_affine(&self) -> DAffine3 {
        DAffine3::from_cols(self.east.0, self.north.0, self.up.0, self.origin.0)
    }
}
