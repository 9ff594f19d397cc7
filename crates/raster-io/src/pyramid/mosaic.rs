//! One pyramid over several rasters that lie on the same pixel grid.

use std::io;
use std::ops::Range;
use std::sync::Arc;

use geo_math::Color;
use terrain_lod::{Cancel, Sample};

use super::Pyramid;
use super::layout::{BLOCK_SIZE, Layout, Level, OverviewSource, copy_window};
use crate::error::{RasterErrorKind, Result};

/// The size from which a tile's own overviews are used, since it saves those in the cache directory.
const MIN_LARGE_PIXEL_COUNT: usize = 16 << 20;

/// A sample that can be drawn over another.
pub(crate) trait Composite: Sample {
    /// Returns `self` drawn over `background`.
    fn composite_over(self, background: Self) -> Self;
}

impl Composite for f32 {
    fn composite_over(self, background: Self) -> Self {
        if self.is_nan() { background } else { self }
    }
}

impl Composite for [u8; 4] {
    fn composite_over(self, background: Self) -> Self {
        if self[3] == 255 || background[3] == 0 {
            return self;
        }
        Color::from(self).source_over(background.into()).to_array()
    }
}

/// A raster of a mosaic.
pub(crate) struct MosaicTile<S> {
    pub(crate) pyramid: Arc<Pyramid<S>>,
    /// The column and row of the mosaic at which its first pixel lies.
    pub(crate) origin: [usize; 2],
}

/// The two pixels of a tile's level, along one axis, that a pixel of the mosaic interpolates.
#[derive(Clone, Copy)]
struct Taps {
    /// The pixel's index in its block of the mosaic.
    target: usize,
    sources: [usize; 2],
    /// The interpolation parameter, outside 0 to 1 where the pixel lies beyond the centres of the
    /// tile's pixels.
    fraction: f32,
}

impl<S: Composite> Pyramid<S> {
    /// Returns a pyramid that reads `tiles` as one raster, with later tiles on top.
    ///
    /// # Errors
    ///
    /// If the bounding box of the tiles lies off the globe.
    ///
    /// # Panics
    ///
    /// If `tiles` is empty.
    pub(crate) fn from_tiles(tiles: Arc<[MosaicTile<S>]>) -> Result<Self> {
        let get_max =
            |get: &dyn Fn(&MosaicTile<S>) -> usize| tiles.iter().map(get).max().unwrap_or(0);
        let size =
            [0, 1].map(|axis| get_max(&|tile| tile.origin[axis] + tile.pyramid.size()[axis]));
        let mut levels = vec![Level::new(size, [BLOCK_SIZE; 2], size)];
        // Reducing the finest level gives the same result as a single file would, but reads all of
        // it. Tiles that have overviews avoid that, so the coarser levels are resampled from those.
        if tiles.iter().any(|tile| tile.pyramid.has_overviews()) {
            let max_side = get_max(&|tile| tile.pyramid.size()[0].max(tile.pyramid.size()[1]));
            while max_side >> (levels.len() - 1) > BLOCK_SIZE {
                levels.push(levels[levels.len() - 1].halved());
            }
        }
        let first = Arc::clone(&tiles[0].pyramid);
        let layout = Layout {
            geotransform: first.geotransform().extend(tiles[0].origin, size)?,
            levels: levels.clone(),
            overview_source: OverviewSource::InMemory,
            is_remote: tiles.iter().any(|tile| tile.pyramid.layout.is_remote),
        };
        let load = move |level_index: usize, block_index, cancel: &Cancel| {
            let (origin, window_size) = levels[level_index].get_block_window(block_index);
            let window = [0, 1].map(|axis| origin[axis]..origin[axis] + window_size[axis]);
            let mut block = None;
            for tile in tiles.iter() {
                // The error keeps the name of the tile that caused it.
                tile.draw(&mut block, level_index, &window, size, cancel).map_err(|kind| {
                    RasterErrorKind::Io(io::Error::other(kind.into_error(&tile.pyramid.name)))
                })?;
            }
            Ok(block)
        };
        Ok(Self::new(&first.name, layout, Box::new(load), &first.options))
    }

    /// Returns whether coarse levels are read from storage, without reducing the finest level.
    fn has_overviews(&self) -> bool {
        self.stored_level_count > 1 || self.size()[0] * self.size()[1] >= MIN_LARGE_PIXEL_COUNT
    }
}

impl<S: Composite> MosaicTile<S> {
    /// Draws the tile over `block`, which holds the pixels in `window` of the mosaic's level
    /// `level_index`. Allocates `block` if the tile is the first to intersect it.
    fn draw(
        &self,
        block: &mut Option<Vec<S>>,
        level_index: usize,
        window: &[Range<usize>; 2],
        mosaic_size: [usize; 2],
        cancel: &Cancel,
    ) -> Result<()> {
        let (levels, size) = (&self.pyramid.layout.levels, self.pyramid.size());
        let intersects = |axis: usize| {
            window[axis].start << level_index < self.origin[axis] + size[axis]
                && window[axis].end << level_index > self.origin[axis]
        };
        if !(intersects(0) && intersects(1)) {
            return Ok(());
        }
        let pixel_size = (level_index as f64).exp2();
        let own_index =
            levels.iter().rposition(|level| level.scale.min_element() * pixel_size > 0.99);
        let own_index = own_index.filter(|_| level_index > 0).unwrap_or(0);
        let [columns, rows] = [0, 1].map(|axis| {
            let scale = levels[own_index].scale[axis];
            // A last pixel that the tile covers only in part is not centred where the others are.
            let last = ((size[axis] as f64 * scale + 1e-6) as usize).saturating_sub(1);
            let get_taps = |(target, pixel): (usize, usize)| {
                let center = (pixel as f64 + 0.5) * pixel_size - self.origin[axis] as f64;
                let limit = (mosaic_size[axis] - self.origin[axis]) as f64 - 0.5;
                let position = center * scale - 0.5;
                let first = (position as usize).min(last.saturating_sub(1));
                let fraction = (position - first as f64) as f32;
                let taps = Taps { target, sources: [first, (first + 1).min(last)], fraction };
                (0.0..size[axis] as f64).contains(&center.min(limit)).then_some(taps)
            };
            Vec::from_iter(window[axis].clone().enumerate().filter_map(get_taps))
        });
        let get_span = |taps: &[Taps]| Some(taps.first()?.sources[0]..taps.last()?.sources[1] + 1);
        let Some((x_span, y_span)) = get_span(&columns).zip(get_span(&rows)) else { return Ok(()) };
        let (origin, width) = ([x_span.start, y_span.start], x_span.len());
        let fetch = |block_index| self.pyramid.get_block(own_index, block_index, cancel);
        let image =
            copy_window(levels[own_index].block, origin, [width, y_span.len()], S::EMPTY, fetch)?;
        let Some(image) = image else { return Ok(()) };
        let block = block.get_or_insert_with(|| vec![S::EMPTY; BLOCK_SIZE * window[1].len()]);
        for row in rows {
            let [top, bottom] = row.sources.map(|y| &image[(y - origin[1]) * width..]);
            for column in &columns {
                let [left, right] = column.sources.map(|x| x - origin[0]);
                let corners = [top[left], top[right], bottom[left], bottom[right]];
                let target = &mut block[row.target * BLOCK_SIZE + column.target];
                let sample = match level_index {
                    0 => corners[column.fraction as usize + 2 * row.fraction as usize],
                    _ => interpolate(corners, [column.fraction, row.fraction]),
                };
                *target = sample.composite_over(*target);
            }
        }
        Ok(())
    }
}

/// Interpolates `corners` at `fractions`. Heights are extrapolated where those are outside 0 to 1,
/// since a slope that was clamped at the edge of each tile would show in the hill shading.
fn interpolate<S: Sample>(corners: [S; 4], fractions: [f32; 2]) -> S {
    let is_complete =
        || bytemuck::cast_slice::<S, f32>(&corners).iter().all(|value| !value.is_nan());
    let [right, down] = match S::IS_HEIGHT && is_complete() {
        true => fractions,
        false => fractions.map(|fraction| fraction.clamp(0.0, 1.0)),
    };
    S::blend(corners, right, down)
}
