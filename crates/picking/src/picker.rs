//! The pick queries: they find candidates in the spatial index, test them, and order the hits.

use std::collections::HashSet;

use geo_math::glam::DVec2;
use geo_math::{Ellipsoid, Location, Meters, Rect, Sector};
use shape_tess::{Dimension, ShapeCollection, ShapeId};

use crate::context::Viewing;
use crate::hit::{ShapeHit, ShapePick};
use crate::lasso::decompose_lasso;
use crate::pixel_footprint::PixelRegion;
use crate::rect_subdivision::{Subregion, subdivide_rect};
use crate::region::PickRegion;
use crate::shape_hit::{ShapeTester, compute_search_sector};
use crate::tangent_plane::bound_circle;

/// Runs pick queries on shape collections. Reuse a picker to reuse its allocations.
///
/// Every query takes its layers from bottom to top, and returns its hits from top to bottom. Hidden
/// shapes are never hit.
#[derive(Clone, Debug, Default)]
pub struct Picker {
    candidates: Vec<ShapeId>,
    tester: ShapeTester,
}

impl Picker {
    /// Sets the ground length of one logical pixel of a dash pattern, which the renderer chooses
    /// for each frame. Without it, a dashed stroke with a width in pixels is hit in its gaps too.
    #[must_use]
    pub fn with_pattern_scale(mut self, meters_per_pixel: Meters) -> Self {
        self.tester.pattern_scale = Some(meters_per_pixel);
        self
    }

    /// Returns the areas that contain `location`, and the lines and points within `max_distance` of
    /// it, topmost first. Styles are ignored.
    pub fn at_location<'a>(
        &mut self,
        layers: impl IntoIterator<Item = &'a ShapeCollection>,
        location: Location,
        max_distance: Meters,
    ) -> Vec<ShapeHit> {
        let search_sector = bound_circle(location, max_distance, &Ellipsoid::WGS84);
        let mut hits = Vec::new();
        for (layer, shapes) in layers.into_iter().enumerate() {
            self.find_candidates(shapes, search_sector);
            let is_hit = |&&id: &&ShapeId| match shapes.summary(id).map(|summary| summary.dimension)
            {
                Some(Dimension::Area) => shapes.contains(id, location),
                _ => shapes
                    .distance_to_outline(id, location)
                    .is_some_and(|distance| distance <= max_distance),
            };
            hits.extend(
                self.candidates.iter().filter(is_hit).map(|&shape| ShapeHit { layer, shape }),
            );
        }
        hits.reverse();
        hits
    }

    /// Returns the terrain position at `pixel` and the shapes rendered within `tolerance` pixels of
    /// it, or `None` if the pixel is not on the globe.
    ///
    /// The interior of an area is hit only if it is filled. Strokes and markers are hit where they
    /// are rendered.
    pub fn at_pixel<'a>(
        &mut self,
        layers: impl IntoIterator<Item = &'a ShapeCollection>,
        context: Viewing<'_>,
        pixel: DVec2,
        tolerance: f64,
    ) -> Option<ShapePick> {
        let position = context.position_at_pixel(pixel)?;
        let region = PixelRegion::new(context, pixel, position, tolerance);
        let mut hits = Vec::new();
        for (layer, shapes) in layers.into_iter().enumerate() {
            self.find_candidates(
                shapes,
                compute_search_sector(context, &region, shapes.max_stroke_extent()),
            );
            let is_hit = |&&id: &&ShapeId| self.tester.intersects(context, &region, shapes, id);
            hits.extend(
                self.candidates.iter().filter(is_hit).map(|&shape| ShapeHit { layer, shape }),
            );
        }
        hits.reverse();
        Some(ShapePick { position, hits })
    }

    /// Returns the shapes rendered on the visible terrain in the pixel rectangle `rect`, topmost
    /// first.
    pub fn in_rect<'a>(
        &mut self,
        layers: impl IntoIterator<Item = &'a ShapeCollection>,
        context: Viewing<'_>,
        rect: Rect,
    ) -> Vec<ShapeHit> {
        let (layers, mut hits) = (Vec::from_iter(layers), HashSet::new());
        let rect = rect.intersection(context.view.bounds());
        if !rect.is_empty() {
            self.collect_in_rect(&layers, context, rect, &mut hits);
        }
        sort_topmost_first(&layers, hits)
    }

    /// Returns the shapes rendered on the visible terrain inside `polygon`, topmost first. A shape
    /// is hit if any part of it is inside, to within about one pixel.
    ///
    /// `polygon` is in pixels and is closed implicitly. It may be concave or self-intersecting: its
    /// interior follows the non-zero rule. With fewer than three vertices, or with a vertex that is
    /// not finite, it has no interior.
    pub fn in_lasso<'a>(
        &mut self,
        layers: impl IntoIterator<Item = &'a ShapeCollection>,
        context: Viewing<'_>,
        polygon: &[DVec2],
    ) -> Vec<ShapeHit> {
        let (layers, mut hits) = (Vec::from_iter(layers), HashSet::new());
        decompose_lasso(polygon, context.view.bounds(), &mut |rect| {
            self.collect_in_rect(&layers, context, rect, &mut hits);
        });
        sort_topmost_first(&layers, hits)
    }

    fn collect_in_rect(
        &mut self,
        layers: &[&ShapeCollection],
        context: Viewing<'_>,
        rect: Rect,
        hits: &mut HashSet<ShapeHit>,
    ) {
        subdivide_rect(context, rect, &mut |subregion| match subregion {
            Subregion::Cell(cell) => self.collect_in_region(layers, context, cell, hits),
            Subregion::Pixel(pixel) => {
                if let Some(position) = context.position_at_pixel(pixel) {
                    let region = PixelRegion::new(context, pixel, position, 0.5);
                    self.collect_in_region(layers, context, &region, hits);
                }
            }
        });
    }

    fn collect_in_region(
        &mut self,
        layers: &[&ShapeCollection],
        context: Viewing<'_>,
        region: &impl PickRegion,
        hits: &mut HashSet<ShapeHit>,
    ) {
        for (layer, shapes) in layers.iter().enumerate() {
            self.find_candidates(
                shapes,
                compute_search_sector(context, region, shapes.max_stroke_extent()),
            );
            for hit in self.candidates.iter().map(|&shape| ShapeHit { layer, shape }) {
                if !hits.contains(&hit)
                    && self.tester.intersects(context, region, shapes, hit.shape)
                {
                    hits.insert(hit);
                }
            }
        }
    }

    /// Sets `self.candidates` to the shapes whose bounds intersect `sector`, from bottom to top.
    fn find_candidates(&mut self, shapes: &ShapeCollection, sector: Sector) {
        let (west, span) = (sector.lon().west().degrees(), sector.lon().span().degrees());
        let rect = Rect::new(west, sector.south().degrees(), west + span, sector.north().degrees());
        shapes.query_rect(rect, &mut self.candidates);
    }
}

fn sort_topmost_first(layers: &[&ShapeCollection], hits: HashSet<ShapeHit>) -> Vec<ShapeHit> {
    let mut hits = Vec::from_iter(hits);
    hits.sort_by_cached_key(|hit| {
        std::cmp::Reverse((hit.layer, layers[hit.layer].order(hit.shape), hit.shape))
    });
    hits
}
