use std::ops::Mul;

use glam::{DQuat, EulerRot};

use crate::{Angle, Point, Vector};

/// A 3D rotation, stored as a unit quaternion, so that it never scales.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Rotation(DQuat);

/// The attitude of a body in an east-north-up frame. With all angles zero, the body is level and
/// faces north along `y`.
///
/// The rotations apply in the order heading, pitch, roll.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(default, deny_unknown_fields))]
pub struct EulerAngles {
    /// The rotation about the up axis, clockwise from north when viewed from above.
    pub heading: Angle,
    /// The rotation about the body's right axis. A positive pitch raises the nose.
    pub pitch: Angle,
    /// The rotation about the body's forward axis. A positive roll lowers the right side.
    pub roll: Angle,
}

impl Rotation {
    /// The identity rotation.
    pub const IDENTITY: Self = Self(DQuat::IDENTITY);

    /// Creates a rotation by normalising `quaternion`. Returns `None` if it is zero or not finite.
    pub fn from_quaternion(quaternion: DQuat) -> Option<Self> {
        glam::DVec4::from(quaternion).try_normalize().map(|unit| Self(DQuat::from_vec4(unit)))
    }

    /// Creates a right-handed rotation by `angle` about `axis`. Returns `None` if `axis` is zero or
    /// an input is not finite.
    pub fn from_axis_angle(axis: Vector, angle: Angle) -> Option<Self> {
        let (sin, cos) = (angle / 2.0).sin_cos();
        Self::from_quaternion(DQuat::from_vec4((axis.try_normalize()? * sin).extend(cos)))
    }

    /// Creates a rotation from a heading, a pitch and a roll. Returns `None` if an angle is not
    /// finite.
    pub fn from_euler(EulerAngles { heading, pitch, roll }: EulerAngles) -> Option<Self> {
        Self::from_quaternion(DQuat::from_euler(
            EulerRot::ZXY,
            -heading.radians(),
            pitch.radians(),
            roll.radians(),
        ))
    }

    /// Creates the shortest-arc rotation from direction `from` to direction `to`. Returns `None` if
    /// either is zero.
    pub fn from_arc(from: Vector, to: Vector) -> Option<Self> {
        Some(Self(DQuat::from_rotation_arc(from.try_normalize()?, to.try_normalize()?)))
    }

    /// Returns the unit quaternion.
    pub const fn to_quaternion(self) -> DQuat {
        self.0
    }

    /// Returns the unit axis and the angle, from 0 to 180 degrees.
    pub fn to_axis_angle(self) -> (Vector, Angle) {
        let imaginary = self.0.xyz() * self.0.w.signum();
        let angle = 2.0 * imaginary.length().atan2(self.0.w.abs());
        (Vector(imaginary.normalize_or(glam::DVec3::X)), Angle::from_radians(angle))
    }

    /// Returns the Euler angles, with the pitch in -90..=90 degrees.
    pub fn to_euler(self) -> EulerAngles {
        let (yaw, pitch, roll) = self.0.to_euler(EulerRot::ZXY);
        let [heading, pitch, roll] = [-yaw, pitch, roll].map(Angle::from_radians);
        EulerAngles { heading, pitch, roll }
    }

    /// Returns the inverse rotation.
    pub fn inverse(self) -> Self {
        Self(self.0.conjugate())
    }

    /// Interpolates along the shortest arc, from `self` at a `fraction` of 0 to `other` at 1.
    pub fn slerp(self, other: Self, fraction: f64) -> Self {
        Self(self.0.slerp(other.0, fraction).normalize())
    }

    /// Rotates `point` about `pivot`.
    pub fn rotate_about(self, pivot: Point, point: Point) -> Point {
        pivot + self * (point - pivot)
    }
}

/// Composes two rotations. The right operand is applied first.
impl Mul for Rotation {
    type Output = Self;
    fn mul(self, first: Self) -> Self {
        Self((self.0 * first.0).normalize())
    }
}

impl Mul<Vector> for Rotation {
    type Output = Vector;
    #[inline]
    fn mul(self, vector: Vector) -> Vector {
        Vector(self.0 * vector.0)
    }
}
