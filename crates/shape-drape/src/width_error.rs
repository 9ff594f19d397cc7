//! The relative error of a cached tile's widths in pixels, after the camera has moved.
//!
//! Measuring it would dominate the cost of a cached frame, so it is bounded wherever possible.

use std::sync::{Arc, Weak};

use draw_list::GroundMesh;
use geo_math::glam::DVec2;
use geo_math::{Stretch, SurfacePoint, View, ViewDelta};

use crate::surface::PatchContext;
use crate::tile_transform::{VIEW_MARGIN, compute_pixels_per_meter};

/// Cells per side of the grid at whose nodes the error is measured.
const CELL_COUNT: usize = 4;
const SAMPLE_COUNT: usize = (CELL_COUNT + 1).pow(2);

/// Upper bounds on how fast the width error grows as one camera moves.
#[derive(Clone, Copy, Default)]
pub(crate) struct ErrorRates {
    per_radian: f64,
}

impl ErrorRates {
    pub(crate) fn new(view: &View) -> Self {
        let principal_point = view.principal_point();
        let max_offset =
            principal_point.abs().max((view.bounds().size() - principal_point).abs()) + VIEW_MARGIN;
        // Perspective scales by the squared secant of the angle from the optical axis. The excess
        // covers roll, and the growth of that angle during the motion.
        Self { per_radian: 2.2 * max_offset.length() / view.focal_length() + 0.3 }
    }

    /// Returns the most error that `motion` adds for ground at `distance` metres.
    pub(crate) fn compute_bound(self, motion: ViewDelta, distance: f64) -> f64 {
        // The metric of foreshortened ground changes this many times faster than the view ray turns.
        let per_parallax =
            (2.0 * Stretch::MAX_ANISOTROPY).max(Stretch::MAX_ANISOTROPY + 2.0 * self.per_radian);
        let parallax = if motion.meters > 0.0 { motion.meters / distance.max(0.0) } else { 0.0 };
        per_parallax * parallax + self.per_radian * motion.radians
    }
}

struct Measurement {
    view: View,
    includes_back_faces: bool,
    error: f64,
}

/// Points on a patch, each with the screen metric that it had when the tile was drawn.
pub(crate) struct MetricSamples {
    samples: Box<[(SurfacePoint, Stretch); SAMPLE_COUNT]>,
    /// The mesh on which the points lie.
    mesh: Option<Weak<GroundMesh>>,
    last_measurement: Measurement,
}

impl MetricSamples {
    pub(crate) const HEAP_BYTES: usize = size_of::<(SurfacePoint, Stretch)>() * SAMPLE_COUNT;

    pub(crate) fn new(context: &PatchContext<'_>) -> Self {
        let view = context.find_nearest_view();
        let create_sample = |index| {
            let point = sample_node(context, index);
            (point, Stretch(compute_pixels_per_meter(context.surface.world(), &point, view)))
        };
        Self {
            samples: Box::new(std::array::from_fn(create_sample)),
            mesh: context.patch.mesh.map(Arc::downgrade),
            last_measurement: Measurement { view: *view, includes_back_faces: true, error: 0.0 },
        }
    }

    /// Returns the greatest relative width error in the visible part of the patch. Unless
    /// `is_exact`, it may return an upper bound instead, if that is below `limit`.
    pub(crate) fn estimate_error(
        &mut self,
        context: &PatchContext<'_>,
        rates: ErrorRates,
        is_exact: bool,
        limit: f64,
    ) -> f64 {
        let (view, last) = (context.find_nearest_view(), &self.last_measurement);
        if self.mesh.as_ref().map(Weak::as_ptr) != context.patch.mesh.map(Arc::as_ptr) {
            self.mesh = context.patch.mesh.map(Arc::downgrade);
            for (index, sample) in self.samples.iter_mut().enumerate() {
                sample.0 = sample_node(context, index);
            }
        } else if *view == last.view && (last.includes_back_faces || !is_exact) {
            return last.error;
        } else if let Some(motion) = view.delta_from(&last.view).filter(|_| !is_exact) {
            let distance = context.patch.bounding_volume.distance_from(view.eye());
            let bound = last.error + rates.compute_bound(motion, distance);
            if bound < limit {
                return bound;
            }
        }
        let error = self.measure_error(context, view, is_exact);
        self.last_measurement = Measurement { view: *view, includes_back_faces: is_exact, error };
        error
    }

    /// A sliver of back-facing ground can be visible between samples, hence `includes_back_faces`.
    fn measure_error(
        &self,
        context: &PatchContext<'_>,
        view: &View,
        includes_back_faces: bool,
    ) -> f64 {
        let (world, screen) = (context.surface.world(), view.bounds().expanded(DVec2::splat(64.0)));
        let is_front_facing = |point: &SurfacePoint| {
            point.east.cross(point.north).dot(view.eye() - point.point) >= 0.0
        };
        let is_on_screen = |point: &SurfacePoint| {
            view.project(point.point).is_some_and(|pixel| screen.contains(pixel))
        };
        let compute_error = |(point, original): &(SurfacePoint, Stretch)| {
            Stretch(compute_pixels_per_meter(world, point, view)).relative_error_from(*original)
        };
        let samples = || {
            self.samples.iter().filter(|sample| includes_back_faces || is_front_facing(&sample.0))
        };
        let visible_error =
            samples().filter(|sample| is_on_screen(&sample.0)).map(compute_error).reduce(f64::max);
        visible_error.unwrap_or_else(|| samples().map(compute_error).fold(0.0, f64::max)).max(0.0)
    }
}

fn sample_node(context: &PatchContext<'_>, index: usize) -> SurfacePoint {
    context.sample_surface(context.locate_node(
        index % (CELL_COUNT + 1),
        index / (CELL_COUNT + 1),
        CELL_COUNT,
    ))
}

#[cfg(test)]
mod tests {
    use geo_math::glam::{DQuat, DVec3};
    use geo_math::{Angle, Point, Vector, World};

    use super::*;

    #[test]
    fn error_bound_holds_for_any_slope_and_pixel() {
        let mut state = 1u64;
        let mut random_signed = || {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            (state >> 11) as f64 / (1u64 << 52) as f64 - 1.0
        };
        let (world, mut max_ratio) = (World::default(), 0.0f64);
        for case in 0..40_000 {
            let mut random_vector =
                || DVec3::new(random_signed(), random_signed(), random_signed());
            let fov = Angle::from_degrees([5.0, 45.0, 100.0][case % 3]);
            let view = |eye, rotation: DQuat| {
                View::new(
                    Point(eye),
                    Vector(rotation * DVec3::Z),
                    Vector(rotation * DVec3::Y),
                    fov,
                    [1280, 720],
                )
            };
            let before_view = view(DVec3::ZERO, DQuat::IDENTITY);
            let point = before_view
                .ray(before_view.bounds().lerp(random_vector().truncate() * 0.6 + 0.5))
                .point_at(100.0);
            let (east, north) = random_vector().normalize().any_orthonormal_pair();
            let surface = SurfacePoint { point, east: Vector(east), north: Vector(north) };
            let rotation =
                DQuat::from_scaled_axis(random_vector() * [0.02, 0.0, 0.01, 0.0][case % 4]);
            let after_view = view(random_vector() * [0.0, 0.6, 0.3, 0.05][case % 4], rotation);
            let [before, after] = [before_view, after_view]
                .map(|view| Stretch(compute_pixels_per_meter(&world, &surface, &view)));
            let bound = ErrorRates::new(&after_view).compute_bound(
                after_view.delta_from(&before_view).unwrap(),
                point.distance(after_view.eye()),
            );
            max_ratio = max_ratio.max(after.relative_error_from(before) / bound);
        }
        assert!((0.5..=1.0).contains(&max_ratio), "{max_ratio}");
    }
}
