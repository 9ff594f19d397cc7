//! Strokes lines in space. They are expanded on the screen, and the result is given their depth.

use std::cell::Cell;

use geo_math::glam::{DMat2, DVec2, DVec3, DVec4, Vec4Swizzles};
use geo_math::{Color, Point, View};
use shape_tess::{Cap, DashPattern, Join, Marker, Stroke, StrokeMesh, Stroker, Width};

use super::polyline_clip::{LineVertex, Polylines, evaluate_plane};
use super::triangles::TriangleBatch;
use crate::visibility::TERRAIN_ERROR_PIXELS;

/// The greatest half width in pixels, which a width in metres reaches near the eye.
const MAX_HALF_WIDTH: f64 = 2048.0;
/// The factor on the depth of a buried line. It moves along the view rays, so its pixels are the same.
const BURIED_DEPTH_SCALE: f64 = 1.0 / 1024.0;
/// The depth in metres at which lines are clipped.
const MIN_DEPTH: f64 = 10.0 * View::NEAR;

/// A stroke, with the width and the colour at which it is drawn.
#[derive(Clone, Copy)]
pub(super) struct LineStyle<'a> {
    pub(super) stroke: &'a Stroke,
    pub(super) width: Width,
    pub(super) color: Color,
}

pub(super) struct LineStroker {
    view: View,
    /// Metres per pixel for dashes that are sized in pixels.
    pattern_scale: f64,
    /// Whether output is moved towards the eye, in front of the terrain that contains it.
    pub(super) draws_through_terrain: bool,
    /// The image's top left and bottom right corners, in pixels from the principal point.
    image_bounds: [DVec2; 2],
    clip_scratch: Option<Box<ClipScratch>>,
    /// The current line's vertices on the screen, and their depths.
    pixels: Vec<DVec2>,
    depths: Vec<f64>,
    mesh: StrokeMesh,
    positions: Vec<DVec3>,
    /// The depth and the index of each triangle.
    triangle_order: Vec<(f64, usize)>,
}

#[derive(Default)]
struct ClipScratch {
    vertices: Vec<LineVertex>,
    visible_parts: Polylines,
    parts: Polylines,
    distances: Vec<f64>,
    /// Point `n` is `(n, 0)`, so a dash of these points gives fractional vertex indices.
    index_points: Vec<DVec2>,
    dash_points: Vec<DVec2>,
}

impl LineStroker {
    pub(super) fn new(view: &View) -> Self {
        let (pattern_scale, draws_through_terrain, image_bounds, clip_scratch) = Default::default();
        let (pixels, depths, mesh, positions, triangle_order) = Default::default();
        Self {
            view: *view,
            pattern_scale,
            draws_through_terrain,
            image_bounds,
            clip_scratch,
            pixels,
            depths,
            mesh,
            positions,
            triangle_order,
        }
    }

    pub(super) fn begin(&mut self, view: &View, pattern_scale: f64) {
        let principal_point = view.principal_point();
        self.image_bounds = [-principal_point, view.bounds().size() - principal_point];
        (self.view, self.pattern_scale) = (*view, pattern_scale);
    }

    /// Returns half of `width` in the image's pixels, at `depth`.
    fn to_half_width(&self, width: Width, depth: f64) -> f64 {
        let pixels = match width {
            Width::Pixels(pixels) => pixels * self.view.pixel_ratio(),
            Width::Meters(meters) => meters / self.view.pixel_size_at(depth),
        };
        if pixels > 0.0 { (pixels / 2.0).min(MAX_HALF_WIDTH) } else { 0.0 }
    }

    /// Adds the stroke of `points` to `output`. A ring repeats its first point.
    pub(super) fn stroke_line(
        &mut self,
        points: &mut dyn Iterator<Item = Point>,
        is_ring: bool,
        style: LineStyle<'_>,
        output: &mut TriangleBatch,
    ) {
        let mut scratch = self.clip_scratch.take().unwrap_or_default();
        let ClipScratch { vertices, visible_parts, parts, distances, index_points, dash_points } =
            &mut *scratch;
        let (view, focal_length, stroke) = (&self.view, self.view.focal_length(), style.stroke);
        vertices.clear();
        for position in points.map(|point| view.to_camera(point - view.eye())) {
            let distance =
                vertices.last().map_or(0.0, |last| last.w + last.xyz().distance(position));
            vertices.push(position.extend(distance));
        }
        let (dash_scale, pixels, meters) = match style.width {
            Width::Pixels(pixels) => (self.pattern_scale, pixels * view.pixel_ratio(), 0.0),
            Width::Meters(meters) => (1.0, 0.0, meters),
        };
        let [min, max] = [self.image_bounds[0] - 2.0 * pixels, self.image_bounds[1] + 2.0 * pixels]
            .map(|corner| corner / focal_length);
        let planes = [
            DVec4::new(0.0, 0.0, 1.0, -MIN_DEPTH),
            DVec4::new(1.0, 0.0, -min.x, 2.0 * meters),
            DVec4::new(-1.0, 0.0, max.x, 2.0 * meters),
            DVec4::new(0.0, 1.0, -min.y, 2.0 * meters),
            DVec4::new(0.0, -1.0, max.y, 2.0 * meters),
        ];
        let dashes = (!stroke.dashes.is_empty())
            .then(|| DashPattern::new(&stroke.dashes, dash_scale))
            .flatten();
        let is_inside = vertices
            .iter()
            .all(|&vertex| planes.iter().all(|&plane| evaluate_plane(plane, vertex) >= 0.0));
        if is_inside && dashes.is_none() {
            self.expand_line(vertices, (!is_ring).then_some(stroke.cap), style, output);
        } else if !vertices.is_empty() {
            // A ring is opened at the midpoint of an edge, where there is no join to lose.
            if is_ring && dashes.is_none() && vertices.len() > 2 {
                vertices[0] = vertices[0].midpoint(vertices[1]);
                vertices.push(vertices[0]);
            }
            let cap = Some(if is_ring && dashes.is_none() { Cap::Butt } else { stroke.cap });
            visible_parts.clip_from([&vertices[..]], planes[0]);
            for &plane in &planes[1..] {
                parts.clip_from(visible_parts.iter(), plane);
                std::mem::swap(visible_parts, parts);
            }
            // Beyond this depth a dash period is under two pixels, so the line is solid and fainter.
            let max_dash_depth =
                dashes.as_ref().map_or(0.0, |dashes| dashes.period() * focal_length / 2.0);
            let solid_side = DVec4::new(0.0, 0.0, 1.0, -max_dash_depth);
            let color =
                style.color.faded(dashes.as_ref().map_or(1.0, |dashes| dashes.duty_cycle() as f32));
            parts.clip_from(visible_parts.iter(), solid_side);
            for part in parts.iter() {
                self.expand_line(part, cap, LineStyle { color, ..style }, output);
            }
            if let Some(dashes) = dashes {
                parts.clip_from(visible_parts.iter(), -solid_side);
                for part in parts.iter() {
                    distances.clear();
                    distances.extend(part.iter().map(|vertex| vertex.w));
                    index_points.extend(
                        (index_points.len()..part.len()).map(|index| DVec2::X * index as f64),
                    );
                    dashes.for_each_dash(index_points, distances, dash_points, |dash, _| {
                        vertices.clear();
                        vertices.extend(dash.iter().map(|index| {
                            let next = part[(index.x.ceil() as usize).min(part.len() - 1)];
                            part[index.x as usize].lerp(next, index.x.fract())
                        }));
                        self.expand_line(vertices, cap, style, output);
                    });
                }
            }
        }
        self.clip_scratch = Some(scratch);
    }

    /// Adds the stroke of `vertices`, which are all in front of the eye. With no `cap` they are a ring.
    fn expand_line(
        &mut self,
        vertices: &[LineVertex],
        cap: Option<Cap>,
        style: LineStyle<'_>,
        output: &mut TriangleBatch,
    ) {
        self.pixels.clear();
        self.depths.clear();
        for (index, vertex) in vertices.iter().enumerate() {
            let pixel = vertex.xy() * (self.view.focal_length() / vertex.z);
            let min_distance_squared = if index + 1 == vertices.len() { 0.0 } else { 0.1 };
            if self
                .pixels
                .last()
                .is_none_or(|last| last.distance_squared(pixel) > min_distance_squared)
            {
                self.pixels.push(pixel);
                self.depths.push(vertex.z);
            }
        }
        if cap.is_none() && self.pixels.len() > 1 {
            self.pixels.pop();
        }
        let min_depth = self.depths.iter().copied().fold(f64::INFINITY, f64::min);
        let half_width = self.to_half_width(style.width, min_depth);
        if half_width <= 0.0 {
            return;
        }
        let mut mesh = std::mem::take(&mut self.mesh);
        let (pixels, depths, cursor) = (&self.pixels, &self.depths, Cell::new(0));
        let metric = |pixel: DVec2| match style.width {
            Width::Pixels(_) => DMat2::IDENTITY,
            Width::Meters(_) => {
                cursor.set(
                    (cursor.get()..pixels.len()).find(|&index| pixels[index] == pixel).unwrap_or(0),
                );
                DMat2::IDENTITY
                    * (half_width / self.to_half_width(style.width, depths[cursor.get()]))
            }
        };
        mesh.clear();
        Stroker::new(metric, half_width, half_width, style.stroke.join).stroke_line(
            pixels,
            cap.map(|cap| [cap; 2]),
            &mut mesh,
        );
        self.mesh = mesh;
        self.flush_mesh(half_width, style.color, output);
    }

    /// Returns the colour and the inner and outer radius in pixels of the disc of `marker` at `point`,
    /// and then of its `outline`.
    pub(super) fn list_marker_rings(
        &self,
        point: Point,
        marker: &Marker,
        outline: Option<&Stroke>,
    ) -> impl Iterator<Item = (Color, [f64; 2])> + use<> {
        let depth = self.view.to_camera(point - self.view.eye()).z;
        let radius = self.to_half_width(marker.diameter.clamp_to_max(), depth);
        let half_width =
            outline.map_or(0.0, |outline| self.to_half_width(outline.width.clamp_to_max(), depth));
        let inner_radius = (radius - half_width).max(0.0);
        let outline_ring =
            outline.map(|outline| (outline.color, [inner_radius, radius + half_width]));
        [(marker.color, [0.0, inner_radius])].into_iter().chain(outline_ring)
    }

    /// Adds a ring about `point` that faces the viewer. Its radii are in pixels.
    pub(super) fn fill_ring(
        &mut self,
        point: Point,
        [inner, outer]: [f64; 2],
        color: Color,
        output: &mut TriangleBatch,
    ) {
        let position = self.view.to_camera(point - self.view.eye());
        if position.z < MIN_DEPTH || outer <= 0.0 {
            return;
        }
        [position.truncate() * (self.view.focal_length() / position.z)][..]
            .clone_into(&mut self.pixels);
        [position.z][..].clone_into(&mut self.depths);
        self.mesh.clear();
        Stroker::new(|_| DMat2::IDENTITY, outer, outer, Join::Round).fill_disc(
            self.pixels[0],
            inner / outer,
            &mut self.mesh,
        );
        self.flush_mesh(outer, color, output);
    }

    /// Adds the mesh to `output`, with each vertex at the depth of the point that it was expanded from.
    fn flush_mesh(&mut self, half_width: f64, color: Color, output: &mut TriangleBatch) {
        let Self { pixels, depths, mesh, positions, triangle_order, .. } = self;
        if self.draws_through_terrain {
            for depth in depths.iter_mut() {
                *depth = (*depth * BURIED_DEPTH_SCALE).max(depth.min(MIN_DEPTH));
            }
        }
        let focal_length = self.view.focal_length();
        // The stroke must be in front of the faces that it borders, even where they slope.
        let depth_scale =
            1.0 - ((TERRAIN_ERROR_PIXELS + 2.0 + 2.0 * half_width) / focal_length).min(0.1);
        let mut source_index = 0;
        let unprojected = mesh.vertices.iter().map(|vertex| {
            let distance = |index: usize| vertex.distance_squared(pixels[index]);
            while source_index + 1 < pixels.len()
                && distance(source_index + 1) < distance(source_index)
            {
                source_index += 1;
            }
            (vertex / focal_length).extend(1.0) * (depths[source_index] * depth_scale)
        });
        if color.a == 255 {
            return output.add_triangles(unprojected, &mesh.indices, color);
        }
        // To blend each pixel once, triangles go front to back, each slightly behind the previous.
        positions.clear();
        positions.extend(unprojected);
        let triangles = mesh.indices.as_chunks::<3>().0;
        let get_triangle = |index: usize| triangles[index].map(|vertex| positions[vertex as usize]);
        triangle_order.clear();
        triangle_order.extend(
            (0..triangles.len())
                .map(|index| (get_triangle(index).iter().map(|position| position.z).sum(), index)),
        );
        triangle_order.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        let depth_step = (1.0 / focal_length / triangles.len() as f64).min(2e-5);
        for (rank, &(_, index)) in triangle_order.iter().enumerate() {
            let triangle =
                get_triangle(index).map(|position| position * (1.0 + depth_step * rank as f64));
            output.add_triangles(triangle.into_iter(), &[0, 1, 2], color);
        }
    }
}
