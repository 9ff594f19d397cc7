//! How height sources blend, and how failed loads are retried.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::thread;
use std::time::Duration;

use geo_math::glam::DVec2;
use geo_math::{Angle, Ground, Location, Point, Rect, Vector, View, World};
use terrain_lod::{Cancel, Grid, HeightGrid, HeightSource, Source, SourceError, Stack, Terrain};

fn create_grid(rect: Rect, side: usize, get_height: impl Fn(DVec2) -> f64) -> Arc<HeightSource> {
    let heights =
        Grid { rect, size: [side; 2] }.places().map(|position| get_height(position) as f32);
    Arc::new(HeightGrid::new(rect, [side; 2], heights.collect()).unwrap())
}

fn get_drawn_height(stack: &Stack, position: DVec2) -> f64 {
    stack.read_rendered_height(Location::clamped(position.x, position.y)).unwrap().0
}

#[test]
fn small_valley_lowers_coarse_terrain_gradually() {
    // Valleys 1 km and 50 m across, under a plateau with 9 km cells.
    for (center, size) in [(DVec2::new(7.9, 46.6), 0.01), (DVec2::new(179.98, 60.0), 0.0005)] {
        let point = Rect { min: center, max: center };
        let plateau = create_grid(point.expanded(DVec2::ONE), 25, |_| 2600.0);
        let valley = create_grid(point.expanded(DVec2::splat(size / 2.0)), 101, |_| 900.0);
        let stack = Stack { heights: vec![plateau, valley], ..Stack::default() };
        let degrees_per_meter = DVec2::new(1.0 / center.y.to_radians().cos(), 1.0) / 111_200.0;
        for direction in [DVec2::X, DVec2::Y, DVec2::new(-0.6, -0.8)] {
            let profile = Vec::from_iter((0..=80).map(|step| {
                let position = center + direction * degrees_per_meter * 250.0 * f64::from(step);
                get_drawn_height(
                    &stack,
                    DVec2::new(geo_math::wrap_longitude(position.x), position.y),
                )
            }));
            assert!((profile[0] - 900.0).abs() < 0.01 && (profile[80] - 2600.0).abs() < 0.01);
            // Slopes stay under 30 degrees, so a camera at a tilt of 60 sees the valley.
            let is_gradual = |pair: &[f64]| (-1.0..250.0 * 0.57).contains(&(pair[1] - pair[0]));
            assert!(profile.windows(2).all(is_gradual), "{profile:?}");
        }
    }
}

#[test]
fn sources_of_one_slope_join_without_ridge() {
    let get_slope = |position: DVec2| 1000.0 + 30_000.0 * position.x + 10_000.0 * position.y;
    let coarse = create_grid(Rect::new(-1.0, -1.0, 1.0, 1.0), 25, |_| 0.0);
    let west = create_grid(Rect::new(0.0, 0.0, 0.01, 0.01), 101, get_slope);
    // An adjacent source of a similar resolution, and a coarser one that surrounds the first.
    for (rect, side) in
        [(Rect::new(0.01, 0.0, 0.02, 0.01), 71), (Rect::new(-0.05, -0.05, 0.05, 0.05), 201)]
    {
        let heights = vec![coarse.clone(), west.clone(), create_grid(rect, side, get_slope)];
        let stack = Stack { heights, ..Stack::default() };
        for step in 0..100 {
            let position = DVec2::new(0.008 + 1e-4 * f64::from(step), 0.005);
            let error = get_drawn_height(&stack, position) - get_slope(position);
            // The slope rises 3 m in each cell of the finest source.
            assert!(error.abs() < 1.0, "{error} m at {position}");
        }
    }
}

/// A plateau of 500 m whose reads fail until it is made available.
#[derive(Default)]
struct UnreliableSource {
    is_available: AtomicBool,
    read_count: AtomicUsize,
}

impl Source<f32> for UnreliableSource {
    fn resolution(&self, _: Rect) -> Option<f64> {
        Some(10.0)
    }

    fn read(&self, _: &Grid, heights: &mut [f32], _: &Cancel) -> Result<(), SourceError> {
        self.read_count.fetch_add(1, SeqCst);
        heights.fill(500.0);
        if self.is_available.load(SeqCst) { Ok(()) } else { Err("unavailable".into()) }
    }
}

#[test]
fn interactive_updates_retry_failed_tiles_until_failure_clears() {
    let source = Arc::new(UnreliableSource::default());
    let stack = Stack { heights: vec![source.clone()], shading: false, ..Stack::default() };
    let mut terrain = Terrain::new(World::default(), stack);
    let (down, north) = (Vector::new(-1.0, 0.0, 0.0), Vector::new(0.0, 0.0, 1.0));
    let view =
        View::new(Point::new(7e6, 0.0, 0.0), down, north, Angle::from_degrees(45.0), [64, 64]);
    let update_until_settled = |terrain: &mut Terrain| {
        terrain.update(&[view]);
        while !terrain.is_complete() {
            thread::sleep(Duration::from_millis(1));
            terrain.update(&[view]);
        }
    };
    update_until_settled(&mut terrain);
    assert_eq!(terrain.failure().unwrap().to_string(), "unavailable");

    let read_count = source.read_count.load(SeqCst);
    thread::sleep(terrain.next_retry_delay().unwrap());
    assert!(!terrain.is_complete());
    update_until_settled(&mut terrain);
    assert!(source.read_count.load(SeqCst) > read_count && terrain.failure().is_some());

    source.is_available.store(true, SeqCst);
    while let Some(delay) = terrain.next_retry_delay() {
        thread::sleep(delay);
        update_until_settled(&mut terrain);
    }
    assert!(terrain.failure().is_none());
    assert_eq!(terrain.height_at(Location::default()).0, 500.0);
}
