//! Materials, textures and lights.

use std::io::Cursor;

use image::{ImageFormat, Rgba, RgbaImage};
use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use scene_graph::MetallicRoughness;
use serde_json::json;

use crate::gltf::glb;
use crate::{build_draw_list, read, shapes, vrml};

/// Returns a `data:` URL of a one-pixel image.
fn encode_pixel_url(format: ImageFormat, color: [u8; 4]) -> String {
    let mut file = Cursor::new(Vec::new());
    RgbaImage::from_pixel(1, 1, Rgba(color)).write_to(&mut file, format).unwrap();
    format!("data:,{}", percent_encode(file.get_ref(), NON_ALPHANUMERIC))
}

#[test]
fn shape_without_material_is_unlit_white() {
    for appearance in ["", "appearance Appearance {}"] {
        let model = vrml(&format!("Shape {{ {appearance} geometry Box {{}} }}"));
        let material = &shapes(&model)[0].material;
        assert_eq!((material.is_lit, material.color), (false, [1.0; 4]));
    }
}

#[test]
fn color_texture_replaces_material_and_vertex_colors() {
    for (format, alpha, opacity) in
        [(ImageFormat::Gif, 255, 0.75), (ImageFormat::Png, 9, 1.0), (ImageFormat::Bmp, 9, 1.0)]
    {
        let model = vrml(&format!(
            r#"Shape {{ appearance Appearance {{ material Material {{ diffuseColor 0 1 0 transparency 0.25 }}
              texture DEF Skin ImageTexture {{ url "{}" }} }}
            geometry IndexedFaceSet {{ coord Coordinate {{ point [0 0 0, 1 0 0, 0 1 0] }} coordIndex [0 1 2]
              color Color {{ color 0 0 1 }} }} }}"#,
            encode_pixel_url(format, [200, 10, 0, alpha])
        ));
        let shape = shapes(&model)[0];
        assert_eq!(shape.material.texture.as_ref().unwrap().image().rgba(), [200, 10, 0, alpha]);
        assert_eq!(shape.material.color, [1.0, 1.0, 1.0, opacity]);
        assert_eq!(shape.geometry.to_mesh().vertices()[0].color, [255; 4]);
        assert_eq!(model.scene.find_shapes("Skin").count(), 1);
    }
}

#[test]
fn ambient_is_product_of_light_and_material_intensity() {
    let model = vrml(
        "NavigationInfo { headlight FALSE } DirectionalLight { ambientIntensity 0.5 intensity 0 }
        Shape { appearance Appearance { material Material { ambientIntensity 0.5 } } geometry Box {} }",
    );
    assert_eq!(build_draw_list(&model).models[0].lighting.ambient, [0.25; 3]);
}

#[test]
fn grey_palette_texture_modulates_material_color() {
    for (format, color) in [(ImageFormat::Gif, [0.0, 1.0, 0.0, 1.0]), (ImageFormat::Png, [1.0; 4])]
    {
        let model = vrml(&format!(
            r#"Shape {{ geometry Box {{}} appearance Appearance {{ material Material {{ diffuseColor 0 1 0 }}
              texture ImageTexture {{ url "{}" }} }} }}"#,
            encode_pixel_url(format, [90, 90, 90, 255])
        ));
        assert_eq!(shapes(&model)[0].material.color, color);
    }
}

#[test]
fn disabled_headlight_emits_nothing_and_fog_range_is_scaled() {
    let model = vrml(
        "NavigationInfo { headlight FALSE } Transform { scale 3 3 3 children Fog { visibilityRange 10 } }
        Shape { appearance Appearance { material Material {} } geometry Box {} }",
    );
    let lighting = &build_draw_list(&model).models[0].lighting;
    assert_eq!((lighting.ambient, lighting.lights.len()), ([0.0; 3], 0));
    assert!((lighting.fog.unwrap().visibility - 30.0).abs() < 1e-12);
}

#[test]
fn gltf_texture_rotates_about_top_left_and_line_color_adds_emissive() {
    let bytes = glb(&[], |root| {
        let transform =
            json!({"offset": [0, 1], "rotation": std::f64::consts::FRAC_PI_2, "scale": [0.5, 0.5]});
        root["images"] = json!([{"uri": encode_pixel_url(ImageFormat::Png, [0; 4])}]);
        root["textures"] = json!([{"source": 0}]);
        root["materials"] = json!([{"emissiveFactor": [0, 0, 1], "pbrMetallicRoughness": {"baseColorFactor": [1, 0, 0, 1],
            "baseColorTexture": {"index": 0, "extensions": {"KHR_texture_transform": transform}}}}]);
        root["meshes"][0]["primitives"] = [4, 3]
            .map(|mode| json!({"attributes": {"POSITION": 0}, "material": 0, "mode": mode}))
            .into();
    });
    let model = read(bytes).unwrap();
    let [face, line] = shapes(&model)[..] else { panic!() };
    let corner =
        face.material.texture.as_ref().unwrap().transform.transform_point2([1.0; 2].into());
    assert!(corner.abs_diff_eq([0.5; 2].into(), 1e-6), "expected the lower left quadrant");
    assert_eq!(line.material.color.map(f32::round), [1.0, 0.0, 1.0, 1.0]);
}

#[test]
fn gltf_textures_map_to_material_slots() {
    let bytes = glb(&[], |root| {
        root["images"] = (0..4)
            .map(|red| json!({"uri": encode_pixel_url(ImageFormat::Png, [red, 0, 0, 7])}))
            .collect();
        root["textures"] = (0..4).map(|source| json!({"source": source})).collect();
        root["meshes"][0]["primitives"][0]["material"] = json!(0.0);
        root["materials"] = json!([{
            "name": "Paint", "emissiveFactor": [1, 0, 0], "emissiveTexture": {"index": 0},
            "occlusionTexture": {"index": 1, "strength": 0.5}, "normalTexture": {"index": 2, "scale": 2},
            "pbrMetallicRoughness": {"metallicRoughnessTexture": {"index": 3}, "roughnessFactor": 0.25},
        }, {"normalTexture": {"index": 2}, "occlusionTexture": {"index": 1, "texCoord": 1}}]);
    });
    let model = read(bytes).unwrap();
    let maps = shapes(&model)[0].material.textures.as_deref().unwrap().clone();
    let (occlusion, normal, finish) =
        (maps.occlusion.unwrap(), maps.normal.unwrap(), maps.metallic_roughness.unwrap());
    assert_eq!(
        (occlusion.1, normal.1, finish.1),
        (0.5, 2.0, MetallicRoughness { metallic: 1.0, roughness: 0.25 })
    );
    for (red, map) in (0..).zip([maps.emissive.unwrap(), occlusion.0, normal.0, finish.0]) {
        assert_eq!(map.image().rgba(), [red, 0, 0, 255]);
    }
    assert_eq!(model.skipped, ["maps on a material's second set of texture coordinates"]);
    assert_eq!(model.scene.find_shapes("Paint").count(), 1);
}

#[test]
fn gltf_light_range_ignores_scale_and_intensity_is_normalized() {
    let bytes = glb(&[], |root| {
        let spot = json!({"type": "spot", "intensity": 40_000, "range": 50, "color": [0, 1, 0], "spot": {"outerConeAngle": 0.5}});
        root["extensionsUsed"] = json!(["KHR_lights_punctual"]);
        root["extensions"] = json!({"KHR_lights_punctual": {"lights": [spot]}});
        root["nodes"] = json!([{"mesh": 0}, {"translation": [0.5, 0.5, 4], "scale": [3, 3, 3],
            "extensions": {"KHR_lights_punctual": {"light": 0}}}]);
    });
    let model = read(bytes).unwrap();
    let light = *build_draw_list(&model).models[0].lighting.lights.last().unwrap();
    assert_eq!((light.position.unwrap().z, light.direction.z, light.range), (4.0, -1.0, 50.0));
    assert!((light.cone.unwrap()[1].radians() - 0.5).abs() < 1e-12 && model.skipped.is_empty());
    assert!(
        (light.color[1] / (4.0 * light.attenuation[1]) - 1.0).abs() < 1e-5,
        "expected unit illuminance at the centre"
    );
}
