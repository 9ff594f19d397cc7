//! Transform decomposition and bounding box transformation.

use geo_math::glam::{DAffine3, DMat3, DQuat, DVec3};
use geo_math::{Aabb, Point};

/// A transform decomposed into components that animation tracks change independently.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pose {
    /// The translation, applied last.
    pub translation: DVec3,
    /// The rotation about `pivot`.
    pub rotation: DQuat,
    /// The scale factors along `scale_axes`, relative to `pivot`. Applied first.
    pub scale: DVec3,
    /// The orientation of the axes along which `scale` applies.
    pub scale_axes: DQuat,
    /// The fixed point of the rotation and the scale.
    pub pivot: DVec3,
}

impl Default for Pose {
    fn default() -> Self {
        let (zero, identity) = (DVec3::ZERO, DQuat::IDENTITY);
        Self {
            translation: zero,
            rotation: identity,
            scale: DVec3::ONE,
            scale_axes: identity,
            pivot: zero,
        }
    }
}

impl Pose {
    /// Composes the components into an affine transform.
    pub fn to_affine(&self) -> DAffine3 {
        let matrix3 = DMat3::from_quat(self.rotation * self.scale_axes)
            * DMat3::from_diagonal(self.scale)
            * DMat3::from_quat(self.scale_axes.inverse());
        DAffine3 { matrix3, translation: self.translation + self.pivot - matrix3 * self.pivot }
    }

    pub(crate) fn from_affine(transform: DAffine3) -> Self {
        let rotation_matrix = extract_rotation(transform.matrix3);
        let scale = (rotation_matrix.transpose() * transform.matrix3).diagonal();
        let rotation = DQuat::from_mat3(&rotation_matrix);
        Self { translation: transform.translation, rotation, scale, ..Self::default() }
    }
}

/// Returns `transform` rotated so that `z` points along `back` and `y` is closest to `up`.
/// Preserves the axis lengths.
pub(crate) fn orient_towards(transform: DAffine3, back: DVec3, up: DVec3) -> DAffine3 {
    let Some(z) = back.try_normalize() else { return transform };
    let (axes, x) = (transform.matrix3, up.cross(z).normalize_or(z.any_orthonormal_vector()));
    let [x, y, z] = [(x, axes.x_axis), (z.cross(x), axes.y_axis), (z, axes.z_axis)]
        .map(|(direction, axis)| direction * axis.length());
    DAffine3::from_cols(x, y, z, transform.translation)
}

/// Returns the rotation of `axes`, without scale, shear or reflection.
pub(crate) fn extract_rotation(axes: DMat3) -> DMat3 {
    let y = axes.y_axis.normalize_or(DVec3::Y);
    let z = axes.x_axis.cross(y).try_normalize().unwrap_or_else(|| y.any_orthonormal_vector());
    DMat3::from_cols(y.cross(z), y, z)
}

/// Returns the geometric mean of the scale factors of `transform`. Light and fog distances are
/// multiplied by this value.
pub fn mean_scale(transform: &DAffine3) -> f64 {
    transform.matrix3.determinant().abs().cbrt()
}

/// Tests all 12 components with one branch: a NaN or an infinity propagates to their sum.
#[inline]
pub(crate) fn is_finite(transform: &DAffine3) -> bool {
    let axes = &transform.matrix3;
    ((axes.x_axis + axes.y_axis) + (axes.z_axis + transform.translation)).element_sum().is_finite()
}

/// Returns the axis-aligned bounding box of `aabb` after `transform`.
#[inline]
pub(crate) fn transform_aabb(aabb: Aabb, transform: &DAffine3) -> Aabb {
    if aabb.is_empty() {
        return Aabb::EMPTY;
    }
    let center = transform.transform_point3(aabb.center().0);
    let half: DVec3 = transform.matrix3.abs() * ((aabb.max.0 - aabb.min.0) / 2.0);
    Aabb { min: Point(center - half), max: Point(center + half) }
}

/// Returns the distance from `pivot` to the farthest corner of `aabb`.
pub(crate) fn max_distance_from(aabb: Aabb, pivot: DVec3) -> f64 {
    (aabb.min.0 - pivot).abs().max((aabb.max.0 - pivot).abs()).length()
}
