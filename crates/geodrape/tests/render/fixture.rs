//! A black world on which shapes are laid out by pixel, and ways to measure the image.

use std::ops::Range;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};

use geodrape::math::Ground;
use geodrape::math::glam::{DVec2, DVec3};
use geodrape::shapes::ShapeCollection;
use geodrape::terrain::{Cancel, Grid, Source, SourceError};
use geodrape::{
    Color, DrawStats, Image, Layer, LayerId, Location, LookAt, Map, Meters, Pace, Rect, Renderer,
    Shape, ShapeId, Stack, Stroke, Style, View, Width, World,
};

pub(crate) const SIZE: [u32; 2] = [640, 360];

pub(crate) fn renderer() -> MutexGuard<'static, Renderer> {
    static RENDERER: LazyLock<Mutex<Renderer>> =
        LazyLock::new(|| Mutex::new(Renderer::new().unwrap()));
    RENDERER.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) fn camera(lon: f64, lat: f64, range: f64) -> LookAt {
    LookAt::new(Location::clamped(lon, lat), Meters(range))
}

pub(crate) fn white(pixels: f64) -> Stroke {
    Stroke::new(Color::WHITE, Width::Pixels(pixels))
}

/// Waves of this height and length in metres, smooth over the poles and the antimeridian.
pub(crate) struct WavyTerrain(pub(crate) f64, pub(crate) f64);

impl Source<f32> for WavyTerrain {
    fn resolution(&self, _: Rect) -> Option<f64> {
        Some(self.1 / 1e7)
    }

    fn read(&self, grid: &Grid, heights: &mut [f32], _: &Cancel) -> Result<(), SourceError> {
        for (height, at) in heights.iter_mut().zip(grid.places()) {
            let point =
                World::default().to_cartesian(Location::clamped(at.x, at.y).at(Meters(0.0))).0
                    * std::f64::consts::TAU
                    / self.1;
            *height = (self.0
                * (2.0
                    + point.dot(DVec3::new(0.6, 0.7, 0.4)).sin()
                    + point.dot(DVec3::new(-0.5, 0.3, 0.6)).cos())
                / 2.0) as f32;
        }
        Ok(())
    }
}

pub(crate) struct Fixture {
    pub(crate) map: Map,
    pub(crate) layer: LayerId,
    pub(crate) view: View,
    pub(crate) stats: DrawStats,
}

impl Fixture {
    pub(crate) fn new(camera: LookAt) -> Self {
        Self::on(World::default(), None, camera, SIZE)
    }

    pub(crate) fn on(
        world: World,
        hills: Option<WavyTerrain>,
        camera: LookAt,
        size: [u32; 2],
    ) -> Self {
        let heights = hills.into_iter().map(|hills| Arc::new(hills) as _).collect();
        let mut map = Map::new(
            world,
            Stack { heights, base: Color::BLACK, shading: false, ..Stack::default() },
        );
        map.appearance.atmosphere = false;
        let view = map.view(&camera, size).unwrap();
        map.frame(&view, Pace::Still).unwrap();
        Self {
            layer: map.layers_mut().push(Layer::new("shapes")),
            map,
            view,
            stats: DrawStats::default(),
        }
    }

    pub(crate) fn look(&mut self, camera: LookAt) {
        self.view = self.map.view(&camera, self.view.size()).unwrap();
    }

    pub(crate) fn shapes(&mut self) -> &mut ShapeCollection {
        self.map.layers_mut()[self.layer].shapes_mut()
    }

    /// The longitude and latitude of the ground at a pixel.
    pub(crate) fn ground(&self, pixel: [f64; 2]) -> [f64; 2] {
        self.map.terrain().hit(self.view.ray(pixel.into())).unwrap().location.degrees().into()
    }

    /// The pixel at which a location on level ground shows.
    pub(crate) fn pixel(&self, [lon, lat]: [f64; 2]) -> DVec2 {
        self.view
            .project(self.map.world().to_cartesian(Location::clamped(lon, lat).at(Meters(0.0))))
            .unwrap()
    }

    /// The ground under a path on the screen, every few pixels.
    pub(crate) fn trace(&self, pixels: &[[f64; 2]]) -> Vec<[f64; 2]> {
        let along = |pair: &[[f64; 2]]| {
            let (from, to) = (DVec2::from(pair[0]), DVec2::from(pair[1]));
            let steps = (from.distance(to) / 3.0).ceil() as u32;
            (0..steps).map(move |step| from.lerp(to, f64::from(step) / f64::from(steps)).to_array())
        };
        pixels
            .windows(2)
            .flat_map(along)
            .chain(pixels.last().copied())
            .map(|pixel| self.ground(pixel))
            .collect()
    }

    pub(crate) fn line(&mut self, pixels: &[[f64; 2]], stroke: Stroke) -> ShapeId {
        let line = Shape::polyline(self.trace(pixels))
            .unwrap()
            .with_path(geodrape::PathType::GreatCircle)
            .unwrap();
        self.shapes().insert(&line, &Style::stroked(stroke))
    }

    /// The shape whose corners are at these pixels.
    pub(crate) fn polygon(&self, pixels: &[[f64; 2]]) -> Shape {
        Shape::polygon([pixels.iter().map(|&pixel| self.ground(pixel))]).unwrap()
    }

    pub(crate) fn add_box(
        &mut self,
        [left, top, right, bottom]: [f64; 4],
        style: &Style,
    ) -> ShapeId {
        let shape = self.polygon(&[[left, top], [left, bottom], [right, bottom], [right, top]]);
        self.shapes().insert(&shape, style)
    }

    pub(crate) fn draw(&mut self) -> Image {
        self.draw_at(Pace::Still)
    }

    pub(crate) fn draw_at(&mut self, pace: Pace) -> Image {
        let mut renderer = renderer();
        let image = renderer.render_view(&mut self.map, &self.view, pace).unwrap();
        self.stats = renderer.stats();
        keep(&image);
        image
    }

    /// Draws with a renderer that no other test uses, so that its counters mean something.
    pub(crate) fn draw_with(&mut self, renderer: &mut Renderer, pace: Pace) -> Image {
        let image = renderer.render_view(&mut self.map, &self.view, pace).unwrap();
        self.stats = renderer.stats();
        keep(&image);
        image
    }
}

/// Saves each test's last image in the directory that `GEODRAPE_TEST_IMAGES` names, to be looked at.
fn keep(image: &Image) {
    if let Some(directory) = std::env::var_os("GEODRAPE_TEST_IMAGES") {
        let name = std::thread::current().name().unwrap_or("main").replace("::", "-");
        geodrape::save_image(image, std::path::Path::new(&directory).join(name + ".png")).unwrap();
    }
}

/// Red from 0 to 1.
pub(crate) fn coverage(image: &Image, x: u32, y: u32) -> f64 {
    f64::from(image.pixel(x, y).r) / 255.0
}

/// The coverage of each row of a box, pixel by pixel.
pub(crate) fn rows(image: &Image, columns: Range<u32>, rows: Range<u32>) -> Vec<Vec<f64>> {
    rows.map(|y| columns.clone().map(|x| coverage(image, x, y)).collect()).collect()
}

/// The coverage of each column of a box, pixel by pixel.
pub(crate) fn columns(image: &Image, columns: Range<u32>, rows: Range<u32>) -> Vec<Vec<f64>> {
    columns.map(|x| rows.clone().map(|y| coverage(image, x, y)).collect()).collect()
}

pub(crate) fn sums(scans: &[Vec<f64>]) -> Vec<f64> {
    scans.iter().map(|scan| scan.iter().sum()).collect()
}

pub(crate) fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let (sum, count) =
        values.into_iter().fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    sum / count
}

pub(crate) fn sum_coverage(image: &Image) -> f64 {
    sums(&rows(image, 0..image.width(), 0..image.height())).iter().sum()
}

/// The greatest difference in any channel of any pixel.
pub(crate) fn difference(a: &Image, b: &Image) -> u8 {
    a.rgba().iter().zip(b.rgba()).map(|(a, b)| a.abs_diff(*b)).max().unwrap()
}

#[track_caller]
pub(crate) fn assert_near(value: f64, expected: f64, within: f64, what: impl std::fmt::Debug) {
    assert!(
        (value - expected).abs() <= within,
        "{what:?}: {value} is not {expected} within {within}"
    );
}
