//! Renders an airspace, a flight track and placemarks over the Sierra Nevada to `airspace.jpg`.

use geodrape::globe::{Altitude, Extrusion, Placemark, ScreenThing};
use geodrape::shapes::AltitudeMode;
use geodrape::{
    Color, Layer, Location, LookAt, Map, Meters, Renderer, Shape, Stroke, Style, Width, save_image,
};

fn main() -> Result<(), geodrape::Error> {
    let (blue, amber) = (Color::rgb(110, 200, 255), Color::rgb(255, 208, 96));
    let outline = |color, pixels| Stroke::new(color, Width::Pixels(pixels));
    let (mut layer, field) = (Layer::new("airspace"), Location::from_degrees(-119.246, 37.445)?);

    let style = Style::filled(blue.faded(0.2)).with_stroke(outline(blue, 1.5));
    let zone = layer.shapes_mut().insert(&Shape::circle(field, Meters(3000.0))?, &style);
    let floor = Altitude::AboveGround(Meters(600.0));
    let ceiling = Altitude::AboveSea(Meters(3800.0));
    layer.extrude(zone, Some(Extrusion::Volume { floor, ceiling }));

    let flight =
        Shape::polyline([[-119.32, 37.41], [-119.27, 37.40], [-119.2, 37.42], [-119.17, 37.48]])?
            .with_heights(vec![2400.0, 2600.0, 3200.0, 4200.0])?
            .with_altitude(AltitudeMode::AboveSea);
    let flight = layer.shapes_mut().insert(&flight, &Style::stroked(outline(amber, 4.0)));
    layer.extrude(flight, Some(Extrusion::ToGround));

    let mast = Placemark::at(field).with_altitude(ceiling).with_disc(blue, 10.0);
    layer.placemarks.insert(mast.with_label("Control zone"));

    let mut map = Map::earth();
    map.layers_mut().push(layer);
    map.screen.add(ScreenThing::Compass);
    map.screen.add(ScreenThing::ScaleBar);
    let camera = LookAt::new(field, Meters(17e3)).with_tilt(62.0).with_heading(-15.0);
    save_image(&Renderer::new()?.render(&mut map, &camera, [1280, 720])?, "airspace.jpg")
}
