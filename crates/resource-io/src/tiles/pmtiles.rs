//! PMTiles version 3: tiles in one file, found through directories sorted along a Hilbert curve.
//!
//! The format's own crate needs an async runtime, and a reader is short.

use std::sync::Arc;

use tile_cache::{Cancel, Pool, Shelf, XyzTile};

use super::source::TileSource;
use crate::error::{ResourceError, Result};
use crate::gzip::{MAX_BUFFER_SIZE, decompress_gzip};
use crate::resource::Resource;

const HEADER_SIZE: u64 = 127;
const MAX_DIRECTORY_DEPTH: usize = 4;
const DIRECTORY_CACHE_SIZE: usize = 4 << 20;

/// A PMTiles archive, on disk or on a server.
#[derive(Debug)]
pub struct PmTiles {
    header: PmTilesHeader,
    resource: Resource,
    root_directory: ByteRange,
    metadata: ByteRange,
    leaf_directories_offset: u64,
    tile_data_offset: u64,
    directories: Shelf<Arc<Vec<Entry>>>,
}

/// What the header of a PMTiles archive says about its tiles.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct PmTilesHeader {
    /// The format of the tiles.
    pub tile_type: TileType,
    /// The coarsest zoom.
    pub min_zoom: u8,
    /// The finest zoom.
    pub max_zoom: u8,
    /// West, south, east and north in degrees.
    pub bounds: [f64; 4],
}

/// The format of the tiles in a PMTiles archive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TileType {
    /// Not stated, or newer than this crate.
    Unknown,
    /// Mapbox Vector Tile.
    Mvt,
    /// PNG.
    Png,
    /// JPEG.
    Jpeg,
    /// WebP.
    Webp,
    /// AVIF.
    Avif,
    /// MapLibre Tile.
    Mlt,
}

#[derive(Clone, Copy, Debug)]
struct ByteRange {
    offset: u64,
    length: u64,
}

#[derive(Clone, Copy)]
struct Entry {
    tile_id: u64,
    /// The number of tiles from `tile_id` on that share `range`, or 0 if `range` is a directory.
    run_length: u64,
    range: ByteRange,
}

impl PmTiles {
    /// Reads the header of the archive in `resource`.
    ///
    /// # Errors
    ///
    /// If `resource` is not a complete version 3 archive, or is compressed with other than gzip.
    pub fn open(resource: Resource) -> Result<Self> {
        let bytes = resource.read_range(0, HEADER_SIZE, &Cancel::default())?;
        let fields = Vec::from_iter(
            bytes[8..72].as_chunks().0.iter().map(|&field| u64::from_le_bytes(field)),
        );
        let [root_directory, metadata, leaf_directories, tile_data] = [0, 2, 4, 6]
            .map(|index| ByteRange { offset: fields[index], length: fields[index + 1] });
        let (version, compression) = (bytes[7], bytes[97].max(bytes[98]));
        let hint = "rewrite it with `pmtiles convert`";
        if !bytes.starts_with(b"PMTiles") {
            return Err(ResourceError::Malformed("invalid PMTiles signature".into()));
        } else if version != 3 {
            return Err(ResourceError::unsupported(format!("PMTiles version {version}"), hint));
        } else if compression > 2 {
            return Err(ResourceError::unsupported(
                "Brotli or Zstandard compression in PMTiles",
                hint,
            ));
        } else if tile_data.offset.saturating_add(tile_data.length) > resource.length() {
            return Err(ResourceError::Truncated);
        }
        use TileType::{Avif, Jpeg, Mlt, Mvt, Png, Unknown, Webp};
        let tile_types = [Unknown, Mvt, Png, Jpeg, Webp, Avif, Mlt];
        let sides = bytes[102..118].as_chunks().0;
        let header = PmTilesHeader {
            tile_type: tile_types.get(usize::from(bytes[99])).copied().unwrap_or(Unknown),
            min_zoom: bytes[100],
            max_zoom: bytes[101],
            bounds: std::array::from_fn(|index| f64::from(i32::from_le_bytes(sides[index])) / 1e7),
        };
        Ok(Self {
            header,
            resource,
            root_directory,
            metadata,
            leaf_directories_offset: leaf_directories.offset,
            tile_data_offset: tile_data.offset,
            directories: Shelf::new(&Pool::new(DIRECTORY_CACHE_SIZE)),
        })
    }

    /// Returns the archive's header.
    pub fn header(&self) -> PmTilesHeader {
        self.header
    }

    /// Reads the archive's JSON metadata. Returns null if it is not valid JSON.
    ///
    /// # Errors
    ///
    /// If its bytes cannot be read or decompressed.
    pub fn read_metadata(&self) -> Result<serde_json::Value> {
        Ok(serde_json::from_slice(&self.read_section(self.metadata, &Cancel::default())?)
            .unwrap_or_default())
    }

    /// Returns the first tile in the archive, or `None` if it has no tiles.
    ///
    /// # Errors
    ///
    /// If the root directory cannot be read or is corrupt.
    pub fn find_first_tile(&self) -> Result<Option<XyzTile>> {
        let entries = self.read_directory(self.root_directory, &Cancel::default())?;
        Ok(entries.first().and_then(|entry| decode_tile_id(entry.tile_id)))
    }

    fn read_section(&self, range: ByteRange, cancel: &Cancel) -> Result<Vec<u8>> {
        if range.length > MAX_BUFFER_SIZE {
            return Err(create_corrupt_directory_error());
        }
        decompress_gzip(self.resource.read_range(range.offset, range.length, cancel)?)
    }

    fn read_directory(&self, range: ByteRange, cancel: &Cancel) -> Result<Arc<Vec<Entry>>> {
        let key = [range.offset >> 32, range.offset, range.length].map(|part| part as usize);
        self.directories.get(key, || {
            let entries = parse_directory(&self.read_section(range, cancel)?)
                .ok_or_else(create_corrupt_directory_error)?;
            let size = size_of_val(&entries[..]);
            Ok((Arc::new(entries), size))
        })
    }
}

impl TileSource for PmTiles {
    fn read_tile(&self, tile: XyzTile, cancel: &Cancel) -> Result<Option<Vec<u8>>> {
        let (tile_id, mut directory) = (encode_tile_id(tile), self.root_directory);
        for _ in 0..MAX_DIRECTORY_DEPTH {
            let entries = self.read_directory(directory, cancel)?;
            let Some(entry) =
                entries[..entries.partition_point(|entry| entry.tile_id <= tile_id)].last()
            else {
                return Ok(None);
            };
            let offset_by = |base: u64| ByteRange {
                offset: base.saturating_add(entry.range.offset),
                ..entry.range
            };
            if entry.run_length > 0 {
                return (tile_id - entry.tile_id < entry.run_length)
                    .then(|| self.read_section(offset_by(self.tile_data_offset), cancel))
                    .transpose();
            }
            directory = offset_by(self.leaf_directories_offset);
        }
        Err(create_corrupt_directory_error())
    }
}

fn create_corrupt_directory_error() -> ResourceError {
    ResourceError::Malformed("a PMTiles directory is corrupt".into())
}

/// Parses an entry count, followed by four columns of varints.
fn parse_directory(mut bytes: &[u8]) -> Option<Vec<Entry>> {
    let mut read_varint = || {
        let digits = bytes.split_off(..=bytes.iter().take(10).position(|&byte| byte < 0x80)?)?;
        Some(digits.iter().rev().fold(0u64, |value, &byte| value << 7 | u64::from(byte & 0x7f)))
    };
    let entry_count = read_varint()?;
    let mut read_column = || (0..entry_count).map(|_| read_varint()).collect::<Option<Vec<u64>>>();
    let (id_deltas, run_lengths, lengths, offsets) =
        (read_column()?, read_column()?, read_column()?, read_column()?);
    let (mut tile_id, mut previous_end) = (0u64, 0);
    let create_entry = |index: usize| {
        // 0 means directly after the previous entry; any other offset is stored plus one.
        let offset = offsets[index].checked_sub(1).unwrap_or(previous_end);
        tile_id = tile_id.checked_add(id_deltas[index])?;
        previous_end = offset.checked_add(lengths[index])?;
        Some(Entry {
            tile_id,
            run_length: run_lengths[index],
            range: ByteRange { offset, length: lengths[index] },
        })
    };
    (0..id_deltas.len()).map(create_entry).collect()
}

/// Returns the number of tiles in all coarser zooms, plus the distance along the Hilbert curve.
fn encode_tile_id(XyzTile { zoom, column: mut x, row: mut y }: XyzTile) -> u64 {
    let mut distance = 0;
    for bit in (0..zoom).rev() {
        let (east, south) = (x >> bit & 1, y >> bit & 1);
        distance = 4 * distance + u64::from((3 * east) ^ south);
        if south == 0 {
            (x, y) = if east == 1 { (!y, !x) } else { (y, x) };
        }
    }
    ((1 << (2 * zoom)) - 1) / 3 + distance
}

/// Inverts [`encode_tile_id`] by descent: a tile's distance along the curve, divided by four, is
/// its parent's.
fn decode_tile_id(tile_id: u64) -> Option<XyzTile> {
    let get_first_id = |zoom| encode_tile_id(XyzTile { zoom, column: 0, row: 0 });
    let tile_zoom = (0..=XyzTile::MAX_ZOOM).find(|&zoom| tile_id < get_first_id(zoom + 1))?;
    (1..=tile_zoom).try_fold(XyzTile::ROOT, |parent, zoom| {
        let distance = (tile_id - get_first_id(tile_zoom)) >> (2 * (tile_zoom - zoom));
        parent
            .children()
            .into_iter()
            .find(|&child| encode_tile_id(child) == get_first_id(zoom) + distance)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tile_ids_match_the_specification() {
        let tiles =
            [(0, 0, 0), (1, 0, 0), (1, 0, 1), (1, 1, 1), (1, 1, 0), (2, 0, 0), (12, 3423, 1763)];
        let tiles = tiles.map(|(zoom, column, row)| XyzTile { zoom, column, row });
        let ids = [0, 1, 2, 3, 4, 5, 19_078_479];
        assert_eq!((tiles.map(encode_tile_id), ids.map(decode_tile_id)), (ids, tiles.map(Some)));
    }
}
