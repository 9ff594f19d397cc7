//! The local files that a raster reads.

use std::ffi::OsString;
use std::fs;
use std::path::{self, Path, PathBuf};

use resource_io::uri::{is_url, resolve};

/// The placeholders of a tile template that stand for a number.
const NUMERIC_PLACEHOLDERS: [&str; 6] = ["z", "x", "y", "-y", "reverseY", "quadkey"];
/// The files that may describe a tile directory.
const INDEX_NAMES: [&str; 2] = ["layer.json", "tilemapresource.xml"];
/// The number of directory entries that are searched for a tile that is a link to a file.
const MAX_LISTED_ENTRY_COUNT: usize = 20_000;

/// The absolute paths and tile templates of a raster's local inputs.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Inputs {
    files: Vec<PathBuf>,
    templates: Vec<PathBuf>,
}

impl Inputs {
    /// Adds the file at `address`, unless that is a URL.
    pub(crate) fn add_file(&mut self, address: &str) {
        self.files.extend(to_absolute_path(address));
    }

    /// Adds the tiles of the template `address`, and the index beside them if it has one.
    pub(crate) fn add_template(&mut self, address: &str) {
        self.templates.extend(to_absolute_path(address));
        if let Some((directory, _)) = address.split_once("{z}/{x}/{y}.") {
            let indexes = INDEX_NAMES.map(|name| format!("{directory}{name}"));
            indexes
                .iter()
                .filter(|index| Path::new(index).is_file())
                .for_each(|index| self.add_index(index));
        }
    }

    /// Adds the tile directory at `address`.
    pub(crate) fn add_directory(&mut self, address: &str) {
        self.add_template(&format!("{address}/{{z}}/{{x}}/{{y}}.{{extension}}"));
    }

    /// Adds the TileJSON or TMS index at `address` and its tiles, unless it is a URL.
    pub(crate) fn add_index(&mut self, address: &str) {
        let Some(path) = to_absolute_path(address) else { return };
        let text = fs::read_to_string(&path).unwrap_or_default();
        let index: serde_json::Value =
            serde_json::from_str(text.trim_start_matches('\u{feff}')).unwrap_or_default();
        let template = index["tiles"][0].as_str().unwrap_or("{z}/{x}/{y}.{extension}");
        self.templates.extend(to_absolute_path(&resolve(address, template)));
        self.files.push(path);
    }

    /// Returns whether `path` is an existing file that is one of the inputs, under any name.
    pub(crate) fn contains(&self, path: &Path) -> bool {
        let Ok(canonical) = path.canonicalize() else { return false };
        // Comparing identities opens both files, which blocks on a pipe.
        let is_target = |other: &Path| {
            path.is_file()
                && other.is_file()
                && same_file::is_same_file(other, path).unwrap_or(false)
        };
        // The names in the path find a tile of any set at once. Only a link needs a listing.
        let names = Vec::from_iter(canonical.iter().chain(path).map(OsString::from));
        let mut remaining_count = MAX_LISTED_ENTRY_COUNT;
        let mut list_directory = |directory: &Path| {
            let entries = fs::read_dir(directory).into_iter().flatten().flatten();
            let names =
                Vec::from_iter(entries.take(remaining_count).map(|entry| entry.file_name()));
            remaining_count -= names.len();
            names
        };
        self.files.iter().any(|file| is_target(file))
            || self.templates.iter().any(|template| {
                has_match(Path::new(""), template, &mut |_| names.clone(), &is_target)
                    || has_match(Path::new(""), template, &mut list_directory, &is_target)
            })
    }
}

fn to_absolute_path(address: &str) -> Option<PathBuf> {
    (!is_url(address)).then(|| path::absolute(address).ok())?
}

/// Returns whether a path in `directory` that matches `template` satisfies `is_target`.
/// `list_names` returns the names to try in a directory.
fn has_match(
    directory: &Path,
    template: &Path,
    list_names: &mut dyn FnMut(&Path) -> Vec<OsString>,
    is_target: &dyn Fn(&Path) -> bool,
) -> bool {
    let mut components = template.iter();
    let Some(component) = components.next() else { return is_target(directory) };
    let mut names = vec![component.to_owned()];
    if let Some(pattern) = component.to_str().filter(|pattern| pattern.contains('{')) {
        names = list_names(directory);
        names.retain(|name| name.to_str().is_some_and(|name| matches_pattern(pattern, name)));
    }
    names
        .iter()
        .any(|name| has_match(&directory.join(name), components.as_path(), list_names, is_target))
}

/// Returns whether `name` is `pattern` with its placeholders filled in.
fn matches_pattern(pattern: &str, name: &str) -> bool {
    let parts =
        pattern.split_once('{').and_then(|(prefix, rest)| Some((prefix, rest.split_once('}')?)));
    let Some((prefix, (placeholder, rest))) = parts else { return pattern == name };
    let Some(name) = name.strip_prefix(prefix) else { return false };
    let lengths = match NUMERIC_PLACEHOLDERS.contains(&placeholder) {
        true => 1..=name.bytes().take_while(u8::is_ascii_digit).count(),
        false => 0..=name.len(),
    };
    lengths.filter_map(|length| name.get(length..)).any(|name| matches_pattern(rest, name))
}
