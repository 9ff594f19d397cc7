//! A PMTiles archive of images.

use resource_io::{PmTiles, Resource, TileType};

use super::scheme::Scheme;
use super::tile_set::{TileContent, TileSet, list_zooms, to_tile_extent, vector_tiles_error};
use crate::context::OpenContext;
use crate::encoding::Encoding;
use crate::error::{RasterErrorKind, Result};
use crate::raster::Raster;
use crate::source_spec::to_bounds;

pub(crate) fn open(context: &OpenContext<'_>, resource: Resource) -> Result<Raster> {
    let is_remote = resource.is_remote();
    let archive = PmTiles::open(resource)?;
    let header = archive.header();
    match header.tile_type {
        TileType::Mvt | TileType::Mlt => return Err(vector_tiles_error()),
        TileType::Avif => {
            return Err(RasterErrorKind::unsupported(
                "AVIF",
                "make the tiles as PNG, JPEG or WebP",
            ));
        }
        _ => {}
    }
    let metadata = archive.read_metadata()?;
    TileSet {
        format: "PMTiles",
        content: TileContent::Images(metadata["encoding"].as_str().and_then(Encoding::from_name)),
        scheme: Scheme::XYZ,
        zooms: list_zooms(
            [header.min_zoom, header.max_zoom],
            to_tile_extent(to_bounds(&header.bounds)),
        ),
        attribution: metadata["attribution"].as_str().map(str::to_owned),
        is_remote,
        known_tile: archive.find_first_tile()?,
        source: Box::new(archive),
    }
    .into_raster(context)
}
