//! The hard shapes, by their pixels.

use std::path::{Path, PathBuf};

use geodrape::shapes::Tessellator;
use geodrape::vector::{ColorSource, StyleOptions};
use geodrape::{Color, Location, OpenOptions, Opened, Width, World};
use serde_json::Value;

use crate::fixture::*;

fn cases() -> Vec<PathBuf> {
    let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shape-tess/tests/cases");
    let files = std::fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path());
    let cases: Vec<_> =
        files.filter(|path| path.extension().is_some_and(|ending| ending == "geojson")).collect();
    assert!(cases.len() >= 41);
    cases
}

/// Looks at each probe that `world` shows.
fn check(world: &World, tessellator: Tessellator) {
    for case in cases() {
        let expect =
            serde_json::from_slice::<Value>(&std::fs::read(&case).unwrap()).unwrap()["expect"]
                .take();
        let (white, is_line) = (Some(ColorSource::Color(Color::WHITE)), expect.get("on").is_some());
        let stroke = if is_line { white.clone() } else { Some(ColorSource::None) };
        let style =
            StyleOptions { fill: white, stroke, stroke_width: Some(Width::Pixels(6.0)), layer: 0 };
        let mut fixture = Fixture::on(world.clone(), None, camera(0.0, 0.0, 1e6), [16, 16]);
        fixture
            .map
            .set_stack(geodrape::Stack { base: Color::rgb(0, 0, 255), ..Default::default() });
        let opened = fixture
            .map
            .open_with(
                case.to_str().unwrap(),
                &OpenOptions { style, tessellator, ..Default::default() },
            )
            .unwrap();
        std::assert_matches!(opened, Opened::Vector(_));
        let size = (fixture.map.extent().north() - fixture.map.extent().south()).degrees();
        // A pixel is 5 km, or a hundredth of a tiny shape.
        let range = if size < 0.1 && !is_line { size * 1.1e5 * 0.2 } else { 1e5 };
        for (name, expected) in [("inside", 255), ("on", 255), ("outside", 0), ("off", 0)] {
            for probe in expect[name].as_array().into_iter().flatten() {
                let [lon, lat] = [0, 1].map(|axis| probe[axis].as_f64().unwrap());
                if !world.domain().contains(Location::clamped(lon, lat)) {
                    continue;
                }
                fixture.look(camera(lon, lat, range));
                let image = fixture.draw_at(geodrape::Pace::Moving);
                // At a map's edge, only some of the pixels around the probe are on it.
                let around = [(7, 7), (8, 7), (7, 8), (8, 8)].map(|(x, y)| image.pixel(x, y));
                let on_map: Vec<_> = around.iter().filter(|pixel| pixel.b == 255).collect();
                assert!(
                    on_map.iter().all(|pixel| pixel.r.abs_diff(expected) < 40),
                    "{case:?} in {world:?}: {name} {lon}, {lat} is {around:?}"
                );
                assert!(
                    !on_map.is_empty() || (world.is_flat() && lat.abs() > 89.0),
                    "{case:?} in {world:?}: no ground at {lon}, {lat}"
                );
            }
        }
    }
}

#[test]
fn edge_cases_render_on_globe_with_both_tessellators() {
    check(&World::default(), Tessellator::Auto);
    check(&World::default(), Tessellator::Glu);
}

#[test]
fn edge_cases_render_in_every_projection() {
    let names = "equirectangular mercator north-polar south-polar ups-north ups-south gnomonic-north gnomonic-south sinusoidal transverse-mercator:170 utm:33N";
    for name in names.split(' ') {
        check(&name.parse().unwrap(), Tessellator::Auto);
    }
}
