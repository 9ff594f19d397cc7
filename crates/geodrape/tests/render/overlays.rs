//! Objects that are drawn once a frame.

use geodrape::globe::{GraphicPrimitive, ScreenThing, SpriteOwner};
use geodrape::terrain::{Cancel, Grid, Source, SourceError};
use geodrape::{Color, Image, Rect, Renderer, Shape, Style};

use crate::fixture::*;
use crate::maps::framed;

fn texts(fixture: &mut Fixture, index: usize) -> Vec<String> {
    let marks =
        fixture.map.create_graphic(SpriteOwner::Overlay(index)).unwrap().primitives.into_iter();
    marks
        .filter_map(
            |mark| if let GraphicPrimitive::Text { text, .. } = mark { Some(text) } else { None },
        )
        .collect()
}

fn reds(image: &Image) -> Vec<(u32, u32)> {
    let pixels = (0..image.width()).flat_map(|x| (0..image.height()).map(move |y| (x, y)));
    pixels.filter(|&(x, y)| matches!(image.pixel(x, y), Color { r: 200.., g: ..120, .. })).collect()
}

#[test]
fn overlays_are_not_repeated_in_world_copies() {
    let mut fixture = framed("equirectangular", Rect::new(-540.0, -90.0, 540.0, 90.0), [1080, 180]);
    let shape = Shape::polygon([[[0.0, -60.0], [40.0, -60.0], [40.0, -20.0], [0.0, -20.0]]]);
    fixture.shapes().insert(&shape.unwrap(), &Style::filled(Color::WHITE));
    fixture.map.screen.add(ScreenThing::Compass);
    let image = fixture.draw();
    let row = &rows(&image, 0..1080, 130..131)[0];
    assert_eq!(row.windows(2).filter(|pair| pair[0] < 0.5 && pair[1] >= 0.5).count(), 3);
    let needle = reds(&image);
    assert!(needle.len() > 20 && needle.iter().all(|&(x, y)| x > 1030 && y < 40));
}

struct AttributedSource;

impl Source<f32> for AttributedSource {
    fn resolution(&self, _: Rect) -> Option<f64> {
        None
    }

    fn read(&self, _: &Grid, _: &mut [f32], _: &Cancel) -> Result<(), SourceError> {
        Ok(())
    }

    fn attribution(&self) -> Option<&str> {
        Some("Survey of Nowhere")
    }
}

#[test]
fn attribution_text_and_image_overlays_render_once() {
    let mut fixture = framed("equirectangular", Rect::new(-540.0, -90.0, 540.0, 90.0), [1080, 180]);
    let heights = vec![std::sync::Arc::new(AttributedSource) as _];
    fixture.map.set_stack(geodrape::Stack { heights, base: Color::BLACK, ..Default::default() });
    fixture.map.screen.add(ScreenThing::Attribution);
    fixture.map.screen.add(ScreenThing::Text("Mine".into(), Default::default()));
    fixture
        .map
        .screen
        .add(ScreenThing::Image(Image::from_fn(4, 2, |_, _| Color::rgb(255, 0, 0)), 40.0));
    assert_eq!(reds(&fixture.draw()).len(), 40 * 20);
    assert_eq!(fixture.map.placed().len(), 3);
    assert_eq!(
        [0, 1].map(|index| texts(&mut fixture, index).concat()),
        ["Survey of Nowhere", "Mine"]
    );
}

#[test]
fn compass_points_north() {
    let mut fixture = Fixture::new(camera(30.0, 50.0, 1e5).with_heading(90.0).with_tilt(50.0));
    fixture.map.screen.add(ScreenThing::Compass);
    let (needle, middle) = (reds(&fixture.draw()), fixture.map.placed()[0].bounds.center());
    assert_near(mean(needle.iter().map(|at| f64::from(at.1) + 0.5)), middle.y, 0.3, "level");
    assert!(needle.iter().all(|at| f64::from(at.0) < middle.x));
}

#[test]
fn scale_bar_length_matches_label() {
    // A degree along the parallel at 60 degrees, on WGS 84.
    let kilometers_per_degree = 55.8;
    for name in ["globe", "equirectangular", "mercator"] {
        let mut fixture = Fixture::on(name.parse().unwrap(), None, camera(10.0, 60.0, 1e5), SIZE);
        fixture.map.screen.add(ScreenThing::ScaleBar);
        let (image, bottom) = (fixture.draw(), fixture.map.placed()[0].bounds.max.y as u32);
        let said: f64 = texts(&mut fixture, 0)[0].strip_suffix(" km").unwrap().parse().unwrap();
        let half = said / kilometers_per_degree / 2.0;
        let pixels =
            fixture.pixel([10.0 + half, 60.0]).distance(fixture.pixel([10.0 - half, 60.0]));
        assert_near(sums(&rows(&image, 0..300, bottom - 4..bottom - 3))[0], pixels, 0.4, name);
    }
}

#[test]
fn readout_shows_center_location_and_height() {
    let view = camera(-70.25, -33.5, 2e4).with_tilt(30.0);
    let mut fixture = Fixture::on(Default::default(), Some(WavyTerrain(500.0, 1e6)), view, SIZE);
    fixture.map.screen.add(ScreenThing::Readout);
    fixture.draw();
    let height = fixture.map.terrain().sources().height(view.location).unwrap().unwrap().0;
    assert_eq!(texts(&mut fixture, 0), [format!("33.5000° S, 70.2500° W · {height:.0} m")]);
}

#[test]
fn tiled_image_has_each_overlay_once() {
    let mut fixture = framed("equirectangular", Rect::WORLD, [4200, 80]);
    let logo = Image::from_fn(1, 1, |_, _| Color::rgb(255, 0, 0));
    fixture
        .map
        .screen
        .things
        .push((geodrape::globe::Corner::TopRight, ScreenThing::Image(logo, 20.0)));
    let logo = reds(&fixture.draw_with(&mut Renderer::new().unwrap(), geodrape::Pace::Still));
    assert_eq!((logo.len(), logo[0]), (400, (4170, 10)));
}
