//! The text and style of a point label.

use geo_math::glam::DVec2;

use crate::graphic::{TextStyle, VectorGraphic};
use crate::text_layout::TextLayout;
use crate::text_shaping::Fonts;

/// The width at which a label wraps, in ems.
const MAX_WIDTH_EMS: f64 = 11.0;

/// Text at a point, which is hidden if it would overlap a label of higher priority.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Label {
    /// The text. Lines wider than 11 ems wrap at spaces.
    pub text: String,
    /// The font size and colours.
    pub style: TextStyle,
    /// Labels of higher priority are placed first. Ties go to the label that was visible in the
    /// previous frame, then to the upper layer, then to the earlier label.
    pub priority: f32,
    /// The distance in logical pixels to keep free around the anchor, for a marker that is drawn
    /// separately.
    pub clearance: f64,
}

/// The dimensions that placing a label depends on, in logical pixels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LabelMetrics {
    /// The width and height of the label's sprite.
    pub size: DVec2,
    /// The distance to keep free around the anchor.
    pub clearance: f64,
}

impl Label {
    /// Returns the label with its priority set to `priority`.
    pub fn with_priority(self, priority: f32) -> Self {
        Self { priority, ..self }
    }

    /// Returns the label as a vector graphic of centred lines.
    pub fn to_graphic(&self, fonts: &mut Fonts) -> VectorGraphic {
        let max_width = MAX_WIDTH_EMS * f64::from(self.style.size);
        VectorGraphic::from_text(
            &self.text,
            self.style,
            TextLayout { max_width, alignment: 0.5 },
            fonts,
        )
    }

    /// Returns the label's dimensions. Each call shapes the text, so cache the result.
    pub fn measure(&self, fonts: &mut Fonts) -> LabelMetrics {
        LabelMetrics { size: self.to_graphic(fonts).raster_size(1.0), clearance: self.clearance }
    }
}

impl From<String> for Label {
    fn from(text: String) -> Self {
        Self { text, ..Self::default() }
    }
}

impl From<&str> for Label {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}
