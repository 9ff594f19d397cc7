use std::{fmt, sync::Arc};

use crate::Color;

/// An RGBA image in sRGB with straight alpha, top row first. Clones share the pixel buffer.
#[derive(Clone, PartialEq, Eq)]
pub struct Image {
    size: [u32; 2],
    rgba: Arc<Vec<u8>>,
}

impl Image {
    /// Creates an image. Returns `None` if `width` or `height` is 0, or the length of `rgba` is not
    /// `4 * width * height`.
    pub fn new(width: u32, height: u32, rgba: Vec<u8>) -> Option<Self> {
        let byte_count = u128::from(width) * u128::from(height) * 4;
        (byte_count > 0 && byte_count == rgba.len() as u128)
            .then(|| Self { size: [width, height], rgba: Arc::new(rgba) })
    }

    /// Creates an image by calling `color(x, y)` for each pixel. A `width` or `height` of 0 is
    /// treated as 1.
    pub fn from_fn(width: u32, height: u32, mut color: impl FnMut(u32, u32) -> Color) -> Self {
        let size = [width.max(1), height.max(1)];
        let mut rgba = Vec::with_capacity(size[0] as usize * size[1] as usize * 4);
        for y in 0..size[1] {
            for x in 0..size[0] {
                rgba.extend(color(x, y).to_array());
            }
        }
        Self { size, rgba: Arc::new(rgba) }
    }

    /// Returns the width in pixels.
    pub fn width(&self) -> u32 {
        self.size[0]
    }

    /// Returns the height in pixels.
    pub fn height(&self) -> u32 {
        self.size[1]
    }

    /// Returns the pixel buffer: four bytes per pixel, in RGBA order.
    pub fn rgba(&self) -> &[u8] {
        &self.rgba
    }

    /// Returns the pixel buffer, copying it only if a clone shares it.
    pub fn into_rgba(self) -> Vec<u8> {
        Arc::unwrap_or_clone(self.rgba)
    }

    /// Returns the pixel in column `x` and row `y`, with both clamped to the image.
    #[inline]
    pub fn pixel(&self, x: u32, y: u32) -> Color {
        let [width, height] = self.size;
        self.rgba.as_chunks::<4>().0
            [y.min(height - 1) as usize * width as usize + x.min(width - 1) as usize]
            .into()
    }

    /// Returns an ID that the image shares with its clones, and that is unique while any of them
    /// exists.
    pub fn id(&self) -> usize {
        Arc::as_ptr(&self.rgba).addr()
    }
}

impl fmt::Debug for Image {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Image({}x{})", self.size[0], self.size[1])
    }
}
