//! An open raster.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use geo_math::{Color, Location, Meters, Sector};
use terrain_lod::{Cancel, Grid, HeightSource, ImagerySource, Source};

use crate::error::{RasterError, RasterErrorKind};
use crate::inputs::Inputs;

/// An open source of heights or imagery. Clones share their caches.
#[derive(Clone, Debug)]
pub struct Raster {
    /// The metadata of the raster.
    pub info: RasterInfo,
    /// The samples of the raster, as a source for terrain-lod.
    pub data: RasterData,
}

/// The samples of a [`Raster`]: a height source or an imagery source.
#[derive(Clone, Debug)]
pub enum RasterData {
    /// Heights in metres above mean sea level.
    Heights(Arc<HeightSource>),
    /// Colours in sRGB with straight alpha.
    Imagery(Arc<ImagerySource>),
}

/// Whether the samples of a raster are heights or colours.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RasterKind {
    /// The samples are terrain heights.
    Heights,
    /// The samples are colours.
    Imagery,
}

/// The reference surface of the heights that a source stores.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum VerticalDatum {
    /// Mean sea level.
    #[default]
    SeaLevel,
    /// The WGS 84 ellipsoid. Such heights are converted through EGM96 as they are read.
    Ellipsoid,
}

/// The metadata of a [`Raster`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct RasterInfo {
    /// The path of the source, or its URL without the parts that may contain credentials.
    pub name: String,
    /// The name of the format, such as `GeoTIFF` or `PMTiles`.
    pub format: &'static str,
    /// The column and row counts of the finest level, within `bounds`.
    pub size: [usize; 2],
    /// The bounding box of the outer edges of the finest level's cells.
    pub bounds: Sector,
    /// The code or name of the raster's reference system.
    pub crs: String,
    /// The coarsest and finest zoom of a tile set.
    pub zooms: Option<[u8; 2]>,
    /// The vertical datum of the stored heights, before their conversion to sea level.
    pub datum: VerticalDatum,
    /// The attribution that the data provider requires. It may contain HTML.
    pub attribution: Option<String>,
    /// Non-fatal problems and assumptions from opening the source, to show to the user.
    pub warnings: Vec<String>,
    pub(crate) inputs: Inputs,
}

impl Raster {
    /// Returns whether the raster contains heights or imagery.
    pub fn kind(&self) -> RasterKind {
        match self.data {
            RasterData::Heights(_) => RasterKind::Heights,
            RasterData::Imagery(_) => RasterKind::Imagery,
        }
    }

    /// Returns whether `path` is a local file that the raster reads: its own file, a sidecar such as
    /// an `.ovr` or a world file, an index, or a tile. Files are compared by identity, so a link or
    /// another spelling of the path gives the same result. Returns `false` if `path` does not exist.
    pub fn reads_file(&self, path: impl AsRef<Path>) -> bool {
        self.info.inputs.contains(path.as_ref())
    }

    /// Returns the height at `location`, interpolated from the finest level. Returns `None` where
    /// there is no data, and for imagery.
    ///
    /// # Errors
    ///
    /// Returns an error if the block or tile that contains `location` cannot be read.
    pub fn height_at(&self, location: Location) -> Result<Option<Meters>, RasterError> {
        let RasterData::Heights(source) = &self.data else { return Ok(None) };
        let height = self.sample(&**source, location, f32::NAN)?;
        Ok((!height.is_nan()).then(|| Meters(height.into())))
    }

    /// Returns the colour at `location`, interpolated from the finest level. The colour is
    /// transparent where there is no data, and for heights.
    ///
    /// # Errors
    ///
    /// Returns an error if the block or tile that contains `location` cannot be read.
    pub fn color_at(&self, location: Location) -> Result<Color, RasterError> {
        let RasterData::Imagery(source) = &self.data else { return Ok([0u8; 4].into()) };
        Ok(self.sample(&**source, location, [0; 4])?.into())
    }

    fn sample<S: Copy>(
        &self,
        source: &dyn Source<S>,
        location: Location,
        empty: S,
    ) -> Result<S, RasterError> {
        let mut sample = [empty];
        match source.read(&Grid::single(location.degrees()), &mut sample, &Cancel::default()) {
            Ok(()) => Ok(sample[0]),
            // Only a source that the caller assigned to `data` returns another error type.
            Err(error) => Err(error.downcast().map_or_else(
                |other| {
                    RasterErrorKind::Io(std::io::Error::other(other)).into_error(&self.info.name)
                },
                |raster_error| *raster_error,
            )),
        }
    }
}

impl RasterInfo {
    pub(crate) fn new(format: &'static str, size: [usize; 2], crs: impl ToString) -> Self {
        Self {
            name: String::new(),
            format,
            size,
            bounds: Sector::EMPTY,
            crs: crs.to_string(),
            zooms: None,
            datum: VerticalDatum::SeaLevel,
            attribution: None,
            warnings: Vec::new(),
            inputs: Inputs::default(),
        }
    }
}

impl fmt::Display for RasterKind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(if *self == Self::Heights { "heights" } else { "imagery" })
    }
}
