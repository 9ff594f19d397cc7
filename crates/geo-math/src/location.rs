use glam::DVec2;

use crate::{Angle, Meters};

/// A longitude and a latitude. Always finite, with longitude in -180..=180 and latitude in -90..=90
/// degrees.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Location {
    lon: f64,
    lat: f64,
}

/// The error returned when a longitude and a latitude do not form a valid [`Location`].
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum LocationError {
    /// The longitude or the latitude is NaN or infinite.
    #[error("longitude and latitude must be finite numbers")]
    NotFinite,
    /// The latitude is outside -90..=90. It is not clamped, because that would hide swapped axes.
    #[error(
        "latitude {0} is outside -90 to 90 degrees; the coordinate order is longitude, latitude"
    )]
    LatitudeOutOfRange(f64),
}

impl Location {
    /// Creates a location, wrapping `lon` into -180..=180.
    ///
    /// # Errors
    ///
    /// Returns an error if `lon` or `lat` is not finite, or `lat` is outside -90..=90.
    pub fn from_degrees(lon: f64, lat: f64) -> Result<Self, LocationError> {
        if !(lon.is_finite() && lat.is_finite()) {
            Err(LocationError::NotFinite)
        } else if lat.abs() > 90.0 {
            Err(LocationError::LatitudeOutOfRange(lat))
        } else {
            Ok(Self { lon: wrap_longitude(lon), lat })
        }
    }

    /// Creates a location from computed degrees, which rounding may have moved out of range. Wraps
    /// `lon`, clamps `lat`, and replaces a non-finite value with 0.
    #[inline]
    pub fn clamped(lon: f64, lat: f64) -> Self {
        let finite_or_zero = |value: f64| if value.is_finite() { value } else { 0.0 };
        Self {
            lon: wrap_longitude(finite_or_zero(lon)),
            lat: finite_or_zero(lat).clamp(-90.0, 90.0),
        }
    }

    /// Creates a location from `degrees` without branching, for batches. Equals
    /// [`clamped`](Self::clamped) for finite input with a longitude in -540..=540.
    #[inline]
    pub fn clamped_branchless(degrees: DVec2) -> Self {
        let offset = if degrees.x.abs() > 180.0 { 360f64.copysign(degrees.x) } else { 0.0 };
        // Unlike `clamp`, these comparisons also replace NaN.
        let clamp = |value: f64, limit: f64| {
            let value = if value < limit { value } else { limit };
            if value > -limit { value } else { -limit }
        };
        Self { lon: clamp(degrees.x - offset, 180.0), lat: clamp(degrees.y, 90.0) }
    }

    /// Returns the longitude, positive east of Greenwich.
    pub const fn lon(self) -> Angle {
        Angle::from_degrees(self.lon)
    }

    /// Returns the latitude, positive north of the equator.
    pub const fn lat(self) -> Angle {
        Angle::from_degrees(self.lat)
    }

    /// Returns the longitude as `x` and the latitude as `y`, in degrees.
    pub const fn degrees(self) -> DVec2 {
        DVec2::new(self.lon, self.lat)
    }

    /// Returns the diametrically opposite location.
    pub fn antipode(self) -> Self {
        Self { lon: self.lon - 180f64.copysign(self.lon), lat: -self.lat }
    }

    /// Returns the [`Position`] with this location and the given `height`.
    pub const fn at(self, height: Meters) -> Position {
        Position { location: self, height }
    }
}

/// Converts to `[longitude, latitude]` in degrees, the coordinate format of shapes.
impl From<Location> for [f64; 2] {
    fn from(location: Location) -> Self {
        [location.lon, location.lat]
    }
}

/// Converts from `[longitude, latitude]` in degrees.
impl TryFrom<[f64; 2]> for Location {
    type Error = LocationError;

    fn try_from([lon, lat]: [f64; 2]) -> Result<Self, LocationError> {
        Self::from_degrees(lon, lat)
    }
}

/// A geodetic position: a location and a height.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(deny_unknown_fields))]
pub struct Position {
    /// The longitude and latitude.
    pub location: Location,
    /// The height along the surface normal.
    pub height: Meters,
}

/// Wraps `degrees` into -180..=180. Values in that range, including both ends, are unchanged.
#[inline]
pub fn wrap_longitude(degrees: f64) -> f64 {
    if degrees.abs() <= 180.0 {
        return degrees;
    }
    let remainder = degrees % 360.0;
    if remainder.abs() <= 180.0 { remainder } else { remainder - 360f64.copysign(remainder) }
}
