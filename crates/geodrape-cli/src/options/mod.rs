//! Option groups that subcommands share.

mod camera;
mod ground;
mod models;
mod overlays;
mod reading;
mod scene;
mod styling;
pub(crate) mod values;

pub(crate) use camera::{CameraOptions, ImageOptions, check_eye};
pub(crate) use ground::TerrainOptions;
pub(crate) use reading::{CrsOption, InputOptions};
pub(crate) use scene::SceneOptions;
