//! Converts interpolator values to the keyframe values of the target field.

use scene_graph::Channel;

use crate::properties::{rotation_toward, specular_exponent};
use crate::syntax::{Element, axis_angle_to_quat};

/// Returns the channel for `field` of `target`, and the converted `values` of the first `key_count`
/// keys. Returns `None` if the field cannot be animated.
pub(super) fn convert_keyframes(
    target: &Element,
    field: &str,
    key_count: usize,
    values: &[f64],
) -> Option<(Channel, Vec<f64>)> {
    let first = |width: usize| values.iter().take(key_count * width).copied();
    let unconverted = |channel, width| (channel, first(width).collect());
    let rotations = || {
        values
            .as_chunks()
            .0
            .iter()
            .take(key_count)
            .flat_map(|&value| axis_angle_to_quat(value).to_array())
    };
    let is_light = target.kind.ends_with("Light");
    Some(match (&*target.kind, field) {
        ("Transform", "translation")
        | ("Viewpoint", "position")
        | ("PointLight" | "SpotLight", "location") => unconverted(Channel::Translation, 3),
        ("Transform", "rotation") | ("Viewpoint", "orientation") => {
            (Channel::Rotation, rotations().collect())
        }
        ("Transform", "scaleOrientation") => (Channel::ScaleAxes, rotations().collect()),
        ("Transform", "scale") => unconverted(Channel::Scale, 3),
        ("Transform", "center") => unconverted(Channel::Pivot, 3),
        ("Viewpoint", "fieldOfView") => unconverted(Channel::FieldOfView, 1),
        ("Material", "diffuseColor") => unconverted(Channel::Color, 3),
        ("Material", "emissiveColor") => unconverted(Channel::Emissive, 3),
        ("Material", "specularColor") => unconverted(Channel::Specular, 3),
        ("Material", "shininess") => {
            (Channel::Shininess, first(1).map(specular_exponent).collect())
        }
        ("Material", "transparency") => {
            (Channel::Opacity, first(1).map(|transparency| 1.0 - transparency).collect())
        }
        ("Fog", "color") => unconverted(Channel::FogColor, 3),
        ("Fog", "visibilityRange") => unconverted(Channel::FogVisibility, 1),
        (_, "direction") if is_light => {
            let directions = values.as_chunks::<3>().0.iter().take(key_count);
            (
                Channel::Rotation,
                directions
                    .flat_map(|&direction| rotation_toward(direction.into()).to_array())
                    .collect(),
            )
        }
        (_, "color") if is_light => {
            let intensity = target.number("intensity", 1.0);
            (Channel::LightColor, first(3).map(|channel| channel * intensity).collect())
        }
        (_, "intensity") if is_light => {
            let color = target.tuple("color", [1.0; 3]);
            (
                Channel::LightColor,
                first(1).flat_map(|intensity| color.map(|channel| channel * intensity)).collect(),
            )
        }
        _ => return None,
    })
}
