use geo_math::{Angle, Ellipsoid, Meters};

const MIN_TOLERANCE: f64 = 1e-3;
/// The widest stroke in metres. The projection in which strokes are built distorts wider ones.
const MAX_STROKE_WIDTH: f64 = 200_000.0;
/// The coarsest subdivision in degrees, whatever the tolerance.
const MAX_GRID_STEP: f64 = 4.0;

/// The options of [`GlobeMesh::from_shapes`](crate::GlobeMesh::from_shapes).
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct GlobeMeshOptions {
    /// The maximum distance of the mesh from the exact shape on the ellipsoid. At least 1 mm.
    pub tolerance: Meters,
    /// Whether areas are filled. The default is `true`.
    pub has_fill: bool,
    /// The width on the ground of lines and outlines, and the diameter of points, up to 200 km.
    /// Joins and caps are round. The default, `None`, omits strokes and points.
    pub stroke_width: Option<Meters>,
    /// The vertex count above which meshing fails, which bounds its memory. The default is 2²⁴.
    pub max_vertex_count: u32,
}

/// An error from [`GlobeMesh::from_shapes`](crate::GlobeMesh::from_shapes).
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum GlobeMeshError {
    /// The tolerance, in metres, is below 1 mm or not finite.
    #[error("tolerance is {0} m; it must be finite and at least {MIN_TOLERANCE} m")]
    InvalidTolerance(f64),
    /// The stroke width, in metres, is not positive or exceeds 200 km.
    #[error("stroke_width is {0} m; it must be positive and at most {MAX_STROKE_WIDTH} m")]
    InvalidStrokeWidth(f64),
    /// The mesh would have more vertices than this limit.
    #[error("the mesh needs more than {0} vertices; raise tolerance or max_vertex_count")]
    TooManyVertices(u32),
}

impl GlobeMeshOptions {
    /// Creates options for fills within `tolerance`, without strokes.
    pub const fn new(tolerance: Meters) -> Self {
        Self { tolerance, has_fill: true, stroke_width: None, max_vertex_count: 1 << 24 }
    }

    /// Enables strokes that are `width` wide on the ground.
    pub const fn with_stroke_width(self, width: Meters) -> Self {
        Self { stroke_width: Some(width), ..self }
    }

    pub(super) fn validate(&self) -> Result<(), GlobeMeshError> {
        if !(MIN_TOLERANCE..f64::INFINITY).contains(&self.tolerance.0) {
            return Err(GlobeMeshError::InvalidTolerance(self.tolerance.0));
        }
        match self.stroke_width {
            Some(Meters(width)) if !(f64::MIN_POSITIVE..=MAX_STROKE_WIDTH).contains(&width) => {
                Err(GlobeMeshError::InvalidStrokeWidth(width))
            }
            _ => Ok(()),
        }
    }

    /// Returns the tolerance in degrees for flattening outlines: 0.4 of the total. The rest is left
    /// for the subdivision and for the arcs of strokes.
    pub(super) fn outline_tolerance(&self) -> f64 {
        (0.4 * self.tolerance.0 / Ellipsoid::WGS84.equatorial_radius().0).to_degrees()
    }

    /// Returns the side of a subdivision cell. A triangle in a cell of `s` radians is within
    /// 0.3 `R s²` of a sphere of radius `R`, which for this step is 0.3 of the tolerance.
    pub(super) fn grid_step(&self) -> Angle {
        let radians = (self.tolerance.0 / Ellipsoid::WGS84.equatorial_radius().0).sqrt();
        Angle::from_degrees(radians.to_degrees().min(MAX_GRID_STEP))
    }
}
