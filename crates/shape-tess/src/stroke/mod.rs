//! Expands lines into triangles, with joins, caps and dashes.

mod dash;
mod mesh;
mod stroker;
mod width;

pub use dash::DashPattern;
pub use mesh::StrokeMesh;
pub use stroker::Stroker;
pub use width::StrokeExtent;
