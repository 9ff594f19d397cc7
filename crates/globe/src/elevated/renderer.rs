//! Culls elevated shapes, and draws the visible ones from back to front.

use draw_list::ModelDraw;
use geo_math::View;
use shape_tess::{Clipped, ShapeId};
use slotmap::SecondaryMap;

use super::batcher::{ElevatedBatcher, Instance};
use super::shapes::{ElevatedShapes, ScreenMetrics};
use super::triangles::ShapeRange;
use crate::layer::{LayerId, Layers};
use crate::visibility::VisibilityContext;

struct VisibleShape {
    layer: LayerId,
    id: ShapeId,
    /// The index of its layer and its z-order, which break ties in distance.
    order: (usize, Option<i64>),
    metrics: ScreenMetrics,
}

/// Builds the draws of all elevated shapes for a view, reusing the allocations of earlier views.
pub(crate) struct ElevatedRenderer {
    visible_shapes: Vec<VisibleShape>,
    scratch: Clipped,
    batcher: ElevatedBatcher,
    /// The filled shapes in view that are wholly below the terrain.
    pub(crate) buried_shapes: Vec<(LayerId, ShapeId)>,
}

impl ElevatedRenderer {
    pub(crate) fn new(view: &View) -> Self {
        let (visible_shapes, scratch, buried_shapes) = Default::default();
        Self { visible_shapes, scratch, batcher: ElevatedBatcher::new(view), buried_shapes }
    }

    /// Rebuilds the draws. Returns a lower bound on the distance to any shape, visible or not.
    ///
    /// `terrain_hash` changes whenever the visible terrain does.
    pub(crate) fn build_draws(
        &mut self,
        layers: &Layers,
        elevated: &mut SecondaryMap<LayerId, ElevatedShapes>,
        visibility: &VisibilityContext,
        terrain_hash: u64,
        pattern_scale: f64,
    ) -> f64 {
        let mut min_distance = f64::INFINITY;
        for (index, (layer_id, layer)) in
            layers.iter().enumerate().filter(|(_, (_, layer))| layer.is_rendered())
        {
            for (&id, shape) in
                elevated.get_mut(layer_id).into_iter().flat_map(|elevated| &mut elevated.shapes)
            {
                let (distance, may_be_visible) = shape.cull(visibility);
                min_distance = min_distance.min(distance);
                if may_be_visible {
                    let metrics = shape.update_mesh(
                        layer.shapes(),
                        id,
                        visibility,
                        terrain_hash,
                        &mut self.scratch,
                    );
                    let order = (index, layer.shapes().order(id));
                    self.visible_shapes.push(VisibleShape { layer: layer_id, id, order, metrics });
                }
            }
        }
        self.visible_shapes.sort_unstable_by(|a, b| {
            b.metrics
                .distance
                .total_cmp(&a.metrics.distance)
                .then_with(|| (a.order, a.id).cmp(&(b.order, b.id)))
        });
        self.batcher.begin(visibility, pattern_scale, self.visible_shapes.len());
        self.buried_shapes.clear();
        for VisibleShape { layer: layer_id, id, metrics, .. } in self.visible_shapes.drain(..) {
            let (layer, shape) = (&layers[layer_id], &elevated[layer_id].shapes[&id]);
            let Some((style, mesh)) = layer.shapes().style(id).zip(shape.mesh.as_ref()) else {
                continue;
            };
            let (center, opacity) = (shape.center.degrees(), layer.opacity);
            self.batcher.add_shape(&Instance { mesh, style, center, opacity, metrics }, visibility);
            self.batcher.end_shape(layer_id, id);
            self.buried_shapes.extend(mesh.buried_parts.is_face_buried.then_some((layer_id, id)));
        }
        self.batcher.finish();
        min_distance
    }

    /// Returns the current draws, each with the shapes that its indices belong to.
    pub(crate) fn draws(&self) -> impl Iterator<Item = (&ModelDraw, &[ShapeRange])> {
        self.batcher.draws()
    }
}
