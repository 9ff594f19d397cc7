//! `info`, `measure` and `convert`, run as a user runs them.

use std::f64::consts::PI;

use serde_json::{Value, json};

use crate::support::{BARE, TestDirectory};

const SITES: &str = "Survey 2024\r\nName;Latitude;Longitude;radius\r\nDateline;0,0;180,0;1000\r\nWell;-8,5;-20,25;\r\nLost;;;\r\n";

fn create_directory_with(name: &str, text: &str) -> TestDirectory {
    let directory = TestDirectory::new();
    directory.write(name, text);
    directory
}

#[test]
fn info_detects_format_from_contents() {
    let directory = create_directory_with("SITES.TXT", SITES);
    let facts = directory.run_with_messages("info SITES.TXT --json").0.remove(0);
    let found = ["kind", "format", "features", "vertices", "bounds"].map(|name| &facts[name]);
    assert_eq!(json!(found), json!(["vector", "csv", 3, 2, [-20.25, -8.5, 180.0, 0.0]]));
    let [plain, messages] = directory.printed("info SITES.TXT", 0);
    assert!(plain.contains("\ngeometries  Point 2, null 1\n"), "{plain}");
    assert!(messages.contains("1 row with no position, the first on line 5"));
}

#[test]
fn measure_uses_shape_and_path_properties() {
    let directory = create_directory_with("sites.csv", SITES);
    let sizes = directory.run_with_messages("measure sites.csv").0;
    assert!((sizes[0]["area"].as_f64().unwrap() / (PI * 1e6) - 1.0).abs() < 1e-6);
    assert_eq!(sizes[2], json!({"feature": 2, "length": 0.0, "area": 0.0}));
    assert_eq!(
        directory.run_with_messages("measure sites.csv --no-shape-properties").0[0]["area"],
        0.0
    );

    let directory = create_directory_with(
        "paths.csv",
        "path,wkt\ngreat-circle,\"LINESTRING(0 0,0 90)\"\ngeodesic,\"LINESTRING(0 0,0 90)\"",
    );
    // A quarter of the sphere's circumference, and WGS 84's meridian quadrant.
    let lengths = [6_378_137.0 * PI / 2.0, 10_001_965.729];
    let sizes = directory.run_with_messages("measure paths.csv").0;
    assert!((0..2).all(|feature| {
        (sizes[feature]["length"].as_f64().unwrap() - lengths[feature]).abs() < 1e-3
    }));
}

#[test]
fn convert_densifies_and_cuts_unless_as_given() {
    let directory = create_directory_with("sites.csv", SITES);
    let first_type = |arguments: &str| {
        directory.run_with_messages(arguments);
        let written: Value = serde_json::from_str(&directory.read("out.geojson")).unwrap();
        assert_eq!(written["features"][0]["properties"]["Name"], "Dateline");
        written["features"][0]["geometry"]["type"].clone()
    };
    assert_eq!(first_type("convert sites.csv out.geojson --as-given"), "Point");
    assert_eq!(first_type("convert sites.csv out.geojson"), "MultiPolygon");
    directory.run_with_messages("convert out.geojson out.arrow");
    let area = directory.run_with_messages("measure out.arrow").0[0]["area"].as_f64().unwrap();
    assert!((area / (PI * 1e6) - 1.0).abs() < 1e-3);
    assert_eq!(
        directory.run_with_messages("pick out.arrow --at -179.995,0").0[0]["hits"][0]["feature"],
        0
    );
}

#[test]
fn errors_are_one_line_and_modify_no_file() {
    let text = r#"{"type": "Point", "coordinates": [538890, 177320]}"#;
    let directory = create_directory_with("grid.geojson", text);
    let refusals = [
        ("info grid.geojson", "--crs"),
        ("measure absent.kml", "absent.kml"),
        ("convert grid.geojson ./grid.geojson --crs EPSG:27700", "--replace-input"),
        ("convert grid.geojson absent/out.arrow --crs EPSG:27700", "absent/out.arrow"),
    ];
    for (arguments, hint) in refusals {
        let messages = directory.run_expecting_error(arguments, 1);
        assert!(messages.contains(hint), "{messages}");
    }
    assert!(directory.run_expecting_error("convert grid.geojson out.shp", 2).contains(".geojson"));
    assert_eq!(directory.read("grid.geojson"), text);
    // This and the boxes.
    assert_eq!(directory.path("").read_dir().unwrap().count(), 2);
    let bounds =
        &directory.run_with_messages("info grid.geojson --json --crs 27700").0[0]["bounds"];
    assert!((bounds[1].as_f64().unwrap() - 51.477_796).abs() < 1e-5);
}

/// Renders points with the property `v` set to each of `values`, and returns the SVG's texts.
fn list_legend_texts(values: [&str; 2]) -> Vec<String> {
    let directory = create_directory_with(
        "v.csv",
        &format!("lon,lat,v\n0.5,0,{}\n5.5,0,{}\n", values[0], values[1]),
    );
    directory.run("render v.csv --fill @v --terrain none --imagery #001838 --projection mercator --size 320x240 -o v.svg");
    let svg = directory.read("v.svg");
    let get_content =
        |element: &str| Some(element.split_once("</text>")?.0.rsplit('>').next()?.to_owned());
    svg.split("<text").filter_map(get_content).collect()
}

#[test]
fn legend_ends_differ_and_are_short() {
    for (values, expected) in [
        (["1517363399650", "1517966773840"], ["1.51736e12", "1.51797e12"]),
        (["1517363399650", "1517363459650"], ["1517363399650", "1517363459650"]),
        (["1.0000000001", "1.0000000002"], ["1.0000000001", "1.0000000002"]),
        (["1990.25", "1990.75"], ["1990.25", "1990.75"]),
        (["-0.00001", "123456789"], ["0", "1.23e8"]),
    ] {
        let texts = list_legend_texts(values);
        assert!(expected.iter().all(|end| texts.iter().any(|text| text == end)), "{texts:?}");
    }
}

#[test]
fn hidden_placemark_is_not_drawn_picked_or_framed() {
    let create_placemark = |visibility: u8, color: &str, west: u8| {
        let ring = format!("{west},0 {0},0 {0},1 {west},1", west + 1);
        format!(
            "<Placemark><visibility>{visibility}</visibility><Style><PolyStyle><color>{color}</color>\
             </PolyStyle></Style><Polygon><outerBoundaryIs><LinearRing><coordinates>{ring}\
             </coordinates></LinearRing></outerBoundaryIs></Polygon></Placemark>"
        )
    };
    let placemarks = [
        create_placemark(1, "ff00ff00", 0),
        create_placemark(0, "ff0000ff", 0),
        create_placemark(0, "ff0000ff", 50),
    ];
    let directory = create_directory_with("a.kml", &format!("<kml>{}</kml>", placemarks.concat()));
    directory.run_with_messages(&format!("render a.kml {BARE} -o a.png"));
    assert_eq!(directory.picture("a.png").get_pixel(80, 60).0, [0, 255, 0]);
    let hits = directory.run_with_messages("pick a.kml --at 0.5,0.5").0[0]["hits"].clone();
    assert_eq!((hits.as_array().unwrap().len(), &hits[0]["feature"]), (1, &json!(0)));
}
