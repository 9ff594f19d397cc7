//! The value of one property.

use std::borrow::Cow;

use super::json_text;
use crate::error::{Result, VectorError};

/// One property's value, with the type that the file gave it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value<'a> {
    /// An explicit null.
    Null,
    /// A boolean.
    Bool(bool),
    /// An integer that fits in 64 bits.
    Integer(i64),
    /// Any other number. If the file gives more digits than an `f64` holds, this is the nearest
    /// `f64`, and writing the dataset keeps all the digits.
    Float(f64),
    /// Text. Dates and times are ISO 8601 text, and binary data is hexadecimal text.
    Text(&'a str),
    /// An array, an object or an integer wider than 64 bits, as JSON text.
    Json(&'a str),
}

impl<'a> Value<'a> {
    /// Returns the value as a finite number, parsing it if it is text. Otherwise returns `None`.
    pub fn to_number(self) -> Option<f64> {
        let number = match self {
            Self::Integer(number) => number as f64,
            Self::Float(number) => number,
            Self::Text(text) | Self::Json(text) => text.trim().parse().ok()?,
            Self::Null | Self::Bool(_) => return None,
        };
        number.is_finite().then_some(number)
    }

    /// Converts an integer. If `number` does not fit in `i64`, its text is stored in `digits`.
    pub(crate) fn from_i128(number: i128, digits: &'a mut String) -> Self {
        i64::try_from(number).map(Self::Integer).unwrap_or_else(|_| {
            *digits = number.to_string();
            Self::Json(digits)
        })
    }

    /// Parses a decimal number. One with more digits than an `f64` holds is returned as its text,
    /// which [`Column::set`](super::Column::set) stores exactly.
    #[cfg(any(feature = "gpx", feature = "kml", feature = "shapefile"))]
    pub(crate) fn parse_decimal(text: &'a str) -> Option<Self> {
        let nearest = text.parse().ok()?;
        let is_long = crate::exact_decimal::exceeds_f64(text.as_bytes(), nearest);
        Some(if is_long { Self::Json(text) } else { Self::Float(nearest) })
    }

    /// Widens `number` through its shortest decimal form, so that 0.1 does not become
    /// 0.10000000149.
    pub(crate) fn from_f32(number: f32) -> Self {
        Self::Float(number.to_string().parse().unwrap_or(number.into()))
    }

    /// Returns the string of a [`Text`](Self::Text) value, and `None` for other variants.
    pub fn as_text(self) -> Option<&'a str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    /// Formats the value for display: text has no quotes, and null is the empty string.
    pub fn to_label(self) -> Cow<'a, str> {
        match self {
            Self::Null => "".into(),
            Self::Bool(value) => value.to_string().into(),
            Self::Integer(value) => value.to_string().into(),
            Self::Float(value) => value.to_string().into(),
            Self::Text(text) | Self::Json(text) => text.into(),
        }
    }

    /// Converts the value to JSON. NaN and infinities become null, because JSON has neither.
    pub fn to_json(self) -> serde_json::Value {
        match self {
            Self::Null => serde_json::Value::Null,
            Self::Bool(value) => value.into(),
            Self::Integer(value) => value.into(),
            Self::Float(value) => value.into(),
            Self::Text(text) => text.into(),
            Self::Json(json) => serde_json::from_str(json).unwrap_or_else(|_| json.into()),
        }
    }

    /// Returns whether the value is or contains a NaN or an infinity, which JSON cannot represent.
    pub(crate) fn contains_non_finite(self) -> bool {
        match self {
            Self::Float(number) => !number.is_finite(),
            Self::Json(json) => json_text::contains_non_finite(json),
            _ => false,
        }
    }

    /// Appends the value to `output` as JSON, with every digit of a [`Json`](Self::Json) value.
    pub(crate) fn write_json(self, output: &mut Vec<u8>) -> Result<()> {
        match self {
            Self::Text(text) => serde_json::to_writer(output, text),
            Self::Json(json) => {
                json_text::write_compact(json, output);
                Ok(())
            }
            _ => serde_json::to_writer(output, &self.to_json()),
        }
        .map_err(VectorError::malformed)
    }
}

/// Encodes `bytes` as upper-case hexadecimal, the representation of binary properties.
pub(crate) fn encode_hex(bytes: &[u8]) -> String {
    let digits = bytes.iter().flat_map(|byte| [byte >> 4, byte & 15]);
    digits.map(|digit| char::from(b"0123456789ABCDEF"[usize::from(digit)])).collect()
}
