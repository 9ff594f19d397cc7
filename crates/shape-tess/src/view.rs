use std::ops::Range;

use geo_math::{Altitude, Meters, glam::DVec2};
use path_interp::PathType;

use crate::{
    EdgeInterpretation, RingRules, ShapeError, ShapeType,
    offsets::{check_offsets, range, ranges},
    triangulate::Crossings,
};

const MAX_LONGITUDE: f64 = 1e5;

/// The reference from which a shape's heights are measured.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum AltitudeMode {
    /// The shape is clamped to the ground, and its heights are ignored.
    #[default]
    OnGround,
    /// Metres above the ground.
    AboveGround,
    /// Metres above mean sea level.
    AboveSea,
}

impl AltitudeMode {
    /// Returns the altitude of a vertex with `height` in this mode.
    pub fn to_altitude(self, height: Meters) -> Altitude {
        match self {
            Self::OnGround => Altitude::GROUND,
            Self::AboveGround => Altitude::AboveGround(height),
            Self::AboveSea => Altitude::AboveSea(height),
        }
    }
}

/// An unvalidated shape that borrows flat arrays.
///
/// An offset list has one more entry than the ranges that it delimits, and is relative to its first
/// entry, so a slice of a longer offset array can be passed unchanged.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ShapeView<'a> {
    /// The type of the shape, with its parameters.
    pub shape_type: ShapeType,
    /// Longitude and latitude in degrees. Repeating a ring's first point at its end is optional.
    pub coordinates: &'a [[f64; 2]],
    /// Heights in metres: empty, or one for each coordinate.
    pub heights: &'a [f64],
    /// Offsets into `coordinates` that delimit rings or lines. Empty for a single ring.
    pub rings: &'a [u32],
    /// Offsets into the rings that delimit polygons. Empty for a single polygon.
    pub parts: &'a [u32],
    /// The path type of the edges.
    pub path: PathType,
    /// The reference from which `heights` are measured.
    pub altitude: AltitudeMode,
    /// The rules that determine the area that the rings enclose.
    pub rules: RingRules,
}

impl<'a> ShapeView<'a> {
    /// Returns the number of rings or lines.
    pub fn ring_count(&self) -> usize {
        self.rings.len().checked_sub(1).unwrap_or(1)
    }

    /// Returns the range of coordinates of each ring or line.
    ///
    /// # Panics
    ///
    /// May panic if the offsets fail [`check`](Self::check).
    pub fn ring_ranges(&self) -> impl Iterator<Item = Range<usize>> + Clone + use<'a> {
        ranges(self.rings, self.coordinates.len())
    }

    /// Returns the range of rings of each polygon.
    ///
    /// # Panics
    ///
    /// May panic if the offsets fail [`check`](Self::check).
    pub fn part_ranges(&self) -> impl Iterator<Item = Range<usize>> + Clone + use<'a> {
        ranges(self.parts, self.ring_count())
    }

    /// Returns the coordinates of the ring or line at `index`.
    ///
    /// # Panics
    ///
    /// If `index` is out of range, or the offsets fail [`check`](Self::check).
    pub fn ring(&self, index: usize) -> &'a [[f64; 2]] {
        &self.coordinates[range(self.rings, self.coordinates.len(), index)]
    }

    /// Validates the geometry.
    ///
    /// # Errors
    ///
    /// Returns the first error in the parameters, offsets, heights or coordinates.
    pub fn check(&self) -> Result<(), ShapeError> {
        self.shape_type.check()?;
        let (vertices, heights) = (self.coordinates.len(), self.heights.len());
        check_offsets("ring", self.rings, vertices)?;
        check_offsets("part", self.parts, self.ring_count())?;
        if heights != 0 && heights != vertices {
            return Err(ShapeError::HeightCount { heights, vertices });
        }
        let in_range = |&[lon, lat]: &[f64; 2]| (lon.abs() <= MAX_LONGITUDE) & (lat.abs() <= 90.0);
        let is_valid = self.coordinates.iter().fold(true, |all, point| all & in_range(point))
            && self.heights.iter().all(|height| height.is_finite());
        if is_valid && self.path != PathType::GreatCircle {
            return Ok(());
        }
        self.ring_ranges().enumerate().try_for_each(|(ring, range)| self.check_ring(ring, range))
    }

    fn check_ring(&self, ring: usize, range: Range<usize>) -> Result<(), ShapeError> {
        let points = &self.coordinates[range.clone()];
        for (vertex, &[value, latitude]) in points.iter().enumerate() {
            let height = self.heights.get(range.start + vertex).copied().unwrap_or(0.0);
            if !(value.is_finite() && latitude.is_finite() && height.is_finite()) {
                return Err(ShapeError::NotFinite { ring, vertex });
            } else if latitude.abs() > 90.0 {
                return Err(ShapeError::LatitudeOutOfRange { ring, vertex, latitude });
            } else if value.abs() > MAX_LONGITUDE {
                return Err(ShapeError::OutOfRange { ring, vertex, value });
            }
        }
        let edges = match self.shape_type {
            ShapeType::Polygons => points.len(),
            ShapeType::Lines => points.len().saturating_sub(1),
            _ => 0,
        };
        let end = |index: usize| -> DVec2 { self.rules.snap(points[index % points.len()]) };
        match (0..edges).find(|&edge| self.path.is_undefined_between(end(edge), end(edge + 1))) {
            Some(edge) => Err(ShapeError::AntipodalEdge { ring, edge }),
            None => Ok(()),
        }
    }

    /// Returns the interpretation of the first four-vertex ring whose direction around the globe is
    /// ambiguous, or `None` if there is no such ring.
    ///
    /// # Panics
    ///
    /// May panic if the offsets fail [`check`](Self::check).
    pub fn find_ambiguity(&self) -> Option<EdgeInterpretation> {
        if self.shape_type != ShapeType::Polygons || self.path != PathType::Linear {
            return None;
        }
        self.part_ranges()
            .find_map(|rings| self.rules.find_ambiguity(rings.map(|index| self.ring(index))))
    }

    /// Returns `true` if no polygon ring touches or crosses itself in the plane, as written.
    ///
    /// # Panics
    ///
    /// May panic if the offsets fail [`check`](Self::check).
    pub fn has_simple_rings(&self) -> bool {
        let (mut crossings, mut ring) = (Crossings::default(), Vec::new());
        self.shape_type != ShapeType::Polygons
            || self.ring_ranges().all(|range| {
                self.rules.clean_points(&self.coordinates[range], true, &mut ring);
                crossings.is_simple(&ring, &[ring.len() as u32])
            })
    }
}
