//! Edges, widths and positions, measured as the peers' are.

use geodrape::math::Ground;
use geodrape::math::glam::DVec2;
use geodrape::{Angle, Color, Location, LookAt, Meters, Pace, PathType, Shape, Style, World};

use crate::fixture::*;

/// At this heading the image goes on to the right and below, far enough to take large tiles.
const IN_LARGE_TILES: f64 = 200.0;

/// The peers' field of view and image.
fn fixture(lat: f64, heading: f64, tilt: f64, hills: Option<WavyTerrain>) -> Fixture {
    let fov = Angle::from_radians(2.0 * (360.0f64 / 1280.0).atan());
    let mut fixture = Fixture::on(
        World::default(),
        hills,
        LookAt { fov, ..camera(-30.0, lat, 4000.0).with_heading(heading).with_tilt(tilt) },
        [1280, 720],
    );
    if heading == IN_LARGE_TILES {
        fixture.view = fixture.view.cropped([0, 0], [1600, 960]);
        fixture.map.frame(&fixture.view, Pace::Still).unwrap();
    }
    fixture
}

fn places() -> impl Iterator<Item = (f64, f64)> {
    [0.0, 46.0, 80.0, 90.0]
        .into_iter()
        .flat_map(|lat| [0.0, 37.0, 135.0].map(|heading| (lat, heading)))
        .chain([(46.0, IN_LARGE_TILES), (90.0, IN_LARGE_TILES)])
}

/// Slopes of up to 12 degrees, so that nothing in front is hidden at 75 degrees of tilt.
fn create_gentle_terrain() -> Option<WavyTerrain> {
    Some(WavyTerrain(110.0, 3000.0))
}

/// The width from 10% to 90%, and the RMS distance from a straight line.
fn edge(scans: &[Vec<f64>]) -> (f64, f64) {
    let coverage = sums(scans);
    let (middle, level) = ((coverage.len() - 1) as f64 / 2.0, mean(coverage.clone()));
    let centred = || {
        (0..).zip(&coverage).map(|(index, coverage)| (f64::from(index) - middle, coverage - level))
    };
    let slope = mean(centred().map(|(x, y)| x * y)) / mean(centred().map(|(x, _)| x * x));
    let width = mean(scans.iter().map(|scan| {
        scan.iter().filter(|&&coverage| coverage > 0.1 && coverage < 0.9).count() as f64
    }));
    (width, mean(centred().map(|(x, y)| (y - slope * x).powi(2))).sqrt())
}

#[test]
fn edges_are_smooth_and_sharp() {
    for ((lat, heading), tilt, is_hilly) in places().flat_map(|place| {
        [(place, 0.0, false), (place, 75.0, false), (place, 0.0, true), (place, 75.0, true)]
    }) {
        let mut fixture = fixture(lat, heading, tilt, create_gentle_terrain().filter(|_| is_hilly));
        let ring = fixture.trace(&[
            [900.0, 719.0],
            [1250.0, 719.0],
            [1250.0, 590.0],
            [915.0, 580.0],
            [900.0, 719.0],
        ]);
        fixture.shapes().insert(
            &Shape::polygon([ring]).unwrap().with_path(PathType::GreatCircle).unwrap(),
            &Style::filled(Color::WHITE),
        );
        let image = fixture.draw();
        for (name, scans) in [
            ("receding", rows(&image, 870..950, 610..710)),
            ("crossing", columns(&image, 960..1200, 555..615)),
        ] {
            let (width, wobble) = edge(&scans);
            println!(
                "edge {lat} {heading} {tilt} {is_hilly} {name}: {width:.2} px, wobble {wobble:.3}"
            );
            assert!(
                width <= 1.5 && wobble <= 0.15,
                "{name} at {lat}, {heading}, {tilt}, {is_hilly}: {width} px, wobble {wobble}"
            );
        }
    }
}

#[test]
fn stroke_width_matches_style() {
    for ((lat, heading), tilt, is_hilly) in places().flat_map(|place| {
        [(place, 0.0, false), (place, 75.0, false), (place, 0.0, true), (place, 55.0, true)]
    }) {
        let mut fixture =
            fixture(lat, heading, tilt, is_hilly.then_some(WavyTerrain(220.0, 3000.0)));
        let bands = [670, 520, 360, 220, 120];
        fixture.line(&[[300.0, 719.0], [340.0, 80.0]], white(4.0));
        for y in bands.map(f64::from) {
            fixture.line(&[[500.0, y - 5.0], [780.0, y + 5.0]], white(4.0));
        }
        let image = fixture.draw();
        for y in bands {
            let at = (lat, heading, tilt, is_hilly, y);
            let (away, across) = (
                sums(&rows(&image, 250..400, y - 16..y + 16)),
                sums(&columns(&image, 540..740, y - 30..y + 30)),
            );
            let sight = fixture.view.ray(DVec2::new(640.0, y.into()));
            let foreshortening = -1.0
                / sight.direction.dot(
                    fixture.map.world().tangent_frame(fixture.map.terrain().hit(sight).unwrap()).up,
                );
            println!(
                "line {at:?}, foreshortened {foreshortening:.1}: away {:.2}, across {:.2}",
                mean(away.clone()),
                mean(across.clone())
            );
            assert_near(mean(away), 4.0, 0.6, ("running away", at));
            if foreshortening <= 4.0 {
                assert_near(mean(across), 4.0, if tilt == 0.0 { 0.6 } else { 0.8 }, ("across", at));
            } else {
                assert!(
                    mean(across.clone()) >= 1.5 && across.iter().all(|&coverage| coverage > 0.5),
                    "across at {at:?}: {across:?}"
                );
            }
        }
        // No step where levels meet: every short stretch has the width too.
        for (index, stretch) in sums(&rows(&image, 250..400, 100..716)).chunks(8).enumerate() {
            assert_near(
                mean(stretch.to_vec()),
                4.0,
                0.8,
                ("stretch", index, lat, heading, tilt, is_hilly),
            );
        }
    }
}

#[test]
fn width_error_is_bounded_and_converges_when_idle() {
    let mut fixture = Fixture::new(camera(10.0, 46.0, 4000.0));
    fixture.line(&[[310.0, 1.0], [330.0, 359.0]], white(8.0));
    let width = |image| mean(sums(&rows(&image, 280..360, 40..320)));
    let fresh = width(fixture.draw());
    for step in 1..=22 {
        fixture.look(camera(10.0, 46.0, 4000.0 * 0.975f64.powi(step)));
        assert_near(width(fixture.draw_at(Pace::Moving)) / fresh, 1.0, 0.16, step);
    }
    assert_near(width(fixture.draw()), 8.0, 0.15, "at rest");
}

/// Where the coverage of a box is, and how much of it.
fn centroid(coverage: &[Vec<f64>]) -> (DVec2, f64) {
    let cells = (0..).zip(coverage).flat_map(|(y, row)| {
        (0..)
            .zip(row)
            .map(move |(x, &coverage)| (DVec2::new(f64::from(x), f64::from(y)) + 0.5, coverage))
    });
    let (moment, total) = cells.fold((DVec2::ZERO, 0.0), |(moment, total), (at, coverage)| {
        (moment + at * coverage, total + coverage)
    });
    (moment / total, total)
}

#[test]
fn small_shape_is_positioned_exactly_at_close_range() {
    let (lon, lat) = (179.9, 46.0);
    let side = 0.1 / World::default().ellipsoid().meters_per_degree(Angle::from_degrees(lat));
    let [west, south, east, north] = [lon, lat, lon + side.x, lat + side.y];
    let square = vec![[west, south], [east, south], [east, north], [west, north]];
    let notched = vec![
        [120.0, 0.0],
        [179.99, 0.0],
        [179.99, north],
        [east, north],
        [east, south],
        [west, south],
        [west, north],
        [120.0, north],
    ];
    for (ring, is_notch) in [(square, false), (notched, true)] {
        let mut fixture = Fixture::new(camera(lon, lat, 1.0));
        fixture.shapes().insert(&Shape::polygon([ring]).unwrap(), &Style::filled(Color::WHITE));
        for step in (0..8).map(f64::from) {
            fixture.look(camera(lon + side.x * step * 0.137, lat + side.y * step * 0.071, 1.0));
            let image = fixture.draw_at(Pace::Moving);
            let (top_left, bottom_right) =
                (fixture.pixel([west, north]), fixture.pixel([east, south]));
            let (first, last) = (
                top_left + DVec2::new(-5.0, if is_notch { 2.0 } else { -5.0 }),
                bottom_right + 5.0,
            );
            let mut coverage =
                rows(&image, first.x as u32..last.x as u32, first.y as u32..last.y as u32);
            coverage.iter_mut().flatten().for_each(|coverage| {
                *coverage = if is_notch { 1.0 - *coverage } else { *coverage }
            });
            let (middle, area) = centroid(&coverage);
            let top_left = top_left.max(first.floor());
            assert_near(
                (first.floor() + middle).distance(top_left.midpoint(bottom_right)),
                0.0,
                0.25,
                (is_notch, step),
            );
            assert_near(
                area / (bottom_right - top_left).element_product(),
                1.0,
                0.02,
                (is_notch, step),
            );
        }
    }
}

#[test]
fn tile_seams_and_cut_edges_are_invisible() {
    let world =
        Shape::polygon([[[-180.0, -90.0], [180.0, -90.0], [180.0, 90.0], [-180.0, 90.0]]]).unwrap();
    let style = Style::filled(Color::rgba(255, 255, 255, 128)).with_stroke(white(5.0));
    for (lon, lat) in [(180.0, 0.0), (0.0, 90.0), (33.0, -90.0), (-179.99, 67.5)] {
        for (range, tilt) in [(2.5e6, 0.0), (3e4, 50.0), (20.0, 30.0)] {
            let mut fixture = Fixture::on(
                World::default(),
                Some(WavyTerrain(900.0, 4e4)),
                camera(lon, lat, range).with_tilt(tilt),
                SIZE,
            );
            let cap = Shape::circle(Location::clamped(lon, lat), Meters(9e6)).unwrap();
            for shape in [&world, &cap] {
                let id = fixture.shapes().insert(shape, &style);
                let image = fixture.draw();
                let odd = rows(&image, 0..640, 0..360)
                    .concat()
                    .into_iter()
                    .find(|coverage| (coverage * 255.0 - 128.0).abs() > 1.0);
                assert_eq!(odd, None, "at {lon}, {lat} from {range}");
                fixture.shapes().remove(id);
            }
        }
    }
}

#[test]
fn strokes_and_markers_keep_size_at_pole() {
    for (lat, range) in [(90.0, 8e6), (-90.0, 5e4), (90.0, 30.0)] {
        for offset in [0.0, 3.0, 14.0, 40.0] {
            let mut fixture = Fixture::new(camera(20.0, lat, range));
            let line = fixture.line(&[[315.0 + offset, 60.0], [325.0 + offset, 300.0]], white(6.0));
            for (row, width) in
                sums(&rows(&fixture.draw(), 250..450, 100..260)).into_iter().enumerate()
            {
                assert_near(width, 6.0, 0.6, (lat, range, offset, row));
            }
            fixture.shapes().remove(line);
            let point = Shape::points([fixture.ground([320.0 + offset, 180.0])]).unwrap();
            fixture.shapes().insert(
                &point,
                &Style::default().with_marker(Color::WHITE, geodrape::Width::Pixels(20.0)),
            );
            assert_near(sum_coverage(&fixture.draw()), 314.2, 12.0, (lat, range, offset));
        }
    }
}

#[test]
fn discs_are_round_on_a_small_globe() {
    // So far out, each tile reaches a pole.
    let mut fixture = Fixture::new(camera(0.0, 0.0, 2.2e7));
    for place in [[10.0, 12.0], [-25.0, -30.0], [3.0, 45.0]] {
        let style = Style::default().with_marker(Color::WHITE, geodrape::Width::Pixels(10.0));
        let id = fixture.shapes().insert(&Shape::points([place]).unwrap(), &style);
        assert_near(sum_coverage(&fixture.draw()), 78.5, 5.0, place);
        fixture.shapes().remove(id);
    }
}

#[test]
fn subpixel_shapes_average_to_their_coverage() {
    let mut fixture = Fixture::new(camera(8.0, 46.0, 1e5));
    let style = Style::filled(Color::WHITE).with_stroke(white(2.0));
    for index in 0..200 * 200 {
        // Each diamond covers 0.32 of its cell.
        let (at, cell) = (DVec2::new(f64::from(index % 200), f64::from(index / 200)), 1e-3);
        let corners = [DVec2::X, DVec2::Y, -DVec2::X, -DVec2::Y]
            .map(|corner| ((at + corner * 0.4) * cell + DVec2::new(7.9, 45.9)).to_array());
        fixture.shapes().insert(&Shape::polygon([corners]).unwrap(), &style);
    }
    for step in 0..8 {
        fixture.look(camera(8.0 + f64::from(step) * 3e-4, 46.0, 6e4 + f64::from(step) * 1.7e4));
        assert_near(
            mean(rows(&fixture.draw_at(Pace::Moving), 305..335, 160..200).concat()),
            0.32,
            0.02,
            step,
        );
    }
}
