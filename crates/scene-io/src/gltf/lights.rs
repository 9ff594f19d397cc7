//! Converts the lights of `KHR_lights_punctual`, whose intensities are in lux and candela.

use std::f64::consts::FRAC_PI_4;

use geo_math::{Angle, Point, SeaLevel};
use scene_graph::{Light, LightKind, Node, mean_scale};

use super::data::get_item;
use super::materials::linear_to_srgb;
use super::{Builder, schema};
use crate::error::Result;

/// The intensity of the headlight that approximates environment lighting.
const FILL_INTENSITY: f32 = 0.45;

impl Builder<'_> {
    /// Adds the lights to the scene. As automatic exposure, all are scaled so that the illuminance
    /// at the model's centre is at most 1 lux.
    pub(super) fn add_lights(&mut self) -> Result<()> {
        let mut lights = Vec::new();
        for (source, id) in self.root.nodes.iter().zip(&self.node_ids) {
            let index = source.extensions.as_ref().and_then(|extensions| extensions.punctual.light);
            let Some((index, id)) = index.zip(*id) else { continue };
            let light = get_item(&self.root.extensions.punctual.lights, index, "light")?;
            match parse_light_kind(light) {
                Some(kind) => {
                    lights.push((id, light, kind, light.intensity.unwrap_or(1.0).max(0.0)))
                }
                None => self.reader.skip(format!("lights of the type `{}`", light.kind)),
            }
        }
        if lights.is_empty() {
            return Ok(());
        }
        let (scene, root) = (&mut self.model.scene, self.model.root);
        scene.update(&SeaLevel::default());
        let (bounds, mut lux) = (scene.bounds(root)?, 0.0);
        for &(id, _, kind, intensity) in &lights {
            // A light near the centre is still distant from the surfaces, so clamp the distance.
            let distance = bounds.center().distance(Point(scene.world_transform(id)?.translation));
            let distance = distance.max(bounds.min.distance(bounds.max) / 4.0);
            lux += intensity / if kind == LightKind::Directional { 1.0 } else { distance.powi(2) };
        }
        for (id, source, kind, intensity) in lights.into_iter().filter(|light| light.3 > 0.0) {
            let (intensity, color) = (intensity / lux.max(1.0), source.color.unwrap_or([1.0; 3]));
            let mut light =
                Light { scope: Some(root), ..Light::new(kind, color.map(linear_to_srgb)) };
            if kind == LightKind::Directional {
                light.color = color.map(|channel| linear_to_srgb(channel * intensity as f32));
            } else {
                // A node's scale does not affect its light. Inverse-square falloff in linear light
                // is approximately inverse-linear in sRGB.
                let unit = mean_scale(&scene.world_transform(id)?);
                light.attenuation = [0.0, unit / intensity.sqrt(), 0.0];
                light.range = source.range.map_or(f64::INFINITY, |range| range / unit);
            }
            scene.edit(id, |node| node.light = Some(light))?;
        }
        scene.add(
            Some(root),
            Node::default().with_light(Light::new(LightKind::Headlight, [FILL_INTENSITY; 3])),
        )?;
        Ok(())
    }
}

fn parse_light_kind(light: &schema::Light) -> Option<LightKind> {
    Some(match &*light.kind {
        "directional" => LightKind::Directional,
        "point" => LightKind::Point,
        "spot" => LightKind::Spot {
            inner: Angle::from_radians(light.spot.inner_cone_angle),
            outer: Angle::from_radians(light.spot.outer_cone_angle.unwrap_or(FRAC_PI_4)),
        },
        _ => return None,
    })
}
