//! Checks that a frame which needs no new tile makes no heap allocation.

use std::sync::Arc;

use draw_list::{DrawList, Material, ModelMesh};
use geo_math::{Altitude, Color, Image, Location, Meters, Rect, World};
use globe::{Extrusion, Globe, Graticule, Layer, Pace, Placemark, ScreenThing, StandingMesh};
use scene_graph::{Anchor, Geometry, Light, LightKind, LookAt, Node};
use shape_tess::{Shape, Stroke, Style, Width};
use terrain_lod::{HeightGrid, ImageGrid, MemoryBudget, Stack};

fn create_globe(world: World) -> Globe {
    let extent = Rect::new(178.0, 45.0, 180.0, 47.0);
    let heights = (0..200 * 200).map(|index| 500.0 * (1.0 + (index as f32 * 0.37).sin())).collect();
    let imagery =
        ImageGrid::new(extent, Image::from_fn(64, 64, |x, y| Color::rgb(x as u8, y as u8, 0)));
    let mut sources = Stack::default();
    sources.heights.push(Arc::new(HeightGrid::new(extent, [200; 2], heights).unwrap()));
    sources.imagery.push(terrain_lod::ImageryLayer { source: Arc::new(imagery), opacity: 1.0 });
    let (mut globe, mut layer) = (Globe::new(world, sources), Layer::new("zone"));
    let style =
        Style::filled(Color::WHITE).with_stroke(Stroke::new(Color::BLACK, Width::Pixels(2.0)));
    let circle = Shape::circle(Location::clamped(179.9, 46.0), Meters(2e4)).unwrap();
    layer.shapes_mut().insert(&circle, &style);
    globe.layers_mut().push(layer);
    globe
}

fn compute_grid_location(index: u32) -> Location {
    Location::clamped(179.7 + f64::from(index % 20) * 0.02, 45.8 + f64::from(index / 20) * 0.02)
}

/// Asserts that frames of a slowly rotating camera allocate nothing after a warm-up, on a globe and
/// on a flat map. `populate` adds the content, and `has_content` checks that each frame draws it.
fn assert_no_allocations(populate: impl Fn(&mut Globe), has_content: impl Fn(&DrawList) -> bool) {
    for (world, size) in [("globe", [640, 400]), ("globe", [1920, 1080]), ("mercator", [640, 400])]
    {
        let mut globe = create_globe(world.parse().unwrap());
        populate(&mut globe);
        let camera = LookAt::new(Location::clamped(179.9, 46.0), Meters(3e4)).with_tilt(50.0);
        let mut previous_list = None::<DrawList>;
        let mut run_frame = |step: u32| {
            let camera = camera.with_heading(20.0 + f64::from(step) * 1e-5);
            let view = camera.view(globe.world(), globe.terrain(), size);
            let list = globe.frame(&view, Pace::Moving).unwrap().list;
            assert!(has_content(list), "{world} at {size:?}");
            // A back end retains a copy of the previous draw list.
            previous_list.get_or_insert_with(|| list.clone()).clone_from(list);
        };
        (0..4).for_each(&mut run_frame);
        let allocations = allocation_counter::measure(|| (4..8).for_each(run_frame));
        assert_eq!(allocations.count_total, 0, "{world} at {size:?}");
    }
}

#[test]
fn draped_shapes_allocate_nothing() {
    assert_no_allocations(|_| {}, |list| list.patches.iter().any(|patch| patch.shapes.is_some()));
}

#[test]
fn terrain_with_lod_bias_allocates_nothing() {
    let set_small_budget =
        |globe: &mut Globe| globe.set_budget(MemoryBudget { cpu: 8 << 20, gpu: 8 << 20 });
    assert_no_allocations(set_small_budget, |list| !list.patches.is_empty());
}

#[test]
fn labels_symbols_and_overlays_allocate_nothing() {
    let populate = |globe: &mut Globe| {
        let mut layer = Layer::new("placemarks");
        for index in 0..400 {
            let disc = Placemark::at(compute_grid_location(index)).with_disc(Color::WHITE, 6.0);
            layer.placemarks.insert(disc.with_label(format!("Place {index}")));
        }
        globe.layers_mut().push(layer);
        globe.layers_mut().push(Layer::with_renderable("graticule", Graticule::default()));
        let title = ScreenThing::Text("Hills".into(), Default::default());
        for overlay in
            [ScreenThing::Compass, ScreenThing::ScaleBar, ScreenThing::Attribution, title]
        {
            globe.screen.add(overlay);
        }
    };
    let count_sprites = |list: &DrawList| {
        list.sprite_batches().iter().map(|batch| batch.sprites.len()).sum::<usize>()
    };
    assert_no_allocations(populate, |list| count_sprites(list) > 100);
}

#[test]
fn models_and_their_lights_allocate_nothing() {
    let populate = |globe: &mut Globe| {
        let (sphere, material) = (Geometry::sphere(300.0), Arc::new(Material::default()));
        let mut layer = Layer::new("meshes");
        for index in 0..400 {
            let node = Node::default().with_anchor(Anchor::on_ground(compute_grid_location(index)));
            let node = match index % 20 {
                0 => node.with_light(Light::new(LightKind::Point, [0.5; 3])),
                _ => node.with_shape(sphere.clone(), material.clone()),
            };
            globe.scene_mut().add(None, node).unwrap();
        }
        let mesh = ModelMesh::clone(sphere.to_mesh());
        layer.meshes.push(StandingMesh::new(mesh, Material::default(), compute_grid_location(210)));
        layer.opacity = 0.5;
        globe.layers_mut().push(layer);
    };
    assert_no_allocations(populate, |list| list.models.len() > 2);
}

#[test]
fn elevated_shapes_allocate_nothing() {
    for count in [100, 400] {
        let populate = |globe: &mut Globe| {
            let mut layer = Layer::new("airspace");
            for index in 0..count {
                let color = Color::WHITE.faded(if index % 3 == 0 { 1.0 } else { 0.5 });
                let dashes = if index % 2 == 0 { vec![6.0, 3.0] } else { Vec::new() };
                let stroke = Stroke { dashes, ..Stroke::new(color, Width::Pixels(2.0)) };
                let circle =
                    Shape::circle(compute_grid_location(index * 400 / count), Meters(900.0))
                        .unwrap();
                let id =
                    layer.shapes_mut().insert(&circle, &Style::filled(color).with_stroke(stroke));
                let (floor, ceiling) = (Altitude::GROUND, Altitude::AboveSea(Meters(2e3)));
                layer.extrude(id, Some(Extrusion::Volume { floor, ceiling }));
            }
            // The camera is inside this volume, so no frame can reuse the previous frame's mesh.
            let enclosing_id = layer.shapes_mut().insert(
                &Shape::circle(compute_grid_location(210), Meters(5e4)).unwrap(),
                &Style::default(),
            );
            layer.extrude(
                enclosing_id,
                Some(Extrusion::Volume {
                    floor: Altitude::GROUND,
                    ceiling: Altitude::AboveSea(Meters(4e4)),
                }),
            );
            globe.layers_mut().push(layer);
        };
        assert_no_allocations(populate, |list| list.world.is_flat() || list.models.len() >= 3);
    }
}
