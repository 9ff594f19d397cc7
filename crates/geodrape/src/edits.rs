//! Restyles, relabels and saves the files on a map.

use std::path::Path;

use globe::{History, LayerId};
use shape_tess::ShapeId;
use vector_io::{Dataset, FeatureMap, StyleOptions, WriteOptions};

use crate::{Error, Map};

impl Map {
    /// Applies `style` to the file in `layer`. Returns a warning for each assumption.
    pub fn restyle(&mut self, layer: LayerId, style: StyleOptions) -> Vec<String> {
        let Some((file, layer)) = self.file_and_layer(layer) else { return Vec::new() };
        let (legends, warnings) = file.dataset.restyle(layer.shapes_mut(), &file.features, &style);
        (file.legends, file.options.style) = (legends, style);
        self.refresh_legends();
        warnings
    }

    /// Moves or removes the label of `shape` after an edit.
    pub fn update_label(&mut self, layer: LayerId, shape: ShapeId) {
        if let Some((file, layer)) = self.file_and_layer(layer)
            && let Some(feature) = file.features.feature_of(shape)
        {
            file.label(feature, layer, &mut Default::default());
        }
    }

    /// Writes the shapes of `layer` as they are now to `path`, as GeoJSON or GeoArrow, and marks the
    /// layer as saved in `history`. Returns a warning for anything that was omitted.
    ///
    /// The file has every change to the layer's collection, whether an editor made it or a call to
    /// [`shapes_mut`](globe::Layer::shapes_mut). A hidden shape is saved, and a shape that is being
    /// dragged is saved as it was before the drag. Properties, ids and unchanged geometry are
    /// preserved exactly. Styles are not saved.
    ///
    /// # Errors
    ///
    /// If `layer` is not on the map; if `path` is a file that the map reads, other than the layer's
    /// [`path_for_edits`](vector_io::Dataset::path_for_edits); or if writing fails. An existing file
    /// is then unchanged.
    pub fn save_edits(
        &self,
        layer: LayerId,
        history: &History,
        path: impl AsRef<Path>,
    ) -> Result<Vec<String>, Error> {
        let path = path.as_ref();
        let shapes = self.layers().get(layer).ok_or(Error::LayerNotFound)?.shapes();
        let empty = (Dataset::empty(self.layers()[layer].name.as_str()), FeatureMap::default());
        let (dataset, features, options) = match self.vector_file(layer) {
            Some(file) => (&file.dataset, &file.features, file.options.shapes),
            None => (&empty.0, &empty.1, Default::default()),
        };
        let revised = dataset.apply_edits(&options, shapes, features)?;
        let own = dataset.path_for_edits().and_then(|own| own.canonicalize().ok());
        let replace_input = own.is_some() && own == path.canonicalize().ok();
        if !replace_input {
            self.list_inputs().check_output(path)?;
        }
        let mut warnings = revised.save(
            path,
            &WriteOptions { preserve_geometry: true, shapes: options, replace_input },
        )?;
        history.mark_saved(layer);
        if !dataset.is_empty() && !features.refers_to(shapes) {
            warnings.push(format!(
                "{}: the layer's collection was replaced, so its shapes have no properties",
                dataset.name()
            ));
        }
        if !dataset.overlays().is_empty() {
            warnings
                .push(format!("{}: wrote ground overlays without their pictures", dataset.name()));
        }
        Ok(warnings)
    }
}
