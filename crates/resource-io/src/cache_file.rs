//! Large derived files, such as overviews, cached with checksums.
//!
//! A file is its data followed by a CRC-32 for each chunk. A chunk is verified when it is first
//! read, so opening a file of gigabytes reads only the checksums.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use crate::cache_directory::{create_temporary_entry, evict_to_budget, open_entry, remove_entry};
use crate::error::{ResourceError, Result};
use crate::positional_io::{read_exact_at, write_all_at};

const CHUNK_SIZE: u64 = 1 << 14;
const CHECKSUM_SIZE: u64 = 4;
/// The number of chunks that are read at once to compute the checksums of a new file.
const CHUNKS_PER_READ: u64 = 64;

/// Where a [`CacheFile`] is stored.
#[derive(Clone, Debug)]
pub struct CacheLocation {
    /// The directory, which is created if needed.
    pub directory: PathBuf,
    /// The size in bytes beyond which the directory's least recently used files are deleted.
    pub budget: u64,
    /// Identifies the content. It must change whenever the content would.
    pub key: u64,
}

/// A read-only file in a cache directory, whose reads are verified against checksums.
#[derive(Debug)]
pub struct CacheFile {
    file: File,
    /// `None` for a temporary file.
    path: Option<PathBuf>,
    length: u64,
    key: u64,
    checksums: Vec<[u8; CHECKSUM_SIZE as usize]>,
    is_chunk_verified: Vec<AtomicBool>,
}

/// A [`CacheFile`] that is being filled. Threads may share it.
#[derive(Clone, Copy, Debug)]
pub struct CacheFileWriter<'a>(&'a File);

impl CacheFile {
    /// Opens the file of `length` bytes at `location`. If there is none, creates it, and calls
    /// `fill` to write its data. Without a writable `location`, the file is a temporary one.
    ///
    /// # Errors
    ///
    /// The error of `fill`, or [`ResourceError::CacheWrite`] if the disk is full.
    pub fn open_or_create<E: From<ResourceError>>(
        location: Option<&CacheLocation>,
        length: u64,
        fill: impl FnOnce(CacheFileWriter<'_>) -> Result<(), E>,
    ) -> Result<Self, E> {
        let key = location.map_or(0, |location| location.key);
        let write = |file: &File| {
            fill(CacheFileWriter(file))?;
            Ok::<_, E>(append_checksums(file, length, key).map_err(ResourceError::CacheWrite)?)
        };
        if let Some(CacheLocation { directory, budget, .. }) = location {
            let path = directory.join(format!("{key:016x}"));
            let load = |file| Self::load(file, Some(&path), length, key);
            if let Ok(cached) = open_entry(&path).and_then(load) {
                return Ok(cached);
            }
            evict_to_budget(directory, budget.saturating_sub(length));
            if let Ok(temporary) = create_temporary_entry(directory) {
                write(temporary.as_file())?;
                // No sync is needed: the checksums reveal what a power failure loses.
                let file = temporary.persist(&path).map_err(|failure| failure.error);
                return Ok(file.and_then(load).map_err(ResourceError::CacheWrite)?);
            }
        }
        let file = tempfile::tempfile().map_err(ResourceError::CacheWrite)?;
        write(&file)?;
        Ok(Self::load(file, None, length, key).map_err(ResourceError::CacheWrite)?)
    }

    fn load(file: File, path: Option<&Path>, length: u64, key: u64) -> io::Result<Self> {
        let chunk_count = length.div_ceil(CHUNK_SIZE);
        if file.metadata()?.len() != length + chunk_count * CHECKSUM_SIZE {
            return Err(io::ErrorKind::InvalidData.into());
        }
        let mut checksums = vec![[0; _]; chunk_count as usize];
        read_exact_at(&file, checksums.as_flattened_mut(), length)?;
        let is_chunk_verified = checksums.iter().map(|_| AtomicBool::new(false)).collect();
        Ok(Self { file, path: path.map(Path::to_owned), length, key, checksums, is_chunk_verified })
    }

    /// Fills `bytes` with the data at `offset`.
    ///
    /// # Errors
    ///
    /// [`ResourceError::Truncated`] if the range ends after the data.
    /// [`ResourceError::CacheCorrupt`] if the data cannot be read or does not match its checksums;
    /// the file is then deleted, so that [`open_or_create`](Self::open_or_create) rebuilds it.
    pub fn read_exact_at(&self, bytes: &mut [u8], offset: u64) -> Result<()> {
        let end = offset.saturating_add(bytes.len() as u64);
        if end > self.length {
            return Err(ResourceError::Truncated);
        }
        let mut chunks = offset / CHUNK_SIZE..end.div_ceil(CHUNK_SIZE);
        if chunks.all(|index| self.verify_chunk(index))
            && read_exact_at(&self.file, bytes, offset).is_ok()
        {
            return Ok(());
        }
        self.path.as_deref().into_iter().for_each(remove_entry);
        Err(ResourceError::CacheCorrupt)
    }

    fn verify_chunk(&self, index: u64) -> bool {
        let is_verified = &self.is_chunk_verified[index as usize];
        if is_verified.load(Ordering::Relaxed) {
            return true;
        }
        let (mut buffer, start) = ([0; CHUNK_SIZE as usize], index * CHUNK_SIZE);
        let chunk = &mut buffer[..CHUNK_SIZE.min(self.length - start) as usize];
        let is_valid = read_exact_at(&self.file, chunk, start).is_ok()
            && compute_checksum(chunk, self.key) == self.checksums[index as usize];
        is_verified.store(is_valid, Ordering::Relaxed);
        is_valid
    }
}

impl CacheFileWriter<'_> {
    /// Writes `bytes` at `offset`.
    ///
    /// # Errors
    ///
    /// [`ResourceError::CacheWrite`], for example if the disk is full.
    pub fn write_all_at(self, bytes: &[u8], offset: u64) -> Result<()> {
        write_all_at(self.0, bytes, offset).map_err(ResourceError::CacheWrite)
    }

    /// Fills `bytes` with what has been written at `offset`.
    ///
    /// # Errors
    ///
    /// If the range ends after the last byte written, or the disk fails.
    pub fn read_exact_at(self, bytes: &mut [u8], offset: u64) -> Result<()> {
        Ok(read_exact_at(self.0, bytes, offset)?)
    }
}

/// `key` seeds the checksum, so that a valid file under another file's name does not match.
fn compute_checksum(chunk: &[u8], key: u64) -> [u8; CHECKSUM_SIZE as usize] {
    let mut hasher = crc32fast::Hasher::new_with_initial((key ^ key >> 32) as u32);
    hasher.update(chunk);
    hasher.finalize().to_le_bytes()
}

fn append_checksums(file: &File, length: u64, key: u64) -> io::Result<()> {
    const READ_SIZE: u64 = CHUNK_SIZE * CHUNKS_PER_READ;
    file.set_len(length)?;
    let (mut buffer, mut checksums) = (vec![0; READ_SIZE as usize], Vec::new());
    for start in (0..length).step_by(READ_SIZE as usize) {
        let bytes = &mut buffer[..READ_SIZE.min(length - start) as usize];
        read_exact_at(file, bytes, start)?;
        let chunks = bytes.chunks(CHUNK_SIZE as usize);
        checksums.extend(chunks.flat_map(|chunk| compute_checksum(chunk, key)));
    }
    write_all_at(file, &checksums, length)
}
