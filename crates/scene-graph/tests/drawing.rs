//! Tests of culling, batching, lighting and mesh generation.

use std::f64::consts::PI;
use std::sync::Arc;

use draw_list::{DrawList, Lighting};
use geo_math::glam::{DAffine3, DVec3, Vec3};
use geo_math::projection::Mercator;
use geo_math::{Angle, Ellipsoid, Location, Meters, Point, SeaLevel, Vector, World};
use scene_graph::{
    Anchor, Binder, Camera, ChildSelection, Faces, Fog, Geometry, Light, LightKind, Material,
    ModelMesh, ModelVertex, Node, NodeId, Scene, Skin, Topology,
};

fn translate(x: f64, y: f64, z: f64) -> DAffine3 {
    DAffine3::from_translation(DVec3::new(x, y, z))
}

fn sphere_node() -> Node {
    Node::default().with_shape(Geometry::sphere(1.0), Material::default())
}

fn draw_scene(
    scene: &mut Scene,
    camera: Camera,
    eye: DAffine3,
    world: &World,
) -> (DrawList, usize) {
    scene.update(&SeaLevel::default());
    let mut list = camera.frame(eye, [400, 400]);
    let visited = scene.draw(&mut list, world);
    (list, visited)
}

fn draw_from_above(scene: &mut Scene, height: f64) -> DrawList {
    draw_scene(scene, Camera::perspective(90.0), translate(0.0, 0.0, height), &World::default()).0
}

#[test]
fn culls_invisible_subtrees_and_batches_instances() {
    let (mut scene, sphere_node) = (Scene::default(), sphere_node());
    for row in 0..100 {
        let group = scene
            .add_at(None, translate(0.0, 50.0 * f64::from(row), 0.0), Node::default())
            .unwrap();
        for column in 0..100 {
            scene
                .add_at(
                    Some(group),
                    translate(5.0 * f64::from(column), 0.0, 0.0),
                    sphere_node.clone(),
                )
                .unwrap();
        }
    }
    for camera in [Camera::perspective(90.0), Camera::Orthographic { height: 40.0, far: 99.0 }] {
        let (list, visited) =
            draw_scene(&mut scene, camera, translate(0.0, 0.0, 20.0), &World::default());
        assert_eq!((list.models.len(), list.models[0].instances.len(), visited), (1, 5, 200));
    }
}

#[test]
fn switch_and_lod_nodes_draw_one_child() {
    let mut scene = Scene::default();
    let levels =
        ChildSelection::ByDistance { center: Point::ORIGIN, ranges: vec![10.0, 20.0, 30.0] };
    let group = scene.add(None, Node::default().with_children(levels)).unwrap();
    (0..3).for_each(|x| {
        _ = scene.add_at(Some(group), translate(x.into(), 0.0, 0.0), sphere_node()).unwrap()
    });
    let visible_x = |scene: &mut Scene, height| {
        Vec::from_iter(
            draw_from_above(scene, height)
                .models
                .iter()
                .map(|model| model.instances[0].translation.x),
        )
    };
    assert_eq!(
        [5.0, 15.0, 25.0, 99.0].map(|height| visible_x(&mut scene, height)),
        [[0.0], [1.0], [2.0], [2.0]]
    );
    for (choice, expected) in [(Some(1), &[1.0][..]), (None, &[]), (Some(7), &[])] {
        scene.edit(group, |node| node.children = ChildSelection::One(choice)).unwrap();
        assert_eq!(visible_x(&mut scene, 5.0), expected);
    }
}

#[test]
fn lights_and_fog_are_scoped_and_nearest_lights_are_selected() {
    let mut scene = Scene::default();
    let fog = Fog { color: [1.0; 3], visibility: 9.0, is_exponential: false };
    let lit_group = scene.add(None, Node::default().with_fog(fog)).unwrap();
    let point_light =
        Light { attenuation: [0.0, 0.0, 1.0], ..Light::new(LightKind::Point, [1.0; 3]) };
    for x in (0..30).rev() {
        scene
            .add_at(
                Some(lit_group),
                translate(3.0 + f64::from(x), 0.0, 0.0),
                Node::default().with_light(point_light),
            )
            .unwrap();
    }
    [Some(lit_group), None::<NodeId>]
        .into_iter()
        .for_each(|parent| _ = scene.add(parent, sphere_node()).unwrap());
    let list = draw_from_above(&mut scene, 5.0);
    let (inside, outside) = (&list.models[0].lighting, &list.models[1].lighting);
    let mut selected =
        Vec::from_iter(inside.lights.iter().map(|lamp| lamp.position.unwrap().x as i32));
    selected.sort_unstable();
    assert_eq!((selected, inside.fog), ((3..11).collect(), Some(fog)));
    assert_eq!(**outside, Lighting::studio(&list.view));
}

#[test]
fn billboard_faces_each_view() {
    for (binder, y_factor) in
        [(Binder::FaceViewer, 1.0), (Binder::FaceViewerAbout(Vector(DVec3::Y)), 0.0)]
    {
        let mut scene = Scene::default();
        let billboard = scene.add(None, Node::default().with_binder(binder)).unwrap();
        scene.add(Some(billboard), sphere_node()).unwrap();
        for x in [-3.0, 4.0] {
            let (list, _) = draw_scene(
                &mut scene,
                Camera::perspective(90.0),
                translate(x, 2.0, 9.0),
                &World::default(),
            );
            let expected = DVec3::new(x, 2.0 * y_factor, 9.0).normalize();
            assert!(list.models[0].instances[0].matrix3.z_axis.abs_diff_eq(expected, 1e-12));
        }
    }
}

#[test]
fn flat_map_draws_anchor_in_each_world_copy_at_map_scale() {
    let (mut scene, location) = (Scene::default(), Location::clamped(20.0, 60.0));
    let fleet = scene.add(None, Node::default()).unwrap();
    let ship =
        scene.add(Some(fleet), Node::default().with_anchor(Anchor::on_ground(location))).unwrap();
    scene.add(Some(ship), sphere_node()).unwrap();
    let (map, radius) = (World::flat(Mercator), Ellipsoid::WGS84.equatorial_radius().0);
    let (list, _) = draw_scene(
        &mut scene,
        Camera::perspective(90.0),
        translate(0.0, 0.0, 3.0 * PI * radius * 0.9),
        &map,
    );
    assert_eq!((list.models.len(), list.models[0].instances.len()), (1, 3));
    for (instance, copy) in list.models[0].instances.iter().zip([-1.0, 0.0, 1.0]) {
        let expected =
            map.to_cartesian(location.at(Meters(0.0))).0 + DVec3::X * copy * 2.0 * PI * radius;
        assert!(instance.translation.abs_diff_eq(expected, 1e-3));
        assert!(
            instance.matrix3.abs_diff_eq(DAffine3::from_scale(DVec3::splat(2.0)).matrix3, 0.01)
        );
    }
}

fn triangles(mesh: &ModelMesh) -> impl Iterator<Item = [Vec3; 3]> {
    mesh.indices()
        .as_chunks()
        .0
        .iter()
        .map(|indices| indices.map(|index| mesh.vertices()[index as usize].position.into()))
}

#[test]
fn primitives_have_outward_normals_and_analytic_volume() {
    let cases = [
        (Geometry::cuboid(1.0, 2.0, 3.0), 6.0),
        (Geometry::sphere(2.0), 32.0 / 3.0 * PI),
        (Geometry::cone(2.0, 3.0), 4.0 * PI),
        (Geometry::cylinder(2.0, 3.0), 12.0 * PI),
    ];
    for (geometry, expected) in cases {
        let mesh: &Arc<_> = geometry.to_mesh();
        let volume: f32 = triangles(mesh).map(|[a, b, c]| a.dot(b.cross(c)) / 6.0).sum();
        assert!(
            (f64::from(volume) / expected - 1.0).abs() < 0.01,
            "{:?}: {volume}",
            geometry.primitive()
        );
        assert!(
            mesh.vertices()
                .iter()
                .all(|vertex| Vec3::from(vertex.normal).dot(vertex.position.into()) > 0.0)
        );
    }
}

#[test]
fn faces_smooth_below_crease_angle_and_triangulate_concave_polygons() {
    let roof = [[0.0, 0.0, 0.0], [0.0, 1.0, 0.0], [-1.0, 0.0, -1.0], [1.0, 0.0, -1.0]];
    let mut faces = Faces::default();
    faces.push([0, 1, 2]);
    faces.push([1, 0, 3]);
    let mesh = |degrees| {
        faces
            .to_mesh(&roof, Angle::from_degrees(degrees), &mut |_, _| panic!("all are convex"))
            .unwrap()
            .0
    };
    assert_eq!([mesh(89.0).vertices().len(), mesh(91.0).vertices().len()], [6, 4]);
    assert!(Vec3::from(mesh(91.0).vertices()[0].normal).abs_diff_eq(Vec3::Z, 1e-6));
    assert_eq!(faces.to_mesh(&roof[..3], Angle::ZERO, &mut |_, _| ()), None);

    let dart = [[0.0, 0.0, 5.0], [1.0, 1.0, 5.0], [2.0, 0.0, 5.0], [1.0, 3.0, 5.0]];
    let mut faces = Faces::default();
    faces.push(0..4);
    let (mesh, _) =
        faces.to_mesh(&dart, Angle::ZERO, &mut |_, out| out.extend([0, 1, 3, 3, 2, 1])).unwrap();
    assert!(triangles(&mesh).map(|[a, b, c]| (b - a).cross(c - a).z / 2.0).eq([1.0, 1.0]));
}

#[test]
fn orthographic_view_scale_is_independent_of_depth() {
    let mut scene = Scene::default();
    let camera = Node::default().with_camera(Camera::Orthographic { height: 40.0, far: 99.0 });
    let camera = scene.add(None, camera).unwrap();
    let view = scene.view(camera, [400, 400]).unwrap();
    for depth in [0.0, 10.0, 80.0] {
        let pixel = view.project(Point::new(10.0, 0.0, -depth)).unwrap();
        assert!((pixel.x - 300.0).abs() < 0.5, "{pixel}");
    }
}

#[test]
fn push_flat_sets_vertex_color_and_normal() {
    let mut faces = Faces::default();
    faces.push_flat(&[0, 1, 2], [9, 8, 7, 255], [1.0, 0.0, 0.0]);
    let points = [[0.0; 3], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]];
    let (mesh, _) = faces.to_mesh(&points, Angle::from_degrees(90.0), &mut |_, _| {}).unwrap();
    let vertices =
        Vec::from_iter(mesh.vertices().iter().map(|vertex| (vertex.color, vertex.normal)));
    assert_eq!(vertices, [([9, 8, 7, 255], [1.0, 0.0, 0.0]); 3]);
}

#[test]
fn sphere_lod_decreases_with_distance_within_half_pixel_error() {
    let mut counts = Vec::new();
    for distance in [10.0, 100.0, 300.0, 2000.0] {
        let mut scene = Scene::default();
        let projection = Camera::perspective(90.0);
        let camera = scene.add(None, Node::default().with_camera(projection)).unwrap();
        let sphere_node = Node::default().with_shape(Geometry::sphere(2.0), Material::default());
        scene
            .add_at(None, DAffine3::from_translation(DVec3::NEG_Z * distance), sphere_node)
            .unwrap();
        scene.update(&geo_math::SeaLevel::default());
        let list = scene.draw_list(camera, [1000, 1000]).unwrap();
        let (mesh, transform) = (&list.models[0].mesh, list.models[0].instances[0]);
        let offset_from_center = |index: u32| {
            transform
                .transform_vector3(mesh.vertices()[index as usize].position.map(f64::from).into())
        };
        for &[a, b, _] in mesh.indices().as_chunks().0 {
            let chord_error = 2.0 - offset_from_center(a).midpoint(offset_from_center(b)).length();
            assert!(chord_error > -1e-6 && chord_error * 500.0 / distance < 0.5);
        }
        counts.push(mesh.triangle_count());
    }
    assert!(counts.is_sorted_by(|near, far| near > far), "{counts:?}");
}

#[test]
fn fog_visibility_scales_with_node() {
    let mut scene = Scene::default();
    let fog = Fog { color: [1.0; 3], visibility: 9.0, is_exponential: false };
    scene
        .add_at(None, DAffine3::from_scale(DVec3::splat(2.0)), sphere_node().with_fog(fog))
        .unwrap();
    assert_eq!(draw_from_above(&mut scene, 5.0).models[0].lighting.fog.unwrap().visibility, 18.0);
}

#[test]
fn skinned_normals_stay_perpendicular_under_non_uniform_scale() {
    let mut scene = Scene::default();
    let stretch = DAffine3::from_scale(DVec3::new(3.0, 1.0, 1.0));
    let joint = scene.add_at(None, stretch, Node::default()).unwrap();
    let vertices =
        Vec3::AXES.map(|axis| ModelVertex { normal: [1.0; 3], ..ModelVertex::at(axis.into()) });
    let mesh = ModelMesh::new(Topology::Triangles, vertices.into(), vec![0, 1, 2]).unwrap();
    let mut node = Node::default().with_shape(Geometry::mesh(mesh), Material::default());
    let influences = [([0; 4], [1.0, 0.0, 0.0, 0.0]); 3].into();
    let skin = Skin { joints: vec![(joint, DAffine3::IDENTITY)], influences };
    node.shape.as_mut().unwrap().skin = Some(skin.into());
    scene.add(None, node).unwrap();
    let mesh = &draw_from_above(&mut scene, 5.0).models[0].mesh;
    let [a, b, c] = triangles(mesh).next().unwrap();
    assert!(Vec3::from(mesh.vertices()[0].normal).angle_between((b - a).cross(c - a)) < 1e-3);
}
