//! Text shaping: bidirectional reordering, script itemisation and font fallback.

use std::fmt;
use std::ops::Range;

use harfrust::{Buffer, Direction, Font, GlyphId, ShapeOptions, ShapePlan, ShaperFont};
use read_fonts::model::glyph::outline::PathSink;
use read_fonts::{FontRef, TableProvider};
use rustc_hash::FxHashMap;
use unicode_bidi::ParagraphBidiInfo;
use unicode_script::{Script, UnicodeScript};

/// The TrueType file of the built-in font, Open Sans Semibold.
pub static BUILT_IN_FONT: &[u8] = include_bytes!("../font/OpenSans-Semibold.ttf");

/// A text shaper with its fonts: the built-in font, and system fonts as fallbacks.
///
/// System fonts are scanned the first time that a character is missing from the built-in font.
pub struct Fonts {
    /// The built-in font at index 0, then the system fonts loaded so far.
    loaded_fonts: Vec<Font>,
    system_fonts: Option<fontdb::Database>,
    /// The index in `loaded_fonts` of the font for each non-ASCII character shaped so far.
    font_indices: FxHashMap<char, usize>,
    shape_plans: FxHashMap<(usize, Option<harfrust::Script>, Direction), ShapePlan>,
}

impl Default for Fonts {
    fn default() -> Self {
        let (system_fonts, font_indices, shape_plans) = Default::default();
        let built_in = Font::new(BUILT_IN_FONT, 0).expect("the built-in font is valid TrueType");
        Self { loaded_fonts: vec![built_in], system_fonts, font_indices, shape_plans }
    }
}

impl fmt::Debug for Fonts {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Fonts")
            .field("font_count", &self.loaded_fonts.len())
            .finish_non_exhaustive()
    }
}

/// One line of positioned glyphs. Lengths are in ems.
#[derive(Default)]
pub(crate) struct ShapedLine {
    width: f64,
    /// The runs in visual order, from left to right.
    runs: Vec<GlyphRun>,
}

/// Consecutive glyphs of one font, script and direction.
struct GlyphRun {
    font_index: usize,
    glyphs: Vec<Glyph>,
}

struct Glyph {
    id: GlyphId,
    /// The offset from the left end of the baseline in ems, with y up.
    offset: [f32; 2],
}

/// Receives glyph outlines in font units.
pub(crate) trait GlyphSink: PathSink {
    /// Starts a glyph at `offset` ems from the left end of the baseline, with y up.
    fn begin_glyph(&mut self, offset: [f32; 2], ems_per_unit: f32);
}

impl Fonts {
    /// Returns the advance width of `text` as a single line, in the unit of `font_size`.
    pub fn measure_width(&mut self, text: &str, font_size: f64) -> f64 {
        self.shape_line(text).width * font_size
    }

    pub(crate) fn shape_line(&mut self, text: &str) -> ShapedLine {
        let mut line = ShapedLine::default();
        if text.is_empty() {
            return line;
        }
        let (levels, runs) = ParagraphBidiInfo::new(text, None).visual_runs(0..text.len());
        for run in runs {
            let (is_rtl, text) = (levels[run.start].is_rtl(), &text[run]);
            let mut items = self.itemize_text(text);
            if is_rtl {
                items.reverse();
            }
            for (range, font_index) in items {
                self.append_run(&text[range], font_index, is_rtl, &mut line);
            }
        }
        line
    }

    /// Sends the outline of each glyph of `line` to `sink`.
    pub(crate) fn draw_outlines(&self, line: &ShapedLine, sink: &mut impl GlyphSink) {
        for run in &line.runs {
            let font = &self.loaded_fonts[run.font_index];
            let outlines = font.outline_glyphs();
            for glyph in &run.glyphs {
                sink.begin_glyph(glyph.offset, f32::from(font.units_per_em()).recip());
                // A glyph with a malformed outline is left blank.
                if let Some(outline) = outlines.get(glyph.id) {
                    _ = outline.draw(&Default::default(), Default::default(), sink);
                }
            }
        }
    }

    /// Splits `text` into byte ranges of one script and one font, each with its font index.
    fn itemize_text(&mut self, text: &str) -> Vec<(Range<usize>, usize)> {
        let (mut items, mut current_script) = (Vec::<(Range<usize>, usize)>::new(), None);
        for (start, character) in text.char_indices() {
            let (end, script) = (start + character.len_utf8(), character.script());
            // Combining marks and joiners use the font of their base character.
            let font_index = match items.last() {
                Some(&(_, font_index)) if script == Script::Inherited => font_index,
                _ => self.select_font(character),
            };
            let script = Some(script).filter(|s| !matches!(s, Script::Common | Script::Inherited));
            let is_same_script = script.zip(current_script).is_none_or(|(a, b)| a == b);
            match items.last_mut() {
                Some((range, item_font)) if is_same_script && *item_font == font_index => {
                    range.end = end
                }
                _ => items.push((start..end, font_index)),
            }
            current_script = script.or(current_script);
        }
        items
    }

    /// Returns the index of a font that has `character`, or of the built-in font if none does.
    fn select_font(&mut self, character: char) -> usize {
        if character.is_ascii() {
            return 0;
        }
        if let Some(&font_index) = self.font_indices.get(&character) {
            return font_index;
        }
        let has_character = |font: &Font| font.charmap().map_unicode(character).is_some();
        let loaded_index = self.loaded_fonts.iter().position(has_character);
        let font_index = loaded_index.or_else(|| self.load_system_font(character)).unwrap_or(0);
        self.font_indices.insert(character, font_index);
        font_index
    }

    /// Loads the system font that has `character` and is closest in style to the built-in font.
    fn load_system_font(&mut self, character: char) -> Option<usize> {
        let database = self.system_fonts.get_or_insert_with(|| {
            let mut database = fontdb::Database::new();
            database.load_system_fonts();
            database
        });
        let mut faces = Vec::from_iter(database.faces());
        faces.sort_by_key(|face| {
            let name = &face.post_script_name;
            let is_other_style = face.style != fontdb::Style::Normal || face.monospaced;
            (is_other_style, !name.contains("Sans"), face.weight.0.abs_diff(540), name.len(), name)
        });
        let load_face = |data: &[u8], face_index| {
            has_outline(data, face_index, character)
                .then(|| Font::new(data.to_vec(), face_index))?
        };
        let font = faces.iter().find_map(|face| database.with_face_data(face.id, load_face)?)?;
        self.loaded_fonts.push(font);
        Some(self.loaded_fonts.len() - 1)
    }

    /// Shapes `text` in one font and appends its glyphs at the right end of `line`.
    fn append_run(&mut self, text: &str, font_index: usize, is_rtl: bool, line: &mut ShapedLine) {
        let direction = if is_rtl { Direction::RightToLeft } else { Direction::LeftToRight };
        let (font, mut buffer) = (&self.loaded_fonts[font_index], Buffer::new());
        buffer.push_str(text);
        buffer.set_direction(direction);
        buffer.guess_segment_properties();
        let plan = self.shape_plans.entry((font_index, buffer.script(), direction));
        let plan =
            plan.or_insert_with(|| ShapePlan::new(font, direction, buffer.script(), None, &[]));
        let options = ShapeOptions::new().plan(Some(plan));
        if harfrust::shape(&ShaperFont::new(font), &mut buffer, options).is_err() {
            return;
        }
        let to_ems = |units: i32| f64::from(units) / f64::from(font.units_per_em());
        let glyphs = buffer.glyph_infos().iter().zip(buffer.glyph_positions());
        let glyphs = glyphs.map(|(info, position)| {
            let offset = [line.width + to_ems(position.x_offset), to_ems(position.y_offset)];
            line.width += to_ems(position.x_advance);
            Glyph { id: info.glyph_id.into(), offset: offset.map(|ems| ems as f32) }
        });
        let glyphs = glyphs.collect();
        line.runs.push(GlyphRun { font_index, glyphs });
    }
}

/// Returns `true` if a face of the font file `data` maps `character` and has outlines, not bitmaps.
fn has_outline(data: &[u8], face_index: u32, character: char) -> bool {
    FontRef::from_index(data, face_index).is_ok_and(|font| {
        let glyph = font.cmap().ok().and_then(|cmap| cmap.map_codepoint(character));
        glyph.is_some_and(|glyph| glyph != GlyphId::NOTDEF)
            && (font.glyf().is_ok() || font.cff().is_ok() || font.cff2().is_ok())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shape_glyph_ids(text: &str, fonts: &mut Fonts) -> Vec<GlyphId> {
        let line = fonts.shape_line(text);
        line.runs.iter().flat_map(|run| &run.glyphs).map(|glyph| glyph.id).collect()
    }

    #[test]
    fn built_in_font_covers_latin_greek_and_cyrillic() {
        let mut fonts = Fonts::default();
        let ids = shape_glyph_ids("Reykjavík Αθήνα Київ Hà Nội 12°N", &mut fonts);
        assert!(!ids.contains(&GlyphId::NOTDEF));
        assert!(fonts.system_fonts.is_none());
    }

    #[test]
    fn combining_accent_shapes_to_precomposed_glyph() {
        let mut fonts = Fonts::default();
        let [decomposed, precomposed] =
            ["e\u{301}", "é"].map(|text| shape_glyph_ids(text, &mut fonts));
        assert_eq!(decomposed.len(), 1);
        assert_eq!(decomposed, precomposed);
    }

    #[test]
    fn digit_after_hebrew_is_reordered_to_the_left() {
        let mut fonts = Fonts::default();
        let [mixed, digit] = ["כביש 7", "7"].map(|text| shape_glyph_ids(text, &mut fonts));
        assert_eq!(mixed[0], digit[0]);
    }
}
