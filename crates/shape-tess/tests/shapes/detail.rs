//! Levels of detail, and windows.

use geo_math::{Angle, Meters, Rect, glam::DVec2};
use path_interp::Geodesy;
use shape_tess::*;

use crate::support::*;

/// A millimetre, in degrees.
const MILLIMETER: f64 = 9e-9;

#[test]
fn large_ring_output_is_bounded_by_window() {
    let ring = create_noisy_ring(DVec2::new(10.0, 20.0), 30.0, 400_000);
    let (shapes, id) =
        create_collection(&Shape::polygon([ring.clone()]).unwrap(), Tessellator::Auto);
    let world = clip(&shapes, id, Rect::WORLD, 0.1);
    assert!(world.outline.len() < 1000 && world.fill.len() < 3000);
    assert!(ring.iter().step_by(97).all(|&point| distance_to(world.edges(), point.into()) <= 0.1));

    let corner = DVec2::from(ring[123_456]);
    let street = clip(&shapes, id, window_at(corner, 0.002), MILLIMETER);
    assert!(street.vertices.len() < 60);
    assert!(street.triangles().flatten().any(|point| point.distance(corner) < MILLIMETER / 100.0));
}

#[test]
fn near_global_circle_is_accurate_to_one_millimeter() {
    let (center, radius, earth) = (at(-30.0, 12.0), Meters(19e6), Geodesy::wgs84());
    for &tessellator in TESSELLATORS {
        let (shapes, id) = create_collection(&Shape::circle(center, radius).unwrap(), tessellator);
        for azimuth in [3.0, 47.0, 133.0, 260.0].map(Angle::from_degrees) {
            let along = |extra| {
                earth
                    .destination(PathType::Geodesic, center, azimuth, radius + Meters(extra))
                    .unwrap()
            };
            let clipped =
                clip(&shapes, id, window_at(along(0.0).degrees(), 1e-5), MILLIMETER / 2.0);
            assert!(clipped.vertices.len() < 100);
            assert!(distance_to(clipped.edges(), along(0.0).degrees()) < MILLIMETER);
            assert_eq!(
                [-0.001, 0.001].map(|extra| count_covering_triangles(
                    clipped.triangles(),
                    along(extra).degrees()
                )),
                [1, 0]
            );
            assert_eq!(
                [-0.001, 0.001].map(|extra| shapes.contains(id, along(extra))),
                [true, false]
            );
            assert!((shapes.distance_to_outline(id, along(250.0)).unwrap().0 - 250.0).abs() < 0.01);
        }
    }
}

#[test]
fn simplification_preserves_shared_borders() {
    // Three wedges of one island; each border is written once each way, and rings start anywhere.
    let shore = create_noisy_ring(DVec2::ZERO, 10.0, 3000);
    let border = |end: usize| -> Vec<[f64; 2]> {
        let end = DVec2::from(shore[end % 3000]);
        let point = |t: f64| {
            end * t
                + end.perp() * 0.1 * t * (1.0 - t) * ((40.0 * t).sin() + 0.3 * (230.0 * t).sin())
        };
        (0..500).map(|step| (point(f64::from(step) / 500.0) + 0.0).to_array()).collect()
    };
    let wedge = |index: usize| {
        let arc = (1000 * index..=1000 * (index + 1)).map(|point| shore[point % 3000]);
        let back = border(1000 * (index + 1)).into_iter().skip(1).rev();
        let mut ring: Vec<_> = border(1000 * index).into_iter().chain(arc).chain(back).collect();
        ring.rotate_left(217 * (index + 1));
        Shape::polygon([ring]).unwrap()
    };
    let (wedges, style, mut shapes) =
        ([0, 1, 2].map(wedge), Style::default(), ShapeCollection::new());
    let ids = shapes.insert_all(3, |index| (wedges[index].view(), &style)).unwrap();
    for tolerance in [1.0, 0.2, 0.03] {
        let clips: Vec<_> =
            ids.iter().map(|&id| clip(&shapes, id, Rect::WORLD, tolerance)).collect();
        assert!(clips.iter().all(|clipped| clipped.outline.len() < 400));
        for point in
            [0, 1000, 2000].into_iter().flat_map(|end| border(end).into_iter().skip(1).take(300))
        {
            let point = DVec2::from(point) + DVec2::new(1e-5, 2e-5);
            assert_eq!(
                clips
                    .iter()
                    .map(|clipped| count_covering_triangles(clipped.triangles(), point))
                    .sum::<usize>(),
                1
            );
        }
    }
}

#[test]
fn cumulative_distances_match_across_levels_and_windows() {
    let line = [[170.0, -50.0], [-150.0, 60.0], [-100.0, 61.0]];
    for path in PathType::ALL {
        let shape = Shape::polyline(line).unwrap().with_path(path).unwrap();
        let (shapes, id) = create_collection(&shape, Tessellator::Auto);
        let measure = |rect, tolerance| {
            let mut clipped = Clipped::default();
            shapes.clip(
                id,
                &Window { computes_distances: true, ..Window::new(rect, tolerance) },
                &mut clipped,
            );
            assert!(
                clipped.distances.is_sorted() && clipped.distances.len() == clipped.outline.len()
            );
            clipped
        };
        for tolerance in [1.0, 1e-4] {
            let world = measure(Rect::WORLD, tolerance);
            assert_eq!(
                world
                    .runs
                    .iter()
                    .map(|run| (run.has_start_cap, run.has_end_cap))
                    .collect::<Vec<_>>(),
                [(true, false), (false, true)]
            );
            assert!(
                world.distances[0] == 0.0
                    && (world.distances.last().unwrap() - shape.length().0).abs() < 1e-3
            );
        }
        let (south, north) = (
            measure(Rect::new(-180.0, -90.0, 180.0, 30.0), 1e-4),
            measure(Rect::new(-180.0, 30.0, 180.0, 90.0), 1e-4),
        );
        assert!((south.distances.last().unwrap() - north.distances[0]).abs() < 1e-3);
        if path != PathType::Rhumb {
            let place = north.vertices[north.outline[0] as usize];
            let direct = Geodesy::wgs84().distance(path, at(170.0, -50.0), at(place.x, place.y)).0;
            assert!((north.distances[0] / direct - 1.0).abs() < 2e-3, "{path}");
        }
    }
}

#[test]
fn clipped_ring_has_join_at_first_vertex() {
    for size in [0.5, 20.0] {
        let (shapes, id) = create_collection(
            &Shape::polygon([box_ring(0.0, 0.0, size, size)]).unwrap(),
            Tessellator::Auto,
        );
        let whole = clip(&shapes, id, Rect::WORLD, 1e-3);
        assert_eq!(
            whole.runs,
            [Subpath { range: 0..4, closed: true, has_start_cap: false, has_end_cap: false }]
        );
        let corner = clip(&shapes, id, Rect::new(-1.0, -1.0, 0.25, 0.25), 1e-3);
        let points: Vec<_> = corner
            .outline
            .iter()
            .map(|&index| corner.vertices[index as usize].to_array())
            .collect();
        assert_eq!((points, corner.runs.len()), (vec![[0.0, 0.25], [0.0, 0.0], [0.25, 0.0]], 1));
        assert_eq!(area_on_map(&corner), 0.0625);
    }
}

#[test]
#[ignore = "needs GEODRAPE_TEST_DATA"]
fn country_area_is_preserved_at_every_level() {
    let path = test_data("vector/ne_110m_admin_0_countries.geojson");
    for feature in read_json(&path)["features"].as_array().unwrap() {
        let shape = from_geojson(&feature["geometry"], &serde_json::Value::Null);
        let view = shape.view();
        let ring_area = |index| {
            let edges = view.ring(index).windows(2);
            edges.map(|ends| DVec2::from(ends[0]).perp_dot(ends[1].into()) / 2.0).sum::<f64>().abs()
        };
        let area: f64 = view
            .part_ranges()
            .map(|rings| 2.0 * ring_area(rings.start) - rings.map(ring_area).sum::<f64>())
            .sum();
        for &tessellator in TESSELLATORS {
            let (shapes, id) = create_collection(&shape, tessellator);
            for tolerance in [0.5, 0.02, 1e-6] {
                let clipped = clip(&shapes, id, Rect::WORLD, tolerance);
                let length: f64 = clipped.edges().map(|[a, b]| a.distance(b)).sum();
                assert!(
                    (area_on_map(&clipped) - area).abs() < length * (tolerance + 1e-4),
                    "{}",
                    feature["properties"]["NAME"]
                );
            }
        }
    }
}

#[test]
fn polar_outline_output_is_bounded_at_small_tolerance() {
    let (center, earth) = (at(20.0, 45.0), Geodesy::wgs84());
    let to_pole = earth.distance(PathType::Geodesic, center, at(0.0, 90.0));
    for extra in [-1.0, -1e-6, 0.0, 1e-6, 1.0] {
        let (shapes, id) = create_collection(
            &Shape::circle(center, to_pole + Meters(extra)).unwrap(),
            Tessellator::Auto,
        );
        let clipped = clip(&shapes, id, Rect::new(-180.0, 89.9999, 180.0, 90.0), MILLIMETER);
        assert!(clipped.outline.len() < 200_000, "{}", clipped.outline.len());
        for (point, inside) in [([25.1, 89.99995], true), ([-155.1, 89.99995], false)] {
            assert_eq!(
                count_covering_triangles(clipped.triangles(), point.into()),
                usize::from(inside)
            );
            assert_eq!(shapes.contains(id, at(point[0], point[1])), inside);
        }
    }
}

#[test]
fn unbounded_window_yields_three_map_copies() {
    let everywhere = Rect { min: DVec2::NEG_INFINITY, max: DVec2::INFINITY };
    let ring = Shape::polygon([create_noisy_ring(DVec2::new(10.0, 20.0), 30.0, 4000)]).unwrap();
    let circle = Shape::circle(at(-30.0, 12.0), Meters(1e6)).unwrap();
    for (shape, tolerance) in [(&ring, 0.1), (&ring, 1e-5), (&circle, 0.1), (&circle, 1e-5)] {
        let (shapes, id) = create_collection(shape, Tessellator::Auto);
        let [all, world] = [everywhere, Rect::WORLD].map(|rect| clip(&shapes, id, rect, tolerance));
        assert_eq!(all.fill.len(), world.fill.len());
        assert_eq!(all.edges().count(), 3 * world.edges().count());
    }
}
