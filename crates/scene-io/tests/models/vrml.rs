use std::f32::consts::PI;
use std::io::Read;

use geo_math::glam::DAffine3;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use scene_graph::{LightKind, Playback};
use scene_io::{Model, ReadOptions};

use crate::{advance_to, assert_bounds, read, shapes, texture_coordinates, triangles, vrml};

#[test]
fn transform_components_apply_in_specification_order() {
    let model = vrml(
        "Transform { translation 10 0 0 rotation 0 0 1 1.5707963 center 1 0 0 scale 3 1 1
        scaleOrientation 0 1 0 1.5707963 children Shape { geometry Box {} } }",
    );
    assert_bounds(&model, [10.0, -2.0, -3.0, 12.0, 0.0, 3.0]);
}

#[test]
fn use_shares_geometry_and_named_node_is_editable() {
    let mut model = vrml("DEF S Shape { geometry Box {} } DEF Door Transform { children [USE S] }");
    assert!(shapes(&model)[0].geometry.is_same(&shapes(&model)[1].geometry));
    let door = model.scene.find("Door").next().unwrap();
    model.scene.set_transform(door, DAffine3::from_translation([5.0, 0.0, 0.0].into())).unwrap();
    assert_bounds(&advance_to(model, 0.0), [-1.0, -1.0, -1.0, 6.0, 1.0, 1.0]);
}

#[test]
fn looping_sensor_autoplays_and_triggered_sensor_waits() {
    let mut model = advance_to(vrml("
        Shape { appearance Appearance { material DEF M Material {} }
          geometry IndexedFaceSet { coord DEF C Coordinate { point [0 0 0, 1 0 0, 0 1 0] } coordIndex [0 1 2] } }
        DEF T TimeSensor { loop TRUE } DEF Later TimeSensor {} DEF Touch TouchSensor {}
        DEF I CoordinateInterpolator { key [0 1] keyValue [0 0 0, 1 0 0, 0 1 0,  0 0 0, 5 0 0, 0 1 4] }
        DEF J ColorInterpolator { key [0 1] keyValue [1 0 0, 0 0 1] }
        ROUTE T.fraction_changed TO I.set_fraction ROUTE I.value_changed TO C.point
        ROUTE Touch.touchTime TO Later.set_startTime
        ROUTE Later.fraction_changed TO J.set_fraction ROUTE J.value_changed TO M.set_diffuseColor"), 0.25);
    assert_bounds(&model, [0.0, 0.0, 0.0, 2.0, 1.0, 1.0]);
    assert_eq!(shapes(&model)[0].material.color, [0.8, 0.8, 0.8, 1.0]);
    let later = model.scene.find_animations("Later").next().unwrap();
    model.scene.play(later, Some(Playback::once(0.25))).unwrap();
    assert_eq!(
        shapes(&advance_to(model, 0.75))[0].material.color,
        [1.0, 0.0, 1.0, 1.0],
        "expected magenta at the midpoint"
    );
}

#[test]
fn extrusion_and_grid_have_expected_signed_volume() {
    let volume = |geometry: &str| -> f32 {
        let model = vrml(&format!("Shape {{ geometry {geometry} }}"));
        triangles(shapes(&model)[0]).map(|[a, b, c]| a.dot(b.cross(c)) / 6.0).sum()
    };
    let ring = String::from_iter(
        (0..=360)
            .map(|step| (step % 360) as f32 * PI / 180.0)
            .map(|angle| format!("{} 0 {},", 5.0 * angle.cos(), 5.0 * angle.sin())),
    );
    for (geometry, expected) in [
        ("Extrusion {}", 4.0),
        ("Extrusion { spine [0 0 0, 0 0 -3] scale [1 1, 0 0] }", 4.0),
        (
            "Extrusion { crossSection [0 0, 0 2, 1 2, 1 1, 2 1, 2 0, 0 0] spine [0 1 0, 0 2 0] }",
            3.0,
        ),
        // A tube: the outer wall, the top rim, then the inner wall.
        (
            "Extrusion { spine [0 0 0, 0 1 0, 0 1 0, 0 0 0, 0 0 0] scale [2 2, 2 2, 1 1, 1 1, 2 2] beginCap FALSE endCap FALSE }",
            12.0,
        ),
        (&format!("Extrusion {{ spine [{ring}] beginCap FALSE endCap FALSE }}"), 40.0 * PI),
        ("ElevationGrid { xDimension 3 zDimension 2 xSpacing 2 height [3 3 3 3 3 3] }", 4.0),
    ] {
        assert!(
            (volume(geometry) / expected - 1.0).abs() < 1e-3,
            "{geometry:.60}: {}",
            volume(geometry)
        );
    }
}

#[test]
fn colors_textures_and_lights_match_source() {
    let model = vrml(
        r#"NavigationInfo { headlight FALSE } SpotLight { intensity 0.5 } Viewpoint { description "Door" }
        Shape { appearance Appearance { texture PixelTexture { image 1 2 1 0x40 0xff } }
          geometry IndexedFaceSet { coord Coordinate { point [0 0 0, 1 0 0, 0 1 0] } coordIndex [0 1 2 -1 2 1 0]
            colorPerVertex FALSE colorIndex [1 0] color Color { color [1 0 0, 0 1 0] } } }"#,
    );
    let shape = shapes(&model)[0];
    let colors =
        Vec::from_iter(shape.geometry.to_mesh().vertices().iter().map(|vertex| vertex.color[1]));
    assert_eq!((colors, shape.material.is_lit), (vec![255, 255, 255, 0, 0, 0], false));
    assert_eq!(
        shape.material.texture.as_ref().unwrap().image().rgba(),
        [255, 255, 255, 255, 64, 64, 64, 255]
    );
    let lights =
        Vec::from_iter(model.scene.ids().filter_map(|id| model.scene.get(id).unwrap().light));
    assert!(
        matches!(lights[..], [light, head] if matches!(light.kind, LightKind::Spot { .. }) && light.color == [0.5; 3] && head.color == [0.0; 3])
    );
    assert_eq!(model.viewpoints, Vec::from_iter(model.scene.find("Door")));
}

#[test]
fn skipped_features_are_deduplicated() {
    let model = vrml(
        r#"Sound {} Sound {} DEF S Script { field SFNode me USE S eventIn SFBool go url "javascript: }" }
        Inline { url "https://example.invalid/a.wrl" }"#,
    );
    let link = "the file `https://example.invalid/a.wrl`, which is a network URL";
    assert_eq!(model.skipped, ["Script nodes, which are never run", "Sound nodes", link]);
}

#[test]
fn encoding_line_endings_and_gzip_do_not_affect_result() {
    let text = "#VRML V2.0 utf8\n# café\nTransform{translation +1e1,.5 -0X2\nchildren[Shape{geometry Box{}}]}";
    let utf16 = Vec::from_iter(
        "\u{feff}".encode_utf16().chain(text.encode_utf16()).flat_map(u16::to_le_bytes),
    );
    let gzip = |part: &str| {
        let mut compressed = Vec::new();
        flate2::read::GzEncoder::new(part.as_bytes(), Default::default())
            .read_to_end(&mut compressed)
            .unwrap();
        compressed
    };
    let padded_members = [gzip(&text[..16]), gzip(&text[16..]), vec![0; 9]].concat();
    let latin = Vec::from_iter(text.chars().map(|character| character as u8));
    let forms = [
        text.replace('\n', "\r"),
        text.replace('\n', "\r\n") + "\x1a",
        format!("\u{feff}\n{text}"),
    ];
    for bytes in forms.map(String::into_bytes).into_iter().chain([utf16, latin, padded_members]) {
        assert_bounds(&read(bytes).unwrap(), [9.0, -0.5, -3.0, 11.0, 1.5, -1.0]);
    }
}

#[test]
fn large_coordinates_keep_millimeter_precision() {
    let model = vrml(
        "Shape { geometry PointSet { coord Coordinate { point [500000.001 0 4e6, 500000.003 1 4e6] } } }",
    );
    assert_bounds(&model, [500_000.001, 0.0, 4e6, 500_000.003, 1.0, 4e6]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn concave_face_preserves_area_and_winding(radii in prop::collection::vec(0.2..3.0f32, 4..30)) {
        let step = 2.0 * PI / radii.len() as f32;
        let points = String::from_iter(radii.iter().enumerate().map(|(index, radius)| {
            format!("7 {} {},", radius * (index as f32 * step).cos(), radius * (index as f32 * step).sin())
        }));
        let indices = String::from_iter((0..radii.len()).map(|index| format!("{index} ")));
        let model = vrml(&format!("Shape {{ geometry IndexedFaceSet {{ coord Coordinate {{ point [{points}] }} coordIndex [{indices}] }} }}"));
        let areas = Vec::from_iter(triangles(shapes(&model)[0]).map(|[a, b, c]| (b - a).cross(c - a).x / 2.0));
        let expected: f32 = radii.iter().zip(radii.iter().cycle().skip(1)).map(|(a, b)| a * b * step.sin() / 2.0).sum();
        prop_assert!(areas.iter().all(|&area| area > -1e-6) && (areas.iter().sum::<f32>() - expected).abs() < 1e-4);
    }
}

#[test]
fn number_parsing_matches_std() {
    for number in [
        "0.1",
        "-7.",
        "123456.78901234",
        "0.30000000000000004",
        "-0.000001",
        "900719925474099312345",
    ] {
        let model = vrml(&format!("DEF X Transform {{ translation {number} 0 0 }}"));
        let transform = model.scene.transform(model.scene.find("X").next().unwrap()).unwrap();
        assert_eq!(transform.translation.x, number.parse::<f64>().unwrap());
    }
}

#[test]
fn text_direction_follows_font_style() {
    let font = Some(&include_bytes!("../../../label-layout/font/OpenSans-Semibold.ttf")[..]);
    for (style, [x, y]) in [
        ("", [1.0, -1.0]),
        ("leftToRight FALSE", [-1.0, -1.0]),
        ("topToBottom FALSE", [1.0, 1.0]),
        ("horizontal FALSE", [1.0, -1.0]),
        ("horizontal FALSE leftToRight FALSE topToBottom FALSE", [-1.0, 1.0]),
    ] {
        let text = format!(
            r#"#VRML V2.0 utf8
            Shape {{ geometry Text {{ string ["HHH" "HHH"] length [8 8]
                fontStyle FontStyle {{ {style} justify ["BEGIN" "BEGIN"] }} }} }}"#
        );
        let model = Model::from_bytes(
            text.as_bytes(),
            None,
            &ReadOptions { font, ..ReadOptions::default() },
        );
        let center = model.unwrap().scene.summary().bounds.center();
        let [width, height] = if style.contains("horizontal") { [1.0, 4.0] } else { [4.0, 1.0] };
        assert!((center.x - x * width).hypot(center.y - y * height) < 0.3, "{style}: {center:?}");
    }
}

#[test]
fn coincident_spine_points_share_frame() {
    let model = vrml("Shape { geometry Extrusion { spine [0 0 0, 0 4 0, 0 4 0, 4 4 0] } }");
    let vertices = Vec::from_iter(triangles(shapes(&model)[0]).flatten());
    let on_the_mitre =
        vertices.iter().filter(|vertex| (vertex.x + vertex.y - 4.0).abs() < 1e-5).count();
    let at_the_ends = vertices.iter().filter(|vertex| vertex.y == 0.0 || vertex.x == 4.0).count();
    assert_eq!(on_the_mitre + at_the_ends, vertices.len());
}

#[test]
fn default_texture_coordinates_follow_bounding_box() {
    let shape = |geometry: &str, transform: &str| {
        let model = vrml(&format!(
            "Shape {{ geometry {geometry} appearance Appearance {{ texture PixelTexture {{ image 1 1 1 9 }}
            textureTransform TextureTransform {{ {transform} }} }} }}"
        ));
        texture_coordinates(shapes(&model)[0])
    };
    let face = "IndexedFaceSet { coord Coordinate { point [0 0 0, 0 4 0, 0 0 2, 99 0 0] } coordIndex [0 1 2] }";
    assert_eq!(shape(face, ""), [[0.0, 0.0], [1.0, 0.0], [0.0, 0.5]]);
    assert_eq!(shape(face, "translation 1 0 scale 2 4"), [[2.0, 0.0], [4.0, 0.0], [2.0, 2.0]]);
    let capped = shape("Extrusion { crossSection [0 0, 0 4, 2 0, 0 0] beginCap FALSE }", "");
    assert_eq!(capped[capped.len() - 3..], [[0.0, 0.0], [0.0, 1.0], [0.5, 0.0]]);
}

#[test]
fn unknown_field_is_reported_as_skipped() {
    let model = vrml("Shape { appearance Appearance { material Material { diffusColor 1 0 0 } } }");
    assert_eq!(model.skipped, ["Material.diffusColor, which is not a field of VRML97"]);
}
