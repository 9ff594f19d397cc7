//! The feature table that format readers populate.

use std::collections::BTreeSet;

use crate::{
    error::Result,
    geometry::Geometries,
    properties::{Column, Properties, Value},
};

/// The maximum number of skipped items or reference systems that are recorded, and of values that
/// are stored under one repeated property name.
const MAX_RECORDED_ITEMS: usize = 8;

/// Features as flat arrays, in the file's coordinate reference system.
#[derive(Clone, Debug, Default)]
pub(crate) struct FeatureTable {
    pub(crate) geometries: Geometries,
    pub(crate) properties: Properties,
    pub(crate) ids: Column,
    /// The foreign members, `bbox` and `crs` of GeoJSON features.
    pub(crate) foreign_members: Properties,
    /// The foreign members, `bbox` and `crs` of GeoJSON geometries, by geometry index.
    pub(crate) geometry_foreign_members: Properties,
    /// Whether features were taken out of a FeatureCollection other than the top-level object.
    pub(crate) has_inner_collections: bool,
    /// The number of positions with a measure or another value after the height, which is
    /// discarded.
    pub(crate) measure_count: usize,
    /// Descriptions of other content that the reader skipped.
    pub(crate) skipped_items: BTreeSet<String>,
    /// The coordinate reference system that the file declares for the layer, unparsed.
    pub(crate) layer_crs: Option<String>,
    /// The distinct reference systems that individual features or geometries declare. Used only if
    /// the layer declares none.
    pub(crate) feature_crs_set: BTreeSet<String>,
}

impl FeatureTable {
    /// Returns the number of finished features, which is also the index of the one being read.
    pub(crate) fn len(&self) -> usize {
        self.geometries.len()
    }

    /// Sets a property of the feature being read.
    #[inline]
    pub(crate) fn set_property(&mut self, name: &str, value: Value<'_>) -> Result<()> {
        self.properties.get_or_insert_column(name)?.set(self.geometries.len(), value)
    }

    /// Sets a property without overwriting. If the feature has a different value under `name`,
    /// `value` is stored under `name_2`, `name_3` and so on.
    #[cfg(any(feature = "gpx", feature = "kml"))]
    pub(crate) fn set_property_with_suffix(&mut self, name: &str, value: Value<'_>) -> Result<()> {
        let (feature, mut candidate_name) = (self.len(), std::borrow::Cow::from(name));
        for count in 2..=MAX_RECORDED_ITEMS {
            let column = self.properties.get_or_insert_column(&candidate_name)?;
            let Some(old) = column.get(feature) else { return column.set(feature, value) };
            if old.to_label().eq_ignore_ascii_case(&value.to_label()) {
                return Ok(());
            }
            candidate_name = format!("{name}_{count}").into();
        }
        self.record_skipped(format_args!("repeats of {}", crate::message::quote_text(name)));
        Ok(())
    }

    #[inline]
    pub(crate) fn set_id(&mut self, id: Value<'_>) -> Result<()> {
        self.ids.set(self.geometries.len(), id)
    }

    /// Sets a foreign member of the feature being read.
    pub(crate) fn set_foreign_member(&mut self, name: &str, value: Value<'_>) -> Result<()> {
        self.foreign_members.get_or_insert_column(name)?.set(self.geometries.len(), value)
    }

    #[cold]
    pub(crate) fn record_skipped(&mut self, description: impl ToString) {
        self.skipped_items.insert(description.to_string());
        if self.skipped_items.len() > MAX_RECORDED_ITEMS {
            self.skipped_items.pop_last();
        }
    }

    pub(crate) fn record_feature_crs(&mut self, crs: impl ToString) {
        if self.feature_crs_set.len() < MAX_RECORDED_ITEMS {
            self.feature_crs_set.insert(crs.to_string());
        }
    }

    /// Retains the first `count` features, and discards any unfinished feature.
    pub(crate) fn truncate(&mut self, count: usize) {
        self.geometries.truncate(count);
        self.properties.truncate(count);
        self.ids.truncate(count);
        self.foreign_members.truncate(count);
        self.geometry_foreign_members.truncate(self.geometries.kinds.len());
    }

    /// Removes all features and their diagnostics, and retains the allocations.
    pub(crate) fn clear(&mut self) {
        self.truncate(0);
        (self.measure_count, self.has_inner_collections) = (0, false);
        self.feature_crs_set.clear();
        self.skipped_items.clear();
    }

    pub(crate) fn append(&mut self, other: &Self) -> Result<()> {
        let first_feature = self.len();
        self.measure_count += other.measure_count;
        other.skipped_items.iter().for_each(|description| self.record_skipped(description));
        other.feature_crs_set.iter().for_each(|crs| self.record_feature_crs(crs));
        self.properties.append(&other.properties, first_feature)?;
        self.ids.append(&other.ids, first_feature)?;
        self.foreign_members.append(&other.foreign_members, first_feature)?;
        self.geometry_foreign_members
            .append(&other.geometry_foreign_members, self.geometries.kinds.len())?;
        self.has_inner_collections |= other.has_inner_collections;
        self.geometries.append(&other.geometries)
    }
}
