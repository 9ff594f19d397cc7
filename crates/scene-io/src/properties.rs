//! Texture, shininess, transform and light conversions shared by VRML and Inventor.

use geo_math::glam::{Affine2, DAffine3, DMat3, DQuat, DVec2, DVec3, Vec2};
use geo_math::{Angle, Color, Image};
use scene_graph::{Light, LightKind, Pose, Texture, Wrap};

use crate::error::Result;
use crate::syntax::Element;
use crate::texture_image::TextureImage;

/// Decodes the `image` field of `element`, whose rows are ordered bottom to top.
pub(crate) fn decode_inline_image(element: &Element) -> Result<Option<TextureImage>> {
    let [width, height, channels, ref pixels @ ..] = *element.numbers("image") else {
        return Ok(None);
    };
    let [width, height, channels] = [width, height, channels].map(|count| count as u32);
    if width == 0 || height == 0 {
        return Ok(None);
    }
    if u64::from(width) * u64::from(height) > pixels.len() as u64 || !(1..=4).contains(&channels) {
        return Err(element.invalid(format!(
            "has an invalid image: size {width}x{height}, {channels} channel(s), {} pixel(s)",
            pixels.len()
        )));
    }
    let image = Image::from_fn(width, height, |x, y| {
        let pixel = pixels[(height - 1 - y) as usize * width as usize + x as usize];
        match (channels, (pixel as i64 as u32).to_be_bytes()) {
            (1, [.., grey]) => Color::rgb(grey, grey, grey),
            (2, [.., grey, alpha]) => Color::rgba(grey, grey, grey, alpha),
            (3, [_, r, g, b]) => Color::rgb(r, g, b),
            (_, rgba) => rgba.into(),
        }
    });
    Ok(Some(TextureImage {
        texture: Texture::new(image),
        has_color: channels > 2,
        has_alpha: channels % 2 == 0,
    }))
}

/// Returns `texture` with wrap modes from `repeats` and with `transform`, which is defined for
/// texture coordinates whose `t` axis points up.
pub(crate) fn configure_texture(
    texture: Texture,
    repeats: [bool; 2],
    transform: Affine2,
) -> Texture {
    let flip = Affine2::from_translation(Vec2::Y) * Affine2::from_scale(Vec2::new(1.0, -1.0));
    let wrap = repeats.map(|repeats| if repeats { Wrap::Repeat } else { Wrap::Clamp });
    texture.with_wrap(wrap).with_transform(flip * transform * flip)
}

/// Returns the translation, rotation, scale and centre of a texture transform as four matrices.
/// `scale` is the name of the scale field.
pub(crate) fn texture_transform_factors(element: &Element, scale: &str) -> [Affine2; 4] {
    let pair = |field, default| DVec2::from(element.tuple(field, [default; 2])).as_vec2();
    [
        Affine2::from_translation(pair("translation", 0.0)),
        Affine2::from_angle(element.number("rotation", 0.0) as f32),
        Affine2::from_scale(pair(scale, 1.0)),
        Affine2::from_translation(pair("center", 0.0)),
    ]
}

/// Converts `shininess`, from 0 to 1, to a specular exponent.
pub(crate) fn specular_exponent(shininess: f64) -> f64 {
    (shininess * 128.0).max(1.0)
}

pub(crate) fn read_pose(element: &Element, scale: &str) -> Pose {
    Pose {
        translation: element.vector("translation", DVec3::ZERO),
        rotation: element.rotation("rotation"),
        scale: element.vector(scale, DVec3::ONE),
        scale_axes: element.rotation("scaleOrientation"),
        pivot: element.vector("center", DVec3::ZERO),
    }
}

/// Returns the rotation that points a light along `direction`.
pub(crate) fn rotation_toward(direction: DVec3) -> DQuat {
    DQuat::from_rotation_arc(DVec3::NEG_Z, direction.normalize_or(DVec3::NEG_Z))
}

/// Returns the light that `element` defines and its transform, or `None` if it is off. `location`
/// is the default position.
pub(crate) fn read_light(element: &Element, location: DVec3) -> Option<(Light, DAffine3)> {
    let outer = element.number("cutOffAngle", std::f64::consts::FRAC_PI_4);
    let inner = element.number("beamWidth", outer).min(outer);
    let kind = match &*element.kind {
        "DirectionalLight" => LightKind::Directional,
        "PointLight" => LightKind::Point,
        _ => {
            LightKind::Spot { inner: Angle::from_radians(inner), outer: Angle::from_radians(outer) }
        }
    };
    let color = element
        .color("color", 1.0)
        .map(|channel| channel * element.number("intensity", 1.0) as f32);
    let matrix3 = DMat3::from_quat(rotation_toward(element.vector("direction", DVec3::NEG_Z)));
    let transform = DAffine3 { matrix3, translation: element.vector("location", location) };
    element.flag("on", true).then_some((Light::new(kind, color), transform))
}
