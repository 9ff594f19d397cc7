//! Property tests of invariants that hold for every shape.

use geo_math::{Angle, Location, Meters, Rect, Sector, glam::DVec2};
use path_interp::Geodesy;
use proptest::{collection::vec, prelude::*, sample::select};
use shape_tess::*;

use crate::support::*;

fn polygons() -> impl Strategy<Value = Shape> {
    let anywhere = locations().prop_map(|location| location.degrees().to_array());
    let on_lattice = (-5..=5, -3..=3).prop_map(|(x, y)| [45.0 * f64::from(x), 30.0 * f64::from(y)]);
    let near_seam = (170.0..190.0, -10.0..10.0).prop_map(|(x, y)| [x, y]);
    let parts = |point: BoxedStrategy<[f64; 2]>| vec(vec(vec(point, 3..7), 1..3), 1..3);
    let parts =
        prop_oneof![parts(anywhere.boxed()), parts(on_lattice.boxed()), parts(near_seam.boxed())];
    let fill = select(vec![FillRule::NonZero, FillRule::EvenOdd, FillRule::Holes]);
    let rules = (select(vec![RingRules::default(), GEOJSON]), fill)
        .prop_map(|(rules, fill)| RingRules { fill, ..rules });
    (parts, select(PathType::ALL.to_vec()), rules).prop_filter_map(
        "antipodes",
        |(parts, path, rules)| {
            ShapeView { path, rules, ..Shape::polygons(parts).unwrap().view() }.to_shape().ok()
        },
    )
}

fn sizes() -> impl Strategy<Value = Meters> {
    prop_oneof![1e4..1e6, 1e6..14e6].prop_map(Meters)
}

fn headings() -> impl Strategy<Value = Angle> {
    prop_oneof![Just(0.0), -180.0..180.0].prop_map(Angle::from_degrees)
}

fn areas() -> impl Strategy<Value = Shape> {
    let paths = || select(PathType::ALL.to_vec());
    let sector = |(a, b): (Location, Location)| {
        Sector::from_degrees(a.degrees().x, a.degrees().y, b.degrees().x, b.degrees().y)
    };
    prop_oneof![
        6 => polygons(),
        1 => (locations(), 1e4..19.9e6).prop_map(|(center, radius)| Shape::circle(center, Meters(radius)).unwrap()),
        1 => (locations(), sizes(), sizes(), headings()).prop_map(|(c, a, b, heading)| Shape::ellipse(c, a, b, heading).unwrap()),
        1 => (locations(), sizes(), sizes(), headings(), paths())
            .prop_map(|(c, a, b, heading, path)| Shape::quad(c, a, b, heading).unwrap().with_path(path).unwrap()),
        1 => ((locations(), locations()), paths())
            .prop_map(move |(corners, path)| Shape::sector(sector(corners).unwrap()).with_path(path).unwrap()),
    ]
}

fn fractions() -> impl Strategy<Value = Vec<DVec2>> {
    vec((0.001..0.999, 0.001..0.999).prop_map(DVec2::from), 24)
}

proptest! {
    #![proptest_config(create_proptest_config(200))]

    #[test]
    fn triangle_coverage_matches_containment(shape in areas(), spots in fractions(), size in 1.0..500.0) {
        let tolerance = size * 1e-4;
        for &tessellator in TESSELLATORS {
            let (shapes, id) = create_collection(&shape, tessellator);
            let window = window_at(shape.bounds().rects().next().unwrap_or(Rect::WORLD).lerp(spots[0]), size);
            let clipped = clip(&shapes, id, window, tolerance);
            for point in spots.iter().map(|&spot| window.lerp(spot)) {
                let (count_covering_triangles, inside) = (count_covering_triangles(clipped.triangles(), point), shapes.contains(id, at(point.x, point.y)));
                prop_assert!(count_covering_triangles <= 1, "{point} {tessellator:?}");
                prop_assert_eq!(inside, shape.contains(at(point.x, point.y)));
                if inside != (count_covering_triangles == 1) {
                    let near = clip(&shapes, id, window_at(point, 10.0 * tolerance), tolerance / 100.0);
                    prop_assert!(distance_to(near.edges(), point) < 1.1 * tolerance, "{point} {tessellator:?}");
                }
            }
        }
    }

    #[test]
    fn tessellators_fill_equal_area(shape in areas()) {
        let areas: Vec<_> = TESSELLATORS.iter().map(|&tessellator| {
            let (shapes, id) = create_collection(&shape, tessellator);
            area_on_map(&clip(&shapes, id, Rect::WORLD, 0.05))
        }).collect();
        // The GLU grid moves an outline of up to 2,000 degrees by a millionth of the map.
        prop_assert!(areas.iter().all(|area| (area - areas[0]).abs() < 0.3), "{areas:?}");
    }

    #[test]
    fn triangle_area_matches_shape_area(shape in areas()) {
        let (shapes, id) = create_collection(&shape, Tessellator::Auto);
        let (earth, path) = (Geodesy::wgs84(), shape.view().path);
        let area = |[a, b, c]: [DVec2; 3]| earth.ring_area(PathType::Linear, &[a, b, c, a], 0).abs();
        let drawn: f64 = clip(&shapes, id, Rect::WORLD, 1e-3).triangles().map(area).sum();
        // Great circles are measured on a sphere, and rhumb lines are shaped on one.
        let slack = match path {
            PathType::GreatCircle => 0.014 * drawn,
            PathType::Rhumb => 2e4 * shape.length().0,
            _ => 0.0,
        };
        prop_assert!((drawn - shape.area()).abs() <= slack + 112.0 * shape.length().0, "{drawn} {}", shape.area());
    }

    #[test]
    fn longitude_rotation_preserves_area(
        ring in vec((-180.0..180.0, -89.0..89.0), 3..8),
        path in select(PathType::ALL.to_vec()),
        turn in -360.0..360.0,
    ) {
        let turned = |turn: f64| {
            let ring = ring.iter().map(|&(lon, lat): &(f64, f64)| [geo_math::wrap_longitude(lon + turn), lat]);
            Shape::polygon([ring]).unwrap().with_path(path).unwrap().with_interior(Interior::Left)
        };
        let (before, after) = (turned(0.0), turned(turn));
        prop_assert!((before.area() - after.area()).abs() < 1e-7 * Geodesy::wgs84().total_area(path));
        let [before, after] = [before, after].map(|shape| {
            let (shapes, id) = create_collection(&shape, Tessellator::Auto);
            area_on_map(&clip(&shapes, id, Rect::WORLD, 1e-3))
        });
        prop_assert!((before - after).abs() < 0.1, "{before} {after}");
    }

    #[test]
    fn circle_contains_points_within_radius(center in locations(), radius in 1.0..19.95e6, probes in vec(locations(), 8)) {
        let (shapes, id) = create_collection(&Shape::circle(center, Meters(radius)).unwrap(), Tessellator::Auto);
        for probe in probes.into_iter().chain([center, center.antipode()]) {
            let distance = Geodesy::wgs84().distance(PathType::Geodesic, center, probe).0;
            prop_assert_eq!(shapes.contains(id, probe), distance < radius, "{:?}", probe);
        }
    }

    #[test]
    fn bounds_contain_clipped_geometry(shape in areas()) {
        let (shapes, id) = create_collection(&shape, Tessellator::Auto);
        let clipped = clip(&shapes, id, Rect::WORLD, 0.01);
        let boxes: Vec<_> = shape.bounds().rects().map(|rect| rect.expanded(DVec2::splat(1e-6))).collect();
        for point in clipped.triangles().flatten().chain(clipped.edges().flatten()) {
            let held = |shift: f64| boxes.iter().any(|rect| rect.contains(point + DVec2::X * shift));
            prop_assert!(held(0.0) || held(360.0) || held(-360.0), "{point}");
        }
    }
}
