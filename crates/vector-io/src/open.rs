//! Entry points for reading: detects the format and dispatches to its reader.

use std::{borrow::Cow, fs::File, io::Read, path::Path};

use geo_math::ReferenceSystem;

use crate::{
    Dataset, VectorFormat,
    error::{ErrorKind, Result, VectorError},
    format::{self, FileType},
    limits,
    read_context::ReadContext,
};

/// Options for [`open`] and [`read`].
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    /// The coordinate reference system to assume if the file declares none, or an unsupported one.
    pub crs: Option<ReferenceSystem>,
    /// Whether the file stores latitude, or northing, first.
    pub swap_axes: bool,
    /// The name of the only layer to read. By default all layers are read, in order.
    pub layer: Option<String>,
    /// The names of a CSV file's longitude and latitude columns, or of its one well-known text
    /// column. By default they are detected from conventional names.
    pub columns: Vec<String>,
    /// The encoding of a CSV file, an XML file or a Shapefile's table, such as `windows-1252`.
    pub encoding: Option<String>,
    /// Whether to follow links to local files outside the input file's directory. The network is
    /// never accessed.
    pub allow_outside_links: bool,
}

/// Reads the vector file at `path`. The format is detected from the content, not the extension.
///
/// # Errors
///
/// If the file cannot be read, is in an unknown format, is malformed or ambiguous, exceeds one of
/// the [`limits`], or does not match `options`. [`VectorError::kind`] distinguishes these cases.
pub fn open(path: impl AsRef<Path>, options: &ReadOptions) -> Result<Dataset> {
    let path = path.as_ref();
    let mut context =
        ReadContext::new(resource_io::redact_path(path).display().to_string(), options);
    let result = read_file(path, &mut context);
    context.finish(result)
}

/// Reads a vector file from `bytes`. `name` is used in errors and notices.
///
/// A Shapefile must be zipped. If `bytes` is a `Vec` of GeoArrow, the dataset retains it instead of
/// copying the coordinates.
///
/// # Errors
///
/// If `bytes` is in an unknown format, is malformed or ambiguous, exceeds one of the [`limits`], or
/// does not match `options`. [`VectorError::kind`] distinguishes these cases.
pub fn read<'a>(
    bytes: impl Into<Cow<'a, [u8]>>,
    name: &str,
    options: &ReadOptions,
) -> Result<Dataset> {
    let mut context = ReadContext::new(name.to_owned(), options);
    let result = read_bytes(bytes.into(), &mut context);
    context.finish(result)
}

fn read_file(path: &Path, context: &mut ReadContext<'_>) -> Result<()> {
    let reject = |cause| Err(VectorError::new(ErrorKind::UnknownFormat, cause));
    if ["http:", "https:"].iter().any(|scheme| path.starts_with(scheme)) {
        return reject("shapes are not read from URLs; download the file first");
    } else if path.is_dir() {
        return reject("this is a directory; specify a file in it");
    } else if path.extension().is_some_and(|extension| {
        extension.eq_ignore_ascii_case("dbf") || extension.eq_ignore_ascii_case("shx")
    }) {
        return reject("this is a part of a Shapefile; open the .shp beside it");
    }
    let mut file = File::open(path)?;
    let metadata = file.metadata()?;
    check_size(metadata.len())?;
    context.dataset.sources.push(path.to_owned());
    let mut bytes = Vec::new();
    (&file).take(format::HEAD_BYTES).read_to_end(&mut bytes)?;
    match format::detect_file_type(&bytes) {
        // GeoJSON and GeoPackage are read without loading the entire file into memory.
        Some(FileType::Uncompressed(VectorFormat::GeoJson))
            if metadata.is_file() && !is_utf16(&bytes) =>
        {
            if crate::geojson::read_file(&file, context)? {
                return Ok(());
            }
            std::io::Seek::seek(&mut file, std::io::SeekFrom::Start(bytes.len() as u64))?;
        }
        #[cfg(feature = "geopackage")]
        Some(FileType::Uncompressed(VectorFormat::GeoPackage)) if metadata.is_file() => {
            return crate::geopackage::read_file(path, context);
        }
        None if bytes.len() as u64 == format::HEAD_BYTES => {
            return Err(unknown_format_error(&bytes));
        }
        _ => {}
    }
    bytes.reserve_exact((metadata.len() as usize).saturating_sub(bytes.len()));
    file.by_ref().take(limits::MAX_FILE_BYTES).read_to_end(&mut bytes)?;
    read_bytes(bytes.into(), context)
}

fn read_bytes(bytes: Cow<'_, [u8]>, context: &mut ReadContext<'_>) -> Result<()> {
    check_size(bytes.len() as u64)?;
    let file_type = format::detect_file_type(&bytes);
    context.dataset.is_rewrite_lossy |=
        matches!(file_type, Some(FileType::Zip | FileType::Gzip)) || is_utf16(&bytes);
    match file_type {
        #[cfg(feature = "archives")]
        Some(FileType::Zip) => crate::archive::read_zip(bytes.into_owned(), context),
        #[cfg(feature = "archives")]
        Some(FileType::Gzip) => read_unpacked(crate::archive::gunzip(&bytes)?.into(), context),
        #[cfg(not(feature = "archives"))]
        Some(FileType::Zip | FileType::Gzip) => Err(disabled_feature_error("archives")),
        _ => read_unpacked(bytes, context),
    }
}

/// Reads a file that is not an archive.
pub(crate) fn read_unpacked(bytes: Cow<'_, [u8]>, context: &mut ReadContext<'_>) -> Result<()> {
    let Some(FileType::Uncompressed(format)) = format::detect_file_type(&bytes) else {
        return Err(unknown_format_error(&bytes));
    };
    context.dataset.format = format;
    match format {
        VectorFormat::GeoJson => {
            let utf8 = is_utf16(&bytes).then(|| encoding_rs::UTF_8.decode(&bytes).0);
            let text = utf8.as_deref().map_or(&*bytes, str::as_bytes);
            if crate::geojson::read(text, context)? {
                Ok(())
            } else {
                crate::topojson::read(text, context)
            }
        }
        VectorFormat::FlatGeobuf => crate::flatgeobuf::read(&bytes, context),
        #[cfg(feature = "shapefile")]
        VectorFormat::Shapefile => crate::shapefile::read(&bytes, context),
        #[cfg(feature = "geopackage")]
        VectorFormat::GeoPackage => crate::geopackage::read(bytes.into_owned(), context),
        #[cfg(feature = "geoarrow")]
        VectorFormat::GeoArrow => crate::geoarrow::read(bytes.into_owned(), context),
        #[cfg(feature = "kml")]
        VectorFormat::Kml => crate::kml::read(&bytes, context),
        #[cfg(feature = "gpx")]
        VectorFormat::Gpx => crate::gpx::read(&bytes, context),
        #[cfg(feature = "csv")]
        VectorFormat::Csv => crate::csv::read(&bytes, context),
        _ => Err(disabled_feature_error(format.name())),
    }
}

fn is_utf16(bytes: &[u8]) -> bool {
    encoding_rs::Encoding::for_bom(bytes)
        .is_some_and(|(encoding, _)| encoding != encoding_rs::UTF_8)
}

fn check_size(bytes: u64) -> Result<()> {
    if bytes <= limits::MAX_FILE_BYTES {
        Ok(())
    } else {
        Err(limits::exceeded_error(limits::MAX_FILE_BYTES, "bytes in a file"))
    }
}

pub(crate) fn disabled_feature_error(feature: &str) -> VectorError {
    VectorError::unsupported(format_args!("vector-io was built without its `{feature}` feature"))
}

fn unknown_format_error(bytes: &[u8]) -> VectorError {
    let cause = match bytes[format::get_bom_length(bytes)..].trim_ascii() {
        [] => "the file is empty",
        [b'P', b'A', b'R', b'1', ..] => {
            "Parquet is not read; save it as Arrow IPC (Feather) or GeoPackage"
        }
        _ => "not GeoJSON, TopoJSON, Shapefile, GeoPackage, FlatGeobuf, GeoArrow, KML, GPX or CSV",
    };
    VectorError::new(ErrorKind::UnknownFormat, cause)
}
