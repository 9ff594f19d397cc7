//! The arrays of one record batch. Lengths and offsets are validated on construction, so an index
//! below an array's length is always in bounds.

use std::{borrow::Cow, io::Read, ops::Range};

use super::schema::{Field, Type};
use crate::{
    bytes::ByteCursor,
    error::{Result, VectorError},
    flatbuffer::FlatTable,
    limits,
    message::quote_text,
};

pub(super) struct Array<'a> {
    pub(super) field: &'a Field<'a>,
    /// The field's type, or that of its indices into `dictionary`.
    pub(super) kind: Type,
    pub(super) dictionary: Option<usize>,
    pub(super) length: usize,
    /// The validity bitmap; empty if no value is null.
    pub(super) validity: Cow<'a, [u8]>,
    /// `length + 1` ascending offsets into `data` or the child array. A dense union has `length`
    /// offsets.
    pub(super) offsets: Vec<u32>,
    pub(super) data: Cow<'a, [u8]>,
    /// The variadic buffers, which hold view values longer than 12 bytes.
    pub(super) variadic_buffers: Vec<Cow<'a, [u8]>>,
    pub(super) children: Vec<Array<'a>>,
}

impl Array<'_> {
    #[inline]
    pub(super) fn is_valid(&self, index: usize) -> bool {
        self.validity.is_empty() || get_bit(&self.validity, index)
    }

    /// Returns the bytes of the binary, text or fixed-width value at `index`.
    pub(super) fn get_bytes(&self, index: usize) -> Result<&[u8]> {
        match self.kind {
            Type::Bytes { .. } => Ok(&self.data[self.get_range(index)]),
            Type::Fixed { width, .. } => Ok(&self.data[index * width..][..width]),
            Type::Views { .. } => {
                let mut view = ByteCursor(&self.data[index * 16..][..16]);
                let length = view.read_count()?;
                if length <= 12 {
                    return view.take(length);
                }
                let (_, buffer_index, start) =
                    (view.take(4)?, view.read_count()?, view.read_count()?);
                self.variadic_buffers
                    .get(buffer_index)
                    .and_then(|buffer| buffer.get(start..)?.get(..length))
                    .ok_or_else(|| corrupt_column_error(self.field))
            }
            _ => Err(corrupt_column_error(self.field)),
        }
    }

    /// Returns the child array of the union value at `index`, and the value's index in that child.
    /// Returns `None` if the array is corrupt.
    pub(super) fn resolve_union(&self, index: usize) -> Option<(usize, usize)> {
        let child = self.field.type_ids.iter().position(|id| Some(id) == self.data.get(index))?;
        let child_index = match self.kind {
            Type::Union { is_dense: true } => *self.offsets.get(index)? as usize,
            _ => index,
        };
        (child_index < self.children[child].length).then_some((child, child_index))
    }

    /// Returns the range of the value at `index` in the child array, or in `data` for binary and
    /// text.
    pub(super) fn get_range(&self, index: usize) -> Range<usize> {
        match self.kind {
            Type::FixedList(size) => index * size..(index + 1) * size,
            _ => crate::geometry::get_range(&self.offsets, index),
        }
    }
}

#[inline]
pub(super) fn get_bit(bits: &[u8], index: usize) -> bool {
    bits[index / 8] >> (index % 8) & 1 == 1
}

pub(super) fn corrupt_column_error(field: &Field<'_>) -> VectorError {
    VectorError::malformed(format_args!(
        "the lengths or offsets of the column {} do not fit its data",
        quote_text(field.name)
    ))
}

/// A running total of decoded bytes, checked against the expansion limit.
#[derive(Default)]
pub(super) struct DecodedSize(u64);

impl DecodedSize {
    pub(super) fn add(&mut self, bytes: usize) -> Result<()> {
        self.0 = self.0.saturating_add(bytes as u64);
        limits::check_expanded(self.0)
    }
}

/// Reads the arrays of a record batch in schema order.
pub(super) struct BatchReader<'a, 'b> {
    row_count: usize,
    nodes: ByteCursor<'a>,
    buffers: ByteCursor<'a>,
    variadic_counts: ByteCursor<'a>,
    codec: Option<usize>,
    body: &'a [u8],
    decoded_size: &'b mut DecodedSize,
}

fn read_u64_as_usize(bytes: &mut ByteCursor<'_>) -> Result<usize> {
    let bytes = bytes
        .read_array()
        .map_err(|_| VectorError::malformed("a record batch does not match the schema"))?;
    Ok(usize::try_from(u64::from_le_bytes(bytes)).unwrap_or(usize::MAX))
}

impl<'a, 'b> BatchReader<'a, 'b> {
    pub(super) fn new(
        header: FlatTable<'a>,
        body: &'a [u8],
        decoded_size: &'b mut DecodedSize,
    ) -> Result<Self> {
        Ok(Self {
            row_count: header.read_unsigned::<8>(0, 0)?,
            nodes: ByteCursor(header.read_vector::<16>(1)?.as_flattened()),
            buffers: ByteCursor(header.read_vector::<16>(2)?.as_flattened()),
            codec: header
                .read_table(3)?
                .map(|compression| compression.read_unsigned::<1>(0, 0))
                .transpose()?,
            variadic_counts: ByteCursor(header.read_vector::<8>(4)?.as_flattened()),
            body,
            decoded_size,
        })
    }

    /// Reads the next column, and checks that it has one value per row.
    pub(super) fn read_column(
        &mut self,
        field: &'a Field<'a>,
        is_dictionary: bool,
    ) -> Result<Array<'a>> {
        let array = self.read_array(field, is_dictionary)?;
        if array.length == self.row_count { Ok(array) } else { Err(corrupt_column_error(field)) }
    }

    fn read_array(&mut self, field: &'a Field<'a>, is_dictionary: bool) -> Result<Array<'a>> {
        let (length, null_count) =
            (read_u64_as_usize(&mut self.nodes)?, read_u64_as_usize(&mut self.nodes)?);
        limits::check_count(length, 4 * limits::MAX_VERTICES, "values in a column")?;
        let dictionary = field.dictionary.filter(|_| !is_dictionary);
        let kind = dictionary.map_or(field.kind, |(_, indices)| indices);
        let has_validity = !matches!(kind, Type::Null | Type::Union { .. });
        let validity = if has_validity { self.read_buffer()? } else { Cow::default() };
        let mut offsets = match kind {
            Type::Bytes { width, .. } | Type::List { width } => {
                parse_offsets(&self.read_buffer()?, width, length)
                    .ok_or_else(|| corrupt_column_error(field))?
            }
            _ => Vec::new(),
        };
        let last = offsets.last().map_or(0, |&last| last as usize);
        let (data, required_length) = match kind {
            Type::Bool => (self.read_buffer()?, length.div_ceil(8)),
            Type::Fixed { width, .. } => (self.read_buffer()?, length.saturating_mul(width)),
            Type::Bytes { .. } => (self.read_buffer()?, last),
            Type::Views { .. } => (self.read_buffer()?, length.saturating_mul(16)),
            Type::FixedList(size) => (Cow::default(), length.saturating_mul(size)),
            Type::Struct => (Cow::default(), length),
            Type::List { .. } | Type::Null => (Cow::default(), last),
            Type::Union { .. } => (self.read_buffer()?, length),
        };
        if kind == (Type::Union { is_dense: true }) {
            offsets =
                self.read_buffer()?.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
        }
        let variadic_count = if matches!(kind, Type::Views { .. }) {
            read_u64_as_usize(&mut self.variadic_counts)?
        } else {
            0
        };
        let variadic_buffers =
            (0..variadic_count).map(|_| self.read_buffer()).collect::<Result<_>>()?;
        let is_nested = matches!(kind, Type::List { .. } | Type::FixedList(_) | Type::Struct);
        let children = field
            .children
            .iter()
            .filter(|_| is_nested || matches!(kind, Type::Union { .. }))
            .map(|child| self.read_array(child, false))
            .collect::<Result<Vec<_>>>()?;
        let is_long_enough = if is_nested {
            children.iter().all(|child| child.length >= required_length)
        } else {
            data.len() >= required_length
        };
        let validity = if null_count == 0 { Cow::default() } else { validity };
        if !is_long_enough || null_count > 0 && has_validity && validity.len() < length.div_ceil(8)
        {
            return Err(corrupt_column_error(field));
        }
        Ok(Array {
            field,
            kind,
            dictionary: dictionary.map(|(id, _)| id),
            length,
            validity,
            offsets,
            data,
            variadic_buffers,
            children,
        })
    }

    fn read_buffer(&mut self) -> Result<Cow<'a, [u8]>> {
        let (start, length) =
            (read_u64_as_usize(&mut self.buffers)?, read_u64_as_usize(&mut self.buffers)?);
        let stored = self.body.get(start..).and_then(|rest| rest.get(..length));
        let mut stored = ByteCursor(
            stored
                .ok_or_else(|| VectorError::malformed("a buffer lies outside its record batch"))?,
        );
        // Buffers may overlap, so uncompressed ones also count toward the limit.
        self.decoded_size.add(length)?;
        let Some(codec) = self.codec.filter(|_| length > 0) else { return Ok(stored.0.into()) };
        let size = match read_u64_as_usize(&mut stored)? {
            usize::MAX => return Ok(stored.0.into()),
            size => size,
        };
        self.decoded_size.add(size)?;
        let decompression_error = |cause: &dyn std::fmt::Display| {
            VectorError::malformed(format_args!("a buffer cannot be decompressed: {cause}"))
        };
        let decoder: Box<dyn Read> = match codec {
            0 => Box::new(lz4_flex::frame::FrameDecoder::new(stored.0)),
            _ => Box::new(
                ruzstd::decoding::StreamingDecoder::new(stored.0)
                    .map_err(|error| decompression_error(&error))?,
            ),
        };
        let mut bytes = Vec::new();
        decoder
            .take(size as u64)
            .read_to_end(&mut bytes)
            .map_err(|error| decompression_error(&error))?;
        Ok(bytes.into())
    }
}

/// Parses `length + 1` offsets of `width` bytes. Returns `None` if they are truncated or unsorted.
fn parse_offsets(buffer: &[u8], width: usize, length: usize) -> Option<Vec<u32>> {
    if length == 0 {
        return Some(vec![0]);
    }
    let buffer = buffer.get(..(length + 1).checked_mul(width)?)?;
    let offsets: Vec<u32> = match width {
        4 => buffer.as_chunks().0.iter().map(|bytes| u32::from_le_bytes(*bytes)).collect(),
        _ => buffer
            .as_chunks()
            .0
            .iter()
            .map(|bytes| u64::from_le_bytes(*bytes).try_into().unwrap_or(u32::MAX))
            .collect(),
    };
    offsets.is_sorted().then_some(offsets)
}
