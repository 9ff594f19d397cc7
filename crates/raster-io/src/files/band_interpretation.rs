//! Converts a file's values to heights or colours.

use super::band_roles::BandRoles;
use super::bands::{Bands, SampleType};
use super::gdal_metadata::GdalMetadata;
use crate::encoding::Encoding;
use crate::raster::RasterKind;

/// A height below this many metres, such as -32768 or -3.4e38, is no data even if it is undeclared.
pub(super) const MIN_HEIGHT: f32 = -30_000.0;

/// The metadata that a file declares about its bands.
#[derive(Clone, Debug, Default)]
pub(super) struct BandMetadata {
    pub(super) sample_type: SampleType,
    pub(super) band_count: usize,
    /// The index of the alpha band.
    pub(super) alpha: Option<usize>,
    pub(super) is_premultiplied: bool,
    /// The colour of each value of a paletted band.
    pub(super) palette: Option<Vec<[u8; 4]>>,
    pub(super) gdal: GdalMetadata,
    pub(super) roles: BandRoles,
    /// Whether the file is a TIFF whose blocks can be sampled without decoding the whole image.
    pub(super) is_seekable_tiff: bool,
}

impl BandMetadata {
    /// Returns the metadata of one band of signed 16-bit heights in metres.
    pub(super) fn for_i16_heights(no_data: i16) -> Self {
        Self {
            sample_type: SampleType::I16,
            band_count: 1,
            gdal: GdalMetadata {
                no_data: Some(no_data.into()),
                unit: Some(1.0),
                ..GdalMetadata::default()
            },
            ..Self::default()
        }
    }
}

/// The parameters of the conversion of a file's values.
#[derive(Clone, Debug)]
pub(super) struct BandInterpretation {
    pub(super) metadata: BandMetadata,
    pub(super) kind: RasterKind,
    pub(super) encoding: Option<Encoding>,
    /// The indices of the red, green and blue bands. All three are equal for a single band.
    pub(super) bands: [usize; 3],
    /// The values shown as black and as white.
    pub(super) range: [f32; 2],
    /// Values that mean no data, in addition to the declared one.
    pub(super) undeclared_no_data: Vec<f32>,
    /// Whether the band that is tagged as alpha holds near-infrared.
    pub(super) is_alpha_infrared: bool,
}

impl BandInterpretation {
    /// Returns the conversion of `bands` to colours, without a stretch.
    pub(super) fn new(
        metadata: BandMetadata,
        bands: [usize; 3],
        encoding: Option<Encoding>,
    ) -> Self {
        Self {
            metadata,
            kind: RasterKind::Imagery,
            encoding,
            bands,
            range: [0.0, 255.0],
            undeclared_no_data: Vec::new(),
            is_alpha_infrared: false,
        }
    }

    /// Returns whether one band is read, and has no palette.
    pub(super) fn is_single_band(&self) -> bool {
        self.bands == [self.bands[0]; 3] && self.metadata.palette.is_none()
    }

    /// Returns whether the stored `value` means no data.
    pub(super) fn is_no_data(&self, value: f32) -> bool {
        !value.is_finite()
            || self.metadata.gdal.no_data.is_some_and(|no_data| value == no_data as f32)
            || self.undeclared_no_data.contains(&value)
    }

    /// Converts a block to metres, with NaN where it has no data.
    pub(super) fn to_heights(&self, bands: &Bands) -> Vec<f32> {
        if let Some(encoding) = self.encoding {
            return encoding.decode_heights(&self.to_colors(bands));
        }
        let [scale, offset] = self.metadata.gdal.to_meters();
        let mut heights = bands.decode_band(self.bands[0]);
        let declared = self.metadata.gdal.no_data.map(|no_data| no_data as f32);
        for &no_data in declared.iter().chain(&self.undeclared_no_data) {
            heights
                .iter_mut()
                .for_each(|value| *value = if *value == no_data { f32::NAN } else { *value });
        }
        for height in &mut heights {
            let meters = *height * scale + offset;
            *height = if (MIN_HEIGHT..1e30).contains(&meters) { meters } else { f32::NAN };
        }
        if let Some(alpha) = self.metadata.alpha {
            let pairs = heights.iter_mut().zip(bands.decode_band(alpha));
            pairs.filter(|(_, alpha)| *alpha == 0.0).for_each(|(height, _)| *height = f32::NAN);
        }
        bands.apply_mask(&mut heights, f32::NAN);
        heights
    }

    /// Converts a block to sRGB with straight alpha, which is 0 where it has no data.
    pub(super) fn to_colors(&self, bands: &Bands) -> Vec<[u8; 4]> {
        let BandMetadata { sample_type, gdal, .. } = self.metadata;
        let alpha = self.metadata.alpha.filter(|_| !self.is_alpha_infrared);
        let mut colors: Vec<[u8; 4]> = if let Some(palette) = &self.metadata.palette {
            let color = |value: f32| {
                palette.get(value as usize).filter(|_| !self.is_no_data(value)).copied()
            };
            bands.decode_band(0).into_iter().map(|value| color(value).unwrap_or_default()).collect()
        } else if sample_type == SampleType::U8 && self.range == [0.0, 255.0] {
            let no_data_color = gdal
                .no_data
                .filter(|&value| f64::from(value as u8) == value)
                .map(|value| [value as u8; 3]);
            let color = |pixel: &[u8]| {
                let rgb @ [r, g, b] = self.bands.map(|band| pixel[band]);
                [
                    r,
                    g,
                    b,
                    if Some(rgb) == no_data_color {
                        0
                    } else {
                        alpha.map_or(255, |band| pixel[band])
                    },
                ]
            };
            bands.bytes.chunks_exact(bands.band_count).map(color).collect()
        } else {
            let [black, white] = self.range;
            let [reds, greens, blues] = self.bands.map(|band| bands.decode_band(band));
            let alphas = alpha.map(|band| bands.decode_band(band));
            let color = |index: usize| {
                let rgb = [reds[index], greens[index], blues[index]];
                let [r, g, b] =
                    rgb.map(|value| ((value - black) / (white - black) * 255.0 + 0.5) as u8);
                // Files with more than 8 bits per sample use either 255 or 65535 for opaque.
                let opacity = alphas.as_ref().map_or(255.0, |alphas| alphas[index]);
                let opacity = if opacity > 255.0 { opacity / 257.0 } else { opacity };
                [
                    r,
                    g,
                    b,
                    if rgb.iter().all(|&value| self.is_no_data(value)) { 0 } else { opacity as u8 },
                ]
            };
            (0..reds.len()).map(color).collect()
        };
        if self.is_alpha_infrared {
            // A collar is 0 in every band.
            let pixels = bands.bytes.chunks_exact(bands.band_count * sample_type.byte_size());
            for (color, _) in colors
                .iter_mut()
                .zip(pixels)
                .filter(|(_, pixel)| pixel.iter().all(|&byte| byte == 0))
            {
                color[3] = 0;
            }
        }
        if self.metadata.is_premultiplied {
            for [rgb @ .., alpha] in colors.iter_mut().filter(|color| (1..255).contains(&color[3]))
            {
                *rgb = rgb.map(|value| (u32::from(value) * 255 / u32::from(*alpha)).min(255) as u8);
            }
        }
        bands.apply_mask(&mut colors, [0; 4]);
        colors
    }
}
