//! The dBASE table that holds a Shapefile's properties.

use encoding_rs::Encoding;

use crate::{
    Value,
    bytes::ByteCursor,
    error::{Result, VectorError},
    message::quote_text,
    properties::deduplicate_names,
    read_context::ReadContext,
    table::FeatureTable,
    text,
};

/// Reads the properties of `shape_count` records into `table`. Returns the indices of the records
/// that are marked as deleted.
pub(super) fn read(
    dbf: &[u8],
    cpg: Option<&[u8]>,
    shape_count: usize,
    table: &mut FeatureTable,
    context: &mut ReadContext<'_>,
) -> Result<Vec<usize>> {
    let truncated_error = |_| VectorError::malformed("the .dbf is truncated or corrupt");
    let mut file = ByteCursor(dbf);
    let header: [u8; 32] = file.read_array().map_err(truncated_error)?;
    let record_count = ByteCursor(&header[4..]).read_count()?;
    let [header_length, record_length] =
        [8, 10].map(|offset| usize::from(u16::from_le_bytes([header[offset], header[offset + 1]])));
    let descriptors =
        file.take(header_length.saturating_sub(32)).map_err(truncated_error)?.as_chunks::<32>().0;
    let fields: Vec<_> = descriptors.iter().take_while(|field| field[0] != b'\r').collect();
    let records = file.take(record_count.saturating_mul(record_length)).map_err(truncated_error)?;
    if record_count != shape_count {
        return Err(VectorError::malformed(format_args!(
            "the .shp has {shape_count} shapes but the .dbf has {record_count} records"
        )));
    }
    if fields.iter().map(|field| usize::from(field[16])).sum::<usize>() >= record_length
        || fields.iter().any(|field| field[16] == 0)
    {
        return Err(VectorError::malformed("the .dbf's fields do not fit its records"));
    }
    let encoding = text::detect_encoding(
        records,
        cpg.and_then(parse_cpg_encoding).or_else(|| get_driver_encoding(header[29])),
        context,
    )?;
    let name = |field: &&[u8; 32]| {
        text::decode(
            field[..11].split(|&byte| byte == 0).next().unwrap_or_default(),
            encoding,
            context,
        )
        .trim()
        .to_owned()
    };
    let names = deduplicate_names(fields.iter().map(name));
    let mut deleted = Vec::new();
    for (index, record) in records.chunks_exact(record_length).enumerate() {
        if record[0] == b'*' {
            deleted.push(index);
            continue;
        }
        let mut cells = ByteCursor(&record[1..]);
        for (field, name) in fields.iter().zip(&names) {
            let cell = cells.take(field[16].into())?;
            // A memo cell is only a reference into another file.
            if matches!(field[11], b'M' | b'B' | b'G' | b'P') {
                table.record_skipped(format_args!("the memo field {}", quote_text(name)));
                continue;
            }
            if matches!(field[11], b'I' | b'O' | b'T' | b'Y' | b'+' | b'@') && cell.len() <= 8 {
                table.record_skipped(format_args!("the binary field {}", quote_text(name)));
                continue;
            }
            let length =
                cell.iter().rposition(|&byte| byte != b' ' && byte != 0).map_or(0, |last| last + 1);
            let text = text::decode(&cell[..length], encoding, context);
            let (date, trimmed) = (&mut String::new(), text.trim_start());
            let value = match field[11] {
                _ if text.is_empty() => Value::Null,
                // Asterisks mark a missing or overflowed number.
                b'N' | b'F' if trimmed.starts_with('*') => Value::Null,
                b'N' | b'F' => parse_number(trimmed, field[17]).unwrap_or(Value::Text(trimmed)),
                b'L' => match trimmed {
                    "T" | "t" | "Y" | "y" | "1" => Value::Bool(true),
                    "F" | "f" | "N" | "n" | "0" => Value::Bool(false),
                    "?" => Value::Null,
                    _ => Value::Text(trimmed),
                },
                b'D' if trimmed == "00000000" => Value::Null,
                b'D' if trimmed.len() == 8 && trimmed.is_ascii() => {
                    *date = format!("{}-{}-{}", &trimmed[..4], &trimmed[4..6], &trimmed[6..]);
                    Value::Text(date)
                }
                _ => Value::Text(&text),
            };
            table.properties.get_or_insert_column(name)?.set(index - deleted.len(), value)?;
        }
    }
    Ok(deleted)
}

/// Parses the cell of a numeric field that declares `decimal_count` decimal places.
fn parse_number(text: &str, decimal_count: u8) -> Option<Value<'_>> {
    if decimal_count == 0
        && let Ok(integer) = text.parse()
    {
        return Some(Value::Integer(integer));
    }
    // Writers pad an `f64` to the field's width with digits that carry no information, so the text
    // is kept only where `f64` would round the integer part or the first decimal places.
    let nearest: f64 = text.parse().ok()?;
    if nearest.abs() < 1e13 { Some(Value::Float(nearest)) } else { Value::parse_decimal(text) }
}

/// Parses a `.cpg` file: an encoding label or a Windows code page number, optionally after "ANSI".
fn parse_cpg_encoding(cpg: &[u8]) -> Option<&'static Encoding> {
    let text = encoding_rs::UTF_8.decode(cpg).0;
    let label = text.split_whitespace().next_back()?;
    let label = match label.trim_start_matches(['C', 'c', 'P', 'p']) {
        "65001" => "utf-8".into(),
        "866" => "ibm866".into(),
        "932" => "shift_jis".into(),
        "936" => "gbk".into(),
        "950" => "big5".into(),
        number if number.starts_with("8859") => {
            format!("iso-8859-{}", number[4..].trim_start_matches(['-', '_']))
        }
        number if number.parse::<u16>().is_ok() => format!("windows-{number}"),
        _ => label.to_owned(),
    };
    Encoding::for_label_no_replacement(label.as_bytes())
}

/// Returns the encoding for the header's language driver ID. 0x57 means the writer's system code
/// page, so it identifies no encoding.
fn get_driver_encoding(driver: u8) -> Option<&'static Encoding> {
    Some(match driver {
        0x03 | 0x58 | 0x59 => encoding_rs::WINDOWS_1252,
        0x13 | 0x7b => encoding_rs::SHIFT_JIS,
        0x26 | 0x65 => encoding_rs::IBM866,
        0x4d | 0x7a => encoding_rs::GBK,
        0x4e | 0x79 => encoding_rs::EUC_KR,
        0x4f | 0x78 => encoding_rs::BIG5,
        0x50 | 0x7c => encoding_rs::WINDOWS_874,
        0xc8 => encoding_rs::WINDOWS_1250,
        0xc9 => encoding_rs::WINDOWS_1251,
        0xca => encoding_rs::WINDOWS_1254,
        0xcb => encoding_rs::WINDOWS_1253,
        0xcc => encoding_rs::WINDOWS_1257,
        _ => return None,
    })
}
