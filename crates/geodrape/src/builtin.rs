//! The built-in Earth. Each dataset is decoded on first use.

use std::io::Cursor;
use std::sync::{Arc, OnceLock};

use geo_math::{Color, Image, Meters, Rect};
use terrain_lod::{
    Cancel, Grid, HeightGrid, HeightSource, HeightTint, ImageGrid, ImagerySource, Source,
    SourceError, Stack,
};
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::{bytestream::ZCursor, colorspace::ColorSpace, options::DecoderOptions};

/// Returns NASA's Blue Marble imagery on ETOPO5 heights, with one mountain at 30 m resolution.
///
/// The first read of the heights also starts to decode the imagery. To use only heights, drop the
/// imagery.
pub fn earth() -> Stack {
    let (marble, mountain) =
        (Arc::new(marble()), create_height_source(earth_data::MOUNTAIN_HEIGHTS, || ()));
    // A globe requests imagery only after heights, so decoding both on demand would leave a core
    // idle.
    let picture = Arc::downgrade(&marble);
    let world = create_height_source(earth_data::WORLD_HEIGHTS, move || {
        if let Some(picture) = picture.upgrade() {
            // If no thread can be spawned, the first reader decodes the imagery.
            let _ = std::thread::Builder::new().spawn(move || _ = picture.get());
        }
    });
    let imagery = [marble, tint(Arc::clone(&mountain))].map(Into::into).into();
    Stack { heights: vec![world, mountain], imagery, ..Stack::default() }
}

fn marble() -> LazySource<ImageGrid, impl Fn() -> Option<ImageGrid> + Send + Sync> {
    let jpeg = || {
        let options = DecoderOptions::default().jpeg_set_out_colorspace(ColorSpace::RGBA);
        let mut decoder =
            JpegDecoder::new_with_options(ZCursor::new(earth_data::IMAGERY_JPEG), options);
        decoder.decode_headers().ok()?;
        Some((decoder.dimensions()?, decoder))
    };
    let rows = jpeg().map_or(1, |((_, rows), _)| rows);
    LazySource::new(Rect::WORLD, 180.0 / rows as f64, move || {
        let ((width, height), mut decoder) = jpeg()?;
        Some(ImageGrid::new(
            Rect::WORLD,
            Image::new(width as u32, height as u32, decoder.decode().ok()?)?,
        ))
    })
}

/// Returns a hypsometric tint for the mountain, which the Blue Marble does not resolve.
fn tint(mountain: Arc<HeightSource>) -> Arc<ImagerySource> {
    // Oak, then pine forest, meadow, granite and snow.
    let belts = [
        (900.0, [128, 132, 82]),
        (1500.0, [84, 112, 68]),
        (2200.0, [58, 88, 62]),
        (2650.0, [110, 120, 90]),
        (2950.0, [164, 156, 146]),
        (3350.0, [226, 226, 230]),
    ];
    let belts = belts.map(|(height, [r, g, b])| (Meters(height), Color::rgb(r, g, b)));
    Arc::new(HeightTint::with_stops(mountain, belts).feathered())
}

fn create_height_source(
    grid: earth_data::HeightData,
    before_decoding: impl Fn() + Send + Sync + 'static,
) -> Arc<HeightSource> {
    let rect = Rect::new(grid.west, grid.south, grid.east, grid.north);
    let png = move || png::Decoder::new(Cursor::new(grid.png)).read_info().ok();
    let size = png()
        .map_or([2; 2], |reader| [reader.info().width as usize, reader.info().height as usize]);
    Arc::new(LazySource::new(rect, rect.size().y / (size[1] - 1) as f64, move || {
        before_decoding();
        let (mut reader, mut heights) = (png()?, Vec::with_capacity(size[0] * size[1]));
        while let Some(row) = reader.next_row().ok()? {
            heights.extend(
                row.data()
                    .as_chunks()
                    .0
                    .iter()
                    .map(|&level| grid.meters(u16::from_be_bytes(level)).unwrap_or(f32::NAN)),
            );
        }
        HeightGrid::new(rect, size, heights)
    }))
}

/// A source that is created on its first read.
struct LazySource<S, F> {
    rect: Rect,
    resolution: f64,
    make: F,
    made: OnceLock<Option<S>>,
}

impl<S, F: Fn() -> Option<S>> LazySource<S, F> {
    fn new(rect: Rect, resolution: f64, make: F) -> Self {
        Self { rect, resolution, make, made: OnceLock::new() }
    }

    fn get(&self) -> Option<&S> {
        self.made.get_or_init(&self.make).as_ref()
    }
}

impl<T, S: Source<T>, F: Fn() -> Option<S> + Send + Sync> Source<T> for LazySource<S, F> {
    fn resolution(&self, rect: Rect) -> Option<f64> {
        self.rect.intersects(rect).then_some(self.resolution)
    }

    fn bounds(&self) -> Rect {
        self.rect
    }

    fn read(&self, grid: &Grid, samples: &mut [T], cancel: &Cancel) -> Result<(), SourceError> {
        self.get().ok_or("the built-in Earth is damaged")?.read(grid, samples, cancel)
    }
}
