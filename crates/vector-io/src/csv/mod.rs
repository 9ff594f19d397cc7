//! Reads CSV and other delimited text, as spreadsheets export it.

mod cell;
mod header;
mod rows;

use crate::{
    Value,
    error::{Result, VectorError},
    limits,
    message::format_count,
    properties::deduplicate_names,
    read_context::ReadContext,
    table::FeatureTable,
    text,
};
use cell::{ColumnType, NumberFormat};
use header::{GeometrySource, Header};
use rows::{find_line_number, get_row_offset};

pub(crate) fn read(bytes: &[u8], context: &mut ReadContext<'_>) -> Result<()> {
    let encoding = text::detect_encoding(bytes, None, context)?;
    let text = text::decode(bytes, encoding, context);
    let header = header::detect(&text, &context.options.columns)?;
    limits::check_count(header.names.len(), limits::MAX_PROPERTY_NAMES, "property names")?;
    let (types, number_format) = infer_column_types(&text, &header)?;
    let numbered = header.names.iter().enumerate().map(|(index, name)| {
        if name.is_empty() { format!("column {}", index + 1) } else { name.clone() }
    });
    let names = deduplicate_names(numbered);
    let (mut table, mut positionless_offsets) = (FeatureTable::default(), Vec::new());
    let mut scratch = String::new();
    let skipped = rows::for_each_data_row(&text, &header, |row| {
        let cell = |column: usize| row.get(column).unwrap_or_default().trim();
        let mut position = [None; 2];
        let has_position = match header.source {
            GeometrySource::WellKnown(column) => cell::read_geometry(cell(column), &mut table)?,
            GeometrySource::Axes([x, y]) => {
                position = [
                    cell::parse_coordinate(cell(x), true)?,
                    cell::parse_coordinate(cell(y), false)?,
                ];
                position[0]
                    .zip(position[1])
                    .map(|(x, y)| table.geometries.push_point([x, y], None))
                    .is_some()
            }
        };
        positionless_offsets.extend((!has_position).then(|| get_row_offset(row)));
        for (column, name) in names.iter().enumerate().take(row.len()) {
            let value = match header.source {
                GeometrySource::WellKnown(source) if source == column => continue,
                GeometrySource::Axes(axes) if axes.contains(&column) => {
                    position[usize::from(column == axes[1])].map_or(Value::Null, Value::Float)
                }
                // A trailing delimiter on each row creates an unnamed, empty column.
                _ if types[column] == ColumnType::Empty && header.names[column].is_empty() => {
                    continue;
                }
                _ => types[column].parse_cell(cell(column), number_format, &mut scratch),
            };
            table.set_property(name, value)?;
        }
        table.geometries.end_feature()
    })?;
    for _ in 0..skipped.title_count {
        context.dataset.omitted_metadata.add("row above the header");
    }
    if let Some(start) = skipped.units {
        context.add_notice(format_args!(
            "left out the row of units on line {}",
            find_line_number(&text, start)
        ));
    }
    if let Some(&first) = skipped.totals.first() {
        context.add_notice(format_args!(
            "left out {} of totals, the first on line {}",
            format_count(skipped.totals.len(), "row"),
            find_line_number(&text, first)
        ));
    }
    if let Some(&first) = positionless_offsets.first() {
        context.add_notice(format_args!(
            "kept {} with no position, the first on line {}",
            format_count(positionless_offsets.len(), "row"),
            find_line_number(&text, first)
        ));
    }
    context.add_default_layer(table).map_err(|error| {
        let (mut rows, mut start) = (0.., None);
        let feature_index = error.location().feature;
        let _ = rows::for_each_data_row(&text, &header, |row| {
            start = start.or((rows.next() == feature_index).then(|| get_row_offset(row)));
            Ok(())
        });
        start.into_iter().fold(error, |error, start| error.at_line(find_line_number(&text, start)))
    })
}

/// Infers the type of each column and the number format of the file.
fn infer_column_types(text: &str, header: &Header) -> Result<(Vec<ColumnType>, NumberFormat)> {
    // The coordinates determine the decimal separator. Otherwise a comma delimiter implies `.`.
    let coordinate_decimal = match header.source {
        GeometrySource::Axes([x, _]) => {
            let rows = rows::create_reader(text.as_bytes(), header.delimiter)
                .into_records()
                .skip(header.row_count);
            rows.flatten().find_map(|row| {
                row.get(x)?.chars().rfind(|separator| matches!(separator, '.' | ','))
            })
        }
        GeometrySource::WellKnown(_) => None,
    };
    let known_decimal = coordinate_decimal.or((header.delimiter == b',').then_some('.'));
    let separators = [',', '.']
        .into_iter()
        .filter(|&separator| known_decimal.is_none_or(|known_decimal| known_decimal == separator));
    let create_candidate = |decimal| {
        (
            vec![ColumnType::Empty; header.names.len()],
            NumberFormat { decimal, is_decimal_known: known_decimal.is_some() },
        )
    };
    let mut candidates: Vec<_> = separators.map(create_candidate).collect();
    rows::for_each_data_row(text, header, |row| {
        if row.iter().skip(header.names.len()).any(|cell| !cell.trim().is_empty()) {
            let (cell_count, column_count) = (row.len(), header.names.len());
            return Err(VectorError::malformed(format_args!(
                "the row has {cell_count} cells but the header has {column_count}; quote any cell that contains the delimiter"
            )));
        }
        for (types, number_format) in &mut candidates {
            types
                .iter_mut()
                .zip(row)
                .for_each(|(kind, cell)| *kind = kind.widen(cell.trim(), *number_format));
        }
        Ok(())
    })?;
    candidates
        .sort_by_key(|(types, _)| types.iter().filter(|kind| **kind == ColumnType::Float).count());
    Ok(candidates.swap_remove(candidates.len() - 1))
}
