//! Saving edits over a file loses nothing of it, or else goes to a new file.

use std::{fs, io::Write};

use serde_json::{Value as Json, json};
use shape_tess::{AltitudeMode, Extrusion, Shape};
use vector_io::{Dataset, ReadOptions, StyledShapes, VectorFormat, WriteOptions};

use crate::support::*;

/// Returns `bytes` as it is saved in `format` after `edit`.
fn save_edits(
    bytes: impl AsRef<[u8]>,
    format: VectorFormat,
    edit: impl FnOnce(&mut StyledShapes),
) -> Vec<u8> {
    let dataset = read(bytes);
    let mut styled = dataset.to_collection(&Default::default(), &Default::default()).unwrap();
    edit(&mut styled);
    let edited_dataset =
        dataset.apply_edits(&Default::default(), &styled.collection, &styled.features);
    write_to_bytes(&edited_dataset.unwrap(), format, true)
}

fn save_as_json(bytes: impl AsRef<[u8]>, edit: impl FnOnce(&mut StyledShapes)) -> Json {
    serde_json::from_slice(&save_edits(bytes, VectorFormat::GeoJson, edit)).unwrap()
}

fn convert(file: &Json, preserve_geometry: bool) -> Json {
    serde_json::from_slice(&write_to_bytes(
        &read(file.to_string()),
        VectorFormat::GeoJson,
        preserve_geometry,
    ))
    .unwrap()
}

fn is_saved_in_place(name: &str, bytes: impl AsRef<[u8]>, options: &ReadOptions) -> bool {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join(name);
    fs::write(&path, bytes).unwrap();
    vector_io::open(&path, options).unwrap().path_for_edits().unwrap() == path
}

#[test]
fn edit_recomputes_collection_and_feature_bbox() {
    let saved = save_as_json(fs::read(get_fixture_path("with-bbox.geojson")).unwrap(), |styled| {
        let moved = Shape::polygon([[[11.0, 46.0], [12.5, 46.0], [12.5, 47.25]]]).unwrap();
        styled.collection.replace(styled.features.shapes_of(0)[0], &moved);
    });
    let expected = json!([11.0, 46.0, 12.5, 47.25]);
    assert_eq!([&saved["bbox"], &saved["features"][0]["bbox"]], [&expected; 2]);
}

#[test]
fn geometry_bbox_keeps_its_dimensions_and_follows_removed_members() {
    let line = json!({"type": "LineString", "bbox": [0, 0, 0, 0, 0, 0], "coordinates": [[1, 2, 30], [3, -4, -5]]});
    let root = json!({"type": "GeometryCollection", "bbox": [0, 0, 0, 0], "geometries": [create_point(), line]});
    let saved = save_as_json(create_collection([create_feature(root, json!({}))]), |styled| {
        styled.collection.remove(styled.features.shapes_of(0)[0]);
    });
    let root = &saved["features"][0]["geometry"];
    assert_eq!(root["bbox"], json!([1.0, -4.0, 3.0, 2.0]));
    assert_eq!(root["geometries"][0]["bbox"], json!([1.0, -4.0, -5.0, 3.0, 2.0, 30.0]));
    assert_eq!([saved.get("bbox"), saved["features"][0].get("bbox")], [None; 2]);
}

/// RFC 7946, sections 5.2 and 5.3.
#[test]
fn bbox_crosses_antimeridian_only_with_its_geometry() {
    let (plain, crossing) = (json!([0, 0, 1, 1]), json!([177, 0, -178, 1]));
    let far_points = json!([[-100, 1], [100, 2]]);
    for (kind, coordinates, old_bbox, expected) in [
        ("LineString", json!([[170.1, 1], [-170.1, 2]]), &plain, [170.1, 1.0, -170.1, 2.0]),
        ("LineString", json!([[170, 1], [190, 2]]), &plain, [170.0, 1.0, -170.0, 2.0]),
        ("MultiPoint", json!([[177, -20], [-178, -16]]), &crossing, [177.0, -20.0, -178.0, -16.0]),
        ("MultiPoint", json!([[10, 1], [20, 2]]), &crossing, [10.0, 1.0, 20.0, 2.0]),
        ("MultiPoint", far_points, &plain, [-100.0, 1.0, 100.0, 2.0]),
        (
            "Polygon",
            json!([[[0, 80], [120, 80], [-120, 80], [0, 80]]]),
            &plain,
            [-180.0, 80.0, 180.0, 90.0],
        ),
    ] {
        let geometry = json!({"type": kind, "coordinates": coordinates});
        let file = json!({"type": "FeatureCollection", "bbox": old_bbox, "features": [create_feature(geometry, json!({}))]});
        for as_given in [true, false] {
            assert_eq!(convert(&file, as_given)["bbox"], json!(expected), "{file} {as_given}");
        }
    }
}

#[test]
fn bbox_without_vertices_is_kept_unless_it_is_stale() {
    let mut unlocated = create_feature(Json::Null, json!({}));
    unlocated["bbox"] = json!([1, 2, 3, 4]);
    let file = json!({"type": "FeatureCollection", "bbox": [10, 50, 10, 50], "features": [create_feature(create_point(), json!({})), unlocated]});
    let saved = save_as_json(file.to_string(), |styled| {
        styled.collection.remove(styled.features.shapes_of(0)[0]);
    });
    assert_eq!(saved, json!({"type": "FeatureCollection", "features": [unlocated]}));
}

#[test]
fn crs_member_is_kept_only_while_it_is_true() {
    let create_file = |name: &str| json!({"type": "FeatureCollection", "crs": {"type": "name", "properties": {"name": name}}, "features": [create_feature(create_point(), json!({}))]});
    let geographic = create_file("urn:ogc:def:crs:OGC:1.3:CRS84");
    assert_eq!(save_as_json(geographic.to_string(), |_| {}), geographic);
    assert_eq!(convert(&geographic, false).get("crs"), None);
    assert_eq!(convert(&create_file("EPSG:3857"), true).get("crs"), None);
}

#[test]
fn unedited_file_is_reproduced_byte_for_byte() {
    let text = concat!(
        r#"{"type":"FeatureCollection","meta":{"n":123456789012345678901234567890,"n":1.50},"features":["#,
        "\n",
        r#"{"type":"Feature","id":18446744073709551617,"properties":{"a":1.0,"b":9007199254740993,"#,
        r#""c":3.141592653589793238462643383279,"d":1e400,"e":[0.10,"\" ]",-1E+400],"f":null},"#,
        r#""geometry":{"type":"Point","note":{"x":1},"coordinates":[1.0,2.0]}},"#,
        "\n",
        r#"{"type":"Feature","id":null,"properties":null,"geometry":null}"#,
        "\n]}\n"
    );
    assert_eq!(str::from_utf8(&save_edits(text, VectorFormat::GeoJson, |_| {})).unwrap(), text);
    assert!(is_saved_in_place("a.geojson", text, &Default::default()));
}

#[test]
fn single_feature_or_geometry_keeps_its_root_type_while_it_fits() {
    for root in [create_point(), create_feature(create_point(), json!({"a": 1}))] {
        assert_eq!(save_as_json(root.to_string(), |_| {}), root);
        let grown = save_as_json(root.to_string(), |styled| {
            styled.collection.insert(&Shape::points([[1.0, 2.0]]).unwrap(), &Default::default());
        });
        assert_eq!(grown["features"].as_array().unwrap().len(), 2);
    }
}

#[test]
fn geojson_that_cannot_be_reproduced_is_not_overwritten() {
    let plain = create_feature(create_point(), json!({"a": 1})).to_string();
    assert!(is_saved_in_place("a.json", &plain, &Default::default()));
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    gzip.write_all(plain.as_bytes()).unwrap();
    let texts = [
        format!("{plain}\n{plain}\n"),
        format!("[{plain}]"),
        format!(
            r#"{{"type":"FeatureCollection","features":[{}]}}"#,
            create_collection([create_point()])
        ),
        plain.replace(r#""a":1"#, r#""a":1,"a":2"#),
        plain.replace(r#""a":1"#, r#""a":NaN"#),
        plain.replace(r#""a":1"#, r#""a":[Infinity]"#),
        plain.replace(r#""properties""#, r#""id":true,"properties""#),
        plain.replace("50.0", "50.0,0,7"),
    ];
    for bytes in texts.map(String::into_bytes).into_iter().chain([gzip.finish().unwrap()]) {
        assert!(
            !is_saved_in_place("a.json", &bytes, &Default::default()),
            "{}",
            String::from_utf8_lossy(&bytes)
        );
    }
    assert!(!is_saved_in_place(
        "a.json",
        &plain,
        &ReadOptions { swap_axes: true, ..Default::default() }
    ));
}

#[test]
fn foreign_arrow_schema_is_not_overwritten_and_is_reported() {
    let bytes = fs::read(get_fixture_path("decimals.arrow")).unwrap();
    assert!(!is_saved_in_place("a.arrow", &bytes, &Default::default()));
    let warnings =
        read(bytes).write(Vec::new(), VectorFormat::GeoArrow, &WriteOptions::default()).unwrap();
    assert_eq!(
        warnings,
        [
            r#"in: left out metadata: Arrow metadata "licence" (1), Arrow metadata "unit" (1)"#,
            r#"in: changed the Arrow type of the columns "amount", "amounts""#,
        ]
    );
}

#[test]
fn arrow_file_is_overwritten_only_with_the_written_layout() {
    let mut identified =
        create_feature(create_point(), json!({"id": 1, "tags": [1], "geometry": "x"}));
    identified["id"] = json!("a");
    let dataset =
        read(create_collection([identified, create_feature(create_triangle(), json!({}))]));
    let mut bytes = write_to_bytes(&dataset, VectorFormat::GeoArrow, true);
    assert!(is_saved_in_place("a.arrow", &bytes, &Default::default()));
    // The schema is stored twice, and the copy in the footer is the one that is read.
    let version = bytes.windows(5).rposition(|window| window == b"1.1.0").unwrap();
    bytes[version + 2] = b'0';
    assert!(!is_saved_in_place("a.arrow", &bytes, &Default::default()));
}

#[test]
fn arrow_columns_keep_their_types_when_their_values_are_removed() {
    let create_file = |features: Vec<Json>| {
        write_to_bytes(&read(create_collection(features)), VectorFormat::GeoArrow, true)
    };
    let file = create_file(vec![
        create_feature(create_point(), json!({"n": 1})),
        create_feature(create_point(), json!({})),
    ]);
    let saved = save_edits(&file, VectorFormat::GeoArrow, |styled| {
        styled.collection.remove(styled.features.shapes_of(0)[0]);
    });
    // The schema is the first message: its length follows the magic and the continuation marker.
    let get_schema = |file: &[u8]| {
        file[..16 + u32::from_le_bytes(file[12..16].try_into().unwrap()) as usize].to_vec()
    };
    assert_eq!(get_schema(&saved), get_schema(&file));
}

#[test]
fn member_altitude_modes_stay_aligned_after_edits() {
    let lines = [0, 1, 2]
        .map(|lat| json!({"type": "LineString", "coordinates": [[0, lat, 9], [1, lat, 9]]}));
    let properties = json!({"altitude-mode": ["clamp", "absolute", "relative"], "extrude": [false, true, false]});
    let file = create_collection([create_feature(
        json!({"type": "GeometryCollection", "geometries": lines}),
        properties,
    )]);
    let saved = save_edits(file, VectorFormat::GeoJson, |styled| {
        let ids = styled.features.shapes_of(0);
        styled.collection.remove(ids[0]);
        styled.collection.set_extrusion(ids[2], Some(Extrusion::ToGround));
    });
    let dataset: Dataset = read(saved);
    let styled = dataset.to_collection(&Default::default(), &Default::default()).unwrap();
    let describe = |feature| {
        let id = styled.features.shapes_of(feature)[0];
        (styled.collection.get(id).unwrap().altitude, styled.collection.extrusion(id))
    };
    let expected = [AltitudeMode::AboveSea, AltitudeMode::AboveGround]
        .map(|mode| (mode, Some(Extrusion::ToGround)));
    assert_eq!([describe(0), describe(1)], expected);
}
