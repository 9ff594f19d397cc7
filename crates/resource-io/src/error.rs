//! The error type of every read.

use std::io;
use std::time::Duration;

use crate::redaction::Redactor;

/// Why a resource could not be read. No variant holds a URL or a secret.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ResourceError {
    /// The operating system could not read a file.
    #[error("{0}")]
    Io(io::Error),
    /// A range was requested that ends after the end of the resource.
    #[error("the file is truncated")]
    Truncated,
    /// The data violates its format.
    #[error("{0}")]
    Malformed(String),
    /// The data is valid, but uses a feature that this crate does not read, or exceeds a limit.
    #[error("{feature} is not supported; {hint}")]
    Unsupported {
        /// The feature or the limit.
        feature: String,
        /// How to obtain data that can be read.
        hint: &'static str,
    },
    /// A URL or a tile template is invalid.
    #[error("{0}")]
    InvalidUri(&'static str),
    /// The proxy that applies to a request cannot be used. No connection was made.
    #[error("the proxy in {variable} {reason}")]
    InvalidProxy {
        /// The environment variable that names the proxy.
        variable: &'static str,
        /// What is wrong with its value.
        reason: &'static str,
    },
    /// The server or the proxy could not be reached, or the connection broke.
    #[error("{0}")]
    Connection(String),
    /// The server sent nothing for the duration of the timeout.
    #[error("the request timed out: the server sent nothing for {:.0?}", .0)]
    Timeout(Duration),
    /// A request was not complete at its deadline, because the server was silent or too slow.
    #[error("the request timed out after {elapsed:.0?}, with {received_bytes} bytes received")]
    DeadlineExceeded {
        /// The time since the request was started.
        elapsed: Duration,
        /// The length of the incomplete response body.
        received_bytes: u64,
    },
    /// The server answered with an error.
    #[error("the server answered {0}")]
    Http(HttpError),
    /// The server asked for a longer pause than a request waits.
    #[error("the server answered {status} and asks for a pause of {} s", delay.as_secs())]
    RateLimited {
        /// The HTTP status of the response that asked for the pause.
        status: u16,
        /// The value of its `Retry-After` header.
        delay: Duration,
    },
    /// Every attempt at a request failed.
    #[error("{cause} (tried {attempt_count} times)")]
    RetriesExhausted {
        /// The number of attempts.
        attempt_count: u32,
        /// The error of the last attempt.
        cause: Box<ResourceError>,
    },
    /// The server's response violates HTTP, or does not match the request.
    #[error("{0}")]
    InvalidResponse(&'static str),
    /// A file on a server was replaced between two range requests.
    #[error("the file changed on the server while it was read; open it again")]
    Modified,
    /// A file could not be written to the cache directory.
    #[error(
        "cannot write to the cache directory: {0}; free disk space, or set GEODRAPE_CACHE to another directory"
    )]
    CacheWrite(io::Error),
    /// A cache file does not match its checksums. It has been deleted.
    #[error("a file in the cache directory is corrupt")]
    CacheCorrupt,
    /// The caller cancelled the read.
    #[error("cancelled")]
    Cancelled,
}

/// An HTTP response that reports an error.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{status}{}{}", format_suffix(" ", *reason), format_suffix(": ", message.as_deref()))]
#[non_exhaustive]
pub struct HttpError {
    /// The status code. Map services also report errors under 200.
    pub status: u16,
    /// The standard reason phrase of `status`, if it has one.
    pub reason: Option<&'static str>,
    /// The server's explanation, redacted and on one line.
    pub message: Option<String>,
    /// Whether the response is an OGC exception report, as a WMS or WMTS sends.
    pub is_service_exception: bool,
    /// Whether the explanation blames a key, a signature or a quota.
    pub is_credential_error: bool,
}

fn format_suffix(separator: &str, text: Option<&str>) -> String {
    text.map_or(String::new(), |text| format!("{separator}{text}"))
}

pub(crate) type Result<T, E = ResourceError> = std::result::Result<T, E>;

impl ResourceError {
    pub(crate) fn unsupported(feature: impl Into<String>, hint: &'static str) -> Self {
        Self::Unsupported { feature: feature.into(), hint }
    }

    /// Returns the error for a required resource that a server reported missing with `status`.
    pub fn from_missing_status(status: u16) -> Self {
        Self::Http(HttpError {
            status,
            reason: (status == 404).then_some("Not Found"),
            message: None,
            is_service_exception: false,
            is_credential_error: false,
        })
    }
}

impl From<io::Error> for ResourceError {
    fn from(error: io::Error) -> Self {
        match error.downcast() {
            Ok(error) => error,
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => Self::Truncated,
            Err(error) => Self::Io(error),
        }
    }
}

/// The number of characters that [`format_excerpt`] keeps.
const MAX_EXCERPT_LENGTH: usize = 300;

/// Makes `text` from a file or a server fit for an error message: redacted by `redactor`, on one
/// line, and at most 300 characters long.
pub fn format_excerpt(text: &str, redactor: &Redactor) -> String {
    // Truncating first could leave the start of a secret that no longer matches.
    let text = redactor.redact(text);
    let words = text.split(|character: char| character.is_whitespace() || character.is_control());
    let line = Vec::from_iter(words.filter(|word| !word.is_empty())).join(" ");
    line.chars().take(MAX_EXCERPT_LENGTH).collect()
}
