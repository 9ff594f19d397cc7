//! `height`, `info` and `render` on heights and imagery.

use serde_json::{Value, json};

use crate::support::TestDirectory;

/// A plateau at 100 m with a cell of 900 m in its middle, and an image that is red in the west.
fn create_directory() -> TestDirectory {
    let directory = TestDirectory::new();
    let heights = [100i16, 100, 100, 100, 900, 100, 100, 100, -32768].map(i16::to_be_bytes);
    directory.write("S11W021.hgt", heights.as_flattened());
    let halves = image::RgbImage::from_fn(64, 64, |x, _| {
        image::Rgb(if x < 32 { [255, 0, 0] } else { [0, 255, 0] })
    });
    directory.save("halves.png", halves);
    directory.write("halves.pgw", "0.01\n0\n0\n-0.01\n-20.795\n-10.205\n");
    directory
}

#[test]
fn heights_are_interpolated_and_null_without_data() {
    let directory = create_directory();
    let heights = |arguments: &str| {
        Value::from_iter(directory.run(arguments).iter().map(|line| line["height"].clone()))
    };
    let places = "--at -20.5,-10.5 --at -20.75,-10.5 --at -20,-11 --at -30,0";
    assert_eq!(
        heights(&format!("height --terrain S11W021.hgt {places}")),
        json!([900.0, 500.0, null, null])
    );
    assert_eq!(
        heights(&format!("height --terrain none {places}")),
        json!([null, null, null, null])
    );
    assert_eq!(heights("height --at 87,30"), json!([5639.0]));
    assert!(
        directory
            .run_expecting_error("height --terrain halves.png --at 0,0", 1)
            .contains("it holds pictures")
    );
}

#[test]
fn info_distinguishes_heights_from_imagery() {
    let directory = create_directory();
    let facts = |file: &str| {
        let facts = directory.run(&format!("info {file} --json")).remove(0);
        json!(["kind", "format", "width", "height"].map(|name| &facts[name]))
    };
    assert_eq!(facts("S11W021.hgt"), json!(["heights", "srtm", 3, 3]));
    assert_eq!(facts("halves.png"), json!(["imagery", "png", 64, 64]));
    assert_eq!(
        directory.run("info S11W021.hgt --json")[0]["bounds"],
        json!([-21.25, -11.25, -19.75, -9.75])
    );
}

#[test]
fn imagery_is_framed_and_correctly_oriented() {
    let directory = create_directory();
    directory.run(
        "render halves.png --plain --terrain none --imagery #000080 --size 200x100 -o out.png",
    );
    let picture = directory.picture("out.png");
    assert_eq!(
        [20, 80, 120, 180].map(|x| picture[(x, 50)].0),
        [[0, 0, 128], [255, 0, 0], [0, 255, 0], [0, 0, 128]]
    );
}

#[test]
fn corrupt_tile_fails_render_with_its_path() {
    let directory = create_directory();
    directory.write("tiles/0/0/0.png", "<html>");
    directory.save("tiles/1/1/0.png", directory.picture("halves.png"));
    let message = directory
        .run_expecting_error("render --imagery tiles/{z}/{x}/{y}.png --size 64x64 -o out.png", 1);
    assert!(message.contains("tile 0/0/0: it is not a PNG"), "{message}");
    assert!(!directory.path("out.png").exists());
}

#[test]
fn height_file_is_tinted_below_imagery_by_default() {
    let directory = create_directory();
    let middle = |arguments: &str| {
        directory.run(&format!(
            "render {arguments} --look-at -20.7,-10.5 --range 2e4 --size 40x30 -o out.png"
        ));
        directory.picture("out.png").get_pixel(20, 15).0
    };
    let is_sea = |[r, g, b]: [u8; 3]| b > r && b > g;
    assert!(!is_sea(middle("S11W021.hgt")));
    assert!(
        is_sea(middle("S11W021.hgt --imagery builtin")) && is_sea(middle("S11W021.hgt --plain"))
    );
    let [r, g, _] = middle("halves.png S11W021.hgt");
    assert!(r > 200 && g < 40, "{r} {g}");
}

/// Returns a directory with a copy of each file in `tests/command/rasters`.
fn copy_fixtures() -> TestDirectory {
    let directory = TestDirectory::new();
    for entry in
        std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/command/rasters")).unwrap()
    {
        let entry = entry.unwrap();
        directory.write(entry.file_name().to_str().unwrap(), std::fs::read(entry.path()).unwrap());
    }
    directory
}

/// Renders with `arguments`, and returns the image and the messages.
fn render_image(directory: &TestDirectory, arguments: &str) -> (image::RgbImage, String) {
    let (_, messages) = directory.run_with_messages(&format!("render {arguments} -o out.png"));
    (directory.picture("out.png"), messages)
}

#[test]
fn imagery_does_not_bleed_outside_its_raster() {
    let arguments = "red.tif --imagery white --plain --size 320x180";
    let (image, _) = render_image(&copy_fixtures(), arguments);
    assert_eq!(image[(160, 90)].0, [255, 0, 0]);
    // The raster is about 162 pixels on a side.
    for (x, y, pixel) in image.enumerate_pixels() {
        assert!(
            x.abs_diff(160).max(y.abs_diff(90)) < 86 || pixel.0 == [255; 3],
            "{x},{y}: {pixel:?}"
        );
    }
}

#[test]
fn dem_tiles_render_as_whole_file() {
    let directory = copy_fixtures();
    for (prefix, options) in [
        ("", "--terrain none --imagery gray --range 900"),
        ("", "--range 5000 --tilt 50"),
        ("--terrain ", "--imagery tint --range 5000"),
    ] {
        let [tiles, whole] = [&["1", "2", "3", "4"][..], &["whole"]].map(|names| {
            let sources = String::from_iter(
                names.iter().map(|name| format!("{prefix}dem-seam-a-{name}.tif ")),
            );
            render_image(
                &directory,
                &format!("{sources}{options} --look-at 13.5470901,52.3323692 --size 120x90"),
            )
            .0
        });
        let max_difference = tiles.iter().zip(whole.iter()).map(|(a, b)| a.abs_diff(*b)).max();
        assert!(max_difference <= Some(1), "{options}: {max_difference:?}");
    }
}

#[test]
fn adjacent_16_bit_images_share_stretch() {
    let arguments =
        "stretch-a-1.tif stretch-a-2.tif --plain --terrain none --imagery black --size 400x300";
    let (image, _) = render_image(&copy_fixtures(), arguments);
    let [west, east] = [192, 208].map(|x| image[(x, 150)][0]);
    assert!(west.abs_diff(east) <= 20 && (100..156).contains(&west), "{west}, {east}");
}

#[test]
fn valley_dem_is_visible_in_builtin_terrain() {
    let directory = copy_fixtures();
    let [surrounded, alone] = ["builtin", "none"].map(|terrain| {
        let arguments = format!("valley-dem-a.tif --terrain {terrain} --tilt 60 --size 120x90");
        render_image(&directory, &arguments).0[(60, 45)].0
    });
    assert!(
        surrounded.iter().zip(alone).all(|(a, b)| a.abs_diff(b) <= 2),
        "{surrounded:?}, {alone:?}"
    );
}

#[test]
fn band_values_have_expected_colors() {
    let directory = copy_fixtures();
    for (source, expected, warning_count) in [
        ("sparse_band.tif", [200, 100, 0], 0),
        ("bgr.tif", [200, 100, 40], 0),
        ("infrared-a.tif", [60, 140, 70], 1),
        ("infrared-a.tif#bands=1,2,3", [60, 140, 70], 1),
    ] {
        let arguments = format!("{source} --plain --terrain none --imagery black --size 32x32");
        let (image, messages) = render_image(&directory, &arguments);
        assert_eq!(
            (image[(16, 16)].0, messages.lines().count()),
            (expected, warning_count),
            "{source}"
        );
    }
}

#[test]
fn height_values_are_interpreted_with_one_warning() {
    let directory = copy_fixtures();
    for (arguments, expected, warning) in [
        ("sparse_strips.tif --at 10.5,45.6", None, None),
        ("void-a.tif --at 13.5324961,52.3409552", None, Some("-9999")),
        ("feet.tif --at -73.943,40.7155", Some(304.8), Some("in feet")),
        ("feet-a.tif --at -105.0019105,39.7265241", Some(1609.3), Some("in feet")),
    ] {
        let (lines, messages) =
            directory.run_with_messages(&format!("height --terrain {arguments}"));
        let height = lines[0]["height"].as_f64().map(|height| (height * 10.0).round() / 10.0);
        assert_eq!(height, expected, "{arguments}");
        assert_eq!(messages.lines().count(), warning.iter().count(), "{messages}");
        assert!(messages.contains(warning.unwrap_or_default()), "{messages}");
    }
}

#[test]
fn georeference_agrees_with_gdal() {
    let directory = copy_fixtures();
    let corrected = directory.run("info corrected.tif --json").remove(0);
    assert!((corrected["bounds"][0].as_f64().unwrap() - 16.272).abs() < 0.001, "{corrected}");
    let (lines, messages) = directory.run_with_messages("info negative_scale.tif --json");
    assert_eq!(lines[0]["bounds"], json!([10.0, 45.0, 11.0, 46.0]));
    assert!(messages.contains("pixel scale is negative"), "{messages}");
}
