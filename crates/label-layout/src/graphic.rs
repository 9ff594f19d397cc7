//! Small vector graphics, the common form of symbols, labels and screen overlays.

use geo_math::glam::DVec2;
use geo_math::{Color, Image, Rect};

/// A small vector graphic that can be rasterised as a sprite or exported as vectors.
///
/// Coordinates are logical pixels from its top left corner, with y down.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct VectorGraphic {
    /// The width and height in logical pixels.
    pub size: DVec2,
    /// The primitives in paint order, bottom first.
    pub primitives: Vec<GraphicPrimitive>,
}

/// One primitive of a vector graphic.
#[derive(Clone, Debug, PartialEq)]
pub enum GraphicPrimitive {
    /// A filled polygon: its vertices and its colour.
    Polygon(Vec<DVec2>, Color),
    /// A filled circle.
    Disc {
        /// The centre of the circle.
        center: DVec2,
        /// The radius in logical pixels.
        radius: f64,
        /// The fill colour.
        color: Color,
    },
    /// One line of text.
    Text {
        /// The characters, in logical order.
        text: String,
        /// The left end of the baseline.
        start: DVec2,
        /// The advance width in logical pixels.
        width: f64,
        /// The font size and colours.
        style: TextStyle,
    },
    /// An image, scaled to fill a rectangle.
    Image(Image, Rect),
}

/// The font size and colours of text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TextStyle {
    /// The font size in logical pixels. The default is 12.
    pub size: u8,
    /// The fill colour of the glyphs. The default is white.
    pub color: Color,
    /// The colour of the outline around the glyphs. The default is nearly black.
    pub halo: Color,
}

impl Default for TextStyle {
    fn default() -> Self {
        Self { size: 12, color: Color::WHITE, halo: Color::rgba(12, 16, 24, 200) }
    }
}

impl TextStyle {
    /// The family name of the built-in font. Its weight is 600.
    pub const FAMILY: &str = "Open Sans";

    /// Returns the width of the halo around the glyphs, in logical pixels.
    pub fn halo_radius(&self) -> f64 {
        f64::from(self.size) / 8.0
    }
}

impl VectorGraphic {
    /// Creates a graphic of `image`, scaled to `width` logical pixels with its aspect ratio.
    pub fn from_image(image: &Image, width: f64) -> Self {
        let size = DVec2::new(1.0, f64::from(image.height()) / f64::from(image.width())) * width;
        let size = size.round().max(DVec2::ONE);
        Self {
            size,
            primitives: vec![GraphicPrimitive::Image(
                image.clone(),
                Rect { min: DVec2::ZERO, max: size },
            )],
        }
    }

    /// Adds `other` on top, translated by `offset`, and enlarges `size` to contain it.
    pub fn append_graphic(&mut self, mut other: Self, offset: DVec2) {
        self.size = self.size.max(offset + other.size);
        for primitive in &mut other.primitives {
            match primitive {
                GraphicPrimitive::Polygon(points, _) => {
                    points.iter_mut().for_each(|point| *point += offset)
                }
                GraphicPrimitive::Disc { center: point, .. }
                | GraphicPrimitive::Text { start: point, .. } => *point += offset,
                GraphicPrimitive::Image(_, rect) => *rect = rect.translated(offset),
            }
        }
        self.primitives.append(&mut other.primitives);
    }
}
