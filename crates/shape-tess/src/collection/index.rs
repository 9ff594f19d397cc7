//! A loose quadtree. Each box is stored in one node, chosen by its centre and size, so an edit is
//! local.

use geo_math::{Rect, glam::DVec2};

use super::ShapeId;

/// A leaf splits when it has more entries than this.
const MAX_LEAF_ENTRY_COUNT: usize = 64;
/// The half size in degrees, about a metre, at which cells stop splitting.
const MIN_HALF_SIZE: f64 = 1e-5;
/// Boxes may extend east past 180 degrees, so the root is wider than the map.
const ROOT: Cell = Cell { center: DVec2::new(76.0, 0.0), half_size: 256.0 };

#[derive(Clone, Copy, Debug)]
pub(super) struct Entry {
    pub(super) bounds: Rect,
    pub(super) order: i64,
    pub(super) id: ShapeId,
}

/// The position of an entry, which allows removal without a search.
#[derive(Clone, Copy, Debug)]
pub(super) struct IndexSlot {
    node: u32,
    slot: u32,
}

#[derive(Clone, Copy)]
struct Cell {
    center: DVec2,
    half_size: f64,
}

impl Cell {
    /// Returns the quadrant for `bounds`, or `None` if `bounds` is too large for a quadrant.
    fn find_quadrant(self, bounds: Rect) -> Option<usize> {
        let side = bounds.center().cmpge(self.center);
        (bounds.size().max_element() <= self.half_size / 2.0).then_some(side.bitmask() as usize)
    }

    fn quadrant(self, index: usize) -> Self {
        let side = DVec2::new((index & 1) as f64, (index >> 1) as f64) - 0.5;
        Self { center: self.center + side * self.half_size, half_size: self.half_size / 2.0 }
    }

    /// Returns a box that contains every entry in the subtree of a non-root cell.
    fn loose_bounds(self) -> Rect {
        Rect { min: self.center - 1.5 * self.half_size, max: self.center + 1.5 * self.half_size }
    }
}

#[derive(Clone, Debug, Default)]
struct Node {
    entries: Vec<Entry>,
    /// The index of the first of four consecutive children, or 0 in a leaf.
    children: u32,
    parent: u32,
}

#[derive(Clone, Debug)]
pub(super) struct Index {
    nodes: Vec<Node>,
    /// The first index of each pruned group of four nodes, for reuse.
    free_groups: Vec<u32>,
}

impl Default for Index {
    fn default() -> Self {
        Self { nodes: vec![Node::default()], free_groups: Vec::new() }
    }
}

impl Index {
    /// Inserts `entry`. `on_move` receives its slot, and that of each entry that a split relocates.
    pub(super) fn insert(&mut self, entry: Entry, on_move: &mut impl FnMut(ShapeId, IndexSlot)) {
        self.insert_under(0, ROOT, entry, on_move);
    }

    fn insert_under(
        &mut self,
        mut node: usize,
        mut cell: Cell,
        entry: Entry,
        on_move: &mut impl FnMut(ShapeId, IndexSlot),
    ) {
        while let children @ 1.. = self.nodes[node].children
            && let Some(quadrant) = cell.find_quadrant(entry.bounds)
        {
            (node, cell) = (children as usize + quadrant, cell.quadrant(quadrant));
        }
        let Node { entries, children, .. } = &mut self.nodes[node];
        on_move(entry.id, IndexSlot { node: node as u32, slot: entries.len() as u32 });
        entries.push(entry);
        if *children == 0 && entries.len() > MAX_LEAF_ENTRY_COUNT && cell.half_size > MIN_HALF_SIZE
        {
            let entries = self.split(node);
            entries.into_iter().for_each(|entry| self.insert_under(node, cell, entry, on_move));
        }
    }

    /// Adds children to the leaf `node`, and returns its former entries.
    fn split(&mut self, node: usize) -> Vec<Entry> {
        let first = self.free_groups.pop().map_or(self.nodes.len(), |first| first as usize);
        self.nodes.resize_with(self.nodes.len().max(first + 4), Node::default);
        self.nodes[first..first + 4].iter_mut().for_each(|child| child.parent = node as u32);
        self.nodes[node].children = first as u32;
        std::mem::take(&mut self.nodes[node].entries)
    }

    /// Inserts `entries` in the order of the sorted `keys`, in which each node's entries are
    /// contiguous.
    pub(super) fn insert_all(
        &mut self,
        keys: &MortonKeys,
        entries: &[Entry],
        on_move: &mut impl FnMut(ShapeId, IndexSlot),
    ) {
        self.distribute((0, ROOT, 0), &keys.0, entries, on_move);
    }

    fn distribute(
        &mut self,
        (node, cell, depth): (usize, Cell, u64),
        mut keys: &[MortonKey],
        entries: &[Entry],
        on_move: &mut impl FnMut(ShapeId, IndexSlot),
    ) {
        let is_leaf = keys.len() <= MAX_LEAF_ENTRY_COUNT || cell.half_size <= MIN_HALF_SIZE;
        if !is_leaf && self.nodes[node].children == 0 {
            let stored_entries = self.split(node);
            stored_entries
                .into_iter()
                .for_each(|entry| self.insert_under(node, cell, entry, on_move));
        }
        let local_count = keys.partition_point(|key| is_leaf || key.depth() == depth);
        let local_entries = keys
            .split_off(..local_count)
            .unwrap_or_default()
            .iter()
            .map(|key| entries[key.entry as usize]);
        let Node { entries: stored_entries, children, .. } = &mut self.nodes[node];
        if stored_entries.is_empty() && (*children == 0 || !is_leaf) {
            // Two separate loops let the cache misses of the gather overlap.
            stored_entries.extend(local_entries);
            stored_entries
                .iter()
                .zip(0..)
                .for_each(|(entry, slot)| on_move(entry.id, IndexSlot { node: node as u32, slot }));
        } else {
            local_entries.for_each(|entry| self.insert_under(node, cell, entry, on_move));
        }
        for quadrant in (0..4).filter(|_| !is_leaf) {
            let count = keys.partition_point(|key| key.quadrant_at(depth) == quadrant);
            let child =
                (self.nodes[node].children as usize + quadrant, cell.quadrant(quadrant), depth + 1);
            self.distribute(child, keys.split_off(..count).unwrap_or_default(), entries, on_move);
        }
    }

    pub(super) fn remove(
        &mut self,
        index_slot: IndexSlot,
        on_move: &mut impl FnMut(ShapeId, IndexSlot),
    ) {
        let entries = &mut self.nodes[index_slot.node as usize].entries;
        entries.swap_remove(index_slot.slot as usize);
        if let Some(entry) = entries.get(index_slot.slot as usize) {
            on_move(entry.id, index_slot);
        }
        // Prunes empty nodes, which moving shapes would otherwise accumulate.
        let (mut node, is_empty_leaf) =
            (index_slot.node as usize, |node: &Node| node.children == 0 && node.entries.is_empty());
        while node != 0 && is_empty_leaf(&self.nodes[node]) {
            node = self.nodes[node].parent as usize;
            let first = self.nodes[node].children;
            if self.nodes[first as usize..][..4].iter().all(is_empty_leaf) {
                self.nodes[first as usize..][..4].fill_with(Node::default);
                self.nodes[node].children = 0;
                self.free_groups.push(first);
            }
        }
    }

    /// Visits the entries that intersect `rect` shifted by 0 or ±360 degrees, until `stop` returns
    /// `true`.
    ///
    /// An entry is visited once for each matching shift. Returns `true` if the search was stopped.
    pub(super) fn search(&self, rect: Rect, stop: &mut impl FnMut(&Entry) -> bool) -> bool {
        [0.0, 360.0, -360.0]
            .into_iter()
            .any(|shift| self.search_under(0, ROOT, rect.translated(DVec2::X * shift), stop))
    }

    fn search_under(
        &self,
        node: usize,
        cell: Cell,
        rect: Rect,
        stop: &mut impl FnMut(&Entry) -> bool,
    ) -> bool {
        let Node { entries, children, .. } = &self.nodes[node];
        entries.iter().any(|entry| entry.bounds.intersects(rect) && stop(entry))
            || (*children != 0
                && (0..4).any(|index| {
                    let quadrant = cell.quadrant(index);
                    quadrant.loose_bounds().intersects(rect)
                        && self.search_under(*children as usize + index, quadrant, rect, stop)
                }))
    }
}

/// The quadtree path to the smallest cell that can store an entry.
#[derive(Clone, Copy)]
struct MortonKey {
    /// Two bits for each quadrant, from the highest bit. The lowest five bits hold the depth.
    code: u64,
    entry: u32,
}

impl MortonKey {
    /// A depth below that of the smallest cells.
    const MAX_DEPTH: i64 = 26;

    fn new(bounds: Rect, entry: u32) -> Self {
        // Powers of two scale exactly, so the exponent of this ratio is the depth.
        let size_ratio = ROOT.half_size / bounds.size().max_element().abs();
        let depth = ((size_ratio.to_bits() >> 52) as i64 - 1023).clamp(0, Self::MAX_DEPTH) as u64;
        let fraction = (bounds.center() - ROOT.center) / (2.0 * ROOT.half_size) + 0.5;
        let [x, y] =
            (fraction * 2f64.powi(32)).to_array().map(|coordinate| spread_bits(coordinate as u32));
        Self { code: (x | y << 1) & !(u64::MAX >> (2 * depth)) | depth, entry }
    }

    fn depth(self) -> u64 {
        self.code & 31
    }

    fn quadrant_at(self, depth: u64) -> usize {
        (self.code << (2 * depth) >> 62) as usize
    }
}

/// Moves bit `i` to bit `2 * i`.
fn spread_bits(bits: u32) -> u64 {
    [16, 8, 4, 2, 1]
        .iter()
        .fold(bits.into(), |bits, step| (bits | bits << step) & (u64::MAX / ((1 << step) + 1)))
}

/// The Morton keys of the entries whose bounds are not empty.
pub(super) struct MortonKeys(Vec<MortonKey>);

impl MortonKeys {
    pub(super) fn new(bounds: impl Iterator<Item = Rect>) -> Self {
        let non_empty = bounds.zip(0..).filter(|(bounds, _)| !bounds.is_empty());
        Self(non_empty.map(|(bounds, entry)| MortonKey::new(bounds, entry)).collect())
    }

    /// Sorts the keys into the tree's pre-order.
    pub(super) fn sort(&mut self) {
        self.0.sort_unstable_by_key(|key| key.code);
    }
}
