//! Compares coordinate transforms with GeographicLib, batch with scalar transforms, and rotations
//! with Rodrigues' formula.

use geo_math::{
    Angle, Ellipsoid, EulerAngles, Location, Meters, Point, Position, Rotation, Vector,
};
use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

const EARTH: Ellipsoid = Ellipsoid::WGS84;
const MICROMETER: f64 = 1e-6;

/// Parses the numeric cells of each row of a CSV `table`.
fn parse_rows(table: &str) -> Vec<Vec<f64>> {
    let parse_numbers = |row: &str| row.split(',').filter_map(|cell| cell.parse().ok()).collect();
    table.lines().skip(1).map(parse_numbers).collect()
}

fn parse_position(row: &[f64]) -> Position {
    Location::from_degrees(row[1], row[0]).unwrap().at(Meters(row[2]))
}

fn parse_point(row: &[f64]) -> Point {
    Point::new(row[0], row[1], row[2])
}

#[test]
fn ecef_conversions_match_geographiclib() {
    let rows = parse_rows(include_str!("geodesy/ecef.csv"));
    let (positions, expected): (Vec<_>, Vec<_>) =
        rows.iter().map(|row| (parse_position(row), parse_point(&row[3..]))).unzip();
    let (mut points, mut round_trip) = (vec![Point::ORIGIN; 286], vec![Position::default(); 286]);
    EARTH.to_cartesian_batch(&positions, &mut points);
    EARTH.to_geodetic_batch(&expected, &mut round_trip);
    for (index, &expected) in expected.iter().enumerate() {
        assert!(
            EARTH.to_cartesian(positions[index]).distance(expected) < MICROMETER,
            "row {index}"
        );
        assert!(points[index].distance(expected) < MICROMETER, "row {index}");
        for actual in [round_trip[index], EARTH.to_geodetic(expected)] {
            assert!(
                EARTH.to_cartesian(actual).distance(expected) < 100.0 * MICROMETER,
                "row {index}"
            );
            assert!((actual.height - positions[index].height).0.abs() < MICROMETER, "row {index}");
        }
    }
}

#[test]
fn enu_conversions_match_geographiclib() {
    let rows = parse_rows(include_str!("geodesy/enu.csv"));
    assert_eq!(rows.len(), 200);
    for row in rows {
        let (frame, world, local) = (
            EARTH.local_frame(parse_position(&row)),
            EARTH.to_cartesian(parse_position(&row[3..])),
            parse_point(&row[6..]),
        );
        let (mut to_local, mut to_world) = ([Point::ORIGIN], [Point::ORIGIN]);
        frame.to_local_batch(&[world], &mut to_local);
        frame.to_world_batch(&[local], &mut to_world);
        assert!(
            frame.to_local(world).distance(local).max(to_local[0].distance(local)) < MICROMETER
        );
        assert!(
            frame.to_world(local).distance(world).max(to_world[0].distance(world)) < MICROMETER
        );
    }
}

#[test]
fn euler_angles_follow_aviation_convention() {
    let rotate = |[heading, pitch, roll]: [f64; 3], vector| {
        let [heading, pitch, roll] = [heading, pitch, roll].map(Angle::from_degrees);
        Rotation::from_euler(EulerAngles { heading, pitch, roll }).unwrap() * vector
    };
    let (east, north, up) =
        (Vector::new(1.0, 0.0, 0.0), Vector::new(0.0, 1.0, 0.0), Vector::new(0.0, 0.0, 1.0));
    assert!((rotate([90.0, 0.0, 0.0], north) - east).length() < 1e-15);
    assert!((rotate([90.0, 90.0, 0.0], north) - up).length() < 1e-15);
    assert!((rotate([90.0, 0.0, 90.0], east) + up).length() < 1e-15);
    assert_eq!(Rotation::from_axis_angle(Vector::ZERO, Angle::ZERO), None);
}

#[cfg(feature = "mint")]
#[test]
fn mint_conversions_round_trip() {
    let point = mint::Point3 { x: 1.0, y: 2.0, z: 3.0 };
    assert_eq!(
        (Point::from(point), Point::new(1.0, 2.0, 3.0).into()),
        (Point::new(1.0, 2.0, 3.0), point)
    );
    assert!(Location::try_from(mint::Point2 { x: 0.0, y: 91.0 }).is_err());
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn batch_transforms_match_scalar_transforms(
        rows in vec([-90.0..=90.0, -180.0..=180.0, -1e5..=4e7], 0..150),
        flattening in 0.0..0.1,
    ) {
        let ellipsoid = Ellipsoid::new(Meters(6e6), flattening).unwrap();
        let positions: Vec<_> = rows.iter().map(|row| parse_position(row)).collect();
        let (mut points, mut round_trip) = (vec![Point::ORIGIN; rows.len()], positions.clone());
        ellipsoid.to_cartesian_batch(&positions, &mut points);
        ellipsoid.to_geodetic_batch(&points, &mut round_trip);
        for ((&position, point), round_trip) in positions.iter().zip(points).zip(round_trip) {
            prop_assert!(ellipsoid.to_cartesian(position).distance(point) < MICROMETER);
            prop_assert!(ellipsoid.to_cartesian(round_trip).distance(point) < MICROMETER);
        }
    }

    #[test]
    fn rotation_representations_match_rodrigues_formula(axis in [-1.0..1.0, -1.0..1.0, 0.1..1.0], degrees in -360.0..360.0) {
        let (axis, angle) = (Vector(axis.into()).normalize_or_zero(), Angle::from_degrees(degrees));
        let (rotation, vector) = (Rotation::from_axis_angle(axis, angle).unwrap(), Vector::new(0.3, -2.0, 1.1));
        // Rodrigues' formula.
        let (sin, cos) = angle.sin_cos();
        let expected = vector * cos + axis.cross(vector) * sin + axis * axis.dot(vector) * (1.0 - cos);
        let (axis, angle) = rotation.to_axis_angle();
        let half = Rotation::IDENTITY.slerp(rotation, 0.5);
        for equivalent in [
            Rotation::from_quaternion(rotation.to_quaternion() * 3.0),
            Rotation::from_axis_angle(axis, angle),
            Rotation::from_euler(rotation.to_euler()),
            Rotation::from_arc(vector, expected),
            Some(half * half),
        ] {
            prop_assert!((equivalent.unwrap() * vector - expected).length() < 1e-7);
        }
        prop_assert!((rotation.inverse() * expected - vector).length() < 1e-12);
    }
}
