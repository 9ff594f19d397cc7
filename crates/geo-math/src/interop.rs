//! Conversions to and from the interoperability types of mint.

use crate::{Location, LocationError, Point, Rotation, Vector};

macro_rules! impl_mint_conversions {
    ($local_type:ident, $mint_type:ident) => {
        impl From<mint::$mint_type<f64>> for $local_type {
            fn from(value: mint::$mint_type<f64>) -> Self {
                Self(value.into())
            }
        }

        impl From<$local_type> for mint::$mint_type<f64> {
            fn from(value: $local_type) -> Self {
                value.0.into()
            }
        }

        impl mint::IntoMint for $local_type {
            type MintType = mint::$mint_type<f64>;
        }
    };
}

impl_mint_conversions!(Point, Point3);
impl_mint_conversions!(Vector, Vector3);

impl From<Rotation> for mint::Quaternion<f64> {
    fn from(rotation: Rotation) -> Self {
        rotation.to_quaternion().into()
    }
}

/// Longitude and latitude in degrees.
impl From<Location> for mint::Point2<f64> {
    fn from(location: Location) -> Self {
        location.degrees().into()
    }
}

/// Longitude and latitude in degrees.
impl TryFrom<mint::Point2<f64>> for Location {
    type Error = LocationError;

    fn try_from(point: mint::Point2<f64>) -> Result<Self, LocationError> {
        Self::from_degrees(point.x, point.y)
    }
}
