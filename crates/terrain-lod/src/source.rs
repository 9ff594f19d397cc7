//! The interface between the terrain and its sources of heights and imagery.

use std::any::Any;
use std::sync::Arc;

use geo_math::Rect;
use geo_math::glam::DVec2;
use tile_cache::{Cancel, Pool};

/// The error of a failed source read. Its message should name the source and the cause.
pub type SourceError = Box<dyn std::error::Error + Send + Sync>;

/// The error of a source that failed to load a visible tile.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct LoadError(Arc<SourceError>);

impl From<SourceError> for LoadError {
    fn from(error: SourceError) -> Self {
        Self(Arc::new(error))
    }
}

/// A sample grid: the evenly spaced positions at which a source is sampled, in rows from north to
/// south, each from west to east. Latitudes stay within ±90 degrees; longitudes may slightly exceed
/// ±180.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Grid {
    /// The bounds in degrees. The first and last positions lie on its corners.
    pub rect: Rect,
    /// The numbers of columns and rows. A single column lies on the west edge, and a single row on
    /// the north edge.
    pub size: [usize; 2],
}

impl Grid {
    /// Creates a grid that contains only `position`. Its spacing is 0, so it requests the finest
    /// data.
    pub fn single(position: DVec2) -> Self {
        Self { rect: Rect { min: position, max: position }, size: [1, 1] }
    }

    /// Creates a grid over `rect` with `cells` cells per side.
    pub(crate) fn from_cell_count(rect: Rect, cells: usize) -> Self {
        Self { rect, size: [cells + 1; 2] }
    }

    /// Creates a grid of the integer multiples of `step` that cover `rect`, with `margin` more on
    /// each side, clamped to the poles.
    pub(crate) fn around(rect: Rect, step: DVec2, margin: usize) -> Self {
        let aligned =
            Rect { min: (rect.min / step).floor() * step, max: (rect.max / step).ceil() * step };
        let rect = aligned.expanded(step * margin as f64).intersection(Rect::new(
            f64::MIN,
            -90.0,
            f64::MAX,
            90.0,
        ));
        Self { rect, size: (rect.size() / step).round().to_array().map(|cells| cells as usize + 1) }
    }

    /// Returns the number of positions.
    pub fn count(&self) -> usize {
        self.size[0] * self.size[1]
    }

    /// Returns the spacing of the positions in degrees. A source should read data of about this
    /// resolution.
    pub fn spacing(&self) -> DVec2 {
        self.rect.size() / DVec2::from(self.size.map(|count| count.saturating_sub(1).max(1) as f64))
    }

    /// Iterates over the longitudes of the columns.
    pub fn longitudes(&self) -> impl Iterator<Item = f64> + Clone + use<> {
        let (west, step) = (self.rect.min.x, self.spacing().x);
        (0..self.size[0]).map(move |column| west + step * column as f64)
    }

    /// Iterates over the latitudes of the rows.
    pub fn latitudes(&self) -> impl Iterator<Item = f64> + Clone + use<> {
        let (north, step) = (self.rect.max.y, self.spacing().y);
        (0..self.size[1]).map(move |row| north - step * row as f64)
    }

    /// Iterates over all positions in row-major order.
    pub fn places(&self) -> impl Iterator<Item = DVec2> + use<> {
        let longitudes = self.longitudes();
        self.latitudes()
            .flat_map(move |lat| longitudes.clone().map(move |lon| DVec2::new(lon, lat)))
    }
}

/// A source of heights or imagery for a part of the globe.
///
/// `Sample` is `f32` for heights: metres above mean sea level, with NaN for no data. It is `[u8;
/// 4]` for imagery: sRGB with straight alpha, transparent where there is no data.
pub trait Source<Sample>: Send + Sync {
    /// Returns the finest sample spacing within `rect`, in degrees of latitude, or `None` if the
    /// source has no data there. It is called while a frame is built, so it must not block. The
    /// result is cached.
    fn resolution(&self, rect: Rect) -> Option<f64>;

    /// Writes the interpolated value at each position of `grid` into `samples`, which is
    /// initialised to the no-data value. It is called concurrently from background threads, and may
    /// block. Once `cancel` is set, the result is ignored.
    ///
    /// # Errors
    ///
    /// Returns an error if the data cannot be read or decoded.
    fn read(&self, grid: &Grid, samples: &mut [Sample], cancel: &Cancel)
    -> Result<(), SourceError>;

    /// Returns a box in degrees that contains all of the data; its east side may exceed 180. It lets
    /// a small height source blend into a much coarser one. The default is the whole world.
    fn bounds(&self) -> Rect {
        Rect::WORLD
    }

    /// Returns `self` if the type implements [`find_mosaics`](Self::find_mosaics), which uses it to
    /// downcast the other sources.
    fn as_any(&self) -> Option<&dyn Any> {
        None
    }

    /// Returns the groups of `sources`, of the same type as `self`, that are adjacent tiles of one
    /// raster. It is called on one source of each type, and must not block.
    fn find_mosaics(&self, _sources: &[Arc<dyn Source<Sample>>]) -> Vec<Mosaic<Sample>> {
        Vec::new()
    }

    /// Gives the source a shared cache for decoded data, which counts towards the terrain's memory
    /// budget.
    fn set_cache(&self, _pool: &Pool) {}

    /// Returns the attribution text that the data's owner requires.
    fn attribution(&self) -> Option<&str> {
        None
    }
}

/// A source of heights.
pub type HeightSource = dyn Source<f32>;

/// A source of imagery.
pub type ImagerySource = dyn Source<[u8; 4]>;

impl<T> std::fmt::Debug for dyn Source<T> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Source").finish_non_exhaustive()
    }
}

/// An imagery source and its opacity.
#[derive(Clone, Debug)]
pub struct ImageryLayer {
    /// The source of the layer's colours.
    pub source: Arc<ImagerySource>,
    /// The opacity, from 0 to 1.
    pub opacity: f32,
}

impl From<Arc<ImagerySource>> for ImageryLayer {
    fn from(source: Arc<ImagerySource>) -> Self {
        Self { source, opacity: 1.0 }
    }
}

/// Sources that are adjacent tiles of one raster, and the source that reads them as a whole.
#[derive(Debug)]
pub struct Mosaic<Sample> {
    /// Reads all of the tiles, with interpolation across their boundaries.
    pub source: Arc<dyn Source<Sample>>,
    /// The index of each tile in the list of sources, in ascending order, and its replacement where
    /// the tiles must be drawn separately, as when their opacities differ.
    pub tiles: Vec<(usize, Arc<dyn Source<Sample>>)>,
}

impl<Sample> Mosaic<Sample> {
    /// Returns a mosaic that only replaces the source at `index` with `source`.
    pub fn from_single_tile((index, source): (usize, Arc<dyn Source<Sample>>)) -> Self {
        Self { source: Arc::clone(&source), tiles: vec![(index, source)] }
    }
}
