//! Stateless camera operations: drag, zoom, orbit and terrain collision.

use geo_math::glam::{DQuat, DVec2, DVec3};
use geo_math::{
    Angle, Ground, LocalFrame, Meters, Point, Position, Sphere, Vector, View, World, wrap_longitude,
};
use scene_graph::LookAt;

/// The minimum distance from the eye to the target, in metres.
const MIN_RANGE: f64 = 2.0;
/// The maximum distance from the eye to the target, in metres.
const MAX_RANGE: f64 = 8e7;

/// The world, terrain and viewport that camera operations depend on.
#[derive(Clone, Copy)]
pub(super) struct CameraContext<'a> {
    pub(super) world: &'a World,
    pub(super) ground: &'a dyn Ground,
    pub(super) image_size: [u32; 2],
}

impl CameraContext<'_> {
    pub(super) fn compute_view(self, camera: &LookAt) -> View {
        camera.view(self.world, self.ground, self.image_size)
    }

    pub(super) fn center_pixel(self) -> DVec2 {
        DVec2::from(self.image_size.map(f64::from)) / 2.0
    }

    /// Returns the height of the camera's target, which defaults to the terrain height there.
    pub(super) fn target_height(self, camera: &LookAt) -> Meters {
        camera.height.unwrap_or_else(|| self.ground.height_at(camera.location))
    }

    /// Returns the terrain position at `pixel`, or the sea-level position if no terrain is loaded.
    pub(super) fn pick_ground(self, camera: &LookAt, pixel: DVec2) -> Option<Position> {
        let ray = self.compute_view(camera).ray(pixel);
        self.ground.hit(ray).or_else(|| self.world.intersect_ray(ray))
    }

    /// Returns `camera`, raised by the minimum that keeps the eye clear of the terrain.
    pub(super) fn clamp_above_ground(self, mut camera: LookAt) -> LookAt {
        let World::Globe(ellipsoid) = self.world else { return camera };
        for _ in 0..4 {
            let eye = ellipsoid.to_geodetic(self.compute_view(&camera).eye());
            let clearance = (0.02 * camera.range.0).clamp(1.0, 200.0);
            let penetration = (self.ground.height_at(eye.location) - eye.height).0 + clearance;
            if penetration <= clearance * 1e-3 {
                break;
            }
            camera.height = Some(self.target_height(&camera) + Meters(penetration));
        }
        camera
    }

    /// Returns a camera with the same view whose target, the pivot of an orbit, is the terrain at
    /// the centre of the image.
    pub(super) fn retarget_to_ground(self, camera: LookAt) -> LookAt {
        let camera = self.clamp_above_ground(camera);
        let view = self.compute_view(&camera);
        let target =
            self.ground.hit(view.ray(self.center_pixel())).filter(|_| !self.world.is_flat());
        let Some(target) = target else {
            return LookAt { height: Some(self.target_height(&camera)), ..camera };
        };
        let frame = self.world.tangent_frame(target);
        let cos_tilt = -view.forward().dot(frame.up);
        LookAt {
            location: target.location,
            height: Some(target.height),
            range: Meters(view.eye().distance(frame.origin)),
            heading: compute_heading(view.right(), &frame),
            tilt: Angle::from_radians(view.forward().cross(frame.up).length().atan2(cos_tilt)),
            ..camera
        }
    }

    /// Returns `camera`, moved so that the ground at pixel `start` appears at pixel `end`. On a
    /// globe, `anchor` gives that ground position.
    pub(super) fn drag_camera(
        self,
        camera: LookAt,
        anchor: Option<Position>,
        [start, end]: [DVec2; 2],
    ) -> LookAt {
        let dragged = match self.world {
            World::Flat(_) => self.drag_on_map(camera, [start, end]),
            World::Globe(_) => anchor.and_then(|anchor| self.drag_on_globe(camera, anchor, end)),
        };
        dragged.unwrap_or_else(|| {
            // The pointer is on the sky, so drag the ground at the centre of an untilted view.
            let (untilted, center) = (LookAt { tilt: Angle::ZERO, ..camera }, self.center_pixel());
            let end = center + (end - start).clamp_length_max(100.0);
            let dragged = match self.world {
                World::Flat(_) => self.drag_on_map(untilted, [center, end]),
                World::Globe(_) => {
                    let target = camera.location.at(self.target_height(&camera));
                    self.drag_on_globe(untilted, target, end)
                }
            };
            dragged.map_or(camera, |dragged| LookAt { tilt: camera.tilt, ..dragged })
        })
    }

    /// Returns `camera` with its range multiplied by `factor`. The ground at `pixel` stays fixed.
    pub(super) fn zoom_camera(self, camera: LookAt, pixel: DVec2, factor: f64) -> LookAt {
        let range = Meters((camera.range.0 * factor).clamp(MIN_RANGE, MAX_RANGE));
        let factor = range.0 / camera.range.0;
        let tilt = camera.tilt.degrees();
        let tilt =
            if factor > 1.0 { tilt.min(self.max_tilt(range).max(tilt / factor)) } else { tilt };
        let zoomed = LookAt { range, ..camera }.with_tilt(tilt);
        let Some(anchor) = self.pick_ground(&camera, pixel) else { return zoomed };
        if self.world.is_flat() {
            let [before, after] =
                [camera, zoomed].map(|camera| unproject_to_map(&self.compute_view(&camera), pixel));
            let offset = before.zip(after).map(|(before, after)| before - after);
            return offset
                .and_then(|offset| self.translate_on_map(zoomed, offset))
                .unwrap_or(zoomed);
        }
        let height = anchor.height + (self.target_height(&camera) - anchor.height) * factor;
        let zoomed = LookAt { height: Some(height), ..zoomed };
        self.drag_on_globe(zoomed, anchor, pixel).unwrap_or(zoomed)
    }

    /// Returns `camera` with `degrees.x` added to its heading and `degrees.y` to its tilt.
    pub(super) fn orbit_camera(self, camera: LookAt, degrees: DVec2) -> LookAt {
        let tilt = camera.tilt.degrees();
        let tilt = (tilt + degrees.y).clamp(0.0, self.max_tilt(camera.range).max(tilt));
        camera.with_heading(wrap_longitude(camera.heading.degrees() + degrees.x)).with_tilt(tilt)
    }

    /// Returns the tilt limit in degrees. It falls to 0 at long range, to keep the globe in view.
    fn max_tilt(self, range: Meters) -> f64 {
        let t = ((range.0 / 2e6).ln() / 15f64.ln()).clamp(0.0, 1.0);
        (1.0 - t) * if self.world.is_flat() { 60.0 } else { 85.0 }
    }

    /// Drags a flat map from pixel `start` to pixel `end`. Returns `None` if either is sky.
    fn drag_on_map(self, camera: LookAt, [start, end]: [DVec2; 2]) -> Option<LookAt> {
        let view = self.compute_view(&camera);
        let offset = unproject_to_map(&view, start)? - unproject_to_map(&view, end)?;
        // At the edge of the map, move only along the edge.
        let mut offsets = [offset, offset.with_y(0.0), offset.with_x(0.0)].into_iter();
        Some(offsets.find_map(|offset| self.translate_on_map(camera, offset)).unwrap_or(camera))
    }

    /// Translates `camera` by `offset` in map coordinates, at a constant screen scale. Returns
    /// `None` if the target would leave the map.
    fn translate_on_map(self, camera: LookAt, offset: DVec2) -> Option<LookAt> {
        let untilted = LookAt { tilt: Angle::ZERO, ..camera };
        let before = self.world.to_geodetic(self.compute_view(&untilted).eye())?;
        let point = self.world.to_cartesian(before) + Vector(offset.extend(0.0));
        let location = self.world.to_geodetic(point)?.location;
        let range = camera.range
            * (self.world.scale_factor(before.location) / self.world.scale_factor(location));
        let is_valid = self.world.domain().contains(location) && range.0.is_normal();
        is_valid.then_some(LookAt { location, range, ..camera })
    }

    /// Rotates `camera` about the globe's centre until `anchor` appears at `pixel`. Returns `None`
    /// if `pixel` is sky or near the horizon.
    fn drag_on_globe(self, mut camera: LookAt, anchor: Position, pixel: DVec2) -> Option<LookAt> {
        camera.height = Some(self.target_height(&camera));
        let point = self.world.to_cartesian(anchor);
        let sphere = Sphere { center: Point::ORIGIN, radius: point.length() };
        // The heading is locked below 65 degrees of latitude. It is free above 80, where locking it
        // would rotate the image.
        let lat = anchor.location.lat().degrees().abs().max(camera.location.lat().degrees().abs());
        let unlock_fraction = ((lat - 65.0) / 15.0).clamp(0.0, 1.0);
        let (heading, mut free_rotation) = (camera.heading.degrees(), None);
        for _ in 0..48 {
            let view = self.compute_view(&camera);
            let ray = view.ray(pixel);
            let distance =
                sphere.intersect_ray(ray).filter(|_| ray.origin.length() > sphere.radius)?;
            // Near the horizon, one pixel covers too much ground to drag by.
            (distance < 30.0 * camera.range.0).then_some(())?;
            let [from, to] = [ray.point_at(distance), point].map(|point| point.normalize());
            camera = self.rotate_about_globe(camera, compute_arc_rotation(from, to));
            if from.distance(to) * sphere.radius < view.pixel_size_at(distance) / 100.0 {
                break;
            }
            let rotation =
                *free_rotation.get_or_insert(wrap_longitude(camera.heading.degrees() - heading));
            if unlock_fraction < 1.0 {
                camera = camera.with_heading(heading + unlock_fraction * rotation);
            }
        }
        Some(camera)
    }

    fn rotate_about_globe(self, camera: LookAt, rotation: DQuat) -> LookAt {
        let height = self.target_height(&camera);
        let target = Point(rotation * self.world.to_cartesian(camera.location.at(height)).0);
        let location = self.world.ellipsoid().to_geodetic(target).location;
        let right = Vector(rotation * self.compute_view(&camera).right().0);
        let heading = compute_heading(right, &self.world.tangent_frame(location.at(height)));
        LookAt { location, heading, ..camera }
    }
}

/// Returns the shortest rotation between two unit vectors. Unlike `DQuat::from_rotation_arc`, it
/// does not round an arc of a few centimetres on the globe to the identity.
fn compute_arc_rotation(from: DVec3, to: DVec3) -> DQuat {
    DQuat::from_vec4(from.cross(to).extend(1.0 + from.dot(to)).normalize_or(DQuat::IDENTITY.into()))
}

/// Returns the heading in `frame` of a camera whose right vector is `right`.
fn compute_heading(right: Vector, frame: &LocalFrame) -> Angle {
    Angle::from_radians((-right.dot(frame.north)).atan2(right.dot(frame.east)))
}

/// Returns the flat map's coordinates at `pixel`, or `None` near or above the horizon.
fn unproject_to_map(view: &View, pixel: DVec2) -> Option<DVec2> {
    let ray = view.ray(pixel);
    (ray.direction.z < -0.03).then(|| ray.point_at(-ray.origin.z / ray.direction.z).truncate())
}
