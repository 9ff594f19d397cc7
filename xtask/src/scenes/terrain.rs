//! The synthetic mountains, in the formats that each engine reads.

use std::f64::consts::PI;
use std::fs::{self, File};
use std::io::BufWriter;
use std::path::Path;

use anyhow::Result;
use serde_json::json;

/// The center of the mountains. Heights fall to sea level one degree from it.
pub(super) const CENTER: [f64; 2] = [8.0, 46.5];
const MAX_ZOOM: u32 = 11;
/// Samples along a side of the grid, about as far apart as those of the finest tiles.
const GRID_SIDE: u32 = 2881;

/// Writes Terrarium tiles to `terrain/`, and `sea-level.png` as the fallback for missing tiles. Also
/// writes `heights.bin`, a grid of little-endian `i16` with the north row first, and its
/// georeferencing to `heights.json`.
pub(super) fn write(directory: &Path) -> Result<()> {
    write_terrarium_tiles(&directory.join("terrain"))?;
    write_tile(&directory.join("sea-level.png"), [0, 0], 2.0)?;
    let [west, north] = [CENTER[0] - 1.0, CENTER[1] + 1.0];
    let step = 2.0 / f64::from(GRID_SIDE - 1);
    let heights = (0..GRID_SIDE * GRID_SIDE).flat_map(|index| {
        let [x, y] = [index % GRID_SIDE, index / GRID_SIDE].map(|count| f64::from(count) * step);
        (height(west + x, north - y).round() as i16).to_le_bytes()
    });
    fs::write(directory.join("heights.bin"), Vec::from_iter(heights))?;
    let georeference = json!({ "west": west, "north": north, "step": step, "side": GRID_SIDE });
    Ok(fs::write(directory.join("heights.json"), georeference.to_string())?)
}

pub(super) fn height(lon: f64, lat: f64) -> f64 {
    let [x, y] = [lon - CENTER[0], lat - CENTER[1]];
    let fade = |offset: f64| {
        let t = ((1.0 - offset.abs()) / 0.4).clamp(0.0, 1.0);
        t * t * (3.0 - 2.0 * t)
    };
    let ridges = 1900.0
        + 750.0 * (31.0 * x + 1.0).sin() * (43.0 * y).cos()
        + 330.0 * (83.0 * x + 57.0 * y).sin()
        + 120.0 * (211.0 * x).sin() * (283.0 * y + 2.0).sin();
    fade(x) * fade(y) * ridges
}

/// Writes the tiles that touch the mountains. The rest of the world is flat.
fn write_terrarium_tiles(directory: &Path) -> Result<()> {
    for zoom in 0..=MAX_ZOOM {
        let tiles_per_side = f64::from(1 << zoom);
        let column = |lon: f64| ((lon + 180.0) / 360.0 * tiles_per_side) as u32;
        let row =
            |lat: f64| ((1.0 - lat.to_radians().tan().asinh() / PI) / 2.0 * tiles_per_side) as u32;
        for x in column(CENTER[0] - 1.0)..=column(CENTER[0] + 1.0) {
            fs::create_dir_all(directory.join(format!("{zoom}/{x}")))?;
            for y in row(CENTER[1] + 1.0)..=row(CENTER[1] - 1.0) {
                write_tile(&directory.join(format!("{zoom}/{x}/{y}.png")), [x, y], tiles_per_side)?;
            }
        }
    }
    Ok(())
}

fn write_tile(path: &Path, [x, y]: [u32; 2], tiles_per_side: f64) -> Result<()> {
    let pixel_center = |tile: u32, pixel: u32| {
        (f64::from(tile) + (f64::from(pixel) + 0.5) / 256.0) / tiles_per_side
    };
    let mut pixels = Vec::new();
    for row in 0..256 {
        let lat = (PI * (1.0 - 2.0 * pixel_center(y, row))).sinh().atan().to_degrees();
        for column in 0..256 {
            let code = (height(pixel_center(x, column) * 360.0 - 180.0, lat) + 32768.0) * 256.0;
            pixels.extend(((code.round() as u32) << 8 | 255).to_be_bytes());
        }
    }
    let mut encoder = png::Encoder::new(BufWriter::new(File::create(path)?), 256, 256);
    encoder.set_color(png::ColorType::Rgba);
    encoder.set_deflate_compression(png::DeflateCompression::Level(3));
    encoder.set_filter(png::Filter::Sub);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&pixels)?;
    Ok(writer.finish()?)
}
