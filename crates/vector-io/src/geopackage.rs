//! Reads every feature table of a GeoPackage, in the order of `gpkg_contents`.

use std::path::{Path, PathBuf};

use rusqlite::{Connection, MAIN_DB, OpenFlags, OptionalExtension, types::ValueRef};

use crate::{
    Value, VectorFormat,
    bytes::ByteCursor,
    error::{ErrorKind, Result, VectorError},
    limits,
    message::format_list,
    properties::encode_hex,
    read_context::ReadContext,
    table::FeatureTable,
    wgs84::code_or_text,
    wkb,
};

/// A view may never terminate, so queries are limited to this many SQLite VM steps, plus
/// `STEPS_PER_BYTE` for each byte of the file.
const BASE_STEPS: u64 = 50_000_000;
const STEPS_PER_BYTE: u64 = 64;
const STEPS_BETWEEN_CHECKS: i32 = 100_000;

/// Wraps errors so that `?` converts SQLite errors without exposing them in the public API.
struct QueryError(VectorError);

impl From<VectorError> for QueryError {
    fn from(error: VectorError) -> Self {
        Self(error)
    }
}

impl From<rusqlite::Error> for QueryError {
    fn from(error: rusqlite::Error) -> Self {
        Self(convert_sqlite_error(error))
    }
}

type QueryResult<T> = std::result::Result<T, QueryError>;

fn convert_sqlite_error(error: rusqlite::Error) -> VectorError {
    match error.sqlite_error_code() {
        Some(rusqlite::ErrorCode::OperationInterrupted) => VectorError::new(
            ErrorKind::TooLarge,
            "a view exceeds the query step limit for the file's size",
        ),
        _ => VectorError::malformed(format_args!("the database cannot be read: {error}")),
    }
}

pub(crate) fn read_file(path: &Path, context: &mut ReadContext<'_>) -> Result<()> {
    context.dataset.format = VectorFormat::GeoPackage;
    // An absolute path cannot be mistaken for a `file:` URI.
    let path = std::path::absolute(path)?;
    let append_suffix = |suffix: &str| {
        let mut name = path.clone().into_os_string();
        name.push(suffix);
        PathBuf::from(name)
    };
    let get_file_size =
        |suffix: &str| append_suffix(suffix).metadata().map_or(0, |file| file.len());
    let mut header = [0; 20];
    std::io::Read::read_exact(&mut std::fs::File::open(&path)?, &mut header)
        .map_err(|_| VectorError::truncated())?;
    // Opening a database in WAL mode would create two sidecar files, or fail in a read-only
    // directory.
    if header[18] == 2 && get_file_size("-wal") == 0 {
        return read(std::fs::read(&path)?, context);
    }
    let sidecars = ["-wal", "-shm"].map(append_suffix);
    context.dataset.sources.extend(sidecars.into_iter().filter(|sidecar| sidecar.is_file()));
    let database = Connection::open_with_flags(
        &path,
        OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX,
    )
    .map_err(convert_sqlite_error)?;
    read_tables(database, get_file_size("") + get_file_size("-wal"), context)
        .map_err(|error| error.0)
}

pub(crate) fn read(mut bytes: Vec<u8>, context: &mut ReadContext<'_>) -> Result<()> {
    // A database in memory cannot be in write-ahead mode.
    bytes.get_mut(18..20).ok_or_else(VectorError::truncated)?.fill(1);
    let mut database = Connection::open_in_memory().map_err(convert_sqlite_error)?;
    database
        .deserialize_read_exact(MAIN_DB, &bytes[..], bytes.len(), true)
        .map_err(convert_sqlite_error)?;
    read_tables(database, bytes.len() as u64, context).map_err(|error| error.0)
}

fn read_tables(
    mut database: Connection,
    file_size: u64,
    context: &mut ReadContext<'_>,
) -> QueryResult<()> {
    let mut remaining_checks =
        (BASE_STEPS + file_size * STEPS_PER_BYTE) / STEPS_BETWEEN_CHECKS as u64;
    let is_over_budget = move || {
        remaining_checks = remaining_checks.saturating_sub(1);
        remaining_checks == 0
    };
    database.progress_handler(STEPS_BETWEEN_CHECKS, Some(is_over_budget))?;
    database.execute_batch("PRAGMA trusted_schema = OFF; PRAGMA cell_size_check = ON")?;
    if !database.table_exists(None, "gpkg_contents")? {
        return Err(VectorError::new(
            ErrorKind::UnknownFormat,
            "an SQLite database, but not a GeoPackage",
        )
        .into());
    }
    let mut contents =
        database.prepare("SELECT table_name, data_type FROM gpkg_contents ORDER BY rowid")?;
    let contents = contents
        .query_map([], |row| Ok((row.get(0)?, row.get(1)?)))?
        .collect::<rusqlite::Result<Vec<(String, String)>>>()?;
    let (features, others): (Vec<_>, Vec<_>) =
        contents.into_iter().partition(|(_, kind)| kind.eq_ignore_ascii_case("features"));
    if let Some((_, kind)) = others.first() {
        if features.is_empty() {
            let cause = format!("the GeoPackage holds {kind}, and no features");
            return Err(VectorError::new(ErrorKind::UnknownFormat, cause).into());
        }
        let names = format_list(others.iter().map(|(name, _)| name.as_str()));
        context.add_notice(format_args!("left out the tables that are not of features: {names}"));
    }
    let mut decoded_bytes = 0;
    for (name, _) in features {
        if context.select_layer(&name) {
            let mut table = FeatureTable::default();
            let result = read_table(&database, &name, &mut table, &mut decoded_bytes, file_size);
            result.map_err(|QueryError(error)| {
                error.in_feature(table.len()).in_file(context.dataset.format_notice(&name))
            })?;
            context.add_layer(name, table)?;
        }
    }
    Ok(())
}

fn read_table(
    database: &Connection,
    name: &str,
    table: &mut FeatureTable,
    decoded_bytes: &mut u64,
    file_size: u64,
) -> QueryResult<()> {
    let query = "SELECT column_name, srs_id FROM gpkg_geometry_columns WHERE table_name = ?1 COLLATE NOCASE";
    let (geometry_column, system): (String, i64) =
        database.query_row(query, [name], |row| Ok((row.get(0)?, row.get(1)?)))?;
    table.layer_crs = read_reference_system(database, system)?;
    // Unlike `table_info`, this lists generated columns.
    let mut columns = database
        .prepare("SELECT name, upper(type), pk FROM pragma_table_xinfo(?1) WHERE hidden != 1")?;
    let columns = columns
        .query_map([name], |row| Ok((row.get(0)?, row.get(1)?, row.get(2)?)))?
        .collect::<rusqlite::Result<Vec<(String, String, bool)>>>()?;
    let id_column = match Vec::from_iter((0..columns.len()).filter(|&index| columns[index].2))[..] {
        // A view has no primary key, so its first column is the ID.
        [] => Some(0),
        [only] => Some(only),
        _ => None,
    };
    let quote_identifier = |name: &str| format!("\"{}\"", name.replace('"', "\"\""));
    let column_list: Vec<_> = columns.iter().map(|(name, ..)| quote_identifier(name)).collect();
    let mut statement = database.prepare(&format!(
        "SELECT {} FROM {}",
        column_list.join(","),
        quote_identifier(name)
    ))?;
    let mut rows = statement.query([])?;
    while let Some(row) = rows.next()? {
        for (index, (column, declared_type, _)) in columns.iter().enumerate() {
            let cell = row.get_ref(index)?;
            *decoded_bytes += 16 + cell.as_bytes().map_or(0, <[u8]>::len) as u64;
            limits::check_expanded(decoded_bytes.saturating_sub(file_size))?;
            if column.eq_ignore_ascii_case(&geometry_column) {
                if cell != ValueRef::Null {
                    read_geometry(cell.as_bytes().unwrap_or_default(), table)?;
                }
                continue;
            }
            let utf8_error = |_| VectorError::malformed(format_args!("{column} is not UTF-8"));
            let value = match cell {
                ValueRef::Null => Value::Null,
                ValueRef::Integer(value) if declared_type == "BOOLEAN" => Value::Bool(value != 0),
                ValueRef::Integer(value) => Value::Integer(value),
                ValueRef::Real(value) => Value::Float(value),
                ValueRef::Text(bytes) => Value::Text(str::from_utf8(bytes).map_err(utf8_error)?),
                ValueRef::Blob(bytes) => Value::Text(&encode_hex(bytes)),
            };
            if id_column == Some(index) && declared_type == "INTEGER" {
                table.set_id(value)?
            } else {
                table.set_property(column, value)?
            }
        }
        table.geometries.end_feature()?;
    }
    Ok(())
}

/// Returns the reference system `id` as an EPSG code if that is supported, and otherwise as WKT.
fn read_reference_system(database: &Connection, id: i64) -> QueryResult<Option<String>> {
    let read_definition = |row: &rusqlite::Row<'_>| {
        let (organization, number): (String, i64) =
            (row.get("organization")?, row.get("organization_coordsys_id")?);
        let definition: String = match row.get::<_, String>("definition")? {
            // An extension adds this column for systems that only WKT 2 can express.
            text if text == "undefined" => row.get("definition_12_063").unwrap_or(text),
            text => text,
        };
        Ok((format!("{organization}:{number}"), definition))
    };
    let query = "SELECT * FROM gpkg_spatial_ref_sys WHERE srs_id = ?1";
    let row = database.query_row(query, [id], read_definition).optional()?;
    // 0 and -1 are the standard's undefined systems, and an engineering system is GDAL's.
    let defined = row.filter(|(_, text)| !matches!(id, -1 | 0) && !text.starts_with("LOCAL_CS"));
    Ok(defined.map(|(code, definition)| code_or_text(code, definition)))
}

fn read_geometry(blob: &[u8], table: &mut FeatureTable) -> Result<()> {
    let mut blob = ByteCursor(blob);
    let Ok([b'G', b'P', _, flags, ..]) = blob.read_array::<8>() else {
        return Err(VectorError::malformed("a geometry has no GeoPackage header"));
    };
    if flags & 0x20 != 0 {
        return Err(VectorError::unsupported("a geometry of a vendor's own type is not read"));
    }
    let envelope = [0, 32, 48, 48, 64].get(usize::from(flags >> 1 & 7));
    blob.take(
        *envelope
            .ok_or_else(|| VectorError::malformed("a geometry has an envelope of no known kind"))?,
    )?;
    wkb::read(blob.0, table)
}
