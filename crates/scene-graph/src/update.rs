//! The deferred update of world transforms.

use geo_math::Ground;
use geo_math::glam::DAffine3;

use crate::transform::{extract_rotation, orient_towards};
use crate::tree::{
    BINDER_TARGET, BOUNDS_DIRTY, CONSTRAINED, HAS_BOUNDS, Index, TRANSFORM_DIRTY, index_of,
};
use crate::{Anchor, Binder, Scene};

impl Scene {
    /// Recomputes the world transforms and bounds of changed nodes and their dependents, and
    /// returns the number of transforms computed. Does not advance the clock.
    ///
    /// A scene without anchors never queries `ground`: pass [`SeaLevel`](geo_math::SeaLevel).
    pub fn update(&mut self, ground: &dyn Ground) -> usize {
        if self.changed.is_empty() && self.bounds_changed.is_empty() {
            return 0;
        }
        let (mut count, mut stale_bounds, mut roots) = (0, Vec::new(), Vec::new());
        // Updating a binder target marks its dependents for the next pass. The graph is acyclic, so
        // the loop terminates.
        while !self.changed.is_empty() {
            let tree = &self.tree;
            let subtree_roots = self.changed.drain(..).filter_map(|index| {
                let links = &tree[index as Index];
                let is_parent_dirty = tree[links.parent()].has(TRANSFORM_DIRTY);
                (!is_parent_dirty).then_some(u64::from(links.depth) << 32 | u64::from(index))
            });
            roots.extend(subtree_roots);
            roots.sort_unstable();
            for root in roots.drain(..).map(|key| key as u32 as Index) {
                if self.tree[root].has(TRANSFORM_DIRTY) {
                    count += self.update_subtree(root, ground, &mut stale_bounds);
                }
            }
        }
        self.clock.stats.updates += 1;
        self.update_deformed();
        self.update_boxes(stale_bounds);
        count
    }

    fn update_subtree(
        &mut self,
        root: Index,
        ground: &dyn Ground,
        stale_bounds: &mut Vec<Index>,
    ) -> usize {
        let (mut count, mut next) = (0, Some(root));
        while let Some(index) = next {
            self.tree[index].flags &= !TRANSFORM_DIRTY;
            let links = self.tree[index];
            self.worlds[index] = self.worlds[links.parent()] * self.locals[index];
            if links.has(CONSTRAINED | BINDER_TARGET | HAS_BOUNDS) {
                self.finish_node_update(index, ground, stale_bounds);
            }
            (count, next) = (count + 1, self.tree.next_in_preorder(index, root));
        }
        count
    }

    #[inline(never)]
    fn finish_node_update(
        &mut self,
        index: Index,
        ground: &dyn Ground,
        stale_bounds: &mut Vec<Index>,
    ) {
        let links = self.tree[index];
        if links.has(CONSTRAINED) {
            let local_state = (self.locals[index], self.node(index).anchor);
            self.worlds[index] =
                self.compute_world_transform(index, local_state, ground, |other| {
                    self.worlds[other]
                });
        }
        if links.has(BINDER_TARGET) {
            for dependent in self.dependents.get(&links.id).cloned().into_iter().flatten() {
                self.mark_dirty(index_of(dependent));
            }
        }
        if links.has(HAS_BOUNDS) {
            self.tree[index].flags |= BOUNDS_DIRTY;
            stale_bounds.push(index);
        }
    }

    /// Computes a node's world transform from its `local` transform and `anchor`. `world_of`
    /// returns the world transforms of its parent and binder target.
    pub(crate) fn compute_world_transform(
        &self,
        index: Index,
        (local, anchor): (DAffine3, Option<Anchor>),
        ground: &dyn Ground,
        world_of: impl Fn(Index) -> DAffine3,
    ) -> DAffine3 {
        let base = match anchor {
            Some(anchor) => anchor.frame(&self.ellipsoid, ground),
            None => world_of(self.tree[index].parent()),
        };
        let Some(target) = self.target(index).map(world_of) else { return base * local };
        match self.node(index).binder {
            Some(Binder::LookAt(_)) => {
                let world = base * local;
                orient_towards(world, world.translation - target.translation, world.matrix3.y_axis)
            }
            Some(Binder::Follow(_)) => DAffine3 { translation: target.translation, ..base } * local,
            _ => DAffine3 { matrix3: extract_rotation(target.matrix3), ..target } * local,
        }
    }
}
