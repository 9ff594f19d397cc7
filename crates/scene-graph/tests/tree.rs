//! Tests that incremental updates of the hierarchy match a full recomputation.

use geo_math::glam::{DAffine3, DVec3};
use geo_math::{Aabb, Angle, Ellipsoid, Ground, Location, Meters, Point, Position, Ray};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use scene_graph::{
    Altitude, Anchor, Binder, ChildSelection, Geometry, Material, Motion, Node, NodeId, Scene,
    SceneError,
};

const _: () = {
    const fn assert_send_sync<T: Send + Sync>() {}
    assert_send_sync::<(Scene, Node, SceneError)>();
};

struct FlatGround(f64);

impl Ground for FlatGround {
    fn height_at(&self, _: Location) -> Meters {
        Meters(self.0)
    }

    fn hit(&self, _: Ray) -> Option<Position> {
        None
    }
}

/// Reference implementation of the world transform: recursive and uncached.
fn compute_world_transform(scene: &Scene, id: NodeId, ground: &FlatGround) -> DAffine3 {
    let node = scene.get(id).unwrap();
    let parent =
        || scene.parent(id).unwrap().map(|parent| compute_world_transform(scene, parent, ground));
    let anchor = node.anchor.map(|anchor| anchor.frame(&Ellipsoid::WGS84, ground));
    let mut base = anchor.or_else(parent).unwrap_or_default();
    if let Some(Binder::Follow(target)) = node.binder
        && scene.get(target).is_ok()
    {
        base.translation = compute_world_transform(scene, target, ground).translation;
    }
    base * scene.transform(id).unwrap()
}

/// Returns the world-space vertices of the visible shapes in a subtree. Every shape is a cube of
/// side 2.
fn collect_vertices(scene: &Scene, id: NodeId) -> Vec<Point> {
    let (node, world) = (scene.get(id).unwrap(), scene.world_transform(id).unwrap());
    let vertex =
        |index: u32| DVec3::from([1, 2, 4].map(|bit| if index & bit == 0 { -1.0 } else { 1.0 }));
    let own = (0..8)
        .filter(|_| node.shape.is_some())
        .map(|index| Point(world.transform_point3(vertex(index))));
    let visible = scene
        .children(id)
        .unwrap()
        .enumerate()
        .filter(|&(index, _)| node.children == ChildSelection::All || index == 1);
    own.chain(visible.flat_map(|(_, child)| collect_vertices(scene, child)))
        .filter(|_| !node.is_hidden)
        .collect()
}

fn cube() -> Node {
    Node::named("part").with_shape(Geometry::cuboid(2.0, 2.0, 2.0), Material::default())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn incremental_update_matches_full_recomputation(
        edits in prop::collection::vec((0..20, 0..99usize, 0..99usize, -80.0..80.0), 1..120),
    ) {
        let (mut scene, mut ground) = (Scene::default(), FlatGround(0.0));
        let mut ids = vec![scene.add(None, Node::default()).unwrap()];
        for (kind, a, b, value) in edits {
            let (a, b) = (ids[a % ids.len()], ids[b % ids.len()]);
            let transform = DAffine3::from_rotation_x(value) * DAffine3::from_translation(DVec3::splat(value));
            let anchor = (value > 40.0).then(|| Anchor::on_ground(Location::clamped(value, value)));
            // Stale IDs and cycles are frequent, and must leave the scene unchanged.
            let _ = match kind {
                0..6 => {
                    let node = if kind < 4 { cube() } else { Node::named("part") };
                    scene.add_at(scene.get(a).is_ok().then_some(a), transform, node).map(|id| ids.push(id))
                }
                6..8 => scene.set_transform(a, transform),
                8 => scene.set_parent(a, (value > -60.0).then_some(b)),
                9 => scene.set_anchor(a, anchor),
                10 => scene.remove(a),
                11 => scene.edit(a, |node| node.binder = Some(Binder::Follow(b))),
                12 => scene.edit(a, |node| node.is_hidden = value > 0.0),
                13 => scene.edit(a, |node| node.children = ChildSelection::One(Some(1))),
                14 => {
                    ground.0 = value;
                    scene.invalidate_ground_heights();
                    Ok(())
                }
                _ => {
                    scene.update(&ground);
                    Ok(())
                }
            };
        }
        scene.update(&ground);
        prop_assert_eq!(scene.update(&ground), 0);
        for id in scene.ids() {
            prop_assert_eq!(scene.world_transform(id).unwrap(), compute_world_transform(&scene, id, &ground));
            let (actual, expected) = (scene.bounds(id).unwrap(), Aabb::from_points(collect_vertices(&scene, id)));
            let error = actual.min.distance(expected.min) + actual.max.distance(expected.max);
            prop_assert!(actual == expected || error < 1e-6, "expected {expected:?}, found {actual:?}");
        }
        prop_assert_eq!(scene.find("part").count(), scene.ids().filter(|&id| id != ids[0]).count());
    }
}

#[test]
fn update_visits_only_changed_subtrees() {
    let mut scene = Scene::default();
    let root = scene.add(None, Node::default()).unwrap();
    let children = [(); 5].map(|()| scene.add(Some(root), Node::default()).unwrap());
    let leaf = scene.add(Some(children[0]), Node::default()).unwrap();
    assert_eq!(scene.update(&FlatGround(0.0)), 7);
    for (moved, expected_count) in [([children[0], leaf], 2), ([leaf, root], 7)] {
        moved
            .into_iter()
            .for_each(|id| scene.set_transform(id, DAffine3::from_translation(DVec3::X)).unwrap());
        assert_eq!(scene.update(&FlatGround(0.0)), expected_count);
    }
}

#[test]
fn invalid_edits_return_errors() {
    let mut scene = Scene::default();
    let [root, other] = [(); 2].map(|()| scene.add(None, Node::default()).unwrap());
    let leaf = scene.add(Some(root), Node::default().with_binder(Binder::LookAt(other))).unwrap();
    assert_eq!(scene.set_parent(root, Some(leaf)), Err(SceneError::Cycle(root)));
    assert_eq!(scene.set_parent(other, Some(leaf)), Err(SceneError::Cycle(other)));
    assert_eq!(
        scene.edit(root, |node| node.binder = Some(Binder::Chase(leaf))),
        Err(SceneError::Cycle(root))
    );
    assert_eq!(scene.view(leaf, [1, 1]), Err(SceneError::NotACamera(leaf)));
    assert_eq!(scene.set_transform(leaf, DAffine3::NAN), Err(SceneError::NotFinite));
    let nan_motion = Motion::Cruise { speed: f64::NAN, climb: 0.0 };
    assert_eq!(scene.set_motion(leaf, Some(nan_motion)), Err(SceneError::NotFinite));
    assert_eq!(
        scene.add(None, Node::default().with_motion(nan_motion)),
        Err(SceneError::NotFinite)
    );
    let nan_anchor = Some(Anchor::new(Location::default(), Altitude::AboveSea(Meters(f64::NAN))));
    assert_eq!(scene.set_anchor(leaf, nan_anchor), Err(SceneError::NotFinite));
    assert_eq!(scene.edit(leaf, |node| node.anchor = nan_anchor), Err(SceneError::NotFinite));
    scene.remove(root).unwrap();
    let replacements = [(); 2].map(|()| scene.add(None, Node::default()).unwrap());
    assert_eq!(scene.add(Some(leaf), Node::default()), Err(SceneError::StaleNode(leaf)));
    assert_eq!(scene.remove(NodeId::default()), Err(SceneError::StaleNode(NodeId::default())));
    assert_eq!(Vec::from_iter(scene.roots()), [other, replacements[0], replacements[1]]);
}

#[test]
fn deep_hierarchy_does_not_overflow_stack() {
    let (mut model, mut tip) = (Scene::default(), None);
    for _ in 0..200_000 {
        tip =
            Some(model.add_at(tip, DAffine3::from_translation(DVec3::X), Node::default()).unwrap());
    }
    model.add(tip, cube()).unwrap();
    let mut scene = Scene::default();
    let root = scene.graft(None, DAffine3::IDENTITY, &model).unwrap();
    scene.update(&FlatGround(0.0));
    assert_eq!([scene.bounds(root).unwrap().max.x, scene.summary().bounds.max.x], [200_001.0; 2]);
    scene.remove(root).unwrap();
    assert_eq!(scene.ids().len(), 0);
}

#[test]
fn binders_resolve_in_one_update() {
    let (mut scene, behind) = (Scene::default(), DAffine3::from_translation(DVec3::Z * 5.0));
    let target = scene.add(None, Node::default()).unwrap();
    let [observer, follower, chaser] =
        [Binder::LookAt, Binder::Follow, Binder::Chase].map(|binder| {
            scene.add_at(None, behind, Node::default().with_binder(binder(target))).unwrap()
        });
    scene.update(&FlatGround(0.0));
    let rotated =
        DAffine3::from_rotation_y(90f64.to_radians()) * DAffine3::from_scale(DVec3::splat(3.0));
    scene
        .set_transform(target, DAffine3::from_translation(DVec3::new(7.0, 0.0, 5.0)) * rotated)
        .unwrap();
    scene.update(&FlatGround(0.0));
    let [observer, follower, chaser] =
        [observer, follower, chaser].map(|id| scene.world_transform(id).unwrap());
    assert!(observer.transform_vector3(DVec3::NEG_Z).abs_diff_eq(DVec3::X, 1e-12));
    assert!(follower.translation.abs_diff_eq(DVec3::new(7.0, 0.0, 10.0), 1e-12));
    assert!(chaser.translation.abs_diff_eq(DVec3::new(12.0, 0.0, 5.0), 1e-12));
}

#[test]
fn anchor_angles_follow_aircraft_convention() {
    let [heading, pitch, roll] = [90.0, 30.0, 90.0].map(Angle::from_degrees);
    let anchor = Anchor { heading, pitch, roll, ..Anchor::on_ground(Location::default()) };
    let axes = anchor.frame(&Ellipsoid::WGS84, &FlatGround(0.0)).matrix3;
    // At 0 N, 0 E, `x` is up and `y` is east.
    assert!(axes.y_axis.abs_diff_eq(DVec3::new(0.5, 0.75f64.sqrt(), 0.0), 1e-12));
    assert!(axes.x_axis.x < -0.8, "positive roll must lower the x axis");
}
