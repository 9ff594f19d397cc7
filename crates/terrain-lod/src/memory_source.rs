//! Sources whose data is entirely in memory.

use std::sync::OnceLock;

use geo_math::glam::DVec2;
use geo_math::{Image, Rect, Sector};
use tile_cache::Cancel;

use crate::sample::Sample;
use crate::source::{Grid, Source, SourceError};

/// An in-memory height source on a regular longitude-latitude grid.
#[derive(Debug)]
pub struct HeightGrid(Pyramid<f32>);

impl HeightGrid {
    /// Creates a source from `heights` in metres, north row first, with NaN for no data. The
    /// outermost samples lie on the edges of `rect`.
    ///
    /// Returns `None` unless `heights` has `size[0] * size[1]` items and both dimensions are at
    /// least 2.
    pub fn new(rect: Rect, size: [usize; 2], heights: Vec<f32>) -> Option<Self> {
        let is_valid =
            size[0].min(size[1]) >= 2 && size[0].checked_mul(size[1]) == Some(heights.len());
        is_valid.then(|| Self(Pyramid::new(rect, Grid { rect, size }, heights)))
    }
}

/// An in-memory imagery source that covers a longitude-latitude rectangle.
#[derive(Debug)]
pub struct ImageGrid(Pyramid<[u8; 4]>);

impl ImageGrid {
    /// Creates a source from `image`, whose outer pixel edges lie on the edges of `rect`.
    pub fn new(rect: Rect, image: Image) -> Self {
        let size = [image.width() as usize, image.height() as usize];
        let half_pixel = rect.size() / DVec2::from(size.map(|side| 2.0 * side as f64));
        Self(Pyramid::new(
            rect,
            Grid { rect: rect.expanded(-half_pixel), size },
            bytemuck::try_cast_vec(image.into_rgba())
                .unwrap_or_else(|(_, rgba)| rgba.as_chunks().0.to_vec()),
        ))
    }
}

macro_rules! source {
    ($grid:ty, $sample:ty) => {
        impl Source<$sample> for $grid {
            fn resolution(&self, rect: Rect) -> Option<f64> {
                Sector::from(self.0.rect).intersects(rect.into()).then_some(self.0.step.y)
            }

            fn bounds(&self) -> Rect {
                self.0.rect
            }

            fn read(
                &self,
                grid: &Grid,
                samples: &mut [$sample],
                _: &Cancel,
            ) -> Result<(), SourceError> {
                self.0.read(grid, samples);
                Ok(())
            }
        }
    };
}

source!(HeightGrid, f32);
source!(ImageGrid, [u8; 4]);

/// One level of an image pyramid. Coarser levels are computed on first use.
#[derive(Debug)]
struct Pyramid<T> {
    rect: Rect,
    /// The position of the first sample, in degrees. Samples are `step` degrees apart.
    origin: DVec2,
    step: DVec2,
    size: [usize; 2],
    samples: Vec<T>,
    coarser: OnceLock<Box<Self>>,
}

impl<T: Sample> Pyramid<T> {
    fn new(rect: Rect, grid: Grid, samples: Vec<T>) -> Self {
        let step = DVec2::select(grid.spacing().cmpgt(DVec2::ZERO), grid.spacing(), rect.size());
        let origin = DVec2::new(grid.rect.min.x, grid.rect.max.y);
        Self { rect, origin, step, size: grid.size, samples, coarser: OnceLock::new() }
    }

    fn downsample(&self) -> Self {
        let size = self.size.map(|side| side.div_ceil(2));
        let samples = T::downsample(&self.samples, self.size[0]);
        let origin = self.origin + self.step * DVec2::new(0.5, -0.5);
        Self {
            rect: self.rect,
            origin,
            step: self.step * 2.0,
            size,
            samples,
            coarser: OnceLock::new(),
        }
    }

    fn read(&self, grid: &Grid, samples: &mut [T]) {
        if grid.spacing().y >= 2.0 * self.step.y && self.size[0].min(self.size[1]) > 2 {
            return self.coarser.get_or_init(|| Box::new(self.downsample())).read(grid, samples);
        }
        let [width, height] = self.size;
        let get_taps = |position: f64, count: usize| {
            let position = position.clamp(0.0, (count - 1) as f64);
            (position as usize, (position as usize + 1).min(count - 1), position.fract() as f32)
        };
        let get_column_taps = |lon: f64| {
            let lon = [lon, lon - 360.0, lon + 360.0]
                .into_iter()
                .find(|lon| (self.rect.min.x..=self.rect.max.x).contains(lon))?;
            let position = (lon - self.origin.x) / self.step.x;
            let gap = 360.0 / self.step.x - (width - 1) as f64;
            let seam_offset =
                if position < 0.0 { position + gap } else { position - (width - 1) as f64 };
            let is_on_seam = self.rect.size().x >= 360.0
                && seam_offset > 0.0
                && seam_offset < gap
                && (position < 0.0 || position > (width - 1) as f64);
            Some(if is_on_seam {
                (width - 1, 0, (seam_offset / gap) as f32)
            } else {
                get_taps(position, width)
            })
        };
        let columns: Vec<_> = grid.longitudes().map(get_column_taps).collect();
        for (lat, samples) in grid.latitudes().zip(samples.chunks_mut(grid.size[0])) {
            if lat < self.rect.min.y - 1e-12 || lat > self.rect.max.y + 1e-12 {
                continue;
            }
            let (north, south, down) = get_taps((self.origin.y - lat) / self.step.y, height);
            let [north, south] = [north, south].map(|row| &self.samples[row * width..][..width]);
            for (sample, taps) in samples.iter_mut().zip(&columns) {
                if let &Some((west, east, across)) = taps {
                    *sample = T::blend(
                        [north[west], north[east], south[west], south[east]],
                        across,
                        down,
                    );
                }
            }
        }
    }
}
