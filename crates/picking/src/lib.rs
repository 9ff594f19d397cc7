#![doc = include_str!("../README.md")]

mod context;
mod hit;
mod id_buffer;
mod lasso;
mod mesh_hit;
mod picker;
mod pixel_footprint;
mod planar;
mod rect_subdivision;
mod region;
mod shape_hit;
mod sprite_hit;
mod stroke_hit;
mod tangent_plane;

pub use context::{Viewing, view_along};
pub use hit::{NearestVertex, Proximity, ShapeHit, ShapePick};
pub use id_buffer::{IdImage, IdTable};
pub use mesh_hit::Solid;
pub use picker::Picker;
pub use sprite_hit::Badge;

// Re-exported so that this crate can be a program's only dependency.
pub use draw_list;
pub use geo_math;
pub use shape_tess;
