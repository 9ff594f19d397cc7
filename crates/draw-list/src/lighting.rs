//! Lights and fog for models.

use geo_math::{Angle, Point, Vector, View};

/// The lights and fog that apply to a model. Colours are sRGB, where 1 is full intensity; greater
/// values are allowed.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Lighting {
    /// The ambient light colour.
    pub ambient: [f32; 3],
    /// The light sources. Only the first [`MAX_LIGHTS`](Self::MAX_LIGHTS) are used.
    pub lights: Vec<WorldLight>,
    /// The distance fog, if any.
    pub fog: Option<Fog>,
}

impl Lighting {
    /// The maximum number of lights per model.
    pub const MAX_LIGHTS: usize = 8;

    /// Returns the default lighting for `view`: ambient light, a key light from the upper left
    /// behind the camera, and a weak fill light from the right.
    pub fn studio(view: &View) -> Self {
        let mut lighting = Self::default();
        lighting.set_studio(view);
        lighting
    }

    /// Sets `self` to [`studio`](Self::studio) lighting for `view`, reusing its allocation.
    pub fn set_studio(&mut self, view: &View) {
        let create_light = |right: f64, up: f64, forward: f64, intensity: f32| {
            let direction = view.right() * right + view.up() * up + view.forward() * forward;
            WorldLight::directional(direction, [intensity; 3])
        };
        self.lights.clear();
        self.lights
            .extend([create_light(0.45, -0.6, 1.0, 0.68), create_light(-1.0, 0.1, 0.5, 0.18)]);
        (self.ambient, self.fog) = ([0.34; 3], None);
    }
}

/// A light source in world space.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct WorldLight {
    /// The colour multiplied by the intensity.
    pub color: [f32; 3],
    /// The position, or `None` for a directional light.
    pub position: Option<Point>,
    /// The direction in which the light travels, for a directional light or a spotlight.
    pub direction: Vector,
    /// A spotlight's inner and outer cone angles from `direction`, between which the intensity
    /// falls to 0.
    pub cone: Option<[Angle; 2]>,
    /// The coefficients `[a, b, c]`. At distance `d`, the intensity is divided by `max(1, a + b*d +
    /// c*d*d)`.
    pub attenuation: [f32; 3],
    /// The maximum distance at which the light has an effect.
    pub range: f32,
}

impl WorldLight {
    /// Creates a directional light of `color` that travels along `direction`.
    pub fn directional(direction: Vector, color: [f32; 3]) -> Self {
        let attenuation = [1.0, 0.0, 0.0];
        Self { color, position: None, direction, cone: None, attenuation, range: f32::MAX }
    }
}

/// Distance fog.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fog {
    /// The fog colour in sRGB, from 0 to 1.
    pub color: [f32; 3],
    /// The distance at which the fog is fully opaque.
    pub visibility: f64,
    /// Whether the falloff is exponential rather than linear.
    pub is_exponential: bool,
}
