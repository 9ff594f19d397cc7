//! The levels of a pyramid and their division into blocks.

use std::sync::Arc;

use geo_math::Rect;
use geo_math::glam::DVec2;
use terrain_lod::Cancel;

use super::geotransform::{GeoTransform, to_vector};
use crate::error::Result;

/// The side, in pixels, of a block of a generated level.
pub(super) const BLOCK_SIZE: usize = 256;

/// Decodes a block of a stored level, given the level index and the block's column and row. Returns
/// `None` if the source omits the block.
pub(crate) type BlockLoader<S> =
    Box<dyn Fn(usize, [usize; 2], &Cancel) -> Result<Option<Vec<S>>> + Send + Sync>;

/// The samples of a block, or `None` if it is missing. Rows have exactly the level's block width,
/// and cover the block at least down to the level's last row.
pub(crate) type Block<S> = Option<Arc<Vec<S>>>;

#[derive(Clone, Copy)]
pub(crate) struct Level {
    pub(crate) size: [usize; 2],
    pub(crate) block: [usize; 2],
    /// The number of pixels of this level per pixel of the finest level.
    pub(crate) scale: DVec2,
    /// The bounds of the level's blocks in degrees, if they may be smaller than the raster's.
    pub(crate) extent: Option<Rect>,
}

impl Level {
    /// Creates a level that covers the same area as the finest level, whose size is `finest`.
    pub(crate) fn new(size: [usize; 2], block: [usize; 2], finest: [usize; 2]) -> Self {
        Self { size, block, scale: to_vector(size) / to_vector(finest), extent: None }
    }

    /// Returns the first pixel and the size of the part of block `block_index` that is inside the
    /// level.
    pub(crate) fn get_block_window(&self, block_index: [usize; 2]) -> ([usize; 2], [usize; 2]) {
        let origin = [0, 1].map(|axis| block_index[axis] * self.block[axis]);
        (origin, [0, 1].map(|axis| self.block[axis].min(self.size[axis] - origin[axis])))
    }

    pub(super) fn halved(&self) -> Self {
        let size = self.size.map(|count| count.div_ceil(2));
        Self { size, block: [BLOCK_SIZE; 2], scale: self.scale / 2.0, extent: self.extent }
    }
}

/// The storage of the generated overviews, which are coarser than any level that the source stores.
pub(crate) enum OverviewSource {
    /// No overviews are generated, since that would read too much data.
    Disabled,
    InMemory,
    /// Overviews are cached on disk under this key, which changes whenever the source does.
    OnDisk(u64),
}

/// The georeference and the levels of a raster.
pub(crate) struct Layout {
    pub(crate) geotransform: GeoTransform,
    /// The levels, finest first.
    pub(crate) levels: Vec<Level>,
    pub(crate) overview_source: OverviewSource,
    pub(crate) is_remote: bool,
}

/// Copies the window at `origin` of `size` pixels from the blocks that `fetch` returns. Returns
/// `None` if all of them are missing.
pub(crate) fn copy_window<S: Copy>(
    block_size: [usize; 2],
    origin: [usize; 2],
    size: [usize; 2],
    empty: S,
    fetch: impl Fn([usize; 2]) -> Result<Block<S>>,
) -> Result<Option<Vec<S>>> {
    let blocks = |axis: usize| {
        origin[axis] / block_size[axis]..(origin[axis] + size[axis]).div_ceil(block_size[axis])
    };
    let mut image = None;
    for block_index in blocks(1).flat_map(|row| blocks(0).map(move |column| [column, row])) {
        let Some(block) = fetch(block_index)? else { continue };
        let image = image.get_or_insert_with(|| vec![empty; size[0] * size[1]]);
        let first = [0, 1].map(|axis| block_index[axis] * block_size[axis]);
        let [columns, rows] = [0, 1].map(|axis| {
            first[axis].max(origin[axis])
                ..(first[axis] + block_size[axis]).min(origin[axis] + size[axis])
        });
        for row in rows {
            let from = &block[(row - first[1]) * block_size[0] + columns.start - first[0]..];
            let to = &mut image[(row - origin[1]) * size[0] + columns.start - origin[0]..];
            to[..columns.len()].copy_from_slice(&from[..columns.len()]);
        }
    }
    Ok(image)
}
