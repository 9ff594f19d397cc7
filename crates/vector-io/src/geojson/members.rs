//! The members of GeoJSON objects other than their type, id, properties and content.
//!
//! These are foreign members, `bbox`, the 2008 `crs`, and a feature's `id` or `properties` if null.

use super::bbox::{self, BBOX};
use crate::{Column, Dataset, Properties, Value, error::Result};

/// The name of the 2008 specification's reference system member.
pub(super) const CRS: &str = "crs";

/// Names that define a type of object, which RFC 7946 (section 7.1) forbids as foreign members.
pub(crate) const RESERVED: [&str; 5] =
    ["features", "geometry", "geometries", "coordinates", "properties"];

/// Returns whether a stored member is foreign, as opposed to one that only describes the object.
pub(super) fn is_foreign(name: &str, value: Value<'_>) -> bool {
    match name {
        BBOX | CRS => false,
        "id" | "properties" => value != Value::Null,
        _ => true,
    }
}

/// Iterates over the names of the foreign members of the collection, its features and geometries.
pub(crate) fn list_foreign_names(dataset: &Dataset) -> impl Iterator<Item = &str> {
    let has_foreign_value =
        |column: &&Column| column.iter().any(|(_, value)| is_foreign(column.name(), value));
    list_columns(dataset).filter(has_foreign_value).map(Column::name)
}

/// Iterates over the stored members of the collection, its features and its geometries.
pub(super) fn list_columns(dataset: &Dataset) -> impl Iterator<Item = &Column> {
    [
        &dataset.foreign_members,
        &dataset.table.foreign_members,
        &dataset.table.geometry_foreign_members,
    ]
    .into_iter()
    .flat_map(Properties::columns)
}

/// Removes `crs` and the `bbox` numbers from `members`, since reprojection invalidates them.
pub(crate) fn discard_source_coordinates(members: &mut Properties) -> Result<()> {
    members.map_column(CRS, |_, _| None)?;
    discard_bbox_numbers(members)
}

/// Keeps only the layout of each `bbox` in `members`, so that its numbers are never written again.
pub(super) fn discard_bbox_numbers(members: &mut Properties) -> Result<()> {
    members.map_column(BBOX, |_, value| Some(bbox::discard_numbers(value)))
}
