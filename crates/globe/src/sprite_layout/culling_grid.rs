//! A grid over the anchors of a layer, so that those far outside the view are culled in groups.

use geo_math::glam::DVec2;
use geo_math::{Aabb, Point, Rect, Sphere, Vector};

use crate::visibility::VisibilityContext;

/// The mean number of anchors per cell that the grid is sized for.
const ANCHORS_PER_CELL: usize = 64;
const MAX_CELLS_PER_AXIS: usize = 64;

pub(super) struct CullingGrid {
    /// The cell of each anchor. Anchors are not sorted by cell, because their order is draw order.
    cell_indices: Vec<u16>,
    /// The bounding sphere of each cell's anchors, or `None` for an empty cell.
    cell_spheres: Vec<Option<Sphere>>,
    /// Scratch space: whether each cell passed the latest visibility test.
    is_cell_visible: Vec<bool>,
}

impl CullingGrid {
    /// Builds the grid from each anchor's longitude and latitude, and its position on zero terrain.
    pub(super) fn new(anchors: impl ExactSizeIterator<Item = (DVec2, Point)> + Clone) -> Self {
        let side = (anchors.len() / ANCHORS_PER_CELL).isqrt().clamp(1, MAX_CELLS_PER_AXIS);
        let extent = Rect::from_points(anchors.clone().map(|(degrees, _)| degrees));
        let (scale, mut boxes) = (side as f64 / extent.size(), vec![Aabb::EMPTY; side * side]);
        let assign_cell = |(degrees, point): (DVec2, Point)| {
            let cell = (degrees - extent.min) * scale;
            let [column, row] = cell.to_array().map(|index| (index as usize).min(side - 1));
            let index = row * side + column;
            boxes[index] = boxes[index].union(Aabb { min: point, max: point });
            index as u16
        };
        let cell_indices = anchors.map(assign_cell).collect();
        let to_sphere = |bounds: &Aabb| {
            let radius = bounds.min.distance(bounds.max) / 2.0;
            (!bounds.is_empty()).then(|| Sphere { center: bounds.center(), radius })
        };
        Self {
            cell_indices,
            cell_spheres: boxes.iter().map(to_sphere).collect(),
            is_cell_visible: vec![false; side * side],
        }
    }

    /// Returns the indices of the anchors that may be within `margin` pixels of the image, in the
    /// copy of the world that is translated by `world_offset` along x.
    pub(super) fn find_visible_indices(
        &mut self,
        visibility: &VisibilityContext,
        world_offset: f64,
        margin: f64,
    ) -> impl Iterator<Item = usize> + use<'_> {
        let view = visibility.view;
        for (is_visible, sphere) in self.is_cell_visible.iter_mut().zip(&self.cell_spheres) {
            *is_visible = sphere.is_some_and(|Sphere { center, radius }| {
                let center = center + Vector::new(world_offset, 0.0, 0.0);
                let radius = radius + visibility.relief;
                let pixel_size = view.pixel_size_at(center.distance(view.eye()) + radius);
                visibility.may_be_visible(center, radius + pixel_size * (margin + 1.0))
            });
        }
        let anchors = self.cell_indices.iter().enumerate();
        anchors
            .filter(|&(_, &cell)| self.is_cell_visible[usize::from(cell)])
            .map(|(index, _)| index)
    }
}
