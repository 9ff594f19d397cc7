//! PNG, JPEG and WebP files, georeferenced by a world file.

use std::io::Cursor;

use image::{ImageDecoder, ImageReader};
use resource_io::{MAX_BUFFER_SIZE, Resource};

use super::band_file::BandFile;
use super::band_interpretation::BandMetadata;
use super::bands::BandReader;
use super::block_cache::{self, MAX_SINGLE_BLOCK_PIXEL_COUNT, RowSink};
use super::origin::FileOrigin;
use super::row_decoder::RowDecoder;
use super::sidecars::{self, Georeference};
use crate::context::OpenContext;
use crate::error::{CONVERT_TO_COG, RasterErrorKind, Result};
use crate::pyramid::layout::Level;
use crate::raster::Raster;

/// The maximum size in bytes of one decoded image on disk.
const MAX_DECODED_BYTES: u64 = 16 << 30;
const MAX_SIDE: usize = 500_000;

pub(crate) fn detect_format(signature: &[u8]) -> Option<&'static str> {
    match signature {
        [0x89, b'P', b'N', b'G', ..] => Some("PNG"),
        [0xff, 0xd8, 0xff, ..] => Some("JPEG"),
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => Some("WebP"),
        _ => None,
    }
}

/// Reads the image header in `bytes`. No size limit is applied, so the caller must check the
/// dimensions.
pub(crate) fn create_decoder(bytes: &[u8]) -> Result<impl ImageDecoder> {
    let mut reader = ImageReader::new(Cursor::new(bytes)).with_guessed_format()?;
    reader.no_limits();
    reader.into_decoder().map_err(RasterErrorKind::malformed)
}

pub(crate) fn open(context: &OpenContext<'_>, resource: Resource) -> Result<Raster> {
    let format = detect_format(&resource.read_signature()?).unwrap_or("image");
    let RowDecoder { pixels, buffered_encoding, .. } = RowDecoder::new(&resource, format)?;
    let (size, band_count) = (pixels.size, pixels.band_count);
    let unsupported = |feature: &str| Err(RasterErrorKind::unsupported(feature, CONVERT_TO_COG));
    let bytes = || pixels.row_bytes() as u64 * size[1] as u64;
    match buffered_encoding {
        _ if size.contains(&0) => return Err(RasterErrorKind::malformed("it has no pixels")),
        _ if size[0].max(size[1]) > MAX_SIDE || bytes() > MAX_DECODED_BYTES => {
            return unsupported("an image of more than 16 GB of pixels, or 500,000 along a side,");
        }
        Some(kind) if bytes() > MAX_BUFFER_SIZE => {
            return unsupported(&format!("{kind} of more than 256 MB of pixels"));
        }
        _ => {}
    }
    let (info, geotransform) =
        sidecars::resolve_georeference(context, format, size, Georeference::default())?;

    let origin = FileOrigin { is_remote: false, ..FileOrigin::from_resource(&resource) };
    let decode = move |sink: RowSink<'_>| RowDecoder::new(&resource, format)?.decode(sink);
    let (level, read): (_, BandReader) = if size[0] * size[1] > MAX_SINGLE_BLOCK_PIXEL_COUNT {
        block_cache::create_reader(context, origin, pixels, decode)
    } else {
        let read = move |_, _, _: &_| {
            let mut bytes = Vec::with_capacity(pixels.row_bytes() * size[1]);
            decode(&mut |rows| {
                bytes.extend_from_slice(rows);
                Ok(())
            })?;
            Ok(Some(pixels.to_bands(bytes)))
        };
        (Level::new(size, size, size), Box::new(read))
    };
    let alpha = band_count.is_multiple_of(2).then_some(band_count - 1);
    let metadata = BandMetadata {
        sample_type: pixels.sample_type,
        band_count,
        alpha,
        ..BandMetadata::default()
    };
    BandFile { info, geotransform, levels: vec![level], metadata, origin, read }
        .into_raster(context)
}
