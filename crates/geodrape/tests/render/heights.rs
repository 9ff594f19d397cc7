//! Framing, picking and drawing where heights matter.

use std::sync::Arc;

use geodrape::globe::{Altitude, Extrusion};
use geodrape::shapes::{AltitudeMode, Fill, Hatch};
use geodrape::{
    Angle, Color, Image, Location, LookAt, Map, Meters, Rect, Sector, Shape, Stack, Style, Width,
    World,
};

use crate::fixture::*;

/// Terrain between 0 and 3,000 m, with slopes of up to about 45 degrees.
const MOUNTAINS: WavyTerrain = WavyTerrain(1500.0, 6000.0);

fn create_line(points: &[[f64; 2]], height: f64, mode: AltitudeMode) -> Shape {
    let line = Shape::polyline(points.iter().copied()).unwrap();
    line.with_heights(vec![height; points.len()]).unwrap().with_altitude(mode)
}

fn count_border_pixels_with_ink(image: &Image) -> usize {
    let (width, height) = (image.width(), image.height());
    let horizontal = (0..width).flat_map(|x| [(x, 0), (x, height - 1)]);
    let vertical = (0..height).flat_map(|y| [(0, y), (width - 1, y)]);
    horizontal.chain(vertical).filter(|&(x, y)| coverage(image, x, y) > 0.0).count()
}

#[test]
fn automatic_camera_frames_elevated_shapes_from_above_terrain() {
    let ring = [[5.2, 52.1], [5.2008, 52.1], [5.2008, 52.1005], [5.2, 52.1005], [5.2, 52.1]];
    for (height, mode) in [
        (120.0, AltitudeMode::AboveGround),
        (11_000.0, AltitudeMode::AboveSea),
        (-40.0, AltitudeMode::AboveGround),
    ] {
        for tilt in [0.0, 60.0] {
            let mut fixture =
                Fixture::on(World::default(), Some(MOUNTAINS), LookAt::default(), [320, 240]);
            fixture.shapes().insert(&create_line(&ring, height, mode), &Style::stroked(white(4.0)));
            fixture.look(fixture.map.framing_from(LookAt::default().with_tilt(tilt), [320, 240]));
            let image = fixture.draw();
            assert!(
                sum_coverage(&image) > 600.0,
                "height {height}, tilt {tilt}: {}",
                sum_coverage(&image)
            );
            assert_eq!(count_border_pixels_with_ink(&image), 0, "height {height}, tilt {tilt}");
        }
    }
}

#[test]
fn automatic_camera_is_never_under_terrain() {
    let mut lowered_count = 0;
    for step in 0..40 {
        let mut fixture =
            Fixture::on(World::default(), Some(MOUNTAINS), LookAt::default(), [32, 32]);
        let center = Location::clamped(10.0 + 0.011 * f64::from(step), 45.0);
        let circle = Shape::circle(center, Meters(50.0 * f64::from(1 + step % 7))).unwrap();
        fixture.shapes().insert(&circle, &Style::filled(Color::WHITE));
        let requested = LookAt::default().with_tilt(80.0).with_heading(37.0 * f64::from(step));
        let camera = fixture.map.framing_from(requested, SIZE);
        let eye = fixture
            .map
            .world()
            .ellipsoid()
            .to_geodetic(fixture.map.view(&camera, SIZE).unwrap().eye());
        let ground_height = fixture.map.terrain().sources().height(eye.location).unwrap().unwrap();
        assert!(eye.height.0 > ground_height.0, "step {step}");
        lowered_count += usize::from(camera.tilt != requested.tilt);
    }
    assert!((5..35).contains(&lowered_count), "the tilt was lowered {lowered_count} times");
}

#[test]
fn buried_line_is_drawn_through_terrain_but_not_through_planet() {
    let points = [[9.97, 45.0], [10.03, 45.01]];
    let line = create_line(&points, -200.0, AltitudeMode::AboveSea);
    let draw_line = |hills, camera: LookAt| {
        let camera = LookAt { height: Some(Meters(0.0)), ..camera };
        let mut fixture = Fixture::on(World::default(), hills, camera, SIZE);
        fixture.shapes().insert(&line, &Style::stroked(white(4.0)));
        let [from, to] = points.map(|[longitude, latitude]| {
            let position = Location::clamped(longitude, latitude).at(Meters(-200.0));
            fixture.view.project(fixture.map.world().to_cartesian(position)).unwrap()
        });
        sum_coverage(&fixture.draw()) / from.distance(to)
    };
    assert_near(draw_line(None, camera(10.0, 45.0, 1e4).with_tilt(50.0)), 4.0, 0.2, "level");
    assert_near(draw_line(Some(MOUNTAINS), camera(10.0, 45.0, 1e4)), 4.0, 0.2, "mountains");
    assert_eq!(draw_line(None, camera(-170.0, -45.0, 1e4)), 0.0);
}

#[test]
fn buried_volume_is_reported() {
    let mut fixture =
        Fixture::on(World::default(), Some(MOUNTAINS), camera(10.0, 45.0, 3000.0), SIZE);
    let ground_height =
        fixture.map.terrain().sources().height(Location::clamped(10.0, 45.0)).unwrap().unwrap();
    let circle = Shape::circle(Location::clamped(10.0, 45.0), Meters(100.0)).unwrap();
    let id = fixture.shapes().insert(&circle, &Style::filled(Color::WHITE).with_stroke(white(2.0)));
    for (offset, expected) in [(-300.0, vec![(fixture.layer, id)]), (300.0, Vec::new())] {
        let ceiling = Altitude::AboveSea(ground_height + Meters(offset));
        fixture
            .shapes()
            .set_extrusion(id, Some(Extrusion::Volume { floor: Altitude::GROUND, ceiling }));
        assert!(sum_coverage(&fixture.draw()) > 100.0);
        assert_eq!(fixture.map.buried_shapes(), expected);
    }
}

#[test]
fn pick_before_first_frame_uses_terrain() {
    let stack = Stack { heights: vec![Arc::new(MOUNTAINS)], ..Stack::default() };
    let mut map = Map::new(World::default(), stack);
    let view = map.view(&camera(10.0, 45.0, 5000.0).with_tilt(30.0), SIZE).unwrap();
    let position = map.pick_pixel(&view, view.bounds().center(), 0.0).position.unwrap();
    let expected = map.terrain().sources().height(Location::clamped(10.0, 45.0)).unwrap().unwrap();
    assert!(expected.0 > 300.0);
    assert_near(position.height.0, expected.0, 20.0, "height");
}

#[test]
fn elevated_image_fill_matches_draped_one() {
    let colors =
        [[255, 0, 0], [0, 255, 0], [0, 0, 255], [255, 255, 0]].map(|[r, g, b]| Color::rgb(r, g, b));
    let image = Image::from_fn(64, 64, |x, y| colors[(x / 32 + y / 32 * 2) as usize]);
    let rect = Rect::new(179.98, 10.0, 180.02, 10.03);
    let corners =
        [[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]].map(|fraction| rect.lerp(fraction.into()));
    let corners = corners.map(|degrees| Location::clamped(degrees.x, degrees.y)).into();
    let hatch = Hatch {
        color: Color::WHITE,
        background: Color::TRANSPARENT,
        azimuth: Angle::from_degrees(30.0),
        spacing: Width::Pixels(40.0),
        coverage: 0.5,
    };
    for fill in [
        Fill::Draped { image: image.clone(), corners, opacity: 0.8 },
        Fill::Pattern { image, width: Width::Meters(1500.0) },
        Fill::Hatch(hatch),
    ] {
        let [draped, elevated] = [None, Some(Altitude::AboveSea(Meters(1.0)))].map(|altitude| {
            let mut fixture = Fixture::new(camera(180.0, 10.015, 5000.0));
            let id = fixture
                .shapes()
                .insert(&Shape::sector(Sector::from(rect)), &Style::filled(fill.clone()));
            let extrusion = altitude.map(|ceiling| Extrusion::Volume { floor: ceiling, ceiling });
            fixture.shapes().set_extrusion(id, extrusion);
            fixture.draw()
        });
        let channels = draped.rgba().iter().zip(elevated.rgba());
        let mean_error =
            mean(channels.map(|(draped, elevated)| f64::from(draped.abs_diff(*elevated))));
        assert!(sum_coverage(&draped) > 20_000.0 && mean_error < 2.0, "{fill:?}: {mean_error}");
    }
}
