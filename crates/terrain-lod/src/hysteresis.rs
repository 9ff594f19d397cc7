//! Hysteresis of tile selection: how far a camera may move before tiles are selected again.

use geo_math::{View, ViewDelta};
use smallvec::SmallVec;

/// The tolerance is sized to last this many frames. It is zero if it would last fewer than
/// [`MIN_FRAME_COUNT`].
const TARGET_FRAME_COUNT: f64 = 8.0;
const MIN_FRAME_COUNT: f64 = 2.0;
/// The maximum translation, as a fraction of the distance to the nearest terrain. It also bounds
/// the relative error of screen sizes.
const MAX_PARALLAX: f64 = 0.04;
/// The maximum rotation, as a fraction of the image's shorter side.
const MAX_ROTATION: f64 = 0.03;

/// A bound on camera translation and rotation. Patches selected with it cover all terrain that is
/// visible from any pose within the bound.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct CameraTolerance(ViewDelta);

impl CameraTolerance {
    /// Returns the tolerance for a camera that moved from `previous` to `view` in one frame, with
    /// terrain at `nearest_distance`. It is zero for a fast camera.
    pub(crate) fn from_motion(previous: &View, view: &View, nearest_distance: f64) -> Self {
        let angle = (view.bounds().size().min_element() / view.focal_length()).min(1.0);
        let max = ViewDelta {
            meters: MAX_PARALLAX * nearest_distance * angle,
            radians: MAX_ROTATION * angle,
        };
        let is_slow = |step: &ViewDelta| step.scaled(MIN_FRAME_COUNT).is_within(max);
        let step = view.delta_from(previous).filter(is_slow).filter(|_| supports_tolerance(view));
        step.map_or_else(Self::default, |step| {
            let ViewDelta { meters, radians } = step.scaled(TARGET_FRAME_COUNT);
            // A lower bound is needed because a pure translation or rotation is rarely exact.
            let clamp_tolerance = |requested: f64, max: f64| requested.max(max / 8.0).min(max);
            Self(ViewDelta {
                meters: clamp_tolerance(meters, max.meters),
                radians: clamp_tolerance(radians, max.radians),
            })
        })
    }

    /// Returns `true` if a selection made for the views `previous` is valid for `current`.
    pub(crate) fn covers(self, previous: &[View], current: &[View]) -> bool {
        let is_near = |(previous, current): (&View, &View)| {
            current.delta_from(previous).is_some_and(|delta| delta.is_within(self.0))
        };
        previous.len() == current.len() && previous.iter().zip(current).all(is_near)
    }

    /// Returns, for each of `views`, a view whose frustum contains those of all poses within this
    /// tolerance.
    pub(crate) fn expand_views(self, views: &[View]) -> SmallVec<View, 3> {
        let ViewDelta { meters, radians } = self.0;
        let expand_view = |view: &View| {
            let pixels_per_radian =
                view.focal_length() / (view.min_corner_cosine().acos() + radians).cos().powi(2);
            let padded = view.padded((radians * pixels_per_radian).ceil() as u32);
            padded.translated(-view.forward() * (meters / get_min_half_angle_sine(&padded)))
        };
        views
            .iter()
            .map(|view| if self == Self::default() { *view } else { expand_view(view) })
            .collect()
    }
}

/// Returns `true` if the principal point of `view` is near the image centre, and its field of view
/// is well below 180 degrees.
fn supports_tolerance(view: &View) -> bool {
    view.bounds().expanded(-view.bounds().size() / 4.0).contains(view.principal_point())
        && view.min_corner_cosine().acos() < 1.2
}

/// Returns the sine of the smallest angle between the forward direction and a side plane of `view`.
fn get_min_half_angle_sine(view: &View) -> f64 {
    let sines = view.frustum().planes.map(|plane| plane.normal.dot(view.forward()));
    sines.into_iter().fold(1.0, f64::min)
}
