//! Properties that hold a JSON array with one value for each vertex, such as a track's `times`.

use serde_json::value::RawValue;

use crate::{Column, Dataset, Geometries, Properties, Value, error::Result};

/// The property that holds the time of each vertex.
const TIMES: &str = "times";
/// The name that other converters of GPX and KML give to [`TIMES`].
const COORD_TIMES: &str = "coordTimes";
/// The prefix of the properties that hold other values of each vertex.
const PREFIX: &str = "point-";

/// Iterates over the columns whose names mark them as holding a value for each vertex.
pub(crate) fn list_columns(properties: &Properties) -> impl Iterator<Item = &Column> {
    let has_array_name = |column: &&Column| {
        matches!(column.name(), TIMES | COORD_TIMES) || column.name().starts_with(PREFIX)
    };
    properties.columns().iter().filter(has_array_name)
}

/// Rewrites the vertex arrays of `dataset` into `properties` so that they align with `normalized`.
///
/// `source_vertices` has, for each normalised vertex, its index in `dataset`, or `None` if it is new;
/// a new vertex gets null. An array that did not have a value for each vertex is unchanged.
pub(crate) fn realign(
    dataset: &Dataset,
    normalized: &Geometries,
    source_vertices: &[Option<u32>],
    properties: &mut Properties,
) -> Result<()> {
    let realign_array = |feature: usize, value: Value<'_>| {
        let Value::Json(text) = value else { return None };
        let old_range = dataset.geometries().vertex_range(feature);
        let sources = source_vertices[normalized.vertex_range(feature)]
            .iter()
            .map(|source| source.map(|index| index as usize));
        if sources.clone().eq(old_range.clone().map(Some)) {
            return None;
        }
        let old: Vec<&RawValue> =
            serde_json::from_str(text).ok().filter(|old: &Vec<_>| old.len() == old_range.len())?;
        let new =
            sources.map(|source| source.map_or("null", |index| old[index - old_range.start].get()));
        Some(format!("[{}]", Vec::from_iter(new).join(",")))
    };
    for old_column in list_columns(dataset.properties()) {
        let new_column = properties.get_or_insert_column(old_column.name())?;
        *new_column = old_column.clone_schema();
        for (feature, value) in old_column.iter_exact() {
            new_column.set(
                feature,
                realign_array(feature, value).as_deref().map_or(value, Value::Json),
            )?;
        }
    }
    Ok(())
}

#[cfg(any(feature = "gpx", feature = "kml"))]
pub(crate) use builder::VertexArrays;

#[cfg(any(feature = "gpx", feature = "kml"))]
mod builder {
    use serde_json::value::RawValue;

    use super::{PREFIX, TIMES};
    use crate::{Value, error::Result, message::quote_text, table::FeatureTable};

    /// The maximum number of arrays in one feature. Real files have about ten.
    const MAX_ARRAY_COUNT: usize = 64;

    /// Collects the values of the vertices of the feature being read.
    #[derive(Default)]
    pub(crate) struct VertexArrays(Vec<Array>);

    struct Array {
        name: String,
        /// Each value so far, followed by a comma.
        json: Vec<u8>,
        length: usize,
    }

    impl Array {
        /// Appends nulls until there are `length` values.
        fn pad_to(&mut self, length: usize) {
            (self.length..length).for_each(|_| self.json.extend_from_slice(b"null,"));
            self.length = self.length.max(length);
        }
    }

    impl VertexArrays {
        /// Sets the value `name` of the vertex that was last added to `table`. The value is a
        /// number if it `may_be_number` and `text` is one. A repeated name gets a numeric suffix.
        pub(crate) fn set(
            &mut self,
            name: &str,
            text: &str,
            may_be_number: bool,
            table: &mut FeatureTable,
        ) -> Result<()> {
            let vertex = table.geometries.count_open_vertices() - 1;
            let mut free_name = std::borrow::Cow::from(name);
            for suffix in 2.. {
                let array = match self.0.iter().position(|array| array.name == free_name) {
                    Some(index) => &mut self.0[index],
                    None if self.0.len() == MAX_ARRAY_COUNT => break,
                    None => self.0.push_mut(Array {
                        name: free_name.to_string(),
                        json: Vec::new(),
                        length: 0,
                    }),
                };
                if array.length > vertex {
                    free_name = format!("{name}_{suffix}").into();
                    continue;
                }
                array.pad_to(vertex);
                let is_number = may_be_number
                    && text.starts_with(|first: char| first == '-' || first.is_ascii_digit())
                    && serde_json::from_str::<&RawValue>(text).is_ok();
                if is_number { Value::Json(text) } else { Value::Text(text) }
                    .write_json(&mut array.json)?;
                array.json.push(b',');
                array.length += 1;
                return Ok(());
            }
            table.record_skipped(format_args!("the value {} of points", quote_text(name)));
            Ok(())
        }

        /// Sets each array as a property of the feature being read: `time` as `times`, and any other
        /// name with the prefix `point-`.
        pub(crate) fn finish(self, table: &mut FeatureTable) -> Result<()> {
            for mut array in self.0 {
                array.pad_to(table.geometries.count_open_vertices());
                array.json.pop();
                let name = if array.name == "time" {
                    TIMES.to_owned()
                } else {
                    format!("{PREFIX}{}", array.name)
                };
                table.set_property_with_suffix(
                    &name,
                    Value::Json(&format!("[{}]", String::from_utf8_lossy(&array.json))),
                )?;
            }
            Ok(())
        }
    }
}
