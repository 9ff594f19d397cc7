//! Styled shapes in flat arrays, and the edits to them.

mod arena;
mod borders;
mod bulk;
mod changes;
mod detach;
mod index;
mod query;
mod record;
mod storage;
mod styles;

use std::hash::{BuildHasher, RandomState};
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use borders::Borders;
pub use changes::{Change, Changes, Revision};
use changes::{ChangeLog, LogEntry};
pub use detach::DetachedShape;
use geo_math::Rect;
use index::{Entry, Index};
pub use query::{BufferRanges, ShapeSummary};
use record::{Blocks, Geometry, Record};
use rustc_hash::{FxHashMap, FxHashSet};
use slotmap::SlotMap;
pub use storage::SharedCoordinates;
use storage::{Storage, sizes};
use styles::StyleInterner;

use crate::{
    AltitudeMode, Extrusion, Shape, Style, Tessellator, mesh_cache::TessellationContext,
    offsets::MAX_VERTEX_COUNT,
};

slotmap::new_key_type! {
    /// Identifies a shape in one collection. It is not reused after the shape is removed.
    pub struct ShapeId;
}

/// Identifies the collections in which a [`ShapeId`] is meaningful: one collection and its clones.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct IdSpace(u64);

/// Styled shapes in flat arrays, with a spatial index, a mesh cache and a change log.
///
/// An edit touches only its own shape and those that share a vertex with it, so its cost does not
/// depend on the number of shapes. Shared borders stay joined at every level of detail. For an
/// `id` that is not in the collection, edits return `false`, and queries `None` or `false`.
///
/// Three states stop a shape from being drawn, and they are independent: it is
/// [removed](Self::remove), [hidden](Self::set_visible) or [being dragged](Self::set_dragged).
#[derive(Debug)]
pub struct ShapeCollection {
    records: SlotMap<ShapeId, Record>,
    id_space: IdSpace,
    /// The ids that [`detach`](Self::detach) has reserved.
    detached_ids: FxHashSet<ShapeId>,
    extrusions: FxHashMap<ShapeId, Extrusion>,
    storage: Storage,
    styles: StyleInterner,
    index: Index,
    borders: Borders,
    log: ChangeLog,
    /// The cursor of [`take_changes`](Self::take_changes).
    taken_revision: Revision,
    context: TessellationContext,
    /// The lowest and the highest z-order assigned so far.
    orders: (i64, i64),
}

/// Returns a random number, which is distinct from all others with overwhelming probability.
fn generate_unique_id() -> u64 {
    RandomState::new().hash_one(0u8)
}

impl Default for ShapeCollection {
    fn default() -> Self {
        Self::new()
    }
}

/// The clone has the same ids and shares the meshes cached so far. Its change log is new.
impl Clone for ShapeCollection {
    fn clone(&self) -> Self {
        Self {
            records: self.records.clone(),
            id_space: self.id_space,
            detached_ids: self.detached_ids.clone(),
            extrusions: self.extrusions.clone(),
            storage: self.storage.clone(),
            styles: self.styles.clone(),
            index: self.index.clone(),
            borders: self.borders.clone(),
            log: ChangeLog::new(),
            taken_revision: Revision::default(),
            context: TessellationContext {
                tessellator: self.context.tessellator,
                ..TessellationContext::default()
            },
            orders: self.orders,
        }
    }
}

impl ShapeCollection {
    /// Creates an empty collection.
    pub fn new() -> Self {
        Self {
            records: SlotMap::default(),
            id_space: IdSpace(generate_unique_id()),
            detached_ids: FxHashSet::default(),
            extrusions: FxHashMap::default(),
            storage: Storage::default(),
            styles: StyleInterner::default(),
            index: Index::default(),
            borders: Borders::default(),
            log: ChangeLog::new(),
            taken_revision: Revision::default(),
            context: TessellationContext::default(),
            orders: (0, 0),
        }
    }

    /// Creates an empty collection in which [`insert_all`](Self::insert_all) does not copy
    /// coordinates that lie in `shared`. `shared` must always dereference to the same array.
    pub fn over(shared: SharedCoordinates) -> Self {
        let fits = (*shared).as_ref().len() <= MAX_VERTEX_COUNT;
        Self { storage: Storage::with_shared(fits.then_some(shared)), ..Self::new() }
    }

    /// Adds a shape above all others.
    ///
    /// # Panics
    ///
    /// If the collection would hold over 4 billion vertices.
    pub fn insert(&mut self, shape: &Shape, style: &Style) -> ShapeId {
        let geometry = self.store_geometry(shape, Blocks::default());
        let coordinates = geometry.blocks.coordinates.span();
        let record = Record::new(geometry, self.styles.acquire(style), self.allocate_order());
        let id = self.records.insert(record);
        self.reindex_and_log(id, None, coordinates);
        self.join_borders(id, Vec::new());
        id
    }

    /// Replaces a shape's geometry. Its style and z-order are unchanged.
    ///
    /// # Panics
    ///
    /// If the collection would hold over 4 billion vertices.
    pub fn replace(&mut self, id: ShapeId, shape: &Shape) -> bool {
        let Some(record) = self.records.get(id) else { return false };
        let (old_bounds, blocks) = (record.drawn_bounds(), record.geometry.blocks);
        let old_keys = self.release_borders(id);
        let geometry = self.store_geometry(shape, blocks);
        let coordinates = geometry.blocks.coordinates.span();
        self.records[id].geometry = geometry;
        self.reindex_and_log(id, old_bounds, coordinates);
        self.join_borders(id, old_keys);
        true
    }

    /// Replaces a shape's style. Its cached meshes stay valid.
    pub fn restyle(&mut self, id: ShapeId, style: &Style) -> bool {
        let Some(record) = self.records.get_mut(id) else { return false };
        let old_style = std::mem::replace(&mut record.style, self.styles.acquire(style));
        self.styles.release(old_style);
        if old_style != record.style {
            self.log_appearance_change(id);
        }
        true
    }

    /// Sets or clears a shape's extrusion.
    pub fn set_extrusion(&mut self, id: ShapeId, extrusion: Option<Extrusion>) -> bool {
        if !self.records.contains_key(id) {
            return false;
        }
        let old_extrusion = match extrusion {
            Some(extrusion) => self.extrusions.insert(id, extrusion),
            None => self.extrusions.remove(&id),
        };
        if old_extrusion != extrusion {
            self.log_appearance_change(id);
        }
        true
    }

    /// Shows or hides a shape. A hidden shape stays in the collection, with its cached meshes.
    pub fn set_visible(&mut self, id: ShapeId, visible: bool) -> bool {
        self.set_indexed_field(id, visible, |record| &mut record.visible)
    }

    /// Marks a shape as being dragged, or clears the mark. A dragged shape is not drawn, because an
    /// editor draws a preview instead. Its geometry and its visibility are unchanged.
    pub fn set_dragged(&mut self, id: ShapeId, is_dragged: bool) -> bool {
        self.set_indexed_field(id, is_dragged, |record| &mut record.is_dragged)
    }

    /// Sets whether a shape is drawn with its style's highlight.
    pub fn set_highlighted(&mut self, id: ShapeId, highlighted: bool) -> bool {
        let Some(record) = self.records.get_mut(id) else { return false };
        if std::mem::replace(&mut record.highlighted, highlighted) != highlighted {
            self.log_appearance_change(id);
        }
        true
    }

    /// Sets a shape's z-order. A higher order is drawn on top; insertion assigns 1, 2, 3 and so on.
    pub fn set_order(&mut self, id: ShapeId, order: i64) -> bool {
        self.orders = (self.orders.0.min(order), self.orders.1.max(order));
        self.set_indexed_field(id, order, |record| &mut record.order)
    }

    /// Moves a shape above all others.
    pub fn bring_to_front(&mut self, id: ShapeId) -> bool {
        self.set_order(id, self.orders.1.saturating_add(1))
    }

    /// Moves a shape below all others.
    pub fn send_to_back(&mut self, id: ShapeId) -> bool {
        self.set_order(id, self.orders.0.saturating_sub(1))
    }

    /// Removes a shape. Its storage is reused.
    pub fn remove(&mut self, id: ShapeId) -> bool {
        self.remove_with(id, SlotMap::remove).is_some()
    }

    /// Selects the tessellator. Changing it clears the mesh cache.
    pub fn set_tessellator(&mut self, tessellator: Tessellator) {
        if std::mem::replace(&mut self.context.tessellator, tessellator) != tessellator {
            self.release_triangles();
            self.log = ChangeLog::new();
        }
    }

    /// Clears the cache of meshes and outlines per level of detail. They are rebuilt on demand.
    pub fn release_triangles(&mut self) {
        let mesh_cache =
            self.records.values_mut().filter_map(|record| record.geometry.mesh_cache.get_mut());
        mesh_cache.for_each(|mesh_cache| mesh_cache.clear());
    }

    /// Returns the shapes that have an altitude mode or an extrusion, in arbitrary order. It visits
    /// every shape.
    pub fn elevated_ids(&self) -> impl Iterator<Item = ShapeId> {
        let is_clamped = |record: &Record| record.geometry.altitude == AltitudeMode::OnGround;
        let unclamped = self.records.iter().filter(move |(_, record)| !is_clamped(record));
        let extruded = self.extrusions.keys().filter(move |&&id| is_clamped(&self.records[id]));
        unclamped.map(|(id, _)| id).chain(extruded.copied())
    }

    /// Returns the value that this collection shares with its clones, and with no other collection.
    pub fn id_space(&self) -> IdSpace {
        self.id_space
    }

    /// Returns a cursor at the end of the change log. It changes with every edit.
    pub fn revision(&self) -> Revision {
        self.log.revision()
    }

    /// Returns the net changes since `revision`. The log holds the last 32,768 edits; for an older
    /// revision, or one from another collection, [`Changes::everything`] is set.
    pub fn changes_since(&self, revision: Revision) -> Changes {
        self.log.changes_since(revision)
    }

    /// Returns the changes since the previous call, or everything on the first call. It advances a
    /// cursor of the collection's own, and does not affect [`changes_since`](Self::changes_since).
    pub fn take_changes(&mut self) -> Changes {
        let previous = std::mem::replace(&mut self.taken_revision, self.log.revision());
        self.changes_since(previous)
    }

    fn allocate_order(&mut self) -> i64 {
        self.orders.1 = self.orders.1.saturating_add(1);
        self.orders.1
    }

    /// Copies `shape` into the flat arrays, reusing `old_blocks` where it fits.
    fn store_geometry(&mut self, shape: &Shape, old_blocks: Blocks) -> Geometry {
        let view = shape.view();
        let blocks = self.storage.reallocate(old_blocks, sizes(self.storage.shared(), &view));
        let geometry = self.storage.reservation(blocks).store(&view);
        self.context
            .triangulations
            .fetch_add(u64::from(geometry.simple_triangle_count > 0), Relaxed);
        geometry
    }

    /// Takes a record out of the slot map with `take_record`, and frees all that it refers to.
    fn remove_with(
        &mut self,
        id: ShapeId,
        take_record: impl FnOnce(&mut SlotMap<ShapeId, Record>, ShapeId) -> Option<Record>,
    ) -> Option<Record> {
        let old_keys = self.records.contains_key(id).then(|| self.release_borders(id))?;
        self.remove_from_index(id);
        let record = take_record(&mut self.records, id)?;
        let old_bounds = record.drawn_bounds();
        self.log.push(LogEntry { id, old_bounds, new_bounds: None, coordinates: 0..0 });
        self.extrusions.remove(&id);
        self.storage.free(record.geometry.blocks);
        self.styles.release(record.style);
        self.update_pins(&old_keys);
        Some(record)
    }

    /// Sets a field of a record on which its entry in the spatial index depends.
    fn set_indexed_field<T: Copy + PartialEq>(
        &mut self,
        id: ShapeId,
        value: T,
        select_field: impl FnOnce(&mut Record) -> &mut T,
    ) -> bool {
        let Some(record) = self.records.get_mut(id) else { return false };
        let old_bounds = record.drawn_bounds();
        if std::mem::replace(select_field(record), value) != value {
            self.reindex_and_log(id, old_bounds, 0..0);
            if old_bounds.is_none() {
                self.rejoin_borders(id);
            }
        }
        true
    }

    fn log_appearance_change(&mut self, id: ShapeId) {
        let bounds = self.records[id].drawn_bounds();
        self.log.push(LogEntry { id, old_bounds: bounds, new_bounds: bounds, coordinates: 0..0 });
    }

    /// Updates the index and the log after an edit of a shape that was drawn in `old_bounds`.
    fn reindex_and_log(&mut self, id: ShapeId, old_bounds: Option<Rect>, coordinates: Range<u32>) {
        self.remove_from_index(id);
        let record = &self.records[id];
        let (new_bounds, order) = (record.drawn_bounds(), record.order);
        self.log.push(LogEntry { id, old_bounds, new_bounds, coordinates });
        if let Some(bounds) = new_bounds {
            self.index.insert(Entry { bounds, order, id }, &mut |id, slot| {
                self.records[id].index_slot = Some(slot)
            });
        }
    }

    fn remove_from_index(&mut self, id: ShapeId) {
        if let Some(slot) = self.records.get_mut(id).and_then(|record| record.index_slot.take()) {
            self.index.remove(slot, &mut |id, slot| self.records[id].index_slot = Some(slot));
        }
    }
}
