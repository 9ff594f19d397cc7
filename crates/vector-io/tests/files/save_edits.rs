//! Saving edits preserves unedited features, and edited shapes round-trip.

use geo_math::{Altitude, Angle, Location, Meters, Sector};
use serde_json::{Value, json};
use shape_tess::{AltitudeMode, Extrusion, FillRule, Interior, PathType, Shape, Style};
use vector_io::{Dataset, StyledShapes, VectorFormat, WriteOptions};

fn read_styled(bytes: &[u8]) -> (Dataset, StyledShapes) {
    let dataset = vector_io::read(bytes, "test", &Default::default()).unwrap();
    let styled = dataset.to_collection(&Default::default(), &Default::default()).unwrap();
    (dataset, styled)
}

fn save_to_bytes(dataset: &Dataset, styled: &StyledShapes, format: VectorFormat) -> Vec<u8> {
    let edited_dataset =
        dataset.apply_edits(&Default::default(), &styled.collection, &styled.features).unwrap();
    let mut bytes = Vec::new();
    edited_dataset
        .write(&mut bytes, format, &WriteOptions { preserve_geometry: true, ..Default::default() })
        .unwrap();
    bytes
}

#[test]
fn all_shape_forms_round_trip() {
    let (center, heading) = (Location::clamped(179.9, -40.1), Angle::from_degrees(33.3));
    let vertices = [[179.0, 1.0], [181.0, 1.0], [180.5, 2.0], [179.0, 1.0]];
    let shapes = [
        Shape::polyline(vertices).unwrap().with_path(PathType::Rhumb).unwrap(),
        Shape::polygon([vertices]).unwrap(),
        Shape::circle(center, Meters(1234.5)).unwrap(),
        Shape::ellipse(center, Meters(900.1), Meters(1e-2), heading).unwrap(),
        Shape::quad(center, Meters(20.0), Meters(30.0), Angle::ZERO).unwrap(),
        Shape::square(center, Meters(0.3), heading).unwrap(),
        Shape::sector(Sector::from_degrees(170.0, -5.0, -160.0, 8.0).unwrap()),
        Shape::sector(Sector::from_degrees(-120.0, -5.0, 130.0, 8.0).unwrap()),
    ];
    let dataset = Dataset::empty("new");
    let mut styled = dataset.to_collection(&Default::default(), &Default::default()).unwrap();
    for shape in &shapes {
        styled.collection.insert(shape, &Style::default());
    }
    for format in [VectorFormat::GeoJson, VectorFormat::GeoArrow] {
        let (_, reopened) = read_styled(&save_to_bytes(&dataset, &styled, format));
        for (feature, shape) in shapes.iter().map(Shape::view).enumerate() {
            let actual = reopened.collection.get(reopened.features.shapes_of(feature)[0]).unwrap();
            assert_eq!(
                (actual.shape_type, actual.coordinates, actual.path),
                (shape.shape_type, shape.coordinates, shape.path)
            );
        }
    }
}

#[test]
fn unedited_content_is_preserved_exactly() {
    let create_feature = |id: Value, properties: Value, geometry: Value| json!({"type": "Feature", "id": id, "properties": properties, "geometry": geometry});
    let create_point = |lon: f64| json!({"type": "Point", "coordinates": [lon, 2.0]});
    let mut file = json!({"type": "FeatureCollection", "name": "survey", "features": [
        create_feature(json!("a"), json!({"n": 9007199254740993u64, "tags": {"x": [1, null]}, "none": null}),
            json!({"type": "Polygon", "coordinates": [[[0.1, 0.2, 5.5], [0.1, 1.0000000000000002, 6.0], [190.0, 1.0, 7.0], [0.1, 0.2, 5.5]]]})),
        create_feature(json!(2), json!({"radius": 500, "name": "well"}), create_point(1.0)),
        create_feature(json!(3), json!({}), json!({"type": "GeometryCollection", "geometries": [create_point(3.0), create_point(4.0), create_point(5.0)]})),
        create_feature(json!(4), json!({"gone": true}), create_point(6.0)),
        create_feature(json!(5), json!({"empty": 1.5}), Value::Null),
    ]});
    file["features"][0]["note"] = json!("a foreign member");
    let (dataset, mut styled) = read_styled(file.to_string().as_bytes());
    let save_as_json = |styled: &StyledShapes| {
        serde_json::from_slice::<Value>(&save_to_bytes(&dataset, styled, VectorFormat::GeoJson))
            .unwrap()
    };
    assert_eq!(save_as_json(&styled), file);

    let edited_ids = [(1, 0), (2, 0), (2, 2), (3, 0)]
        .map(|(feature, shape)| styled.features.shapes_of(feature)[shape]);
    styled.collection.replace(
        edited_ids[0],
        &Shape::circle(Location::clamped(7.0, 2.0), Meters(500.0)).unwrap(),
    );
    styled.collection.replace(edited_ids[2], &Shape::points([[8.0, 2.0]]).unwrap());
    styled.collection.remove(edited_ids[1]);
    styled.collection.remove(edited_ids[3]);
    styled.collection.set_visible(styled.features.shapes_of(0)[0], false);
    styled.collection.set_dragged(styled.features.shapes_of(2)[1], true);
    file["features"][1]["geometry"] = create_point(7.0);
    file["features"][2]["geometry"]["geometries"] = json!([create_point(4.0), create_point(8.0)]);
    file["features"].as_array_mut().unwrap().remove(3);
    assert_eq!(save_as_json(&styled), file);
}

#[test]
fn replaced_shape_reopens_with_new_form_altitude_and_extrusion() {
    let file = json!({"type": "Feature", "id": 7, "geometry": {"type": "Point", "coordinates": [1, 2]},
        "properties": {"name": "well", "half-size": 50, "ceiling": "FL95"}});
    let track = Shape::polyline([[1.0, 2.0], [3.0, 4.0]]).unwrap().with_heights(vec![10.0, 20.0]);
    let (floor, ceiling) = (Altitude::AboveGround(Meters(0.1)), Altitude::AboveSea(Meters(900.0)));
    for (shape, extrusion) in [
        (Shape::points([[1.0, 2.0]]).unwrap(), None),
        (track.unwrap().with_altitude(AltitudeMode::AboveSea), Some(Extrusion::ToGround)),
        (
            Shape::circle(Location::clamped(1.0, 2.0), Meters(9.0)).unwrap(),
            Some(Extrusion::Volume { floor, ceiling }),
        ),
    ] {
        let (dataset, mut styled) = read_styled(file.to_string().as_bytes());
        let id = styled.features.shapes_of(0)[0];
        styled.collection.replace(id, &shape);
        styled.collection.set_extrusion(id, extrusion);
        let (dataset, reopened) =
            read_styled(&save_to_bytes(&dataset, &styled, VectorFormat::GeoJson));
        let id = reopened.features.shapes_of(0)[0];
        let (actual, expected) = (reopened.collection.get(id).unwrap(), shape.view());
        assert_eq!(
            (actual.shape_type, actual.coordinates, actual.heights, actual.altitude),
            (expected.shape_type, expected.coordinates, expected.heights, expected.altitude)
        );
        assert_eq!(reopened.collection.extrusion(id), extrusion);
        assert_eq!(dataset.properties().to_json(0)["name"], "well");
        assert_eq!(dataset.id(0), Some(vector_io::Value::Integer(7)));
    }
}

#[test]
fn inserted_polygon_reopens_with_same_interior() {
    let square = |min: f64, max: f64| vec![[min, min], [max, min], [max, max], [min, max]];
    let across_antimeridian = vec![[-120.0, 0.0], [120.0, 0.0], [120.0, 9.0], [-120.0, 9.0]];
    for shape in [
        Shape::polygon([square(0.0, 9.0), square(3.0, 6.0)]).unwrap(),
        Shape::polygon([square(3.0, 6.0), square(0.0, 9.0)])
            .unwrap()
            .with_fill_rule(FillRule::EvenOdd),
        Shape::polygon([square(0.0, 9.0).into_iter().rev()]).unwrap().with_interior(Interior::Left),
        Shape::polygon([across_antimeridian]).unwrap(),
    ] {
        let dataset = Dataset::empty("new");
        let mut styled = dataset.to_collection(&Default::default(), &Default::default()).unwrap();
        styled.collection.insert(&shape, &Style::default());
        let (_, reopened) = read_styled(&save_to_bytes(&dataset, &styled, VectorFormat::GeoJson));
        for lon in [1.0, 4.5, 60.0, 179.0] {
            let (id, location) = (reopened.features.shapes_of(0)[0], Location::clamped(lon, 4.5));
            assert_eq!(reopened.collection.contains(id, location), shape.contains(location));
        }
    }
}

#[test]
fn invalid_volume_limit_is_reported() {
    let file = json!({"type": "Feature", "geometry": {"type": "Point", "coordinates": [1, 2]},
        "properties": {"radius": 50, "floor": "by NOTAM", "ceiling": "FL95"}});
    let (_, styled) = read_styled(file.to_string().as_bytes());
    assert!(
        styled.notices.iter().any(|warning| warning.contains(r#"floor "by NOTAM" of feature 0"#))
    );
}

#[test]
fn topojson_ring_across_antimeridian_keeps_interior() {
    let topology = json!({"type": "Topology", "arcs": [[[170, 0], [170, 10], [-170, 10], [-170, 0], [170, 0]]],
        "objects": {"isle": {"type": "Polygon", "arcs": [[0]]}}});
    let (dataset, styled) = read_styled(topology.to_string().as_bytes());
    let (_, reopened) = read_styled(&save_to_bytes(&dataset, &styled, VectorFormat::GeoJson));
    let id = reopened.features.shapes_of(0)[0];
    assert_eq!(
        [179.0, 0.0].map(|lon| reopened.collection.contains(id, Location::clamped(lon, 5.0))),
        [true, false]
    );
}

#[test]
fn only_writable_formats_are_saved_in_place() {
    let directory = tempfile::tempdir().unwrap();
    let get_save_name = |name: &str, text: &str| {
        std::fs::write(directory.path().join(name), text).unwrap();
        let dataset = vector_io::open(directory.path().join(name), &Default::default()).unwrap();
        dataset.path_for_edits().unwrap().file_name().unwrap().to_str().unwrap().to_owned()
    };
    assert_eq!(
        get_save_name("wells.geojson", r#"{"type": "Point", "coordinates": [1, 2]}"#),
        "wells.geojson"
    );
    assert_eq!(get_save_name("wells.csv", "lon,lat\n1,2\n"), "wells-2.geojson");
    assert_eq!(
        get_save_name("isle.json", r#"{"type": "Topology", "arcs": [], "objects": {}}"#),
        "isle.geojson"
    );
}
