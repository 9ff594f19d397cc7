//! Writes an SVG map of edge-case shapes, with their triangles, to standard output.

use shape_tess::geo_math::{Angle, Color, Location, Meters, Rect, Sector};
use shape_tess::{Clipped, PathType, Shape, ShapeCollection, Style, Window};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let at = Location::from_degrees;
    let mut shapes = ShapeCollection::new();
    for shape in [
        Shape::circle(at(55.0, 77.0)?, Meters(2.4e6))?,
        Shape::ellipse(at(176.0, -24.0)?, Meters(3e6), Meters(1e6), Angle::from_degrees(115.0))?,
        Shape::quad(at(-100.0, 35.0)?, Meters(2e6), Meters(1e6), Angle::from_degrees(20.0))?,
        Shape::sector(Sector::from_degrees(-100.0, -45.0, 110.0, -35.0)?),
        Shape::polygon([[[10.0, -62.0], [140.0, -74.0], [-105.0, -68.0]]])?
            .with_path(PathType::GreatCircle)?,
        Shape::polygon([[
            [100.0, 32.0],
            [112.0, -4.0],
            [81.0, 18.0],
            [119.0, 18.0],
            [88.0, -4.0],
        ]])?,
        Shape::polyline([[-4.0, 48.0], [165.0, -35.0]])?.with_path(PathType::Geodesic)?,
    ] {
        shapes.insert(&shape, &Style::filled(Color::WHITE));
    }

    println!(r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="-180 -90 360 180">"#);
    let mut clipped = Clipped::default();
    for id in shapes.ids() {
        shapes.clip(id, &Window::new(Rect::WORLD, 0.1), &mut clipped);
        for corners in clipped.triangles() {
            let points = corners.map(|corner| format!("{},{}", corner.x, -corner.y)).join(" ");
            println!(
                r#"<polygon points="{points}" fill="skyblue" stroke="white" stroke-width="0.1"/>"#
            );
        }
        for [from, to] in clipped.edges() {
            println!(
                r#"<path d="M{},{} {},{}" stroke="navy" stroke-width="0.5"/>"#,
                from.x, -from.y, to.x, -to.y
            );
        }
    }
    println!("</svg>");
    Ok(())
}
