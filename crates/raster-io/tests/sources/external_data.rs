//! Third-party files, compared with the values that GDAL and each format's own tools read from
//! them.

use crate::common::*;
use geo_math::Rect;
use raster_io::RasterKind;

fn get_data_directory() -> String {
    std::env::var("GEODRAPE_TEST_DATA").expect("GEODRAPE_TEST_DATA must be set")
}

#[test]
#[ignore = "needs GEODRAPE_TEST_DATA"]
fn highest_cell_matches_gdal() {
    let data = get_data_directory();
    for (name, size, lon, lat, expected) in [
        ("sierra_albers_30m.tif", [1100, 1100], -119.164586, 37.611368, 3374.0),
        ("luxembourg_elev.tif", [95, 90], 6.020833, 50.179167, 547.0),
        ("olinda_dem_utm25s.tif", [111, 111], -34.910084, -7.958393, 88.0),
        ("mammoth_lakes_f32.tif", [156, 168], -118.955001, 37.569966, 3581.19),
        ("san_francisco_f32.tif", [512, 512], -122.427559, 37.791979, 114.921),
        ("rmnp-dem.tif", [152, 187], -105.616875, 40.255113, 4261.0),
        ("N44W072.hgt", [1201, 1201], -71.303333, 44.270833, 1908.0),
        ("n00_e006_3arc_v2.dt1", [1201, 1201], 6.541667, 0.269167, 1979.0),
    ] {
        let raster = open(&format!("{data}/raster/{name}"));
        let actual = sample_height(&raster, lon, lat).unwrap();
        // The coordinates have a precision of a millionth of a degree.
        assert!((actual - expected).abs() < 0.15, "{name}: {actual}");
        assert_eq!(raster.info.size, size);
    }
}

#[test]
#[ignore = "needs GEODRAPE_TEST_DATA"]
fn no_data_count_matches_gdal() {
    let data = get_data_directory();
    let half = 1.0 / 240.0;
    for (name, nodes, no_data_count, range) in [
        (
            "luxembourg_elev.tif",
            Rect::new(
                5.0 + 89.0 / 120.0 + half,
                49.0 + 53.0 / 120.0 + half,
                6.0 + 64.0 / 120.0 - half,
                50.0 + 23.0 / 120.0 - half,
            ),
            3942,
            [141.0, 547.0],
        ),
        ("n00_e006_3arc_v2.dt1", Rect::new(6.0, 0.0, 7.0, 1.0), 4072, [-7.0, 1979.0]),
        ("N44W072.hgt", Rect::new(-72.0, 44.0, -71.0, 45.0), 0, [115.0, 1908.0]),
    ] {
        let raster = open(&format!("{data}/raster/{name}"));
        let cells = read_heights(&raster, nodes, raster.info.size);
        assert_eq!(cells.iter().filter(|cell| cell.is_nan()).count(), no_data_count, "{name}");
        assert_eq!(
            [f32::min, f32::max].map(|reduce| cells.iter().copied().fold(f32::NAN, reduce).round()),
            range
        );
    }
}

#[test]
#[ignore = "needs GEODRAPE_TEST_DATA"]
fn colors_match_gdal() {
    let data = get_data_directory();
    for (name, lon, lat, expected, tolerance) in [
        ("rmnp-rgb.tif", -105.692851, 40.339932, [114, 114, 90, 255], 0),
        ("landsat_bahamas_rgb.tif", -77.757877, 24.560230, [18, 25, 14, 255], 0),
        ("landsat_bahamas_rgb.tif", -78.9, 25.4, [0; 4], 0),
        ("cog_rgb.tif", -104.774996, 38.953606, [135, 124, 122, 255], 6),
        ("cog_dateline.tif#range=0,65535", 179.309925, 51.008775, [245, 245, 245, 255], 0),
    ] {
        let actual = sample_color(&open(&format!("{data}/raster/{name}")), lon, lat);
        assert!(is_near(actual, expected, tolerance), "{name}: {actual:?}");
    }
    let dateline = open(&format!("{data}/raster/cog_dateline.tif"));
    assert!(
        dateline.kind() == RasterKind::Imagery && dateline.info.bounds.lon().crosses_antimeridian()
    );
    assert!(sample_color(&dateline, -179.5, 51.5)[0] > 100);
    let as_heights = open(&format!("heights:{data}/raster/cog_dateline.tif"));
    // The cell is an isolated spike, and the coordinates are precise only to a thousandth of it.
    assert!(
        (sample_height(&as_heights, 179.309925, 51.008775).unwrap() / 63014.0 - 1.0).abs() < 1e-3
    );
}

#[test]
#[ignore = "needs GEODRAPE_TEST_DATA"]
fn terrain_tile_heights_match_stored_values() {
    let data = get_data_directory();
    let canyon = open(&format!("terrarium:{data}/tiles/terrarium/{{z}}/{{x}}/{{y}}.png"));
    assert!((sample_height(&canyon, -112.23598, 36.10210).unwrap() - 1179.0).abs() < 0.5);
    let sierra = open(&format!("terrain-rgb:{data}/tiles/terrain-rgb#zoom=12"));
    assert!((sample_height(&sierra, -119.22346, 37.47472).unwrap() - 1330.8).abs() < 0.5);

    let lake =
        |settings| open(&format!("{data}/tiles/quantized-mesh/crater-lake/layer.json{settings}"));
    let (stored, converted) = (lake("#datum=sea-level"), lake(""));
    assert_eq!(stored.info.zooms, Some([7, 10]));
    let cells = read_heights(&stored, Rect::new(-122.3, 42.83, -122.0, 43.05), [900, 900]);
    assert!((cells.iter().copied().fold(f32::NAN, f32::max) - 2703.2).abs() < 8.0);
    // EGM96 lies about 21 m below the ellipsoid there.
    let [below, above] =
        [&stored, &converted].map(|raster| sample_height(raster, -122.1, 42.94).unwrap());
    assert!((above - below - 21.0).abs() < 1.5, "{below} and {above}");
}

#[test]
#[ignore = "needs GEODRAPE_TEST_DATA"]
fn image_tiles_are_georeferenced() {
    let data = get_data_directory();
    let (sahara, atlantic, australia) = ([18.0, 26.0], [-20.0, -27.0], [125.0, -20.0]);
    let sample_reds = |name: &str| {
        let raster = open(&format!("{data}/tiles/{name}"));
        (
            raster.info.zooms.unwrap(),
            [sahara, atlantic, australia].map(|[lon, lat]| sample_color(&raster, lon, lat)[0]),
        )
    };
    for name in [
        "natural-earth-tms",
        "natural-earth-tms/tilemapresource.xml",
        "natural-earth-tms/{z}/{x}/{y}.jpg",
    ] {
        assert!(
            matches!(sample_reds(name), ([0, 2], [180..=255, 0..120, 180..=255])),
            "{name}: {:?}",
            sample_reds(name)
        );
    }
    assert_eq!(sample_reds("stamen_toner_z3.pmtiles"), ([0, 3], [255, 0, 255]));
    std::assert_matches!(sample_reds("plain_1.mbtiles"), ([0, 4], [0..245, 250..=255, 0..245]));

    let whitney = open(&format!("{data}/tiles/usgs-mt-whitney-8-15-webp-512.pmtiles"));
    assert_eq!(
        (whitney.info.zooms, sample_color(&whitney, -118.292, 36.578)[3]),
        (Some([8, 15]), 255)
    );
    assert_eq!(sample_color(&whitney, -118.4, 36.578)[3], 0);
}
