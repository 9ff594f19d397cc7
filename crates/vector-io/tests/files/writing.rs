use std::fs;

use serde_json::{Value as Json, json};
use vector_io::{ReadOptions, VectorFormat, WriteOptions};

use crate::support::*;

fn normalize_geometry(geometry: Json) -> Json {
    to_json_features(&read(write_to_bytes(
        &read(geometry.to_string()),
        VectorFormat::GeoJson,
        false,
    )))[0]["geometry"]
        .take()
}

#[test]
fn rings_are_closed_and_follow_right_hand_rule() {
    let original = json!({"type": "Polygon", "coordinates": [[[0, 0, 1], [0, 9, 2], [9, 0, 3]], [[1, 1, 0], [2, 1, 0], [1, 2, 0], [1, 1, 0]]]});
    let outer = json!([[0.0, 0.0, 1.0], [9.0, 0.0, 3.0], [0.0, 9.0, 2.0], [0.0, 0.0, 1.0]]);
    let hole = json!([[1.0, 1.0, 0.0], [1.0, 2.0, 0.0], [2.0, 1.0, 0.0], [1.0, 1.0, 0.0]]);
    assert_eq!(normalize_geometry(original)["coordinates"], json!([outer, hole]));
}

#[test]
fn antimeridian_cut_interpolates_line_heights() {
    let cut = normalize_geometry(
        json!({"type": "LineString", "coordinates": [[170, 0, 100], [-150, 0, 500]]}),
    );
    let pieces = json!([
        [[170.0, 0.0, 100.0], [180.0, 0.0, 200.0]],
        [[-180.0, 0.0, 200.0], [-150.0, 0.0, 500.0]]
    ]);
    assert_eq!(cut, json!({"type": "MultiLineString", "coordinates": pieces}));
}

#[test]
fn save_preserves_input_and_existing_output_on_error() {
    let directory = tempfile::tempdir().unwrap();
    let [input, output] = ["in.geojson", "out.geojson"].map(|name| directory.path().join(name));
    let antipodes = create_feature(
        json!({"type": "LineString", "coordinates": [[0, 0], [180, 0]]}),
        json!({"path": "great-circle"}),
    );
    fs::write(&input, antipodes.to_string()).unwrap();
    fs::write(&output, "earlier").unwrap();
    let dataset = vector_io::open(&input, &ReadOptions::default()).unwrap();
    assert!(dataset.save(&output, &WriteOptions::default()).is_err());
    assert_eq!(fs::read(&output).unwrap(), b"earlier");

    let preserving_options = WriteOptions { preserve_geometry: true, ..WriteOptions::default() };
    let error =
        dataset.save(directory.path().join("./in.geojson"), &preserving_options).unwrap_err();
    assert!(error.to_string().contains("--replace-input"));
    assert_eq!(fs::read_to_string(&input).unwrap(), antipodes.to_string());
    dataset.save(&input, &WriteOptions { replace_input: true, ..preserving_options }).unwrap();
    assert!(fs::read_to_string(&input).unwrap().contains("FeatureCollection"));
    assert_eq!(fs::read_dir(&directory).unwrap().count(), 2);
}

/// RFC 7946, section 3.1.6.
#[test]
fn cut_ring_is_closed_with_interpolated_heights() {
    let ring = json!([[170, 0, 1], [190, 0, 20], [190, 9, 300], [170, 9, 4000], [170, 0, 1]]);
    let cut = normalize_geometry(json!({"type": "Polygon", "coordinates": [ring]}));
    assert_eq!(cut["type"], "MultiPolygon");
    for piece in cut["coordinates"].as_array().unwrap() {
        let ring = piece[0].as_array().unwrap();
        assert_eq!(ring.first(), ring.last());
        let on_cut = Vec::from_iter(
            ring[1..].iter().filter(|position| position[0] == 180.0 || position[0] == -180.0),
        );
        assert_eq!(on_cut.len(), 2);
        assert!(
            on_cut
                .iter()
                .all(|position| position[2] == if position[1] == 0.0 { 10.5 } else { 2150.0 }),
            "{cut}"
        );
    }
}

/// RFC 7946, section 7.1.
#[test]
fn forbidden_members_require_preserve_geometry() {
    let mut inner = create_feature(create_point(), json!({}));
    inner["coordinates"] = json!([1, 2]);
    let original =
        json!({"type": "FeatureCollection", "properties": {"a": 1}, "features": [inner]});
    let dataset = read(original.to_string());
    let parse_json = |bytes: &[u8]| serde_json::from_slice::<Json>(bytes).unwrap();
    assert_eq!(parse_json(&write_to_bytes(&dataset, VectorFormat::GeoJson, true)), original);
    let mut bytes = Vec::new();
    let notices =
        dataset.write(&mut bytes, VectorFormat::GeoJson, &WriteOptions::default()).unwrap();
    assert_eq!(
        parse_json(&bytes),
        parse_json(create_collection([create_feature(create_point(), json!({}))]).as_bytes())
    );
    assert!(notices[0].contains(r#"left out "properties", "coordinates""#), "{notices:?}");
}

/// RFC 7946, section 3.2.
#[test]
fn id_is_written_as_number_or_string() {
    let id = |id: Json| {
        to_json_features(&read(json!({"id": id, "geometry": null}).to_string()))[0]["id"].take()
    };
    assert_eq!(
        [json!(u64::MAX), json!(true), json!([1])].map(id),
        [json!(u64::MAX), json!("true"), json!("[1]")]
    );
}

#[test]
fn io_error_kind_is_preserved() {
    let error = read(create_point().to_string()).write(
        &mut [0; 4][..],
        VectorFormat::GeoJson,
        &WriteOptions::default(),
    );
    assert_eq!(error.unwrap_err().io_kind(), Some(std::io::ErrorKind::WriteZero));
}
