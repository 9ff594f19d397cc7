use serde_json::{Value as Json, json};
use vector_io::{ReadOptions, VectorFormat};

use crate::support::*;

#[test]
fn geoarrow_round_trip_preserves_features() {
    let create_indexed_feature = |(index, geometry): (usize, Json)| {
        let mixed = [json!(1), json!("1"), json!([1.5]), Json::Null][index % 4].clone();
        let mut feature = create_feature(
            geometry,
            json!({"id": index, "x": 0.5, "t": format!("é{index}"), "b": index % 3 == 0, "geometry": mixed}),
        );
        feature["id"] = json!(format!("f{index}"));
        feature
    };
    // Mixed types are written as well-known binary; a single type, with or without nulls, uses its
    // native layout.
    let mut sets = vec![create_all_geometries()];
    sets.extend(
        create_all_geometries()
            .into_iter()
            .map(|geometry| vec![geometry.clone(), Json::Null, geometry]),
    );
    sets.extend(create_all_geometries().into_iter().map(|geometry| vec![geometry]));
    sets.push(Vec::new());
    for geometries in sets {
        let expected: Vec<_> =
            geometries.into_iter().enumerate().map(create_indexed_feature).collect();
        let arrow = write_to_bytes(
            &read(create_collection(expected.clone())),
            VectorFormat::GeoArrow,
            true,
        );
        assert_eq!(to_json_features(&read(arrow)), Json::from(expected));
    }
}

#[test]
fn geoarrow_coordinates_are_zero_copy() {
    let arrow = write_to_bytes(&read(create_triangle().to_string()), VectorFormat::GeoArrow, false);
    let bytes = arrow.as_ptr_range();
    let dataset = vector_io::read(arrow, "in", &ReadOptions::default()).unwrap();
    assert!(bytes.contains(&dataset.geometries().coordinates().as_ptr().cast()));
}

#[test]
fn geometry_union_is_read() {
    let inner =
        json!({"type": "GeometryCollection", "geometries": [create_triangle(), create_point()]});
    let expected = [create_point(), Json::Null, inner, create_all_geometries().swap_remove(3)];
    let actual = to_json_features(&read(decompress_fixture("mixed.arrows.gz")));
    assert_eq!(
        actual,
        Json::from_iter(expected.map(|geometry| create_feature(geometry, json!({}))))
    );
}

#[test]
fn bound_crs_and_edge_case_values_are_read() {
    let dataset =
        vector_io::open(get_fixture_path("bound.arrows"), &ReadOptions::default()).unwrap();
    // PROJ's result.
    let [lon, lat] = dataset.geometries().coordinates()[0];
    assert!((lon - 9.137_401_094).hypot(lat - 49.636_628_360) < 1e-7, "{lon} {lat}");
    let expected = json!({"until": "9999-12-31", "key": (1u64 << 53) + 1, "either": "five", "path": "great-circle"});
    assert_eq!(to_json_features(&dataset)[0]["properties"], expected);
}

#[test]
fn file_is_not_overwritten_if_column_types_would_change() {
    let external =
        vector_io::open(get_fixture_path("plots-wkb-lz4.arrow"), &ReadOptions::default()).unwrap();
    assert_eq!(external.path_for_edits(), Some(get_fixture_path("plots-wkb-lz4.geojson")));
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("ours.arrow");
    external.save(&path, &Default::default()).unwrap();
    assert_eq!(
        vector_io::open(&path, &ReadOptions::default()).unwrap().path_for_edits(),
        Some(path)
    );
}
