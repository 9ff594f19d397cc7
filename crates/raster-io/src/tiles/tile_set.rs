//! The description of a tile set that all container formats share.

use geo_math::Rect;
use resource_io::{TileSource, decode_or_refetch};
use terrain_lod::Cancel;
use tile_cache::XyzTile;

use super::scheme::Scheme;
use crate::encoding::Encoding;
use crate::error::{RasterErrorKind, Result};
use crate::raster::RasterInfo;
use crate::source_spec::MAX_ZOOM;

/// The maximum number of tiles that are listed per zoom, so that opening stays fast.
pub(super) const MAX_LISTED_TILE_COUNT: usize = 20_000;

/// The approximate number of coarsest tiles across a 1,000-pixel view above which a set is not
/// drawn.
const MAX_TILES_PER_VIEW: f64 = 20.0;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum TileContent {
    /// Image tiles. With an encoding, their colours are heights.
    Images(Option<Encoding>),
    Meshes,
}

pub(super) struct TileSet {
    pub(super) format: &'static str,
    pub(super) content: TileContent,
    pub(super) scheme: Scheme,
    /// The zooms, coarsest first, each with the bounds of its tiles in degrees.
    pub(super) zooms: Vec<(u8, Rect)>,
    pub(super) attribution: Option<String>,
    pub(super) is_remote: bool,
    /// A tile that is known to exist.
    pub(super) known_tile: Option<XyzTile>,
    pub(super) source: Box<dyn TileSource>,
}

impl TileSet {
    pub(super) fn bounds(&self) -> Rect {
        self.zooms.iter().fold(Rect::EMPTY, |bounds, (_, extent)| bounds.union(*extent))
    }

    /// Returns the metadata of the set. `tile_size` is the number of samples per tile side.
    pub(super) fn create_info(&self, tile_size: usize, name: &str) -> RasterInfo {
        let (finest, bounds) = self.zooms[self.zooms.len() - 1];
        let size = self.scheme.to_tile_coordinates(bounds, finest).size() * tile_size as f64;
        let crs = if self.scheme.is_mercator { "EPSG:3857" } else { "EPSG:4326" };
        RasterInfo {
            bounds: bounds.into(),
            zooms: Some([self.zooms[0].0, finest]),
            attribution: self.attribution.clone(),
            warnings: Vec::from_iter(self.format_distance_warning(name)),
            ..RasterInfo::new(self.format, size.round().to_array().map(|count| count as usize), crs)
        }
    }

    /// Returns whether the coarsest zoom has few enough tiles to read them all for a distant view.
    pub(super) fn can_read_coarsest_zoom(&self) -> bool {
        let (zoom, extent) = self.zooms[0];
        self.scheme.to_tile_coordinates(extent, zoom).size().element_product()
            <= if self.is_remote { 64.0 } else { 4096.0 }
    }

    fn format_distance_warning(&self, name: &str) -> Option<String> {
        let (zoom, extent) = self.zooms[0];
        let tile = self.scheme.bounds(self.scheme.tile_at(extent.center(), zoom));
        let kilometers = (tile.size().y * 111.0 * MAX_TILES_PER_VIEW).ceil();
        let consequence = format!("so it shows only in views up to about {kilometers} km across");
        (!self.can_read_coarsest_zoom())
            .then(|| format!("{name}: it has nothing coarser than zoom {zoom}, {consequence}"))
    }

    /// Reads and decodes `tile`, which stays in the download cache only if it decodes. An error
    /// includes the tile's coordinates.
    pub(super) fn load<T>(
        &self,
        tile: XyzTile,
        cancel: &Cancel,
        decode: impl Fn(&[u8]) -> Result<T>,
    ) -> Result<Option<T>> {
        let result = decode_or_refetch(cancel, || {
            // Some sets mark a missing tile with an empty file.
            let bytes = self.source.read_tile(tile, cancel)?.filter(|bytes| !bytes.is_empty());
            bytes.as_deref().map(&decode).transpose()
        });
        result.map_err(|cause| RasterErrorKind::Tile {
            zoom: tile.zoom,
            column: tile.column,
            row: self.scheme.to_native_row(tile),
            cause: cause.into(),
        })
    }

    /// Returns the tile to read when the set is opened, so that an invalid API key or format is
    /// reported early.
    pub(super) fn get_probe_tile(&self) -> XyzTile {
        let (zoom, extent) = self.zooms[0];
        self.known_tile.unwrap_or_else(|| self.scheme.tile_at(extent.center(), zoom))
    }
}

/// Returns the extent in degrees of the tiles within `bounds`. Bounds that cross the antimeridian
/// give all longitudes.
pub(super) fn to_tile_extent(bounds: Option<Rect>) -> Rect {
    let Rect { min, max } = bounds.unwrap_or(Rect::WORLD);
    let [west, east] =
        if min.x < -180.5 || max.x > 180.5 { [-180.0, 180.0] } else { [min.x, max.x] };
    Rect::new(west, min.y, east, max.y).intersection(Rect::WORLD)
}

/// Lists the zooms from `coarsest` to `finest`, each with `extent`.
pub(super) fn list_zooms([coarsest, finest]: [u8; 2], extent: Rect) -> Vec<(u8, Rect)> {
    (coarsest..=finest.min(MAX_ZOOM)).map(|zoom| (zoom, extent)).collect()
}

pub(super) fn vector_tiles_error() -> RasterErrorKind {
    RasterErrorKind::unsupported(
        "a set of vector tiles",
        "convert it to GeoJSON or FlatGeobuf with `ogr2ogr`",
    )
}
