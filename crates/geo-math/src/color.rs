use std::{fmt, str::FromStr};

/// An sRGB colour with straight (not premultiplied) alpha, as in CSS.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Color {
    /// The red channel.
    pub r: u8,
    /// The green channel.
    pub g: u8,
    /// The blue channel.
    pub b: u8,
    /// The alpha channel: 0 is transparent and 255 is opaque.
    pub a: u8,
}

/// The error returned when a string is not a valid CSS colour.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0:?} is not a colour; write it as in CSS, such as teal, #ff8800 or rgb(0 90 200 / 50%)")]
pub struct ParseColorError(String);

impl Color {
    /// Fully transparent black.
    pub const TRANSPARENT: Self = Self::rgba(0, 0, 0, 0);
    /// Opaque black.
    pub const BLACK: Self = Self::rgb(0, 0, 0);
    /// Opaque white.
    pub const WHITE: Self = Self::rgb(255, 255, 255);

    /// Creates an opaque colour.
    pub const fn rgb(r: u8, g: u8, b: u8) -> Self {
        Self { r, g, b, a: 255 }
    }

    /// Creates a colour with straight alpha `a`.
    pub const fn rgba(r: u8, g: u8, b: u8, a: u8) -> Self {
        Self { r, g, b, a }
    }

    /// Multiplies alpha by `factor`, which is clamped to `0..=1`.
    #[inline]
    pub fn faded(self, factor: f32) -> Self {
        Self { a: (f32::from(self.a) * factor.clamp(0.0, 1.0) + 0.5) as u8, ..self }
    }

    /// Interpolates each channel linearly, from `self` at a `fraction` of 0 to `other` at 1.
    pub fn lerp(self, other: Self, fraction: f32) -> Self {
        let (from, to) = (self.to_array().map(f32::from), other.to_array().map(f32::from));
        Self::from(std::array::from_fn(|i| (from[i] + (to[i] - from[i]) * fraction + 0.5) as u8))
    }

    /// Composites `self` over `backdrop` with the Porter-Duff source-over operator.
    ///
    /// Blends sRGB-encoded values, as CSS and SVG do, and rounds once. If `self` is transparent, the
    /// result is `backdrop`.
    #[inline]
    pub fn source_over(self, backdrop: Self) -> Self {
        if self.a == 0 {
            return backdrop;
        }
        let source_weight = u32::from(self.a) * 255;
        let backdrop_weight = u32::from(backdrop.a) * u32::from(255 - self.a);
        let total_weight = source_weight + backdrop_weight;
        let blend = |source: u8, backdrop: u8| {
            let sum = u32::from(source) * source_weight + u32::from(backdrop) * backdrop_weight;
            ((sum + total_weight / 2) / total_weight) as u8
        };
        Self {
            r: blend(self.r, backdrop.r),
            g: blend(self.g, backdrop.g),
            b: blend(self.b, backdrop.b),
            a: ((total_weight + 127) / 255) as u8,
        }
    }

    /// Converts premultiplied RGBA to straight alpha. Precision decreases with alpha.
    pub fn from_premultiplied([r, g, b, a]: [u8; 4]) -> Self {
        let scale = |channel: u8| {
            ((u32::from(channel) * 255 + u32::from(a / 2)) / u32::from(a.max(1))).min(255) as u8
        };
        Self { r: scale(r), g: scale(g), b: scale(b), a }
    }

    /// Converts an sRGB-encoded channel to linear light. Both range from 0 to 1.
    pub fn srgb_to_linear(encoded: f64) -> f64 {
        if encoded <= 0.04045 { encoded / 12.92 } else { ((encoded + 0.055) / 1.055).powf(2.4) }
    }

    /// Returns the channels in RGBA order.
    pub const fn to_array(self) -> [u8; 4] {
        [self.r, self.g, self.b, self.a]
    }

    /// Returns the channels in RGBA order, with RGB premultiplied by alpha.
    #[inline]
    pub fn to_premultiplied(self) -> [u8; 4] {
        let scale = |channel: u8| ((u32::from(channel) * u32::from(self.a) + 127) / 255) as u8;
        [scale(self.r), scale(self.g), scale(self.b), self.a]
    }
}

impl From<[u8; 4]> for Color {
    fn from([r, g, b, a]: [u8; 4]) -> Self {
        Self { r, g, b, a }
    }
}

impl From<Color> for [u8; 4] {
    fn from(color: Color) -> Self {
        color.to_array()
    }
}

impl FromStr for Color {
    type Err = ParseColorError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parsed = csscolorparser::parse(text).map_err(|_| ParseColorError(text.to_owned()))?;
        Ok(parsed.to_rgba8().into())
    }
}

impl fmt::Display for Color {
    /// Writes `#rrggbb` for an opaque colour, and `#rrggbbaa` otherwise.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "#{:02x}{:02x}{:02x}", self.r, self.g, self.b)?;
        if self.a == 255 { Ok(()) } else { write!(f, "{:02x}", self.a) }
    }
}
