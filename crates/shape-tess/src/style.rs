//! The appearance of a surface shape.

use std::hash::{Hash, Hasher};

use geo_math::{Angle, Color, Image, Location, Meters};

/// The fill, stroke and marker of a shape. Each is optional; the default draws nothing.
#[derive(Clone, Debug, Default, PartialEq, Hash)]
pub struct Style {
    /// The fill of areas.
    pub fill: Option<Fill>,
    /// The stroke of lines and of area outlines. It is centred on the edge and drawn over the fill.
    pub stroke: Option<Stroke>,
    /// The marker of points. If `stroke` is set, it outlines each disc.
    pub marker: Option<Marker>,
    /// The style that replaces this one while the shape is highlighted.
    pub highlight: Option<Box<Style>>,
}

impl Style {
    /// Creates a style with only a fill.
    pub fn filled(fill: impl Into<Fill>) -> Self {
        Self { fill: Some(fill.into()), ..Self::default() }
    }

    /// Creates a style with only a stroke.
    pub fn stroked(stroke: Stroke) -> Self {
        Self::default().with_stroke(stroke)
    }

    /// Sets the stroke.
    pub fn with_stroke(self, stroke: Stroke) -> Self {
        Self { stroke: Some(stroke), ..self }
    }

    /// Sets the marker, which draws each point as a disc.
    pub fn with_marker(self, color: Color, diameter: Width) -> Self {
        Self { marker: Some(Marker { color, diameter }), ..self }
    }

    /// Sets the style that is used while the shape is highlighted.
    pub fn with_highlight(self, highlight: Self) -> Self {
        Self { highlight: Some(Box::new(highlight)), ..self }
    }

    /// Returns how far the stroke and marker may extend from the geometry, as a sum of pixels and
    /// metres.
    pub fn stroke_extent(&self) -> (f64, Meters) {
        let stroke = self.stroke.iter().map(|stroke| (stroke.width, stroke.extent_in_widths()));
        let marker = self.marker.iter().map(|marker| (marker.diameter, 0.5));
        stroke.chain(marker).fold((0.0, Meters(0.0)), |(pixels, meters), (width, factor)| {
            match width {
                Width::Pixels(width) => (pixels + (width * factor).max(0.0), meters),
                Width::Meters(width) => (pixels, meters + Meters((width * factor).max(0.0))),
            }
        })
    }
}

/// The paint of an area's interior.
#[derive(Clone, Debug, PartialEq)]
pub enum Fill {
    /// A uniform colour.
    Solid(Color),
    /// Parallel lines, spaced for the screen.
    Hatch(Hatch),
    /// An image repeated over the ground, with its top to the north.
    Pattern {
        /// The image of one tile of the pattern.
        image: Image,
        /// The width of one tile of the pattern.
        width: Width,
    },
    /// One image mapped to four corners, and clipped to the shape.
    Draped {
        /// The source image.
        image: Image,
        /// The locations of the bottom left, bottom right, top right and top left corners. If the
        /// sides follow meridians, the right corners are east of the left ones.
        corners: Box<[Location; 4]>,
        /// The opacity, from 0 to 1.
        opacity: f32,
    },
}

impl From<Color> for Fill {
    fn from(color: Color) -> Self {
        Self::Solid(color)
    }
}

/// Parallel lines over a background.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hatch {
    /// The lines' colour.
    pub color: Color,
    /// The colour between the lines.
    pub background: Color,
    /// The lines' direction, clockwise from north.
    pub azimuth: Angle,
    /// The distance between the centres of adjacent lines.
    pub spacing: Width,
    /// The line width as a fraction of `spacing`, from 0 to 1.
    pub coverage: f32,
}

/// A size on the screen or on the ground.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Width {
    /// Pixels on the screen, independent of distance, tilt and slope.
    Pixels(f64),
    /// Metres on the ground.
    Meters(f64),
}

/// How a line or a border is drawn.
#[derive(Clone, Debug, PartialEq)]
pub struct Stroke {
    /// The colour and opacity.
    pub color: Color,
    /// The full width, across the line.
    pub width: Width,
    /// The shape of corners.
    pub join: Join,
    /// The shape of the ends of the line and of each dash.
    pub cap: Cap,
    /// Alternating dash and gap lengths, in the unit of `width`. Empty for a solid line; an odd
    /// number of lengths is repeated, as in SVG.
    pub dashes: Vec<f64>,
}

impl Stroke {
    /// A mitre longer than this many widths becomes a bevel, as in SVG.
    pub const MITER_LIMIT: f64 = 4.0;

    /// Creates a solid stroke with round joins and caps.
    pub fn new(color: Color, width: Width) -> Self {
        Self { color, width, join: Join::Round, cap: Cap::Round, dashes: Vec::new() }
    }

    /// Sets the shape of corners.
    pub fn with_join(self, join: Join) -> Self {
        Self { join, ..self }
    }

    /// Sets the shape of line and dash ends.
    pub fn with_cap(self, cap: Cap) -> Self {
        Self { cap, ..self }
    }

    /// Sets alternating dash and gap lengths, and butt caps so that gaps have their specified
    /// length.
    pub fn with_dashes(self, dashes: impl Into<Vec<f64>>) -> Self {
        Self { dashes: dashes.into(), cap: Cap::Butt, ..self }
    }

    /// Sets dashes from a 16-bit stipple `pattern`, as in OpenGL and WorldWind: lowest bit first,
    /// each bit `factor` long. A `factor` of 0 gives a solid line.
    pub fn with_stipple(self, pattern: u16, factor: u16) -> Self {
        if factor == 0 || pattern == u16::MAX {
            return Self { dashes: Vec::new(), ..self };
        }
        let mut dashes = vec![0.0];
        for bit in 0..16 {
            let drawing = dashes.len() % 2 == 1;
            if drawing != (pattern >> bit & 1 == 1) {
                dashes.push(0.0);
            }
            let last = dashes.len() - 1;
            dashes[last] += f64::from(factor);
        }
        dashes.resize(dashes.len().next_multiple_of(2), 0.0);
        self.with_dashes(dashes)
    }

    fn extent_in_widths(&self) -> f64 {
        match (self.join, self.cap) {
            (Join::Miter, _) => Self::MITER_LIMIT / 2.0,
            (_, Cap::Square) => std::f64::consts::FRAC_1_SQRT_2,
            _ => 0.5,
        }
    }
}

/// The shape of the outer side of a stroke's corner.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Join {
    /// A circular arc.
    #[default]
    Round,
    /// A sharp corner, up to [`Stroke::MITER_LIMIT`].
    Miter,
    /// A straight edge across the corner.
    Bevel,
}

/// The shape of a stroke's end.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Cap {
    /// A straight edge at the endpoint.
    Butt,
    /// A half disc.
    #[default]
    Round,
    /// A straight edge half a width beyond the endpoint.
    Square,
}

/// A point drawn as a disc that lies on the ground.
#[derive(Clone, Copy, Debug, PartialEq, Hash)]
pub struct Marker {
    /// The colour and opacity.
    pub color: Color,
    /// The diameter of the disc.
    pub diameter: Width,
}

// These hash only some fields. Equal values have equal hashes, which suffices for interning styles.
impl Hash for Fill {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self {
            Self::Solid(color) | Self::Hatch(Hatch { color, .. }) => color.hash(state),
            Self::Pattern { image, .. } | Self::Draped { image, .. } => {
                image.pixel(0, 0).hash(state)
            }
        }
    }
}

impl Hash for Width {
    fn hash<H: Hasher>(&self, state: &mut H) {
        let (Self::Pixels(width) | Self::Meters(width)) = *self;
        (width + 0.0).to_bits().hash(state);
    }
}

impl Hash for Stroke {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.color, self.width, self.dashes.len()).hash(state);
    }
}
