//! Corrupt input produces an error or a valid dataset, and never a panic.

use std::fs;

use proptest::prelude::*;
use serde_json::json;
use vector_io::{ErrorKind, ReadOptions, ShapeOptions, StyleOptions, VectorFormat, WriteOptions};

use crate::{csv, gpx, kml, support::*, topojson};

fn load_samples() -> Vec<Vec<u8>> {
    let mixed = create_collection(
        create_all_geometries()
            .into_iter()
            .map(|geometry| create_feature(geometry, json!({"a": [1], "radius": 5}))),
    );
    let plots = fs::read(get_fixture_path("plots.geojson")).unwrap();
    let mut samples = vec![
        write_to_bytes(&read(&mixed), VectorFormat::GeoArrow, true),
        write_to_bytes(&read(&plots), VectorFormat::GeoArrow, true),
        plots,
    ];
    samples.extend(
        ["plots.fgb", "plots-grid.zip", "plots-wkb-lz4.arrow"]
            .map(|name| fs::read(get_fixture_path(name)).unwrap()),
    );
    samples.extend(
        [&mixed, topojson::ADJACENT_POLYGONS, kml::KML, gpx::GPX, csv::STANDARD_CSV, csv::WKT_CSV]
            .map(Vec::from),
    );
    samples.push(fs::read(get_fixture_path("plots-split-zstd.arrows")).unwrap());
    samples.extend([
        decompress_fixture("mixed.arrows.gz"),
        fs::read(get_fixture_path("bound.arrows")).unwrap(),
    ]);
    samples
}

fn assert_valid_or_error(result: Result<vector_io::Dataset, vector_io::VectorError>) {
    match result {
        Ok(dataset) => {
            assert!(
                dataset
                    .geometries()
                    .coordinates()
                    .iter()
                    .all(|[lon, lat]| lon.is_finite() && lat.abs() <= 90.0)
            );
            let _ = dataset.to_collection(&ShapeOptions::default(), &StyleOptions::default());
            for format in [VectorFormat::GeoJson, VectorFormat::GeoArrow] {
                let _ = dataset.write(std::io::sink(), format, &WriteOptions::default());
            }
        }
        Err(error) => assert_eq!(error.to_string().lines().count(), 1),
    }
}

#[test]
fn truncated_file_is_rejected() {
    let samples = load_samples();
    // CSV and Arrow streams have no terminator, so truncation may be undetectable.
    let (terminated, unterminated) = samples.split_at(10);
    for (index, sample) in terminated.iter().enumerate() {
        for length in 0..sample.trim_ascii_end().len() {
            assert!(try_read(&sample[..length]).is_err(), "sample {index} at {length}");
        }
    }
    for sample in unterminated {
        (0..sample.len()).for_each(|length| assert_valid_or_error(try_read(&sample[..length])));
    }
}

fn generate_mutations() -> impl Strategy<Value = Vec<(prop::sample::Index, u8)>> {
    let byte =
        prop_oneof![any::<u8>(), prop::sample::select(&b"\0\x01\x7f\x80\xff[]{}<>\",-9"[..])];
    prop::collection::vec((any::<prop::sample::Index>(), byte), 1..4)
}

fn apply_mutations(mut bytes: Vec<u8>, mutations: &[(prop::sample::Index, u8)]) -> Vec<u8> {
    mutations.iter().for_each(|(index, byte)| *index.get_mut(&mut bytes) = *byte);
    bytes
}

proptest! {
    #[test]
    fn corrupt_bytes_do_not_panic(mutations in generate_mutations()) {
        load_samples().into_iter().for_each(|sample| assert_valid_or_error(try_read(apply_mutations(sample, &mutations))));
    }

    #[test]
    fn corrupt_shapefile_or_geopackage_does_not_panic(mutations in generate_mutations(), extension_index in 0..4usize) {
        let directory = tempfile::tempdir().unwrap();
        zip::ZipArchive::new(fs::File::open(get_fixture_path("plots-grid.zip")).unwrap()).unwrap().extract(&directory).unwrap();
        let path = directory.path().join("survey/plots.SHP");
        let corrupt_path = path.with_extension(["SHP", "SHX", "DBF", "PRJ"][extension_index]);
        fs::write(&corrupt_path, apply_mutations(fs::read(&corrupt_path).unwrap(), &mutations)).unwrap();
        assert_valid_or_error(vector_io::open(path, &ReadOptions::default()));

        assert_valid_or_error(try_read(apply_mutations(decompress_fixture("plots.gpkg.gz"), &mutations)));
    }
}

#[test]
fn oversized_zip_entry_is_rejected_before_extraction() {
    let mut zip = fs::read(get_fixture_path("plots-grid.zip")).unwrap();
    let entry = zip.windows(4).position(|magic| magic == b"PK\x01\x02").unwrap();
    zip[entry + 24..entry + 28].copy_from_slice(&0xf000_0000u32.to_le_bytes());
    assert_eq!(try_read(zip).unwrap_err().kind(), ErrorKind::TooLarge);
}
