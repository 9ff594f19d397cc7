//! Tiles of one raster, compared with the whole.

use std::path::Path;
use std::sync::Arc;

use crate::common::*;
use geo_math::glam::DVec2;
use geo_math::{Location, Rect};
use raster_io::RasterData;
use terrain_lod::{Cancel, Grid, HeightSource, ImagerySource, Sample, Source, Stack};

const PIXEL_DEGREES: f64 = 0.001;

/// Writes the pixels in `window`, which is a column, a row, a width and a height, of a rough raster
/// whose north-west corner is at `west` and 47 degrees north.
fn write_tile(directory: &Path, west: f64, window @ [left, top, width, rows]: [u32; 4]) -> String {
    let corner =
        DVec2::new(west, 47.0) + DVec2::new(left.into(), -f64::from(top + rows)) * PIXEL_DEGREES;
    let min = DVec2::new(if corner.x >= 180.0 { corner.x - 360.0 } else { corner.x }, corner.y);
    let rect = Rect { min, max: min + DVec2::new(width.into(), rows.into()) * PIXEL_DEGREES };
    let get_value = |x: u32, y: u32| (500 + 7 * x + 3 * y + (x * x + 5 * y * y) % 97) as i16;
    let bytes = encode_geotiff(rect, [width, rows], |x, y| get_value(left + x, top + y));
    write_file(directory, &format!("{window:?}.tif"), bytes)
}

fn open_heights(source: &str) -> Arc<HeightSource> {
    let RasterData::Heights(heights) = open(&format!("heights:{source}")).data else { panic!() };
    heights
}

fn open_imagery(source: &str) -> Arc<ImagerySource> {
    let RasterData::Imagery(imagery) = open(&format!("imagery:{source}")).data else { panic!() };
    imagery
}

/// Returns the one mosaic of all `tiles`.
fn merge_tiles<S>(tiles: &[Arc<dyn Source<S>>]) -> Arc<dyn Source<S>> {
    let mut mosaics = tiles[0].find_mosaics(tiles);
    assert_eq!(Vec::from_iter(mosaics.iter().map(|mosaic| mosaic.tiles.len())), [tiles.len()]);
    mosaics.remove(0).source
}

fn read_grid<S: Sample>(source: &dyn Source<S>, rect: Rect, side: usize) -> Vec<S> {
    let mut samples = vec![S::EMPTY; side * side];
    source.read(&Grid { rect, size: [side; 2] }, &mut samples, &Cancel::default()).unwrap();
    samples
}

/// Tiles of odd sizes that cover 401 by 301 pixels, out of order. The last overlaps its neighbours.
const WINDOWS: [[u32; 4]; 4] =
    [[133, 0, 268, 150], [0, 150, 133, 151], [0, 0, 133, 150], [130, 147, 271, 154]];

#[test]
fn height_tiles_equal_whole_at_every_level() {
    // In the second case the tiles meet at the antimeridian.
    for west in [8.0, 180.0 - 133.0 * PIXEL_DEGREES] {
        let directory = tempfile::tempdir().unwrap();
        let open_window = |window| open_heights(&write_tile(directory.path(), west, window));
        let (tiles, whole) = (WINDOWS.map(open_window), open_window([0, 0, 401, 301]));
        let (mosaic, rect) =
            (merge_tiles(&tiles), Rect::new(west + 0.001, 46.7, west + 0.4, 46.999));
        for side in [500, 130, 40, 9] {
            let pairs =
                read_grid(&*mosaic, rect, side).into_iter().zip(read_grid(&*whole, rect, side));
            for (actual, expected) in pairs {
                assert!(
                    (actual - expected).abs() < 0.01,
                    "{actual} for {expected} at {west}, {side}"
                );
            }
        }
        let [tiles, whole] =
            [tiles.into(), vec![whole]].map(|heights| Stack { heights, ..Stack::default() });
        let seam = Location::clamped(west + 0.1328, 46.9);
        for query in [
            |stack: &Stack, at| stack.height(at).unwrap().unwrap(),
            |stack: &Stack, at| stack.read_rendered_height(at).unwrap(),
        ] {
            assert!((query(&tiles, seam) - query(&whole, seam)).0.abs() < 0.01);
        }
    }
}

#[test]
fn image_tiles_share_stretch_of_whole() {
    let directory = tempfile::tempdir().unwrap();
    let open_window = |window| open_imagery(&write_tile(directory.path(), 8.0, window));
    let (mosaic, whole) = (merge_tiles(&WINDOWS.map(open_window)), open_window([0, 0, 401, 301]));
    let rect = Rect::new(8.001, 46.7, 8.4, 46.999);
    for (actual, expected) in
        read_grid(&*mosaic, rect, 99).into_iter().zip(read_grid(&*whole, rect, 99))
    {
        assert!(is_near(actual, expected, 2), "{actual:?} for {expected:?}");
    }
}

#[test]
fn adjacent_images_on_different_grids_share_stretch() {
    let directory = tempfile::tempdir().unwrap();
    // One ramp from 1000 to 3000, at 100 and at 40 pixels per degree.
    let images = [(0, 100), (1, 40)].map(|(west, side): (u32, u32)| {
        let rect = Rect::new(west.into(), 0.0, f64::from(west + 1), 1.0);
        let bytes =
            encode_geotiff(rect, [side; 2], |x, _| (1000 * (1 + west) + 1000 * x / side) as i16);
        open_imagery(&write_file(directory.path(), &format!("{west}.tif"), bytes))
    });
    let mut mosaics = images[0].find_mosaics(&images);
    mosaics.sort_by_key(|mosaic| mosaic.tiles[0].0);
    let [west, east] = [(0, 0.999), (1, 1.001)].map(|(index, lon)| {
        read_grid(&*mosaics[index].source, Rect::new(lon, 0.5, lon, 0.5), 1)[0]
    });
    assert!(is_near(west, east, 3) && is_near(west, [128, 128, 128, 255], 8), "{west:?}, {east:?}");
}

#[test]
fn separate_or_nested_or_differently_scaled_files_are_not_merged() {
    let directory = tempfile::tempdir().unwrap();
    for (window, settings) in
        [([60, 0, 50, 50], ""), ([10, 10, 20, 20], ""), ([50, 0, 50, 50], "#scale=2")]
    {
        let [first, second] =
            [[0, 0, 50, 50], window].map(|window| write_tile(directory.path(), 8.0, window));
        let sources = [open_heights(&first), open_heights(&format!("{second}{settings}"))];
        assert!(sources[0].find_mosaics(&sources).iter().all(|mosaic| mosaic.tiles.len() == 1));
    }
}

#[test]
fn tiles_with_overviews_keep_slope_across_seam() {
    let directory = tempfile::tempdir().unwrap();
    let open_tile = |left: u32, width: u32| {
        let west = 8.0 + f64::from(left) * PIXEL_DEGREES;
        let rect = Rect::new(west, 46.0, west + f64::from(width) * PIXEL_DEGREES, 46.064);
        let name = format!("{left}.tif");
        // The overview has one pixel for each two, which holds their mean.
        let overview =
            encode_geotiff(rect, [width / 2, 32], |x, _| (10 * (left + 2 * x) + 5) as i16);
        write_file(directory.path(), &format!("{name}.ovr"), overview);
        let bytes = encode_geotiff(rect, [width, 64], |x, _| (10 * (left + x)) as i16);
        open_heights(&write_file(directory.path(), &name, bytes))
    };
    let mosaic = merge_tiles(&[open_tile(0, 1102), open_tile(1102, 1100)]);
    for half_width in [0.008, 0.016, 0.03] {
        let center = DVec2::new(9.102, 46.032);
        let rect = Rect { min: center, max: center }.expanded(DVec2::splat(half_width));
        let positions = Grid { rect, size: [9; 2] }.places();
        for (position, actual) in positions.zip(read_grid(&*mosaic, rect, 9)) {
            let expected = 10.0 * ((position.x - 8.0) / PIXEL_DEGREES - 0.5);
            assert!((f64::from(actual) - expected).abs() < 0.01, "{actual} for {expected}");
        }
    }
}

#[test]
fn error_in_mosaic_names_its_tile() {
    let directory = tempfile::tempdir().unwrap();
    let paths =
        [[0, 0, 50, 50], [50, 0, 50, 50]].map(|window| write_tile(directory.path(), 8.0, window));
    let heights = paths.iter().map(|path| open_heights(path)).collect();
    std::fs::write(&paths[1], "").unwrap();
    let error =
        Stack { heights, ..Stack::default() }.height(Location::clamped(8.05, 46.98)).unwrap_err();
    assert_eq!(error.to_string(), format!("{}: the file is cut short", paths[1]));
}
