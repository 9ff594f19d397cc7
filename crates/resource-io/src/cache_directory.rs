//! Size-bounded directories of files that can be downloaded or computed again.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{env, io};

use etcetera::BaseStrategy;
use tempfile::NamedTempFile;

/// Returns the directory that `GEODRAPE_CACHE` names, or else `geodrape` in the user's cache
/// directory, or `None` if the user has no home directory.
pub fn get_default_cache_directory() -> Option<PathBuf> {
    let configured = env::var_os("GEODRAPE_CACHE").filter(|name| !name.is_empty());
    configured
        .map(PathBuf::from)
        .or_else(|| Some(etcetera::choose_base_strategy().ok()?.cache_dir().join("geodrape")))
}

/// Creates a file that is renamed once it is complete, so that a crash leaves no partial entry.
pub(crate) fn create_temporary_entry(directory: &Path) -> io::Result<NamedTempFile> {
    fs::create_dir_all(directory)?;
    NamedTempFile::new_in(directory)
}

/// Opens the entry at `path`, and marks it as the most recently used.
pub(crate) fn open_entry(path: &Path) -> io::Result<File> {
    let file = File::options().read(true).write(true).open(path)?;
    file.set_modified(SystemTime::now())?;
    Ok(file)
}

/// Deletes the entry at `path`, if there is one.
pub(crate) fn remove_entry(path: &Path) {
    // Another thread or process may have evicted it first.
    _ = fs::remove_file(path);
}

/// Deletes the least recently used files, abandoned temporary ones included, until the rest take at
/// most `budget` bytes.
pub(crate) fn evict_to_budget(directory: &Path, budget: u64) {
    let entries = fs::read_dir(directory).into_iter().flatten().flatten();
    let mut files = Vec::from_iter(entries.filter_map(|entry| {
        let metadata = entry.metadata().ok()?;
        Some((metadata.modified().ok()?, metadata.len(), entry.path()))
    }));
    files.sort_unstable();
    let mut total_size: u64 = files.iter().map(|(_, size, _)| size).sum();
    for (_, size, path) in files {
        if total_size > budget && fs::remove_file(path).is_ok() {
            total_size -= size;
        }
    }
}
