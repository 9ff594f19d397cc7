//! Files that GDAL, GeoPandas and PyArrow generated from `plots.geojson`.

use serde_json::{Value as Json, json};
use vector_io::{Dataset, ReadOptions, VectorFormat};

use crate::support::*;

fn open_fixture(name: &str, layer: Option<&str>) -> Dataset {
    vector_io::open(
        get_fixture_path(name),
        &ReadOptions { layer: layer.map(Into::into), ..ReadOptions::default() },
    )
    .unwrap()
}

/// Returns the rings of each polygon, with RFC 7946 winding.
fn normalize_polygons(dataset: &Dataset) -> Vec<Vec<Vec<[f64; 2]>>> {
    let normalized = read(write_to_bytes(dataset, VectorFormat::GeoJson, false));
    let geometries = normalized.geometries();
    let parts = (0..normalized.len()).flat_map(|feature| geometries.get(feature).unwrap().parts());
    parts.map(|rings| rings.map(|ring| geometries.coordinates()[ring].to_vec()).collect()).collect()
}

#[test]
fn all_formats_give_same_features() {
    let original = open_fixture("plots.geojson", None);
    // The British grid's seven parameters are rounded differently from PROJ's, by about a centimetre.
    let files = [
        ("plots.gpkg.gz", Some("plots"), VectorFormat::GeoPackage, 0.0),
        ("plots.gpkg.gz", Some("grid"), VectorFormat::GeoPackage, 2e-7),
        ("plots.fgb", None, VectorFormat::FlatGeobuf, 0.0),
        ("plots-grid.zip", None, VectorFormat::Shapefile, 2e-7),
        ("plots-wkb-lz4.arrow", None, VectorFormat::GeoArrow, 0.0),
        ("plots-split-zstd.arrows", None, VectorFormat::GeoArrow, 1e-9),
    ];
    for (name, layer, format, tolerance_degrees) in files {
        let dataset = open_fixture(name, layer);
        assert_eq!(
            (dataset.format(), dataset.len(), dataset.notices()),
            (format, 2, &[][..]),
            "{name}"
        );
        let list_ring_lengths = |dataset| {
            normalize_polygons(dataset)
                .iter()
                .map(|rings| rings.iter().map(Vec::len).collect())
                .collect::<Vec<Vec<_>>>()
        };
        assert_eq!(list_ring_lengths(&dataset), list_ring_lengths(&original), "{name}");
        let flatten_coordinates =
            |dataset| normalize_polygons(dataset).concat().concat().into_flattened();
        for (actual, expected) in
            flatten_coordinates(&dataset).into_iter().zip(flatten_coordinates(&original))
        {
            assert!(
                (actual - expected).abs() <= tolerance_degrees,
                "{name}: {actual} is not {expected}"
            );
        }
        for feature in 0..2 {
            let mut expected = original.properties().to_json(feature);
            // GDAL writes a Shapefile's booleans as numbers.
            if format == VectorFormat::Shapefile {
                expected["open"] = json!(1 - feature);
            }
            let mut actual = dataset.properties().to_json(feature);
            // GDAL writes FlatGeobuf dates with a time.
            actual["since"] = Json::from(&actual["since"].as_str().unwrap()[..10]);
            assert_eq!(actual, expected, "{name}");
        }
    }
}
