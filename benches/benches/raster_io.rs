//! Reading the samples of one terrain tile: from cached blocks, and from a newly opened source.

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use geo_math::Rect;
use geo_math::glam::DVec2;
use raster_io::{Raster, RasterData, ReadOptions};
use terrain_lod::{Cancel, Grid};

const TILE_SIZE: usize = 256;

fn read_samples(raster: &Raster, grid: &Grid) {
    match &raster.data {
        RasterData::Heights(source) => {
            source.read(grid, &mut vec![f32::NAN; grid.count()], &Cancel::default())
        }
        RasterData::Imagery(source) => {
            source.read(grid, &mut vec![[0; 4]; grid.count()], &Cancel::default())
        }
    }
    .unwrap();
}

fn bench_tiles(criterion: &mut Criterion) {
    let root = concat!(env!("CARGO_MANIFEST_DIR"), "/..");
    let mut sources = vec![("Terrarium", format!("terrarium:{root}/target/scenes/terrain"))];
    match std::env::var("GEODRAPE_TEST_DATA") {
        Ok(data) => sources.extend(
            [
                ("LZW heights in Albers", "raster/sierra_albers_30m.tif"),
                ("Deflate imagery in UTM", "raster/cog_dateline.tif"),
                ("SRTM", "raster/N44W072.hgt"),
                ("quantized mesh", "tiles/quantized-mesh/crater-lake/layer.json"),
                ("JPEG tiles", "tiles/natural-earth-tms"),
                ("WebP in PMTiles", "tiles/usgs-mt-whitney-8-15-webp-512.pmtiles"),
            ]
            .map(|(name, file)| (name, format!("{data}/{file}"))),
        ),
        Err(_) => eprintln!("skipping the real files: GEODRAPE_TEST_DATA is not set"),
    }
    let mut group = criterion.benchmark_group("raster-io");
    group.throughput(Throughput::Elements((TILE_SIZE * TILE_SIZE) as u64));
    for (name, source) in sources {
        let open = || {
            raster_io::open(
                &source,
                &ReadOptions { cache_directory: None, ..ReadOptions::default() },
            )
            .unwrap()
        };
        let raster = open();
        let (bounds, center) = (raster.info.bounds, raster.info.bounds.center().degrees());
        let pixel_size = (bounds.north() - bounds.south()).degrees() / raster.info.size[1] as f64;
        let rect = Rect { min: center, max: center }
            .expanded(DVec2::splat(pixel_size * TILE_SIZE as f64 / 2.0));
        let grid = Grid { rect, size: [TILE_SIZE; 2] };
        group.bench_function(format!("{name}/cached"), |bencher| {
            bencher.iter(|| read_samples(&raster, &grid))
        });
        group.bench_function(format!("{name}/open and read"), |bencher| {
            bencher.iter(|| read_samples(&open(), &grid))
        });
    }
}

criterion_group!(name = stage; config = benches::criterion(); targets = bench_tiles);
criterion_main!(stage);
