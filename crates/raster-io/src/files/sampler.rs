//! Reads a few blocks of a file when it is opened, for statistics of its values.

use std::collections::hash_map::Entry;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use terrain_lod::Cancel;

use super::bands::{BandReader, Bands};
use crate::error::Result;
use crate::pyramid::layout::Level;

/// A local level of at most this many pixels is read entirely, instead of at its corners and
/// centre.
const MAX_SMALL_PIXEL_COUNT: usize = 512 * 512;
/// The number of pixels that a uniform sample of a local file reads.
const UNIFORM_PIXEL_COUNT: usize = 2 << 20;
/// The minimum number of blocks in a uniform sample, which is also the number for a remote file.
const MIN_UNIFORM_BLOCK_COUNT: usize = 9;

/// A decoded block.
#[derive(Clone)]
pub(super) struct SampleBlock {
    bands: Rc<Bands>,
    /// The columns and rows of the block that lie inside the image.
    pub(super) size: [usize; 2],
    row_stride: usize,
}

impl SampleBlock {
    /// Returns the values of `band` in rows of `size[0]`, with NaN where the mask hides them.
    pub(super) fn get_values(&self, band: usize) -> Vec<f32> {
        let mut values = self.bands.decode_band(band);
        self.bands.apply_mask(&mut values, f32::NAN);
        let rows = values.chunks(self.row_stride).take(self.size[1]);
        rows.flat_map(|row| &row[..self.size[0]]).copied().collect()
    }
}

/// Chooses blocks of a file, and decodes each at most once.
pub(super) struct Sampler<'a> {
    /// The levels of the file, finest first.
    pub(super) levels: &'a mut Vec<Level>,
    pub(super) is_remote: bool,
    read: &'a BandReader,
    blocks: FxHashMap<(usize, [usize; 2]), Option<SampleBlock>>,
}

impl<'a> Sampler<'a> {
    pub(super) fn new(levels: &'a mut Vec<Level>, read: &'a BandReader, is_remote: bool) -> Self {
        Self { levels, is_remote, read, blocks: FxHashMap::default() }
    }

    /// Returns the blocks at the corners and centre of the coarsest level, where a collar shows.
    ///
    /// # Errors
    ///
    /// If a block cannot be read.
    pub(super) fn read_coarse_blocks(&mut self) -> Result<Vec<SampleBlock>> {
        let level_index = self.levels.len() - 1;
        if !self.is_remote && count_pixels(&self.levels[level_index]) <= MAX_SMALL_PIXEL_COUNT {
            return self.read_all_blocks(level_index);
        }
        self.read_blocks_at(
            level_index,
            [[0.0, 0.0], [1.0, 0.0], [0.5, 0.5], [0.0, 1.0], [1.0, 1.0]],
        )
    }

    /// Returns blocks of the finest level, whose values no resampling has changed.
    ///
    /// # Errors
    ///
    /// If a block cannot be read.
    pub(super) fn read_fine_blocks(&mut self) -> Result<Vec<SampleBlock>> {
        match self.levels.len() {
            1 => self.read_coarse_blocks(),
            _ => self.read_blocks_at(0, [[0.5, 0.5]]),
        }
    }

    /// Returns blocks that are spread uniformly over the image; all of them if it is small.
    ///
    /// # Errors
    ///
    /// If a block cannot be read.
    pub(super) fn read_uniform_blocks(&mut self) -> Result<Vec<SampleBlock>> {
        let pixel_count = if self.is_remote { 0 } else { UNIFORM_PIXEL_COUNT };
        let level_index =
            self.levels.iter().position(|level| count_pixels(level) <= pixel_count / 4);
        let level_index = level_index.unwrap_or(self.levels.len() - 1);
        let level = self.levels[level_index];
        if count_pixels(&level) <= pixel_count {
            return self.read_all_blocks(level_index);
        }
        // A Fibonacci lattice gives each block a different column and row of the image.
        let count = (pixel_count / (level.block[0] * level.block[1])).max(MIN_UNIFORM_BLOCK_COUNT);
        let fractions = (0..count).map(|index| index as f64 + 0.5).map(|position| {
            [(position * std::f64::consts::GOLDEN_RATIO).fract(), position / count as f64]
        });
        self.read_blocks_at(level_index, fractions)
    }

    /// Returns the blocks at `fractions` of the width and height of a level.
    fn read_blocks_at(
        &mut self,
        level_index: usize,
        fractions: impl IntoIterator<Item = [f64; 2]>,
    ) -> Result<Vec<SampleBlock>> {
        let Level { size, block, .. } = self.levels[level_index];
        let get_block_index = |fraction: [f64; 2]| {
            [0, 1].map(|axis| (fraction[axis] * (size[axis] - 1) as f64) as usize / block[axis])
        };
        let mut indices = Vec::from_iter(fractions.into_iter().map(get_block_index));
        indices.sort_unstable();
        indices.dedup();
        self.read_blocks(level_index, indices)
    }

    fn read_all_blocks(&mut self, level_index: usize) -> Result<Vec<SampleBlock>> {
        let Level { size, block, .. } = self.levels[level_index];
        let [columns, rows] = [0, 1].map(|axis| size[axis].div_ceil(block[axis]));
        self.read_blocks(
            level_index,
            (0..columns * rows).map(|index| [index % columns, index / columns]),
        )
    }

    fn read_blocks(
        &mut self,
        level_index: usize,
        indices: impl IntoIterator<Item = [usize; 2]>,
    ) -> Result<Vec<SampleBlock>> {
        let (level, mut blocks) = (self.levels[level_index], Vec::new());
        for index in indices {
            let block = match self.blocks.entry((level_index, index)) {
                Entry::Occupied(entry) => entry.into_mut(),
                Entry::Vacant(entry) => {
                    let bands = (self.read)(level_index, index, &Cancel::default())?.map(Rc::new);
                    let (size, row_stride) = (level.get_block_window(index).1, level.block[0]);
                    entry.insert(bands.map(|bands| SampleBlock { bands, size, row_stride }))
                }
            };
            blocks.extend(block.clone());
        }
        Ok(blocks)
    }
}

fn count_pixels(level: &Level) -> usize {
    level.size[0] * level.size[1]
}
