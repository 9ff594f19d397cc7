//! Per-frame rendering statistics.

/// Statistics of one frame.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct DrawStats {
    /// The number of drape tiles that were fully or partially redrawn.
    pub tiles_drawn: usize,
    /// The number of triangles drawn into drape tiles.
    pub tile_triangles: usize,
    /// The number of terrain triangles.
    pub terrain_triangles: usize,
    /// The number of model triangles, counted once per instance.
    pub model_triangles: usize,
    /// The number of draw calls in all passes.
    pub draw_calls: usize,
    /// The number of bytes of geometry and texels uploaded to the GPU.
    pub uploaded_bytes: usize,
    /// The number of bytes of cached GPU resources, excluding the target and its depth attachment.
    pub resident_bytes: usize,
}
