//! Type inference and parsing for CSV cells.

use std::borrow::Cow;

use crate::{
    GeometryKind, Value,
    error::{Result, VectorError},
    exact_decimal,
    message::quote_text,
    table::FeatureTable,
    wkb, wkt,
};

/// In a column of floats, integers from this magnitude on stay integers, since `f64` may round them.
const MIN_EXACT_INTEGER: f64 = 1e15;

/// The inferred type of a column. Variants are ordered from narrowest to widest.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum ColumnType {
    Empty,
    Bool,
    Integer,
    /// Digits around an `E`, such as `1E5`: text, unless the column also has a [`Float`](Self::Float).
    Code,
    Float,
    Text,
}

/// The number format of a file.
#[derive(Clone, Copy)]
pub(super) struct NumberFormat {
    /// The decimal separator.
    pub(super) decimal: char,
    /// Whether `decimal` is known. Only then is the other of `.` and `,` a thousands separator.
    pub(super) is_decimal_known: bool,
}

impl NumberFormat {
    /// Removes the thousands separators from `cell` if it is a number. Other text is unchanged.
    fn remove_grouping(self, cell: &str) -> Cow<'_, str> {
        let group_separator = if self.decimal == '.' { ',' } else { '.' };
        let is_separator = |character| {
            matches!(character, ' ' | '\u{a0}' | '\u{202f}' | '\'')
                || self.is_decimal_known && character == group_separator
        };
        let integer_part =
            cell.trim_start_matches('-').split(self.decimal).next().unwrap_or_default();
        let Some((first, rest)) = integer_part.split_once(is_separator) else { return cell.into() };
        let is_group =
            |group: &str| group.len() <= 3 && group.bytes().all(|byte| byte.is_ascii_digit());
        let is_grouped = is_group(first)
            && !first.is_empty()
            && !first.starts_with('0')
            && rest.split(is_separator).all(|group| group.len() == 3 && is_group(group));
        if is_grouped { cell.replace(is_separator, "").into() } else { cell.into() }
    }
}

impl ColumnType {
    /// Returns the narrowest type that holds both the values of `self` and `cell`.
    pub(super) fn widen(self, cell: &str, number_format: NumberFormat) -> Self {
        if self == Self::Text || is_missing(cell) {
            return self;
        }
        let cell = &*number_format.remove_grouping(cell);
        let digits = cell.trim_start_matches('-').as_bytes();
        let cell_type = match digits {
            _ if cell.eq_ignore_ascii_case("true") || cell.eq_ignore_ascii_case("false") => {
                Self::Bool
            }
            // Postal codes and telephone numbers would lose their first character.
            [b'0', b'0'..=b'9', ..] | [b'+', ..] => Self::Text,
            _ if digits.iter().all(u8::is_ascii_digit) => {
                if cell.parse::<i64>().is_ok() {
                    Self::Integer
                } else {
                    Self::Text
                }
            }
            _ if is_code(cell) => Self::Code,
            _ if parse_number(cell, number_format.decimal).is_some() => Self::Float,
            _ => Self::Text,
        };
        match (self, cell_type) {
            (Self::Bool, Self::Integer | Self::Code | Self::Float)
            | (Self::Integer | Self::Code | Self::Float, Self::Bool) => Self::Text,
            _ if cell_type > self => cell_type,
            _ => self,
        }
    }

    /// Converts `cell` to this type. `scratch` holds the text of a number that `f64` would round.
    pub(super) fn parse_cell<'a>(
        self,
        cell: &'a str,
        number_format: NumberFormat,
        scratch: &'a mut String,
    ) -> Value<'a> {
        let value = match self {
            Self::Text | Self::Code | Self::Empty => {
                (!cell.is_empty()).then_some(Value::Text(cell))
            }
            Self::Bool => {
                (!is_missing(cell)).then(|| Value::Bool(cell.eq_ignore_ascii_case("true")))
            }
            Self::Integer => number_format.remove_grouping(cell).parse().ok().map(Value::Integer),
            Self::Float if is_missing(cell) => None,
            Self::Float => Some(parse_float_cell(cell, number_format, scratch)),
        };
        value.unwrap_or(Value::Null)
    }
}

/// Returns whether `cell` is digits, `E` and digits. Programs that write a number in scientific
/// notation add a decimal separator or sign the exponent.
fn is_code(cell: &str) -> bool {
    let is_digits = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    cell.split_once(['e', 'E']).is_some_and(|(left, right)| is_digits(left) && is_digits(right))
}

/// Converts a cell of a [`Type::Float`] column without rounding it.
fn parse_float_cell<'a>(
    cell: &'a str,
    number_format: NumberFormat,
    scratch: &'a mut String,
) -> Value<'a> {
    let text = number_format.remove_grouping(cell);
    let Some(nearest) = parse_number(&text, number_format.decimal) else {
        return Value::Text(cell);
    };
    if nearest.abs() >= MIN_EXACT_INTEGER
        && let Ok(integer) = text.parse()
    {
        Value::Integer(integer)
    } else if exact_decimal::exceeds_f64(text.as_bytes(), nearest) {
        *scratch = text.replace(number_format.decimal, ".");
        Value::Json(scratch)
    } else {
        Value::Float(nearest)
    }
}

pub(super) fn is_missing(cell: &str) -> bool {
    ["", "-", "NA", "N/A", "#N/A", "NaN", "null", "None", "\\N"]
        .iter()
        .any(|placeholder| placeholder.eq_ignore_ascii_case(cell))
}

fn parse_number(cell: &str, decimal: char) -> Option<f64> {
    let number: f64 = match decimal {
        '.' => fast_float2::parse(cell).ok()?,
        _ if cell.contains('.') => return None,
        _ => fast_float2::parse(cell.replace(decimal, ".")).ok()?,
    };
    number.is_finite().then_some(number)
}

/// Parses a longitude (if `is_x`) or a latitude, with either decimal separator or in the form
/// `45°30'15" N`. Returns `None` for a missing value.
pub(super) fn parse_coordinate(cell: &str, is_x: bool) -> Result<Option<f64>> {
    if let Some(number) = parse_number(cell, '.') {
        return Ok(Some(number));
    }
    if is_missing(cell) {
        return Ok(None);
    }
    let parse_degrees = || {
        // Spreadsheets prefix an apostrophe to a number that is stored as text.
        let text = cell.trim_start_matches('\'').replace('−', "-").replace(',', ".").to_uppercase();
        let [positive, negative] = if is_x { ['E', 'W'] } else { ['N', 'S'] };
        let without_hemisphere = text.trim_matches([positive, negative, ' ']);
        let unsigned = without_hemisphere.trim_prefix(['-', '+']);
        let has_angle_symbols =
            unsigned.contains(['°', 'º', ':']) || without_hemisphere.len() < text.len();
        let terms = unsigned
            .split(['°', 'º', '\'', '′', '’', '"', '″', '”', ':', ' '])
            .filter(|term| !term.is_empty());
        let terms: Vec<f64> = terms.map(|term| parse_number(term, '.')).collect::<Option<_>>()?;
        let is_sexagesimal = has_angle_symbols
            && terms.len() <= 3
            && terms.iter().skip(1).all(|term| (0.0..=60.0).contains(term));
        let magnitude = terms
            .iter()
            .rev()
            .copied()
            .reduce(|smaller, term| term + smaller / 60.0)
            .filter(|_| terms.len() == 1 || is_sexagesimal)?;
        Some(if without_hemisphere.starts_with('-') || text.contains(negative) {
            -magnitude
        } else {
            magnitude
        })
    };
    let axis = if is_x { "longitude" } else { "latitude" };
    parse_degrees()
        .map(Some)
        .ok_or_else(|| VectorError::malformed(format_args!("{} is not a {axis}", quote_text(cell))))
}

pub(super) fn is_geometry(cell: &str) -> bool {
    let upper = cell.trim().chars().take(24).collect::<String>().to_ascii_uppercase();
    let is_wkt = |kind: &GeometryKind| {
        upper.strip_prefix(&kind.name().to_ascii_uppercase()).is_some_and(|rest| !rest.is_empty())
    };
    upper.starts_with("SRID=")
        || GeometryKind::ALL.iter().any(is_wkt)
        || decode_hex_wkb(cell.trim()).is_some()
}

/// Decodes hexadecimal WKB, as PostGIS exports it.
fn decode_hex_wkb(cell: &str) -> Option<Vec<u8>> {
    let pairs = (cell.len() >= 18 && cell.starts_with('0')).then(|| cell.as_bytes().chunks(2))?;
    pairs.map(|pair| u8::from_str_radix(str::from_utf8(pair).ok()?, 16).ok()).collect()
}

/// Adds the WKT or WKB geometry in `cell` to `table`. Returns `false` for a missing value.
pub(super) fn read_geometry(cell: &str, table: &mut FeatureTable) -> Result<bool> {
    match decode_hex_wkb(cell) {
        _ if is_missing(cell) => return Ok(false),
        Some(bytes) => wkb::read(&bytes, table)?,
        None => wkt::read(cell, table)?,
    }
    Ok(true)
}
