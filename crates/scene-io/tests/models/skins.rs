//! Skinned glTF meshes under mirrored and singular transforms.

use geo_math::glam::Vec3;
use serde_json::{Value, json};

use crate::gltf::glb;
use crate::{advance_to, assert_bounds, build_draw_list, read};

/// Returns a GLB whose triangle faces `+z` and is bound to node 1. Accessors 3 and 4 are keyframes that
/// scale from 0 to 1 in one second.
fn create_skinned_glb(nodes: Value, animations: Value) -> Vec<u8> {
    let (joints, weights) = ([0.0; 12], [1.0, 0.0, 0.0, 0.0].repeat(3));
    let scales = [0.0, 0.0, 0.0, 1.0, 1.0, 1.0];
    let lists =
        [("VEC4", &joints[..]), ("VEC4", &weights), ("SCALAR", &[0.0, 1.0]), ("VEC3", &scales)];
    glb(&lists, |root| {
        root["meshes"][0]["primitives"][0]["attributes"] =
            json!({"POSITION": 0, "JOINTS_0": 1, "WEIGHTS_0": 2});
        (root["nodes"], root["animations"]) = (nodes, animations);
        root["skins"] = json!([{"joints": [1]}]);
    })
}

#[test]
fn front_face_follows_joints_and_ignores_mesh_node() {
    let mirror = [-1, 1, 1];
    for node_scale in [[1, 1, 1], mirror, [1, 1, -1], [-2, -2, -2], [1, 0, 1], [0, 0, 0]] {
        for (joint_scale, expected_front) in [([1, 1, 1], 1.0), (mirror, 1.0), ([1, 1, -1], -1.0)] {
            let nodes =
                json!([{"mesh": 0, "skin": 0, "scale": node_scale}, {"scale": joint_scale}]);
            let model = read(create_skinned_glb(nodes, json!([]))).unwrap();
            let x = f64::from(joint_scale[0]);
            assert_bounds(&model, [x.min(0.0), 0.0, 0.0, x.max(0.0), 1.0, 0.0]);
            let draw = &build_draw_list(&model).models[0];
            let matrix = draw.instances[0].matrix3.as_mat3();
            let [a, b, c] = [0, 1, 2].map(|corner| {
                matrix
                    * Vec3::from(
                        draw.mesh.vertices()[draw.mesh.indices()[corner] as usize].position,
                    )
            });
            // The front of a mirrored instance is its clockwise side.
            let front = (b - a).cross(c - a).z.signum() * matrix.determinant().signum();
            assert_eq!(front, expected_front, "node {node_scale:?}, joint {joint_scale:?}");
        }
    }
}

#[test]
fn animated_scale_of_mesh_node_is_ignored() {
    let channel = json!({"sampler": 0, "target": {"node": 0, "path": "scale"}});
    let animations = json!([{"samplers": [{"input": 3, "output": 4, "interpolation": "STEP"}], "channels": [channel]}]);
    let bytes = create_skinned_glb(json!([{"mesh": 0, "skin": 0}, {}]), animations);
    assert_bounds(&advance_to(read(bytes).unwrap(), 0.5), [0.0, 0.0, 0.0, 1.0, 1.0, 0.0]);
}
