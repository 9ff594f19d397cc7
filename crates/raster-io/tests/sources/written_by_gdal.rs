//! One slope and one image that GDAL wrote in many encodings: see `gdal/make.sh`.

use crate::common::*;
use geo_math::Rect;
use raster_io::VerticalDatum;
use terrain_lod::Grid;

const DIRECTORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/gdal");
const INTERIOR_GRID: Grid = Grid { rect: Rect::new(8.015, 46.515, 8.085, 46.575), size: [97, 61] };

fn list_fixtures(prefix: &str) -> Vec<String> {
    let names = std::fs::read_dir(DIRECTORY)
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let names = names.filter(|name| {
        name.starts_with(prefix) && (name.ends_with(".tif") || name.ends_with(".png"))
    });
    names.map(|name| format!("{DIRECTORY}/{name}")).collect()
}

#[test]
fn all_height_encodings_decode_to_same_slope() {
    assert_eq!(list_fixtures("heights-").len(), 22);
    for file in list_fixtures("heights-") {
        // This file has heights in metres on a grid in feet, and does not state their unit.
        let settings = if file.ends_with("own-cone.tif") { "#scale=1" } else { "" };
        let raster = open(&format!("{file}{settings}"));
        for (position, actual) in INTERIOR_GRID.places().zip(read_heights(
            &raster,
            INTERIOR_GRID.rect,
            INTERIOR_GRID.size,
        )) {
            let expected = 1000.0 + 4000.0 * (position.x - 8.0) + 9000.0 * (position.y - 46.5);
            // Most files round to integer metres. An offset of half a cell would be an error of 16
            // m.
            assert!((f64::from(actual) - expected).abs() < 1.0, "{file}: {actual} for {expected}");
        }
        assert_eq!(sample_height(&raster, 7.995, 46.55), None, "{file}");
    }
}

#[test]
fn all_color_encodings_decode_to_same_image() {
    assert_eq!(list_fixtures("colors-").len(), 10);
    for file in list_fixtures("colors-") {
        let raster = open(&file);
        for position in INTERIOR_GRID.places() {
            let expected = [2000.0 * (position.x - 8.0), 2000.0 * (position.y - 46.5), 90.0, 255.0];
            let is_lossy = ["jpeg", "masked"].iter().any(|word| file.contains(word));
            let actual = sample_color(&raster, position.x, position.y);
            assert!(
                is_near(
                    actual,
                    expected.map(|value| value.round() as u8),
                    if is_lossy { 10 } else { 1 }
                ),
                "{file}: {actual:?} for {expected:?}"
            );
        }
    }
}

#[test]
fn palette_colors_match_gdal() {
    let raster = open(&format!("{DIRECTORY}/palette.tif"));
    assert_eq!(sample_color(&raster, 8.01125, 46.57125), [24, 136, 88, 255]);
    assert_eq!(sample_color(&raster, 8.08625, 46.51125), [176, 28, 88, 255]);
}

#[test]
fn collar_of_warped_image_is_transparent() {
    for file in ["colors-alpha.tif", "colors-masked.tif", "colors-notes.png", "colors-sidecars.tif"]
    {
        let raster = open(&format!("{DIRECTORY}/{file}"));
        // Just west of the image, but inside the warped file.
        assert_eq!(sample_color(&raster, 7.9975, 46.588)[3], 0, "{file}");
        assert_eq!(sample_color(&raster, 8.004, 46.585)[3], 255, "{file}");
    }
}

#[test]
fn settings_override_file_metadata() {
    let height_in =
        |name: &str| sample_height(&open(&format!("{DIRECTORY}/{name}")), 8.05125, 46.55125);
    let unscaled = height_in("heights-doubles.tif").unwrap();
    assert!((height_in("heights-doubles.tif#scale=2").unwrap() - 2.0 * unscaled).abs() < 0.01);
    assert_eq!(height_in("heights-doubles.tif#nodata=1666.25"), None);
    // EGM96 lies about 50 m above the ellipsoid in the Alps.
    assert!(
        (unscaled - height_in("heights-doubles.tif#datum=ellipsoid").unwrap() - 50.0).abs() < 1.5
    );
    assert_eq!(height_in("heights-utm.tif#crs=EPSG:32633"), None);

    let swapped = open(&format!("{DIRECTORY}/colors-planes.tif#bands=3,2,1&opacity=0.5"));
    assert!(is_near(sample_color(&swapped, 8.01, 46.55), [90, 100, 20, 128], 1));
    let grey = open(&format!("imagery:{DIRECTORY}/heights-doubles.tif#range=1000,2020"));
    assert!(is_near(sample_color(&grey, 8.01, 46.54), [100, 100, 100, 255], 1));
}

#[test]
fn geographic_3d_crs_implies_ellipsoidal_heights() {
    let datum = |name: &str| open(&format!("{DIRECTORY}/{name}.tif")).info.datum;
    assert_eq!(
        ["ellipsoidal", "heights-feet", "heights-scaled-vertically"].map(datum),
        [VerticalDatum::Ellipsoid, VerticalDatum::SeaLevel, VerticalDatum::SeaLevel]
    );
}

#[test]
fn bounds_setting_overrides_unsupported_georeference() {
    let file = format!("{DIRECTORY}/control-points.tif");
    assert!(get_open_error(&file).contains("control points"));
    assert!(sample_height(&open(&format!("{file}#bounds=8,46,9,47")), 8.5, 46.5).is_some());
}

#[test]
fn open_errors_name_cause_and_workaround() {
    for (source, expected_text) in [
        (
            "{}/unsupported-lerc.tif",
            "LERC compression is not supported; convert it with `gdal_translate",
        ),
        ("heights:{}/colors-webp.tif", "it holds pictures"),
        ("{}/colors-webp.tif#bands=7", "it has no band 7, only 3"),
        ("{}/colors-webp.tif#colour=red", "#colour is not a setting"),
        ("{}/colors-webp.tif#zoom=9-2", "should be like #zoom=0-14"),
        ("{}/heights-utm.tif#crs=4326", "its coordinates lie off the globe"),
        ("{}/make.sh", "this kind of file is not supported"),
        ("{}/absent.tif", "absent.tif: "),
    ] {
        let message = get_open_error(&source.replace("{}", DIRECTORY));
        assert!(message.contains(expected_text) && !message.contains('\n'), "{message}");
    }
}

#[test]
fn truncated_or_corrupt_file_never_panics() {
    let directory = tempfile::tempdir().unwrap();
    let mut random = 1u32;
    for file in list_fixtures("").into_iter().filter(|file| file.ends_with(".tif")) {
        let bytes = std::fs::read(&file).unwrap();
        let message =
            get_open_error(&write_file(directory.path(), "cut.tif", &bytes[..bytes.len() * 3 / 4]));
        assert!(message.contains("cut short") || message.contains("LERC"), "{file}: {message}");
        for _ in 0..60 {
            let mut corrupt = bytes.clone();
            random = random.wrapping_mul(747_796_405).wrapping_add(1);
            corrupt[(random >> 16) as usize % bytes.len().min(700)] = (random >> 8) as u8;
            if let Ok(raster) = raster_io::open(
                &write_file(directory.path(), "damaged.tif", corrupt),
                &default_options(),
            ) {
                let position = raster.info.bounds.center();
                drop((raster.height_at(position), raster.color_at(position)));
            }
        }
    }
}

#[test]
fn oversized_tag_fails_and_cyclic_ifd_is_read_once() {
    let directory = tempfile::tempdir().unwrap();
    let write_patched = |offset: usize, patch: &[u8]| {
        let mut bytes = encode_geotiff(Rect::new(0.0, 0.0, 1.0, 1.0), [2, 2], |_, _| 7);
        bytes[offset..][..patch.len()].copy_from_slice(patch);
        write_file(directory.path(), "a.tif", bytes)
    };
    // The width becomes two gigabytes of text; then the IFD's next offset points to itself.
    assert!(
        get_open_error(&write_patched(12, &[2, 0, 0, 0, 0, 128])).ends_with("a tag is too long")
    );
    assert_eq!(sample_height(&open(&write_patched(118, &[8])), 0.5, 0.5), Some(7.0));
    // A width of one byte is allowed.
    assert_eq!(open(&write_patched(12, &[1])).info.size, [2, 2]);
}
