//! Selection, staleness and the cache.

use criterion::{Criterion, criterion_group, criterion_main};
use geo_math::glam::DVec2;
use geo_math::{Meters, Rect, World};
use tile_cache::{Cache, Ledger, Selection, TileEntry};

#[path = "support/views.rs"]
mod views;

fn bench_tiles(criterion: &mut Criterion) {
    let mut world = World::default();
    for (name, view) in [
        ("orbit", views::look_north([15.0, 20.0], 1.8e7, 0.0)),
        ("horizon", views::look_north([8.0, 46.0], 4e3, 80.0)),
        ("pole", views::look_north([0.0, 90.0], 4e3, 60.0)),
    ] {
        criterion.bench_function(&format!("select without a cache/{name}"), |bencher| {
            bencher.iter(|| Selection::new(&[view], &world).run(&mut world))
        });
    }

    let mut ledger = Ledger::default();
    for (id, _) in
        Selection::new(&[views::look_north([8.0, 46.0], 4e4, 60.0)], &world).run(&mut world)
    {
        let (degrees_per_pixel, degrees_per_meter) = (DVec2::splat(3e-4), DVec2::splat(1e-5));
        ledger.insert(
            id,
            TileEntry {
                area: id.rect(),
                degrees_per_pixel,
                degrees_per_meter,
                dirty_rect: Rect::EMPTY,
                content: (),
            },
            1,
        );
    }
    let mut random = benches::random_numbers();
    let edits: Vec<_> = (0..1000)
        .map(|_| Rect::new(7.5, 45.5, 7.51, 45.51).translated(DVec2::new(random(), random())))
        .collect();
    criterion.bench_function("invalidate/1000 edits", |bencher| {
        bencher.iter(|| ledger.invalidate(&edits, (2.0, Meters(0.0))))
    });

    let (mut cache, mut first_key) = (Cache::default(), 0u32);
    criterion.bench_function("cache/frame of 200 tiles, 10 new", |bencher| {
        bencher.iter(|| {
            cache.next_frame();
            first_key += 10;
            for key in first_key..first_key + 200 {
                if cache.touch(&key).is_none() {
                    cache.insert(key, (), 1);
                }
            }
            cache.trim(1000);
        })
    });
}

criterion_group!(name = stage; config = benches::criterion(); targets = bench_tiles);
criterion_main!(stage);
