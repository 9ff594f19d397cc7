//! Reads `GroundOverlay` elements: images draped on the terrain.

use std::{collections::HashMap, sync::Arc};

use super::{geometry::read_positions, link, style};
use crate::{
    GeometryKind, GroundOverlay, Value,
    error::Result,
    message::{format_count, quote_text},
    read_context::ReadContext,
    table::FeatureTable,
    xml::Element,
};

/// Adds the overlay's outline to the current feature. Returns `None` if it has no extent, or has no
/// image and so is an ordinary polygon.
pub(super) fn read(
    element: Element<'_>,
    table: &mut FeatureTable,
) -> Result<Option<GroundOverlay>> {
    let Some(mut corners) = read_corners(element)? else { return Ok(None) };
    let out = &mut table.geometries;
    corners.iter().chain(&corners[..1]).for_each(|&corner| out.push(corner, None));
    out.end_path();
    out.end_geometry(GeometryKind::Polygon);
    let rotation = element
        .child("LatLonBox")
        .and_then(|lat_lon_box| Value::Text(lat_lon_box.child_text("rotation")?).to_number());
    if let Some(degrees) = rotation.filter(|degrees| *degrees != 0.0) {
        table.set_property("rotation", Value::Float(degrees))?;
        corners = rotate_corners(corners, degrees);
    }
    let color = style::read_color(element);
    let link = element.child("Icon").and_then(|icon| icon.child_text("href"));
    let Some(link) = link.filter(|link| !link.is_empty()) else {
        color.map_or(Ok(()), |color| style::set_color(table, style::FILL, color))?;
        return Ok(None);
    };
    table.set_property("icon", Value::Text(link))?;
    let draw_order = element.child_text("drawOrder").and_then(|text| Value::Text(text).to_number());
    let opacity = color.map_or(1.0, |color| f32::from(color.a) / 255.0);
    Ok(Some(GroundOverlay {
        feature: table.len(),
        link: link.into(),
        image: None,
        corners,
        opacity,
        draw_order: draw_order.unwrap_or(0.0) as i64,
    }))
}

/// Adds `overlays` to the dataset, loading each image once. Call it before adding the document's
/// features.
pub(super) fn add_with_images(
    overlays: Vec<GroundOverlay>,
    context: &mut ReadContext<'_>,
) -> Result<()> {
    let (mut images, mut failures) = (HashMap::<String, Option<Arc<[u8]>>>::new(), Vec::new());
    for overlay in overlays {
        if !images.contains_key(&overlay.link) {
            let image = link::load_target(&overlay.link, context)?;
            failures.extend(
                image
                    .as_ref()
                    .err()
                    .map(|reason| format!("{} {reason}", quote_text(&overlay.link))),
            );
            images.insert(overlay.link.clone(), image.ok().map(Arc::from));
        }
        let (feature, image) =
            (context.dataset.len() + overlay.feature, images[&overlay.link].clone());
        context.dataset.overlays.push(GroundOverlay { feature, image, ..overlay });
    }
    if let Some(first) = failures.first() {
        let count = format_count(failures.len(), "image");
        context.add_notice(format_args!("left out {count} of ground overlays; {first}"));
    }
    Ok(())
}

/// Reads the bottom left, bottom right, top right and top left corners of `overlay`, before
/// rotation.
fn read_corners(overlay: Element<'_>) -> Result<Option<[[f64; 2]; 4]>> {
    if let Some(quad) = overlay.child("LatLonQuad") {
        let mut corners = Vec::new();
        read_positions(quad, |corner, _| corners.push(corner))?;
        return corners
            .first_chunk()
            .copied()
            .map(Some)
            .ok_or_else(|| quad.error("there are not four corners"));
    }
    let Some(lat_lon_box) = overlay.child("LatLonBox") else { return Ok(None) };
    let read_bound = |name| {
        lat_lon_box.parse_number(
            lat_lon_box
                .child_text(name)
                .ok_or_else(|| lat_lon_box.error(format_args!("<{name}> is missing")))?,
        )
    };
    let (west, south, east, north) =
        (read_bound("west")?, read_bound("south")?, read_bound("east")?, read_bound("north")?);
    let east = if east < west { east + 360.0 } else { east };
    Ok(Some([[west, south], [east, south], [east, north], [west, north]]))
}

/// Rotates `corners` counter-clockwise about their center, scaling longitude by the cosine of the
/// latitude.
fn rotate_corners(corners: [[f64; 2]; 4], degrees: f64) -> [[f64; 2]; 4] {
    let [lon, lat] = [0, 1].map(|axis| corners[0][axis].midpoint(corners[2][axis]));
    let ((sin, cos), longitude_scale) =
        (degrees.to_radians().sin_cos(), lat.to_radians().cos().max(1e-6));
    corners.map(|[x, y]| {
        let (x, y) = ((x - lon) * longitude_scale, y - lat);
        [lon + (x * cos - y * sin) / longitude_scale, (lat + x * sin + y * cos).clamp(-90.0, 90.0)]
    })
}
