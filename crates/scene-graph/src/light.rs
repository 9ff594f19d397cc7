//! Light sources.

use draw_list::WorldLight;
use geo_math::glam::DAffine3;
use geo_math::{Angle, Point, Vector};

use crate::NodeId;
use crate::transform::mean_scale;

/// A light at its node's origin, directed along `-z`.
///
/// It illuminates the descendants of its node's parent. Shapes outside the scope of every light get
/// a headlight.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Light {
    /// The type of light source.
    pub kind: LightKind,
    /// The sRGB colour, from 0 to 1, multiplied by the intensity.
    pub color: [f32; 3],
    /// The coefficients `[a, b, c]`: at distance `d`, the intensity is divided by `max(1, a + b*d +
    /// c*d*d)`.
    pub attenuation: [f64; 3],
    /// The maximum illuminated distance. Like `attenuation`, it uses the node's local units.
    pub range: f64,
    /// The root of the illuminated subtree. `None` uses the parent of the light's node.
    pub scope: Option<NodeId>,
}

/// The type of a light source.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum LightKind {
    /// Uniform light from all directions. Ignores range and attenuation.
    Ambient,
    /// Directional light from behind the viewer, with an ambient term.
    Headlight,
    /// Parallel light from an infinitely distant source.
    Directional,
    /// Light emitted from the origin in all directions.
    Point,
    /// Light emitted from the origin within a cone.
    Spot {
        /// The angle from the axis at which the falloff starts.
        inner: Angle,
        /// The angle from the axis at which the intensity reaches zero.
        outer: Angle,
    },
}

impl Light {
    /// Creates a light with no attenuation and infinite range.
    pub fn new(kind: LightKind, color: [f32; 3]) -> Self {
        Self { kind, color, attenuation: [1.0, 0.0, 0.0], range: f64::INFINITY, scope: None }
    }

    pub(crate) fn create_lamp(&self, world: &DAffine3) -> WorldLight {
        let scale = mean_scale(world);
        WorldLight {
            color: self.color,
            position: (self.kind != LightKind::Directional).then_some(Point(world.translation)),
            direction: Vector(-world.matrix3.z_axis).normalize_or_zero(),
            cone: match self.kind {
                LightKind::Spot { inner, outer } => Some([inner, outer]),
                _ => None,
            },
            attenuation: [0, 1, 2]
                .map(|power| (self.attenuation[power] / scale.powi(power as i32)) as f32),
            range: ((self.range * scale) as f32).min(f32::MAX),
        }
    }
}
