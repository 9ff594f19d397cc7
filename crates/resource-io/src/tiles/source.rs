//! The interface of all tile containers.

use tile_cache::{Cancel, XyzTile};

use crate::error::Result;

/// A set of encoded tiles that threads read concurrently.
pub trait TileSource: Send + Sync {
    /// Reads `tile`, and decompresses it if it is gzipped. Returns `None` if the set lacks it.
    ///
    /// # Errors
    ///
    /// If the container is corrupt, if `cancel` is signalled, or if the disk or the server fails.
    fn read_tile(&self, tile: XyzTile, cancel: &Cancel) -> Result<Option<Vec<u8>>>;
}

impl<F: Fn(XyzTile, &Cancel) -> Result<Option<Vec<u8>>> + Send + Sync> TileSource for F {
    fn read_tile(&self, tile: XyzTile, cancel: &Cancel) -> Result<Option<Vec<u8>>> {
        self(tile, cancel)
    }
}
