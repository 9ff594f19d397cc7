//! Keyframe tracks and their interpolation.

use std::f64::consts::PI;
use std::sync::Arc;

use geo_math::glam::{DQuat, DVec3};
use smallvec::SmallVec;

use crate::NodeId;

/// The property that a track animates, which determines the number of components per value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Channel {
    /// The node's translation: 3 components.
    Translation,
    /// The node's rotation: a quaternion as x, y, z, w.
    Rotation,
    /// The node's scale: 3 components.
    Scale,
    /// The orientation of the scale axes: a quaternion as x, y, z, w.
    ScaleAxes,
    /// The fixed point of rotation and scale: 3 components.
    Pivot,
    /// The morph weights: one component per morph target.
    Weights,
    /// The index of the active morph target: 1 component. A fractional index blends two adjacent
    /// targets. Targets with position offsets and targets with only normal offsets are selected
    /// independently.
    Target,
    /// The material's base colour: RGB.
    Color,
    /// The material's emissive colour: RGB.
    Emissive,
    /// The material's specular colour: RGB.
    Specular,
    /// The material's shininess: 1 component.
    Shininess,
    /// The material's opacity: 1 component.
    Opacity,
    /// The field of view of a perspective camera in radians: 1 component.
    FieldOfView,
    /// The fog colour: RGB.
    FogColor,
    /// The fog visibility distance: 1 component.
    FogVisibility,
    /// The light colour: RGB.
    LightColor,
    /// The index of a switch's visible child: 1 component. A negative index hides all children.
    ActiveChild,
}

/// The interpolation between consecutive keyframes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Interpolation {
    /// Holds each value until the next keyframe.
    Step,
    /// Linear interpolation. Rotations use spherical interpolation along the shortest arc.
    Linear,
    /// Linear interpolation in HSV, along the shortest hue arc. For colour channels only.
    Hue,
    /// Cosine easing, with zero velocity at each keyframe.
    EaseInOut,
    /// A cubic Hermite spline. Each keyframe has an in-tangent, a value and an out-tangent.
    Cubic,
}

/// The keyframes of one property of one node.
#[derive(Clone, Debug, PartialEq)]
pub struct Track {
    /// The animated node. The track has no effect once the node is removed.
    pub node: NodeId,
    /// The animated property.
    pub channel: Channel,
    /// The interpolation between keyframes. Times outside the keyframe range clamp to the first or
    /// last value.
    pub interpolation: Interpolation,
    /// The keyframe times in seconds from the start of the animation, in non-decreasing order.
    pub times: Arc<[f64]>,
    /// The components of all keyframes, concatenated.
    pub values: Arc<[f64]>,
}

impl Track {
    /// Returns the number of components per value, or `None` if `values` has an invalid length.
    fn component_count(&self) -> Option<usize> {
        let values =
            self.times.len() * if self.interpolation == Interpolation::Cubic { 3 } else { 1 };
        let component_count = match self.channel {
            Channel::Rotation | Channel::ScaleAxes => 4,
            Channel::Target | Channel::Opacity | Channel::ActiveChild => 1,
            Channel::Shininess | Channel::FieldOfView | Channel::FogVisibility => 1,
            Channel::Weights => self.values.len().checked_div(values)?,
            _ => 3,
        };
        (component_count * values == self.values.len() && !self.values.is_empty())
            .then_some(component_count)
    }

    /// Returns `true` if `times` is non-decreasing, all numbers are finite, and the length of
    /// `values` matches the times, channel and interpolation.
    pub fn is_valid(&self) -> bool {
        let mut numbers = self.times.iter().chain(self.values.iter());
        self.component_count().is_some()
            && self.times.is_sorted()
            && numbers.all(|number| number.is_finite())
    }

    /// Returns the track remapped by the piecewise linear `time_map`, whose entries are `[new_time,
    /// track_time]` in ascending `new_time`. Returns `None` if `values` has an invalid length or
    /// the interpolation is cubic.
    pub fn retime(&self, time_map: &[[f64; 2]]) -> Option<Self> {
        let component_count =
            self.component_count().filter(|_| self.interpolation != Interpolation::Cubic)?;
        let (mut times, mut values) = (Vec::new(), Vec::new());
        for (index, &[start, from]) in time_map.iter().enumerate() {
            times.push(start);
            values.extend(self.sample(from)?);
            let [end, to] = time_map.get(index + 1).copied().unwrap_or([start, from]);
            let keys = self.times.iter().zip(self.values.chunks(component_count));
            let mut crossed_keys =
                Vec::from_iter(keys.filter(|key| (key.0 - from) * (to - key.0) > 0.0));
            if to < from {
                crossed_keys.reverse();
            }
            for (key, value) in crossed_keys {
                times.push((start + (end - start) * (key - from) / (to - from)).min(end));
                values.extend(value);
            }
        }
        Some(Self { times: times.into(), values: values.into(), ..*self })
    }

    pub(crate) fn sample(&self, time: f64) -> Option<SmallVec<f64, 4>> {
        let (component_count, next) =
            (self.component_count()?, self.times.partition_point(|&key| key <= time));
        let (from, to) = (next.saturating_sub(1), next.min(self.times.len() - 1));
        let span = self.times[to] - self.times[from];
        let t = if span > 0.0 { (time - self.times[from]) / span } else { 0.0 };
        let row = |index: usize| &self.values[index * component_count..][..component_count];
        let t = match self.interpolation {
            Interpolation::Step => 0.0,
            Interpolation::Hue if component_count == 3 => {
                let [from, to] = [from, to].map(|key| DVec3::from_slice(row(key)));
                return Some(SmallVec::inline(lerp_hsv(from, to, t).to_array()));
            }
            Interpolation::Linear | Interpolation::Hue => t,
            Interpolation::EaseInOut => (1.0 - (t * PI).cos()) / 2.0,
            Interpolation::Cubic => {
                let (s, r) = (t, 1.0 - t);
                let terms = [
                    (from * 3 + 1, r * r * (1.0 + 2.0 * s)),
                    (from * 3 + 2, r * r * s * span),
                    (to * 3, -s * s * r * span),
                    (to * 3 + 1, s * s * (1.0 + 2.0 * r)),
                ];
                let sum = |component| {
                    terms.iter().map(|&(key, weight)| row(key)[component] * weight).sum()
                };
                return Some((0..component_count).map(sum).collect());
            }
        };
        Some(match self.channel {
            Channel::Rotation | Channel::ScaleAxes => to_unit_quaternion(row(from))
                .slerp(to_unit_quaternion(row(to)), t)
                .to_array()
                .into(),
            _ => row(from).iter().zip(row(to)).map(|(a, b)| a + (b - a) * t).collect(),
        })
    }
}

pub(crate) fn to_unit_quaternion(components: &[f64]) -> DQuat {
    let rotation = DQuat::from_slice(components);
    if rotation.length_squared().is_normal() { rotation.normalize() } else { DQuat::IDENTITY }
}

/// Interpolates two RGB colours in HSV. Grey uses the other colour's hue; black uses its hue and
/// saturation.
fn lerp_hsv(from: DVec3, to: DVec3, t: f64) -> DVec3 {
    let [from, to] = [from, to].map(|color| {
        let (value, max_channel) = (color.max_element(), color.max_position());
        let chroma = value - color.min_element();
        let hue = 2.0 * max_channel as f64
            + (color[(max_channel + 1) % 3] - color[(max_channel + 2) % 3]) / chroma;
        DVec3::new(hue, chroma / value, value)
    });
    let replace_nan = |own: DVec3, other: DVec3| {
        DVec3::select(
            own.is_nan_mask(),
            DVec3::select(other.is_nan_mask(), DVec3::ZERO, other),
            own,
        )
    };
    let (from, mut to) = (replace_nan(from, to), replace_nan(to, from));
    to.x -= 6.0 * ((to.x - from.x) / 6.0).round();
    let DVec3 { x: hue, y: saturation, z: value } = from.lerp(to, t);
    DVec3::new(5.0, 3.0, 1.0).map(|offset| {
        let phase = (offset + hue).rem_euclid(6.0);
        value * (1.0 - saturation * phase.min(4.0 - phase).clamp(0.0, 1.0))
    })
}
