//! Decodes the geometry of one `.shp` record.

use std::ops::Range;

use super::rings;
use crate::{
    Geometries, GeometryKind,
    bytes::{self, ByteCursor},
    error::{Result, VectorError},
    table::FeatureTable,
};

/// Measures below this value mean "no data".
const NO_MEASURE: f64 = -1e38;

/// Adds the geometry of `record` to the current feature of `table`.
pub(super) fn read(mut record: ByteCursor<'_>, table: &mut FeatureTable) -> Result<()> {
    let code = record.read_count()?;
    let (kind, has_parts) = match code {
        0 => return Ok(()),
        1 | 11 | 21 => (GeometryKind::Point, false),
        8 | 18 | 28 => (GeometryKind::MultiPoint, false),
        3 | 13 | 23 => (GeometryKind::LineString, true),
        5 | 15 | 25 | 31 => (GeometryKind::Polygon, true),
        _ => return Err(VectorError::malformed(format_args!("{code} is not a type of shape"))),
    };
    let is_point = kind == GeometryKind::Point;
    record.take(if is_point { 0 } else { 32 })?;
    let parts = if has_parts { record.read_count()? } else { 0 };
    let vertex_count = if is_point { 1 } else { record.read_count()? };
    let starts =
        record.read_arrays::<4>(parts)?.iter().map(|start| u32::from_le_bytes(*start) as usize);
    let patch_types = record.read_arrays::<4>(if code == 31 { parts } else { 0 })?;
    let positions: Vec<_> =
        record.read_arrays(vertex_count)?.iter().map(bytes::decode_position).collect();
    let mut read_values = || {
        record
            .take(if is_point { 0 } else { 16 })
            .and_then(|_| record.read_arrays::<8>(vertex_count))
    };
    let heights = if code / 10 % 2 == 1 { read_values()? } else { &[] };
    if code > 10
        && let Ok(measures) = read_values()
    {
        table.measure_count += measures
            .iter()
            .map(|measure| f64::from_le_bytes(*measure))
            .filter(|&measure| measure > NO_MEASURE && measure != 0.0)
            .count();
    }
    let parts: Vec<Range<usize>> = starts
        .clone()
        .zip(starts.skip(1).chain([vertex_count]))
        .map(|(start, end)| start..end)
        .collect();
    if has_parts
        && (parts.iter().any(|part| part.start > part.end)
            || parts.first().map_or(vertex_count, |part| part.start) != 0)
    {
        return Err(VectorError::malformed(
            "a shape's parts do not run in order through its points",
        ));
    }
    let out = &mut table.geometries;
    let push_ring = |out: &mut Geometries, vertices: &mut dyn Iterator<Item = usize>| {
        vertices.for_each(|vertex| {
            out.push(
                positions[vertex],
                heights.get(vertex).map(|height| f64::from_le_bytes(*height)),
            )
        });
        out.end_ring();
    };
    match kind {
        GeometryKind::Polygon if code == 31 => push_multipatch(&parts, patch_types, out, push_ring),
        GeometryKind::Polygon => {
            for polygon in
                rings::group_into_polygons(&positions, &parts).chunk_by(|a, b| a.outer == b.outer)
            {
                polygon.iter().for_each(|member| push_ring(out, &mut parts[member.ring].clone()));
                out.end_part();
            }
        }
        _ => {
            let points =
                (0..if has_parts { 0 } else { vertex_count }).map(|vertex| vertex..vertex + 1);
            for mut part in parts.into_iter().chain(points) {
                push_ring(out, &mut part);
                out.end_part();
            }
        }
    }
    out.end_geometry(if has_parts { kind.for_part_count(out.count_open_parts()) } else { kind });
    Ok(())
}

/// Converts a multipatch: triangle strips and fans to triangles, and rings to polygons.
fn push_multipatch(
    parts: &[Range<usize>],
    types: &[[u8; 4]],
    out: &mut Geometries,
    push_ring: impl Fn(&mut Geometries, &mut dyn Iterator<Item = usize>),
) {
    const FAN: u8 = 1;
    const INNER_RING: u8 = 3;
    const FIRST_RING: u8 = 4;
    const RING: u8 = 5;
    // A `RING` is a hole only in a sequence that starts with a `FIRST_RING`.
    let mut follows_first_ring = false;
    for (index, part) in parts.iter().enumerate() {
        follows_first_ring =
            types[index][0] == FIRST_RING || follows_first_ring && types[index][0] == RING;
        if types[index][0] <= FAN {
            for last in part.start + 2..part.end {
                let first = if types[index][0] == FAN { part.start } else { last - 2 };
                push_ring(out, &mut [first, last - 1, last, first].into_iter());
                out.end_part();
            }
        } else {
            push_ring(out, &mut part.clone());
            let is_hole =
                |next: &[u8; 4]| next[0] == INNER_RING || follows_first_ring && next[0] == RING;
            if !types.get(index + 1).is_some_and(is_hole) {
                out.end_part();
            }
        }
    }
}
