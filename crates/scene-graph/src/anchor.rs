//! Local coordinate frames at geographic positions.

use geo_math::glam::{DAffine3, DMat3, DVec3, EulerRot};
use geo_math::{Altitude, Angle, Ellipsoid, Ground, Location};

/// A local coordinate frame on the globe, in metres, with `x` right, `y` forward and `z` up.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Anchor {
    /// The longitude and latitude of the origin.
    pub location: Location,
    /// The altitude of the origin.
    pub altitude: Altitude,
    /// The rotation about `z`, clockwise from north.
    pub heading: Angle,
    /// The rotation about `x`. A positive angle raises the forward axis.
    pub pitch: Angle,
    /// The rotation about `y`. A positive angle lowers the right axis.
    pub roll: Angle,
}

impl Anchor {
    /// Converts the model file convention (`y` up, front towards `z`) to an anchor's frame. The
    /// model's front then faces a viewer who looks along the heading.
    pub const FROM_Y_UP: DAffine3 =
        DAffine3::from_cols(DVec3::X, DVec3::Z, DVec3::NEG_Y, DVec3::ZERO);

    /// Creates a level anchor that faces north.
    pub fn new(location: Location, altitude: Altitude) -> Self {
        Self { location, altitude, heading: Angle::ZERO, pitch: Angle::ZERO, roll: Angle::ZERO }
    }

    /// Creates a level anchor on the terrain surface that faces north.
    pub fn on_ground(location: Location) -> Self {
        Self::new(location, Altitude::GROUND)
    }

    /// Returns the anchor with its heading set to `degrees` clockwise from north.
    pub fn with_heading(self, degrees: f64) -> Self {
        Self { heading: Angle::from_degrees(degrees), ..self }
    }

    /// Returns the transform from the anchor's frame to Earth-centred coordinates.
    pub fn frame(&self, ellipsoid: &Ellipsoid, ground: &dyn Ground) -> DAffine3 {
        let height = self.altitude.resolve_height(|| ground.height_at(self.location));
        let [heading, pitch, roll] = [self.heading, self.pitch, self.roll].map(Angle::radians);
        ellipsoid.local_frame(self.location.at(height)).to_affine()
            * DAffine3::from_mat3(DMat3::from_euler(EulerRot::ZXY, -heading, pitch, roll))
    }

    pub(crate) fn is_finite(self) -> bool {
        let (Altitude::AboveGround(height) | Altitude::AboveSea(height)) = self.altitude;
        let angles = [self.heading, self.pitch, self.roll].map(Angle::degrees);
        height.0.is_finite() && angles.into_iter().all(f64::is_finite)
    }
}
