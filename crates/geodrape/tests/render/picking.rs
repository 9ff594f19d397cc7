//! Away from edges, the geometric pick, the GPU's pick and the image's colour name the same object.

use std::collections::{HashMap, HashSet};

use geodrape::draw::{Material, ModelMesh, ModelVertex, Topology};
use geodrape::globe::{Altitude, Corner, Extrusion, Placemark, ScreenThing, StandingMesh};
use geodrape::math::glam::{DAffine3, DVec2, DVec3};
use geodrape::math::{Ground, Ray};
use geodrape::scene::{Anchor, Geometry, Node};
use geodrape::{
    Color, Hit, IdImage, Image, Layer, Location, Meters, Rect, Shape, Stroke, Style, Width, World,
};

use crate::fixture::{Fixture, SIZE, WavyTerrain, camera, renderer};

/// A fixture on which each object has a colour of its own.
struct PickScene {
    fixture: Fixture,
    things: HashMap<[u8; 4], Hit>,
    seed: u64,
}

impl PickScene {
    /// Objects of every kind, laid out over the image. `size` is about 30 pixels, in metres.
    fn new(fixture: Fixture, size: f64) -> Self {
        let mut crowd = Self { fixture, things: HashMap::new(), seed: 7 };
        let upper = crowd.fixture.map.layers_mut().push(Layer::new("upper"));
        for index in 0..70 {
            let layer = if index % 3 == 0 { upper } else { crowd.fixture.layer };
            let (at, color, reach) =
                (crowd.place(), crowd.color(), Meters(size * (0.4 + crowd.random())));
            let (here, there) = (at.degrees().to_array(), crowd.place().degrees().to_array());
            let circle = Shape::circle(at, reach).unwrap();
            let (shape, style) = match index % 7 {
                0 => (
                    Shape::polyline([here, there]).unwrap(),
                    Style::stroked(Stroke::new(color, Width::Pixels(9.0))),
                ),
                1 => (circle, Style::stroked(Stroke::new(color, Width::Meters(size / 3.0)))),
                2 => (
                    Shape::points([here]).unwrap(),
                    Style::default().with_marker(color, Width::Pixels(18.0)),
                ),
                3 => (ring(at, reach), Style::filled(color)),
                _ => (circle, Style::filled(color)),
            };
            let home = &mut crowd.fixture.map.layers_mut()[layer];
            let id = home.shapes_mut().insert(&shape, &style);
            if index % 14 == 4 {
                let [floor, ceiling] =
                    [0.3, 0.9].map(|share| Altitude::AboveGround(Meters(share * size)));
                home.extrude(id, Some(Extrusion::Volume { floor, ceiling }));
            }
            crowd.things.insert(color.to_array(), Hit::Shape(layer, id));
        }
        (0..3).for_each(|index| crowd.add_standing(index, size));
        let color = crowd.color();
        let picture = ScreenThing::Image(Image::from_fn(4, 2, |_, _| color), 60.0);
        crowd.fixture.map.screen.things.push((Corner::BottomLeft, picture));
        crowd.things.insert(color.to_array(), Hit::Screen(0));
        crowd
    }

    fn add_standing(&mut self, index: usize, size: f64) {
        let (layer, [a, b, c], places) =
            (self.fixture.layer, [(); 3].map(|()| self.color()), [(); 3].map(|()| self.place()));
        let home = &mut self.fixture.map.layers_mut()[layer];
        let symbol = home.placemarks.insert(Placemark::at(places[0]).with_disc(a, 26.0));
        let corners = [[-1.0, -1.0, 0.2], [1.0, -1.0, 0.2], [0.0, 1.0, 1.0]]
            .map(|at| ModelVertex::at(at.map(|at| at * size as f32)));
        let (topology, indices) = if index == 0 {
            (Topology::Lines, vec![0, 2])
        } else {
            (Topology::Triangles, vec![0, 1, 2])
        };
        let mesh = ModelMesh::new(topology, corners.into(), indices).unwrap();
        home.meshes.push(StandingMesh::new(
            mesh,
            Material { width: 10.0, ..Material::unlit(b) },
            places[1],
        ));
        let scene = self.fixture.map.scene_mut();
        let foot =
            scene.add(None, Node::default().with_anchor(Anchor::on_ground(places[2]))).unwrap();
        let ball = Node::default().with_shape(Geometry::sphere(size / 2.0), Material::unlit(c));
        let node = scene
            .add_at(Some(foot), DAffine3::from_translation(DVec3::Z * size / 2.0), ball)
            .unwrap();
        let hits = [Hit::Symbol(layer, symbol), Hit::Mesh(layer, index), Hit::Node(node)];
        self.things.extend([a, b, c].map(Color::to_array).into_iter().zip(hits));
    }

    fn random(&mut self) -> f64 {
        self.seed = self.seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.seed >> 11) as f64 / (1u64 << 53) as f64
    }

    fn color(&mut self) -> Color {
        let [r, g, b] = [(); 3].map(|()| (60.0 + 195.0 * self.random()) as u8);
        Color::rgb(r, g, b)
    }

    fn place(&mut self) -> Location {
        loop {
            let pixel = DVec2::new(self.random() * 640.0, self.random() * 360.0);
            let ground = self.fixture.map.terrain().hit(self.fixture.view.ray(pixel));
            if let Some(ground) =
                ground.filter(|ground| ground.location.lat().degrees().abs() < 88.0)
            {
                return ground.location;
            }
        }
    }

    /// A ridge is an edge too, though the ground is black on both sides of it. There it is seen so
    /// nearly edge on that strokes are not widened in full.
    fn is_on_silhouette(&self, pixel: DVec2) -> bool {
        let distance = |down: f64| {
            self.fixture
                .map
                .terrain()
                .find_hit_distance(self.fixture.view.ray(pixel + DVec2::Y * down))
        };
        let is_smooth = |down: f64| {
            distance(down)
                .zip(distance(down + 1.0))
                .is_none_or(|(far, near)| far - near < 6.0 * self.fixture.view.pixel_size_at(near))
        };
        !self.fixture.map.world().is_flat() && !(-4..4).all(|down| is_smooth(down.into()))
    }

    /// Checks the property, and returns the kinds of object that it was checked on.
    fn check(&mut self, what: &str) -> HashSet<String> {
        // Picks first, so that they follow the edits with no frame between.
        let ids = on_gpu(&mut self.fixture, Rect::new(0.0, 0.0, 640.0, 360.0));
        let pixels = Vec::from_iter(
            (3..357).step_by(4).flat_map(|y| (3..637).step_by(4).map(move |x| [x, y])),
        );
        let middle = |pixel: &[u32; 2]| DVec2::from(pixel.map(f64::from)) + 0.5;
        let view = self.fixture.view;
        let picks = Vec::from_iter(
            pixels.iter().map(|pixel| self.fixture.map.pick_pixel(&view, middle(pixel), 0.0).top()),
        );
        let (image, mut kinds, mut checked) = (self.fixture.draw(), HashSet::new(), 0);
        for (pixel @ &[x, y], geometric) in pixels.iter().zip(picks) {
            let color = image.pixel(x, y);
            if (0..49).all(|at| image.pixel(x + at % 7 - 3, y + at / 7 - 3) == color)
                && !self.is_on_silhouette(middle(pixel))
            {
                let painted = self.things.get(&color.to_array()).copied();
                assert!(painted.is_some() || color == Color::BLACK, "{what}: {color} at {pixel:?}");
                assert_eq!(
                    (geometric, ids.get(middle(pixel))),
                    (painted, painted),
                    "{what} at {pixel:?}"
                );
                kinds.extend(
                    painted.map(|hit| format!("{hit:?}").split('(').next().unwrap().to_owned()),
                );
                checked += usize::from(painted.is_some());
            }
        }
        assert!(checked > 300, "{what}: only {checked} pixels had something on them");
        kinds
    }
}

/// A square with a hole.
fn ring(at: Location, reach: Meters) -> Shape {
    let step = (reach.0 / 1e5).min(89.0 - at.lat().degrees().abs());
    let square = |half: f64, turn: f64| {
        [[-1.0, -turn], [1.0, -turn], [1.0, turn], [-1.0, turn]]
            .map(|corner| (at.degrees() + DVec2::from(corner) * half).to_array())
    };
    Shape::polygon([square(step, 1.0), square(step / 2.0, -1.0)]).unwrap()
}

fn on_gpu(fixture: &mut Fixture, rect: Rect) -> IdImage<Hit> {
    renderer().start_pick(&mut fixture.map, &fixture.view, rect).unwrap().wait().unwrap()
}

fn hills() -> Fixture {
    Fixture::on(
        World::default(),
        Some(WavyTerrain(700.0, 5000.0)),
        camera(179.99, 40.0, 9000.0).with_tilt(62.0),
        SIZE,
    )
}

#[test]
fn picks_match_image_on_terrain_across_antimeridian_and_after_edits() {
    let mut crowd = PickScene::new(hills(), 550.0);
    assert_eq!(crowd.check("hills").len(), 5);
    let mut hits = Vec::from_iter(crowd.things.iter().map(|(color, hit)| (*color, *hit)));
    hits.sort_by_key(|&(color, _)| color);
    for (index, (_, hit)) in hits.into_iter().enumerate() {
        let to = crowd.place();
        match hit {
            Hit::Shape(layer, id) if index % 4 == 0 => {
                assert!(crowd.fixture.map.layers_mut()[layer].shapes_mut().remove(id))
            }
            Hit::Shape(layer, id) if index % 2 == 0 => {
                crowd.fixture.map.layers_mut()[layer]
                    .shapes_mut()
                    .replace(id, &Shape::circle(to, Meters(500.0)).unwrap());
            }
            Hit::Symbol(layer, id) => {
                crowd.fixture.map.layers_mut()[layer].placemarks.get_mut(id).unwrap().location = to
            }
            _ => {}
        }
    }
    crowd.check("edited");
}

#[test]
fn picks_match_image_at_pole_and_in_every_projection() {
    for (name, lon, lat, range) in [
        ("globe", 30.0, 80.0, 9e6),
        ("equirectangular", 170.0, 0.0, 6e7),
        ("mercator", 180.0, 20.0, 1e7),
        ("sinusoidal", 100.0, 30.0, 8e6),
        ("north-polar", 0.0, 85.0, 6e6),
        ("ups-south", 0.0, -85.0, 3e6),
        ("gnomonic-north", 0.0, 80.0, 3e6),
        ("utm:33N", 15.0, 50.0, 2e6),
    ] {
        let fixture = Fixture::on(name.parse().unwrap(), None, camera(lon, lat, range), SIZE);
        PickScene::new(fixture, (range / 17.0).min(1.6e6)).check(name);
    }
}

#[test]
fn rect_pick_matches_pixel_picks() {
    for (fixture, size) in [(hills(), 550.0), (Fixture::new(camera(180.0, 70.0, 1.2e7)), 6e5)] {
        let mut fixture = PickScene::new(fixture, size).fixture;
        let view = fixture.view;
        for rect in [
            Rect::new(200.0, 20.0, 330.0, 150.0),
            Rect::new(-40.0, 250.0, 260.0, 400.0),
            Rect::new(300.0, 170.0, 303.0, 260.0),
        ] {
            let mut under_pixels = |rect: Rect| -> HashSet<Hit> {
                let rect = rect.intersection(Rect::new(0.0, 0.0, 640.0, 360.0));
                let rows = rect.min.y as u32..rect.max.y as u32;
                let pixels = rows.flat_map(|y| {
                    (rect.min.x as u32..rect.max.x as u32)
                        .map(move |x| DVec2::new(x.into(), y.into()) + 0.5)
                });
                pixels.flat_map(|pixel| fixture.map.pick_pixel(&view, pixel, 0.0).hits).collect()
            };
            let (surely, perhaps) =
                (under_pixels(rect), under_pixels(rect.expanded(DVec2::splat(4.0))));
            let found = HashSet::from_iter(fixture.map.pick_rect(&view, rect));
            assert!(
                !surely.is_empty() && surely.is_subset(&found),
                "{rect:?} lacks {:?}",
                &surely - &found
            );
            assert!(found.is_subset(&perhaps), "{rect:?} has {:?}", &found - &perhaps);
            let topmost = HashSet::from_iter(on_gpu(&mut fixture, rect).hits());
            assert!(!topmost.is_empty() && topmost.is_subset(&perhaps));
        }
        assert_eq!(on_gpu(&mut fixture, Rect::new(700.0, 0.0, 800.0, 10.0)).hits(), []);
    }
}

#[test]
fn labels_are_pickable_unless_layer_opts_out() {
    let mut fixture = Fixture::new(camera(0.0, 0.0, 1e6));
    let (layer, view, middle) = (fixture.layer, fixture.view, DVec2::new(320.0, 180.0));
    let under = fixture.add_box([200.0, 100.0, 440.0, 260.0], &Style::filled(Color::rgb(90, 0, 0)));
    let upper = fixture.map.layers_mut().push(Layer::new("upper"));
    let home = &mut fixture.map.layers_mut()[upper];
    let over = home.shapes_mut().insert(
        &Shape::circle(Location::default(), Meters(5e4)).unwrap(),
        &Style::filled(Color::WHITE),
    );
    let label = home.placemarks.insert(Placemark::default().with_label("Null Island"));
    let all = [Hit::Label(upper, label), Hit::Shape(upper, over), Hit::Shape(layer, under)];
    assert_eq!(fixture.map.pick_pixel(&view, middle, 0.0).hits, all);
    assert_eq!(on_gpu(&mut fixture, Rect::from_points([middle])).hits(), all[..1]);

    fixture.map.layers_mut()[upper].is_pickable = false;
    assert_eq!(fixture.map.pick_pixel(&view, middle, 0.0).hits, all[2..]);
    assert_eq!(on_gpu(&mut fixture, Rect::from_points([middle])).hits(), all[2..]);
    let outside = DVec2::new(445.0, 180.0);
    assert_eq!(
        [3.0, 7.0].map(|tolerance| fixture.map.pick_pixel(&view, outside, tolerance).top()),
        [None, Some(all[2])]
    );
}

#[test]
fn ray_hits_elevated_shapes_then_stops_at_terrain() {
    let mut fixture = Fixture::new(camera(0.0, 0.0, 1e5));
    let (layer, view, disc) =
        (fixture.layer, fixture.view, Shape::circle(Location::default(), Meters(5e3)).unwrap());
    let [ground, air] =
        [(); 2].map(|()| fixture.shapes().insert(&disc, &Style::filled(Color::WHITE.faded(0.5))));
    let [floor, ceiling] = [4e3, 6e3].map(|height| Altitude::AboveSea(Meters(height)));
    fixture.map.layers_mut()[layer].extrude(air, Some(Extrusion::Volume { floor, ceiling }));
    let frame = World::default().tangent_frame(Location::default().at(Meters(0.0)));
    let mut cast = |from: [f64; 3], toward: [f64; 3]| {
        let ray = Ray {
            origin: frame.origin + frame.to_world_vector(from.into()),
            direction: frame.to_world_vector(toward.into()).normalize_or_zero(),
        };
        fixture.map.pick_ray(&view, ray).hits
    };
    let [ground, air] = [ground, air].map(|id| Hit::Shape(layer, id));
    assert_eq!(cast([0.0, 0.0, 2e4], [0.0, 0.0, -1.0]), [air, ground]);
    assert_eq!(cast([-2e4, 0.0, 5e3], [1.0, 0.0, 0.0]), [air]);
    assert_eq!(cast([-2e4, 0.0, 2e3], [10.0, 0.0, -1.0]), [ground]);
    assert_eq!(cast([-2e4, 0.0, 9e3], [1.0, 0.0, 0.0]), []);

    fixture.look(camera(180.0, 0.0, 1e7));
    assert_eq!(fixture.map.pick_rect(&fixture.view, Rect::new(0.0, 0.0, 640.0, 360.0)), []);
}

#[test]
fn gpu_pick_completes_by_polling() {
    let mut fixture = Fixture::new(camera(0.0, 0.0, 1e6));
    let id = fixture.add_box([200.0, 100.0, 440.0, 260.0], &Style::filled(Color::WHITE));
    let pending = renderer()
        .start_pick(&mut fixture.map, &fixture.view, Rect::new(190.0, 170.0, 210.0, 190.0))
        .unwrap();
    while !pending.is_ready() {
        std::thread::yield_now();
    }
    let ids = pending.wait().unwrap();
    let seen = [195.0, 205.0, 215.0].map(|x| ids.get(DVec2::new(x, 180.0)));
    assert_eq!(seen, [None, Some(Hit::Shape(fixture.layer, id)), None]);
}
