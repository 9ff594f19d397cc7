//! SVG, against the image of the same view.

use std::path::Path;
use std::process::Command;

use geodrape::globe::{Placemark, ScreenThing};
use geodrape::shapes::{Hatch, Join};
use geodrape::{
    Angle, Color, Fill, Image, Location, Meters, PathType, Rect, Shape, Style, Svg, Width,
};

use crate::fixture::*;
use crate::maps::framed;

const SPECIAL_CHARACTERS: &str = "<b>R&D</b> \"x\" ]]>";

fn scene(projection: &str, rect: Rect) -> Fixture {
    let mut fixture = framed(projection, rect, SIZE);
    fixture.map.appearance.background = Color::rgb(40, 40, 80);
    let orange =
        Style::filled(Color::rgba(255, 140, 0, 160)).with_stroke(white(3.0).with_join(Join::Miter));
    let frame = [[150.0, 10.0], [210.0, 10.0], [210.0, 50.0], [150.0, 50.0]];
    let hole = [[170.0, 20.0], [195.0, 20.0], [185.0, 40.0], [172.0, 35.0]];
    fixture.shapes().insert(&Shape::polygon([frame, hole]).unwrap(), &orange);
    let polar = Shape::circle(Location::clamped(20.0, 75.0), Meters(2.5e6)).unwrap();
    fixture.shapes().insert(&polar, &Style::filled(Color::rgba(0, 200, 255, 128)));
    let route =
        Shape::polyline([[-120.0, 35.0], [30.0, 10.0]]).unwrap().with_path(PathType::GreatCircle);
    fixture.shapes().insert(&route.unwrap(), &Style::stroked(white(4.0)));
    let dots = Style::default().with_marker(Color::rgb(0, 255, 0), Width::Pixels(12.0));
    fixture.shapes().insert(&Shape::points([[60.0, 20.0], [90.0, 30.0]]).unwrap(), &dots);
    let at = |lon, lat| Placemark::at(Location::clamped(lon, lat));
    let marks = &mut fixture.map.layers_mut()[fixture.layer].placemarks;
    marks.insert(
        at(-60.0, 5.0).with_disc(Color::rgb(255, 0, 0), 14.0).with_label(SPECIAL_CHARACTERS),
    );
    marks.insert(
        at(110.0, 10.0).with_icon(Image::from_fn(4, 4, |_, _| Color::rgb(0, 0, 255)), 16.0),
    );
    fixture.map.screen.add(ScreenThing::Compass);
    fixture
}

#[test]
fn user_text_is_escaped() {
    let mut fixture = scene("equirectangular", Rect::WORLD);
    fixture.map.layers_mut()[fixture.layer].name = format!("{SPECIAL_CHARACTERS}\u{0}");
    let svg = Svg::of(&mut fixture.map, &fixture.view).unwrap();
    let document = roxmltree::Document::parse(svg.as_str()).unwrap();
    let texts = |tag| {
        Vec::from_iter(
            document
                .descendants()
                .filter(|node| node.has_tag_name(tag))
                .filter_map(|node| node.text()),
        )
    };
    assert_eq!(
        (texts("text"), texts("title")),
        (vec![SPECIAL_CHARACTERS, "N"], vec![SPECIAL_CHARACTERS])
    );
}

#[test]
fn globe_and_tilted_views_are_rejected() {
    for (name, tilt) in [("globe", 0.0), ("mercator", 30.0)] {
        let view = camera(0.0, 0.0, 1e6).with_tilt(tilt);
        let mut fixture = Fixture::on(name.parse().unwrap(), None, view, SIZE);
        std::assert_matches!(
            Svg::of(&mut fixture.map, &fixture.view),
            Err(geodrape::Error::SvgView)
        );
    }
}

/// Draws the fixture's SVG with resvg, and compares that with its own image.
#[track_caller]
fn assert_resvg_agrees(mut fixture: Fixture, what: &str) {
    let resvg = std::env::var_os("GEODRAPE_TEST_RESVG").expect("GEODRAPE_TEST_RESVG is not set");
    let fonts = concat!(env!("CARGO_MANIFEST_DIR"), "/../label-layout/font");
    let directory = tempfile::tempdir().unwrap();
    let [svg, png] = ["map.svg", "map.png"].map(|name| directory.path().join(name));
    Svg::of(&mut fixture.map, &fixture.view).unwrap().save(&svg).unwrap();
    let mut command = Command::new(&resvg);
    command.args(["--skip-system-fonts", "--use-fonts-dir", fonts]).args([&svg, &png]);
    assert!(command.status().unwrap().success());
    let (theirs, ours) = (geodrape::open_image(png).unwrap(), fixture.draw());
    if let Some(directory) = std::env::var_os("GEODRAPE_TEST_IMAGES") {
        for (image, by) in [(&ours, "ours"), (&theirs, "resvg")] {
            geodrape::save_image(image, Path::new(&directory).join(format!("svg-{what}-{by}.png")))
                .unwrap();
        }
    }
    let misses = ours.rgba().iter().zip(theirs.rgba()).map(|(a, b)| f64::from(a.abs_diff(*b)));
    let miss = mean(misses);
    assert!(miss < 0.5, "{what}: {miss} on average");
    let (ours, theirs) = (blurred(&ours), blurred(&theirs));
    let pixels = (0..ours.width()).flat_map(|x| (0..ours.height()).map(move |y| (x, y)));
    let odd = Vec::from_iter(pixels.filter(|&(x, y)| {
        let [a, b] = [&ours, &theirs].map(|image| image.pixel(x, y).to_array());
        a.into_iter().zip(b).any(|(a, b)| a.abs_diff(b) >= 64)
    }));
    assert!(odd.is_empty(), "{what} differs at {} pixels, the first {:?}", odd.len(), odd[0]);
}

/// Rasterisers smooth edges differently, so means over 3x3 pixels are compared.
fn blurred(image: &Image) -> Image {
    Image::from_fn(image.width() - 2, image.height() - 2, |x, y| {
        let near = (0..9).map(|at| image.pixel(x + at % 3, y + at / 3).to_array());
        Color::from(
            [0, 1, 2, 3].map(|part| {
                (near.clone().map(|pixel| u32::from(pixel[part])).sum::<u32>() / 9) as u8
            }),
        )
    })
}

const MAPS: [(&str, Rect); 4] = [
    ("equirectangular", Rect::new(-200.0, -90.0, 300.0, 90.0)),
    ("mercator", Rect::new(-180.0, -20.0, 220.0, 70.0)),
    ("north-polar", Rect::new(-180.0, -10.0, 180.0, 90.0)),
    ("sinusoidal", Rect::WORLD),
];

/// Four colours, one half clear, so that any turn or flip of it shows.
fn flag() -> Image {
    let colors =
        [Color::rgb(255, 0, 0), Color::rgb(0, 255, 0), Color::rgba(0, 120, 255, 128), Color::WHITE];
    Image::from_fn(64, 32, |x, y| colors[usize::from(x >= 24) + 2 * usize::from(y >= 20)])
}

#[test]
#[ignore = "needs resvg, named by GEODRAPE_TEST_RESVG"]
fn resvg_output_matches_rendered_image() {
    for (projection, rect) in MAPS {
        assert_resvg_agrees(scene(projection, rect), projection);
    }
}

#[test]
#[ignore = "needs resvg, named by GEODRAPE_TEST_RESVG"]
fn draped_image_is_reprojected_across_antimeridian() {
    let sector = [[140.0, 0.0], [210.0, 0.0], [210.0, 65.0], [140.0, 65.0]];
    let skewed = [[-60.0, 0.0], [40.0, 10.0], [10.0, 60.0], [-40.0, 50.0]];
    for (projection, rect) in MAPS {
        let mut fixture = framed(projection, rect, SIZE);
        for (ring, opacity) in [(sector, 1.0), (skewed, 0.6)] {
            let corners = ring.map(|[lon, lat]| Location::clamped(lon, lat));
            let style =
                Style::filled(Fill::Draped { image: flag(), corners: corners.into(), opacity });
            fixture.shapes().insert(&Shape::polygon([ring]).unwrap(), &style);
        }
        assert_resvg_agrees(fixture, &format!("draped-{projection}"));
    }
}

#[test]
#[ignore = "needs resvg, named by GEODRAPE_TEST_RESVG"]
fn hatches_and_patterns_have_the_same_size_direction_and_phase() {
    let hatch = |azimuth, spacing| {
        let (color, background) = (Color::WHITE, Color::rgba(255, 0, 0, 100));
        Fill::Hatch(Hatch {
            color,
            background,
            azimuth: Angle::from_degrees(azimuth),
            spacing,
            coverage: 0.25,
        })
    };
    // Eight metres to a pixel, since the image rounds the scale of its patterns.
    let range = 8.0 * f64::from(SIZE[1]) / 2.0 / 22.5f64.to_radians().tan();
    for (name, fill) in [
        ("hatch-pixels", hatch(45.0, Width::Pixels(24.0))),
        ("hatch-meters", hatch(-70.0, Width::Meters(384.0))),
        ("pattern-pixels", Fill::Pattern { image: flag(), width: Width::Pixels(64.0) }),
        ("pattern-meters", Fill::Pattern { image: flag(), width: Width::Meters(384.0) }),
    ] {
        for heading in [0.0, 25.0] {
            let view = camera(8.0, 46.0, range).with_heading(heading);
            let mut fixture = Fixture::on("utm:32N".parse().unwrap(), None, view, SIZE);
            fixture.add_box([60.0, 100.0, 180.0, 220.0], &Style::filled(fill.clone()));
            assert_resvg_agrees(fixture, &format!("{name}-{heading}"));
        }
    }
}

#[test]
#[ignore = "needs resvg, named by GEODRAPE_TEST_RESVG"]
fn logo_position_matches_rendered_image() {
    let mut fixture = framed("mercator", Rect::new(0.0, 0.0, 10.0, 10.0), SIZE);
    fixture.view = fixture.view.with_pixel_ratio(2.0);
    fixture.map.screen.add(ScreenThing::Image(flag(), 64.0));
    assert!(sum_coverage(&fixture.draw()) > 3000.0);
    assert_resvg_agrees(fixture, "logo");
}
