//! Tile sets in local directories.

use std::f64::consts::PI;

use crate::common::*;
use geo_math::Rect;
use raster_io::RasterData;

/// Encodes a Terrarium tile in which the height is `base` plus 10 m per degree of latitude.
fn encode_ramp_tile([zoom, row]: [u32; 2], base: f64) -> Vec<u8> {
    encode_png(64, |_, y| {
        let fraction = (f64::from(row) + (f64::from(y) + 0.5) / 64.0) / f64::from(1 << zoom);
        encode_terrarium(base + 10.0 * (PI * (1.0 - 2.0 * fraction)).sinh().atan().to_degrees())
    })
}

#[test]
fn missing_tile_falls_back_to_parent_and_corrupt_tile_fails() {
    let directory = tempfile::tempdir().unwrap();
    write_file(directory.path(), "t_1_1_0.png", encode_ramp_tile([1, 0], 1000.0));
    write_file(directory.path(), "t_3_4_3.png", encode_ramp_tile([3, 3], 2000.0));
    write_file(directory.path(), "t_2_3_1.png", "<html>");
    let raster = open(&format!("terrarium:{}/t_{{z}}_{{x}}_{{y}}.png", directory.path().display()));
    let height_at = |lon, lat| sample_height(&raster, lon, lat).map(f64::round);
    assert_eq!(
        [height_at(20.0, 30.0), height_at(60.0, 30.0), height_at(-20.0, 30.0)],
        [Some(2300.0), Some(1300.0), None]
    );
    // Both edges of the finer tile belong to it, and not to its parent.
    assert_eq!([height_at(0.0, 30.0), height_at(45.0, 30.0)], [Some(2300.0); 2]);

    let error = raster.height_at(geo_math::Location::clamped(120.0, 30.0)).unwrap_err().to_string();
    assert!(error.ends_with("tile 2/3/1: it is not a PNG, JPEG or WebP image"), "{error}");

    let RasterData::Heights(source) = &raster.data else { panic!() };
    let get_tiles_across = |west| {
        source
            .resolution(Rect::new(west, 1.0, west + 1.0, 2.0))
            .map(|degrees| (360.0 / 64.0 / degrees).round())
    };
    assert_eq!(
        [get_tiles_across(20.0), get_tiles_across(60.0), get_tiles_across(-20.0)],
        [Some(8.0), Some(2.0), None]
    );
}

#[test]
fn tms_and_geographic_settings_select_scheme() {
    let directory = tempfile::tempdir().unwrap();
    write_file(directory.path(), "1/1/1.png", encode_png(16, |_, _| [9, 9, 9, 255]));
    let is_opaque = |suffix: &str, lon, lat| {
        sample_color(&open(&format!("{}/{suffix}", directory.path().display())), lon, lat)[3] == 255
    };
    assert!(is_opaque("{z}/{x}/{y}.png", 45.0, -45.0) && !is_opaque("{z}/{x}/{y}.png", 45.0, 45.0));
    assert!(is_opaque("{z}/{x}/{-y}.png", 45.0, 45.0) && is_opaque("#tms", 45.0, 45.0));
    assert!(is_opaque("#geographic", -45.0, -45.0) && is_opaque("#geographic&tms", -45.0, 89.0));
}

#[test]
fn worldwide_mercator_imagery_wraps_and_extends_to_poles() {
    let directory = tempfile::tempdir().unwrap();
    write_file(
        directory.path(),
        "0/0/0.png",
        encode_png(16, |x, _| [if x < 8 { 100 } else { 200 }, 0, 0, 255]),
    );
    let raster = open(directory.path().to_str().unwrap());
    for position in [[180.0, 0.0], [-180.0, 0.0], [0.0, 90.0], [180.0, -90.0]] {
        assert_eq!(sample_color(&raster, position[0], position[1]), [150, 0, 0, 255]);
    }
}

#[test]
fn small_tile_set_without_coarse_zooms_generates_overviews() {
    let directory = tempfile::tempdir().unwrap();
    write_file(directory.path(), "6/32/31.png", encode_ramp_tile([6, 31], 1000.0));
    let raster = open(&format!("terrarium:{}", directory.path().display()));
    let actual = read_heights(&raster, Rect::new(-2.0, 3.0, 8.0, 3.0), [11, 1]);
    assert!(
        actual[0].is_nan() && actual[10].is_nan() && (actual[5] - 1030.0).abs() < 0.1,
        "{actual:?}"
    );
}

#[test]
fn mercator_tile_map_supports_one_or_four_root_tiles() {
    for (profile, width, meters, zoom) in [
        ("global-mercator", 256, 78_271.516, 1),
        ("global-mercator", 256, 156_543.034, 0),
        ("mercator", 128, 156_543.034, 0),
    ] {
        let directory = tempfile::tempdir().unwrap();
        write_file(
            directory.path(),
            &format!("0/{zoom}/{zoom}.png"),
            encode_png(16, |_, _| [9, 9, 9, 255]),
        );
        let index = format!(
            r#"<TileMap><TileFormat width="{width}" extension="png"/><TileSets profile="{profile}">
            <TileSet href="0" units-per-pixel="{meters}" order="0"/></TileSets></TileMap>"#
        );
        let raster = open(&write_file(directory.path(), "tilemapresource.xml", index));
        assert_eq!(raster.info.zooms, Some([zoom; 2]));
        assert_eq!(
            [40.0, -40.0].map(|lat| sample_color(&raster, 90.0, lat)[3] == 255),
            [true, zoom == 0]
        );
    }
}

#[test]
fn one_pixel_probe_tile_does_not_set_tile_size() {
    let directory = tempfile::tempdir().unwrap();
    write_file(directory.path(), "0/0/0.png", encode_png(256, |x, _| [x as u8, 0, 0, 255]));
    write_file(directory.path(), "1/0/0.png", encode_png(1, |_, _| [0, 0, 90, 255]));
    assert_eq!(
        sample_color(&open(directory.path().to_str().unwrap()), 90.7, -30.0),
        [192, 0, 0, 255]
    );
}
