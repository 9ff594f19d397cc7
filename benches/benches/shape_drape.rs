//! Tile selection, tessellation and CPU rasterisation for a tilted view of many outlined parcels.

use std::f64::consts::TAU;

use criterion::{Criterion, criterion_group, criterion_main};
use shape_drape::draw_list::{Painter, Region};
use shape_drape::geo_math::glam::{DVec2, DVec3};
use shape_drape::geo_math::{Angle, Color, Location, Meters, View, World};
use shape_drape::shape_tess::{Shape, ShapeCollection, Stroke, Style, Width};
use shape_drape::{DrapeLayer, Draper, EllipsoidSurface, FrameOptions, Pace};

fn create_parcels(side_count: u32) -> ShapeCollection {
    let style =
        Style::filled(Color::WHITE).with_stroke(Stroke::new(Color::BLACK, Width::Pixels(1.0)));
    let (mut shapes, spacing) = (ShapeCollection::new(), 0.3 / f64::from(side_count));
    for index in 0..side_count * side_count {
        let center = DVec2::new((index % side_count).into(), (index / side_count).into()) * spacing;
        let ring = (0..12)
            .map(|step| center + DVec2::from_angle(TAU * f64::from(step) / 12.0) * spacing * 0.45);
        shapes.insert(&Shape::polygon([ring]).unwrap(), &style);
    }
    shapes
}

fn bench_draping(criterion: &mut Criterion) {
    let target = World::default().tangent_frame(Location::clamped(0.15, 0.15).at(Meters(0.0)));
    let forward = target.to_world_vector(DVec3::new(0.0, 0.8, -0.6));
    let views = [View::new(
        target.origin - forward * 1.5e4,
        forward,
        target.up,
        Angle::from_degrees(45.0),
        [1280, 720],
    )];
    let surface = EllipsoidSurface::new(World::default(), &views);
    let options =
        FrameOptions { pace: Pace::Moving, meters_per_pixel: 17.0, ..FrameOptions::default() };
    for (name, side_count) in [("1k parcels", 32), ("100k parcels", 316)] {
        let shapes = create_parcels(side_count);
        let (layers, mut draper) = ([DrapeLayer::new(0, &shapes)], Draper::default());
        let mut group = criterion.benchmark_group(name);
        group.bench_function("first update", |bencher| {
            bencher.iter(|| Draper::default().update(&layers, &surface, &views, &options));
        });
        draper.update(&layers, &surface, &views, &options);
        group.bench_function("cached update", |bencher| {
            bencher.iter(|| draper.update(&layers, &surface, &views, &options))
        });
        let provider = draper.tile_provider(&layers);
        let tiles = Vec::from_iter(draper.tiles().iter().flatten().map(|(tile, _)| *tile));
        group.bench_function("tessellate all tiles", |bencher| {
            let tessellate =
                |tile| provider.paint(tile, Region { origin: [0; 2], size: tile.size }).len();
            bencher.iter(|| tiles.iter().map(tessellate).sum::<usize>());
        });
        group.bench_function("rasterise all tiles", |bencher| {
            bencher.iter(|| tiles.iter().map(|tile| provider.rasterize(tile).width()).sum::<u32>());
        });
    }
}

criterion_group!(benches, bench_draping);
criterion_main!(benches);
