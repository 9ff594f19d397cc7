//! The interpretation of values, in files that GDAL wrote: see `gdal/values/make.sh`.

use crate::common::*;
use raster_io::{Raster, RasterKind};

const DIRECTORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/gdal/values");

fn open_fixture(name: &str) -> Raster {
    open(&format!("{DIRECTORY}/{name}"))
}

/// Returns the longitude and latitude at `fraction` of the bounds, from their south-west corner.
fn get_position(raster: &Raster, fraction: [f64; 2]) -> [f64; 2] {
    let bounds = raster.info.bounds;
    let sides = [bounds.lon().west(), bounds.south(), bounds.lon().east(), bounds.north()];
    let [west, south, east, north] = sides.map(|side| side.degrees());
    [west + (east - west) * fraction[0], south + (north - south) * fraction[1]]
}

fn get_height(raster: &Raster, fraction: [f64; 2]) -> Option<f64> {
    let [lon, lat] = get_position(raster, fraction);
    sample_height(raster, lon, lat).map(|meters| (meters * 100.0).round() / 100.0)
}

fn get_color(raster: &Raster, fraction: [f64; 2]) -> [u8; 4] {
    let [lon, lat] = get_position(raster, fraction);
    sample_color(raster, lon, lat)
}

/// Asserts that `raster` has exactly one warning that contains `text`, or none if that is empty.
#[track_caller]
fn assert_warning(raster: &Raster, text: &str) {
    let assumptions = raster.info.warnings.iter().filter(|warning| warning.contains("assumed"));
    let matches = Vec::from_iter(assumptions.map(|warning| warning.contains(text)));
    assert_eq!(matches, vec![true; usize::from(!text.is_empty())], "{:?}", raster.info);
}

#[test]
fn omitted_blocks_hold_no_data_value_or_zero() {
    let strips = open_fixture("sparse-strips.tif");
    assert_eq!([0.9, 0.5].map(|y| get_height(&strips, [0.5, y])), [None, Some(100.0)]);
    let tiles = open_fixture("sparse-zero.tif");
    assert_eq!([0.9, 0.1].map(|y| get_height(&tiles, [0.5, y])), [Some(0.0), Some(100.0)]);
    assert_eq!(get_color(&open_fixture("sparse-band.tif"), [0.5; 2]), [200, 100, 0, 255]);
}

#[test]
fn color_interpretation_selects_bands() {
    for name in ["bgr.tif", "nir-first.tif"] {
        assert_eq!(get_color(&open_fixture(name), [0.5; 2]), [200, 100, 40, 255], "{name}");
    }
    assert_eq!(get_color(&open_fixture("bgr.tif#bands=1,2,3"), [0.5; 2]), [40, 100, 200, 255]);

    let directory = tempfile::tempdir().unwrap();
    let bytes = std::fs::read(format!("{DIRECTORY}/alpha-mask.tif")).unwrap();
    let path = write_file(directory.path(), "a.tif", bytes);
    let bands = [(1, "Blue"), (3, "Red"), (4, "Undefined")].map(|(band, role)| {
        format!("<PAMRasterBand band='{band}'><ColorInterp>{role}</ColorInterp></PAMRasterBand>")
    });
    write_file(
        directory.path(),
        "a.tif.aux.xml",
        format!("<PAMDataset>{}</PAMDataset>", bands.concat()),
    );
    assert_eq!(get_color(&open(&path), [0.1, 0.5]), [40, 100, 200, 255]);
}

#[test]
fn aux_xml_overrides_internal_georeference_unless_damaged() {
    // The centre that gdalinfo reports.
    let raster = open_fixture("corrected.tif");
    assert_eq!(raster.info.crs, "WGS 84 / UTM zone 33N");
    let [lon, lat] = get_position(&raster, [0.5; 2]);
    assert!((lon - 16.273_583).abs() < 1e-5 && (lat - 45.147_456).abs() < 1e-5, "{lon}, {lat}");

    let directory = tempfile::tempdir().unwrap();
    let bytes = std::fs::read(format!("{DIRECTORY}/corrected.tif")).unwrap();
    let path = write_file(directory.path(), "a.tif", bytes);
    for text in [
        "<PAMDataset><SRS>",
        "<PAMDataset><SRS/><GeoTransform>0,1,0,0,0,1</GeoTransform></PAMDataset>",
    ] {
        write_file(directory.path(), "a.tif.aux.xml", text);
        assert_eq!(open(&path).info.crs, "EPSG:32632", "{text}");
    }
}

#[test]
fn near_infrared_is_opaque_and_real_alpha_is_kept() {
    for name in ["alpha-infrared.tif", "alpha-infrared.tif#bands=1,2,3"] {
        let raster = open_fixture(name);
        assert_eq!(get_color(&raster, [0.5; 2]), [200, 100, 40, 255]);
        assert_warning(&raster, "near-infrared");
    }
    assert_eq!(
        get_color(&open_fixture("alpha-infrared.tif#bands=4,1,2"), [0.5; 2])[1..],
        [200, 100, 255]
    );
    for name in ["alpha-mask.tif", "alpha-mask.tif#bands=3,2,1"] {
        let raster = open_fixture(name);
        assert_eq!([0.1, 0.4, 0.9].map(|x| get_color(&raster, [x, 0.5])[3]), [0, 128, 255]);
        assert_warning(&raster, "");
    }
    assert_eq!(get_color(&open_fixture("alpha-fading.tif"), [0.5; 2])[3], 92);
}

#[test]
fn undeclared_no_data_is_void_unless_real_values_surround_it() {
    for (name, value) in [("collar.tif", "-9999"), ("collar-32767.tif", "32767")] {
        let raster = open_fixture(name);
        assert_eq!([0.1, 0.9].map(|x| get_height(&raster, [x, 0.5])), [None, Some(100.0)]);
        assert_warning(&raster, value);
    }
    assert_eq!(get_height(&open_fixture("collar.tif#nodata=0"), [0.1, 0.5]), Some(-9999.0));
    let trench = open_fixture("trench.tif");
    assert!((get_height(&trench, [12.5 / 24.0, 0.5]).unwrap() + 9999.0).abs() < 0.1);
    assert_warning(&trench, "");
}

#[test]
fn overview_that_averages_undeclared_no_data_is_not_used() {
    let raster = open_fixture("collar.tif");
    let corners = [[0.0; 2], [1.0; 2]].map(|fraction| get_position(&raster, fraction).into());
    let coarse = read_heights(&raster, geo_math::Rect::from_points(corners), [6, 6]);
    assert!(coarse.contains(&100.0));
    assert!(
        coarse.iter().all(|height| height.is_nan() || (height - 100.0).abs() < 0.01),
        "{coarse:?}"
    );
}

#[test]
fn heights_on_grid_in_feet_are_feet_unless_unit_or_scale_is_given() {
    for (name, expected, warning) in [
        ("feet.tif", 30.48, "feet"),
        ("feet.tif#scale=0.3048", 30.48, ""),
        ("feet.tif#scale=1", 100.0, ""),
        ("feet-grid-meters.tif", 100.0, ""),
    ] {
        let raster = open_fixture(name);
        assert_eq!(get_height(&raster, [0.5; 2]), Some(expected), "{name}");
        assert_warning(&raster, warning);
    }

    let directory = tempfile::tempdir().unwrap();
    let bytes = std::fs::read(format!("{DIRECTORY}/feet.tif")).unwrap();
    let path = write_file(directory.path(), "a.tif", bytes);
    let vertical =
        r#"VERTCS["NAVD_1988",VDATUM["North_American_Vertical_Datum_1988"],UNIT["Meter",1.0]]"#;
    write_file(directory.path(), "a.prj", vertical);
    assert_eq!(get_height(&open(&path), [0.5; 2]), Some(100.0));
}

#[test]
fn reflectance_band_is_imagery_and_smooth_band_is_heights() {
    for sample_type in ["uint16", "int16", "float"] {
        let name = format!("reflectance-{sample_type}.tif");
        let raster = open_fixture(&name);
        assert_eq!(raster.kind(), RasterKind::Imagery, "{name}");
        assert_warning(&raster, "assumed to be imagery");
        let forced = open(&format!("heights:{DIRECTORY}/{name}"));
        assert_eq!(forced.kind(), RasterKind::Heights);
        assert_warning(&forced, "");
    }
    let hill = open_fixture("hill-uint16.tif");
    assert_eq!(hill.kind(), RasterKind::Heights);
    assert_warning(&hill, "assumed to be heights");
}
