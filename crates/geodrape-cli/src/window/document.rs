//! The map, with an entry in the layer list for each of its sources.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use anyhow::{Context, Result};
use geodrape::globe::{Editor, History, ScreenThing};
use geodrape::model::ModelInstance;
use geodrape::raster::{Raster, RasterData};
use geodrape::terrain::ImageryLayer;
use geodrape::vector::{Dataset, StyleOptions};
use geodrape::{Layer, LayerId, Loaded, LookAt, Map, Opened, Stack};

use crate::options::SceneOptions;

const MEASUREMENTS: &str = "Measurements";

pub(super) struct Document {
    pub(super) map: Map,
    /// The entries, in drawing order.
    pub(super) entries: Vec<Entry>,
    /// The index of the selected entry. New shapes are added to it if it is a shape layer.
    pub(super) selected_index: Option<usize>,
    scene: Arc<SceneOptions>,
    /// The terrain and imagery, without those of opened files.
    ground: Stack,
    /// The layer of measurements. It is temporary, so it never counts as unsaved.
    measurements: Option<LayerId>,
}

pub(super) struct Entry {
    pub(super) name: String,
    /// The path or URL from which it was opened, or to which it was last saved.
    pub(super) source: Option<String>,
    pub(super) content: Content,
}

pub(super) enum Content {
    Shapes(Shapes),
    Model(ModelInstance),
    Raster { raster: Raster, is_visible: bool, opacity: f32 },
}

pub(super) struct Shapes {
    pub(super) layer: LayerId,
    /// The path to which it is saved, and that file's last known modification time.
    file: Option<(PathBuf, Option<SystemTime>)>,
}

/// Returns the file name of `source`. A URL is redacted first, since it may contain a secret.
pub(super) fn get_display_name(source: &str) -> String {
    let path = &geodrape::resource::redact_source(source);
    let mut parts = path.rsplit(['/', '\\', '@']);
    parts.find(|part| !part.is_empty() && !part.contains('{')).unwrap_or(path).to_owned()
}

fn with_modified_time(path: PathBuf) -> (PathBuf, Option<SystemTime>) {
    let changed = path.metadata().and_then(|about| about.modified()).ok();
    (path, changed)
}

impl Entry {
    pub(super) fn layer(&self) -> Option<LayerId> {
        if let Content::Shapes(shapes) = &self.content { Some(shapes.layer) } else { None }
    }

    fn from_layer(name: &str, layer: LayerId) -> Self {
        Self {
            name: name.into(),
            source: None,
            content: Content::Shapes(Shapes { layer, file: None }),
        }
    }
}

impl Document {
    pub(super) fn new(map: Map, scene: Arc<SceneOptions>) -> Self {
        let entries =
            map.layers().iter().map(|(id, layer)| Entry::from_layer(&layer.name, id)).collect();
        let ground = map.terrain().sources().clone();
        Self { map, entries, selected_index: None, scene, ground, measurements: None }
    }

    pub(super) fn add(&mut self, source: String, loaded: Loaded) -> Result<()> {
        self.scene.add(&mut self.map, loaded)?;
        let content = match self.map.files().last().context("nothing was opened")? {
            Opened::Vector(file) => Content::Shapes(Shapes {
                layer: file.layer,
                file: file.dataset.path_for_edits().map(with_modified_time),
            }),
            Opened::Raster(raster) => {
                Content::Raster { raster: raster.clone(), is_visible: true, opacity: 1.0 }
            }
            Opened::Model(placed) => Content::Model(*placed),
            _ => return Ok(()),
        };
        let is_raster = matches!(content, Content::Raster { .. });
        self.selected_index = Some(self.entries.len());
        self.entries.push(Entry { name: get_display_name(&source), source: Some(source), content });
        if is_raster {
            self.restack_ground();
        }
        self.refresh_overlays();
        Ok(())
    }

    pub(super) fn close(&mut self, index: usize, editor: &mut Editor) {
        let entry = self.entries.remove(index);
        self.selected_index = None;
        self.map.close(|file| match (file, &entry.content) {
            (Opened::Vector(file), Content::Shapes(shapes)) => file.layer == shapes.layer,
            (Opened::Model(placed), Content::Model(own)) => placed == own,
            (Opened::Raster(raster), Content::Raster { raster: own, .. }) => {
                raster.info.name == own.info.name
            }
            _ => false,
        });
        match entry.content {
            Content::Shapes(Shapes { layer, .. }) => {
                editor.remove_layer(&mut self.map, layer);
                self.map.layers_mut().remove(layer);
                self.measurements.take_if(|id| *id == layer);
            }
            Content::Raster { .. } => self.restack_ground(),
            Content::Model(_) => {}
        }
        self.refresh_overlays();
    }

    /// Returns the index of the next entry of the same kind above or below `index`.
    pub(super) fn find_neighbor(&self, index: usize, is_above: bool) -> Option<usize> {
        let kind = |index: usize| std::mem::discriminant(&self.entries[index].content);
        let is_alike = |&other: &usize| kind(other) == kind(index);
        if is_above {
            (index + 1..self.entries.len()).find(is_alike)
        } else {
            (0..index).rfind(is_alike)
        }
    }

    pub(super) fn swap(&mut self, index: usize, other: usize) {
        self.entries.swap(index, other);
        self.selected_index = Some(other);
        if self.entries[index].layer().is_none() {
            return self.restack_ground();
        }
        for (place, layer) in self.entries.iter().filter_map(Entry::layer).enumerate() {
            self.map.layers_mut().move_to(layer, place);
        }
    }

    pub(super) fn restack_ground(&mut self) {
        let (mut stack, mut pictures) = (self.ground.clone(), Vec::new());
        for entry in &self.entries {
            if let Content::Raster { raster, is_visible: true, opacity } = &entry.content {
                match &raster.data {
                    RasterData::Heights(heights) => {
                        stack.heights.push(heights.clone());
                        stack.imagery.extend(self.scene.create_default_tint(heights));
                    }
                    RasterData::Imagery(source) => {
                        pictures.push(ImageryLayer { source: source.clone(), opacity: *opacity })
                    }
                }
            }
        }
        stack.imagery.append(&mut pictures);
        self.map.set_stack(stack);
    }

    /// Updates the legends and credits.
    pub(super) fn refresh_overlays(&mut self) {
        self.map.screen.things.retain(|(_, thing)| {
            !matches!(thing, ScreenThing::Legend(_) | ScreenThing::Attribution)
        });
        self.scene.add_credits_and_legends(&mut self.map);
    }

    /// Returns a camera that fits the entry at `index`, or `None` if it is empty.
    pub(super) fn fit_camera(
        &self,
        index: usize,
        camera: LookAt,
        size: [u32; 2],
    ) -> Option<LookAt> {
        let overhead = camera.with_tilt(0.0).with_heading(0.0);
        match &self.entries[index].content {
            Content::Shapes(shapes) => {
                let layer = &self.map.layers()[shapes.layer];
                (!layer.extent().is_empty()).then(|| self.map.frame_layer(layer, overhead, size))
            }
            Content::Raster { raster, .. } => {
                Some(overhead.framing(raster.info.bounds, self.map.world(), size, 0.85))
            }
            Content::Model(placed) => self.map.fit_camera_to_model(placed, size).ok(),
        }
    }

    /// Returns the selected layer if it is a visible shape layer, or else a new one, with its
    /// style.
    pub(super) fn ensure_drawing_layer(&mut self) -> Result<(LayerId, StyleOptions)> {
        let chosen = self.selected_index.and_then(|index| self.entries[index].layer());
        let chosen = chosen.filter(|&layer| self.map.layers()[layer].is_rendered());
        if let Some(file) = chosen.and_then(|layer| self.map.vector_file(layer)) {
            return Ok((file.layer, file.options.style.clone()));
        }
        self.map.add_dataset(Dataset::empty("drawing"), &self.scene.open_options())?;
        let layer = *self.map.layers().ids().last().context("no layer was added")?;
        self.selected_index = Some(self.entries.len());
        self.entries.push(Entry::from_layer("Drawing", layer));
        self.ensure_drawing_layer()
    }

    pub(super) fn ensure_measurement_layer(&mut self) -> LayerId {
        let layer = *self.measurements.get_or_insert_with(|| {
            let layer = self.map.layers_mut().push(Layer::new(MEASUREMENTS));
            self.entries.push(Entry::from_layer(MEASUREMENTS, layer));
            layer
        });
        self.map.layers_mut()[layer].is_visible = true;
        layer
    }

    pub(super) fn is_for_measuring(&self, layer: LayerId) -> bool {
        self.measurements == Some(layer)
    }

    /// Returns the indices of the entries with unsaved edits.
    pub(super) fn list_unsaved<'a>(
        &'a self,
        history: &'a History,
    ) -> impl Iterator<Item = usize> + 'a {
        (0..self.entries.len()).filter(move |&index| match &self.entries[index].content {
            Content::Shapes(shapes) => {
                !self.is_for_measuring(shapes.layer) && history.has_unsaved_edits(shapes.layer)
            }
            _ => false,
        })
    }

    /// Returns the path to which an entry is saved, and `true` if another program has modified that
    /// file.
    pub(super) fn get_save_path(&self, index: usize) -> Option<(PathBuf, bool)> {
        let Content::Shapes(Shapes { file: Some(file), .. }) = &self.entries[index].content else {
            return None;
        };
        Some((file.0.clone(), file.0.exists() && with_modified_time(file.0.clone()) != *file))
    }

    pub(super) fn save(
        &mut self,
        index: usize,
        history: &History,
        path: &Path,
    ) -> Result<Vec<String>> {
        let entry = &mut self.entries[index];
        let Content::Shapes(shapes) = &mut entry.content else { return Ok(Vec::new()) };
        let notices = self.map.save_edits(shapes.layer, history, path)?;
        shapes.file = Some(with_modified_time(path.into()));
        let source = path.to_string_lossy().into_owned();
        (entry.name, entry.source) = (get_display_name(&source), Some(source));
        Ok(notices)
    }

    pub(super) fn is_visible(&self, entry: &Entry) -> bool {
        match &entry.content {
            Content::Shapes(shapes) => self.map.layers()[shapes.layer].is_visible,
            Content::Model(placed) => {
                self.map.scene().get(placed.node).is_ok_and(|node| !node.is_hidden)
            }
            Content::Raster { is_visible, .. } => *is_visible,
        }
    }

    pub(super) fn set_visible(&mut self, index: usize, shows: bool) {
        match &mut self.entries[index].content {
            Content::Shapes(shapes) => {
                self.map.layers_mut()[shapes.layer].is_visible = shows;
                self.refresh_overlays();
            }
            // This fails only if the node was removed.
            Content::Model(placed) => {
                _ = self.map.scene_mut().edit(placed.node, |node| node.is_hidden = !shows)
            }
            Content::Raster { is_visible, .. } => {
                *is_visible = shows;
                self.restack_ground();
            }
        }
    }
}
