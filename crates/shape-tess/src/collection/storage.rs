//! The flat arrays that hold the input geometry of every shape.

use std::{fmt, ops::Range, sync::Arc};

use super::{
    arena::{Arena, Block},
    record::{Blocks, Geometry, compute_triangle_capacity},
};
use crate::{Dimension, ShapeType, ShapeView};

/// An array of coordinates that a collection reads in place, and never writes.
pub type SharedCoordinates = Arc<dyn AsRef<[[f64; 2]]> + Send + Sync>;

#[derive(Clone, Default)]
pub(super) struct Storage {
    /// Coordinate blocks index the concatenation of this array and `coordinates`.
    shared: Option<SharedCoordinates>,
    coordinates: Arena<[f64; 2]>,
    /// The triangles of simple shapes.
    pub(super) triangles: Arena<[u8; 3]>,
    pub(super) offsets: Arena<u32>,
    heights: Arena<f64>,
}

impl fmt::Debug for Storage {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Storage").field("coordinates", &self.arrays()).finish_non_exhaustive()
    }
}

/// The number of coordinates, triangles, offsets and heights.
pub(super) type Sizes = [usize; 4];

/// Returns the block of `shared` that the coordinates of `view` borrow, if any.
fn find_shared_block(shared: &[[f64; 2]], view: &ShapeView<'_>) -> Option<Block> {
    let (start, len) = (shared.element_offset(view.coordinates.first()?)?, view.coordinates.len());
    (start + len <= shared.len()).then_some(Block { start: start as u32, len: len as u32 })
}

pub(super) fn sizes(shared: &[[f64; 2]], view: &ShapeView<'_>) -> Sizes {
    let copied = if find_shared_block(shared, view).is_some() { 0 } else { view.coordinates.len() };
    [
        copied,
        compute_triangle_capacity(view),
        view.rings.len() + view.parts.len(),
        view.heights.len(),
    ]
}

/// Allocated blocks, which are filled from the front.
pub(super) struct Reservation<'a> {
    blocks: Blocks,
    shared: &'a [[f64; 2]],
    coordinates: &'a mut [[f64; 2]],
    triangles: &'a mut [[u8; 3]],
    offsets: &'a mut [u32],
    heights: &'a mut [f64],
}

impl<'a> Reservation<'a> {
    /// Splits off and returns a reservation of the given sizes.
    pub(super) fn take(
        &mut self,
        [coordinates, triangles, offsets, heights]: Sizes,
    ) -> Reservation<'a> {
        fn front<'a, T>(items: &mut &'a mut [T], len: usize) -> &'a mut [T] {
            items.split_off_mut(..len).expect("the shape callback is deterministic")
        }
        Reservation {
            shared: self.shared,
            coordinates: front(&mut self.coordinates, coordinates),
            triangles: front(&mut self.triangles, triangles),
            offsets: front(&mut self.offsets, offsets),
            heights: front(&mut self.heights, heights),
            blocks: Blocks {
                coordinates: self.blocks.coordinates.take(coordinates),
                triangles: self.blocks.triangles.take(triangles),
                offsets: self.blocks.offsets.take(offsets),
                heights: self.blocks.heights.take(heights),
            },
        }
    }

    /// Stores a validated `view` at the front of the reservation.
    pub(super) fn store(&mut self, view: &ShapeView<'_>) -> Geometry {
        let mut reservation = self.take(sizes(self.shared, view));
        match find_shared_block(self.shared, view) {
            Some(block) => reservation.blocks.coordinates = block,
            None => reservation.coordinates.copy_from_slice(view.coordinates),
        }
        reservation.heights.copy_from_slice(view.heights);
        let rings = view.rings.iter().map(|offset| offset - view.rings[0]);
        let parts = view.parts.iter().map(|offset| offset - view.parts[0]);
        reservation
            .offsets
            .iter_mut()
            .zip(rings.chain(parts))
            .for_each(|(slot, offset)| *slot = offset);
        Geometry::new(view, reservation.blocks, reservation.triangles)
    }
}

impl Storage {
    pub(super) fn with_shared(shared: Option<SharedCoordinates>) -> Self {
        Self { shared, ..Self::default() }
    }

    #[inline]
    pub(super) fn shared(&self) -> &[[f64; 2]] {
        as_slice(&self.shared)
    }

    /// Returns the shared coordinates and the owned coordinates.
    pub(super) fn arrays(&self) -> [&[[f64; 2]]; 2] {
        [self.shared(), &self.coordinates.items]
    }

    /// Frees `old` and allocates blocks of the given sizes. A block of equal size is reused.
    pub(super) fn reallocate(
        &mut self,
        old: Blocks,
        [coordinates, triangles, offsets, heights]: Sizes,
    ) -> Blocks {
        let first = self.shared().len() as u32;
        let own = self.coordinates.reallocate(old.coordinates.relative_to(first), coordinates);
        assert!(own.span().end.checked_add(first).is_some(), "{}", super::arena::CAPACITY_MESSAGE);
        Blocks {
            coordinates: Block { start: first + own.start, ..own },
            triangles: self.triangles.reallocate(old.triangles, triangles),
            offsets: self.offsets.reallocate(old.offsets, offsets),
            heights: self.heights.reallocate(old.heights, heights),
        }
    }

    pub(super) fn free(&mut self, blocks: Blocks) {
        self.reallocate(blocks, Sizes::default());
    }

    pub(super) fn reservation(&mut self, blocks: Blocks) -> Reservation<'_> {
        let shared = as_slice(&self.shared);
        let own = blocks.coordinates.relative_to(shared.len() as u32);
        Reservation {
            blocks,
            shared,
            coordinates: items_mut(&mut self.coordinates.items, own.range()),
            triangles: items_mut(&mut self.triangles.items, blocks.triangles.range()),
            offsets: items_mut(&mut self.offsets.items, blocks.offsets.range()),
            heights: items_mut(&mut self.heights.items, blocks.heights.range()),
        }
    }

    #[inline]
    pub(super) fn coordinates_of(&self, geometry: &Geometry) -> &[[f64; 2]] {
        let (shared, block) = (self.shared(), geometry.blocks.coordinates);
        let own = || items(&self.coordinates.items, block.relative_to(shared.len() as u32).range());
        shared.get(block.range()).unwrap_or_else(own)
    }

    pub(super) fn view(&self, geometry: &Geometry) -> ShapeView<'_> {
        let Blocks { offsets, heights, .. } = geometry.blocks;
        let (rings, parts) =
            items(&self.offsets.items, offsets.range()).split_at(geometry.ring_offsets as usize);
        ShapeView {
            shape_type: match (geometry.kind, geometry.mesh_cache.get()) {
                (_, Some(mesh_cache)) => mesh_cache.normalized.form,
                (Dimension::Points, None) => ShapeType::Points,
                (Dimension::Lines, None) => ShapeType::Lines,
                (Dimension::Area, None) => ShapeType::Polygons,
            },
            coordinates: self.coordinates_of(geometry),
            heights: items(&self.heights.items, heights.range()),
            rings,
            parts,
            path: geometry.path,
            altitude: geometry.altitude,
            rules: geometry.rules,
        }
    }
}

#[inline]
fn as_slice(shared: &Option<SharedCoordinates>) -> &[[f64; 2]] {
    shared.as_deref().map_or(&[], AsRef::as_ref)
}

// An empty block can lie past the end of an array that has since shrunk.
#[inline]
pub(super) fn items<T>(all: &[T], range: Range<usize>) -> &[T] {
    all.get(range).unwrap_or_default()
}

fn items_mut<T>(all: &mut [T], range: Range<usize>) -> &mut [T] {
    all.get_mut(range).unwrap_or_default()
}
