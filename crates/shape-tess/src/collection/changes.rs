//! The change log of a collection, which any number of readers follow with a cursor each.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use geo_math::{Rect, Sector};
use rustc_hash::FxHashMap;

use super::{ShapeId, generate_unique_id};

/// Capacity of the log. A reader that falls further behind is faster if it starts from scratch.
const MAX_ENTRY_COUNT: usize = 1 << 15;

/// A cursor into a collection's change log, from
/// [`ShapeCollection::revision`](crate::ShapeCollection::revision).
///
/// The default value belongs to no collection, so everything has changed since it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Revision {
    log_id: u64,
    position: u64,
}

/// The net change to one shape between two revisions.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Change {
    /// The shape, which may have been removed since.
    pub id: ShapeId,
    /// The shape's bounds at the earlier revision; `None` if it was not drawn.
    pub old: Option<Sector>,
    /// The shape's current bounds; `None` if it is not drawn.
    pub new: Option<Sector>,
}

/// The changes to a collection between two revisions.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Changes {
    /// `true` if the log does not reach back to the earlier revision. The lists are then empty, and
    /// every shape must be treated as changed.
    pub everything: bool,
    /// One entry for each shape that was inserted, edited or removed.
    pub shapes: Vec<Change>,
    /// The ranges of [`coordinates`](crate::ShapeCollection::coordinates) that hold new geometry.
    pub coordinates: Vec<Range<u32>>,
}

impl Changes {
    /// Returns `true` if nothing changed.
    pub fn is_empty(&self) -> bool {
        !self.everything && self.shapes.is_empty()
    }

    fn add_coordinates(&mut self, range: &Range<u32>) {
        match self.coordinates.last_mut() {
            _ if range.is_empty() => {}
            Some(last) if (last.start..=last.end).contains(&range.start) => {
                last.end = last.end.max(range.end);
            }
            _ => self.coordinates.push(range.clone()),
        }
    }
}

/// One edit of one shape.
#[derive(Debug)]
pub(super) struct LogEntry {
    pub(super) id: ShapeId,
    pub(super) old_bounds: Option<Rect>,
    pub(super) new_bounds: Option<Rect>,
    /// Empty unless the edit stored geometry.
    pub(super) coordinates: Range<u32>,
}

/// A ring buffer of the most recent edits.
#[derive(Debug)]
pub(super) struct ChangeLog {
    end: Revision,
    entries: VecDeque<LogEntry>,
    /// Whether a cursor may point into `entries`. Until then no entry is stored.
    has_readers: AtomicBool,
}

impl ChangeLog {
    pub(super) fn new() -> Self {
        Self {
            end: Revision { log_id: generate_unique_id(), position: 0 },
            entries: VecDeque::new(),
            has_readers: AtomicBool::new(false),
        }
    }

    pub(super) fn revision(&self) -> Revision {
        self.has_readers.store(true, Relaxed);
        self.end
    }

    /// Invalidates all cursors if `entry_count` more entries would overflow the log.
    pub(super) fn reserve(&mut self, entry_count: usize) {
        if entry_count > MAX_ENTRY_COUNT {
            *self = Self::new();
        }
    }

    #[inline]
    pub(super) fn push(&mut self, entry: LogEntry) {
        if *self.has_readers.get_mut() {
            if self.entries.len() == MAX_ENTRY_COUNT {
                self.entries.pop_front();
            }
            self.entries.push_back(entry);
            self.end.position += 1;
        }
    }

    pub(super) fn changes_since(&self, revision: Revision) -> Changes {
        let entry_count = self.end.position.wrapping_sub(revision.position);
        if revision.log_id != self.end.log_id || entry_count > self.entries.len() as u64 {
            return Changes { everything: true, ..Changes::default() };
        }
        let (mut changes, mut indices) = (Changes::default(), FxHashMap::default());
        for entry in self.entries.range(self.entries.len() - entry_count as usize..) {
            let index = *indices.entry(entry.id).or_insert_with(|| {
                let old = entry.old_bounds.map(Sector::from);
                changes.shapes.push(Change { id: entry.id, old, new: None });
                changes.shapes.len() - 1
            });
            changes.shapes[index].new = entry.new_bounds.map(Sector::from);
            changes.add_coordinates(&entry.coordinates);
        }
        changes
    }
}
