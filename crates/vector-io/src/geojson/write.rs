//! Writes GeoJSON, with one feature per line.

use std::{io::Write, ops::Range};

use rayon::prelude::*;

use super::{
    RESERVED, RootType,
    bbox::{BBOX, BboxLayout, Extent},
    members::{self, CRS},
};
use crate::{
    Dataset, Geometry, GeometryKind, Properties, Value,
    error::{Result, VectorError},
    message::{format_count, format_list},
    save::Output,
};

/// The number of features that one thread serializes per task.
const BATCH_SIZE: usize = 256;

pub(crate) fn write(
    output: &Output<'_>,
    out: &mut dyn Write,
    warnings: &mut Vec<String>,
) -> Result<()> {
    match encode_single_object(output)? {
        Some(text) => out.write_all(&text)?,
        None => write_collection(output, out)?,
    }
    out.write_all(b"\n")?;
    let dataset = output.dataset;
    let is_forbidden = |name: &&str| !output.preserve_geometry && RESERVED.contains(name);
    let forbidden = Vec::from_iter(members::list_foreign_names(dataset).filter(is_forbidden));
    if !forbidden.is_empty() {
        warnings.push(dataset.format_notice(format_args!(
            "left out {} where RFC 7946 forbids it; --as-given keeps it",
            format_list(forbidden)
        )));
    }
    let invalid_id_count = dataset.table.ids.iter().filter(|(_, id)| !is_valid_id(*id)).count();
    if invalid_id_count > 0 {
        warnings.push(dataset.format_notice(format_args!(
            "wrote {} as text, since RFC 7946 allows only text and numbers",
            format_count(invalid_id_count, "id")
        )));
    }
    let columns = output.properties.columns().iter().chain(members::list_columns(dataset));
    warnings.extend(dataset.warn_of_non_finite(columns));
    Ok(())
}

/// Returns whether every id, property and foreign member of `dataset` is written unchanged.
pub(crate) fn is_lossless(dataset: &Dataset) -> bool {
    let columns = dataset.properties().columns().iter().chain(members::list_columns(dataset));
    dataset.warn_of_non_finite(columns).is_none()
        && dataset.table.ids.iter().all(|(_, id)| is_valid_id(id))
}

/// Returns whether `id` is written unchanged: RFC 7946 allows only text and numbers.
fn is_valid_id(id: Value<'_>) -> bool {
    id == Value::Null || id.as_text().is_some() || id.to_number().is_some()
}

/// Encodes the dataset as one feature or one geometry, if that is its root type and holds all of it.
fn encode_single_object(output: &Output<'_>) -> Result<Option<Vec<u8>>> {
    let dataset = output.dataset;
    if dataset.written_root_type == RootType::FeatureCollection || dataset.len() != 1 {
        return Ok(None);
    }
    let is_bare = dataset.written_root_type == RootType::Geometry
        && output.properties.iter_feature(0).next().is_none();
    let mut text = Vec::new();
    match output.geometries.get(0).filter(|_| is_bare) {
        Some(root) => write_geometry(&mut text, output, 0, root)?,
        None => write_feature(&mut text, output, 0)?,
    }
    Ok(Some(text))
}

fn write_collection(output: &Output<'_>, out: &mut dyn Write) -> Result<()> {
    let dataset = output.dataset;
    let mut header = br#"{"type":"FeatureCollection","#.to_vec();
    let roots = (0..dataset.len()).filter_map(|index| Some((index, output.geometries.get(index)?)));
    write_other_members(&mut header, output, &dataset.foreign_members, 0, roots)?;
    out.write_all(&header)?;
    out.write_all(br#""features":["#)?;
    let starts: Vec<_> = (0..dataset.len()).step_by(BATCH_SIZE).collect();
    for batch_starts in starts.chunks(16 * rayon::current_num_threads()) {
        let encode_batch = |&first: &usize| {
            let mut text = Vec::new();
            for index in first..dataset.len().min(first + BATCH_SIZE) {
                text.extend_from_slice(if index == 0 { b"\n" } else { b",\n" });
                write_feature(&mut text, output, index)?;
            }
            Ok(text)
        };
        batch_starts
            .par_iter()
            .map(encode_batch)
            .collect::<Result<Vec<_>>>()?
            .iter()
            .try_for_each(|text| out.write_all(text))?;
    }
    Ok(out.write_all(b"\n]}")?)
}

/// Writes the `members` of the object at `index`, each followed by a comma. Its `bbox` is computed
/// from `geometries`, which pairs each geometry with its feature.
fn write_other_members<'a>(
    text: &mut Vec<u8>,
    output: &Output<'_>,
    members: &Properties,
    index: usize,
    mut geometries: impl Iterator<Item = (usize, Geometry<'a>)>,
) -> Result<()> {
    for (name, value) in members.iter_exact(index) {
        let is_standard =
            !RESERVED.contains(&name) && name != CRS && (name, value) != ("id", Value::Null);
        if !is_standard && !output.preserve_geometry || (name, value) == NULL_PROPERTIES {
            continue;
        }
        let layout = (name == BBOX).then(|| BboxLayout::from_stored(value)).flatten();
        let bbox = layout.and_then(|layout| {
            let mut extent = Extent::new();
            geometries
                .by_ref()
                .for_each(|(feature, geometry)| extent.add(geometry, feature, &output.shapes));
            extent.into_bbox(layout)
        });
        match bbox {
            Some(numbers) => write_member(
                text,
                name,
                Value::Json(&serde_json::Value::from(numbers).to_string()),
            )?,
            // The object no longer has vertices.
            None if layout.is_some() && matches!(value, Value::Integer(_)) => continue,
            None => write_member(text, name, value)?,
        }
        text.push(b',');
    }
    Ok(())
}

/// The stored member that marks a feature whose `properties` were null instead of empty.
const NULL_PROPERTIES: (&str, Value<'_>) = ("properties", Value::Null);

fn write_feature(text: &mut Vec<u8>, output: &Output<'_>, index: usize) -> Result<()> {
    let table = &output.dataset.table;
    text.extend_from_slice(br#"{"type":"Feature","#);
    if let Some(id) = table.ids.get_exact(index).filter(|id| *id != Value::Null) {
        let label = (!is_valid_id(id)).then(|| id.to_label());
        write_member(text, "id", label.as_deref().map_or(id, Value::Text))?;
        text.push(b',');
    }
    let root = output.geometries.get(index);
    write_other_members(
        text,
        output,
        &table.foreign_members,
        index,
        root.map(|root| (index, root)).into_iter(),
    )?;
    text.extend_from_slice(br#""properties":"#);
    let mut properties = output.properties.iter_exact(index).peekable();
    if properties.peek().is_none()
        && table.foreign_members.iter_feature(index).any(|member| member == NULL_PROPERTIES)
    {
        text.extend_from_slice(b"null");
    } else {
        write_list(text, *b"{}", properties, |text, (name, value)| {
            write_member(text, name, value)
        })?;
    }
    text.extend_from_slice(br#","geometry":"#);
    match root {
        Some(root) => write_geometry(text, output, index, root)?,
        None => text.extend_from_slice(b"null"),
    }
    text.push(b'}');
    Ok(())
}

fn write_member(text: &mut Vec<u8>, name: &str, value: Value<'_>) -> Result<()> {
    serde_json::to_writer(&mut *text, name).map_err(VectorError::malformed)?;
    text.push(b':');
    value.write_json(text)
}

fn write_list<T>(
    text: &mut Vec<u8>,
    brackets: [u8; 2],
    items: impl IntoIterator<Item = T>,
    mut write_item: impl FnMut(&mut Vec<u8>, T) -> Result<()>,
) -> Result<()> {
    text.push(brackets[0]);
    for (index, item) in items.into_iter().enumerate() {
        if index > 0 {
            text.push(b',');
        }
        write_item(text, item)?;
    }
    text.push(brackets[1]);
    Ok(())
}

fn write_geometry(
    text: &mut Vec<u8>,
    output: &Output<'_>,
    feature: usize,
    root: Geometry<'_>,
) -> Result<()> {
    let kind = root.kind();
    let member = if kind == GeometryKind::Collection { "geometries" } else { "coordinates" };
    write!(text, r#"{{"type":"{}","#, kind.name())?;
    // Normalization preserves the index of every geometry.
    let members = &output.dataset.table.geometry_foreign_members;
    write_other_members(text, output, members, root.index, std::iter::once((feature, root)))?;
    write!(text, r#""{member}":"#)?;
    let write_position = |text: &mut Vec<u8>, vertex: usize| {
        let numbers = root.table.coordinates[vertex].into_iter().chain(root.table.height(vertex));
        write_list(text, *b"[]", numbers, |text, number| {
            serde_json::to_writer(text, &number).map_err(VectorError::malformed)
        })
    };
    let write_part = |text: &mut Vec<u8>, rings: &mut dyn Iterator<Item = Range<usize>>| match kind
        .to_single()
    {
        GeometryKind::Point => rings.flatten().try_for_each(|vertex| write_position(text, vertex)),
        GeometryKind::LineString => write_list(text, *b"[]", rings.flatten(), write_position),
        _ => write_list(text, *b"[]", rings, |text, ring| {
            write_list(text, *b"[]", ring, write_position)
        }),
    };
    match root.parts().next() {
        _ if kind == GeometryKind::Collection => {
            write_list(text, *b"[]", root.members(), |text, member| {
                write_geometry(text, output, feature, member)
            })?
        }
        Some(mut rings) if kind == kind.to_single() => write_part(text, &mut rings)?,
        _ => {
            write_list(text, *b"[]", root.parts(), |text, mut rings| write_part(text, &mut rings))?
        }
    }
    text.push(b'}');
    Ok(())
}
