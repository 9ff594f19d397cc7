//! Drapes one polygon on the globe, and saves its fullest tile as `tile.png`.

use shape_drape::geo_math::{Angle, Color, Location, Meters, View, World};
use shape_drape::shape_tess::{Shape, ShapeCollection, Stroke, Style, Width};
use shape_drape::{DrapeLayer, Draper, EllipsoidSurface, FrameOptions};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let polygon =
        Shape::polygon([[[8.0, 46.0], [16.0, 47.0], [14.0, 53.0], [11.0, 49.5], [7.0, 52.0]]])?;
    let outline = Stroke::new(Color::WHITE, Width::Pixels(3.0));
    let mut shapes = ShapeCollection::new();
    shapes.insert(&polygon, &Style::filled(Color::rgba(255, 122, 108, 160)).with_stroke(outline));
    let layers = [DrapeLayer::new(0, &shapes)];

    let world = World::default();
    let camera = world.tangent_frame(Location::from_degrees(11.0, 50.0)?.at(Meters(6e6)));
    let views = [View::new(
        camera.origin,
        camera.up * -1.0,
        camera.north,
        Angle::from_degrees(45.0),
        [640, 480],
    )];
    let mut draper = Draper::default();
    draper.update(&layers, &EllipsoidSurface::new(world, &views), &views, &FrameOptions::default());

    let provider = draper.tile_provider(&layers);
    let images = draper.tiles().iter().flatten().map(|(tile, _)| provider.rasterize(tile));
    let image = images
        .max_by_key(|image| image.rgba().iter().filter(|&&channel| channel > 0).count())
        .ok_or("the polygon is not in view")?;
    let mut encoder =
        png::Encoder::new(std::fs::File::create("tile.png")?, image.width(), image.height());
    encoder.set_color(png::ColorType::Rgba);
    encoder.write_header()?.write_image_data(image.rgba())?;
    println!("Saved tile.png, {} by {} texels.", image.width(), image.height());
    Ok(())
}
