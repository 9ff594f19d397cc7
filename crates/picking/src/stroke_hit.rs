//! Hit tests of joins, caps and dashes, against the triangles of the stroker that renders them.

use geo_math::glam::{DMat2, DVec2};
use geo_math::nearest_point_on_segment;
use shape_tess::{Cap, Clipped, DashPattern, Join, StrokeMesh, Stroker, Width};

use crate::planar::{polygon_contains, polygon_edges};
use crate::region::PickRegion;
use crate::tangent_plane::split_edge;

/// A stroke as it is rendered in one view.
pub(crate) struct ResolvedStroke {
    /// The effective width, in physical pixels or in metres.
    pub(crate) width: Width,
    pub(crate) join: Join,
    pub(crate) cap: Cap,
    /// The dash pattern in metres, or `None` for a continuous line.
    pub(crate) dashes: Option<DashPattern>,
}

/// The scratch buffers of stroke hit tests. All coordinates are pixel offsets from the region.
#[derive(Clone, Debug, Default)]
pub(crate) struct StrokeTester {
    points: Vec<DVec2>,
    /// For each of `points`, the distance in metres from the start of the unclipped line.
    distances: Vec<f64>,
    dash_points: Vec<DVec2>,
    mesh: StrokeMesh,
}

impl StrokeTester {
    /// Returns `true` if `stroke` along `outline` intersects `region`. If `stroke` is dashed,
    /// `outline` must have cumulative distances.
    pub(crate) fn intersects(
        &mut self,
        region: &impl PickRegion,
        outline: &Clipped,
        stroke: &ResolvedStroke,
    ) -> bool {
        let Some(anchor) = find_nearest_point(region, outline) else { return false };
        let (Width::Pixels(width) | Width::Meters(width)) = stroke.width;
        let half_width = width / 2.0;
        let is_pixel_width = matches!(stroke.width, Width::Pixels(_));
        let transform =
            region.stroke_transform(anchor, if is_pixel_width { half_width } else { 0.0 });
        let (metric, half_width_in_pixels) = match transform.try_inverse() {
            _ if is_pixel_width => (DMat2::IDENTITY, half_width),
            Some(to_meters) => (to_meters, half_width / region.min_meters_per_pixel()),
            None => return false,
        };
        let stroker = Stroker::new(|_| metric, half_width, half_width_in_pixels, stroke.join);
        let mut intersects_line = |points: &[DVec2], caps: Option<[Cap; 2]>| {
            self.mesh.clear();
            stroker.stroke_line(points, caps, &mut self.mesh);
            self.mesh.triangles().any(|triangle| {
                polygon_contains(&triangle, DVec2::ZERO)
                    || polygon_edges(&triangle).any(|edge| region.intersects_segment(edge))
            })
        };
        let is_round = stroke.join == Join::Round && stroke.cap == Cap::Round;
        let clipped_cap = if is_round { Cap::Round } else { Cap::Butt };

        outline.runs.iter().any(|subpath| {
            self.points.clear();
            self.distances.clear();
            let (start, end) = (subpath.range.start as usize, subpath.range.end as usize);
            for index in start..end - usize::from(!subpath.closed) {
                let indices = [index, if index + 1 == end { start } else { index + 1 }];
                let [from, to] =
                    indices.map(|index| outline.distances.get(index).copied().unwrap_or(0.0));
                let segments = split_edge(
                    indices.map(|index| outline.vertices[outline.outline[index] as usize]),
                );
                let step = (to - from) / segments.len() as f64;
                for (segment_index, segment) in segments.enumerate() {
                    let is_first = index == start && segment_index == 0;
                    for (offset, &location) in
                        segment.iter().enumerate().skip(usize::from(!is_first))
                    {
                        if let Some(point) =
                            region.project_vertex(location, transform, stroke.width)
                            && self.points.last().is_none_or(|&last| !is_coincident(last, point))
                        {
                            self.points.push(point);
                            self.distances.push(from + step * (segment_index + offset) as f64);
                        }
                    }
                }
            }

            let caps = [subpath.has_start_cap, subpath.has_end_cap]
                .map(|is_line_end| if is_line_end { stroke.cap } else { clipped_cap });
            match (&stroke.dashes, self.points.as_slice()) {
                (Some(dashes), points) => {
                    let mut is_hit = false;
                    dashes.for_each_dash(
                        points,
                        &self.distances,
                        &mut self.dash_points,
                        |dash, is_truncated| {
                            let dash_caps = [0, 1]
                                .map(|end| if is_truncated[end] { caps[end] } else { stroke.cap });
                            is_hit = is_hit || intersects_line(dash, Some(dash_caps));
                        },
                    );
                    is_hit
                }
                (None, [ring @ .., _]) if subpath.closed && ring.len() >= 2 => {
                    intersects_line(ring, None)
                }
                (None, points) => intersects_line(points, Some(caps)),
            }
        })
    }
}

/// Returns `true` if the direction between two pixel offsets is determined by rounding error.
fn is_coincident(a: DVec2, b: DVec2) -> bool {
    a.distance_squared(b) <= 1e-12
}

/// Returns the point of `outline` that is nearest to the centre of `region`, in its tangent plane.
fn find_nearest_point(region: &impl PickRegion, outline: &Clipped) -> Option<DVec2> {
    let plane = region.tangent_plane();
    outline
        .edges()
        .flat_map(split_edge)
        .map(|segment| {
            nearest_point_on_segment(DVec2::ZERO, segment.map(|end| plane.to_local(end)))
        })
        .min_by(|a, b| a.length_squared().total_cmp(&b.length_squared()))
}
