//! Reads FlatBuffers tables, as FlatGeobuf and Arrow use them, checking every offset.

use crate::error::{Result, VectorError};

/// A FlatBuffers table. Fields are addressed by their index in the schema.
#[derive(Clone, Copy)]
pub(crate) struct FlatTable<'a> {
    buffer: &'a [u8],
    position: usize,
    /// The vtable: each field's offset from `position`, or 0 if the field is absent.
    offsets: &'a [[u8; 2]],
}

fn invalid_offset_error() -> VectorError {
    VectorError::malformed("an offset points outside its record; the file is damaged")
}

fn read_bytes<const N: usize>(buffer: &[u8], position: usize) -> Result<[u8; N]> {
    buffer
        .get(position..)
        .and_then(|rest| rest.first_chunk())
        .copied()
        .ok_or_else(invalid_offset_error)
}

/// Reads the relative offset stored at `position`, and returns the absolute position of its target.
fn resolve_offset(buffer: &[u8], position: usize) -> Result<usize> {
    position
        .checked_add(u32::from_le_bytes(read_bytes(buffer, position)?) as usize)
        .ok_or_else(invalid_offset_error)
}

impl<'a> FlatTable<'a> {
    pub(crate) fn from_root(buffer: &'a [u8]) -> Result<Self> {
        Self::from_pointer(buffer, 0)
    }

    fn from_pointer(buffer: &'a [u8], pointer: usize) -> Result<Self> {
        let position = resolve_offset(buffer, pointer)?;
        let vtable_offset = i32::from_le_bytes(read_bytes(buffer, position)?);
        let vtable = usize::try_from(position as i64 - i64::from(vtable_offset))
            .map_err(|_| invalid_offset_error())?;
        let length = usize::from(u16::from_le_bytes(read_bytes(buffer, vtable)?));
        Ok(Self {
            buffer,
            position,
            offsets: buffer
                .get(vtable + 4..vtable + length)
                .ok_or_else(invalid_offset_error)?
                .as_chunks()
                .0,
        })
    }

    fn get_field_position(self, field: usize) -> Option<usize> {
        let offset = usize::from(u16::from_le_bytes(*self.offsets.get(field)?));
        (offset != 0).then_some(self.position + offset)
    }

    /// Reads a little-endian scalar. Returns `None` if the field is absent and so has its default
    /// value.
    pub(crate) fn read_scalar<const N: usize>(self, field: usize) -> Result<Option<[u8; N]>> {
        self.get_field_position(field).map(|position| read_bytes(self.buffer, position)).transpose()
    }

    /// Reads a scalar of `N` bytes as an unsigned integer, or returns `default` if the field is
    /// absent.
    pub(crate) fn read_unsigned<const N: usize>(
        self,
        field: usize,
        default: usize,
    ) -> Result<usize> {
        let to_unsigned = |bytes: [u8; N]| {
            bytes
                .iter()
                .rev()
                .fold(0usize, |sum, &byte| sum.saturating_mul(256).saturating_add(byte.into()))
        };
        Ok(self.read_scalar(field)?.map_or(default, to_unsigned))
    }

    pub(crate) fn read_table(self, field: usize) -> Result<Option<Self>> {
        self.get_field_position(field)
            .map(|position| Self::from_pointer(self.buffer, position))
            .transpose()
    }

    /// Returns the start position and the elements of a vector of `N`-byte scalars or structs.
    fn locate_vector<const N: usize>(self, field: usize) -> Result<(usize, &'a [[u8; N]])> {
        let Some(pointer) = self.get_field_position(field) else { return Ok((0, &[])) };
        let position = resolve_offset(self.buffer, pointer)?;
        let count = u32::from_le_bytes(read_bytes(self.buffer, position)?) as usize;
        Ok((
            position + 4,
            self.buffer[position + 4..]
                .as_chunks()
                .0
                .get(..count)
                .ok_or_else(invalid_offset_error)?,
        ))
    }

    pub(crate) fn read_vector<const N: usize>(self, field: usize) -> Result<&'a [[u8; N]]> {
        Ok(self.locate_vector(field)?.1)
    }

    pub(crate) fn read_string(self, field: usize) -> Result<&'a str> {
        str::from_utf8(self.read_vector::<1>(field)?.as_flattened())
            .map_err(|_| VectorError::malformed("a name is not UTF-8"))
    }

    pub(crate) fn read_tables(
        self,
        field: usize,
    ) -> Result<impl ExactSizeIterator<Item = Result<Self>>> {
        let (start, pointers) = self.locate_vector::<4>(field)?;
        Ok((0..pointers.len()).map(move |index| Self::from_pointer(self.buffer, start + 4 * index)))
    }
}

/// The number of bytes that may still be decoded from a buffer.
///
/// Tables may share content, so a small buffer can encode a huge tree. Real writers do not do that,
/// so decoding is limited to what the buffer could hold without sharing.
pub(crate) struct SizeLimit(pub(crate) usize);

impl SizeLimit {
    pub(crate) fn consume(&mut self, bytes: usize) -> Result<()> {
        self.0 = self.0.checked_sub(bytes).ok_or_else(|| {
            VectorError::malformed("a record references the same content too many times")
        })?;
        Ok(())
    }
}
