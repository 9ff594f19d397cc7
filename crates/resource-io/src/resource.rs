//! Random access to the bytes of a file, on disk or on a server.

use std::fmt;
use std::fs::File;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

use tile_cache::Cancel;

use crate::error::{ResourceError, Result};
use crate::gzip::MAX_BUFFER_SIZE;
#[cfg(feature = "http")]
use crate::http::RemoteFile;
use crate::positional_io::read_exact_at;

/// The number of bytes that [`Resource::read_signature`] returns.
const SIGNATURE_SIZE: u64 = 512;

/// An open file, from which threads read byte ranges. See [`Client::open`](crate::Client::open).
pub struct Resource {
    length: u64,
    fingerprint: Option<u64>,
    storage: Storage,
}

enum Storage {
    File(File),
    Memory(Vec<u8>),
    #[cfg(feature = "http")]
    Remote(RemoteFile),
}

impl fmt::Debug for Resource {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Resource").field("length", &self.length).finish_non_exhaustive()
    }
}

impl Resource {
    /// Wraps `bytes` that are already in memory.
    pub fn from_bytes(bytes: Vec<u8>) -> Self {
        Self { length: bytes.len() as u64, fingerprint: None, storage: Storage::Memory(bytes) }
    }

    pub(crate) fn from_file(file: File) -> Result<Self> {
        Ok(Self { length: file.metadata()?.len(), fingerprint: None, storage: Storage::File(file) })
    }

    pub(crate) fn from_path(path: &Path) -> Result<Self> {
        let file = File::open(path)?;
        let metadata = file.metadata()?;
        let fingerprint =
            compute_hash((path.canonicalize()?, metadata.len(), metadata.modified().ok()));
        Ok(Self {
            length: metadata.len(),
            fingerprint: Some(fingerprint),
            storage: Storage::File(file),
        })
    }

    #[cfg(feature = "http")]
    pub(crate) fn from_remote_file(file: RemoteFile) -> Self {
        let fingerprint = file.get_identity().map(compute_hash);
        Self { length: file.length, fingerprint, storage: Storage::Remote(file) }
    }

    /// Returns the size in bytes.
    pub fn length(&self) -> u64 {
        self.length
    }

    /// Returns a hash that changes when the content does, or `None` if a change cannot be detected.
    pub fn fingerprint(&self) -> Option<u64> {
        self.fingerprint
    }

    /// Returns all the bytes, if they are in memory. A small remote file is, and so is one from a
    /// server that ignores range requests.
    pub fn as_bytes(&self) -> Option<&[u8]> {
        match &self.storage {
            Storage::File(_) => None,
            Storage::Memory(bytes) => Some(bytes),
            #[cfg(feature = "http")]
            Storage::Remote(file) => file.as_bytes(),
        }
    }

    /// Returns `true` if a read may make a request.
    pub fn is_remote(&self) -> bool {
        !matches!(self.storage, Storage::File(_)) && self.as_bytes().is_none()
    }

    /// Reads the first 512 bytes, or all of a shorter file, to identify its format.
    ///
    /// # Errors
    ///
    /// Those of [`read_range`](Self::read_range).
    pub fn read_signature(&self) -> Result<Vec<u8>> {
        self.read_range(0, self.length.min(SIGNATURE_SIZE), &Cancel::default())
    }

    /// Reads the whole file.
    ///
    /// # Errors
    ///
    /// If it is larger than [`MAX_BUFFER_SIZE`], and those of [`read_range`](Self::read_range).
    pub fn read_all(&self) -> Result<Vec<u8>> {
        if self.length > MAX_BUFFER_SIZE {
            return Err(ResourceError::unsupported(
                "more than 256 MB in a tile, an index or a gzipped file",
                "decompress it first, if it is gzipped",
            ));
        }
        self.read_range(0, self.length, &Cancel::default())
    }

    /// Reads `byte_count` bytes at `offset`.
    ///
    /// # Errors
    ///
    /// If the range ends after the file, if `cancel` is signalled, or if the disk or the server fails.
    pub fn read_range(&self, offset: u64, byte_count: u64, cancel: &Cancel) -> Result<Vec<u8>> {
        if offset.saturating_add(byte_count) > self.length {
            return Err(ResourceError::Truncated);
        }
        if cancel.is_cancelled() {
            return Err(ResourceError::Cancelled);
        }
        match &self.storage {
            Storage::File(file) => {
                let mut bytes = vec![0; byte_count as usize];
                read_exact_at(file, &mut bytes, offset)?;
                Ok(bytes)
            }
            Storage::Memory(bytes) => Ok(bytes[offset as usize..][..byte_count as usize].to_vec()),
            #[cfg(feature = "http")]
            Storage::Remote(file) => file.read_range(offset..offset + byte_count, cancel),
        }
    }
}

/// Hashes `value` for a fingerprint or a cache key. The hash is stable within one build.
pub fn compute_hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
