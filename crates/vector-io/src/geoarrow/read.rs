//! Reads an Arrow table as features.

use std::sync::Arc;

use serde_json::Value as Json;
use shape_tess::PathType;

use super::{
    EXTENSION_METADATA, EXTENSION_NAME, ROLE,
    array::{BatchReader, DecodedSize},
    geometry, message,
    messages::{self, Message},
    metadata, projjson,
    schema::{Field, Type},
    value::ValueDecoder,
};
use crate::{
    Column, Value,
    error::{ErrorKind, Result, VectorError},
    flatbuffer::SizeLimit,
    message::format_list,
    properties::deduplicate_names,
    read_context::ReadContext,
    shape_properties::PATH,
    table::FeatureTable,
};

pub(crate) fn read(bytes: Vec<u8>, context: &mut ReadContext<'_>) -> Result<()> {
    let file = Arc::new(bytes);
    let mut size_limit = SizeLimit(file.len());
    let (schema, messages) = messages::read_messages(&file, &mut size_limit)?;
    let schema = Field::from_schema(schema, &mut size_limit)?;
    let geometry_column = GeometryColumn::find(&schema)?;
    let names = deduplicate_names(schema.children.iter().map(|field| field.name.to_owned()));
    let mut table = FeatureTable {
        layer_crs: projjson::system(&geometry_column.metadata["crs"]),
        ..FeatureTable::default()
    };
    for (index, (field, name)) in schema.children.iter().zip(&names).enumerate() {
        if index != geometry_column.index {
            select_column(field, name, &mut table)?.declared_tag = field.get_property_tag();
        }
    }
    let (mut decoder, mut decoded_size) = (ValueDecoder::default(), DecodedSize::default());
    let dictionary_error = || VectorError::malformed("a dictionary belongs to no column");
    for Message { kind, header, body } in messages {
        if kind == message::DICTIONARY {
            let id = header.read_unsigned::<8>(0, 0)?;
            let mut batch = BatchReader::new(
                header.read_table(1)?.ok_or_else(dictionary_error)?,
                body,
                &mut decoded_size,
            )?;
            let arrays = decoder.dictionaries.entry(id).or_default();
            if header.read_unsigned::<1>(2, 0)? == 0 {
                arrays.clear();
            }
            arrays.push(batch.read_column(
                schema.find_dictionary_field(id).ok_or_else(dictionary_error)?,
                true,
            )?);
        } else if kind == message::BATCH {
            let mut batch = BatchReader::new(header, body, &mut decoded_size)?;
            let arrays = schema
                .children
                .iter()
                .map(|field| batch.read_column(field, false))
                .collect::<Result<Vec<_>>>()?;
            let first_feature = table.len();
            geometry::append(
                &arrays[geometry_column.index],
                &geometry_column.encoding,
                &file,
                &mut table,
                &mut decoded_size,
            )?;
            for (_, (array, name)) in arrays
                .iter()
                .zip(&names)
                .enumerate()
                .filter(|(index, _)| *index != geometry_column.index)
            {
                let column = select_column(array.field, name, &mut table)?;
                decoder.append(array, column, first_feature, &mut decoded_size)?;
            }
        }
    }
    metadata::record_unwritten_schema(&schema, geometry_column.index, &mut context.dataset);
    if geometry_column.metadata["crs_type"] == "srid" {
        context.add_notice(
            "gives its reference system as a database's own number, which was taken for EPSG's",
        );
    }
    if let Some(edges) =
        geometry_column.metadata["edges"].as_str().filter(|edges| *edges != "planar")
    {
        set_paths(edges, &mut table, context)?;
    }
    context.add_default_layer(table)
}

/// Returns the column of `table` that receives the values of `field`: the ids, or the property `name`.
fn select_column<'a>(
    field: &Field<'_>,
    name: &str,
    table: &'a mut FeatureTable,
) -> Result<&'a mut Column> {
    if field.metadata(ROLE) == Some("id") {
        Ok(&mut table.ids)
    } else {
        table.properties.get_or_insert_column(name)
    }
}

fn set_paths(edges: &str, table: &mut FeatureTable, context: &mut ReadContext<'_>) -> Result<()> {
    if table.properties.column(PATH).is_some() {
        context.add_notice(format_args!(
            "its property \"{PATH}\" was used in place of its {edges} edges"
        ));
        return Ok(());
    }
    // All other `edges` values name geodesic algorithms.
    let path = if edges == "spherical" { PathType::GreatCircle } else { PathType::Geodesic };
    let column = table.properties.get_or_insert_column(PATH)?;
    (0..table.geometries.len())
        .try_for_each(|feature| column.set(feature, Value::Text(path.name())))
}

struct GeometryColumn {
    index: usize,
    /// The encoding name in lowercase, without the `geoarrow.` prefix.
    encoding: String,
    metadata: Json,
}

impl GeometryColumn {
    /// Finds the geometry column by GeoPandas's `geo` metadata, then by extension type, then by
    /// name.
    fn find(schema: &Field<'_>) -> Result<Self> {
        let parse = |text: Option<&str>| {
            text.and_then(|text| serde_json::from_str::<Json>(text).ok()).unwrap_or_default()
        };
        let geo = parse(schema.metadata("geo"));
        let columns = || schema.children.iter().enumerate();
        let primary = columns().find(|(_, field)| geo["primary_column"] == field.name).and_then(
            |(index, field)| {
                let metadata = geo["columns"][field.name].clone();
                Some(Self {
                    index,
                    encoding: metadata["encoding"].as_str()?.to_ascii_lowercase(),
                    metadata,
                })
            },
        );
        let find_by_extension = || {
            columns().find_map(|(index, field)| {
                let (_, encoding) = field
                    .metadata(EXTENSION_NAME)?
                    .split_once('.')
                    .filter(|(family, _)| matches!(*family, "geoarrow" | "ogc"))?;
                (encoding != "box").then(|| Self {
                    index,
                    encoding: encoding.to_owned(),
                    metadata: parse(field.metadata(EXTENSION_METADATA)),
                })
            })
        };
        let find_by_name = || {
            columns()
                .filter(|(_, field)| matches!(field.name, "geometry" | "geom" | "wkb_geometry"))
                .find_map(|(index, field)| match field.kind {
                    Type::Bytes { is_text, .. } | Type::Views { is_text } => Some(Self {
                        index,
                        encoding: if is_text { "wkt" } else { "wkb" }.into(),
                        metadata: Json::Null,
                    }),
                    _ => None,
                })
        };
        primary.or_else(find_by_extension).or_else(find_by_name).ok_or_else(|| {
            let names = format_list(columns().map(|(_, field)| field.name));
            let cause = format!("an Arrow file, but none of its columns is geometry: {names}");
            VectorError::new(ErrorKind::UnknownFormat, cause)
        })
    }
}
