#![doc = include_str!("../README.md")]

mod background_task;
mod context;
mod derived_file;
mod encoding;
mod error;
mod fetcher;
mod files;
mod inputs;
mod open;
mod options;
mod pyramid;
mod raster;
mod sample_transform;
mod source_spec;
mod tiles;
mod truncation;
mod xml;

pub use error::{RasterError, RasterErrorKind};
pub use open::{is_raster, open};
pub use options::{Progress, ReadOptions};
pub use raster::{Raster, RasterData, RasterInfo, RasterKind, VerticalDatum};

// Re-exported so that this crate can be a program's only dependency.
pub use geo_math;
pub use resource_io;
pub use terrain_lod;

const _: () = {
    const fn assert_send_sync<T: Send + Sync>() {}
    assert_send_sync::<(Raster, ReadOptions, RasterError)>();
};
