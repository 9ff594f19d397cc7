//! A blocking HTTP client: caching and retries around each request.

use std::ops::Range;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::{Arc, Once, OnceLock};
use std::time::{Duration, Instant};

use tile_cache::Cancel;

use super::attempt::Attempt;
use super::disk_cache::DiskCache;
use super::monitor::{Phase, RequestMonitor};
use super::rate_limiter::RateLimiter;
use super::response::Response;
use super::transport::{AttemptError, create_agent, with_monitor};
use crate::decode_scope::{record_cache_entry, record_network_failure};
use crate::error::{ResourceError, Result};
use crate::options::{CacheMode, ClientOptions, NetworkEvent};
use crate::redaction::redact_source;

const MAX_ATTEMPT_COUNT: u32 = 4;
/// The pause before the second attempt. It doubles for each later one.
const INITIAL_BACKOFF: Duration = Duration::from_millis(200);

/// A GET request.
#[derive(Clone, Default)]
pub(crate) struct Request<'a> {
    pub(crate) url: &'a str,
    pub(crate) range: Option<Range<u64>>,
    /// Separates the cached ranges of different versions of a file.
    pub(crate) version: &'a str,
    pub(crate) cache_mode: CacheMode,
}

pub(crate) struct HttpClient {
    options: ClientOptions,
    /// Created for the first request, so that reading local files does not set up TLS.
    agent: OnceLock<ureq::Agent>,
    disk_cache: Option<DiskCache>,
    limiter: Arc<RateLimiter>,
    empty_response_report: Once,
}

impl HttpClient {
    pub(crate) fn new(options: ClientOptions) -> Self {
        let directory = options.cache_directory.as_ref().map(|root| root.join("downloads"));
        Self {
            disk_cache: directory.map(|directory| DiskCache::new(directory, options.cache_budget)),
            options,
            agent: OnceLock::new(),
            limiter: Arc::default(),
            empty_response_report: Once::new(),
        }
    }

    /// Returns the path of the cache entry for `request`, if there is a cache.
    pub(super) fn get_entry_path(&self, request: &Request<'_>) -> Option<PathBuf> {
        let Request { url, range, version, .. } = request;
        Some(self.disk_cache.as_ref()?.get_entry_path(&format!("{url} {range:?} {version}")))
    }

    /// Returns the response to `request`, from the cache or from the server.
    pub(crate) fn fetch(&self, request: &Request<'_>, cancel: &Cancel) -> Result<Response> {
        let redacted_url = redact_source(request.url);
        let _span =
            tracing::debug_span!("http_request", url = redacted_url, range = ?request.range)
                .entered();
        let entry_path = self.get_entry_path(request);
        let mut cached = entry_path.as_deref().and_then(DiskCache::read_entry);
        let is_usable = |response: &mut Response| match request.cache_mode {
            CacheMode::Any => response.is_fresh(),
            CacheMode::UnlessRedirected => response.is_fresh() && !response.is_redirected,
            CacheMode::None => false,
        };
        if let Some(path) = &entry_path
            && let Some(mut response) = cached.take_if(is_usable)
        {
            tracing::debug!(status = response.status, "cache hit");
            record_cache_entry(path, true);
            response.is_cache_hit = true;
            return Ok(response);
        }

        let monitor =
            Rc::new(RequestMonitor::new(redacted_url, cancel, &self.options, &self.limiter));
        let had_entry = cached.is_some();
        let response =
            with_monitor(&monitor, || self.send_with_retries(request, &monitor, &mut cached))
                .inspect_err(|error| {
                    tracing::debug!(%error, "request failed");
                    if is_network_failure(error) {
                        record_network_failure();
                        monitor.record_failure();
                    }
                })?;
        tracing::debug!(status = response.status, length = response.body.len(), "response");
        if response.status == 200 && response.body.is_empty() {
            self.empty_response_report.call_once(|| monitor.report(NetworkEvent::EmptyResponse));
        }
        if let Some((disk_cache, path)) = self.disk_cache.as_ref().zip(entry_path) {
            disk_cache.write_entry(&path, &response);
            let is_revalidated = had_entry && cached.is_none();
            record_cache_entry(&path, is_revalidated);
        }
        Ok(response)
    }

    fn send_with_retries(
        &self,
        request: &Request<'_>,
        monitor: &RequestMonitor,
        cached: &mut Option<Response>,
    ) -> Result<Response> {
        let attempt = Attempt {
            agent: self.agent.get_or_init(|| create_agent(self.options.timeout)),
            options: &self.options,
            limiter: &self.limiter,
            monitor,
            url: request.url,
            range: request.range.as_ref(),
        };
        let (mut slot, mut attempt_count) = (monitor.wait_for_slot(None)?, 0);
        loop {
            let start = Instant::now();
            attempt_count += 1;
            let cause = match attempt.run(cached) {
                Ok(response) => return Ok(response),
                Err(AttemptError::Permanent(error)) => return Err(error),
                Err(AttemptError::Transient(error)) => error,
            };
            tracing::debug!(attempt_count, %cause, "attempt failed");
            // After a slow attempt, going to the back of the queue would defer the deadline.
            let retained_slot = (start.elapsed() > self.options.timeout / 10).then_some(slot);
            let next_slot = monitor.poll(Phase::InFlight).and_then(|()| {
                let backoff = INITIAL_BACKOFF * (1 << (attempt_count - 1));
                let retry =
                    || monitor.sleep(backoff).and_then(|()| monitor.wait_for_slot(retained_slot));
                (attempt_count < MAX_ATTEMPT_COUNT).then(retry).transpose()
            });
            slot = match next_slot {
                Ok(Some(slot)) => slot,
                // A status says more than that time ran out.
                Ok(None) | Err(ResourceError::DeadlineExceeded { .. }) => {
                    return Err(ResourceError::RetriesExhausted {
                        attempt_count,
                        cause: cause.into(),
                    });
                }
                Err(error) => return Err(error),
            };
        }
    }
}

/// Returns `true` if `error` means that the server gave no definite answer.
fn is_network_failure(error: &ResourceError) -> bool {
    use ResourceError::{
        Connection, DeadlineExceeded, InvalidProxy, RateLimited, RetriesExhausted,
    };
    matches!(
        error,
        Connection(_)
            | DeadlineExceeded { .. }
            | InvalidProxy { .. }
            | RateLimited { .. }
            | RetriesExhausted { .. }
    )
}
