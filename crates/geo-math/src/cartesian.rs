use std::ops::{Add, Deref, Div, Mul, Neg, Sub};

use glam::DVec3;

/// A Cartesian point, in metres. Points can be subtracted, but not added:
///
/// ```compile_fail
/// let _ = geo_math::Point::ORIGIN + geo_math::Point::ORIGIN;
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(transparent)]
pub struct Point(pub DVec3);

/// A Cartesian displacement or direction.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(transparent)]
pub struct Vector(pub DVec3);

impl Point {
    /// The origin of the coordinate system.
    pub const ORIGIN: Self = Self(DVec3::ZERO);

    /// Creates a point from its coordinates.
    pub const fn new(x: f64, y: f64, z: f64) -> Self {
        Self(DVec3::new(x, y, z))
    }

    /// Returns the Euclidean distance to `other`.
    #[inline]
    pub fn distance(self, other: Self) -> f64 {
        self.0.distance(other.0)
    }

    /// Interpolates linearly, from `self` at a `fraction` of 0 to `other` at 1.
    #[inline]
    pub fn lerp(self, other: Self, fraction: f64) -> Self {
        self + (other - self) * fraction
    }
}

impl Vector {
    /// The zero vector.
    pub const ZERO: Self = Self(DVec3::ZERO);

    /// Creates a vector from its components.
    pub const fn new(x: f64, y: f64, z: f64) -> Self {
        Self(DVec3::new(x, y, z))
    }

    /// Returns the dot product with `other`.
    #[inline]
    pub fn dot(self, other: Self) -> f64 {
        self.0.dot(other.0)
    }

    /// Returns the right-handed cross product with `other`.
    #[inline]
    pub fn cross(self, other: Self) -> Self {
        Self(self.0.cross(other.0))
    }

    /// Returns the Euclidean length.
    #[inline]
    pub fn length(self) -> f64 {
        self.0.length()
    }

    /// Returns the unit vector in the same direction, or zero if the length is zero or not finite.
    #[inline]
    pub fn normalize_or_zero(self) -> Self {
        Self(self.0.normalize_or_zero())
    }
}

macro_rules! impl_operator {
    ($name:ident $method:ident: $left:ident, $right:ident => $output:ident) => {
        impl $name<$right> for $left {
            type Output = $output;
            #[inline]
            fn $method(self, other: $right) -> $output {
                $output(self.0.$method(other.0))
            }
        }
    };
}

impl_operator!(Sub sub: Point, Point => Vector);
impl_operator!(Add add: Point, Vector => Point);
impl_operator!(Sub sub: Point, Vector => Point);
impl_operator!(Add add: Vector, Vector => Vector);
impl_operator!(Sub sub: Vector, Vector => Vector);

impl Mul<f64> for Vector {
    type Output = Self;
    #[inline]
    fn mul(self, factor: f64) -> Self {
        Self(self.0 * factor)
    }
}

impl Div<f64> for Vector {
    type Output = Self;
    #[inline]
    fn div(self, divisor: f64) -> Self {
        Self(self.0 / divisor)
    }
}

impl Neg for Vector {
    type Output = Self;
    #[inline]
    fn neg(self) -> Self {
        Self(-self.0)
    }
}

impl Deref for Point {
    type Target = DVec3;
    fn deref(&self) -> &DVec3 {
        &self.0
    }
}

impl Deref for Vector {
    type Target = DVec3;
    fn deref(&self) -> &DVec3 {
        &self.0
    }
}
