use geo_math::{Angle, Location, Meters, glam::DVec2};

use crate::{Curve, CurveSegment, Edge, Geodesy, PathType, flatten, unwrapped::unwrap_edge};

/// The error returned when a path cannot be densified.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum DensifyError {
    /// A great-circle edge joins antipodes, so its path is not unique.
    #[error("edge {edge} joins antipodes; add a point between them")]
    AntipodalEdge {
        /// The zero-based index of the edge.
        edge: usize,
    },
    /// The tolerance is NaN or less than 1e-11 degrees (about one micrometre).
    #[error("tolerance must be at least 1e-11 degrees; found {0}")]
    Tolerance(f64),
    /// The spacing is not positive, or would produce more than 100 million points on one edge.
    #[error("spacing must be positive and give at most 100 million points per edge; found {0} m")]
    Spacing(f64),
}

impl Geodesy {
    /// Inserts points so that the polyline, linear in degrees, is within `tolerance` of the path.
    ///
    /// `locations` are preserved bit for bit. Where the path crosses a pole, the output has two
    /// points on the pole.
    ///
    /// # Errors
    ///
    /// Returns an error if `tolerance` is NaN or less than 1e-11 degrees, or a great-circle edge
    /// joins antipodes.
    pub fn densify(
        &self,
        path: PathType,
        locations: &[Location],
        tolerance: Angle,
    ) -> Result<Vec<Location>, DensifyError> {
        let tolerance = tolerance.degrees();
        if tolerance.is_nan() || tolerance < 1e-11 {
            return Err(DensifyError::Tolerance(tolerance));
        }
        self.subdivide_edges(path, locations, |edge, from, to, output| {
            if !edge.is_straight() {
                let mut emit = |points: &[DVec2], _, _| append_locations(output, points);
                flatten(edge, CurveSegment::from_endpoints(from, to), tolerance, None, &mut emit);
                output.pop();
            }
            Ok(())
        })
    }

    /// Divides each edge into the minimum number of equal [`Edge`] parameter steps whose mean
    /// length is at most `spacing`.
    ///
    /// `locations` are preserved bit for bit.
    ///
    /// # Errors
    ///
    /// Returns an error if `spacing` is not positive or would produce more than 100 million points
    /// on one edge, or a great-circle edge joins antipodes.
    pub fn densify_evenly(
        &self,
        path: PathType,
        locations: &[Location],
        spacing: Meters,
    ) -> Result<Vec<Location>, DensifyError> {
        let mut batch = [DVec2::ZERO; 128];
        self.subdivide_edges(path, locations, |edge, from, to, output| {
            let step_count = (self.edge_length(path, from, to).0 / spacing.0).ceil();
            if !(0.0..=1e8).contains(&step_count) || spacing.0 <= 0.0 {
                return Err(DensifyError::Spacing(spacing.0));
            }
            output.reserve(step_count as usize);
            for first in (1..step_count as usize).step_by(batch.len()) {
                let count = batch.len().min(step_count as usize - first);
                edge.sample(first as f64 / step_count, 1.0 / step_count, &mut batch[..count]);
                append_locations(output, &batch[..count]);
            }
            Ok(())
        })
    }

    /// Copies `locations`, inserts the pole vertices, and calls `subdivide` to append the interior
    /// points of each resulting edge.
    fn subdivide_edges(
        &self,
        path: PathType,
        locations: &[Location],
        mut subdivide: impl FnMut(&Edge, DVec2, DVec2, &mut Vec<Location>) -> Result<(), DensifyError>,
    ) -> Result<Vec<Location>, DensifyError> {
        let mut output = Vec::with_capacity(locations.len());
        output.extend(locations.first());
        for (edge, ends) in locations.windows(2).enumerate() {
            let (mut from, to) = unwrap_edge(ends[0], ends[1]);
            if path.is_undefined_between(from, to) {
                return Err(DensifyError::AntipodalEdge { edge });
            }
            for pole_vertex in path.pole_vertices(from, to).into_iter().flatten() {
                subdivide(
                    &Edge::new(self, path, from, pole_vertex),
                    from,
                    pole_vertex,
                    &mut output,
                )?;
                append_locations(&mut output, &[pole_vertex]);
                from = pole_vertex;
            }
            subdivide(&Edge::new(self, path, from, to), from, to, &mut output)?;
            output.push(ends[1]);
        }
        Ok(output)
    }
}

fn append_locations(output: &mut Vec<Location>, points: &[DVec2]) {
    output.extend(points.iter().map(|point| Location::clamped_branchless(*point)));
}
