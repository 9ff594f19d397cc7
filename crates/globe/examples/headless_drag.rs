//! Draws a circle from plain input, as a toolkit would give it, and picks it. No GPU is used.

use globe::geo_math::{Color, Location, Meters};
use globe::scene_graph::LookAt;
use globe::shape_tess::{PathType, Style};
use globe::{Brush, Button, Controls, Globe, Input, Layer, Pace, Stencil, Tool};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut globe = Globe::default();
    let layer = globe.layers_mut().push(Layer::new("zones"));
    let mut controls = Controls::new(LookAt::new(Location::from_degrees(15.6, 78.2)?, Meters(1e5)));
    controls.navigator.set_image([800, 600], 1.0);
    let view = controls.advance(&mut globe, 0.0);
    globe.frame(&view, Pace::Still)?;

    let style = Style::filled(Color::WHITE);
    let brush = Brush { stencil: Stencil::Circle, layer, style, path: PathType::Linear };
    controls.editor.set_tool(&mut globe, Tool::Draw(brush));
    let [centre, edge] = [[400.0, 300.0], [500.0, 300.0]].map(|pixel| Input::Moved(pixel.into()));
    for input in [centre, Input::Pressed(Button::Primary), edge, Input::Released] {
        controls.handle(&mut globe, input);
    }
    for x in [450.0, 550.0] {
        println!("at {x},300: {:?}", globe.pick_pixel(&view, [x, 300.0].into(), 0.0).hits);
    }
    Ok(())
}
