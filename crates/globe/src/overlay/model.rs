//! The public description of a view's overlays.

use geo_math::glam::DVec2;
use geo_math::{Color, Image};
use label_layout::TextStyle;

/// The screen-space overlays that are drawn over the scene.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Overlays {
    /// The overlays, each with its corner. Those in one corner are stacked, the first nearest to it.
    pub things: Vec<(Corner, ScreenThing)>,
    /// The pixel whose position a readout displays. `None` means the centre of the image.
    pub pointer: Option<DVec2>,
}

/// A corner of the image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Corner {
    /// The top left corner.
    TopLeft,
    /// The top right corner.
    TopRight,
    /// The bottom left corner.
    BottomLeft,
    /// The bottom right corner.
    BottomRight,
}

/// A screen-space overlay: a widget with a fixed position in the image.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum ScreenThing {
    /// A compass that shows the direction of north at the centre of the image.
    Compass,
    /// A bar of a round length, to the horizontal scale at the centre of the image.
    ScaleBar,
    /// The latitude, longitude and terrain height at `screen.pointer`.
    Readout,
    /// The credits that the terrain and imagery sources require. Hidden if there are none.
    Attribution,
    /// A colour legend.
    Legend(Legend),
    /// Custom text and its style.
    Text(String, TextStyle),
    /// A custom image and its width in logical pixels.
    Image(Image, f64),
}

/// The contents of a colour legend.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Legend {
    /// The heading.
    pub title: String,
    /// A colour ramp: its evenly spaced stops, and the labels of its left and right ends.
    pub ramp: Option<(Vec<Color>, [String; 2])>,
    /// The label and colour of each category. Rows that do not fit are replaced by their count.
    pub rows: Vec<(String, Color)>,
}

impl Overlays {
    /// Adds `overlay` in its default corner. Push to [`things`](Self::things) to choose another.
    pub fn add(&mut self, overlay: ScreenThing) {
        let corner = match overlay {
            ScreenThing::Compass => Corner::TopRight,
            ScreenThing::ScaleBar | ScreenThing::Readout => Corner::BottomLeft,
            ScreenThing::Attribution | ScreenThing::Legend(_) => Corner::BottomRight,
            ScreenThing::Text(..) | ScreenThing::Image(..) => Corner::TopLeft,
        };
        self.things.push((corner, overlay));
    }
}
