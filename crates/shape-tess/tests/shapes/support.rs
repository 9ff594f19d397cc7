use std::path::{Path, PathBuf};

use geo_math::{Angle, Location, Meters, Rect, glam::DVec2};
use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::Value;
use shape_tess::*;

#[cfg(feature = "glu")]
pub(crate) const TESSELLATORS: &[Tessellator] = &[Tessellator::Auto, Tessellator::Glu];
#[cfg(not(feature = "glu"))]
pub(crate) const TESSELLATORS: &[Tessellator] = &[Tessellator::Auto];

pub(crate) const GEOJSON: RingRules =
    RingRules::file(Winding::CounterClockwise, Antimeridian::Auto);

pub(crate) fn at(lon: f64, lat: f64) -> Location {
    Location::from_degrees(lon, lat).unwrap()
}

pub(crate) fn read_json(path: &Path) -> Value {
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

/// Returns the path of `name` in the directory `GEODRAPE_TEST_DATA`.
pub(crate) fn test_data(name: &str) -> PathBuf {
    Path::new(&std::env::var_os("GEODRAPE_TEST_DATA").expect("GEODRAPE_TEST_DATA is set"))
        .join(name)
}

pub(crate) fn points(list: &Value) -> Vec<[f64; 2]> {
    let point = |point: &Value| [0, 1].map(|axis| point[axis].as_f64().unwrap());
    list.as_array().unwrap().iter().map(point).collect()
}

pub(crate) fn rings(list: &Value) -> Vec<Vec<[f64; 2]>> {
    list.as_array().unwrap().iter().map(points).collect()
}

pub(crate) fn with_rules(shape: &Shape, rules: RingRules) -> Shape {
    ShapeView { rules, ..shape.view() }.to_shape().unwrap()
}

/// Converts a GeoJSON geometry to a shape.
pub(crate) fn from_geojson(geometry: &Value, properties: &Value) -> Shape {
    let (coordinates, number) = (&geometry["coordinates"], |name: &str| properties[name].as_f64());
    let shape = match geometry["type"].as_str().unwrap() {
        "Point" => {
            let center = at(coordinates[0].as_f64().unwrap(), coordinates[1].as_f64().unwrap());
            let [major, minor] =
                ["major-radius", "minor-radius"].map(|name| number(name).map(Meters));
            return match number("radius") {
                Some(radius) => Shape::circle(center, Meters(radius)),
                None => Shape::ellipse(
                    center,
                    major.unwrap(),
                    minor.unwrap(),
                    Angle::from_degrees(number("heading").unwrap()),
                ),
            }
            .unwrap();
        }
        "LineString" => Shape::polyline(points(coordinates)),
        "MultiLineString" => Shape::polylines(rings(coordinates)),
        "Polygon" => Shape::polygon(rings(coordinates)),
        _ => Shape::polygons(coordinates.as_array().unwrap().iter().map(rings)),
    };
    let path = properties["path"].as_str().map_or(PathType::Linear, |name| name.parse().unwrap());
    with_rules(&shape.unwrap().with_path(path).unwrap(), GEOJSON)
}

pub(crate) fn create_collection(
    shape: &Shape,
    tessellator: Tessellator,
) -> (ShapeCollection, ShapeId) {
    let mut shapes = ShapeCollection::new();
    shapes.set_tessellator(tessellator);
    let id = shapes.insert(shape, &Style::default());
    (shapes, id)
}

pub(crate) fn clip(shapes: &ShapeCollection, id: ShapeId, rect: Rect, tolerance: f64) -> Clipped {
    let mut clipped = Clipped::default();
    shapes.clip(id, &Window::new(rect, tolerance), &mut clipped);
    let slack = rect.expanded(DVec2::splat(1e-11));
    assert!(
        clipped
            .triangles()
            .flatten()
            .chain(clipped.edges().flatten())
            .all(|point| slack.contains(point))
    );
    clipped
}

/// Returns a window that is off centre so that no diagonal meets the point.
pub(crate) fn window_at(point: DVec2, size: f64) -> Rect {
    Rect { min: point - DVec2::new(0.31, 0.57) * size, max: point + DVec2::new(0.69, 0.43) * size }
        .intersection(Rect::WORLD)
}

/// Returns the number of triangles that contain `point`.
pub(crate) fn count_covering_triangles(
    triangles: impl Iterator<Item = [DVec2; 3]>,
    point: DVec2,
) -> usize {
    let holds = |[a, b, c]: &[DVec2; 3]| {
        let sides = [(a, b), (b, c), (c, a)].map(|(&from, &to)| (to - from).perp_dot(point - from));
        sides.iter().all(|&side| side > 0.0) || sides.iter().all(|&side| side < 0.0)
    };
    triangles.filter(holds).count()
}

pub(crate) fn area_on_map(clipped: &Clipped) -> f64 {
    clipped.triangles().map(|[a, b, c]| (b - a).perp_dot(c - a).abs() / 2.0).sum()
}

/// Returns the distance in degrees from `point` to the nearest edge.
pub(crate) fn distance_to(edges: impl Iterator<Item = [DVec2; 2]>, point: DVec2) -> f64 {
    let distance = |[a, b]: [DVec2; 2]| {
        let along = (point - a).dot(b - a) / (b - a).length_squared().max(1e-300);
        point.distance(a + (b - a) * along.clamp(0.0, 1.0))
    };
    edges.map(distance).fold(f64::INFINITY, f64::min)
}

/// Returns a deterministic configuration. `PROPTEST_CASES` overrides the case count.
pub(crate) fn create_proptest_config(cases: u32) -> ProptestConfig {
    let cases = std::env::var("PROPTEST_CASES").map_or(cases, |more| more.parse().unwrap());
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(3),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

/// Generates locations, biased toward the poles and the antimeridian.
pub(crate) fn locations() -> impl Strategy<Value = Location> {
    let lon = prop_oneof![4 => -180.0..180.0, 1 => 178.0..182.0, 1 => Just(180.0), 1 => Just(0.0)];
    let lat = prop_oneof![8 => -90.0..90.0, 1 => 88.0..90.0, 1 => -90.0..-89.99, 1 => prop_oneof![Just(90.0), Just(-90.0)]];
    (lon, lat).prop_map(|(lon, lat)| at(lon, lat))
}

pub(crate) fn box_ring(west: f64, south: f64, east: f64, north: f64) -> Vec<[f64; 2]> {
    vec![[west, south], [east, south], [east, north], [west, north]]
}

/// Returns a ring about a centre, with multi-scale radial noise.
pub(crate) fn create_noisy_ring(center: DVec2, radius: f64, count: usize) -> Vec<[f64; 2]> {
    let point = |index: usize| {
        let angle = std::f64::consts::TAU * index as f64 / count as f64;
        let wiggle =
            |octave| (angle * 3f64.powi(octave) + f64::from(octave)).sin() / 3f64.powi(octave);
        (center
            + DVec2::from_angle(angle) * radius * (1.0 + 0.4 * (1..11).map(wiggle).sum::<f64>()))
        .to_array()
    };
    (0..count).map(point).collect()
}
