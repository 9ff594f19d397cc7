//! Finds junctions incrementally, as shapes are added and removed one at a time.
//!
//! It pins the same vertices as [`pin_junctions`](super::pin_junctions) does for a whole batch.

use std::hash::Hash;

use hashbrown::HashTable;
use rustc_hash::{FxHashMap, FxHashSet};

use super::junctions::{END, FIXED, PINNED, VERTEX, hash, visit_component_entries};
use super::{NormalizedShape, NormalizedView};

/// The vertices of one shape that may lie on a shared border.
#[derive(Clone, Copy)]
pub(crate) enum BorderVertices<'a> {
    /// The knots of a shape that has levels of detail.
    Simplified(NormalizedView<'a>),
    /// The coordinates of a shape that is never simplified.
    Fixed(&'a [[f64; 2]]),
}

/// The hash of a vertex's position.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct VertexKey(u64);

impl VertexKey {
    fn from_entry(entry: u64) -> Self {
        Self(entry & VERTEX)
    }

    /// Returns a hash whose low bits vary too, as `HashTable` requires.
    fn to_table_hash(self) -> u64 {
        self.0 ^ (self.0 >> VERTEX.trailing_zeros())
    }
}

impl<'a> BorderVertices<'a> {
    /// Returns the longitude and latitude of each vertex.
    pub(crate) fn get_points(self) -> &'a [[f64; 2]] {
        match self {
            Self::Simplified(normalized) => bytemuck::cast_slice(normalized.knots),
            Self::Fixed(points) => points,
        }
    }

    /// Appends the key of each vertex to `keys`.
    pub(crate) fn append_keys(self, keys: &mut Vec<VertexKey>) {
        keys.extend(
            self.get_points().iter().map(|&point| VertexKey::from_entry(hash(point.into()))),
        );
    }

    fn visit_entries(self, mut visit: impl FnMut(u64)) {
        match self {
            Self::Simplified(normalized) => normalized.components.iter().for_each(|component| {
                visit_component_entries(
                    &normalized.knots[component.knots.clone()],
                    |index, entry| {
                        let knot = (component.knots.start + index) as u32;
                        visit(
                            entry
                                | if normalized.pins.binary_search(&knot).is_ok() {
                                    PINNED
                                } else {
                                    0
                                },
                        );
                    },
                );
            }),
            Self::Fixed(points) => {
                points.iter().for_each(|&point| visit(hash(point.into()) & VERTEX | FIXED));
            }
        }
    }
}

/// A multimap from each vertex to the shapes that use it, each identified by an `Owner`.
#[derive(Clone, Debug, Default)]
pub(crate) struct JunctionTable<Owner> {
    uses: HashTable<(u64, Owner)>,
}

/// The changes to pins that [`JunctionTable::update_pins`] asks for.
pub(crate) struct PinUpdates<Owner> {
    /// The shapes that must be passed to [`NormalizedShape::apply_pin_updates`].
    pub(crate) owners: FxHashSet<Owner>,
    /// Whether each vertex is a junction. A vertex that is absent keeps its state.
    pub(crate) is_junction: FxHashMap<VertexKey, bool>,
}

impl<Owner: Copy + Eq + Hash> JunctionTable<Owner> {
    /// Records that `owner` uses `vertices`.
    pub(crate) fn insert(&mut self, owner: Owner, vertices: BorderVertices<'_>) {
        let get_hash = |&(entry, _): &(u64, Owner)| VertexKey::from_entry(entry).to_table_hash();
        self.uses.reserve(vertices.get_points().len(), get_hash);
        vertices.visit_entries(|entry| {
            self.uses.insert_unique(get_hash(&(entry, owner)), (entry, owner), get_hash);
        });
    }

    /// Removes what [`insert`](Self::insert) recorded for the same arguments.
    pub(crate) fn remove(&mut self, owner: Owner, vertices: BorderVertices<'_>) {
        vertices.visit_entries(|entry| {
            let key = VertexKey::from_entry(entry);
            let is_match =
                |other: &(u64, Owner)| (VertexKey::from_entry(other.0), other.1) == (key, owner);
            if let Ok(found) = self.uses.find_entry(key.to_table_hash(), is_match) {
                found.remove();
            }
        });
    }

    /// Decides for each of `keys` whether it is a junction, and returns the pins that must change.
    /// Every shape that uses one of these vertices must have been inserted.
    pub(crate) fn update_pins(&mut self, keys: &[VertexKey]) -> PinUpdates<Owner> {
        /// A vertex with more uses than this is decided only once, however often `keys` repeats it.
        const MAX_REPEATED_USE_COUNT: usize = 8;
        let mut updates =
            PinUpdates { owners: FxHashSet::default(), is_junction: FxHashMap::default() };
        let mut uses = Vec::new();
        for &key in keys {
            if updates.is_junction.contains_key(&key) {
                continue;
            }
            let has_key = |entry: u64| VertexKey::from_entry(entry) == key;
            uses.clear();
            uses.extend(
                self.uses
                    .iter_hash(key.to_table_hash())
                    .map(|found| found.0)
                    .filter(|&entry| has_key(entry)),
            );
            let is_junction = uses.iter().any(|entry| (entry ^ uses[0]) & !PINNED != 0);
            // The ends of a component and the vertices of a fixed shape are kept without a pin.
            let is_outdated =
                |entry: u64| entry & (END | FIXED) == 0 && (entry & PINNED != 0) != is_junction;
            if uses.len() <= MAX_REPEATED_USE_COUNT && !uses.iter().copied().any(is_outdated) {
                continue;
            }
            updates.is_junction.insert(key, is_junction);
            for (entry, owner) in self.uses.iter_hash_mut(key.to_table_hash()) {
                if has_key(*entry) && is_outdated(*entry) {
                    *entry ^= PINNED;
                    updates.owners.insert(*owner);
                }
            }
        }
        updates
    }
}

impl NormalizedShape {
    /// Pins or unpins each knot that is in `is_junction`. `coordinates` are those of the source
    /// shape. Returns `true` if any pin changed.
    pub(crate) fn apply_pin_updates(
        &mut self,
        coordinates: &[[f64; 2]],
        is_junction: &FxHashMap<VertexKey, bool>,
    ) -> bool {
        let view = self.view_with(coordinates);
        let (mut pins, mut old_pins) = (view.find_cut_ends(), self.pins.iter().peekable());
        for (&point, knot) in view.knots.iter().zip(0u32..) {
            let was_pinned = old_pins.next_if_eq(&&knot).is_some();
            let update = is_junction.get(&VertexKey::from_entry(hash(point)));
            pins.extend(update.copied().unwrap_or(was_pinned).then_some(knot));
        }
        pins.sort_unstable();
        pins.dedup();
        let has_changed = pins != self.pins;
        if has_changed {
            (self.pins, self.splits) = (pins, Default::default());
        }
        has_changed
    }
}
