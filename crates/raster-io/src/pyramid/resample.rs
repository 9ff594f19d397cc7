//! Resamples a pyramid at the positions of a grid.

use std::ops::Range;
use std::thread;

use geo_math::Rect;
use geo_math::glam::DVec2;
use rustc_hash::FxHashMap;
use terrain_lod::{Cancel, Grid, Pool, Sample, Source, SourceError};

use super::Pyramid;
use super::geotransform::to_vector;
use super::layout::{Block, Level};
use crate::error::{RasterError, RasterErrorKind, Result};

/// A level is fine enough if its pixel size is at most this multiple of the grid spacing.
const MAX_MAGNIFICATION: f64 = 1.4;
/// A large source without coarser levels is skipped if grid positions are more than this many
/// pixels apart.
const MAX_MINIFICATION: f64 = 6.0;
const LONGITUDE_OFFSETS: [f64; 3] = [0.0, 360.0, -360.0];
/// The distance in pixels within which a point counts as lying on the edge of a block.
const EDGE_TOLERANCE: f64 = 1e-4;

impl<S: Sample> Source<S> for Pyramid<S> {
    fn resolution(&self, rect: Rect) -> Option<f64> {
        let geotransform = &self.layout.geotransform;
        self.layout.levels[..self.stored_level_count].iter().find_map(|level| {
            let extent = level.extent.unwrap_or(geotransform.bounds);
            let overlap = intersect_wrapped(rect, extent)?;
            let density = level
                .extent
                .map_or(self.center_density, |_| geotransform.compute_density(overlap.center()));
            Some(1.0 / (density.y * level.scale.y))
        })
    }

    fn bounds(&self) -> Rect {
        self.layout.geotransform.get_padded_bounds()
    }

    fn set_cache(&self, pool: &Pool) {
        self.cache.move_to(pool);
    }

    fn read(&self, grid: &Grid, samples: &mut [S], cancel: &Cancel) -> Result<(), SourceError> {
        for longitude_offset in LONGITUDE_OFFSETS {
            let grid = Grid { rect: grid.rect.translated(DVec2::X * longitude_offset), ..*grid };
            self.read_unwrapped(&grid, samples, cancel).map_err(|kind| self.to_error(kind))?;
        }
        Ok(())
    }
}

impl<S: Sample> Pyramid<S> {
    /// Attaches the name of this raster to `kind`, unless it already names a tile of a mosaic.
    fn to_error(&self, kind: RasterErrorKind) -> RasterError {
        match kind {
            RasterErrorKind::Io(error) => error
                .downcast()
                .unwrap_or_else(|error| RasterErrorKind::Io(error).into_error(&self.name)),
            kind => kind.into_error(&self.name),
        }
    }

    fn read_unwrapped(&self, grid: &Grid, samples: &mut [S], cancel: &Cancel) -> Result<()> {
        let geotransform = &self.layout.geotransform;
        let (padded_bounds, step) = (geotransform.get_padded_bounds(), grid.spacing().x);
        let columns = find_index_range(grid.longitudes(), padded_bounds.min.x, padded_bounds.max.x);
        let overlap = grid.rect.intersection(padded_bounds);
        if columns.is_empty() || overlap.is_empty() {
            return Ok(());
        }
        let Some(level) = self.select_level(grid.spacing(), overlap.center()) else {
            return Ok(());
        };
        if self.layout.is_remote {
            self.prefetch(level, overlap, cancel)?;
        }
        let create_sampler = |level| LevelSampler::new(self, level, cancel);
        let mut primary = create_sampler(level);
        // A tile set fills a missing tile from its parent. In a file, a missing block has no data.
        let parents = (level + 1..self.stored_level_count)
            .filter(|&index| self.layout.levels[index].extent.is_some());
        let mut parents: Vec<_> = parents.map(create_sampler).collect();
        let mut pixels = vec![DVec2::ZERO; columns.len()];
        let west = grid.rect.min.x + step * columns.start as f64;
        let size = to_vector(self.layout.levels[0].size);
        let pixel_bounds = Rect { min: DVec2::ZERO, max: size }.expanded(size * 2e-9);
        for (lat, row) in grid.latitudes().zip(samples.chunks_mut(grid.size[0])) {
            if !(padded_bounds.min.y..=padded_bounds.max.y).contains(&lat) {
                continue;
            }
            geotransform.project_row(DVec2::new(west, lat), step, &mut pixels);
            for (&pixel, sample) in pixels.iter().zip(&mut row[columns.clone()]) {
                if !pixel_bounds.contains(pixel) || primary.sample(pixel, sample)? {
                    continue;
                }
                for parent in &mut parents {
                    if parent.sample(pixel, sample)? {
                        break;
                    }
                }
            }
        }
        Ok(())
    }

    fn select_level(&self, spacing: DVec2, center: DVec2) -> Option<usize> {
        let geotransform = &self.layout.geotransform;
        // Adjacent height grids must select the same level, or their shared edge would differ.
        let strides = spacing
            * if S::IS_HEIGHT { self.center_density } else { geotransform.compute_density(center) };
        let stride = strides.element_product().sqrt().max(strides.max_element() / 2.0);
        let levels = &self.layout.levels;
        let index =
            levels.iter().rposition(|level| stride * level.scale.x * MAX_MAGNIFICATION >= 1.0);
        let Level { scale, size, .. } = levels[index.unwrap_or(0)];
        let is_too_expensive = index == Some(levels.len() - 1)
            && stride * scale.x > MAX_MINIFICATION
            && size[0] > 2048;
        (!is_too_expensive).then_some(index.unwrap_or(0))
    }

    /// Loads the remote blocks that intersect `rect` concurrently, instead of one at a time during
    /// sampling.
    fn prefetch(&self, level: usize, rect: Rect, cancel: &Cancel) -> Result<()> {
        let Level { size, block, scale, .. } = self.layout.levels[level];
        let fractions = [0.0, 0.25, 0.5, 0.75, 1.0];
        let positions =
            fractions.iter().flat_map(|&y| fractions.map(|x| rect.lerp(DVec2::new(x, y))));
        let pixels = positions.map(|position| self.layout.geotransform.project(position) * scale);
        let pixel_bounds = Rect { min: DVec2::ZERO, max: to_vector(size) - 1e-3 };
        let mut blocks: Vec<[usize; 2]> = pixels
            .filter(|&pixel| pixel_bounds.contains(pixel))
            .map(|pixel| (pixel / to_vector(block)).to_array().map(|index| index as usize))
            .collect();
        blocks.sort_unstable();
        blocks.dedup();
        thread::scope(|scope| {
            let loads: Vec<_> = blocks
                .iter()
                .map(|&block_index| scope.spawn(move || self.get_block(level, block_index, cancel)))
                .collect();
            // A panic will recur when the block is sampled.
            loads
                .into_iter()
                .filter_map(|load| load.join().ok())
                .try_for_each(|block| block.map(drop))
        })
    }
}

/// Returns the intersection of `extent` with `rect`, shifted by 360 degrees of longitude if
/// necessary.
pub(crate) fn intersect_wrapped(rect: Rect, extent: Rect) -> Option<Rect> {
    let overlaps = LONGITUDE_OFFSETS
        .map(|longitude_offset| rect.translated(DVec2::X * longitude_offset).intersection(extent));
    overlaps.into_iter().find(|overlap| !overlap.is_empty())
}

fn find_index_range(
    ascending: impl Iterator<Item = f64> + Clone,
    min: f64,
    max: f64,
) -> Range<usize> {
    ascending.clone().take_while(|&value| value < min).count()
        ..ascending.take_while(|&value| value <= max).count()
}

/// Samples one level, and retains the blocks that it has loaded.
struct LevelSampler<'a, S> {
    pyramid: &'a Pyramid<S>,
    index: usize,
    level: Level,
    cancel: &'a Cancel,
    loaded_blocks: FxHashMap<[usize; 2], Block<S>>,
    current: Block<S>,
    /// The centre of the current block's first pixel.
    origin: DVec2,
    /// The maximum offset from `origin` at which a point has all four neighbours in the current
    /// block.
    span: DVec2,
}

impl<'a, S: Sample> LevelSampler<'a, S> {
    fn new(pyramid: &'a Pyramid<S>, index: usize, cancel: &'a Cancel) -> Self {
        let (level, loaded_blocks) = (pyramid.layout.levels[index], FxHashMap::default());
        Self {
            pyramid,
            index,
            level,
            cancel,
            loaded_blocks,
            current: None,
            origin: DVec2::ZERO,
            span: DVec2::ZERO,
        }
    }

    /// Interpolates `sample` at `pixel`. Returns `false` if the block that contains `pixel` is
    /// missing.
    #[inline]
    fn sample(&mut self, pixel: DVec2, sample: &mut S) -> Result<bool> {
        let point = pixel * self.level.scale;
        let offset = point - self.origin;
        if !(offset.cmpge(DVec2::ZERO) & offset.cmplt(self.span)).all() {
            return self.sample_near_edge(point, sample);
        }
        let Some(block) = &self.current else { return Ok(false) };
        let (x, y, width) = (offset.x as u32, offset.y as u32, self.level.block[0]);
        let taps = &block[y as usize * width + x as usize..][..width + 2];
        let [right, down] = [offset.x - f64::from(x), offset.y - f64::from(y)];
        *sample =
            S::blend([taps[0], taps[1], taps[width], taps[width + 1]], right as f32, down as f32);
        Ok(true)
    }

    #[inline(never)]
    fn sample_near_edge(&mut self, point: DVec2, sample: &mut S) -> Result<bool> {
        let Level { size, block, .. } = self.level;
        let to_pixel = |point: DVec2| [0, 1].map(|axis| (point[axis] as usize).min(size[axis] - 1));
        let to_block = |pixel: [usize; 2]| [0, 1].map(|axis| pixel[axis] / block[axis]);
        let nearest = to_pixel(point);
        let block_index = to_block(nearest);
        let (block_origin, window_size) = self.level.get_block_window(block_index);
        self.current = self.get_block(block_index)?.clone();
        (self.origin, self.span) = (to_vector(block_origin) + 0.5, to_vector(window_size) - 1.0);
        if self.current.is_none() {
            // A point on the edge of an existing block belongs to that block. Otherwise a parent's
            // coarser data would draw a line along the edge.
            for direction in [DVec2::X, DVec2::NEG_X, DVec2::Y, DVec2::NEG_Y] {
                let shifted = point + direction * EDGE_TOLERANCE;
                if self.get_block(to_block(to_pixel(shifted)))?.is_some() {
                    return self.sample_near_edge(shifted, sample);
                }
            }
            return Ok(false);
        }
        let first = (point - 0.5).floor();
        let [right, down] = (point - 0.5 - first).to_array();
        let column = |x: f64| match self.pyramid.layout.geotransform.wraps {
            true => (x as i64).rem_euclid(size[0] as i64) as usize,
            false => (x as usize).min(size[0] - 1),
        };
        let columns = [first.x, first.x + 1.0].map(column);
        let rows = [first.y, first.y + 1.0].map(|y| (y as usize).min(size[1] - 1));
        let mut corners = [S::EMPTY; 4];
        for (index, corner) in corners.iter_mut().enumerate() {
            let (x, y) = (columns[index % 2], rows[index / 2]);
            // Next to a missing block, coordinates are clamped to the edge.
            let candidates = [[x, y], [nearest[0], y], [x, nearest[1]], nearest];
            for [x, y] in candidates {
                if let Some(samples) = self.get_block([x / block[0], y / block[1]])? {
                    *corner = samples[y % block[1] * block[0] + x % block[0]];
                    break;
                }
            }
        }
        *sample = S::blend(corners, right as f32, down as f32);
        Ok(true)
    }

    fn get_block(&mut self, block_index: [usize; 2]) -> Result<&Block<S>> {
        use std::collections::hash_map::Entry;
        Ok(match self.loaded_blocks.entry(block_index) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                entry.insert(self.pyramid.get_block(self.index, block_index, self.cancel)?)
            }
        })
    }
}
