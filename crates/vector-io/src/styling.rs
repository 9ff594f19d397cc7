//! Resolves each feature's style. In priority order: the options, its simplestyle properties, and
//! the layer default.

use std::str::FromStr;

use geo_math::{Color, ParseColorError};
use shape_tess::{Marker, ShapeType, Stroke, Style, Width};

use crate::{
    Column, Dataset, Legend,
    color_map::{get_palette_color, map_column_to_colors, parse_color},
    message::{format_list, quote_text},
};

/// The fill opacity of a feature that has no style.
const DEFAULT_OPACITY: f32 = 0.25;
/// The simplestyle default for a `fill` with no `fill-opacity`.
const SIMPLESTYLE_OPACITY: f32 = 0.6;
const MARKER_OUTLINE_COLOR: Color = Color::rgba(0, 0, 0, 200);

/// The source of a fill or stroke colour.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ColorSource {
    /// Disables the fill or the stroke.
    None,
    /// A constant colour, including its alpha.
    Color(Color),
    /// The name of a property. Colour values are used directly; numbers and categories go through a
    /// colour map.
    Property(String),
}

/// Parses `none`, `@PROPERTY` or a CSS colour.
impl FromStr for ColorSource {
    type Err = ParseColorError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.strip_prefix('@') {
            Some(name) => Ok(Self::Property(name.to_owned())),
            None if text.eq_ignore_ascii_case("none") => Ok(Self::None),
            None => text.parse().map(Self::Color),
        }
    }
}

/// Overrides for the features' own styles. Each option is independent of the others.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct StyleOptions {
    /// The colour of areas and points. A property also colours lines, unless `stroke` is set.
    pub fill: Option<ColorSource>,
    /// The colour of lines and outlines. A property also colours points, unless `fill` is set.
    pub stroke: Option<ColorSource>,
    /// The width of lines and outlines.
    pub stroke_width: Option<Width>,
    /// The layer index, which selects the default colour.
    pub layer: usize,
}

enum PaintSource {
    Simplestyle,
    Constant(Option<Color>),
    PerFeature(Vec<Color>),
}

/// One of the two colours that [`StyleOptions`] can set.
#[derive(Clone, Copy, PartialEq)]
enum Paint {
    Fill,
    Stroke,
}

impl PaintSource {
    fn resolve_color(
        &self,
        feature: usize,
        get_feature_color: impl FnOnce() -> Color,
    ) -> Option<Color> {
        match self {
            Self::Simplestyle => Some(get_feature_color()),
            Self::Constant(color) => *color,
            Self::PerFeature(colors) => Some(colors[feature]),
        }
    }
}

pub(crate) struct Styler<'a> {
    /// Indexed by [`Paint`].
    sources: [PaintSource; 2],
    /// The paint that colours lines.
    line_paint: Paint,
    /// The paint that colours the markers of points.
    marker_paint: Paint,
    width: Option<Width>,
    layer_color: Color,
    simplestyle: [Option<&'a Column>; 7],
    pub(crate) legends: Vec<Legend>,
    pub(crate) notices: Vec<String>,
}

impl<'a> Styler<'a> {
    /// Creates the styler of `dataset`. `visible_shapes` has the feature and the form of each shape
    /// that is drawn; colour scales and legends cover only those that show the colour.
    pub(crate) fn new(
        dataset: &'a Dataset,
        options: &StyleOptions,
        visible_shapes: impl Iterator<Item = (usize, ShapeType)>,
    ) -> Self {
        let properties = dataset.properties();
        let color_options = [&options.fill, &options.stroke];
        let mut notices = Vec::new();
        let columns = color_options.map(|color_option| {
            let Some(ColorSource::Property(name)) = color_option else { return None };
            let column = properties.find(name);
            if column.is_none() && !dataset.is_empty() {
                let available_names = format_list(properties.columns().iter().map(Column::name));
                notices.push(dataset.format_notice(format_args!(
                    "has no property {} to take colours from; it has {available_names}",
                    quote_text(name)
                )));
            }
            column
        });
        let sources = color_options.map(|color_option| match color_option {
            None | Some(ColorSource::Property(_)) => PaintSource::Simplestyle,
            Some(ColorSource::None) => PaintSource::Constant(None),
            Some(ColorSource::Color(color)) => PaintSource::Constant(Some(*color)),
        });
        let [fill_column, stroke_column] = columns;
        let names = [
            "fill",
            "fill-opacity",
            "stroke",
            "stroke-opacity",
            "stroke-width",
            "marker-color",
            "marker-size",
        ];
        let simplestyle = names.map(|name| properties.column(name));
        let mut styler = Self {
            sources,
            line_paint: if fill_column.is_some() && options.stroke.is_none() {
                Paint::Fill
            } else {
                Paint::Stroke
            },
            marker_paint: if stroke_column.is_some() && options.fill.is_none() {
                Paint::Stroke
            } else {
                Paint::Fill
            },
            width: options.stroke_width,
            layer_color: get_palette_color(options.layer),
            simplestyle,
            legends: Vec::new(),
            notices,
        };
        if columns.iter().any(Option::is_some) {
            styler.map_colors(dataset, columns, visible_shapes);
        }
        styler.legends.dedup();
        styler.notices.dedup();
        styler
    }

    /// Sets the colours and the legend of each paint that has an entry in `columns`.
    fn map_colors(
        &mut self,
        dataset: &Dataset,
        columns: [Option<&Column>; 2],
        visible_shapes: impl Iterator<Item = (usize, ShapeType)>,
    ) {
        let is_shared = columns[0].map(Column::name) == columns[1].map(Column::name);
        let mut is_painted = [(); 2].map(|()| vec![false; dataset.len()]);
        for (feature, form) in
            visible_shapes.filter(|&(feature, _)| dataset.find_overlay(feature).is_none())
        {
            let (Width::Pixels(width) | Width::Meters(width)) = self.resolve_width(feature, form);
            let (body_paint, outline_paint) = match form {
                ShapeType::Lines => (None, self.line_paint),
                ShapeType::Points => (Some(self.marker_paint), Paint::Stroke),
                _ => (Some(Paint::Fill), Paint::Stroke),
            };
            for paint in body_paint.into_iter().chain((width > 0.0).then_some(outline_paint)) {
                is_painted[if is_shared { 0 } else { paint as usize }][feature] = true;
            }
        }
        for (index, column) in columns.into_iter().enumerate() {
            let Some(column) = column else { continue };
            let is_painted = &is_painted[if is_shared { 0 } else { index }];
            let (colors, legend) = map_column_to_colors(column, is_painted);
            self.sources[index] = PaintSource::PerFeature(colors);
            if is_painted.contains(&true) {
                self.legends.extend(legend);
            } else if legend.is_some() && !dataset.is_empty() {
                self.notices.push(dataset.format_notice(format_args!(
                    "no visible feature has a {} for the colours of {}",
                    ["fill", "stroke"][index],
                    quote_text(column.name())
                )));
            }
        }
    }

    /// Returns the width of the line or the outline of a shape of `feature`.
    fn resolve_width(&self, feature: usize, form: ShapeType) -> Width {
        self.width.unwrap_or_else(|| {
            let [_, _, _, _, column, ..] = self.simplestyle;
            let feature_width = column.and_then(|column| column.get(feature)?.to_number());
            let default = if matches!(form, ShapeType::Lines) { 2.0 } else { 1.0 };
            Width::Pixels(feature_width.filter(|width| *width >= 0.0).unwrap_or(default))
        })
    }

    pub(crate) fn resolve_style(&self, feature: usize, form: ShapeType) -> Style {
        let [fill, fill_opacity, stroke, stroke_opacity, _, marker, size] =
            self.simplestyle.map(|column| column?.get(feature));
        let number = |value: Option<crate::Value<'_>>| value?.to_number();
        let color = |value: Option<crate::Value<'_>>| match value?.as_text()? {
            "none" => Some(Color::TRANSPARENT),
            // Simplestyle allows hexadecimal with no `#`.
            text => parse_color(value?).or_else(|| text.parse().ok()),
        };
        let (is_point, is_line) =
            (matches!(form, ShapeType::Points), matches!(form, ShapeType::Lines));
        let fill_paint = if is_point { self.marker_paint } else { Paint::Fill };
        let stroke_paint = if is_line { self.line_paint } else { Paint::Stroke };
        let fill = self.sources[fill_paint as usize].resolve_color(feature, || {
            if is_point {
                return color(marker).unwrap_or(self.layer_color);
            }
            let (color, opacity) = match color(fill) {
                Some(color) => (color, if color.a == 255 { SIMPLESTYLE_OPACITY } else { 1.0 }),
                None => (self.layer_color, DEFAULT_OPACITY),
            };
            color.faded(number(fill_opacity).map_or(opacity, |opacity| opacity as f32))
        });
        let stroke = self.sources[stroke_paint as usize].resolve_color(feature, || {
            let default_color = if is_point { MARKER_OUTLINE_COLOR } else { self.layer_color };
            color(stroke)
                .unwrap_or(default_color)
                .faded(number(stroke_opacity).unwrap_or(1.0) as f32)
        });
        let width = self.resolve_width(feature, form);
        let (Width::Pixels(width_value) | Width::Meters(width_value)) = width;
        let marker_pixels = is_point.then(|| match size.and_then(crate::Value::as_text) {
            Some("small") => 6.0,
            Some("large") => 12.0,
            _ => 8.0,
        });
        let stroke = stroke.filter(|color| color.a > 0 && width_value > 0.0);
        let marker = |pixels| Marker {
            color: fill.unwrap_or(Color::TRANSPARENT),
            diameter: Width::Pixels(pixels),
        };
        Style {
            fill: fill.filter(|color| color.a > 0 && !is_line && !is_point).map(Into::into),
            stroke: stroke.map(|color| Stroke::new(color, width)),
            marker: marker_pixels.map(marker),
            ..Style::default()
        }
    }
}
