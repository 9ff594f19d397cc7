//! Reads FlatGeobuf sequentially, skipping the spatial index.
//!
//! The reader is hand-written to decode into flat arrays, with the FlatBuffers code that Arrow
//! uses.

use crate::{
    GeometryKind, Value,
    bytes::{self, ByteCursor},
    error::{Result, VectorError},
    flatbuffer::{FlatTable, SizeLimit},
    json::JsonCursor,
    limits,
    properties::{deduplicate_names, encode_hex},
    read_context::ReadContext,
    table::FeatureTable,
    wgs84::code_or_text,
};

/// Field numbers, from the format's `header.fbs` and `feature.fbs`.
mod field {
    pub(super) const GEOMETRY_TYPE: usize = 2;
    pub(super) const COLUMNS: usize = 7;
    pub(super) const FEATURES_COUNT: usize = 8;
    pub(super) const INDEX_NODE_SIZE: usize = 9;
    pub(super) const CRS: usize = 10;
    pub(super) const HEADER_TEXTS: [(usize, &str); 3] =
        [(11, "title"), (12, "description"), (13, "metadata")];

    pub(super) const COLUMN_NAME: usize = 0;
    pub(super) const COLUMN_TYPE: usize = 1;

    pub(super) const CRS_ORG: usize = 0;
    pub(super) const CRS_CODE: usize = 1;
    pub(super) const CRS_WKT: usize = 4;
    pub(super) const CRS_CODE_STRING: usize = 5;

    pub(super) const FEATURE_GEOMETRY: usize = 0;
    pub(super) const FEATURE_PROPERTIES: usize = 1;
    pub(super) const FEATURE_COLUMNS: usize = 2;

    pub(super) const ENDS: usize = 0;
    pub(super) const XY: usize = 1;
    pub(super) const Z: usize = 2;
    pub(super) const M: usize = 3;
    pub(super) const T: usize = 4;
    pub(super) const TM: usize = 5;
    pub(super) const TYPE: usize = 6;
    pub(super) const PARTS: usize = 7;
}

const INDEX_NODE_BYTES: usize = 40;

type Columns = Vec<(String, usize)>;

pub(crate) fn read(bytes: &[u8], context: &mut ReadContext<'_>) -> Result<()> {
    let mut file = ByteCursor(bytes);
    if let [_, _, _, version @ (0..=2 | 4..), ..] = file.read_array::<8>()? {
        return Err(VectorError::unsupported(format_args!(
            "FlatGeobuf version {version} is not read"
        )));
    }
    let mut size_limit = SizeLimit(bytes.len());
    let header = read_record(&mut file)?;
    let columns = read_columns(header, field::COLUMNS, &mut size_limit)?;
    let code = header.read_unsigned::<1>(field::GEOMETRY_TYPE, 0)?;
    let count = header.read_unsigned::<8>(field::FEATURES_COUNT, 0)?;
    limits::check_count(count, limits::MAX_FEATURES, "features")?;
    file.take(compute_index_size(count, header.read_unsigned::<2>(field::INDEX_NODE_SIZE, 16)?))?;
    for (field, name) in field::HEADER_TEXTS {
        if !header.read_vector::<1>(field)?.is_empty() {
            context.dataset.omitted_metadata.add(format_args!("the header's {name}"));
        }
    }
    let mut table = FeatureTable {
        layer_crs: header.read_table(field::CRS)?.map(read_reference_system).transpose()?.flatten(),
        ..FeatureTable::default()
    };
    while table.len() < count || !file.0.is_empty() {
        let mut read_feature = || {
            let feature = read_record(&mut file)?;
            let feature_columns = read_columns(feature, field::FEATURE_COLUMNS, &mut size_limit)?;
            let values =
                ByteCursor(feature.read_vector::<1>(field::FEATURE_PROPERTIES)?.as_flattened());
            read_properties(
                values,
                if feature_columns.is_empty() { &columns } else { &feature_columns },
                &mut table,
            )?;
            if let Some(fields) = feature.read_table(field::FEATURE_GEOMETRY)? {
                read_geometry(fields, code, &mut table, &mut size_limit, 1)?;
            }
            table.geometries.end_feature()
        };
        read_feature().map_err(|error| error.in_feature(table.len()))?;
    }
    context.add_default_layer(table)
}

fn read_record<'a>(file: &mut ByteCursor<'a>) -> Result<FlatTable<'a>> {
    let length = file.read_count()?;
    FlatTable::from_root(file.take(length)?)
}

fn compute_index_size(feature_count: usize, node_size: usize) -> usize {
    if feature_count == 0 || node_size == 0 {
        return 0;
    }
    let (mut level_size, mut node_count) = (feature_count, feature_count);
    loop {
        level_size = level_size.div_ceil(node_size.max(2));
        node_count += level_size;
        if level_size == 1 {
            return node_count.saturating_mul(INDEX_NODE_BYTES);
        }
    }
}

fn read_reference_system(crs: FlatTable<'_>) -> Result<Option<String>> {
    let (organisation, text) = (crs.read_string(field::CRS_ORG)?, crs.read_string(field::CRS_WKT)?);
    let code = match crs.read_unsigned::<4>(field::CRS_CODE, 0)? {
        0 => crs.read_string(field::CRS_CODE_STRING)?.to_owned(),
        number => number.to_string(),
    };
    let name = format!("{}:{code}", if organisation.is_empty() { "EPSG" } else { organisation });
    Ok((!code.is_empty() || !text.is_empty()).then(|| code_or_text(name, text.to_owned())))
}

fn read_columns(
    parent: FlatTable<'_>,
    field_index: usize,
    size_limit: &mut SizeLimit,
) -> Result<Columns> {
    let (mut names, mut types) = (Vec::new(), Vec::new());
    for column in parent.read_tables(field_index)? {
        let column = column?;
        let name = column.read_string(field::COLUMN_NAME)?;
        size_limit.consume(4 + name.len())?;
        names.push(name.to_owned());
        types.push(column.read_unsigned::<1>(field::COLUMN_TYPE, 0)?);
    }
    Ok(deduplicate_names(names).into_iter().zip(types).collect())
}

fn read_properties(
    mut values: ByteCursor<'_>,
    columns: &Columns,
    table: &mut FeatureTable,
) -> Result<()> {
    // Some writers pad the list with one byte.
    while values.0.len() > 1 {
        let column = columns.get(usize::from(u16::from_le_bytes(values.read_array()?)));
        let (name, code) =
            column.ok_or_else(|| VectorError::malformed("a property belongs to no column"))?;
        let mut text = String::new();
        // The codes are those of `ColumnType`, in `header.fbs`.
        let value = match code {
            0 => Value::Integer(i8::from_le_bytes(values.read_array()?).into()),
            1 => Value::Integer(u8::from_le_bytes(values.read_array()?).into()),
            2 => Value::Bool(values.read_array()? != [0]),
            3 => Value::Integer(i16::from_le_bytes(values.read_array()?).into()),
            4 => Value::Integer(u16::from_le_bytes(values.read_array()?).into()),
            5 => Value::Integer(i32::from_le_bytes(values.read_array()?).into()),
            6 => Value::Integer(u32::from_le_bytes(values.read_array()?).into()),
            7 => Value::Integer(i64::from_le_bytes(values.read_array()?)),
            8 => Value::from_i128(u64::from_le_bytes(values.read_array()?).into(), &mut text),
            9 => Value::from_f32(f32::from_le_bytes(values.read_array()?)),
            10 => Value::Float(f64::from_le_bytes(values.read_array()?)),
            11..=14 => {
                let length = values.read_count()?;
                let bytes = values.take(length)?;
                let as_text = || {
                    str::from_utf8(bytes)
                        .map_err(|_| VectorError::malformed(format_args!("{name} is not UTF-8")))
                };
                let mut json = JsonCursor { text: bytes, offset: 0 };
                match code {
                    12 if matches!(json.peek(), b'{' | b'[')
                        && json.skip().is_ok()
                        && json.peek() == 0 =>
                    {
                        Value::Json(as_text()?)
                    }
                    14 => {
                        text = encode_hex(bytes);
                        Value::Text(&text)
                    }
                    _ => Value::Text(as_text()?),
                }
            }
            _ => {
                return Err(VectorError::unsupported(format_args!(
                    "{name} has the unknown type {code}"
                )));
            }
        };
        table.set_property(name, value)?;
    }
    Ok(())
}

/// Reads a geometry into `table`. `code` is the header's geometry type, or 0 if it varies by
/// feature.
fn read_geometry(
    fields: FlatTable<'_>,
    code: usize,
    table: &mut FeatureTable,
    size_limit: &mut SizeLimit,
    depth: usize,
) -> Result<()> {
    limits::check_nesting(depth)?;
    let code = if code == 0 { fields.read_unsigned::<1>(field::TYPE, 0)? } else { code };
    let kind = GeometryKind::from_code(code as u32);
    let kind = kind.ok_or_else(|| {
        VectorError::unsupported(format_args!(
            "geometry type {code} is not read; convert arcs and surfaces to lines and polygons"
        ))
    })?;
    let members = fields.read_tables(field::PARTS)?;
    size_limit.consume(4 * members.len())?;
    if kind == GeometryKind::Collection {
        let first = table.geometries.kinds.len();
        for member in members {
            read_geometry(member?, 0, table, size_limit, depth + 1)?;
        }
        table.geometries.end_collection(first);
        return Ok(());
    }
    read_parts(fields, kind.to_single(), table, size_limit)?;
    for member in members {
        read_parts(member?, kind.to_single(), table, size_limit)?;
    }
    let count = table.geometries.count_open_parts();
    table.geometries.end_geometry(if count > 1 { kind.to_multi() } else { kind });
    Ok(())
}

fn read_parts(
    fields: FlatTable<'_>,
    kind: GeometryKind,
    table: &mut FeatureTable,
    size_limit: &mut SizeLimit,
) -> Result<()> {
    let positions = fields.read_vector::<8>(field::XY)?.as_flattened().as_chunks::<16>().0;
    let (heights, ends) =
        (fields.read_vector::<8>(field::Z)?, fields.read_vector::<4>(field::ENDS)?);
    size_limit.consume(16 * positions.len() + 4 * ends.len())?;
    table.measure_count += fields.read_vector::<8>(field::M)?.len();
    if fields.read_vector::<8>(field::T)?.len() + fields.read_vector::<8>(field::TM)?.len() > 0 {
        table.record_skipped("the times of positions");
    }
    let out = &mut table.geometries;
    let mut ends = ends.iter().map(|end| u32::from_le_bytes(*end) as usize);
    let mut start = 0;
    while start < positions.len() {
        let end = if kind == GeometryKind::Point {
            start + 1
        } else {
            ends.next().unwrap_or(positions.len())
        };
        let ring = positions
            .get(start..end)
            .ok_or_else(|| VectorError::malformed("a ring ends outside its coordinates"))?;
        for (vertex, position) in (start..).zip(ring) {
            out.push(
                bytes::decode_position(position),
                heights.get(vertex).map(|height| f64::from_le_bytes(*height)),
            );
        }
        out.end_ring();
        if kind != GeometryKind::Polygon || end == positions.len() {
            out.end_part();
        }
        start = end;
    }
    Ok(())
}
