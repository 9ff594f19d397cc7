//! The error types of the crate.

use std::{fmt, io};

use resource_io::{Redactor, ResourceError, format_excerpt};

/// An error from opening or reading a raster.
#[derive(Debug, thiserror::Error)]
// The message may quote file content that contains line breaks.
#[error("{name}: {}", kind.to_string().replace(char::is_control, " "))]
#[non_exhaustive]
pub struct RasterError {
    /// The path of the source, or its URL without the parts that may contain credentials.
    pub name: String,
    /// The cause of the error.
    pub kind: RasterErrorKind,
}

/// The cause of a [`RasterError`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum RasterErrorKind {
    /// An I/O error from reading a file or writing to the cache.
    #[error("{0}")]
    Io(io::Error),
    /// The data violates the specification of its format.
    #[error("{0}")]
    Malformed(String),
    /// The data is valid, but uses a feature that this crate does not support.
    #[error("{feature} is not supported; {hint}")]
    Unsupported {
        /// The unsupported feature.
        feature: String,
        /// A suggested workaround.
        hint: &'static str,
    },
    /// The source specifier is invalid, or lacks a required setting.
    #[error("{0}")]
    Usage(String),
    /// A server could not be reached, kept failing, or did not send what was requested.
    #[error("{0}")]
    Network(String),
    /// A server returned an error that a retry would not change, such as for an invalid API key.
    #[error("the server answered {message}")]
    HttpStatus {
        /// The HTTP status. Map services also report errors under 200.
        status: u16,
        /// The status, and the server's redacted explanation if it gave one.
        message: String,
    },
    /// A tile of a tile set could not be read or decoded.
    #[error("tile {zoom}/{column}/{row}: {cause}")]
    Tile {
        /// The zoom level of the tile.
        zoom: u8,
        /// The column of the tile, counted from the west.
        column: u32,
        /// The row of the tile, in the row order of its tile set.
        row: u32,
        /// The error from reading or decoding the tile.
        cause: Box<RasterErrorKind>,
    },
    /// The caller cancelled the read.
    #[error("cancelled")]
    Cancelled,
}

impl RasterError {
    /// Returns `true` if the source is a URL and the error is a network, HTTP status or tile error.
    pub fn is_from_server(&self) -> bool {
        resource_io::uri::is_url(&self.name)
            && matches!(
                self.kind,
                RasterErrorKind::Network(_)
                    | RasterErrorKind::HttpStatus { .. }
                    | RasterErrorKind::Tile { .. }
            )
    }
}

pub(crate) type Result<T, E = RasterErrorKind> = std::result::Result<T, E>;

/// The hint for most unsupported features.
pub(crate) const CONVERT_TO_COG: &str = "convert it with `gdal_translate -of COG`";

impl RasterErrorKind {
    pub(crate) fn truncated() -> Self {
        Self::Malformed("the file is cut short".into())
    }

    #[cfg(not(all(
        feature = "geotiff",
        feature = "http",
        feature = "mbtiles",
        feature = "quantized-mesh"
    )))]
    pub(crate) fn feature_disabled(feature: &str) -> Self {
        Self::Usage(format!("this program was built without raster-io's feature \"{feature}\""))
    }

    pub(crate) fn malformed(cause: impl fmt::Display) -> Self {
        Self::Malformed(format_one_line(&cause.to_string()))
    }

    pub(crate) fn unsupported(feature: impl Into<String>, hint: &'static str) -> Self {
        Self::Unsupported { feature: feature.into(), hint }
    }

    /// Returns a [`RasterError`] of this kind for the source `name`, with credentials redacted.
    pub(crate) fn into_error(mut self, name: &str) -> RasterError {
        // These messages may quote a setting or an index file, either of which may contain a URL.
        if let Self::Usage(text) | Self::Unsupported { feature: text, .. } = &mut self {
            *text = resource_io::redact(text);
        }
        RasterError { name: name.to_owned(), kind: self }
    }
}

impl From<io::Error> for RasterErrorKind {
    fn from(error: io::Error) -> Self {
        error.downcast().unwrap_or_else(|error| ResourceError::from(error).into())
    }
}

impl From<ResourceError> for RasterErrorKind {
    fn from(error: ResourceError) -> Self {
        match error {
            ResourceError::Io(error) => Self::Io(error),
            ResourceError::CacheWrite(ref cause) => {
                Self::Io(io::Error::new(cause.kind(), error.to_string()))
            }
            ResourceError::CacheCorrupt => Self::Io(io::Error::other(error.to_string())),
            ResourceError::Truncated => Self::truncated(),
            ResourceError::Malformed(cause) => Self::Malformed(cause),
            ResourceError::Unsupported { feature, hint } => Self::unsupported(feature, hint),
            ResourceError::InvalidUri(cause) => Self::Usage(cause.into()),
            ResourceError::Http(error) => {
                Self::HttpStatus { status: error.status, message: error.to_string() }
            }
            ResourceError::Cancelled => Self::Cancelled,
            _ => Self::Network(error.to_string()),
        }
    }
}

/// Returns the error for a source of imagery that is opened as heights.
pub(crate) fn imagery_as_heights_error() -> RasterErrorKind {
    RasterErrorKind::Usage("it holds pictures; if their colours encode heights, put terrarium: or terrain-rgb: before it".into())
}

/// Redacts and shortens `text` from a file or a server for a one-line message.
pub(crate) fn format_one_line(text: &str) -> String {
    format_excerpt(text, &Redactor::default())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_characters_in_message_become_spaces() {
        let error =
            RasterErrorKind::unsupported("the unit \"f\nt\x1b\"", "convert it").into_error("a.tif");
        assert_eq!(error.to_string(), "a.tif: the unit \"f t \" is not supported; convert it");
    }
}
