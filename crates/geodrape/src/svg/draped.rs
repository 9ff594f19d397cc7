//! Reprojects a draped image, since SVG has only affine transforms.

use geo_math::glam::DVec2;
use geo_math::{Color, Image, Location, Rect};
use image::{RgbaImage, imageops};
use shape_tess::ImageQuad;

use super::outline::{METERS_PER_DEGREE, MapProjector};

/// Resamples `image`, which is draped between `corners`, for the output pixels that `bounds`
/// touches. Returns the result and its rectangle.
pub(super) fn reproject_image(
    image: &Image,
    corners: &[Location; 4],
    bounds: Rect,
    projector: &MapProjector,
) -> (Image, Rect) {
    let quad = ImageQuad::new(corners);
    let sides = DVec2::new(quad.axes.x_axis.length(), quad.axes.y_axis.length());
    let source =
        downsample(image, sides * METERS_PER_DEGREE * projector.pixels_per_meter(quad.center));
    let rect =
        Rect { min: bounds.min.floor(), max: bounds.max.ceil() }.intersection(projector.page());
    let bent = Image::from_fn(rect.size().x as u32, rect.size().y as u32, |x, y| {
        let place = projector.unproject(rect.min + DVec2::new(x.into(), y.into()) + 0.5);
        let shares =
            place.map(|place| quad.to_uv(place, place.x).clamp(DVec2::ZERO, DVec2::ONE).as_vec2());
        let color = shares.and_then(|at| imageops::sample_bilinear(&source, at.x, at.y));
        color.map_or(Color::TRANSPARENT, |color| Color::from_premultiplied(color.0))
    });
    (bent, rect)
}

/// Returns `image` premultiplied and downsampled to at most `size`, so that one sample per pixel
/// does not alias.
fn downsample(image: &Image, size: DVec2) -> RgbaImage {
    let whole = RgbaImage::from_fn(image.width(), image.height(), |x, y| {
        image.pixel(x, y).to_premultiplied().into()
    });
    let [width, height] = [(size.x, image.width()), (size.y, image.height())]
        .map(|(side, most)| (side.ceil() as u32).clamp(1, most));
    imageops::resize(&whole, width, height, imageops::FilterType::Triangle)
}
