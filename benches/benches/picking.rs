//! Picks among many small shapes, and near one long outline.

use std::f64::consts::TAU;

use criterion::{Criterion, criterion_group, criterion_main};
use geo_math::glam::DVec2;
use geo_math::{Angle, Color, Ellipsoid, Location, Meters, SeaLevel, View, World};
use picking::{Picker, Viewing};
use shape_tess::{Shape, ShapeCollection, Stroke, Style, Width};

fn create_star(
    center: DVec2,
    radius: f64,
    vertex_count: u32,
    random: &mut impl FnMut() -> f64,
) -> Shape {
    let vertex = |index: u32| {
        let outward = DVec2::from_angle(TAU * f64::from(index) / f64::from(vertex_count));
        (center + outward * radius * (1.0 - 4.0 * random() / f64::from(vertex_count))).to_array()
    };
    Shape::polygon([(0..vertex_count).map(vertex).collect::<Vec<_>>()]).unwrap()
}

fn bench_picks(criterion: &mut Criterion) {
    let mut random = benches::random_numbers();
    let style =
        Style::filled(Color::WHITE).with_stroke(Stroke::new(Color::BLACK, Width::Pixels(2.0)));
    let [mut parcels, mut dense_parcels, mut coastline] = [(); 3].map(|()| ShapeCollection::new());
    for _ in 0..100_000 {
        parcels
            .insert(&create_star(DVec2::new(random(), random()), 0.0015, 12, &mut random), &style);
    }
    // These are smaller, so that both collections cover the same area.
    for _ in 0..1_000_000 {
        dense_parcels
            .insert(&create_star(DVec2::new(random(), random()), 0.00047, 12, &mut random), &style);
    }
    coastline.insert(&create_star(DVec2::splat(0.5), 0.2, 1_000_000, &mut random), &style);

    let earth = Ellipsoid::WGS84;
    let camera_frame = earth.local_frame(Location::clamped(0.5, 0.5).at(Meters(80e3)));
    let view = View::new(
        camera_frame.origin,
        camera_frame.up * -1.0,
        camera_frame.north,
        Angle::from_degrees(45.0),
        [720; 2],
    );
    let viewing = Viewing { view: &view, world: &World::Globe(earth), ground: &SeaLevel(earth) };
    let mut picker = Picker::default();
    for (name, layer) in
        [("100k parcels", &parcels), ("1M parcels", &dense_parcels), ("one ring of 1M", &coastline)]
    {
        criterion.bench_function(&format!("picking/at a location/{name}"), |bencher| {
            bencher.iter(|| {
                picker.at_location([layer], Location::clamped(random(), random()), Meters(1.0))
            })
        });
        criterion.bench_function(&format!("picking/at a pixel/{name}"), |bencher| {
            bencher.iter(|| {
                picker.at_pixel([layer], viewing, DVec2::new(random(), random()) * 720.0, 0.0)
            })
        });
    }
}

criterion_group!(name = stage; config = benches::criterion(); targets = bench_picks);
criterion_main!(stage);
