//! The sample types, heights and colours, and their interpolation.

use bytemuck::Pod;

/// A height or a colour, for a [`Source`](crate::Source) that resamples its own data.
pub trait Sample: Pod + Send + Sync {
    /// The no-data value.
    const EMPTY: Self;
    /// Whether the sample type is a height.
    const IS_HEIGHT: bool;

    /// Interpolates bilinearly between the top left, top right, bottom left and bottom right
    /// `corners`, with `right` and `down` from 0 to 1. Empty samples have zero weight.
    fn blend(corners: [Self; 4], right: f32, down: f32) -> Self;

    /// Returns the mean of a 2x2 block of `samples`, for downsampling.
    fn mean(samples: [Self; 4]) -> Self;

    /// Downsamples `image`, whose rows have `width` samples, to half its size, rounded up. An odd
    /// last row or column is duplicated.
    fn downsample(image: &[Self], width: usize) -> Vec<Self> {
        let mut half = Vec::with_capacity(width.div_ceil(2) * (image.len() / width).div_ceil(2));
        for rows in image.chunks(2 * width) {
            let (top, bottom) = (&rows[..width], &rows[rows.len() - width..]);
            let pairs = top.as_chunks().0.iter().zip(bottom.as_chunks().0);
            half.extend(pairs.map(|(&[a, b], &[c, d])| Self::mean([a, b, c, d])));
            if width % 2 == 1 {
                let (a, c) = (top[width - 1], bottom[width - 1]);
                half.push(Self::mean([a, a, c, c]));
            }
        }
        half
    }
}

fn compute_weights(right: f32, down: f32) -> [f32; 4] {
    [(1.0 - right) * (1.0 - down), right * (1.0 - down), (1.0 - right) * down, right * down]
}

fn average_valid_heights(heights: [f32; 4], weights: [f32; 4]) -> f32 {
    let valid = heights.into_iter().zip(weights).filter(|(height, _)| !height.is_nan());
    let (sum, total) = valid.fold((0.0, 0.0), |(sum, total), (h, w)| (sum + h * w, total + w));
    sum / total
}

impl Sample for f32 {
    const EMPTY: Self = Self::NAN;
    const IS_HEIGHT: bool = true;

    /// The result is a valid height if and only if the nearest corner is valid.
    #[inline]
    fn blend(corners @ [a, b, c, d]: [Self; 4], right: f32, down: f32) -> Self {
        let (top, bottom) = (a + (b - a) * right, c + (d - c) * right);
        let height = top + (bottom - top) * down;
        if !height.is_nan()
            || corners[usize::from(right >= 0.5) + 2 * usize::from(down >= 0.5)].is_nan()
        {
            return height;
        }
        average_valid_heights(corners, compute_weights(right, down))
    }

    #[inline]
    fn mean(samples: [Self; 4]) -> Self {
        let mean = samples.iter().sum::<f32>() / 4.0;
        if mean.is_nan() { average_valid_heights(samples, [1.0; 4]) } else { mean }
    }
}

/// Expands each channel to 16 bits of a word, so that one multiplication scales all four.
#[inline]
fn unpack_channels(color: [u8; 4]) -> u64 {
    let word = u64::from(u32::from_le_bytes(color));
    (word | word << 24) & CHANNEL_MASK
}

#[inline]
fn pack_channels(word: u64) -> [u8; 4] {
    ((word | word >> 24) as u32).to_le_bytes()
}

const CHANNEL_MASK: u64 = 0x00ff_00ff_00ff_00ff;
const ONES: u64 = 0x0001_0001_0001_0001;

#[inline]
fn have_equal_alpha([a, b, c, d]: [[u8; 4]; 4]) -> bool {
    (a[3] ^ b[3]) | (a[3] ^ c[3]) | (a[3] ^ d[3]) == 0
}

fn average_by_alpha(colors: [[u8; 4]; 4], weights: [f32; 4]) -> [u8; 4] {
    let weights: [f32; 4] = std::array::from_fn(|i| weights[i] * f32::from(colors[i][3]));
    let alpha: f32 = weights.iter().sum();
    let channel =
        |c: usize| (0..4).map(|i| weights[i] * f32::from(colors[i][c])).sum::<f32>() / alpha;
    [channel(0), channel(1), channel(2), alpha].map(|value| (value + 0.5) as u8)
}

impl Sample for [u8; 4] {
    const EMPTY: Self = [0; 4];
    const IS_HEIGHT: bool = false;

    #[inline]
    fn blend(corners: [Self; 4], right: f32, down: f32) -> Self {
        if !have_equal_alpha(corners) {
            return average_by_alpha(corners, compute_weights(right, down));
        }
        let [a, b, c, d] = corners.map(unpack_channels);
        let [right, down] =
            [right, down].map(|fraction| u64::from((fraction * 256.0 + 0.5) as u32));
        let product = (right * down + 128) >> 8;
        let sum = a * (256 + product - right - down)
            + b * (right - product)
            + c * (down - product)
            + d * product;
        pack_channels((sum + 128 * ONES) >> 8 & CHANNEL_MASK)
    }

    #[inline]
    fn mean(samples: [Self; 4]) -> Self {
        if !have_equal_alpha(samples) {
            return average_by_alpha(samples, [0.25; 4]);
        }
        pack_channels(
            (samples.map(unpack_channels).iter().sum::<u64>() + 2 * ONES) >> 2 & CHANNEL_MASK,
        )
    }
}
