use geo_math::glam::DVec2;

/// The triangles of a stroke. They may overlap and have either winding, so a translucent stroke
/// must be drawn such that each sample is blended once, as with a depth or stencil test.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct StrokeMesh {
    /// Positions in the plane of the stroked line.
    pub vertices: Vec<DVec2>,
    /// Three indices into `vertices` for each triangle.
    pub indices: Vec<u32>,
}

impl StrokeMesh {
    /// Removes all triangles and retains the allocations.
    #[inline]
    pub fn clear(&mut self) {
        self.vertices.clear();
        self.indices.clear();
    }

    /// Appends a convex polygon as a triangle fan.
    #[inline]
    pub fn push_convex_polygon(&mut self, vertices: impl IntoIterator<Item = DVec2>) {
        let first = self.vertices.len() as u32;
        self.vertices.extend(vertices);
        let fan = (first + 2..self.vertices.len() as u32).flat_map(|last| [first, last - 1, last]);
        self.indices.extend(fan);
    }

    /// Returns the vertices of each triangle.
    pub fn triangles(&self) -> impl Iterator<Item = [DVec2; 3]> {
        let triangles = self.indices.as_chunks::<3>().0.iter();
        triangles.map(|triangle| triangle.map(|index| self.vertices[index as usize]))
    }

    /// Appends `vertex` and returns its index.
    #[inline]
    pub(super) fn push_vertex(&mut self, vertex: DVec2) -> u32 {
        self.vertices.push(vertex);
        self.vertices.len() as u32 - 1
    }
}
