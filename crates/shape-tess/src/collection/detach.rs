//! Removal that can be undone.

use slotmap::SlotMap;

use super::record::{Blocks, Record};
use super::{IdSpace, ShapeCollection, ShapeId};
use crate::{Extrusion, Shape, Style};

/// A shape that [`ShapeCollection::detach`] removed, with all that is needed to restore it.
#[derive(Clone, Debug)]
pub struct DetachedShape {
    id_space: IdSpace,
    id: ShapeId,
    shape: Shape,
    style: Style,
    extrusion: Option<Extrusion>,
    order: i64,
    is_visible: bool,
}

impl ShapeCollection {
    /// Removes a shape as [`remove`](Self::remove) does, but reserves its id, so that
    /// [`reattach`](Self::reattach) can restore it. Returns `None` if `id` is not in the collection.
    pub fn detach(&mut self, id: ShapeId) -> Option<DetachedShape> {
        let (shape, extrusion) = (self.shape(id)?, self.extrusion(id));
        let style = self.styles.all[self.records[id].style as usize].clone();
        let Record { order, visible: is_visible, .. } = self.remove_with(id, SlotMap::detach)?;
        self.detached_ids.insert(id);
        let id_space = self.id_space;
        Some(DetachedShape { id_space, id, shape, style, extrusion, order, is_visible })
    }

    /// Restores a detached shape with its id, style, extrusion, z-order and visibility. Returns
    /// `false` if it is from another collection, or has been restored already.
    ///
    /// # Panics
    ///
    /// If the collection would hold over 4 billion vertices.
    pub fn reattach(&mut self, detached: &DetachedShape) -> bool {
        let id = detached.id;
        if detached.id_space != self.id_space || !self.detached_ids.remove(&id) {
            return false;
        }
        let geometry = self.store_geometry(&detached.shape, Blocks::default());
        let coordinates = geometry.blocks.coordinates.span();
        let record = Record::new(geometry, self.styles.acquire(&detached.style), detached.order);
        self.records.reattach(id, Record { visible: detached.is_visible, ..record });
        self.extrusions.extend(detached.extrusion.map(|extrusion| (id, extrusion)));
        self.reindex_and_log(id, None, coordinates);
        self.join_borders(id, Vec::new());
        true
    }
}
