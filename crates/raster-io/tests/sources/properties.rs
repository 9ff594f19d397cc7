//! Property tests of resampling and overviews, on data whose exact value is known everywhere.

use crate::common::*;
use geo_math::Rect;
use proptest::prelude::*;
use terrain_lod::Grid;

proptest! {
    #![proptest_config(ProptestConfig::with_cases(48))]

    // Averaging and interpolation both preserve a plane.
    #[test]
    fn resampling_preserves_plane_at_every_level_and_across_antimeridian(
        west in prop_oneof![-180.0..170.0, Just(176.0), Just(300.0)], south in -80.0..70.0,
        size in [200..2500u32, 200..400u32], grid_size in [9..300usize, 9..60usize],
    ) {
        let directory = tempfile::tempdir().unwrap();
        let rect = Rect::new(west, south, west + 8.0, south + 8.0 * f64::from(size[1]) / f64::from(size[0]));
        let raster = open(&write_file(directory.path(), "plane.tif", encode_geotiff(rect, size, |x, y| (3 * x + 7 * y) as i16)));
        let inner = rect.expanded(rect.size() * -0.3);
        let grid = Grid { rect: inner, size: grid_size };
        let query_rect = inner.translated([if west > 100.0 { -360.0 } else { 0.0 }, 0.0].into());
        for (position, actual) in grid.places().zip(read_heights(&raster, query_rect, grid_size)) {
            let (x, y) = ((position.x - west) / 8.0 * f64::from(size[0]), (rect.max.y - position.y) / 8.0 * f64::from(size[0]));
            let expected = 3.0 * (x - 0.5) + 7.0 * (y - 0.5);
            prop_assert!((f64::from(actual) - expected).abs() < 0.01, "{} for {}", actual, expected);
        }
    }

    #[test]
    fn no_data_affects_only_its_own_cells(hole in [0..30u32, 0..30u32], x in 0.0..30.0f64, y in 0.0..30.0f64) {
        let directory = tempfile::tempdir().unwrap();
        let is_hole = |x: u32, y: u32| x.abs_diff(hole[0]) < 8 && y.abs_diff(hole[1]) < 8;
        let bytes = encode_geotiff(Rect::new(0.0, 0.0, 30.0, 30.0), [30, 30], |x, y| if is_hole(x, y) { -32768 } else { 500 });
        let raster = open(&write_file(directory.path(), "holed.tif", bytes));
        let actual = sample_height(&raster, x, 30.0 - y).map(f64::round);
        prop_assert_eq!(actual, (!is_hole(x as u32, y as u32)).then_some(500.0));
    }
}
