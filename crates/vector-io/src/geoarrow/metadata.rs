//! Builds the schema metadata for output, and detects input metadata that the writer would omit.

use serde_json::json;

use super::{
    EXTENSION_METADATA, EXTENSION_NAME, JSON_EXTENSION, ROLE, projjson,
    schema::{Field, Type},
};
use crate::{Dataset, message::quote_text, properties::deduplicate_names};

/// Schema metadata that only describes the layout of the columns.
const LAYOUT_KEYS: [&str; 3] = ["geo", "pandas", "ARROW:schema"];

/// Returns the field metadata of a geometry column in `encoding`, such as `WKB` or `polygon`.
pub(super) fn describe_geometry_field(encoding: &str) -> Vec<(&'static str, String)> {
    vec![
        (EXTENSION_NAME, format!("geoarrow.{}", encoding.to_ascii_lowercase())),
        (EXTENSION_METADATA, json!({"crs": projjson::crs84(), "crs_type": "projjson"}).to_string()),
    ]
}

/// Returns the `geo` schema metadata for the geometry column `name` in `encoding`.
pub(super) fn describe_schema(name: &str, encoding: &str) -> String {
    // With no `crs`, this metadata means longitude and latitude on WGS 84.
    let column = json!({"encoding": encoding, "geometry_types": []});
    json!({"version": "1.1.0", "primary_column": name, "columns": {name: column}}).to_string()
}

/// Records in `dataset` the column types and metadata of `schema` that writing would not reproduce.
pub(super) fn record_unwritten_schema(
    schema: &Field<'_>,
    geometry_index: usize,
    dataset: &mut Dataset,
) {
    let mut omitted_keys = Vec::from_iter(
        schema.metadata.iter().map(|entry| entry.0).filter(|key| !LAYOUT_KEYS.contains(key)),
    );
    for (index, field) in schema.children.iter().enumerate() {
        let is_geometry = index == geometry_index;
        if !is_geometry && !field.is_written_type() {
            dataset.retyped_columns.push(field.name.to_owned());
        }
        let has_written_extension =
            is_geometry || field.metadata(EXTENSION_NAME) == Some(JSON_EXTENSION);
        let is_written = |key: &str| {
            key == ROLE
                || has_written_extension && matches!(key, EXTENSION_NAME | EXTENSION_METADATA)
        };
        omitted_keys
            .extend(field.metadata.iter().map(|entry| entry.0).filter(|key| !is_written(key)));
    }
    for key in omitted_keys {
        dataset.omitted_metadata.add(format_args!("Arrow metadata {}", quote_text(key)));
    }
    dataset.is_rewrite_lossy |= !has_written_layout(schema, geometry_index);
}

/// Returns whether the column names, the geometry column and the schema metadata are the writer's.
fn has_written_layout(schema: &Field<'_>, geometry_index: usize) -> bool {
    let geometry = &schema.children[geometry_index];
    let encoding = match geometry.metadata(EXTENSION_NAME).unwrap_or_default() {
        "geoarrow.wkb" if geometry.kind == (Type::Bytes { width: 4, is_text: false }) => "WKB",
        name => name.trim_prefix("geoarrow."),
    };
    // The writer puts the properties first, then any ids, then the geometry.
    let (ids, properties): (Vec<_>, Vec<_>) =
        schema.children[..geometry_index].iter().partition(|field| field.metadata(ROLE).is_some());
    let written_names = properties.iter().map(|field| field.name);
    let written_names = written_names.chain(ids.first().map(|_| "id")).chain(["geometry"]);
    let field_metadata = describe_geometry_field(encoding);
    schema
        .children
        .iter()
        .map(|field| field.name)
        .eq(deduplicate_names(written_names.map(str::to_owned)))
        && schema.metadata == [("geo", &*describe_schema(geometry.name, encoding))]
        && field_metadata.iter().all(|(key, value)| geometry.metadata(key) == Some(value))
}
