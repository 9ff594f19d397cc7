//! Queries of a collection. All take `&self`, and can run on any number of threads.

use std::{ops::Range, sync::atomic::Ordering::Relaxed};

use geo_math::{
    Location, Meters, Rect, Sector,
    glam::{DVec2, Vec2},
    wrap_longitude,
};
use path_interp::{Geodesy, PathType, intersects_wrapped, winding};
use smallvec::SmallVec;

use super::{ShapeCollection, ShapeId, record::Geometry, storage::items};
use crate::{
    AltitudeMode, Clipped, Dimension, Extrusion, Shape, ShapeView, StrokeExtent, Style,
    Tessellator, VerticalLimit, Window,
    clip::SimpleShape,
    mesh_cache::MeshCache,
    normalized::{NormalizedShape, enclose_rects},
};

/// The centre, size and area of a shape, which suffice to draw it when it is smaller than a pixel.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ShapeSummary {
    /// The centre of the shape's bounds, as longitude and latitude.
    pub center: DVec2,
    /// The width and height of the shape's bounds, in degrees.
    pub size: DVec2,
    /// The approximate filled area, in square degrees.
    pub area: f64,
    /// The topological dimension.
    pub dimension: Dimension,
}

/// The index ranges of one shape in a collection's flat arrays.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BufferRanges {
    /// The shape's range in [`ShapeCollection::coordinates`].
    pub coordinates: Range<u32>,
    /// The range in [`ShapeCollection::offsets`] that divides the coordinates into rings.
    pub rings: Range<u32>,
    /// The range in [`ShapeCollection::offsets`] that divides the rings into polygons.
    pub parts: Range<u32>,
    /// The shape's index in [`ShapeCollection::styles`].
    pub style: u32,
}

impl ShapeCollection {
    /// Returns the number of shapes, including hidden ones.
    pub fn len(&self) -> usize {
        self.records.len()
    }

    /// Returns `true` if the collection has no shapes.
    pub fn is_empty(&self) -> bool {
        self.records.is_empty()
    }

    /// Returns the id of every shape, in arbitrary order.
    pub fn ids(&self) -> impl Iterator<Item = ShapeId> {
        self.records.keys()
    }

    /// Borrows a shape's geometry from the flat arrays, exactly as it was supplied.
    pub fn get(&self, id: ShapeId) -> Option<ShapeView<'_>> {
        Some(self.storage.view(self.geometry(id)?))
    }

    /// Returns a copy of a shape's geometry.
    pub fn shape(&self, id: ShapeId) -> Option<Shape> {
        self.get(id).as_ref().map(Shape::from_validated)
    }

    /// Returns a shape's effective style, which is the highlight style while that applies.
    #[inline]
    pub fn style(&self, id: ShapeId) -> Option<&Style> {
        let record = self.records.get(id)?;
        let style = &self.styles.all[record.style as usize];
        Some(if record.highlighted { style.highlight.as_deref().unwrap_or(style) } else { style })
    }

    /// Returns `true` if the shape exists and is not hidden.
    pub fn is_visible(&self, id: ShapeId) -> bool {
        self.records.get(id).is_some_and(|record| record.visible)
    }

    /// Returns `true` if the shape exists, is visible and is not being dragged. Only such shapes are
    /// found by spatial queries.
    pub fn is_drawn(&self, id: ShapeId) -> bool {
        self.records.get(id).is_some_and(|record| record.is_drawn())
    }

    /// Returns the shape's extrusion, if it has one.
    pub fn extrusion(&self, id: ShapeId) -> Option<Extrusion> {
        self.extrusions.get(&id).copied()
    }

    /// Returns the lowest and the highest limit of a shape, from its heights and its extrusion.
    /// Returns `None` for a shape that lies on the ground, and is therefore draped.
    pub fn vertical_extent(&self, id: ShapeId) -> Option<[VerticalLimit; 2]> {
        let (shape, extrusion) = (self.get(id)?, self.extrusion(id));
        let extent = match extrusion.and_then(Extrusion::limits) {
            Some(limits) => limits,
            None if shape.altitude == AltitudeMode::OnGround => return None,
            None => {
                let heights = || shape.heights.iter().copied();
                let [min, max] = [heights().reduce(f64::min)?, heights().reduce(f64::max)?]
                    .map(|height| shape.altitude.to_altitude(Meters(height)).into());
                [extrusion.map_or(min, |_| VerticalLimit::GROUND), max]
            }
        };
        let mut altitudes = extent.iter().flat_map(VerticalLimit::altitudes);
        let is_finite = altitudes.all(|altitude| altitude.height().0.is_finite());
        (is_finite && extent != [VerticalLimit::GROUND; 2]).then_some(extent)
    }

    /// Returns `true` if the shape exists and is highlighted.
    pub fn is_highlighted(&self, id: ShapeId) -> bool {
        self.records.get(id).is_some_and(|record| record.highlighted)
    }

    /// Returns a shape's z-order. A higher order is drawn on top.
    #[inline]
    pub fn order(&self, id: ShapeId) -> Option<i64> {
        self.records.get(id).map(|record| record.order)
    }

    /// Returns the bounding sector of a shape's geometry, excluding its stroke.
    pub fn bounds(&self, id: ShapeId) -> Option<Sector> {
        self.geometry(id).map(|geometry| geometry.bounds.into())
    }

    /// Returns the narrowest sector that contains the drawn shapes. It visits every shape.
    pub fn extent(&self) -> Sector {
        enclose_rects(self.records.values().filter_map(|record| record.drawn_bounds())).into()
    }

    /// Returns a shape's centre, size and area, or `None` if it is absent or empty.
    #[inline]
    pub fn summary(&self, id: ShapeId) -> Option<ShapeSummary> {
        let &Geometry { bounds, area, kind, .. } =
            self.geometry(id).filter(|shape| !shape.bounds.is_empty())?;
        let center = bounds.center();
        Some(ShapeSummary {
            center: center.with_x(wrap_longitude(center.x)),
            size: bounds.size(),
            area: area.into(),
            dimension: kind,
        })
    }

    /// Returns the greatest extent of any stroke or marker, as pixels and metres.
    pub fn reach(&self) -> (f64, Meters) {
        self.styles.reach()
    }

    /// Returns the greatest extent of any stroke or marker in the collection, highlights included.
    pub fn max_stroke_extent(&self) -> StrokeExtent {
        let (pixels, meters) = self.styles.reach();
        StrokeExtent { pixels, meters }
    }

    /// Returns the selected tessellator.
    pub fn tessellator(&self) -> Tessellator {
        self.context.tessellator
    }

    /// Returns the number of meshes built so far.
    pub fn triangulation_count(&self) -> u64 {
        self.context.triangulations.load(Relaxed)
    }

    /// Replaces `ids` with the drawn shapes whose bounds intersect `rect`, in ascending z-order.
    ///
    /// `rect` may extend past the antimeridian.
    pub fn query_rect(&self, rect: Rect, ids: &mut Vec<ShapeId>) {
        let mut found = Vec::new();
        self.index.search(rect, &mut |entry| {
            found.push((entry.order, entry.id));
            false
        });
        found.sort_unstable();
        found.dedup();
        ids.clear();
        ids.extend(found.into_iter().map(|(_, id)| id));
    }

    /// Returns `true` if the bounds of any drawn shape intersect `rect`.
    pub fn has_shapes_in(&self, rect: Rect) -> bool {
        self.index.search(rect, &mut |_| true)
    }

    /// Replaces `clipped` with the geometry of a shape inside `window`.
    ///
    /// It allocates only to grow `clipped`, or to build triangles that are not cached.
    #[inline]
    pub fn clip(&self, id: ShapeId, window: &Window, clipped: &mut Clipped) {
        clipped.clear();
        let Some(geometry) = self.geometry(id).filter(|shape| !shape.bounds.is_empty()) else {
            return;
        };
        if geometry.simple_point_count > 0
            && (self.context.tessellator == Tessellator::Auto || geometry.kind == Dimension::Lines)
        {
            let points =
                &self.storage.coordinates_of(geometry)[..geometry.simple_point_count.into()];
            let triangles =
                &items(&self.storage.triangles.items, geometry.blocks.triangles.range())
                    [..geometry.simple_triangle_count.into()];
            clipped.set_simple_shape(
                &SimpleShape { kind: geometry.kind, bounds: geometry.bounds, points, triangles },
                window,
            );
        } else if geometry.kind != Dimension::Points {
            self.mesh_cache(geometry).clip(
                self.storage.coordinates_of(geometry),
                window,
                &self.context,
                clipped,
            );
        } else if let Some(rect) = window.outline.or(window.fill) {
            clipped.add_points(self.storage.coordinates_of(geometry), rect);
        }
    }

    /// Returns `true` if `location` is in a shape's interior, regardless of its style.
    pub fn contains(&self, id: ShapeId, location: Location) -> bool {
        let point = location.degrees();
        let near = |shape: &&Geometry| {
            shape.kind == Dimension::Area
                && intersects_wrapped(shape.bounds, Rect { min: point, max: point })
        };
        let Some(geometry) = self.geometry(id).filter(near) else { return false };
        let coordinates = self.storage.coordinates_of(geometry);
        if geometry.simple_point_count == 0 {
            return self.mesh_cache(geometry).normalized.view_with(coordinates).contains(point);
        }
        let points = &coordinates[..geometry.simple_point_count.into()];
        let ring: SmallVec<DVec2, 64> =
            points.iter().chain(&points[..1]).map(|&point| point.into()).collect();
        winding(&ring, 0, point) != 0
    }

    /// Returns `true` if a shape's outline or interior intersects `rect`, with a tolerance of a
    /// thousandth of the size of `rect`.
    ///
    /// `rect` may extend past the antimeridian.
    pub fn intersects(&self, id: ShapeId, rect: Rect) -> bool {
        let mut clipped = Clipped::default();
        Sector::from(rect).rects().any(|part| {
            let tolerance = rect.size().min_element().min(180.0) / 1000.0;
            self.clip(id, &Window { fill: None, ..Window::new(part, tolerance) }, &mut clipped);
            !clipped.is_empty()
                || self.contains(id, Location::clamped(part.center().x, part.center().y))
        })
    }

    /// Returns the point of a shape's outline, or of a point shape, that is nearest to `location`.
    /// Artificial edges at the antimeridian and the poles are ignored.
    pub fn nearest_on_outline(&self, id: ShapeId, location: Location) -> Option<Location> {
        let geometry = self.geometry(id)?;
        match geometry.mesh_cache.get() {
            Some(mesh_cache) => mesh_cache
                .normalized
                .view_with(self.storage.coordinates_of(geometry))
                .nearest(location),
            None => NormalizedShape::new(&self.storage.view(geometry)).view().nearest(location),
        }
    }

    /// Returns the geodesic distance from `location` to
    /// [`nearest_on_outline`](Self::nearest_on_outline).
    pub fn distance_to_outline(&self, id: ShapeId, location: Location) -> Option<Meters> {
        let nearest = self.nearest_on_outline(id, location)?;
        Some(Geodesy::wgs84().distance(PathType::Geodesic, location, nearest))
    }

    /// Returns the coordinates of all shapes, with unused gaps: the array passed to
    /// [`over`](Self::over), if any, then the collection's own. Ranges index the concatenation of
    /// the two, and a shape's range changes only when the shape is replaced.
    pub fn coordinates(&self) -> [&[[f64; 2]]; 2] {
        self.storage.arrays()
    }

    /// Returns the ring and part offsets of all shapes. Each is relative to the start of its shape.
    pub fn offsets(&self) -> &[u32] {
        &self.storage.offsets.items
    }

    /// Returns one copy of each style in use, with unused gaps.
    pub fn styles(&self) -> &[Style] {
        &self.styles.all
    }

    /// Returns a shape's index ranges in the coordinate, offset and style arrays.
    pub fn ranges(&self, id: ShapeId) -> Option<BufferRanges> {
        let record = self.records.get(id)?;
        let mut parts = record.geometry.blocks.offsets;
        let rings = parts.take(record.geometry.ring_offsets as usize).span();
        Some(BufferRanges {
            coordinates: record.geometry.blocks.coordinates.span(),
            rings,
            parts: parts.span(),
            style: record.style,
        })
    }

    /// Returns `range` of the coordinates as `f32` degrees from a nearby `origin`, for a vertex
    /// buffer.
    pub fn local_coordinates(
        &self,
        range: Range<u32>,
        origin: Location,
    ) -> impl Iterator<Item = Vec2> {
        let [shared, own] = self.coordinates();
        let coordinates =
            shared.iter().chain(own).take(range.end as usize).skip(range.start as usize);
        coordinates.map(move |&point| {
            let offset = DVec2::from(point) - origin.degrees();
            offset.with_x(wrap_longitude(offset.x)).as_vec2()
        })
    }

    #[inline]
    fn geometry(&self, id: ShapeId) -> Option<&Geometry> {
        self.records.get(id).map(|record| &record.geometry)
    }

    fn mesh_cache<'a>(&self, geometry: &'a Geometry) -> &'a MeshCache {
        geometry.mesh_cache.get_or_init(|| {
            // Only a simple shape is not yet normalised, and its neighbours rely on all of its
            // vertices.
            let mut mesh_cache = Box::new(MeshCache::new(&self.storage.view(geometry)));
            mesh_cache.normalized.pin_all_knots();
            mesh_cache
        })
    }
}
