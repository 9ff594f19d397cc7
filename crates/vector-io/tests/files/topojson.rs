use geo_math::{Rect, glam::DVec2};
use serde_json::json;
use shape_tess::{Clipped, Window};
use vector_io::{ErrorKind, ReadOptions};

use crate::support::*;

pub(crate) const ADJACENT_POLYGONS: &str = r#"{"type": "Topology",
"objects": {
  "plots": {"type": "GeometryCollection", "geometries": [
    {"type": "Polygon", "arcs": [[0, 1]], "id": "west", "properties": {"n": 1}},
    {"arcs": [[[2, -1]]], "type": "MultiPolygon"},
    {"type": null}]},
  "well": {"type": "Point", "coordinates": [2, 2]}},
"arcs": [[[2, 2], [0, -2]], [[2, 0], [-2, 0], [2, 2]], [[2, 2], [2, -2], [-2, 0]]],
"transform": {"scale": [0.5, 0.25], "translate": [10, 50]}}"#;

#[test]
fn arcs_are_decoded_reversed_and_joined() {
    let dataset = read(ADJACENT_POLYGONS);
    let actual = to_json_features(&dataset);
    assert_eq!(
        actual[0]["geometry"]["coordinates"],
        json!([[[11.0, 50.5], [11.0, 50.0], [10.0, 50.0], [11.0, 50.5]]])
    );
    assert_eq!(
        actual[1]["geometry"]["coordinates"],
        json!([[[[11.0, 50.5], [12.0, 50.0], [11.0, 50.0], [11.0, 50.5]]]])
    );
    assert_eq!(
        (&actual[0]["id"], &actual[0]["properties"]),
        (&json!("west"), &json!({"n": 1, "layer": "plots"}))
    );
    assert!(actual[2]["geometry"].is_null());
    assert_eq!(actual[3]["geometry"]["coordinates"], json!([11.0, 50.5]));
    assert_eq!(
        dataset
            .layers()
            .iter()
            .map(|layer| (&*layer.name, layer.features.clone()))
            .collect::<Vec<_>>(),
        [("plots", 0..3), ("well", 3..4)]
    );
}

#[test]
fn layer_option_selects_one_layer() {
    let read_layer = |name: &str| {
        vector_io::read(
            ADJACENT_POLYGONS.as_bytes(),
            "in",
            &ReadOptions { layer: Some(name.into()), ..ReadOptions::default() },
        )
    };
    assert_eq!(read_layer("well").unwrap().len(), 1);
    assert_eq!(
        read_layer("roads").unwrap_err().to_string(),
        r#"in: no layer is called "roads"; there are "plots", "well""#
    );
}

#[test]
fn missing_arcs_and_excessive_expansion_are_rejected() {
    assert!(
        get_read_error(ADJACENT_POLYGONS.replace("[2, -1]", "[2, -9]"))
            .contains("feature 1: there is no arc -9")
    );
    let oversized = json!({"type": "Topology", "arcs": [vec![[0, 0]; 20_000]], "objects": {"a": {"type": "LineString", "arcs": vec![0; 20_000]}}});
    assert_eq!(try_read(oversized.to_string()).unwrap_err().kind(), ErrorKind::TooLarge);
}

#[test]
fn foreign_members_are_kept_or_reported() {
    let text = ADJACENT_POLYGONS
        .replace(r#""type": "Topology","#, r#""type": "Topology", "source": "a survey","#)
        .replace(r#""plots": {"#, r#""plots": {"properties": {"year": 1900},"#)
        .replace(r#""id": "west","#, r#""id": "west", "title": "Mine","#)
        .replace(r#""well": {"#, r#""well": {"id": 7, "properties": {"depth": 9},"#);
    let dataset = read(text);
    let actual = to_json_features(&dataset);
    assert_eq!(actual[0]["title"], "Mine");
    assert_eq!(
        (&actual[3]["id"], &actual[3]["properties"]),
        (&json!(7), &json!({"depth": 9, "layer": "well"}))
    );
    let output = write_to_bytes(&dataset, vector_io::VectorFormat::GeoJson, true);
    assert!(String::from_utf8(output).unwrap().contains(r#""source":"a survey""#));
    assert_eq!(dataset.notices(), [r#"in: left out the member "properties" of layers"#]);
}

#[test]
fn shared_border_has_no_gaps_after_simplification() {
    // A square that is divided by an oscillating border. Each half is a separate layer with its own
    // outer arcs.
    let get_border_offset = |t: f64| t * (1.0 - t) * (4.0 * (40.0 * t).sin() + (230.0 * t).sin());
    let border: Vec<_> = (0..=2000)
        .map(|step| f64::from(step) / 2000.0)
        .map(|t| [get_border_offset(t), 10.0 * t])
        .collect();
    let arcs = json!([
        border,
        [[0, 10], [-3, 10], [-7, 10], [-7, 0]],
        [[-7, 0], [0, 0]],
        [[0, 10], [9, 10]],
        [[9, 10], [9, 0], [0, 0]]
    ]);
    let objects = json!({
        "west": {"type": "Polygon", "arcs": [[-2, -1, -3]]},
        "east": {"type": "Polygon", "arcs": [[4, 0, 3]]},
    });
    let dataset = read(json!({"type": "Topology", "arcs": arcs, "objects": objects}).to_string());
    let shapes =
        dataset.to_collection(&Default::default(), &Default::default()).unwrap().collection;
    for tolerance in [1.0, 0.2, 0.03] {
        let mut triangles = Vec::new();
        for id in shapes.ids() {
            let mut clipped = Clipped::default();
            shapes.clip(id, &Window::new(Rect::WORLD, tolerance), &mut clipped);
            triangles.extend(clipped.triangles());
        }
        assert!(triangles.len() < 400, "{} triangles", triangles.len());
        for &point in &border[1..2000] {
            let point = DVec2::from(point) + DVec2::new(1e-5, 2e-5);
            let contains_point = |&&[a, b, c]: &&[DVec2; 3]| {
                let sides =
                    [(a, b), (b, c), (c, a)].map(|(p, q)| (q - p).perp_dot(point - p) > 0.0);
                sides == [sides[0]; 3]
            };
            assert_eq!(
                triangles.iter().filter(contains_point).count(),
                1,
                "{point} at {tolerance}"
            );
        }
    }
}

#[test]
fn missing_required_members_are_rejected() {
    let get_error_without = |part: &str| get_read_error(ADJACENT_POLYGONS.replacen(part, "", 1));
    assert!(get_error_without(r#", "translate": [10, 50]"#).contains("a transform lacks"));
    assert!(get_error_without(r#""type": "Polygon", "#).contains(r#"a geometry has no "type""#));
}

#[test]
fn line_uses_exactly_its_arc_vertices() {
    let line = json!({"coordinates": [9, 9], "type": "LineString", "arcs": [0, 1]});
    let disjoint_arcs = json!([[[0, 0], [1, 1]], [[2, 2], [3, 3]]]);
    let dataset = read(
        json!({"arcs": disjoint_arcs, "objects": {"a": line}, "type": "Topology"}).to_string(),
    );
    assert_eq!(dataset.geometries().coordinates(), [[0.0; 2], [1.0; 2], [2.0; 2], [3.0; 2]]);
}
