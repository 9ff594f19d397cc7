//! Tests of camera navigation.

use geo_math::glam::DVec2;
use geo_math::{Ellipsoid, Meters};
use globe::Input;

use crate::fixture::{CENTER, Fixture, RidgeSource, create_camera};

fn create_fixtures() -> Vec<Fixture> {
    vec![
        Fixture::new("globe", create_camera(10.0, 45.0, 9e6)),
        Fixture::new(
            "globe",
            create_camera(179.999, -30.0, 40.0).with_tilt(40.0).with_heading(70.0),
        ),
        Fixture::new("globe", create_camera(0.0, 89.9, 1e5)),
        Fixture::new("globe", create_camera(-60.0, -72.0, 3e6)),
        Fixture::new("mercator", create_camera(179.0, 60.0, 3e6).with_heading(20.0)),
        Fixture::new("north-polar", create_camera(0.0, 88.0, 3e6).with_tilt(30.0)),
        Fixture::with_ridges(create_camera(7.0, 46.01, 2e4).with_tilt(45.0)),
    ]
}

#[test]
fn dragged_ground_stays_under_pointer() {
    for (index, mut fixture) in create_fixtures().into_iter().enumerate() {
        let anchor = fixture.pick_ground([250.0, 130.0]);
        fixture.drag_pointer([250.0, 130.0], [400.0, 290.0]);
        assert!(
            fixture.measure_pixel_error(anchor, [400.0, 290.0]) < 0.2,
            "{index}: {}",
            fixture.measure_pixel_error(anchor, [400.0, 290.0])
        );
        assert!(
            fixture.run_until_idle().is_empty(),
            "fixture {index}: inertia after a stationary release"
        );
    }
}

#[test]
fn zoom_keeps_ground_under_pointer() {
    for (index, mut fixture) in create_fixtures().into_iter().enumerate() {
        let (anchor, range) = (fixture.pick_ground([420.0, 260.0]), fixture.camera().range);
        fixture.send_input(Input::Moved([420.0, 260.0].into()));
        fixture.send_input(Input::Zoom(4.0));
        assert!(fixture.run_until_idle().len() > 3, "fixture {index}: zoom was not animated");
        assert!(
            fixture.measure_pixel_error(anchor, [420.0, 260.0]) < 1.5,
            "{index}: {}",
            fixture.measure_pixel_error(anchor, [420.0, 260.0])
        );
        assert!((3.0..5.0).contains(&(range.0 / fixture.camera().range.0)), "{index}");
    }
}

#[test]
fn drag_preserves_heading_away_from_poles() {
    let mut fixture = Fixture::new("globe", create_camera(10.0, 45.0, 4e6));
    fixture.drag_pointer([100.0, 200.0], [550.0, 230.0]);
    assert!(fixture.camera().heading.degrees().abs() < 0.01);
}

#[test]
fn inertia_decelerates_after_release() {
    let mut fixture = Fixture::new("globe", create_camera(0.0, 0.0, 1e5));
    fixture.begin_drag([200.0, 200.0], [400.0, 200.0]);
    fixture.send_input(Input::Released);
    let lons = Vec::from_iter(
        fixture.run_until_idle().iter().map(|camera| camera.location.lon().degrees()),
    );
    let steps = Vec::from_iter(lons.windows(2).map(|pair| pair[0] - pair[1]));
    assert!(
        steps.len() > 15 && steps[..15].windows(2).all(|pair| 0.0 < pair[1] && pair[1] < pair[0]),
        "{steps:?}"
    );
}

#[test]
fn drag_and_flight_cross_pole_without_rotating_view() {
    let mut fixture = Fixture::new("globe", create_camera(20.0, 88.0, 1e6));
    let right = fixture.view.right();
    fixture.drag_pointer([330.0, 60.0], [330.0, 380.0]);
    assert!(
        fixture.camera().location.lon().degrees() < -150.0
            && fixture.view.right().dot(right) > 0.999
    );

    let mut fixture = Fixture::new("globe", create_camera(0.0, 80.0, 2e5));
    fixture.controls.navigator.fly_to(create_camera(179.0, 80.0, 2e5).with_heading(180.0));
    let right = fixture.view.right();
    while fixture.controls.navigator.is_moving() {
        fixture.run_frame();
        assert!(fixture.view.right().dot(right) > 0.99);
    }
}

#[test]
fn flight_zooms_out_limits_speed_and_reaches_destination() {
    for world in ["globe", "equirectangular"] {
        let (mut fixture, destination) = (
            Fixture::new(world, create_camera(170.0, 10.0, 5e3)),
            create_camera(-150.0, 30.0, 2e3).with_tilt(50.0),
        );
        fixture.controls.navigator.fly_to(destination);
        let cameras = fixture.run_until_idle();
        assert_eq!(fixture.camera(), destination);
        assert!(cameras.iter().any(|camera| camera.range.0 > 2e6));
        for pair in cameras.windows(2) {
            let [from, to] = [pair[0], pair[1]]
                .map(|camera| Ellipsoid::WGS84.to_cartesian(camera.location.at(Meters(0.0))));
            assert!(
                from.distance(to) < 0.3 * pair[0].range.0
                    && (pair[1].range.0 / pair[0].range.0).ln().abs() < 0.3
            );
            assert!(
                pair[0].location.lon().degrees().abs() >= 149.9,
                "flight did not cross the antimeridian"
            );
        }
    }
}

#[test]
fn eye_stays_above_terrain() {
    let mut fixture = Fixture::with_ridges(create_camera(7.0, 46.0375, 3000.0));
    let mut inputs = vec![Input::Moved(CENTER.into()), Input::Orbit(DVec2::Y * 90.0)];
    inputs.extend([Input::Pan(DVec2::Y * 150.0); 6]);
    inputs.extend([
        Input::Zoom(30.0),
        Input::Orbit(DVec2::X * 120.0),
        Input::Zoom(1e4),
        Input::Pan(DVec2::Y * -300.0),
        Input::Zoom(0.01),
    ]);
    let mut min_clearance = f64::MAX;
    for input in inputs {
        fixture.send_input(input);
        while fixture.controls.needs_frame(&fixture.globe) {
            fixture.run_frame();
            let eye = Ellipsoid::WGS84.to_geodetic(fixture.view.eye());
            min_clearance = min_clearance
                .min(eye.height.0 - RidgeSource::compute_height(eye.location.degrees()));
            assert!(min_clearance > 0.0, "{min_clearance} m after {input:?}");
        }
    }
    assert!(min_clearance < 80.0, "eye never approached the terrain: {min_clearance} m");
}

#[test]
fn non_finite_input_keeps_camera_valid() {
    for mut fixture in create_fixtures().into_iter().take(6) {
        for input in [
            Input::Zoom(f64::NAN),
            Input::Zoom(0.0),
            Input::Zoom(1e-30),
            Input::Pan(DVec2::INFINITY),
            Input::Pan(DVec2::splat(1e5)),
            Input::Released,
        ] {
            fixture.send_input(input);
            fixture.run_until_idle();
        }
        fixture.drag_pointer([1.0, 1.0], [9000.0, -9000.0]);
        assert!(fixture.view.eye().is_finite() && fixture.camera().range.0 < 1e9);
    }
}

#[test]
fn idle_controls_need_no_frame_until_globe_changes() {
    let mut fixture = Fixture::new("globe", create_camera(0.0, 0.0, 1e6));
    fixture.controls.handle(&mut fixture.globe, Input::Moved(CENTER.into()));
    fixture.controls.advance(&mut fixture.globe, 1.0);
    assert!(!fixture.controls.needs_frame(&fixture.globe));
    fixture.globe.appearance.atmosphere = false;
    assert_eq!(fixture.run_until_idle().len(), 1);
    fixture.globe.layers_mut()[fixture.layer].opacity = 0.5;
    assert_eq!(fixture.run_until_idle().len(), 1);
}
