//! The links between nodes, stored separately from the node data for cache locality during updates.

use slotmap::Key;

use crate::NodeId;

/// A node's index in the scene's arrays.
pub(crate) type Index = usize;

/// The index of the implicit parent of all root nodes. As a child or sibling link it means none.
pub(crate) const ROOT: Index = 0;

/// The world transform is stale until the next update.
pub(crate) const TRANSFORM_DIRTY: u8 = 1;
/// The node has an anchor or a binder target, so its parent alone does not determine its world
/// transform.
pub(crate) const CONSTRAINED: u8 = 2;
/// The node is the target of a binder.
pub(crate) const BINDER_TARGET: u8 = 4;
/// The subtree has contained a shape, so the node's bounding box is maintained.
pub(crate) const HAS_BOUNDS: u8 = 8;
/// The bounding box is stale.
pub(crate) const BOUNDS_DIRTY: u8 = 16;
/// The node has a motion or a pose, which setting its transform must reset.
pub(crate) const ANIMATED: u8 = 32;
/// The node is visible, has no deformable shape and shows all children, so its bounds can be
/// computed without reading the `Node`.
pub(crate) const SIMPLE_BOUNDS: u8 = 64;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Links {
    pub(crate) id: NodeId,
    parent: u32,
    first_child: u32,
    last_child: u32,
    previous: u32,
    next: u32,
    pub(crate) depth: u32,
    pub(crate) flags: u8,
}

impl Links {
    #[inline]
    pub(crate) fn parent(&self) -> Index {
        self.parent as Index
    }

    #[inline]
    pub(crate) fn has(&self, flag: u8) -> bool {
        self.flags & flag != 0
    }

    pub(crate) fn set(&mut self, flag: u8, is_set: bool) {
        self.flags = if is_set { self.flags | flag } else { self.flags & !flag };
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Tree(pub(crate) Vec<Links>);

/// Returns the slot index of `id`. The slot map never allocates slot 0.
#[inline]
pub(crate) fn index_of(id: NodeId) -> Index {
    id.data().as_ffi() as u32 as Index
}

impl Default for Tree {
    fn default() -> Self {
        Self(vec![Links::default()])
    }
}

impl std::ops::Index<Index> for Tree {
    type Output = Links;
    #[inline]
    fn index(&self, index: Index) -> &Links {
        &self.0[index]
    }
}

impl std::ops::IndexMut<Index> for Tree {
    #[inline]
    fn index_mut(&mut self, index: Index) -> &mut Links {
        &mut self.0[index]
    }
}

impl Tree {
    pub(crate) fn children(&self, parent: Index) -> impl Iterator<Item = Index> {
        let to_link = |index: u32| Some(index as Index).filter(|&index| index != ROOT);
        std::iter::successors(to_link(self[parent].first_child), move |&node| {
            to_link(self[node].next)
        })
    }

    /// Iterates over `from` and its ancestors, nearest first.
    pub(crate) fn ancestors(&self, from: Index) -> impl Iterator<Item = Index> {
        std::iter::successors(Some(from), |&node| Some(self[node].parent()))
            .take_while(|&node| node != ROOT)
    }

    /// Returns the successor of `node` in a pre-order traversal of the subtree at `root`.
    #[inline]
    pub(crate) fn next_in_preorder(&self, mut node: Index, root: Index) -> Option<Index> {
        if self[node].first_child != 0 {
            return Some(self[node].first_child as Index);
        }
        while node != root {
            if self[node].next != 0 {
                return Some(self[node].next as Index);
            }
            node = self[node].parent();
        }
        None
    }

    /// Iterates over `root` and its descendants in pre-order.
    pub(crate) fn subtree(&self, root: Index) -> impl Iterator<Item = Index> {
        std::iter::successors(Some(root), move |&node| self.next_in_preorder(node, root))
    }

    pub(crate) fn attach(&mut self, child: Index, parent: Index) {
        let last = std::mem::replace(&mut self[parent].last_child, child as u32);
        match last as Index {
            ROOT => self[parent].first_child = child as u32,
            last => self[last].next = child as u32,
        }
        (self[child].parent, self[child].previous, self[child].next) = (parent as u32, last, 0);
        let mut next = Some(child);
        while let Some(node) = next {
            self[node].depth = self[self[node].parent()].depth + 1;
            next = self.next_in_preorder(node, child);
        }
    }

    pub(crate) fn detach(&mut self, child: Index) {
        let Links { parent, previous, next, .. } = self[child];
        match previous as Index {
            ROOT => self[parent as Index].first_child = next,
            previous => self[previous].next = next,
        }
        match next as Index {
            ROOT => self[parent as Index].last_child = previous,
            next => self[next].previous = previous,
        }
    }
}
