//! Tiles that are separate files, on disk or on a server.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, OnceLock};
use std::{fmt, thread};

use tile_cache::{Cancel, XyzTile};

use super::source::TileSource;
use super::template::TileTemplate;
use crate::client::Client;
use crate::error::{HttpError, ResourceError, Result};
use crate::options::CacheMode;
use crate::sync::lock;

/// The number of tiles that are probed concurrently.
const PROBE_BATCH_SIZE: usize = 6;

/// The tiles of a [`TileTemplate`].
///
/// An object store such as S3 answers 403 for a missing object. A 403 therefore means a missing
/// tile if the server serves any other, and is an error otherwise. So that the order of reads does
/// not matter, a 403 that comes first makes this source probe the tile's ancestors. A 403 that
/// blames a key or a quota is always an error.
pub struct TemplateTiles {
    client: Client,
    template: TileTemplate,
    /// Whether the server itself, and not the cache, has served a tile.
    has_access: AtomicBool,
    /// A tile that the cache has served, and that the server therefore once did.
    cached_tile: OnceLock<XyzTile>,
    /// The tiles left to probe. The lock also keeps threads from probing at the same time.
    probe_tiles: Mutex<Vec<XyzTile>>,
}

impl fmt::Debug for TemplateTiles {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("TemplateTiles").finish_non_exhaustive()
    }
}

impl TemplateTiles {
    /// Creates a source that reads the tiles of `template` through `client`.
    pub fn new(client: &Client, template: TileTemplate) -> Self {
        Self {
            client: client.clone(),
            template,
            has_access: AtomicBool::new(false),
            cached_tile: OnceLock::new(),
            probe_tiles: Mutex::default(),
        }
    }

    /// Sets `tiles` that may exist, to be probed once if a 403 comes before any tile was served.
    #[must_use]
    pub fn with_probe_tiles(self, tiles: Vec<XyzTile>) -> Self {
        Self { probe_tiles: Mutex::new(tiles), ..self }
    }

    /// Returns `true` if `tile` exists. Unlike [`read_tile`](TileSource::read_tile), it takes an
    /// unexplained 403 as a missing tile without probing others.
    ///
    /// # Errors
    ///
    /// If `cancel` is signalled, or if the disk or the server fails.
    pub fn has_tile(&self, tile: XyzTile, cancel: &Cancel) -> Result<bool> {
        self.probe_tile(tile, CacheMode::Any, cancel)
    }

    fn probe_tile(&self, tile: XyzTile, cache_mode: CacheMode, cancel: &Cancel) -> Result<bool> {
        match self.request_tile(tile, cache_mode, cancel) {
            Err(error) if may_be_missing(&error) => Ok(false),
            result => Ok(result?.is_some_and(|bytes| !bytes.is_empty())),
        }
    }

    fn request_tile(
        &self,
        tile: XyzTile,
        cache_mode: CacheMode,
        cancel: &Cancel,
    ) -> Result<Option<Vec<u8>>> {
        let Some(uri) = self.template.format_uri(tile) else { return Ok(None) };
        let Some(content) = self.client.read_content(&uri, cache_mode, cancel)? else {
            return Ok(None);
        };
        if content.is_cache_hit {
            self.cached_tile.get_or_init(|| tile);
        } else if !content.bytes.is_empty() {
            self.has_access.store(true, Ordering::Relaxed);
        }
        Ok(Some(content.bytes))
    }

    /// Returns `true` if the server has served a tile, or now serves one other than `denied_tile`.
    fn confirm_access(&self, denied_tile: XyzTile, cancel: &Cancel) -> Result<bool> {
        let has_access = || self.has_access.load(Ordering::Relaxed);
        let mut probe_tiles = lock(&self.probe_tiles);
        let mut candidates = Vec::from_iter(self.cached_tile.get().copied());
        for tile in denied_tile.ancestors().chain(probe_tiles.iter().copied()) {
            if tile != denied_tile && !candidates.contains(&tile) {
                candidates.push(tile);
            }
        }
        // The first candidate alone usually settles it.
        let (first, others) = candidates.split_at(candidates.len().min(1));
        for batch in [first].into_iter().chain(others.chunks(PROBE_BATCH_SIZE)) {
            if has_access() {
                break;
            }
            let results = thread::scope(|scope| {
                let spawn_probe =
                    |&tile| scope.spawn(move || self.probe_tile(tile, CacheMode::None, cancel));
                let probes = Vec::from_iter(batch.iter().map(spawn_probe));
                Vec::from_iter(probes.into_iter().filter_map(|probe| probe.join().ok()))
            });
            if let Some(error) = results.into_iter().find_map(Result::err).filter(|_| !has_access())
            {
                return Err(error);
            }
        }
        probe_tiles.clear();
        Ok(has_access())
    }
}

impl TileSource for TemplateTiles {
    fn read_tile(&self, tile: XyzTile, cancel: &Cancel) -> Result<Option<Vec<u8>>> {
        match self.request_tile(tile, CacheMode::Any, cancel) {
            Err(error) if may_be_missing(&error) && self.confirm_access(tile, cancel)? => Ok(None),
            result => result,
        }
    }
}

fn may_be_missing(error: &ResourceError) -> bool {
    matches!(error, ResourceError::Http(HttpError { status: 403, is_credential_error: false, .. }))
}
