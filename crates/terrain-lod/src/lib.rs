#![doc = include_str!("../README.md")]

mod band_culling;
mod blend;
mod budget;
mod color_relief;
mod compositor;
mod feather;
mod heights;
mod hillshade;
mod hysteresis;
mod lod_bias;
mod memory_source;
mod mesh;
mod mosaic;
mod patch;
mod patches;
mod quadtree;
mod query;
mod retry;
mod sample;
mod source;
mod terrain;
mod terrain_sources;
mod texture;
mod triangle_index;

pub use band_culling::Strips;
pub use budget::MemoryBudget;
pub use color_relief::HeightTint;
pub use memory_source::{HeightGrid, ImageGrid};
pub use patch::Patch;
pub use sample::Sample;
pub use source::{
    Grid, HeightSource, ImageryLayer, ImagerySource, LoadError, Mosaic, Source, SourceError,
};
pub use terrain::Terrain;
pub use terrain_sources::Stack;
pub use tile_cache::{Cancel, Pool};

// Re-exported so that a program can depend on this crate alone.
pub use draw_list;
pub use geo_math;
