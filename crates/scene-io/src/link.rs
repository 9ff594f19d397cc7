//! Resolves the URLs in a model and enforces the access policy for them.

use std::path::{Path, PathBuf};

use crate::reader::Reader;

/// The target of a resolved URL.
pub(crate) enum Link {
    File(PathBuf),
    Data(Vec<u8>),
}

impl Reader {
    /// Resolves `url` relative to `directory`. The error is a noun phrase with the URL and the
    /// reason for its rejection.
    pub(crate) fn resolve(&self, url: &str, directory: Option<&Path>) -> Result<Link, String> {
        if let Ok(data) = data_url::DataUrl::process(url) {
            let bytes =
                data.decode_to_vec().map_err(|_| "a `data:` URL, which has invalid base64")?;
            return Ok(Link::Data(bytes.0));
        }
        let rejection = |reason: &str| format!("`{url}`, which {reason}");
        let local = url.strip_prefix("file://").or(url.strip_prefix("file:")).unwrap_or(url);
        if local.contains("://") || local.starts_with("urn:") {
            return Err(rejection("is a network URL"));
        }
        let directory = directory.ok_or_else(|| rejection("has no base directory"))?;
        let local = local.replace('\\', "/");
        let decoded = percent_encoding::percent_decode_str(&local).decode_utf8_lossy();
        // Exporters often write a texture's absolute path, so the file name alone is tried too.
        let names = [&*decoded, &local, local.rsplit('/').next().unwrap_or_default()];
        let existing_paths =
            names.into_iter().filter_map(|name| directory.join(name).canonicalize().ok());
        let existing_paths = Vec::from_iter(existing_paths.filter(|path| path.is_file()));
        let is_inside = |path: &Path| {
            self.base_directory
                .as_ref()
                .is_some_and(|base_directory| path.starts_with(base_directory))
        };
        match existing_paths
            .iter()
            .find(|path| self.options.allows_outside_links || is_inside(path))
        {
            Some(path) => Ok(Link::File(path.clone())),
            None if existing_paths.is_empty() => Err(rejection("does not exist")),
            None => Err(rejection("is outside the model's directory")),
        }
    }

    /// Returns the first of `urls` that resolves. If none does, records the first as skipped.
    pub(crate) fn resolve_first(
        &mut self,
        resource: &str,
        urls: &[&str],
        directory: Option<&Path>,
    ) -> Option<Link> {
        let mut links =
            urls.iter().filter(|url| !url.is_empty()).map(|url| self.resolve(url, directory));
        let link = links.next()?.or_else(|rejection| links.find_map(Result::ok).ok_or(rejection));
        link.map_err(|rejection| self.skip(format!("the {resource} {rejection}"))).ok()
    }
}
