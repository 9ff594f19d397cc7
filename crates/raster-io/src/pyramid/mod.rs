//! A raster as levels of detail divided into blocks. Every format but quantized mesh is read
//! through it.

pub(crate) mod geotransform;
pub(crate) mod layout;
pub(crate) mod mosaic;
mod overviews;
pub(crate) mod resample;

use std::sync::Arc;

use geo_math::Rect;
use geo_math::glam::DVec2;
use terrain_lod::{Cancel, Sample};
use tile_cache::{Pool, Shelf};

use geotransform::{GeoTransform, to_vector};
use layout::{BLOCK_SIZE, Block, BlockLoader, Layout, OverviewSource, copy_window};
use overviews::{MIN_CACHED_PIXEL_COUNT, OverviewBuilder, OverviewReader, Overviews};

use crate::error::{RasterErrorKind, Result};
use crate::options::ReadOptions;

pub(crate) struct Pyramid<S> {
    name: String,
    layout: Layout,
    /// The number of levels that the source stores. The remaining levels are generated.
    stored_level_count: usize,
    /// The finest level's pixels per degree of longitude and latitude, at the centre of the bounds.
    center_density: DVec2,
    load: Arc<BlockLoader<S>>,
    cache: Shelf<Block<S>>,
    overviews: Overviews,
    options: ReadOptions,
}

impl<S: Sample> Pyramid<S> {
    pub(crate) fn new(
        name: &str,
        mut layout: Layout,
        load: BlockLoader<S>,
        options: &ReadOptions,
    ) -> Self {
        let stored_level_count = layout.levels.len();
        while let Some(last) = layout.levels.last()
            && last.size[0].max(last.size[1]) > 16
            && !matches!(layout.overview_source, OverviewSource::Disabled)
        {
            layout.levels.push(last.halved());
        }
        let (load, cache) = (Arc::new(load), Shelf::new(&Pool::new(options.memory_budget)));
        let (name, options) = (name.to_owned(), options.clone());
        let center_density =
            layout.geotransform.compute_density(layout.geotransform.bounds.center());
        let overviews = Overviews::default();
        Self { name, layout, stored_level_count, center_density, load, cache, overviews, options }
    }

    /// Returns the columns and rows of the finest level.
    pub(crate) fn size(&self) -> [usize; 2] {
        self.layout.levels[0].size
    }

    pub(crate) fn geotransform(&self) -> &GeoTransform {
        &self.layout.geotransform
    }

    fn get_block(
        &self,
        level: usize,
        block_index: [usize; 2],
        cancel: &Cancel,
    ) -> Result<Block<S>> {
        let level_info = &self.layout.levels[level];
        if let Some(extent) = level_info.extent {
            let corners =
                [extent.min, extent.max].map(|corner| self.layout.geotransform.project(corner));
            let first = to_vector(block_index) * to_vector(level_info.block);
            let pixels = Rect { min: first, max: first + to_vector(level_info.block) };
            // Shrunk slightly, so that a block that only touches the extent is skipped.
            let inner = pixels.expanded(DVec2::splat(-1e-3));
            if !inner.intersects(Rect::from_points(corners.map(|corner| corner * level_info.scale)))
            {
                return Ok(None);
            }
        }
        self.cache.get([level, block_index[0], block_index[1]], || {
            if cancel.is_cancelled() {
                return Err(RasterErrorKind::Cancelled);
            }
            let block = match level < self.stored_level_count {
                true => resource_io::decode_or_refetch(cancel, || {
                    (self.load)(level, block_index, cancel)
                })?,
                false => self.generate_block(level, block_index, cancel)?,
            };
            let bytes = block.as_deref().map_or(0, size_of_val);
            Ok((block.map(Arc::new), bytes))
        })
    }

    /// Returns a reader of the overview file, if `level` belongs in one.
    fn get_overview_reader<'a>(
        &'a self,
        level: usize,
        cancel: &'a Cancel,
    ) -> Option<OverviewReader<'a>> {
        let source = self.stored_level_count - 1;
        let [width, height] = self.layout.levels[source].size;
        let OverviewSource::OnDisk(key) = self.layout.overview_source else { return None };
        if level <= self.stored_level_count
            || width * height < MIN_CACHED_PIXEL_COUNT
            || self.options.cache_directory.is_none()
        {
            return None;
        }
        Some(self.overviews.get_reader(key, cancel, || {
            let (name, options) = (self.name.clone(), self.options.clone());
            OverviewBuilder::new(
                name,
                options,
                self.layout.levels.clone(),
                source,
                self.load.clone(),
            )
        }))
    }

    fn generate_block(
        &self,
        level: usize,
        block_index: [usize; 2],
        cancel: &Cancel,
    ) -> Result<Option<Vec<S>>> {
        let (origin, size) = self.layout.levels[level].get_block_window(block_index);
        let mut block = vec![S::EMPTY; BLOCK_SIZE * size[1]];
        let rows = block.chunks_mut(BLOCK_SIZE).map(|row| &mut row[..size[0]]);
        if let Some(overviews) = self.get_overview_reader(level, cancel) {
            overviews.read(level, origin, rows)?;
            return Ok(Some(block));
        }
        let finer = self.layout.levels[level - 1].size;
        let origin = origin.map(|first| first * 2);
        let span = [0, 1].map(|axis| (2 * BLOCK_SIZE).min(finer[axis] - origin[axis]));
        let fetch = |block_index| self.get_block(level - 1, block_index, cancel);
        let Some(image) =
            copy_window(self.layout.levels[level - 1].block, origin, span, S::EMPTY, fetch)?
        else {
            return Ok(None);
        };
        rows.zip(S::downsample(&image, span[0]).chunks(size[0]))
            .for_each(|(to, from)| to.copy_from_slice(from));
        Ok(Some(block))
    }
}
