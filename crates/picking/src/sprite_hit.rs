//! Hit tests of screen-aligned sprites, such as symbols and labels.

use std::f64::consts::TAU;

use geo_math::glam::{DVec2, DVec3};
use geo_math::{Rect, View};

/// The hit shape of a sprite: a screen rectangle, or the disc inscribed in it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Badge {
    /// The bounds of the sprite, in pixels.
    pub bounds: Rect,
    /// `true` if the shape is the disc inscribed in `bounds`.
    pub is_round: bool,
}

impl Badge {
    /// Returns `true` if the shape intersects the pixel rectangle `rect`.
    pub fn intersects(&self, rect: Rect) -> bool {
        let center = self.bounds.center();
        let distance = || center.distance(center.max(rect.min).min(rect.max));
        self.bounds.intersects(rect) && (!self.is_round || distance() <= self.bounds.size().x / 2.0)
    }

    /// Returns the triangles of the shape in camera space (metres right, down and forward), just
    /// beyond the near plane so that they occlude all other geometry.
    pub fn triangles(&self, view: &View) -> impl Iterator<Item = [DVec3; 3]> {
        let (side_count, radius) = if self.is_round { (24, 0.5) } else { (4, 0.5f64.sqrt()) };
        let vertex = move |index: u32| {
            let outward = DVec2::from_angle(TAU * (f64::from(index) + 0.5) / f64::from(side_count));
            let ray = view.ray(self.bounds.lerp(outward * radius + 0.5));
            let direction = view.to_camera(ray.direction);
            (direction.truncate() / direction.z).extend(1.0) * 2.0 * View::NEAR
        };
        (2..side_count).map(move |last| [0, last - 1, last].map(vertex))
    }
}
