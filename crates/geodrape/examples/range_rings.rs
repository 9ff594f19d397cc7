//! Implements a portable renderable: rings of constant screen size. Writes `range_rings.jpg`.

use geodrape::globe::{FrameInfo, Placemark, Renderable};
use geodrape::shapes::ShapeCollection;
use geodrape::{
    Color, Layer, Location, LookAt, Map, Meters, Renderer, Shape, Stroke, Style, Width, save_image,
};

struct RangeRings {
    center: Location,
    kilometers: f64,
}

impl Renderable for RangeRings {
    fn update(&mut self, frame: &FrameInfo, layer: &mut Layer) {
        let kilometers = (frame.meters_per_pixel * 0.04).log2().round().exp2();
        if std::mem::replace(&mut self.kilometers, kilometers) == kilometers {
            return;
        }
        let style = Style::stroked(Stroke::new(Color::WHITE, Width::Pixels(1.5)));
        let rings =
            [1.0, 2.0, 3.0].map(|n| Shape::circle(self.center, Meters(n * kilometers * 1e3)));
        *layer.shapes_mut() = ShapeCollection::new();
        for ring in rings.iter().flatten() {
            layer.shapes_mut().insert(ring, &style);
        }
        let middle = Placemark::at(self.center).with_disc(Color::WHITE, 8.0);
        layer.placemarks.clear();
        layer.placemarks.insert(middle.with_label(format!("Every {kilometers} km")));
    }
}

fn main() -> Result<(), geodrape::Error> {
    let center = Location::from_degrees(178.4, -18.1)?;
    let mut map = Map::earth();
    map.set_world(geodrape::World::flat(geodrape::math::projection::Equirectangular));
    map.layers_mut().push(Layer::with_renderable("rings", RangeRings { center, kilometers: 0.0 }));
    let camera = LookAt::new(Location::from_degrees(0.0, 0.0)?, Meters(4e7));
    save_image(&Renderer::new()?.render(&mut map, &camera, [1280, 720])?, "range_rings.jpg")
}
