use std::ops::{Deref, DerefMut};
use std::path::Path;
use std::sync::Arc;

use geo_math::{Sector, World};
use globe::{Globe, Layer, LayerId, ScreenThing};
use raster_io::RasterData;
use terrain_lod::Stack;
use vector_io::{Dataset, StyleOptions};

use crate::model::{self, Placement};
use crate::open::Content;
use crate::{Error, InputFiles, Loaded, OpenOptions, Opened, VectorFile, builtin};

/// A [`Globe`], to which it dereferences, with the files that were opened on it.
#[derive(Debug)]
pub struct Map {
    globe: Globe,
    files: Vec<Opened>,
    warnings: Vec<String>,
    /// The inputs that `files` does not list.
    other_inputs: InputFiles,
    /// The legends that [`show_legends`](Self::show_legends) put on the screen; `None` until it is called.
    pub(crate) shown_legends: Option<Vec<ScreenThing>>,
}

impl From<Globe> for Map {
    fn from(globe: Globe) -> Self {
        Self {
            globe,
            files: Vec::new(),
            warnings: Vec::new(),
            other_inputs: InputFiles::default(),
            shown_legends: None,
        }
    }
}

impl Map {
    /// Creates a map of the built-in Earth, with no layers.
    pub fn earth() -> Self {
        Self::new(World::default(), builtin::earth())
    }

    /// Creates a map with the terrain and imagery of `stack`, on the globe or flat map `world`.
    pub fn new(world: World, stack: Stack) -> Self {
        Globe::new(world, stack).into()
    }

    /// Opens `source` and adds it on top. It is a path, or a raster's URL or tile template. The
    /// format is detected from its name and contents.
    ///
    /// # Errors
    ///
    /// If `source` cannot be read or parsed, or is a model, which needs [`OpenOptions::placement`].
    /// The map is then unchanged.
    pub fn open(&mut self, source: impl AsRef<Path>) -> Result<&Opened, Error> {
        self.open_with(source, &OpenOptions::default())
    }

    /// Opens `source` as [`open`](Self::open) does, with `options`.
    ///
    /// # Errors
    ///
    /// If `source` cannot be read or parsed, or is a model and `options` has no placement. The map
    /// is then unchanged.
    pub fn open_with(
        &mut self,
        source: impl AsRef<Path>,
        options: &OpenOptions,
    ) -> Result<&Opened, Error> {
        self.add(Loaded::open(source, &self.options_for_next_layer(options))?)
    }

    /// Adds the features of `dataset` as the top layer.
    ///
    /// # Errors
    ///
    /// If a feature cannot be converted to a shape. The map is then unchanged.
    pub fn add_dataset(
        &mut self,
        dataset: Dataset,
        options: &OpenOptions,
    ) -> Result<&Opened, Error> {
        self.add(Loaded::from_dataset(dataset, &self.options_for_next_layer(options))?)
    }

    /// Adds a copy of `model` to the globe's scene, with the placement `at`.
    ///
    /// # Errors
    ///
    /// If the scene rejects the placement's transform.
    pub fn add_model(&mut self, model: &model::Model, at: Placement) -> Result<&Opened, Error> {
        let placed = at.instantiate(model, self.globe.scene_mut())?;
        self.other_inputs.add_paths(&model.source_files);
        Ok(self.push(Opened::Model(placed)))
    }

    /// Adds a source that was read with [`Loaded::open`], on top. It does no I/O.
    ///
    /// # Errors
    ///
    /// If the source is a model whose placement the scene rejects.
    pub fn add(&mut self, Loaded { content, warnings }: Loaded) -> Result<&Opened, Error> {
        self.warnings.extend(warnings);
        let file = match content {
            Content::Model(model, placement) => return self.add_model(&model, placement),
            Content::Vector(layer, mut file) => {
                file.layer = self.globe.layers_mut().push(*layer);
                Opened::Vector(file)
            }
            Content::Raster(raster) => {
                let mut stack = self.globe.terrain().sources().clone();
                match raster.data.clone() {
                    RasterData::Heights(source) => stack.heights.push(source),
                    RasterData::Imagery(source) => stack.imagery.push(source.into()),
                }
                self.globe.set_stack(stack);
                Opened::Raster(raster)
            }
        };
        Ok(self.push(file))
    }

    /// Removes each of the [`files`](Self::files) for which `is_closed` returns `true`.
    pub fn close(&mut self, mut is_closed: impl FnMut(&Opened) -> bool) {
        for file in self.files.extract_if(.., |file| is_closed(file)) {
            match file {
                Opened::Vector(file) => drop(self.globe.layers_mut().remove(file.layer)),
                // This fails only if the node was already removed.
                Opened::Model(placed) => _ = self.globe.scene_mut().remove(placed.node),
                Opened::Raster(raster) => {
                    let mut stack = self.globe.terrain().sources().clone();
                    match &raster.data {
                        RasterData::Heights(closed_source) => {
                            stack.heights.retain(|source| !Arc::ptr_eq(source, closed_source))
                        }
                        RasterData::Imagery(closed_source) => {
                            stack.imagery.retain(|layer| !Arc::ptr_eq(&layer.source, closed_source))
                        }
                    }
                    self.globe.set_stack(stack);
                }
            }
        }
        self.refresh_legends();
    }

    /// Returns every local file that the map reads, sidecars and linked files included. Check an
    /// output path against it before saving.
    pub fn list_inputs(&self) -> InputFiles {
        let mut inputs = self.other_inputs.clone();
        for file in &self.files {
            match file {
                Opened::Vector(file) => inputs.add_paths(file.dataset.source_paths()),
                Opened::Raster(raster) => inputs.add_raster(raster.clone()),
                Opened::Model(_) => {}
            }
        }
        inputs
    }

    /// Returns the inputs that the map did not open itself, to add those of its [`Stack`] or of an
    /// overlay.
    pub fn other_inputs_mut(&mut self) -> &mut InputFiles {
        &mut self.other_inputs
    }

    fn options_for_next_layer(&self, options: &OpenOptions) -> OpenOptions {
        let style =
            StyleOptions { layer: self.globe.layers().ids().len(), ..options.style.clone() };
        OpenOptions { style, ..options.clone() }
    }

    fn push(&mut self, file: Opened) -> &Opened {
        self.files.push(file);
        &self.files[self.files.len() - 1]
    }

    /// Returns the file whose shapes are in `layer`.
    pub fn vector_file(&self, layer: LayerId) -> Option<&VectorFile> {
        self.files.iter().find_map(|file| match file {
            Opened::Vector(file) if file.layer == layer => Some(&**file),
            _ => None,
        })
    }

    pub(crate) fn file_and_layer(
        &mut self,
        layer: LayerId,
    ) -> Option<(&mut VectorFile, &mut Layer)> {
        let file = self.files.iter_mut().find_map(|file| match file {
            Opened::Vector(file) if file.layer == layer => Some(&mut **file),
            _ => None,
        });
        file.zip(self.globe.layers_mut().get_mut(layer))
    }

    /// Returns the opened files, in the order in which they were added.
    pub fn files(&self) -> &[Opened] {
        &self.files
    }

    /// Returns and clears the warnings from opening files: one line for each assumption or
    /// omission.
    pub fn take_notices(&mut self) -> Vec<String> {
        std::mem::take(&mut self.warnings)
    }

    /// Returns the sector that contains all shapes, opened rasters and opened models.
    pub fn extent(&self) -> Sector {
        let rasters = self.files.iter().filter_map(|file| match file {
            Opened::Raster(raster) => Some(raster.info.bounds),
            Opened::Model(placed) => Some(placed.extent(&self.world().ellipsoid())),
            _ => None,
        });
        rasters.fold(self.globe.extent(), Sector::union)
    }
}

impl Deref for Map {
    type Target = Globe;

    fn deref(&self) -> &Globe {
        &self.globe
    }
}

impl DerefMut for Map {
    fn deref_mut(&mut self) -> &mut Globe {
        &mut self.globe
    }
}
