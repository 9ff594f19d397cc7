//! `pick`.

use serde_json::{Value, json};

use crate::support::{BARE, TestDirectory};

#[test]
fn hits_are_topmost_first_with_properties() {
    let lines = TestDirectory::new()
        .run("pick boxes.geojson boxes.geojson --terrain none --at 1,1 --at -10,5 --at 100,-40");
    let hits = |line: &Value| {
        Vec::from_iter(
            line["hits"]
                .as_array()
                .unwrap()
                .iter()
                .map(|hit| json!([hit["layer"], hit["feature"], hit["properties"]["name"]])),
        )
    };
    assert_eq!(
        json!(hits(&lines[0])),
        json!([[1, 1, "small"], [1, 0, "wide"], [0, 1, "small"], [0, 0, "wide"]])
    );
    assert_eq!(hits(&lines[1])[0], json!([1, 2, "road"]));
    assert_eq!(lines[2], json!({"lon": 100.0, "lat": -40.0, "height": 0.0, "hits": []}));
}

#[test]
fn pixel_pick_matches_rendered_image() {
    let lines = TestDirectory::new().run(&format!(
        "pick boxes.geojson {BARE} --look-at 0,0 --range 12e6 --pixel 0,0 --at -15,0 --pixel 80,60"
    ));
    assert_eq!(lines[0], json!({"lon": null, "lat": null, "height": null, "hits": []}));
    assert_eq!([1, 2].map(|line| &lines[line]["hits"][0]["properties"]["name"]), ["wide", "small"]);
    // Half a pixel is 41 km.
    assert!((lines[2]["lon"].as_f64().unwrap() - 0.372).abs() < 0.002);
}

fn names(directory: &TestDirectory, options: &str) -> Value {
    let lines =
        directory.run(&format!("pick boxes.geojson {BARE} --look-at 0,0 --range 12e6 {options}"));
    lines[0]["hits"]
        .as_array()
        .unwrap()
        .iter()
        .map(|hit| hit["properties"]["name"].clone())
        .collect()
}

#[test]
fn rect_tolerance_and_gpu_picks_return_expected_hits() {
    // The small box reaches 2.7 pixels from the middle, and the wide one 13 to the right.
    let directory = TestDirectory::new();
    for (options, expected) in [
        ("--pixel 80,60", json!(["small", "wide"])),
        ("--pixel 80,60 --top", json!(["small"])),
        ("--pixel 80,60 --gpu", json!(["small"])),
        ("--pixel 99,60", json!([])),
        ("--pixel 99,60 --gpu", json!([])),
        ("--pixel 99,60 --tolerance 8", json!(["wide"])),
        ("--pixel 99,60 --tolerance 8 --gpu", json!(["wide"])),
        ("--rect 159,119,0,0", json!(["road", "small", "wide"])),
        ("--rect 0,0,159,119 --gpu", json!(["road", "small", "wide"])),
        ("--rect 0,66,159,119", json!(["wide"])),
    ] {
        assert_eq!(names(&directory, options), expected, "{options}");
    }
    assert!(
        directory.run_expecting_error(&format!("pick {BARE} --pixel 160,0"), 1).contains("160x120")
    );
}

#[test]
fn label_hit_has_feature_and_model_hit_has_node() {
    let directory = TestDirectory::new();
    directory.write("well.csv", "name,lon,lat\nWell,0,0\n");
    directory.write(
        "hut.wrl",
        "#VRML V2.0 utf8\nDEF Hut Transform { children Shape { geometry Box {} } }",
    );
    for way in ["", " --gpu"] {
        let view = format!("{BARE} --look-at 0,0 --range 20{way}");
        let label = directory.run(&format!("pick well.csv --label @name {view} --pixel 102,60"));
        assert_eq!(
            label[0]["hits"],
            json!([{"layer": 0, "feature": 0, "properties": {"name": "Well", "lon": 0.0, "lat": 0.0}, "label": true}])
        );
        let model =
            directory.run(&format!("pick hut.wrl --place 0,0 {view} --pixel 80,60 --pixel 100,60"));
        assert_eq!((&model[0]["hits"][0]["node"], &model[1]["hits"]), (&json!("Hut"), &json!([])));
    }
}
