//! The per-shape record of a collection, and the data derived from a shape's geometry.

use std::{cell::RefCell, sync::OnceLock};

use geo_math::{Rect, glam::DVec2};
use path_interp::PathType;

use super::{arena::Block, index::IndexSlot};
use crate::{
    AltitudeMode, Dimension, RingRules, ShapeType, ShapeView,
    mesh_cache::MeshCache,
    normalized::point_bounds,
    triangulate::{SimplePolygons, doubled_area},
};

/// A shape with more vertices than this gets levels of detail.
const MAX_SIMPLE_POINT_COUNT: usize = 32;
/// Over more degrees than this, distance along a linear edge is not proportional to its parameter.
const MAX_SIMPLE_SIZE: f64 = 1.0;
/// Excludes the antimeridian, with its rounding error, and the poles.
const MAP_INTERIOR: Rect = Rect::new(-179.9999, -89.9999, 179.9999, 89.9999);

thread_local! {
    static SCRATCH: RefCell<(SimplePolygons, Vec<DVec2>)> = RefCell::default();
}

/// The blocks of the flat arrays that hold one shape's geometry.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Blocks {
    pub(super) coordinates: Block,
    pub(super) triangles: Block,
    /// The ring offsets, followed by the part offsets.
    pub(super) offsets: Block,
    pub(super) heights: Block,
}

/// The data derived from a shape's geometry.
#[derive(Clone, Debug)]
pub(super) struct Geometry {
    pub(super) bounds: Rect,
    pub(super) blocks: Blocks,
    pub(super) ring_offsets: u32,
    /// The approximate area in square degrees.
    pub(super) area: f32,
    /// The vertex count of a [`SimpleShape`](crate::clip::SimpleShape), and otherwise 0.
    pub(super) simple_point_count: u8,
    pub(super) simple_triangle_count: u8,
    pub(super) kind: Dimension,
    pub(super) path: PathType,
    pub(super) altitude: AltitudeMode,
    pub(super) rules: RingRules,
    /// Initialised on insertion, except for simple shapes and points.
    pub(super) mesh_cache: OnceLock<Box<MeshCache>>,
}

#[derive(Clone, Debug)]
pub(super) struct Record {
    pub(super) geometry: Geometry,
    pub(super) order: i64,
    pub(super) style: u32,
    /// The slot in the spatial index, while the shape is drawn and has bounds.
    pub(super) index_slot: Option<IndexSlot>,
    pub(super) visible: bool,
    /// Whether an editor draws a preview of the shape instead.
    pub(super) is_dragged: bool,
    pub(super) highlighted: bool,
}

impl Record {
    pub(super) fn new(geometry: Geometry, style: u32, order: i64) -> Self {
        Self {
            geometry,
            order,
            style,
            index_slot: None,
            visible: true,
            is_dragged: false,
            highlighted: false,
        }
    }

    pub(super) fn is_drawn(&self) -> bool {
        self.visible && !self.is_dragged
    }

    /// Returns the shape's bounds if it is drawn and not empty.
    pub(super) fn drawn_bounds(&self) -> Option<Rect> {
        Some(self.geometry.bounds).filter(|bounds| self.is_drawn() && !bounds.is_empty())
    }
}

/// Returns the maximum triangle count of `view` if it may be a simple shape, and otherwise 0.
pub(super) fn compute_triangle_capacity(view: &ShapeView<'_>) -> usize {
    let points = view.coordinates.len();
    let may_be_simple =
        view.shape_type == ShapeType::Polygons && points <= MAX_SIMPLE_POINT_COUNT + 1;
    if may_be_simple { points.saturating_sub(2) } else { 0 }
}

impl Geometry {
    /// Analyses a validated `view`. A simple polygon's triangles are written to `triangles`, whose
    /// length is [`compute_triangle_capacity`].
    pub(super) fn new(view: &ShapeView<'_>, blocks: Blocks, triangles: &mut [[u8; 3]]) -> Self {
        let mut geometry = Self {
            bounds: Rect::EMPTY,
            blocks,
            ring_offsets: view.rings.len() as u32,
            area: 0.0,
            simple_point_count: 0,
            simple_triangle_count: 0,
            kind: view.shape_type.dimension(),
            path: view.path,
            altitude: view.altitude,
            rules: view.rules,
            mesh_cache: OnceLock::new(),
        };
        if view.shape_type == ShapeType::Points {
            geometry.bounds = point_bounds(view.coordinates);
        } else if geometry.try_init_simple(view, triangles).is_none() {
            let mesh_cache = MeshCache::new(view);
            let normalized = mesh_cache.normalized.view_with(view.coordinates);
            (geometry.bounds, geometry.area) = (normalized.bounds, normalized.planar_area() as f32);
            geometry.mesh_cache = OnceLock::from(Box::new(mesh_cache));
        }
        geometry
    }

    fn try_init_simple(&mut self, view: &ShapeView<'_>, triangles: &mut [[u8; 3]]) -> Option<()> {
        let closed = view.shape_type == ShapeType::Polygons;
        let points = match view.coordinates {
            [open @ .., last] if closed && open.first() == Some(last) => open,
            all => all,
        };
        let fits = view.shape_type.has_coordinates()
            && view.path == PathType::Linear
            && view.ring_count() == 1
            && view.rules.interior == crate::Interior::Smaller
            && (2 + usize::from(closed)..=MAX_SIMPLE_POINT_COUNT).contains(&points.len());
        let bounds = fits.then(|| Rect::from_points(points.iter().map(|&point| point.into())))?;
        let repeats =
            points.windows(2).fold(closed && points.first() == points.last(), |any, ends| {
                any | (ends[0] == ends[1])
            });
        if repeats
            || !MAP_INTERIOR.contains_rect(bounds)
            || bounds.size().max_element() > MAX_SIMPLE_SIZE
        {
            return None;
        }
        if closed {
            SCRATCH.with_borrow_mut(|(simple, ring)| {
                ring.clear();
                ring.extend(points.iter().map(|&point| DVec2::from(point)));
                let indices = simple.triangulate(ring, &[ring.len() as u32])?;
                for (slot, &index) in triangles.as_flattened_mut().iter_mut().zip(indices) {
                    *slot = index as u8;
                }
                self.simple_triangle_count = (indices.len() / 3) as u8;
                self.area = (doubled_area(ring).abs() / 2.0) as f32;
                (self.simple_triangle_count > 0).then_some(())
            })?;
        }
        (self.bounds, self.simple_point_count) = (bounds, points.len() as u8);
        Some(())
    }
}
