use scene_io::{Model, ModelFormat};

use crate::{
    advance_to, assert_bounds, build_draw_list, read, shapes, texture_coordinates, triangles,
};

fn inventor(body: &str) -> Model {
    read(format!("#Inventor V2.1 ascii\n{body}")).unwrap()
}

fn vrml1(body: &str) -> Model {
    read(format!("#VRML V1.0 ascii\n{body}")).unwrap()
}

#[test]
fn state_leaks_from_groups_but_not_from_separators() {
    let model = inventor(
        "Separator { Translation { translation 99 0 0 } BaseColor { rgb 0 1 0 } }
        Group { Translation { translation 5 0 0 } Material { diffuseColor 1 0 0 } }
        TransformSeparator { Scale { scaleFactor 9 9 9 } LightModel { model BASE_COLOR } }
        Cube { width 4 ~ }",
    );
    assert_bounds(&model, [4.0, -1.0, -1.0, 6.0, 1.0, 1.0]);
    let material = &shapes(&model)[0].material;
    assert_eq!((material.color, material.is_lit), ([1.0, 0.0, 0.0, 1.0], false));
}

#[test]
fn material_bindings_select_expected_colors() {
    let reds = |binding: &str| {
        let colors = String::from_iter((0..8).map(|red| format!("{:#x},", red << 24 | 0xff)));
        let model = inventor(&format!(
            "Coordinate3 {{ point [0 0 0, 1 0 0, 0 1 0, 1 1 0] }}
            PackedColor {{ orderedRGBA [{colors}] }} MaterialBinding {{ value {binding} }}
            IndexedFaceSet {{ coordIndex [0 1 2 -1 2 1 3] materialIndex [7 6 5 -1 4 3 2] }}"
        ));
        let mesh = shapes(&model)[0].geometry.to_mesh();
        Vec::from_iter(mesh.indices().iter().map(|&index| mesh.vertices()[index as usize].color[0]))
    };
    assert_eq!(reds("PER_FACE"), [0, 0, 0, 1, 1, 1]);
    assert_eq!(reds("PER_FACE_INDEXED"), [7, 7, 7, 6, 6, 6]);
    assert_eq!(reds("PER_VERTEX"), [0, 1, 2, 3, 4, 5]);
    assert_eq!(reds("PER_VERTEX_INDEXED"), [7, 6, 5, 4, 3, 2]);
}

#[test]
fn rotor_shuttle_pendulum_and_blinker_animate() {
    let arm = "Translation { translation 5 0 0 } Cube {}";
    for (node, seconds, [x, y]) in [
        ("Rotor { speed 0.25 }", 1.0, [0.0, 5.0]),
        ("Rotor { rotation 0 0 -1 0 speed 0.25 on FALSE }", 1.0, [5.0, 0.0]),
        ("Shuttle { translation1 0 8 0 speed 0.5 }", 1.0 / 3.0, [5.0, 2.0]),
        ("Pendulum { rotation1 0 0 1 1.5707963 }", 2.5, [0.0, 5.0]),
    ] {
        assert_bounds(
            &advance_to(inventor(&format!("{node} {arm}")), seconds),
            [x - 1.0, y - 1.0, -1.0, x + 1.0, y + 1.0, 1.0],
        );
    }
    let blinker = |seconds| {
        advance_to(inventor("Blinker { Cube {} Cube { width 8 } }"), seconds)
            .scene
            .summary()
            .bounds
            .max
            .x
    };
    assert_eq!([0.2, 0.7, 1.0, 1.2].map(blinker), [1.0, 4.0, 1.0, 1.0]);
}

#[test]
fn extension_nodes_and_engines_are_skipped() {
    let model = inventor("Gizmo { fields [SFFloat size, SFBitMask parts] size 2 parts (A | B) }
        RotationXYZ { angle 0 = ElapsedTime { speed 2 } . timeOut } Texture2 { filename ../a.rgb } DEF Box+3 Cube {}");
    assert_eq!((model.scene.find("Box").count(), model.skipped.len()), (1, 3));
}

#[test]
fn binary_file_parses_and_truncation_is_error() {
    let word = |text: &str| {
        [&(text.len() as u32).to_be_bytes(), text.as_bytes(), &[0; 3][..(4 - text.len() % 4) % 4]]
            .concat()
    };
    let counts =
        |counts: &[u32]| Vec::from_iter(counts.iter().flat_map(|count| count.to_be_bytes()));
    let parts = [
        b"#Inventor V2.1 binary  \n".to_vec(),
        word("Separator"),
        counts(&[2, 0, 2]),
        word("Translation"),
        counts(&[0, 1]),
        word("translation"),
        counts(&[3f32.to_bits(), 0, 0, 0]),
        word("Cube"),
        counts(&[0, 1]),
        word("depth"),
        counts(&[6f32.to_bits(), 0]),
    ];
    let bytes = parts.concat();
    let model = read(&bytes).unwrap();
    assert_eq!(model.format, ModelFormat::BinaryInventor);
    assert_bounds(&model, [2.0, -1.0, -3.0, 4.0, 1.0, 3.0]);
    assert!((28..bytes.len()).all(|end| read(&bytes[..end]).is_err()));
}

#[test]
fn transform_separator_restores_transform_but_not_lights() {
    let model = vrml1(
        "Separator { Sphere {} TransformSeparator { Translation { translation 0 5 0 } Group { PointLight {} } } Cube {} }",
    );
    assert_bounds(&model, [-1.0, -1.0, -1.0, 1.0, 1.0, 1.0]);
    let light_positions = build_draw_list(&model)
        .models
        .into_iter()
        .map(|draw| draw.lighting.lights.iter().find_map(|light| light.position));
    assert_eq!(Vec::from_iter(light_positions), [None, Some(geo_math::Point::new(0.0, 5.0, 1.0))]);
}

#[test]
fn ignored_material_field_inherits_value() {
    let model = inventor(
        "Material { diffuseColor 1 0 0 } Material { diffuseColor 0 1 0 ~ specularColor 0 0 1 } Cube {}",
    );
    let material = &shapes(&model)[0].material;
    assert_eq!((material.color, material.specular), ([1.0, 0.0, 0.0, 1.0], [0.0, 0.0, 1.0]));
}

#[test]
fn point_colors_use_start_index_and_clamp_short_lists() {
    let model = vrml1(
        "Coordinate3 { point [0 0 0, 1 0 0, 2 0 0, 3 0 0] } MaterialBinding { value PER_VERTEX }
        Material { diffuseColor [] emissiveColor [1 0 0, 0 1 0, 0 0 1] transparency [0 1] } PointSet { startIndex 2 }",
    );
    let shape = shapes(&model)[0];
    let colors =
        Vec::from_iter(shape.geometry.to_mesh().vertices().iter().map(|vertex| vertex.color));
    assert_eq!((colors, shape.material.is_lit), (vec![[0, 0, 255, 0], [255, 0, 0, 255]], false));
}

#[test]
fn per_part_binding_follows_primitive_part_order() {
    let colors = String::from_iter((0..6).map(|red| format!("{:#x},", red << 24 | 0xff)));
    for (primitive, normal, red) in [
        ("Cube", [0.0, 0.0, -1.0], 1),
        ("Cube", [1.0, 0.0, 0.0], 3),
        ("Cone", [0.0, -1.0, 0.0], 1),
        ("Cylinder", [0.0, 0.0, -1.0], 0),
        ("Cylinder", [0.0, -1.0, 0.0], 2),
    ] {
        let model = inventor(&format!(
            "PackedColor {{ orderedRGBA [{colors}] }} MaterialBinding {{ value PER_PART }} {primitive} {{}}"
        ));
        let mesh = &build_draw_list(&model).models[0].mesh;
        assert_eq!(
            mesh.vertices().iter().find(|vertex| vertex.normal == normal).unwrap().color[0],
            red
        );
    }
}

#[test]
fn normals_determine_winding_unless_too_few() {
    for (normals, side) in [("0 0 -1, 0 0 -1, 0 0 -1", -1.0), ("0 0 -1, 0 0 -1", 1.0)] {
        let model = vrml1(&format!(
            "Coordinate3 {{ point [0 0 0, 1 0 0, 0 1 0] }} Normal {{ vector [{normals}] }} IndexedFaceSet {{ coordIndex [0 1 2] }}"
        ));
        let [a, b, c] = triangles(shapes(&model)[0]).next().unwrap();
        assert_eq!((b - a).cross(c - a).z, side);
        assert!(
            shapes(&model)[0]
                .geometry
                .to_mesh()
                .vertices()
                .iter()
                .all(|vertex| vertex.normal[2] == side)
        );
    }
}

#[test]
fn default_crease_angle_is_nonzero_only_before_version_2_1() {
    let roof = "Coordinate3 { point [0 0 0, 0 1 0, -9 0 -1, 9 0 -1] } IndexedFaceSet { coordIndex [0 1 2 -1 1 0 3] }";
    let vertices = |model: Model| shapes(&model)[0].geometry.to_mesh().vertices().len();
    assert_eq!([vrml1(roof), inventor(roof)].map(vertices), [4, 6]);
}

#[test]
fn texture_transforms_accumulate() {
    let model = vrml1(
        "Texture2 { image 1 1 1 9 } Texture2Transform { translation 1 0 } Texture2Transform { scaleFactor 2 2 }
        Coordinate3 { point [0 0 0, 4 0 0, 0 2 0, 0 99 0] } IndexedFaceSet { coordIndex [0 1 2] }",
    );
    assert_eq!(texture_coordinates(shapes(&model)[0]), [[1.0, 0.0], [3.0, 0.0], [1.0, 1.0]]);
}

#[test]
fn lod_ranges_use_world_units_and_switch_lists_all_cameras() {
    let model = vrml1(
        "DEF Cameras Switch { whichChild 0 PerspectiveCamera {} OrthographicCamera {} }
        Scale { scaleFactor 3 3 3 } LOD { range 5 Sphere {} Cube {} }",
    );
    assert_eq!(
        (build_draw_list(&model).models[0].mesh.triangle_count(), model.viewpoints.len()),
        (12, 2)
    );
}
