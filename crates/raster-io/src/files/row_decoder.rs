//! Decodes a PNG, JPEG or WebP incrementally by rows, where its encoding allows that.

use image::{ImageDecoder, ImageReader};
use resource_io::{Resource, ResourceReader};
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;
use zune_jpeg::{JpegDecoder, ScanlineReadStatus};

use super::bands::SampleType;
use super::block_cache::{PixelLayout, RowSink};
use crate::error::{RasterErrorKind, Result};

/// The maximum height in pixels of a row of JPEG blocks.
const JPEG_BATCH_ROW_COUNT: usize = 32;

/// A decoder of an image whose header has been read.
pub(super) struct RowDecoder<'a> {
    pub(super) pixels: PixelLayout,
    /// The name of the encoding, if it requires the entire image in memory for decoding.
    pub(super) buffered_encoding: Option<&'static str>,
    decoder: Decoder<'a>,
}

enum Decoder<'a> {
    Png(Box<png::Reader<ResourceReader<'a>>>),
    Jpeg(Box<JpegDecoder<ResourceReader<'a>>>),
    Other(Box<dyn ImageDecoder + 'a>),
}

impl<'a> RowDecoder<'a> {
    pub(super) fn new(resource: &'a Resource, format: &str) -> Result<Self> {
        let stream = ResourceReader::new(resource, 1 << 20);
        let pixels = |size: (u32, u32), sample_type, band_count| PixelLayout {
            size: [size.0 as usize, size.1 as usize],
            sample_type,
            band_count,
        };
        let (pixels, buffered_encoding, decoder) = match format {
            "PNG" => {
                let mut decoder = png::Decoder::new(stream);
                decoder.set_transformations(png::Transformations::EXPAND);
                let reader = decoder.read_info().map_err(RasterErrorKind::malformed)?;
                let (color, depth) = reader.output_color_type();
                let sample_type =
                    if depth == png::BitDepth::Sixteen { SampleType::U16 } else { SampleType::U8 };
                (
                    pixels(reader.info().size(), sample_type, color.samples()),
                    reader.info().interlaced.then_some("an interlaced PNG"),
                    Decoder::Png(reader.into()),
                )
            }
            "JPEG" => {
                let options =
                    DecoderOptions::default().set_max_width(1 << 16).set_max_height(1 << 16);
                let options = options.set_strict_mode(false);
                let mut decoder = JpegDecoder::new_with_options(stream, options);
                decoder.decode_headers().map_err(RasterErrorKind::malformed)?;
                let is_grey = decoder.input_colorspace() == Some(ColorSpace::Luma);
                let color_space = if is_grey { ColorSpace::Luma } else { ColorSpace::RGB };
                decoder.set_options(options.jpeg_set_out_colorspace(color_space));
                let (width, height) = decoder.dimensions().unwrap_or_default();
                (
                    pixels(
                        (width as u32, height as u32),
                        SampleType::U8,
                        color_space.num_components(),
                    ),
                    (decoder.buffers_all_coefficients() == Some(true))
                        .then_some("a progressive JPEG"),
                    Decoder::Jpeg(decoder.into()),
                )
            }
            _ => {
                let reader = ImageReader::new(stream).with_guessed_format()?;
                let decoder = reader.into_decoder().map_err(RasterErrorKind::malformed)?;
                let band_count = decoder.color_type().channel_count().into();
                (
                    pixels(decoder.dimensions(), SampleType::U8, band_count),
                    Some("a WebP"),
                    Decoder::Other(Box::new(decoder)),
                )
            }
        };
        Ok(Self { pixels, buffered_encoding, decoder })
    }

    pub(super) fn decode(self, sink: RowSink<'_>) -> Result<()> {
        let (row_bytes, height) = (self.pixels.row_bytes(), self.pixels.size[1]);
        match self.decoder {
            Decoder::Png(mut reader) => {
                let batch_row_count = if self.buffered_encoding.is_some() { height } else { 1 };
                let mut rows = vec![0; row_bytes * batch_row_count];
                for _ in 0..height / batch_row_count {
                    match self.buffered_encoding {
                        Some(_) => reader.next_frame(&mut rows).map(drop),
                        None => reader.read_row(&mut rows).map(drop),
                    }
                    .map_err(|error| match error {
                        png::DecodingError::IoError(error) => error.into(),
                        other => RasterErrorKind::malformed(other),
                    })?;
                    if self.pixels.sample_type == SampleType::U16 {
                        let samples = rows.as_chunks_mut().0.iter_mut();
                        samples.for_each(|pair| *pair = u16::from_be_bytes(*pair).to_ne_bytes());
                    }
                    sink(&rows)?;
                }
                Ok(())
            }
            Decoder::Jpeg(mut decoder) => {
                let (mut session, mut rows) =
                    (decoder.scanline_output(), vec![0; row_bytes * JPEG_BATCH_ROW_COUNT]);
                loop {
                    match session
                        .read_scanlines(&mut rows, row_bytes)
                        .map_err(RasterErrorKind::malformed)?
                    {
                        ScanlineReadStatus::RowsProcessed { rows: row_count @ 1.. } => {
                            sink(&rows[..row_count * row_bytes])?
                        }
                        _ if session.output_scanline() == height => return Ok(()),
                        _ => return Err(RasterErrorKind::truncated()),
                    }
                }
            }
            Decoder::Other(decoder) => {
                let mut rows = vec![0; row_bytes * height];
                decoder.read_image_boxed(&mut rows).map_err(RasterErrorKind::malformed)?;
                sink(&rows)
            }
        }
    }
}
