#![doc = include_str!("../README.md")]

mod bounding_volume;
mod cache;
mod id;
mod invalidation;
mod loader;
mod select;
mod shared_cache;
mod size;
mod xyz;

pub use bounding_volume::TileBoundingVolume;
pub use cache::Cache;
pub use id::TileId;
pub use invalidation::{Ledger, TileEntry};
pub use loader::{Cancel, Loader};
pub use select::{GUTTER, Selection, TileMetrics, TileSurface};
pub use shared_cache::{Pool, Shelf};
pub use size::TileSize;
pub use xyz::XyzTile;

// Re-exported so that a program can depend on this crate alone.
pub use geo_math;
