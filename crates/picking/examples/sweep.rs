//! Picks every pixel of a tiny image of the globe, and prints the topmost layer at each.

use picking::geo_math::glam::DVec2;
use picking::geo_math::{Angle, Color, Ellipsoid, Location, Meters, SeaLevel, View, World};
use picking::shape_tess::{Shape, ShapeCollection, Stroke, Style, Width};
use picking::{Picker, Viewing};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [mut areas, mut routes] = [(); 2].map(|()| ShapeCollection::new());
    let circle = Shape::circle(Location::from_degrees(-10.0, 10.0)?, Meters(2.5e6))?;
    areas.insert(&circle, &Style::filled(Color::WHITE));
    let route = Shape::polyline([[-50.0, -30.0], [45.0, 35.0]])?;
    routes.insert(&route, &Style::stroked(Stroke::new(Color::WHITE, Width::Pixels(2.0))));

    let (earth, ground) = (Ellipsoid::WGS84, SeaLevel::default());
    let camera_frame = earth.local_frame(Location::default().at(Meters(1.1e7)));
    let view = View::new(
        camera_frame.origin,
        camera_frame.up * -1.0,
        camera_frame.north,
        Angle::from_degrees(45.0),
        [32, 32],
    );
    let context = Viewing { view: &view, world: &World::Globe(earth), ground: &ground };
    let mut picker = Picker::default();
    for y in 0..32 {
        let cell = |x: i32| {
            let pixel = DVec2::new(x.into(), y.into()) + 0.5;
            let pick = picker.at_pixel([&areas, &routes], context, pixel, 0.0);
            pick.map_or("  ", |pick| pick.hits.first().map_or(". ", |hit| ["o ", "# "][hit.layer]))
        };
        println!("{}", (0..32).map(cell).collect::<String>());
    }
    Ok(())
}
