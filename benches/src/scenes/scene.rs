//! A scene's description, as `cargo xtask scenes` writes it.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use geodrape::{Angle, Location, LookAt, Meters};
use serde::{Deserialize, Deserializer};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Scene {
    #[serde(deserialize_with = "deserialize_cameras")]
    pub(crate) cameras: Vec<LookAt>,
    pub(crate) flat: bool,
    pub(crate) outline: Option<Outline>,
    pub(crate) line_width: Option<f64>,
    pub(crate) motion: Option<Motion>,
    pub(crate) edit: Option<Edit>,
    pub(crate) pick: Option<Pick>,
}

#[derive(Deserialize)]
pub(crate) struct Outline {
    pub(crate) width: f64,
    pub(crate) color: String,
}

#[derive(Deserialize)]
pub(crate) struct Motion {
    pub(crate) radius: f64,
    pub(crate) step: f64,
    pub(crate) frames: u32,
}

/// An edit that moves the last feature, which is magenta.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Edit {
    pub(crate) step_lon: f64,
}

/// The feature expected at the center of the first camera's image.
#[derive(Deserialize)]
pub(crate) struct Pick {
    pub(crate) id: usize,
}

impl Scene {
    pub(crate) fn from_cameras(cameras: Vec<LookAt>) -> Self {
        Self { cameras, ..Self::default() }
    }

    pub(crate) fn read(path: &Path) -> Result<Self> {
        let text =
            std::fs::read(path).with_context(|| format!("cannot read scene {}", path.display()))?;
        let scene: Self = serde_json::from_slice(&text)?;
        ensure!(!scene.cameras.is_empty(), "{} has no cameras", path.display());
        Ok(scene)
    }
}

fn deserialize_cameras<'a, D: Deserializer<'a>>(deserializer: D) -> Result<Vec<LookAt>, D::Error> {
    #[derive(Deserialize)]
    struct Camera {
        lon: f64,
        lat: f64,
        height: f64,
        range: f64,
        tilt: f64,
        heading: f64,
        fov: f64,
    }
    let look_at = |Camera { lon, lat, height, range, tilt, heading, fov }| LookAt {
        height: Some(Meters(height)),
        fov: Angle::from_degrees(fov),
        ..LookAt::new(Location::clamped(lon, lat), Meters(range))
            .with_heading(heading)
            .with_tilt(tilt)
    };
    Ok(Vec::deserialize(deserializer)?.into_iter().map(look_at).collect())
}
