//! A bounds-checked cursor over binary data.

use crate::error::{Result, VectorError};

#[derive(Clone, Copy)]
pub(crate) struct ByteCursor<'a>(pub(crate) &'a [u8]);

impl<'a> ByteCursor<'a> {
    #[inline]
    pub(crate) fn take(&mut self, length: usize) -> Result<&'a [u8]> {
        self.0.split_off(..length).ok_or_else(VectorError::truncated)
    }

    #[inline]
    pub(crate) fn read_array<const N: usize>(&mut self) -> Result<[u8; N]> {
        Ok(self.read_arrays(1)?[0])
    }

    #[inline]
    pub(crate) fn read_arrays<const N: usize>(&mut self, count: usize) -> Result<&'a [[u8; N]]> {
        Ok(self.take(count.saturating_mul(N))?.as_chunks().0)
    }

    /// Reads a little-endian `u32` as a count.
    #[inline]
    pub(crate) fn read_count(&mut self) -> Result<usize> {
        Ok(u32::from_le_bytes(self.read_array()?) as usize)
    }
}

/// Decodes two little-endian `f64` coordinates.
#[inline]
pub(crate) fn decode_position(bytes: &[u8; 16]) -> [f64; 2] {
    bytemuck::cast::<_, [[u8; 8]; 2]>(*bytes).map(f64::from_le_bytes)
}
