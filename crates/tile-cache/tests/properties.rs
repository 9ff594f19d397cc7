//! Property tests of tile addresses, selection, the caches and the loader.

use std::sync::mpsc;

use geo_math::glam::{DVec2, DVec3};
use geo_math::{Angle, Ellipsoid, Location, Meters, Rect, View, World};
use proptest::prelude::*;
use tile_cache::{
    Cache, GUTTER, Ledger, Loader, Selection, TileEntry, TileId, TileSize, TileSurface,
};

const EARTH: Ellipsoid = Ellipsoid::WGS84;

fn any_location() -> impl Strategy<Value = Location> {
    let lon = prop_oneof![-180.0..180.0, Just(180.0)];
    let lat = prop_oneof![-90.0..90.0, 89.99..90.0, Just(-90.0)];
    (lon, lat).prop_map(|(lon, lat)| Location::clamped(lon, lat))
}

fn any_view() -> impl Strategy<Value = View> {
    (any_location(), 0.0..8.0, 0.0..1.5f64, 0.0..6.3f64).prop_map(
        |(location, magnitude, tilt, heading)| {
            let frame = EARTH.local_frame(location.at(Meters(0.0)));
            let horizontal = DVec3::new(heading.sin(), heading.cos(), 0.0);
            let forward = frame.to_world_vector(horizontal * tilt.sin() - DVec3::Z * tilt.cos());
            let eye = frame.origin - forward * 10f64.powf(magnitude);
            View::new(
                eye,
                forward,
                frame.to_world_vector(horizontal + DVec3::Z),
                Angle::from_degrees(45.0),
                [1280, 720],
            )
        },
    )
}

proptest! {
    #[test]
    fn children_partition_parent(location in any_location(), level in 0..TileId::MAX_LEVEL) {
        let id = TileId::containing(&World::default(), location, level);
        prop_assert!(id.rect().contains(location.degrees()));
        prop_assert_ne!(id.with_other_size().to_bits(), id.to_bits());
        let area = |id: TileId| id.rect().size().element_product();
        prop_assert_eq!(id.children().into_iter().map(area).sum::<f64>(), area(id));
        for child in id.children() {
            prop_assert_eq!(child.parent(), Some(id));
            prop_assert!(id.rect().contains_rect(child.rect()));
            prop_assert_ne!(child.to_bits(), id.to_bits());
        }
    }

    #[test]
    fn new_round_trips_level_row_and_column(location in any_location(), level in 0..=TileId::MAX_LEVEL) {
        let world = World::default();
        let id = TileId::containing(&world, location, level);
        prop_assert_eq!(TileId::new(&world, level, id.row(), id.column()), Some(id));
    }

    #[test]
    fn bounding_volume_contains_surface(location in any_location(), level in 0..12u8) {
        let world = World::default();
        let volume = world.bounding_volume(TileId::containing(&World::default(), location, level)).unwrap();
        prop_assert!(volume.distance_from(EARTH.to_cartesian(location.at(Meters(0.0)))) < 1e-6);
    }

    #[test]
    fn each_ground_pixel_has_one_tile_of_sufficient_resolution(view in any_view(), is_large: bool) {
        let size = if is_large { TileSize::Large } else { TileSize::Small };
        let tiles = Selection::new(&[view], &World::default()).with_size(size).run(&mut World::default());
        prop_assert!(tiles.len() < 600, "{} tiles", tiles.len());
        for index in 0..400 {
            let pixel = DVec2::new(f64::from(index % 20) * 67.3 + 0.1, f64::from(index / 20) * 37.8 + 0.1);
            let Some(hit) = World::default().intersect_ray(view.ray(pixel)) else { continue };
            let degrees = hit.location.degrees();
            let containing: Vec<_> = tiles.iter().filter(|(id, _)| id.rect().contains(degrees)).collect();
            prop_assert_eq!(containing.len(), 1);
            let (id, metrics) = containing[0];
            let texel = id.rect().size() / DVec2::from(metrics.texels.map(|side| f64::from(side - 2 * GUTTER)));
            let incidence_cosine = -view.ray(pixel).direction.dot(EARTH.local_frame(hit).up);
            for step in [texel * DVec2::X, texel * DVec2::Y] {
                let next = EARTH.to_cartesian(Location::clamped(degrees.x + step.x, degrees.y + step.y).at(Meters(0.0)));
                let pixels = view.project(next).unwrap().distance(pixel);
                prop_assert!(pixels < if incidence_cosine > 0.3 { 1.1 } else { 2.2 }, "{pixels} px at {incidence_cosine}");
            }
        }
    }

    #[test]
    fn trim_meets_budget_and_retains_entries_in_use(
        frames in prop::collection::vec(prop::collection::btree_set(0..40usize, 0..9), 1..30),
        budget in 0..400usize,
    ) {
        let mut cache = Cache::default();
        for keys in frames {
            cache.next_frame();
            for &key in &keys {
                if cache.touch(&key).is_none() {
                    cache.insert(key, (), key);
                }
            }
            cache.trim(budget);
            prop_assert!(keys.iter().all(|key| cache.peek(key).is_some()));
            prop_assert!(cache.bytes() <= budget.max(keys.iter().sum()));
        }
    }
}

#[test]
fn new_rejects_out_of_range_addresses() {
    let is_valid =
        |(level, row, column)| TileId::new(&World::default(), level, row, column).is_some();
    // Level 3 has 16 rows, with 32 columns at the equator and 8 at each pole.
    for address in [(0, 1, 3), (3, 8, 31), (3, 0, 7), (3, 15, 7), (TileId::MAX_LEVEL, 0, 0)] {
        assert!(is_valid(address), "{address:?}");
    }
    for address in [(0, 2, 0), (0, 0, 4), (3, 8, 32), (3, 0, 8), (3, 15, 8), (3, 16, 0)] {
        assert!(!is_valid(address), "{address:?}");
    }
    assert!(!is_valid((TileId::MAX_LEVEL + 1, 0, 0)));
    assert!(!is_valid((u8::MAX, u32::MAX, u32::MAX)));
}

#[test]
fn invalidation_wraps_across_antimeridian() {
    let mut cache = Ledger::default();
    let [west, far] = [-179.0, 0.0]
        .map(|lon| TileId::containing(&World::default(), Location::clamped(lon, 1.0), 3));
    for id in [west, far] {
        let (degrees_per_pixel, degrees_per_meter) = (DVec2::splat(0.25), DVec2::ZERO);
        let entry = TileEntry {
            area: id.rect(),
            degrees_per_pixel,
            degrees_per_meter,
            dirty_rect: Rect::EMPTY,
            content: (),
        };
        cache.insert(id, entry, 1);
    }
    cache.invalidate(&[Rect::new(178.0, 3.0, 179.5, 4.0)], (4.0, Meters(0.0)));
    assert_eq!(cache.peek(&west).unwrap().dirty_rect, Rect::new(-180.0, 2.0, -179.5, 5.0));
    assert!(cache.peek(&far).unwrap().dirty_rect.is_empty());
}

#[test]
fn loader_runs_by_priority_and_cancels_unrequested_jobs() {
    let mut loader = Loader::new(1);
    let (started, has_started) = mpsc::channel();
    loader.request("blocking", 0.0, move |cancel| {
        started.send(()).unwrap();
        while !cancel.is_cancelled() {
            std::thread::yield_now();
        }
    });
    loader.request("dropped", 1.0, |_| ());
    loader.commit();
    has_started.recv().unwrap();
    loader.request("far", 9.0, |_| ());
    loader.request("near", 2.0, |_| ());
    loader.commit();
    loader.wait(|_| false);
    assert_eq!(loader.poll(), [("near", ()), ("far", ())]);
}

#[test]
fn shared_cache_evicts_lru_entry_across_partitions() {
    let pool = tile_cache::Pool::new(3_600_000);
    let partitions = [(); 2].map(|()| tile_cache::Shelf::new(&pool));
    let get_or_insert = |partition: usize, key, value| {
        partitions[partition].get([key; 3], || Ok::<_, ()>((value, 1_000_000)))
    };
    let values = [
        get_or_insert(0, 0, 'a'),
        get_or_insert(1, 0, 'b'),
        get_or_insert(1, 1, 'c'),
        get_or_insert(0, 0, '?'),
        get_or_insert(0, 1, 'd'),
    ];
    assert_eq!(values.map(Result::unwrap), ['a', 'b', 'c', 'a', 'd']);
    assert!(pool.bytes() <= 3_600_000);
    assert_eq!([get_or_insert(0, 0, '?'), get_or_insert(1, 0, 'e')], [Ok('a'), Ok('e')]);
}
