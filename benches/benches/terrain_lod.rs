//! Selecting, culling and stitching terrain patches, and casting rays against them.

use std::hint::black_box;
use std::sync::Arc;

use criterion::{Criterion, criterion_group, criterion_main};
use geo_math::glam::DVec2;
use geo_math::{Ground, Rect, World};
use terrain_lod::{HeightGrid, Stack, Terrain};

#[path = "support/views.rs"]
mod views;

fn create_mountains() -> Stack {
    let height = |index: usize| {
        let (x, y) = ((index % 2001) as f32 / 1000.0, (index / 2001) as f32 / 1000.0);
        1900.0
            + 750.0 * (31.0 * x).sin() * (43.0 * y).cos()
            + 330.0 * (83.0 * x + 57.0 * y).sin()
            + 120.0 * (211.0 * x).sin() * (283.0 * y).sin()
    };
    let grid = HeightGrid::new(
        Rect::new(7.0, 45.5, 9.0, 47.5),
        [2001; 2],
        (0..2001 * 2001).map(height).collect(),
    );
    Stack { heights: vec![Arc::new(grid.expect("the grid is square"))], ..Stack::default() }
}

fn bench_terrain(criterion: &mut Criterion) {
    let stack = create_mountains();
    for (name, range, tilt) in
        [("orbit", 1.8e7, 0.0), ("mountains", 4e4, 60.0), ("horizon", 2e4, 78.0)]
    {
        let mut terrain = Terrain::new(World::default(), stack.clone());
        // Two fully loaded views alternate, since an unchanged view is served from the cache.
        let views = [8.0, 8.00001].map(|lon| views::look_north([lon, 46.45], range, tilt));
        views.iter().for_each(|&view| terrain.settle(&[view]).expect("it is in memory"));
        let mut view_cycle = views.iter().cycle();
        criterion.bench_function(&format!("select, cull and stitch/{name}"), |bencher| {
            bencher.iter(|| view_cycle.next().map(|&view| terrain.settle(&[view])))
        });
        let mut random = benches::random_numbers();
        let rays: Vec<_> = (0..1024)
            .map(|_| views[1].ray(DVec2::new(320.0 + 640.0 * random(), 300.0 + 300.0 * random())))
            .collect();
        let mut rays = rays.iter().cycle();
        criterion.bench_function(&format!("ray hit/{name}"), |bencher| {
            bencher.iter(|| rays.next().map(|&ray| terrain.hit(black_box(ray))))
        });
    }
    let view = views::look_north([8.0, 46.45], 4e4, 60.0);
    criterion.bench_function("first view/mountains", |bencher| {
        bencher.iter(|| Terrain::new(World::default(), stack.clone()).settle(&[view]))
    });
}

criterion_group!(name = stage; config = benches::criterion(); targets = bench_terrain);
criterion_main!(stage);
