//! Integration tests that read and write files through the public API.
#![cfg(feature = "all-formats")]

mod corrupt_input;
mod csv;
mod external_data;
mod flatgeobuf;
mod geoarrow;
mod geojson;
mod geopackage;
mod gpx;
mod interoperability;
mod kml;
mod legends;
mod lossless_convert;
mod lossless_save;
mod resource_limits;
mod save_edits;
mod shapefile;
mod shapefile_rings;
mod shapes;
mod source_paths;
mod styling;
mod support;
mod topojson;
mod writing;

#[test]
fn results_and_errors_are_send_and_sync() {
    fn assert_send_sync<T: Send + Sync>() {}
    use vector_io::{Dataset, FeatureShapes, ReadOptions, StyledShapes, VectorError};
    assert_send_sync::<(Dataset, FeatureShapes<'_>, ReadOptions, StyledShapes, VectorError)>();
}
