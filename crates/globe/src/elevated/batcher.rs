//! Collects the faces, walls and outlines of elevated shapes into a few meshes in view space.

use std::sync::Arc;

use draw_list::{AlphaMode, Lighting, Material, ModelDraw, ModelMesh, Paint, Spares, Wrap};
use geo_math::glam::{DAffine3, DVec2, DVec3};
use geo_math::{Color, Point, View};
use shape_drape::{HatchCache, TextureMapping};
use shape_tess::{
    Dimension, ExtrudedLine, ExtrudedMesh, Fill, ShapeId, Stroke, Style, WallEdge, Width,
};

use super::buried::for_each_visible_part;
use super::image_fill::ImageBatches;
use super::line_stroker::{LineStroker, LineStyle};
use super::shapes::{CachedMesh, ScreenMetrics};
use super::triangles::{ShapeRange, TriangleBatch};
use crate::layer::LayerId;
use crate::visibility::{TERRAIN_ERROR_PIXELS, VisibilityContext};

/// Up to this many translucent shapes, each gets its own draw and is sorted among translucent
/// models. More share one mesh, ordered back to front.
const MAX_SEPARATE_DRAW_COUNT: usize = 128;
/// Walls below this height in pixels are omitted.
const MIN_WALL_HEIGHT: f64 = 1.0;
/// Floors and vertical edges are omitted below this height in pixels.
const MIN_FLOOR_DISTANCE: f64 = 3.0;
/// The outline of a filled shape is culled below this size in pixels, and fades in up to twice that.
const MIN_OUTLINED_SIZE: f64 = 10.0;
/// The cosine of the smallest turn at which a wall gets a vertical edge.
const CORNER_COSINE: f64 = 0.8;

/// A shape's mesh, and how it appears in the current view.
pub(super) struct Instance<'a> {
    pub(super) mesh: &'a CachedMesh,
    pub(super) style: &'a Style,
    /// Longitude and latitude of the shape's centre.
    pub(super) center: DVec2,
    /// The opacity of the shape's layer.
    pub(super) opacity: f32,
    pub(super) metrics: ScreenMetrics,
}

impl Instance<'_> {
    fn is_taller_than(&self, pixels: f64) -> bool {
        self.mesh.geometry.thickness > pixels * self.metrics.meters_per_pixel
    }

    fn is_area(&self) -> bool {
        !self.mesh.geometry.face_indices.is_empty()
    }
}

struct Materials {
    translucent: Arc<Material>,
    opaque: Arc<Material>,
    translucent_stroke: Arc<Material>,
}

pub(super) struct ElevatedBatcher {
    view: View,
    is_shaded: bool,
    has_separate_draws: bool,
    /// Metres per pixel for fills that are sized in pixels.
    pattern_scale: f64,
    stroker: LineStroker,
    opaque: TriangleBatch,
    /// Batches of translucent faces, of which the first `translucent_count` are in use.
    translucent: Vec<TriangleBatch>,
    translucent_count: usize,
    translucent_strokes: TriangleBatch,
    image_batches: ImageBatches,
    hatches: HatchCache,
    materials: Materials,
    lighting: Arc<Lighting>,
    mesh_pool: Spares<ModelMesh>,
    transform_pool: Spares<Vec<DAffine3>>,
}

impl ElevatedBatcher {
    pub(super) fn new(view: &View) -> Self {
        let create_material = |alpha| {
            Arc::new(Material { alpha, is_two_sided: false, ..Material::unlit(Color::WHITE) })
        };
        Self {
            view: *view,
            is_shaded: false,
            has_separate_draws: false,
            pattern_scale: 1.0,
            stroker: LineStroker::new(view),
            opaque: TriangleBatch::default(),
            translucent: Vec::new(),
            translucent_count: 0,
            translucent_strokes: TriangleBatch::default(),
            image_batches: ImageBatches::default(),
            hatches: HatchCache::default(),
            materials: Materials {
                translucent: create_material(AlphaMode::Blend),
                opaque: create_material(AlphaMode::Opaque),
                translucent_stroke: create_material(AlphaMode::BlendOnce),
            },
            lighting: Arc::default(),
            mesh_pool: Spares::default(),
            transform_pool: Spares::default(),
        }
    }

    /// Starts a view that has `shape_count` shapes.
    pub(super) fn begin(
        &mut self,
        visibility: &VisibilityContext,
        pattern_scale: f64,
        shape_count: usize,
    ) {
        (self.view, self.is_shaded) = (*visibility.view, visibility.terrain.sources().shading);
        (self.has_separate_draws, self.translucent_count) =
            (shape_count <= MAX_SEPARATE_DRAW_COUNT, 0);
        self.pattern_scale = pattern_scale;
        self.stroker.begin(visibility.view, pattern_scale);
        let textured = self.image_batches.iter_mut().map(|batch| &mut batch.triangles);
        for batch in self
            .translucent
            .iter_mut()
            .chain([&mut self.opaque, &mut self.translucent_strokes])
            .chain(textured)
        {
            batch.shape_ranges.clear();
            batch.draw = None;
        }
    }

    /// Adds `instance` in front of the shapes that were added before it.
    pub(super) fn add_shape(&mut self, instance: &Instance<'_>, visibility: &VisibilityContext) {
        let &Instance { mesh, style, opacity, .. } = instance;
        let face_color = match &style.fill {
            Some(Fill::Solid(color)) => Some(*color),
            Some(fill) => self.add_textured_top(instance, fill, visibility),
            None if instance.is_area() => None,
            // An extruded line gets a faint curtain.
            None => style.stroke.as_ref().map(|stroke| stroke.color.faded(0.3)),
        };
        if let Some(color) = face_color {
            self.add_faces(instance, color.faded(opacity));
        }
        if let Some(marker) = style.marker.filter(|_| instance.is_taller_than(MIN_WALL_HEIGHT)) {
            let stroke = Stroke::new(marker.color, Width::Pixels(1.0));
            let leader_style = LineStyle {
                stroke: &stroke,
                width: stroke.width,
                color: marker.color.faded(opacity),
            };
            for edge in &mesh.geometry.points {
                self.add_line(&mut [edge.top, edge.bottom].into_iter(), false, leader_style);
            }
        }
        self.add_outline(instance, visibility);
        mesh.geometry.points.iter().for_each(|edge| self.add_marker(edge.top, style, opacity));
        self.stroker.draws_through_terrain = true;
        for sample in mesh.buried_parts.points.iter().filter(|sample| !sample.is_hidden(visibility))
        {
            self.add_marker(sample.point, style, opacity);
        }
        self.stroker.draws_through_terrain = false;
    }

    fn add_outline(
        &mut self,
        instance: &Instance<'_>,
        visibility: &VisibilityContext,
    ) -> Option<()> {
        let &Instance { mesh, style, opacity, metrics, .. } = instance;
        let (stroke, size) = (style.stroke.as_ref()?, metrics.size / self.view.pixel_ratio());
        // The outline of a buried area is all that shows of it, so it is drawn as a line is.
        let is_area = instance.is_area() && !mesh.buried_parts.is_face_buried;
        let width = style.effective_stroke_width(
            if is_area { Dimension::Area } else { Dimension::Lines },
            || size,
        )?;
        let line_style = LineStyle { stroke, width, color: stroke.color.faded(opacity) };
        let mut outline_style = line_style;
        if is_area && style.fill.is_some() && matches!(width, Width::Pixels(_)) {
            let factor =
                Some((size / MIN_OUTLINED_SIZE - 1.0).min(1.0)).filter(|&factor| factor > 0.0)?;
            outline_style.width = scale_width(width, factor);
        }
        let is_tall = instance.is_taller_than(MIN_FLOOR_DISTANCE);
        for (index, line) in mesh.geometry.lines.iter().enumerate() {
            let runs = mesh.buried_parts.line_runs.get(index).map_or(&[][..], Vec::as_slice);
            if runs.is_empty() {
                self.add_line(
                    &mut line.edges.iter().map(|edge| edge.top),
                    line.is_ring,
                    outline_style,
                );
            }
            for run in runs {
                self.stroker.draws_through_terrain = run.is_buried;
                for_each_visible_part(&run.samples, metrics.meters_per_pixel, visibility, |part| {
                    let is_ring =
                        line.is_ring && runs.len() == 1 && part.len() == run.samples.len();
                    self.add_line(
                        &mut part.iter().map(|sample| sample.point),
                        is_ring,
                        outline_style,
                    );
                });
            }
            self.stroker.draws_through_terrain = false;
            if is_tall && mesh.geometry.has_floor {
                self.add_line(
                    &mut line.edges.iter().map(|edge| edge.bottom),
                    line.is_ring,
                    outline_style,
                );
            }
            let width = scale_width(width, if instance.is_area() { 1.0 } else { 0.5 });
            for edge in
                (is_tall && metrics.size > 24.0).then(|| find_corners(line)).into_iter().flatten()
            {
                self.add_line(
                    &mut [edge.top, edge.bottom].into_iter(),
                    false,
                    LineStyle { width, ..line_style },
                );
            }
        }
        Some(())
    }

    fn add_line(
        &mut self,
        points: &mut dyn Iterator<Item = Point>,
        is_ring: bool,
        style: LineStyle<'_>,
    ) {
        let output =
            if style.color.a == 255 { &mut self.opaque } else { &mut self.translucent_strokes };
        self.stroker.stroke_line(points, is_ring, style, output);
    }

    fn add_marker(&mut self, point: Point, style: &Style, opacity: f32) {
        let Some(marker) = &style.marker else { return };
        for (color, radii) in self.stroker.list_marker_rings(point, marker, style.stroke.as_ref()) {
            let color = color.faded(opacity);
            let output =
                if color.a == 255 { &mut self.opaque } else { &mut self.translucent_strokes };
            self.stroker.fill_ring(point, radii, color, output);
        }
    }

    /// Adds the top face with the image or hatch of `fill`, and returns the fill's mean colour.
    fn add_textured_top(
        &mut self,
        instance: &Instance<'_>,
        fill: &Fill,
        visibility: &VisibilityContext,
    ) -> Option<Color> {
        let &Instance { mesh, center, opacity, .. } = instance;
        let ellipsoid = visibility.terrain.world().ellipsoid();
        let mapping = TextureMapping::new(
            fill,
            center,
            center,
            &ellipsoid,
            || self.pattern_scale,
            &self.hatches,
        )?;
        let batch = match &mapping.paint {
            Paint::Pattern(image) => self.image_batches.acquire(image, Wrap::Repeat),
            Paint::Image(image) => self.image_batches.acquire(image, Wrap::Clamp),
            Paint::Solid | Paint::Group(_) => return None,
        };
        if !mesh.face_degrees.is_empty() {
            let first_index = batch.triangles.vertices.len();
            let positions = mesh
                .geometry
                .face_vertices
                .iter()
                .map(|edge| to_face_position(&self.view, edge.top));
            batch.triangles.add_triangles(
                positions,
                &mesh.geometry.face_indices,
                mapping.tint.faded(opacity),
            );
            for (vertex, &degrees) in
                batch.triangles.vertices[first_index..].iter_mut().zip(&mesh.face_degrees)
            {
                vertex.uv = mapping.to_uv(degrees, center.x).as_vec2().into();
            }
        }
        Some(batch.mean_color.faded(f32::from(mapping.tint.a) / 255.0))
    }

    /// Adds the floor, the walls and, unless it is textured, the top.
    fn add_faces(&mut self, instance: &Instance<'_>, color: Color) {
        let ExtrudedMesh { face_vertices, face_indices, lines, has_floor, .. } =
            &instance.mesh.geometry;
        let has_walls = instance.is_taller_than(MIN_WALL_HEIGHT);
        let has_top = instance.is_area() && instance.mesh.face_degrees.is_empty();
        if color.a == 0 || !(has_walls || has_top) {
            return;
        }
        if color.a < 255 && (self.has_separate_draws || self.translucent_count == 0) {
            self.translucent_count += 1;
            self.translucent.resize_with(
                self.translucent.len().max(self.translucent_count),
                TriangleBatch::default,
            );
        }
        let output = if color.a < 255 {
            &mut self.translucent[self.translucent_count - 1]
        } else {
            &mut self.opaque
        };
        let to_position = |point: Point| to_face_position(&self.view, point);
        let shade = |brightness: f32| match self.is_shaded {
            true => Color { a: color.a, ..Color::BLACK.lerp(color, brightness) },
            false => color,
        };
        let mut top_color = color;
        if *has_floor
            && (instance.is_taller_than(MIN_FLOOR_DISTANCE) || (has_walls && color.a == 255))
        {
            output.add_triangles(
                face_vertices.iter().map(|edge| to_position(edge.bottom)),
                face_indices,
                shade(0.7),
            );
        } else if *has_floor {
            // The top takes the combined opacity of itself and the omitted floor.
            top_color.a = 255 - (u32::from(255 - color.a).pow(2) / 255) as u8;
        }
        for wall in lines.iter().filter(|_| has_walls).flat_map(|line| line.edges.windows(2)) {
            let quad = [wall[0].top, wall[0].bottom, wall[1].top, wall[1].bottom].map(to_position);
            let normal =
                (quad[2] - quad[0]).cross(self.view.to_camera(wall[0].top - Point::ORIGIN));
            let diffuse = normal.normalize_or_zero().dot(DVec3::new(0.64, 0.0, 0.77)).abs() as f32;
            output.add_triangles(
                quad.into_iter(),
                &[0, 1, 2, 2, 1, 3],
                shade(0.6 + 0.32 * diffuse),
            );
        }
        if has_top {
            output.add_triangles(
                face_vertices.iter().map(|edge| to_position(edge.top)),
                face_indices,
                top_color,
            );
        }
    }

    /// Records that the triangles since the previous call belong to `shape`.
    pub(super) fn end_shape(&mut self, layer: LayerId, shape: ShapeId) {
        let batches = [&mut self.opaque, &mut self.translucent_strokes]
            .into_iter()
            .chain(self.translucent[..self.translucent_count].last_mut())
            .chain(self.image_batches.iter_mut().map(|batch| &mut batch.triangles));
        batches.for_each(|batch| batch.end_shape(layer, shape));
    }

    /// Moves the batches into draws.
    pub(super) fn finish(&mut self) {
        let Self { view, mesh_pool, transform_pool, materials, .. } = self;
        mesh_pool.next_frame();
        transform_pool.next_frame();
        let view_to_world =
            DAffine3::from_cols(view.right().0, -view.up().0, view.forward().0, view.eye().0);
        let instances =
            transform_pool.acquire(|transforms| [view_to_world][..].clone_into(transforms));
        self.translucent.truncate(self.translucent_count);
        self.image_batches.evict_unused();
        let batches = [
            (&mut self.opaque, &materials.opaque),
            (&mut self.translucent_strokes, &materials.translucent_stroke),
        ]
        .into_iter()
        .chain(self.translucent.iter_mut().map(|batch| (batch, &materials.translucent)))
        .chain(self.image_batches.iter_mut().map(|batch| (&mut batch.triangles, &batch.material)));
        for (batch, material) in batches {
            let mesh =
                mesh_pool.acquire(|mesh| mesh.refill(&mut batch.vertices, &mut batch.indices));
            batch.draw = (!mesh.indices().is_empty()).then(|| ModelDraw {
                mesh,
                material: material.clone(),
                lighting: self.lighting.clone(),
                instances: instances.clone(),
            });
        }
    }

    /// Returns the draws of the last [`finish`](Self::finish), each with the shapes that it contains.
    pub(super) fn draws(&self) -> impl Iterator<Item = (&ModelDraw, &[ShapeRange])> {
        let textured = self.image_batches.iter().map(|batch| &batch.triangles);
        let batches = self
            .translucent
            .iter()
            .chain(textured)
            .chain([&self.opaque, &self.translucent_strokes]);
        batches.filter_map(|batch| Some((batch.draw.as_ref()?, &batch.shape_ranges[..])))
    }
}

fn scale_width(width: Width, factor: f64) -> Width {
    match width {
        Width::Pixels(pixels) => Width::Pixels(pixels * factor),
        Width::Meters(meters) => Width::Meters(meters * factor),
    }
}

/// Returns `point` in view space, moved a little towards the eye along its view ray, so that the
/// error of the terrain's mesh does not hide a low face.
#[inline]
fn to_face_position(view: &View, point: Point) -> DVec3 {
    view.to_camera(point - view.eye())
        * (1.0 - (TERRAIN_ERROR_PIXELS / view.focal_length()).min(0.05))
}

/// Returns the edges at which `line` ends or turns sharply, as seen from above.
fn find_corners(line: &ExtrudedLine) -> impl Iterator<Item = WallEdge> {
    let edges = &line.edges[..line.edges.len().saturating_sub(usize::from(line.is_ring))];
    let is_corner = move |&index: &usize| {
        let get_direction = |offset: usize| edges[(index + offset) % edges.len()].top.normalize();
        let [incoming, outgoing] = [
            get_direction(0) - get_direction(edges.len() - 1),
            get_direction(1) - get_direction(0),
        ];
        (!line.is_ring && (index == 0 || index + 1 == edges.len()))
            || incoming.dot(outgoing) < CORNER_COSINE * incoming.length() * outgoing.length()
    };
    (0..edges.len()).filter(is_corner).map(|index| edges[index])
}
