use std::{fmt, str::FromStr};

use geo_math::glam::DVec2;

use crate::{is_along_pole, unwrap_longitude};

/// The interpolation between consecutive locations of a path.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum PathType {
    /// Linear in longitude and latitude, as in GeoJSON.
    #[default]
    Linear,
    /// The shortest path on a sphere.
    GreatCircle,
    /// A rhumb line (loxodrome), which has a constant azimuth.
    Rhumb,
    /// The shortest path on the ellipsoid.
    Geodesic,
}

/// The error returned when a string is not the name of a [`PathType`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0:?} is not a path type; use linear, great-circle, rhumb or geodesic")]
pub struct ParsePathTypeError(String);

/// Within this many degrees of antipodal, rounding error determines the great circle.
const ANTIPODAL_TOLERANCE: f64 = 1e-9;

impl PathType {
    /// Every path type.
    pub const ALL: [Self; 4] = [Self::Linear, Self::GreatCircle, Self::Rhumb, Self::Geodesic];

    /// Returns the name used in files and on the command line.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Linear => "linear",
            Self::GreatCircle => "great-circle",
            Self::Rhumb => "rhumb",
            Self::Geodesic => "geodesic",
        }
    }

    /// Returns `true` if the path between `from` and `to`, in degrees, is not unique: a great
    /// circle between antipodes.
    #[inline]
    pub fn is_undefined_between(self, from: DVec2, to: DVec2) -> bool {
        self == Self::GreatCircle && (from.y + to.y).abs() <= ANTIPODAL_TOLERANCE && {
            let lon_error = 180.0 - (unwrap_longitude(to.x, from.x) - from.x).abs();
            lon_error * from.y.to_radians().cos() <= ANTIPODAL_TOLERANCE
        }
    }

    /// Returns the vertices to insert between `from` and `to` if the path touches a pole.
    ///
    /// With them inserted, every edge lies on a meridian or on a pole.
    #[inline]
    pub fn pole_vertices(self, from: DVec2, to: DVec2) -> [Option<DVec2>; 2] {
        let is_shortest_path = matches!(self, Self::GreatCircle | Self::Geodesic);
        if self == Self::Linear || from.x == to.x || is_along_pole(from, to) {
            [None, None]
        } else if to.y.abs() == 90.0 {
            [Some(from.with_y(to.y)), None]
        } else if from.y.abs() == 90.0 {
            [Some(to.with_y(from.y)), None]
        } else if is_shortest_path && ((to.x - from.x).abs() - 180.0).abs() < 1e-12 {
            let pole = if from.y + to.y < 0.0 { -90.0 } else { 90.0 };
            [Some(from.with_y(pole)), Some(to.with_y(pole))]
        } else {
            [None, None]
        }
    }
}

impl fmt::Display for PathType {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name())
    }
}

impl FromStr for PathType {
    type Err = ParsePathTypeError;

    /// Parses a [`name`](Self::name), ignoring case and surrounding whitespace.
    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let found =
            Self::ALL.into_iter().find(|path| path.name().eq_ignore_ascii_case(name.trim()));
        found.ok_or_else(|| ParsePathTypeError(name.to_owned()))
    }
}
