use glam::DVec2;

use super::common::{RADIUS, to_conformal_tangent, to_geodetic_latitude, validate_location};
use super::interface::Projection;
use crate::{Ellipsoid, Location, Rect, Sector};

/// The northern or the southern hemisphere.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Hemisphere {
    /// North of the equator.
    North,
    /// South of the equator.
    South,
}

/// The type of a polar azimuthal projection.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum PolarKind {
    /// Azimuthal equidistant, on a sphere. The domain extends to the opposite pole.
    Equidistant,
    /// Universal Polar Stereographic, which is conformal. The domain extends to the equator.
    Ups,
    /// Gnomonic, on a sphere: great circles are straight. The domain extends to latitude 20.
    Gnomonic,
}

/// An azimuthal projection centred on a pole. The prime meridian points down in the north and up in
/// the south.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Polar {
    /// The type of the projection.
    pub kind: PolarKind,
    /// The hemisphere whose pole is at the centre.
    pub hemisphere: Hemisphere,
}

impl Polar {
    fn sign(&self) -> f64 {
        if self.hemisphere == Hemisphere::North { 1.0 } else { -1.0 }
    }

    fn false_origin(&self) -> DVec2 {
        DVec2::splat(if self.kind == PolarKind::Ups { 2e6 } else { 0.0 })
    }
}

/// Returns the radius of the equator in the UPS projection, whose scale at the pole is 0.994.
fn ups_equator_radius() -> f64 {
    let e = Ellipsoid::WGS84.eccentricity_squared().sqrt();
    2.0 * 0.994 * RADIUS / ((1.0 + e).powf(1.0 + e) * (1.0 - e).powf(1.0 - e)).sqrt()
}

impl Projection for Polar {
    fn forward(&self, location: Location) -> DVec2 {
        let lat = location.lat().degrees() * self.sign();
        let radius = match self.kind {
            PolarKind::Equidistant => RADIUS * (90.0 - lat).to_radians(),
            PolarKind::Gnomonic => RADIUS * (90.0 - lat).to_radians().tan(),
            PolarKind::Ups => {
                ups_equator_radius() * (-to_conformal_tangent(lat.to_radians().tan()).asinh()).exp()
            }
        };
        let (sin, cos) = location.lon().sin_cos();
        self.false_origin() + DVec2::new(sin, -cos * self.sign()) * radius
    }

    fn inverse(&self, point: DVec2) -> Option<Location> {
        let offset = point - self.false_origin();
        let lat = match self.kind {
            PolarKind::Equidistant => 90.0 - (offset.length() / RADIUS).to_degrees(),
            PolarKind::Gnomonic => 90.0 - (offset.length() / RADIUS).atan().to_degrees(),
            PolarKind::Ups => {
                to_geodetic_latitude((ups_equator_radius() / offset.length()).ln().sinh())
            }
        };
        validate_location(
            self.domain(),
            offset.x.atan2(-offset.y * self.sign()).to_degrees(),
            lat * self.sign(),
        )
    }

    fn domain(&self) -> Sector {
        let boundary_latitude = match self.kind {
            PolarKind::Equidistant => -90.0,
            PolarKind::Ups => 0.0,
            PolarKind::Gnomonic => 20.0,
        };
        Rect::from_points([
            DVec2::new(-180.0, boundary_latitude * self.sign()),
            DVec2::new(180.0, 90.0 * self.sign()),
        ])
        .into()
    }
}
