//! Compares lasso picks with projected points, and proximity with exhaustive search.

mod fixture;

use std::f64::consts::TAU;

use geo_math::glam::DVec2;
use geo_math::{Color, Location, Meters, SeaLevel, World, distance_to_segment};
use path_interp::{Geodesy, PathType};
use picking::{Picker, ShapeHit, Viewing};
use proptest::collection::vec;
use proptest::prelude::*;
use shape_tess::{Shape, ShapeCollection, Stroke, Style, Width};

use crate::fixture::{EARTH, arb_location, create_layer, look_at, offset_location};

fn create_hit(layer: &ShapeCollection) -> ShapeHit {
    ShapeHit { layer: 0, shape: layer.ids().next().unwrap() }
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(16))]

    #[test]
    fn lasso_returns_points_that_project_into_polygon(
        target in arb_location(),
        tilt in 0.0..50.0,
        polygon in vec([-20.0..180.0, -20.0..140.0].prop_map(DVec2::from), 3..8),
    ) {
        let view = look_at(target, 5000.0, 30.0, tilt, [160, 120]);
        let context = Viewing { view: &view, world: &World::Globe(EARTH), ground: &SeaLevel(EARTH) };
        let edges = Vec::from_iter((0..polygon.len()).map(|index| [polygon[index], polygon[(index + 1) % polygon.len()]]));
        let style = Style::default().with_marker(Color::WHITE, Width::Pixels(1.0));
        let (mut layer, mut expected) = (ShapeCollection::new(), Vec::new());
        for index in 0..300 {
            let pixel = DVec2::new((index % 20).into(), (index / 20).into()) * 8.0 + 4.0;
            if edges.iter().all(|&edge| distance_to_segment(pixel, edge) > 1.5) {
                let shape = layer.insert(&Shape::points([context.position_at_pixel(pixel).unwrap().location]).unwrap(), &style);
                let angle: f64 = edges.iter().map(|&[from, to]| (from - pixel).angle_to(to - pixel)).sum();
                expected.extend((angle.abs() > TAU / 2.0).then_some(ShapeHit { layer: 0, shape }));
            }
        }
        expected.reverse();
        prop_assert_eq!(Picker::default().in_lasso([&layer], context, &polygon), expected);
    }

    #[test]
    fn proximity_matches_exhaustive_search(
        query in arb_location(),
        offsets in vec([-3e5..3e5, -3e5..3e5], 2..6),
    ) {
        let geodesy = Geodesy::wgs84();
        let distance_to = |location| geodesy.distance(PathType::Geodesic, query, location).0;
        let vertices = Vec::from_iter(offsets.iter().map(|&[east, north]| offset_location(query, east, north)));
        let line = Shape::polyline(vertices.clone()).unwrap().with_path(PathType::Geodesic).unwrap();
        let layer = create_layer(&line, &Style::default());
        let proximity = create_hit(&layer).measure_proximity(&layer, query).unwrap();

        let vertex = proximity.nearest_vertex.unwrap();
        let min_vertex_distance = vertices.iter().copied().map(distance_to).fold(f64::INFINITY, f64::min);
        prop_assert_eq!((vertex.location, vertex.distance.0), (vertices[vertex.index], min_vertex_distance));

        // With samples at most 500 m apart, one is within 250 m of the nearest point.
        let samples = geodesy.densify_evenly(PathType::Geodesic, &vertices, Meters(495.0)).unwrap();
        let expected = samples.iter().copied().map(distance_to).fold(f64::INFINITY, f64::min);
        prop_assert!(proximity.distance.0 <= expected + 1.0 && proximity.distance.0.hypot(250.0) >= expected - 1.0);
        prop_assert!((distance_to(proximity.nearest_point) - proximity.distance.0).abs() < 1e-6);
        prop_assert!(samples.iter().any(|&sample| geodesy.distance(PathType::Geodesic, sample, proximity.nearest_point).0 <= 251.0));
        prop_assert!(!proximity.is_inside);
    }
}

#[test]
fn proximity_inside_circle_measures_to_boundary_and_has_no_vertex() {
    let center = Location::clamped(180.0, 40.0);
    let mut layer =
        create_layer(&Shape::circle(center, Meters(1000.0)).unwrap(), &Style::default());
    let (hit, query) = (create_hit(&layer), offset_location(center, 700.0, 0.0));
    let proximity = hit.measure_proximity(&layer, query).unwrap();
    assert!((proximity.distance.0 - 300.0).abs() < 0.1, "{proximity:?}");
    assert_eq!((proximity.is_inside, proximity.nearest_vertex), (true, None));

    let _ = layer.remove(hit.shape);
    assert_eq!(hit.measure_proximity(&layer, query), None);
}

#[test]
fn lasso_hits_crossing_line_and_enclosing_fill_unless_degenerate() {
    let target = Location::clamped(20.0, 60.0);
    let view = look_at(target, 5000.0, 0.0, 0.0, [100, 100]);
    let context = Viewing { view: &view, world: &World::Globe(EARTH), ground: &SeaLevel(EARTH) };
    let circle = Shape::circle(target, Meters(1e5)).unwrap();
    let stroked = Style::stroked(Stroke::new(Color::WHITE, Width::Pixels(1.0)));
    let layers = [
        create_layer(&circle, &Style::filled(Color::WHITE)),
        create_layer(&circle, &stroked),
        create_layer(&Shape::polyline([[19.0, 60.0], [21.0, 60.0]]).unwrap(), &stroked),
    ];
    let pick_layers = |polygon: &[DVec2]| {
        Vec::from_iter(
            Picker::default().in_lasso(&layers, context, polygon).iter().map(|hit| hit.layer),
        )
    };
    let [a, b, c] = [[40.0, 40.0], [60.0, 40.0], [50.0, 70.0]].map(DVec2::from);
    assert_eq!(pick_layers(&[a, b, c]), [2, 0]);
    assert_eq!(pick_layers(&[a, b, DVec2::new(50.0, 48.0)]), [0]);
    for degenerate in [&[][..], &[a, c], &[a, b, DVec2::NAN]] {
        assert!(pick_layers(degenerate).is_empty());
    }
}
