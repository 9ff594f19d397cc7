//! Screen-space overlays. They belong to the image, not the world, so each is drawn once a frame.

mod layout;
mod model;
mod panels;
mod widgets;

pub(crate) use self::layout::{CachedOverlay, update_overlays};
pub use self::model::{Corner, Legend, Overlays, ScreenThing};
