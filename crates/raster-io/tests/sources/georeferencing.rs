//! Georeferencing by file name, by settings and by sidecar files.

use crate::common::*;

#[test]
fn world_file_variants_are_parsed() {
    let directory = tempfile::tempdir().unwrap();
    let image_path = write_file(
        directory.path(),
        "map #1.png",
        encode_png(4, |x, y| [x as u8 * 50, y as u8 * 50, 0, 255]),
    );
    assert!(get_open_error(&image_path).contains("put a world file (.pgw) beside it"));
    assert_eq!(
        sample_color(&open(&format!("{image_path}#bounds=10,48,12,50")), 10.75, 48.75),
        [50, 100, 0, 255]
    );
    for text in [
        "0.5\n0\n0\n-0.5\n10.25\n49.75",
        "\u{feff} 0,5\r\n0,0\r\n0,0\r\n-0,5\r\n1,025E+1\r\n49,75\r\n\r\n",
    ] {
        write_file(directory.path(), "map #1.pgw", text);
        assert_eq!(sample_color(&open(&image_path), 10.75, 48.75), [50, 100, 0, 255]);
    }
    // Rotated by 90 degrees: columns run north, and rows east.
    write_file(directory.path(), "map #1.pgw", "0\n0.5\n0.5\n0\n10\n48");
    assert_eq!(sample_color(&open(&image_path), 11.0, 48.5), [50, 100, 0, 255]);
    let aux_xml = "<PAMDataset><PAMRasterBand><NoDataValue>0.0E+00</NoDataValue></PAMRasterBand></PAMDataset>";
    assert_eq!(sample_color(&open(&image_path), 10.0, 48.0)[3], 255);
    write_file(directory.path(), "map #1.png.aux.xml", aux_xml);
    assert_eq!(sample_color(&open(&image_path), 10.0, 48.0)[3], 0);
    write_file(directory.path(), "map #1.pgw", "0.5\n0\n");
    assert!(get_open_error(&image_path).contains("should hold six numbers"));
}

#[test]
fn bounds_may_cross_the_antimeridian_or_run_to_360() {
    let directory = tempfile::tempdir().unwrap();
    let image_path =
        write_file(directory.path(), "a.png", encode_png(4, |x, _| [x as u8 * 50, 0, 0, 255]));
    let color_at =
        |bounds, lon| sample_color(&open(&format!("{image_path}#bounds={bounds}")), lon, 0.0);
    assert_eq!(
        [color_at("170,-9,-170,9", -177.5), color_at("170,-9,-170,9", 0.0)],
        [[100, 0, 0, 255], [0; 4]]
    );
    assert_eq!(color_at("0,-90,360,90", -45.0), [150, 0, 0, 255]);
}

#[test]
fn srtm_file_is_georeferenced_by_name() {
    let directory = tempfile::tempdir().unwrap();
    let bytes: Vec<u8> = (1..=9i16).flat_map(i16::to_be_bytes).collect();
    let raster = open(&write_file(directory.path(), "s01w080.SRTMGL1.hgt", &bytes));
    assert_eq!(
        [sample_height(&raster, -80.0, 0.0), sample_height(&raster, -79.0, -0.75)],
        [Some(1.0), Some(7.5)]
    );
    assert!(
        get_open_error(&write_file(directory.path(), "andes.hgt", &bytes))
            .contains("must start like N44W072")
    );
    assert!(
        get_open_error(&write_file(directory.path(), "N00E000.hgt", &bytes[2..]))
            .contains("cut short")
    );
}
