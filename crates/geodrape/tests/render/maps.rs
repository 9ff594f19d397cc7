//! Flat maps.

use geodrape::{Color, Location, LookAt, Meters, Pace, Rect, Renderer, Shape, Style, World};

use crate::fixture::*;

pub(crate) fn framed(projection: &str, rect: Rect, size: [u32; 2]) -> Fixture {
    let world: World = projection.parse().unwrap();
    Fixture::on(world.clone(), None, LookAt::default().fit_rect(rect, &world, size, 1.0), size)
}

#[test]
fn world_copies_share_drape_tiles() {
    let shape =
        Shape::polygon([[[170.0, -20.0], [200.0, -20.0], [200.0, 30.0], [170.0, 30.0]]]).unwrap();
    let tiles =
        [Rect::new(0.0, -90.0, 360.0, 90.0), Rect::new(-400.0, -90.0, 680.0, 90.0)].map(|rect| {
            let mut fixture = framed("equirectangular", rect, [rect.size().x as u32, 180]);
            fixture.map.appearance.background = Color::WHITE;
            fixture.shapes().insert(&shape, &Style::filled(Color::WHITE));
            let image = fixture.draw_with(&mut Renderer::new().unwrap(), Pace::Still);
            for (x, coverage) in (0..).zip(sums(&columns(&image, 0..image.width(), 0..180))) {
                let lon = (rect.min.x + f64::from(x) + 0.5).rem_euclid(360.0);
                if (lon - 170.0).abs() > 1.0 && (lon - 200.0).abs() > 1.0 {
                    assert_near(
                        coverage,
                        if (170.0..200.0).contains(&lon) { 50.0 } else { 0.0 },
                        0.6,
                        lon,
                    );
                }
            }
            fixture.stats.tiles_drawn
        });
    assert_eq!(tiles[0], tiles[1]);
}

#[test]
fn pixel_widths_are_constant_in_every_projection() {
    for (name, lon, lat) in [
        ("equirectangular", 179.0, 84.0),
        ("mercator", 0.0, 80.0),
        ("north-polar", 50.0, -40.0),
        ("sinusoidal", 150.0, 60.0),
        ("gnomonic-south", 9.0, -30.0),
    ] {
        let mut fixture = Fixture::on(name.parse().unwrap(), None, camera(lon, lat, 4e5), SIZE);
        fixture.line(&[[100.0, 10.0], [110.0, 350.0]], white(4.0));
        fixture.line(&[[200.0, 175.0], [600.0, 185.0]], white(4.0));
        let image = fixture.draw();
        assert_near(mean(sums(&rows(&image, 50..150, 30..330))), 4.0, 0.2, name);
        assert_near(mean(sums(&columns(&image, 220..580, 150..210))), 4.0, 0.2, name);
    }
}

#[test]
fn projection_switch_preserves_location_scale_and_meshes() {
    let (view, place) = (camera(15.0, 60.0, 2e5), Location::clamped(15.0, 60.0));
    let mut fixture = Fixture::new(view);
    fixture.shapes().insert(
        &Shape::square(place, Meters(3e4), Default::default()).unwrap(),
        &Style::filled(Color::WHITE),
    );
    let star = (0..10).map(|i| {
        [
            15.0 + 0.1 * f64::from(1 + i % 2) * (f64::from(i) * 0.628).cos(),
            60.0 + 0.05 * f64::from(1 + i % 2) * (f64::from(i) * 0.628).sin(),
        ]
    });
    fixture.shapes().insert(&Shape::polygon([star]).unwrap(), &Style::filled(Color::WHITE));
    let (area, triangulations) =
        (sum_coverage(&fixture.draw()), fixture.shapes().triangulation_count());
    for name in ["mercator", "ups-north", "utm:33N"] {
        fixture.map.set_world(name.parse().unwrap());
        fixture.look(view);
        let image = fixture.draw();
        assert_eq!(image.pixel(320, 180), Color::WHITE);
        assert_near(sum_coverage(&image) / area, 1.0, 0.02, name);
        assert_eq!(fixture.shapes().triangulation_count(), triangulations);
    }
}
