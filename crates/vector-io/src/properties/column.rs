//! Packed storage for the values of one property.

use super::Value;
use crate::{error::Result, limits};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TypeTag {
    Null,
    Bool,
    Integer,
    Float,
    /// A number that is stored as text, because an `f64` would round it.
    Decimal,
    Text,
    Json,
}

/// One property's values, for the features that have it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Column {
    name: String,
    /// The feature index of each value. Empty while the column is dense: value `i` belongs to
    /// feature `i`.
    features: Vec<u32>,
    tags: Vec<TypeTag>,
    /// The bits of each number, or the start and end offsets of a value in `text`.
    cells: Vec<u64>,
    text: String,
    /// The type that the file's schema declares, which the values may not show if they are null.
    pub(crate) declared_tag: Option<TypeTag>,
    /// Whether a feature's value was replaced by a different one.
    pub(crate) has_overwritten_value: bool,
}

impl Column {
    pub(super) fn new(name: &str) -> Self {
        Self { name: name.to_owned(), ..Self::default() }
    }

    /// Returns a column of the same name and declared type, with no values.
    pub(crate) fn clone_schema(&self) -> Self {
        Self { declared_tag: self.declared_tag, ..Self::new(&self.name) }
    }

    /// Returns `true` if no feature has a value, not even null.
    pub(crate) fn is_empty(&self) -> bool {
        self.tags.is_empty()
    }

    /// Returns the property name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Returns the value of `feature`, or `None` if it does not have the property.
    #[inline]
    pub fn get(&self, feature: usize) -> Option<Value<'_>> {
        self.find_index(feature).map(|index| self.get_value_at(index))
    }

    /// Returns a feature's value for copying or writing: see [`Self::get_exact_at`].
    #[inline]
    pub(crate) fn get_exact(&self, feature: usize) -> Option<Value<'_>> {
        self.find_index(feature).map(|index| self.get_exact_at(index))
    }

    /// Returns the index of a feature's value among the stored values.
    #[inline]
    pub(super) fn find_index(&self, feature: usize) -> Option<usize> {
        let index = if self.features.is_empty() {
            feature
        } else {
            self.features.binary_search(&u32::try_from(feature).ok()?).ok()?
        };
        (index < self.tags.len()).then_some(index)
    }

    /// Iterates over the index and the value of each feature that has the property, in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (usize, Value<'_>)> + Clone {
        (0..self.tags.len()).map(|index| (self.get_feature_at(index), self.get_value_at(index)))
    }

    /// Iterates over features and values for copying or writing: see [`Self::get_exact_at`].
    pub(crate) fn iter_exact(&self) -> impl Iterator<Item = (usize, Value<'_>)> + Clone {
        (0..self.tags.len()).map(|index| (self.get_feature_at(index), self.get_exact_at(index)))
    }

    #[inline]
    fn get_feature_at(&self, index: usize) -> usize {
        self.features.get(index).map_or(index, |&feature| feature as usize)
    }

    #[inline]
    pub(super) fn get_value_at(&self, index: usize) -> Value<'_> {
        match self.get_exact_at(index) {
            Value::Json(text) if self.tags[index] == TypeTag::Decimal => {
                text.parse().map_or(Value::Json(text), Value::Float)
            }
            value => value,
        }
    }

    /// Returns the stored value at `index`, with a decimal as [`Value::Json`] instead of rounded.
    #[inline]
    pub(super) fn get_exact_at(&self, index: usize) -> Value<'_> {
        let cell = self.cells[index];
        let text = || &self.text[(cell >> 32) as usize..cell as u32 as usize];
        match self.tags[index] {
            TypeTag::Null => Value::Null,
            TypeTag::Bool => Value::Bool(cell != 0),
            TypeTag::Integer => Value::Integer(cell as i64),
            TypeTag::Float => Value::Float(f64::from_bits(cell)),
            TypeTag::Text => Value::Text(text()),
            TypeTag::Decimal | TypeTag::Json => Value::Json(text()),
        }
    }

    /// Sets the value of `feature`, which must not precede the last feature that was set.
    #[inline]
    pub(crate) fn set(&mut self, feature: usize, value: Value<'_>) -> Result<()> {
        let (tag, cell) = match value {
            Value::Null => (TypeTag::Null, 0),
            Value::Bool(value) => (TypeTag::Bool, u64::from(value)),
            Value::Integer(value) => (TypeTag::Integer, value as u64),
            Value::Float(value) => (TypeTag::Float, value.to_bits()),
            Value::Text(text) => (TypeTag::Text, self.store_text(text)?),
            Value::Json(text) => {
                let is_decimal = !text.starts_with(['[', '{']) && text.contains(['.', 'e', 'E']);
                (if is_decimal { TypeTag::Decimal } else { TypeTag::Json }, self.store_text(text)?)
            }
        };
        if feature != self.tags.len() || !self.features.is_empty() {
            // For a duplicate name the last value applies, as in JavaScript.
            let last =
                self.tags.len().checked_sub(1).filter(|&last| self.get_feature_at(last) == feature);
            self.has_overwritten_value |= last.is_some_and(|last| self.get_exact_at(last) != value);
            self.truncate(feature);
            self.push_feature_indices(std::iter::once(feature));
        }
        self.tags.push(tag);
        self.cells.push(cell);
        Ok(())
    }

    /// Appends values of type `tag` for the features from `first_feature` on. Text cells are ranges
    /// of `text`.
    #[cfg(feature = "geoarrow")]
    pub(crate) fn extend(
        &mut self,
        first_feature: usize,
        tag: TypeTag,
        text: &str,
        cells: impl ExactSizeIterator<Item = Option<u64>> + Clone,
    ) -> Result<()> {
        let base = (self.store_text(text)? >> 32) * (1 << 32 | 1) * u64::from(tag == TypeTag::Text);
        self.push_feature_indices(first_feature..first_feature + cells.len());
        self.tags
            .extend(cells.clone().map(|cell| if cell.is_some() { tag } else { TypeTag::Null }));
        self.cells.extend(cells.map(|cell| cell.map_or(0, |cell| cell + base)));
        Ok(())
    }

    /// Records the feature indices of the next values, unless the column remains dense.
    fn push_feature_indices(
        &mut self,
        new_features: impl ExactSizeIterator<Item = usize> + DoubleEndedIterator + Clone,
    ) {
        let Some(last) = new_features.clone().next_back() else { return };
        if self.features.is_empty() {
            if last + 1 == self.tags.len() + new_features.len() {
                return;
            }
            self.features.extend(0..self.tags.len() as u32);
        }
        self.features.extend(new_features.map(|feature| feature as u32));
    }

    #[inline]
    fn store_text(&mut self, text: &str) -> Result<u64> {
        let start = self.text.len();
        limits::check_count(
            start + text.len(),
            limits::MAX_EXPANDED_BYTES as usize,
            "bytes of text in one property",
        )?;
        self.text.push_str(text);
        Ok((start as u64) << 32 | self.text.len() as u64)
    }

    /// Retains the values of the first `count` features.
    #[inline]
    pub(crate) fn truncate(&mut self, count: usize) {
        while self.tags.len().checked_sub(1).is_some_and(|last| self.get_feature_at(last) >= count)
        {
            self.features.pop();
            self.tags.pop();
            self.cells.pop();
        }
    }

    /// Appends the values of `other`, with their feature indices offset by `first_feature`.
    pub(crate) fn append(&mut self, other: &Self, first_feature: usize) -> Result<()> {
        let base = (self.store_text(&other.text)? >> 32) * (1 << 32 | 1);
        self.push_feature_indices(
            (0..other.tags.len()).map(|index| first_feature + other.get_feature_at(index)),
        );
        self.tags.extend_from_slice(&other.tags);
        self.has_overwritten_value |= other.has_overwritten_value;
        let rebase_cell = |(&cell, &tag)| match tag {
            TypeTag::Decimal | TypeTag::Text | TypeTag::Json => cell + base,
            _ => cell,
        };
        self.cells.extend(other.cells.iter().zip(&other.tags).map(rebase_cell));
        Ok(())
    }
}
