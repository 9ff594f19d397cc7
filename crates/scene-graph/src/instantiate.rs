//! Instantiates one scene inside another.

use geo_math::glam::DAffine3;
use slotmap::SecondaryMap;

use crate::tree::ROOT;
use crate::{Animation, Binder, Node, NodeId, Playback, Scene, SceneError, Track};

impl Scene {
    /// Copies all nodes of `model` under a new group node with `transform`, and returns the group.
    ///
    /// Geometry, materials and keyframes are shared, so copies are drawn as instances. Motions and
    /// animations continue from the time of `model`. Timeouts are not copied.
    ///
    /// # Errors
    ///
    /// [`SceneError::StaleNode`] if `parent` has been removed, or [`SceneError::NotFinite`] if
    /// `transform` is not finite.
    pub fn graft(
        &mut self,
        parent: Option<NodeId>,
        transform: DAffine3,
        model: &Self,
    ) -> Result<NodeId, SceneError> {
        let root = self.add_at(parent, transform, Node::default())?;
        let mut copies = SecondaryMap::new();
        for index in model.tree.subtree(ROOT).skip(1) {
            let (id, parent) = (model.tree[index].id, model.tree[model.tree[index].parent()].id);
            let parent = copies.get(parent).copied().unwrap_or(root);
            copies.insert(id, self.add_at(Some(parent), model.locals[index], Node::default())?);
        }
        let copy_of = |id: NodeId| copies.get(id).copied();
        for (id, &copy) in &copies {
            if let Some(&pose) =
                model.animations.poses.get(id).filter(|_| model.nodes[id].motion.is_none())
            {
                self.set_pose(copy, pose)?;
            }
            self.edit(copy, |node| *node = remap_node_ids(&model.nodes[id], copy_of))?;
        }
        let delay = self.time() - model.time();
        for (_, animation) in model.animations() {
            let tracks = animation.tracks.iter();
            self.add_animation(Animation {
                name: animation.name.clone(),
                duration: animation.duration,
                tracks: tracks
                    .filter_map(|track| Some(Track { node: copy_of(track.node)?, ..track.clone() }))
                    .collect(),
                playback: animation
                    .playback
                    .map(|old| Playback { start: old.start + delay, ..old }),
            })?;
        }
        Ok(root)
    }
}

/// Clones `node` with each node ID mapped through `copy_of`. Stale IDs remain stale.
fn remap_node_ids(node: &Node, copy_of: impl Fn(NodeId) -> Option<NodeId>) -> Node {
    let mut node = node.clone();
    node.binder = node.binder.and_then(|binder| match binder {
        Binder::LookAt(target) => copy_of(target).map(Binder::LookAt),
        Binder::Follow(target) => copy_of(target).map(Binder::Follow),
        Binder::Chase(target) => copy_of(target).map(Binder::Chase),
        Binder::FaceViewer | Binder::FaceViewerAbout(_) => Some(binder),
    });
    let scope = node.light.as_mut().and_then(|light| light.scope.as_mut());
    let skin = node.shape.as_mut().and_then(|shape| shape.skin.as_mut());
    let joints = skin.into_iter().flat_map(|skin| &mut skin.joints).map(|joint| &mut joint.0);
    joints.chain(scope).for_each(|id| *id = copy_of(*id).unwrap_or_default());
    node
}
