//! Loads linked files, restricted by default to the document's directory or archive.

use std::path::Path;

use crate::{error::Result, read_context::ReadContext};

/// The content of a linked file, or the reason it was not loaded, as a predicate for a warning.
pub(super) type LinkResult = std::result::Result<Vec<u8>, &'static str>;

const NOT_FOUND: &str = "was not found";
const OUTSIDE_DIRECTORY: &str =
    "is outside the file's directory (--allow-outside-links follows it)";

pub(super) fn load_target(link: &str, context: &mut ReadContext<'_>) -> Result<LinkResult> {
    let link = percent_encoding::percent_decode_str(link).decode_utf8_lossy().replace('\\', "/");
    let link = link.trim_prefix("file://");
    if link.contains("://") || link.starts_with("//") {
        return Ok(Err("is on the network, which is never reached"));
    }
    if let Some(archive) = &mut context.archive {
        return match resolve_relative_path(&archive.member_path, link) {
            Some(name) => Ok(archive.extract_member(&name)?.ok_or(NOT_FOUND)),
            None => Ok(Err("is outside the archive")),
        };
    }
    let Some(document) = context.dataset.sources.first() else { return Ok(Err(NOT_FOUND)) };
    let directory = document.with_file_name(".");
    let is_confined = !context.options.allow_outside_links;
    if is_confined && (Path::new(link).has_root() || resolve_relative_path("", link).is_none()) {
        return Ok(Err(OUTSIDE_DIRECTORY));
    }
    // Canonicalize, because a symbolic link can point outside the directory.
    match directory.join(link).canonicalize() {
        Ok(path) if is_confined && !path.starts_with(directory.canonicalize()?) => {
            Ok(Err(OUTSIDE_DIRECTORY))
        }
        Ok(path) if path.is_file() => context.read_linked_file(path).map(Ok),
        _ => Ok(Err(NOT_FOUND)),
    }
}

/// Resolves `link` against the file `base_path`. Returns `None` if the result is outside the root
/// directory.
fn resolve_relative_path(base_path: &str, link: &str) -> Option<String> {
    let mut segments: Vec<_> = base_path.split('/').collect();
    segments.pop();
    for segment in link.split('/') {
        match segment {
            "" | "." => {}
            ".." => drop(segments.pop()?),
            segment => segments.push(segment),
        }
    }
    Some(segments.join("/"))
}
