//! Tests of the serialised formats, against literal JSON.
#![cfg(feature = "serde")]

use std::fmt::Debug;

use geo_math::{
    Altitude, Angle, Color, Ellipsoid, EulerAngles, Location, LonRange, Meters, Point, Rect,
    Rotation, Sector, Vector,
};
use serde::de::{DeserializeOwned, IntoDeserializer, value};
use serde::{Deserialize, Serialize};

#[track_caller]
fn assert_format<T: Serialize + DeserializeOwned + PartialEq + Debug>(value: T, json: &str) {
    assert_eq!(serde_json::to_string(&value).unwrap(), json);
    assert_eq!(serde_json::from_str::<T>(json).unwrap(), value);
}

#[track_caller]
fn assert_rejected<T: DeserializeOwned + Debug>(json: &str, expected: &str) {
    let message = serde_json::from_str::<T>(json).unwrap_err().to_string();
    assert!(message.contains(expected), "{message}");
}

#[test]
fn values_round_trip_in_documented_formats() {
    let location = Location::clamped(86.925, 27.988);
    let [west, east] = [170.0, -170.0].map(Angle::from_degrees);
    assert_format(Meters(1.5), "1.5");
    assert_format(Angle::from_degrees(60.0), "60.0");
    assert_format(Color::rgba(255, 136, 0, 128), r##""#ff880080""##);
    assert_format(location, "[86.925,27.988]");
    assert_format(location.at(Meters(8849.0)), r#"{"location":[86.925,27.988],"height":8849.0}"#);
    assert_format(Altitude::AboveGround(Meters(2.0)), r#"{"above_ground":2.0}"#);
    assert_format(Altitude::AboveSea(Meters(-3.0)), r#"{"above_sea":-3.0}"#);
    assert_format(Point::new(1.0, 2.0, 3.0), "[1.0,2.0,3.0]");
    assert_format(Vector::new(1.0, 2.0, 3.0), "[1.0,2.0,3.0]");
    assert_format(Rotation::IDENTITY, "[0.0,0.0,0.0,1.0]");
    assert_format(EulerAngles::default(), r#"{"heading":0.0,"pitch":0.0,"roll":0.0}"#);
    assert_format(
        Ellipsoid::new(Meters(10.0), 0.25).unwrap(),
        r#"{"equatorial_radius":10.0,"flattening":0.25}"#,
    );
    assert_format(LonRange::new(west, east), "[170.0,-170.0]");
    assert_format(
        Sector::from_degrees(170.0, -5.0, -170.0, 5.0).unwrap(),
        "[170.0,-5.0,-170.0,5.0]",
    );
    assert_format(Sector::FULL, "[-180.0,-90.0,180.0,90.0]");
    assert_format(Rect::new(1.0, 2.0, 3.0, 4.0), "[1.0,2.0,3.0,4.0]");
    assert_format(Sector::EMPTY, "[]");
    assert_format(LonRange::EMPTY, "[]");
    assert_format(Rect::EMPTY, "[]");
}

#[test]
fn integers_and_css_names_are_accepted() {
    let parsed: (Location, Color, Meters) =
        serde_json::from_str(r#"[[190, 5], " Teal ", 3]"#).unwrap();
    assert_eq!(parsed, (Location::clamped(-170.0, 5.0), Color::rgb(0, 128, 128), Meters(3.0)));
}

#[test]
fn invalid_values_are_rejected_with_their_cause() {
    assert_rejected::<Location>("[35, 139]", "latitude 139");
    assert_rejected::<Sector>("[0, 0, 10, 91]", "latitude 91");
    assert_rejected::<Sector>("[0, 0, 10]", "expected 4 bounds");
    assert_rejected::<Rect>("[5, 0, 1, 1]", "min x");
    assert_rejected::<Color>(r#""tael""#, "tael");
    assert_rejected::<Rotation>("[0, 0, 0, 0]", "non-zero quaternion");
    assert_rejected::<Ellipsoid>(r#"{"equatorial_radius":1,"flattening":298}"#, "298");
    assert_rejected::<EulerAngles>(r#"{"yaw":1}"#, "unknown field `yaw`");
}

#[test]
fn non_finite_numbers_are_rejected_in_both_directions() {
    assert!(serde_json::to_string(&Meters(f64::NAN)).is_err());
    let result: Result<_, value::Error> = Angle::deserialize(f64::INFINITY.into_deserializer());
    assert_eq!(result.unwrap_err().to_string(), "expected a finite number, found inf");
}
