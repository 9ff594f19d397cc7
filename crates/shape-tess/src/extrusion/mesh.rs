use geo_math::Point;

/// A vertex of a shape's top, and the vertex of its bottom directly below. The two coincide where
/// the shape has no thickness.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct WallEdge {
    /// The upper vertex.
    pub top: Point,
    /// The lower vertex.
    pub bottom: Point,
}

/// A line or a ring of an [`ExtrudedMesh`]. Each two consecutive edges bound one wall quad.
#[derive(Clone, Debug, PartialEq)]
pub struct ExtrudedLine {
    /// The vertices along the line.
    pub edges: Vec<WallEdge>,
    /// Whether the last of `edges` repeats the first.
    pub is_ring: bool,
}

/// The geometry of one elevated shape at one level of detail, in Earth-centred coordinates.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ExtrudedMesh {
    /// The vertices of the top and bottom faces.
    pub face_vertices: Vec<WallEdge>,
    /// Three indices into `face_vertices` for each triangle, in either winding.
    pub face_indices: Vec<u32>,
    /// The shape's lines, or the rings of its outline.
    pub lines: Vec<ExtrudedLine>,
    /// The shape's points, if it consists of points.
    pub points: Vec<WallEdge>,
    /// The greatest distance in metres from top to bottom.
    pub thickness: f64,
    /// Whether the bottom face is off the ground, and so can be seen.
    pub has_floor: bool,
}
