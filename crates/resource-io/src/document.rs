//! A text file that refers to other resources.

use std::fmt;

use crate::redaction::Redactor;
use crate::uri::{inherit_query, resolve};

/// A text file and the location against which its references resolve.
/// See [`Client::read_document`](crate::Client::read_document).
#[derive(Clone)]
pub struct Document {
    /// The content, without a byte order mark or surrounding whitespace.
    pub text: String,
    requested_uri: String,
    /// The URI after redirects.
    final_uri: String,
}

impl fmt::Debug for Document {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Document").finish_non_exhaustive()
    }
}

impl Document {
    pub(crate) fn new(bytes: &[u8], requested_uri: &str, final_uri: Option<String>) -> Self {
        Self {
            text: decode_text(bytes),
            requested_uri: requested_uri.to_owned(),
            final_uri: final_uri.unwrap_or_else(|| requested_uri.to_owned()),
        }
    }

    /// Returns the path of the document, or its URL after redirects. It may contain a secret.
    pub fn uri(&self) -> &str {
        &self.final_uri
    }

    /// Resolves `reference` against [`uri`](Self::uri). A result on the document's server inherits
    /// the credentials and the query parameters with which the document was requested.
    pub fn resolve(&self, reference: &str) -> String {
        let target = resolve(&self.final_uri, reference);
        inherit_query(&self.requested_uri, &inherit_query(&self.final_uri, &target))
    }

    /// Creates a redactor for quoting the document, which may echo the URL that it was requested by.
    pub fn create_redactor(&self) -> Redactor {
        Redactor::new([&self.requested_uri, &self.final_uri])
    }
}

/// Decodes `bytes` as UTF-8, without a byte order mark or surrounding whitespace.
pub fn decode_text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).trim_start_matches('\u{feff}').trim().to_owned()
}
