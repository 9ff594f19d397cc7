//! Parametric shapes, measurements and validation errors.

use geo_math::{Angle, Meters, Rect, Sector};
use path_interp::Geodesy;
use shape_tess::*;

use crate::support::*;

fn assert_close(found: f64, expected: f64, share: f64) {
    assert!((found - expected).abs() <= share * expected.abs(), "{found} is not {expected}");
}

#[test]
fn sizes_are_geodesic_distances_from_center() {
    let (heading, long, short) = (Angle::from_degrees(25.0), Meters(3e6), Meters(1e6));
    for center in [at(178.0, 10.0), at(20.0, 80.0), at(0.0, -90.0)] {
        for (shape, across) in [
            (Shape::ellipse(center, long, short, heading), short),
            (Shape::quad(center, short, long, heading), short),
            (Shape::square(center, long, heading), long),
        ] {
            let shape = shape.unwrap();
            for (turn, reach) in [(0.0, long), (90.0, across), (180.0, long), (270.0, across)] {
                let holds = |extra| {
                    let azimuth = heading + Angle::from_degrees(turn);
                    shape.contains(
                        Geodesy::wgs84()
                            .destination(PathType::Geodesic, center, azimuth, reach + Meters(extra))
                            .unwrap(),
                    )
                };
                assert!(holds(-0.01) && !holds(0.01), "{shape:?} {turn}");
            }
        }
    }
}

#[test]
fn length_and_area_match_closed_forms() {
    let pi = std::f64::consts::PI;
    let small = Shape::circle(at(180.0, 60.0), Meters(100.0)).unwrap();
    assert_close(small.length().0, 200.0 * pi, 1e-8);
    assert_close(small.area(), 1e4 * pi, 1e-7);
    let quad =
        Shape::quad(at(5.0, 45.0), Meters(30.0), Meters(10.0), Angle::from_degrees(10.0)).unwrap();
    assert_close(quad.length().0, 160.0, 1e-8);
    assert_close(quad.area(), 1200.0, 1e-7);

    // The area of WGS 84, its equator, and its quarter meridian.
    let (earth, equator, quadrant) =
        (510_065_621_724_088.4, 40_075_016.685_578_5, 10_001_965.729_313);
    let hemisphere = Shape::circle(at(0.0, 90.0), Meters(quadrant)).unwrap();
    assert_close(hemisphere.area(), earth / 2.0, 1e-9);
    assert_close(hemisphere.length().0, equator, 1e-9);
    assert_close(Shape::circle(at(1.0, 2.0), Meters(3e7)).unwrap().area(), earth, 1e-12);
    assert_close(
        Shape::sector(Sector::from_degrees(90.0, 0.0, 0.0, 90.0).unwrap()).area(),
        earth * 0.375,
        1e-12,
    );
    let octant = Shape::polygon([[[0.0, 0.0], [90.0, 0.0], [0.0, 90.0]]])
        .unwrap()
        .with_path(PathType::Geodesic)
        .unwrap();
    assert_close(octant.area(), earth / 8.0, 1e-12);
    assert_close(octant.length().0, equator / 4.0 + 2.0 * quadrant, 1e-12);
}

#[test]
fn area_counts_overlaps_once() {
    let area = |rings: &[Vec<[f64; 2]>], fill| {
        Shape::polygon(rings.to_vec()).unwrap().with_fill_rule(fill).area()
    };
    let cell = |west, east| area(&[box_ring(west, 0.0, east, 1.0)], FillRule::NonZero);
    let overlapping = [box_ring(0.0, 0.0, 2.0, 1.0), box_ring(1.0, 0.0, 3.0, 1.0)];
    assert_close(area(&overlapping, FillRule::NonZero), cell(0.0, 3.0), 1e-9);
    assert_close(area(&overlapping, FillRule::EvenOdd), cell(0.0, 2.0), 1e-9);
    assert_close(area(&overlapping, FillRule::Holes), cell(0.0, 1.0), 1e-9);
    let bow_tie = [vec![[0.0, -1.0], [2.0, 1.0], [2.0, -1.0], [0.0, 1.0]]];
    assert_close(area(&bow_tie, FillRule::NonZero), cell(0.0, 2.0), 1e-4);
}

#[test]
fn left_interior_fills_ring_complement() {
    let mut ring = box_ring(10.0, 10.0, 10.5, 10.5);
    let holds = |ring: &Vec<_>| {
        let (shapes, id) = create_collection(
            &Shape::polygon([ring.clone()]).unwrap().with_interior(Interior::Left),
            Tessellator::Auto,
        );
        [at(10.2, 10.2), at(-100.0, 90.0)].map(|place| shapes.contains(id, place))
    };
    assert_eq!(holds(&ring), [true, false]);
    ring.reverse();
    assert_eq!(holds(&ring), [false, true]);
}

#[test]
fn invalid_input_error_has_ring_and_vertex_index() {
    let with = |point| {
        Shape::polygon([box_ring(0.0, 0.0, 9.0, 9.0), vec![[1.0, 1.0], [2.0, 1.0], point]])
            .unwrap_err()
    };
    assert_eq!(with([f64::NAN, 0.0]), ShapeError::NotFinite { ring: 1, vertex: 2 });
    assert_eq!(with([0.0, f64::INFINITY]), ShapeError::NotFinite { ring: 1, vertex: 2 });
    assert_eq!(
        with([0.0, -90.5]),
        ShapeError::LatitudeOutOfRange { ring: 1, vertex: 2, latitude: -90.5 }
    );
    assert_eq!(with([1e30, 0.0]), ShapeError::OutOfRange { ring: 1, vertex: 2, value: 1e30 });

    let line = Shape::polyline([[0.0, 0.0], [10.0, 20.0], [-170.0, -20.0]]).unwrap();
    let error = line.clone().with_path(PathType::GreatCircle).unwrap_err();
    assert_eq!(error.to_string(), "edge 1 of ring 0 joins antipodes; add a point between them");
    assert_eq!(
        line.clone().with_heights(vec![0.0]),
        Err(ShapeError::HeightCount { heights: 1, vertices: 3 })
    );
    assert_eq!(
        ShapeView { rings: &[0, 4], ..line.view() }.check(),
        Err(ShapeError::Offsets { name: "ring", items: 3 })
    );

    let center = at(0.0, 0.0);
    assert_eq!(
        Shape::circle(center, Meters(-1.0)),
        Err(ShapeError::Dimension { name: "radius", meters: -1.0 })
    );
    assert_eq!(
        Shape::square(center, Meters(1.0), Angle::from_degrees(f64::NAN)),
        Err(ShapeError::Heading)
    );
    std::assert_matches!(
        Shape::square(center, Meters(15e6), Angle::ZERO),
        Err(ShapeError::PastAntipode { .. })
    );
}

#[test]
fn degenerate_shapes_produce_no_geometry() {
    let rings = [
        vec![],
        vec![[1.0, 1.0]],
        vec![[1.0, 1.0]; 5],
        vec![[1.0, 1.0], [1.5, 1.5]],
        vec![[1.0, 1.0], [1.25, 1.25], [1.5, 1.5]],
    ];
    let others = [
        Shape::circle(at(1.0, 1.0), Meters(0.0)).unwrap(),
        Shape::polyline([[1.0, 1.0]; 2]).unwrap(),
        Shape::polygons(Vec::<Vec<Vec<[f64; 2]>>>::new()).unwrap(),
        Shape::sector(Sector::EMPTY),
    ];
    for shape in rings.into_iter().map(|ring| Shape::polygon([ring]).unwrap()).chain(others) {
        for &tessellator in TESSELLATORS {
            let (shapes, id) = create_collection(&shape, tessellator);
            assert!(
                clip(&shapes, id, Rect::WORLD, 0.01).is_empty() && shapes.extent().is_empty(),
                "{shape:?}"
            );
            assert!(
                !shapes.contains(id, at(1.0, 1.0))
                    && shapes.distance_to_outline(id, at(0.0, 0.0)).is_none()
            );
            assert_eq!((shape.area(), shape.length().0), (0.0, 0.0));
        }
    }
}

#[test]
fn square_larger_than_hemisphere_contains_center() {
    let center = at(40.0, 10.0);
    for path in [PathType::Geodesic, PathType::GreatCircle] {
        let square =
            Shape::square(center, Meters(12e6), Angle::ZERO).unwrap().with_path(path).unwrap();
        assert!(square.contains(center) && !square.contains(center.antipode()));
    }
}
