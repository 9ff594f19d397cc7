//! Finds the parts of an elevated shape that are below the terrain, so that they can be drawn
//! through it. A track at its true height is often below a coarse terrain model.

use geo_math::{Ellipsoid, Ground, Point};
use shape_tess::ExtrudedMesh;

use crate::visibility::VisibilityContext;

/// Pixels by which a point must be below the terrain to count as buried.
const MIN_DEPTH_PIXELS: f64 = 0.5;
/// Pixels between terrain samples along a line.
const SAMPLE_SPACING_PIXELS: f64 = 6.0;
/// The most terrain samples along one line, beyond those at its vertices.
const MAX_SAMPLE_COUNT: f64 = 4096.0;

/// A point of a shape.
#[derive(Clone, Copy)]
pub(super) struct Sample {
    pub(super) point: Point,
    /// The point of the terrain's surface above `point`, if that is buried.
    pub(super) surface: Option<Point>,
}

impl Sample {
    /// Returns `true` if the sample is buried, and the terrain's surface above it cannot be seen.
    pub(super) fn is_hidden(&self, visibility: &VisibilityContext) -> bool {
        self.surface.is_some_and(|surface| visibility.is_occluded(surface))
    }
}

/// The parts of a mesh's top that are below the terrain.
#[derive(Default)]
pub(super) struct BuriedParts {
    /// The runs of each line, if it was tested. A line that is wholly above the terrain has none.
    pub(super) line_runs: Vec<Vec<LineRun>>,
    pub(super) points: Vec<Sample>,
    /// Whether there is a top face, all of whose outline is buried.
    pub(super) is_face_buried: bool,
}

/// A part of a line that is either above the terrain or below it.
pub(super) struct LineRun {
    pub(super) samples: Vec<Sample>,
    pub(super) is_buried: bool,
}

/// Compares points with the terrain at one level of detail.
pub(super) struct BurialTest<'a> {
    pub(super) ellipsoid: Ellipsoid,
    pub(super) ground: &'a dyn Ground,
    pub(super) meters_per_pixel: f64,
}

impl BurialTest<'_> {
    /// Returns the buried parts of `mesh`, and removes the buried points from it.
    pub(super) fn extract_buried_parts(&self, mesh: &mut ExtrudedMesh) -> BuriedParts {
        let tops =
            mesh.lines.iter().map(|line| Vec::from_iter(line.edges.iter().map(|edge| edge.top)));
        let line_runs = Vec::from_iter(tops.map(|points| self.split_line(&points)));
        let mut points = Vec::new();
        mesh.points.retain(|edge| {
            let sample = self.sample_point(edge.top);
            points.extend(sample.surface.map(|_| sample));
            sample.surface.is_none()
        });
        let is_face_buried = !mesh.face_indices.is_empty()
            && !line_runs.is_empty()
            && line_runs.iter().all(|runs| matches!(&runs[..], [run] if run.is_buried));
        BuriedParts { line_runs, points, is_face_buried }
    }

    fn sample_point(&self, point: Point) -> Sample {
        let position = self.ellipsoid.to_geodetic(point);
        let ground_height = self.ground.height_at(position.location);
        let depth = (ground_height - position.height).0;
        let surface = (depth > MIN_DEPTH_PIXELS * self.meters_per_pixel)
            .then(|| self.ellipsoid.to_cartesian(position.location.at(ground_height)));
        Sample { point, surface }
    }

    /// Splits the polyline `points` where it enters or leaves the terrain. Returns no runs if it is
    /// wholly above the terrain.
    fn split_line(&self, points: &[Point]) -> Vec<LineRun> {
        let length: f64 = points.windows(2).map(|edge| edge[0].distance(edge[1])).sum();
        let spacing =
            (SAMPLE_SPACING_PIXELS * self.meters_per_pixel).max(length / MAX_SAMPLE_COUNT);
        let dense_points = points.windows(2).flat_map(|edge| {
            let step_count = (edge[0].distance(edge[1]) / spacing).ceil().max(1.0) as u32;
            (0..step_count).map(move |step| {
                edge[0] + (edge[1] - edge[0]) * (f64::from(step) / f64::from(step_count))
            })
        });
        let samples =
            dense_points.chain(points.last().copied()).map(|point| self.sample_point(point));
        let mut runs: Vec<LineRun> = Vec::new();
        for edge in Vec::from_iter(samples).windows(2) {
            let is_buried = edge.iter().any(|sample| sample.surface.is_some());
            match runs.last_mut() {
                Some(run) if run.is_buried == is_buried => run.samples.push(edge[1]),
                _ => runs.push(LineRun { samples: edge.to_vec(), is_buried }),
            }
        }
        if runs.iter().any(|run| run.is_buried) { runs } else { Vec::new() }
    }
}

/// Calls `visit` with each part of a line that is not [hidden](Sample::is_hidden). Samples that are
/// much closer together than the sample spacing share one test.
pub(super) fn for_each_visible_part(
    samples: &[Sample],
    meters_per_pixel: f64,
    visibility: &VisibilityContext,
    visit: impl FnMut(&[Sample]),
) {
    let min_distance = SAMPLE_SPACING_PIXELS * meters_per_pixel / 2.0;
    let mut last_test: Option<(Point, bool)> = None;
    let parts = samples.split(|sample| {
        let nearby_test = last_test.filter(|test| test.0.distance(sample.point) < min_distance);
        last_test
            .insert(nearby_test.unwrap_or_else(|| (sample.point, sample.is_hidden(visibility))))
            .1
    });
    parts.filter(|part| part.len() > 1).for_each(visit);
}
