//! Separates data rows from titles, unit rows, totals and repeated headers.

use csv::StringRecord;

use super::{
    cell,
    header::{GeometrySource, Header},
};
use crate::error::{Result, VectorError};

const TOTAL_LABELS: [&str; 10] = [
    "total",
    "totals",
    "totale",
    "totaal",
    "subtotal",
    "grand total",
    "sum",
    "summe",
    "gesamt",
    "suma",
];

const UNITS: [&str; 21] = [
    "°", "dd", "deg", "m", "km", "cm", "mm", "ft", "mi", "m2", "m²", "km2", "km²", "ha", "kg", "s",
    "m/s", "km/h", "°c", "%", "utc",
];

/// The rows that were skipped as non-data, for warnings. `units` and `totals` are byte offsets.
#[derive(Default)]
pub(super) struct SkippedRows {
    pub(super) units: Option<usize>,
    pub(super) totals: Vec<usize>,
    /// The number of rows with text above the header.
    pub(super) title_count: usize,
}

pub(super) fn create_reader(text: &[u8], delimiter: u8) -> csv::Reader<&[u8]> {
    csv::ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .from_reader(text)
}

/// Calls `visit` for each data row, and adds the line number to any error.
pub(super) fn for_each_data_row(
    text: &str,
    header: &Header,
    mut visit: impl FnMut(&StringRecord) -> Result<()>,
) -> Result<SkippedRows> {
    let (mut skipped, mut has_data) = (SkippedRows::default(), false);
    let mut rows = create_reader(text.as_bytes(), header.delimiter);
    let (mut row, mut index, mut start) = (StringRecord::new(), 0, 0);
    while rows.read_record(&mut row).map_err(VectorError::malformed)? {
        (index, start) = (index + 1, get_row_offset(&row));
        let is_repeated_header = || row.iter().map(str::trim).eq(&header.names);
        let is_directive =
            || ["sep=", "```"].iter().any(|prefix| row.as_slice().starts_with(prefix));
        skipped.title_count +=
            usize::from(index < header.row_count && !is_blank(&row) && !is_directive());
        if index <= header.row_count || is_blank(&row) || is_repeated_header() {
            continue;
        }
        // A feature may be named "Total", but its position is not the sum of the other positions.
        let is_last = || text[rows.position().byte() as usize..].trim_start().is_empty();
        let has_position = || {
            has_geometry(&row, header.source)
                && !(is_last() && is_sum_row(&row, &text[..start], header))
        };
        if !has_data && skipped.units.is_none() && is_unit_row(&row, header.source) {
            skipped.units = Some(start);
        } else if has_total_label(&row) && !has_position() {
            skipped.totals.push(start);
        } else {
            has_data = true;
            visit(&row).map_err(|error| error.at_line(find_line_number(text, start)))?;
        }
    }
    // An unclosed quote extends to the end of the input, so an appended row is not parsed as a row.
    let probed = [&text.as_bytes()[start..], b"\nprobe"].concat();
    if create_reader(&probed, header.delimiter).byte_records().count() < 2 {
        return Err(VectorError::malformed("a quote opens in this row and never closes")
            .at_line(find_line_number(text, start)));
    }
    Ok(skipped)
}

/// Returns whether `row` is empty or a Markdown code fence.
pub(super) fn is_blank(row: &StringRecord) -> bool {
    matches!(row.as_slice().trim(), "" | "```")
}

/// Returns whether `row` has units in its coordinate columns, or only units and dashes.
pub(super) fn is_unit_row(row: &StringRecord, source: GeometrySource) -> bool {
    let is_unit = |text: &str| {
        let text = text.trim().to_lowercase();
        let is_bracketed = text.starts_with(['(', '[']) && text.ends_with([')', ']']);
        UNITS.contains(&&*text)
            || text.starts_with("degree")
            || is_bracketed
                && !text[1..]
                    .starts_with(|character: char| character.is_ascii_digit() || character == '-')
    };
    matches!(source, GeometrySource::Axes(axes) if axes.iter().all(|&axis| row.get(axis).is_some_and(is_unit)))
        || row.iter().all(|text| matches!(text.trim(), "" | "-") || is_unit(text))
}

fn has_total_label(row: &StringRecord) -> bool {
    let label = row.iter().map(str::trim).find(|text| !text.is_empty()).unwrap_or_default();
    TOTAL_LABELS.iter().any(|word| {
        label.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word))
            && !label[word.len()..].starts_with(char::is_alphabetic)
    })
}

fn parse_position(row: &StringRecord, [x, y]: [usize; 2]) -> [Option<f64>; 2] {
    [x, y].map(|axis| cell::parse_coordinate(row.get(axis)?.trim(), axis == x).ok()?)
}

fn has_geometry(row: &StringRecord, source: GeometrySource) -> bool {
    match source {
        GeometrySource::Axes(axes) => parse_position(row, axes) != [None; 2],
        GeometrySource::WellKnown(column) => row.get(column).is_some_and(cell::is_geometry),
    }
}

/// Returns whether the coordinates of `row` are the sums of those in `preceding_text`.
fn is_sum_row(row: &StringRecord, preceding_text: &str, header: &Header) -> bool {
    let GeometrySource::Axes(axes) = header.source else { return false };
    let rows = create_reader(preceding_text.as_bytes(), header.delimiter)
        .into_records()
        .skip(header.row_count);
    let parse_or_zero =
        |row: &StringRecord| parse_position(row, axes).map(Option::unwrap_or_default);
    let (mut remainder, mut count) = (parse_or_zero(row), 0);
    for [x, y] in rows.flatten().map(|row| parse_or_zero(&row)) {
        (remainder, count) = ([remainder[0] - x, remainder[1] - y], count + 1);
    }
    count > 1 && remainder.iter().all(|remainder| remainder.abs() < 1e-4)
}

/// Returns the byte offset of `row` in the input.
pub(super) fn get_row_offset(row: &StringRecord) -> usize {
    row.position().map_or(0, |position| position.byte() as usize)
}

/// Returns the 1-based line number of byte offset `start`, after skipping any line breaks there.
pub(super) fn find_line_number(text: &str, start: usize) -> u64 {
    let start = text.len() - text[start..].trim_start_matches(['\r', '\n']).len();
    let terminator = if text.contains('\n') { b'\n' } else { b'\r' };
    memchr::memchr_iter(terminator, &text.as_bytes()[..start]).count() as u64 + 1
}
