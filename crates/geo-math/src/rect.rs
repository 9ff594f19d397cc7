use glam::DVec2;

use crate::{Angle, Location};

/// A closed axis-aligned rectangle, in pixels or in degrees of longitude (`x`) and latitude (`y`).
/// Unlike a [`Sector`](crate::Sector), it does not wrap at the antimeridian.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rect {
    /// The minimum coordinates: on a map, the south-west corner.
    pub min: DVec2,
    /// The maximum coordinates: on a map, the north-east corner.
    pub max: DVec2,
}

impl Default for Rect {
    fn default() -> Self {
        Self::EMPTY
    }
}

impl Rect {
    /// The rectangle that contains no point; the identity of [`union`](Self::union).
    pub const EMPTY: Self = Self { min: DVec2::INFINITY, max: DVec2::NEG_INFINITY };
    /// The full range of longitude and latitude, in degrees.
    pub const WORLD: Self = Self::new(-180.0, -90.0, 180.0, 90.0);

    /// Creates a rectangle from its minimum and maximum coordinates.
    pub const fn new(west: f64, south: f64, east: f64, north: f64) -> Self {
        Self { min: DVec2::new(west, south), max: DVec2::new(east, north) }
    }

    /// Returns the bounding rectangle of `points`.
    pub fn from_points(points: impl IntoIterator<Item = DVec2>) -> Self {
        points.into_iter().fold(Self::EMPTY, Self::union_point)
    }

    /// Returns a rectangle in degrees that contains the spherical circle with the given `center`
    /// and angular `radius`. It may extend beyond the antimeridian and the poles.
    #[inline]
    pub fn from_circle(center: Location, radius: Angle) -> Self {
        let (center, arc) = (center.degrees(), radius.degrees());
        let max_latitude = center.y.abs() + arc;
        let half_width = if max_latitude < 90.0 {
            (arc / max_latitude.to_radians().cos()).min(180.0)
        } else {
            180.0
        };
        Self { min: center, max: center }.expanded(DVec2::new(half_width, arc))
    }

    /// Returns `true` if the rectangle contains no point.
    #[inline]
    pub fn is_empty(self) -> bool {
        !self.min.cmple(self.max).all()
    }

    /// Returns the width and the height.
    #[inline]
    pub fn size(self) -> DVec2 {
        self.max - self.min
    }

    /// Returns the centre.
    #[inline]
    pub fn center(self) -> DVec2 {
        (self.min + self.max) * 0.5
    }

    /// Interpolates from `min` to `max` by `fraction` on each axis.
    #[inline]
    pub fn lerp(self, fraction: DVec2) -> DVec2 {
        self.min + self.size() * fraction
    }

    /// Returns `true` if `point` is inside the rectangle or on its boundary.
    #[inline]
    pub fn contains(self, point: DVec2) -> bool {
        (self.min.cmple(point) & point.cmple(self.max)).all()
    }

    /// Returns `true` if all of `other` is inside the rectangle or on its boundary.
    #[inline]
    pub fn contains_rect(self, other: Self) -> bool {
        (self.min.cmple(other.min) & other.max.cmple(self.max)).all()
    }

    /// Returns `true` if the rectangles overlap or touch.
    #[inline]
    pub fn intersects(self, other: Self) -> bool {
        (self.min.cmple(other.max) & other.min.cmple(self.max)).all()
    }

    /// Returns the intersection with `other`, which may be empty.
    #[inline]
    pub fn intersection(self, other: Self) -> Self {
        Self { min: self.min.max(other.min), max: self.max.min(other.max) }
    }

    /// Returns the smallest rectangle that contains `self` and `other`.
    #[inline]
    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    /// Returns the smallest rectangle that contains `self` and `point`.
    #[inline]
    pub fn union_point(self, point: DVec2) -> Self {
        Self { min: self.min.min(point), max: self.max.max(point) }
    }

    /// Returns the rectangle enlarged by `margin` on every side.
    #[inline]
    pub fn expanded(self, margin: DVec2) -> Self {
        Self { min: self.min - margin, max: self.max + margin }
    }

    /// Returns the rectangle translated by `offset`.
    #[inline]
    pub fn translated(self, offset: DVec2) -> Self {
        Self { min: self.min + offset, max: self.max + offset }
    }
}
