use proptest::prelude::*;
use serde_json::{Value as Json, json};
use vector_io::{ErrorKind, ReadOptions, Value};

use crate::support::*;

#[test]
fn round_trip_preserves_features() {
    let properties =
        json!({"a": 1, "b": 1.0, "c": "x\n\"é", "d": null, "e": [1, {"f": true}], "g": u64::MAX});
    let mut input: Vec<_> = create_all_geometries()
        .into_iter()
        .map(|geometry| create_feature(geometry, properties.clone()))
        .collect();
    input[0]["id"] = json!("first");
    input[2]["id"] = json!(7);
    input[3]["tippecanoe"] = json!({"minzoom": 3});
    input[4]["properties"] = json!({"only here": false});
    assert_eq!(to_json_features(&read(create_collection(input.clone()))), Json::from(input));
}

#[test]
fn encodings_and_sequences_give_same_features() {
    let [a, b] = [create_point(), create_triangle()]
        .map(|geometry| create_feature(geometry, json!({"n": "é"})));
    let compact = create_collection([a.clone(), b.clone()]);
    let mut sorted: Json = serde_json::from_str(&compact).unwrap();
    sorted.sort_all_objects();
    let utf16: Vec<u8> =
        format!("\u{feff}{compact}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let texts = [
        format!("\u{feff}{compact}"),
        format!("{sorted:#}").replace('\n', "\r\n"),
        format!("{a}\r\n\r\n{b}\n"),
        format!("\x1e{a}\n\x1e{b}\n"),
        format!("[{a},{b}]"),
        format!("{}\n{}", create_collection([a.clone()]), create_collection([b.clone()])),
    ];
    for bytes in texts.map(String::into_bytes).into_iter().chain([utf16]) {
        assert_eq!(to_json_features(&read(bytes)), json!([a, b]));
    }
    assert_eq!(
        to_json_features(&read(create_triangle().to_string())),
        json!([create_feature(create_triangle(), json!({}))])
    );
    assert!(read(create_collection([])).is_empty());
}

/// Covers a file of several read buffers, a feature larger than one buffer, and property values
/// that resemble the start of a feature.
#[test]
fn large_file_is_independent_of_chunk_boundaries() {
    let nested_features = json!([{"type": "Feature"}, create_feature(create_point(), json!({})), create_feature(create_point(), json!({}))]);
    let long_line =
        json!({"type": "LineString", "coordinates": vec![[1.123456789, 2.123456789]; 180_000]});
    let input: Vec<_> = (0..14_000)
        .map(|index| {
            let geometry = if index == 9_000 { long_line.clone() } else { create_all_geometries().swap_remove(index % 11) };
            create_feature(geometry, json!({"n": index, format!("k{}", index % 300): nested_features, "t": "},{\"type\":\"Feature\"}"}))
        })
        .collect();
    let file = tempfile::NamedTempFile::new().unwrap();
    let thread_pool = rayon::ThreadPoolBuilder::new().num_threads(5).build().unwrap();
    let lines: String = input.iter().map(|feature| format!("{feature}\n")).collect();
    for text in [create_collection(input.clone()), lines] {
        std::fs::write(&file, &text).unwrap();
        let from_file =
            thread_pool.install(|| vector_io::open(&file, &ReadOptions::default())).unwrap();
        assert!(to_json_features(&from_file).as_array() == Some(&input));
        assert!(
            thread_pool.install(|| read(&text)).geometries().coordinates()
                == from_file.geometries().coordinates()
        );
        std::fs::write(&file, text.replace("\"n\":13000", "\"n\":?")).unwrap();
        let error =
            thread_pool.install(|| vector_io::open(&file, &ReadOptions::default())).unwrap_err();
        assert_eq!(error.location().feature, Some(13_000));
    }
}

#[test]
fn errors_include_location_and_cause() {
    let text = "{\"features\": [\n{\"geometry\": null},\n{\"geometry\": {\"type\": \"Point\", \"coordinates\": [1, \"2\"]}}]}";
    assert_eq!(
        get_read_error(text),
        "in: line 3, column 51, feature 1: expected a number, found '\"'"
    );
    assert!(
        get_read_error(r#"{"type": "Circle", "coordinates": [1, 2]}"#)
            .contains("\"Circle\" is not a type")
    );
    assert!(get_read_error(r#"{"name": "settings"}"#).contains("not GeoJSON"));
    assert_eq!(get_read_error(" \n"), "in: the file is empty");
    let deep = format!(r#"{{"properties": {{"a": {}"#, "[".repeat(100_000));
    assert_eq!(try_read(deep).unwrap_err().kind(), ErrorKind::TooLarge);
    let deep = r#"{"type": "GeometryCollection", "geometries": ["#.repeat(100_000);
    assert_eq!(try_read(deep).unwrap_err().kind(), ErrorKind::TooLarge);
}

#[test]
fn out_of_range_coordinates_suggest_option() {
    let create_point_at = |x: f64, y: f64| json!({"type": "Point", "coordinates": [x, y]});
    let read_with = |geometry: &Json, options| {
        vector_io::read(geometry.to_string().into_bytes(), "in", &options).unwrap()
    };
    assert!(get_read_error(create_point_at(35.7, 139.7).to_string()).contains("--swap-axes"));
    let swapped = read_with(
        &create_point_at(35.7, 139.7),
        ReadOptions { swap_axes: true, ..ReadOptions::default() },
    );
    assert_eq!(swapped.geometries().coordinates(), [[139.7, 35.7]]);

    // A quarter of the way round Web Mercator's equator.
    let mut projected = create_point_at(6_378_137.0 * std::f64::consts::FRAC_PI_2, 0.0);
    assert!(get_read_error(projected.to_string()).contains("--crs"));
    let create_options =
        |code: &str| ReadOptions { crs: code.parse().ok(), ..ReadOptions::default() };
    assert!(
        (read_with(&projected, create_options("EPSG:3857")).geometries().coordinates()[0][0]
            - 90.0)
            .abs()
            < 1e-9
    );
    projected["crs"] =
        json!({"type": "name", "properties": {"name": "urn:ogc:def:crs:EPSG::3857"}});
    let declared = read_with(&projected, create_options("EPSG:32633"));
    assert!((declared.geometries().coordinates()[0][0] - 90.0).abs() < 1e-9);
    assert!(declared.notices()[0].contains("--crs was not used"));
}

proptest! {
    #[test]
    fn number_parsing_matches_standard_library(text in "-?(0|[1-9][0-9]{0,20})\\.[0-9]{1,22}([eE][-+]?[0-9]{1,2})?|-?[1-9][0-9]?\\.[0-9]{1,15}") {
        let dataset = read(format!(r#"{{"geometry": null, "properties": {{"n": {text}}}}}"#));
        prop_assert_eq!(dataset.properties().columns()[0].get(0), Some(Value::Float(text.parse().unwrap())));
    }
}

#[test]
fn inner_collection_members_are_reported_once() {
    let inner = json!([{"type": "FeatureCollection", "name": "a", "features": [create_point()]}]);
    let notices = read(inner.to_string()).notices().to_vec();
    assert_eq!(notices, [r#"in: left out the member "name" of inner collections"#]);
}

/// RFC 7946, sections 1.2 and 6.1.
#[test]
fn leading_foreign_members_with_topojson_names_are_accepted() {
    let input = create_feature(create_point(), json!({}));
    let document =
        json!({"objects": 1, "arcs": 2, "type": "FeatureCollection", "features": [input]});
    assert_eq!(to_json_features(&read(document.to_string())), json!([input]));
    let single_feature =
        json!({"objects": 1, "type": "Feature", "properties": {}, "geometry": create_point()});
    assert_eq!(to_json_features(&read(single_feature.to_string())), json!([single_feature]));
}

#[test]
fn collection_without_features_is_rejected() {
    let misspelt = json!({"type": "FeatureCollection", "Features": [create_feature(create_point(), json!({}))]});
    for text in [misspelt.to_string(), json!([misspelt]).to_string()] {
        assert!(get_read_error(text).ends_with(r#"a FeatureCollection has no "features""#));
    }
}

#[test]
fn mixed_crs_is_rejected() {
    let create_feature_with_crs = |crs: &str| {
        let mut feature = create_feature(create_point(), json!({}));
        feature["crs"] = json!({"type": "name", "properties": {"name": crs}});
        feature
    };
    assert_eq!(
        read(create_collection(["EPSG:4326", "OGC:CRS84"].map(create_feature_with_crs))).len(),
        2
    );
    let rows = "wkt\nSRID=4326;POINT(1 2)\nSRID=3857;POINT(1 2)".to_owned();
    for text in [create_collection(["EPSG:4326", "EPSG:3857"].map(create_feature_with_crs)), rows] {
        assert!(get_read_error(text).contains("both EPSG:3857 and EPSG:4326"));
    }
}

#[test]
fn geometry_members_stay_with_their_geometry_across_threads() {
    let create_marked_feature = |index: usize| {
        let marked = json!({"type": "Point", "note": index, "coordinates": [1.0, 2.0]});
        create_feature(
            json!({"type": "GeometryCollection", "geometries": [create_point(), marked]}),
            json!({}),
        )
    };
    let input = Vec::from_iter((0..4000).map(create_marked_feature));
    let thread_pool = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
    let dataset = thread_pool.install(|| read(create_collection(input.clone())));
    assert!(to_json_features(&dataset).as_array() == Some(&input));
}
