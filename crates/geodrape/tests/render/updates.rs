//! Drawing only the box that has changed gives the image that drawing all does.

use geodrape::draw::Material;
use geodrape::globe::{Button, Placemark, Tool};
use geodrape::math::projection::Mercator;
use geodrape::scene::{Anchor, Geometry, Node};
use geodrape::{
    Color, Controls, DrawStats, Input, Location, Meters, Pace, Renderer, Shape, Style, World, wgpu,
};

use crate::fixture::*;

const FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8Unorm;

struct Window {
    renderer: Renderer,
    target: wgpu::TextureView,
    pace: Pace,
}

impl Window {
    fn new(pace: Pace) -> Self {
        let renderer = Renderer::new().unwrap();
        Self { target: renderer.gpu().create_target(SIZE, FORMAT), renderer, pace }
    }

    #[track_caller]
    fn check(&mut self, fixture: &mut Fixture) -> DrawStats {
        self.renderer
            .update(&mut fixture.map, &fixture.view, self.pace, &self.target, FORMAT)
            .unwrap();
        let shown = self.renderer.gpu().read_texture(self.target.texture()).unwrap();
        let whole = fixture.draw_at(self.pace);
        let pixels = (0..SIZE[1]).flat_map(|y| (0..SIZE[0]).map(move |x| (x, y)));
        let stale = Vec::from_iter(pixels.filter(|&(x, y)| shown.pixel(x, y) != whole.pixel(x, y)));
        assert!(difference(&shown, &whole) <= 1, "at {:?}, {stale:?} differ", self.pace);
        self.renderer.stats()
    }
}

fn place(fixture: &Fixture, pixel: [f64; 2]) -> Location {
    let [lon, lat] = fixture.ground(pixel);
    Location::clamped(lon, lat)
}

#[test]
fn incremental_draw_matches_full_draw() {
    let hills = || (World::default(), Some(WavyTerrain(700.0, 5000.0)), 9e3, 80.0);
    let cases = [
        (hills(), Pace::Moving, false),
        (hills(), Pace::Moving, true),
        (hills(), Pace::Still, true),
        ((World::flat(Mercator), None, 9e7, 0.0), Pace::Moving, false),
    ];
    for ((world, hills, range, tilt), pace, has_air) in cases {
        let mut fixture =
            Fixture::on(world, hills, camera(179.99, 40.0, range).with_tilt(tilt), SIZE);
        (fixture.map.appearance.atmosphere, fixture.map.appearance.background) =
            (has_air, Color::rgb(9, 40, 90));
        let (mut window, size) = (Window::new(pace), range / 60.0);
        let whole = window.check(&mut fixture).terrain_triangles;
        assert_eq!(window.check(&mut fixture).draw_calls, 0);

        let circle =
            |fixture: &Fixture, x| Shape::circle(place(fixture, [x, 200.0]), Meters(size)).unwrap();
        let (first, layer) = (circle(&fixture, 300.0), fixture.layer);
        let id = fixture
            .shapes()
            .insert(&first, &Style::filled(Color::rgba(255, 0, 0, 128)).with_stroke(white(5.0)));
        // It stands high enough to show against the sky.
        let mast =
            Node::default().with_shape(Geometry::sphere(size * 3.0), Material::unlit(Color::WHITE));
        let mast = fixture.map.scene_mut().add(None, mast).unwrap();
        let mut label = None;
        for step in 0..12 {
            let x = 290.0 + 7.0 * f64::from(step);
            let (shape, at) = (circle(&fixture, x), place(&fixture, [x, 185.0]));
            match step % 4 {
                0 | 1 => _ = fixture.shapes().replace(id, &shape),
                2 => {
                    let marks = &mut fixture.map.layers_mut()[layer].placemarks;
                    label
                        .replace(marks.insert(Placemark::at(at).with_label("Here")))
                        .map(|old| marks.remove(old));
                }
                _ => {
                    let anchor =
                        Anchor::new(at, geodrape::Altitude::AboveGround(Meters(size * 12.0)));
                    fixture.map.scene_mut().set_anchor(mast, Some(anchor)).unwrap();
                }
            }
            let drawn = window.check(&mut fixture).terrain_triangles;
            let is_partial =
                step % 4 == 1 && pace == Pace::Moving && window.renderer.gpu().is_software();
            assert!(!is_partial || drawn < whole, "{drawn} of {whole}");
        }
        fixture.shapes().remove(id);
        window.check(&mut fixture);
        fixture.look(camera(179.98, 40.0, range).with_tilt(tilt));
        window.check(&mut fixture);
    }
}

#[test]
fn dragged_shape_is_on_top_without_redrawing_neighbors() {
    let start = camera(0.0, 0.0, 4e4);
    let (mut fixture, mut window) = (Fixture::new(start), Window::new(Pace::Moving));
    let held = fixture.add_box([300.0, 160.0, 340.0, 200.0], &Style::filled(Color::rgb(255, 0, 0)));
    for index in 0..600 {
        let [x, y] = [350 + index % 30 * 9, 90 + index / 30 * 9].map(f64::from);
        fixture.add_box([x, y, x + 8.0, y + 8.0], &Style::filled(Color::rgb(0, 0, 255)));
    }
    window.check(&mut fixture);
    let mut controls = Controls::new(start);
    controls.navigator.set_image(SIZE, 1.0);
    controls.editor.set_tool(&mut fixture.map, Tool::Edit);
    controls.editor.set_selection(&mut fixture.map, Some((fixture.layer, held)));
    let mut send = |fixture: &mut Fixture, input| {
        controls.handle(&mut fixture.map, input);
        controls.advance(&mut fixture.map, 0.0);
        window.check(fixture)
    };
    let to = |x: f64| Input::Moved([x, 183.0].into());
    for input in [to(325.0), Input::Pressed(Button::Primary), to(340.0)] {
        send(&mut fixture, input);
    }
    for x in [400.0, 440.0, 480.0] {
        assert!(send(&mut fixture, to(x)).tile_triangles < 100);
    }
    let red = |fixture: &mut Fixture| fixture.draw().pixel(480, 184) == Color::rgb(255, 0, 0);
    assert!(red(&mut fixture));
    send(&mut fixture, Input::Released);
    assert!(!red(&mut fixture), "it goes back under the others");
}
