//! The inputs of a pick.

use std::fmt;

use geo_math::glam::DVec2;
use geo_math::{Angle, Ground, Position, Ray, View, World};

/// The pick context: the view, the world and the terrain from which an image was rendered.
#[derive(Clone, Copy)]
pub struct Viewing<'a> {
    /// The camera.
    pub view: &'a View,
    /// The globe or the flat map.
    pub world: &'a World,
    /// The elevation model on which shapes are draped. It is ignored on a flat map.
    pub ground: &'a dyn Ground,
}

impl fmt::Debug for Viewing<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Viewing")
            .field("view", &self.view)
            .field("world", &self.world)
            .finish_non_exhaustive()
    }
}

impl Viewing<'_> {
    /// Returns the terrain position at `pixel`, or `None` if the ray misses the globe.
    pub fn position_at_pixel(&self, pixel: DVec2) -> Option<Position> {
        let ray = self.view.ray(pixel);
        if self.world.is_flat() { self.world.intersect_ray(ray) } else { self.ground.hit(ray) }
    }

    /// Returns the distance from the eye to `position`, which is the terrain position at `pixel`.
    pub(crate) fn distance_to(&self, position: Position, pixel: DVec2) -> f64 {
        // On a repeating map the ray may intersect another copy of `position`.
        if self.world.is_flat() {
            -self.view.eye().z / self.view.ray(pixel).direction.z
        } else {
            self.view.eye().distance(self.world.to_cartesian(position))
        }
    }
}

/// Returns a view along `ray` and the pixel that `ray` passes through, for picking with a ray.
///
/// The view has the angular resolution and the pixel ratio of `reference`, which define widths in
/// pixels.
pub fn view_along(ray: Ray, reference: &View) -> (View, DVec2) {
    let fov = Angle::from_radians(2.0 * reference.focal_length().recip().atan());
    let view = View::new(ray.origin, ray.direction, reference.up(), fov, [2, 2]);
    (view.with_pixel_ratio(reference.pixel_ratio()), DVec2::ONE)
}
