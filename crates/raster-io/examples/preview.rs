//! Prints the metadata of any raster source, and renders it in an equirectangular projection.
//!
//! `cargo run -p raster-io --example preview -- SOURCE OUT.png [W,S,E,N]`

use raster_io::geo_math::Rect;
use raster_io::terrain_lod::{Cancel, Grid, SourceError};
use raster_io::{RasterData, ReadOptions};

const WIDTH: usize = 800;

fn main() -> Result<(), SourceError> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [source, output, sides @ ..] = &arguments[..] else {
        return Err("usage: SOURCE OUT.png [W,S,E,N]".into());
    };
    let raster = raster_io::open(source, &ReadOptions::default())?;
    println!("{}: {:?}", raster.kind(), raster.info);

    let sides = sides
        .iter()
        .flat_map(|list| list.split(','))
        .map(str::parse)
        .collect::<Result<Vec<f64>, _>>()?;
    let rect = if let [west, south, east, north] = sides[..] {
        Rect::new(west, south, east, north)
    } else {
        let bounds = raster.info.bounds;
        let (west, span) = (bounds.lon().west().degrees(), bounds.lon().span().degrees());
        Rect::new(west, bounds.south().degrees(), west + span, bounds.north().degrees())
    };
    let grid = Grid {
        rect,
        size: [WIDTH, (WIDTH as f64 * rect.size().y / rect.size().x).clamp(2.0, 4000.0) as usize],
    };
    let mut colors = vec![[0; 4]; grid.count()];
    match &raster.data {
        RasterData::Imagery(source) => source.read(&grid, &mut colors, &Cancel::default())?,
        RasterData::Heights(source) => {
            let mut heights = vec![f32::NAN; grid.count()];
            source.read(&grid, &mut heights, &Cancel::default())?;
            let [low, high] =
                [f32::min, f32::max].map(|pick| heights.iter().copied().fold(f32::NAN, pick));
            println!("from {low} to {high} m");
            for (color, height) in
                colors.iter_mut().zip(heights).filter(|(_, height)| !height.is_nan())
            {
                let grey = ((height - low) / (high - low) * 255.0) as u8;
                *color = [grey, grey, grey, 255];
            }
        }
    }
    let [width, height] = grid.size.map(|count| count as u32);
    Ok(image::save_buffer(output, colors.as_flattened(), width, height, image::ColorType::Rgba8)?)
}
