//! Point symbols: discs and icons.

use geo_math::glam::DVec2;
use geo_math::{Color, Image};

use crate::graphic::{GraphicPrimitive, VectorGraphic};

/// The marker drawn at a point. Sizes are logical pixels.
#[derive(Clone, Debug, PartialEq)]
pub enum Symbol {
    /// A filled circle with a dark outline.
    Disc {
        /// The fill colour.
        color: Color,
        /// The diameter, including the outline.
        diameter: f64,
    },
    /// An image. Clones of one image share their texels in the atlas.
    Icon {
        /// The image to draw.
        image: Image,
        /// The width. The height follows from the image's aspect ratio.
        width: f64,
    },
}

/// Identifies the atlas entry of a [`Symbol`]. Symbols with equal keys differ at most in tint.
///
/// An icon's key is valid only while a clone of its image is alive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SymbolKey {
    /// The ID of an icon's image, or `None` for a disc.
    image_id: Option<usize>,
    /// The bits of the quantised width.
    width_bits: u64,
}

impl Symbol {
    /// Returns the symbol as a vector graphic.
    pub fn to_graphic(&self) -> VectorGraphic {
        match *self {
            Self::Icon { ref image, width } => VectorGraphic::from_image(image, width),
            Self::Disc { color, diameter } => {
                let (size, radius) = (DVec2::splat(diameter.max(1.0).ceil()), diameter / 2.0);
                let create_disc =
                    |radius, color| GraphicPrimitive::Disc { center: size / 2.0, radius, color };
                let outline_color = Color::rgba(0, 0, 0, 200).faded(f32::from(color.a) / 255.0);
                let fill = create_disc(radius - (radius / 4.0).min(1.0), color);
                VectorGraphic { size, primitives: vec![create_disc(radius, outline_color), fill] }
            }
        }
    }

    /// Returns the key under which an atlas stores the symbol.
    #[inline]
    pub fn atlas_key(&self) -> SymbolKey {
        let (image_id, width) = match *self {
            Self::Disc { diameter, .. } => (None, quantize_diameter(diameter)),
            Self::Icon { ref image, width } => (Some(image.id()), width.round()),
        };
        SymbolKey { image_id, width_bits: width.to_bits() }
    }

    /// Returns the tint to draw the symbol's atlas entry with: a disc's colour, or white.
    #[inline]
    pub fn tint_color(&self) -> Color {
        match *self {
            Self::Disc { color, .. } => color,
            Self::Icon { .. } => Color::WHITE,
        }
    }

    /// Returns the graphic that an atlas stores for the symbol. A disc is white, to be tinted, and
    /// its diameter is rounded to a quarter of a pixel.
    pub fn to_atlas_graphic(&self) -> VectorGraphic {
        match *self {
            Self::Disc { diameter, .. } => {
                Self::Disc { color: Color::WHITE, diameter: quantize_diameter(diameter) }
                    .to_graphic()
            }
            Self::Icon { .. } => self.to_graphic(),
        }
    }
}

#[inline]
fn quantize_diameter(diameter: f64) -> f64 {
    (diameter * 4.0).round() / 4.0
}
