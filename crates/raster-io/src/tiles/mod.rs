//! Tile sets. Each container format is described as a [`TileSet`](tile_set::TileSet).

mod image_tiles;
pub(crate) mod index;
#[cfg(feature = "mbtiles")]
pub(crate) mod mbtiles;
#[cfg(feature = "quantized-mesh")]
mod mesh;
#[cfg(feature = "quantized-mesh")]
mod mesh_source;
pub(crate) mod pmtiles;
mod scheme;
pub(crate) mod template;
mod template_set;
mod tile_json;
mod tile_map;
mod tile_set;
mod to_raster;
#[cfg(feature = "http")]
pub(crate) mod wms;
