//! The linear contrast stretch of imagery that is wider than 8 bits.

use super::bands::SampleType;

/// The number of quantiles that summarise a file.
const QUANTILE_COUNT: usize = 1024;
/// The fractions of the values that are at most black, and at most white.
const STRETCH_FRACTIONS: [f64; 2] = [0.02, 0.98];

/// The distribution of a file's valid values.
pub(super) struct Distribution {
    /// The quantiles in ascending order. Empty if the file has no valid value.
    quantiles: Vec<f32>,
    /// The estimated number of valid pixels in the file.
    pixel_count: f64,
    sample_type: SampleType,
    is_single_band: bool,
}

impl Distribution {
    /// Summarises `values`, which are a sample of `pixel_count` pixels.
    pub(super) fn new(
        mut values: Vec<f32>,
        pixel_count: f64,
        sample_type: SampleType,
        is_single_band: bool,
    ) -> Self {
        values.sort_unstable_by(f32::total_cmp);
        let indices =
            (0..QUANTILE_COUNT).map(|rank| (2 * rank + 1) * values.len() / (2 * QUANTILE_COUNT));
        let quantiles = indices.filter_map(|index| values.get(index).copied()).collect();
        Self { quantiles, pixel_count, sample_type, is_single_band }
    }

    /// Returns whether both files can hold parts of the same image.
    pub(super) fn is_comparable(&self, other: &Self) -> bool {
        (self.sample_type, self.is_single_band) == (other.sample_type, other.is_single_band)
    }
}

/// Returns the values to show as black and as white: the 2nd and 98th percentiles of all
/// `distributions` together. Returns `None` if they are empty.
pub(super) fn get_stretch_range<'a>(
    distributions: impl IntoIterator<Item = &'a Distribution>,
) -> Option<[f32; 2]> {
    let mut weighted = Vec::new();
    for Distribution { quantiles, pixel_count, .. } in distributions {
        weighted.extend(quantiles.iter().map(|&value| (value, *pixel_count)));
    }
    weighted.sort_by(|a, b| a.0.total_cmp(&b.0));
    let total_weight: f64 = weighted.iter().map(|&(_, weight)| weight).sum();
    let [black, white] = STRETCH_FRACTIONS.map(|fraction| {
        let mut remaining = fraction * total_weight;
        weighted.iter().find_map(|&(value, weight)| {
            remaining -= weight;
            (remaining <= 0.0).then_some(value)
        })
    });
    let (black, white) = (black?, white?);
    Some(if black < white { [black, white] } else { [black - 1.0, white + 1.0] })
}
