//! The scenes `photo-*`: a low camera path over large imagery, to show that frame time does not
//! depend on the size of the imagery.

use std::sync::Arc;

use geodrape::math::glam::DVec2;
use geodrape::terrain::{Cancel, Grid, ImageGrid, ImagerySource, Source, SourceError};
use geodrape::{Color, Image, Location, LookAt, Meters, Rect};

/// The bounds of one copy of the image: over the mountains, at about 10 m per pixel.
const IMAGE_BOUNDS: Rect = Rect::new(7.6, 46.23, 8.4, 46.77);

/// Creates a source that tiles a 6000x6000 image `copies_per_side` times along each axis.
pub(crate) fn create_tiled_source(copies_per_side: u32) -> Arc<ImagerySource> {
    let pixel_color = |x: u32, y: u32| {
        let [coarse_noise, fine_noise] = [(x / 23, y / 17), (x, y)]
            .map(|(x, y)| (x * 6007 + y).wrapping_mul(0x9e37_79b1).to_be_bytes());
        Color::rgb(
            60 + coarse_noise[0] / 3 + fine_noise[0] / 16,
            90 + coarse_noise[1] / 3 + fine_noise[0] / 16,
            50 + coarse_noise[2] / 6,
        )
    };
    let offsets = (0..copies_per_side * copies_per_side).map(|i| {
        (DVec2::new((i % copies_per_side).into(), (i / copies_per_side).into())
            - f64::from(copies_per_side / 2))
            * IMAGE_BOUNDS.size()
    });
    Arc::new(TiledImage {
        image: ImageGrid::new(IMAGE_BOUNDS, Image::from_fn(6000, 6000, pixel_color)),
        offsets: offsets.collect(),
    })
}

/// Returns a camera path about 2 km above the ridges, with a changing heading.
pub(crate) fn create_camera_path() -> Vec<LookAt> {
    let camera = |step: f64| {
        let look_at =
            LookAt::new(Location::clamped(7.9 + 0.001 * step, 46.4 + 0.001 * step), Meters(8000.0));
        LookAt {
            height: Some(Meters(1900.0)),
            ..look_at.with_tilt(70.0).with_heading(20.0 + 0.25 * step)
        }
    };
    (0..120).map(f64::from).map(camera).collect()
}

struct TiledImage {
    image: ImageGrid,
    offsets: Vec<DVec2>,
}

impl TiledImage {
    /// Returns `rect` in the local coordinates of each copy that it intersects.
    fn to_local_rects(&self, rect: Rect) -> impl Iterator<Item = Rect> {
        self.offsets
            .iter()
            .map(move |&offset| rect.translated(-offset))
            .filter(|rect| rect.intersects(IMAGE_BOUNDS))
    }
}

impl Source<[u8; 4]> for TiledImage {
    fn resolution(&self, rect: Rect) -> Option<f64> {
        self.to_local_rects(rect).find_map(|rect| self.image.resolution(rect))
    }

    fn read(
        &self,
        grid: &Grid,
        samples: &mut [[u8; 4]],
        cancel: &Cancel,
    ) -> Result<(), SourceError> {
        self.to_local_rects(grid.rect)
            .try_for_each(|rect| self.image.read(&Grid { rect, ..*grid }, samples, cancel))
    }
}
