//! A block of raw samples, in the sample type of its file.

use terrain_lod::Cancel;

use crate::error::Result;

/// Reads a block, given its level index and its column and row. Returns `None` if the file omits
/// it.
pub(super) type BandReader =
    Box<dyn Fn(usize, [usize; 2], &Cancel) -> Result<Option<Bands>> + Send + Sync>;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum SampleType {
    #[default]
    U8,
    U16,
    I16,
    #[cfg(feature = "geotiff")]
    I8,
    #[cfg(feature = "geotiff")]
    U32,
    #[cfg(feature = "geotiff")]
    I32,
    #[cfg(feature = "geotiff")]
    F32,
    #[cfg(feature = "geotiff")]
    F64,
}

impl SampleType {
    /// Returns `value` as this type, saturated, in native byte order.
    #[cfg(feature = "geotiff")]
    pub(super) fn encode(self, value: f64) -> Vec<u8> {
        match self {
            Self::U8 => (value as u8).to_ne_bytes().into(),
            Self::U16 => (value as u16).to_ne_bytes().into(),
            Self::I16 => (value as i16).to_ne_bytes().into(),
            Self::I8 => (value as i8).to_ne_bytes().into(),
            Self::U32 => (value as u32).to_ne_bytes().into(),
            Self::I32 => (value as i32).to_ne_bytes().into(),
            Self::F32 => (value as f32).to_ne_bytes().into(),
            Self::F64 => value.to_ne_bytes().into(),
        }
    }

    pub(super) fn byte_size(self) -> usize {
        match self {
            Self::U8 => 1,
            Self::U16 | Self::I16 => 2,
            #[cfg(feature = "geotiff")]
            Self::I8 => 1,
            #[cfg(feature = "geotiff")]
            Self::U32 | Self::I32 | Self::F32 => 4,
            #[cfg(feature = "geotiff")]
            Self::F64 => 8,
        }
    }
}

/// Row-major pixels with interleaved bands, in native byte order.
pub(super) struct Bands {
    pub(super) bytes: Vec<u8>,
    pub(super) sample_type: SampleType,
    pub(super) band_count: usize,
    /// One byte per pixel, which is 0 where the pixel has no data.
    pub(super) mask: Option<Vec<u8>>,
}

impl Bands {
    /// Creates a block with one band of signed 16-bit `values`.
    pub(super) fn from_i16(values: impl Iterator<Item = i16>) -> Self {
        Self {
            bytes: values.flat_map(i16::to_ne_bytes).collect(),
            sample_type: SampleType::I16,
            band_count: 1,
            mask: None,
        }
    }

    pub(super) fn decode_band(&self, band: usize) -> Vec<f32> {
        match self.sample_type {
            SampleType::U8 => self.read(band, |[byte]| byte.into()),
            SampleType::U16 => self.read(band, |bytes| u16::from_ne_bytes(bytes).into()),
            SampleType::I16 => self.read(band, |bytes| i16::from_ne_bytes(bytes).into()),
            #[cfg(feature = "geotiff")]
            SampleType::I8 => self.read(band, |bytes| i8::from_ne_bytes(bytes).into()),
            #[cfg(feature = "geotiff")]
            SampleType::U32 => self.read(band, |bytes| u32::from_ne_bytes(bytes) as f32),
            #[cfg(feature = "geotiff")]
            SampleType::I32 => self.read(band, |bytes| i32::from_ne_bytes(bytes) as f32),
            #[cfg(feature = "geotiff")]
            SampleType::F32 => self.read(band, f32::from_ne_bytes),
            #[cfg(feature = "geotiff")]
            SampleType::F64 => self.read(band, |bytes| f64::from_ne_bytes(bytes) as f32),
        }
    }

    fn read<const N: usize>(&self, band: usize, value: impl Fn([u8; N]) -> f32) -> Vec<f32> {
        let samples = self.bytes.as_chunks().0;
        match self.band_count {
            1 => samples.iter().map(|&bytes| value(bytes)).collect(),
            band_count => {
                samples.chunks_exact(band_count).map(|pixel| value(pixel[band])).collect()
            }
        }
    }

    /// Sets the `samples` whose mask value is 0 to `empty`.
    pub(super) fn apply_mask<S: Copy>(&self, samples: &mut [S], empty: S) {
        let pairs = samples.iter_mut().zip(self.mask.iter().flatten());
        pairs.filter(|(_, mask_value)| **mask_value == 0).for_each(|(sample, _)| *sample = empty);
    }
}
