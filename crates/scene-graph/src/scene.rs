//! The scene type and node editing.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::Mutex;

use geo_math::glam::DAffine3;
use geo_math::{Aabb, Ellipsoid};
use rustc_hash::{FxHashMap, FxHashSet};
use slotmap::SlotMap;

use crate::animation::Animations;
use crate::clock::Clock;
use crate::deform::Deformed;
use crate::draw::DrawScratch;
use crate::motion::MotionOrigins;
use crate::transform::is_finite;
use crate::tree::{
    ANIMATED, BINDER_TARGET, CONSTRAINED, HAS_BOUNDS, Index, Links, ROOT, SIMPLE_BOUNDS,
    TRANSFORM_DIRTY, Tree, index_of,
};
use crate::{Anchor, ChildSelection, Node, NodeShape, SceneError};

slotmap::new_key_type! {
    /// Identifies a node. The scene does not reuse the ID after the node is removed.
    pub struct NodeId;
}

/// A forest of nodes with a clock. Edits only mark nodes as changed; [`update`](Self::update)
/// recomputes transforms and bounds.
///
/// World space is Earth-centred if the scene has anchors, even on a flat map. Otherwise the caller
/// defines it.
pub struct Scene {
    pub(crate) ellipsoid: Ellipsoid,
    pub(crate) nodes: SlotMap<NodeId, Node>,
    pub(crate) tree: Tree,
    pub(crate) locals: Vec<DAffine3>,
    pub(crate) worlds: Vec<DAffine3>,
    pub(crate) boxes: Vec<Aabb>,
    /// The bounds of each node's own rest-pose geometry, in local space.
    pub(crate) local_boxes: Vec<Aabb>,
    pub(crate) changed: Vec<u32>,
    /// Nodes whose bounds have changed since the last update although their transforms have not.
    pub(crate) bounds_changed: Vec<NodeId>,
    /// Maps each binder target to the nodes that are constrained to it.
    pub(crate) dependents: FxHashMap<NodeId, BTreeSet<NodeId>>,
    pub(crate) lights: BTreeSet<NodeId>,
    pub(crate) deformed: FxHashMap<NodeId, Option<Deformed>>,
    pub(crate) motion_origins: MotionOrigins,
    pub(crate) animations: Animations,
    pub(crate) clock: Clock,
    pub(crate) draw_scratch: Mutex<DrawScratch>,
    #[cfg(feature = "collisions")]
    pub(crate) collisions: crate::collide::Collisions,
    names: FxHashMap<String, BTreeSet<NodeId>>,
    ground_relative: BTreeSet<NodeId>,
}

impl Default for Scene {
    fn default() -> Self {
        Self::new(Ellipsoid::WGS84)
    }
}

impl fmt::Debug for Scene {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "Scene({} nodes at {} s)", self.nodes.len(), self.time())
    }
}

impl Scene {
    /// Creates an empty scene whose anchors refer to `ellipsoid`. The default scene uses WGS 84.
    pub fn new(ellipsoid: Ellipsoid) -> Self {
        Self {
            ellipsoid,
            nodes: SlotMap::default(),
            tree: Tree::default(),
            locals: vec![DAffine3::IDENTITY],
            worlds: vec![DAffine3::IDENTITY],
            boxes: vec![Aabb::EMPTY],
            local_boxes: vec![Aabb::EMPTY],
            changed: Vec::new(),
            bounds_changed: Vec::new(),
            dependents: FxHashMap::default(),
            lights: BTreeSet::new(),
            deformed: FxHashMap::default(),
            motion_origins: MotionOrigins::default(),
            animations: Animations::default(),
            clock: Clock::new(ellipsoid),
            draw_scratch: Mutex::default(),
            #[cfg(feature = "collisions")]
            collisions: Default::default(),
            names: FxHashMap::default(),
            ground_relative: BTreeSet::new(),
        }
    }

    /// Adds `node` as the last child of `parent`, or as a root if `parent` is `None`.
    ///
    /// # Errors
    ///
    /// [`SceneError::StaleNode`] if `parent` or the binder target has been removed, or
    /// [`SceneError::NotFinite`] if the anchor or motion is not finite.
    pub fn add(&mut self, parent: Option<NodeId>, node: Node) -> Result<NodeId, SceneError> {
        self.add_at(parent, DAffine3::IDENTITY, node)
    }

    /// Adds `node` as the last child of `parent`, or as a root, with the local `transform`.
    ///
    /// `transform` maps to the frame of the node's anchor if it has one, and otherwise to the
    /// parent's space.
    ///
    /// # Errors
    ///
    /// [`SceneError::StaleNode`] if `parent` or the binder target has been removed, or
    /// [`SceneError::NotFinite`] if `transform`, the anchor or the motion is not finite.
    pub fn add_at(
        &mut self,
        parent: Option<NodeId>,
        transform: DAffine3,
        node: Node,
    ) -> Result<NodeId, SceneError> {
        let parent = self.index_or_root(parent)?;
        self.index_or_root(node.target())?;
        if !(is_finite(&transform) && node.is_finite()) {
            return Err(SceneError::NotFinite);
        }
        let id = self.nodes.insert(node);
        let index = index_of(id);
        let slot_count = self.locals.len().max(index + 1);
        self.tree.0.resize(slot_count, Links::default());
        self.locals.resize(slot_count, transform);
        self.worlds.resize(slot_count, transform);
        self.boxes.resize(slot_count, Aabb::EMPTY);
        self.local_boxes.resize(slot_count, Aabb::EMPTY);
        (self.locals[index], self.worlds[index]) = (transform, transform);
        (self.tree[index].id, self.boxes[index]) = (id, Aabb::EMPTY);
        self.tree.attach(index, parent);
        self.register(id);
        Ok(id)
    }

    /// Removes a node and its descendants.
    ///
    /// # Errors
    ///
    /// [`SceneError::StaleNode`] if `id` has been removed.
    pub fn remove(&mut self, id: NodeId) -> Result<(), SceneError> {
        let root = self.index(id)?;
        self.detach(root);
        for index in Vec::from_iter(self.tree.subtree(root)) {
            let id = self.tree[index].id;
            self.unregister(id);
            for dependent in self.dependents.remove(&id).into_iter().flatten() {
                self.mark_dirty(index_of(dependent));
            }
            self.animations.poses.remove(id);
            self.nodes.remove(id);
            self.tree[index] = Links::default();
        }
        Ok(())
    }

    /// Makes a node the last child of `parent`, or a root. Its local transform is unchanged.
    ///
    /// # Errors
    ///
    /// [`SceneError::StaleNode`] if `id` or `parent` has been removed, or [`SceneError::Cycle`] if
    /// the transform of `parent` depends on `id`.
    pub fn set_parent(&mut self, id: NodeId, parent: Option<NodeId>) -> Result<(), SceneError> {
        let (index, parent) = (self.index(id)?, self.index_or_root(parent)?);
        self.check_acyclic(id, parent)?;
        self.detach(index);
        self.tree.attach(index, parent);
        if self.tree[index].has(HAS_BOUNDS) {
            self.enable_bounds(parent);
            self.bounds_changed.push(self.tree[parent].id);
        }
        self.invalidate_collision_parts();
        self.mark_dirty(index);
        Ok(())
    }

    /// Sets a node's local transform. Its motion, if any, restarts from `transform`.
    ///
    /// # Errors
    ///
    /// [`SceneError::StaleNode`] if `id` has been removed, or [`SceneError::NotFinite`] if
    /// `transform` is not finite.
    #[inline]
    pub fn set_transform(&mut self, id: NodeId, transform: DAffine3) -> Result<(), SceneError> {
        let index = self.index(id)?;
        if !is_finite(&transform) {
            return Err(SceneError::NotFinite);
        }
        self.locals[index] = transform;
        if self.tree[index].has(ANIMATED) {
            self.animations.poses.remove(id);
            self.restart_motion(id);
        }
        self.mark_dirty(index);
        Ok(())
    }

    /// Sets or clears a node's anchor. Its motion, if any, restarts from `anchor`.
    ///
    /// # Errors
    ///
    /// [`SceneError::StaleNode`] if `id` has been removed, or [`SceneError::NotFinite`] if `anchor`
    /// is not finite.
    pub fn set_anchor(&mut self, id: NodeId, anchor: Option<Anchor>) -> Result<(), SceneError> {
        self.index(id)?;
        if !anchor.is_none_or(Anchor::is_finite) {
            return Err(SceneError::NotFinite);
        }
        self.nodes[id].anchor = anchor;
        self.register_placement(id);
        Ok(())
    }

    /// Applies `change` to a copy of the node, validates the copy and stores it.
    ///
    /// # Errors
    ///
    /// [`SceneError::StaleNode`] if `id` or a new binder target has been removed,
    /// [`SceneError::NotFinite`] if the anchor or motion is not finite, or [`SceneError::Cycle`] if
    /// the transform of a new binder target depends on `id`.
    pub fn edit(&mut self, id: NodeId, change: impl FnOnce(&mut Node)) -> Result<(), SceneError> {
        let mut node = self.get(id)?.clone();
        change(&mut node);
        if !node.is_finite() {
            return Err(SceneError::NotFinite);
        }
        if node.target() != self.nodes[id].target() {
            self.check_acyclic(id, self.index_or_root(node.target())?)?;
        }
        self.unregister(id);
        self.nodes[id] = node;
        self.register(id);
        Ok(())
    }

    /// Makes the next update resample the terrain height under all ground-relative anchors.
    pub fn invalidate_ground_heights(&mut self) {
        for id in Vec::from_iter(self.ground_relative.iter().copied()) {
            self.mark_dirty(index_of(id));
        }
    }

    /// Returns the node with this `id`.
    ///
    /// # Errors
    ///
    /// [`SceneError::StaleNode`] if `id` has been removed.
    pub fn get(&self, id: NodeId) -> Result<&Node, SceneError> {
        self.nodes.get(id).ok_or(SceneError::StaleNode(id))
    }

    /// Returns a node's local transform.
    ///
    /// # Errors
    ///
    /// [`SceneError::StaleNode`] if `id` has been removed.
    pub fn transform(&self, id: NodeId) -> Result<DAffine3, SceneError> {
        Ok(self.locals[self.index(id)?])
    }

    /// Returns a node's local-to-world transform as of the last update.
    ///
    /// # Errors
    ///
    /// [`SceneError::StaleNode`] if `id` has been removed.
    pub fn world_transform(&self, id: NodeId) -> Result<DAffine3, SceneError> {
        Ok(self.worlds[self.index(id)?])
    }

    /// Returns a node's parent, or `None` for a root.
    ///
    /// # Errors
    ///
    /// [`SceneError::StaleNode`] if `id` has been removed.
    pub fn parent(&self, id: NodeId) -> Result<Option<NodeId>, SceneError> {
        Ok(self.tree.ancestors(self.index(id)?).nth(1).map(|index| self.tree[index].id))
    }

    /// Iterates over a node's children in order.
    ///
    /// # Errors
    ///
    /// [`SceneError::StaleNode`] if `id` has been removed.
    pub fn children(&self, id: NodeId) -> Result<impl Iterator<Item = NodeId>, SceneError> {
        Ok(self.tree.children(self.index(id)?).map(|index| self.tree[index].id))
    }

    /// Iterates over the root nodes in order.
    pub fn roots(&self) -> impl Iterator<Item = NodeId> {
        self.tree.children(ROOT).map(|index| self.tree[index].id)
    }

    /// Iterates over the nodes named `name`.
    pub fn find<'a>(&'a self, name: &str) -> impl Iterator<Item = NodeId> + use<'a> {
        self.names.get(name).into_iter().flatten().copied()
    }

    /// Returns the first node named `name` in the subtree at `root`, such as a part of one model
    /// instance.
    pub fn find_under(&self, root: NodeId, name: &str) -> Option<NodeId> {
        let mut ids = self.tree.subtree(self.index(root).ok()?).map(|index| self.tree[index].id);
        ids.find(|&id| self.nodes[id].name.as_deref() == Some(name))
    }

    /// Iterates over the nodes whose shape has a geometry, material or texture named `name`.
    pub fn find_shapes(&self, name: &str) -> impl Iterator<Item = NodeId> {
        let has_name = move |shape: &NodeShape| shape.names.iter().any(|part| **part == *name);
        self.ids().filter(move |&id| self.nodes[id].shape.as_ref().is_some_and(has_name))
    }

    /// Iterates over all node IDs in unspecified order.
    pub fn ids(&self) -> impl ExactSizeIterator<Item = NodeId> {
        self.nodes.keys()
    }

    #[inline]
    pub(crate) fn index(&self, id: NodeId) -> Result<Index, SceneError> {
        let index = index_of(id);
        let is_live = self.tree.0.get(index).is_some_and(|links| links.id == id);
        if is_live { Ok(index) } else { Err(SceneError::StaleNode(id)) }
    }

    fn index_or_root(&self, id: Option<NodeId>) -> Result<Index, SceneError> {
        id.map_or(Ok(ROOT), |id| self.index(id))
    }

    pub(crate) fn node(&self, index: Index) -> &Node {
        &self.nodes[self.tree[index].id]
    }

    /// Returns the index of a node's binder target, unless the target has been removed.
    pub(crate) fn target(&self, index: Index) -> Option<Index> {
        self.index(self.node(index).target()?).ok()
    }

    #[inline]
    pub(crate) fn mark_dirty(&mut self, index: Index) {
        if !self.tree[index].has(TRANSFORM_DIRTY) {
            self.tree[index].flags |= TRANSFORM_DIRTY;
            self.changed.push(index as u32);
        }
    }

    /// Invalidates the collision parts after a change to the hierarchy, visibility or geometry.
    pub(crate) fn invalidate_collision_parts(&mut self) {
        #[cfg(feature = "collisions")]
        self.collisions.invalidate_parts();
    }

    fn check_acyclic(&self, id: NodeId, source: Index) -> Result<(), SceneError> {
        let (mut pending, mut visited) = (vec![source], FxHashSet::default());
        while let Some(start) = pending.pop() {
            for index in self.tree.ancestors(start) {
                if index == index_of(id) {
                    return Err(SceneError::Cycle(id));
                }
                let target =
                    self.tree[index].has(CONSTRAINED).then(|| self.target(index)).flatten();
                pending.extend(target.filter(|&target| visited.insert(target)));
            }
        }
        Ok(())
    }

    fn detach(&mut self, index: Index) {
        let parent = self.tree[self.tree[index].parent()];
        if parent.has(HAS_BOUNDS) {
            self.bounds_changed.push(parent.id);
        }
        self.tree.detach(index);
    }

    fn enable_bounds(&mut self, mut index: Index) {
        while index != ROOT && !self.tree[index].has(HAS_BOUNDS) {
            self.tree[index].flags |= HAS_BOUNDS;
            index = self.tree[index].parent();
        }
    }

    fn register_placement(&mut self, id: NodeId) {
        let (node, index) = (&self.nodes[id], index_of(id));
        self.tree[index].set(CONSTRAINED, node.anchor.is_some() || node.target().is_some());
        match node.anchor.is_some_and(|anchor| anchor.altitude.is_terrain_relative()) {
            true => self.ground_relative.insert(id),
            false => self.ground_relative.remove(&id),
        };
        self.restart_motion(id);
        self.mark_dirty(index);
    }

    fn register(&mut self, id: NodeId) {
        self.register_placement(id);
        let node = &self.nodes[id];
        if let Some(name) = &node.name {
            self.names.entry(name.clone()).or_default().insert(id);
        }
        if let Some(target) = self.target(index_of(id)) {
            self.tree[target].flags |= BINDER_TARGET;
            self.dependents.entry(self.tree[target].id).or_default().insert(id);
        }
        if node.light.is_some() {
            self.lights.insert(id);
        }
        #[cfg(feature = "collisions")]
        self.collisions.register(id, node.collider.as_ref());
        let (index, shape) = (index_of(id), node.shape.as_ref());
        let is_deformable = shape.is_some_and(NodeShape::is_deformable);
        let needs_node_for_bounds = is_deformable || node.is_hidden || node.faces_viewer();
        self.tree[index]
            .set(SIMPLE_BOUNDS, !needs_node_for_bounds && node.children == ChildSelection::All);
        self.local_boxes[index] = shape.map_or(Aabb::EMPTY, |shape| shape.geometry.bounds());
        if is_deformable {
            self.deformed.insert(id, None);
        }
        if shape.is_some() {
            self.enable_bounds(index);
        }
    }

    fn unregister(&mut self, id: NodeId) {
        let node = &self.nodes[id];
        self.ground_relative.remove(&id);
        self.lights.remove(&id);
        self.deformed.remove(&id);
        self.motion_origins.swap_remove(&id);
        #[cfg(feature = "collisions")]
        self.collisions.register(id, None);
        if let Some(dependents) = node.target().and_then(|target| self.dependents.get_mut(&target))
        {
            dependents.remove(&id);
        }
        if let Some(name) = &node.name
            && let Some(same_name_ids) = self.names.get_mut(name)
            && same_name_ids.remove(&id)
            && same_name_ids.is_empty()
        {
            self.names.remove(name);
        }
    }
}
