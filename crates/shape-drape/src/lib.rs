#![doc = include_str!("../README.md")]

mod batch_builder;
mod change_tracker;
mod draper;
mod layer;
mod polar;
mod provider;
mod surface;
mod texture_mapping;
mod tile_state;
mod tile_stroker;
mod tile_tessellator;
mod tile_transform;
mod tile_validity;
mod width_error;

pub use draper::{Draper, FrameOptions, Pace};
pub use layer::DrapeLayer;
pub use provider::TileProvider;
pub use surface::{EllipsoidSurface, Surface, SurfacePatch};
pub use texture_mapping::{HatchCache, TextureMapping};

// Re-exported so that this crate can be a program's only dependency.
pub use draw_list;
pub use geo_math;
pub use shape_tess;
pub use tile_cache;

/// Returns a random revision. Counted ones would collide between drapers that share a back end.
fn generate_revision() -> u64 {
    use std::hash::{BuildHasher, RandomState};
    RandomState::new().hash_one(0u8)
}
