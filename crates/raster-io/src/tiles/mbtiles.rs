//! An MBTiles database of images.

use geo_math::Rect;
use resource_io::uri::is_url;
use resource_io::{MbTiles, TileSource};
use tile_cache::XyzTile;

use super::scheme::Scheme;
use super::tile_set::{
    MAX_LISTED_TILE_COUNT, TileContent, TileSet, to_tile_extent, vector_tiles_error,
};
use crate::context::OpenContext;
use crate::encoding::Encoding;
use crate::error::{CONVERT_TO_COG, RasterErrorKind, Result};
use crate::raster::Raster;
use crate::source_spec::{MAX_ZOOM, parse_bounds};

pub(crate) fn open(context: &OpenContext<'_>) -> Result<Raster> {
    let path = &context.spec.address;
    if is_url(path) {
        return Err(RasterErrorKind::unsupported(
            "MBTiles over HTTP",
            "download it, or convert it to PMTiles",
        ));
    }
    let database = MbTiles::open(path)?;
    if database.is_geopackage() {
        return Err(RasterErrorKind::unsupported("a raster in a GeoPackage", CONVERT_TO_COG));
    }
    if database.get_metadata("format").is_some_and(|format| matches!(&*format, "pbf" | "mvt")) {
        return Err(vector_tiles_error());
    }
    let scheme = Scheme::TMS.with_settings(context.spec);
    // `#xyz` means that the database counts rows from the north, contrary to the specification.
    let convert_row =
        move |tile: XyzTile| if scheme.rows_from_south { tile } else { tile.flip_row() };
    let bounds = to_tile_extent(database.get_metadata("bounds").as_deref().and_then(parse_bounds));
    let (mut zooms, mut known_tile) = (Vec::<(u8, Rect)>::new(), None);
    for zoom in 0..=MAX_ZOOM {
        let listed = database.list_tiles(zoom, MAX_LISTED_TILE_COUNT)?;
        let tiles = listed.iter().copied().map(convert_row).filter(|&tile| scheme.contains(tile));
        let mut extent =
            tiles.clone().fold(Rect::EMPTY, |extent, tile| extent.union(scheme.bounds(tile)));
        if listed.len() == MAX_LISTED_TILE_COUNT {
            extent = extent.union(zooms.last().map_or(bounds, |&(_, coarser)| coarser));
        }
        if let Some(tile) = tiles.clone().next() {
            // Declared bounds are often stale, so they apply only if they intersect the tiles.
            zooms.push((
                zoom,
                if extent.intersects(bounds) { extent.intersection(bounds) } else { extent },
            ));
            known_tile = Some(tile);
        }
    }
    TileSet {
        format: "MBTiles",
        content: TileContent::Images(
            database.get_metadata("encoding").as_deref().and_then(Encoding::from_name),
        ),
        scheme,
        zooms,
        attribution: database.get_metadata("attribution"),
        is_remote: false,
        known_tile,
        source: Box::new(move |tile, cancel: &_| database.read_tile(convert_row(tile), cancel)),
    }
    .into_raster(context)
}
