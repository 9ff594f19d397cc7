use std::{f64::consts::PI, fs, path::Path};

use geo_math::Altitude;
use geo_math::{Location, Meters};
use serde_json::{Value as Json, json};
use vector_io::{Dataset, ShapeOptions, StyleOptions, StyledShapes, VectorFormat, Volume};

use crate::support::*;

fn create_styled_shapes(dataset: &Dataset) -> StyledShapes {
    dataset.to_collection(&ShapeOptions::default(), &StyleOptions::default()).unwrap()
}

fn parse_probes(list: &Json) -> Vec<[f64; 2]> {
    serde_json::from_value(list.clone()).unwrap_or_default()
}

/// Tests containment as a planar GIS program does: with the even-odd rule in longitude and
/// latitude.
fn contains_planar(dataset: &Dataset, [x, y]: [f64; 2]) -> bool {
    // Probes on the map's border are moved just inside it.
    let [x, y] = [x.clamp(1e-8 - 180.0, 180.0 - 1e-8), y.clamp(1e-8 - 90.0, 90.0 - 1e-8)];
    let geometries = dataset.geometries();
    let rings = geometries.get(0).unwrap().parts().flatten();
    let edges = rings
        .flat_map(|ring| geometries.coordinates()[ring].windows(2))
        .map(|edge| (edge[0], edge[1]));
    edges
        .filter(|(a, b)| {
            (a[1] > y) != (b[1] > y) && x < a[0] + (y - a[1]) / (b[1] - a[1]) * (b[0] - a[0])
        })
        .count()
        % 2
        == 1
}

#[test]
fn edge_case_shapes_match_before_and_after_conversion() {
    let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shape-tess/tests/cases");
    let paths: Vec<_> =
        fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(paths.len() > 40);
    for path in paths {
        let text = fs::read(&path).unwrap();
        let expectations = serde_json::from_slice::<Json>(&text).unwrap()["expect"].take();
        let original = read(&text);
        let [geojson, arrow] = [VectorFormat::GeoJson, VectorFormat::GeoArrow]
            .map(|format| read(write_to_bytes(&original, format, false)));
        assert!(geojson.geometries().coordinates().iter().all(|[lon, _]| lon.abs() <= 180.0));
        for dataset in [&original, &geojson, &arrow] {
            let StyledShapes { collection, features, .. } = create_styled_shapes(dataset);
            let id = features.shapes_of(0)[0];
            for (list, expected) in
                [("inside", true), ("outside", false), ("on", true), ("off", false)]
            {
                for probe in parse_probes(&expectations[list]) {
                    let location = Location::from_degrees(probe[0], probe[1]).unwrap();
                    if list.ends_with("side") {
                        assert_eq!(
                            collection.contains(id, location),
                            expected,
                            "{path:?} {probe:?}"
                        );
                        assert_eq!(
                            contains_planar(&geojson, probe),
                            expected,
                            "{path:?} {probe:?} in the plane"
                        );
                    } else {
                        assert_eq!(
                            collection.distance_to_outline(id, location).unwrap() < Meters(2.0),
                            expected,
                            "{path:?} {probe:?}"
                        );
                    }
                }
            }
        }
    }
}

#[test]
fn shape_properties_apply_unless_ignored() {
    let cases = [
        (json!({"radius": 100}), PI * 1e4),
        (json!({"major-radius": 200, "minor-radius": 50, "heading": 30}), PI * 1e4),
        (json!({"half-width": 10, "half-height": 30}), 1200.0),
        (json!({"half-size": 10}), 400.0),
        (json!({"radius": "wide"}), 0.0),
        (json!({"radius": -1}), 0.0),
    ];
    let dataset = read(create_collection(
        cases.iter().map(|(properties, _)| create_feature(create_point(), properties.clone())),
    ));
    let shapes = dataset.shapes(&ShapeOptions::default());
    for (actual, (_, area)) in shapes.measure().unwrap().iter().zip(&cases) {
        assert!((actual.area - area).abs() <= 1e-5 * area, "{actual:?} is not {area}");
    }
    assert!(shapes.notices()[0].contains("4 features"));
    let ignored =
        dataset.shapes(&ShapeOptions { ignore_shape_properties: true, ..ShapeOptions::default() });
    assert!(
        ignored.notices().is_empty()
            && ignored.measure().unwrap().iter().all(|actual| actual.area == 0.0)
    );
}

#[test]
fn sector_follows_parallels_for_any_path_type() {
    let ring = json!([[170, 60], [-100, 60], [-100, 70], [170, 70], [170, 60]]);
    let sector = create_feature(
        json!({"type": "Polygon", "coordinates": [ring]}),
        json!({"shape": "sector", "path": "great-circle"}),
    );
    let StyledShapes { collection, features, .. } = create_styled_shapes(&read(sector.to_string()));
    let contains = |lon, lat| {
        collection.contains(features.shapes_of(0)[0], Location::from_degrees(lon, lat).unwrap())
    };
    assert!(contains(-145.0, 60.5) && !contains(-145.0, 71.0) && !contains(0.0, 65.0));
}

#[test]
fn floor_and_ceiling_units_are_parsed() {
    let volume = |floor: Json, ceiling: Json| {
        read(
            create_feature(create_triangle(), json!({"floor": floor, "ceiling": ceiling}))
                .to_string(),
        )
        .shapes(&ShapeOptions::default())
        .volume(0)
    };
    let [sea, ground] = [Altitude::AboveSea, Altitude::AboveGround]
        .map(|level| move |feet: f64| level(Meters(feet * 0.3048)));
    assert_eq!(
        volume(json!("SFC"), json!("FL195")),
        Some(Volume { floor: Altitude::GROUND.into(), ceiling: sea(19_500.0).into() })
    );
    assert_eq!(
        volume(json!("1000 ft AGL"), json!("4,500ft")),
        Some(Volume { floor: ground(1000.0).into(), ceiling: sea(4500.0).into() })
    );
    assert_eq!(
        volume(Json::Null, json!(120)).unwrap().ceiling,
        Altitude::AboveSea(Meters(120.0)).into()
    );
    assert_eq!(volume(json!(3), json!("vaulted")), None);
}

#[test]
fn feature_map_round_trips_shape_ids() {
    let dataset = read(create_collection(
        create_all_geometries().into_iter().map(|geometry| create_feature(geometry, json!({}))),
    ));
    let features = create_styled_shapes(&dataset).features;
    let counts: Vec<_> =
        (0..dataset.len()).map(|feature| features.shapes_of(feature).len()).collect();
    assert_eq!(counts, [1, 0, 1, 1, 1, 1, 0, 0, 1, 0, 4]);
    for feature in 0..dataset.len() {
        assert!(
            features.shapes_of(feature).iter().all(|&id| features.feature_of(id) == Some(feature))
        );
    }
}

#[test]
fn antipodal_edge_error_includes_feature_index() {
    let antipodes = create_feature(
        json!({"type": "LineString", "coordinates": [[0, 0], [180, 0]]}),
        json!({"path": "great-circle"}),
    );
    let dataset = read(create_collection([create_feature(create_point(), json!({})), antipodes]));
    let error = dataset
        .to_collection(&ShapeOptions::default(), &StyleOptions::default())
        .err()
        .unwrap()
        .to_string();
    assert!(error.starts_with("in: feature 1: ") && error.contains("edge 0"), "{error}");
}

#[test]
fn collection_shares_dataset_coordinates() {
    let text = r#"{"type": "Polygon", "coordinates": [[[0, 0], [1, 0], [1, 1], [0, 0]]]}"#;
    let original = read(text);
    for dataset in [read(write_to_bytes(&original, VectorFormat::GeoArrow, true)), original] {
        let collection = create_styled_shapes(&dataset).collection;
        let [shared, owned] = collection.coordinates();
        assert!(std::ptr::eq(shared, dataset.geometries().coordinates()) && owned.is_empty());
        drop(dataset);
        let id = collection.ids().next().unwrap();
        assert!(collection.contains(id, Location::clamped(0.7, 0.2)));
    }
}
