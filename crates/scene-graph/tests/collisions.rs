//! Tests of collision detection against brute-force and analytic results.

use std::collections::BTreeSet;

use geo_math::glam::{DAffine3, DQuat, DVec3};
use geo_math::{Ellipsoid, Ground, Location, Meters, Position, Ray, SeaLevel, Vector};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use scene_graph::{
    Altitude, Anchor, Collider, Collision, CollisionEvent, Geometry, Material, Motion, Node,
    NodeId, Obstacle, Scene,
};

const SEA: SeaLevel = SeaLevel(Ellipsoid::WGS84);

fn body(geometry: Geometry, collider: Collider) -> Node {
    Node::default().with_shape(geometry, Material::default()).with_collider(collider)
}

fn add_moving_node(scene: &mut Scene, node: Node, from: [f64; 3], velocity: [f64; 3]) -> NodeId {
    let node = node.with_motion(Motion::linear(Vector(velocity.into())));
    scene.add_at(None, DAffine3::from_translation(from.into()), node).unwrap()
}

/// Reference intersection test for unit cubes and unit spheres. Two cubes use the separating axis
/// theorem.
fn intersects_reference(
    (a, a_is_sphere): (DAffine3, bool),
    (b, b_is_sphere): (DAffine3, bool),
) -> bool {
    let axes = |cube: DAffine3| [0, 1, 2].map(|axis| cube.matrix3.col(axis));
    let size = |shape: DAffine3| shape.matrix3.x_axis.length();
    match (a_is_sphere, b_is_sphere) {
        (true, true) => a.translation.distance(b.translation) <= size(a) + size(b),
        (true, false) => intersects_reference((b, false), (a, true)),
        (false, true) => {
            let nearest =
                a.inverse().transform_point3(b.translation).clamp(DVec3::NEG_ONE, DVec3::ONE);
            a.transform_point3(nearest).distance(b.translation) <= size(b)
        }
        (false, false) => {
            let all = [axes(a), axes(b)].concat();
            let projected_radius =
                |direction: DVec3| all.iter().map(|axis| axis.dot(direction).abs()).sum::<f64>();
            let mut directions =
                all.iter().flat_map(|&one| all.iter().map(move |&other| one.cross(other)));
            directions.all(|direction| {
                (a.translation - b.translation).dot(direction).abs() <= projected_radius(direction)
            })
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn contacts_match_brute_force(
        bodies in prop::collection::vec((any::<bool>(), 0..4u32, 0.3..2.0, [-7.0..7.0, -7.0..7.0, -7.0..7.0], [-2.0..2.0, -2.0..2.0, -2.0..2.0]), 0..40),
    ) {
        let mut scene = Scene::default();
        let ids = Vec::from_iter(bodies.iter().map(|&(is_sphere, flags, size, position, velocity)| {
            let geometry = if is_sphere { Geometry::sphere(1.0) } else { Geometry::cuboid(2.0, 2.0, 2.0) };
            let motion = Motion::Inertial { linear: Vector(velocity.into()), angular: Vector(position.into()) };
            let transform = DAffine3::from_scale_rotation_translation(DVec3::splat(size), DQuat::IDENTITY, DVec3::from(position) + 6e6);
            scene.add_at(None, transform, body(geometry, Collider::new(flags)).with_motion(motion)).unwrap()
        }));
        let mut reported = BTreeSet::new();
        for _ in 0..4 {
            scene.step(0.5, &SEA).unwrap();
            scene.step(0.0, &SEA).unwrap();
            for event in scene.take_collisions() {
                prop_assert!(match event {
                    CollisionEvent::Began(hit) => reported.insert((hit.body, hit.obstacle)),
                    CollisionEvent::Ended(hit) => reported.remove(&(hit.body, hit.obstacle)),
                }, "each event must change the contact set");
            }
            let shape = |index: usize| (scene.world_transform(ids[index]).unwrap(), bodies[index].0);
            let pairs = (0..ids.len()).flat_map(|b| (0..b).map(move |a| (a, b)));
            let touching = pairs.filter(|&(a, b)| bodies[a].1 & bodies[b].1 != 0 && intersects_reference(shape(a), shape(b)));
            prop_assert_eq!(&reported, &touching.map(|(a, b)| (ids[a], Obstacle::Node(ids[b]))).collect());
            prop_assert!(reported.iter().eq(scene.contacts()));
        }
        prop_assert!(scene.work().collision_passes <= 4);
    }

    #[test]
    fn sphere_impact_time_matches_analytic_solution(lateral_offset in 0.0..3.0f64, speed in 1.0..1e4f64) {
        let mut scene = Scene::default();
        let sphere = body(Geometry::sphere(1.0), Collider::new(1));
        add_moving_node(&mut scene, sphere.clone(), [0.0; 3], [speed, 0.0, 7000.0]);
        add_moving_node(&mut scene, sphere, [100.0, lateral_offset, 0.0], [0.0, 0.0, 7000.0]);
        let impacts = scene.predict_collisions(200.0, &SEA);
        prop_assert_eq!(impacts.len(), usize::from(lateral_offset < 2.0));
        for hit in impacts {
            prop_assert!((hit.time * speed - (100.0 - (4.0 - lateral_offset * lateral_offset).sqrt())).abs() < 1e-4);
        }
    }
}

#[test]
fn fast_body_does_not_tunnel_through_thin_mesh() {
    let mut scene = Scene::default();
    let mesh = Geometry::mesh((**Geometry::rectangle(4.0, 4.0).to_mesh()).clone());
    let wall = scene.add(None, Node::default().with_collider(Collider::new(1))).unwrap();
    let panel = Node::default().with_shape(mesh, Material::default());
    scene.add_at(Some(wall), DAffine3::from_scale(DVec3::splat(3.0)), panel).unwrap();
    let bullet = body(Geometry::sphere(0.01), Collider { is_fast: true, ..Collider::new(1) });
    let bullet = add_moving_node(&mut scene, bullet, [5.0, 0.0, 250.01], [0.0, 0.0, -1000.0]);
    scene.step(1.0, &SEA).unwrap();
    let [CollisionEvent::Began(hit), CollisionEvent::Ended(end)] = scene.take_collisions()[..]
    else {
        panic!()
    };
    assert_eq!(end, Collision { body: wall, obstacle: Obstacle::Node(bullet), time: 1.0 });
    assert!((hit.time - 0.25).abs() < 1e-6);
}

#[test]
fn predicts_impact_under_rotating_parent() {
    let mut scene = Scene::default();
    let hub =
        scene.add(None, Node::default().with_motion(Motion::angular(Vector(DVec3::Z)))).unwrap();
    let sphere = body(Geometry::sphere(0.5), Collider::new(1));
    scene.add_at(Some(hub), DAffine3::from_translation(DVec3::X * 10.0), sphere.clone()).unwrap();
    add_moving_node(&mut scene, sphere, [-10.0, 0.0, 0.0], [0.0; 3]);
    let expected = std::f64::consts::PI - 2.0 * 0.05f64.asin();
    assert!((scene.predict_collisions(20.0, &SEA)[0].time - expected).abs() < 1e-3);
}

/// A wall 5,000 m high, from 0.100 to 0.101 degrees east.
struct Ridge;

impl Ground for Ridge {
    fn height_at(&self, location: Location) -> Meters {
        Meters(if (0.1..0.101).contains(&location.lon().degrees()) { 5000.0 } else { 0.0 })
    }

    fn hit(&self, _: Ray) -> Option<Position> {
        None
    }
}

#[test]
fn detects_and_predicts_terrain_impact() {
    let create_flight_scene = |climb| {
        let mut scene = Scene::default();
        let anchor = Anchor::new(Location::default(), Altitude::AboveSea(Meters(1010.0)));
        let aircraft =
            body(Geometry::sphere(10.0), Collider { hits_ground: true, ..Collider::new(0) })
                .with_anchor(anchor.with_heading(90.0))
                .with_motion(Motion::Cruise { speed: 200.0, climb });
        scene.add(None, aircraft).unwrap();
        scene
    };
    let time = |climb| {
        create_flight_scene(climb).predict_collisions(100.0, &Ridge).first().map(|hit| hit.time)
    };
    assert!((time(0.0).unwrap() - (11_131.95 - 10.0) / 200.0).abs() < 1e-3);
    assert!((time(-50.0).unwrap() - 20.0).abs() < 1e-3);
    assert_eq!(time(100.0), None);

    let mut scene = create_flight_scene(-50.0);
    for (time, contacts) in [(19.99, 0), (20.01, 1)] {
        scene.advance_to(time, &Ridge).unwrap();
        assert_eq!(scene.contacts().len(), contacts);
    }
}

#[test]
fn contacts_update_after_subtree_edits() {
    let (mut scene, sphere) = (Scene::default(), Geometry::sphere(1.0));
    let stationary =
        add_moving_node(&mut scene, body(sphere.clone(), Collider::new(1)), [0.0; 3], [0.0; 3]);
    let group = scene.add(None, Node::default().with_collider(Collider::new(1))).unwrap();
    let unparented =
        scene.add(None, Node::default().with_shape(sphere, Material::default())).unwrap();
    let contacts =
        |scene: &mut Scene| scene.step(1.0, &SEA).map(|()| scene.contacts().len()).unwrap();
    assert_eq!(contacts(&mut scene), 0);
    assert_eq!(
        [unparented, group].map(|other| scene.intersects(stationary, other)),
        [Ok(true), Ok(false)]
    );
    scene.set_parent(unparented, Some(group)).unwrap();
    assert_eq!(contacts(&mut scene), 1);
    scene.edit(unparented, |node| node.is_hidden = true).unwrap();
    assert_eq!(contacts(&mut scene), 0);
    scene.edit(unparented, |node| node.is_hidden = false).unwrap();
    assert_eq!(contacts(&mut scene), 1);
    scene.remove(unparented).unwrap();
    assert_eq!(contacts(&mut scene), 0);
}
