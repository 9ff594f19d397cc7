#![doc = include_str!("../README.md")]

mod atlas;
mod backend;
mod custom;
mod gpu;
mod intermediate;
mod layouts;
mod meshes;
mod mipmaps;
mod models;
mod pick_pass;
mod readback;
mod recorder;
mod resource_cache;
mod sprites;
mod stats;
mod target;
mod terrain_pass;
mod tiles;
mod upload_buffer;

pub use backend::Backend;
pub use custom::{GpuRenderable, PassSetup};
pub use gpu::{Gpu, GpuError};
pub use pick_pass::PendingIds;
pub use stats::DrawStats;
pub use target::PassFormat;
pub use wgpu;

// Re-exported so that this crate can be a program's only dependency.
pub use draw_list;
pub use geo_math;
