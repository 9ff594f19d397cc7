use bytemuck::{Pod, Zeroable};
use geo_math::{Aabb, Point};

/// A terrain vertex.
///
/// The position is split into a high part (integer metres) and a low part (the remainder). The eye
/// position is subtracted from each part without loss of precision, so a vertex that two patches
/// share has an identical position in both.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct GroundVertex {
    /// The integer part of the Earth-centred position, in metres.
    pub position_high: [i32; 3],
    /// The fractional part of the position, in metres.
    pub position_low: [f32; 3],
    /// The offset east and south of the patch's north-west corner, as a fraction of the patch size.
    pub uv: [f32; 2],
}

impl GroundVertex {
    /// Creates a vertex at `point` with the patch coordinates `uv`.
    #[inline]
    pub fn new(point: Point, uv: [f32; 2]) -> Self {
        let whole = point.to_array().map(|meters| meters as i32);
        Self {
            position_high: whole,
            position_low: std::array::from_fn(|axis| (point[axis] - f64::from(whole[axis])) as f32),
            uv,
        }
    }

    /// Returns the position as the sum of its high and low parts.
    pub fn point(&self) -> Point {
        Point(
            std::array::from_fn(|axis| {
                f64::from(self.position_high[axis]) + f64::from(self.position_low[axis])
            })
            .into(),
        )
    }
}

/// A terrain mesh: the triangles of one patch.
#[derive(Clone, Debug, PartialEq)]
pub struct GroundMesh {
    /// The vertex buffer.
    pub vertices: Vec<GroundVertex>,
    /// Three indices per triangle, counter-clockwise when viewed from above.
    pub indices: Vec<u32>,
    /// The bounding box of `vertices`.
    pub bounds: Aabb,
}

impl Default for GroundMesh {
    fn default() -> Self {
        Self::new(Vec::new(), Vec::new())
    }
}

impl GroundMesh {
    /// Creates a mesh and computes its bounding box.
    pub fn new(vertices: Vec<GroundVertex>, indices: Vec<u32>) -> Self {
        Self {
            bounds: Aabb::from_points(vertices.iter().map(GroundVertex::point)),
            vertices,
            indices,
        }
    }

    /// Returns the size of the vertex and index buffers, in bytes.
    pub fn bytes(&self) -> usize {
        size_of_val(&self.vertices[..]) + size_of_val(&self.indices[..])
    }
}
