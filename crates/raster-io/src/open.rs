//! Detects the format of a source and dispatches to its reader.

use std::cell::RefCell;
use std::path::Path;

use resource_io::redact_source;
use resource_io::uri::{get_extension, get_file_name, is_url};

use crate::context::OpenContext;
use crate::error::{
    CONVERT_TO_COG, RasterError, RasterErrorKind, Result, imagery_as_heights_error,
};
use crate::fetcher::Fetcher;
use crate::options::ReadOptions;
use crate::raster::{Raster, RasterKind};
use crate::source_spec::{SourceSpec, split_source};
use crate::{files, sample_transform, tiles};

const EXTENSIONS: [&str; 17] = [
    "tif", "tiff", "gtiff", "cog", "hgt", "dt0", "dt1", "dt2", "png", "jpg", "jpeg", "webp",
    "mbtiles", "pmtiles", "terrain", "jp2", "vrt",
];

/// Opens a file, directory, URL or tile template, with an optional prefix and settings.
///
/// Reads the metadata of `source`, and at most one tile or a few blocks to detect their content.
/// Other samples are read on demand. Blocks the thread during network requests.
///
/// # Errors
///
/// Returns an error if the source is missing, corrupt or in an unsupported format, if a setting is
/// invalid, or if the source does not match [`ReadOptions::kind`].
pub fn open(source: &str, options: &ReadOptions) -> Result<Raster, RasterError> {
    let name = redact_source(split_source(source).1);
    let open = || {
        let spec = SourceSpec::parse(source, options)?;
        let context = OpenContext {
            name: &name,
            spec: &spec,
            options,
            fetcher: Fetcher::new(options),
            inputs: RefCell::default(),
        };
        let Raster { mut info, data } = open_by_format(&context)?;
        info.name = name.clone();
        info.inputs = context.inputs.take();
        info.datum = spec.datum.unwrap_or(info.datum);
        // The attribution is displayed verbatim, in terminals too.
        let attribution = spec.attribution.clone().or(info.attribution);
        let attribution =
            attribution.map(|text| text.replace(char::is_control, " ").trim().to_owned());
        info.attribution = attribution.filter(|text| !text.is_empty());
        let raster = Raster { data: sample_transform::apply_transforms(data, &info, &spec), info };
        match spec.kind {
            Some(RasterKind::Heights) if raster.kind() != RasterKind::Heights => {
                Err(imagery_as_heights_error())
            }
            Some(RasterKind::Imagery) if raster.kind() != RasterKind::Imagery => {
                Err(RasterErrorKind::Usage("it holds heights; use it as terrain".into()))
            }
            _ => Ok(raster),
        }
    };
    resource_io::decode_or_refetch(&Default::default(), open).map_err(|kind| kind.into_error(&name))
}

/// Returns whether the prefix, name or directory layout of `source` indicates a raster. Reads no
/// file content and sends no request.
pub fn is_raster(source: &str) -> bool {
    let (prefix, address, _) = split_source(source);
    let name = get_file_name(address).to_ascii_lowercase();
    !prefix.is_empty()
        || tiles::template::is_template(address)
        || EXTENSIONS.contains(&get_extension(address).as_str())
        || ["layer.json", "tiles.json", "tilejson.json", "tilemapresource.xml"]
            .contains(&name.as_str())
        || tiles::template::is_tile_directory(Path::new(address))
}

/// Detects the format of the source and opens it with the matching reader.
fn open_by_format(context: &OpenContext<'_>) -> Result<Raster> {
    let address = &context.spec.address;
    let extension = get_extension(address);
    if context.spec.is_wms {
        #[cfg(feature = "http")]
        return tiles::wms::open(context);
        #[cfg(not(feature = "http"))]
        return Err(RasterErrorKind::feature_disabled("http"));
    } else if tiles::template::is_template(address) {
        context.inputs.borrow_mut().add_template(address);
        return tiles::template::open(context);
    } else if !is_url(address) && Path::new(address).is_dir() {
        context.inputs.borrow_mut().add_directory(address);
        return tiles::template::open_directory(context);
    } else if matches!(extension.as_str(), "json" | "xml") {
        return open_index(context);
    }
    context.inputs.borrow_mut().add_file(address);
    let resource = context.fetcher.open(address)?;
    let signature = resource.read_signature()?;
    match &signature[..] {
        [] => Err(RasterErrorKind::malformed("the file is empty")),
        _ if extension == "hgt" => files::srtm::open(context, resource),
        [b'I', b'I', 42 | 43, 0, ..] | [b'M', b'M', 0, 42 | 43, ..] => {
            #[cfg(feature = "geotiff")]
            return files::geotiff::open(context, resource);
            #[cfg(not(feature = "geotiff"))]
            Err(RasterErrorKind::feature_disabled("geotiff"))
        }
        _ if signature.starts_with(b"SQLite format 3") => {
            #[cfg(feature = "mbtiles")]
            return tiles::mbtiles::open(context);
            #[cfg(not(feature = "mbtiles"))]
            Err(RasterErrorKind::feature_disabled("mbtiles"))
        }
        _ if signature.starts_with(b"PMTiles") => tiles::pmtiles::open(context, resource),
        _ if files::dted::find_header_offset(&signature).is_some() => {
            files::dted::open(context, resource)
        }
        _ if files::image_file::detect_format(&signature).is_some() => {
            files::image_file::open(context, resource)
        }
        _ if extension == "terrain" => Err(RasterErrorKind::Usage(
            "one quantized-mesh tile does not say where it lies; name its set's layer.json".into(),
        )),
        [b'{', ..] | [b'<', b'?', ..] if !EXTENSIONS.contains(&extension.as_str()) => {
            open_index(context)
        }
        [b'P', b'K', ..] => Err(RasterErrorKind::unsupported("a zipped raster", "unzip it first")),
        _ if extension == "jp2" => Err(RasterErrorKind::unsupported("JPEG 2000", CONVERT_TO_COG)),
        _ if extension == "vrt" => {
            Err(RasterErrorKind::unsupported("GDAL's virtual format", CONVERT_TO_COG))
        }
        _ if EXTENSIONS.contains(&extension.as_str()) => {
            Err(RasterErrorKind::malformed(format!("invalid signature for a .{extension} file")))
        }
        _ => Err(RasterErrorKind::unsupported(
            "this kind of file",
            "if it is a raster, convert it with `gdal_translate -of COG`",
        )),
    }
}

fn open_index(context: &OpenContext<'_>) -> Result<Raster> {
    let raster = tiles::index::open(context, &context.spec.address)?;
    context.inputs.borrow_mut().add_index(&context.spec.address);
    Ok(raster)
}
