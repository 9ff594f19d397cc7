//! Decides whether a cached tile is still valid for a view.

use geo_math::glam::DVec2;
use geo_math::{Angle, Rect};
use shape_tess::StrokeExtent;

use crate::surface::PatchContext;
use crate::tile_state::TileState;
use crate::width_error::ErrorRates;

/// The greatest relative width error that is accepted while the camera moves.
pub(crate) const MAX_MOVING_ERROR: f64 = 0.15;
/// The greatest relative width error that is accepted while the camera is idle.
const MAX_IDLE_ERROR: f64 = 0.01;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum TileValidity {
    /// Good enough for a final image.
    Exact,
    /// Good enough while the camera moves.
    Approximate,
    Invalid,
}

/// The inputs of a validity test that are the same for all tiles of a frame.
#[derive(Clone, Copy)]
pub(crate) struct ValidityTest {
    pub(crate) rates: ErrorRates,
    pub(crate) pattern_scale: f64,
    pub(crate) stroke_extent: StrokeExtent,
    pub(crate) is_camera_idle: bool,
}

impl ValidityTest {
    /// Returns the validity of `state` for the patch of `context`, and by how much its width error
    /// may grow before it is invalid.
    pub(crate) fn evaluate(
        &self,
        state: &mut TileState,
        context: &PatchContext<'_>,
    ) -> (TileValidity, f64) {
        let (transform, metrics) = (&state.transform, context.patch.metrics);
        let has_exact_size = transform.size == metrics.texels;
        // Each tile has its own limit, or a zoom would invalidate all tiles in the same frame.
        let hash = context.patch.id.to_bits().wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 56;
        let limit = MAX_MOVING_ERROR * (1.0 - 0.3 * hash as f64 / 255.0);
        // A stroke that is sized in pixels can grow into an empty tile.
        let is_empty = state.tile.is_none() || state.is_blank;
        let has_error =
            state.dependencies.screen_metric || (is_empty && self.stroke_extent.pixels > 0.0);
        let error = match has_error {
            true => {
                state.metric_samples.estimate_error(context, self.rates, self.is_camera_idle, limit)
            }
            false => 0.0,
        };
        let validity = if !(has_exact_size || transform.has_usable_size(metrics, MAX_MOVING_ERROR))
            || error > limit
            || (state.dependencies.pattern_scale && transform.pattern_scale != self.pattern_scale)
            || transform.pixel_ratio != context.views[0].pixel_ratio()
        {
            TileValidity::Invalid
        } else if !has_exact_size || error > MAX_IDLE_ERROR || state.is_split {
            TileValidity::Approximate
        } else {
            TileValidity::Exact
        };
        (validity, if has_error { limit - error } else { f64::INFINITY })
    }

    /// Returns conservative bounds on the shapes that may touch the patch of `context`. It needs no
    /// tile transform, so most empty patches never get one.
    pub(crate) fn estimate_search_rect(&self, context: &PatchContext<'_>) -> Rect {
        let (rect, extent) = (context.patch.id.rect(), self.stroke_extent);
        let degrees_per_pixel = rect.size() / context.patch.metrics.pixels.max(DVec2::splat(0.1));
        let latitude = Angle::from_degrees(rect.min.y.abs().max(rect.max.y.abs()));
        let degrees_per_meter =
            context.surface.world().ellipsoid().meters_per_degree(latitude).max(DVec2::ONE).recip();
        let margin =
            degrees_per_pixel * (extent.pixels * context.views[0].pixel_ratio() + 1.0) * 8.0
                + degrees_per_meter * extent.meters.0 * 1.5;
        match context.patch.id.pole_sign() {
            Some(_) => rect.expanded(margin.with_x(180.0)),
            None => rect.expanded(margin.min(DVec2::splat(180.0))),
        }
    }
}
