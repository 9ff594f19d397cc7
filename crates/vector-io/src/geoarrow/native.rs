//! Bulk decoding of GeoArrow's native encodings: nested lists of coordinates of one geometry type.

use std::{ops::Range, sync::Arc};

use super::{
    array::{Array, corrupt_column_error},
    schema::{LogicalType, Type},
};
use crate::{Geometries, GeometryKind, bytes, error::Result, geometry::Coordinates};

const DOUBLE: Type = Type::Fixed { width: 8, logical_type: LogicalType::Float };

/// Decodes one feature per row of `column`. The result may share its coordinates with `file`.
pub(super) fn read(
    column: &Array<'_>,
    kind: GeometryKind,
    file: &Arc<Vec<u8>>,
    measure_count: &mut usize,
) -> Result<Geometries> {
    // Whether the file stores each level (parts, rings, vertices) as a list or as a single element.
    let is_list = [
        kind != kind.to_single(),
        kind.to_single() == GeometryKind::Polygon,
        kind.to_single() != GeometryKind::Point,
    ];
    let (mut array, mut range) = (column, 0..column.length);
    let mut lists = Vec::new();
    for is_list in is_list {
        let count = range.len();
        let offsets = match array.kind {
            _ if !is_list => None,
            Type::List { .. } => Some(&array.offsets[range.start..=range.end]),
            _ => return Err(corrupt_column_error(column.field)),
        };
        if let Some(offsets) = offsets {
            (array, range) = (&array.children[0], offsets[0] as usize..offsets[count] as usize);
        }
        lists.push((count, offsets));
    }
    let mut out = Geometries::default();
    read_vertices(array, range, file, &mut out, measure_count)
        .ok_or_else(|| corrupt_column_error(column.field))?;
    [out.geometries, out.parts, out.rings] = [0, 1, 2].map(|level| match lists[level] {
        (_, Some(offsets)) => offsets.iter().map(|offset| offset - offsets[0]).collect(),
        (count, None) => (0..=count as u32).collect(),
    });
    out.features = (0..=column.length as u32).collect();
    out.kinds = vec![kind; column.length];
    let is_empty = |row: usize| match kind {
        GeometryKind::Point => out.coordinates[row][0].is_nan(),
        GeometryKind::LineString => out.rings[row] == out.rings[row + 1],
        GeometryKind::Polygon => out.parts[row] == out.parts[row + 1],
        _ => false,
    };
    if column.validity.is_empty() && !(0..column.length).any(is_empty) {
        return Ok(out);
    }
    // Null and empty rows occupy slots in the file, but not in `Geometries`.
    let mut compacted = Geometries::default();
    for row in 0..column.length {
        match out.get(row).filter(|_| column.is_valid(row)) {
            Some(_) if is_empty(row) => compacted.end_geometry(kind),
            Some(geometry) => compacted.push_copy(geometry),
            None => {}
        }
        compacted.end_feature()?;
    }
    Ok(compacted)
}

/// Reads the vertices in `range` into `out`. Returns `None` if `array` is not a coordinate array.
fn read_vertices(
    array: &Array<'_>,
    range: Range<usize>,
    file: &Arc<Vec<u8>>,
    out: &mut Geometries,
    measure_count: &mut usize,
) -> Option<()> {
    array.children.iter().all(|child| child.kind == DOUBLE).then_some(())?;
    let (width, has_height) = match array.kind {
        Type::FixedList(width @ 2..=4) => {
            (width, width > 2 && array.children[0].field.name != "xym")
        }
        Type::Struct if (2..=4).contains(&array.children.len()) => (
            array.children.len(),
            array.children.get(2).is_some_and(|third| third.field.name != "m"),
        ),
        _ => return None,
    };
    *measure_count += if width > 2 + usize::from(has_height) { range.len() } else { 0 };
    if array.kind == Type::FixedList(2) {
        let pairs = &array.children[0].data[range.start * 16..range.end * 16];
        let start = pairs.as_ptr().addr().wrapping_sub(file.as_ptr().addr());
        match Coordinates::from_shared_bytes(file, start..start.saturating_add(pairs.len())) {
            Some(shared) => out.coordinates = shared,
            None => out
                .coordinates
                .to_mut()
                .extend(pairs.as_chunks().0.iter().map(bytes::decode_position)),
        }
        return Some(());
    }
    let axis = |axis: usize| {
        let (child, first, stride) =
            if array.kind == Type::Struct { (axis, 0, 1) } else { (0, axis, width) };
        let numbers = array.children[child].data.as_chunks::<8>().0;
        range.clone().map(move |vertex| f64::from_le_bytes(numbers[first + vertex * stride]))
    };
    out.coordinates.to_mut().extend(axis(0).zip(axis(1)).map(<[f64; 2]>::from));
    out.heights = if has_height { axis(2).collect() } else { Vec::new() };
    Some(())
}
