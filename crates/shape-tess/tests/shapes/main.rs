//! The tests of shape-tess, in one program so that they link once.

mod antimeridian;
mod borders;
mod cases;
mod collection;
mod detail;
mod globe_mesh;
#[cfg(any(feature = "geo-traits", feature = "mint"))]
mod interop;
mod planar;
mod properties;
mod ring_rules;
mod shape_types;
mod support;
