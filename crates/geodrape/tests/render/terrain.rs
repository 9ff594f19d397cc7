//! The ground itself: no cracks, no pops, and the built-in Earth as it should look.

use std::path::Path;
use std::sync::Arc;

use geodrape::gpu::PassFormat;
use geodrape::terrain::{HeightTint, ImageGrid, ImageryLayer};
use geodrape::{Color, Image, Map, Meters, Pace, Rect, Stack, Style, World, wgpu};

use crate::fixture::*;

#[test]
fn rough_terrain_has_no_cracks() {
    for (lon, lat) in [(7.0, 46.0), (180.0, -20.0), (0.0, 90.0), (100.0, -89.9)] {
        for (range, tilt) in [(2e6, 0.0), (5e4, 55.0), (6e3, 45.0)] {
            let mut fixture = Fixture::on(
                World::default(),
                Some(WavyTerrain(2500.0, 9e3)),
                camera(lon, lat, range).with_tilt(tilt).with_heading(lon),
                SIZE,
            );
            fixture.map.appearance.background = Color::WHITE;
            for pace in [Pace::Moving, Pace::Still] {
                assert_eq!(
                    sum_coverage(&fixture.draw_at(pace)),
                    0.0,
                    "at {lon}, {lat} from {range}"
                );
            }
        }
    }
}

#[test]
fn level_terrain_has_few_triangles() {
    let mut fixture = Fixture::new(camera(7.0, 46.0, 4000.0).with_tilt(60.0));
    fixture.draw();
    assert!(fixture.stats.terrain_triangles < 500, "{:?}", fixture.stats);
}

#[test]
fn silhouette_is_stable_across_lod_changes() {
    let view = |step: i32| camera(7.0, 46.0, 6e4 * 0.999f64.powi(step)).with_tilt(80.0);
    let mut fixture =
        Fixture::on(World::default(), Some(WavyTerrain(1500.0, 2e4)), view(0), [320, 180]);
    fixture.map.appearance.background = Color::WHITE;
    let mut skyline = |step| {
        fixture.look(view(step));
        sums(&columns(&fixture.draw(), 0..320, 0..180))
    };
    let mut before = skyline(0);
    for step in 1..250 {
        let after = skyline(step);
        let jump = before.iter().zip(&after).map(|(a, b)| (a - b).abs()).fold(0.0, f64::max);
        assert!(jump <= 2.0, "{jump} px at step {step}");
        before = after;
    }
}

#[test]
fn shapes_follow_exaggerated_terrain() {
    let mut fixture = Fixture::on(
        World::default(),
        Some(WavyTerrain(500.0, 2e4)),
        camera(7.0, 46.0, 2e4).with_tilt(60.0),
        SIZE,
    );
    let place = geodrape::Location::clamped(7.03, 46.02);
    fixture.shapes().insert(
        &geodrape::Shape::circle(place, geodrape::Meters(250.0)).unwrap(),
        &Style::filled(Color::WHITE),
    );
    for exaggeration in [1.0, 3.0] {
        let stack = Stack { exaggeration, ..fixture.map.terrain().sources().clone() };
        let height = stack.height(place).unwrap().unwrap() * exaggeration;
        fixture.map.set_stack(stack);
        let pixel = fixture.view.project(World::default().to_cartesian(place.at(height))).unwrap();
        assert_eq!(fixture.draw().pixel(pixel.x as u32, pixel.y as u32), Color::WHITE);
    }
}

#[test]
fn imagery_opacity_tint_and_wireframe_render() {
    let mut fixture =
        Fixture::on(World::default(), Some(WavyTerrain(500.0, 2e4)), camera(7.0, 46.0, 2e4), SIZE);
    let bare = fixture.map.terrain().sources().clone();
    let white = Arc::new(ImageGrid::new(Rect::WORLD, Image::from_fn(1, 1, |_, _| Color::WHITE)));
    fixture.map.set_stack(Stack {
        imagery: vec![ImageryLayer { source: white, opacity: 0.25 }],
        ..bare.clone()
    });
    assert_eq!(fixture.draw().pixel(320, 180), Color::rgb(64, 64, 64));

    let ramp = [(Meters(0.0), Color::BLACK), (Meters(1000.0), Color::WHITE)];
    let source = Arc::new(HeightTint::with_stops(bare.heights[0].clone(), ramp));
    fixture
        .map
        .set_stack(Stack { imagery: vec![ImageryLayer { source, opacity: 1.0 }], ..bare.clone() });
    let image = fixture.draw();
    for x in [40, 200, 320, 560] {
        let [lon, lat] = fixture.ground([f64::from(x) + 0.5, 180.5]);
        let height = bare.height(geodrape::Location::clamped(lon, lat)).unwrap().unwrap();
        assert_near(coverage(&image, x, 180) * 1000.0, height.0, 6.0, x);
    }

    fixture.map.set_stack(bare);
    fixture.map.appearance.wireframe = Some(Color::WHITE);
    assert!((0.005..0.5).contains(&(sum_coverage(&fixture.draw()) / 640.0 / 360.0)));
}

#[test]
fn still_image_silhouette_is_antialiased() {
    let mut fixture = Fixture::new(camera(7.0, 46.0, 1.5e7));
    fixture.map.appearance.background = Color::WHITE;
    let between = rows(&fixture.draw(), 0..640, 0..360)
        .concat()
        .into_iter()
        .filter(|&coverage| coverage > 0.0 && coverage < 1.0);
    // The limb is about 850 pixels long.
    assert!(between.count() > 500);
}

#[test]
fn host_render_pass_matches_offscreen_image() {
    let mut fixture = Fixture::new(camera(7.0, 46.0, 4000.0).with_tilt(40.0));
    fixture.line(&[[100.0, 60.0], [500.0, 300.0]], white(4.0));
    let (own, mut renderer) = (fixture.draw_at(Pace::Still), renderer());
    let (gpu, color, depth) = (
        renderer.gpu().clone(),
        wgpu::TextureFormat::Rgba8Unorm,
        wgpu::TextureFormat::Depth32Float,
    );
    let (target, depths) = (gpu.create_target(SIZE, color), gpu.create_target(SIZE, depth));
    assert!(
        renderer
            .prepare(
                &mut fixture.map,
                &fixture.view,
                Pace::Still,
                PassFormat { color, depth: Some(depth), samples: 1 }
            )
            .unwrap()
    );
    let mut encoder = gpu.device.create_command_encoder(&Default::default());
    let colors = wgpu::RenderPassColorAttachment {
        view: &target,
        depth_slice: None,
        resolve_target: None,
        ops: Default::default(),
    };
    let depths = wgpu::RenderPassDepthStencilAttachment {
        view: &depths,
        depth_ops: Some(Default::default()),
        stencil_ops: None,
    };
    let pass = wgpu::RenderPassDescriptor {
        color_attachments: &[Some(colors)],
        depth_stencil_attachment: Some(depths),
        ..Default::default()
    };
    renderer.record(&mut encoder.begin_render_pass(&pass));
    gpu.queue.submit([encoder.finish()]);
    assert_near(
        sum_coverage(&gpu.read_texture(target.texture()).unwrap()) / sum_coverage(&own),
        1.0,
        0.005,
        "the line",
    );
}

/// Compares with a stored image. `GEODRAPE_UPDATE_REFERENCES=1` stores a new one instead.
fn assert_matches_reference(image: &Image, name: &str) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/reference").join(name);
    if std::env::var_os("GEODRAPE_UPDATE_REFERENCES").is_some() {
        geodrape::save_image(image, &path).unwrap();
    }
    let stored = image::open(&path).unwrap().into_rgba8();
    assert_eq!(stored.dimensions(), (image.width(), image.height()));
    let errors = stored.iter().zip(image.rgba()).map(|(a, b)| f64::from(a.abs_diff(*b)));
    assert!(
        mean(errors.clone()) < 1.0 && mean(errors.map(|error| f64::from(error > 40.0))) < 0.002,
        "{name} has changed"
    );
}

#[test]
fn showcase_matches_reference_images() {
    let (mut map, size) = (Map::earth(), [240, 160]);
    let orbit = map.add_showcase(size).unwrap();
    assert_matches_reference(&renderer().render(&mut map, &orbit, size).unwrap(), "orbit.png");
    let mountain = camera(-119.246, 37.445, 13e3).with_tilt(62.0).with_heading(25.0);
    assert_matches_reference(
        &renderer().render(&mut map, &mountain, size).unwrap(),
        "mountain.png",
    );
}
