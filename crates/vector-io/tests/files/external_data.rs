//! Compares third-party files with the feature counts and bounds that GDAL and gpxpy report.

use std::path::PathBuf;

use vector_io::{Dataset, ReadOptions, ShapeOptions, StyleOptions, Value, VectorFormat};

use crate::support::*;

/// The path, feature count and bounds of each file.
const EXPECTED_FILES: [(&str, usize, [f64; 4]); 21] = [
    ("ne_110m_admin_0_countries.geojson", 177, [-180.0, -90.0, 180.0, 83.6451]),
    ("ne_110m_ocean.geojson", 2, [-180.0, -85.609, 180.0, 90.0]),
    ("ne_110m_geographic_lines.geojson", 6, [-180.0, -90.0, 180.0033, 90.0]),
    ("ne_110m_populated_places_simple.geojson", 243, [-175.2206, -41.3, 179.2166, 64.15]),
    ("ne_50m_antarctic_ice_shelves_polys.geojson", 64, [-180.0, -85.1922, 179.9999, -64.7679]),
    ("continental-div-trail.geojson", 1, [-113.9354, 31.4959, -105.6668, 48.9999]),
    ("colorado-glaciers.geojson", 134, [-107.99, 37.838, -105.61, 40.868]),
    ("countries-110m.topojson", 178, [-180.0, -85.609, 180.0, 83.6451]),
    ("countries-50m.topojson", 242, [-180.0, -89.999, 180.0, 83.5996]),
    ("shp/naturalearth_lowres.shp", 177, [-180.0, -90.0, 180.0, 83.6451]),
    ("shp/MethowSubBasin.shp", 29, [-120.0291, 48.4258, -119.8649, 48.5234]),
    ("shp/nybb_16a.zip", 5, [-74.2556, 40.4961, -73.7, 40.9155]),
    ("KML_Samples.kml", 27, [-122.086, 36.0795, 18.0, 52.0]),
    ("etna.kmz", 1, [14.6013, 37.4654, 15.3583, 37.919]),
    ("korita-zbevnica.gpx", 6, [14.004, 45.3678, 14.168, 45.4631]),
    ("Mojstrovka.gpx", 1, [13.7388, 46.4303, 13.7483, 46.4356]),
    ("route.gpx", 1, [13.7244, 45.2785, 13.7492, 45.2917]),
    ("countries.fgb", 179, [-180.0, -85.609, 180.0, 83.6451]),
    ("alldatatypes.fgb", 1, [0.0; 4]),
    ("unknown_feature_count.fgb", 1, [-69.9115, 18.4588, -69.906, 18.464]),
    ("airports.csv", 3376, [-176.646, 7.3672, 145.6214, 71.2854]),
];

fn open_external_file(name: &str) -> Dataset {
    let directory = std::env::var_os("GEODRAPE_TEST_DATA")
        .expect("GEODRAPE_TEST_DATA must name the test data directory");
    vector_io::open(PathBuf::from(directory).join("vector").join(name), &ReadOptions::default())
        .unwrap()
}

fn compute_total_area(dataset: &Dataset) -> f64 {
    dataset
        .shapes(&ShapeOptions::default())
        .measure()
        .unwrap()
        .iter()
        .map(|measurement| measurement.area)
        .sum()
}

#[test]
#[ignore = "needs GEODRAPE_TEST_DATA"]
fn external_files_match_reference_and_survive_conversion() {
    for (name, count, bounds) in EXPECTED_FILES {
        let dataset = open_external_file(name);
        assert_eq!(dataset.len(), count, "{name}");
        assert!(
            dataset
                .bounds()
                .unwrap()
                .iter()
                .zip(bounds)
                .all(|(actual, expected)| (actual - expected).abs() < 6e-5),
            "{name}"
        );
        dataset.to_collection(&ShapeOptions::default(), &StyleOptions::default()).unwrap();
        for format in [VectorFormat::GeoJson, VectorFormat::GeoArrow] {
            let converted = read(write_to_bytes(&dataset, format, false));
            assert_eq!(converted.len(), count, "{name}");
            // An overlay is written without its rotation.
            assert!(
                !dataset.overlays().is_empty()
                    || (compute_total_area(&converted) - compute_total_area(&dataset)).abs()
                        <= 1e-6 * compute_total_area(&dataset),
                "{name}"
            );
        }
    }
}

#[test]
#[ignore = "needs GEODRAPE_TEST_DATA"]
fn encodings_vertices_images_and_integer_types_are_preserved() {
    let countries = open_external_file("shp/naturalearth_lowres.shp");
    assert!(
        countries
            .properties()
            .column("name")
            .unwrap()
            .iter()
            .any(|(_, name)| name == Value::Text("Côte d'Ivoire"))
    );
    assert_eq!(open_external_file("korita-zbevnica.gpx").geometries().coordinates().len(), 871 + 2);
    assert!(
        open_external_file("etna.kmz").overlays()[0]
            .image
            .as_ref()
            .unwrap()
            .starts_with(b"\xff\xd8")
    );
    let types = open_external_file("alldatatypes.fgb").properties().to_json(0);
    assert_eq!((types["byte"].as_i64(), types["ulong"].as_u64()), (Some(-1), Some(u64::MAX)));
}

#[test]
#[ignore = "needs GEODRAPE_TEST_DATA"]
fn uncut_polygon_area_matches_cut_equivalent() {
    for name in [
        "split",
        "complex-split",
        "one-hole",
        "over-180",
        "north-pole",
        "south-pole",
        "latitude-band",
    ] {
        let uncut = open_external_file(&format!("antimeridian/{name}.geojson"));
        let cut = open_external_file(&format!("antimeridian/{name}.cut.geojson"));
        assert!(
            (compute_total_area(&uncut) / compute_total_area(&cut) - 1.0).abs() < 1e-7,
            "{name}"
        );
    }
}
