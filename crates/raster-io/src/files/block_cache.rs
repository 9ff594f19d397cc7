//! An on-disk block cache for a large image that can only be decoded sequentially.

use resource_io::{CacheFileWriter, compute_hash};
use terrain_lod::Cancel;

use super::bands::{BandReader, Bands, SampleType};
use super::origin::FileOrigin;
use crate::background_task::PauseControl;
use crate::context::OpenContext;
use crate::derived_file::DerivedFile;
use crate::error::{RasterErrorKind, Result};
use crate::pyramid::layout::Level;

/// An image of at most this many pixels is a single block, which is decoded on each cache miss.
pub(super) const MAX_SINGLE_BLOCK_PIXEL_COUNT: usize = 2048 * 2048;
const BLOCK_SIZE: usize = 256;
/// The number of rows that are buffered for one write to each block. It divides [`BLOCK_SIZE`].
const BATCH_ROW_COUNT: usize = 32;

/// A callback that receives the rows of an image from the top, one or more at a time.
pub(super) type RowSink<'a> = &'a mut dyn FnMut(&[u8]) -> Result<()>;

/// The size of an image and the format of its pixels.
#[derive(Clone, Copy)]
pub(super) struct PixelLayout {
    pub(super) size: [usize; 2],
    pub(super) sample_type: SampleType,
    pub(super) band_count: usize,
}

impl PixelLayout {
    pub(super) fn row_bytes(self) -> usize {
        self.size[0] * self.pixel_bytes()
    }

    pub(super) fn to_bands(self, bytes: Vec<u8>) -> Bands {
        Bands { bytes, sample_type: self.sample_type, band_count: self.band_count, mask: None }
    }

    fn pixel_bytes(self) -> usize {
        self.band_count * self.sample_type.byte_size()
    }

    /// Returns the byte offset of pixel row `row` in block column `column`. The file stores block
    /// columns consecutively.
    fn get_offset(self, column: usize, row: usize) -> u64 {
        (column as u64 * self.size[1] as u64 + row as u64)
            * (BLOCK_SIZE * self.pixel_bytes()) as u64
    }

    fn write(self, writer: CacheFileWriter<'_>, top: usize, rows: &[u8]) -> Result<()> {
        let (stride, mut buffer) = (BLOCK_SIZE * self.pixel_bytes(), Vec::new());
        for column in 0..self.size[0].div_ceil(BLOCK_SIZE) {
            buffer.clear();
            for row in rows.chunks(self.row_bytes()) {
                buffer
                    .extend_from_slice(&row[column * stride..row.len().min((column + 1) * stride)]);
                buffer.resize(buffer.len().next_multiple_of(stride), 0);
            }
            writer.write_all_at(&buffer, self.get_offset(column, top))?;
        }
        Ok(())
    }
}

/// Returns the level of the image and its block reader. `decode` runs when the first block is read,
/// unless the blocks are already in the cache directory.
pub(super) fn create_reader(
    context: &OpenContext<'_>,
    origin: FileOrigin,
    pixels: PixelLayout,
    decode: impl Fn(RowSink<'_>) -> Result<()> + Send + Sync + 'static,
) -> (Level, BandReader) {
    let (name, options) = (context.name.to_owned(), context.options.clone());
    let [width, height] = pixels.size;
    let fill = move |writer: CacheFileWriter<'_>, pause_control: &PauseControl| {
        let (mut top, mut batch) = (0, Vec::new());
        decode(&mut |rows| {
            for row in rows.chunks(pixels.row_bytes()) {
                batch.extend_from_slice(row);
                let bottom = top + batch.len() / row.len();
                if bottom % BATCH_ROW_COUNT == 0 || bottom == height {
                    pause_control.run_step(|_| pixels.write(writer, top, &batch))?;
                    options.report_progress(&name, bottom, height);
                    batch.clear();
                    top = bottom;
                }
            }
            Ok(())
        })?;
        if top == height { Ok(()) } else { Err(RasterErrorKind::truncated()) }
    };
    let key = origin
        .fingerprint
        .map(|fingerprint| compute_hash((fingerprint, env!("CARGO_PKG_VERSION"))));
    let file = DerivedFile::new(
        context.options,
        key,
        pixels.get_offset(width.div_ceil(BLOCK_SIZE), 0),
        fill,
    );
    let level = Level::new(pixels.size, [BLOCK_SIZE; 2], pixels.size);
    let read = move |_, block_index: [usize; 2], cancel: &Cancel| {
        let ([_, top], [_, row_count]) = level.get_block_window(block_index);
        let mut bytes = vec![0; BLOCK_SIZE * row_count * pixels.pixel_bytes()];
        file.read_exact_at(&mut bytes, pixels.get_offset(block_index[0], top), cancel)?;
        Ok(Some(pixels.to_bands(bytes)))
    };
    (level, Box::new(read))
}
