//! Parses the image file directories (IFDs) of a TIFF file.

use std::collections::HashMap;
use std::io::{Read, Seek, SeekFrom};

use resource_io::{MAX_BUFFER_SIZE, Resource, ResourceReader};

use crate::error::{RasterErrorKind, Result};

/// The maximum number of IFDs to read. It covers every overview and its mask; later IFDs are other
/// images.
const MAX_DIRECTORIES: usize = 64;

macro_rules! tags {
    ($($name:ident = $code:literal,)*) => {
        $(pub(super) const $name: u16 = $code;)*
        /// The tags whose values are read. All others are skipped.
        const KNOWN_TAGS: &[u16] = &[$($name),*];
    };
}

tags! {
    SUBFILE_TYPE = 254,
    WIDTH = 256,
    HEIGHT = 257,
    BITS = 258,
    COMPRESSION = 259,
    PHOTOMETRIC = 262,
    STRIP_OFFSETS = 273,
    BANDS = 277,
    STRIP_ROWS = 278,
    STRIP_BYTES = 279,
    PLANAR = 284,
    PREDICTOR = 317,
    COLOR_MAP = 320,
    TILE_WIDTH = 322,
    TILE_HEIGHT = 323,
    TILE_OFFSETS = 324,
    TILE_BYTES = 325,
    EXTRA_BANDS = 338,
    SAMPLE_FORMAT = 339,
    JPEG_TABLES = 347,
    COPYRIGHT = 33432,
    PIXEL_SCALE = 33550,
    TIE_POINTS = 33922,
    TRANSFORMATION = 34264,
    GEO_KEYS = 34735,
    GEO_NUMBERS = 34736,
    GEO_TEXT = 34737,
    GDAL_METADATA = 42112,
    GDAL_NO_DATA = 42113,
}

/// The tag values of one IFD. An `f64` represents any offset in a file under 9 petabytes exactly.
#[derive(Default)]
pub(super) struct Tags {
    pub(super) numbers: HashMap<u16, Vec<f64>>,
    /// The values of one-byte types. Text stays as bytes, since real files contain non-ASCII text.
    bytes: HashMap<u16, Vec<u8>>,
}

impl Tags {
    pub(super) fn get_numbers(&self, tag: u16) -> &[f64] {
        self.numbers.get(&tag).map_or(&[], Vec::as_slice)
    }

    pub(super) fn get_integer(&self, tag: u16) -> Option<usize> {
        self.get_numbers(tag).first().map(|&value| value as usize)
    }

    pub(super) fn get_bytes(&self, tag: u16) -> &[u8] {
        self.bytes.get(&tag).map_or(&[], Vec::as_slice)
    }

    pub(super) fn get_text(&self, tag: u16) -> Option<String> {
        let text = String::from_utf8_lossy(self.bytes.get(&tag)?);
        Some(text.trim_end_matches('\0').trim().to_owned())
    }
}

pub(super) fn read_directories(resource: &Resource) -> Result<Vec<Tags>> {
    let (is_big_endian, offset_size) = match resource.read_signature()?[..] {
        [b'I', b'I', 42, 0, ..] => (false, 4),
        [b'M', b'M', 0, 42, ..] => (true, 4),
        [b'I', b'I', 43, 0, 8, 0, ..] => (false, 8),
        [b'M', b'M', 0, 43, 0, 8, ..] => (true, 8),
        _ => return Err(malformed_error("its header is wrong")),
    };
    let mut reader = Reader {
        stream: ResourceReader::new(resource, 1 << 17),
        is_big_endian,
        offset_size,
        // IFDs may share values, but only a corrupt file references much more data than its length.
        remaining_bytes: (resource.length() + (1 << 20)).min(MAX_BUFFER_SIZE),
    };
    let (mut directories, mut visited_offsets) = (Vec::new(), vec![0]);
    let mut next = reader.read_uint_at(offset_size as u64, offset_size)?;
    while !visited_offsets.contains(&next) && directories.len() < MAX_DIRECTORIES {
        visited_offsets.push(next);
        let (tags, next_offset) = reader.read_directory(next)?;
        directories.push(tags);
        next = next_offset;
    }
    Ok(directories)
}

pub(super) fn malformed_error(cause: &str) -> RasterErrorKind {
    RasterErrorKind::malformed(format!("damaged TIFF: {cause}"))
}

struct Reader<'a> {
    stream: ResourceReader<'a>,
    is_big_endian: bool,
    /// The size of an offset in bytes: 4, or 8 in a BigTIFF.
    offset_size: usize,
    /// The number of bytes that may still be read.
    remaining_bytes: u64,
}

impl Reader<'_> {
    /// Returns the tags of the IFD at `offset`, and the offset of the next IFD.
    fn read_directory(&mut self, offset: u64) -> Result<(Tags, u64)> {
        let (offset_size, mut tags) = (self.offset_size, Tags::default());
        let (count_bytes, entry_bytes) =
            (if offset_size == 8 { 8 } else { 2 }, 4 + 2 * offset_size);
        let length = self.read_uint_at(offset, count_bytes)?.saturating_mul(entry_bytes as u64);
        let start = offset + count_bytes as u64;
        let entries = self.read_bytes_at(start, length)?;
        let next = self.read_uint_at(start + length, offset_size)?;
        for entry in entries.chunks_exact(entry_bytes) {
            let field = &entry[4 + offset_size..];
            let [tag, field_type, count, pointer] =
                [&entry[..2], &entry[2..4], &entry[4..4 + offset_size], field]
                    .map(|bytes| self.decode_uint(bytes));
            let tag = tag as u16;
            let Some(size) = get_type_size(field_type).filter(|_| KNOWN_TAGS.contains(&tag)) else {
                continue;
            };
            let values = match count.saturating_mul(size as u64) {
                length if length <= offset_size as u64 => field[..length as usize].to_vec(),
                length => self.read_bytes_at(pointer, length)?,
            };
            // An integer may be stored with the type BYTE.
            if size > 1 || field_type == BYTE {
                let numbers =
                    values.chunks_exact(size).map(|bytes| self.decode_number(field_type, bytes));
                tags.numbers.insert(tag, numbers.collect());
            }
            if size == 1 {
                tags.bytes.insert(tag, values);
            }
        }
        Ok((tags, next))
    }

    fn read_bytes_at(&mut self, offset: u64, length: u64) -> Result<Vec<u8>> {
        self.remaining_bytes = self
            .remaining_bytes
            .checked_sub(length)
            .ok_or_else(|| malformed_error("a tag is too long"))?;
        let mut bytes = vec![0; length as usize];
        self.stream.seek(SeekFrom::Start(offset))?;
        self.stream.read_exact(&mut bytes)?;
        Ok(bytes)
    }

    fn read_uint_at(&mut self, offset: u64, length: usize) -> Result<u64> {
        self.read_bytes_at(offset, length as u64).map(|bytes| self.decode_uint(&bytes))
    }

    fn decode_uint(&self, bytes: &[u8]) -> u64 {
        let append = |value: u64, &byte: &u8| value << 8 | u64::from(byte);
        match self.is_big_endian {
            true => bytes.iter().fold(0, append),
            false => bytes.iter().rev().fold(0, append),
        }
    }

    /// Decodes one value of `field_type`. Integers are unsigned, since no known tag is negative.
    fn decode_number(&self, field_type: u64, bytes: &[u8]) -> f64 {
        match (field_type, self.decode_uint(bytes)) {
            (FLOAT, bits) => f32::from_bits(bits as u32).into(),
            (DOUBLE, bits) => f64::from_bits(bits),
            (_, integer) => integer as f64,
        }
    }
}

const BYTE: u64 = 1;
const FLOAT: u64 = 11;
const DOUBLE: u64 = 12;

/// Returns the size in bytes of one value of `field_type`, or `None` for rationals and unknown
/// types.
fn get_type_size(field_type: u64) -> Option<usize> {
    match field_type {
        BYTE | 2 | 6 | 7 => Some(1),
        3 | 8 => Some(2),
        4 | 9 | FLOAT => Some(4),
        16 | 17 | DOUBLE => Some(8),
        _ => None,
    }
}
