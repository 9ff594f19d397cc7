//! One image file directory (IFD) of a TIFF: the full-resolution image, an overview or a mask.

use std::sync::Arc;

use resource_io::Resource;
use terrain_lod::Cancel;

use super::codec::Codec;
use super::predictor::Predictor;
use super::tags::{self, Tags};
use crate::error::{CONVERT_TO_COG, RasterErrorKind, Result};
use crate::files::bands::SampleType;
use crate::files::block_cache::MAX_SINGLE_BLOCK_PIXEL_COUNT;
use crate::pyramid::layout::{Level, copy_window};

const MAX_BLOCK_BYTES: usize = 1 << 30;
/// Short strips are read in batches of at least this many rows.
const MIN_BATCH_ROW_COUNT: usize = 16;
/// The side, in pixels, of the windows in which uncompressed strips are read.
const WINDOW_SIZE: usize = 256;

pub(super) struct Ifd {
    pub(super) size: [usize; 2],
    /// The width and height of the blocks in which the image is read.
    pub(super) block: [usize; 2],
    pub(super) sample_type: SampleType,
    pub(super) bands: usize,
    pub(super) bits: usize,
    /// The value of the chunks that a sparse file omits. As in GDAL, they are 0 without one.
    pub(super) no_data: Option<f64>,
    /// The width and height of a stored tile or strip.
    chunk: [usize; 2],
    planes: usize,
    /// The offset and length of each chunk.
    chunks: Vec<[u64; 2]>,
    codec: Codec,
    predictor: Predictor,
    resource: Arc<Resource>,
}

impl Ifd {
    pub(super) fn new(tags: &Tags, resource: &Arc<Resource>) -> Result<Self> {
        let size = [tags::WIDTH, tags::HEIGHT].map(|tag| tags.get_integer(tag).unwrap_or(0));
        let (bands, bits) =
            (tags.get_integer(tags::BANDS).unwrap_or(1), tags.get_integer(tags::BITS).unwrap_or(1));
        let sample_type = match (tags.get_integer(tags::SAMPLE_FORMAT).unwrap_or(1), bits) {
            (1 | 4, 1..=8) => SampleType::U8,
            (1 | 4, 9..=16) => SampleType::U16,
            (1 | 4, 32) => SampleType::U32,
            (2, 8) => SampleType::I8,
            (2, 16) => SampleType::I16,
            (2, 32) => SampleType::I32,
            (3, 32) => SampleType::F32,
            (3, 64) => SampleType::F64,
            (format, _) => {
                let kind = match format {
                    1 | 2 => "integer",
                    3 => "floating-point",
                    _ => "complex",
                };
                return Err(RasterErrorKind::unsupported(
                    format!("a band of {bits}-bit {kind} numbers"),
                    "convert it with `gdal_translate -ot Float32`",
                ));
            }
        };
        let tile = tags.get_integer(tags::TILE_WIDTH).zip(tags.get_integer(tags::TILE_HEIGHT));
        let (chunk, offsets, lengths) = match tile {
            Some(tile) => (tile.into(), tags::TILE_OFFSETS, tags::TILE_BYTES),
            None => (
                [size[0], tags.get_integer(tags::STRIP_ROWS).unwrap_or(size[1]).min(size[1])],
                tags::STRIP_OFFSETS,
                tags::STRIP_BYTES,
            ),
        };
        let chunks: Vec<_> = tags
            .get_numbers(offsets)
            .iter()
            .zip(tags.get_numbers(lengths))
            .map(|(&offset, &length)| [offset as u64, length as u64])
            .collect();
        let planes = if tags.get_integer(tags::PLANAR) == Some(2) { bands } else { 1 };
        let is_valid = [size[0], size[1], chunk[0], chunk[1], bands]
            .iter()
            .all(|count| (1..1 << 31).contains(count));
        if !is_valid
            || chunks.len() / planes < size[0].div_ceil(chunk[0]) * size[1].div_ceil(chunk[1])
        {
            return Err(tags::malformed_error("its tiles or strips do not cover the image"));
        }
        if chunks.iter().any(|&[offset, length]| offset.saturating_add(length) > resource.length())
        {
            return Err(RasterErrorKind::truncated());
        }
        let codec = Codec::new(tags)?;
        let method = match codec {
            Codec::Lzw | Codec::Deflate | Codec::Zstd => {
                tags.get_integer(tags::PREDICTOR).unwrap_or(1)
            }
            _ => 1,
        };
        if method > 3 {
            return Err(RasterErrorKind::unsupported(
                format!("the predictor {method}"),
                CONVERT_TO_COG,
            ));
        }
        if tags.get_numbers(tags::BITS).iter().any(|&band_bits| band_bits as usize != bits) {
            return Err(RasterErrorKind::unsupported(
                "a mix of bands of different widths",
                CONVERT_TO_COG,
            ));
        }
        if bits != sample_type.byte_size() * 8
            && (method != 1 || matches!(codec, Codec::Jpeg { .. }))
        {
            return Err(RasterErrorKind::unsupported(
                format!("this compression of {bits}-bit numbers"),
                CONVERT_TO_COG,
            ));
        }
        let block = match (tile, &codec) {
            (Some(_), _) => chunk,
            (None, Codec::Uncompressed)
                if bits % 8 == 0 && !resource.is_remote() && size[0] > 8 * WINDOW_SIZE =>
            {
                [WINDOW_SIZE; 2]
            }
            (None, Codec::Uncompressed) => [chunk[0], MIN_BATCH_ROW_COUNT],
            (None, _) => [chunk[0], MIN_BATCH_ROW_COUNT.next_multiple_of(chunk[1])],
        };
        if [block[1], bands, sample_type.byte_size().max(4)]
            .iter()
            .fold(block[0], |bytes, &factor| bytes.saturating_mul(factor))
            > MAX_BLOCK_BYTES
        {
            return Err(RasterErrorKind::unsupported(
                "a tile or strip of more than 1 GB",
                CONVERT_TO_COG,
            ));
        }
        let predictor = Predictor {
            method,
            is_big_endian: resource.read_signature()?[0] == b'M',
            sample_bytes: sample_type.byte_size(),
            bands: bands / planes,
        };
        Ok(Self {
            size,
            block,
            sample_type,
            bands,
            bits,
            no_data: None,
            chunk,
            planes,
            chunks,
            codec,
            predictor,
            resource: resource.clone(),
        })
    }

    /// Returns whether the strips are too large to decode again for each view.
    pub(super) fn has_huge_strips(&self) -> bool {
        self.block[0] == self.size[0]
            && self.block[0] * self.block[1] > MAX_SINGLE_BLOCK_PIXEL_COUNT
            && self.chunks.iter().all(|&[_, length]| length > 0)
    }

    /// Returns the block's pixels with interleaved bands, or `None` if a sparse file omits all of
    /// them and has a no-data value.
    pub(super) fn read(&self, block_index: [usize; 2], cancel: &Cancel) -> Result<Option<Vec<u8>>> {
        let planes = (0..self.planes).map(|plane| self.read_plane(plane, block_index, cancel));
        let (mut planes, are_stored): (Vec<_>, Vec<_>) = planes.collect::<Result<_>>()?;
        if self.no_data.is_some() && !are_stored.contains(&true) {
            return Ok(None);
        }
        if planes.len() == 1 {
            return Ok(planes.pop());
        }
        let bytes = self.sample_type.byte_size();
        let mut pixels = vec![0; planes[0].len() * planes.len()];
        for (band, plane) in planes.iter().enumerate() {
            for byte in 0..bytes {
                let targets = pixels[band * bytes + byte..].iter_mut().step_by(bytes * self.bands);
                targets.zip(plane[byte..].iter().step_by(bytes)).for_each(|(to, from)| *to = *from);
            }
        }
        Ok(Some(pixels))
    }

    /// Reads the bytes of this mask for block `block_index` of `image`, whose block size may
    /// differ.
    pub(super) fn read_mask_for_block(
        &self,
        image: &Self,
        block_index: [usize; 2],
        cancel: &Cancel,
    ) -> Result<Vec<u8>> {
        let (origin, size) =
            Level::new(image.size, image.block, image.size).get_block_window(block_index);
        let fetch = |block_index| Ok(self.read(block_index, cancel)?.map(Arc::new));
        let mut mask = vec![0; image.block[0] * size[1]];
        let mask_values = copy_window(self.block, origin, size, 0, fetch)?.unwrap_or_default();
        mask.chunks_mut(image.block[0])
            .zip(mask_values.chunks(size[0]))
            .for_each(|(to, from)| to[..size[0]].copy_from_slice(from));
        Ok(mask)
    }

    /// Returns one plane of a block, and whether the file stores any of its rows.
    fn read_plane(
        &self,
        plane: usize,
        block_index: [usize; 2],
        cancel: &Cancel,
    ) -> Result<(Vec<u8>, bool)> {
        let bands = self.bands / self.planes;
        let row_bytes = |width: usize| (width * bands * self.bits).div_ceil(8);
        let [column_count, row_count] =
            [0, 1].map(|axis| self.size[axis].div_ceil(self.chunk[axis]));
        let [left, top] = [0, 1].map(|axis| block_index[axis] * self.block[axis]);
        let bottom = (top + self.block[1]).min(self.size[1]);
        let stride = row_bytes(self.block[0]);
        let mut rows = vec![0; stride * (bottom - top)];
        let (mut y, mut omitted_rows) = (top, Vec::new());
        while y < bottom {
            let [offset, length] = self.chunks
                [(plane * row_count + y / self.chunk[1]) * column_count + left / self.chunk[0]];
            let is_window = self.block[0] < self.chunk[0];
            let end =
                if is_window { y + 1 } else { (y + 1).next_multiple_of(self.chunk[1]).min(bottom) };
            let output = &mut rows[(y - top) * stride..(end - top) * stride];
            if length > 0 && matches!(self.codec, Codec::Uncompressed) {
                let skipped =
                    y % self.chunk[1] * row_bytes(self.chunk[0]) + row_bytes(left % self.chunk[0]);
                let count = if is_window {
                    row_bytes(self.block[0].min(self.size[0] - left))
                } else {
                    output.len()
                };
                output[..count].copy_from_slice(&self.resource.read_range(
                    offset + skipped as u64,
                    count as u64,
                    cancel,
                )?);
            } else if length > 0 {
                self.codec.decompress(
                    &self.resource.read_range(offset, length, cancel)?,
                    output,
                    stride,
                    bands,
                )?;
            } else {
                omitted_rows.extend(y - top..end - top);
            }
            y = end;
        }
        if self.bits == self.sample_type.byte_size() * 8 {
            self.predictor.decode_rows(&mut rows, stride);
        } else {
            rows = self.expand_samples(&rows, stride, self.block[0] * bands);
        }
        if let Some(no_data) = self.no_data.filter(|_| !omitted_rows.is_empty()) {
            let fill = self.sample_type.encode(no_data).repeat(self.block[0] * bands);
            for row in &omitted_rows {
                rows[row * fill.len()..][..fill.len()].copy_from_slice(&fill);
            }
        }
        Ok((rows, omitted_rows.len() < bottom - top))
    }

    /// Expands samples that are bit-packed, most significant bit first, in padded `rows`, to 8 or
    /// 16 bits each.
    fn expand_samples(&self, rows: &[u8], stride: usize, samples_per_row: usize) -> Vec<u8> {
        let mut expanded = Vec::with_capacity(
            rows.len() / stride * samples_per_row * self.sample_type.byte_size(),
        );
        for row in rows.chunks_exact(stride) {
            let (mut bytes, mut pending, mut count) = (row.iter(), 0u32, 0);
            for _ in 0..samples_per_row {
                while count < self.bits {
                    (pending, count) =
                        (pending << 8 | u32::from(*bytes.next().unwrap_or(&0)), count + 8);
                }
                count -= self.bits;
                let value = pending >> count & ((1 << self.bits) - 1);
                if self.bits <= 8 {
                    expanded.push(value as u8)
                } else {
                    expanded.extend((value as u16).to_ne_bytes())
                }
            }
        }
        expanded
    }
}
