use std::{
    collections::{BTreeMap, BTreeSet},
    ops::Range,
};

pub(super) const CAPACITY_MESSAGE: &str = "a collection holds at most 4 billion vertices";

/// A contiguous range of items in an [`Arena`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Block {
    pub(super) start: u32,
    pub(super) len: u32,
}

impl Block {
    #[inline]
    pub(super) fn range(self) -> Range<usize> {
        self.start as usize..(self.start + self.len) as usize
    }

    pub(super) fn span(self) -> Range<u32> {
        self.start..self.start + self.len
    }

    /// Returns the block relative to index `first`, or an empty block if it starts before `first`.
    #[inline]
    pub(super) fn relative_to(self, first: u32) -> Self {
        self.start.checked_sub(first).map_or_else(Self::default, |start| Self { start, ..self })
    }

    /// Splits off and returns the first `len` items.
    pub(super) fn take(&mut self, len: usize) -> Self {
        let front = Self { start: self.start, len: len as u32 };
        *self = Self { start: self.start + front.len, len: self.len - front.len };
        front
    }
}

/// A flat array whose blocks never move. Freed blocks merge, and are reused by best fit.
#[derive(Clone, Debug, Default)]
pub(super) struct Arena<T> {
    pub(super) items: Vec<T>,
    /// The length of each free block, keyed by its start.
    gaps: BTreeMap<u32, u32>,
    /// The free blocks as `(length, start)`, for best-fit search.
    by_length: BTreeSet<(u32, u32)>,
}

impl<T: Clone + Default> Arena<T> {
    pub(super) fn allocate(&mut self, len: usize) -> Block {
        if len == 0 {
            return Block::default();
        }
        let required_len = u32::try_from(len).unwrap_or(u32::MAX);
        let Some(&(gap_len, start)) = self.by_length.range((required_len, 0)..).next() else {
            let start = self.items.len();
            assert!(start + len <= u32::MAX as usize, "{CAPACITY_MESSAGE}");
            match start {
                // The first allocation uses zeroed pages, which the system commits lazily.
                0 => self.items = vec![T::default(); len],
                _ => self.items.resize(start + len, T::default()),
            }
            return Block { start: start as u32, len: required_len };
        };
        let mut gap = Block { start, len: gap_len };
        self.remove_gap(gap);
        let block = gap.take(len);
        self.insert_gap(gap);
        block
    }

    pub(super) fn free(&mut self, mut block: Block) {
        if block.len == 0 {
            return;
        }
        let before = self.gaps.range(..block.start).next_back();
        if let Some((&start, &len)) = before.filter(|&(start, len)| start + len == block.start) {
            self.remove_gap(Block { start, len });
            block = Block { start, len: len + block.len };
        }
        let end = block.start + block.len;
        if let Some(&len) = self.gaps.get(&end) {
            self.remove_gap(Block { start: end, len });
            block.len += len;
        }
        match block.range().end == self.items.len() {
            true => self.items.truncate(block.start as usize),
            false => self.insert_gap(block),
        }
    }

    /// Returns `block` if its length is `len`, and otherwise a new block. The contents are
    /// unspecified.
    pub(super) fn reallocate(&mut self, block: Block, len: usize) -> Block {
        if block.len as usize == len {
            return block;
        }
        self.free(block);
        self.allocate(len)
    }

    fn insert_gap(&mut self, Block { start, len }: Block) {
        if len > 0 {
            self.gaps.insert(start, len);
            self.by_length.insert((len, start));
        }
    }

    fn remove_gap(&mut self, Block { start, len }: Block) {
        self.gaps.remove(&start);
        self.by_length.remove(&(len, start));
    }
}
