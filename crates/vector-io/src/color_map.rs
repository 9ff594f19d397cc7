//! Maps property values to colours, and builds the legend.

use std::collections::{HashMap, HashSet};

use geo_math::Color;

use crate::{Column, Value};

/// The colour of a feature whose value is missing or does not match the column's type.
const MISSING_VALUE_COLOR: Color = Color::rgb(150, 150, 150);

/// Viridis (CC0), which has linearly increasing lightness and is colour-blind safe.
const RAMP: [Color; 9] = [
    Color::rgb(68, 1, 84),
    Color::rgb(71, 45, 123),
    Color::rgb(59, 82, 139),
    Color::rgb(44, 114, 142),
    Color::rgb(33, 145, 140),
    Color::rgb(40, 174, 128),
    Color::rgb(94, 201, 98),
    Color::rgb(173, 220, 48),
    Color::rgb(253, 231, 37),
];

/// The categorical palette. Hues that contrast with forest, desert and sea imagery come first.
const PALETTE: [Color; 10] = [
    Color::rgb(255, 196, 0),
    Color::rgb(255, 72, 176),
    Color::rgb(0, 224, 255),
    Color::rgb(255, 96, 48),
    Color::rgb(168, 128, 255),
    Color::rgb(160, 240, 64),
    Color::rgb(64, 136, 255),
    Color::rgb(255, 200, 200),
    Color::rgb(0, 184, 136),
    Color::rgb(200, 24, 64),
];

/// The maximum number of categories that an on-screen legend lists.
const LISTED_CATEGORY_COUNT: usize = 14;
/// The number of categories that are guaranteed a unique colour.
const UNIQUE_CATEGORY_COUNT: usize = 100_000;
/// The number of colours taken from [`get_palette_color`], which yields about this many distinct
/// ones.
const GENERATED_HUE_COUNT: usize = 1000;
/// The distance in 8-bit RGB below which two colours count as indistinguishable.
const MIN_COLOR_DISTANCE: u32 = 60;

/// The legend of a property that is styled with a colour map.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Legend {
    /// The property name.
    pub property: String,
    /// The mapping from property values to colours.
    pub scale: ColorScale,
    /// The colour of features whose value is missing or not in `scale`, if there are any.
    pub missing: Option<Color>,
    /// The colour of features whose value is 0, if there are any and the ramp is logarithmic.
    pub zero: Option<Color>,
}

/// A mapping from property values to colours.
#[derive(Clone, Debug, PartialEq)]
pub enum ColorScale {
    /// A continuous gradient for numeric values.
    Ramp {
        /// The minimum value.
        min: f64,
        /// The maximum value.
        max: f64,
        /// Colour stops, evenly spaced from `min` to `max` and interpolated in between.
        colors: Vec<Color>,
        /// Whether the scale is logarithmic. If so, `min` is the smallest positive value.
        is_logarithmic: bool,
    },
    /// Each distinct value and its colour, in descending order of frequency.
    Categories(Vec<(String, Color)>),
}

/// Returns the default colour of the layer or the category at `index`.
pub(crate) fn get_palette_color(index: usize) -> Color {
    PALETTE.get(index).copied().unwrap_or_else(|| {
        // Steps of the golden angle keep neighbouring indices far apart in hue.
        let hue = index as f64 * 2.399_963;
        let lightness = [170.0, 140.0, 195.0][index % 3];
        let [r, g, b] =
            [0.0, 2.094, 4.189].map(|phase: f64| (lightness + 95.0 * (hue - phase).cos()) as u8);
        Color::rgb(r, g, b)
    })
}

/// Parses `value` as a CSS colour. Hexadecimal requires the `#` prefix, so that "101" and "bed" are
/// not colours.
pub(crate) fn parse_color(value: Value<'_>) -> Option<Color> {
    let text = value.as_text()?.trim();
    // Fast path for `#rrggbb`, which avoids the CSS parser.
    if text.len() == 7
        && let Some(Ok(rgb)) = text.strip_prefix('#').map(|digits| u32::from_str_radix(digits, 16))
    {
        let [_, r, g, b] = rgb.to_be_bytes();
        return Some(Color::rgb(r, g, b));
    }
    if text.bytes().all(|byte| byte.is_ascii_hexdigit()) { None } else { text.parse().ok() }
}

/// Returns a colour for each feature, and the legend unless the values are themselves colours.
///
/// The scale and the legend cover the features for which `is_painted` is set. The column is of
/// colours, or of numbers, if most of their values are; otherwise it is of categories.
pub(crate) fn map_column_to_colors(
    column: &Column,
    is_painted: &[bool],
) -> (Vec<Color>, Option<Legend>) {
    let values = column.iter().filter(|(_, value)| !matches!(value, Value::Null | Value::Text("")));
    // With nothing painted, the scale still suits the features in case they are shown later.
    let paints_any = is_painted.contains(&true);
    let is_in_scale = |feature: usize| is_painted[feature] || !paints_any;
    let value_count = values.clone().filter(|&(feature, _)| is_in_scale(feature)).count();
    let mut colors = vec![MISSING_VALUE_COLOR; is_painted.len()];
    let mut color_count = 0;
    for (feature, value) in values.clone() {
        if let Some(color) = parse_color(value) {
            colors[feature] = color;
            color_count += usize::from(is_in_scale(feature));
        }
    }
    if color_count * 2 > value_count {
        return (colors, None);
    }
    colors.fill(MISSING_VALUE_COLOR);
    let numbers = values.clone().filter_map(|(feature, value)| Some((feature, value.to_number()?)));
    let scale_numbers =
        numbers.clone().filter(|&(feature, _)| is_in_scale(feature)).map(|(_, number)| number);
    let (number_count, min, max) =
        scale_numbers.clone().fold((0, f64::MAX, f64::MIN), |(count, min, max), number| {
            (count + 1, number.min(min), number.max(max))
        });
    // A ramp with equal ends would show colours that no feature has.
    let (scale, colored_count, zero) = if number_count * 2 > value_count && min < max {
        let positive = scale_numbers.filter(|&number| number > 0.0);
        let small_value_count = positive.clone().filter(|&number| number < max / 20.0).count();
        // A linear scale would give most features the same colour.
        let is_logarithmic = min >= 0.0 && small_value_count * 2 > number_count;
        let zero = (is_logarithmic && min == 0.0).then_some(RAMP[0]);
        let min = if is_logarithmic { positive.fold(max, f64::min) } else { min };
        let scaled = |number: f64| if is_logarithmic { number.ln() } else { number / 2.0 };
        for (feature, number) in numbers {
            let fraction =
                (scaled(number.clamp(min, max)) - scaled(min)) / (scaled(max) - scaled(min));
            let position = fraction * (RAMP.len() - 1) as f64;
            let stop_index = (position as usize).min(RAMP.len() - 2);
            colors[feature] =
                RAMP[stop_index].lerp(RAMP[stop_index + 1], (position - stop_index as f64) as f32);
        }
        (ColorScale::Ramp { min, max, colors: RAMP.to_vec(), is_logarithmic }, number_count, zero)
    } else {
        (color_categories(values, is_in_scale, &mut colors), value_count, None)
    };
    let missing = (colored_count
        < (0..colors.len()).filter(|&feature| is_in_scale(feature)).count())
    .then_some(MISSING_VALUE_COLOR);
    (colors, Some(Legend { property: column.name().to_owned(), scale, missing, zero }))
}

/// Gives each distinct value its own entry in `colors`, and returns those of features in the scale.
fn color_categories<'a>(
    values: impl Iterator<Item = (usize, Value<'a>)>,
    is_in_scale: impl Fn(usize) -> bool,
    colors: &mut [Color],
) -> ColorScale {
    let mut categories = HashMap::<_, (usize, Vec<usize>)>::new();
    for (feature, value) in values {
        let (count, features) = categories.entry(value.to_label()).or_default();
        *count += usize::from(is_in_scale(feature));
        features.push(feature);
    }
    let mut categories = Vec::from_iter(categories);
    categories
        .sort_unstable_by_key(|(_, (count, features))| (std::cmp::Reverse(*count), features[0]));
    let mut rows = Vec::new();
    for ((label, (count, features)), color) in
        categories.into_iter().zip(generate_category_colors())
    {
        features.into_iter().for_each(|feature| colors[feature] = color);
        rows.extend((count > 0).then(|| (label.into_owned(), color)));
    }
    ColorScale::Categories(rows)
}

/// Returns an endless sequence of colours for categories, the most common category first.
///
/// No colour resembles one of the first [`LISTED_CATEGORY_COUNT`] or [`MISSING_VALUE_COLOR`], so a
/// category that the legend omits is not mistaken for one that it lists. The first
/// [`UNIQUE_CATEGORY_COUNT`] colours are unique.
fn generate_category_colors() -> impl Iterator<Item = Color> {
    // The first colour is reserved for the outlines of the first layer.
    let mut reserved = vec![MISSING_VALUE_COLOR, PALETTE[0]];
    let mut used = HashSet::new();
    // An odd multiplier visits every 24-bit colour once, and consecutive ones are far apart.
    let scattered = (1u32..).map(|index| {
        let [_, r, g, b] = index.wrapping_mul(0x9E_3779).to_be_bytes();
        Color::rgb(r, g, b)
    });
    let candidates = (1..GENERATED_HUE_COUNT).map(get_palette_color).chain(scattered);
    candidates.filter(move |color| {
        let is_similar = |other: &Color| {
            let differences = color
                .to_array()
                .into_iter()
                .zip(other.to_array())
                .map(|(a, b)| u32::from(a.abs_diff(b)));
            differences.map(|difference| difference * difference).sum::<u32>()
                < MIN_COLOR_DISTANCE.pow(2)
        };
        let is_accepted = !reserved.iter().any(is_similar)
            && (used.len() >= UNIQUE_CATEGORY_COUNT || used.insert(color.to_array()));
        if is_accepted && used.len() <= LISTED_CATEGORY_COUNT {
            reserved.push(*color);
        }
        is_accepted
    })
}
