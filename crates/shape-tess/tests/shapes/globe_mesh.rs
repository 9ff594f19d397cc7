//! Meshes on the ellipsoid, checked against closed forms and ray casts.

use std::f64::consts::PI;

use geo_math::{Meters, Sector, glam::DVec3};
use shape_tess::*;

use crate::support::at;

/// The semi-axes of WGS 84 in metres.
const A: f64 = 6_378_137.0;
const B: f64 = 6_356_752.314_245;

fn get_triangles(mesh: &GlobeMesh<impl Sized>, indices: &[u32]) -> Vec<[DVec3; 3]> {
    let triangles = indices.as_chunks::<3>().0.iter();
    triangles.map(|triangle| triangle.map(|index| mesh.vertices[index as usize].0)).collect()
}

/// Returns the surface point at a geodetic longitude and latitude, by way of the reduced latitude.
fn to_surface(lon: f64, lat: f64) -> DVec3 {
    let (lon, lat) = (lon.to_radians(), lat.to_radians());
    let reduced = (B * lat.sin()).atan2(A * lat.cos());
    DVec3::new(A * reduced.cos() * lon.cos(), A * reduced.cos() * lon.sin(), B * reduced.sin())
}

/// Counts the counter-clockwise triangles that the ray from the Earth's centre to `point` hits.
fn count_front_hits(triangles: &[[DVec3; 3]], point: DVec3) -> usize {
    let is_hit = |[a, b, c]: [DVec3; 3]| {
        let is_left =
            |(from, to): (DVec3, DVec3)| (from - point).cross(to - point).dot(point) > 0.0;
        a.dot(point) > 0.0 && [(a, b), (b, c), (c, a)].into_iter().all(is_left)
    };
    triangles.iter().filter(|&&triangle| is_hit(triangle)).count()
}

/// Asserts that every triangle faces outward, and is within `tolerance` of the ellipsoid.
fn assert_on_surface(triangles: &[[DVec3; 3]], tolerance: f64) {
    assert!(!triangles.is_empty());
    for &[a, b, c] in triangles {
        assert!((b - a).cross(c - a).dot(a) > 0.0);
        for point in [a, a.midpoint(b), b.midpoint(c), c.midpoint(a), (a + b + c) / 3.0] {
            let depth = (1.0 - (point / DVec3::new(A, A, B)).length()) * A;
            assert!((-1e-3..=tolerance).contains(&depth), "depth {depth}");
        }
    }
}

#[test]
fn circle_fill_has_spherical_cap_area() {
    let (radius, tolerance) = (1e6, 200.0);
    for (lon, lat) in [(0.0, 0.0_f64), (179.0, -45.0), (30.0, 86.0), (0.0, -90.0)] {
        let circle = Shape::circle(at(lon, lat), Meters(radius)).unwrap();
        let options = GlobeMeshOptions::new(Meters(tolerance));
        let mesh = GlobeMesh::from_shapes([((), &circle)], &options).unwrap();
        let triangles = get_triangles(&mesh, &mesh.fill_indices);
        assert_on_surface(&triangles, tolerance);
        // The sphere with the Gaussian curvature of the ellipsoid at the centre.
        let sphere_radius = B / (1.0 - (1.0 - (B / A).powi(2)) * lat.to_radians().sin().powi(2));
        let expected = 2.0 * PI * sphere_radius.powi(2) * (1.0 - (radius / sphere_radius).cos());
        let area: f64 =
            triangles.iter().map(|&[a, b, c]| (b - a).cross(c - a).length() / 2.0).sum();
        assert!((area - expected).abs() < 2.0 * PI * radius * tolerance, "{area} vs {expected}");
    }
}

#[test]
fn full_sector_encloses_ellipsoid_volume() {
    let (world, tolerance) = (Shape::sector(Sector::FULL), 5000.0);
    let options = GlobeMeshOptions::new(Meters(tolerance));
    let mesh = GlobeMesh::from_shapes([((), &world)], &options).unwrap();
    let triangles = get_triangles(&mesh, &mesh.fill_indices);
    assert_on_surface(&triangles, tolerance);
    let volume: f64 = triangles.iter().map(|&[a, b, c]| a.cross(b).dot(c) / 6.0).sum();
    let deficit = 4.0 / 3.0 * PI * A * A * B - volume;
    assert!((0.0..4.0 * PI * A * A * tolerance).contains(&deficit), "deficit {deficit}");
}

#[test]
fn clockwise_polygon_with_hole_is_covered_once_by_front_faces() {
    let outer = [[170.0, 10.0], [170.0, 30.0], [-170.0, 30.0], [-170.0, 10.0]];
    let hole = [[175.0, 15.0], [-175.0, 15.0], [-175.0, 25.0], [175.0, 25.0]];
    let polygon = Shape::polygon([outer, hole]).unwrap();
    let options = GlobeMeshOptions::new(Meters(500.0));
    let mesh = GlobeMesh::from_shapes([((), &polygon)], &options).unwrap();
    let triangles = get_triangles(&mesh, &mesh.fill_indices);
    for (column, row) in (0..24).flat_map(|column| (0..24).map(move |row| (column, row))) {
        let (lon, lat) = (168.37 + f64::from(column), 8.61 + f64::from(row));
        let distance = (lon - 180.0).abs().max((lat - 20.0).abs());
        let expected = usize::from((5.0..10.0).contains(&distance));
        assert_eq!(count_front_hits(&triangles, to_surface(lon, lat)), expected, "{lon}, {lat}");
    }
}

#[test]
fn stroke_over_pole_has_constant_width() {
    let (half_width, tolerance) = (20_000.0, 100.0);
    let line = Shape::polyline([[0.0, 70.0], [180.0, 70.0]]).unwrap();
    let line = line.with_path(PathType::Geodesic).unwrap();
    let options =
        GlobeMeshOptions::new(Meters(tolerance)).with_stroke_width(Meters(2.0 * half_width));
    let mesh = GlobeMesh::from_shapes([((), &line)], &options).unwrap();
    let triangles = get_triangles(&mesh, &mesh.stroke_indices);
    assert_on_surface(&triangles, tolerance);
    // The line lies in the plane y = 0.
    for step in 0..=40 {
        let center = to_surface(0.0, 70.0 + f64::from(step));
        for side in [DVec3::Y, DVec3::NEG_Y] {
            let is_covered = |distance: f64| {
                count_front_hits(&triangles, center + side * distance + DVec3::X * 0.1) > 0
            };
            assert!(is_covered(1.0) && is_covered(half_width - tolerance), "step {step}");
            assert!(!is_covered(half_width + tolerance), "step {step}");
        }
    }
}

#[test]
fn ranges_identify_each_shape() {
    let circle = Shape::circle(at(10.0, 50.0), Meters(5e4)).unwrap();
    let point = Shape::points([[-70.0, -30.0]]).unwrap();
    let empty = Shape::circle(at(0.0, 0.0), Meters(0.0)).unwrap();
    let shapes = [("circle", &circle), ("empty", &empty), ("point", &point)];
    let mut options = GlobeMeshOptions::new(Meters(10.0)).with_stroke_width(Meters(1000.0));
    let mesh = GlobeMesh::from_shapes(shapes, &options).unwrap();
    let summary = Vec::from_iter(mesh.shapes.iter().map(|shape| {
        let fill = &mesh.fill_indices[shape.fill_indices.clone()];
        let stroke = &mesh.stroke_indices[shape.stroke_indices.clone()];
        assert!(fill.iter().chain(stroke).all(|&index| shape.vertices.contains(&(index as usize))));
        (shape.id, !fill.is_empty(), !stroke.is_empty())
    }));
    assert_eq!(summary, [("circle", true, true), ("empty", false, false), ("point", false, true)]);
    for vertex in &mesh.vertices[mesh.shapes[2].vertices.clone()] {
        assert!((vertex.0.distance(to_surface(-70.0, -30.0)) - 500.0).abs() < 10.0);
    }
    options.has_fill = false;
    assert!(GlobeMesh::from_shapes(shapes, &options).unwrap().fill_indices.is_empty());
}

#[test]
fn invalid_options_and_vertex_limit_are_reported() {
    let world = Shape::sector(Sector::FULL);
    let get_error = |options| GlobeMesh::from_shapes([((), &world)], &options).unwrap_err();
    let mut options = GlobeMeshOptions::new(Meters(1e-3));
    for value in [0.0, -1.0, f64::NAN, f64::INFINITY] {
        let error = get_error(GlobeMeshOptions::new(Meters(value)));
        assert!(matches!(error, GlobeMeshError::InvalidTolerance(_)));
        let error = get_error(options.with_stroke_width(Meters(value)));
        assert!(matches!(error, GlobeMeshError::InvalidStrokeWidth(_)));
    }
    options.max_vertex_count = 1000;
    assert_eq!(get_error(options), GlobeMeshError::TooManyVertices(1000));
}
