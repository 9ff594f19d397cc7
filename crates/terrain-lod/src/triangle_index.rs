//! Height look-ups on the triangles of a terrain mesh.

use draw_list::GroundMesh;
use geo_math::glam::{DVec2, Vec2, Vec3};

/// A spatial index of a mesh's triangles, for height look-ups.
#[derive(Debug, Default)]
pub(crate) struct TriangleIndex {
    /// The height of each vertex.
    pub(crate) heights: Vec<f32>,
    /// The offset of each block in the index buffer, followed by the buffer's length.
    pub(crate) block_offsets: Vec<u32>,
    /// The number of blocks per side.
    pub(crate) blocks: usize,
    /// The maximum of `heights`.
    pub(crate) max_height: f32,
}

impl TriangleIndex {
    pub(crate) fn sample_height(&self, mesh: &GroundMesh, uv: DVec2) -> f32 {
        let position = uv.clamp(DVec2::ZERO, DVec2::ONE).as_vec2();
        let [column, row] = (position * self.blocks as f32)
            .to_array()
            .map(|coordinate| (coordinate as usize).min(self.blocks - 1));
        let block = row * self.blocks + column;
        let mut best = (f32::MIN, 0.0);
        for triangle in mesh.indices
            [self.block_offsets[block] as usize..self.block_offsets[block + 1] as usize]
            .as_chunks::<3>()
            .0
        {
            let get_offset =
                |corner: usize| Vec2::from(mesh.vertices[triangle[corner] as usize].uv) - position;
            let (a, b, c) = (get_offset(0), get_offset(1), get_offset(2));
            let areas = Vec3::new(b.perp_dot(c), c.perp_dot(a), a.perp_dot(b));
            let weights = areas / areas.element_sum();
            if weights.min_element() > best.0 {
                best = (
                    weights.min_element(),
                    (0..3)
                        .map(|corner| weights[corner] * self.heights[triangle[corner] as usize])
                        .sum(),
                );
            }
            if best.0 >= 0.0 {
                break;
            }
        }
        best.1
    }

    pub(crate) fn bytes(&self) -> usize {
        size_of_val(&self.heights[..]) + size_of_val(&self.block_offsets[..])
    }
}
