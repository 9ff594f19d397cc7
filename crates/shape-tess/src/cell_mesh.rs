use geo_math::Rect;

use crate::Mesh;

/// The number of consecutive triangles that share a bounding box.
pub(crate) const TRIANGLES_PER_BATCH: usize = 16;

/// The triangles of one cell.
#[derive(Debug, Default)]
pub(crate) struct CellMesh {
    pub(crate) mesh: Mesh,
    pub(crate) bounds: Rect,
    /// The bounding box of each batch of triangles.
    pub(crate) batches: Vec<Rect>,
}
