//! A per-shape cache of triangles and outlines, built on demand for each level of detail.
//!
//! A shape that is small at a level has one mesh there. A larger one has a mesh for each cell of a
//! grid, so that a close view triangulates only what is near it.

use std::{
    cell::RefCell,
    sync::{
        Arc, Mutex, OnceLock, PoisonError,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use geo_math::{Rect, glam::DVec2};

use crate::{
    Clipped, Dimension, Mesh, ShapeView, Tessellator, Triangulator, Window,
    cell_mesh::{CellMesh, TRIANGLES_PER_BATCH},
    normalized::{MIN_TOLERANCE, NormalizedShape, NormalizedView, Outline},
    triangulate::{Region, power_of_two_below},
};

/// The side of a grid cell as a multiple of the tolerance: about one screen.
const CELL_SIZE: f64 = 4096.0;
/// The capacity of one shape's mesh list, and of its outline list.
const LRU_CAPACITY: usize = 256;

thread_local! {
    static SCRATCH: RefCell<(Triangulator, Region, Outline)> = RefCell::default();
}

/// An LRU list whose values are each initialised once, even under concurrent requests.
#[derive(Debug)]
struct LruList<K, V>(Mutex<Vec<(K, Arc<OnceLock<V>>)>>);

impl<K, V> Default for LruList<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Clone, V> Clone for LruList<K, V> {
    fn clone(&self) -> Self {
        Self(self.0.lock().unwrap_or_else(PoisonError::into_inner).clone().into())
    }
}

impl<K: PartialEq, V> LruList<K, V> {
    fn get_slot(&self, key: K) -> Arc<OnceLock<V>> {
        let mut entries = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let entry = match entries.iter().rposition(|(other, _)| *other == key) {
            Some(index) => entries.remove(index),
            None => (key, Arc::default()),
        };
        if entries.len() == LRU_CAPACITY {
            entries.remove(0);
        }
        entries.push_mut(entry).1.clone()
    }
}

/// A collection's tessellator setting and triangulation counter.
#[derive(Debug, Default)]
pub(crate) struct TessellationContext {
    pub(crate) tessellator: Tessellator,
    pub(crate) triangulations: AtomicU64,
}

/// A normalised shape, and the meshes and outlines built from it.
#[derive(Clone, Debug)]
pub(crate) struct MeshCache {
    pub(crate) normalized: NormalizedShape,
    /// Keyed by tolerance and cell.
    cell_meshes: LruList<(f64, Rect), CellMesh>,
    /// Keyed by tolerance and by whether distances are computed.
    outlines: LruList<(f64, bool), Outline>,
}

impl MeshCache {
    pub(crate) fn new(view: &ShapeView<'_>) -> Self {
        let mut normalized = NormalizedShape::new(view);
        normalized.share_knots(view.coordinates);
        Self { normalized, cell_meshes: LruList::default(), outlines: LruList::default() }
    }

    pub(crate) fn clear(&mut self) {
        self.cell_meshes = LruList::default();
        self.outlines = LruList::default();
    }

    /// Appends the geometry in `window` to `clipped`. `coordinates` are those of the source shape.
    pub(crate) fn clip(
        &self,
        coordinates: &[[f64; 2]],
        window: &Window,
        context: &TessellationContext,
        clipped: &mut Clipped,
    ) {
        let normalized = self.normalized.view_with(coordinates);
        let size = normalized.bounds.size().max_element();
        // Coarser levels would be identical, or would reduce a circle to an inscribed polygon.
        let coarsest = if normalized.form.has_coordinates() { size } else { size / 16.0 };
        let tolerance =
            power_of_two_below(window.tolerance.max(0.0).min(coarsest).max(MIN_TOLERANCE));
        let is_small = size <= CELL_SIZE * tolerance;
        if let Some(rect) = window.fill.filter(|_| normalized.kind() == Dimension::Area) {
            let mut add = |cell: Rect| {
                let slot = self.cell_meshes.get_slot((tolerance, cell));
                clipped.add_cell_mesh(
                    slot.get_or_init(|| triangulate(normalized, tolerance, cell, context)),
                    rect,
                );
            };
            let (bounds, on_map) = (normalized.bounds, rect.intersection(Rect::WORLD));
            if is_small && bounds.max.x <= 180.0 {
                if bounds.intersects(rect) {
                    add(Rect::WORLD);
                }
            } else {
                let visible = [0.0, -360.0]
                    .map(|shift| bounds.translated(DVec2::X * shift).intersection(on_map));
                let visible =
                    visible.into_iter().filter(|visible| visible.min.cmplt(visible.max).all());
                get_covering_cells(
                    visible.fold(Rect::EMPTY, Rect::union),
                    on_map.size(),
                    tolerance,
                )
                .for_each(add);
            }
        }
        let Some(rect) = window.outline else { return };
        if is_small {
            let slot = self.outlines.get_slot((tolerance, window.computes_distances));
            let trace = || {
                let mut outline = Outline::default();
                normalized.outline(tolerance, None, window.computes_distances, &mut outline);
                outline.points.shrink_to_fit();
                outline.along.shrink_to_fit();
                outline
            };
            return clipped.add_outline(slot.get_or_init(trace), rect);
        }
        SCRATCH.with_borrow_mut(|(_, _, outline)| {
            normalized.outline(tolerance, Some(rect), window.computes_distances, outline);
            clipped.add_outline(outline, rect);
        });
    }
}

fn triangulate(
    normalized: NormalizedView<'_>,
    tolerance: f64,
    cell: Rect,
    context: &TessellationContext,
) -> CellMesh {
    context.triangulations.fetch_add(1, Relaxed);
    let mut mesh = Mesh::default();
    SCRATCH.with_borrow_mut(|(triangulator, region, _)| {
        normalized.region(tolerance, cell, region);
        triangulator.set_tessellator(context.tessellator);
        triangulator.fill(region, normalized.fill, &mut mesh);
    });
    mesh.vertices.shrink_to_fit();
    mesh.indices.shrink_to_fit();
    let around =
        |batch: &[u32]| Rect::from_points(batch.iter().map(|&index| mesh.vertices[index as usize]));
    let batches: Vec<_> = mesh.indices.chunks(3 * TRIANGLES_PER_BATCH).map(around).collect();
    CellMesh { bounds: batches.iter().copied().fold(Rect::EMPTY, Rect::union), batches, mesh }
}

/// Returns the grid cells that cover `visible`. Their size is at least a quarter of `window`, which
/// bounds their number.
fn get_covering_cells(visible: Rect, window: DVec2, tolerance: f64) -> impl Iterator<Item = Rect> {
    let size = (window / 2.0).map(power_of_two_below).max(DVec2::splat(CELL_SIZE * tolerance));
    let (first, end) = ((visible.min / size).floor(), (visible.max / size).ceil());
    let cell = move |column: i64, row: i64| {
        let min = DVec2::new(column as f64, row as f64) * size;
        Rect { min, max: min + size }.intersection(Rect::WORLD)
    };
    let columns = move |row| (first.x as i64..end.x as i64).map(move |column| cell(column, row));
    (first.y as i64..end.y as i64).flat_map(columns)
}
