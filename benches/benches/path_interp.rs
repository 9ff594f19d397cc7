//! Densifying long routes, against geo.

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use geo::{Densify, Geodesic, Haversine, LineString, Rhumb};
use geo_math::{Angle, Location, Meters};
use path_interp::{Geodesy, PathType};

fn bench_densify(criterion: &mut Criterion) {
    let (mut random, earth) = (benches::random_numbers(), Geodesy::wgs84());
    let route: Vec<_> =
        (0..50).map(|_| Location::clamped(360.0 * random(), 160.0 * random() - 80.0)).collect();
    let line: LineString = route.iter().map(|waypoint| waypoint.degrees().to_array()).collect();
    for path in [PathType::GreatCircle, PathType::Rhumb, PathType::Geodesic] {
        // Both densify to a fixed spacing, since geo accepts no error bound.
        for kilometers in [200.0, 10.0] {
            let spacing = Meters(1000.0 * kilometers);
            let densify =
                || earth.densify_evenly(path, &route, spacing).expect("no edge joins antipodes");
            let mut group = criterion.benchmark_group(format!("{path}, every {kilometers} km"));
            group.throughput(Throughput::Elements(densify().len() as u64));
            group.bench_function("geodrape", |bencher| bencher.iter(densify));
            group.bench_function("geo", |bencher| {
                bencher.iter(|| match path {
                    PathType::GreatCircle => Haversine.densify(&line, spacing.0),
                    PathType::Rhumb => Rhumb.densify(&line, spacing.0),
                    _ => Geodesic.densify(&line, spacing.0),
                });
            });
        }
        for degrees in [1e-2, 1e-5] {
            let densify = || {
                earth
                    .densify(path, &route, Angle::from_degrees(degrees))
                    .expect("no edge joins antipodes")
            };
            let mut group = criterion.benchmark_group(format!("{path}, within {degrees} degree"));
            group.throughput(Throughput::Elements(densify().len() as u64));
            group.bench_function("geodrape", |bencher| bencher.iter(densify));
        }
    }
}

criterion_group!(name = stage; config = benches::criterion(); targets = bench_densify);
criterion_main!(stage);
