//! Geodetic to Cartesian and back, against map_3d.

use std::hint::black_box;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use geo_math::{Ellipsoid, Location, Meters, Point};

fn bench_transforms(criterion: &mut Criterion) {
    for count in [100, 100_000] {
        let (mut random, earth) = (benches::random_numbers(), black_box(Ellipsoid::WGS84));
        let mut position = || {
            Location::clamped(360.0 * random(), 180.0 * random() - 90.0)
                .at(Meters(9000.0 * random()))
        };
        let mut positions: Vec<_> = (0..count).map(|_| position()).collect();
        let mut radians: Vec<_> = positions
            .iter()
            .map(|p| (p.location.lat().radians(), p.location.lon().radians(), p.height.0))
            .collect();
        let mut points = vec![Point::ORIGIN; count];

        let mut group = criterion.benchmark_group(format!("to Cartesian, {count}"));
        group.throughput(Throughput::Elements(count as u64));
        group.bench_function("map_3d", |bencher| {
            bencher.iter(|| {
                for (point, &(lat, lon, height)) in points.iter_mut().zip(black_box(&radians)) {
                    *point = Point(
                        map_3d::geodetic2ecef(lat, lon, height, map_3d::Ellipsoid::WGS84).into(),
                    );
                }
            });
        });
        group.bench_function("geodrape", |bencher| {
            bencher.iter(|| earth.to_cartesian_batch(black_box(&positions), &mut points))
        });
        group.finish();

        let mut group = criterion.benchmark_group(format!("to geodetic, {count}"));
        group.throughput(Throughput::Elements(count as u64));
        group.bench_function("map_3d", |bencher| {
            bencher.iter(|| {
                for (position, point) in radians.iter_mut().zip(black_box(&points)) {
                    *position =
                        map_3d::ecef2geodetic(point.x, point.y, point.z, map_3d::Ellipsoid::WGS84);
                }
            });
        });
        group.bench_function("geodrape", |bencher| {
            bencher.iter(|| earth.to_geodetic_batch(black_box(&points), &mut positions))
        });
        group.finish();
    }
}

criterion_group!(name = stage; config = benches::criterion(); targets = bench_transforms);
criterion_main!(stage);
