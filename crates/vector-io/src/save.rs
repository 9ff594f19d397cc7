//! Writes a dataset as GeoJSON or GeoArrow.

use std::{
    borrow::Cow,
    fs,
    io::{BufWriter, Write},
    path::Path,
};

use shape_tess::PathType;

use crate::{
    Column, Dataset, FeatureShapes, Geometries, Properties, ShapeOptions, Value, VectorFormat,
    error::{ErrorKind, Result, VectorError},
    message::format_count,
    rfc7946,
    shape_properties::PATH,
    vertex_arrays,
};

/// Options for [`Dataset::save`] and [`Dataset::write`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct WriteOptions {
    /// Whether to preserve vertices and foreign members as they were read. By default they are
    /// normalised to RFC 7946: cut at the antimeridian, with curves and circles densified.
    pub preserve_geometry: bool,
    /// How features are interpreted as shapes during normalisation.
    pub shapes: ShapeOptions,
    /// Whether a file that the dataset was read from may be overwritten.
    pub replace_input: bool,
}

/// The data that is passed to a format writer.
pub(crate) struct Output<'a> {
    pub(crate) dataset: &'a Dataset,
    pub(crate) geometries: Cow<'a, Geometries>,
    pub(crate) properties: Cow<'a, Properties>,
    /// How the features of `dataset` are interpreted.
    pub(crate) shapes: FeatureShapes<'a>,
    pub(crate) preserve_geometry: bool,
}

impl Output<'_> {
    /// Normalises the geometry to RFC 7946, and returns notices that describe the changes.
    fn normalize(&mut self) -> Result<Vec<String>> {
        let (dataset, shapes) = (self.dataset, &self.shapes);
        let has_vertex_arrays = vertex_arrays::list_columns(dataset.properties()).next().is_some();
        let (normalized, mut modified_features) = rfc7946::normalize(shapes, has_vertex_arrays)?;
        if let Some(source_vertices) = &normalized.source_vertices {
            vertex_arrays::realign(
                dataset,
                &normalized.geometries,
                source_vertices,
                self.properties.to_mut(),
            )?;
        }
        self.geometries = Cow::Owned(normalized.geometries);
        let mut notices = shapes.notices();
        if !modified_features.is_empty() {
            notices.push(dataset.format_notice(format_args!(
                "cut, densified or untangled {} to suit other programs; --as-given keeps the vertices",
                format_count(modified_features.len(), "feature")
            )));
        }
        // Densified edges are linear, so the `path` property must be updated.
        modified_features.retain(|&feature| {
            shapes.properties.read_path_type(feature).is_some_and(|path| path != PathType::Linear)
        });
        if !modified_features.is_empty() {
            self.properties.to_mut().map_column(PATH, |feature, path| {
                let is_straight = modified_features.binary_search(&feature).is_ok();
                Some(if is_straight { Value::Text(PathType::Linear.name()) } else { path })
            })?;
            notices.push(dataset.format_notice(format_args!(
                "set the path of {} to linear",
                format_count(modified_features.len(), "densified feature")
            )));
        }
        Ok(notices)
    }
}

impl VectorFormat {
    /// Returns the output format for the extension of `path`, or `None` if it is not a writable
    /// format.
    pub fn from_output_path(path: impl AsRef<Path>) -> Option<Self> {
        match &*path.as_ref().extension()?.to_str()?.to_ascii_lowercase() {
            "geojson" | "json" => Some(Self::GeoJson),
            "arrow" | "feather" | "ipc" | "geoarrow" => Some(Self::GeoArrow),
            _ => None,
        }
    }
}

impl Dataset {
    /// Atomically writes a `.geojson` or `.arrow` file to `path`.
    ///
    /// Returns single-line warnings about what was assumed, changed or omitted, to be displayed
    /// once.
    ///
    /// # Errors
    ///
    /// If the extension of `path` is not a writable format, if `path` is an input file and
    /// [`WriteOptions::replace_input`] is not set, or if [`write`](Self::write) fails. An existing
    /// file is then unchanged.
    pub fn save(&self, path: impl AsRef<Path>, options: &WriteOptions) -> Result<Vec<String>> {
        let path = path.as_ref();
        self.save_to(path, options)
            .map_err(|error| error.in_file(resource_io::redact_path(path).display()))
    }

    fn save_to(&self, path: &Path, options: &WriteOptions) -> Result<Vec<String>> {
        let format = VectorFormat::from_output_path(path).ok_or_else(unwritable_format_error)?;
        let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        if !options.replace_input
            && self
                .sources
                .iter()
                .any(|source| fs::canonicalize(source).is_ok_and(|source| source == target))
        {
            return Err(VectorError::new(
                ErrorKind::BadOption,
                "this is the input; write another file, or add --replace-input",
            ));
        }
        resource_io::write_atomically(path, |file| self.write(file, format, options))
    }

    /// Writes GeoJSON or GeoArrow to `stream`, and returns warnings as [`save`](Self::save) does.
    ///
    /// # Errors
    ///
    /// If `format` is not writable or its Cargo feature is disabled, if a geometry to normalise is
    /// not a valid shape, if the output exceeds one of the [`limits`](crate::limits), or if
    /// `stream` fails.
    pub fn write(
        &self,
        stream: impl Write,
        format: VectorFormat,
        options: &WriteOptions,
    ) -> Result<Vec<String>> {
        type Writer = fn(&Output<'_>, &mut dyn Write, &mut Vec<String>) -> Result<()>;
        let writer: Writer = match format {
            VectorFormat::GeoJson => crate::geojson::write,
            #[cfg(feature = "geoarrow")]
            VectorFormat::GeoArrow => crate::geoarrow::write,
            #[cfg(not(feature = "geoarrow"))]
            VectorFormat::GeoArrow => return Err(crate::open::disabled_feature_error("geoarrow")),
            _ => return Err(unwritable_format_error()),
        };
        let mut output = Output {
            dataset: self,
            geometries: Cow::Borrowed(self.geometries()),
            properties: Cow::Borrowed(self.properties()),
            shapes: self.shapes(&options.shapes),
            preserve_geometry: options.preserve_geometry,
        };
        let mut notices =
            if options.preserve_geometry { Vec::new() } else { output.normalize()? };
        if !self.overlays.is_empty() {
            notices.push(
                self.format_notice(
                    "wrote ground overlays as their outlines, without their pictures",
                ),
            );
        }
        if !self.omitted_metadata.is_empty() {
            notices.push(
                self.format_notice(format_args!("left out metadata: {}", self.omitted_metadata)),
            );
        }
        let mut stream = BufWriter::with_capacity(1 << 16, stream);
        writer(&output, &mut stream, &mut notices)?;
        stream.flush()?;
        Ok(notices)
    }

    /// Returns whether writing the dataset in its own format reproduces the entire content of its file.
    pub(crate) fn is_rewrite_lossless(&self) -> bool {
        self.notices.is_empty()
            && !self.is_rewrite_lossy
            && self.retyped_columns.is_empty()
            && self.omitted_metadata.is_empty()
            && (self.format != VectorFormat::GeoJson || crate::geojson::is_lossless(self))
    }

    /// Returns a warning if any of `columns`, which are written as JSON, has a NaN or an infinity.
    pub(crate) fn warn_of_non_finite<'a>(
        &self,
        mut columns: impl Iterator<Item = &'a Column>,
    ) -> Option<String> {
        columns
            .any(|column| column.iter_exact().any(|(_, value)| value.contains_non_finite()))
            .then(|| {
                self.format_notice(
                    "wrote NaN and infinite properties as null, since JSON has neither",
                )
            })
    }
}

fn unwritable_format_error() -> VectorError {
    VectorError::new(
        ErrorKind::BadOption,
        "only GeoJSON (.geojson, .json) and GeoArrow (.arrow, .feather) are written",
    )
}
