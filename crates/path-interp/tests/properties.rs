//! Property tests of densification, measurement and clipping.

use geo_math::{Angle, Ellipsoid, Location, Meters, Rect, glam::DVec2};
use path_interp::*;
use proptest::{collection::vec, prelude::*, sample::select, test_runner::RngSeed};

fn lon_lat(lon: f64, lat: f64) -> Location {
    Location::from_degrees(lon, lat).unwrap()
}

fn arb_location() -> impl Strategy<Value = Location> {
    let lon = prop_oneof![4 => -180.0..180.0, 1 => 179.0..181.0, 1 => -0.001..0.001];
    let lat = prop_oneof![4 => -90.0..90.0, 1 => 89.0..89.9999, 1 => -1.0..1.0];
    (lon, lat).prop_map(|(lon, lat)| lon_lat(lon, lat))
}

fn create_sphere() -> Geodesy {
    Geodesy::new(Ellipsoid::new(Ellipsoid::WGS84.equatorial_radius(), 0.0).unwrap())
}

/// Returns the distance in degrees from `location` to a polyline with linear edges.
fn distance_to_polyline(line: &[Location], location: Location) -> f64 {
    let distance = |ends: &[Location]| {
        let unwrap = |other: Location| {
            other.degrees().with_x(unwrap_longitude(other.degrees().x, ends[0].degrees().x))
        };
        let (edge, offset) =
            (unwrap(ends[1]) - ends[0].degrees(), unwrap(location) - ends[0].degrees());
        (offset - edge * (offset.dot(edge) / edge.length_squared().max(1e-300)).clamp(0.0, 1.0))
            .length()
    };
    line.windows(2).map(distance).fold(f64::INFINITY, f64::min)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..ProptestConfig::default() })]

    // The expected points come from the direct problem, which shares no code with the batch
    // kernels.
    #[test]
    fn chord_error_is_within_tolerance(
        (from, to) in (arb_location(), arb_location()),
        path in select(PathType::ALL.to_vec()),
        tolerance in (-6.0..0.5).prop_map(|power| 10f64.powf(power)),
    ) {
        let line = Geodesy::wgs84().densify(path, &[from, to], Angle::from_degrees(tolerance)).unwrap();
        prop_assert_eq!((line[0], line[line.len() - 1]), (from, to));
        let reference = if path == PathType::Rhumb { &create_sphere() } else { Geodesy::wgs84() };
        let (azimuth, distance) = (reference.azimuth(path, from, to), reference.distance(path, from, to));
        for step in 1..40 {
            let point = reference.destination(path, from, azimuth, distance * (f64::from(step) / 40.0)).unwrap();
            prop_assert!(distance_to_polyline(&line, point) <= tolerance, "step {step}");
        }
    }

    #[test]
    fn uniform_samples_lie_on_path_and_preserve_length(
        (from, to) in (arb_location(), arb_location()),
        path in select(vec![PathType::GreatCircle, PathType::Rhumb, PathType::Geodesic]),
        flattening in 0.0..0.02,
    ) {
        let flattening = if path == PathType::Geodesic { flattening } else { 0.0 };
        let geodesy = Geodesy::new(Ellipsoid::new(Meters(6e6), flattening).unwrap());
        let line = geodesy.densify_evenly(path, &[from, to], Meters(1e5)).unwrap();
        let distance = geodesy.distance(path, from, to);
        prop_assert!((geodesy.length(path, &line) - distance).0.abs() < 1e-3);
        prop_assert_eq!(line.len(), (distance.0 / 1e5).ceil() as usize + 1);
        let (midpoint, azimuth) = (line[line.len() / 2], geodesy.azimuth(path, from, to));
        let direct = geodesy.destination(path, from, azimuth, geodesy.length(path, &line[..=line.len() / 2])).unwrap();
        prop_assert!(geodesy.distance(PathType::Geodesic, midpoint, direct).0 < 1e-3);
    }

    #[test]
    fn linear_length_and_area_match_densified_geodesics(ring in vec(arb_location(), 3..5)) {
        let (earth, closed) = (Geodesy::wgs84(), [&ring[..], &ring[..1]].concat());
        let densified = earth.densify_evenly(PathType::Linear, &closed, Meters(2e4)).unwrap();
        let length = earth.length(PathType::Linear, &closed).0;
        prop_assert!((earth.length(PathType::Geodesic, &densified).0 - length).abs() < 1e-4 * length + 1e4);
        prop_assert!((earth.area(PathType::Geodesic, &densified) - earth.area(PathType::Linear, &ring)).abs() < 100.0 * length + 1e9);
    }

    #[test]
    fn great_circle_area_matches_spherical_geodesic_area(ring in vec(arb_location(), 3..6)) {
        let area = Geodesy::wgs84().area(PathType::GreatCircle, &ring);
        prop_assert!((area - create_sphere().area(PathType::Geodesic, &ring)).abs() < 1e-9 * area.abs() + 10.0);
    }

    #[test]
    fn antimeridian_split_preserves_length_and_vertices(line in vec(arb_location(), 2..8)) {
        let parts = split_at_antimeridian(&line);
        let planar_length = |line: &[Location]| -> f64 {
            line.windows(2).map(|ends| ends[0].degrees().distance(ends[1].degrees())).sum()
        };
        let unwrapped_length = |ends: &[Location]| {
            let delta = ends[1].degrees() - ends[0].degrees();
            delta.with_x(unwrap_longitude(delta.x, 0.0)).length()
        };
        prop_assert!((parts.iter().map(|part| planar_length(part)).sum::<f64>() - line.windows(2).map(unwrapped_length).sum::<f64>()).abs() < 1e-9);
        prop_assert!(line.iter().all(|location| parts.concat().contains(location)));
    }

    #[test]
    fn ring_clipping_preserves_winding_numbers(ring in vec(arb_location(), 3..8), north in -1..=1, query in arb_location()) {
        let mut unwrapped = vec![ring[0].degrees()];
        for point in ring[1..].iter().chain(&ring[..1]).map(|location| location.degrees()) {
            unwrapped.push(point.with_x(unwrap_longitude(point.x, unwrapped[unwrapped.len() - 1].x)));
        }
        let (query, mut angle) = (query.degrees(), 0.0);
        cut_ring(&unwrapped, north, Rect::WORLD, |polygon| {
            assert!(polygon.iter().all(|&point| Rect::WORLD.contains(point)));
            let edges = polygon.iter().zip(polygon.iter().cycle().skip(1)).map(|(a, b)| (a - query, b - query));
            angle += edges.map(|(a, b)| a.perp_dot(b).atan2(a.dot(b))).sum::<f64>();
        });
        prop_assert_eq!((angle / std::f64::consts::TAU).round() as i32, winding(&unwrapped, north, query));
    }
}

#[test]
fn path_over_pole_follows_meridians() {
    let line = Geodesy::wgs84().densify(
        PathType::Geodesic,
        &[lon_lat(25.0, 58.0), lon_lat(-155.0, 63.0)],
        Angle::from_degrees(1e-6),
    );
    let expected = [
        [lon_lat(25.0, 58.0), lon_lat(25.0, 90.0)],
        [lon_lat(-155.0, 90.0), lon_lat(-155.0, 63.0)],
    ];
    assert_eq!(split_at_antimeridian(&line.unwrap()), expected);
    assert!(is_seam_edge(DVec2::new(25.0, 90.0), DVec2::new(-155.0, 90.0)));
}

#[test]
fn invalid_input_is_rejected() {
    let (earth, line) =
        (Geodesy::wgs84(), [lon_lat(0.0, 0.0), lon_lat(10.0, 20.0), lon_lat(-170.0, -20.0)]);
    let densify = |path, tolerance| earth.densify(path, &line, Angle::from_degrees(tolerance));
    assert_eq!(densify(PathType::GreatCircle, 0.1), Err(DensifyError::AntipodalEdge { edge: 1 }));
    assert_eq!(densify(PathType::Rhumb, 0.0), Err(DensifyError::Tolerance(0.0)));
    assert_eq!(
        earth.densify_evenly(PathType::Rhumb, &line, Meters(1e-3)),
        Err(DensifyError::Spacing(1e-3))
    );
    for path in [PathType::Linear, PathType::Rhumb] {
        assert_eq!(
            earth.destination(path, lon_lat(0.0, 80.0), Angle::from_degrees(10.0), Meters(5e6)),
            None
        );
    }
}

#[test]
fn near_polar_rhumb_line_is_straight_in_mercator() {
    for pole_offset in [3e-14, 1e-9, 1e-3] {
        let ends = [lon_lat(-50.0, pole_offset - 90.0), lon_lat(100.0, 37.5)];
        let colatitude = (ends[0].lat().degrees() + 90.0).to_radians();
        let (first, last) = ((colatitude / 2.0).ln(), 37.5f64.to_radians().tan().asinh());
        for ends in [ends, [ends[1], ends[0]]] {
            let line =
                create_sphere().densify(PathType::Rhumb, &ends, Angle::from_degrees(1e-4)).unwrap();
            assert!((100..20_000).contains(&line.len()), "{}", line.len());
            for point in line.iter().map(|point| point.degrees()).filter(|point| point.y > -89.0) {
                let fraction = (point.y.to_radians().tan().asinh() - first) / (last - first);
                assert!((point.x - (150.0 * fraction - 50.0)).abs() < 1e-6, "{point}");
            }
        }
    }
}

#[test]
fn path_type_parsing_ignores_case_and_whitespace() {
    for path in PathType::ALL {
        assert_eq!(format!(" {path}\r").to_uppercase().parse(), Ok(path));
    }
    assert!("curved".parse::<PathType>().is_err());
}
