//! Renders several images, numbered from `city-0.png`, with one renderer and no window.

use geodrape::{
    Color, Location, LookAt, Map, Meters, Renderer, Shape, Stroke, Style, Width, save_image,
};

fn main() -> Result<(), geodrape::Error> {
    // The map and the renderer cache tiles and pipelines, so only the first image has startup cost.
    let (mut map, mut renderer) = (Map::earth(), Renderer::new()?);
    let layer = map.layers_mut().push(geodrape::Layer::new("range"));
    let style = Style::filled(Color::WHITE.faded(0.2))
        .with_stroke(Stroke::new(Color::WHITE, Width::Pixels(2.0)));

    for (index, [lon, lat]) in
        [[-70.7, -33.4], [85.3, 27.7], [178.4, -18.1], [15.6, 78.2]].into_iter().enumerate()
    {
        let city = Location::from_degrees(lon, lat)?;
        let circle = map.layers_mut()[layer]
            .shapes_mut()
            .insert(&Shape::circle(city, Meters(400e3))?, &style);
        let image = renderer.render(
            &mut map,
            &LookAt::new(city, Meters(2e6)).with_tilt(40.0),
            [640, 400],
        )?;
        save_image(&image, format!("city-{index}.png"))?;
        map.layers_mut()[layer].shapes_mut().remove(circle);
    }
    Ok(())
}
