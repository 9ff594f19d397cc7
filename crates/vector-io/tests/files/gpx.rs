use serde_json::json;

use crate::support::*;

pub(crate) const GPX: &str = r#"<gpx version="1.1">
<wpt lat="46.5" lon="7.25"><ele>1200</ele><name>Hut</name></wpt>
<trk><name>Day 1</name><extensions><gpxx:DisplayColor>DarkRed</gpxx:DisplayColor></extensions>
<trkseg><trkpt lat="1" lon="2"><ele>3</ele><time>10:00</time></trkpt><trkpt lat="4" lon="5"/></trkseg>
<trkseg/><trkseg><trkpt lon='7' lat='6'/></trkseg></trk>
<rte><rtept lat="1" lon="2"/><rtept lat="3" lon="4"/></rte></gpx>"#;

#[test]
fn gpx_keeps_segments_heights_and_times() {
    let expected = json!([
        create_feature(
            json!({"type": "Point", "coordinates": [7.25, 46.5, 1200.0]}),
            json!({"ele": 1200.0, "name": "Hut"})
        ),
        create_feature(
            json!({"type": "MultiLineString", "coordinates": [[[2.0, 1.0, 3.0], [5.0, 4.0]], [[7.0, 6.0]]]}),
            json!({"name": "Day 1", "stroke": "#8b0000", "times": ["10:00", null, null]}),
        ),
        create_feature(
            json!({"type": "LineString", "coordinates": [[2.0, 1.0], [4.0, 3.0]]}),
            json!({})
        ),
    ]);
    assert_eq!(to_json_features(&read(GPX)), expected);
}

#[test]
fn gpx_keeps_per_vertex_values() {
    let extra_xml = "<name>7</name><extensions><x:Point><x:hr>140</x:hr></x:Point></extensions>";
    let dataset = read(GPX.replace("lon=\"5\"/>", &format!("lon=\"5\">{extra_xml}</trkpt>")));
    let properties = &to_json_features(&dataset)[1]["properties"];
    assert_eq!(properties["point-hr"], json!([null, 140, null]));
    assert_eq!(properties["point-name"], json!([null, "7", null]));
}

#[test]
fn errors_include_line_number() {
    assert_eq!(
        get_read_error(GPX.replace("\"46.5\"", "\"x\"")),
        "in: line 2, column 1, feature 0: in <wpt>, \"x\" is not a number"
    );
}

#[test]
fn extension_does_not_overwrite_name() {
    let extra_xml = "<name>Hut</name><extensions><x:name>Cabane</x:name></extensions>";
    let actual = to_json_features(&read(GPX.replace("<name>Hut</name>", extra_xml)));
    assert_eq!(actual[0]["properties"], json!({"ele": 1200.0, "name": "Hut", "name_2": "Cabane"}));
}

#[test]
fn garmin_route_follows_its_route_points() {
    let text = std::fs::read_to_string(get_fixture_path("garmin-route.gpx")).unwrap();
    let dataset = read(text.replace("</rtept>", "<name>via</name></rtept>"));
    // The length by pyproj.
    let length = dataset.shapes(&Default::default()).measure().unwrap()[0].length.0;
    assert!((length / 30_084.0 - 1.0).abs() < 1e-3, "{length}");
    assert_eq!(
        to_json_features(&dataset)[0]["properties"]["point-name"],
        json!(["via", null, null, "via"])
    );
}

#[test]
fn repeated_links_and_point_values_are_kept() {
    let links = r#"<link href="a"><text>A</text></link><link href="b"/>"#;
    let values = "<extensions><x:t>1</x:t><y:t>2</y:t></extensions>";
    let gpx = format!(r#"<gpx><trk>{links}<trkpt lat="1" lon="2">{values}</trkpt></trk></gpx>"#);
    let expected =
        json!({"link": "a", "link-text": "A", "link_2": "b", "point-t": [1], "point-t_2": [2]});
    assert_eq!(to_json_features(&read(gpx))[0]["properties"], expected);
}
