#![doc = include_str!("../README.md")]
#![cfg_attr(
    not(all(feature = "gltf", feature = "inventor", feature = "vrml")),
    allow(
        dead_code,
        unused_imports,
        unused_mut,
        unused_variables,
        unreachable_code,
        reason = "the formats share helpers"
    )
)]

mod error;
mod format;
#[cfg(feature = "gltf")]
mod gltf;
#[cfg(feature = "inventor")]
mod inventor;
mod link;
#[cfg(any(feature = "inventor", feature = "vrml"))]
mod mesh_builder;
mod model;
mod open;
mod options;
#[cfg(any(feature = "inventor", feature = "vrml"))]
mod properties;
mod reader;
#[cfg(any(feature = "inventor", feature = "vrml"))]
mod syntax;
#[cfg(any(feature = "inventor", feature = "vrml"))]
mod text_mesh;
mod texture_image;
mod texture_loader;
#[cfg(feature = "vrml")]
mod vrml;

pub use error::ModelError;
pub use format::ModelFormat;
pub use model::Model;
pub use options::{Limits, ReadOptions};

// Re-exported so that this crate can be a program's only dependency.
pub use scene_graph;
