//! The in-memory representation of a vector file.

use std::{ops::Range, path::PathBuf, sync::Arc};

use crate::{
    Geometries, Properties, Value, VectorFormat, geojson::RootType,
    omitted_metadata::OmittedMetadata, table::FeatureTable,
};

/// All features of a file, in file order, with WGS 84 coordinates. Created by [`open`](crate::open)
/// or [`read`](crate::read).
#[derive(Clone, Debug)]
pub struct Dataset {
    pub(crate) name: String,
    pub(crate) format: VectorFormat,
    pub(crate) table: FeatureTable,
    pub(crate) layers: Vec<DatasetLayer>,
    pub(crate) overlays: Vec<GroundOverlay>,
    pub(crate) notices: Vec<String>,
    /// The input files, which saving overwrites only on request.
    pub(crate) sources: Vec<PathBuf>,
    /// The foreign members, `bbox` and `crs` of a feature collection, at index 0.
    pub(crate) foreign_members: Properties,
    /// The top-level type of the GeoJSON file that was read.
    pub(crate) root_type: RootType,
    /// The top-level type that GeoJSON is written with. Only saving edits keeps `root_type`.
    pub(crate) written_root_type: RootType,
    /// The Arrow columns that would be written with another type than the file gives them.
    pub(crate) retyped_columns: Vec<String>,
    pub(crate) omitted_metadata: OmittedMetadata,
    /// Whether the file has a container, an encoding or a structure that no writer reproduces.
    pub(crate) is_rewrite_lossy: bool,
}

/// A named range of features: a GeoPackage table, a TopoJSON object or a file in an archive.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DatasetLayer {
    /// The layer name. Empty for single-layer formats.
    pub name: String,
    /// The range of the layer's feature indices in the dataset.
    pub features: Range<usize>,
    /// The name of the source coordinate reference system, or `None` if that is WGS 84.
    pub crs: Option<String>,
}

/// A KML ground overlay: an image that is draped on the terrain. The geometry of its feature is the
/// unrotated box from the file, and the shape is the rotated footprint of the image.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct GroundOverlay {
    /// The index of the overlay's feature.
    pub feature: usize,
    /// The path or URL of the image, as written in the file.
    pub link: String,
    /// The encoded image file. `None`, with a notice, if `link` was not loaded.
    pub image: Option<Arc<[u8]>>,
    /// `[longitude, latitude]` of the image's bottom left, bottom right, top right and top left
    /// corners.
    pub corners: [[f64; 2]; 4],
    /// The opacity, from 0 to 1.
    pub opacity: f32,
    /// The z-order among overlays; higher values are on top. All overlays are below the other
    /// features.
    pub draw_order: i64,
}

impl Dataset {
    /// Creates a dataset with no layers, unlike [`Dataset::empty`], which has one.
    pub(crate) fn with_name(name: String) -> Self {
        Self {
            name,
            format: VectorFormat::GeoJson,
            table: FeatureTable::default(),
            layers: Vec::new(),
            overlays: Vec::new(),
            notices: Vec::new(),
            sources: Vec::new(),
            foreign_members: Properties::default(),
            root_type: RootType::default(),
            written_root_type: RootType::default(),
            retyped_columns: Vec::new(),
            omitted_metadata: OmittedMetadata::default(),
            is_rewrite_lossy: false,
        }
    }

    /// Returns the file name that errors and notices use.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Returns every local file that was read for this dataset: the opened file first, then its
    /// Shapefile sidecars, SQLite write-ahead log or KML overlay images. Empty for a dataset that
    /// was read from memory.
    pub fn source_paths(&self) -> &[PathBuf] {
        &self.sources
    }

    /// Returns the format that was detected from the file's content.
    pub fn format(&self) -> VectorFormat {
        self.format
    }

    /// Returns the number of features, including those with no geometry.
    pub fn len(&self) -> usize {
        self.table.len()
    }

    /// Returns `true` if the dataset has no features.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Returns the geometry of all features, without RFC 7946 normalisation.
    pub fn geometries(&self) -> &Geometries {
        &self.table.geometries
    }

    /// Returns the properties of all features. Format-specific styles are included, under their
    /// simplestyle names.
    pub fn properties(&self) -> &Properties {
        &self.table.properties
    }

    /// Returns the id of `feature`, or `None` if it has none.
    pub fn id(&self, feature: usize) -> Option<Value<'_>> {
        self.table.ids.get(feature).filter(|id| *id != Value::Null)
    }

    /// Returns the layers, in file order.
    pub fn layers(&self) -> &[DatasetLayer] {
        &self.layers
    }

    /// Returns the KML ground overlays.
    pub fn overlays(&self) -> &[GroundOverlay] {
        &self.overlays
    }

    pub(crate) fn find_overlay(&self, feature: usize) -> Option<&GroundOverlay> {
        let index = self.overlays.binary_search_by_key(&feature, |overlay| overlay.feature);
        self.overlays.get(index.ok()?)
    }

    /// Returns single-line warnings about what the reader assumed, changed or skipped, to be
    /// displayed once.
    pub fn notices(&self) -> &[String] {
        &self.notices
    }

    /// Returns `[west, south, east, north]` of all vertices, or `None` if there are none.
    pub fn bounds(&self) -> Option<[f64; 4]> {
        let boxes = self.geometries().coordinates().iter().map(|&[x, y]| [x, y, x, y]);
        boxes.reduce(|a, b| [a[0].min(b[0]), a[1].min(b[1]), a[2].max(b[2]), a[3].max(b[3])])
    }

    /// Prefixes `text` with the file name. Replaces control characters, because `text` may quote
    /// the file and is printed to a terminal.
    pub(crate) fn format_notice(&self, text: impl std::fmt::Display) -> String {
        format!("{}: {text}", self.name).replace(char::is_control, " ")
    }
}
