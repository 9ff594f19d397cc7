//! Reads one GeoJSON object into a table.

use super::{
    RootType,
    bbox::{BBOX, PendingBbox},
    members::CRS,
};
use crate::{
    GeometryKind, Value,
    error::{Result, VectorError},
    json::JsonCursor,
    limits,
    message::quote_text,
    properties::Properties,
    table::FeatureTable,
};

/// Reads a feature, a bare geometry (as a feature) or a collection's features, and returns its
/// type.
pub(super) fn read_object(
    json: &mut JsonCursor<'_>,
    table: &mut FeatureTable,
    depth: usize,
) -> Result<RootType> {
    limits::check_nesting(depth)?;
    let start = *json;
    let [mut is_feature, mut is_collection, mut has_geometry, mut has_features] = [false; 4];
    let (first_vertex, mut bbox) = (table.geometries.coordinates.len(), None);
    let mut has_more = json.open_object()?;
    while has_more {
        match &*json.read_member_name()? {
            "type" => match &*json.read_string()? {
                name if name.eq_ignore_ascii_case("Feature") => is_feature = true,
                name if name.eq_ignore_ascii_case("FeatureCollection") => is_collection = true,
                _ => break,
            },
            "geometry" if has_geometry => {
                return Err(VectorError::malformed("a feature has two geometries"));
            }
            "geometry" => {
                (is_feature, has_geometry) = (true, true);
                read_geometry(json, table, depth + 1)?;
            }
            name @ ("properties" | "id") if json.eat_literal("null") => {
                table.set_foreign_member(name, Value::Null)?
            }
            "properties" => read_properties(json, table.len(), &mut table.properties)?,
            "id" => json.read_value(|id| table.set_id(id))?,
            CRS => {
                read_crs_into(&mut json.clone(), table)?;
                json.read_value(|value| table.set_foreign_member(CRS, value))?
            }
            BBOX => bbox = Some(PendingBbox::read(json)?),
            "features" if !is_feature => {
                (is_collection, has_features) = (true, true);
                table.truncate(table.len());
                json.for_each_element(|json| read_object(json, table, depth + 1).map(drop))?;
            }
            "coordinates" | "geometries" if !is_feature => break,
            name => json.read_value(|value| table.set_foreign_member(name, value))?,
        }
        has_more = json.advance_to_next_member()?;
    }
    if has_more {
        *json = start;
        table.truncate(table.len());
        read_geometry(json, table, depth + 1)?;
        return table.geometries.end_feature().map(|()| RootType::Geometry);
    } else if is_collection {
        if !has_features {
            return Err(missing_features_error());
        }
        let mut members = start;
        members.for_each_member(|json, name| {
            if !matches!(name, "type" | "features" | "bbox" | "crs") {
                table.record_skipped(format_args!(
                    "the member {} of inner collections",
                    quote_text(name)
                ));
            }
            json.skip()
        })?;
        table.truncate(table.len());
        table.has_inner_collections = true;
        return Ok(RootType::FeatureCollection);
    } else if !is_feature {
        *json = start;
        return Err(VectorError::malformed("not GeoJSON: the object has no \"type\""));
    }
    if let Some(bbox) = bbox {
        let has_vertices = table.geometries.coordinates.len() > first_vertex;
        bbox.finish(has_vertices, |value| table.set_foreign_member(BBOX, value))?;
    }
    table.geometries.end_feature().map(|()| RootType::Feature)
}

pub(super) fn missing_features_error() -> VectorError {
    VectorError::malformed("a FeatureCollection has no \"features\"")
}

/// Reads an object's members as the properties of `feature`.
#[inline]
pub(crate) fn read_properties(
    json: &mut JsonCursor<'_>,
    feature: usize,
    properties: &mut Properties,
) -> Result<()> {
    // PHP writes an empty object as an empty array.
    if json.peek() != b'{' && (json.eat_literal("null") || json.eat_literal("[]")) {
        return Ok(());
    }
    json.for_each_member(|json, name| {
        json.read_value(|value| properties.get_or_insert_column(name)?.set(feature, value))
    })
}

/// Reads a `crs` member and records the reference system in `table`.
pub(super) fn read_crs_into(json: &mut JsonCursor<'_>, table: &mut FeatureTable) -> Result<()> {
    read_crs(json)?.into_iter().for_each(|system| table.record_feature_crs(system));
    Ok(())
}

/// Reads the `crs` member of the 2008 specification.
pub(crate) fn read_crs(json: &mut JsonCursor<'_>) -> Result<Option<String>> {
    let member = json.read_value(|value| Ok(value.to_json()))?;
    let candidates = [
        &member["properties"]["name"],
        &member["properties"]["code"],
        &member["properties"]["href"],
        &member,
    ];
    Ok(candidates
        .into_iter()
        .find(|name| !name.is_null())
        .map(|name| name.as_str().map_or_else(|| name.to_string(), str::to_owned)))
}

fn read_geometry(json: &mut JsonCursor<'_>, table: &mut FeatureTable, depth: usize) -> Result<()> {
    limits::check_nesting(depth)?;
    if json.eat_literal("null") {
        return Ok(());
    }
    let first = table.geometries.kinds.len();
    let (mut kind, mut deferred, mut is_read) = (None, None, false);
    let (first_vertex, mut bbox, mut other_members) =
        (table.geometries.coordinates.len(), None, Vec::new());
    json.for_each_member(|json, name| match name {
        "type" if kind.is_none() => {
            kind = Some(GeometryKind::from_type(&json.read_string()?)?);
            Ok(())
        }
        "coordinates" | "geometries" if is_read || deferred.is_some() => {
            Err(VectorError::malformed("a geometry has two lists of coordinates"))
        }
        "coordinates" => match kind {
            Some(kind) => {
                is_read = true;
                read_coordinates(json, kind, table)
            }
            None => {
                deferred = Some((*json, skip_coordinates(json)?));
                Ok(())
            }
        },
        "geometries" if kind.is_none_or(|kind| kind == GeometryKind::Collection) => {
            (kind, is_read) = (Some(GeometryKind::Collection), true);
            json.for_each_element(|json| read_geometry(json, table, depth + 1))
        }
        "type" => json.skip(),
        BBOX => PendingBbox::read(json).map(|pending| bbox = Some(pending)),
        name => {
            other_members.push((name.to_owned(), *json));
            if name == CRS { read_crs_into(json, table) } else { json.skip() }
        }
    })?;
    let kind = kind.ok_or_else(|| VectorError::malformed("a geometry has no \"type\""))?;
    if let Some((start, end)) = deferred {
        let after = std::mem::replace(json, start);
        read_coordinates(json, kind, table)?;
        if json.offset != end {
            return Err(json.syntax_error("',' or '}'"));
        }
        *json = after;
    } else if !is_read {
        let member = if kind == GeometryKind::Collection { "geometries" } else { "coordinates" };
        return Err(VectorError::malformed(format_args!("a {} has no \"{member}\"", kind.name())));
    }
    // A collection's index follows those of its members, so it is known only now.
    let index = table.geometries.kinds.len();
    let members = &mut table.geometry_foreign_members;
    for (name, mut start) in other_members {
        start.read_value(|value| members.get_or_insert_column(&name)?.set(index, value))?;
    }
    if let Some(bbox) = bbox {
        let has_vertices = table.geometries.coordinates.len() > first_vertex;
        bbox.finish(has_vertices, |value| members.get_or_insert_column(BBOX)?.set(index, value))?;
    }
    match kind {
        GeometryKind::Collection => table.geometries.end_collection(first),
        kind => table.geometries.end_geometry(kind),
    }
    Ok(())
}

/// Skips a `coordinates` value that precedes `type`, and returns its end offset. The value contains
/// no strings or objects, so it ends before the next `"` or `}`.
fn skip_coordinates(json: &mut JsonCursor<'_>) -> Result<usize> {
    let rest = &json.text[json.offset..];
    let before = rest[..memchr::memchr2(b'"', b'}', rest).ok_or_else(VectorError::truncated)?]
        .trim_ascii_end();
    let before = before.trim_suffix(b",").trim_ascii_end();
    if before.ends_with(b"]") {
        json.offset += before.len()
    } else {
        json.skip()?
    }
    Ok(json.offset)
}

/// Reads the `coordinates` of a geometry of type `kind` into `table`.
pub(crate) fn read_coordinates(
    json: &mut JsonCursor<'_>,
    kind: GeometryKind,
    table: &mut FeatureTable,
) -> Result<()> {
    let mut lookahead = *json;
    if lookahead.eat_literal("null") || lookahead.eat(b'[') && lookahead.eat(b']') {
        *json = lookahead;
        return Ok(());
    }
    let mut read_part = |json: &mut JsonCursor<'_>| {
        match kind.to_single() {
            GeometryKind::Point => {
                let (position, height) = json.read_position(&mut table.measure_count)?;
                table.geometries.push(position, height);
                table.geometries.end_ring();
            }
            GeometryKind::LineString => read_ring(json, table)?,
            GeometryKind::Polygon => json.for_each_element(|json| read_ring(json, table))?,
            _ => {
                return Err(VectorError::malformed(
                    "a GeometryCollection has \"geometries\", not \"coordinates\"",
                ));
            }
        }
        table.geometries.end_part();
        Ok(())
    };
    if kind == kind.to_single() { read_part(json) } else { json.for_each_element(read_part) }
}

fn read_ring(json: &mut JsonCursor<'_>, table: &mut FeatureTable) -> Result<()> {
    // A copy of the cursor can stay in registers.
    let mut cursor = *json;
    let result = cursor.for_each_element(|json| {
        let (position, height) = json.read_position(&mut table.measure_count)?;
        table.geometries.push(position, height);
        Ok(())
    });
    json.offset = cursor.offset;
    table.geometries.end_ring();
    result
}
