use std::io::{self, BufWriter, Write};
use std::path::Path;

use geo_math::Image;
use image::codecs::jpeg::JpegEncoder;
use image::{ImageBuffer, Rgba};

use crate::Error;

/// An output image format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ImageFormat {
    /// Lossless, with an alpha channel if any pixel is translucent.
    Png,
    /// Quality 92, without an alpha channel.
    Jpeg,
}

impl ImageFormat {
    /// Returns the format that the extension of `path` names.
    ///
    /// # Errors
    ///
    /// If the extension is not `png`, `jpg` or `jpeg`.
    pub fn from_path(path: impl AsRef<Path>) -> Result<Self, Error> {
        match image::ImageFormat::from_path(&path) {
            Ok(image::ImageFormat::Png) => Ok(Self::Png),
            Ok(image::ImageFormat::Jpeg) => Ok(Self::Jpeg),
            _ => Err(Error::ImageFormat(resource_io::redact_path(path))),
        }
    }

    /// Encodes `image` into `out`.
    ///
    /// # Errors
    ///
    /// If encoding or writing fails.
    pub fn write(self, image: &Image, out: impl Write) -> io::Result<()> {
        let mut out = BufWriter::new(out);
        match self {
            Self::Png => write_png(image, &mut out)?,
            Self::Jpeg => {
                let pixels = ImageBuffer::<Rgba<u8>, _>::from_raw(
                    image.width(),
                    image.height(),
                    image.rgba(),
                );
                let pixels = pixels.ok_or(io::ErrorKind::InvalidInput)?;
                JpegEncoder::new_with_quality(&mut out, 92)
                    .encode_image(&pixels)
                    .map_err(io::Error::other)?;
            }
        }
        out.flush()
    }
}

/// Encodes row by row, so that a large image is not copied.
fn write_png(image: &Image, out: impl Write) -> io::Result<()> {
    let pixels = image.rgba().as_chunks::<4>().0;
    let has_alpha = pixels.iter().any(|pixel| pixel[3] < 255);
    let mut encoder = png::Encoder::new(out, image.width(), image.height());
    encoder.set_color(if has_alpha { png::ColorType::Rgba } else { png::ColorType::Rgb });
    // Better compression takes forty times as long.
    encoder.set_compression(png::Compression::Fast);
    encoder.set_filter(png::Filter::Adaptive);
    let (mut writer, mut rgb) = (encoder.write_header()?, Vec::new());
    let mut rows = writer.stream_writer_with_size(1 << 16)?;
    for row in pixels.chunks(image.width() as usize) {
        rgb.clear();
        rgb.extend(row.iter().map(|&[r, g, b, _]| [r, g, b]));
        rows.write_all(if has_alpha { row.as_flattened() } else { rgb.as_flattened() })?;
    }
    rows.finish()?;
    Ok(writer.finish()?)
}

/// Saves `image` in the format that the extension of `path` names. An existing file is replaced
/// atomically.
///
/// # Errors
///
/// If the extension is unknown, or the file cannot be written.
pub fn save_image(image: &Image, path: impl AsRef<Path>) -> Result<(), Error> {
    let (path, format) = (path.as_ref(), ImageFormat::from_path(&path)?);
    resource_io::write_atomically(path, |file| format.write(image, file))
        .map_err(|cause| Error::Write { path: resource_io::redact_path(path), cause })
}

/// Reads a PNG or JPEG file, for example an icon.
///
/// # Errors
///
/// If the file cannot be read or decoded.
pub fn open_image(path: impl AsRef<Path>) -> Result<Image, Error> {
    let path = path.as_ref();
    let bytes = std::fs::read(path).map_err(|error| error.to_string());
    bytes
        .and_then(|bytes| crate::open::decode_image(&bytes))
        .map_err(|cause| Error::ImageDecode { path: resource_io::redact_path(path), cause })
}
