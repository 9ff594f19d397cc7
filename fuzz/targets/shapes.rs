//! Tessellates arbitrary shapes with both back ends, and compares the results.
#![no_main]

use geo_math::{Angle, Location, Meters, Rect, Sector, glam::DVec2};
use libfuzzer_sys::arbitrary::{Result, Unstructured};
use shape_tess::{
    Antimeridian, Clipped, FillRule, Interior, PathType, RingRules, ShapeCollection, ShapeType,
    ShapeView, Style, Tessellator, Winding, Window,
};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let _ = check_shape(&mut Unstructured::new(input));
});

/// Returns an angle within `limit` degrees of zero, on or near a coarse lattice, so that edges touch,
/// overlap and reach the poles.
fn arbitrary_degrees(input: &mut Unstructured<'_>, limit: f64) -> Result<f64> {
    let lattice = f64::from(input.int_in_range(-12..=12i8)?) / 12.0 * limit;
    let jitter = match input.int_in_range(0..=7)? {
        0..=3 => 0.0,
        size => f64::from(input.arbitrary::<i8>()?) * [1e-14, 1e-8, 1e-4, 0.1][size - 4],
    };
    Ok((lattice + jitter).clamp(-limit, limit))
}

fn arbitrary_coordinate(input: &mut Unstructured<'_>) -> Result<[f64; 2]> {
    Ok([arbitrary_degrees(input, 360.0)?, arbitrary_degrees(input, 90.0)?])
}

fn arbitrary_shape_type(input: &mut Unstructured<'_>) -> Result<ShapeType> {
    let kind = input.int_in_range(0..=15)?;
    if kind < 12 {
        return Ok(if kind < 10 { ShapeType::Polygons } else { ShapeType::Lines });
    }
    let ([lon, lat], [east, north]) = (arbitrary_coordinate(input)?, arbitrary_coordinate(input)?);
    let (center, heading) = (Location::clamped(lon, lat), Angle::from_degrees(east));
    let [a, b] = [arbitrary_degrees(input, 200.0)?, arbitrary_degrees(input, 200.0)?]
        .map(|size| Meters(size.abs() * 1e5));
    Ok(match kind {
        12 => ShapeType::Circle { center, radius: a },
        13 => ShapeType::Ellipse { center, major_radius: a, minor_radius: b, heading },
        14 => ShapeType::Quad { center, half_width: a, half_height: b, heading },
        _ => {
            Sector::from_degrees(lon, lat, east, north).map_or(ShapeType::Points, ShapeType::Sector)
        }
    })
}

fn check_shape(input: &mut Unstructured<'_>) -> Result<()> {
    let (shape_type, path) = (arbitrary_shape_type(input)?, *input.choose(&PathType::ALL)?);
    let rules = RingRules {
        format: *input.choose(&[
            None,
            Some(Winding::CounterClockwise),
            Some(Winding::Spherical),
        ])?,
        antimeridian: *input.choose(&[
            Antimeridian::Auto,
            Antimeridian::Short,
            Antimeridian::Planar,
        ])?,
        fill: *input.choose(&[FillRule::NonZero, FillRule::EvenOdd, FillRule::Holes])?,
        interior: *input.choose(&[Interior::Smaller, Interior::Left])?,
    };
    let (center, size) =
        (DVec2::from(arbitrary_coordinate(input)?), *input.choose(&[1e3, 30.0, 1.0, 1e-4])?);
    let rect = Rect { min: center - size, max: center + size }.intersection(Rect::WORLD);
    let scale = *input.choose(&[1.0, 1.0, 1e-3])?;

    let (mut coordinates, mut rings, mut parts) = (Vec::new(), vec![0], vec![0]);
    while shape_type.has_coordinates() && !input.is_empty() {
        for _ in 0..input.int_in_range(0..=40)?.min(input.len()) {
            coordinates.push(arbitrary_coordinate(input)?.map(|value| value * scale));
        }
        rings.push(coordinates.len() as u32);
        if input.ratio(1, 4)? || input.is_empty() {
            parts.push(rings.len() as u32 - 1);
        }
    }
    let (coordinates, rings, parts) = (&coordinates[..], &rings[..], &parts[..]);
    let view =
        ShapeView { shape_type, coordinates, rings, parts, path, rules, ..ShapeView::default() };
    let Ok(shape) = view.to_shape() else { return Ok(()) };
    if rect.is_empty() {
        return Ok(());
    }

    let [auto_area, glu_area] = [Tessellator::Auto, Tessellator::Glu].map(|tessellator| {
        let (mut shapes, mut clipped) = (ShapeCollection::new(), Clipped::default());
        shapes.set_tessellator(tessellator);
        let id = shapes.insert(&shape, &Style::default());
        shapes.clip(id, &Window::new(rect, size.min(200.0) / 100.0), &mut clipped);
        let padded_rect = rect.expanded(DVec2::splat(1e-9));
        let mut points = clipped.triangles().flatten().chain(clipped.edges().flatten());
        assert!(points.all(|point| padded_rect.contains(point)), "{view:?} leaves {rect:?}");
        clipped.triangles().map(|[a, b, c]| (b - a).perp_dot(c - a).abs() / 2.0).sum::<f64>()
    });
    assert!(
        (auto_area - glu_area).abs() <= 1e-3 * size.min(200.0).powi(2),
        "areas differ, {auto_area} and {glu_area}: {view:?} in {rect:?}"
    );
    Ok(())
}
