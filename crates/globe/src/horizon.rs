//! Culling against the horizon.

use geo_math::glam::DVec3;
use geo_math::{Aabb, Meters, Point, Sphere, View, World};
use terrain_lod::Terrain;

/// Pixels by which a model's wide line or point may exceed its box, plus the terrain mesh's error.
const MARGIN_PIXELS: f64 = 20.0;

/// The horizon of one view. On a flat map it hides nothing.
#[derive(Clone, Copy)]
pub(crate) struct Horizon(Option<ScaledSpace>);

/// The space in which the ellipsoid is a unit sphere.
#[derive(Clone, Copy)]
struct ScaledSpace {
    scale: DVec3,
    eye: DVec3,
}

impl Horizon {
    /// Creates the horizon of level ground at `height`.
    pub(crate) fn new(view: &View, world: &World, height: Meters) -> Self {
        let World::Globe(ellipsoid) = world else { return Self(None) };
        let radii = ellipsoid.radii() + height.0;
        Self(
            (radii.min_element() > 0.0)
                .then(|| ScaledSpace { scale: radii.recip(), eye: view.eye().0 / radii }),
        )
    }

    #[inline]
    pub(crate) fn hides_point(self, point: Point) -> bool {
        self.hides_sphere(Sphere { center: point, radius: 0.0 })
    }

    /// A sphere is hidden if its centre would be hidden by an ellipsoid that is smaller by its radius.
    #[inline]
    pub(crate) fn hides_sphere(self, Sphere { center, radius }: Sphere) -> bool {
        self.0.is_some_and(|ScaledSpace { scale, eye }| {
            let (point, eye_to_point) = (center.0 * scale, center.0 * scale - eye);
            let occluder_radius = (1.0 - radius * scale.max_element()).max(0.0);
            // A point in a depression has a horizon at its own height.
            let tangent_squared = eye.length_squared()
                - point.length_squared().min(occluder_radius * occluder_radius);
            let projection = -eye_to_point.dot(eye);
            eye.length_squared() > point.length_squared().min(1.0)
                && projection > tangent_squared
                && projection * projection > tangent_squared * eye_to_point.length_squared()
        })
    }
}

/// Returns a function that tells whether a box is wholly behind the horizon of `terrain`.
pub(crate) fn create_horizon_test(view: View, terrain: &Terrain) -> impl Fn(Aabb) -> bool {
    let min_heights = terrain.patches().iter().map(|patch| patch.bounding_volume.heights()[0].0);
    let horizon = std::cell::LazyCell::new(move || {
        Horizon::new(&view, terrain.world(), Meters(min_heights.fold(0.0, f64::min)))
    });
    move |bounds| {
        let center = bounds.center();
        horizon.hides_point(center) && {
            let margin = view.pixel_size_at(center.distance(view.eye()))
                * view.pixel_ratio()
                * MARGIN_PIXELS;
            horizon.hides_sphere(Sphere { center, radius: center.distance(bounds.max) + margin })
        }
    }
}
