//! Compares measurements with GeographicLib: lengths to 1 mm, and areas to a relative error of 1e-9
//! or 0.1 square metres.

use geo_math::{Angle, Ellipsoid, Location, Meters, wrap_longitude};
use path_interp::{Geodesy, PathType, unwrap_longitude};

const MILLIMETER: f64 = 1e-3;

/// Parses each row of `table` into its case name and its numbers.
fn parse_rows(table: &str, row_count: usize) -> Vec<(&str, Vec<f64>)> {
    let rows = table.lines().skip(1).map(|row| row.split_once(',').unwrap());
    let parse_numbers =
        |cells: &str| cells.split([',', ';', ' ']).filter_map(|cell| cell.parse().ok()).collect();
    assert_eq!(rows.clone().count(), row_count);
    rows.map(|(case, cells)| (case, parse_numbers(cells))).collect()
}

fn parse_location(row: &[f64]) -> Location {
    Location::from_degrees(row[1], row[0]).unwrap()
}

fn chord_distance(a: Location, b: Location) -> f64 {
    let [a, b] = [a, b].map(|location| Ellipsoid::WGS84.to_cartesian(location.at(Meters(0.0))));
    a.distance(b)
}

fn assert_area(actual: f64, expected: f64) {
    assert!(
        (actual - expected).abs() <= (1e-9 * expected.abs()).max(0.1),
        "expected {expected}, found {actual}"
    );
}

#[test]
fn inverse_solutions_match_geographiclib() {
    let earth = Geodesy::new(Ellipsoid::WGS84);
    for (path, table, row_count, column) in [
        (PathType::Geodesic, include_str!("geodesy/geodesic_inverse.csv"), 325, 6),
        (PathType::GreatCircle, include_str!("geodesy/great_circle_inverse.csv"), 325, 6),
        (PathType::Rhumb, include_str!("geodesy/rhumb_inverse.csv"), 316, 5),
    ] {
        for (case, row) in parse_rows(table, row_count) {
            let (from, to, distance) =
                (parse_location(&row), parse_location(&row[2..]), row[column]);
            assert!(
                (earth.distance(path, from, to).0 - distance).abs() < MILLIMETER,
                "{path} {row:?}"
            );
            if ["antipodal", "coincident"].contains(&case)
                || row[0].abs() == 90.0
                || row[2].abs() == 90.0
            {
                continue;
            }
            let azimuth = earth.azimuth(path, from, to);
            let azimuth_error = wrap_longitude(azimuth.degrees() - row[4]).to_radians();
            // Great circles converge towards the antipode, so an azimuth error displaces the end
            // point less.
            let reduced_length = if path == PathType::GreatCircle {
                6_378_137.0 * (distance / 6_378_137.0).sin()
            } else {
                distance
            };
            assert!(azimuth_error.abs() * reduced_length < MILLIMETER, "{path} {row:?}");
            let destination =
                earth.destination(path, from, Angle::from_degrees(row[4]), Meters(distance));
            assert!(chord_distance(destination.unwrap(), to) < MILLIMETER, "{path} {row:?}");
            if path == PathType::Rhumb {
                let to = to.degrees().with_x(unwrap_longitude(to.degrees().x, from.degrees().x));
                assert_area(earth.area_under(path, from.degrees(), to), row[6]);
            }
        }
    }
}

#[test]
fn direct_solutions_match_geographiclib() {
    for (path, table) in [
        (PathType::Geodesic, include_str!("geodesy/geodesic_direct.csv")),
        (PathType::Rhumb, include_str!("geodesy/rhumb_direct.csv")),
    ] {
        for (_, row) in parse_rows(table, 300) {
            let actual = Geodesy::wgs84().destination(
                path,
                parse_location(&row),
                Angle::from_degrees(row[2]),
                Meters(row[3]),
            );
            assert!(
                chord_distance(actual.unwrap(), parse_location(&row[4..])) < MILLIMETER,
                "{path} {row:?}"
            );
        }
    }
}

#[test]
fn perimeters_and_areas_match_geographiclib() {
    for (case, row) in parse_rows(include_str!("geodesy/polygon_area.csv"), 201) {
        let (vertices, expected_values) =
            row.split_at(row.len() - if case == "octant" { 2 } else { 4 });
        let ring: Vec<_> = vertices.chunks(2).chain([vertices]).map(parse_location).collect();
        for (path, expected) in
            [PathType::Geodesic, PathType::Rhumb].into_iter().zip(expected_values.chunks(2))
        {
            assert!(
                (Geodesy::wgs84().length(path, &ring).0 - expected[0]).abs() < MILLIMETER,
                "{path} {row:?}"
            );
            assert_area(Geodesy::wgs84().area(path, &ring), expected[1]);
        }
    }
}
