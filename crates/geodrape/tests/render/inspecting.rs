//! What the window's panels ask of a map: a profile, and a new style for a file.

use std::sync::Arc;

use geodrape::terrain::HeightGrid;
use geodrape::vector::{self, StyleOptions};
use geodrape::{Color, OpenOptions, Opened, Profile, Rect, Shape, Stack};

use crate::fixture::*;

#[test]
fn profile_reports_ascent_and_descent() {
    let ramp =
        HeightGrid::new(Rect::new(0.0, -1.0, 2.0, 1.0), [2, 2], vec![0.0, 2000.0, 0.0, 2000.0]);
    let stack = Stack { heights: vec![Arc::new(ramp.unwrap())], ..Stack::default() };
    let line = Shape::polyline([[0.5, 0.0], [1.5, 0.0], [1.0, 0.0]]).unwrap();
    let profile = Profile::sample_line(&line, &stack, 31).unwrap();
    // A degree of the equator is 111,319.49 m.
    assert_near(profile.length().0, 1.5 * 111_319.49, 0.1, "length");
    let found = profile.range().unwrap().into_iter().chain(profile.ascent_and_descent());
    for (found, expected) in found.zip([500.0, 1500.0, 1000.0, 500.0]) {
        assert_near(found.0, expected, 0.1, &profile);
    }
}

#[test]
fn restyled_file_renders_new_fill() {
    let text =
        r#"{"type": "Polygon", "coordinates": [[[-1, -1], [1, -1], [1, 1], [-1, 1], [-1, -1]]]}"#;
    let (mut fixture, options) = (Fixture::new(camera(0.0, 0.0, 1e5)), OpenOptions::default());
    let dataset = vector::read(text.as_bytes(), "box.geojson", &options.read).unwrap();
    let Ok(Opened::Vector(file)) = fixture.map.add_dataset(dataset, &options) else { panic!() };
    let (layer, lime) = (file.layer, Color::rgb(0, 255, 0));
    assert_ne!(fixture.draw().pixel(320, 180), lime);
    let fill = Some("lime".parse().unwrap());
    fixture.map.restyle(layer, StyleOptions { fill, ..StyleOptions::default() });
    assert_eq!(fixture.draw().pixel(320, 180), lime);
}

#[test]
fn global_data_is_framed_on_densest_hemisphere() {
    let mut fixture = Fixture::new(camera(0.0, 0.0, 1e7));
    let crowd = (0..30).map(|at| [-100.0 + f64::from(at % 5), 40.0]);
    for place in crowd.chain([[130.0, 10.0], [170.0, -10.0], [-60.0, 15.0]]) {
        fixture.shapes().insert(&geodrape::Shape::points([place]).unwrap(), &Default::default());
    }
    let middle = fixture.map.framing(SIZE).location.degrees();
    assert!(middle.distance([-98.0, 40.0].into()) < 8.0, "{middle}");
}
