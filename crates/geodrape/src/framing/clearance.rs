//! Keeps an automatic camera above the terrain, with its subject in sight.

use geo_math::glam::DVec2;
use geo_math::{Ellipsoid, Location, Meters, Point, Rect, World};
use path_interp::unwrap_longitude;
use scene_graph::LookAt;

use super::MAX_TERRAIN_HEIGHT;
use super::height_field::HeightField;
use crate::Map;

/// Degrees by which the tilt is lowered at each attempt.
const TILT_STEP: f64 = 5.0;
/// The least height of the eye above the terrain, as a fraction of the range.
const MIN_CLEARANCE: f64 = 0.02;
/// Steps along each line of sight, and cells per side of the height field that they cross.
const SIGHT_STEP_COUNT: usize = 32;

impl Map {
    /// Returns `camera`, changed only if its eye is under the terrain, or if terrain hides most of
    /// the ground around the point that it looks at.
    ///
    /// The tilt is then lowered in steps of 5 degrees. If that point is itself under the terrain,
    /// the range grows by its depth. It may wait for terrain.
    pub fn avoid_terrain(&self, camera: LookAt) -> LookAt {
        let World::Globe(ellipsoid) = self.world() else { return camera };
        let max_terrain_height = MAX_TERRAIN_HEIGHT * self.terrain().sources().exaggeration;
        let is_high = camera.range.0 * camera.tilt.sin_cos().1 > 10.0 * max_terrain_height;
        if is_high && camera.height.is_none() {
            return camera;
        }
        let ground_height = self.read_drawn_height(camera.location);
        let target_height = camera.height.unwrap_or(ground_height);
        let depth = (ground_height - target_height).0.max(0.0);
        let mut tilt = camera.tilt.degrees();
        loop {
            let tilted = camera.with_tilt(tilt);
            let retreat = Meters(depth / tilted.tilt.sin_cos().1.max(0.1));
            for candidate in [tilted, LookAt { range: tilted.range + retreat, ..tilted }] {
                let resolved = LookAt { height: Some(target_height), ..candidate };
                if self.has_clear_view(&resolved, ellipsoid) {
                    return candidate;
                }
                if depth == 0.0 {
                    break;
                }
            }
            if tilt <= 0.0 {
                return LookAt { range: tilted.range + retreat, ..tilted };
            }
            tilt = (tilt - TILT_STEP).max(0.0);
        }
    }

    /// Returns `true` if the eye of `camera` is above the terrain, and sees at least a third of the
    /// ground around its target.
    fn has_clear_view(&self, camera: &LookAt, ellipsoid: &Ellipsoid) -> bool {
        let eye = camera.view(self.world(), self.terrain(), [1, 1]).eye();
        let eye_position = ellipsoid.to_geodetic(eye);
        let clearance = eye_position.height - self.read_drawn_height(eye_position.location);
        if clearance.0 < MIN_CLEARANCE * camera.range.0 {
            return false;
        }
        // Hardly any terrain is steep enough to hide what is seen from so high up.
        if camera.tilt.degrees() <= 30.0 {
            return true;
        }
        let (center, eye_degrees) = (camera.location.degrees(), eye_position.location.degrees());
        let spacing = (camera.range.0 / 8.0 / ellipsoid.meters_per_degree(camera.location.lat()))
            .min(DVec2::splat(10.0));
        let rect = Rect::from_points([
            center,
            eye_degrees.with_x(unwrap_longitude(eye_degrees.x, center.x)),
        ]);
        let terrain =
            HeightField::read(self.terrain().sources(), rect.expanded(spacing), SIGHT_STEP_COUNT);
        let is_visible = |offset: &DVec2| {
            let degrees = center + spacing * *offset;
            let location = Location::clamped(degrees.x, degrees.y);
            let height = terrain.height_at(location).0.max(camera.height.unwrap_or_default().0);
            let target = ellipsoid.to_cartesian(location.at(Meters(height)));
            // The first steps are skipped, since the field is too coarse near the target itself.
            (2..SIGHT_STEP_COUNT).all(|step| {
                let point = Point(target.0.lerp(eye.0, step as f64 / SIGHT_STEP_COUNT as f64));
                let position = ellipsoid.to_geodetic(point);
                position.height.0 >= terrain.height_at(position.location).0
            })
        };
        let offsets =
            (0..9).map(|index| DVec2::new(f64::from(index % 3), f64::from(index / 3)) - 1.0);
        offsets.filter(is_visible).count() >= 3
    }

    /// Returns 0 if a source fails: the frame that follows reports the error.
    fn read_drawn_height(&self, location: Location) -> Meters {
        self.terrain().sources().read_rendered_height(location).unwrap_or_default()
    }
}
