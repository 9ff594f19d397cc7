//! Decompresses one TIFF tile or strip.

use std::io::Read;

use image::DynamicImage;
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

use super::tags::{self, Tags};
use crate::error::{CONVERT_TO_COG, RasterErrorKind, Result};
use crate::files::image_file;

pub(super) enum Codec {
    Uncompressed,
    Lzw,
    Deflate,
    PackBits,
    Zstd,
    WebP,
    Jpeg { tables: Vec<u8>, is_ycbcr: bool },
}

impl Codec {
    pub(super) fn new(tags: &Tags) -> Result<Self> {
        let is_ycbcr = tags.get_integer(tags::PHOTOMETRIC) == Some(6);
        let unsupported = |name: &str| {
            Err(RasterErrorKind::unsupported(format!("{name} compression"), CONVERT_TO_COG))
        };
        match tags.get_integer(tags::COMPRESSION).unwrap_or(1) {
            7 => Ok(Self::Jpeg { tables: tags.get_bytes(tags::JPEG_TABLES).to_vec(), is_ycbcr }),
            6 => unsupported("old-style JPEG"),
            _ if is_ycbcr => {
                Err(RasterErrorKind::unsupported("YCbCr colour outside JPEG", CONVERT_TO_COG))
            }
            1 => Ok(Self::Uncompressed),
            5 => Ok(Self::Lzw),
            8 | 32946 => Ok(Self::Deflate),
            32773 => Ok(Self::PackBits),
            50000 => Ok(Self::Zstd),
            50001 => Ok(Self::WebP),
            2..=4 => unsupported("fax"),
            34712 => unsupported("JPEG 2000"),
            34887 => unsupported("LERC"),
            34925 => unsupported("LZMA"),
            50002 | 52546 => unsupported("JPEG XL"),
            code => unsupported(&format!("TIFF's number {code}")),
        }
    }

    /// Decompresses `compressed` into `output`, whose rows have `row_bytes` bytes and whose pixels
    /// have `bands` samples.
    pub(super) fn decompress(
        &self,
        compressed: &[u8],
        output: &mut [u8],
        row_bytes: usize,
        bands: usize,
    ) -> Result<()> {
        let malformed_error = |cause: &dyn std::fmt::Display| {
            RasterErrorKind::malformed(format!("a block of pixels is damaged: {cause}"))
        };
        let mut fill = |reader: &mut dyn Read| {
            reader.read_exact(output).map_err(|error| malformed_error(&error))
        };
        match self {
            Self::Uncompressed => fill(&mut &*compressed),
            Self::Deflate => fill(&mut flate2::bufread::ZlibDecoder::new(compressed)),
            Self::Zstd => fill(
                &mut ruzstd::decoding::StreamingDecoder::new(compressed)
                    .map_err(|error| malformed_error(&error))?,
            ),
            Self::PackBits => decompress_packbits(compressed, output)
                .ok_or_else(|| malformed_error(&"it ends early")),
            Self::Lzw => {
                decompress_lzw(compressed, output).map_err(|cause| malformed_error(&cause))
            }
            Self::WebP => {
                let decoder = image_file::create_decoder(compressed)?;
                if image::ImageDecoder::dimensions(&decoder).0 as usize * bands != row_bytes {
                    return Err(malformed_error(&"it has the wrong width"));
                }
                let image =
                    DynamicImage::from_decoder(decoder).map_err(|error| malformed_error(&error))?;
                fill(&mut &*if bands == 4 {
                    image.into_rgba8().into_raw()
                } else {
                    image.into_rgb8().into_raw()
                })
            }
            Self::Jpeg { tables, is_ycbcr } => {
                let pixels = decompress_jpeg(tables, compressed, *is_ycbcr, row_bytes)
                    .map_err(|cause| malformed_error(&cause))?;
                fill(&mut &*pixels)
            }
        }
    }
}

fn decompress_lzw(mut compressed: &[u8], mut output: &mut [u8]) -> Result<(), String> {
    // Writers often omit the end code, so decoding stops as soon as the block is full.
    let configuration =
        weezl::decode::Configuration::with_tiff_size_switch(weezl::BitOrder::Msb, 8);
    let mut decoder = configuration.with_yield_on_full_buffer(true).build();
    while !output.is_empty() {
        let step = decoder.decode_bytes(compressed, output);
        (compressed, output) = (&compressed[step.consumed_in..], &mut output[step.consumed_out..]);
        if !output.is_empty()
            && !matches!(step.status.map_err(|error| error.to_string())?, weezl::LzwStatus::Ok)
        {
            return Err("it ends early".into());
        }
    }
    Ok(())
}

fn decompress_packbits(mut compressed: &[u8], mut output: &mut [u8]) -> Option<()> {
    while !output.is_empty() {
        let code = *compressed.split_off_first()? as i8;
        let run = output.split_off_mut(
            ..if code == -128 {
                0
            } else {
                (usize::from(code.unsigned_abs()) + 1).min(output.len())
            },
        )?;
        match code {
            -128 => {}
            0.. => run.copy_from_slice(compressed.split_off(..run.len())?),
            _ => run.fill(*compressed.split_off_first()?),
        }
    }
    Some(())
}

fn decompress_jpeg(
    tables: &[u8],
    compressed: &[u8],
    is_ycbcr: bool,
    row_bytes: usize,
) -> Result<Vec<u8>, String> {
    // The shared tables are a separate JPEG stream: join the two without the inner EOI and SOI
    // markers.
    let joined = match (tables.split_last_chunk::<2>(), compressed.split_first_chunk::<2>()) {
        (Some((tables, _)), Some((_, image))) => [tables, image].concat(),
        _ => compressed.to_vec(),
    };
    let options = DecoderOptions::default().set_max_width(1 << 16).set_max_height(1 << 16);
    let mut decoder = JpegDecoder::new_with_options(ZCursor::new(joined), options);
    decoder.decode_headers().map_err(|error| error.to_string())?;
    let color_space = decoder.input_colorspace().filter(|_| !is_ycbcr).unwrap_or(ColorSpace::RGB);
    if decoder
        .dimensions()
        .is_none_or(|(width, _)| width * color_space.num_components() != row_bytes)
    {
        return Err("it has the wrong width".into());
    }
    decoder.set_options(options.jpeg_set_out_colorspace(color_space));
    decoder.decode().map_err(|error| error.to_string())
}
