//! Converts the colour scales of opened files to legends on the screen.

use globe::ScreenThing;
use vector_io::ColorScale;

use crate::{Map, Opened};

/// With more categories than this, a legend may have no room for its last rows.
const MAX_CATEGORY_ROWS: usize = 13;
/// The precision that distinguishes any two `f64` values in scientific notation.
const MAX_PRECISION: f64 = 16.0;

impl Map {
    /// Adds to the screen the legend of each property that colours a visible layer of an opened file.
    ///
    /// The legends replace those from an earlier call, and follow later calls to
    /// [`restyle`](Self::restyle) and [`close`](Self::close).
    pub fn show_legends(&mut self) {
        let mut shown_legends = self.shown_legends.take().unwrap_or_default();
        self.screen.things.retain(|(_, overlay)| !shown_legends.contains(overlay));
        shown_legends.clear();
        let mut legends = Vec::new();
        for file in self.files() {
            let Opened::Vector(file) = file else { continue };
            let Some(layer) = self.layers().get(file.layer).filter(|layer| layer.is_rendered())
            else {
                continue;
            };
            // Two legends of one file are of its fill and its stroke.
            let suffixes = if file.legends.len() == 2 { [" (fill)", " (stroke)"] } else { [""; 2] };
            for (legend, suffix) in file.legends.iter().zip(suffixes) {
                legends.push((layer.name.clone(), create_legend(legend, suffix)));
            }
        }
        for (layer_name, legend) in &legends {
            let mut legend = legend.clone();
            // Each file has its own scale, so one property may have other colours in another file.
            if legends.iter().any(|(_, other)| other.title == legend.title && *other != legend) {
                legend.title = format!("{}: {layer_name}", legend.title);
            }
            let thing = ScreenThing::Legend(legend);
            if !self.screen.things.iter().any(|(_, shown)| *shown == thing) {
                shown_legends.push(thing.clone());
                self.screen.add(thing);
            }
        }
        self.shown_legends = Some(shown_legends);
    }

    /// Updates the legends, if they are shown.
    pub(crate) fn refresh_legends(&mut self) {
        if self.shown_legends.is_some() {
            self.show_legends();
        }
    }
}

fn create_legend(legend: &vector_io::Legend, title_suffix: &str) -> globe::Legend {
    let mut title = format!("{}{title_suffix}", legend.property);
    let (ramp, mut rows) = match legend.scale {
        ColorScale::Ramp { min, max, ref colors, is_logarithmic } => {
            title.extend(is_logarithmic.then_some(" (log)"));
            let format_end =
                |end| format_ramp_end(end, if is_logarithmic { end } else { max - min });
            (Some((colors.clone(), [min, max].map(format_end))), Vec::new())
        }
        ColorScale::Categories(ref rows) => (None, rows.clone()),
    };
    rows.extend(legend.zero.map(|color| ("0".to_owned(), color)));
    if let Some(color) = legend.missing {
        let index = if rows.len() > MAX_CATEGORY_ROWS { 0 } else { rows.len() };
        rows.insert(index, ("no value".to_owned(), color));
    }
    globe::Legend { title, ramp, rows }
}

/// Formats `value` with enough digits to resolve a hundredth of `span`, the ramp's range.
fn format_ramp_end(value: f64, span: f64) -> String {
    let decimal_count = (3.0 - span.log10()).clamp(0.0, 2.0 * MAX_PRECISION) as usize;
    let precision = (2.0 + (value.abs() / span).log10().max(0.0)).min(MAX_PRECISION) as usize;
    // Parsing and printing again drops trailing zeros, and digits that an `f64` does not have.
    let round = |text: String| text.parse().unwrap_or(value) + 0.0;
    let plain = round(format!("{value:.decimal_count$}")).to_string();
    let scientific = format!("{:e}", round(format!("{value:.precision$e}")));
    let is_extreme = value != 0.0 && !(1e-4..1e7).contains(&value.abs());
    // Compared with the length before trailing zeros are dropped, so both ends get one notation.
    let is_plain_usable = plain.len() <= precision + "0.e-00".len() && span >= 1e-16;
    if is_extreme && !is_plain_usable { scientific } else { plain }
}
