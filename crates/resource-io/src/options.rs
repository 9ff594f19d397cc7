//! The settings of a client, and the events that it reports.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use crate::cache_directory::get_default_cache_directory;
use crate::proxy::ProxySettings;

/// The settings of a [`Client`](crate::Client).
#[derive(Clone)]
pub struct ClientOptions {
    /// The directory in whose `downloads` subdirectory responses are cached; with `None`, none are.
    /// The default is [`get_default_cache_directory`].
    pub cache_directory: Option<PathBuf>,
    /// The size in bytes of the cached responses. The default is 1 GB.
    pub cache_budget: u64,
    /// How long a server may send nothing. The default is 15 s.
    ///
    /// A request's deadline, for all its attempts and redirects together, is twice as long. Each
    /// kilobyte received defers the deadline by a second, to at most twice `timeout` from then.
    pub timeout: Duration,
    /// The proxies. The default is [`ProxySettings::from_env`].
    pub proxies: ProxySettings,
    /// Receives the client's events.
    pub observer: Option<NetworkObserver>,
}

impl Default for ClientOptions {
    fn default() -> Self {
        Self {
            cache_directory: get_default_cache_directory(),
            cache_budget: 1 << 30,
            timeout: Duration::from_secs(15),
            proxies: ProxySettings::from_env(),
            observer: None,
        }
    }
}

impl fmt::Debug for ClientOptions {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("ClientOptions")
            .field("cache_directory", &self.cache_directory)
            .field("cache_budget", &self.cache_budget)
            .field("timeout", &self.timeout)
            .field("proxies", &self.proxies)
            .finish_non_exhaustive()
    }
}

/// A callback that receives a redacted URL and an event of the request for it. It is called on the
/// thread that makes the request.
pub type NetworkObserver = Arc<dyn Fn(&str, NetworkEvent) + Send + Sync>;

/// Something about a request that a user would want to know, and that is not an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum NetworkEvent {
    /// A request has lasted for more than a third of the timeout. A client reports this at most
    /// once in that interval.
    Progress {
        /// The time since the request was made.
        elapsed: Duration,
        /// The length of the response body so far.
        received_bytes: u64,
        /// The length of the whole body, if the server has stated it.
        total_bytes: Option<u64>,
    },
    /// The server has asked for a pause. It is reported in place of `Progress`.
    Paused {
        /// The time until requests resume.
        remaining: Duration,
    },
    /// The server answered 200 with no content, which was not cached. A client reports this once.
    EmptyResponse,
}

impl fmt::Display for NetworkEvent {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Progress { elapsed, received_bytes: 0, .. } => {
                write!(formatter, "waiting for the server, {} s so far", elapsed.as_secs())
            }
            Self::Progress { elapsed, received_bytes, total_bytes } => {
                write!(formatter, "downloading, {received_bytes}")?;
                total_bytes.iter().try_for_each(|total| write!(formatter, " of {total}"))?;
                write!(formatter, " bytes in {} s", elapsed.as_secs())
            }
            Self::Paused { remaining } => {
                write!(formatter, "waiting {} s more, as the server asks", remaining.as_secs() + 1)
            }
            Self::EmptyResponse => {
                write!(
                    formatter,
                    "the server sent an empty response, which is treated as missing data"
                )
            }
        }
    }
}

/// Which fresh cache entries may answer a request without contacting the server.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum CacheMode {
    #[default]
    Any,
    /// Entries that were not redirected, since an entry does not store its final URL.
    UnlessRedirected,
    None,
}
