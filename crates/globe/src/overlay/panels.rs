//! The graphics of the legend and the attribution, and the background panel that overlays share.

use std::f64::consts::FRAC_PI_2;

use geo_math::glam::DVec2;
use geo_math::{Color, Image, Rect};
use label_layout::{Fonts, GraphicPrimitive, TextLayout, TextStyle, VectorGraphic};

use super::model::Legend;

pub(super) const PANEL_COLOR: Color = Color::rgba(14, 18, 26, 200);
/// The size of a legend's colour ramp, in logical pixels.
const RAMP_SIZE: DVec2 = DVec2::new(160.0, 10.0);
/// The height of a legend row, in logical pixels.
const ROW_HEIGHT: f64 = 18.0;
/// Longer legend text is truncated with an ellipsis.
const MAX_LEGEND_CHARACTERS: usize = 32;

/// Returns the style of text on a panel, which needs no halo.
pub(super) fn create_panel_style(font_size: u8) -> TextStyle {
    TextStyle { size: font_size, color: Color::rgb(232, 236, 242), halo: Color::TRANSPARENT }
}

/// Returns `content` on a dark rounded background.
pub(super) fn build_panel(content: VectorGraphic, padding: DVec2) -> VectorGraphic {
    let size = content.size + 2.0 * padding;
    let background = build_rounded_rect(Rect { min: DVec2::ZERO, max: size }, 4.0, PANEL_COLOR);
    let mut graphic = VectorGraphic { size, primitives: vec![background] };
    graphic.append_graphic(content, padding);
    graphic
}

/// Returns the graphic of `legend`, with as many rows as fit in `max_height` logical pixels.
pub(super) fn build_legend(legend: &Legend, max_height: f64, fonts: &mut Fonts) -> VectorGraphic {
    let title_style = TextStyle { color: Color::WHITE, ..create_panel_style(13) };
    let mut content = build_truncated_text(&legend.title, title_style, fonts);
    let mut build_text = |text: &str| build_truncated_text(text, create_panel_style(11), fonts);
    if let Some((colors, [min_text, max_text])) = &legend.ramp
        && !colors.is_empty()
    {
        let min = DVec2::new(2.0, content.size.y + 3.0);
        let (min_label, max_label) = (build_text(min_text), build_text(max_text));
        let size = RAMP_SIZE.with_x(RAMP_SIZE.x.max(min_label.size.x + max_label.size.x + 8.0));
        content
            .primitives
            .push(GraphicPrimitive::Image(build_ramp_image(colors), Rect { min, max: min + size }));
        let (left, top) = (size.x + 4.0 - max_label.size.x, min.y + size.y + 1.0);
        content.append_graphic(min_label, DVec2::new(0.0, top));
        content.append_graphic(max_label, DVec2::new(left, top));
    }
    let max_rows = (((max_height - content.size.y) / ROW_HEIGHT) as usize).clamp(2, 14);
    let row_count = if legend.rows.len() > max_rows { max_rows - 1 } else { max_rows };
    for (name, color) in legend.rows.iter().take(row_count) {
        let min = DVec2::new(2.0, content.size.y + 4.0);
        content.primitives.push(build_rounded_rect(Rect { min, max: min + 11.0 }, 2.0, *color));
        content.append_graphic(build_text(name), DVec2::new(18.0, content.size.y));
    }
    if legend.rows.len() > row_count {
        let summary = format!("and {} more", legend.rows.len() - row_count);
        content.append_graphic(build_text(&summary), DVec2::new(18.0, content.size.y));
    }
    build_panel(content, DVec2::new(8.0, 6.0))
}

/// Returns the graphic of `credits`, or `None` if they contain no text.
pub(super) fn build_attribution(
    credits: &[&str],
    layout: TextLayout,
    fonts: &mut Fonts,
) -> Option<VectorGraphic> {
    let text = Vec::from_iter(credits.iter().map(|credit| strip_html(credit))).join(" | ");
    (!text.trim().is_empty()).then(|| {
        let content = VectorGraphic::from_text(&text, create_panel_style(10), layout, fonts);
        build_panel(content, DVec2::new(4.0, 1.0))
    })
}

fn build_rounded_rect(rect: Rect, radius: f64, color: Color) -> GraphicPrimitive {
    let inner = rect.expanded(DVec2::splat(-radius));
    let corners = (0..).zip([DVec2::ONE, DVec2::Y, DVec2::ZERO, DVec2::X]);
    let points = corners.flat_map(|(quadrant, corner)| {
        let angles =
            (0..=4).map(move |step| (f64::from(quadrant) + f64::from(step) / 4.0) * FRAC_PI_2);
        angles.map(move |angle| inner.lerp(corner) + DVec2::from_angle(angle) * radius)
    });
    GraphicPrimitive::Polygon(points.collect(), color)
}

/// Returns an opaque gradient through `colors`, which must not be empty.
fn build_ramp_image(colors: &[Color]) -> Image {
    Image::from_fn(RAMP_SIZE.x as u32, 1, |x, _| {
        let t = (x as f32 + 0.5) / RAMP_SIZE.x as f32 * (colors.len() - 1) as f32;
        Color { a: 255, ..colors[t as usize].lerp(colors[t.ceil() as usize], t.fract()) }
    })
}

fn build_truncated_text(text: &str, style: TextStyle, fonts: &mut Fonts) -> VectorGraphic {
    let mut line = String::from_iter(text.chars().take(MAX_LEGEND_CHARACTERS)).replace('\n', " ");
    line.extend(text.chars().nth(MAX_LEGEND_CHARACTERS).map(|_| '…'));
    VectorGraphic::from_text(&line, style, TextLayout::NO_WRAP, fonts)
}

/// Removes the tags from `html` and decodes its entities. Tile sets give their credits as HTML.
fn strip_html(html: &str) -> String {
    let mut segments = html.split('<');
    let prefix = segments.next().unwrap_or_default().to_owned();
    let text = segments.fold(prefix, |text, segment| match segment.split_once('>') {
        Some((_, after_tag)) => text + after_tag,
        None => text + "<" + segment,
    });
    html_escape::decode_html_entities(&text).into_owned()
}

#[cfg(test)]
mod tests {
    #[test]
    fn strip_html_removes_tags_and_decodes_entities() {
        let html = "<a href=\"/copyright\">&copy; Survey</a> &amp; G&eacute;o&#x2122;, 1 < 2";
        assert_eq!(super::strip_html(html), "© Survey & Géo™, 1 < 2");
    }
}
