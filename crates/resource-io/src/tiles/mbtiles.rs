//! MBTiles: tiles in an SQLite database, which counts rows from the south.

use std::path::Path;
use std::sync::Mutex;

use rusqlite::{Connection, OpenFlags, OptionalExtension};
use tile_cache::{Cancel, XyzTile};

use super::source::TileSource;
use crate::error::{ResourceError, Result, format_excerpt};
use crate::gzip::decompress_gzip;
use crate::redaction::Redactor;
use crate::sync::lock;

/// A local MBTiles database, opened read-only.
#[derive(Debug)]
pub struct MbTiles(Mutex<Connection>);

impl MbTiles {
    /// Opens the database at `path`.
    ///
    /// # Errors
    ///
    /// If the file cannot be opened.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let connection = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY);
        Ok(Self(Mutex::new(connection.map_err(convert_error)?)))
    }

    /// Returns `true` if the database is a GeoPackage, which has the same file signature.
    pub fn is_geopackage(&self) -> bool {
        lock(&self.0).prepare("SELECT 1 FROM gpkg_contents").is_ok()
    }

    /// Returns the metadata value called `name`, such as `format` or `bounds`, if there is one.
    pub fn get_metadata(&self, name: &str) -> Option<String> {
        let query = "SELECT value FROM metadata WHERE name = ?";
        lock(&self.0).query_row(query, [name], |row| row.get(0)).ok()
    }

    /// Lists up to `max_count` tiles of `zoom`.
    ///
    /// # Errors
    ///
    /// If the database has no readable `tiles` table.
    pub fn list_tiles(&self, zoom: u8, max_count: usize) -> Result<Vec<XyzTile>> {
        let to_tile = |(column, row): (i64, i64)| {
            let (column, row) = (column.try_into().ok()?, u32::try_from(row).ok()?);
            (zoom <= XyzTile::MAX_ZOOM && row >> zoom == 0)
                .then(|| XyzTile { zoom, column, row }.flip_row())
        };
        let connection = lock(&self.0);
        let query = "SELECT tile_column, tile_row FROM tiles WHERE zoom_level = ?";
        let tiles = connection.prepare(query).and_then(|mut statement| {
            let rows = statement.query_map([zoom], |row| Ok((row.get(0)?, row.get(1)?)))?;
            rows.filter_map(|row| row.map(to_tile).transpose()).take(max_count).collect()
        });
        tiles.map_err(convert_error)
    }
}

impl TileSource for MbTiles {
    fn read_tile(&self, tile: XyzTile, _: &Cancel) -> Result<Option<Vec<u8>>> {
        let query =
            "SELECT tile_data FROM tiles WHERE zoom_level = ? AND tile_column = ? AND tile_row = ?";
        let parameters = (tile.zoom, tile.column, tile.flip_row().row);
        let bytes =
            lock(&self.0).query_row(query, parameters, |row| row.get::<_, Option<Vec<u8>>>(0));
        bytes.optional().map_err(convert_error)?.flatten().map(decompress_gzip).transpose()
    }
}

fn convert_error(error: rusqlite::Error) -> ResourceError {
    let cause = format_excerpt(&error.to_string(), &Redactor::default());
    ResourceError::Malformed(format!("not a readable MBTiles database: {cause}"))
}
