//! Helpers shared by the fuzz targets.

use std::path::PathBuf;
use std::{env, fs, io};

use vector_io::{Dataset, ReadOptions, VectorError, VectorFormat, WriteOptions};

/// Separates a fuzz input into a main file and its sidecar files.
const SEPARATOR: &[u8] = b"\n====\n";

/// Splits `input` and writes each part to the corresponding file in `names`, in the temporary
/// directory. Removes the files that get no part. Returns the path of the first file.
pub fn write_files(mut input: &[u8], names: &[&str]) -> PathBuf {
    let directory = env::temp_dir();
    for name in names {
        let path = directory.join(name);
        let end = input.windows(SEPARATOR.len()).position(|bytes| bytes == SEPARATOR);
        let part = &input[..end.unwrap_or(input.len())];
        let _ = fs::remove_file(&path);
        if !part.is_empty() {
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, part).unwrap();
        }
        input = input.get(part.len() + SEPARATOR.len()..).unwrap_or_default();
    }
    directory.join(names[0])
}

/// Asserts that an error message is one line, or that a dataset has valid coordinates and keeps its
/// feature count when written and read back.
pub fn check_vectors(result: Result<Dataset, VectorError>) {
    let dataset = match result {
        Ok(dataset) => dataset,
        Err(error) => return assert_eq!(error.to_string().lines().count(), 1),
    };
    let coordinates = dataset.geometries().coordinates();
    assert!(coordinates.iter().all(|[lon, lat]| lon.is_finite() && lat.abs() <= 90.0));
    if dataset.len() > 1000 || coordinates.len() > 10_000 {
        return;
    }
    let _ = dataset.to_collection(&Default::default(), &Default::default());
    let options = WriteOptions { preserve_geometry: true, ..WriteOptions::default() };
    for format in [VectorFormat::GeoJson, VectorFormat::GeoArrow] {
        let mut bytes = Vec::new();
        if dataset.write(&mut bytes, format, &options).is_ok() {
            let round_trip = vector_io::read(bytes, "round-trip", &ReadOptions::default()).unwrap();
            assert_eq!(round_trip.len(), dataset.len());
        }
    }
    if coordinates.len() < 50 {
        let _ = dataset.write(io::sink(), VectorFormat::GeoJson, &WriteOptions::default());
    }
}
