//! Reads and styles a source. This needs no map, so it can run on any thread.

use std::collections::HashMap;
use std::fmt;
use std::path::Path;

use geo_math::Image;
use globe::{Layer, LayerId, PlacemarkId};
use raster_io::Raster;
use vector_io::{Dataset, FeatureMap, Legend, ReadOptions, ShapeOptions, StyleOptions};

use crate::model::{self, Model, ModelInstance, Placement};
use crate::{Error, Labels};

/// Options for reading and styling a source.
#[derive(Clone, Debug, Default)]
pub struct OpenOptions {
    /// Supplies what a vector file does not declare, such as its CRS.
    pub read: ReadOptions,
    /// Controls the conversion of features to shapes.
    pub shapes: ShapeOptions,
    /// Overrides the features' own styles. [`Map::open_with`](crate::Map::open_with) sets its
    /// `layer`.
    pub style: StyleOptions,
    /// Selects the text that labels each feature.
    pub labels: Labels,
    /// Options for heights and imagery.
    pub raster: raster_io::ReadOptions,
    /// Options for models.
    pub model: model::ReadOptions,
    /// The position and scale of a model. Opening a model without it is an error.
    pub placement: Option<Placement>,
    /// The algorithm that triangulates polygons.
    pub tessellator: shape_tess::Tessellator,
}

/// A source that has been added to a map.
#[derive(Debug)]
#[non_exhaustive]
pub enum Opened {
    /// A vector file, whose shapes are in a layer.
    Vector(Box<VectorFile>),
    /// Heights or imagery.
    Raster(Raster),
    /// A model, in the globe's scene.
    Model(ModelInstance),
}

/// A vector file that has been added to a map.
#[derive(Debug)]
#[non_exhaustive]
pub struct VectorFile {
    /// The layer that contains the file's shapes.
    pub layer: LayerId,
    /// The features as they were read. Edits change only the layer.
    pub dataset: Dataset,
    /// The mapping between features and shapes.
    pub features: FeatureMap,
    /// The colour scales of the properties that colour the layer.
    pub legends: Vec<Legend>,
    /// The options with which the file was read, with its current style.
    pub options: OpenOptions,
    /// The label's placemark, by feature index.
    pub(crate) label_ids: HashMap<usize, PlacemarkId>,
}

/// A source that has been read and styled, ready for [`Map::add`](crate::Map::add).
pub struct Loaded {
    pub(crate) content: Content,
    pub(crate) warnings: Vec<String>,
}

impl fmt::Debug for Loaded {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Loaded").field("warnings", &self.warnings).finish_non_exhaustive()
    }
}

pub(crate) enum Content {
    Vector(Box<Layer>, Box<VectorFile>),
    Raster(Raster),
    Model(Box<Model>, Placement),
}

/// The decoded contents of a file.
#[derive(Debug)]
#[allow(clippy::large_enum_variant, reason = "one value exists per opened file")]
pub enum ParsedSource {
    /// Features.
    Vector(Box<Dataset>),
    /// Heights or imagery.
    Raster(Raster),
    /// A model.
    Model(Box<Model>),
}

impl ParsedSource {
    /// Reads `source`: a path, or a raster's URL or tile template. The format is detected from its
    /// name and contents.
    ///
    /// # Errors
    ///
    /// If `source` cannot be read, has an unknown format, or is malformed.
    pub fn open(source: impl AsRef<Path>, options: &OpenOptions) -> Result<Self, Error> {
        let source = source.as_ref();
        let source_text = source.to_string_lossy();
        let raster = || raster_io::open(&source_text, &options.raster).map(Self::Raster);
        if model::is_model(source) {
            return Ok(Self::Model(model::open(source, &options.model)?.into()));
        }
        if raster_io::is_raster(&source_text) {
            return Ok(raster()?);
        }
        match vector_io::open(source, &options.read) {
            Err(error) if error.kind() == vector_io::ErrorKind::UnknownFormat => {
                // A server's failure says more than that the format is unknown.
                raster().map_err(
                    |cause| if cause.is_from_server() { cause.into() } else { error.into() },
                )
            }
            dataset => Ok(Self::Vector(dataset?.into())),
        }
    }
}

impl Loaded {
    /// Reads `source` as [`ParsedSource::open`] does, then styles its features or places its model.
    ///
    /// # Errors
    ///
    /// If reading fails, or if `source` is a model and `options` has no placement.
    pub fn open(source: impl AsRef<Path>, options: &OpenOptions) -> Result<Self, Error> {
        let source = source.as_ref();
        match ParsedSource::open(source, options)? {
            ParsedSource::Vector(dataset) => Self::from_dataset(*dataset, options),
            ParsedSource::Raster(raster) => Ok(raster.into()),
            ParsedSource::Model(model) => {
                let placement = options
                    .placement
                    .ok_or_else(|| Error::MissingPlacement(resource_io::redact_path(source)))?;
                Ok(Self::from_model(&source.to_string_lossy(), *model, placement))
            }
        }
    }

    /// Wraps `model` with its `placement`. `name` is the prefix of its warnings.
    pub fn from_model(name: &str, model: Model, placement: Placement) -> Self {
        let warnings = model::list_warnings(name, &model).collect();
        Self { content: Content::Model(model.into(), placement), warnings }
    }

    /// Converts the features of `dataset` to styled shapes.
    ///
    /// # Errors
    ///
    /// If a feature cannot be converted to a shape.
    pub fn from_dataset(dataset: Dataset, options: &OpenOptions) -> Result<Self, Error> {
        let mut styled = dataset.to_collection(&options.shapes, &options.style)?;
        styled.collection.set_tessellator(options.tessellator);
        let mut warnings = styled.notices;
        for overlay in dataset.overlays() {
            match overlay.image.as_deref().map(decode_image) {
                Some(Ok(image)) => {
                    let style = overlay.create_style(image);
                    for &shape in styled.features.shapes_of(overlay.feature) {
                        styled.collection.restyle(shape, &style);
                    }
                }
                Some(Err(cause)) => warnings.push(format!(
                    "{}: the picture {:?} is not shown: {cause}",
                    dataset.name(),
                    overlay.link
                )),
                None => {}
            }
        }
        // The name is written into SVG, which must not disclose the directory.
        let name = Path::new(dataset.name()).file_name().unwrap_or_default().to_string_lossy();
        let mut layer = Layer::with_shapes(name, styled.collection);
        let mut file = VectorFile {
            layer: LayerId::default(),
            dataset,
            features: styled.features,
            legends: styled.legends,
            options: options.clone(),
            label_ids: HashMap::new(),
        };
        warnings.extend(file.label_all(&mut layer));
        Ok(Self { content: Content::Vector(layer.into(), file.into()), warnings })
    }
}

impl From<Raster> for Loaded {
    fn from(raster: Raster) -> Self {
        Self { warnings: raster.info.warnings.clone(), content: Content::Raster(raster) }
    }
}

/// Decodes an image that is embedded in another file.
pub(crate) fn decode_image(bytes: &[u8]) -> Result<Image, String> {
    let pixels = image::load_from_memory(bytes).map_err(|error| error.to_string())?.into_rgba8();
    Image::new(pixels.width(), pixels.height(), pixels.into_raw())
        .ok_or_else(|| "its width or height is 0".to_owned())
}
