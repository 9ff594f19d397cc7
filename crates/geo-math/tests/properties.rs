//! Property tests of the core types.

use geo_math::glam::{DVec2, DVec3};
use geo_math::{
    Aabb, Angle, Color, Ellipsoid, Location, LonRange, Meters, Plane, Point, Ray, Rect, Sector,
    Sphere, Vector, View, distance_to_segment, nearest_point_on_segment,
};
use proptest::prelude::*;

fn arb_location() -> impl Strategy<Value = Location> {
    let lon = prop_oneof![-180.0..180.0, Just(180.0), Just(-180.0)];
    let lat = prop_oneof![-90.0..90.0, 89.999..90.0, Just(-90.0)];
    (lon, lat).prop_map(|(lon, lat)| Location::clamped(lon, lat))
}

fn arb_vec3(limit: f64) -> impl Strategy<Value = DVec3> {
    [-limit..limit, -limit..limit, -limit..limit].prop_map(DVec3::from)
}

fn arb_lon_range() -> impl Strategy<Value = LonRange> {
    (-180..=180i32, 0..=360i32).prop_map(|(west, span)| {
        LonRange::new(Angle::from_degrees(west.into()), Angle::from_degrees((west + span).into()))
    })
}

proptest! {
    #[test]
    fn geodetic_round_trips_on_any_ellipsoid(center in arb_location(), height in -1e5..4e8, flattening in 0.0..0.1) {
        let ellipsoid = Ellipsoid::new(Meters(6e6), flattening).unwrap();
        let point = ellipsoid.to_cartesian(center.at(Meters(height)));
        let round_trip = ellipsoid.to_geodetic(point);
        prop_assert!((round_trip.height.0 - height).abs() < 1e-6);
        prop_assert!(ellipsoid.to_cartesian(round_trip).distance(point) < 1e-5);
    }

    #[test]
    fn circle_bounds_contain_locations_within_radius(center in arb_location(), other in arb_location()) {
        let up = |location: Location| Ellipsoid::WGS84.local_frame(location.at(Meters(0.0))).up;
        let arc = up(center).cross(up(other)).length().atan2(up(center).dot(up(other)));
        prop_assert!(Sector::from(Rect::from_circle(center, Angle::from_radians(arc + 1e-9))).contains(other));
    }

    #[test]
    fn lon_range_union_and_intersection_match_sampled_longitudes(a in arb_lon_range(), b in arb_lon_range()) {
        let longitudes = (-360..=360).map(|half| Angle::from_degrees(f64::from(half) / 2.0));
        prop_assert_eq!(a.intersects(b), longitudes.clone().any(|lon| a.contains(lon) && b.contains(lon)));
        for lon in longitudes.filter(|&lon| a.contains(lon) || b.contains(lon)) {
            prop_assert!(a.union(b).contains(lon));
        }
    }

    #[test]
    fn rays_pixels_frustum_and_matrix_agree(forward in arb_vec3(1.0), x in -99.0..400.0, y in -99.0..300.0) {
        let view = View::new(Point::new(7e6, 1.0, 2.0), Vector(forward), Vector::new(0.0, 0.0, 1.0), Angle::from_degrees(45.0), [640, 480])
            .cropped([100, 50], [300, 200]);
        let pixel = DVec2::new(x, y);
        let point = view.ray(pixel).point_at(1000.0);
        prop_assert!(view.project(point).unwrap().distance(pixel) < 1e-6);
        prop_assert_eq!(view.frustum().contains(point), (0.0..300.0).contains(&x) && (0.0..200.0).contains(&y));
        let clip = view.clip_from_eye_offset().project_point3((point - view.eye()).0);
        prop_assert!(DVec2::new((clip.x + 1.0) * 150.0, (1.0 - clip.y) * 100.0).distance(pixel) < 1e-6);
    }

    #[test]
    fn ray_intersections_match_ray_marching(origin in arb_vec3(3.0), direction in arb_vec3(1.0)) {
        let ray = Ray { origin: Point(origin), direction: Vector(direction).normalize_or_zero() };
        let cube = Aabb { min: Point(DVec3::NEG_ONE), max: Point(DVec3::ONE) };
        let sphere = Sphere { center: Point::ORIGIN, radius: 1.5 };
        let steps = (0..1000).map(|step| f64::from(step) / 100.0);
        if let Some(first) = steps.clone().find(|&t| cube.contains(ray.point_at(t))) {
            prop_assert!((cube.intersect_ray(ray).unwrap() - first).abs() <= 0.01);
        }
        if let Some(first) = steps.clone().find(|&t| sphere.contains(ray.point_at(t))) {
            prop_assert!((sphere.intersect_ray(ray).unwrap() - first).abs() <= 0.01);
        }
        prop_assert!(cube.intersect_ray(ray).is_none_or(|t| ray.point_at(t).abs().max_element() < 1.000_001));
        prop_assert!(sphere.intersect_ray(ray).is_none_or(|t| ray.point_at(t).length() < 1.500_001));
    }

    #[test]
    fn volume_intersections_match_analytic_tests(center in arb_vec3(3.0), radius in 0.1..2.0, direction in arb_vec3(1.0)) {
        let (cube, sphere) = (Aabb { min: Point(DVec3::NEG_ONE), max: Point(DVec3::ONE) }, Sphere { center: Point(center), radius });
        let distance = (center.abs() - 1.0).max(DVec3::ZERO).length();
        prop_assert_eq!(cube.intersects_sphere(sphere), distance <= radius);

        let ray = Ray { origin: sphere.center, direction: Vector(direction) };
        let plane = Plane::from_point_normal(Point::new(0.0, 0.0, 0.5), Vector::new(0.0, 0.0, 2.0));
        prop_assert_eq!(plane.intersect_ray(ray).is_some(), (center.z - 0.5) * direction.z < 0.0);
        prop_assert!(plane.intersect_ray(ray).is_none_or(|t| (ray.point_at(t).z - 0.5).abs() < 1e-9));

        let frustum = View::new(sphere.center, ray.direction, Vector::new(0.0, 0.0, 1.0), Angle::from_degrees(45.0), [4, 3]).frustum();
        let mut lattice = (0..729).map(|index| Point(DVec3::from([index % 9, index / 9 % 9, index / 81].map(f64::from)) / 4.0 - 1.0));
        prop_assert!(frustum.may_intersect_box(cube) || !lattice.any(|point| frustum.contains(point)));
        let is_behind = direction.abs().element_sum() < center.dot(direction);
        prop_assert!(!(is_behind && frustum.may_intersect_box(cube)));
    }

    #[test]
    fn segment_distance_matches_dense_sampling(point in arb_vec3(3.0), start in arb_vec3(3.0), end in arb_vec3(3.0)) {
        let samples = (0..=1000).map(|index| start.lerp(end, f64::from(index) / 1000.0));
        let expected_3d = samples.clone().map(|sample| sample.distance(point)).fold(f64::INFINITY, f64::min);
        let expected_2d = samples.map(|sample| (sample - point).truncate().length()).fold(f64::INFINITY, f64::min);
        let errors = -1e-12..start.distance(end) / 2000.0;
        prop_assert!(errors.contains(&(expected_3d - distance_to_segment(point, [start, end]))));
        prop_assert!(errors.contains(&(expected_3d - nearest_point_on_segment(point, [start, end]).distance(point))));
        prop_assert!(errors.contains(&(expected_2d - distance_to_segment(point.truncate(), [start.truncate(), end.truncate()]))));
        prop_assert_eq!(distance_to_segment(point, [start, start]), point.distance(start));
    }

    #[test]
    fn source_over_matches_floating_point_compositing(source in any::<[u8; 4]>(), backdrop in any::<[u8; 4]>()) {
        prop_assume!(source[3] > 0);
        let actual = Color::from(source).source_over(backdrop.into()).to_array().map(f64::from);
        let [source, backdrop] = [source, backdrop].map(|channels| channels.map(|channel| f64::from(channel) / 255.0));
        let alpha = source[3] + backdrop[3] * (1.0 - source[3]);
        prop_assert!((actual[3] - alpha * 255.0).abs() <= 0.5 + 1e-9);
        for channel in 0..3 {
            let premultiplied = source[channel] * source[3] + backdrop[channel] * backdrop[3] * (1.0 - source[3]);
            prop_assert!((actual[channel] - premultiplied / alpha * 255.0).abs() <= 0.5 + 1e-9);
        }
    }

    #[test]
    fn transparent_source_leaves_backdrop_unchanged(backdrop in any::<[u8; 4]>()) {
        prop_assert_eq!(Color::rgba(9, 9, 9, 0).source_over(backdrop.into()), Color::from(backdrop));
    }

    #[test]
    fn color_round_trips_through_string(channels in any::<[u8; 4]>()) {
        prop_assert_eq!(Color::from(channels).to_string().parse(), Ok(Color::from(channels)));
    }
}

#[test]
fn infinite_rect_converts_to_full_sector() {
    assert_eq!(Sector::from(Rect::WORLD.expanded(DVec2::INFINITY)), Sector::FULL);
    assert_eq!(Sector::from(Rect::EMPTY), Sector::EMPTY);
}
