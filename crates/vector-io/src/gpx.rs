//! Reads GPX 1.0 and 1.1: one feature per waypoint, route and track.

use geo_math::Color;

use crate::{
    GeometryKind, Properties, Value,
    error::Result,
    read_context::ReadContext,
    table::FeatureTable,
    vertex_arrays::VertexArrays,
    xml::{self, Element},
};

const TEXT_ELEMENTS: [&str; 9] =
    ["time", "name", "cmt", "desc", "src", "sym", "type", "text", "Subclass"];
const INTEGER_ELEMENTS: [&str; 3] = ["number", "sat", "dgpsid"];
const FLOAT_ELEMENTS: [&str; 9] =
    ["ele", "magvar", "geoidheight", "hdop", "vdop", "pdop", "ageofdgpsdata", "course", "speed"];

pub(crate) fn read(bytes: &[u8], context: &mut ReadContext<'_>) -> Result<()> {
    xml::read(bytes, context, |document, context| {
        let mut table =
            FeatureTable { layer_crs: Some("EPSG:4326".into()), ..FeatureTable::default() };
        let mut file_members = Properties::default();
        // GPX 1.1 wraps in `metadata` what 1.0 has at the top level.
        let top_level = document.children_named("gpx").flat_map(Element::children);
        for element in top_level.clone().chain(
            top_level.filter(|element| element.name() == "metadata").flat_map(Element::children),
        ) {
            match element.name() {
                "wpt" | "rte" | "trk" => read_feature(element, &mut table)
                    .map_err(|error| error.in_feature(table.len()))?,
                name @ ("name" | "desc" | "time" | "keywords") => {
                    file_members.get_or_insert_column(name)?.set(0, Value::Text(element.text()))?
                }
                "metadata" | "bounds" => {}
                name if !element.is_blank() => {
                    context.dataset.omitted_metadata.add(format_args!("<{name}>"))
                }
                _ => {}
            }
        }
        context.add_default_layer(table)?;
        context.set_foreign_members(file_members)
    })
}

fn read_feature(element: Element<'_>, table: &mut FeatureTable) -> Result<()> {
    for child in element.children() {
        let text = child.text();
        match child.name() {
            "rtept" | "trkpt" | "extensions" => {}
            "trkseg" => child
                .children()
                .filter(|inner| inner.name() != "trkpt")
                .try_for_each(|extension| read_extensions(extension, table))?,
            "link" => {
                table.set_property_with_suffix(
                    "link",
                    Value::Text(&child.attribute("href").unwrap_or(text.into())),
                )?;
                for detail in child.children() {
                    table.set_property_with_suffix(
                        &format!("link-{}", detail.name()),
                        Value::Text(detail.text()),
                    )?;
                }
            }
            _ if child.children().next().is_some() => read_extensions(child, table)?,
            name if INTEGER_ELEMENTS.contains(&name) => table.set_property_with_suffix(
                name,
                text.parse().map_or(Value::Text(text), Value::Integer),
            )?,
            name if FLOAT_ELEMENTS.contains(&name) => table.set_property_with_suffix(
                name,
                Value::parse_decimal(text).unwrap_or(Value::Text(text)),
            )?,
            name => table.set_property_with_suffix(name, Value::Text(text))?,
        }
    }
    element
        .children_named("extensions")
        .try_for_each(|extension| read_extensions(extension, table))?;
    if element.name() == "wpt" {
        let (position, height) = read_position(element)?;
        table.geometries.push_point(position, height);
        return table.geometries.end_feature();
    }
    let mut arrays = VertexArrays::default();
    let segments = element.children_named("trkseg").map(|segment| segment.children_named("trkpt"));
    let lines = segments.chain([element.children_named("trkpt"), element.children_named("rtept")]);
    for line in lines.filter(|line| line.clone().next().is_some()) {
        for vertex in line {
            add_vertex(vertex, table, &mut arrays)?;
        }
        table.geometries.end_path();
    }
    arrays.finish(table)?;
    table
        .geometries
        .end_geometry(GeometryKind::LineString.for_part_count(table.geometries.count_open_parts()));
    table.geometries.end_feature()
}

/// Adds the point `element` of a line, followed by the points (`gpxx:rpt`) that Garmin lists in it,
/// along which the route runs to the next point.
fn add_vertex(
    element: Element<'_>,
    table: &mut FeatureTable,
    arrays: &mut VertexArrays,
) -> Result<()> {
    let (position, height) = read_position(element)?;
    table.geometries.push(position, height);
    let mut route_points = Vec::new();
    read_vertex_values(element, table, arrays, &mut route_points)?;
    route_points.into_iter().try_for_each(|route_point| add_vertex(route_point, table, arrays))
}

/// Sets the values inside `parent` on the last vertex, and collects the `route_points` among them.
fn read_vertex_values<'a>(
    parent: Element<'a>,
    table: &mut FeatureTable,
    arrays: &mut VertexArrays,
    route_points: &mut Vec<Element<'a>>,
) -> Result<()> {
    for child in parent.children() {
        let (name, text) = match child.name() {
            "ele" => continue,
            "rpt" => {
                route_points.push(child);
                continue;
            }
            "link" => ("link", child.attribute("href").unwrap_or_default()),
            name => (name, child.text().into()),
        };
        if !text.is_empty() {
            arrays.set(name, &text, !TEXT_ELEMENTS.contains(&name), table)?;
        }
        read_vertex_values(child, table, arrays, route_points)?;
    }
    Ok(())
}

fn read_position(element: Element<'_>) -> Result<([f64; 2], Option<f64>)> {
    let [Some(lon), Some(lat)] = element.attributes(["lon", "lat"]) else {
        return Err(element.error("lon or lat is missing"));
    };
    let height = element
        .child_text("ele")
        .filter(|text| !text.is_empty())
        .map(|text| element.parse_number(text));
    Ok(([element.parse_number(&lon)?, element.parse_number(&lat)?], height.transpose()?))
}

/// Stores each extension value as a property. Garmin and `gpx_style` line colours become `stroke`.
fn read_extensions(element: Element<'_>, table: &mut FeatureTable) -> Result<()> {
    for leaf in element.descendants().filter(|leaf| !leaf.text().is_empty()) {
        let is_color =
            matches!(leaf.name(), "DisplayColor" | "color") && leaf.text() != "Transparent";
        match is_color.then(|| leaf.text().parse::<Color>()) {
            Some(Ok(color)) => table.set_property("stroke", Value::Text(&color.to_string()))?,
            _ => table.set_property_with_suffix(leaf.name(), Value::Text(leaf.text()))?,
        }
    }
    Ok(())
}
