//! Shapes with heights.

use geodrape::globe::{Altitude, Extrusion};
use geodrape::math::Ground;
use geodrape::math::glam::DVec2;
use geodrape::shapes::{AltitudeMode, Cap, Join};
use geodrape::{
    Color, Image, Location, Meters, OpenOptions, Pace, Rect, Renderer, Shape, ShapeId, Stroke,
    Style, Width, World,
};

use crate::fixture::*;
use crate::maps::framed;

fn raised(shape: Shape, heights: &[f64]) -> Shape {
    let heights = heights.iter().copied().cycle().take(shape.view().coordinates.len()).collect();
    shape.with_heights(heights).unwrap().with_altitude(AltitudeMode::AboveSea)
}

fn pixel_of(fixture: &Fixture, [lon, lat]: [f64; 2], height: f64) -> DVec2 {
    let position = Location::clamped(lon, lat).at(Meters(height));
    fixture.view.project(fixture.map.world().to_cartesian(position)).unwrap()
}

fn color_at(fixture: &Fixture, image: &Image, place: [f64; 2], height: f64) -> Color {
    let pixel = pixel_of(fixture, place, height);
    image.pixel(pixel.x as u32, pixel.y as u32)
}

fn add_volume(
    fixture: &mut Fixture,
    shape: &Shape,
    color: Color,
    [floor, ceiling]: [Altitude; 2],
) -> ShapeId {
    let id = fixture.shapes().insert(shape, &Style::filled(color));
    fixture.map.layers_mut()[fixture.layer].extrude(id, Some(Extrusion::Volume { floor, ceiling }));
    id
}

fn sea(meters: f64) -> Altitude {
    Altitude::AboveSea(Meters(meters))
}

#[test]
fn elevated_path_has_height_and_width_and_is_not_draped() {
    let mut fixture = Fixture::new(camera(10.0, 0.0, 2e4).with_tilt(60.0));
    let path = raised(Shape::polyline([[9.0, 0.0], [11.0, 0.0]]).unwrap(), &[3000.0]);
    fixture.shapes().insert(&path, &Style::stroked(white(6.0)));
    let (image, row) = (fixture.draw(), pixel_of(&fixture, [10.0, 0.0], 3000.0).y as u32);
    assert_near(mean(sums(&columns(&image, 0..640, row - 6..row + 7))), 6.0, 0.15, "in the air");
    assert_near(sum_coverage(&image) / 640.0, 6.0, 0.15, "in all");
}

#[test]
fn elevated_joins_caps_and_dashes_match_draped() {
    let pale = Stroke::new(Color::WHITE.faded(0.5), Width::Pixels(16.0));
    for stroke in [
        white(16.0),
        white(16.0).with_join(Join::Miter).with_cap(Cap::Square),
        white(16.0).with_join(Join::Bevel).with_cap(Cap::Butt),
        white(6.0).with_dashes([20.0, 10.0]),
        Stroke::new(Color::WHITE, Width::Meters(200.0)),
        pale,
    ] {
        let [draped, aloft] = [0.0, 1.0].map(|height| {
            let mut fixture = Fixture::new(camera(10.0, 40.0, 1e4));
            let corners = [[60.0, 300.0], [200.0, 60.0], [330.0, 290.0], [580.0, 200.0]];
            let line = Shape::polyline(corners.map(|pixel| fixture.ground(pixel))).unwrap();
            let line = if height > 0.0 { raised(line, &[height]) } else { line };
            fixture.shapes().insert(&line, &Style::stroked(stroke.clone()));
            fixture.draw()
        });
        assert_near(sum_coverage(&aloft) / sum_coverage(&draped), 1.0, 0.01, &stroke);
        let brightest = |image: &Image| image.rgba().chunks(4).map(|pixel| pixel[0]).max().unwrap();
        assert!(brightest(&aloft).abs_diff(stroke.color.a) <= 1, "{stroke:?}");
        assert!(difference(&draped, &aloft) < 128, "{stroke:?}");
    }
}

#[test]
fn elevated_path_crosses_antimeridian_without_artifact() {
    let path = raised(Shape::polyline([[170.0, 10.0], [-170.0, 10.0]]).unwrap(), &[9e3, 11e3]);
    let path = path.with_path(geodrape::PathType::Rhumb).unwrap();
    let mut fixture = framed("equirectangular", Rect::WORLD, [360, 180]);
    fixture.shapes().insert(&path, &Style::stroked(white(2.0).with_cap(Cap::Butt)));
    let image = fixture.draw();
    assert_near(sum_coverage(&image) / 20.0, 2.0, 0.1, "on the map");
    assert_eq!(sums(&rows(&image, 12..348, 0..180)).iter().sum::<f64>(), 0.0);

    fixture.map.set_world(World::default());
    fixture.look(camera(180.0, 10.0, 5e6));
    let length =
        pixel_of(&fixture, [170.0, 10.0], 9e3).distance(pixel_of(&fixture, [-170.0, 10.0], 11e3));
    assert_near(sum_coverage(&fixture.draw()) / length, 2.0, 0.1, "on the globe");
}

#[test]
fn volume_spans_floor_to_ceiling_and_updates_after_edit() {
    let mut fixture = Fixture::new(camera(0.0, 0.0, 3e4).with_tilt(85.0));
    let circle = Shape::circle(Location::default(), Meters(2000.0)).unwrap();
    let id = add_volume(&mut fixture, &circle, Color::WHITE, [sea(3000.0), sea(6000.0)]);
    let shown = |fixture: &mut Fixture| {
        let image = fixture.draw();
        [0.0, 2600.0, 3400.0, 5600.0, 6400.0]
            .map(|up| color_at(fixture, &image, [0.0; 2], up).r > 128)
    };
    assert_eq!(shown(&mut fixture), [false, false, true, true, false]);
    fixture.shapes().set_visible(id, false);
    assert_eq!(shown(&mut fixture), [false; 5]);
    fixture.shapes().set_visible(id, true);
    assert_eq!(shown(&mut fixture), [false, false, true, true, false]);
    fixture.map.layers_mut()[fixture.layer].extrude(id, None);
    assert_eq!(shown(&mut fixture), [true, false, false, false, false]);
}

#[test]
fn large_ceiling_follows_ellipsoid() {
    let mut fixture = Fixture::new(camera(179.0, 80.0, 2.5e6));
    let circle = Shape::circle(Location::clamped(179.0, 80.0), Meters(4e6)).unwrap();
    add_volume(&mut fixture, &circle, Color::WHITE, [Altitude::GROUND, sea(1000.0)]);
    assert_near(sum_coverage(&fixture.draw()) / 640.0 / 360.0, 1.0, 1e-4, "covered");
}

#[test]
fn relative_heights_follow_terrain() {
    let view = camera(20.0, 0.0, 2e4).with_tilt(50.0);
    let mut fixture = Fixture::on(World::default(), Some(WavyTerrain(800.0, 6000.0)), view, SIZE);
    let path = raised(Shape::polyline([[19.9, 0.0], [20.1, 0.0]]).unwrap(), &[1500.0]);
    fixture
        .shapes()
        .insert(&path.with_altitude(AltitudeMode::AboveGround), &Style::stroked(white(4.0)));
    let image = fixture.draw();
    for lon in (-8..=8).map(|step| 20.0 + 0.01 * f64::from(step)) {
        let ground = fixture.map.terrain().height_at(Location::clamped(lon, 0.0)).0;
        assert_eq!(color_at(&fixture, &image, [lon, 0.0], ground + 1500.0), Color::WHITE, "{lon}");
    }
}

#[test]
fn vertical_polygon_is_filled() {
    let mut fixture = Fixture::new(camera(0.0, 0.0, 1e3).with_tilt(80.0));
    let wall =
        Shape::polygon([[[-0.002, 0.0], [0.002, 0.0], [0.002, 0.0], [-0.002, 0.0]]]).unwrap();
    fixture
        .shapes()
        .insert(&raised(wall, &[50.0, 50.0, 200.0, 200.0]), &Style::filled(Color::WHITE));
    let image = fixture.draw();
    let seen = [30.0, 70.0, 180.0, 220.0].map(|up| color_at(&fixture, &image, [0.001, 0.0], up).r);
    assert_eq!(seen, [0, 255, 255, 0]);
}

#[test]
fn translucent_shapes_blend_back_to_front() {
    for (others, is_high_first) in [(0, true), (0, false), (300, true)] {
        let mut fixture = Fixture::new(camera(0.0, 0.0, 2e4));
        let mut sheets = vec![(0.0, 4000.0, [255, 0, 0, 128]), (0.0, 2000.0, [0, 0, 255, 128])];
        sheets.rotate_left(usize::from(!is_high_first));
        sheets.extend((0..others).map(|n| (0.06, 100.0 + f64::from(n), [0, 255, 0, 9])));
        for (lon, height, color) in sheets {
            let ring = [[lon - 0.01, -0.01], [lon + 0.01, -0.01], [lon, 0.02]];
            let sheet = raised(Shape::polygon([ring]).unwrap(), &[height]);
            fixture.shapes().insert(&sheet, &Style::filled(Color::from(color)));
        }
        let Color { r, g, b, .. } = fixture.draw().pixel(320, 180);
        assert!(r.abs_diff(128) <= 1 && g == 0 && b.abs_diff(64) <= 1, "{r} {g} {b}");
    }
}

#[test]
fn file_extrusions_are_draped_on_flat_map() {
    let text = r##"{"type": "FeatureCollection", "features": [
      {"type": "Feature", "geometry": {"type": "Point", "coordinates": [0, 0]}, "properties":
        {"radius": 1500, "floor": "10000 ft", "ceiling": "FL195", "fill": "#ff0000", "fill-opacity": 1}},
      {"type": "Feature", "properties": {"altitude-mode": "absolute", "extrude": true, "stroke": "#00ff00"},
       "geometry": {"type": "LineString", "coordinates": [[0.04, 0, 4000], [0.08, 0, 5000]]}}]}"##;
    let mut fixture = Fixture::new(camera(0.0, 0.0, 3e4).with_tilt(85.0));
    let dataset =
        geodrape::vector::read(text.as_bytes(), "air.geojson", &Default::default()).unwrap();
    fixture.map.add_dataset(dataset, &OpenOptions::default()).unwrap();
    let image = fixture.draw();
    assert_eq!(
        [2700.0, 4500.0, 6300.0].map(|up| color_at(&fixture, &image, [0.0; 2], up).r),
        [0, 255, 0]
    );
    let [under, over] = [2000.0, 5000.0].map(|up| color_at(&fixture, &image, [0.06, 0.0], up).g);
    assert!(under > 50 && over == 0);
    fixture.map.set_world("mercator".parse().unwrap());
    fixture.look(camera(0.0, 0.0, 3e4));
    assert_eq!(fixture.draw().pixel(320, 180), Color::rgb(255, 0, 0));
}

#[test]
fn slow_camera_reuses_meshes_and_converges_to_still_image() {
    let view = |step: u32| {
        camera(f64::from(step) * 3e-4, 0.0, 6e4).with_tilt(40.0).with_heading(f64::from(step) * 0.1)
    };
    let [mut moving, mut still] = [0; 2].map(|_| {
        let mut fixture = Fixture::new(view(0));
        for index in 0..900 {
            let place = Location::clamped(
                f64::from(index % 30 - 15) * 0.05,
                f64::from(index / 30 - 12) * 0.05,
            );
            let circle = Shape::circle(place, Meters(1500.0)).unwrap();
            let id = add_volume(&mut fixture, &circle, Color::WHITE, [sea(500.0), sea(1500.0)]);
            fixture
                .shapes()
                .restyle(id, &Style::filled(Color::WHITE.faded(0.3)).with_stroke(white(2.0)));
        }
        fixture
    });
    let (mut renderer, mut kept) = (Renderer::new().unwrap(), 0);
    let pace = Pace::Interactive(std::time::Duration::from_secs(1));
    for step in 0..12 {
        moving.look(view(step));
        still.look(view(step));
        let (image, exact) = (moving.draw_with(&mut renderer, pace), still.draw_at(Pace::Moving));
        kept += usize::from(moving.stats.uploaded_bytes < 100_000);
        // So that the other's next frame is rebuilt.
        still.look(camera(90.0, 0.0, 6e4));
        still.map.frame(&still.view, Pace::Moving).unwrap();
        for (x, y) in (0..32).flat_map(|x| (0..18).map(move |y| (x * 20, y * 20))) {
            let [found, expected] =
                [&image, &exact].map(|image| mean(sums(&rows(image, x..x + 20, y..y + 20))) / 20.0);
            assert_near(found, expected, 0.06, (step, x, y));
        }
    }
    assert!(kept >= 6, "{kept}");
    moving.look(view(12));
    assert!(!renderer.draw_and_wait(&mut moving.map, &moving.view, pace).unwrap());
    while !renderer.draw_and_wait(&mut moving.map, &moving.view, pace).unwrap() {}
    still.look(view(12));
    assert!(moving.draw_with(&mut renderer, pace) == still.draw_at(pace));
}
