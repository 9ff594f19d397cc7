use std::io::Cursor;
use std::path::Path;

use geo_math::{Location, Rect};
use raster_io::{Raster, RasterData, ReadOptions};
use terrain_lod::{Cancel, Grid};

/// Returns the default options with the disk cache disabled, so that tests never use the user's
/// cache.
pub(crate) fn default_options() -> ReadOptions {
    ReadOptions { cache_directory: None, ..ReadOptions::default() }
}

pub(crate) fn open(source: &str) -> Raster {
    raster_io::open(source, &default_options()).unwrap_or_else(|error| panic!("{error}"))
}

pub(crate) fn get_open_error(source: &str) -> String {
    raster_io::open(source, &default_options()).unwrap_err().to_string()
}

pub(crate) fn sample_height(raster: &Raster, lon: f64, lat: f64) -> Option<f64> {
    raster.height_at(Location::clamped(lon, lat)).unwrap().map(|height| height.0)
}

pub(crate) fn sample_color(raster: &Raster, lon: f64, lat: f64) -> [u8; 4] {
    raster.color_at(Location::clamped(lon, lat)).unwrap().to_array()
}

pub(crate) fn read_heights(raster: &Raster, rect: Rect, size: [usize; 2]) -> Vec<f32> {
    let RasterData::Heights(source) = &raster.data else {
        panic!("{} is imagery", raster.info.name)
    };
    let mut samples = vec![f32::NAN; size[0] * size[1]];
    source.read(&Grid { rect, size }, &mut samples, &Cancel::default()).unwrap();
    samples
}

pub(crate) fn is_near(color: [u8; 4], expected: [u8; 4], tolerance: u8) -> bool {
    color.iter().zip(expected).all(|(a, b)| a.abs_diff(b) <= tolerance)
}

pub(crate) fn encode_png(side: u32, color: impl Fn(u32, u32) -> [u8; 4]) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    let image = image::RgbaImage::from_fn(side, side, |x, y| image::Rgba(color(x, y)));
    image.write_to(&mut bytes, image::ImageFormat::Png).unwrap();
    bytes.into_inner()
}

pub(crate) fn encode_terrarium(meters: f64) -> [u8; 4] {
    ((((meters + 32768.0) * 256.0).round() as u32) << 8 | 255).to_be_bytes()
}

pub(crate) fn write_file(directory: &Path, name: &str, bytes: impl AsRef<[u8]>) -> String {
    let path = directory.join(name);
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(&path, bytes).unwrap();
    path.to_str().unwrap().to_owned()
}

/// Encodes an uncompressed single-strip GeoTIFF of 16-bit heights that covers `rect` and has no
/// overviews.
pub(crate) fn encode_geotiff(
    rect: Rect,
    [width, rows]: [u32; 2],
    height: impl Fn(u32, u32) -> i16,
) -> Vec<u8> {
    let scale = [rect.size().x / f64::from(width), rect.size().y / f64::from(rows), 0.0];
    let doubles = scale.into_iter().chain([0.0, 0.0, 0.0, rect.min.x, rect.max.y, 0.0]);
    let entries: [[u32; 4]; 9] = [
        [256, 4, 1, width],
        [257, 4, 1, rows],
        [258, 3, 1, 16],
        [262, 3, 1, 1],
        [273, 4, 1, 256],
        [279, 4, 1, width * rows * 2],
        [339, 3, 1, 2],
        [33550, 12, 3, 128],
        [33922, 12, 6, 152],
    ];
    let mut bytes = b"II*\0\x08\0\0\0\x09\0".to_vec();
    for [tag, kind, count, value] in entries {
        bytes.extend([tag | kind << 16, count, value].map(u32::to_le_bytes).as_flattened());
    }
    bytes.resize(128, 0);
    bytes.extend(doubles.flat_map(f64::to_le_bytes));
    bytes.resize(256, 0);
    bytes.extend(
        (0..width * rows).flat_map(|index| height(index % width, index / width).to_le_bytes()),
    );
    bytes
}

/// Runs `test` in two child processes with a small file size limit. The first is killed by SIGXFSZ
/// when it exceeds the limit; in the second the write fails.
#[cfg(unix)]
pub(crate) fn run_with_file_size_limit(test: &str, directory: &Path) {
    for (ignore, code) in [("", None), ("trap '' XFSZ;", Some(0))] {
        let child = std::process::Command::new("sh")
            .args(["-c", &format!(r#"{ignore} ulimit -c 0; ulimit -f 8; exec "$0" {test}"#)])
            .arg(std::env::current_exe().unwrap())
            .env("SIZE_LIMITED_DIRECTORY", directory)
            .output()
            .unwrap();
        assert_eq!(child.status.code(), code, "{child:?}");
    }
}
