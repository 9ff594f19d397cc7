//! A file that is computed from a source in the background, cached, and rebuilt if it is corrupt.

use std::sync::Arc;

use resource_io::{CacheFile, CacheFileWriter, CacheLocation, ResourceError, decode_or_refetch};
use terrain_lod::Cancel;

use crate::background_task::{BackgroundTask, PauseControl};
use crate::error::Result;
use crate::options::ReadOptions;

/// The size in bytes of all derived files, beyond which the least recently used are deleted.
const CACHE_BUDGET: u64 = 4 << 30;

type Fill = dyn Fn(CacheFileWriter<'_>, &PauseControl) -> Result<()> + Send + Sync;

pub(crate) struct DerivedFile {
    location: Option<CacheLocation>,
    length: u64,
    fill: Arc<Fill>,
    task: BackgroundTask<CacheFile>,
}

impl DerivedFile {
    /// Describes a file of `length` bytes, which `fill` writes when it is first read, unless it is
    /// cached under `key`. Without a key or a cache directory, it is a temporary file.
    pub(crate) fn new(
        options: &ReadOptions,
        key: Option<u64>,
        length: u64,
        fill: impl Fn(CacheFileWriter<'_>, &PauseControl) -> Result<()> + Send + Sync + 'static,
    ) -> Self {
        let location = options.cache_directory.as_ref().zip(key).map(|(root, key)| CacheLocation {
            directory: root.join("overviews"),
            budget: CACHE_BUDGET,
            key,
        });
        Self { location, length, fill: Arc::new(fill), task: BackgroundTask::default() }
    }

    /// Fills `bytes` with the data at `offset`. It blocks while the file is built.
    pub(crate) fn read_exact_at(
        &self,
        bytes: &mut [u8],
        offset: u64,
        cancel: &Cancel,
    ) -> Result<()> {
        let file = self.wait_for_file(cancel)?;
        match file.read_exact_at(bytes, offset) {
            Err(ResourceError::CacheCorrupt) => {
                self.task.invalidate(&file);
                Ok(self.wait_for_file(cancel)?.read_exact_at(bytes, offset)?)
            }
            result => Ok(result?),
        }
    }

    fn wait_for_file(&self, cancel: &Cancel) -> Result<Arc<CacheFile>> {
        self.task.wait(cancel, || {
            let (location, length, fill) =
                (self.location.clone(), self.length, Arc::clone(&self.fill));
            move |pause_control: &PauseControl| {
                CacheFile::open_or_create(location.as_ref(), length, |writer| {
                    decode_or_refetch(&Cancel::default(), || fill(writer, pause_control))
                })
            }
        })
    }
}
