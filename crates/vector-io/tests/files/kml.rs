use std::fs;

use serde_json::json;
use shape_tess::{AltitudeMode, Extrusion};
use vector_io::{Dataset, ErrorKind, ReadOptions, StyledShapes, VectorFormat};

use crate::support::*;

pub(crate) const KML: &str = r##"<?xml version="1.0" encoding="UTF-8"?>
<kml xmlns="http://www.opengis.net/kml/2.2"><Document>
<StyleMap id="map"><Pair><key>highlight</key><styleUrl>#map</styleUrl></Pair><Pair><key>normal</key><styleUrl>#red</styleUrl></Pair></StyleMap>
<Schema id="s"><SimpleField name="floors" type="int"/></Schema>
<Folder><name>Town</name>
<Placemark id="hall"><name>Fish &amp; <![CDATA[<chips>]]> &#233;</name><styleUrl>#map</styleUrl>
  <Style><LineStyle><width>3</width></LineStyle></Style>
  <ExtendedData><Data name="use"><value>shop</value></Data><SchemaData><SimpleData name="floors">2</SimpleData></SchemaData></ExtendedData>
  <Polygon><extrude>1</extrude><altitudeMode>relativeToGround</altitudeMode>
  <outerBoundaryIs><LinearRing><coordinates>0,0,9 1, 0, 9
    1,1,9</coordinates></LinearRing></outerBoundaryIs></Polygon></Placemark></Folder>
<Placemark><MultiGeometry><Point><coordinates>10,50</coordinates></Point>
  <gx:Track><when>2020-01-01</when><gx:coord>1 2 3</gx:coord></gx:Track></MultiGeometry></Placemark>
<NetworkLink/>
<Style id="red"><LineStyle><color>ffff0000</color><width>1</width></LineStyle><PolyStyle><color>330000ff</color></PolyStyle></Style>
</Document></kml>"##;

#[test]
fn kml_keeps_styles_data_and_altitude_modes() {
    let dataset = read(KML);
    let actual = to_json_features(&dataset);
    let expected = json!({
        "name": "Fish & <chips> é", "folder": "Town", "use": "shop", "floors": 2, "altitude-mode": "relative", "extrude": true,
        "stroke": "#0000ff", "stroke-opacity": 1.0, "stroke-width": 3.0, "fill": "#ff0000", "fill-opacity": 0.2,
    });
    assert_eq!((&actual[0]["id"], &actual[0]["properties"]), (&json!("hall"), &expected));
    assert_eq!(
        actual[0]["geometry"]["coordinates"],
        json!([[[0.0, 0.0, 9.0], [1.0, 0.0, 9.0], [1.0, 1.0, 9.0]]])
    );
    assert_eq!(
        actual[1]["geometry"]["geometries"],
        json!([create_point(), {"type": "LineString", "coordinates": [[1.0, 2.0, 3.0]]}])
    );
    assert_eq!(dataset.notices(), ["in: left out 1 NetworkLink"]);
}

#[test]
fn errors_include_line_number() {
    assert!(get_read_error(KML.replace("</Folder>", "</Fold>")).starts_with("in: line 11"));
    assert_eq!(
        try_read(format!("<kml>{}", "<Folder>".repeat(100_000))).unwrap_err().kind(),
        ErrorKind::TooLarge
    );
}

fn create_overlay(link: &str, rotation: f64) -> String {
    let bounds = format!(
        "<west>179</west><east>-179</east><south>-1</south><north>1</north><rotation>{rotation}</rotation>"
    );
    format!(
        "<kml><GroundOverlay><Icon><href>{link}</href></Icon><LatLonBox>{bounds}</LatLonBox></GroundOverlay></kml>"
    )
}

#[test]
fn overlay_rotation_is_counter_clockwise() {
    let [lon, lat] = read(create_overlay("a.png", 90.0)).overlays()[0].corners[0];
    assert!((lon - 181.0).abs() < 1e-9 && (lat + 1.0).abs() < 1e-9);
}

#[test]
fn overlays_are_sorted_below_placemarks_by_draw_order() {
    let bounds = "<west>0</west><east>1</east><south>0</south><north>1</north>";
    let overlays = ["<drawOrder> 5 </drawOrder>", "", "<drawOrder>-1</drawOrder>", ""].map(|order| {
        format!(
            "<GroundOverlay>{order}<Icon><href>a.png</href></Icon><LatLonBox>{bounds}</LatLonBox></GroundOverlay>"
        )
    });
    let point = "<Placemark><Point><coordinates>0.5,0.5</coordinates></Point></Placemark>";
    let dataset = read(format!("<kml><Document>{point}{}</Document></kml>", overlays.concat()));
    let styled = dataset.to_collection(&Default::default(), &Default::default()).unwrap();
    let mut features = [0, 1, 2, 3, 4];
    features.sort_by_key(|&feature| styled.collection.order(styled.features.shapes_of(feature)[0]));
    assert_eq!(features, [3, 2, 4, 1, 0]);
}

#[test]
fn links_outside_directory_require_option() {
    let root = tempfile::tempdir().unwrap();
    let (directory, outside) = (root.path().join("map"), root.path().join("outside.png"));
    fs::create_dir_all(directory.join("my files")).unwrap();
    fs::write(directory.join("my files/a.png"), "inside").unwrap();
    fs::write(&outside, "outside").unwrap();
    let load_image = |link: &str, allow_outside_links| {
        fs::write(directory.join("doc.kml"), create_overlay(link, 0.0)).unwrap();
        let dataset = vector_io::open(
            directory.join("doc.kml"),
            &ReadOptions { allow_outside_links, ..ReadOptions::default() },
        )
        .unwrap();
        let image = dataset.overlays()[0].image.as_deref().map(<[u8]>::to_vec);
        assert_eq!(image.is_none(), !dataset.notices().is_empty());
        image
    };
    assert_eq!(load_image("my%20files\\a.png", false).unwrap(), b"inside");
    let mut outside_links = vec![
        "../outside.png".to_owned(),
        "%2e%2e/outside.png".into(),
        outside.display().to_string(),
    ];
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink(&outside, directory.join("link.png")).unwrap();
        outside_links.push("link.png".into());
    }
    for link in outside_links {
        assert_eq!(load_image(&link, false), None, "{link}");
        assert_eq!(load_image(&link, true).unwrap(), b"outside", "{link}");
    }
    assert_eq!(load_image("https://example.invalid/a.png", true), None);
}

#[test]
fn skipped_icon_is_reported_and_link_is_kept() {
    let style = "<Style><IconStyle><Icon><href>pin.png</href></Icon></IconStyle></Style>";
    let dataset = read(KML.replace("<MultiGeometry>", &format!("{style}<MultiGeometry>")));
    assert_eq!(to_json_features(&dataset)[1]["properties"]["icon"], "pin.png");
    assert_eq!(dataset.notices(), ["in: left out 1 NetworkLink, 1 placemark icon"]);
}

fn read_placemark(content: &str) -> serde_json::Value {
    to_json_features(&read(format!("<kml><Placemark>{content}</Placemark></kml>")))[0].take()
}

fn create_line(coordinates: &str) -> String {
    format!("<LineString><coordinates>{coordinates}</coordinates></LineString>")
}

#[test]
fn coordinate_tuples_accept_any_spacing() {
    let read = |text| read_placemark(&create_line(text))["geometry"]["coordinates"].take();
    for text in ["1,2 3,-4", "1, 2\n3 , -4", "1,2, 3,-4,", "1e0,+2.\t3,-4"] {
        assert_eq!(read(text), json!([[1.0, 2.0], [3.0, -4.0]]), "{text}");
    }
    for text in ["1,2,3 4,5,6", "1, 2, 3, 4, 5, 6", "1,2,3, 4,5,6,", "1 ,2 ,3 4 ,5 ,6"] {
        assert_eq!(read(text), json!([[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]), "{text}");
    }
    for text in ["1", "1 2", "1,2,3,4", "1,2x", "1,2,x", "1,2-3,4"] {
        let error =
            get_read_error(format!("<kml><Placemark>{}</Placemark></kml>", create_line(text)));
        assert!(error.contains("expected longitude,latitude"), "{text}: {error}");
    }
}

/// KML 2.2, section 6.3.
#[test]
fn long_lines_follow_great_circles_and_polygons_do_not() {
    let path = |geometry: &str| read_placemark(geometry)["properties"]["path"].take();
    assert_eq!(path(&create_line("-74,41 0,51")), "great-circle");
    assert!(path(&create_line("7,46 7.01,46.01")).is_null());
    assert!(path(&create_line("-180,23 0,23 180,23")).is_null());
    let ring = create_line("-74,41 0,51 0,0").replace("LineString", "LinearRing");
    assert!(
        path(&format!("<Polygon><outerBoundaryIs>{ring}</outerBoundaryIs></Polygon>")).is_null()
    );
}

#[test]
fn hidden_folder_hides_descendants() {
    let inner = "<Folder><Placemark><visibility>1</visibility></Placemark></Folder>";
    let actual = to_json_features(&read(format!(
        "<kml><Folder><visibility>0</visibility>{inner}</Folder>{inner}</kml>"
    )));
    assert_eq!(
        [&actual[0]["properties"], &actual[1]["properties"]],
        [&json!({"visibility": false}), &json!({})]
    );
}

#[test]
fn data_types_come_from_referenced_schema() {
    let schema = |id| format!(r#"<Schema id="{id}"><SimpleField name="n" type="{id}"/></Schema>"#);
    let value = |id| {
        let data = format!(
            r##"<SchemaData schemaUrl="#{id}"><SimpleData name="n">007</SimpleData></SchemaData>"##
        );
        let text =
            format!("{}{}<ExtendedData>{data}</ExtendedData>", schema("string"), schema("int"));
        read_placemark(&text)["properties"]["n"].take()
    };
    assert_eq!([value("string"), value("int")], [json!("007"), json!(7)]);
}

#[test]
fn name_and_description_are_preserved() {
    let data = |value| format!(r#"<Data name="name"><value>{value}</value></Data>"#);
    let standard_fields = "<name>Hall</name><description>A <b>new</b> roof</description>";
    let text =
        format!("{standard_fields}<ExtendedData>{}{}</ExtendedData>", data("Hall"), data("H-7"));
    let expected = json!({"name": "Hall", "description": "A <b>new</b> roof", "name_2": "H-7"});
    assert_eq!(read_placemark(&text)["properties"], expected);
}

fn open_fixture(name: &str) -> Dataset {
    vector_io::open(get_fixture_path(name), &ReadOptions::default()).unwrap()
}

/// Returns the shapes of `dataset`, and of what it converts to in each output format.
fn style_with_conversions(dataset: &Dataset) -> [StyledShapes; 3] {
    let [json, arrow] = [VectorFormat::GeoJson, VectorFormat::GeoArrow]
        .map(|format| read(write_to_bytes(dataset, format, false)));
    [dataset, &json, &arrow]
        .map(|dataset| dataset.to_collection(&Default::default(), &Default::default()).unwrap())
}

#[test]
fn hidden_placemark_is_a_hidden_shape_also_after_conversion() {
    for styled in style_with_conversions(&open_fixture("hidden.kml")) {
        let is_visible =
            |feature| styled.collection.is_visible(styled.features.shapes_of(feature)[0]);
        assert_eq!([0, 1].map(is_visible), [true, false]);
    }
    let numeric_visibility =
        read(create_feature(create_point(), json!({"visibility": 0})).to_string());
    let [styled, ..] = style_with_conversions(&numeric_visibility);
    assert!(styled.collection.is_visible(styled.features.shapes_of(0)[0]));
}

#[test]
fn multigeometry_parts_keep_their_own_altitude_mode() {
    for styled in style_with_conversions(&open_fixture("mixed-altitude.kml")) {
        let modes = styled
            .features
            .shapes_of(0)
            .iter()
            .map(|&id| styled.collection.get(id).unwrap().altitude);
        assert_eq!(Vec::from_iter(modes), [AltitudeMode::OnGround, AltitudeMode::AboveSea]);
    }
}

#[test]
fn multigeometry_parts_keep_their_own_extrusion() {
    let parts = ["0", "1"].map(|flag| {
        let settings = format!("<extrude>{flag}</extrude><altitudeMode>absolute</altitudeMode>");
        create_line("1,2,9 1.01,2,9").replace("<coordinates>", &format!("{settings}<coordinates>"))
    });
    let kml = format!(
        "<kml><Placemark><MultiGeometry>{}</MultiGeometry></Placemark></kml>",
        parts.concat()
    );
    for styled in style_with_conversions(&read(kml)) {
        let extrusions =
            styled.features.shapes_of(0).iter().map(|&id| styled.collection.extrusion(id));
        assert_eq!(Vec::from_iter(extrusions), [None, Some(Extrusion::ToGround)]);
    }
}

#[test]
fn altitude_offset_raises_lines_and_rings() {
    let raised =
        &to_json_features(&open_fixture("altitude-offset.kml"))[0]["geometry"]["coordinates"];
    assert_eq!(*raised, json!([[10.0, 10.0, 500.0], [10.01, 10.0, 500.0]]));
    let ring = "<LinearRing><gx:altitudeOffset>-2</gx:altitudeOffset><coordinates>0,0 1,0,5</coordinates></LinearRing>";
    let polygon =
        read_placemark(&format!("<Polygon><outerBoundaryIs>{ring}</outerBoundaryIs></Polygon>"));
    assert_eq!(polygon["geometry"]["coordinates"], json!([[[0.0, 0.0, -2.0], [1.0, 0.0, 3.0]]]));
}

#[test]
fn track_values_align_with_vertices() {
    let dataset = open_fixture("track.kml");
    assert_eq!(dataset.geometries().coordinates().len(), 2);
    let times = json!(["2020-01-01T00:00:00Z", "2020-01-01T00:02:00Z"]);
    assert_eq!(to_json_features(&dataset)[0]["properties"]["times"], times);
    assert!(dataset.notices()[0].ends_with("left out 1 unpositioned track sample"));

    let coords = "<gx:coord>1 2 3</gx:coord><gx:coord>1 2.01 3</gx:coord>";
    let data = r#"<ExtendedData><SchemaData><gx:SimpleArrayData name="hr">
        <gx:value>90</gx:value><gx:value>95</gx:value></gx:SimpleArrayData></SchemaData></ExtendedData>"#;
    let tracks = format!(
        "<gx:Track><when>a</when>{coords}</gx:Track><gx:Track><when>b</when><when>c</when>{coords}{data}</gx:Track>"
    );
    let expected = json!({"times": ["a", null, "b", "c"], "point-hr": [null, null, 90, 95]});
    assert_eq!(
        read_placemark(&format!("<gx:MultiTrack>{tracks}</gx:MultiTrack>"))["properties"],
        expected
    );
}

#[test]
fn placemarks_named_by_a_schema_are_read_with_their_fields() {
    let wells = to_json_features(&open_fixture("schema.kml"));
    assert_eq!(
        wells[1],
        create_feature(json!({"type": "Point", "coordinates": [9.2, 48.2]}), json!({"Kind": "x"}))
    );
    let kml = r#"<kml><Document><Schema name="S" parent="Placemark"><SimpleField name="depth" type="int"/></Schema>
        <Folder><S><depth>7</depth><Model>X2</Model></S></Folder></Document></kml>"#;
    assert_eq!(
        to_json_features(&read(kml)),
        json!([create_feature(json!(null), json!({"depth": 7, "Model": "X2"}))])
    );
}

#[test]
fn container_names_and_times_are_kept_and_other_metadata_is_reported() {
    let dataset = read("<kml><Document><name>Trip</name><Document><name>roads</name><TimeSpan><begin>1990</begin></TimeSpan>
        <Folder><name>paved</name><description>Old</description>
        <Placemark><Snippet>A1</Snippet><LookAt><range>9</range></LookAt></Placemark></Folder></Document></Document></kml>");
    let mut bytes = Vec::new();
    let warnings = dataset.write(&mut bytes, VectorFormat::GeoJson, &Default::default()).unwrap();
    let converted: serde_json::Value = serde_json::from_slice(&bytes).unwrap();
    assert_eq!(converted["name"], "Trip");
    let expected =
        json!({"folder": "paved", "folder-path": "roads/paved", "begin": "1990", "snippet": "A1"});
    assert_eq!(converted["features"][0]["properties"], expected);
    assert_eq!(warnings, ["in: left out metadata: <LookAt> (1), <description> (1)"]);
}
