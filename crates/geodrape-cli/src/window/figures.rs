//! Formats locations, lengths and areas for display.

use geodrape::shapes::{Dimension, ShapeType};
use geodrape::{Location, Meters, Shape};

/// Returns the names and formatted values of the dimensions of `shape`.
pub(super) fn format_dimensions(shape: &Shape) -> Vec<(&'static str, String)> {
    let view = shape.view();
    let pair = |sizes: [Meters; 2]| sizes.map(format_length).join(" × ");
    let size = match view.shape_type {
        ShapeType::Circle { radius, .. } => Some(("Radius", format_length(radius))),
        ShapeType::Ellipse { major_radius, minor_radius, .. } => {
            Some(("Radii", pair([major_radius, minor_radius])))
        }
        ShapeType::Quad { half_width, half_height, .. } => {
            Some(("Sides", pair([half_width * 2.0, half_height * 2.0])))
        }
        ShapeType::Square { half_size, .. } => Some(("Side", format_length(half_size * 2.0))),
        _ => None,
    };
    let rest = match (view.shape_type.dimension(), view.coordinates) {
        (Dimension::Points, &[[lon, lat]]) => {
            vec![("Longitude", format!("{lon:.6}°")), ("Latitude", format!("{lat:.6}°"))]
        }
        (Dimension::Points, points) => vec![("Points", points.len().to_string())],
        (Dimension::Lines, _) => vec![("Length", format_length(shape.length()))],
        (Dimension::Area, _) => {
            vec![("Area", format_area(shape.area())), ("Perimeter", format_length(shape.length()))]
        }
    };
    size.into_iter().chain(rest).collect()
}

pub(super) fn format_location(location: Location) -> String {
    let at = location.degrees();
    let (north, east) = (if at.y < 0.0 { 'S' } else { 'N' }, if at.x < 0.0 { 'W' } else { 'E' });
    format!("{:.5}° {north}   {:.5}° {east}", at.y.abs(), at.x.abs())
}

fn format_length(Meters(meters): Meters) -> String {
    if meters < 1e3 {
        format!("{} m", format_number(meters))
    } else {
        format!("{} km", format_number(meters / 1e3))
    }
}

fn format_area(square_meters: f64) -> String {
    match square_meters {
        ..1e6 => format!("{} m²", format_number(square_meters)),
        _ => format!("{} km²", format_number(square_meters / 1e6)),
    }
}

/// Formats `value` to four significant digits or the nearest integer, with thousands separators.
fn format_number(value: f64) -> String {
    let decimals = (3.0 - value.log10().floor()).clamp(0.0, 3.0) as usize;
    let mut text = format!("{value:.decimals$}");
    for gap in (1..=(text.len() - 1) / 3).filter(|_| decimals == 0).map(|group| 4 * group - 1) {
        text.insert(text.len() - gap, ',');
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_have_four_significant_digits() {
        assert_eq!(
            [0.0, 12.345, 1234.4, 5_432_100.0].map(Meters).map(format_length),
            ["0.000 m", "12.35 m", "1.234 km", "5,432 km"]
        );
        assert_eq!(format_area(9.83e12), "9,830,000 km²");
    }
}
