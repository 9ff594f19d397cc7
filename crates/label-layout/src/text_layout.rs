//! Line breaking and alignment of text.

use geo_math::glam::DVec2;

use crate::graphic::{GraphicPrimitive, TextStyle, VectorGraphic};
use crate::text_shaping::Fonts;

/// Text is truncated to this many characters.
const MAX_CHARACTERS: usize = 1000;
/// The distance between baselines, in ems.
const LINE_HEIGHT: f64 = 1.25;
/// The distance from the top of a line to its baseline, in ems.
const ASCENT: f64 = 0.97;

/// How text is wrapped and aligned.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TextLayout {
    /// The width in logical pixels at which lines wrap. A single longer word is not broken.
    pub max_width: f64,
    /// The horizontal alignment of lines: 0 is left, 0.5 is centred and 1 is right.
    pub alignment: f64,
}

impl TextLayout {
    /// Left-aligned lines that break only at newline characters.
    pub const NO_WRAP: Self = Self { max_width: f64::INFINITY, alignment: 0.0 };
}

struct Line {
    text: String,
    width: f64,
}

impl VectorGraphic {
    /// Creates a graphic of `text`, wrapped at spaces, with a margin for the halo.
    ///
    /// Characters after the first 1,000 are omitted.
    pub fn from_text(text: &str, style: TextStyle, layout: TextLayout, fonts: &mut Fonts) -> Self {
        let end = text.char_indices().nth(MAX_CHARACTERS).map_or(text.len(), |(offset, _)| offset);
        let font_size = f64::from(style.size);
        let lines = wrap_text(&text[..end], font_size, layout.max_width, fonts);
        let (margin, line_height) = (style.halo_radius().ceil(), (font_size * LINE_HEIGHT).round());
        let width = lines.iter().map(|line| line.width).fold(0.0, f64::max).ceil();
        let height = line_height * lines.len() as f64;
        let primitives = (0..).zip(lines).map(|(row, line)| {
            let left = ((width - line.width) * layout.alignment).round();
            let baseline = line_height * f64::from(row) + (font_size * ASCENT).round();
            let start = DVec2::new(left, baseline) + margin;
            GraphicPrimitive::Text { text: line.text, start, width: line.width, style }
        });
        Self { size: DVec2::new(width, height) + 2.0 * margin, primitives: primitives.collect() }
    }
}

/// Breaks `text` at newlines, then greedily at spaces so that each line fits `max_width`.
fn wrap_text(text: &str, font_size: f64, max_width: f64, fonts: &mut Fonts) -> Vec<Line> {
    let mut lines = Vec::new();
    let mut measure_line =
        |text: String| Line { width: fonts.measure_width(&text, font_size), text };
    for paragraph in text.trim().lines() {
        let words = paragraph.split(|character: char| character == ' ' || character.is_control());
        let words = Vec::from_iter(words.filter(|word| !word.is_empty()));
        let unwrapped = measure_line(words.join(" "));
        if unwrapped.width <= max_width {
            lines.push(unwrapped);
            continue;
        }
        let mut line = Line { text: String::new(), width: 0.0 };
        for word in words {
            let extended = measure_line(format!("{} {word}", line.text).trim_start().to_owned());
            if extended.width > max_width && !line.text.is_empty() {
                lines.push(std::mem::replace(&mut line, measure_line(word.to_owned())));
            } else {
                line = extended;
            }
        }
        lines.push(line);
    }
    lines
}
