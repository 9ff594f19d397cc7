//! Containers that yield the bytes of tiles, whatever those encode.

#[cfg(feature = "mbtiles")]
mod mbtiles;
mod pmtiles;
mod source;
mod template;
mod template_tiles;
mod tile_json;

#[cfg(feature = "mbtiles")]
pub use mbtiles::MbTiles;
pub use pmtiles::{PmTiles, PmTilesHeader, TileType};
pub use source::TileSource;
pub use template::TileTemplate;
pub use template_tiles::TemplateTiles;
pub use tile_json::TileJson;
