use std::{
    borrow::Borrow,
    collections::{BTreeMap, btree_map::Entry},
    hash::BuildHasher,
};

use geo_math::Meters;
use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use crate::Style;

/// The number of styles that are looked up in one batch.
const BATCH_SIZE: usize = 64;
/// The number of styles from which the final count is estimated, to avoid reallocations.
const SAMPLE_SIZE: usize = 64 * BATCH_SIZE;

/// Interned styles with reference counts.
#[derive(Clone, Debug, Default)]
pub(super) struct StyleInterner {
    pub(super) all: Vec<Style>,
    reference_counts: Vec<u32>,
    free_indices: Vec<u32>,
    /// The indices of the styles in use.
    by_hash: HashTable<u32>,
    /// The number of styles with each extent, in pixels and in metres. Keys are the bits of
    /// positive floats, which have the same order.
    extents: [BTreeMap<u64, u32>; 2],
}

fn extents(style: &Style) -> [u64; 2] {
    let (normal, highlighted) =
        (style.stroke_extent(), style.highlight.as_deref().unwrap_or(style).stroke_extent());
    [normal.0.max(highlighted.0), normal.1.0.max(highlighted.1.0)].map(f64::to_bits)
}

fn hash_at(all: &[Style], index: u32) -> u64 {
    FxBuildHasher.hash_one(&all[index as usize])
}

impl StyleInterner {
    pub(super) fn acquire(&mut self, style: &Style) -> u32 {
        self.acquire_hashed(style, FxBuildHasher.hash_one(style))
    }

    /// Acquires `count` styles and returns their indices.
    pub(super) fn acquire_all<S: Borrow<Style>>(
        &mut self,
        count: usize,
        style: &dyn Fn(usize) -> S,
    ) -> Vec<u32> {
        let (mut indices, mut batch, initial_count) =
            (Vec::with_capacity(count), Vec::new(), self.all.len());
        while indices.len() < count {
            if indices.len() == SAMPLE_SIZE {
                self.reserve((self.all.len() - initial_count) * count / SAMPLE_SIZE);
            }
            batch.extend((indices.len()..count).take(BATCH_SIZE).map(|index| {
                let style = style(index);
                (FxBuildHasher.hash_one(style.borrow()), style, None)
            }));
            // A separate short loop lets the cache misses of the lookups overlap.
            batch
                .iter_mut()
                .for_each(|(hash, style, found)| *found = self.find((*style).borrow(), *hash));
            indices.extend(batch.drain(..).map(|(hash, style, found)| match found {
                Some(index) => self.add_reference(index),
                None => self.acquire_hashed(style.borrow(), hash),
            }));
        }
        indices
    }

    fn find(&self, style: &Style, hash: u64) -> Option<u32> {
        self.by_hash.find(hash, |&index| self.all[index as usize] == *style).copied()
    }

    fn acquire_hashed(&mut self, style: &Style, hash: u64) -> u32 {
        if let Some(index) = self.find(style, hash) {
            return self.add_reference(index);
        }
        let all = &self.all;
        let index = self.free_indices.pop().unwrap_or(all.len() as u32);
        self.by_hash.insert_unique(hash, index, |&index| hash_at(all, index));
        match self.all.get_mut(index as usize) {
            Some(slot) => *slot = style.clone(),
            None => {
                self.all.push(style.clone());
                self.reference_counts.push(0);
            }
        }
        for (counts, reach) in self.extents.iter_mut().zip(extents(style)) {
            *counts.entry(reach).or_default() += 1;
        }
        self.add_reference(index)
    }

    fn reserve(&mut self, additional: usize) {
        self.all.reserve(additional);
        self.by_hash.reserve(additional, |&index| hash_at(&self.all, index));
    }

    fn add_reference(&mut self, index: u32) -> u32 {
        self.reference_counts[index as usize] += 1;
        index
    }

    pub(super) fn release(&mut self, index: u32) {
        self.reference_counts[index as usize] -= 1;
        if self.reference_counts[index as usize] > 0 {
            return;
        }
        let style = std::mem::take(&mut self.all[index as usize]);
        self.free_indices.push(index);
        let hash = FxBuildHasher.hash_one(&style);
        if let Ok(entry) = self.by_hash.find_entry(hash, |&other| other == index) {
            entry.remove();
        }
        for (counts, reach) in self.extents.iter_mut().zip(extents(&style)) {
            if let Entry::Occupied(count) = counts.entry(reach).and_modify(|count| *count -= 1)
                && *count.get() == 0
            {
                count.remove();
            }
        }
    }

    pub(super) fn reach(&self) -> (f64, Meters) {
        let largest = |counts: &BTreeMap<u64, u32>| {
            counts.keys().next_back().map_or(0.0, |&bits| f64::from_bits(bits))
        };
        (largest(&self.extents[0]), Meters(largest(&self.extents[1])))
    }
}
