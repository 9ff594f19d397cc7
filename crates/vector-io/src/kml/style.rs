//! Converts KML styles to simplestyle properties, so that other formats preserve them.

use std::collections::HashMap;

use geo_math::Color;

use super::{SkippedCounts, geometry::Primitive, get_url_fragment, is_true};
use crate::{GeometryKind, Value, error::Result, table::FeatureTable, xml::Element};

/// Maximum length of a chain of style map references. Real files have at most one such reference.
const MAX_REFERENCE_DEPTH: usize = 8;
/// The property names of the fill colour and its opacity.
pub(super) const FILL: [&str; 2] = ["fill", "fill-opacity"];
const STROKE: [&str; 2] = ["stroke", "stroke-opacity"];

/// A document's shared styles, by id.
#[derive(Default)]
pub(super) struct Styles<'a>(HashMap<String, Element<'a>>);

impl<'a> Styles<'a> {
    pub(super) fn add(&mut self, style: Element<'a>) {
        // Google Earth on the web wraps each style, and puts the id on the wrapper.
        let id = style.attribute("id").or_else(|| style.attribute("kml:id"));
        self.0.extend(id.map(|id| (id.into_owned(), style.child("Style").unwrap_or(style))));
    }

    /// Returns the shared style and the inline style of `parent`, a placemark or a style map pair.
    fn find_styles(&self, parent: Element<'a>) -> [Option<Element<'a>>; 2] {
        let shared = parent
            .child_text("styleUrl")
            .and_then(|link| self.0.get(get_url_fragment(link)).copied());
        [shared, parent.child("Style").or_else(|| parent.child("StyleMap"))]
    }

    fn resolve(&self, mut style: Element<'a>) -> Option<Element<'a>> {
        for _ in 0..MAX_REFERENCE_DEPTH {
            if style.name() != "StyleMap" {
                return Some(style);
            }
            let [shared, inline] = self.find_styles(
                style
                    .children_named("Pair")
                    .find(|pair| pair.child_text("key") != Some("highlight"))?,
            );
            style = inline.or(shared)?;
        }
        None
    }

    pub(super) fn apply(
        &self,
        placemark: Element<'a>,
        primitives: &[Primitive<'_>],
        table: &mut FeatureTable,
        skipped: &mut SkippedCounts<'_>,
    ) -> Result<()> {
        let styles = self.find_styles(placemark).map(|style| self.resolve(style?));
        let is_external = |link: &str| {
            link.find('#').is_some_and(|index| index > 0)
                && !self.0.contains_key(get_url_fragment(link))
        };
        if placemark.child_text("styleUrl").is_some_and(is_external) {
            skipped.add("external style link");
        }
        let substyles = |name| styles.into_iter().rev().filter_map(move |style| style?.child(name));
        let is_disabled = |flag| {
            substyles("PolyStyle")
                .find_map(|substyle| substyle.child_text(flag))
                .is_some_and(|flag| !is_true(flag))
        };
        let has_kind = |kind| primitives.iter().any(|primitive| primitive.kind == kind);
        let (has_polygon, has_point) =
            (has_kind(GeometryKind::Polygon), has_kind(GeometryKind::Point));
        if has_polygon || has_kind(GeometryKind::LineString) || !has_point {
            substyles("LineStyle")
                .find_map(read_color)
                .map_or(Ok(()), |color| set_color(table, STROKE, color))?;
            let width = substyles("LineStyle")
                .find_map(|substyle| substyle.child_text("width")?.parse().ok());
            width
                .map_or(Ok(()), |width| table.set_property("stroke-width", Value::Float(width)))?;
        }
        if has_polygon {
            substyles("PolyStyle")
                .find_map(read_color)
                .map_or(Ok(()), |color| set_color(table, FILL, color))?;
            for (_, opacity) in [("fill", FILL[1]), ("outline", STROKE[1])]
                .into_iter()
                .filter(|(flag, _)| is_disabled(flag))
            {
                table.set_property(opacity, Value::Float(0.0))?;
            }
        }
        if has_point {
            substyles("IconStyle").find_map(read_color).map_or(Ok(()), |color| {
                table.set_property("marker-color", Value::Text(&color.to_string()))
            })?;
            let icon = substyles("IconStyle")
                .find_map(|substyle| substyle.child("Icon")?.child_text("href"));
            if let Some(link) = icon.filter(|link| !link.is_empty()) {
                skipped.add("placemark icon");
                table.set_property("icon", Value::Text(link))?;
            }
        }
        Ok(())
    }
}

/// Parses the `<color>` child of `parent`: alpha, blue, green and red in hexadecimal.
pub(super) fn read_color(parent: Element<'_>) -> Option<Color> {
    let digits = parent.child_text("color")?.trim_start_matches('#');
    let opaque = if digits.len() == 6 { 0xff00_0000 } else { 0 };
    Some((u32::from_str_radix(digits, 16).ok()? | opaque).to_le_bytes().into())
}

pub(super) fn set_color(
    table: &mut FeatureTable,
    [name, opacity]: [&str; 2],
    color: Color,
) -> Result<()> {
    table.set_property(name, Value::Text(&Color { a: 255, ..color }.to_string()))?;
    table.set_property(opacity, Value::Float((f64::from(color.a) / 0.255).round() / 1000.0))
}
