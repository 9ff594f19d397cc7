use std::fmt;

use geo_math::glam::DVec2;
use geo_math::{Ellipsoid, Ground, Location, Meters, Rect};
use smallvec::SmallVec;

use super::{ExtrudedLine, ExtrudedMesh, WallEdge};
use crate::{Clipped, Dimension, Extrusion, ShapeCollection, ShapeId, VerticalLimit, Window};

/// Pixels by which a chord may deviate from an edge.
const TOLERANCE: f64 = 0.3;
/// Pixels between terrain samples.
const TERRAIN_SAMPLE_SPACING: f64 = 6.0;
/// The most subdivisions across an area.
pub(super) const MAX_AREA_SUBDIVISIONS: f64 = 64.0;
/// The most subdivisions along a line.
pub(super) const MAX_LINE_SUBDIVISIONS: f64 = 4096.0;

/// Builds the mesh of a shape with heights or an [`Extrusion`], subdivided to follow the ellipsoid
/// and the terrain.
#[derive(Clone, Copy)]
pub struct Extruder<'a> {
    /// The surface from which heights are measured.
    pub ellipsoid: Ellipsoid,
    /// The terrain, for altitudes above the ground. With `None` it is at height 0.
    pub ground: Option<&'a dyn Ground>,
    /// The size of a pixel at the shape, which sets the level of detail.
    pub meters_per_pixel: f64,
}

impl fmt::Debug for Extruder<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Extruder")
            .field("meters_per_pixel", &self.meters_per_pixel)
            .finish_non_exhaustive()
    }
}

/// The limits of a shape's top and bottom at one vertex.
#[derive(Clone, Copy)]
pub(super) struct Limits {
    pub(super) top: VerticalLimit,
    pub(super) bottom: VerticalLimit,
}

impl Extruder<'_> {
    /// Builds the mesh of the shape `id`, which is empty if there is no such shape. `scratch` is
    /// overwritten.
    pub fn build_mesh(
        &self,
        shapes: &ShapeCollection,
        id: ShapeId,
        scratch: &mut Clipped,
    ) -> ExtrudedMesh {
        let mut mesh = ExtrudedMesh::default();
        let Some(shape) = shapes.get(id) else { return mesh };
        let extrusion = shapes.extrusion(id);
        let get_limits = |height: f64| {
            let top = shape.altitude.to_altitude(Meters(height)).into();
            Limits { top, bottom: extrusion.map_or(top, |_| VerticalLimit::GROUND) }
        };
        match (extrusion.and_then(Extrusion::limits), shape.heights) {
            (Some([bottom, top]), _) => {
                mesh.has_floor = bottom != VerticalLimit::GROUND;
                self.build_level_shape(shapes, id, Limits { top, bottom }, scratch, &mut mesh);
            }
            (_, []) => self.build_level_shape(shapes, id, get_limits(0.0), scratch, &mut mesh),
            (_, [first, rest @ ..]) if rest.iter().all(|height| height == first) => {
                self.build_level_shape(shapes, id, get_limits(*first), scratch, &mut mesh);
            }
            _ => self.build_sloped_shape(&shape, get_limits, &mut mesh),
        }
        let edges = mesh.lines.iter().flat_map(|line| &line.edges);
        let edges = edges.chain(&mesh.points).chain(&mesh.face_vertices);
        mesh.thickness = edges.map(|edge| edge.top.distance(edge.bottom)).fold(0.0, f64::max);
        mesh
    }

    pub(super) fn create_edge(&self, degrees: DVec2, limits: Limits) -> WallEdge {
        let (location, mut ground_height) = (Location::clamped(degrees.x, degrees.y), None);
        let read_ground = || self.ground.map_or(Meters(0.0), |ground| ground.height_at(location));
        let [top, bottom] = [limits.top, limits.bottom]
            .map(|limit| limit.resolve_height(|| *ground_height.get_or_insert_with(read_ground)).0);
        let frame = self.ellipsoid.local_frame(location.at(Meters(0.0)));
        WallEdge {
            top: frame.origin + frame.up * top,
            bottom: frame.origin + frame.up * bottom.min(top),
        }
    }

    pub(super) fn meters_per_degree(&self) -> f64 {
        self.ellipsoid.equatorial_radius().0.to_radians()
    }

    /// Returns the length in degrees beyond which a chord deviates too far from the ellipsoid, or
    /// from the terrain if `limits` follow it.
    pub(super) fn compute_max_step(&self, limits: Limits) -> f64 {
        let radius = self.ellipsoid.equatorial_radius().0;
        let mut meters = (4.0 * radius * TOLERANCE * self.meters_per_pixel).sqrt();
        if self.ground.is_some() && (limits.top.follows_ground() || limits.bottom.follows_ground())
        {
            meters = meters.min(TERRAIN_SAMPLE_SPACING * self.meters_per_pixel);
        }
        meters / self.meters_per_degree()
    }

    /// Builds a shape whose limits are the same at every vertex, from its cached triangles. One grid
    /// subdivides both the faces and the outline, so that the walls meet the faces.
    fn build_level_shape(
        &self,
        shapes: &ShapeCollection,
        id: ShapeId,
        limits: Limits,
        clipped: &mut Clipped,
        mesh: &mut ExtrudedMesh,
    ) {
        let Some((footprint, bounds)) = shapes.summary(id).zip(shapes.bounds(id)) else { return };
        let (size, is_area) =
            (footprint.size.max_element(), footprint.dimension == Dimension::Area);
        let min_step = size / if is_area { MAX_AREA_SUBDIVISIONS } else { MAX_LINE_SUBDIVISIONS };
        let choose_grid_step = |limits| {
            let step = self.compute_max_step(limits).max(min_step).log2().round().exp2();
            (step < size).then_some(step)
        };
        // Walls that stand on the terrain follow it, but the top above them need not.
        let face_limits =
            if mesh.has_floor { limits } else { Limits { bottom: limits.top, ..limits } };
        let (wall_step, face_step) = (choose_grid_step(limits), choose_grid_step(face_limits));
        let world =
            Window::new(Rect::WORLD, TOLERANCE * self.meters_per_pixel / self.meters_per_degree());
        shapes.clip(
            id,
            &Window { fill: world.fill.filter(|_| face_step.is_none()), ..world },
            clipped,
        );
        mesh.points.extend(clipped.points.iter().map(|&point| self.create_edge(point, limits)));
        for run in &clipped.runs {
            let indices = &clipped.outline[run.range.start as usize..run.range.end as usize];
            let indices = indices.iter().chain(indices.first().filter(|_| run.closed));
            let path = Vec::from_iter(indices.map(|&index| clipped.vertices[index as usize]));
            let points =
                path.windows(2).flat_map(|edge| find_grid_crossings(edge[0], edge[1], wall_step));
            let points = points.chain(path.last().copied());
            let mut edges = Vec::from_iter(points.map(|point| self.create_edge(point, limits)));
            if wall_step != face_step {
                self.simplify_wall(&mut edges);
            }
            mesh.lines.push(ExtrudedLine { edges, is_ring: run.closed });
        }
        let mut append_faces = |clipped: &Clipped| {
            if !clipped.fill.is_empty() {
                let first_index = mesh.face_vertices.len() as u32;
                mesh.face_indices.extend(clipped.fill.iter().map(|index| first_index + index));
                let edges = clipped.vertices.iter().map(|&vertex| self.create_edge(vertex, limits));
                mesh.face_vertices.extend(edges);
            }
        };
        let Some(step) = face_step.filter(|_| is_area) else { return append_faces(clipped) };
        for rect in bounds.rects() {
            let [start, end] = [(rect.min / step).floor(), (rect.max / step).ceil()]
                .map(|cell| [cell.x as i64, cell.y as i64]);
            for (x, y) in (start[1]..end[1]).flat_map(|y| (start[0]..end[0]).map(move |x| (x, y))) {
                let min = DVec2::new(x as f64, y as f64) * step;
                let cell = Rect { min, max: min + step }.intersection(rect);
                shapes.clip(id, &Window { fill: Some(cell), outline: None, ..world }, clipped);
                append_faces(clipped);
            }
        }
    }

    /// Removes the edges that a straight wall passes within tolerance of.
    fn simplify_wall(&self, edges: &mut Vec<WallEdge>) {
        const MAX_SKIPPED_COUNT: usize = 16;
        let is_straight = |run: &[WallEdge],
                           select: fn(&WallEdge) -> geo_math::Point,
                           pixels: f64| {
            let start = select(&run[0]);
            let chord = (select(&run[run.len() - 1]) - start).0;
            run.iter().all(|edge| {
                let offset = (select(edge) - start).0;
                let nearest = chord * (offset.dot(chord) / chord.length_squared()).clamp(0.0, 1.0);
                offset.distance(nearest) <= pixels * self.meters_per_pixel
            })
        };
        let mut start = 0;
        let retained_indices = (0..edges.len()).filter(|&index| {
            let is_retained =
                index == 0 || index + 1 == edges.len() || index > start + MAX_SKIPPED_COUNT || {
                    let run = &edges[start..=index + 1];
                    !(is_straight(run, |edge| edge.top, TOLERANCE)
                        && is_straight(run, |edge| edge.bottom, 1.0))
                };
            start = if is_retained { index } else { start };
            is_retained
        });
        *edges = retained_indices.map(|index| edges[index]).collect();
    }
}

/// Returns `start`, and the points at which the segment to `end` crosses a grid of `step`.
fn find_grid_crossings(start: DVec2, end: DVec2, step: Option<f64>) -> impl Iterator<Item = DVec2> {
    let mut fractions = SmallVec::<f64, 4>::inline([0.0]);
    for (axis, step) in step.into_iter().flat_map(|step| [(0, step), (1, step)]) {
        let (from, to) = (start[axis] / step, end[axis] / step);
        let lines = from.min(to).floor() as i64 + 1..from.max(to).ceil() as i64;
        fractions.extend(lines.map(|line| (line as f64 - from) / (to - from)));
    }
    fractions.sort_by(f64::total_cmp);
    fractions.into_iter().map(move |fraction| start.lerp(end, fraction))
}
