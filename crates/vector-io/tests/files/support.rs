use std::path::{Path, PathBuf};

use serde_json::{Value as Json, json};
use vector_io::{Dataset, ReadOptions, VectorError, VectorFormat, WriteOptions};

pub(crate) fn try_read(bytes: impl AsRef<[u8]>) -> Result<Dataset, VectorError> {
    vector_io::read(bytes.as_ref(), "in", &ReadOptions::default())
}

#[track_caller]
pub(crate) fn read(bytes: impl AsRef<[u8]>) -> Dataset {
    try_read(bytes).unwrap()
}

#[track_caller]
pub(crate) fn get_read_error(bytes: impl AsRef<[u8]>) -> String {
    try_read(bytes).unwrap_err().to_string()
}

pub(crate) fn get_fixture_path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/files/data").join(name)
}

pub(crate) fn write_to_bytes(
    dataset: &Dataset,
    format: VectorFormat,
    preserve_geometry: bool,
) -> Vec<u8> {
    let mut bytes = Vec::new();
    dataset
        .write(&mut bytes, format, &WriteOptions { preserve_geometry, ..WriteOptions::default() })
        .unwrap();
    bytes
}

/// Returns the features of `dataset` as GeoJSON, without normalisation.
pub(crate) fn to_json_features(dataset: &Dataset) -> Json {
    serde_json::from_slice::<Json>(&write_to_bytes(dataset, VectorFormat::GeoJson, true)).unwrap()["features"]
        .take()
}

pub(crate) fn create_feature(geometry: Json, properties: Json) -> Json {
    json!({"type": "Feature", "properties": properties, "geometry": geometry})
}

pub(crate) fn create_collection(features: impl IntoIterator<Item = Json>) -> String {
    json!({"type": "FeatureCollection", "features": Json::from_iter(features)}).to_string()
}

pub(crate) fn create_point() -> Json {
    json!({"type": "Point", "coordinates": [10.0, 50.0]})
}

pub(crate) fn create_triangle() -> Json {
    json!({"type": "Polygon", "coordinates": [[[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 0.0]]]})
}

/// Returns a geometry of each type, including heights, empty geometries and nested collections.
pub(crate) fn create_all_geometries() -> Vec<Json> {
    let line = json!([[1.5, 2.0, 30.0], [3.0, 4.0, -5.25]]);
    let ring = create_triangle()["coordinates"][0].clone();
    let inner =
        json!({"type": "GeometryCollection", "geometries": [create_triangle(), create_point()]});
    vec![
        create_point(),
        json!({"type": "Point", "coordinates": []}),
        json!({"type": "MultiPoint", "coordinates": line}),
        json!({"type": "LineString", "coordinates": line}),
        json!({"type": "MultiLineString", "coordinates": [ring, ring]}),
        create_triangle(),
        json!({"type": "Polygon", "coordinates": []}),
        Json::Null,
        json!({"type": "MultiPolygon", "coordinates": [[ring, ring], [ring]]}),
        json!({"type": "GeometryCollection", "geometries": []}),
        json!({"type": "GeometryCollection", "geometries": [create_point(), inner, create_point()]}),
    ]
}

pub(crate) fn decompress_fixture(name: &str) -> Vec<u8> {
    let mut bytes = Vec::new();
    let file = std::fs::File::open(get_fixture_path(name)).unwrap();
    std::io::copy(&mut flate2::read::GzDecoder::new(file), &mut bytes).unwrap();
    bytes
}
