//! Each style, against what geometry and CSS say that it should paint.

use std::f64::consts::PI;

use geodrape::shapes::{Cap, Hatch, Join};
use geodrape::{
    Angle, Color, Fill, Image, Layer, Location, Meters, Pace, Sector, Shape, Stroke, Style, Width,
};

use crate::fixture::*;

const HALF_WHITE: Color = Color::rgba(255, 255, 255, 128);
const QUARTERS: [Color; 4] =
    [Color::rgb(255, 0, 0), Color::rgb(0, 255, 0), Color::rgb(0, 0, 255), Color::WHITE];

fn fixture() -> Fixture {
    Fixture::new(camera(8.0, 46.0, 4000.0).with_heading(20.0))
}

fn brightest(image: &Image) -> u8 {
    image.rgba().chunks(4).map(|pixel| pixel[0]).max().unwrap()
}

#[test]
fn joins_and_caps_have_their_areas() {
    // Two legs of 150 px at a right angle, 40 px wide. With a mitre and butt caps that is 300 by 40.
    let corner = [(Join::Miter, 400.0), (Join::Round, 100.0 * PI), (Join::Bevel, 200.0)];
    let ends = [(Cap::Butt, 0.0), (Cap::Round, 400.0 * PI), (Cap::Square, 1600.0)];
    for ((join, corner), (cap, ends)) in
        corner.into_iter().flat_map(|join| ends.map(|cap| (join, cap)))
    {
        let mut fixture = fixture();
        let line = Shape::polyline(
            [[200.0, 100.0], [350.0, 100.0], [350.0, 250.0]].map(|pixel| fixture.ground(pixel)),
        )
        .unwrap();
        fixture.shapes().insert(&line, &Style::stroked(white(40.0).with_join(join).with_cap(cap)));
        assert_near(
            sum_coverage(&fixture.draw()),
            12_000.0 - 400.0 + corner + ends,
            30.0,
            (join, cap),
        );
    }
}

#[test]
fn meter_width_is_measured_on_terrain() {
    let mut fixture = fixture();
    fixture.line(&[[320.0, 1.0], [320.0, 359.0]], Stroke::new(Color::WHITE, Width::Meters(100.0)));
    for range in [4000.0, 900.0, 100.0] {
        fixture.look(camera(8.0, 46.0, range).with_heading(20.0));
        assert_near(
            mean(sums(&rows(&fixture.draw(), 0..640, 150..210))),
            100.0 / fixture.view.pixel_size_at(range),
            0.5,
            range,
        );
    }
}

#[test]
fn widths_follow_the_pixel_ratio() {
    let mut fixture = fixture();
    fixture.line(&[[310.0, 1.0], [330.0, 359.0]], white(3.0));
    for ratio in [1.0, 2.0, 1.5] {
        fixture.view = fixture.view.with_pixel_ratio(ratio);
        assert_near(mean(sums(&rows(&fixture.draw(), 280..360, 40..320))), 3.0 * ratio, 0.1, ratio);
    }
}

#[test]
fn translucent_shape_blends_once_and_overlaps_accumulate() {
    let mut fixture = fixture();
    let scribble = [
        [100.0, 60.0],
        [500.0, 300.0],
        [510.0, 50.0],
        [90.0, 290.0],
        [300.0, 280.0],
        [110.0, 70.0],
    ];
    let line = fixture.line(&scribble, Stroke::new(HALF_WHITE, Width::Pixels(25.0)));
    assert_eq!(brightest(&fixture.draw()), 128);
    fixture.shapes().remove(line);
    let crossing = fixture.polygon(&scribble);
    fixture.shapes().insert(&crossing, &Style::filled(HALF_WHITE));
    assert_eq!(brightest(&fixture.draw()), 128);
    fixture.shapes().insert(&crossing, &Style::filled(HALF_WHITE));
    assert_near(brightest(&fixture.draw()).into(), 192.0, 1.0, "two coats");
}

#[test]
fn opaque_neighbours_leave_no_crack() {
    let mut fixture = fixture();
    let spoke = |index: u32| {
        let (sin, cos) = (f64::from(index % 17) / 17.0 * 2.0 * PI).sin_cos();
        [320.0 + 170.0 * cos, 180.0 + 170.0 * sin]
    };
    for index in 0..17 {
        let slice = fixture.polygon(&[[321.3, 178.4], spoke(index), spoke(index + 1)]);
        fixture.shapes().insert(&slice, &Style::filled(Color::rgb(255, index as u8, 0)));
    }
    assert!(
        rows(&fixture.draw(), 220..420, 80..280).concat().iter().all(|&coverage| coverage == 1.0)
    );
}

#[test]
fn z_order_and_layer_opacity_composite_correctly() {
    let [red, green, blue, _] = QUARTERS;
    let mut fixture = fixture();
    let lower = fixture.add_box(
        [100.0, 100.0, 300.0, 300.0],
        &Style::filled(red).with_highlight(Style::filled(Color::WHITE)),
    );
    fixture.add_box([200.0, 100.0, 400.0, 300.0], &Style::filled(green));
    let first =
        std::mem::replace(&mut fixture.layer, fixture.map.layers_mut().push(Layer::new("top")));
    fixture.add_box([350.0, 100.0, 500.0, 300.0], &Style::filled(blue));
    let colors = |fixture: &mut Fixture| {
        let image = fixture.draw();
        [150, 250, 375].map(|x| image.pixel(x, 200))
    };
    assert_eq!(colors(&mut fixture), [red, green, blue]);
    fixture.map.layers_mut().move_to(first, 1);
    fixture.map.layers_mut()[first].shapes_mut().bring_to_front(lower);
    assert_eq!(colors(&mut fixture), [red, red, green]);
    fixture.map.layers_mut()[first].opacity = 0.5;
    assert_eq!(
        colors(&mut fixture),
        [Color::rgb(128, 0, 0), Color::rgb(128, 0, 0), Color::rgb(0, 128, 127)]
    );
    fixture.map.layers_mut()[first].shapes_mut().set_highlighted(lower, true);
    assert_eq!(colors(&mut fixture)[1], Color::rgb(128, 128, 128));
    fixture.map.layers_mut()[first].is_visible = false;
    assert_eq!(colors(&mut fixture), [Color::BLACK, Color::BLACK, blue]);
}

/// Where along a row dashes begin and end, to a fraction of a pixel.
fn dash_edges(image: &Image) -> Vec<f64> {
    let row = &rows(image, 0..640, 180..181)[0];
    let crossings =
        (0..).zip(row.windows(2)).filter(|(_, pair)| (pair[0] < 0.5) != (pair[1] < 0.5));
    crossings.map(|(x, pair)| f64::from(x) + 0.5 + (0.5 - pair[0]) / (pair[1] - pair[0])).collect()
}

#[test]
fn cpu_picks_hit_dashes_and_miss_gaps() {
    let mut fixture = Fixture::new(camera(20.0, 0.0, 4000.0));
    let line = Shape::polyline([[19.0, 0.0], [21.0, 0.0]]).unwrap();
    fixture.shapes().insert(&line, &Style::stroked(white(5.0).with_dashes([18.0, 12.0])));
    let image = fixture.draw();
    let edges = dash_edges(&image);
    assert!(edges.len() > 20);
    for pair in edges.windows(2) {
        let x = f64::midpoint(pair[0], pair[1]);
        let is_dash = image.pixel(x as u32, 180) != Color::BLACK;
        let pick = fixture.map.pick_pixel(&fixture.view, [x, 180.5].into(), 0.0);
        assert_eq!(pick.top().is_some(), is_dash, "at x = {x}");
    }
}

#[test]
fn dash_phase_is_continuous_across_tiles_and_frames() {
    for (stroke, lengths) in [
        (white(5.0).with_dashes([18.0, 6.0]), [18.0, 6.0]),
        (white(5.0).with_stipple(0x0f0f, 3), [12.0, 12.0]),
    ] {
        let mut fixture = Fixture::new(camera(180.0, 0.0, 4000.0));
        fixture.shapes().insert(
            &Shape::polyline([[170.0, 0.0], [190.0, 0.0]]).unwrap(),
            &Style::stroked(stroke),
        );
        let edges = dash_edges(&fixture.draw());
        for triple in edges.windows(3) {
            let [first, second] = [triple[1] - triple[0], triple[2] - triple[1]];
            assert_near(first.max(second), lengths[0], 1.1, triple);
            assert_near(first.min(second), lengths[1], 0.9, triple);
        }
        let on_ground = fixture.ground([edges[edges.len() - 2], 180.0]);
        for step in 1..6 {
            fixture.look(camera(180.0 + f64::from(step) * 0.0071, 0.0, 4000.0));
            let expected = fixture.pixel(on_ground).x;
            let image = fixture.draw_at(if step % 2 == 0 { Pace::Moving } else { Pace::Still });
            assert!(
                dash_edges(&image).iter().any(|edge| (edge - expected).abs() < 0.4),
                "step {step}"
            );
        }
    }
}

#[test]
fn hatch_has_spacing_angle_and_coverage() {
    let mut fixture = fixture();
    let hatch = Hatch {
        color: Color::WHITE,
        background: Color::TRANSPARENT,
        azimuth: Angle::from_degrees(20.0),
        spacing: Width::Pixels(16.0),
        coverage: 0.25,
    };
    fixture.add_box([1.0, 1.0, 639.0, 359.0], &Style::filled(Fill::Hatch(hatch)));
    let image = fixture.draw();
    assert_near(mean(rows(&image, 10..630, 10..350).concat()), 0.25, 0.01, "cover");
    for triple in dash_edges(&image)[2..70].windows(3) {
        assert_near(triple[2] - triple[0], 16.0, 1.0, triple);
    }
    // The camera faces along the lines, so each column is even.
    assert!(
        columns(&image, 10..630, 10..350)
            .iter()
            .all(|column| column.iter().all(|coverage| (coverage - column[0]).abs() < 0.5))
    );
}

fn quarters() -> Image {
    Image::from_fn(64, 64, |x, y| QUARTERS[(x / 32 + y / 32 * 2) as usize])
}

#[test]
fn pattern_repeats_at_its_width() {
    let mut fixture = Fixture::new(camera(8.0, 46.0, 4000.0));
    let width = Width::Meters(fixture.view.pixel_size_at(4000.0) * 80.0);
    fixture.add_box(
        [20.0, 20.0, 620.0, 340.0],
        &Style::filled(Fill::Pattern { image: quarters(), width }),
    );
    let image = fixture.draw();
    for repeat in [80, 320, 480] {
        assert_eq!(
            [(20, 120), (60, 120), (20, 160), (60, 160)].map(|(x, y)| image.pixel(repeat + x, y)),
            QUARTERS
        );
    }
}

#[test]
fn image_is_draped_on_sector_or_quad() {
    let sector = [[170.0, -5.0], [-170.0, -5.0], [-170.0, 5.0], [170.0, 5.0]];
    let skewed = [[171.0, -7.0], [-168.0, -3.0], [-176.0, 7.0], [175.0, 4.0]];
    for corners in [sector, skewed] {
        let mut fixture = Fixture::new(camera(180.0, 0.0, 2.4e6));
        let shape = if corners == sector {
            Shape::sector(Sector::from_degrees(170.0, -5.0, -170.0, 5.0).unwrap())
        } else {
            Shape::polygon([corners]).unwrap()
        };
        let fill = Fill::Draped {
            image: quarters(),
            corners: Box::new(corners.map(|[lon, lat]| Location::clamped(lon, lat))),
            opacity: 1.0,
        };
        fixture.shapes().insert(&shape, &Style::filled(fill));
        let image = fixture.draw();
        let at = |(u, v): (f64, f64)| {
            let weights = [(1.0 - u) * v, u * v, u * (1.0 - v), (1.0 - u) * (1.0 - v)];
            let place = [0, 1].map(|axis| {
                (0..4)
                    .map(|i| {
                        weights[i]
                            * if axis == 0 {
                                corners[i][0].rem_euclid(360.0)
                            } else {
                                corners[i][1]
                            }
                    })
                    .sum()
            });
            let pixel = fixture.pixel(place);
            image.pixel(pixel.x as u32, pixel.y as u32)
        };
        assert_eq!([(0.47, 0.47), (0.53, 0.47), (0.47, 0.53), (0.53, 0.53)].map(at), QUARTERS);
        assert_eq!([(0.05, 0.05), (0.95, 0.05), (0.05, 0.95), (0.95, 0.95)].map(at), QUARTERS);
    }
}

#[test]
fn point_renders_as_stroked_disc() {
    let mut fixture = fixture();
    let style = Style::stroked(white(4.0)).with_marker(QUARTERS[2], Width::Pixels(30.0));
    fixture.shapes().insert(&Shape::points([[8.0, 46.0]]).unwrap(), &style);
    let image = fixture.draw();
    assert_eq!(image.pixel(320, 180), QUARTERS[2]);
    assert_near(sum_coverage(&image), PI * 30.0 * 4.0, 8.0, "the ring");
    fixture.shapes().insert(
        &Shape::circle(Location::clamped(8.0, 46.0), Meters(1000.0)).unwrap(),
        &Style::filled(Color::WHITE),
    );
    assert_near(
        sum_coverage(&fixture.draw())
            / (PI * (1000.0 / fixture.view.pixel_size_at(4000.0)).powi(2)),
        1.0,
        0.005,
        "a circle over it",
    );
}

#[test]
fn dense_tile_preserves_z_order() {
    let mut fixture = Fixture::new(camera(0.3, 0.3, 4e4));
    for at in 0..6000 {
        let (x, y) = (300.0 + f64::from(at % 10) * 4.0, 160.0 + f64::from(at / 10 % 10) * 4.0);
        fixture
            .add_box([x, y, x + 4.0, y + 4.0], &Style::filled(Color::rgb((at / 100) as u8, 0, 0)));
    }
    let glass = Color::rgba(0, 0, 255, 51);
    let pattern = geodrape::Image::from_fn(1, 1, |_, _| glass);
    for fill in
        [glass.into(), geodrape::Fill::Pattern { image: pattern, width: Width::Pixels(8.0) }]
    {
        let top = fixture.add_box([290.0, 150.0, 350.0, 210.0], &Style::filled(fill));
        let image = fixture.draw();
        for (x, y) in [(302, 162), (322, 182), (338, 198)] {
            let Color { r, b, .. } = image.pixel(x, y);
            assert!(r.abs_diff(47) <= 1 && b.abs_diff(51) <= 1, "{r} {b} at {x}, {y}");
        }
        fixture.shapes().remove(top);
    }
}
