//! Reads KML geometry elements.

use shape_tess::{AltitudeMode, PathType};

use super::{SkippedCounts, is_true, track};
use crate::{
    Geometries, GeometryKind, Value, decimal,
    error::Result,
    message::quote_text,
    shape_properties::{ALTITUDE_MODE, EXTRUDE, PATH, format_altitude_mode},
    table::FeatureTable,
    vertex_arrays::VertexArrays,
    xml::Element,
};

/// Threshold on an edge's extent, in square degrees, above which a great circle and a straight line
/// in longitude and latitude can differ by more than a few metres.
const LONG_EDGE_THRESHOLD: f64 = 0.01;

/// An element that holds one point, line or polygon.
#[derive(Clone, Copy)]
pub(super) struct Primitive<'a> {
    pub(super) kind: GeometryKind,
    element: Element<'a>,
    altitude_mode: AltitudeMode,
    is_extruded: bool,
}

/// Returns whether `element` is a KML geometry, and not a custom field that has the name of one.
pub(super) fn is_geometry(element: Element<'_>) -> bool {
    let is_container =
        matches!(element.name(), "MultiGeometry" | "MultiTrack" | "GeometryCollection");
    is_container || get_primitive_kind(element).is_some()
}

fn get_primitive_kind(element: Element<'_>) -> Option<GeometryKind> {
    let kind = match element.name() {
        "Point" | "Model" => GeometryKind::Point,
        // A ring that bounds no polygon is a closed line.
        "LineString" | "LinearRing" | "Track" => GeometryKind::LineString,
        "Polygon" => GeometryKind::Polygon,
        _ => return None,
    };
    (element.text().is_empty() || element.children().next().is_some()).then_some(kind)
}

/// Returns the points, lines and polygons of `placemark`, with nested containers flattened.
pub(super) fn list_primitives(placemark: Element<'_>) -> Vec<Primitive<'_>> {
    fn collect_primitives<'a>(parent: Element<'a>, primitives: &mut Vec<Primitive<'a>>) {
        for element in parent.children() {
            let Some(kind) = get_primitive_kind(element) else {
                if !matches!(element.name(), "Style" | "ExtendedData") {
                    collect_primitives(element, primitives);
                }
                continue;
            };
            // A track inherits unspecified settings from its MultiTrack.
            let read_setting = |name| {
                element
                    .child_text(name)
                    .or_else(|| parent.child_text(name).filter(|_| parent.name() == "MultiTrack"))
            };
            let altitude_mode = match read_setting("altitudeMode") {
                Some("absolute") => AltitudeMode::AboveSea,
                Some("relativeToGround" | "relativeToSeaFloor") => AltitudeMode::AboveGround,
                _ => AltitudeMode::OnGround,
            };
            let is_extruded = read_setting("extrude").is_some_and(is_true);
            primitives.push(Primitive { kind, element, altitude_mode, is_extruded });
        }
    }
    let mut primitives = Vec::new();
    collect_primitives(placemark, &mut primitives);
    primitives
}

/// Adds a placemark's geometry to `table`, with its path type, altitude mode and extrusion as
/// properties.
///
/// Parts that differ in kind, altitude mode or extrusion become the members of a collection, and a
/// property in which they differ is an array with an element for each member.
pub(super) fn read(
    placemark: Element<'_>,
    primitives: &[Primitive<'_>],
    table: &mut FeatureTable,
    skipped: &mut SkippedCounts<'_>,
) -> Result<()> {
    let Some(&first_primitive) = primitives.first() else { return Ok(()) };
    let has_mixed_modes =
        primitives.iter().any(|primitive| primitive.altitude_mode != first_primitive.altitude_mode);
    let is_extruded = primitives.iter().any(|primitive| primitive.is_extruded);
    // Extrusion has no effect on a part that is on the ground.
    let has_mixed_extrusion = is_extruded
        && primitives.iter().any(|primitive| {
            !primitive.is_extruded && primitive.altitude_mode != AltitudeMode::OnGround
        });
    let is_mixed = has_mixed_modes
        || has_mixed_extrusion
        || primitives.iter().any(|primitive| primitive.kind != first_primitive.kind);
    let first_ring = table.geometries.rings.len() - 1;
    let (first, mut arrays) = (table.geometries.kinds.len(), VertexArrays::default());
    for &Primitive { kind, element, .. } in primitives {
        let first_vertex = table.geometries.coordinates.len();
        if element.name() == "Track" {
            track::read(element, table, &mut arrays, skipped)?;
            if table.geometries.coordinates.len() > first_vertex {
                table.geometries.end_path();
            }
        } else {
            read_part(element, &mut table.geometries)?;
        }
        apply_altitude_offset(element, first_vertex, &mut table.geometries)?;
        if element.name() == "Model" {
            skipped.add("placemark model");
        }
        if is_mixed {
            table.geometries.end_geometry(kind.for_part_count(table.geometries.count_open_parts()));
        }
    }
    let is_multiple =
        table.geometries.count_open_parts() > 1 || placemark.child("MultiGeometry").is_some();
    match is_mixed {
        true => table.geometries.end_collection(first),
        false => table.geometries.end_geometry(if is_multiple {
            first_primitive.kind.to_multi()
        } else {
            first_primitive.kind
        }),
    }
    let is_on_great_circles =
        primitives.iter().all(|primitive| primitive.kind != GeometryKind::Polygon);
    if is_on_great_circles && needs_great_circles(&table.geometries, first_ring) {
        table.set_property(PATH, Value::Text(PathType::GreatCircle.name()))?;
    }
    if has_mixed_modes {
        let modes = serde_json::Value::from_iter(
            primitives.iter().map(|primitive| format_altitude_mode(primitive.altitude_mode)),
        );
        table.set_property(ALTITUDE_MODE, Value::Json(&modes.to_string()))?;
    } else if first_primitive.altitude_mode != AltitudeMode::OnGround {
        table.set_property(
            ALTITUDE_MODE,
            Value::Text(format_altitude_mode(first_primitive.altitude_mode)),
        )?;
    }
    if has_mixed_extrusion {
        let flags =
            serde_json::Value::from_iter(primitives.iter().map(|primitive| primitive.is_extruded));
        table.set_property(EXTRUDE, Value::Json(&flags.to_string()))?;
    } else if is_extruded {
        table.set_property(EXTRUDE, Value::Bool(true))?;
    }
    arrays.finish(table)
}

/// Adds the `gx:altitudeOffset` of `element`, if any, to the heights from `first_vertex` on.
fn apply_altitude_offset(
    element: Element<'_>,
    first_vertex: usize,
    geometries: &mut Geometries,
) -> Result<()> {
    let Some(text) = element.child_text("altitudeOffset").filter(|text| !text.is_empty()) else {
        return Ok(());
    };
    let offset = element.parse_number(text)?;
    geometries.heights.resize(geometries.coordinates.len(), f64::NAN);
    for height in &mut geometries.heights[first_vertex..] {
        *height = if height.is_nan() { offset } else { *height + offset };
    }
    Ok(())
}

/// Returns whether the lines from `first_ring` on need great-circle interpolation and permit it.
/// KML interpolates lines along great circles, and polygon edges linearly in longitude and
/// latitude.
fn needs_great_circles(geometries: &Geometries, first_ring: usize) -> bool {
    let lines = geometries.rings[first_ring..].windows(2);
    let mut spans = lines
        .flat_map(|ends| geometries.coordinates[ends[0] as usize..ends[1] as usize].windows(2))
        .map(|edge| [0, 1].map(|axis| (edge[1][axis] - edge[0][axis]).abs()));
    // An edge that spans 180 or 360 degrees has no unique great circle, so it stays linear.
    spans.clone().any(|[east, north]| east * (east + north) > LONG_EDGE_THRESHOLD)
        && spans.all(|[east, _]| east != 180.0 && east != 360.0)
}

fn read_part(element: Element<'_>, out: &mut Geometries) -> Result<()> {
    let start = out.coordinates.len();
    match element.name() {
        "Point" => {
            return read_positions(element, |position, height| {
                out.push(position, height);
                out.end_path();
            });
        }
        "Polygon" => {
            let boundaries = element
                .children_named("outerBoundaryIs")
                .chain(element.children_named("innerBoundaryIs"));
            for ring in boundaries.flat_map(|boundary| boundary.children_named("LinearRing")) {
                let first_vertex = out.coordinates.len();
                read_positions(ring, |position, height| out.push(position, height))?;
                apply_altitude_offset(ring, first_vertex, out)?;
                out.end_ring();
            }
            out.end_part();
            return Ok(());
        }
        "Model" => {
            if let Some(location) = element.child("Location") {
                let (position, height) = parse_position(
                    location,
                    ["longitude", "latitude", "altitude"]
                        .into_iter()
                        .map_while(|name| location.child_text(name)),
                )?;
                out.push(position, height);
            }
        }
        _ => read_positions(element, |position, height| out.push(position, height))?,
    }
    if out.coordinates.len() > start {
        out.end_path();
    }
    Ok(())
}

pub(super) fn parse_position<'a>(
    element: Element<'_>,
    mut numbers: impl Iterator<Item = &'a str>,
) -> Result<([f64; 2], Option<f64>)> {
    let [Some(lon), Some(lat), height, None] = [(); 4].map(|()| numbers.next()) else {
        return Err(element.error(format_args!(
            "a position is not a longitude, a latitude and a height in {}",
            quote_text(element.text())
        )));
    };
    Ok((
        [element.parse_number(lon)?, element.parse_number(lat)?],
        height.map(|height| element.parse_number(height)).transpose()?,
    ))
}

/// Calls `push` for each whitespace-separated tuple in the `<coordinates>` child of `parent`.
pub(super) fn read_positions(
    parent: Element<'_>,
    mut push: impl FnMut([f64; 2], Option<f64>),
) -> Result<()> {
    let Some(element) = parent.child("coordinates") else { return Ok(()) };
    let mut rest = element.text().as_bytes();
    while let Some(start) = rest.iter().position(|&byte| byte != b',' && byte > b' ') {
        let Some((position, height, after)) = parse_tuple(&rest[start..]) else {
            let found = quote_text(&String::from_utf8_lossy(&rest[start..]));
            return Err(
                element.error(format_args!("expected longitude,latitude[,height] at {found}"))
            );
        };
        push(position, height);
        rest = after;
    }
    Ok(())
}

/// Parses the coordinate tuple at the start of `text`, and returns it with the remaining text.
/// Accepts spaces around the commas and a trailing comma, both of which occur in real files.
#[inline]
fn parse_tuple(text: &[u8]) -> Option<([f64; 2], Option<f64>, &[u8])> {
    #[inline(always)]
    fn parse_number(text: &[u8]) -> Option<(f64, &[u8])> {
        let text = text.trim_ascii_start();
        decimal::parse_prefix(text).map(|(number, length)| (number, &text[length..]))
    }
    let (lon, rest) = parse_number(text)?;
    let (lat, mut rest) = parse_number(rest.trim_ascii_start().strip_prefix(b",")?)?;
    let mut height = None;
    if let Some(after) = rest.trim_ascii_start().strip_prefix(b",") {
        rest = after;
        match (after.first(), parse_number(after)) {
            // As in "1,2, 3,4", where the third number starts a tuple.
            (Some(..=b' '), Some((_, [b',', b'!'..=u8::MAX, ..]))) | (_, None) => {}
            (_, Some((third, after))) => (height, rest) = (Some(third), after.trim_prefix(b",")),
        }
    }
    rest.first().is_none_or(u8::is_ascii_whitespace).then_some(([lon, lat], height, rest))
}
