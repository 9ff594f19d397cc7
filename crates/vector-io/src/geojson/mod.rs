//! Reads and writes GeoJSON.
//!
//! The reader is hand-written to parse in parallel into flat arrays, with no object per feature.

mod bbox;
mod members;
mod object;
mod read_buffer;
mod stream;
mod write;

#[cfg(feature = "geoarrow")]
pub(crate) use members::list_foreign_names;
pub(crate) use members::{RESERVED, discard_source_coordinates};
pub(crate) use object::{read_coordinates, read_crs, read_properties};
pub(crate) use stream::{read, read_file};
pub(crate) use write::{is_lossless, write};

/// The type of a GeoJSON file's top-level object.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum RootType {
    #[default]
    FeatureCollection,
    Feature,
    Geometry,
}
