//! Columnar storage for feature properties.

mod column;
mod json_text;
mod value;

use std::{collections::HashMap, sync::OnceLock};

use crate::{error::Result, limits};
pub use column::Column;
#[cfg(feature = "geoarrow")]
pub(crate) use column::TypeTag;
pub use value::Value;
pub(crate) use value::encode_hex;

/// Every feature's properties, in columns ordered by first appearance.
#[derive(Clone, Debug, Default)]
pub struct Properties {
    columns: Vec<Column>,
    by_name: HashMap<Box<str>, usize>,
    /// Features mostly list the same names in the same order, so this column is tried first.
    predicted_index: usize,
    /// The sorted feature, column and value index of every value. Built on demand for files with
    /// many columns.
    by_feature: OnceLock<Vec<[u32; 3]>>,
}

impl Properties {
    /// Returns all columns.
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// Returns the column whose name equals `name`.
    pub fn column(&self, name: &str) -> Option<&Column> {
        self.by_name.get(name).map(|&index| &self.columns[index])
    }

    /// Returns the column whose name equals `name`, or else the first that matches ignoring ASCII
    /// case.
    pub fn find(&self, name: &str) -> Option<&Column> {
        self.column(name)
            .or_else(|| self.columns.iter().find(|column| column.name().eq_ignore_ascii_case(name)))
    }

    /// Iterates over the property names and values of `feature`.
    pub fn iter_feature(&self, feature: usize) -> impl Iterator<Item = (&str, Value<'_>)> {
        self.find_cells(feature).map(|(column, index)| (column.name(), column.get_value_at(index)))
    }

    /// Iterates over a feature's names and values for copying or writing, with no decimal rounded.
    pub(crate) fn iter_exact(&self, feature: usize) -> impl Iterator<Item = (&str, Value<'_>)> {
        self.find_cells(feature).map(|(column, index)| (column.name(), column.get_exact_at(index)))
    }

    /// Iterates over the columns that have a value for `feature`, with the index of that value.
    fn find_cells(&self, feature: usize) -> impl Iterator<Item = (&Column, usize)> {
        // Searching thousands of sparse columns for each feature would take quadratic time.
        let (scanned, indexed) = if self.columns.len() <= 256 {
            (&self.columns[..], &[][..])
        } else {
            (&[][..], self.find_indexed_cells(feature))
        };
        let scanned =
            scanned.iter().filter_map(move |column| Some((column, column.find_index(feature)?)));
        scanned.chain(
            indexed
                .iter()
                .map(|&[_, column, index]| (&self.columns[column as usize], index as usize)),
        )
    }

    /// Returns the properties of `feature` as a JSON object.
    pub fn to_json(&self, feature: usize) -> serde_json::Map<String, serde_json::Value> {
        self.iter_feature(feature).map(|(name, value)| (name.to_owned(), value.to_json())).collect()
    }

    fn find_indexed_cells(&self, feature: usize) -> &[[u32; 3]] {
        let cells = self.by_feature.get_or_init(|| {
            let mut cells = Vec::new();
            for (column_index, column) in (0..).zip(&self.columns) {
                let entries = (0..).zip(column.iter());
                cells.extend(
                    entries.map(|(index, (feature, _))| [feature as u32, column_index, index]),
                );
            }
            cells.sort_unstable();
            cells
        });
        let start = |feature: usize| cells.partition_point(|entry| (entry[0] as usize) < feature);
        &cells[start(feature)..start(feature + 1)]
    }

    /// Returns the column `name`, which is inserted if it does not exist.
    #[inline]
    pub(crate) fn get_or_insert_column(&mut self, name: &str) -> Result<&mut Column> {
        let index = match self.columns.get(self.predicted_index) {
            Some(column) if column.name() == name => self.predicted_index,
            _ => self.find_or_insert(name)?,
        };
        self.predicted_index = if index + 1 == self.columns.len() { 0 } else { index + 1 };
        Ok(&mut self.columns[index])
    }

    fn find_or_insert(&mut self, name: &str) -> Result<usize> {
        if let Some(&index) = self.by_name.get(name) {
            return Ok(index);
        }
        limits::check_count(self.columns.len() + 1, limits::MAX_PROPERTY_NAMES, "property names")?;
        self.by_name.insert(name.into(), self.columns.len());
        self.columns.push(Column::new(name));
        Ok(self.columns.len() - 1)
    }

    /// Replaces each value of the column `name`, if there is one, with what `map` returns for its
    /// feature and its exact value. `None` removes the value.
    pub(crate) fn map_column(
        &mut self,
        name: &str,
        mut map: impl FnMut(usize, Value<'_>) -> Option<Value<'_>>,
    ) -> Result<()> {
        let Some(&index) = self.by_name.get(name) else { return Ok(()) };
        let empty = self.columns[index].clone_schema();
        let old = std::mem::replace(&mut self.columns[index], empty);
        self.by_feature.take();
        let mut values =
            old.iter_exact().filter_map(|(feature, value)| Some((feature, map(feature, value)?)));
        values.try_for_each(|(feature, value)| self.columns[index].set(feature, value))
    }

    /// Returns the same columns with no values.
    pub(crate) fn clone_schema(&self) -> Self {
        let columns = self.columns.iter().map(Column::clone_schema).collect();
        Self { columns, by_name: self.by_name.clone(), ..Self::default() }
    }

    /// Retains the values of the first `count` features.
    pub(crate) fn truncate(&mut self, count: usize) {
        self.columns.iter_mut().for_each(|column| column.truncate(count));
    }

    /// Appends the values of `other`, with their feature indices offset by `first_feature`.
    pub(crate) fn append(&mut self, other: &Self, first_feature: usize) -> Result<()> {
        let mut used = other.columns.iter().filter(|column| !column.is_empty());
        used.try_for_each(|column| {
            self.get_or_insert_column(column.name())?.append(column, first_feature)
        })
    }
}

/// Returns `names` with the suffix `_2`, `_3` and so on appended to duplicates.
pub(crate) fn deduplicate_names(names: impl IntoIterator<Item = String>) -> Vec<String> {
    let mut counts = HashMap::<String, usize>::new();
    let make_unique = |mut name: String| loop {
        let count = counts.entry(name.clone()).or_default();
        *count += 1;
        if *count == 1 {
            break name;
        }
        name = format!("{name}_{count}");
    };
    names.into_iter().map(make_unique).collect()
}
