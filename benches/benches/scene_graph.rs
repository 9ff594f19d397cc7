//! Updating a tree, detecting collisions, and computing views.

use std::hint::black_box;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use geo_math::glam::{DAffine3, DVec3};
use geo_math::{Ellipsoid, SeaLevel, Sector, Vector};
use scene_graph::{Camera, Collider, Geometry, LookAt, Material, Motion, Node, Scene};

const NODE_COUNT: usize = 100_000;

/// Returns the index of the parent of `node`, in a tree where each node has ten children.
fn parent_index(node: usize) -> Option<usize> {
    node.checked_sub(1).map(|node| node / 10)
}

/// Returns the indices of the nodes that move in each case. The 1% exclude the root, which moves all.
fn create_cases() -> [(&'static str, Vec<usize>); 3] {
    let mut random = benches::random_numbers();
    let subset =
        (0..NODE_COUNT / 100).map(|_| 1 + (random() * (NODE_COUNT - 1) as f64) as usize).collect();
    [("none moves", Vec::new()), ("1% move", subset), ("all move", (0..NODE_COUNT).collect())]
}

fn bench_update(criterion: &mut Criterion) {
    let cube = Node::default().with_shape(Geometry::cuboid(1.0, 1.0, 1.0), Material::default());
    for (group, node) in [("100k nodes", Node::default()), ("100k shapes with bounds", cube)] {
        let (mut scene, mut ids, mut random) =
            (Scene::default(), Vec::new(), benches::random_numbers());
        for index in 0..NODE_COUNT {
            let transform = DAffine3::from_translation(DVec3::new(random(), random(), random()));
            ids.push(
                scene
                    .add_at(parent_index(index).map(|parent| ids[parent]), transform, node.clone())
                    .unwrap(),
            );
        }
        let mut group = criterion.benchmark_group(format!("scene-graph/{group}"));
        for (name, moved) in create_cases() {
            let moved = Vec::from_iter(
                moved.into_iter().map(|node| (ids[node], DVec3::new(random(), random(), random()))),
            );
            let mut direction = 1.0;
            group.bench_function(name, |bencher| {
                bencher.iter(|| {
                    direction = -direction;
                    for &(id, offset) in &moved {
                        scene
                            .set_transform(id, DAffine3::from_translation(offset * direction))
                            .unwrap();
                    }
                    scene.update(&SeaLevel::default())
                })
            });
        }
    }
}

/// Runs the tree and edits of `bench_update` in bevy, with `f32` transforms, on one thread.
fn bench_bevy(criterion: &mut Criterion) {
    use bevy_ecs::prelude::{ChildOf, IntoScheduleConfigs, Schedule, World};
    use bevy_transform::components::Transform;
    use bevy_transform::systems;

    let (mut world, mut ids, mut random) = (World::new(), Vec::new(), benches::random_numbers());
    let mut offset = || [(); 3].map(|()| random() as f32);
    world.init_resource::<systems::StaticTransformOptimizations>();
    for index in 0..NODE_COUNT {
        let mut entity = world.spawn(Transform::from_translation(offset().into()));
        if let Some(parent) = parent_index(index) {
            entity.insert(ChildOf(ids[parent]));
        }
        ids.push(entity.id());
    }
    let mut schedule = Schedule::default();
    schedule.add_systems(
        (
            systems::mark_dirty_trees,
            systems::propagate_parent_transforms,
            systems::sync_simple_transforms,
        )
            .chain(),
    );
    let mut transforms = world.query::<&mut Transform>();
    let mut group = criterion.benchmark_group("scene-graph/100k nodes in bevy_transform");
    for (name, moved) in create_cases() {
        let moved = Vec::from_iter(moved.into_iter().map(|node| (ids[node], offset())));
        let mut direction = 1.0;
        group.bench_function(name, |bencher| {
            bencher.iter(|| {
                direction = -direction;
                let mut transforms = transforms.query_mut(&mut world);
                for &(id, [x, y, z]) in &moved {
                    *transforms.get_mut(id).unwrap() =
                        Transform::from_xyz(x * direction, y * direction, z * direction);
                }
                schedule.run(&mut world);
                world.clear_trackers();
            })
        });
    }
}

/// Creates moving, rotating spheres and cubes, with about one contact per ten bodies.
fn create_bodies(body_count: usize) -> Scene {
    let (mut scene, mut random) = (Scene::default(), benches::random_numbers());
    let mut vector = || DVec3::new(random(), random(), random()) - 0.5;
    let prototypes = [Geometry::sphere(0.6), Geometry::cuboid(1.0, 1.0, 1.0)].map(|geometry| {
        Node::default().with_shape(geometry, Material::default()).with_collider(Collider::new(1))
    });
    for body in 0..body_count {
        let motion = Motion::Inertial { linear: Vector(vector()), angular: Vector(vector()) };
        let transform = DAffine3::from_translation(vector() * (body_count as f64 * 43.0).cbrt());
        scene.add_at(None, transform, prototypes[body % 2].clone().with_motion(motion)).unwrap();
    }
    scene.step(1.0, &SeaLevel::default()).unwrap();
    scene
}

fn bench_collisions(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("scene-graph/move, update and collide");
    for body_count in [1000, 10_000, 100_000] {
        let mut scene = create_bodies(body_count);
        let name = format!("{body_count} bodies, {} contacts", scene.contacts().len());
        group.throughput(Throughput::Elements(body_count as u64)).bench_function(name, |bencher| {
            bencher.iter(|| {
                scene.step(0.001, &SeaLevel::default()).unwrap();
                scene.take_collisions()
            })
        });
    }
    group.finish();
    let mut scene = create_bodies(10_000);
    let camera_transform = DAffine3::from_translation(DVec3::Z * 200.0);
    let camera = scene
        .add_at(None, camera_transform, Node::default().with_camera(Camera::perspective(45.0)))
        .unwrap();
    criterion.bench_function("scene-graph/draw list of 10k shapes", |bencher| {
        bencher.iter(|| scene.draw_list(camera, [1280, 720]))
    });
}

fn bench_cameras(criterion: &mut Criterion) {
    let (earth, size) = (Ellipsoid::WGS84, [1280, 720]);
    let alps = Sector::from_degrees(5.0, 44.0, 16.0, 48.0).unwrap();
    criterion.bench_function("scene-graph/view", |bencher| {
        bencher.iter(|| black_box(LookAt::default()).view(&earth.into(), &SeaLevel(earth), size))
    });
    criterion.bench_function("scene-graph/framing", |bencher| {
        bencher.iter(|| LookAt::default().framing(black_box(alps), &earth.into(), size, 0.9))
    });
}

criterion_group!(name = stage; config = benches::criterion(); targets = bench_update, bench_bevy, bench_collisions, bench_cameras);
criterion_main!(stage);
