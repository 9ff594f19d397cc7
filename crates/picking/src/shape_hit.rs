//! Hit tests of a styled shape against a region of the screen.

use geo_math::{Meters, Sector};
use shape_tess::{
    Cap, Clipped, DashPattern, Dimension, Join, ShapeCollection, ShapeId, StrokeExtent, Style,
    Width, Window,
};

use crate::context::Viewing;
use crate::region::PickRegion;
use crate::stroke_hit::{ResolvedStroke, StrokeTester};
use crate::tangent_plane::bound_circle;

/// The maximum error of a clipped outline, in pixels.
const OUTLINE_TOLERANCE: f64 = 1.0 / 16.0;
/// A dash pattern with a shorter period, in pixels, is rendered as a continuous translucent line.
const MIN_DASH_PERIOD: f64 = 2.0;

/// Tests shapes against pick regions, and owns the scratch buffers for that.
#[derive(Clone, Debug, Default)]
pub(crate) struct ShapeTester {
    /// The ground length of one pixel of a dash pattern, if it is known.
    pub(crate) pattern_scale: Option<Meters>,
    clipped: Clipped,
    stroke_tester: StrokeTester,
}

/// Returns a sector that contains all geometry that intersects `region` when buffered by `extent`.
pub(crate) fn compute_search_sector(
    context: Viewing<'_>,
    region: &impl PickRegion,
    extent: StrokeExtent,
) -> Sector {
    let radius = extent.meters + region.ground_radius(extent.pixels * context.view.pixel_ratio());
    bound_circle(region.center(), radius, &context.world.ellipsoid())
}

impl ShapeTester {
    /// Returns `true` if the rendered fill, stroke or markers of shape `id` intersect `region`.
    pub(crate) fn intersects(
        &mut self,
        context: Viewing<'_>,
        region: &impl PickRegion,
        shapes: &ShapeCollection,
        id: ShapeId,
    ) -> bool {
        let Some((style, summary)) = shapes.style(id).zip(shapes.summary(id)) else {
            return false;
        };
        let is_filled = style.fill.is_some() && summary.dimension == Dimension::Area;
        if is_filled && shapes.contains(id, region.center()) {
            return true;
        }
        let pixel_ratio = context.view.pixel_ratio();
        let size_in_pixels =
            || (region.pixels_per_degree() * summary.size).max_element() / pixel_ratio;
        let width = style.effective_stroke_width(summary.dimension, size_in_pixels);
        let width = width.filter(|&(Width::Pixels(width) | Width::Meters(width))| width > 0.0);
        let query = Query { context, region, shapes, id };

        if summary.dimension == Dimension::Points {
            return style.marker.is_some_and(|marker| {
                let widths = [marker.diameter.clamp_to_max()].into_iter().chain(width);
                query.intersects_buffer(sum_half_widths(widths), &mut self.clipped)
            });
        }
        let tests_fill_boundary = is_filled && region.has_area();
        match style.stroke.as_ref().zip(width) {
            // Such a stroke is the buffer of its centre line, which includes the fill boundary.
            Some((stroke, width))
                if stroke.join == Join::Round
                    && stroke.cap == Cap::Round
                    && stroke.dashes.is_empty() =>
            {
                query.intersects_buffer(sum_half_widths([width]), &mut self.clipped)
            }
            _ => {
                (tests_fill_boundary
                    && query.intersects_buffer(StrokeExtent::default(), &mut self.clipped))
                    || width.is_some_and(|width| self.intersects_stroke(&query, style, width))
            }
        }
    }

    /// Tests a stroke with its joins, caps and dashes. It is tessellated only if the buffer that
    /// bounds it intersects the region.
    fn intersects_stroke(
        &mut self,
        query: &Query<'_, impl PickRegion>,
        style: &Style,
        width: Width,
    ) -> bool {
        let (pixels, meters) = style.stroke_extent();
        let extent = StrokeExtent { pixels, meters };
        let Some(stroke) = &style.stroke else { return false };
        if !query.intersects_buffer(extent, &mut self.clipped) {
            return false;
        }
        let dash_scale = match width {
            Width::Pixels(_) => self.pattern_scale,
            Width::Meters(_) => Some(Meters(1.0)),
        };
        let dashes = dash_scale.and_then(|scale| DashPattern::new(&stroke.dashes, scale.0)).filter(
            |dashes| dashes.period() >= MIN_DASH_PERIOD * query.region.min_meters_per_pixel(),
        );
        let width = match width {
            Width::Pixels(pixels) => Width::Pixels(pixels * query.context.view.pixel_ratio()),
            Width::Meters(_) => width,
        };
        let stroke = ResolvedStroke { width, join: stroke.join, cap: stroke.cap, dashes };
        query.any_outline(extent, stroke.dashes.is_some(), &mut self.clipped, |outline| {
            self.stroke_tester.intersects(query.region, outline, &stroke)
        })
    }
}

/// One shape, and the region against which it is tested.
struct Query<'a, R> {
    context: Viewing<'a>,
    region: &'a R,
    shapes: &'a ShapeCollection,
    id: ShapeId,
}

impl<R: PickRegion> Query<'_, R> {
    /// Returns `true` if the outline or the points, buffered by `extent`, intersect the region.
    fn intersects_buffer(&self, extent: StrokeExtent, clipped: &mut Clipped) -> bool {
        let pixels = extent.pixels * self.context.view.pixel_ratio();
        self.any_outline(extent, false, clipped, |outline| {
            let mut edges = outline.edges().chain(outline.points.iter().map(|&point| [point; 2]));
            edges.any(|edge| self.region.intersects_edge(edge, pixels, extent.meters))
        })
    }

    /// Clips the outline to within `extent` of the region, once on each side of the antimeridian,
    /// and returns `true` if `predicate` holds for a part. `measured` requests cumulative distances.
    fn any_outline(
        &self,
        extent: StrokeExtent,
        measured: bool,
        clipped: &mut Clipped,
        mut predicate: impl FnMut(&Clipped) -> bool,
    ) -> bool {
        let radius = self.context.world.ellipsoid().equatorial_radius().0;
        let tolerance =
            (self.region.min_meters_per_pixel() / radius).to_degrees() * OUTLINE_TOLERANCE;
        compute_search_sector(self.context, self.region, extent).rects().any(|rect| {
            let window =
                Window { fill: None, computes_distances: measured, ..Window::new(rect, tolerance) };
            self.shapes.clip(self.id, &window, clipped);
            predicate(clipped)
        })
    }
}

fn sum_half_widths(widths: impl IntoIterator<Item = Width>) -> StrokeExtent {
    let mut extent = StrokeExtent::default();
    for width in widths {
        match width {
            Width::Pixels(pixels) => extent.pixels += pixels / 2.0,
            Width::Meters(meters) => extent.meters += Meters(meters / 2.0),
        }
    }
    extent
}
