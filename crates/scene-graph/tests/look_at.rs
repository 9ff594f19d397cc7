//! Tests of the `LookAt` camera.

use geo_math::glam::{DAffine3, DVec2, DVec3};
use geo_math::{
    Angle, Ellipsoid, Ground, Location, Meters, Point, Position, Ray, SeaLevel, Sector,
};
use proptest::prelude::*;
use scene_graph::{Anchor, Camera, LookAt, Node, Scene};

const EARTH: Ellipsoid = Ellipsoid::WGS84;

struct FlatGround(f64);

impl Ground for FlatGround {
    fn height_at(&self, _: Location) -> Meters {
        Meters(self.0)
    }

    fn hit(&self, _: Ray) -> Option<Position> {
        None
    }
}

proptest! {
    #[test]
    fn view_matches_range_heading_and_tilt(
        lon in -180.0..=180.0, lat in prop_oneof![-90.0..90.0, Just(90.0)],
        range in 10.0..1e7, heading in 0.0..360.0, tilt in 1.0..90.0,
    ) {
        let location = Location::clamped(lon, lat);
        let camera = LookAt::new(location, Meters(range)).with_heading(heading).with_tilt(tilt);
        let view = camera.view(&EARTH.into(), &FlatGround(900.0), [800, 600]);
        let frame = EARTH.local_frame(location.at(Meters(900.0)));
        let eye = frame.to_local(view.eye()).0;
        prop_assert!(view.project(frame.origin).unwrap().distance(DVec2::new(400.0, 300.0)) < 1e-4);
        prop_assert!((eye.length() - range).abs() < 1e-6);
        prop_assert!((eye.angle_between(DVec3::Z).to_degrees() - tilt).abs() < 1e-4);
        prop_assert!(((f64::atan2(-eye.x, -eye.y).to_degrees() - heading + 540.0) % 360.0 - 180.0).abs() < 1e-4);
        prop_assert!(view.right().dot(frame.up).abs() < 1e-9 && view.up().dot(frame.up) > 0.0);
    }

    #[test]
    fn framing_fits_sector_boundary_to_fill_fraction(
        west in -180.0..180.0, south in -90.0..60.0, exponent in -3.0..1.4f64, aspect in 0.2..1.0,
        size in [300..2000u32, 300..2000u32], heading in 0.0..360.0, tilt in 0.0..40.0,
    ) {
        let (width, height) = (10f64.powf(exponent), 10f64.powf(exponent) * aspect);
        let sector = Sector::from_degrees(west, south, west + width, south + height).unwrap();
        let camera = LookAt::default().with_heading(heading).with_tilt(tilt);
        let view = camera.framing(sector, &EARTH.into(), size, 0.9).view(&EARTH.into(), &SeaLevel(EARTH), size);
        let half = DVec2::from(size.map(f64::from)) / 2.0;
        let border = (0..=50).map(|i| f64::from(i) / 50.0).flat_map(|t| [(t, 0.0), (t, 1.0), (0.0, t), (1.0, t)]);
        let extents = border.map(|(x, y)| {
            let location = Location::clamped(west + x * width, south + y * height);
            let pixel = view.project(EARTH.to_cartesian(location.at(Meters(0.0)))).unwrap();
            ((pixel - half) / half).abs().max_element()
        });
        prop_assert!((extents.fold(0.0, f64::max) - 0.9).abs() < 0.005);
    }
}

#[test]
fn framing_fits_globe_for_full_sector_and_centers_polar_cap() {
    let size = [600, 1000];
    let view = LookAt::default().framing(Sector::FULL, &EARTH.into(), size, 0.9).view(
        &EARTH.into(),
        &SeaLevel(EARTH),
        size,
    );
    let hits_globe = |x| SeaLevel(EARTH).hit(view.ray(DVec2::new(x, 500.0))).is_some();
    assert!(hits_globe(31.0) && !hits_globe(29.0));

    let antarctica = Sector::from_degrees(-180.0, -90.0, 180.0, -63.0).unwrap();
    assert_eq!(
        LookAt::default().framing(antarctica, &EARTH.into(), size, 0.9).location.degrees().y,
        -90.0
    );
}

#[test]
fn anchored_camera_matches_look_at() {
    let location = Location::clamped(170.0, -44.0);
    let anchor = Anchor { heading: Angle::from_degrees(30.0), ..Anchor::on_ground(location) };
    let camera_offset =
        DAffine3::from_rotation_x(1.0) * DAffine3::from_translation(DVec3::Z * 700.0);
    let mut scene = Scene::default();
    let node = Node::default().with_anchor(anchor);
    let camera =
        scene.add_at(None, camera_offset, node.with_camera(Camera::perspective(45.0))).unwrap();
    scene.update(&FlatGround(50.0));

    let look_at =
        LookAt::new(location, Meters(700.0)).with_heading(30.0).with_tilt(1f64.to_degrees());
    let point: Point = EARTH.to_cartesian(Location::clamped(170.001, -44.0).at(Meters(0.0)));
    let expected =
        look_at.view(&EARTH.into(), &FlatGround(50.0), [640, 480]).project(point).unwrap();
    assert!(
        scene.view(camera, [640, 480]).unwrap().project(point).unwrap().distance(expected) < 1e-6
    );
}
