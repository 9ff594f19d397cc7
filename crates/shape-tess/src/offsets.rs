//! Offsets that partition a flat array. They are relative to their first entry, and an empty list
//! denotes a single range.

use std::ops::Range;

use crate::ShapeError;

pub(crate) const MAX_VERTEX_COUNT: usize = i32::MAX as usize;

/// Returns the ranges that `offsets` delimit in an array of length `item_count`.
pub(crate) fn ranges(
    offsets: &[u32],
    item_count: usize,
) -> impl Iterator<Item = Range<usize>> + Clone {
    (0..offsets.len().checked_sub(1).unwrap_or(1))
        .map(move |index| range(offsets, item_count, index))
}

pub(crate) fn range(offsets: &[u32], item_count: usize, index: usize) -> Range<usize> {
    match offsets.first() {
        Some(base) => (offsets[index] - base) as usize..(offsets[index + 1] - base) as usize,
        None => 0..item_count,
    }
}

pub(crate) fn check_offsets(
    name: &'static str,
    offsets: &[u32],
    item_count: usize,
) -> Result<(), ShapeError> {
    match (offsets.first(), offsets.last()) {
        _ if item_count > MAX_VERTEX_COUNT => Err(ShapeError::TooManyVertices),
        (Some(first), Some(last))
            if !offsets.is_sorted() || (last - first) as usize != item_count =>
        {
            Err(ShapeError::Offsets { name, items: item_count })
        }
        _ => Ok(()),
    }
}
