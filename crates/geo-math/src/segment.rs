//! Point-to-segment queries in two and three dimensions.

use std::ops::{Add, Mul, Sub};

use glam::{DVec2, DVec3};

/// A vector type with a dot product. Implemented for [`DVec2`] and [`DVec3`].
pub trait EuclideanVector:
    Copy + Add<Output = Self> + Sub<Output = Self> + Mul<f64, Output = Self>
{
    /// Returns the dot product with `other`.
    fn dot(self, other: Self) -> f64;
}

impl EuclideanVector for DVec2 {
    #[inline]
    fn dot(self, other: Self) -> f64 {
        DVec2::dot(self, other)
    }
}

impl EuclideanVector for DVec3 {
    #[inline]
    fn dot(self, other: Self) -> f64 {
        DVec3::dot(self, other)
    }
}

/// Returns the parameter of the point of `segment` that is nearest to `point`: 0 at its start and 1
/// at its end. Returns 0 for a segment of zero length.
#[inline]
pub fn nearest_segment_parameter<V: EuclideanVector>(point: V, segment: [V; 2]) -> f64 {
    let direction = segment[1] - segment[0];
    let length_squared = direction.dot(direction).max(f64::MIN_POSITIVE);
    ((point - segment[0]).dot(direction) / length_squared).clamp(0.0, 1.0)
}

/// Returns the point of `segment` that is nearest to `point`.
#[inline]
pub fn nearest_point_on_segment<V: EuclideanVector>(point: V, segment: [V; 2]) -> V {
    segment[0] + (segment[1] - segment[0]) * nearest_segment_parameter(point, segment)
}

/// Returns the Euclidean distance from `point` to `segment`, which may have zero length.
///
/// ```
/// use geo_math::{distance_to_segment, glam::DVec2};
///
/// let segment = [DVec2::ZERO, DVec2::new(10.0, 0.0)];
/// assert_eq!(distance_to_segment(DVec2::new(13.0, 4.0), segment), 5.0);
/// ```
#[inline]
pub fn distance_to_segment<V: EuclideanVector>(point: V, segment: [V; 2]) -> f64 {
    let offset = (point - segment[0])
        - (segment[1] - segment[0]) * nearest_segment_parameter(point, segment);
    offset.dot(offset).sqrt()
}
