//! Assigns IDs for a GPU pick pass, and maps the rendered ID buffer back to items.

use std::collections::HashMap;
use std::hash::Hash;

use geo_math::glam::DVec2;

/// A table of items by pick ID. IDs start at 1, because 0 is the background.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct IdTable<T> {
    items: Vec<T>,
}

/// A rendered ID buffer with its table: the topmost item at each pixel of a rectangle.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct IdImage<T> {
    table: IdTable<T>,
    corner: [u32; 2],
    width: u32,
    ids: Vec<u32>,
}

impl<T> Default for IdTable<T> {
    fn default() -> Self {
        Self { items: Vec::new() }
    }
}

impl<T: Copy> IdTable<T> {
    /// Returns a new ID for `item`. An item may have several IDs.
    pub fn add(&mut self, item: T) -> u32 {
        self.items.push(item);
        self.items.len() as u32
    }

    /// Returns the ID that the next call to [`add`](Self::add) will return.
    pub fn next_id(&self) -> u32 {
        self.items.len() as u32 + 1
    }

    /// Combines the table with the buffer `ids`, which has rows of `width` pixels and starts at
    /// pixel `corner` of the full image.
    pub fn resolve(self, corner: [u32; 2], width: u32, ids: Vec<u32>) -> IdImage<T> {
        IdImage { table: self, corner, width, ids }
    }

    fn get(&self, id: u32) -> Option<T> {
        self.items.get(id.checked_sub(1)? as usize).copied()
    }
}

impl<T: Copy + Eq + Hash> IdImage<T> {
    /// Returns the item at `pixel` of the full image, or `None` for the background or a pixel
    /// outside the buffer.
    pub fn get(&self, pixel: DVec2) -> Option<T> {
        let offset = pixel - DVec2::from(self.corner.map(f64::from));
        (offset.min_element() >= 0.0 && offset.x < self.width.into()).then_some(())?;
        let row = (offset.y as usize).checked_mul(self.width as usize)?;
        self.table.get(*self.ids.get(row.checked_add(offset.x as usize)?)?)
    }

    /// Returns each visible item once, in descending order of pixel count.
    pub fn hits(&self) -> Vec<T> {
        let mut pixel_counts = HashMap::new();
        for run in self.ids.chunk_by(|a, b| a == b) {
            if let Some(item) = self.table.get(run[0]) {
                pixel_counts.entry(item).or_insert((0, run[0])).0 += run.len();
            }
        }
        let mut counted = Vec::from_iter(pixel_counts);
        counted.sort_unstable_by_key(|&(_, count)| std::cmp::Reverse(count));
        counted.into_iter().map(|(item, _)| item).collect()
    }
}
