//! Writes a dataset as GeoArrow, which GeoPandas reads with `read_feather` or `from_arrow`.

use std::{borrow::Cow, io::Write};

use super::{
    ROLE, metadata, tag,
    write_ipc::{self, OutputArray},
    write_property::encode_column,
    write_wkb,
};
use crate::{
    Geometries, GeometryKind, error::Result, limits, message::format_list,
    properties::deduplicate_names, save::Output,
};

pub(crate) fn write(
    output: &Output<'_>,
    out: &mut dyn Write,
    warnings: &mut Vec<String>,
) -> Result<()> {
    let (dataset, row_count) = (output.dataset, output.dataset.len());
    let properties = output.properties.columns();
    // Every column has a slot for every row, even if it is sparse.
    limits::check_expanded(row_count as u64 * properties.len() as u64 * 4)?;
    let mut columns = properties
        .iter()
        .map(|column| encode_column(column, row_count))
        .collect::<Result<Vec<_>>>()?;
    if !dataset.table.ids.is_empty() {
        let mut ids =
            OutputArray { name: "id".into(), ..encode_column(&dataset.table.ids, row_count)? };
        ids.metadata.push((ROLE, "id".into()));
        columns.push(ids);
    }
    let foreign_names = Vec::from_iter(crate::geojson::list_foreign_names(dataset));
    if !foreign_names.is_empty() {
        warnings.push(dataset.format_notice(format_args!(
            "left out members that are not id, properties or geometry: {}",
            format_list(foreign_names)
        )));
    }
    if !dataset.retyped_columns.is_empty() {
        warnings.push(dataset.format_notice(format_args!(
            "changed the Arrow type of the columns {}",
            format_list(dataset.retyped_columns.iter().map(String::as_str))
        )));
    }
    let json_columns =
        properties.iter().zip(&columns).filter(|(_, node)| !node.metadata.is_empty());
    warnings.extend(dataset.warn_of_non_finite(json_columns.map(|(column, _)| column)));
    let (encoding, mut geometry) =
        match find_common_kind(&output.geometries, output.preserve_geometry) {
            Some(kind) => {
                (kind.name().to_ascii_lowercase(), encode_native(&output.geometries, kind))
            }
            None => ("WKB".into(), encode_wkb(&output.geometries)?),
        };
    geometry.name = "geometry".into();
    geometry.validity =
        Some((0..row_count).map(|row| output.geometries.get(row).is_some()).collect());
    geometry.metadata = metadata::describe_geometry_field(&encoding);
    columns.push(geometry);
    let names = deduplicate_names(columns.iter().map(|column| column.name.clone()));
    let geo = metadata::describe_schema(&names[names.len() - 1], &encoding);
    columns.iter_mut().zip(names).for_each(|(column, name)| column.name = name);
    write_ipc::write(&columns, &[("geo", geo)], out)
}

/// Returns the geometry type that can represent every geometry, if any. Single types are promoted
/// to multi types unless `is_exact`.
fn find_common_kind(geometries: &Geometries, is_exact: bool) -> Option<GeometryKind> {
    let first = *geometries.kinds.first()?;
    let all_match = |predicate: &dyn Fn(GeometryKind) -> bool| {
        geometries.kinds.iter().all(|&kind| kind != GeometryKind::Collection && predicate(kind))
    };
    if all_match(&|kind| kind == first) {
        return Some(first);
    }
    (!is_exact && all_match(&|kind| kind.to_multi() == first.to_multi())).then(|| first.to_multi())
}

pub(super) fn encode_little_endian<T, const N: usize>(
    values: impl IntoIterator<Item = T>,
    to_bytes: fn(T) -> [u8; N],
) -> Cow<'static, [u8]> {
    values.into_iter().map(to_bytes).collect::<Vec<_>>().into_flattened().into()
}

fn encode_native(geometries: &Geometries, kind: GeometryKind) -> OutputArray<'_> {
    let has_heights = !geometries.heights.is_empty();
    let size = 2 + usize::from(has_heights);
    let numbers = |vertex: Option<usize>| {
        let [x, y] = vertex.map_or([f64::NAN; 2], |vertex| geometries.coordinates[vertex]);
        [x, y, vertex.and_then(|vertex| geometries.height(vertex)).unwrap_or(f64::NAN)]
            .into_iter()
            .take(size)
    };
    let data = match kind {
        // A null or empty point still has a slot.
        GeometryKind::Point => encode_little_endian(
            (0..geometries.len()).flat_map(|row| numbers(geometries.vertex_range(row).next())),
            f64::to_le_bytes,
        ),
        _ if !has_heights && cfg!(target_endian = "little") => {
            bytemuck::cast_slice(&geometries.coordinates).into()
        }
        _ => encode_little_endian(
            (0..geometries.coordinates.len()).flat_map(|vertex| numbers(Some(vertex))),
            f64::to_le_bytes,
        ),
    };
    let length = data.len() / 8;
    let numbers = OutputArray {
        name: "xyz"[..size].into(),
        tag: tag::FLOAT,
        length,
        buffers: vec![data],
        ..OutputArray::default()
    };
    let mut node = OutputArray {
        tag: tag::FIXED_LIST,
        size,
        length: length / size,
        child: Some(numbers.into()),
        ..OutputArray::default()
    };
    // For each list level: its child's name, and the range of `levels` whose offsets it composes.
    let levels =
        [&geometries.features[..], &geometries.geometries, &geometries.parts, &geometries.rings];
    let lists: &[(&str, std::ops::Range<usize>)] = match kind {
        GeometryKind::LineString => &[("vertices", 0..4)],
        GeometryKind::MultiPoint => &[("points", 0..4)],
        GeometryKind::Polygon => &[("vertices", 3..4), ("rings", 0..3)],
        GeometryKind::MultiLineString => &[("vertices", 2..4), ("linestrings", 0..2)],
        GeometryKind::MultiPolygon => &[("vertices", 3..4), ("rings", 2..3), ("polygons", 0..2)],
        GeometryKind::Point | GeometryKind::Collection => &[],
    };
    for (name, range) in lists {
        let (first, rest) = (levels[range.start], &levels[range.start + 1..range.end]);
        let offsets = first
            .iter()
            .map(|&offset| rest.iter().fold(offset, |offset, level| level[offset as usize]));
        let child = Some(OutputArray { name: (*name).into(), ..node }.into());
        node = OutputArray {
            tag: tag::LIST,
            length: first.len() - 1,
            buffers: vec![encode_little_endian(offsets, u32::to_le_bytes)],
            child,
            ..OutputArray::default()
        };
    }
    node
}

fn encode_wkb(geometries: &Geometries) -> Result<OutputArray<'static>> {
    encode_variable_length(tag::BINARY, geometries.len(), |row, bytes| {
        geometries.get(row).into_iter().for_each(|geometry| write_wkb::write(geometry, bytes));
        Ok(())
    })
}

pub(super) fn encode_variable_length(
    tag: u8,
    length: usize,
    mut append: impl FnMut(usize, &mut Vec<u8>) -> Result<()>,
) -> Result<OutputArray<'static>> {
    let (mut offsets, mut bytes) = (vec![0], Vec::new());
    for row in 0..length {
        append(row, &mut bytes)?;
        limits::check_count(bytes.len(), i32::MAX as usize, "bytes in an Arrow column")?;
        offsets.push(bytes.len() as u32);
    }
    Ok(OutputArray {
        tag,
        length,
        buffers: vec![encode_little_endian(offsets, u32::to_le_bytes), bytes.into()],
        ..OutputArray::default()
    })
}
