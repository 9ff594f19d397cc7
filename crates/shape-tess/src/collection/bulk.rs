use std::borrow::Borrow;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use crate::parallel::prelude::*;

use super::{
    ShapeCollection, ShapeId,
    borders::is_simplified,
    changes::LogEntry,
    index::{Entry, MortonKeys},
    record::{Blocks, Geometry, Record},
    storage::{Reservation, Sizes, sizes},
};
use crate::{
    BulkError, Dimension, ShapeError, ShapeView, Style, normalized::pin_junctions,
    offsets::MAX_VERTEX_COUNT,
};

/// The approximate number of batches into which a bulk insert is divided.
const BATCH_COUNT: usize = 256;

/// A range of shape indices, and the storage that they require.
type Batch = (Range<usize>, Sizes);

type ViewSource<'a, 'b> = &'a (dyn Fn(usize) -> ShapeView<'b> + Sync);

fn add_sizes(a: Sizes, b: Sizes) -> Sizes {
    std::array::from_fn(|index| a[index] + b[index])
}

fn store_all(
    mut reservation: Reservation<'_>,
    batches: Vec<Batch>,
    view: ViewSource<'_, '_>,
) -> Vec<Vec<Geometry>> {
    let work = Vec::from_iter(
        batches.into_iter().map(|(shapes, sizes)| (shapes, reservation.take(sizes))),
    );
    let store = |(shapes, mut reservation): (Range<usize>, Reservation)| {
        shapes.map(|index| reservation.store(&view(index))).collect()
    };
    // One batch per task, so that the thread that interns the styles can steal the remainder.
    work.into_par_iter().with_max_len(1).map(store).collect()
}

impl ShapeCollection {
    /// Adds `count` shapes in index order. With the `rayon` feature it runs in parallel.
    ///
    /// `shape` is called several times for each index, and must be deterministic. Coordinates are
    /// copied unless they lie in the array that was passed to [`over`](Self::over).
    ///
    /// # Errors
    ///
    /// Returns the first shape that fails [`ShapeView::check`], or the last shape if the collection
    /// would exceed 2 billion vertices. On error no shape is added.
    ///
    /// # Panics
    ///
    /// May panic if `shape` returns different values for one index.
    pub fn insert_all<'a, S: Borrow<Style>>(
        &mut self,
        count: usize,
        shape: impl Fn(usize) -> (ShapeView<'a>, S) + Sync,
    ) -> Result<Vec<ShapeId>, BulkError> {
        let view = |index| shape(index).0;
        let batches = self.check_all(count, &view)?;
        let total = batches.iter().map(|batch| batch.1).fold(Sizes::default(), add_sizes);
        let blocks = self.storage.reallocate(Blocks::default(), total);
        let (styles, mut geometries) = crate::parallel::join(
            || self.styles.acquire_all(count, &|index| shape(index).1),
            || store_all(self.storage.reservation(blocks), batches, &view),
        );
        let simplified_count = self.pin_batch_junctions(&mut geometries);

        let mut keys = MortonKeys::new(geometries.iter().flatten().map(|geometry| geometry.bounds));
        let ((), entries) =
            crate::parallel::join(|| keys.sort(), || self.record_all(geometries, styles));
        self.index.insert_all(&keys, &entries, &mut |id, index_slot| {
            self.records[id].index_slot = Some(index_slot)
        });
        let ids = Vec::from_iter(entries.iter().map(|entry| entry.id));
        self.join_batch_borders(&ids, simplified_count);
        Ok(ids)
    }

    fn record_all(&mut self, geometries: Vec<Vec<Geometry>>, styles: Vec<u32>) -> Vec<Entry> {
        let count = styles.len();
        let mut entries = Vec::with_capacity(count);
        self.log.reserve(count);
        let mut triangulated = 0;
        self.records.reserve(count);
        for (geometry, style) in geometries.into_iter().flatten().zip(styles) {
            triangulated += u64::from(geometry.simple_triangle_count > 0);
            let (bounds, order) = (geometry.bounds, self.allocate_order());
            let coordinates = geometry.blocks.coordinates.span();
            let record = Record::new(geometry, style, order);
            let new_bounds = record.drawn_bounds();
            let id = self.records.insert(record);
            self.log.push(LogEntry { id, old_bounds: None, new_bounds, coordinates });
            entries.push(Entry { bounds, order, id });
        }
        self.context.triangulations.fetch_add(triangulated, Relaxed);
        entries
    }

    fn check_all(&self, count: usize, view: ViewSource<'_, '_>) -> Result<Vec<Batch>, BulkError> {
        let size = count.div_ceil(BATCH_COUNT).max(1);
        let batches: Vec<_> =
            (0..count).step_by(size).map(|start| start..count.min(start + size)).collect();
        let check = |total: Sizes, index: usize| {
            let view = view(index);
            view.check()
                .map(|()| add_sizes(total, sizes(self.storage.shared(), &view)))
                .map_err(|source| BulkError { index, source })
        };
        let checked: Vec<_> = batches
            .as_slice()
            .into_par_iter()
            .map(|batch| batch.clone().try_fold(Sizes::default(), check))
            .collect();
        let batch_sizes = checked.into_iter().collect::<Result<Vec<Sizes>, _>>()?;
        let total = batch_sizes.iter().copied().fold(Sizes::default(), add_sizes);
        let stored_count: usize = self.storage.arrays().map(<[_]>::len).iter().sum();
        if stored_count + total[0] > MAX_VERTEX_COUNT {
            return Err(BulkError { index: count - 1, source: ShapeError::TooManyVertices });
        }
        Ok(batches.into_iter().zip(batch_sizes).collect())
    }

    /// Pins the junctions among `geometries`, and returns how many of them have levels of detail.
    fn pin_batch_junctions(&self, geometries: &mut [Vec<Geometry>]) -> usize {
        let (mut normalized_shapes, mut simple_shapes) = (Vec::new(), Vec::new());
        let simplified_count =
            geometries.iter().flatten().filter(|geometry| is_simplified(geometry)).count();
        if simplified_count == 0 || geometries.iter().map(Vec::len).sum::<usize>() < 2 {
            return simplified_count;
        }
        for geometry in
            geometries.iter_mut().flatten().filter(|geometry| geometry.kind != Dimension::Points)
        {
            let coordinates = self.storage.coordinates_of(geometry);
            match geometry.mesh_cache.get_mut() {
                Some(mesh_cache) if mesh_cache.normalized.form.has_coordinates() => {
                    normalized_shapes.push((&mut mesh_cache.normalized, coordinates))
                }
                Some(_) => {}
                None => simple_shapes.push(coordinates),
            }
        }
        pin_junctions(&mut normalized_shapes, &simple_shapes);
        simplified_count
    }
}
