use std::f64::consts::{PI, TAU};

use geo_math::glam::{DMat2, DVec2};

use super::StrokeMesh;
use crate::{Cap, Join, Stroke};

/// Pixels by which a chord may deviate from an arc.
const ARC_TOLERANCE: f64 = 0.1;
/// The tolerance for lines up to 4 pixels wide, whose joins are too small to see.
const THIN_ARC_TOLERANCE: f64 = 0.25;
const MAX_CIRCLE_SEGMENT_COUNT: f64 = 1024.0;

/// Expands polylines in a plane into triangles, with joins and caps.
///
/// The width is measured through a *metric*: a function that returns, for a point of the plane, the
/// matrix from offsets in the plane to the units of the width. A metric from degrees to pixels
/// gives a width that is constant on the screen, whatever the tilt and the latitude.
///
/// ```
/// use shape_tess::geo_math::glam::{DMat2, DVec2};
/// use shape_tess::{Cap, Join, StrokeMesh, Stroker};
///
/// let mut mesh = StrokeMesh::default();
/// let stroker = Stroker::new(|_| DMat2::IDENTITY, 1.5, 1.5, Join::Miter);
/// stroker.stroke_line(&[DVec2::ZERO, DVec2::new(10.0, 0.0)], Some([Cap::Butt; 2]), &mut mesh);
/// assert!(mesh.vertices.iter().all(|vertex| vertex.y.abs() == 1.5));
/// ```
#[derive(Clone, Debug)]
pub struct Stroker<M> {
    metric: M,
    half_width: f64,
    join: Join,
    /// The greatest angle in radians that one chord of an arc may span.
    arc_step: f64,
    /// The cosine of the sharpest turn at which a mitre is within tolerance of any join.
    min_smooth_cosine: f64,
}

/// The metric at one vertex.
struct LocalMetric {
    origin: DVec2,
    /// Maps offsets in the plane to the units of the width.
    forward: DMat2,
    /// Maps the unit circle to the outline of a round stroke, as offsets in the plane.
    inverse: DMat2,
}

impl LocalMetric {
    /// Returns the direction of `edge` in the space in which the stroke is round.
    #[inline]
    fn to_direction(&self, edge: DVec2) -> DVec2 {
        (self.forward * edge).normalize_or(DVec2::X)
    }

    /// Returns the point of the plane at `offset`, which is in half widths.
    #[inline]
    fn to_point(&self, offset: DVec2) -> DVec2 {
        self.origin + self.inverse * offset
    }

    /// Appends the left and right vertices of a cross-section, and returns their indices.
    #[inline]
    fn push_cross_section(&self, left: DVec2, mesh: &mut StrokeMesh) -> [u32; 2] {
        [mesh.push_vertex(self.to_point(left)), mesh.push_vertex(self.to_point(-left))]
    }
}

impl<M: Fn(DVec2) -> DMat2> Stroker<M> {
    /// Creates a stroker for `half_width`, in the units that `metric` maps to.
    /// `half_width_in_pixels` is its approximate size on the screen, which sets the detail of arcs.
    pub fn new(metric: M, half_width: f64, half_width_in_pixels: f64, join: Join) -> Self {
        let tolerance =
            if half_width_in_pixels <= 2.0 { THIN_ARC_TOLERANCE } else { ARC_TOLERANCE };
        let half_step_cosine = (half_width_in_pixels / (half_width_in_pixels + tolerance)).max(0.7);
        let arc_step = (2.0 * half_step_cosine.acos()).max(TAU / MAX_CIRCLE_SEGMENT_COUNT);
        let min_smooth_cosine = 2.0 * half_step_cosine * half_step_cosine - 1.0;
        Self { metric, half_width, join, arc_step, min_smooth_cosine }
    }

    /// Appends the stroke of the polyline `points` to `mesh`. Consecutive points must differ.
    ///
    /// `caps` are those of the start and the end; `None` closes the line into a ring.
    pub fn stroke_line(&self, points: &[DVec2], caps: Option<[Cap; 2]>, mesh: &mut StrokeMesh) {
        let count = points.len();
        if count < 2 {
            if let (Some(&point), Some([Cap::Round, _])) = (points.first(), caps) {
                self.fill_disc(point, 0.0, mesh);
            }
            return;
        }
        let get_edge =
            |start: usize| points[if start + 1 == count { 0 } else { start + 1 }] - points[start];
        let start = self.evaluate_metric(points[0]);
        let (closing_section, mut previous) = match caps {
            Some([cap, _]) => {
                let [right, left] =
                    self.push_cap(&start, -start.to_direction(get_edge(0)), cap, mesh);
                (None, [left, right])
            }
            None => {
                let [incoming, outgoing] =
                    self.push_join(&start, get_edge(count - 1), get_edge(0), mesh);
                (Some(incoming), outgoing)
            }
        };
        let mut push_segment = |incoming: [u32; 2], outgoing: [u32; 2], mesh: &mut StrokeMesh| {
            mesh.indices.extend_from_slice(&[
                previous[0],
                previous[1],
                incoming[0],
                incoming[0],
                previous[1],
                incoming[1],
            ]);
            previous = outgoing;
        };
        for (index, &point) in points.iter().enumerate().skip(1) {
            let metric = self.evaluate_metric(point);
            let [incoming, outgoing] = match caps {
                Some([_, cap]) if index == count - 1 => {
                    [self.push_cap(&metric, metric.to_direction(get_edge(index - 1)), cap, mesh); 2]
                }
                _ => self.push_join(&metric, get_edge(index - 1), get_edge(index), mesh),
            };
            push_segment(incoming, outgoing, mesh);
        }
        if let Some(section) = closing_section {
            push_segment(section, section, mesh);
        }
    }

    /// Appends a disc about `center` whose radius is the half width. If `hole_fraction` is positive,
    /// it has a hole of that fraction of its radius.
    pub fn fill_disc(&self, center: DVec2, hole_fraction: f64, mesh: &mut StrokeMesh) {
        let (metric, segment_count) =
            (self.evaluate_metric(center), (TAU / self.arc_step).ceil().max(6.0));
        // Vertices lie slightly outside the circle, so that the polygon has the circle's area.
        let scale = ((TAU / segment_count) / (TAU / segment_count).sin()).sqrt();
        let get_vertex = |index: u32, radius: f64| {
            let angle = TAU * f64::from(index % segment_count as u32) / segment_count;
            metric.to_point(DVec2::from_angle(angle) * scale * radius)
        };
        if hole_fraction <= 0.0 {
            return mesh.push_convex_polygon(
                (0..segment_count as u32).map(|index| get_vertex(index, 1.0)),
            );
        }
        for index in 0..segment_count as u32 {
            mesh.push_convex_polygon([
                get_vertex(index, hole_fraction),
                get_vertex(index, 1.0),
                get_vertex(index + 1, 1.0),
                get_vertex(index + 1, hole_fraction),
            ]);
        }
    }

    #[inline]
    fn evaluate_metric(&self, origin: DVec2) -> LocalMetric {
        let forward = (self.metric)(origin);
        LocalMetric { origin, forward, inverse: forward.inverse() * self.half_width }
    }

    /// Appends the cap of a line that ends in the direction `outward`. Returns its cross-section.
    fn push_cap(
        &self,
        metric: &LocalMetric,
        outward: DVec2,
        cap: Cap,
        mesh: &mut StrokeMesh,
    ) -> [u32; 2] {
        let origin = if cap == Cap::Square { metric.to_point(outward) } else { metric.origin };
        let [left, right] =
            LocalMetric { origin, ..*metric }.push_cross_section(outward.perp(), mesh);
        if cap == Cap::Round {
            self.push_arc(metric, outward.perp(), -PI, [right, left, right], mesh);
        }
        [left, right]
    }

    /// Appends the join between two edges. Returns the cross-sections at which they meet it.
    #[inline]
    fn push_join(
        &self,
        metric: &LocalMetric,
        incoming_edge: DVec2,
        outgoing_edge: DVec2,
        mesh: &mut StrokeMesh,
    ) -> [[u32; 2]; 2] {
        let (incoming, outgoing) =
            (metric.to_direction(incoming_edge), metric.to_direction(outgoing_edge));
        let cosine = incoming.dot(outgoing);
        let miter_offset = || (incoming + outgoing).perp() / (1.0 + cosine);
        if cosine >= self.min_smooth_cosine {
            return [metric.push_cross_section(miter_offset(), mesh); 2];
        }
        let sections = [
            metric.push_cross_section(incoming.perp(), mesh),
            metric.push_cross_section(outgoing.perp(), mesh),
        ];
        let (outer, sign) = if incoming.perp_dot(outgoing) > 0.0 { (1, -1.0) } else { (0, 1.0) };
        let [pivot, first, last] = [sections[0][1 - outer], sections[0][outer], sections[1][outer]];
        match self.join {
            Join::Round => {
                let sweep = -sign * cosine.max(-1.0).acos();
                self.push_arc(metric, incoming.perp() * sign, sweep, [pivot, first, last], mesh);
            }
            Join::Miter if 1.0 + cosine >= 2.0 / Stroke::MITER_LIMIT.powi(2) => {
                let tip = mesh.push_vertex(metric.to_point(miter_offset() * sign));
                mesh.indices.extend_from_slice(&[pivot, first, tip, pivot, tip, last]);
            }
            Join::Miter | Join::Bevel => mesh.indices.extend_from_slice(&[pivot, first, last]),
        }
        sections
    }

    /// Appends a fan about the vertex `pivot`. It runs from the vertex `first`, which lies in
    /// `direction`, through `sweep` radians to the vertex `last`.
    #[inline]
    fn push_arc(
        &self,
        metric: &LocalMetric,
        mut direction: DVec2,
        sweep: f64,
        [pivot, mut first, last]: [u32; 3],
        mesh: &mut StrokeMesh,
    ) {
        let segment_count = (sweep.abs() / self.arc_step).ceil() as u32;
        let rotation = if segment_count > 1 {
            DVec2::from_angle(sweep / f64::from(segment_count))
        } else {
            DVec2::X
        };
        for _ in 1..segment_count {
            direction = rotation.rotate(direction);
            let next = mesh.push_vertex(metric.to_point(direction));
            mesh.indices.extend_from_slice(&[pivot, first, next]);
            first = next;
        }
        if pivot != last {
            mesh.indices.extend_from_slice(&[pivot, first, last]);
        }
    }
}
