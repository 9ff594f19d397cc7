//! The download cache.
//!
//! An entry is a line of JSON, the body, and a CRC-32 of both. Its name is a digest, so no secret
//! in a URL reaches the disk. A failure of the cache only costs time, so its errors are ignored.

use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use super::response::Response;
use crate::cache_directory::{create_temporary_entry, evict_to_budget, open_entry, remove_entry};
use crate::sync::lock;

pub(super) struct DiskCache {
    directory: PathBuf,
    budget: u64,
    /// The number of bytes that may be written before the directory is measured again.
    available_bytes: Mutex<u64>,
}

impl DiskCache {
    pub(super) fn new(directory: PathBuf, budget: u64) -> Self {
        Self { directory, budget, available_bytes: Mutex::new(0) }
    }

    pub(super) fn get_entry_path(&self, key: &str) -> PathBuf {
        let digest = ring::digest::digest(&ring::digest::SHA256, key.as_bytes());
        let digits = digest.as_ref()[..16].iter().map(|byte| format!("{byte:02x}"));
        self.directory.join(digits.collect::<String>())
    }

    /// Returns the entry at `path`, or `None` if it is missing or does not match its checksum.
    pub(super) fn read_entry(path: &Path) -> Option<Response> {
        let mut bytes = Vec::new();
        open_entry(path).ok()?.read_to_end(&mut bytes).ok()?;
        let (content, checksum) = bytes.split_last_chunk()?;
        if crc32fast::hash(content) != u32::from_le_bytes(*checksum) {
            return None;
        }
        let header_length = content.iter().position(|&byte| byte == b'\n')?;
        let mut response: Response = serde_json::from_slice(&content[..header_length]).ok()?;
        bytes.truncate(content.len());
        bytes.drain(..=header_length);
        response.body = bytes;
        Some(response)
    }

    /// Stores `response` at `path` if it may be stored, and otherwise removes the entry there.
    pub(super) fn write_entry(&self, path: &Path, response: &Response) {
        if !response.is_storable() || self.try_write_entry(path, response).is_err() {
            remove_entry(path);
        }
    }

    fn try_write_entry(&self, path: &Path, response: &Response) -> io::Result<()> {
        let header = serde_json::to_string(response)? + "\n";
        let mut hasher = crc32fast::Hasher::new();
        hasher.update(header.as_bytes());
        hasher.update(&response.body);
        let parts = [header.as_bytes(), &response.body, &hasher.finalize().to_le_bytes()];
        self.reserve(parts.iter().map(|part| part.len() as u64).sum())?;
        let mut file = create_temporary_entry(&self.directory)?;
        parts.iter().try_for_each(|part| file.write_all(part))?;
        file.persist(path)?;
        Ok(())
    }

    fn reserve(&self, byte_count: u64) -> io::Result<()> {
        // Other processes write here too, so the directory is measured after each eighth of the budget.
        let batch_size = self.budget / 8;
        let mut available_bytes = lock(&self.available_bytes);
        if byte_count > batch_size {
            return Err(io::ErrorKind::FileTooLarge.into());
        } else if byte_count > *available_bytes {
            evict_to_budget(&self.directory, self.budget - batch_size);
            *available_bytes = batch_size;
        }
        *available_bytes -= byte_count;
        Ok(())
    }
}
