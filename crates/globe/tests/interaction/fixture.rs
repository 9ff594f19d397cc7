//! A globe with controls, and helpers that simulate user input.

use std::sync::Arc;

use geo_math::glam::DVec2;
use geo_math::{Ground, Location, Meters, Position, Rect, Vector, View, World};
use globe::{Button, Controls, Globe, Input, Layer, LayerId, Pace, PickResult};
use scene_graph::LookAt;
use terrain_lod::{Cancel, Grid, Source, SourceError, Stack};

/// The centre pixel of the fixture's image.
pub(crate) const CENTER: [f64; 2] = [320.0, 200.0];
const MAX_FRAMES_UNTIL_IDLE: usize = 300;

/// An elevation source of east-west ridges, 2 km high and 0.05 degrees apart.
pub(crate) struct RidgeSource;

impl RidgeSource {
    pub(crate) fn compute_height(degrees: DVec2) -> f64 {
        1000.0 * (1.0 + (degrees.y * 20.0 * std::f64::consts::TAU).sin())
    }
}

impl Source<f32> for RidgeSource {
    fn resolution(&self, _: Rect) -> Option<f64> {
        Some(5e-4)
    }

    fn read(&self, grid: &Grid, heights: &mut [f32], _: &Cancel) -> Result<(), SourceError> {
        for (height, degrees) in heights.iter_mut().zip(grid.places()) {
            *height = Self::compute_height(degrees) as f32;
        }
        Ok(())
    }
}

pub(crate) struct Fixture {
    pub(crate) globe: Globe,
    pub(crate) controls: Controls,
    pub(crate) layer: LayerId,
    /// The view of the latest frame.
    pub(crate) view: View,
}

pub(crate) fn create_camera(lon: f64, lat: f64, range: f64) -> LookAt {
    LookAt::new(Location::clamped(lon, lat), Meters(range))
}

impl Fixture {
    pub(crate) fn new(world_name: &str, camera: LookAt) -> Self {
        Self::with_sources(world_name.parse().unwrap(), Stack::default(), camera)
    }

    pub(crate) fn with_ridges(camera: LookAt) -> Self {
        let sources =
            Stack { heights: vec![Arc::new(RidgeSource)], shading: false, ..Stack::default() };
        Self::with_sources(World::default(), sources, camera)
    }

    fn with_sources(world: World, sources: Stack, camera: LookAt) -> Self {
        let (mut globe, mut controls) = (Globe::new(world, sources), Controls::new(camera));
        controls.navigator.set_image([640, 400], 1.0);
        let layer = globe.layers_mut().push(Layer::new("shapes"));
        let view = controls.navigator.view(globe.terrain());
        let mut fixture = Self { globe, controls, layer, view };
        fixture.run_frame();
        fixture.run_until_idle();
        fixture
    }

    pub(crate) fn run_frame(&mut self) {
        self.view = self.controls.advance(&mut self.globe, 1.0 / 30.0);
        self.globe.frame(&self.view, Pace::Moving).unwrap();
    }

    /// Runs frames until no more are needed, and returns the camera of each.
    pub(crate) fn run_until_idle(&mut self) -> Vec<LookAt> {
        let mut cameras = Vec::new();
        while self.controls.needs_frame(&self.globe) {
            self.run_frame();
            cameras.push(self.camera());
            assert!(
                cameras.len() < MAX_FRAMES_UNTIL_IDLE,
                "not idle after {} frames",
                cameras.len()
            );
        }
        cameras
    }

    pub(crate) fn camera(&self) -> LookAt {
        self.controls.navigator.camera(self.globe.terrain())
    }

    /// Handles `input`, then runs one frame.
    pub(crate) fn send_input(&mut self, input: Input) -> Option<PickResult> {
        let pick = self.controls.handle(&mut self.globe, input);
        self.run_frame();
        pick
    }

    pub(crate) fn click_button(&mut self, button: Button, pixel: [f64; 2]) -> Option<PickResult> {
        self.send_input(Input::Moved(pixel.into()));
        self.send_input(Input::Pressed(button));
        self.send_input(Input::Released)
    }

    pub(crate) fn click_at(&mut self, pixel: [f64; 2]) -> Option<PickResult> {
        self.click_button(Button::Primary, pixel)
    }

    /// Presses the primary button at `start` and moves to `end`, without releasing the button.
    pub(crate) fn begin_drag(&mut self, start: [f64; 2], end: [f64; 2]) {
        self.send_input(Input::Moved(start.into()));
        self.send_input(Input::Pressed(Button::Primary));
        for step in 1..=8 {
            self.send_input(Input::Moved(
                DVec2::from(start).lerp(end.into(), f64::from(step) / 8.0),
            ));
        }
    }

    /// Drags from `start` to `end`. The pointer stops before the release, so there is no inertia.
    pub(crate) fn drag_pointer(&mut self, start: [f64; 2], end: [f64; 2]) {
        self.begin_drag(start, end);
        self.run_until_idle();
        self.send_input(Input::Released);
    }

    pub(crate) fn pick_ground(&self, pixel: [f64; 2]) -> Position {
        self.globe.terrain().hit(self.view.ray(pixel.into())).unwrap()
    }

    /// Returns the distance in pixels from `pixel` to the nearest world copy of `position`.
    pub(crate) fn measure_pixel_error(&self, position: Position, pixel: [f64; 2]) -> f64 {
        let world = self.globe.world();
        world
            .wrap_offsets(&self.view)
            .filter_map(|offset| {
                self.view.project(world.to_cartesian(position) + Vector::new(offset, 0.0, 0.0))
            })
            .map(|projected| projected.distance(pixel.into()))
            .fold(f64::MAX, f64::min)
    }
}
