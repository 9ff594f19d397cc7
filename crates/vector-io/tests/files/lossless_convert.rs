//! Conversion keeps every face, layer name, digit and per-vertex value.

use std::fs;

use proptest::prelude::*;
use serde_json::{Value as Json, json};
use vector_io::{Dataset, Value, VectorFormat};

use crate::support::*;

/// Returns the features of `dataset` after a default conversion to GeoJSON.
fn convert(dataset: &Dataset) -> Json {
    to_json_features(&read(write_to_bytes(dataset, VectorFormat::GeoJson, false)))
}

fn convert_feature(kind: &str, coordinates: Json, properties: Json) -> Json {
    let geometry = json!({"type": kind, "coordinates": coordinates});
    convert(&read(create_feature(geometry, properties).to_string()))[0].take()
}

fn to_geojson_text(dataset: &Dataset) -> String {
    String::from_utf8(write_to_bytes(dataset, VectorFormat::GeoJson, false)).unwrap()
}

fn parse_polygons(coordinates: &Json) -> Vec<Vec<Vec<[f64; 3]>>> {
    serde_json::from_value(coordinates.clone()).unwrap()
}

#[test]
fn house_keeps_floor_roof_and_wall() {
    let dataset = read(fs::read(get_fixture_path("house.geojson")).unwrap());
    let mut expected = parse_polygons(&to_json_features(&dataset)[0]["geometry"]["coordinates"]);
    // The floor is clockwise, which RFC 7946 forbids.
    expected[0][0].reverse();
    for format in [VectorFormat::GeoJson, VectorFormat::GeoArrow] {
        let converted = to_json_features(&read(write_to_bytes(&dataset, format, false)));
        assert_eq!(parse_polygons(&converted[0]["geometry"]["coordinates"]), expected);
    }
}

#[test]
fn walls_keep_their_vertices_and_their_order() {
    let (a, b, c) = ([10.1, 45.3], [10.100_3, 45.300_7], [10.100_9, 45.302_1]);
    let at = |[lon, lat]: [f64; 2], height: f64| [lon, lat, height];
    let bent = [10.101, 45.3];
    for ring in [
        vec![at(a, 0.0), at(c, 0.0), at(c, 9.0), at(b, 12.0), at(a, 9.0)],
        vec![at(a, 0.0), at(c, 0.0), at(b, 12.0)],
        vec![at(b, 12.0), at(c, 0.0), at(a, 0.0)],
        vec![at(a, 0.0), at(b, 0.0), at(bent, 0.0), at(bent, 9.0), at(b, 9.0), at(a, 9.0)],
    ] {
        let closed = [&ring[..], &ring[..1]].concat();
        for input_ring in [&ring, &closed] {
            let converted = convert_feature("MultiPolygon", json!([[input_ring]]), json!({}));
            assert_eq!(parse_polygons(&converted["geometry"]["coordinates"]), [[closed.clone()]]);
        }
    }
}

#[test]
fn wall_across_antimeridian_is_cut_into_two_walls() {
    let ring = json!([[179, 5, 0], [-179, 5, 0], [-179, 5, 20], [179, 5, 10], [179, 5, 0]]);
    let converted = convert_feature("Polygon", json!([ring]), json!({}));
    let west = vec![
        [179.0, 5.0, 0.0],
        [180.0, 5.0, 0.0],
        [180.0, 5.0, 15.0],
        [179.0, 5.0, 10.0],
        [179.0, 5.0, 0.0],
    ];
    let east = vec![
        [-180.0, 5.0, 0.0],
        [-179.0, 5.0, 0.0],
        [-179.0, 5.0, 20.0],
        [-180.0, 5.0, 15.0],
        [-180.0, 5.0, 0.0],
    ];
    assert_eq!(parse_polygons(&converted["geometry"]["coordinates"]), [[west], [east]]);
}

#[test]
fn stacked_faces_across_antimeridian_keep_their_own_heights() {
    let create_face = |height: u32| {
        json!([[[179, 0, height], [181, 0, height], [181, 1, height], [179, 1, height]]])
    };
    let converted =
        convert_feature("MultiPolygon", json!([create_face(0), create_face(9)]), json!({}));
    let polygons = parse_polygons(&converted["geometry"]["coordinates"]);
    assert_eq!(polygons.len(), 4);
    for (polygon, height) in polygons.iter().zip([0.0, 0.0, 9.0, 9.0]) {
        assert!(polygon[0].iter().all(|position| position[2] == height), "{polygon:?}");
    }
}

#[test]
fn times_stay_aligned_when_a_track_is_cut() {
    let lines = json!([[[179, 0, 1], [179, 0, 3], [-179, 0, 5]], [[7, 7, 7]]]);
    let converted =
        convert_feature("MultiLineString", lines, json!({"times": ["a", "b", "c", "d"]}));
    let expected = json!([
        [[179.0, 0.0, 1.0], [179.0, 0.0, 3.0], [180.0, 0.0, 4.0]],
        [[-180.0, 0.0, 4.0], [-179.0, 0.0, 5.0]],
        [[7.0, 7.0, 7.0], [7.0, 7.0, 7.0]]
    ]);
    assert_eq!(converted["geometry"]["coordinates"], expected);
    assert_eq!(converted["properties"]["times"], json!(["a", "b", null, null, "c", "d", "d"]));
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(64))]

    #[test]
    fn normalized_line_keeps_each_vertex_with_its_height_and_value(
        offsets in prop::collection::vec((-3i32..=3, -3i32..=0), 2..7),
        (base_lon, base_lat) in prop::sample::select(vec![(180.0, 10.0), (-180.0, 90.0), (0.1, -40.0), (179.9, 0.0)]),
        path in prop::sample::select(vec!["linear", "great-circle", "rhumb", "geodesic"]),
    ) {
        let to_position = |(index, &(east, north)): (usize, &(i32, i32))| {
            [geo_math::wrap_longitude(base_lon + f64::from(east) / 4.0), base_lat + f64::from(north) / 4.0, index as f64]
        };
        let line = Vec::from_iter(offsets.iter().enumerate().map(to_position));
        let properties = json!({"path": path, "point-index": Vec::from_iter(0..line.len())});
        let converted = convert_feature("MultiLineString", json!([line]), properties);
        let pieces: Vec<Vec<[f64; 3]>> = serde_json::from_value(converted["geometry"]["coordinates"].clone()).unwrap();
        let indices: Vec<Option<usize>> = serde_json::from_value(converted["properties"]["point-index"].clone()).unwrap();
        prop_assert_eq!(indices.len(), pieces.concat().len());
        prop_assert!(indices.iter().flatten().copied().eq(0..line.len()), "{indices:?}");
        for (position, index) in pieces.concat().into_iter().zip(indices) {
            prop_assert!(index.is_none_or(|index| position[1..] == line[index][1..]));
        }
    }
}

#[test]
fn merged_layers_keep_their_names() {
    let converted = convert(&read(decompress_fixture("plots.gpkg.gz")));
    let names = Vec::from_iter((0..4).map(|index| &converted[index]["properties"]["layer"]));
    assert_eq!(names, ["plots", "plots", "grid", "grid"]);

    let object = json!({"type": "Point", "coordinates": [1, 2], "properties": {"layer": -1}});
    let topology =
        json!({"type": "Topology", "arcs": [], "objects": {"roads": object, "rail": object}});
    assert_eq!(
        convert(&read(topology.to_string()))[1]["properties"],
        json!({"layer": -1, "layer_2": "rail"})
    );
}

#[test]
fn arrow_decimals_keep_every_digit() {
    let dataset = read(fs::read(get_fixture_path("decimals.arrow")).unwrap());
    assert_eq!(dataset.properties().column("amount").unwrap().get(1), Some(Value::Float(-0.05)));
    for dataset in [&dataset, &read(write_to_bytes(&dataset, VectorFormat::GeoArrow, false))] {
        let text = to_geojson_text(dataset);
        assert!(
            text.contains(r#""amount":12345678901234567890.12,"amounts":[9007199254740993.5]"#),
            "{text}"
        );
        assert!(text.contains(r#""amount":-0.05,"#), "{text}");
    }
}

#[test]
fn csv_numbers_and_codes_keep_every_character() {
    for (cells, expected) in [
        (["9007199254740993", "1.5"], ["9007199254740993", "1.5"]),
        (["123456789012345678.25", "-2"], ["123456789012345678.25", "-2.0"]),
        (["1E5", "12"], [r#""1E5""#, r#""12""#]),
        (["2e310", "0E1"], [r#""2e310""#, r#""0E1""#]),
        (["1E5", "2.5"], ["100000.0", "2.5"]),
        (["1E+05", "1e-05"], ["100000.0", "0.00001"]),
    ] {
        let dataset = read(format!("x,y,v\n1.5,2,{}\n1.5,2,{}\n", cells[0], cells[1]));
        let text = to_geojson_text(&dataset);
        assert!(expected.iter().all(|value| text.contains(&format!(r#""v":{value}}}"#))), "{text}");
        let via_arrow =
            to_geojson_text(&read(write_to_bytes(&dataset, VectorFormat::GeoArrow, false)));
        assert!(via_arrow.contains(&format!(r#""v":{}"#, expected[0])), "{via_arrow}");
    }
}

#[test]
fn nonstandard_nested_numbers_are_written_as_json() {
    let dataset = read(r#"{"geometry": null, "properties": {"a": [NaN, .5, +2, 007, "NaN"]}}"#);
    let mut bytes = Vec::new();
    let warnings = dataset.write(&mut bytes, VectorFormat::GeoJson, &Default::default()).unwrap();
    let converted: Json = serde_json::from_slice(&bytes).unwrap();
    assert_eq!(converted["features"][0]["properties"]["a"], json!([null, 0.5, 2.0, 7.0, "NaN"]));
    assert_eq!(warnings, ["in: wrote NaN and infinite properties as null, since JSON has neither"]);
}
