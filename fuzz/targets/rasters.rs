//! GeoTIFF, DTED, SRTM, images with world files, PMTiles, MBTiles, tile indexes and quantized mesh.
#![no_main]

use geo_math::{Rect, glam::DVec2};
use libfuzzer_sys::{Corpus, fuzz_target};
use raster_io::{RasterData, ReadOptions};
use terrain_lod::{Cancel, Grid};

fuzz_target!(|input: &[u8]| -> Corpus {
    let names: &[&str] = match input {
        [b'{' | b'<', ..] => &["set/index.json", "set/0/0/0.terrain", "set/0/0/0.png"],
        [0, ..] => &["N10E010.hgt"],
        _ => &["a.raster", "a.wld", "a.prj", "a.raster.aux.xml"],
    };
    let path = geodrape_fuzz::write_files(input, names);
    // Built without its feature `http`, raster-io can reach no server.
    let options = ReadOptions { cache_directory: None, ..ReadOptions::default() };
    let raster = match raster_io::open(path.to_str().unwrap(), &options) {
        Ok(raster) => raster,
        Err(error) => {
            assert_eq!(error.to_string().lines().count(), 1);
            return Corpus::Keep;
        }
    };
    let (bounds, cancel) = (raster.info.bounds, Cancel::default());
    let min = DVec2::new(bounds.lon().west().degrees(), bounds.south().degrees());
    let size = DVec2::new(bounds.lon().span().degrees(), bounds.north().degrees() - min.y);
    let mut grids = vec![Grid::single(min + size / 2.0)];
    // Reading the full extent of a large raster is legitimately slow.
    if raster.info.size.iter().all(|&side| side <= 1024) {
        grids.push(Grid { rect: Rect { min, max: min + size }, size: [8, 8] });
    }
    for grid in grids {
        let count = grid.count();
        let _ = match &raster.data {
            RasterData::Heights(source) => source.read(&grid, &mut vec![f32::NAN; count], &cancel),
            RasterData::Imagery(source) => source.read(&grid, &mut vec![[0; 4]; count], &cancel),
        };
    }
    Corpus::Keep
});
