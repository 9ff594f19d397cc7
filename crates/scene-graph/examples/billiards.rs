//! A scene with no globe: one ball rolls into another, and an exact timeout runs at the time of
//! impact.

use std::sync::Arc;

use scene_graph::geo_math::glam::DAffine3;
use scene_graph::geo_math::{Color, SeaLevel, Vector};
use scene_graph::{Binder, Camera, Collider, Geometry, Material, Motion, Node, Scene};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (mut scene, no_ground) = (Scene::default(), SeaLevel::default());
    let translate = |x, y, z| DAffine3::from_translation([x, y, z].into());
    let (sphere, ivory) = (Geometry::sphere(0.03), Arc::new(Material::lit(Color::WHITE)));
    let ball = Node::default().with_shape(sphere, ivory).with_collider(Collider::new(1));
    let rolling = Motion::linear(Vector::new(2.0, 0.0, 0.0));
    let cue = scene.add_at(None, translate(-1.0, 0.0, 0.0), ball.clone().with_motion(rolling))?;
    let object = scene.add(None, ball)?;
    let camera_node =
        Node::default().with_camera(Camera::perspective(60.0)).with_binder(Binder::LookAt(cue));
    let camera = scene.add_at(None, translate(0.0, 1.0, 2.0), camera_node)?;

    let impact = *scene
        .predict_collisions(1.0, &no_ground)
        .first()
        .ok_or("no collision predicted within 1 s")?;
    println!("the balls will meet after {:.3} s", impact.time);
    scene.exact_timeout(impact.time, move |scene| {
        let result = scene.set_motion(cue, None).and(scene.set_motion(object, Some(rolling)));
        result.expect("both nodes exist");
    })?;

    for _ in 0..4 {
        scene.step(0.25, &no_ground)?;
        let [cue, object] = [scene.world_transform(cue)?, scene.world_transform(object)?];
        let draw_count = scene.draw_list(camera, [640, 480])?.models.len();
        let (time, cue, object) = (scene.time(), cue.translation.x, object.translation.x);
        println!("{time:.2} s: cue at {cue:.3} m, object at {object:.3} m, {draw_count} draw call");
    }
    Ok(())
}
