//! Compares picks of joins, caps, dashes and thinned outlines with their analytic shapes.

mod fixture;

use geo_math::glam::DVec2;
use geo_math::{Color, Location, Meters, Rect, SeaLevel, View, World};
use picking::{Picker, Viewing};
use proptest::prelude::*;
use shape_tess::{Cap, Join, PathType, Shape, ShapeCollection, Stroke, Style, Width};

use crate::fixture::{EARTH, arb_location, create_layer, look_at, offset_location};

const METERS_PER_PIXEL: f64 = 10.0;
const CENTER: DVec2 = DVec2::splat(360.0);

/// A nadir view at 10 m per pixel. Coordinates are pixels east and north of its centre.
struct Scene {
    target: Location,
    view: View,
    world: World,
}

impl Scene {
    fn new(target: Location) -> Self {
        let range = METERS_PER_PIXEL * CENTER.y / 22.5f64.to_radians().tan();
        Self {
            target,
            view: look_at(target, range, 0.0, 0.0, [720; 2]),
            world: World::Globe(EARTH),
        }
    }

    fn to_locations<const N: usize>(&self, points: [[f64; 2]; N]) -> [Location; N] {
        points
            .map(|[x, y]| offset_location(self.target, x * METERS_PER_PIXEL, y * METERS_PER_PIXEL))
    }

    fn create_line<const N: usize>(
        &self,
        points: [[f64; 2]; N],
        stroke: Stroke,
    ) -> ShapeCollection {
        let line = Shape::polyline(self.to_locations(points)).unwrap();
        create_layer(&line.with_path(PathType::Geodesic).unwrap(), &Style::stroked(stroke))
    }

    fn context(&self) -> Viewing<'_> {
        Viewing { view: &self.view, world: &self.world, ground: &SeaLevel(EARTH) }
    }

    fn is_hit_within(&self, layer: &ShapeCollection, [x, y]: [f64; 2], tolerance: f64) -> bool {
        let mut picker = Picker::default().with_pattern_scale(Meters(METERS_PER_PIXEL));
        let pick = picker.at_pixel([layer], self.context(), CENTER + DVec2::new(x, -y), tolerance);
        !pick.unwrap().hits.is_empty()
    }

    fn is_hit(&self, layer: &ShapeCollection, point: [f64; 2]) -> bool {
        self.is_hit_within(layer, point, 0.0)
    }
}

/// Creates a stroke that is 20 pixels wide in a `Scene`, in either unit.
fn create_stroke(is_in_meters: bool) -> Stroke {
    let width =
        if is_in_meters { Width::Meters(20.0 * METERS_PER_PIXEL) } else { Width::Pixels(20.0) };
    Stroke::new(Color::WHITE, width)
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(24))]

    #[test]
    fn caps_match_their_analytic_shapes(target in arb_location(), is_in_meters in any::<bool>()) {
        let scene = Scene::new(target);
        // Inside the line, on its axis beyond the end, near a corner of the square, and beyond it.
        let points = [[-0.5, 9.0], [9.0, 0.0], [9.0, 9.0], [10.5, 0.0]];
        for (cap, expected) in [
            (Cap::Butt, [true, false, false, false]),
            (Cap::Round, [true, true, false, false]),
            (Cap::Square, [true, true, true, false]),
        ] {
            let layer = scene.create_line([[-100.0, 0.0], [0.0, 0.0]], create_stroke(is_in_meters).with_cap(cap).with_join(Join::Bevel));
            prop_assert_eq!(points.map(|point| scene.is_hit(&layer, point)), expected, "{:?}", cap);
        }
    }

    #[test]
    fn joins_match_their_analytic_shapes(target in arb_location(), is_in_meters in any::<bool>()) {
        let scene = Scene::new(target);
        // Along the outer diagonal of a right angle, a bevel ends at 5, an arc at 7.07, a mitre at 10.
        let points = [4.5, 6.5, 9.5, 10.5].map(|offset| [offset + 20.0, offset]);
        for (join, expected) in [
            (Join::Bevel, [true, false, false, false]),
            (Join::Round, [true, true, false, false]),
            (Join::Miter, [true, true, true, false]),
        ] {
            let stroke = create_stroke(is_in_meters).with_join(join).with_cap(Cap::Butt);
            let line = scene.create_line([[-80.0, 0.0], [20.0, 0.0], [20.0, -100.0]], stroke.clone());
            prop_assert_eq!(points.map(|point| scene.is_hit(&line, point)), expected, "{:?}", join);

            // The corner is the first vertex of the ring, which takes a join and no cap.
            let ring = scene.to_locations([[20.0, 0.0], [-40.0, 0.0], [-40.0, -60.0], [20.0, -60.0]]);
            let ring = Shape::polygon([ring]).unwrap().with_path(PathType::Geodesic).unwrap();
            let ring = create_layer(&ring, &Style::stroked(stroke));
            prop_assert_eq!(points.map(|point| scene.is_hit(&ring, point)), expected, "ring with {:?}", join);
        }
    }

    #[test]
    fn dashes_are_hit_and_gaps_are_not(target in arb_location(), is_in_meters in any::<bool>()) {
        let scene = Scene::new(target);
        let unit = if is_in_meters { METERS_PER_PIXEL } else { 1.0 };
        let stroke = create_stroke(is_in_meters).with_dashes([30.0 * unit, 20.0 * unit]);
        let layer = scene.create_line([[-100.0, 0.0], [-55.0, 0.0], [100.0, 0.0]], stroke);
        for distance in (0..40).map(|index| f64::from(index) * 5.0 + 0.5) {
            prop_assert_eq!(scene.is_hit(&layer, [distance - 100.0, 5.0]), distance % 50.0 < 30.0, "{} px", distance);
        }
        // The middle of a gap is 10 pixels from the dashes.
        prop_assert_eq!([9.5, 10.5].map(|tolerance| scene.is_hit_within(&layer, [40.0, 0.0], tolerance)), [false, true]);
    }
}

#[test]
fn pixel_dashes_are_continuous_without_pattern_scale() {
    let scene = Scene::new(Location::clamped(20.0, 60.0));
    let layer = scene
        .create_line([[-40.0, 0.0], [100.0, 0.0]], create_stroke(false).with_dashes([30.0, 20.0]));
    let pick = Picker::default().at_pixel([&layer], scene.context(), CENTER, 0.0).unwrap();
    assert_eq!((pick.hits.len(), scene.is_hit(&layer, [0.0, 0.0])), (1, false));
}

#[test]
fn rect_inside_dash_gap_is_empty() {
    let scene = Scene::new(Location::clamped(20.0, 60.0));
    let layer = scene
        .create_line([[-40.0, 0.0], [100.0, 0.0]], create_stroke(true).with_dashes([300.0, 200.0]));
    let count_hits = |half_width: f64| {
        let rect = Rect { min: CENTER, max: CENTER }.expanded(DVec2::new(half_width, 30.0));
        Picker::default().in_rect([&layer], scene.context(), rect).len()
    };
    assert_eq!([9.5, 10.5].map(count_hits), [0, 1]);
}

#[test]
fn square_cap_scales_with_pixel_ratio_on_flat_map() {
    let world: World = "mercator".parse().unwrap();
    let end = Location::clamped(30.0, 50.0);
    let frame = world.tangent_frame(end.at(Meters(0.0)));
    let fov = geo_math::Angle::from_degrees(45.0);
    let view = View::new(frame.origin + frame.up * 8e6, -frame.up, frame.north, fov, [720; 2]);
    let scene = Scene { target: end, view: view.with_pixel_ratio(2.0), world };
    let style = Style::stroked(create_stroke(false).with_cap(Cap::Square));
    let layer = create_layer(&Shape::polyline([[0.0, 50.0], [30.0, 50.0]]).unwrap(), &style);
    let points = [[19.5, 19.5], [19.5, -19.5], [20.5, 0.0], [0.0, 20.5]];
    assert_eq!(points.map(|point| scene.is_hit(&layer, point)), [true, true, false, false]);
}

#[test]
fn outline_of_small_area_is_hit_at_its_thinned_width() {
    let scene = Scene::new(Location::clamped(20.0, 60.0));
    let stroke = Stroke::new(Color::WHITE, Width::Pixels(4.0));
    let filled = Style::filled(Color::WHITE).with_stroke(stroke.clone());
    // An unfilled outline is 30% of the area's size. A filled one is 4 * ((size - 2) / 11)^2.
    for (style, size, width) in [
        (&Style::stroked(stroke), 5.0, 1.5),
        (&filled, 2.0, 0.0),
        (&filled, 7.5, 1.0),
        (&filled, 30.0, 4.0),
    ] {
        let circle = Shape::circle(scene.target, Meters(size / 2.0 * METERS_PER_PIXEL)).unwrap();
        let (layer, boundary) = (create_layer(&circle, style), (size + width) / 2.0);
        let actual = [-0.15, 0.15].map(|offset| scene.is_hit(&layer, [boundary + offset, 0.0]));
        assert_eq!(actual, [true, false], "size {size}");
    }
}
