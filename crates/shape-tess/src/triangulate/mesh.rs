use geo_math::glam::DVec2;

use super::doubled_area;

/// An indexed mesh of planar triangles that do not overlap, in either winding.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Mesh {
    /// The vertex positions.
    pub vertices: Vec<DVec2>,
    /// Three indices into `vertices` for each triangle.
    pub indices: Vec<u32>,
}

impl Mesh {
    /// Removes all triangles and retains the allocations.
    pub fn clear(&mut self) {
        self.vertices.clear();
        self.indices.clear();
    }

    /// Returns the vertices of each triangle.
    pub fn triangles(&self) -> impl Iterator<Item = [DVec2; 3]> {
        self.indices
            .as_chunks()
            .0
            .iter()
            .map(|triangle| triangle.map(|i| self.vertices[i as usize]))
    }

    /// Returns the total area of the triangles.
    pub fn area(&self) -> f64 {
        self.triangles().map(|triangle| doubled_area(&triangle).abs()).sum::<f64>() / 2.0
    }

    pub(super) fn append(&mut self, vertices: impl Iterator<Item = DVec2>, indices: &[u32]) {
        let base = self.vertices.len() as u32;
        self.vertices.extend(vertices);
        self.indices.extend(indices.iter().map(|index| base + index));
    }
}
