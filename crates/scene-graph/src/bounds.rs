//! The bounding box of each subtree.

use std::collections::BinaryHeap;

use geo_math::{Aabb, Point};

use crate::transform::{max_distance_from, transform_aabb};
use crate::tree::{BOUNDS_DIRTY, Index, ROOT, SIMPLE_BOUNDS};
use crate::{ChildSelection, NodeId, Scene, SceneError};

impl Scene {
    /// Returns the world-space bounding box of a node and its potentially visible descendants, as
    /// of the last update. It is exact for unrotated cuboids and conservative otherwise.
    ///
    /// # Errors
    ///
    /// [`SceneError::StaleNode`] if `id` has been removed.
    pub fn bounds(&self, id: NodeId) -> Result<Aabb, SceneError> {
        Ok(self.boxes[self.index(id)?])
    }

    /// Recomputes stale bounds bottom-up. `moved` must list parents before their children.
    pub(crate) fn update_boxes(&mut self, moved: Vec<Index>) {
        let mut queue = BinaryHeap::new();
        for &index in moved.iter().rev() {
            self.update_box(index, &mut queue);
        }
        for id in std::mem::take(&mut self.bounds_changed) {
            if let Ok(index) = self.index(id) {
                self.queue_box(index, &mut queue);
            }
        }
        while let Some((_, index)) = queue.pop() {
            self.update_box(index, &mut queue);
        }
    }

    fn queue_box(&mut self, index: Index, queue: &mut BinaryHeap<(u32, Index)>) {
        if !self.tree[index].has(BOUNDS_DIRTY) {
            self.tree[index].flags |= BOUNDS_DIRTY;
            queue.push((self.tree[index].depth, index));
        }
    }

    fn update_box(&mut self, index: Index, queue: &mut BinaryHeap<(u32, Index)>) {
        self.tree[index].flags &= !BOUNDS_DIRTY;
        let (old, new) = (self.boxes[index], self.compute_bounds(index));
        self.boxes[index] = new;
        let parent = self.tree[index].parent();
        if old == new || parent == ROOT || self.tree[parent].has(BOUNDS_DIRTY) {
            return;
        }
        // If the old and new bounds are strictly inside the parent's, the parent's are unchanged
        // and the siblings need not be read.
        let (parent_bounds, swept) = (self.boxes[parent], old.union(new));
        let is_inside =
            (swept.min.cmpgt(parent_bounds.min.0) & swept.max.cmplt(parent_bounds.max.0)).all();
        if !is_inside || !self.tree[parent].has(SIMPLE_BOUNDS) && self.node(parent).faces_viewer() {
            self.queue_box(parent, queue);
        }
    }

    fn compute_bounds(&self, index: Index) -> Aabb {
        let world = &self.worlds[index];
        if self.tree[index].has(SIMPLE_BOUNDS) {
            let children = self.tree.children(index).map(|child| self.boxes[child]);
            return children.fold(transform_aabb(self.local_boxes[index], world), Aabb::union);
        }
        let node = self.node(index);
        if node.is_hidden {
            return Aabb::EMPTY;
        }
        let own = self.geometry(index).map(|geometry| transform_aabb(geometry.bounds(), world));
        let children = self.visible_children(index, |_, _| None).map(|child| self.boxes[child]);
        let subtree_bounds = children.fold(own.unwrap_or(Aabb::EMPTY), Aabb::union);
        if !node.faces_viewer() || subtree_bounds.is_empty() {
            return subtree_bounds;
        }
        let pivot = world.translation;
        let radius = max_distance_from(subtree_bounds, pivot);
        Aabb { min: Point(pivot - radius), max: Point(pivot + radius) }
    }

    /// Iterates over a node's visible children. For a level-of-detail node, `level` selects one
    /// from the centre and ranges; `None` selects all.
    pub(crate) fn visible_children<F: FnOnce(Point, &[f64]) -> Option<usize>>(
        &self,
        index: Index,
        level: F,
    ) -> impl Iterator<Item = Index> + use<'_, F> {
        let selected_index = match &self.node(index).children {
            ChildSelection::All => None,
            ChildSelection::One(choice) => Some(choice.unwrap_or(usize::MAX)),
            ChildSelection::ByDistance { center, ranges } => level(*center, ranges)
                .map(|level| level.min(self.tree.children(index).count().saturating_sub(1))),
        };
        self.tree
            .children(index)
            .skip(selected_index.unwrap_or(0))
            .take(selected_index.map_or(usize::MAX, |_| 1))
    }

    /// Returns `true` unless the node or an ancestor is hidden or deselected by a switch.
    pub(crate) fn is_visible(&self, index: Index) -> bool {
        self.tree.ancestors(index).all(|ancestor| {
            let parent = self.tree[ancestor].parent();
            let is_parent_switch =
                parent != ROOT && matches!(self.node(parent).children, ChildSelection::One(_));
            let is_deselected = is_parent_switch
                && self.visible_children(parent, |_, _| None).next() != Some(ancestor);
            !(is_deselected || self.node(ancestor).is_hidden)
        })
    }
}
