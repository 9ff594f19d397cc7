//! Reads the GLB container, buffers and accessors.

use std::borrow::Cow;

use super::schema::{Root, Sparse};
use crate::error::{Result, invalid};
use crate::link::Link;
use crate::reader::Reader;

pub(super) fn get_item<'a, T>(list: &'a [T], index: usize, item_name: &str) -> Result<&'a T> {
    list.get(index).ok_or_else(|| {
        invalid(format!("{item_name} index {index} is out of range for length {}", list.len()))
    })
}

/// Splits a file into its JSON text and, for GLB, its binary chunk.
pub(super) fn split_chunks(bytes: &[u8]) -> Result<(&[u8], Option<&[u8]>)> {
    /// Returns the type and contents of the first chunk, and the remaining bytes.
    fn read_chunk(bytes: &[u8]) -> Option<(&[u8], &[u8], &[u8])> {
        let length = u32::from_le_bytes(*bytes.first_chunk()?) as usize;
        let (contents, rest) = bytes.get(8..)?.split_at_checked(length)?;
        Some((&bytes[4..8], contents, rest))
    }
    let Some(rest) = bytes.strip_prefix(b"glTF") else { return Ok((bytes, None)) };
    let truncated = || invalid("unexpected end of file");
    let version = u32::from_le_bytes(*rest.first_chunk().ok_or_else(truncated)?);
    if version != 2 {
        return Err(invalid(format!("unsupported GLB version {version}: expected 2")));
    }
    let (b"JSON", json, rest) = rest.get(8..).and_then(read_chunk).ok_or_else(truncated)? else {
        return Err(invalid("the first GLB chunk is not JSON"));
    };
    Ok((json, read_chunk(rest).filter(|next| next.0 == b"BIN\0").map(|next| next.1)))
}

pub(super) struct Data<'a> {
    root: &'a Root,
    buffers: Vec<Cow<'a, [u8]>>,
}

impl<'a> Data<'a> {
    pub(super) fn load(
        root: &'a Root,
        binary_chunk: Option<&'a [u8]>,
        reader: &mut Reader,
    ) -> Result<Self> {
        let buffers = root.buffers.iter().enumerate().map(|(index, buffer)| match &buffer.uri {
            None if index == 0 => binary_chunk
                .map(Cow::from)
                .ok_or_else(|| invalid("the GLB binary chunk is missing or truncated")),
            // A buffer without a URI is a placeholder for an extension.
            None => Ok(Cow::default()),
            Some(uri) => match reader.resolve(uri, reader.base_directory.as_deref()) {
                Ok(Link::Data(bytes)) => Ok(bytes.into()),
                Ok(Link::File(path)) => {
                    Ok(reader.read_file(&path).map_err(|error| error.in_linked_file(&path))?.into())
                }
                Err(rejection) => Err(invalid(format!(
                    "cannot load buffer {}",
                    rejection.replace(char::is_control, " ")
                ))),
            },
        });
        Ok(Self { root, buffers: buffers.collect::<Result<_>>()? })
    }

    pub(super) fn view(&self, index: usize) -> Result<&[u8]> {
        let view = get_item(&self.root.buffer_views, index, "buffer view")?;
        let rest = get_item(&self.buffers, view.buffer, "buffer")?.get(view.byte_offset..);
        rest.and_then(|rest| rest.get(..view.byte_length))
            .ok_or_else(|| invalid(format!("buffer view {index} exceeds the length of its buffer")))
    }

    /// Returns all components of accessor `index`, and the component count per element.
    pub(super) fn read_accessor<T: Number>(
        &self,
        index: usize,
        reader: &mut Reader,
    ) -> Result<(Vec<T>, usize)> {
        let accessor = get_item(&self.root.accessors, index, "accessor")?;
        let widths = [("SCALAR", 1), ("VEC2", 2), ("VEC3", 3), ("VEC4", 4), ("MAT4", 16)];
        let layout_error =
            || invalid(format!("accessor {index} has an invalid type, stride or range"));
        let width = widths.iter().find(|row| row.0 == accessor.kind).ok_or_else(layout_error)?.1;
        reader.charge_bytes((accessor.count as u64).saturating_mul(4 * width as u64))?;
        let format = ElementFormat {
            component: accessor.component_type,
            normalized: accessor.normalized,
            width,
        };
        let mut numbers = match accessor.buffer_view {
            Some(view) => self
                .read(view, accessor.byte_offset, format, accessor.count)?
                .ok_or_else(layout_error)?,
            None => vec![T::from_f64(0.0); accessor.count * width],
        };
        if let Some(&Sparse { count, ref indices, ref values }) = accessor.sparse.as_deref() {
            if count > accessor.count {
                let element_count = accessor.count;
                return Err(invalid(format!(
                    "accessor {index} has sparse count {count}, but only {element_count} elements"
                )));
            }
            let index_format =
                ElementFormat { component: indices.component_type, normalized: false, width: 1 };
            let sparse_indices =
                self.read::<u32>(indices.buffer_view, indices.byte_offset, index_format, count)?;
            let values = self.read(values.buffer_view, values.byte_offset, format, count)?;
            let (sparse_indices, values) = sparse_indices.zip(values).ok_or_else(layout_error)?;
            for (&sparse_index, value) in sparse_indices.iter().zip(values.chunks(width)) {
                let item = numbers.chunks_mut(width).nth(sparse_index as usize);
                item.ok_or_else(layout_error)?.copy_from_slice(value);
            }
        }
        Ok((numbers, width))
    }

    /// Returns all components of accessor `index`, which must have `width` components per element.
    pub(super) fn read_components<T: Number>(
        &self,
        index: usize,
        width: usize,
        reader: &mut Reader,
    ) -> Result<Vec<T>> {
        match self.read_accessor(index, reader)? {
            (numbers, actual) if actual == width => Ok(numbers),
            (_, actual) => Err(invalid(format!(
                "accessor {index} has {actual} components per element: expected {width}"
            ))),
        }
    }

    /// Returns the elements of accessor `index` as arrays, or an empty vector if `index` is `None`.
    pub(super) fn read_tuples<const N: usize>(
        &self,
        index: Option<usize>,
        reader: &mut Reader,
    ) -> Result<Vec<[f32; N]>> {
        let Some(index) = index else { return Ok(Vec::new()) };
        Ok(self.read_components(index, N, reader)?.as_chunks().0.to_vec())
    }

    pub(super) fn count(&self, index: usize) -> Result<usize> {
        Ok(get_item(&self.root.accessors, index, "accessor")?.count)
    }

    /// Decodes `count` elements from buffer view `view`. Returns `None` if they exceed the view,
    /// overlap, or have an unknown component type.
    fn read<T: Number>(
        &self,
        view: usize,
        offset: usize,
        ElementFormat { component, normalized, width }: ElementFormat,
        count: usize,
    ) -> Result<Option<Vec<T>>> {
        let Some(bytes) = self.view(view)?.get(offset..) else { return Ok(None) };
        let layout =
            Layout { bytes, count, width, stride: self.root.buffer_views[view].byte_stride };
        let normalize = |number: f64, max: f64| {
            T::from_f64(if normalized { (number / max).max(-1.0) } else { number })
        };
        Ok(match component {
            5120 => layout.decode(|bytes| normalize(i8::from_le_bytes(bytes).into(), 127.0)),
            5121 => layout.decode(|bytes| normalize(u8::from_le_bytes(bytes).into(), 255.0)),
            5122 => layout.decode(|bytes| normalize(i16::from_le_bytes(bytes).into(), 32767.0)),
            5123 => layout.decode(|bytes| normalize(u16::from_le_bytes(bytes).into(), 65535.0)),
            5125 => layout.decode(|bytes| T::from_f64(u32::from_le_bytes(bytes).into())),
            5126 => layout.decode(|bytes| T::from_f64(f32::from_le_bytes(bytes).into())),
            _ => None,
        })
    }
}

#[derive(Clone, Copy)]
struct ElementFormat {
    component: u32,
    normalized: bool,
    width: usize,
}

struct Layout<'a> {
    bytes: &'a [u8],
    count: usize,
    width: usize,
    stride: Option<usize>,
}

impl Layout<'_> {
    fn decode<const SIZE: usize, T>(&self, number: impl Fn([u8; SIZE]) -> T) -> Option<Vec<T>> {
        let size = SIZE * self.width;
        // Some exporters write a stride of 0 for tightly packed elements.
        let stride = self.stride.filter(|&stride| stride > 0).unwrap_or(size);
        (stride >= size).then_some(())?;
        let Some(last) = self.count.checked_sub(1) else { return Some(Vec::new()) };
        let bytes = self.bytes.get(..last.checked_mul(stride)?.checked_add(size)?)?;
        let mut numbers = Vec::with_capacity(self.count * self.width);
        for item in bytes.chunks(if stride == size { bytes.len() } else { stride }) {
            let item = if stride == size { item } else { &item[..size] };
            numbers.extend(item.as_chunks().0.iter().map(|&bytes| number(bytes)));
        }
        Some(numbers)
    }
}

/// A type to which accessor components are converted.
pub(super) trait Number: Copy {
    fn from_f64(number: f64) -> Self;
}

impl Number for f32 {
    fn from_f64(number: f64) -> Self {
        number as Self
    }
}

impl Number for u32 {
    fn from_f64(number: f64) -> Self {
        number as Self
    }
}
