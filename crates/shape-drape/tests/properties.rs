//! Draped fills and strokes, measured on the ground against closed-form areas.

use proptest::prelude::*;
use shape_drape::draw_list::Tile;
use shape_drape::geo_math::glam::DVec2;
use shape_drape::geo_math::{Angle, Color, Image, Location, Meters, View, World};
use shape_drape::shape_tess::{Cap, Shape, ShapeCollection, Stroke, Style, Width};
use shape_drape::{DrapeLayer, Draper, EllipsoidSurface, FrameOptions, Surface};

const RANGE: f64 = 2e5;

/// A view from straight above, with its surface.
struct Fixture {
    views: [View; 1],
    surface: EllipsoidSurface,
    draper: Draper,
}

impl Fixture {
    fn new(center: Location) -> Self {
        let camera = World::default().tangent_frame(center.at(Meters(RANGE)));
        let views = [View::new(
            camera.origin,
            camera.up * -1.0,
            camera.north,
            Angle::from_degrees(45.0),
            [240; 2],
        )];
        Self {
            views,
            surface: EllipsoidSurface::new(World::default(), &views),
            draper: Draper::default(),
        }
    }

    fn meters_per_pixel(&self) -> f64 {
        self.views[0].pixel_size_at(RANGE)
    }

    /// Updates the draper, and returns each patch's tile and its image.
    fn render(&mut self, layers: &[DrapeLayer<'_>]) -> Vec<Option<(Tile, Image)>> {
        let options =
            FrameOptions { meters_per_pixel: self.meters_per_pixel(), ..FrameOptions::default() };
        self.draper.update(layers, &self.surface, &self.views, &options);
        let provider = self.draper.tile_provider(layers);
        self.draper
            .tiles()
            .iter()
            .map(|tile| tile.map(|(tile, _)| (tile, provider.rasterize(&tile))))
            .collect()
    }

    /// Returns the area in square metres that `layer` covers, weighted by alpha.
    fn measure_area(&mut self, layer: DrapeLayer<'_>) -> f64 {
        let (images, mut area) = (self.render(&[layer]), 0.0);
        for (index, (rendered, tile)) in images.iter().zip(self.draper.tiles()).enumerate() {
            let (Some((_, image)), Some((_, window))) = (rendered, tile) else { continue };
            let rect = self.surface.get_patch(index).id.rect();
            let size = DVec2::new(image.width().into(), image.height().into());
            let [offset, scale] =
                [window.offset, window.scale].map(|pair| DVec2::from(pair.map(f64::from)));
            for (x, y) in (0..image.height()).flat_map(|y| (0..image.width()).map(move |x| (x, y)))
            {
                // The texel's bounds as fractions of the patch, without the gutter.
                let [min, max] = [0.0, 1.0].map(|step| {
                    (((DVec2::new(x.into(), y.into()) + step) / size - offset) / scale)
                        .clamp(DVec2::ZERO, DVec2::ONE)
                });
                let latitude =
                    Angle::from_degrees(rect.max.y - min.y.midpoint(max.y) * rect.size().y);
                let meters = World::default().ellipsoid().meters_per_degree(latitude)
                    * rect.size()
                    * (max - min);
                area += meters.element_product() * f64::from(image.pixel(x, y).a) / 255.0;
            }
        }
        area
    }
}

fn arb_location() -> impl Strategy<Value = Location> {
    let longitude = prop_oneof![-180.0..180.0, Just(180.0)];
    let latitude = prop_oneof![-85.0..85.0, 89.7..90.0, Just(-90.0)];
    (longitude, latitude).prop_map(|(longitude, latitude)| Location::clamped(longitude, latitude))
}

fn create_collection(center: Location, radius: f64, style: &Style) -> ShapeCollection {
    let mut shapes = ShapeCollection::new();
    shapes.insert(&Shape::circle(center, Meters(radius)).unwrap(), style);
    shapes
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(24))]

    #[test]
    fn circle_fill_has_its_area_times_layer_opacity(
        center in arb_location(),
        radius in 2e4..5e4,
        opacity in prop_oneof![Just(1.0f32), 0.3..0.9f32],
    ) {
        let shapes = create_collection(center, radius, &Style::filled(Color::WHITE));
        let area = Fixture::new(center).measure_area(DrapeLayer { opacity, ..DrapeLayer::new(0, &shapes) });
        let ratio = area / (std::f64::consts::PI * radius * radius * f64::from(opacity));
        prop_assert!((ratio - 1.0).abs() < 0.02, "ratio {ratio}");
    }

    #[test]
    fn translucent_stroke_has_its_width_in_pixels_and_blends_once(
        center in arb_location(),
        radius in 2e4..4e4,
        pixels in 3.0..12.0,
        is_dashed in any::<bool>(),
    ) {
        let stroke = Stroke::new(Color::rgba(255, 255, 255, 102), Width::Pixels(pixels));
        let stroke = if is_dashed { stroke.with_dashes([3.0, 3.0]).with_cap(Cap::Butt) } else { stroke };
        let (shapes, mut fixture) = (create_collection(center, radius, &Style::stroked(stroke)), Fixture::new(center));
        let expected = std::f64::consts::TAU * radius * pixels * fixture.meters_per_pixel() * 0.4;
        let ratio = fixture.measure_area(DrapeLayer::new(0, &shapes)) / expected / if is_dashed { 0.5 } else { 1.0 };
        prop_assert!((ratio - 1.0).abs() < 0.05, "ratio {ratio}");
    }

    #[test]
    fn cached_draper_matches_new_one_after_edit(center in arb_location(), radii in [1e4..5e4, 1e4..5e4]) {
        let style = Style::filled(Color::rgba(200, 0, 0, 128)).with_stroke(Stroke::new(Color::WHITE, Width::Pixels(3.0)));
        let (mut shapes, mut fixture) = (create_collection(center, radii[0], &style), Fixture::new(center));
        let before = fixture.render(&[DrapeLayer::new(0, &shapes)]);
        let unchanged = fixture.render(&[DrapeLayer::new(0, &shapes)]);
        let is_reused = |(old, new): (&Option<(Tile, _)>, &Option<(Tile, _)>)| {
            new.as_ref().is_none_or(|new| old.as_ref().is_some_and(|old| old.0 == new.0))
        };
        prop_assert!(before.iter().zip(&unchanged).all(is_reused));

        let id = shapes.ids().next().unwrap();
        shapes.replace(id, &Shape::circle(center, Meters(radii[1])).unwrap());
        let [cached, new] = [fixture, Fixture::new(center)].map(|mut fixture| {
            let images = fixture.render(&[DrapeLayer::new(0, &shapes)]).into_iter();
            let pixels = images.map(|rendered| rendered.map(|(_, image)| image.into_rgba()));
            Vec::from_iter(pixels.map(|rgba| rgba.filter(|rgba| rgba.iter().any(|&channel| channel > 0))))
        });
        prop_assert!(cached == new && new.iter().any(Option::is_some));
    }
}
