//! Bounded gzip decompression.

use std::io::Read;

use crate::error::{ResourceError, Result};

/// The size in bytes of the largest tile, response or decompressed file that is held in memory.
pub const MAX_BUFFER_SIZE: u64 = 256 << 20;

pub(crate) const GZIP_SIGNATURE: &[u8] = &[0x1f, 0x8b, 8];

/// Decompresses `bytes` if they are gzip data, and otherwise returns them unchanged.
///
/// # Errors
///
/// If the gzip data is corrupt, or decompresses to more than [`MAX_BUFFER_SIZE`] bytes.
pub fn decompress_gzip(bytes: Vec<u8>) -> Result<Vec<u8>> {
    if !bytes.starts_with(GZIP_SIGNATURE) {
        return Ok(bytes);
    }
    let mut decompressed = Vec::new();
    let length = flate2::bufread::MultiGzDecoder::new(&bytes[..])
        .take(MAX_BUFFER_SIZE + 1)
        .read_to_end(&mut decompressed)
        .map_err(|error| ResourceError::Malformed(format!("corrupt gzip data: {error}")))?;
    if length as u64 > MAX_BUFFER_SIZE {
        return Err(ResourceError::unsupported("more than 256 MB in gzip", "decompress it first"));
    }
    Ok(decompressed)
}
