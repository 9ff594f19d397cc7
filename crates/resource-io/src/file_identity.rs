//! Compares files regardless of how their paths are spelled.

use std::path::Path;

/// Identifies an existing file or directory. Paths that reach the same file through links, `..` or
/// another letter case have equal identities.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FileIdentity(
    /// The device and inode numbers.
    #[cfg(unix)]
    (u64, u64),
    /// The canonical path.
    #[cfg(not(unix))]
    std::path::PathBuf,
);

impl FileIdentity {
    /// Returns the identity of the file at `path`, or `None` if there is none.
    pub fn from_path(path: impl AsRef<Path>) -> Option<Self> {
        #[cfg(unix)]
        let identity = {
            use std::os::unix::fs::MetadataExt;
            path.as_ref().metadata().map(|metadata| (metadata.dev(), metadata.ino()))
        };
        #[cfg(not(unix))]
        let identity = path.as_ref().canonicalize();
        identity.ok().map(Self)
    }

    /// Returns `true` if `path` refers to this file.
    pub fn matches_path(&self, path: impl AsRef<Path>) -> bool {
        Self::from_path(path).as_ref() == Some(self)
    }
}
