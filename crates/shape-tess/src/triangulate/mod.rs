//! Triangulates planar rings with the fastest algorithm that is correct for the input.

mod crossings;
#[cfg(feature = "glu")]
mod glu;
mod grid;
mod mesh;
mod region;
mod simple;
mod small;
mod tessellator;

use std::fmt;

pub(crate) use crossings::Crossings;
pub(crate) use grid::{Grid, IntersectionResolver, power_of_two_below};
pub use mesh::Mesh;
pub(crate) use region::{Contour, Region};
pub(crate) use simple::{SimplePolygons, doubled_area};
pub use tessellator::{ParseTessellatorError, Tessellator};

use crate::{
    ShapeError,
    offsets::{check_offsets, ranges},
};

/// Products of larger coordinates could overflow.
const MAX_COORDINATE: f64 = 1e100;

/// How the rings of one polygon combine.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum FillRule {
    /// A point is inside if the sum of the rings' winding numbers is not zero.
    #[default]
    NonZero,
    /// A point is inside if the sum of the rings' winding numbers is odd.
    EvenOdd,
    /// A point is inside if its winding number is non-zero for the first ring and zero for each
    /// other.
    Holes,
}

impl FillRule {
    /// Returns `true` if a point with these `windings`, one for each ring, is inside.
    pub(crate) fn fills(self, mut windings: impl Iterator<Item = i32>) -> bool {
        match self {
            Self::NonZero => windings.sum::<i32>() != 0,
            Self::EvenOdd => windings.sum::<i32>() % 2 != 0,
            Self::Holes => {
                windings.next().is_some_and(|outer| outer != 0) && windings.all(|hole| hole == 0)
            }
        }
    }
}

/// Triangulates planar polygons, whose rings may touch or cross. Reuse one value to retain its
/// allocations.
///
/// ```
/// use shape_tess::{FillRule, Mesh, Triangulator};
///
/// let bow_tie = [[0.0, 0.0], [2.0, 2.0], [2.0, 0.0], [0.0, 2.0]];
/// let mut mesh = Mesh::default();
/// Triangulator::default().triangulate(&bow_tie, &[], FillRule::NonZero, &mut mesh)?;
/// assert_eq!(mesh.area(), 2.0);
/// # Ok::<(), shape_tess::ShapeError>(())
/// ```
#[derive(Default)]
pub struct Triangulator {
    tessellator: Tessellator,
    input: Region,
    simple: SimplePolygons,
    resolver: IntersectionResolver,
    ends: Vec<u32>,
}

impl fmt::Debug for Triangulator {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Triangulator")
            .field("tessellator", &self.tessellator)
            .finish_non_exhaustive()
    }
}

impl Triangulator {
    /// Creates a triangulator that uses `tessellator`.
    pub fn new(tessellator: Tessellator) -> Self {
        Self { tessellator, ..Self::default() }
    }

    /// Appends the interior of one polygon to `mesh`.
    ///
    /// `rings` holds offsets into `points` as in [`ShapeView`](crate::ShapeView), and is empty for
    /// one ring. Vertices are exact if the rings are simple and small, and are otherwise snapped to
    /// a billionth of the polygon's size.
    ///
    /// # Errors
    ///
    /// Fails if `rings` does not partition `points`, or a coordinate is not finite or exceeds 1e100
    /// in magnitude. On error `mesh` is unchanged.
    pub fn triangulate(
        &mut self,
        points: &[[f64; 2]],
        rings: &[u32],
        rule: FillRule,
        mesh: &mut Mesh,
    ) -> Result<(), ShapeError> {
        check_offsets("ring", rings, points.len())?;
        let in_range = |value: f64| value.abs() <= MAX_COORDINATE;
        if !points.as_flattened().iter().fold(true, |all, &value| all & in_range(value)) {
            let index =
                points.as_flattened().iter().position(|&value| !in_range(value)).unwrap_or(0);
            let (value, index) = (points.as_flattened()[index], index / 2);
            let mut spans = ranges(rings, points.len()).enumerate();
            let (ring, span) = spans.find(|(_, span)| span.contains(&index)).unwrap_or_default();
            let vertex = index - span.start;
            return Err(match value.is_finite() {
                true => ShapeError::OutOfRange { ring, vertex, value },
                false => ShapeError::NotFinite { ring, vertex },
            });
        }
        let mut region = std::mem::take(&mut self.input);
        region.clear();
        for (ring, span) in ranges(rings, points.len()).enumerate() {
            region.push(points[span].iter().map(|&point| point.into()), 0, ring as u32);
        }
        self.fill_polygon(&region, &region.contours, rule, mesh);
        self.input = region;
        Ok(())
    }

    /// Appends the union of the region's polygons to `mesh`.
    pub(crate) fn fill(&mut self, region: &Region, rule: FillRule, mesh: &mut Mesh) {
        for group in region.independent_groups() {
            self.fill_polygon(region, &group, rule, mesh);
        }
    }

    pub(crate) fn set_tessellator(&mut self, tessellator: Tessellator) {
        self.tessellator = tessellator;
    }

    fn fill_polygon(
        &mut self,
        region: &Region,
        contours: &[Contour],
        rule: FillRule,
        mesh: &mut Mesh,
    ) {
        let tessellator = self.tessellator;
        match tessellator {
            _ if contours.is_empty() => {}
            Tessellator::Auto if self.fill_simple(region, contours, rule, mesh) => {}
            Tessellator::Auto => self.resolver.fill(region, contours, rule, mesh),
            #[cfg(feature = "glu")]
            Tessellator::Glu => glu::fill(&mut self.resolver, region, contours, rule, mesh),
        }
    }

    /// Triangulates one simple outer ring with proper holes. Returns `false` for other input.
    fn fill_simple(
        &mut self,
        region: &Region,
        contours: &[Contour],
        rule: FillRule,
        mesh: &mut Mesh,
    ) -> bool {
        let outer = &contours[0];
        let is_counter_clockwise =
            |contour: &Contour| doubled_area(region.points_of(contour)) > 0.0;
        let is_outer_counter_clockwise = contours.len() > 1 && is_counter_clockwise(outer);
        let is_hole = |hole: &Contour| {
            hole.part == outer.part
                && hole.ring != outer.ring
                && (rule != FillRule::NonZero
                    || is_counter_clockwise(hole) != is_outer_counter_clockwise)
        };
        let mut holes = contours.windows(2);
        if contours.len() > simple::MAX_RING_COUNT
            || (rule == FillRule::Holes && outer.ring != 0)
            || !holes.all(|pair| pair[0].ring != pair[1].ring && is_hole(&pair[1]))
        {
            return false;
        }
        self.ends.clear();
        self.ends.extend(contours.iter().map(|contour| contour.end - outer.start));
        let points =
            &region.points[outer.start as usize..contours[contours.len() - 1].end as usize];
        let triangles = self.simple.triangulate(points, &self.ends);
        triangles.map(|indices| mesh.append(points.iter().copied(), indices)).is_some()
    }
}
