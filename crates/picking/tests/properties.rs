//! Compares picks with analytic results, and with the projection of shapes by the camera.

mod fixture;

use draw_list::{Material, ModelMesh, ModelVertex, Topology};
use geo_math::glam::DVec2;
use geo_math::{Color, Ground, Location, Meters, Position, Ray, Rect, SeaLevel, World};
use picking::{Badge, IdTable, Picker, ShapeHit, Solid, Viewing};
use proptest::prelude::*;
use shape_tess::{PathType, Shape, ShapeCollection, Stroke, Style, Width};

use crate::fixture::{EARTH, arb_location, create_layer, look_at, offset_location};

fn create_stroke_style(width: Width) -> Style {
    Style::stroked(Stroke::new(Color::WHITE, width))
}

/// A planar terrain through a location at height 0, with the given northward gradient.
struct Slope(Location, f64);

impl Ground for Slope {
    fn height_at(&self, location: Location) -> Meters {
        let frame = EARTH.local_frame(self.0.at(Meters(0.0)));
        let local = frame.to_local(EARTH.to_cartesian(location.at(Meters(0.0))));
        Meters(local.y * self.1 - local.z)
    }

    fn hit(&self, ray: Ray) -> Option<Position> {
        let frame = EARTH.local_frame(self.0.at(Meters(0.0)));
        let plane =
            geo_math::Plane::from_point_normal(frame.origin, frame.up + frame.north * -self.1);
        Some(EARTH.to_geodetic(ray.point_at(plane.intersect_ray(ray)?)))
    }
}

proptest! {
    #[test]
    fn location_pick_returns_visible_containing_sectors_topmost_first(
        boxes in prop::collection::vec((0..3usize, 0.0..9.0, 0.0..9.0, 0.5..8.0, any::<bool>()), 0..30),
        x in 0.0..12.0, y in 0.0..12.0,
    ) {
        let mut layers = [(); 3].map(|()| ShapeCollection::new());
        let mut expected = Vec::new();
        for (layer, west, south, side, is_visible) in boxes {
            // The sectors straddle the antimeridian.
            let sector = geo_math::Sector::from_degrees(175.0 + west, south, 175.0 + west + side, south + side).unwrap();
            let shape = layers[layer].insert(&Shape::sector(sector), &Style::default());
            layers[layer].set_visible(shape, is_visible);
            if is_visible && (west..west + side).contains(&x) && (south..south + side).contains(&y) {
                expected.push(ShapeHit { layer, shape });
            }
        }
        expected.sort_by_key(|hit| hit.layer);
        expected.reverse();
        prop_assert_eq!(Picker::default().at_location(&layers, Location::clamped(175.0 + x, y), Meters(1.0)), expected);
    }

    #[test]
    fn location_pick_hits_point_only_within_max_distance(target in arb_location(), angle in 0.0..6.3f64, max_distance in 0.5..50e3) {
        let layer = create_layer(&Shape::points([target.degrees().to_array()]).unwrap(), &Style::default());
        for (fraction, count) in [(0.99, 1), (1.01, 0)] {
            let query = offset_location(target, max_distance * fraction * angle.sin(), max_distance * fraction * angle.cos());
            prop_assert_eq!(Picker::default().at_location([&layer], query, Meters(max_distance)).len(), count);
        }
    }

    #[test]
    fn pick_width_matches_projected_stroke_width(
        target in arb_location(), angle in 0.0..6.3f64, heading in 0.0..360.0, tilt in 0.0..55.0,
        slope in -0.35..0.35, width in 1.0..8.0, tolerance in 0.0..2.0,
    ) {
        let location_at = |meters: f64| offset_location(target, meters * angle.sin(), meters * angle.cos());
        let line = Shape::polyline([-500.0, 500.0].map(|meters| location_at(meters).degrees().to_array())).unwrap();
        let layer = create_layer(&line.with_path(PathType::Geodesic).unwrap(), &create_stroke_style(Width::Pixels(width)));
        let ground = Slope(target, slope);
        let view = look_at(target, 3000.0, heading, tilt, [1280, 720]);
        let project = |meters| view.project(EARTH.to_cartesian(location_at(meters).at(ground.height_at(location_at(meters))))).unwrap();
        let normal = (project(1.0) - project(0.0)).normalize().perp();
        let context = Viewing { view: &view, world: &World::Globe(EARTH), ground: &ground };
        let edge = width / 2.0 + tolerance;
        for (pixels, count) in [(edge - 0.25, 1), (0.25 - edge, 1), (edge + 0.25, 0), (-0.25 - edge, 0)] {
            let pick = Picker::default().at_pixel([&layer], context, project(0.0) + normal * pixels, tolerance).unwrap();
            prop_assert_eq!(pick.hits.len(), count, "{} px from the centre line", pixels);
        }
    }
}

#[test]
fn pixel_pick_hits_only_painted_geometry() {
    let (target, ground) = (Location::clamped(20.0, 60.0), SeaLevel(EARTH));
    let circle = Shape::circle(target, Meters(1000.0)).unwrap();
    let point = Shape::points([[20.0, 60.0]]).unwrap();
    let layers = [
        create_layer(&circle, &Style::filled(Color::WHITE)),
        create_layer(&circle, &create_stroke_style(Width::Meters(200.0))),
        create_layer(&point, &Style::default().with_marker(Color::WHITE, Width::Pixels(10.0))),
        create_layer(&circle, &Style::default()),
    ];
    // About 10 m per pixel.
    let view = look_at(target, 8691.0, 0.0, 0.0, [720, 720]);
    let context = Viewing { view: &view, world: &World::Globe(EARTH), ground: &ground };
    let layers_at = |x: f64| {
        let pick = Picker::default().at_pixel(&layers, context, DVec2::new(360.0 + x, 360.0), 0.0);
        pick.map(|pick| pick.hits.iter().map(|hit| hit.layer).collect::<Vec<_>>())
    };
    let expected: [(f64, &[usize]); 6] =
        [(4.5, &[2, 0]), (5.5, &[0]), (89.0, &[0]), (91.0, &[1, 0]), (109.0, &[1]), (111.0, &[])];
    for (x, layers) in expected {
        assert_eq!(layers_at(x).unwrap(), layers, "{x} px from the centre");
    }
    assert_eq!(layers_at(1e6), None);
}

#[test]
fn rect_pick_returns_points_that_project_into_rect() {
    let (target, ground) = (Location::clamped(180.0, -40.0), SeaLevel(EARTH));
    let view = look_at(target, 5000.0, 30.0, 40.0, [400, 300]);
    let context = Viewing { view: &view, world: &World::Globe(EARTH), ground: &ground };
    let (rect, mut layer) = (Rect::new(100.0, 80.0, 260.0, 200.0), ShapeCollection::new());
    let style = Style::default().with_marker(Color::WHITE, Width::Pixels(2.0));
    let mut expected = Vec::new();
    for step in 0..300 {
        let pixel = DVec2::new((step % 20).into(), (step / 20).into()) * 20.0 + 5.0;
        let point = Shape::points([context.position_at_pixel(pixel).unwrap().location]).unwrap();
        let shape = layer.insert(&point, &style);
        expected.extend(rect.contains(pixel).then_some(ShapeHit { layer: 0, shape }));
    }
    expected.reverse();
    assert_eq!(expected.len(), 48);
    assert_eq!(Picker::default().in_rect([&layer], context, rect), expected);
}

#[test]
fn mesh_pick_returns_distance_unless_occluded_by_terrain() {
    let (target, ground) = (Location::clamped(20.0, 60.0), SeaLevel(EARTH));
    let view = look_at(target, 1000.0, 0.0, 0.0, [100, 100]);
    let context = Viewing { view: &view, world: &World::Globe(EARTH), ground: &ground };
    let vertices = [[-50.0, -50.0, 0.0], [50.0, -50.0, 0.0], [0.0, 50.0, 0.0]].map(ModelVertex::at);
    let mesh = ModelMesh::new(Topology::Triangles, vertices.into(), vec![0, 1, 2]).unwrap();
    let distance = |height: f64, x: f64| {
        let transform = EARTH.local_frame(target.at(Meters(height))).to_affine();
        Solid::new(&mesh, transform, &Material::default())
            .distance_in(context, Rect::new(x, 50.0, x, 50.0))
    };
    assert!((distance(300.0, 50.0).unwrap() - 700.0).abs() < 1e-3);
    assert_eq!([distance(300.0, 70.0), distance(-10.0, 50.0)], [None, None]);
}

#[test]
fn round_sprite_excludes_corners() {
    let (bounds, corner) = (Rect::new(0.0, 0.0, 10.0, 10.0), Rect::new(9.0, 9.0, 12.0, 12.0));
    assert_eq!(
        [false, true].map(|is_round| Badge { bounds, is_round }.intersects(corner)),
        [true, false]
    );
    assert!(Badge { bounds, is_round: true }.intersects(Rect::new(9.0, 5.0, 12.0, 12.0)));
}

#[test]
fn id_buffer_resolves_pixels_and_sorts_items_by_coverage() {
    let mut table = IdTable::default();
    let [roof, tree, wall] = ["house", "tree", "house"].map(|item| table.add(item));
    let image = table.resolve([10, 20], 3, vec![roof, tree, tree, wall, wall, 0]);
    let item_at = |x, y| image.get(DVec2::new(x, y));
    assert_eq!([item_at(11.5, 20.5), item_at(11.5, 21.5)], [Some("tree"), Some("house")]);
    assert_eq!(
        [item_at(12.5, 21.5), item_at(13.5, 20.5), item_at(9.5, 20.5), item_at(10.5, 22.5)],
        [None; 4]
    );
    assert_eq!(image.hits(), ["house", "tree"]);
}
