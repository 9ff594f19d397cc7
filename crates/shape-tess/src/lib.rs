#![doc = include_str!("../README.md")]

mod cell_mesh;
mod clip;
mod collection;
mod error;
mod extrusion;
mod globe_mesh;
mod image_quad;
#[cfg(feature = "geo-traits")]
mod interop;
mod mesh_cache;
mod normalized;
mod offsets;
mod parallel;
mod ring_rules;
mod shape;
mod shape_type;
mod stroke;
mod style;
mod triangulate;
mod vertical_extent;
mod view;

pub use clip::{Clipped, Subpath, Window};
pub use collection::{
    BufferRanges, Change, Changes, DetachedShape, IdSpace, Revision, ShapeCollection, ShapeId,
    ShapeSummary, SharedCoordinates,
};
pub use error::{BulkError, ShapeError};
pub use extrusion::{ExtrudedLine, ExtrudedMesh, Extruder, WallEdge};
pub use globe_mesh::{GlobeMesh, GlobeMeshError, GlobeMeshOptions, GlobeMeshRanges};
pub use image_quad::ImageQuad;
#[cfg(feature = "geo-traits")]
pub use interop::GeometryView;
pub use normalized::PlanarGeometry;
pub use path_interp::PathType;
pub use ring_rules::{
    Antimeridian, EdgeInterpretation, Interior, RingRules, Winding, is_compact_across_antimeridian,
};
pub use shape::Shape;
pub use shape_type::{Dimension, ShapeType};
pub use stroke::{DashPattern, StrokeExtent, StrokeMesh, Stroker};
pub use style::{Cap, Fill, Hatch, Join, Marker, Stroke, Style, Width};
pub use triangulate::{FillRule, Mesh, ParseTessellatorError, Tessellator, Triangulator};
pub use vertical_extent::{Extrusion, VerticalLimit};
pub use view::{AltitudeMode, ShapeView};

// Re-exported so that a program needs no other dependency.
pub use geo_math;
pub use path_interp;

// Asserts at compile time that these types are `Send` and `Sync`.
const _: fn() = || {
    fn assert_send_sync<T: Send + Sync>() {}
    assert_send_sync::<(Shape, ShapeCollection, Clipped, Triangulator, BulkError)>();
};
