//! Reads Esri Shapefiles: the `.shp` geometry and its `.dbf`, `.shx`, `.prj` and `.cpg` sidecars.
//!
//! The reader is hand-written to decode into flat arrays, and to accept wrongly wound rings.

mod dbf;
mod rings;
mod shape;

use crate::{
    bytes::ByteCursor,
    error::{Result, VectorError},
    message::format_count,
    read_context::ReadContext,
    table::FeatureTable,
};

const HEADER_BYTES: usize = 100;

pub(crate) fn read(shp: &[u8], context: &mut ReadContext<'_>) -> Result<()> {
    if context.dataset.name.to_ascii_lowercase().ends_with(".shx") {
        return Err(VectorError::unsupported(
            "this is a Shapefile's index; open the .shp beside it",
        ));
    }
    let records = split_records(shp, load_sidecar("shx", context)?.as_deref())?;
    let mut table = FeatureTable::default();
    let system = load_sidecar("prj", context)?;
    table.layer_crs = system
        .map(|prj| encoding_rs::UTF_8.decode(&prj).0.trim().to_owned())
        .filter(|prj| !prj.is_empty());
    let deleted = match load_sidecar("dbf", context)? {
        Some(dbf) => dbf::read(
            &dbf,
            load_sidecar("cpg", context)?.as_deref(),
            records.len(),
            &mut table,
            context,
        )?,
        None => {
            context.add_notice("has no .dbf beside it, so its features have no properties");
            Vec::new()
        }
    };
    if !deleted.is_empty() {
        context.add_notice(format_args!(
            "left out {} marked as deleted",
            format_count(deleted.len(), "record")
        ));
    }
    for (_, record) in
        records.into_iter().enumerate().filter(|(index, _)| deleted.binary_search(index).is_err())
    {
        shape::read(ByteCursor(record), &mut table)
            .map_err(|error| error.in_feature(table.len()))?;
        table.geometries.end_feature()?;
    }
    context.add_default_layer(table)
}

/// Loads the sidecar of the `.shp` with `extension`, matching its name case-insensitively.
fn load_sidecar(extension: &str, context: &mut ReadContext<'_>) -> Result<Option<Vec<u8>>> {
    if let Some(archive) = &mut context.archive {
        let (stem, _) = archive.member_path.rsplit_once('.').unwrap_or_default();
        return archive.extract_member(&format!("{stem}.{extension}"));
    }
    let Some(shp) = context.dataset.sources.first() else { return Ok(None) };
    let expected_path = shp.with_extension(extension);
    let find_ignoring_case = || {
        let (name, entries) =
            (expected_path.file_name()?, expected_path.with_file_name(".").read_dir().ok()?);
        Some(entries.flatten().find(|entry| entry.file_name().eq_ignore_ascii_case(name))?.path())
    };
    let path = if expected_path.is_file() { Some(expected_path) } else { find_ignoring_case() };
    path.map(|path| context.read_linked_file(path)).transpose()
}

/// Returns the content of each record. In-place edits leave stale bytes that only the `shx` index
/// skips.
fn split_records<'a>(shp: &'a [u8], shx: Option<&[u8]>) -> Result<Vec<&'a [u8]>> {
    let read_byte_length = |bytes: &[u8], offset: usize| -> Result<usize> {
        let mut bytes = ByteCursor(bytes.get(offset..).unwrap_or_default());
        Ok((u32::from_be_bytes(bytes.read_array()?) as usize).saturating_mul(2))
    };
    let end = read_byte_length(shp, 24)?.max(HEADER_BYTES);
    let index = shx
        .filter(|shx| read_byte_length(shx, 24).is_ok_and(|length| length == shx.len()))
        .and_then(|shx| shx.get(HEADER_BYTES..));
    let (mut records, mut offset, mut total_bytes) = (Vec::new(), HEADER_BYTES, 0);
    ByteCursor(shp).take(HEADER_BYTES)?;
    while index.map_or(offset < end, |index| records.len() * 8 < index.len()) {
        let mut read_record = || {
            offset =
                index.map_or(Ok(offset), |index| read_byte_length(index, records.len() * 8))?;
            let length = read_byte_length(shp, offset.saturating_add(4))?;
            ByteCursor(&shp[offset + 8..]).take(length)
        };
        let record = read_record().map_err(|error| error.in_feature(records.len()))?;
        offset += 8 + record.len();
        total_bytes += record.len();
        if total_bytes > shp.len() {
            return Err(VectorError::malformed("the .shx index lists records that overlap"));
        }
        records.push(record);
    }
    Ok(records)
}
