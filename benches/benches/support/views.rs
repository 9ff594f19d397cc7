//! Cameras for the stages in layers below the scene graph.

use geo_math::glam::DVec3;
use geo_math::{Angle, Ellipsoid, Location, Meters, View};

/// Returns a 1280x720 view that looks north at `[lon, lat]`, at height 0.
pub(crate) fn look_north([lon, lat]: [f64; 2], range: f64, tilt: f64) -> View {
    let frame = Ellipsoid::WGS84.local_frame(Location::clamped(lon, lat).at(Meters(0.0)));
    let (horizontal, vertical) = Angle::from_degrees(tilt).sin_cos();
    let (forward, up) = (
        frame.to_world_vector(DVec3::new(0.0, horizontal, -vertical)),
        frame.to_world_vector(DVec3::new(0.0, vertical, horizontal)),
    );
    View::new(frame.origin - forward * range, forward, up, Angle::from_degrees(45.0), [1280, 720])
}
