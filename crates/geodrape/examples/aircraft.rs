//! Simulates two aircraft on great circles over the Alps. Predicts their conflict, starts a climb
//! at an exact time to avoid it, and renders `aircraft.jpg` from a chase camera with an inset view.

use std::sync::Arc;

use geodrape::math::glam::{DAffine3, DVec3};
use geodrape::scene::{
    Altitude, Anchor, Binder, Camera, Collider, Geometry, Material, Motion, Node, NodeId, Scene,
    SceneError,
};
use geodrape::{Color, Location, Map, Meters, Renderer, Viewport, save_image};

const SPEED: f64 = 230.0;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut map = Map::earth();
    let (scene, ground) = map.scene_on_ground();
    let eastbound =
        aircraft(scene, Location::from_degrees(7.0, 46.5)?, 90.0, Color::rgb(210, 50, 40))?;
    let southbound =
        aircraft(scene, Location::from_degrees(8.0, 47.184)?, 180.0, Color::rgb(250, 190, 30))?;

    let behind = DAffine3::from_translation(DVec3::new(22.0, -75.0, 14.0)) * Anchor::FROM_Y_UP;
    let camera = |degrees, binder| {
        Node::default().with_camera(Camera::perspective(degrees)).with_binder(binder)
    };
    let chase = scene.add_at(None, behind, camera(50.0, Binder::Chase(eastbound)))?;
    let cockpit = DAffine3::from_translation(DVec3::Y * 25.0) * Anchor::FROM_Y_UP;
    let lookout =
        scene.add_at(Some(eastbound), cockpit, camera(4.0, Binder::LookAt(southbound)))?;

    let conflict =
        *scene.predict_collisions(600.0, ground).first().ok_or("no conflict is ahead")?;
    println!("they will come too close after {:.1} s", conflict.time);
    for (before, climb) in [(40.0, 6.0), (10.0, 0.0)] {
        scene.exact_timeout(conflict.time - before, move |scene| {
            let cruise = Motion::Cruise { speed: SPEED, climb };
            scene.set_motion(southbound, Some(cruise)).expect("it is still flying");
        })?;
    }
    for second in 0..=conflict.time as u32 + 2 {
        scene.advance_to(second.into(), ground)?;
    }
    println!(
        "after the climb: {} conflicts",
        scene.take_collisions().len() + scene.predict_collisions(600.0, ground).len()
    );

    let viewports = [
        Viewport { corner: [0, 0], view: scene.view(chase, [1280, 720])? },
        Viewport { corner: [900, 20], view: scene.view(lookout, [360, 220])? },
    ];
    let picture = Renderer::new()?.render_viewports(&mut map, &viewports, [1280, 720])?;
    Ok(save_image(&picture, "aircraft.jpg")?)
}

/// Adds an aircraft to `scene`. Its collider is a cylinder of airspace, 1 km wide and 150 m tall.
fn aircraft(
    scene: &mut Scene,
    from: Location,
    heading: f64,
    livery: Color,
) -> Result<NodeId, SceneError> {
    let anchor = Anchor::new(from, Altitude::AboveSea(Meters(7000.0)));
    let flying = Node::default()
        .with_anchor(anchor.with_heading(heading))
        .with_motion(Motion::Cruise { speed: SPEED, climb: 0.0 });
    let craft = scene.add(None, flying)?;
    let airspace = Collider { solid: Some(Geometry::cylinder(500.0, 150.0)), ..Collider::new(1) };
    scene.add_at(Some(craft), Anchor::FROM_Y_UP, Node::default().with_collider(airspace))?;

    let [white, livery] = [Color::WHITE, livery].map(|color| Arc::new(Material::lit(color)));
    let spindle = Geometry::sphere(1.0);
    let parts = [
        ([0.0, 0.0, 0.0], [2.2, 20.0, 2.2], &white),
        ([0.0, 1.0, -0.5], [18.0, 2.6, 0.35], &livery),
        ([0.0, -16.5, 0.4], [6.5, 1.5, 0.25], &livery),
        ([0.0, -16.5, 2.6], [0.25, 1.9, 3.4], &livery),
    ];
    for (middle, radii, material) in parts {
        let place = DAffine3::from_translation(middle.into()) * DAffine3::from_scale(radii.into());
        scene.add_at(
            Some(craft),
            place,
            Node::default().with_shape(spindle.clone(), material.clone()),
        )?;
    }
    Ok(craft)
}
