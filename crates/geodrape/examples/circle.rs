//! Renders a circle of radius 3,000 km around Svalbard to `circle.jpg`.

use geodrape::{
    Color, Layer, Location, Map, Meters, Renderer, Shape, Stroke, Style, Width, save_image,
};

fn main() -> Result<(), geodrape::Error> {
    let circle = Shape::circle(Location::from_degrees(15.6, 78.2)?, Meters(3e6))?;
    let style = Style::filled(Color::rgba(255, 120, 60, 90))
        .with_stroke(Stroke::new(Color::WHITE, Width::Pixels(2.0)));
    let mut map = Map::earth();
    let layer = map.layers_mut().push(Layer::new("range"));
    map.layers_mut()[layer].shapes_mut().insert(&circle, &style);
    let camera = map.framing([1280, 720]);
    save_image(&Renderer::new()?.render(&mut map, &camera, [1280, 720])?, "circle.jpg")
}
