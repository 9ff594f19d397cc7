//! Reads a feature's extended data, typed by the document's schemas.

use std::{borrow::Cow, collections::HashMap};

use super::{get_url_fragment, parse_flag};
use crate::{Value, error::Result, table::FeatureTable, xml::Element};

/// The declared type of each field.
type FieldTypes<'a> = HashMap<Cow<'a, str>, Cow<'a, str>>;

#[derive(Default)]
pub(super) struct Schemas<'a> {
    by_id: HashMap<Cow<'a, str>, FieldTypes<'a>>,
    /// The schemas of KML 2.0 and 2.1 that define an element derived from another, by its name.
    by_element_name: HashMap<Cow<'a, str>, FieldTypes<'a>>,
    /// The fields of all schemas, for data that references no schema of this document.
    merged: FieldTypes<'a>,
}

impl<'a> Schemas<'a> {
    pub(super) fn add(&mut self, schema: Element<'a>) {
        let declared = schema.children_named("SimpleField").filter_map(|field| {
            let [name, kind] = field.attributes(["name", "type"]);
            name.zip(kind)
        });
        let types = FieldTypes::from_iter(declared);
        self.merged.extend(types.clone());
        if let [Some(name), Some(_)] = schema.attributes(["name", "parent"]) {
            self.by_element_name.insert(name, types.clone());
        }
        self.by_id.extend(schema.attribute("id").map(|id| (id, types)));
    }

    /// Returns whether a schema defines `name` as a kind of placemark.
    pub(super) fn defines_element(&self, name: &str) -> bool {
        self.by_element_name.contains_key(name)
    }

    /// Sets each field of the `ExtendedData` or `SchemaData` element `data` as a property.
    pub(super) fn read(&self, data: Element<'_>, table: &mut FeatureTable) -> Result<()> {
        let schema =
            data.attribute("schemaUrl").and_then(|link| self.by_id.get(get_url_fragment(&link)));
        for field in data.children() {
            let name = field.attribute("name");
            match (field.name(), name) {
                ("SchemaData", _) => self.read(field, table)?,
                ("SimpleData", Some(name)) => {
                    let kind = schema.unwrap_or(&self.merged).get(&*name);
                    table.set_property_with_suffix(&name, parse_value(field.text(), kind))?;
                }
                (_, Some(name)) if field.children_named("value").nth(1).is_some() => {
                    let values = serde_json::Value::from_iter(
                        field.children_named("value").map(Element::text),
                    );
                    table.set_property_with_suffix(&name, Value::Json(&values.to_string()))?;
                }
                (_, Some(name)) => table.set_property_with_suffix(
                    &name,
                    Value::Text(field.child_text("value").unwrap_or(field.text())),
                )?,
                (_, None) => self.read_custom_field("", field, table)?,
            }
        }
        Ok(())
    }

    /// Sets the text of `field`, or of the elements in it, as properties. Their types are those of
    /// the schema that defines the placemark element `parent_name`.
    pub(super) fn read_custom_field(
        &self,
        parent_name: &str,
        field: Element<'_>,
        table: &mut FeatureTable,
    ) -> Result<()> {
        let types = self.by_element_name.get(parent_name);
        for leaf in field
            .descendants()
            .filter(|leaf| leaf.children().next().is_none() || !leaf.text().is_empty())
        {
            let kind = types.and_then(|types| types.get(leaf.name()));
            table.set_property_with_suffix(leaf.name(), parse_value(leaf.text(), kind))?;
        }
        Ok(())
    }
}

/// Parses `text` as the declared type `kind`. It stays text if it is not of that type.
fn parse_value<'a>(text: &'a str, kind: Option<&Cow<'_, str>>) -> Value<'a> {
    let value = match kind.map(|kind| &**kind) {
        Some("int" | "uint" | "short" | "ushort") => text.parse().ok().map(Value::Integer),
        Some("float" | "double") => Value::parse_decimal(text),
        Some("bool") => parse_flag(text).map(Value::Bool),
        _ => None,
    };
    value.unwrap_or(Value::Text(text))
}
