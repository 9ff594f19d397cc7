//! Compares the map projections with reference values from PROJ.

use std::sync::Arc;

use geo_math::glam::DVec2;
use geo_math::{Ellipsoid, Location, Meters, Projection, World};

const MILLIMETER: f64 = 1e-3;

fn parse_projection(name: &str) -> Arc<dyn Projection> {
    match name.parse().unwrap() {
        World::Flat(projection) => projection,
        World::Globe(_) => panic!("{name} is not flat"),
    }
}

fn read_rows(definition: &str) -> Vec<(Location, DVec2)> {
    let lines = include_str!("geodesy/projections.csv").lines();
    let matching_lines = lines.filter_map(|line| line.strip_prefix(definition)?.strip_prefix(','));
    let rows = Vec::from_iter(matching_lines.map(|line| {
        let row = Vec::from_iter(line.split(',').map(|cell| cell.parse::<f64>().unwrap()));
        (Location::from_degrees(row[0], row[1]).unwrap(), DVec2::new(row[2], row[3]))
    }));
    assert_eq!(rows.len(), 30, "{definition}");
    rows
}

/// Checks the forward and inverse projection against the table rows, after `transform_row`.
fn assert_matches_table(
    name: &str,
    definition: &str,
    transform_row: impl Fn(Location, DVec2) -> (Location, DVec2),
) {
    let projection = parse_projection(name);
    let to_cartesian = |location: Location| Ellipsoid::WGS84.to_cartesian(location.at(Meters(0.0)));
    let rows =
        read_rows(definition).into_iter().map(|(location, point)| transform_row(location, point));
    for (location, point) in rows {
        assert!(
            projection.domain().contains(location),
            "domain of {name} does not contain {location:?}"
        );
        let actual = projection.forward(location);
        assert!(
            actual.distance(point) < MILLIMETER,
            "{name} {location:?}: expected {point}, found {actual}"
        );
        let inverse = projection.inverse(point).unwrap_or_else(|| panic!("{name} {location:?}"));
        assert!(
            to_cartesian(inverse).distance(to_cartesian(location)) < MILLIMETER,
            "{name} {location:?}"
        );
    }
}

#[test]
fn projections_match_proj_within_one_millimeter() {
    for (name, definition) in [
        ("equirectangular", "+proj=eqc +ellps=WGS84"),
        ("mercator", "+proj=webmerc +ellps=WGS84"),
        ("north-polar", "+proj=aeqd +lat_0=90 +R=6378137"),
        ("south-polar", "+proj=aeqd +lat_0=-90 +R=6378137"),
        ("ups-north", "+proj=ups +ellps=WGS84"),
        ("ups-south", "+proj=ups +south +ellps=WGS84"),
        ("gnomonic-north", "+proj=gnom +lat_0=90 +R=6378137"),
        ("sinusoidal", "+proj=sinu +ellps=WGS84"),
        ("utm:11N", "+proj=utm +zone=11 +ellps=WGS84"),
        ("utm:60S", "+proj=utm +zone=60 +south +ellps=WGS84"),
    ] {
        assert_matches_table(name, definition, |location, point| (location, point));
    }
}

#[test]
fn south_gnomonic_mirrors_north_gnomonic() {
    assert_matches_table("gnomonic-south", "+proj=gnom +lat_0=90 +R=6378137", |location, point| {
        let degrees = location.degrees();
        (Location::clamped(degrees.x, -degrees.y), point.with_y(-point.y))
    });
}

#[test]
fn transverse_mercator_equals_utm_without_scale_and_offset() {
    assert_matches_table(
        "transverse-mercator:-117",
        "+proj=utm +zone=11 +ellps=WGS84",
        |location, point| (location, (point - DVec2::new(5e5, 0.0)) / 0.9996),
    );
}
