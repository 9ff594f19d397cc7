//! Keeps shared borders joined through edits.
//!
//! A bulk insert pins its junctions without storing anything. An edit first adds the shapes around its
//! vertices to a [`JunctionTable`], once each, and then updates the pins at those vertices. Its cost
//! therefore depends on its neighbours, and not on the size of the collection.

use geo_math::glam::DVec2;
use rustc_hash::FxHashSet;

use super::{ShapeCollection, ShapeId, record::Geometry, storage::Storage};
use crate::normalized::{BorderVertices, JunctionTable, VertexKey, point_bounds};

/// A run of vertices whose bounds meet more new shapes than this is halved and searched again.
const MAX_NEIGHBOR_COUNT: usize = 8;
/// Covers the rounding error of wrapping a longitude, in degrees.
const SEARCH_MARGIN: f64 = 1e-9;

/// What a collection knows about the borders that its shapes share.
#[derive(Clone, Debug, Default)]
pub(super) struct Borders {
    table: JunctionTable<ShapeId>,
    /// The shapes whose vertices, if they have any that matter, are in `table`.
    indexed_ids: FxHashSet<ShapeId>,
    /// The number of shapes that have levels of detail. Without any, no pin is needed.
    simplified_count: usize,
    /// A shape that was alone in the collection, and is joined once there is another.
    deferred_id: Option<ShapeId>,
    /// Whether an edit has updated pins, which a shape that is not drawn may have missed.
    has_edits: bool,
}

impl Borders {
    fn index_shape(&mut self, id: ShapeId, geometry: &Geometry, storage: &Storage) {
        if self.indexed_ids.insert(id)
            && let Some(vertices) = get_vertices(geometry, storage)
        {
            self.table.insert(id, vertices);
        }
    }
}

/// Returns `true` if `geometry` is made of coordinates and has levels of detail.
pub(super) fn is_simplified(geometry: &Geometry) -> bool {
    geometry.simple_point_count == 0
        && geometry
            .mesh_cache
            .get()
            .is_some_and(|mesh_cache| mesh_cache.normalized.form.has_coordinates())
}

/// Returns `None` for points, and for shapes that are not made of coordinates.
fn get_vertices<'a>(geometry: &'a Geometry, storage: &'a Storage) -> Option<BorderVertices<'a>> {
    let coordinates = storage.coordinates_of(geometry);
    match geometry.mesh_cache.get().filter(|_| is_simplified(geometry)) {
        Some(mesh_cache) => {
            Some(BorderVertices::Simplified(mesh_cache.normalized.view_with(coordinates)))
        }
        None => (geometry.simple_point_count > 0).then_some(BorderVertices::Fixed(coordinates)),
    }
}

impl ShapeCollection {
    /// Withdraws the geometry of `id`, which is about to be replaced or removed. Returns its vertices,
    /// for [`join_borders`](Self::join_borders) or [`update_pins`](Self::update_pins).
    pub(super) fn release_borders(&mut self, id: ShapeId) -> Vec<VertexKey> {
        let mut keys = Vec::new();
        self.borders.simplified_count -= usize::from(is_simplified(&self.records[id].geometry));
        if self.borders.simplified_count == 0 {
            self.borders = Borders::default();
            return keys;
        }
        self.index_neighbors(id);
        let was_indexed = self.borders.indexed_ids.remove(&id);
        if let Some(vertices) = get_vertices(&self.records[id].geometry, &self.storage) {
            vertices.append_keys(&mut keys);
            if was_indexed {
                self.borders.table.remove(id, vertices);
            }
        }
        keys
    }

    /// Joins the new geometry of `id` to its neighbours. `old_keys` are the vertices of the geometry
    /// that it replaces, if any.
    pub(super) fn join_borders(&mut self, id: ShapeId, old_keys: Vec<VertexKey>) {
        self.borders.simplified_count += usize::from(is_simplified(&self.records[id].geometry));
        if self.borders.simplified_count == 0 {
            return;
        } else if self.records.len() == 1 {
            self.borders.deferred_id = Some(id);
            return;
        }
        self.join_shape(id, old_keys);
        if let Some(id) =
            self.borders.deferred_id.take().filter(|&id| self.records.contains_key(id))
        {
            self.join_shape(id, Vec::new());
        }
    }

    /// Joins the shapes of a bulk insert, which are joined to each other already, to the earlier ones.
    pub(super) fn join_batch_borders(&mut self, batch_ids: &[ShapeId], simplified_count: usize) {
        self.borders.simplified_count += simplified_count;
        let earlier_count = self.records.len() - batch_ids.len();
        if self.borders.simplified_count == 0 || earlier_count == 0 {
            self.borders.deferred_id = batch_ids.first().copied().filter(|_| batch_ids.len() == 1);
        } else if earlier_count < batch_ids.len() {
            // Joining either side updates both, so the smaller side is chosen.
            let batch_ids = FxHashSet::from_iter(batch_ids);
            let earlier_ids = Vec::from_iter(self.ids().filter(|id| !batch_ids.contains(id)));
            earlier_ids.into_iter().for_each(|id| self.join_shape(id, Vec::new()));
        } else {
            batch_ids.iter().for_each(|&id| self.join_shape(id, Vec::new()));
        }
    }

    /// Joins a shape that is drawn again, if edits may have missed it while it was out of the spatial
    /// index.
    pub(super) fn rejoin_borders(&mut self, id: ShapeId) {
        if self.borders.has_edits && !self.borders.indexed_ids.contains(&id) {
            self.join_shape(id, Vec::new());
        }
    }

    /// Pins the junctions among `keys` and unpins the others, in every shape that uses them.
    pub(super) fn update_pins(&mut self, keys: &[VertexKey]) {
        self.borders.has_edits |= !keys.is_empty();
        let updates = self.borders.table.update_pins(keys);
        for &id in &updates.owners {
            let geometry = &mut self.records[id].geometry;
            let coordinates = self.storage.coordinates_of(geometry);
            if let Some(mesh_cache) = geometry.mesh_cache.get_mut()
                && mesh_cache.normalized.apply_pin_updates(coordinates, &updates.is_junction)
            {
                mesh_cache.clear();
                self.log_appearance_change(id);
            }
        }
    }

    fn join_shape(&mut self, id: ShapeId, mut keys: Vec<VertexKey>) {
        self.index_neighbors(id);
        let geometry = &self.records[id].geometry;
        self.borders.index_shape(id, geometry, &self.storage);
        if let Some(vertices) = get_vertices(geometry, &self.storage) {
            vertices.append_keys(&mut keys);
        }
        self.update_pins(&keys);
    }

    /// Adds to the table every other drawn shape whose bounds contain a vertex of `id`.
    fn index_neighbors(&mut self, id: ShapeId) {
        let Self { records, storage, index, borders, .. } = self;
        let other_count =
            borders.indexed_ids.len() - usize::from(borders.indexed_ids.contains(&id));
        let vertices = get_vertices(&records[id].geometry, storage);
        let Some(vertices) = vertices.filter(|_| other_count < records.len() - 1) else { return };
        let (mut runs, mut neighbor_ids) = (vec![vertices.get_points()], Vec::new());
        while let Some(run) = runs.pop() {
            neighbor_ids.clear();
            let bounds = point_bounds(run).expanded(DVec2::splat(SEARCH_MARGIN));
            let is_crowded = !run.is_empty()
                && index.search(bounds, &mut |entry| {
                    if entry.id != id && !borders.indexed_ids.contains(&entry.id) {
                        neighbor_ids.push(entry.id);
                    }
                    run.len() > 1 && neighbor_ids.len() > MAX_NEIGHBOR_COUNT
                });
            if is_crowded {
                runs.extend(<[_; 2]>::from(run.split_at(run.len() / 2)));
            } else {
                for &neighbor_id in &neighbor_ids {
                    borders.index_shape(neighbor_id, &records[neighbor_id].geometry, storage);
                }
            }
        }
    }
}
