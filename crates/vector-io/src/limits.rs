//! Input size limits. A file that exceeds one is rejected with [`ErrorKind::TooLarge`].

use crate::error::{ErrorKind, Result, VectorError};

/// The maximum size of one file, in bytes.
pub const MAX_FILE_BYTES: u64 = u32::MAX as u64;
/// The maximum size in bytes that compressed content or shared references may expand to.
pub const MAX_EXPANDED_BYTES: u64 = 2 << 30;
/// The maximum nesting depth of JSON, XML, geometry collections and Arrow fields.
pub const MAX_NESTING_DEPTH: usize = 128;
/// The maximum number of features in one file.
pub const MAX_FEATURES: usize = 100_000_000;
/// The maximum number of vertices in one file. Also limits its rings and parts.
pub const MAX_VERTICES: usize = 250_000_000;
/// The maximum number of distinct property names in one file.
pub const MAX_PROPERTY_NAMES: usize = 100_000;

#[inline]
pub(crate) fn check_count(count: usize, limit: usize, quantity: &str) -> Result<()> {
    if count <= limit { Ok(()) } else { Err(exceeded_error(limit as u64, quantity)) }
}

#[inline]
pub(crate) fn check_nesting(depth: usize) -> Result<()> {
    check_count(depth, MAX_NESTING_DEPTH, "levels of nesting")
}

pub(crate) fn check_expanded(bytes: u64) -> Result<()> {
    if bytes <= MAX_EXPANDED_BYTES {
        Ok(())
    } else {
        Err(exceeded_error(MAX_EXPANDED_BYTES, "bytes once expanded"))
    }
}

#[cold]
pub(crate) fn exceeded_error(limit: u64, quantity: &str) -> VectorError {
    VectorError::new(ErrorKind::TooLarge, format_args!("past the limit of {limit} {quantity}"))
}
