/// An error in input geometry. Ring, vertex and edge indices start at 0, and a line counts as a
/// ring.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its fields")]
pub enum ShapeError {
    /// A coordinate or height is NaN or infinite.
    #[error("vertex {vertex} of ring {ring} is not a finite number")]
    NotFinite { ring: usize, vertex: usize },
    /// A latitude is outside -90 to 90 degrees. It is not clamped, which would hide swapped axes.
    #[error(
        "vertex {vertex} of ring {ring} has latitude {latitude}, which is outside -90 to 90; \
         the order is longitude, latitude"
    )]
    LatitudeOutOfRange { ring: usize, vertex: usize, latitude: f64 },
    /// The magnitude of a longitude exceeds 100,000 degrees, or that of a planar coordinate 1e100.
    #[error("vertex {vertex} of ring {ring} has the coordinate {value:e}, which is out of range")]
    OutOfRange { ring: usize, vertex: usize, value: f64 },
    /// A great-circle edge joins antipodal points, so its path is not unique.
    #[error("edge {edge} of ring {ring} joins antipodes; add a point between them")]
    AntipodalEdge { ring: usize, edge: usize },
    /// A radius or half size is negative or not finite.
    #[error("the {name} is {meters} m; it must be finite and not negative")]
    Dimension { name: &'static str, meters: f64 },
    /// An ellipse, quad or square extends to the antipode of its centre, where it would overlap
    /// itself.
    #[error("the shape extends {meters:.0} m from its centre; the limit is 19,970,000 m")]
    PastAntipode { meters: f64 },
    /// A heading is NaN or infinite.
    #[error("the heading is not a finite number")]
    Heading,
    /// The number of heights is neither zero nor the number of vertices.
    #[error("there are {heights} heights for {vertices} vertices")]
    HeightCount { heights: usize, vertices: usize },
    /// Offsets decrease, or do not span exactly the array that they index.
    #[error("the {name} offsets must be sorted and span exactly {items} items")]
    Offsets { name: &'static str, items: usize },
    /// The vertex count exceeds the range of 32-bit indices.
    #[error("there are more than 2 billion vertices")]
    TooManyVertices,
}

/// The first invalid shape of a bulk insert.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[error("shape {index} is not valid")]
pub struct BulkError {
    /// The index of the shape in the input.
    pub index: usize,
    /// The validation error.
    pub source: ShapeError,
}
