//! The visible patches. A patch is reused across frames while it remains selected.

use std::hash::BuildHasher;
use std::sync::Arc;

use draw_list::{GroundMesh, Picture, TextureWindow};
use geo_math::World;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;
use tile_cache::{Selection, TileId, TileMetrics};

use crate::compositor::Compositor;
use crate::heights::get_cell_count;
use crate::patch::Patch;
use crate::quadtree::{Node, Quadtree};
use crate::triangle_index::TriangleIndex;
use crate::{mesh, texture};

/// The maximum distance in pixels between planar triangles and the curved surface. Draped shapes
/// are displaced by the same distance.
const CHORD_TOLERANCE: f64 = 0.3;

#[derive(Default)]
pub(crate) struct Patches {
    /// Nearest first.
    pub(crate) list: Vec<Patch>,
    /// The meshes in use, keyed by a hash of their inputs.
    meshes: FxHashMap<u64, (Arc<GroundMesh>, Arc<TriangleIndex>)>,
    pub(crate) mesh_bytes: usize,
    /// Whether every patch's mesh is up to date with its own and its neighbours' resolution.
    is_stitched: bool,
    /// Scratch space.
    selected: Vec<(TileId, TileMetrics)>,
    previous: Vec<Option<Patch>>,
}

impl Patches {
    /// Replaces the list with the tiles of `selector`, whose meshes have an error of at most
    /// `tolerance` pixels. New patches use `base_texture`.
    pub(crate) fn select(
        &mut self,
        selector: &Selection,
        quadtree: &mut Quadtree,
        tolerance: f64,
        base_texture: &Arc<Picture>,
    ) {
        selector.run_into(quadtree, &mut self.selected);
        self.previous.extend(self.list.drain(..).map(Some));
        self.is_stitched &= self.selected.len() == self.previous.len();
        for &(id, metrics) in &self.selected {
            let Some(node) = quadtree.cache.peek_mut(&id) else { continue };
            let slot =
                self.previous.get_mut(std::mem::replace(&mut node.patch_index, self.list.len()));
            let reused =
                slot.and_then(|slot| slot.take_if(|patch| patch.node_revision == node.revision));
            let mut patch = reused
                .unwrap_or_else(|| create_patch(id, node, &quadtree.compositor, base_texture));
            let before = (patch.cells, patch.merge_tolerance);
            update_resolution(&mut patch, metrics, tolerance);
            self.is_stitched &= (patch.cells, patch.merge_tolerance) == before;
            self.list.push(patch);
        }
        self.previous.clear();
    }

    /// Assigns a mesh to each patch, and reuses the meshes whose neighbourhood is unchanged.
    pub(crate) fn stitch(&mut self, world: &World) {
        if std::mem::replace(&mut self.is_stitched, true) {
            return;
        }
        let mut meshes = FxHashMap::with_capacity_and_hasher(self.list.len(), FxBuildHasher);
        for (index, neighbours) in mesh::find_neighbours(&self.list).into_iter().enumerate() {
            let get_identity =
                |index: usize| (self.list[index].node_revision, self.list[index].cells);
            let adjacent: SmallVec<_, 12> =
                neighbours.iter().map(|&(other, _)| get_identity(other)).collect();
            let merge_tolerance = self.list[index].merge_tolerance.map(f32::to_bits);
            let key = FxBuildHasher.hash_one((get_identity(index), merge_tolerance, adjacent));
            let mesh = self.meshes.remove(&key).unwrap_or_else(|| {
                let adjacent: SmallVec<_, 12> = neighbours
                    .iter()
                    .map(|&(other, longitude_offset)| (&self.list[other], longitude_offset))
                    .collect();
                let (mesh, triangle_index) = mesh::build_mesh(world, &self.list[index], &adjacent);
                self.mesh_bytes += mesh.bytes() + triangle_index.bytes();
                (Arc::new(mesh), Arc::new(triangle_index))
            });
            let patch = &mut self.list[index];
            if !Arc::ptr_eq(&patch.mesh, &mesh.0) {
                (patch.mesh, patch.triangle_index) = mesh.clone();
            }
            meshes.insert(key, mesh);
        }
        for (mesh, triangle_index) in std::mem::replace(&mut self.meshes, meshes).into_values() {
            self.mesh_bytes -= mesh.bytes() + triangle_index.bytes();
        }
    }
}

/// Creates a patch with 0 cells, so that [`update_resolution`] always changes it.
fn create_patch(
    id: TileId,
    node: &Node,
    compositor: &Compositor,
    base_texture: &Arc<Picture>,
) -> Patch {
    Patch {
        id,
        metrics: TileMetrics::default(),
        bounding_volume: Arc::clone(&node.bounding_volume),
        mesh: Arc::default(),
        triangle_index: Arc::default(),
        texture: (Arc::clone(base_texture), TextureWindow::default()),
        rect: id.rect(),
        heights: Arc::clone(&node.heights),
        cells: 0,
        merge_tolerance: None,
        node_revision: node.revision,
        cached_cell_count: Default::default(),
        texture_resolution: compositor.get_texture_resolution(id.rect()),
        texture_tile: None,
    }
}

/// Sets the mesh resolution and the texture tile of `patch` from `metrics`.
fn update_resolution(patch: &mut Patch, metrics: TileMetrics, pixel_tolerance: f64) {
    let [horizontal, vertical] = patch.bounding_volume.chord_error();
    let chord_error =
        (horizontal * metrics.pixels_per_meter).max(vertical * metrics.pixels_per_meter_up);
    let min_cells = (chord_error / CHORD_TOLERANCE).sqrt().ceil() as usize;
    let min_cells = min_cells.min(get_cell_count(patch.id.size())).next_power_of_two();
    let tolerance = pixel_tolerance / metrics.pixels_per_meter_up;
    if !patch.cached_cell_count.1.contains(&tolerance) {
        patch.cached_cell_count = patch.heights.select_cell_count(tolerance);
    }
    patch.cells = patch.cached_cell_count.0.max(min_cells);
    // Quantised downwards, so that small camera movements do not invalidate the mesh.
    patch.merge_tolerance = (patch.cells > min_cells)
        .then(|| f32::from_bits((0.95 * tolerance as f32).to_bits() & !0x1f_ffff));
    patch.metrics = metrics;
    patch.texture_tile = texture::select_tile(patch);
}
