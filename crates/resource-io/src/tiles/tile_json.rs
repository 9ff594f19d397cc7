//! TileJSON, from which the `layer.json` of quantized mesh derives.

use std::fmt;

use serde::Deserialize;
use serde_json::Value;

use super::template::TileTemplate;
use crate::document::Document;
use crate::error::{ResourceError, Result};
use crate::redaction::Redactor;
use crate::uri::{get_extension, is_url, resolve};

/// The description of a tile set. As TileJSON requires, an optional member whose value has the
/// wrong type counts as absent.
#[derive(Clone)]
#[non_exhaustive]
pub struct TileJson {
    /// The first of `tiles`, resolved against the document, with the row order of `scheme`.
    pub template: TileTemplate,
    /// The file extension of the tiles, in lower case.
    pub extension: String,
    /// Whether `scheme` says that rows count from the south, or `None` if it is absent or unknown.
    pub rows_from_south: Option<bool>,
    /// The coarsest zoom.
    pub min_zoom: Option<u8>,
    /// The finest zoom.
    pub max_zoom: Option<u8>,
    /// West, south, east and north in degrees.
    pub bounds: Option<[f64; 4]>,
    /// The credit to show, with any secret masked. It may contain HTML.
    pub attribution: Option<String>,
    /// All the members, for extensions such as `format` and `vector_layers`. They may hold secrets.
    pub members: Value,
}

impl fmt::Debug for TileJson {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("TileJson")
            .field("min_zoom", &self.min_zoom)
            .field("max_zoom", &self.max_zoom)
            .field("bounds", &self.bounds)
            .finish_non_exhaustive()
    }
}

impl TileJson {
    /// Parses `document`.
    ///
    /// # Errors
    ///
    /// If it is not JSON, has no `tiles`, or its template is invalid.
    pub fn parse(document: &Document) -> Result<Self> {
        let malformed = |cause: &dyn fmt::Display| {
            ResourceError::Malformed(format!("not a TileJSON or layer.json file: {cause}"))
        };
        let members: Value =
            serde_json::from_str(&document.text).map_err(|error| malformed(&error))?;
        let pattern =
            members["tiles"][0].as_str().ok_or_else(|| malformed(&"it lists no tiles"))?;
        let pattern = pattern
            .replace("%7B", "{")
            .replace("%7D", "}")
            .replace("{version}", members["version"].as_str().unwrap_or("1.0.0"));
        // A server that writes absolute URLs has put into them the parameters that they need.
        let pattern = match is_url(&pattern) {
            true => resolve(document.uri(), &pattern),
            false => document.resolve(&pattern),
        };
        let scheme = members["scheme"].as_str().unwrap_or_default().trim().to_lowercase();
        let rows_from_south = match scheme.as_str() {
            "tms" => Some(true),
            "xyz" | "slippymap" => Some(false),
            _ => None,
        };
        let mut template = TileTemplate::new(&pattern)?;
        template.rows_from_south |= rows_from_south == Some(true);
        let mask_secrets = |text| {
            Redactor::new([&pattern]).mask_secrets(&document.create_redactor().mask_secrets(text))
        };
        Ok(Self {
            template,
            extension: get_extension(&pattern),
            rows_from_south,
            min_zoom: u8::deserialize(&members["minzoom"]).ok(),
            max_zoom: u8::deserialize(&members["maxzoom"]).ok(),
            bounds: <[f64; 4]>::deserialize(&members["bounds"]).ok(),
            attribution: members["attribution"].as_str().map(mask_secrets),
            members,
        })
    }
}
