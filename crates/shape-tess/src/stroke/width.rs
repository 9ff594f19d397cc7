//! The width at which a stroke is drawn, and how far it extends from its shape.

use geo_math::Meters;

use crate::{Dimension, Style, Width};

/// An upper bound on the distance from a shape's geometry to the edge of its stroke or marker. The
/// two parts add up.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct StrokeExtent {
    /// The part that is fixed on the screen.
    pub pixels: f64,
    /// The part that is fixed on the ground.
    pub meters: Meters,
}

impl StrokeExtent {
    /// Returns an extent that covers both `self` and `other`.
    pub fn max(self, other: Self) -> Self {
        Self {
            pixels: self.pixels.max(other.pixels),
            meters: Meters(self.meters.0.max(other.meters.0)),
        }
    }
}

impl Width {
    /// The widest stroke or marker in pixels. A wider one would cover the view, at great cost.
    pub const MAX_PIXELS: f64 = 256.0;
    /// The widest stroke or marker in metres.
    pub const MAX_METERS: f64 = 2e6;

    /// Returns the width, limited to [`MAX_PIXELS`](Self::MAX_PIXELS) or
    /// [`MAX_METERS`](Self::MAX_METERS).
    #[inline]
    pub fn clamp_to_max(self) -> Self {
        match self {
            Self::Pixels(pixels) => Self::Pixels(pixels.min(Self::MAX_PIXELS)),
            Self::Meters(meters) => Self::Meters(meters.min(Self::MAX_METERS)),
        }
    }
}

impl Style {
    /// Returns the width at which the stroke of a shape of `kind` is drawn, or `None` if it is not
    /// drawn. Draping, elevated shapes, picking and SVG all use it.
    ///
    /// The outline of an area that is only a few pixels across would hide its fill, so a width in
    /// pixels is reduced: to zero if the area is filled, and otherwise to 30% of the area's size.
    /// `size_in_pixels` returns that size on the screen, and is called only for such an outline.
    #[inline]
    pub fn effective_stroke_width(
        &self,
        kind: Dimension,
        size_in_pixels: impl FnOnce() -> f64,
    ) -> Option<Width> {
        let width = self.stroke.as_ref()?.width.clamp_to_max();
        let (Dimension::Area, Width::Pixels(pixels)) = (kind, width) else { return Some(width) };
        let (size, reference_width) = (size_in_pixels(), pixels.min(4.0));
        let factor = match self.fill {
            Some(_) => {
                let factor = ((size - 2.0) / (3.0 + 2.0 * reference_width)).clamp(0.0, 1.0).powi(2);
                if factor * reference_width > 0.03 { factor } else { 0.0 }
            }
            None => (0.3 * size / reference_width).min(1.0),
        };
        (factor > 0.0).then_some(Width::Pixels(pixels * factor))
    }
}
