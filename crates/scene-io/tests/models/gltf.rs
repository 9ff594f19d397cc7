use scene_io::Model;
use serde_json::{Value, json};

use crate::{advance_to, assert_bounds, read, shapes};

/// Returns a GLB with one triangle. Accessor 0 has its positions, and each later accessor one entry
/// of `lists`.
pub(crate) fn glb(lists: &[(&str, &[f32])], edit: impl FnOnce(&mut Value)) -> Vec<u8> {
    let (mut buffer, mut accessors) = (Vec::new(), Vec::new());
    for (kind, numbers) in
        [("VEC3", &[0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0][..])].iter().chain(lists)
    {
        let count =
            numbers.len() / kind.strip_prefix("VEC").map_or(1, |width| width.parse().unwrap());
        accessors.push(json!({"bufferView": 0, "byteOffset": buffer.len(), "componentType": 5126, "type": kind, "count": count}));
        buffer.extend(numbers.iter().flat_map(|number| number.to_le_bytes()));
    }
    let mut root = json!({
        "asset": {"version": "2.0"}, "buffers": [{}], "bufferViews": [{"buffer": 0, "byteLength": buffer.len()}],
        "accessors": accessors, "nodes": [{"mesh": 0}], "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
    });
    edit(&mut root);
    let json = root.to_string();
    let [first, second] = [json.len(), buffer.len()].map(|size| (size as u32).to_le_bytes());
    [&b"glTF\x02\0\0\0\0\0\0\0"[..], &first, b"JSON", json.as_bytes(), &second, b"BIN\0", &buffer]
        .concat()
}

fn animation(node: usize, path: &str) -> Value {
    json!([{"samplers": [{"input": 1, "output": 2}], "channels": [{"sampler": 0, "target": {"node": node, "path": path}}]}])
}

#[test]
fn weights_blend_morph_targets() {
    let lists = [
        ("SCALAR", &[0.0, 2.0][..]),
        ("SCALAR", &[0.0, 1.0]),
        ("VEC3", &[0.0, 0.0, 8.0, 0.0, 0.0, 0.0, 0.0, 4.0, 0.0]),
    ];
    let bytes = glb(&lists, |root| {
        root["meshes"][0]["primitives"][0]["targets"] = json!([{"POSITION": 3}]);
        root["animations"] = animation(0, "weights");
    });
    assert_bounds(&advance_to(read(bytes).unwrap(), 0.5), [0.0, 0.0, 0.0, 1.0, 2.0, 2.0]);
}

#[test]
fn skin_follows_joints_and_ignores_mesh_node_translation() {
    let weights = [1.0, 0.0, 0.0, 0.0, 0.5, 0.5, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0];
    let lists = [
        ("SCALAR", &[0.0, 2.0][..]),
        ("VEC3", &[0.0, 0.0, 0.0, 8.0, 0.0, 4.0]),
        ("VEC4", &[0.0, 1.0, 0.0, 0.0].repeat(3)),
        ("VEC4", &weights),
    ];
    let bytes = glb(&lists, |root| {
        root["meshes"][0]["primitives"][0]["attributes"] =
            json!({"POSITION": 0, "JOINTS_0": 3, "WEIGHTS_0": 4});
        root["nodes"] = json!([{"mesh": 0, "skin": 0, "translation": [50, 0, 0]}, {}, {}]);
        (root["skins"], root["animations"]) =
            (json!([{"joints": [1, 2]}]), animation(2, "translation"));
    });
    let model: Model = advance_to(read(bytes).unwrap(), 1.0);
    assert_bounds(&model, [0.0, 0.0, 0.0, 4.0, 1.0, 2.0]);
    assert_eq!(model.scene.bounds(model.root).unwrap().max.x, 4.0);
}

#[test]
fn sparse_accessor_overrides_elements() {
    let bytes = glb(&[("SCALAR", &[f32::from_bits(2)]), ("VEC3", &[0.0, 7.0, 3.0])], |root| {
        let indices = json!({"bufferView": 0, "byteOffset": 36, "componentType": 5125});
        root["accessors"][0]["sparse"] =
            json!({"count": 1, "indices": indices, "values": {"bufferView": 0, "byteOffset": 40}});
    });
    assert_bounds(&read(bytes).unwrap(), [0.0, 0.0, 0.0, 1.0, 7.0, 3.0]);
}

#[test]
fn invalid_document_error_names_cause() {
    let sparse = json!({"count": 4, "indices": {"bufferView": 0, "componentType": 5121}, "values": {"bufferView": 0}});
    for (pointer, value, expected) in [
        ("/nodes/0", json!({"children": [0]}), "node 0 has two parents or is part of a cycle"),
        ("/nodes/0/mesh", json!(4), "mesh index 4 is out of range for length 1"),
        ("/asset/version", json!("20.0"), "unsupported glTF version 20.0: expected 2.0"),
        (
            "/asset",
            json!({"version": "2.1", "minVersion": "2.1"}),
            "unsupported glTF version 2.1: expected 2.0",
        ),
        (
            "",
            json!({"asset": {"version": "1.0"}, "nodes": {}}),
            "unsupported glTF version 1.0: expected 2.0",
        ),
        (
            "",
            json!({"asset": {"version": "2.0"}, "extensionsRequired": ["EXT_mesh_gpu_instancing"]}),
            "required extension EXT_mesh_gpu_instancing is unsupported; export without it",
        ),
        ("/accessors/0", json!({"componentType": 5126.0, "type": "VEC3"}), "missing field `count`"),
        ("/accessors/0/sparse", sparse, "accessor 0 has sparse count 4, but only 3 elements"),
        ("/bufferViews/0/byteStride", json!(4), "accessor 0 has an invalid type, stride or range"),
        (
            "/meshes/0/primitives/0/indices",
            json!(0),
            "accessor 0 has 3 components per element: expected 1",
        ),
        (
            "/meshes/0/primitives/0/attributes/NORMAL",
            json!(1),
            "attribute NORMAL has 1 elements: expected 3",
        ),
        ("/accessors/0/count", json!(5), "accessor 0 has an invalid type, stride or range"),
        ("/accessors/0/count", json!(1u64 << 40), "model exceeds the limit of 2147483648 bytes"),
        (
            "/buffers/0",
            json!({"uri": "a.bin"}),
            "cannot load buffer `a.bin`, which has no base directory",
        ),
    ] {
        let bytes = glb(&[("VEC3", &[0.0; 3])], |root| {
            root["scenes"] = json!([{"nodes": [0]}]);
            let member =
                pointer.split('/').skip(1).fold(root, |parent, key| match key.parse::<usize>() {
                    Ok(index) => &mut parent[index],
                    Err(_) => &mut parent[key],
                });
            *member = value;
        });
        assert_eq!(read(bytes).unwrap_err().to_string(), expected);
    }
}

#[test]
fn glb_rejects_missing_binary_chunk_and_unsupported_version() {
    let mut bytes = glb(&[], |_| ());
    let kind = bytes.len() - 40;
    bytes[kind..][..4].copy_from_slice(b"XTRA");
    assert_eq!(
        read(&bytes).unwrap_err().to_string(),
        "the GLB binary chunk is missing or truncated"
    );
    bytes[4] = 3;
    assert_eq!(read(&bytes).unwrap_err().to_string(), "unsupported GLB version 3: expected 2");
}

#[test]
fn out_of_range_joint_index_is_error() {
    let bytes = glb(&[("VEC4", &[1.0; 12])], |root| {
        root["meshes"][0]["primitives"][0]["attributes"] =
            json!({"POSITION": 0, "JOINTS_0": 1, "WEIGHTS_0": 1});
        (root["nodes"][0]["skin"], root["skins"]) = (json!(0), json!([{"joints": [0]}]));
    });
    assert_eq!(read(bytes).unwrap_err().to_string(), "joint index 1 is out of range for length 1");
}

#[test]
fn primitive_modes_produce_expected_indices() {
    for (mode, expected) in [
        (0, &[0, 1, 2, 3][..]),
        (1, &[0, 1, 2, 3]),
        (2, &[0, 1, 1, 2, 2, 3, 3, 0]),
        (3, &[0, 1, 1, 2, 2, 3]),
        (5, &[0, 1, 2, 2, 1, 3]),
        (6, &[0, 1, 2, 0, 2, 3]),
    ] {
        let bytes = glb(&[("VEC3", &[0.0; 12])], |root| {
            root["meshes"][0]["primitives"][0] =
                json!({"attributes": {"POSITION": 1}, "mode": mode});
        });
        assert_eq!(shapes(&read(bytes).unwrap())[0].geometry.to_mesh().indices(), expected);
    }
}

#[test]
fn camera_projection_ignores_node_scale() {
    let bytes = glb(&[], |root| {
        root["nodes"] = json!([{"camera": 0, "scale": [5, 5, 5]}]);
        root["cameras"] = json!([{"orthographic": {"ymag": 2, "zfar": 9}}]);
    });
    let model = read(bytes).unwrap();
    let view = model.scene.view(model.viewpoints[0], [100, 100]).unwrap();
    assert!((view.project(geo_math::Point::new(1.0, 0.0, 0.0)).unwrap().x - 75.0).abs() < 1e-6);
}
