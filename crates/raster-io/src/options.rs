//! Options that the application sets, as opposed to the settings in a source specifier.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use geo_math::ReferenceSystem;
use resource_io::{ClientOptions, NetworkObserver, ProxySettings};

use crate::raster::RasterKind;

/// A callback that receives the name of a source and the completed fraction, from 0 to 1, while its
/// overviews are built. A large image is first decoded to disk, which also reports from 0 to 1. The
/// callback runs on background threads.
pub type Progress = Arc<dyn Fn(&str, f64) + Send + Sync>;

/// Options for [`open`](crate::open).
#[derive(Clone)]
pub struct ReadOptions {
    /// The required kind of raster. With `None`, the kind is detected from the source.
    pub kind: Option<RasterKind>,
    /// The reference system of a file that does not declare one.
    pub crs: Option<ReferenceSystem>,
    /// The maximum size in bytes of the decoded blocks that a standalone source caches: 64 MB by
    /// default. In a [`Terrain`](terrain_lod::Terrain), all sources share a part of its budget
    /// instead.
    pub memory_budget: usize,
    /// The directory in which downloads and overviews are cached; `None` disables the disk cache.
    /// Defaults to `GEODRAPE_CACHE`, or else `geodrape` in the user's cache directory.
    pub cache_directory: Option<PathBuf>,
    /// The maximum size in bytes of the cached downloads: 1 GB by default.
    pub download_budget: u64,
    /// The idle timeout of a request: 15 s by default. A request's deadline is twice as long, and
    /// is deferred while data arrives; see [`ClientOptions::timeout`].
    pub timeout: Duration,
    /// The proxies for requests. By default they are read from the environment, as curl does.
    pub proxies: ProxySettings,
    /// Receives the progress of slow requests.
    pub network_observer: Option<NetworkObserver>,
    /// Receives the progress of building overviews and of decoding large images to disk.
    pub progress: Option<Progress>,
}

impl fmt::Debug for ReadOptions {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("ReadOptions")
            .field("kind", &self.kind)
            .field("crs", &self.crs)
            .field("memory_budget", &self.memory_budget)
            .field("cache_directory", &self.cache_directory)
            .field("download_budget", &self.download_budget)
            .field("timeout", &self.timeout)
            .field("proxies", &self.proxies)
            .finish_non_exhaustive()
    }
}

impl ReadOptions {
    pub(crate) fn report_progress(&self, name: &str, completed_count: usize, total_count: usize) {
        self.progress
            .iter()
            .for_each(|callback| callback(name, completed_count as f64 / total_count as f64));
    }
}

impl Default for ReadOptions {
    fn default() -> Self {
        let client = ClientOptions::default();
        Self {
            kind: None,
            crs: None,
            memory_budget: 64 << 20,
            cache_directory: client.cache_directory,
            download_budget: client.cache_budget,
            timeout: client.timeout,
            proxies: client.proxies,
            network_observer: None,
            progress: None,
        }
    }
}
