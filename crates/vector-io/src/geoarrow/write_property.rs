//! Encodes a property as an Arrow array, in a type that holds all its values exactly.

use std::io::Write;

use super::{
    EXTENSION_METADATA, EXTENSION_NAME, JSON_EXTENSION, tag,
    write::{encode_little_endian, encode_variable_length},
    write_ipc::{DECIMAL_PRECISION, OutputArray, pack_bits},
};
use crate::{Column, Value, error::Result, exact_decimal::ExactDecimal, properties::TypeTag};

/// The types to try, in order of preference. JSON text holds any value.
const CANDIDATE_TAGS: [TypeTag; 5] =
    [TypeTag::Text, TypeTag::Bool, TypeTag::Integer, TypeTag::Float, TypeTag::Decimal];

/// Encodes `column` as `row_count` values: in its declared type if they fit that, and otherwise in
/// the first of [`CANDIDATE_TAGS`] that they fit.
pub(super) fn encode_column(column: &Column, row_count: usize) -> Result<OutputArray<'static>> {
    let mut values = vec![Value::Null; row_count];
    column.iter_exact().for_each(|(row, value)| values[row] = value);
    let mut tags = column.declared_tag.into_iter().chain(CANDIDATE_TAGS);
    let node =
        tags.find_map(|tag| try_encode(&values, tag)).unwrap_or_else(|| encode_json(&values))?;
    let validity = Some(values.iter().map(|&value| value != Value::Null).collect());
    Ok(OutputArray { name: column.name().to_owned(), validity, length: row_count, ..node })
}

/// Returns `None` if a value does not fit the type `tag`.
fn try_encode(values: &[Value<'_>], tag: TypeTag) -> Option<Result<OutputArray<'static>>> {
    let create_node =
        |tag, data| OutputArray { tag, buffers: vec![data], ..OutputArray::default() };
    Some(Ok(match tag {
        TypeTag::Text => {
            let texts = convert_all(values, Value::as_text)?;
            let append =
                |row: usize, bytes: &mut Vec<u8>| Ok(bytes.write_all(texts[row].as_bytes())?);
            return Some(encode_variable_length(tag::UTF8, values.len(), append));
        }
        TypeTag::Bool => {
            let to_flag = |value| if let Value::Bool(flag) = value { Some(flag) } else { None };
            create_node(tag::BOOL, pack_bits(&convert_all(values, to_flag)?).into())
        }
        TypeTag::Integer => {
            let to_integer =
                |value| if let Value::Integer(number) = value { Some(number) } else { None };
            create_node(
                tag::INT,
                encode_little_endian(convert_all(values, to_integer)?, i64::to_le_bytes),
            )
        }
        TypeTag::Float => create_node(
            tag::FLOAT,
            encode_little_endian(convert_all(values, to_float)?, f64::to_le_bytes),
        ),
        TypeTag::Decimal => {
            let decimals = convert_all(values, |value| to_decimal(value).map(Some))?;
            let scale = decimals.iter().flatten().map(ExactDecimal::get_scale).max().unwrap_or(0);
            let to_scaled = |decimal: &Option<ExactDecimal>| {
                let scaled =
                    decimal.as_ref().map_or(Some(0), |decimal| decimal.to_scaled_integer(scale))?;
                let fits = scale <= DECIMAL_PRECISION.into()
                    && scaled.unsigned_abs() < 10u128.pow(DECIMAL_PRECISION);
                fits.then_some(scaled)
            };
            let scaled: Vec<_> = decimals.iter().map(to_scaled).collect::<Option<_>>()?;
            OutputArray {
                scale: scale as i32,
                ..create_node(tag::DECIMAL, encode_little_endian(scaled, i128::to_le_bytes))
            }
        }
        TypeTag::Json | TypeTag::Null => return Some(encode_json(values)),
    }))
}

fn encode_json(values: &[Value<'_>]) -> Result<OutputArray<'static>> {
    let metadata =
        vec![(EXTENSION_NAME, JSON_EXTENSION.into()), (EXTENSION_METADATA, String::new())];
    Ok(OutputArray {
        metadata,
        ..encode_variable_length(tag::UTF8, values.len(), |row, bytes| {
            values[row].write_json(bytes)
        })?
    })
}

/// Converts each value, and null to the default. Returns `None` if `convert` rejects a value.
fn convert_all<'a, T: Default>(
    values: &[Value<'a>],
    convert: impl Fn(Value<'a>) -> Option<T>,
) -> Option<Vec<T>> {
    let mut converted = Vec::with_capacity(values.len());
    for &value in values {
        converted.push(if matches!(value, Value::Null) { T::default() } else { convert(value)? });
    }
    Some(converted)
}

/// Returns `None` if `value` is not a number, or if `f64` would round it.
fn to_float(value: Value<'_>) -> Option<f64> {
    match value {
        Value::Float(number) => Some(number),
        Value::Integer(number) if number.unsigned_abs() <= 1 << 53 => Some(number as f64),
        Value::Json(text) if text.contains(['.', 'e', 'E']) => {
            let nearest = value.to_number()?;
            ExactDecimal::parse(text)?.is_printed_form_of(nearest).then_some(nearest)
        }
        _ => None,
    }
}

/// Returns `None` if `value` is not a finite number.
fn to_decimal(value: Value<'_>) -> Option<ExactDecimal> {
    let is_number = matches!(value, Value::Integer(_) | Value::Float(_) | Value::Json(_));
    is_number.then(|| ExactDecimal::parse(&value.to_label()))?
}
