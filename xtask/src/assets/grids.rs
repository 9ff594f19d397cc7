//! The height grids, in the layout that `earth_data::HeightData` describes.

use std::fs::{self, File};
use std::io::BufWriter;
use std::path::Path;

use anyhow::{Result, ensure};

use crate::shell::{RunCommand, new_command};

/// Converts ETOPO5, which starts at longitude 0. Its file misstates the step, so it is read as raw rows.
pub(super) fn write_world(source: &Path, png_path: &Path) -> Result<()> {
    let mut heights = read_grid("gdal_translate", "", source, [4320, 2161])?;
    // This range of the file is corrupt, and would cut a trench 3 km deep across Antarctica.
    for node in (2054 * 4320 + 3520..).take(1280) {
        heights[node] = (heights[node - 4320] + heights[node + 4320]) / 2.0;
    }
    write_png(png_path, [4321, 2161], |x, y| {
        encode_meters(heights[y * 4320 + (x + 2160) % 4320].max(0.0))
    })
}

/// Writes every second node of the quarter-degree geoid grid in `source`.
pub(super) fn write_geoid(source: &Path, png_path: &Path) -> Result<()> {
    let heights = read_grid("gdal_translate", "", source, [1440, 721])?;
    write_png(png_path, [721, 361], |x, y| {
        (heights[2 * y * 1440 + 2 * x % 1440] * 10.0 + 2000.0).round() as u16
    })
}

pub(super) fn write_mountain(source: &Path, png_path: &Path) -> Result<()> {
    let [west, south, east, north] = [-119.475, 37.265, -119.015, 37.625];
    let size @ [columns, rows] = [1381, 1297];
    // GDAL takes the edges of cells, half a step outside the nodes.
    let [x, y] =
        [(east - west) / (columns - 1) as f64 / 2.0, (north - south) / (rows - 1) as f64 / 2.0];
    let edges = format!("{} {} {} {}", west - x, south - y, east + x, north + y);
    let warp =
        format!("-overwrite -t_srs EPSG:4326 -r cubic -et 0 -te {edges} -ts {columns} {rows}");
    let heights = read_grid("gdalwarp", &format!("{warp} -dstnodata -1000"), source, size)?;
    write_png(png_path, size, |x, y| encode_meters(heights[y * columns + x]))
}

fn encode_meters(height: f32) -> u16 {
    (height + 1000.0).round() as u16
}

/// Converts `source` to raw `f32` with the GDAL program `tool`, and returns the values, north row first.
fn read_grid(
    tool: &str,
    options: &str,
    source: &Path,
    [columns, rows]: [usize; 2],
) -> Result<Vec<f32>> {
    let raw = source.with_extension("raw");
    let mut command = new_command(tool);
    command.args(["-q", "-of", "ENVI", "-ot", "Float32"]).args(options.split_whitespace());
    command.arg(source).arg(&raw).run()?;
    let bytes = fs::read(raw)?;
    ensure!(bytes.len() == columns * rows * 4, "{} is not {columns}x{rows}", source.display());
    Ok(bytes.as_chunks().0.iter().map(|&word| f32::from_ne_bytes(word)).collect())
}

fn write_png(
    path: &Path,
    [columns, rows]: [usize; 2],
    node: impl Fn(usize, usize) -> u16,
) -> Result<()> {
    let nodes = (0..columns * rows).flat_map(|i| node(i % columns, i / columns).to_be_bytes());
    let file = BufWriter::new(File::create(path)?);
    let mut encoder = png::Encoder::new(file, columns as u32, rows as u32);
    encoder.set_depth(png::BitDepth::Sixteen);
    encoder.set_compression(png::Compression::High);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&nodes.collect::<Vec<u8>>())?;
    Ok(writer.finish()?)
}
