//! Integration tests of the readers. Expected values are derived analytically or from other tools.

mod appearance;
mod errors;
mod external_data;
mod gltf;
mod interpolators;
mod inventor;
mod prototypes;
mod skins;
mod source_files;
mod vrml;

use geo_math::glam::{DAffine3, Vec3};
use geo_math::{SeaLevel, World};
use scene_graph::draw_list::DrawList;
use scene_graph::{Camera, NodeShape};
use scene_io::{Model, ModelError, ReadOptions};

const _: () = {
    const fn assert_send_sync<T: Send + Sync>() {}
    assert_send_sync::<(Model, ModelError, ReadOptions)>();
};

fn read(text: impl AsRef<[u8]>) -> Result<Model, ModelError> {
    Model::from_bytes(text.as_ref(), None, &ReadOptions::default())
}

fn vrml(body: &str) -> Model {
    read(format!("#VRML V2.0 utf8\n{body}")).unwrap()
}

fn advance_to(mut model: Model, seconds: f64) -> Model {
    model.scene.advance_to(seconds, &SeaLevel::default()).unwrap();
    model
}

#[track_caller]
fn assert_bounds(model: &Model, expected: [f64; 6]) {
    let bounds = model.scene.summary().bounds;
    let actual = [bounds.min.to_array(), bounds.max.to_array()].concat();
    assert!(
        actual.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-4),
        "expected {expected:?}, found {actual:?}"
    );
}

/// Returns the draw list for a camera at `z = 10`.
fn build_draw_list(model: &Model) -> DrawList {
    let eye = DAffine3::from_translation([0.0, 0.0, 10.0].into());
    let mut list = Camera::perspective(90.0).frame(eye, [100, 100]);
    model.scene.draw(&mut list, &World::default());
    list
}

fn shapes(model: &Model) -> Vec<&NodeShape> {
    model.scene.ids().filter_map(|id| model.scene.get(id).unwrap().shape.as_ref()).collect()
}

/// Returns the transformed texture coordinates of each index, with `t` pointing up as in VRML.
fn texture_coordinates(shape: &NodeShape) -> Vec<[f32; 2]> {
    let (mesh, texture) = (shape.geometry.to_mesh(), shape.material.texture.as_ref().unwrap());
    let get_uv = |&index: &u32| {
        texture.transform.transform_point2(mesh.vertices()[index as usize].uv.into())
    };
    mesh.indices().iter().map(get_uv).map(|uv| [uv.x, 1.0 - uv.y]).collect()
}

fn triangles(shape: &NodeShape) -> impl Iterator<Item = [Vec3; 3]> {
    let mesh = shape.geometry.to_mesh();
    mesh.indices()
        .as_chunks()
        .0
        .iter()
        .map(|indices| indices.map(|index| mesh.vertices()[index as usize].position.into()))
}
