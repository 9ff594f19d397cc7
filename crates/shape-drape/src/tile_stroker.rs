//! Tessellates the strokes and the markers of shapes in one tile.

use geo_math::Color;
use geo_math::glam::{DMat2, DVec2};
use shape_tess::{
    Cap, Clipped, DashPattern, Join, Marker, Stroke, StrokeMesh, Stroker, Subpath, Width,
};

use crate::batch_builder::BatchBuilder;
use crate::polar::PolarPlane;
use crate::tile_transform::TileTransform;

/// The length in texels beyond which a segment is subdivided, because the metric varies along it.
const MAX_SEGMENT_LENGTH: f64 = 16.0;

/// The plane in which lines are expanded.
#[derive(Clone, Copy)]
pub(crate) enum StrokeSpace<'a> {
    /// The tile's texels. `longitude_offset` is added to each longitude first.
    Texels {
        longitude_offset: f64,
    },
    Polar(PolarPlane<'a>),
}

/// Retains its scratch buffers from shape to shape.
pub(crate) struct TileStroker<'a> {
    transform: &'a TileTransform,
    /// The current subpath, in its stroke space.
    points: Vec<DVec2>,
    /// Metres along the line at each of `points`, if it is dashed.
    distances: Vec<f64>,
    dash_points: Vec<DVec2>,
    mesh: StrokeMesh,
    /// The shorter side of a texel in metres.
    meters_per_texel: f64,
    /// Whether anything so far depends on the transform's pattern scale.
    pub(crate) uses_pattern_scale: bool,
}

impl<'a> TileStroker<'a> {
    pub(crate) fn new(transform: &'a TileTransform) -> Self {
        let jacobian = transform.get_meter_jacobian(transform.to_texels(transform.area.center()));
        Self {
            transform,
            points: Vec::new(),
            distances: Vec::new(),
            dash_points: Vec::new(),
            mesh: StrokeMesh::default(),
            meters_per_texel: jacobian.x_axis.x.min(jacobian.y_axis.y),
            uses_pattern_scale: false,
        }
    }

    /// Adds the outline of `clipped` to `builder`. `width` overrides that of `stroke`.
    pub(crate) fn stroke_outline(
        &mut self,
        clipped: &Clipped,
        stroke: &Stroke,
        width: Width,
        space: StrokeSpace<'a>,
        builder: &mut BatchBuilder,
    ) {
        let Some((stroker, half_width_in_texels)) = self.create_stroker(width, stroke.join, space)
        else {
            return;
        };
        let (mut color, mut dashes) = (stroke.color, None);
        if !stroke.dashes.is_empty() {
            let scale =
                if matches!(width, Width::Pixels(_)) { self.use_pattern_scale() } else { 1.0 };
            dashes = DashPattern::new(&stroke.dashes, scale);
            // Dashes that are too fine for the tile become a fainter solid line.
            if let Some(dashes) =
                dashes.take_if(|dashes| dashes.period() < 2.0 * self.meters_per_texel)
            {
                color = color.faded(dashes.duty_cycle() as f32);
            }
        }
        // Where clipping cuts a line, this cap substitutes for the join with the other part.
        let cut_cap = if stroke.join == Join::Round && stroke.cap == Cap::Round {
            Cap::Round
        } else {
            Cap::Butt
        };
        let max_length = MAX_SEGMENT_LENGTH.max(half_width_in_texels / 4.0);
        self.mesh.clear();
        for run in &clipped.runs {
            self.project_subpath(clipped, run, dashes.is_some(), space, max_length);
            let Self { points, distances, dash_points, mesh, .. } = self;
            let caps = [run.has_start_cap, run.has_end_cap]
                .map(|is_endpoint| if is_endpoint { stroke.cap } else { cut_cap });
            if let Some(dashes) = &dashes {
                dashes.for_each_dash(points, distances, dash_points, |dash, is_truncated| {
                    let caps =
                        [0, 1].map(|end| if is_truncated[end] { caps[end] } else { stroke.cap });
                    stroker.stroke_line(dash, Some(caps), mesh);
                });
                continue;
            }
            // A measured ring is not marked as closed, but repeats its first vertex.
            let repeats_first = !run.has_start_cap
                && !run.has_end_cap
                && points.len() > 2
                && points.first() == points.last();
            let points = &points[..points.len() - usize::from(repeats_first)];
            let is_ring = (run.closed || repeats_first) && points.len() >= 2;
            stroker.stroke_line(points, (!is_ring).then_some(caps), mesh);
        }
        self.flush_mesh(color, space, builder);
    }

    /// Adds the disc of `marker` at each of `points`.
    pub(crate) fn fill_markers(
        &mut self,
        points: &[DVec2],
        marker: &Marker,
        space: StrokeSpace<'a>,
        builder: &mut BatchBuilder,
    ) {
        self.add_discs(points, *marker, 0.0, space, builder);
    }

    /// Adds `stroke` around the disc of `marker` at each of `points`.
    pub(crate) fn stroke_markers(
        &mut self,
        points: &[DVec2],
        marker: &Marker,
        stroke: &Stroke,
        space: StrokeSpace<'a>,
        builder: &mut BatchBuilder,
    ) {
        let (diameter, width, to_width): (_, _, fn(f64) -> Width) =
            match (marker.diameter, stroke.width) {
                (Width::Pixels(diameter), Width::Pixels(width)) => (diameter, width, Width::Pixels),
                (Width::Meters(diameter), Width::Meters(width)) => (diameter, width, Width::Meters),
                (Width::Pixels(diameter), Width::Meters(width)) => {
                    (diameter, width / self.use_pattern_scale(), Width::Pixels)
                }
                (Width::Meters(diameter), Width::Pixels(width)) => {
                    (diameter, width * self.use_pattern_scale(), Width::Meters)
                }
            };
        let outer_disc = Marker { color: stroke.color, diameter: to_width(diameter + width) };
        self.add_discs(points, outer_disc, (diameter - width) / (diameter + width), space, builder);
    }

    fn use_pattern_scale(&mut self) -> f64 {
        self.uses_pattern_scale = true;
        self.transform.pattern_scale
    }

    fn add_discs(
        &mut self,
        points: &[DVec2],
        disc: Marker,
        hole_fraction: f64,
        space: StrokeSpace<'a>,
        builder: &mut BatchBuilder,
    ) {
        let stroker = self.create_stroker(disc.diameter.clamp_to_max(), Join::Round, space);
        let Some((stroker, _)) = stroker.filter(|_| !points.is_empty()) else { return };
        self.mesh.clear();
        for &point in points {
            stroker.fill_disc(
                project_point(self.transform, space, point),
                hole_fraction,
                &mut self.mesh,
            );
        }
        self.flush_mesh(disc.color, space, builder);
    }

    /// Returns a stroker for `width` and its approximate half width in texels, or `None` if `width`
    /// is not positive and finite.
    fn create_stroker(
        &self,
        width: Width,
        join: Join,
        space: StrokeSpace<'a>,
    ) -> Option<(Stroker<impl Fn(DVec2) -> DMat2 + use<'a>>, f64)> {
        let transform = self.transform;
        let (is_in_pixels, half_width, texels_per_unit) = match width {
            Width::Pixels(pixels) => (true, pixels / 2.0, transform.pixel_ratio),
            Width::Meters(meters) => (false, meters / 2.0, self.meters_per_texel.recip()),
        };
        let get_jacobian = move |texels| match is_in_pixels {
            true => transform.get_pixel_jacobian(texels),
            false => transform.get_meter_jacobian(texels),
        };
        let metric = move |point: DVec2| match space {
            StrokeSpace::Texels { .. } => get_jacobian(point),
            StrokeSpace::Polar(plane) => {
                let (texels, to_texels) = plane.find_nearest_texel(point);
                get_jacobian(texels) * to_texels
            }
        };
        let half_width_in_texels = half_width * texels_per_unit;
        (half_width > 0.0 && half_width.is_finite()).then(|| {
            (Stroker::new(metric, half_width, half_width_in_texels, join), half_width_in_texels)
        })
    }

    /// Projects `run` into `self.points`, in segments of at most `max_length` texels. If
    /// `is_measured`, it also fills `self.distances`.
    fn project_subpath(
        &mut self,
        clipped: &Clipped,
        run: &Subpath,
        is_measured: bool,
        space: StrokeSpace<'_>,
        max_length: f64,
    ) {
        let Self { transform, points, distances, .. } = self;
        points.clear();
        distances.clear();
        let range = run.range.start as usize..run.range.end as usize;
        let input_distances = clipped.distances.get(range.clone()).filter(|_| is_measured);
        let indices = &clipped.outline[range];
        let get_vertex = |index: usize| {
            (
                clipped.vertices[indices[index] as usize],
                input_distances.map_or(0.0, |distances| distances[index]),
            )
        };
        let mut push_vertex = |(degrees, distance): (DVec2, f64)| {
            let point = project_point(transform, space, degrees);
            if points.last().is_none_or(|last| last.distance_squared(point) > 1e-12) {
                points.push(point);
                distances.extend(input_distances.map(|_| distance));
            }
        };
        let max_step = transform.degrees_per_texel * max_length;
        // In the polar plane, a line that is straight in longitude and latitude is a spiral.
        let segments_per_degree = match space {
            StrokeSpace::Texels { .. } => max_step.recip(),
            StrokeSpace::Polar(_) => DVec2::new(0.5, max_step.y.recip()),
        };
        for index in 0..indices.len() {
            let start = get_vertex(index);
            push_vertex(start);
            let next_index =
                (index + 1 < indices.len()).then_some(index + 1).or(run.closed.then_some(0));
            let Some(end) = next_index.map(get_vertex) else { break };
            let segment_count =
                ((end.0 - start.0).abs() * segments_per_degree).max_element() as u32 + 1;
            for fraction in
                (1..segment_count).map(|step| f64::from(step) / f64::from(segment_count))
            {
                push_vertex((
                    start.0.lerp(end.0, fraction),
                    start.1 + (end.1 - start.1) * fraction,
                ));
            }
        }
    }

    fn flush_mesh(&self, color: Color, space: StrokeSpace<'_>, builder: &mut BatchBuilder) {
        match space {
            StrokeSpace::Texels { .. } => builder.add_stroke(&self.mesh, color),
            StrokeSpace::Polar(plane) => {
                builder.add_stroke(&plane.to_texel_mesh(&self.mesh), color)
            }
        }
    }
}

#[inline]
fn project_point(transform: &TileTransform, space: StrokeSpace<'_>, degrees: DVec2) -> DVec2 {
    match space {
        StrokeSpace::Texels { longitude_offset } => {
            transform.to_texels(degrees + DVec2::new(longitude_offset, 0.0))
        }
        StrokeSpace::Polar(plane) => plane.project(degrees),
    }
}
