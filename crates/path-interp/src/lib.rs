#![doc = include_str!("../README.md")]

mod clip;
mod densify;
mod edge;
mod flatten;
mod geodesy;
mod integrals;
mod path;
mod unwrapped;

pub use clip::{
    ClippedSegment, clip_ring, cut_line, cut_ring, intersects_wrapped, is_seam_edge,
    split_at_antimeridian, winding,
};
pub use densify::DensifyError;
pub use edge::Edge;
pub use flatten::{Curve, CurveSegment, flatten};
pub use geodesy::Geodesy;
pub use path::{ParsePathTypeError, PathType};
pub use unwrapped::{is_along_pole, unwrap_longitude};

// Re-exported so that this crate can be a program's only dependency.
pub use geo_math;
