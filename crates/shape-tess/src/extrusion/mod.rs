//! Shapes with an altitude or a vertical extent, and their meshes in Earth-centred coordinates.

mod extruder;
mod mesh;
mod sloped;

pub use extruder::Extruder;
pub use mesh::{ExtrudedLine, ExtrudedMesh, WallEdge};
