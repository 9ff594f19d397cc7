//! Index files, which describe a tile set: TileJSON and TMS tile maps.

use super::{tile_json, tile_map};
use crate::context::OpenContext;
use crate::error::Result;
use crate::raster::Raster;

pub(crate) fn open(context: &OpenContext<'_>, uri: &str) -> Result<Raster> {
    let document = context.fetcher.client.read_document(uri)?;
    if document.text.starts_with('<') {
        tile_map::open(context, &document)
    } else {
        tile_json::open(context, &document)
    }
}
