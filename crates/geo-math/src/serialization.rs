//! serde implementations. Deserialisation validates as the constructors do.

use glam::{DQuat, DVec3};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

use crate::{
    Angle, Color, Ellipsoid, Location, LonRange, Meters, Point, Rect, Rotation, Sector, Vector,
};

/// An `f64` that is finite in both directions. JSON would otherwise write NaN as `null`, which
/// cannot be read back.
#[derive(Clone, Copy)]
struct Finite(f64);

impl Finite {
    fn validate(value: f64) -> Result<f64, String> {
        if value.is_finite() {
            Ok(value)
        } else {
            Err(format!("expected a finite number, found {value}"))
        }
    }
}

impl Serialize for Finite {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_f64(Self::validate(self.0).map_err(ser::Error::custom)?)
    }
}

impl<'de> Deserialize<'de> for Finite {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::validate(f64::deserialize(deserializer)?).map(Self).map_err(de::Error::custom)
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct EllipsoidFields {
    equatorial_radius: Meters,
    flattening: f64,
}

/// Implements both traits for `$type` by conversion to and from `$encoded`.
macro_rules! impl_serde {
    ($type:ty as $encoded:ty, $encode:expr, $decode:expr) => {
        impl Serialize for $type {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                let encode: fn($type) -> $encoded = $encode;
                encode(*self).serialize(serializer)
            }
        }

        impl<'de> Deserialize<'de> for $type {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                let decode: fn($encoded) -> Result<$type, Box<dyn std::error::Error>> = $decode;
                decode(<$encoded>::deserialize(deserializer)?).map_err(de::Error::custom)
            }
        }
    };
}

/// Encodes `bounds` as a list, which is empty if `is_empty`.
fn encode_bounds<const N: usize>(is_empty: bool, bounds: [f64; N]) -> Vec<Finite> {
    if is_empty { Vec::new() } else { bounds.map(Finite).into() }
}

/// Decodes a list of `N` bounds. Returns `None` for an empty list.
fn decode_bounds<const N: usize>(bounds: &[Finite]) -> Result<Option<[f64; N]>, String> {
    match <[Finite; N]>::try_from(bounds) {
        Ok(bounds) => Ok(Some(bounds.map(|bound| bound.0))),
        Err(_) if bounds.is_empty() => Ok(None),
        Err(_) => Err(format!("expected {N} bounds or an empty list, found {}", bounds.len())),
    }
}

fn decode_vec3(components: [Finite; 3]) -> DVec3 {
    components.map(|component| component.0).into()
}

impl_serde!(Meters as Finite, |meters| Finite(meters.0), |value| Ok(Meters(value.0)));
impl_serde!(Angle as Finite, |angle| Finite(angle.degrees()), |value| Ok(Angle::from_degrees(
    value.0
)));
impl_serde!(Color as String, |color| color.to_string(), |text| Ok(text.parse()?));
impl_serde!(Location as [f64; 2], Into::into, |degrees| Ok(degrees.try_into()?));
impl_serde!(Point as [Finite; 3], |point| point.to_array().map(Finite), |xyz| Ok(Point(
    decode_vec3(xyz)
)));
impl_serde!(Vector as [Finite; 3], |vector| vector.to_array().map(Finite), |xyz| Ok(Vector(
    decode_vec3(xyz)
)));
impl_serde!(Rotation as [f64; 4], |rotation| rotation.to_quaternion().to_array(), |xyzw| {
    Rotation::from_quaternion(DQuat::from_array(xyzw))
        .ok_or_else(|| format!("expected a finite, non-zero quaternion, found {xyzw:?}").into())
});
impl_serde!(
    Ellipsoid as EllipsoidFields,
    |ellipsoid| EllipsoidFields {
        equatorial_radius: ellipsoid.equatorial_radius(),
        flattening: ellipsoid.flattening(),
    },
    |EllipsoidFields { equatorial_radius: Meters(radius), flattening }| {
        Ellipsoid::new(Meters(radius), flattening).ok_or_else(|| {
            format!("expected equatorial_radius > 0 and flattening in 0..1, found {radius} and {flattening}").into()
        })
    }
);
impl_serde!(
    LonRange as Vec<Finite>,
    |range| encode_bounds(range.is_empty(), [range.west(), range.east()].map(Angle::degrees)),
    |bounds| {
        let angles = decode_bounds(&bounds)?.map(|degrees| degrees.map(Angle::from_degrees));
        Ok(angles.map_or(LonRange::EMPTY, |[west, east]| LonRange::new(west, east)))
    }
);
impl_serde!(
    Sector as Vec<Finite>,
    |sector| {
        let bounds = [sector.lon().west(), sector.south(), sector.lon().east(), sector.north()];
        encode_bounds(sector.is_empty(), bounds.map(Angle::degrees))
    },
    |bounds| match decode_bounds(&bounds)? {
        Some([west, south, east, north]) => Ok(Sector::from_degrees(west, south, east, north)?),
        None => Ok(Sector::EMPTY),
    }
);
impl_serde!(
    Rect as Vec<Finite>,
    |rect| encode_bounds(rect.is_empty(), [rect.min.x, rect.min.y, rect.max.x, rect.max.y]),
    |bounds| match decode_bounds(&bounds)? {
        Some([x0, y0, x1, y1]) if x0 <= x1 && y0 <= y1 => Ok(Rect::new(x0, y0, x1, y1)),
        Some(bounds) =>
            Err(format!("expected [min x, min y, max x, max y], found {bounds:?}").into()),
        None => Ok(Rect::EMPTY),
    }
);
