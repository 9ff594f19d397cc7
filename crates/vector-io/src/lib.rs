#![doc = include_str!("../README.md")]

// Entry points for reading, and the data model.
#[cfg(feature = "archives")]
mod archive;
mod dataset;
mod error;
mod format;
mod geometry;
pub mod limits;
mod message;
mod omitted_metadata;
mod open;
mod properties;
mod read_context;
mod table;
mod vertex_arrays;
mod wgs84;

// Format readers and writers.
#[cfg(feature = "csv")]
mod csv;
mod flatgeobuf;
#[cfg(feature = "geoarrow")]
mod geoarrow;
mod geojson;
#[cfg(feature = "geopackage")]
mod geopackage;
#[cfg(feature = "gpx")]
mod gpx;
#[cfg(feature = "kml")]
mod kml;
#[cfg(feature = "shapefile")]
mod shapefile;
mod topojson;

// Encodings shared by several formats.
mod bytes;
mod decimal;
mod exact_decimal;
mod flatbuffer;
mod json;
#[cfg(any(feature = "csv", feature = "gpx", feature = "kml", feature = "shapefile"))]
mod text;
#[cfg(any(feature = "csv", feature = "geoarrow", feature = "geopackage"))]
mod wkb;
#[cfg(any(feature = "csv", feature = "geoarrow"))]
mod wkt;
#[cfg(any(feature = "gpx", feature = "kml"))]
mod xml;

// Conversion of features to styled shapes.
mod collection;
mod color_map;
mod restyle;
mod shape_properties;
mod shapes;
mod styling;
mod volume;

// Writing.
mod apply_edits;
mod rfc7946;
mod save;

pub use collection::{FeatureMap, StyledShapes};
pub use color_map::{ColorScale, Legend};
pub use dataset::{Dataset, DatasetLayer, GroundOverlay};
pub use error::{ErrorKind, ErrorLocation, VectorError};
pub use format::VectorFormat;
pub use geo_math::ReferenceSystem;
pub use geometry::{Geometries, Geometry, GeometryKind};
pub use open::{ReadOptions, open, read};
pub use properties::{Column, Properties, Value};
pub use save::WriteOptions;
pub use shape_tess::Antimeridian;
pub use shapes::{FeatureShapes, Measurement, ShapeOptions};
pub use styling::{ColorSource, StyleOptions};
pub use volume::Volume;

// Re-exported so that a program can depend on this crate alone.
pub use geo_math;
pub use serde_json;
pub use shape_tess;
