//! Converts Arrow values to property values.

use std::{collections::HashMap, io::Write};

use jiff::{SignedDuration, civil::date};

use super::{
    array::{Array, DecodedSize, corrupt_column_error, get_bit},
    schema::{LogicalType, Type},
};
use crate::{
    Column, Value,
    error::{Result, VectorError},
    exact_decimal::ExactDecimal,
    json::JsonCursor,
    limits,
    message::quote_text,
    properties::{TypeTag, encode_hex},
};

/// The size in bytes of a stored value, excluding its text.
const CELL_BYTES: usize = 9;

#[derive(Default)]
pub(super) struct ValueDecoder<'a> {
    /// The dictionary arrays by ID. Later arrays are deltas that extend earlier ones.
    pub(super) dictionaries: HashMap<usize, Vec<Array<'a>>>,
}

impl ValueDecoder<'_> {
    /// Appends the values of `array` to `column`, starting at `first_feature`.
    pub(super) fn append(
        &self,
        array: &Array<'_>,
        column: &mut Column,
        first_feature: usize,
        decoded_size: &mut DecodedSize,
    ) -> Result<()> {
        decoded_size.add(array.length.saturating_mul(CELL_BYTES))?;
        let filter_valid = |(index, cell)| array.is_valid(index).then_some(cell);
        let numbers = || {
            array.data.as_chunks().0[..array.length]
                .iter()
                .map(|bytes| u64::from_le_bytes(*bytes))
                .enumerate()
                .map(filter_valid)
        };
        match array.kind {
            _ if array.dictionary.is_some() || array.field.is_json() => {}
            Type::Fixed { width: 8, logical_type: LogicalType::Signed } => {
                return column.extend(first_feature, TypeTag::Integer, "", numbers());
            }
            Type::Fixed { width: 8, logical_type: LogicalType::Float } => {
                return column.extend(first_feature, TypeTag::Float, "", numbers());
            }
            Type::Bytes { is_text: true, .. } => {
                let text = str::from_utf8(&array.data[..array.offsets[array.length] as usize]).ok();
                if let Some(text) = text.filter(|text| {
                    text.is_ascii()
                        || array
                            .offsets
                            .iter()
                            .all(|&offset| text.is_char_boundary(offset as usize))
                }) {
                    let ranges = array
                        .offsets
                        .windows(2)
                        .map(|ends| u64::from(ends[0]) << 32 | u64::from(ends[1]));
                    return column.extend(
                        first_feature,
                        TypeTag::Text,
                        text,
                        ranges.enumerate().map(filter_valid),
                    );
                }
            }
            _ => {}
        }
        let mut scratch = String::new();
        (0..array.length).try_for_each(|index| {
            column.set(
                first_feature + index,
                self.decode_value(array, index, &mut scratch, decoded_size, 1)?,
            )
        })
    }

    fn decode_value<'v>(
        &'v self,
        array: &'v Array<'v>,
        index: usize,
        scratch: &'v mut String,
        decoded_size: &mut DecodedSize,
        depth: usize,
    ) -> Result<Value<'v>> {
        limits::check_nesting(depth)?;
        if !array.is_valid(index) {
            return Ok(Value::Null);
        }
        if let Some(id) = array.dictionary {
            let mut value_index = usize::try_from(decode_integer(array.get_bytes(index)?, false))
                .unwrap_or(usize::MAX);
            for values in self.dictionaries.get(&id).into_iter().flatten() {
                match value_index.checked_sub(values.length) {
                    Some(rest) => value_index = rest,
                    None => {
                        return self.decode_value(
                            values,
                            value_index,
                            scratch,
                            decoded_size,
                            depth + 1,
                        );
                    }
                }
            }
            return Err(corrupt_column_error(array.field));
        }
        let mut json = Vec::new();
        let mut append_child = |json: &mut Vec<u8>, child: &'v Array<'v>, index| {
            decoded_size.add(size_of::<Value<'_>>() + child.field.name.len())?;
            if json.len() > 1 {
                json.push(b',');
            }
            if array.kind == Type::Struct {
                Value::Text(child.field.name).write_json(json)?;
                json.push(b':');
            }
            match self.decode_value(child, index, &mut String::new(), decoded_size, depth + 1)? {
                // Stored as the GeoJSON reader does, so that writers warn of replacing it with
                // null.
                Value::Float(number) if !number.is_finite() => Ok(write!(json, "{number}")?),
                Value::Json(text) => Ok(json.write_all(text.as_bytes())?),
                value => value.write_json(json),
            }
        };
        match array.kind {
            Type::Null => return Ok(Value::Null),
            Type::Bool => return Ok(Value::Bool(get_bit(&array.data, index))),
            Type::List { .. } | Type::FixedList(_) => {
                json.push(b'[');
                for index in array.get_range(index) {
                    append_child(&mut json, &array.children[0], index)?;
                }
                json.push(b']');
            }
            Type::Struct => {
                json.push(b'{');
                for child in &array.children {
                    append_child(&mut json, child, index)?;
                }
                json.push(b'}');
            }
            Type::Fixed { logical_type, .. } => {
                return decode_fixed_width(array.get_bytes(index)?, logical_type, scratch)
                    .ok_or_else(|| {
                        let name = quote_text(array.field.name);
                        VectorError::unsupported(format_args!(
                            "the column {name} has a time past the year 9999"
                        ))
                    });
            }
            Type::Union { .. } => {
                let (child, value_index) =
                    array.resolve_union(index).ok_or_else(|| corrupt_column_error(array.field))?;
                return self.decode_value(
                    &array.children[child],
                    value_index,
                    scratch,
                    decoded_size,
                    depth + 1,
                );
            }
            Type::Bytes { is_text, .. } | Type::Views { is_text } => {
                let bytes = array.get_bytes(index)?;
                decoded_size.add(bytes.len())?;
                if !is_text {
                    *scratch = encode_hex(bytes);
                    return Ok(Value::Text(scratch));
                }
                let text = str::from_utf8(bytes).map_err(|_| corrupt_column_error(array.field))?;
                return Ok(if array.field.is_json() {
                    parse_json_value(text, scratch)
                } else {
                    Value::Text(text)
                });
            }
        }
        *scratch = String::from_utf8(json).map_err(VectorError::malformed)?;
        Ok(Value::Json(scratch))
    }
}

/// Parses `text` as a JSON value. Invalid JSON is returned as text.
fn parse_json_value<'v>(text: &'v str, scratch: &'v mut String) -> Value<'v> {
    // The trailing space terminates a number, which would otherwise be reported as truncated.
    let padded = format!("{text} ");
    let mut json = JsonCursor { text: padded.as_bytes(), offset: 0 };
    let value = json.read_value(|value| {
        Ok(match value {
            Value::Null => Value::Null,
            Value::Bool(value) => Value::Bool(value),
            Value::Integer(value) => Value::Integer(value),
            Value::Float(value) => Value::Float(value),
            Value::Json(_) => Value::Json(text.trim_matches(|character| character <= ' ')),
            Value::Text(inner) => {
                inner.clone_into(scratch);
                Value::Text(scratch)
            }
        })
    });
    json.peek();
    value.ok().filter(|_| json.offset == padded.len()).unwrap_or(Value::Text(text))
}

fn decode_integer(bytes: &[u8], is_signed: bool) -> i128 {
    let mut wide = [if is_signed && bytes[bytes.len() - 1] >= 0x80 { 0xff } else { 0 }; 16];
    wide[..bytes.len()].copy_from_slice(bytes);
    i128::from_le_bytes(wide)
}

/// Decodes a fixed-width value. Returns `None` if it is out of range.
fn decode_fixed_width<'v>(
    bytes: &[u8],
    logical_type: LogicalType,
    scratch: &'v mut String,
) -> Option<Value<'v>> {
    let count = || decode_integer(bytes, true);
    let to_duration =
        |unit_nanos: i64| SignedDuration::try_from_nanos_i128(count() * i128::from(unit_nanos));
    let to_datetime =
        |unit_nanos| date(1970, 1, 1).at(0, 0, 0, 0).checked_add(to_duration(unit_nanos)?).ok();
    *scratch = match logical_type {
        LogicalType::Signed | LogicalType::Decimal { scale: 0 } => {
            return Some(Value::from_i128(count(), scratch));
        }
        LogicalType::Unsigned => {
            return Some(Value::from_i128(decode_integer(bytes, false), scratch));
        }
        LogicalType::Float if bytes.len() == 4 => {
            return Some(Value::from_f32(f32::from_le_bytes(bytes.try_into().ok()?)));
        }
        LogicalType::Float => {
            return Some(Value::Float(f64::from_le_bytes(bytes.try_into().ok()?)));
        }
        LogicalType::Decimal { scale } => {
            *scratch = ExactDecimal::parse(&format!("{}e{}", count(), scale.saturating_neg()))?
                .to_string();
            return Some(Value::Json(scratch));
        }
        LogicalType::Binary => encode_hex(bytes),
        LogicalType::Date(unit_nanos) => to_datetime(unit_nanos)?.date().to_string(),
        LogicalType::Time(unit_nanos) => to_datetime(unit_nanos)?.time().to_string(),
        LogicalType::Timestamp { unit_nanos, is_utc } => {
            format!("{}{}", to_datetime(unit_nanos)?, if is_utc { "Z" } else { "" })
        }
        LogicalType::Duration(unit_nanos) => to_duration(unit_nanos)?.to_string(),
    };
    Some(Value::Text(scratch))
}
