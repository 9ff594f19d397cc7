//! Tracks the files that a map reads, so that no output replaces one.

use std::path::{Path, PathBuf};

use raster_io::Raster;
use resource_io::FileIdentity;

use crate::Error;

/// A set of local files that are being read. Paths are compared by file identity, so a link or
/// another spelling matches too.
#[derive(Clone, Debug, Default)]
pub struct InputFiles {
    paths: Vec<PathBuf>,
    rasters: Vec<Raster>,
}

impl InputFiles {
    /// Adds the files at `paths`.
    pub fn add_paths(&mut self, paths: impl IntoIterator<Item: Into<PathBuf>>) {
        self.paths.extend(paths.into_iter().map(Into::into));
    }

    /// Adds every file of `raster`: its sidecars, and all its tiles, whether or not they were read.
    pub fn add_raster(&mut self, raster: Raster) {
        self.rasters.push(raster);
    }

    /// Returns `true` if `path` is one of the files.
    pub fn contains(&self, path: impl AsRef<Path>) -> bool {
        FileIdentity::from_path(&path).is_some_and(|identity| {
            self.paths.iter().any(|input| identity.matches_path(input))
                || self.rasters.iter().any(|raster| raster.reads_file(&path))
        })
    }

    /// Checks that writing `path` would replace none of the files.
    ///
    /// # Errors
    ///
    /// [`Error::OutputIsInput`] if it would.
    pub fn check_output(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        match self.contains(&path) {
            true => Err(Error::OutputIsInput(path.as_ref().to_owned())),
            false => Ok(()),
        }
    }
}
