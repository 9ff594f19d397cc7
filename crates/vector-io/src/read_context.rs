//! Reader state: reprojects each layer to WGS 84 and merges the layers into a dataset.

use std::fmt::Display;

use crate::{
    Dataset, DatasetLayer, Properties, ReadOptions, Value,
    error::{ErrorKind, Result, VectorError},
    geojson,
    message::{format_count, format_list, quote_text},
    table::FeatureTable,
    wgs84,
};

/// The property that holds a feature's layer name.
const LAYER_PROPERTY: &str = "layer";

pub(crate) struct ReadContext<'a> {
    pub(crate) options: &'a ReadOptions,
    pub(crate) dataset: Dataset,
    /// The zip archive that the file being read is in.
    #[cfg(feature = "archives")]
    pub(crate) archive: Option<crate::archive::Archive>,
    /// The layer name to use for formats that have no named layers.
    pub(crate) layer_name: String,
    skipped_layers: Vec<String>,
}

impl<'a> ReadContext<'a> {
    pub(crate) fn new(name: String, options: &'a ReadOptions) -> Self {
        Self {
            options,
            dataset: Dataset::with_name(name),
            #[cfg(feature = "archives")]
            archive: None,
            layer_name: String::new(),
            skipped_layers: Vec::new(),
        }
    }

    pub(crate) fn add_notice(&mut self, text: impl Display) {
        let notice = self.dataset.format_notice(text);
        if !self.dataset.notices.contains(&notice) {
            self.dataset.notices.push(notice);
        }
    }

    /// Reads a sidecar or a linked file at `path`, and records it as a source of the dataset.
    #[cfg(any(feature = "kml", feature = "shapefile"))]
    pub(crate) fn read_linked_file(&mut self, path: std::path::PathBuf) -> Result<Vec<u8>> {
        let in_file = |error: std::io::Error| VectorError::from(error).in_file(path.display());
        crate::limits::check_expanded(path.metadata().map_err(in_file)?.len())?;
        let bytes = std::fs::read(&path).map_err(in_file)?;
        self.dataset.sources.push(path);
        Ok(bytes)
    }

    /// Returns whether the options select `layer`. If not, records its name for the error message.
    pub(crate) fn select_layer(&mut self, layer: &str) -> bool {
        let is_selected =
            self.options.layer.as_deref().is_none_or(|name| name.eq_ignore_ascii_case(layer));
        if !is_selected {
            self.skipped_layers.push(layer.to_owned());
        }
        is_selected
    }

    /// Stores the top-level foreign `members` of the file whose layers were added last, unless an
    /// earlier file in the archive had any.
    pub(crate) fn set_foreign_members(&mut self, mut members: Properties) -> Result<()> {
        if self.dataset.layers.last().is_some_and(|layer| self.is_transformed(layer)) {
            geojson::discard_source_coordinates(&mut members)?;
        }
        if self.dataset.foreign_members.columns().is_empty() {
            self.dataset.foreign_members = members;
        } else {
            for (name, _) in members.iter_feature(0) {
                self.dataset
                    .omitted_metadata
                    .add(format_args!("{} of a later file", quote_text(name)));
            }
        }
        Ok(())
    }

    /// Returns whether the coordinates of `layer` differ from those in the file.
    fn is_transformed(&self, layer: &DatasetLayer) -> bool {
        layer.crs.is_some() || self.options.swap_axes
    }

    /// Adds `table` as the only layer of the current file.
    pub(crate) fn add_default_layer(&mut self, table: FeatureTable) -> Result<()> {
        self.add_layer(self.layer_name.clone(), table)
    }

    pub(crate) fn add_layer(&mut self, name: String, mut table: FeatureTable) -> Result<()> {
        let source_crs = wgs84::convert(&mut table, self)?;
        if table.measure_count > 0 {
            self.add_notice(format_args!(
                "left out the measures (M) of {}",
                format_count(table.measure_count, "position")
            ));
        }
        if !table.skipped_items.is_empty() {
            let skipped_items = Vec::from_iter(std::mem::take(&mut table.skipped_items));
            self.add_notice(format_args!("left out {}", skipped_items.join(", ")));
        }
        let first_feature = self.dataset.len();
        let crs = source_crs.filter(|crs| !crs.is_wgs84()).map(|crs| crs.to_string());
        let layer =
            DatasetLayer { name, features: first_feature..first_feature + table.len(), crs };
        if self.is_transformed(&layer) {
            self.dataset.is_rewrite_lossy = true;
            geojson::discard_source_coordinates(&mut table.foreign_members)?;
            geojson::discard_source_coordinates(&mut table.geometry_foreign_members)?;
        }
        self.dataset.layers.push(layer);
        if first_feature == 0 {
            self.dataset.table = table;
            return Ok(());
        }
        self.dataset.table.append(&table)
    }

    pub(crate) fn finish(mut self, read_result: Result<()>) -> Result<Dataset> {
        let result = read_result.and_then(|()| match &self.options.layer {
            Some(name) if self.dataset.layers.is_empty() => {
                let cause = format!(
                    "no layer is called {}; there are {}",
                    quote_text(name),
                    format_list(self.skipped_layers.iter().map(String::as_str))
                );
                Err(VectorError::new(ErrorKind::BadOption, cause))
            }
            _ => Ok(()),
        });
        let result = result.and_then(|()| self.set_layer_property());
        result.map_err(|error| error.in_file(&self.dataset.name))?;
        self.dataset.table.geometries.coordinates.finish();
        Ok(self.dataset)
    }

    /// Gives each feature its layer's name as a property, if there are several layers, so that the
    /// names survive in a format that has one layer.
    fn set_layer_property(&mut self) -> Result<()> {
        let Dataset { layers, table, .. } = &mut self.dataset;
        if layers.len() < 2 {
            return Ok(());
        }
        // SQL and dBASE, where the output may go next, ignore the case of names.
        let mut name = LAYER_PROPERTY.to_owned();
        for suffix in 2.. {
            if table.properties.find(&name).is_none() {
                break;
            }
            name = format!("{LAYER_PROPERTY}_{suffix}");
        }
        let column = table.properties.get_or_insert_column(&name)?;
        layers.iter().try_for_each(|layer| {
            layer
                .features
                .clone()
                .try_for_each(|feature| column.set(feature, Value::Text(&layer.name)))
        })
    }
}
