//! Decides when a result that was built for one view can be reused for the next.

use geo_math::View;
use shape_drape::Pace;

/// A result is reused until objects may have moved by this fraction of the image's shorter side.
const MAX_SHIFT: f64 = 0.03;

/// The view for which the result was built.
#[derive(Clone, Copy)]
struct CachedView {
    view: View,
    /// Whether the result extends beyond that view, so that it covers the next ones.
    is_padded: bool,
    /// A lower bound on the distance to any object.
    min_distance: f64,
}

#[derive(Default)]
pub(crate) struct ViewCache {
    last_view: Option<View>,
    cached: Option<CachedView>,
}

/// Returns how far an object beyond `min_distance` can move on the screen between two views, as a
/// fraction of the image's shorter side. In the corners, perspective may double it.
fn estimate_shift(from: &View, to: &View, min_distance: f64) -> f64 {
    let Some(motion) = to.delta_from(from) else { return f64::INFINITY };
    let parallax = if motion.meters > 0.0 { motion.meters / min_distance.max(0.0) } else { 0.0 };
    let field_of_view = to.bounds().size().min_element() / to.focal_length();
    let corner_scale = to.min_corner_cosine().powi(-2);
    (motion.radians + parallax) * (corner_scale / 2.0).max(1.0) / field_of_view.min(1.0)
}

impl ViewCache {
    /// Calls `rebuild` unless `inputs_unchanged` and the cached result covers `view`. Returns `true`
    /// if it was called.
    ///
    /// `rebuild` receives `view`, padded if the camera is slow, and returns a lower bound on the
    /// distance to any object.
    pub(crate) fn update(
        &mut self,
        view: &View,
        pace: Pace,
        inputs_unchanged: bool,
        rebuild: impl FnOnce(&View) -> f64,
    ) -> bool {
        let last_view = self.last_view.replace(*view);
        let is_moving = pace == Pace::Moving || pace != Pace::Still && last_view != Some(*view);
        let covers_view = |cached: CachedView| match is_moving && cached.is_padded {
            true => estimate_shift(&cached.view, view, cached.min_distance) <= MAX_SHIFT,
            false => cached.view == *view && !cached.is_padded,
        };
        if inputs_unchanged && self.cached.is_some_and(covers_view) {
            return false;
        }
        let shift = last_view
            .zip(self.cached)
            .map(|(last, cached)| estimate_shift(&last, view, cached.min_distance));
        let is_padded =
            is_moving && shift.is_some_and(|shift| shift > 0.0 && shift <= MAX_SHIFT / 2.0);
        let padding = 2.0 * MAX_SHIFT * view.bounds().size().min_element();
        let min_distance = rebuild(&view.padded(if is_padded { padding.ceil() as u32 } else { 0 }));
        self.cached = Some(CachedView { view: *view, is_padded, min_distance });
        true
    }

    /// Returns `true` if the cached result was built for exactly the last view.
    pub(crate) fn is_exact(&self) -> bool {
        self.cached.is_some_and(|cached| !cached.is_padded)
    }
}
