//! VRML97 interpolators and the fields that they animate.

use geo_math::glam::Vec3;
use scene_io::Model;

use crate::{advance_to, assert_bounds, build_draw_list, shapes, vrml};

/// Parses `body` and advances it to `fraction` of a cycle. Each of `routes` is an interpolator and
/// its target field.
fn play_routes(body: &str, routes: &[(&str, &str)], fraction: f64) -> Model {
    let routes = routes.iter().enumerate().map(|(index, (interpolator, field))| {
        format!("DEF I{index} {interpolator} ROUTE T.fraction_changed TO I{index}.set_fraction ROUTE I{index}.value_changed TO {field} ")
    });
    let text = format!("DEF T TimeSensor {{ loop TRUE }} {body} {}", String::from_iter(routes));
    let model = advance_to(vrml(&text), fraction);
    assert_eq!(model.skipped, [""; 0]);
    model
}

#[test]
fn normals_equal_in_rest_pose_morph_independently() {
    let model = play_routes(
        "Shape { geometry IndexedFaceSet { coordIndex [0 1 2 -1 2 1 3] normalPerVertex FALSE
            coord DEF C Coordinate { point [0 0 0, 1 0 0, 0 1 0, 1 1 0] }
            normal DEF N Normal { vector [0 0 1, 0 0 1] } } }",
        &[
            (
                "NormalInterpolator { key [0 1] keyValue [0 0 1, 0 0 1,  1 0 0, 0 1 0] }",
                "N.set_vector",
            ),
            (
                "CoordinateInterpolator { key [0 1] keyValue [0 0 0, 1 0 0, 0 1 0, 1 1 0,  0 0 0, 1 0 0, 0 1 0, 5 1 0] }",
                "C.point",
            ),
        ],
        0.5,
    );
    assert_bounds(&model, [0.0, 0.0, 0.0, 3.0, 1.0, 0.0]);
    let mesh = &build_draw_list(&model).models[0].mesh;
    for (corner, &index) in mesh.indices().iter().enumerate() {
        let expected = (Vec3::Z + Vec3::AXES[corner / 3]).normalize();
        assert!(
            Vec3::from(mesh.vertices()[index as usize].normal)
                .normalize()
                .abs_diff_eq(expected, 1e-6)
        );
    }
}

#[test]
fn spine_center_and_rotation_are_animated() {
    let spine = "CoordinateInterpolator { key [0 1] keyValue [0 0 0, 0 1 0,  0 0 0, 0 9 0] }";
    let model =
        play_routes("Shape { geometry DEF E Extrusion {} }", &[(spine, "E.set_spine")], 0.25);
    assert_bounds(&model, [-1.0, 0.0, -1.0, 1.0, 3.0, 1.0]);
    let routes = [
        ("PositionInterpolator { key [0 1] keyValue [0 0 0, 8 0 0] }", "Arm(1).center"),
        (
            "OrientationInterpolator { key [0 1] keyValue [0 0 1 0.7853982, 0 0 1 2.3561945] }",
            "Arm(1).rotation",
        ),
    ];
    let model =
        play_routes("DEF Arm(1) Transform { children Shape { geometry Box {} } }", &routes, 0.5);
    assert_bounds(&model, [3.0, -5.0, -1.0, 5.0, -3.0, 1.0]);
}

#[test]
fn colors_interpolate_in_hsv() {
    for (keys, expected) in [
        ("1 0 0, 0 1 0", [1.0, 1.0, 0.0]),
        ("0 0 0, 0 1 1", [0.0, 0.5, 0.5]),
        ("1 1 1, 0 0 1", [0.5, 0.5, 1.0]),
        ("1 0.5 0, 1 0 0.5", [1.0, 0.0, 0.0]),
    ] {
        let body = "Shape { appearance Appearance { material DEF M Material {} } geometry Box {} }";
        let interpolator = format!("ColorInterpolator {{ key [0 1] keyValue [{keys}] }}");
        let model = play_routes(body, &[(&interpolator, "M.specularColor")], 0.5);
        assert_eq!(shapes(&model)[0].material.specular, expected, "{keys}");
    }
}

#[test]
fn chained_interpolator_and_direct_fraction_route_animate_fields() {
    let body = "DEF X Transform { children Shape { geometry Box {} appearance Appearance { material DEF M Material {} } } }
        DEF P PositionInterpolator { key [0 0.5 1] keyValue [0 0 0, 4 0 0, 4 8 0] }
        ROUTE P.value_changed TO X.translation ROUTE T.fraction_changed TO M.transparency";
    let ping_pong = [("ScalarInterpolator { key [0 0.5 1] keyValue [0 1 0] }", "P.set_fraction")];
    for (fraction, [x, y]) in [(0.125, [2.0, 0.0]), (0.625, [4.0, 4.0]), (0.875, [2.0, 0.0])] {
        let model = play_routes(body, &ping_pong, fraction);
        assert_bounds(&model, [x - 1.0, y - 1.0, -1.0, x + 1.0, y + 1.0, 1.0]);
        assert_eq!(f64::from(shapes(&model)[0].material.color[3]), 1.0 - fraction);
    }
}

#[test]
fn light_fog_and_field_of_view_are_animated() {
    let body = "NavigationInfo { headlight FALSE } DEF L DirectionalLight {} DEF F Fog {} DEF V Viewpoint {}
        Shape { geometry Box {} }";
    let routes = [
        ("PositionInterpolator { key [0 1] keyValue [0 0 -1, 1 0 0] }", "L.direction"),
        ("ScalarInterpolator { key [0 1] keyValue [10 30] }", "F.visibilityRange"),
        ("ScalarInterpolator { key [0 1] keyValue [1.0707963 2.0707963] }", "V.fieldOfView"),
    ];
    let model = play_routes(body, &routes, 0.5);
    let lighting = &build_draw_list(&model).models[0].lighting;
    let direction = lighting.lights[0].direction.as_vec3();
    assert!(direction.abs_diff_eq(Vec3::new(1.0, 0.0, -1.0).normalize(), 1e-6));
    assert_eq!(lighting.fog.unwrap().visibility, 20.0);
    for size in [[200, 100], [100, 200]] {
        let focal = model.scene.view(model.viewpoints[0], size).unwrap().focal_length();
        assert!(
            (focal - 50.0).abs() < 1e-4,
            "expected a 90 degree field of view on the shorter side"
        );
    }
}

#[test]
fn time_sensor_autoplays_only_if_looping_and_not_stopped() {
    for (sensor, x) in [
        ("", 0.0),
        ("loop TRUE enabled FALSE", 0.0),
        ("loop TRUE stopTime 1", 0.0),
        ("loop TRUE", 4.0),
        ("loop TRUE startTime 101", 3.0),
        ("loop TRUE startTime 900000002 stopTime 5", 2.0),
    ] {
        let model = vrml(&format!(
            "DEF X Transform {{ children Shape {{ geometry Box {{}} }} }} DEF T TimeSensor {{ cycleInterval 4 {sensor} }}
            DEF I PositionInterpolator {{ key [0 1] keyValue [0 0 0, 4 0 0] }}
            ROUTE T.fraction_changed TO I.set_fraction ROUTE I.value_changed TO X.translation"
        ));
        assert_bounds(&advance_to(model, 4.0), [x - 1.0, -1.0, -1.0, x + 1.0, 1.0, 1.0]);
    }
    let model = vrml("DEF T TimeSensor {} DEF L PointLight {} ROUTE T.isActive TO L.on");
    assert_eq!(model.skipped, ["routes from TimeSensor.isActive"]);
}

#[test]
fn texture_overrides_animated_color() {
    let body = "Shape { geometry Box {} appearance Appearance { material DEF M Material {}
        texture PixelTexture { image 1 1 4 0x102030ff } } }";
    let routes = [
        ("ColorInterpolator { key [0 1] keyValue [1 0 0, 0 0 1] }", "M.diffuseColor"),
        ("ScalarInterpolator { key [0 1] keyValue [0 1] }", "M.transparency"),
    ];
    assert_eq!(shapes(&play_routes(body, &routes, 0.5))[0].material.color, [1.0; 4]);
}
