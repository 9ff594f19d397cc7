//! The interactive camera controller.

mod camera_ops;
mod flight;

use std::fmt;

use geo_math::glam::{DVec2, DVec4, Vec4Swizzles};
use geo_math::{Position, View};
use scene_graph::LookAt;
use terrain_lod::Terrain;

use self::camera_ops::CameraContext;
use self::flight::Flight;

/// The time constant of the exponential smoothing of pans, orbits and zooms, in seconds.
const SMOOTHING_SECONDS: f64 = 0.07;
/// The time constant of the decay of inertia after a drag, in seconds.
const INERTIA_SECONDS: f64 = 0.3;
/// The time constant of the low-pass filter on a drag's velocity, in seconds.
const VELOCITY_FILTER_SECONDS: f64 = 0.04;
/// A drag that ends more slowly than this, in logical pixels per second, has no inertia.
const MIN_INERTIA_SPEED: f64 = 120.0;
/// The limit on the initial speed of inertia, in logical pixels per second.
const MAX_INERTIA_SPEED: f64 = 4000.0;

/// A camera controller with smoothing, inertia and terrain collision, for a globe or a flat map.
///
/// [`Controls`](crate::Controls) drives one from input events. Methods that depend on the ground
/// take the globe's terrain, and never wait for it to load.
pub struct Navigator {
    camera: LookAt,
    image_size: [u32; 2],
    pixel_ratio: f64,
    drag: Option<Drag>,
    /// The motion still to apply: a pan in pixels (`xy`), then heading and tilt in degrees (`zw`).
    pending_motion: DVec4,
    pending_zoom: PendingZoom,
    inertia: Inertia,
    flight: Option<Flight>,
}

impl fmt::Debug for Navigator {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Navigator")
            .field("camera", &self.camera)
            .field("image_size", &self.image_size)
            .finish_non_exhaustive()
    }
}

struct Drag {
    /// The ground position that follows the pointer, or `None` if the drag started on the sky.
    anchor: Option<Position>,
    pixel: DVec2,
    /// The pointer's position in the previous frame.
    previous_pixel: DVec2,
    /// The filtered velocity of the pointer, in pixels per second.
    velocity: DVec2,
}

#[derive(Default)]
struct PendingZoom {
    /// The natural logarithm of the zoom factor still to apply.
    log_factor: f64,
    /// The pixel whose ground position stays fixed.
    anchor_pixel: DVec2,
}

#[derive(Default)]
struct Inertia {
    /// The pan still to apply, in pixels.
    remaining_pixels: DVec2,
    /// The pixel at which the drag ended.
    start_pixel: DVec2,
}

impl Navigator {
    /// Creates a controller with a stationary `camera`, for an image of 1280 by 720 pixels.
    pub fn new(camera: LookAt) -> Self {
        let (drag, pending_motion, pending_zoom, inertia, flight) = Default::default();
        let (image_size, pixel_ratio) = ([1280, 720], 1.0);
        Self {
            camera,
            image_size,
            pixel_ratio,
            drag,
            pending_motion,
            pending_zoom,
            inertia,
            flight,
        }
    }

    /// Sets the viewport: its `size` in physical pixels, and the physical pixels per logical pixel.
    pub fn set_image(&mut self, size: [u32; 2], pixel_ratio: f64) {
        (self.image_size, self.pixel_ratio) = (size.map(|side| side.max(1)), pixel_ratio);
    }

    /// Returns the current camera, raised if necessary to keep the eye above `terrain`.
    pub fn camera(&self, terrain: &Terrain) -> LookAt {
        self.create_context(terrain).clamp_above_ground(self.camera)
    }

    /// Returns the view of the current [`camera`](Self::camera).
    pub fn view(&self, terrain: &Terrain) -> View {
        let view = self.create_context(terrain).compute_view(&self.camera(terrain));
        view.with_pixel_ratio(self.pixel_ratio)
    }

    /// Sets the camera immediately, and stops all motion.
    pub fn jump_to(&mut self, camera: LookAt) {
        let (image_size, pixel_ratio) = (self.image_size, self.pixel_ratio);
        *self = Self { image_size, pixel_ratio, ..Self::new(camera) };
    }

    /// Starts an animated flight to `camera`. Any other movement cancels it.
    pub fn fly_to(&mut self, camera: LookAt) {
        self.jump_to(self.camera);
        self.flight = Some(Flight::new(self.camera, camera));
    }

    /// Starts dragging the ground at `pixel`, and stops all other motion.
    pub fn begin_drag(&mut self, terrain: &Terrain, pixel: DVec2) {
        let context = self.create_context(terrain);
        self.jump_to(context.retarget_to_ground(self.camera));
        let anchor = context.pick_ground(&self.camera, pixel);
        self.drag = Some(Drag { anchor, pixel, previous_pixel: pixel, velocity: DVec2::ZERO });
    }

    /// Moves the camera so that the dragged ground position appears at `pixel`.
    pub fn drag_to(&mut self, terrain: &Terrain, pixel: DVec2) {
        let context = self.create_context(terrain);
        if let Some(drag) = &mut self.drag {
            let start = std::mem::replace(&mut drag.pixel, pixel);
            self.camera = context.drag_camera(self.camera, drag.anchor, [start, pixel]);
        }
    }

    /// Ends the drag. If the pointer was moving, the camera continues with inertia.
    pub fn end_drag(&mut self) {
        let has_inertia =
            |drag: &Drag| drag.velocity.length() > MIN_INERTIA_SPEED * self.pixel_ratio;
        if let Some(drag) = self.drag.take().filter(has_inertia) {
            let velocity = drag.velocity.clamp_length_max(MAX_INERTIA_SPEED * self.pixel_ratio);
            self.inertia =
                Inertia { remaining_pixels: velocity * INERTIA_SECONDS, start_pixel: drag.pixel };
        }
    }

    /// Pans the ground by `pixels`, smoothed over the next frames.
    pub fn pan(&mut self, terrain: &Terrain, pixels: DVec2) {
        self.queue_motion(terrain, pixels.extend(0.0).extend(0.0));
    }

    /// Changes the heading by `degrees.x` and the tilt by `degrees.y`, about the ground at the
    /// centre of the image, smoothed over the next frames.
    pub fn orbit(&mut self, terrain: &Terrain, degrees: DVec2) {
        self.queue_motion(terrain, DVec4::new(0.0, 0.0, degrees.x, degrees.y));
    }

    /// Magnifies the view by `factor`, smoothed over the next frames. The ground at `pixel`, or at
    /// the centre of the image if that is `None`, stays fixed.
    pub fn zoom(&mut self, terrain: &Terrain, factor: f64, pixel: Option<DVec2>) {
        if factor.ln().is_finite() {
            self.queue_motion(terrain, DVec4::ZERO);
            let anchor_pixel = pixel.unwrap_or(self.create_context(terrain).center_pixel());
            let log_factor = self.pending_zoom.log_factor + factor.ln();
            self.pending_zoom = PendingZoom { log_factor, anchor_pixel };
        }
    }

    /// Returns `true` if [`advance`](Self::advance) has motion left to apply.
    pub fn is_moving(&self) -> bool {
        self.drag.as_ref().is_some_and(|drag| drag.velocity != DVec2::ZERO)
            || self.has_pending_motion()
            || self.inertia.remaining_pixels != DVec2::ZERO
            || self.flight.is_some()
    }

    /// Advances flights, smoothing and inertia by `seconds`. Call it before each frame.
    pub fn advance(&mut self, terrain: &Terrain, seconds: f64) {
        let (context, seconds) = (self.create_context(terrain), seconds.max(1e-4));
        let decay_fraction = |time_constant: f64, is_negligible: bool| {
            if is_negligible { 1.0 } else { 1.0 - (-seconds / time_constant).exp() }
        };
        if let Some(flight) = &mut self.flight {
            let camera = flight.advance(seconds, context);
            self.camera = camera.unwrap_or(flight.end_camera);
            self.flight.take_if(|_| camera.is_none());
        }
        if let Some(drag) = &mut self.drag {
            let previous_pixel = std::mem::replace(&mut drag.previous_pixel, drag.pixel);
            let velocity = (drag.pixel - previous_pixel) / seconds;
            let t = decay_fraction(VELOCITY_FILTER_SECONDS, drag.velocity.distance(velocity) < 1.0);
            drag.velocity = drag.velocity.lerp(velocity, t);
        }
        let (motion, inertia, zoom) =
            (self.pending_motion, self.inertia.remaining_pixels, self.pending_zoom.log_factor);
        let motion = motion * decay_fraction(SMOOTHING_SECONDS, motion.abs().max_element() < 0.1);
        let inertia = inertia * decay_fraction(INERTIA_SECONDS, inertia.length() < 1.0);
        let zoom = zoom * decay_fraction(SMOOTHING_SECONDS, zoom.abs() < 2e-3);
        self.pending_motion -= motion;
        self.inertia.remaining_pixels -= inertia;
        self.pending_zoom.log_factor -= zoom;
        let pans = [(motion.xy(), context.center_pixel()), (inertia, self.inertia.start_pixel)];
        for (offset, start) in pans {
            if offset != DVec2::ZERO {
                let anchor = context.pick_ground(&self.camera, start);
                self.camera = context.drag_camera(self.camera, anchor, [start, start + offset]);
            }
        }
        if motion.zw() != DVec2::ZERO {
            self.camera = context.orbit_camera(self.camera, motion.zw());
        }
        if zoom != 0.0 {
            let camera = context.clamp_above_ground(self.camera);
            self.camera =
                context.zoom_camera(camera, self.pending_zoom.anchor_pixel, (-zoom).exp());
        }
    }

    fn has_pending_motion(&self) -> bool {
        self.pending_motion != DVec4::ZERO || self.pending_zoom.log_factor != 0.0
    }

    /// Adds `motion` to the pending motion unless it is not finite, and cancels flight and inertia.
    fn queue_motion(&mut self, terrain: &Terrain, motion: DVec4) {
        if !self.has_pending_motion() {
            self.camera = self.create_context(terrain).retarget_to_ground(self.camera);
        }
        (self.flight, self.inertia.remaining_pixels) = (None, DVec2::ZERO);
        self.pending_motion += if motion.is_finite() { motion } else { DVec4::ZERO };
    }

    fn create_context<'a>(&self, terrain: &'a Terrain) -> CameraContext<'a> {
        CameraContext { world: terrain.world(), ground: terrain, image_size: self.image_size }
    }
}
