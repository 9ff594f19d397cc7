//! A response, and how long its headers allow it to be cached (RFC 9111, for a private cache).

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};
use ureq::http::HeaderMap;

/// The longest freshness lifetime, in seconds, that is inferred from `Last-Modified`.
const MAX_HEURISTIC_LIFETIME: u64 = 24 * 60 * 60;

/// A successful response, or one that says that the resource does not exist. The serialised fields
/// are the header of a cache entry.
#[derive(Serialize, Deserialize)]
pub(crate) struct Response {
    pub(crate) status: u16,
    pub(super) content_range: Option<ContentRange>,
    etag: Option<String>,
    last_modified: Option<String>,
    /// The freshness lifetime in seconds, or `None` if the response must not be stored.
    lifetime: Option<u64>,
    /// When the origin generated the response, in seconds since the Unix epoch.
    generated_at: u64,
    pub(super) is_redirected: bool,
    /// The URL after redirects. It may contain a secret, so it is not cached.
    #[serde(skip)]
    pub(crate) final_url: Option<String>,
    /// Whether the response was read from the cache without contacting the server.
    #[serde(skip)]
    pub(crate) is_cache_hit: bool,
    #[serde(skip)]
    pub(crate) body: Vec<u8>,
}

/// The value of a `Content-Range` header.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct ContentRange {
    pub(super) start: u64,
    pub(super) total_length: u64,
    pub(super) byte_count: u64,
}

impl ContentRange {
    /// Parses `bytes FIRST-LAST/LENGTH`.
    fn parse(value: &str) -> Option<Self> {
        let (range, total_length) = value.strip_prefix("bytes ")?.split_once('/')?;
        let (first, last) = range.split_once('-')?;
        let start = first.parse().ok()?;
        let byte_count = last.parse::<u64>().ok()?.checked_sub(start)?.checked_add(1)?;
        Some(Self { start, total_length: total_length.parse().ok()?, byte_count })
    }
}

impl Response {
    pub(super) fn new(status: u16, headers: &HeaderMap, body: Vec<u8>) -> Self {
        let copy_header = |name| get_header(headers, name).map(str::to_owned);
        let age = get_header(headers, "age").and_then(|age| age.parse().ok());
        // A decoder may accept these, though they are often not the resource: a captive portal's
        // page, an empty body, and a body whose end is marked only by the end of the connection.
        let is_html = body.trim_ascii_start().starts_with(b"<")
            && get_header(headers, "content-type").is_some_and(|value| value.contains("html"));
        let is_delimited =
            headers.contains_key("content-length") || headers.contains_key("transfer-encoding");
        let is_suspect =
            matches!(status, 200 | 203) && (is_html || body.is_empty() || !is_delimited);
        Self {
            status,
            content_range: get_header(headers, "content-range").and_then(ContentRange::parse),
            etag: copy_header("etag"),
            last_modified: copy_header("last-modified"),
            lifetime: compute_lifetime(headers).filter(|_| !is_suspect),
            generated_at: to_unix_seconds(SystemTime::now()).saturating_sub(age.unwrap_or(0)),
            is_redirected: false,
            final_url: None,
            is_cache_hit: false,
            body,
        }
    }

    /// Updates a cached response from the `headers` of a "304 Not Modified".
    pub(super) fn revalidate(self, headers: &HeaderMap) -> Self {
        let update = Self::new(304, headers, Vec::new());
        let has_lifetime = headers.contains_key("cache-control") || headers.contains_key("expires");
        let lifetime = if has_lifetime { update.lifetime } else { self.lifetime };
        Self { generated_at: update.generated_at, lifetime, ..self }
    }

    pub(crate) fn is_found(&self) -> bool {
        !matches!(self.status, 204 | 404 | 410)
    }

    pub(super) fn is_fresh(&self) -> bool {
        let age = to_unix_seconds(SystemTime::now()).checked_sub(self.generated_at);
        age.is_some_and(|age| Some(age) < self.lifetime)
    }

    pub(super) fn is_storable(&self) -> bool {
        self.is_fresh() || self.lifetime.is_some() && self.get_validator().is_some()
    }

    /// Returns the name and value of the header that makes a request conditional on a change.
    pub(super) fn get_validator(&self) -> Option<(&'static str, &str)> {
        let etag = self.etag.as_deref().map(|etag| ("if-none-match", etag));
        etag.or(self.last_modified.as_deref().map(|date| ("if-modified-since", date)))
    }
}

pub(super) fn get_header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    Some(str::from_utf8(headers.get(name)?.as_bytes()).ok()?.trim())
}

pub(super) fn parse_retry_after(headers: &HeaderMap) -> Option<Duration> {
    let value = get_header(headers, "retry-after")?;
    let from_date =
        || httpdate::parse_http_date(value).ok()?.duration_since(SystemTime::now()).ok();
    value.parse().ok().map(Duration::from_secs).or_else(from_date)
}

fn to_unix_seconds(time: SystemTime) -> u64 {
    time.duration_since(UNIX_EPOCH).map_or(0, |duration| duration.as_secs())
}

/// Returns the comma-separated items of all headers called `name`, in lower case.
fn list_header_items(headers: &HeaderMap, name: &str) -> Vec<String> {
    let lines = headers.get_all(name).iter().filter_map(|line| line.to_str().ok());
    lines.flat_map(|line| line.split(',')).map(|item| item.trim().to_ascii_lowercase()).collect()
}

fn compute_lifetime(headers: &HeaderMap) -> Option<u64> {
    let directives = list_header_items(headers, "cache-control");
    let find_directive = |name: &str| directives.iter().find_map(|item| item.strip_prefix(name));
    let parse_date =
        |name| httpdate::parse_http_date(get_header(headers, name)?).ok().map(to_unix_seconds);
    let date = parse_date("date").unwrap_or_else(|| to_unix_seconds(SystemTime::now()));
    let always_varies = list_header_items(headers, "vary").iter().any(|name| name == "*");
    if find_directive("no-store").is_some() || always_varies {
        None
    } else if find_directive("no-cache").is_some() {
        Some(0)
    } else if let Some(max_age) = find_directive("max-age=") {
        Some(max_age.trim_matches('"').parse().unwrap_or(0))
    } else if headers.contains_key("expires") {
        Some(parse_date("expires").map_or(0, |expires| expires.saturating_sub(date)))
    } else {
        // The heuristic that RFC 9111 suggests: a tenth of the time since the last change.
        let age = parse_date("last-modified").map_or(0, |modified| date.saturating_sub(modified));
        Some((age / 10).min(MAX_HEURISTIC_LIFETIME))
    }
}
