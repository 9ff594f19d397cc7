//! Follows the layers' change logs, and marks the affected parts of tiles as dirty.

use std::hash::{Hash, Hasher};

use geo_math::{Rect, Sector};
use rustc_hash::FxHashMap;
use shape_tess::{Revision, ShapeId, StrokeExtent};
use smallvec::SmallVec;
use tile_cache::Ledger;

use crate::tile_state::TileState;
use crate::{DrapeLayer, generate_revision};

/// A shape that changes again within this many frames is dynamic.
const DYNAMIC_FRAME_COUNT: u64 = 3;
/// The number of changed shapes beyond which a layer's record of them is cleared.
const MAX_TRACKED_SHAPE_COUNT: usize = 1 << 16;

#[derive(Default)]
pub(crate) struct ChangeTracker {
    /// The visible layers, bottom first.
    snapshots: Vec<LayerSnapshot>,
    frame_index: u64,
}

/// The state of a layer at the last update.
pub(crate) struct LayerSnapshot {
    key: u64,
    /// The layer's index in the slice that the last update was given.
    pub(crate) index: usize,
    pub(crate) opacity: f32,
    pub(crate) stroke_extent: StrokeExtent,
    /// Cursor into the change log of the layer's shapes.
    revision: Revision,
    /// Changes whenever `changed_shapes` is cleared.
    epoch: u64,
    /// The last frame in which a dynamic shape changed.
    last_dynamic_frame: Option<u64>,
    changed_shapes: FxHashMap<ShapeId, LastChange>,
}

#[derive(Clone, Copy)]
struct LastChange {
    frame_index: u64,
    is_dynamic: bool,
}

impl ChangeTracker {
    /// Marks in `tiles` what has changed in `layers` since the last call. Returns `true` if anything has.
    pub(crate) fn update(
        &mut self,
        layers: &[DrapeLayer<'_>],
        tiles: &mut Ledger<TileState>,
    ) -> bool {
        self.frame_index += 1;
        let frame_index = self.frame_index;
        let mut has_changed = self.update_layer_order(layers, tiles);
        let visible_layers = layers.iter().enumerate().filter(|(_, layer)| layer.opacity > 0.0);
        for (snapshot, (index, DrapeLayer { shapes, .. })) in
            self.snapshots.iter_mut().zip(visible_layers)
        {
            let changes =
                shapes.changes_since(std::mem::replace(&mut snapshot.revision, shapes.revision()));
            let extent = shapes.max_stroke_extent();
            let max_extent = std::mem::replace(&mut snapshot.stroke_extent, extent).max(extent);
            snapshot.index = index;
            if changes.everything || snapshot.changed_shapes.len() > MAX_TRACKED_SHAPE_COUNT {
                (snapshot.epoch, snapshot.changed_shapes) =
                    (generate_revision(), FxHashMap::default());
            }
            let mut dirty_rects = Vec::from_iter(changes.everything.then_some(Rect::WORLD));
            for change in &changes.shapes {
                dirty_rects
                    .extend(change.old.into_iter().chain(change.new).flat_map(Sector::rects));
                let last_change = snapshot.changed_shapes.get(&change.id);
                let is_dynamic = last_change
                    .is_some_and(|last| last.frame_index + DYNAMIC_FRAME_COUNT >= frame_index);
                snapshot.changed_shapes.insert(change.id, LastChange { frame_index, is_dynamic });
                snapshot.last_dynamic_frame =
                    is_dynamic.then_some(frame_index).or(snapshot.last_dynamic_frame);
            }
            if !dirty_rects.is_empty() {
                tiles.invalidate(&dirty_rects, (max_extent.pixels, max_extent.meters));
                has_changed = true;
            }
        }
        has_changed
    }

    /// Handles layers that were added, removed, faded or reordered. Returns `true` if any was.
    fn update_layer_order(
        &mut self,
        layers: &[DrapeLayer<'_>],
        tiles: &mut Ledger<TileState>,
    ) -> bool {
        let visible: SmallVec<_, 16> = layers.iter().filter(|layer| layer.opacity > 0.0).collect();
        let is_unchanged = |(old, new): &(&LayerSnapshot, &&DrapeLayer<'_>)| {
            (old.key, old.opacity) == (new.key, new.opacity.min(1.0))
        };
        let prefix = self.snapshots.iter().zip(&visible).take_while(is_unchanged).count();
        if prefix == self.snapshots.len() && prefix == visible.len() {
            return false;
        }
        let tails = self.snapshots[prefix..].iter().rev().zip(visible[prefix..].iter().rev());
        let suffix = tails.take_while(is_unchanged).count();
        let added_range = prefix..visible.len() - suffix;
        let added = visible[added_range.clone()].iter().map(|layer| LayerSnapshot::new(layer));
        let removed =
            Vec::from_iter(self.snapshots.splice(prefix..self.snapshots.len() - suffix, added));
        // A layer's extent costs a pass over its shapes, which the first frame does not need.
        if tiles.bytes() == 0 {
            return true;
        }
        for snapshot in removed.iter().chain(&self.snapshots[added_range]) {
            let (mut dirty_rects, mut extent) = (vec![Rect::WORLD], snapshot.stroke_extent);
            if let Some(DrapeLayer { shapes, .. }) =
                layers.iter().find(|layer| layer.key == snapshot.key)
            {
                extent = extent.max(shapes.max_stroke_extent());
                let changes = shapes.changes_since(snapshot.revision);
                if !changes.everything {
                    let old_bounds = changes.shapes.iter().filter_map(|change| change.old);
                    dirty_rects =
                        old_bounds.chain([shapes.extent()]).flat_map(Sector::rects).collect();
                }
            }
            tiles.invalidate(&dirty_rects, (extent.pixels, extent.meters));
        }
        true
    }

    pub(crate) fn snapshots(&self) -> &[LayerSnapshot] {
        &self.snapshots
    }

    /// Returns `true` if the bounds of any shape in a visible layer intersect `rect`.
    pub(crate) fn has_shapes_in(&self, layers: &[DrapeLayer<'_>], rect: Rect) -> bool {
        self.snapshots.iter().any(|snapshot| layers[snapshot.index].shapes.has_shapes_in(rect))
    }

    pub(crate) fn max_stroke_extent(&self) -> StrokeExtent {
        let extents = self.snapshots.iter().map(|snapshot| snapshot.stroke_extent);
        extents.fold(StrokeExtent::default(), StrokeExtent::max)
    }

    pub(crate) fn has_dynamic_shapes(&self) -> bool {
        let mut frames = self.snapshots.iter().filter_map(|snapshot| snapshot.last_dynamic_frame);
        frames.any(|frame_index| self.is_recent(frame_index))
    }

    pub(crate) fn is_dynamic(&self, snapshot: &LayerSnapshot, id: ShapeId) -> bool {
        snapshot
            .changed_shapes
            .get(&id)
            .is_some_and(|last| last.is_dynamic && self.is_recent(last.frame_index))
    }

    fn is_recent(&self, frame_index: u64) -> bool {
        frame_index + DYNAMIC_FRAME_COUNT >= self.frame_index
    }
}

impl LayerSnapshot {
    fn new(layer: &DrapeLayer<'_>) -> Self {
        Self {
            key: layer.key,
            index: 0,
            opacity: layer.opacity.min(1.0),
            stroke_extent: layer.shapes.max_stroke_extent(),
            revision: layer.shapes.revision(),
            epoch: generate_revision(),
            last_dynamic_frame: None,
            changed_shapes: FxHashMap::default(),
        }
    }

    /// Feeds `hasher` data that changes whenever the list `ids` or any shape in it does.
    pub(crate) fn hash_shapes(&self, ids: &[ShapeId], hasher: &mut impl Hasher) {
        self.epoch.hash(hasher);
        for id in ids {
            (id, self.changed_shapes.get(id).map(|last| last.frame_index)).hash(hasher);
        }
    }
}
