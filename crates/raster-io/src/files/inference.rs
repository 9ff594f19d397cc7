//! Infers what a file does not state from statistics of its values.

use super::bands::SampleType;
use super::sampler::SampleBlock;

/// The usual no-data value of files that do not declare one.
pub(super) const USUAL_NO_DATA: f32 = -9999.0;
/// Other values that count as no data if a sample shows them to be isolated.
const OTHER_NO_DATA: [f32; 7] = [-32768.0, -32767.0, -999.0, 9999.0, 32767.0, 65535.0, 99999.0];
/// A value is real if the values within this distance of it outnumber it.
const NO_DATA_NEIGHBORHOOD: f32 = 500.0;
/// No ground is higher than this many metres.
const MAX_GROUND_HEIGHT: f32 = 9000.0;
/// The range of reflectances, and of indices such as NDVI, as fractions.
const FRACTION_RANGE: std::ops::RangeInclusive<f32> = -1.0..=1.5;
/// The minimum number of values from which texture is estimated.
const MIN_TEXTURE_SAMPLE_COUNT: usize = 200;

/// The undeclared no-data values of a band.
#[derive(Default)]
pub(super) struct UndeclaredNoData {
    /// The values that occur in the sample.
    pub(super) found: Vec<f32>,
    /// Whether the sample has real values around [`USUAL_NO_DATA`], as an ocean trench does.
    pub(super) is_usual_value_real: bool,
    /// Whether the sample has averages of a found value and real values, as overviews may.
    pub(super) has_mixed_values: bool,
}

/// Finds undeclared no-data values among `values`. Imagery saturates at the maximum of its type, so
/// positive values count only if `is_heights`.
pub(super) fn find_undeclared_no_data(values: &[f32], is_heights: bool) -> UndeclaredNoData {
    let (min, max) = values
        .iter()
        .fold((f32::MAX, f32::MIN), |(min, max), &value| (min.min(value), max.max(value)));
    let mut result = UndeclaredNoData::default();
    let candidates = OTHER_NO_DATA.into_iter().chain([USUAL_NO_DATA]).filter(|&candidate| {
        (min - NO_DATA_NEIGHBORHOOD..=max).contains(&candidate)
            && (is_heights || candidate <= USUAL_NO_DATA)
    });
    for candidate in candidates {
        let count = |predicate: &dyn Fn(f32) -> bool| {
            values.iter().filter(|&&value| predicate(value)).count()
        };
        let equal_count = count(&|value| value == candidate);
        let neighbor_count =
            count(&|value| (value - candidate).abs() < NO_DATA_NEIGHBORHOOD) - equal_count;
        if equal_count > neighbor_count {
            result.found.push(candidate);
            result.has_mixed_values |= count(&|value| value / candidate > 0.1) > equal_count;
        } else if candidate == USUAL_NO_DATA {
            result.is_usual_value_real = neighbor_count > 0;
        }
    }
    result
}

/// Returns whether `values` of a band that is tagged as alpha are more likely near-infrared.
///
/// Real alpha is opaque over much of an image, or is transparent around a translucent or fading
/// overlay. With `are_colors_named`, the user has chosen the bands, and only the former counts.
pub(super) fn is_infrared(values: &[f32], are_colors_named: bool) -> bool {
    let visible = || values.iter().copied().filter(|&value| value > 0.0);
    let visible_count = visible().count();
    let opaque_count = visible().filter(|&value| value == 255.0 || value == 65535.0).count();
    let is_overlay = || {
        let first = visible().next();
        let is_uniform = visible().all(|value| Some(value) == first);
        let fades_out = visible().filter(|&value| value <= 16.0).count() * 100 > visible_count;
        let transparent_count = values.iter().filter(|&&value| value == 0.0).count();
        transparent_count * 500 > visible_count && (is_uniform || fades_out)
    };
    opaque_count * 20 < visible_count && (are_colors_named || !is_overlay())
}

/// Returns why a single band is more likely imagery than heights, or `None` if it is not.
///
/// `to_meters` converts a value to a height, and returns NaN for no data. `pixel_size` is in metres.
pub(super) fn find_imagery_evidence(
    blocks: &[SampleBlock],
    band: usize,
    sample_type: SampleType,
    pixel_size: f32,
    to_meters: impl Fn(f32) -> f32,
) -> Option<&'static str> {
    // Buildings and trees make a surface model rough at any pixel size under about 10 m.
    let pixel_size = pixel_size.max(10.0);
    // One cliff, such as the edge of a collar, must not outweigh the rest of the image.
    let limit_outlier = |difference: f32| f64::from(difference.min(20.0 * pixel_size));
    let (mut count, mut too_high_count, mut fraction_count) = (0, 0, 0);
    let (mut difference_count, mut slope_sum, mut curvature_sum) = (0, 0.0, 0.0);
    for block in blocks {
        let (mut heights, width) = (block.get_values(band), block.size[0]);
        heights.iter_mut().for_each(|value| *value = to_meters(*value));
        for height in heights.iter().filter(|height| !height.is_nan()) {
            count += 1;
            too_high_count += usize::from(*height > MAX_GROUND_HEIGHT);
            fraction_count += usize::from(FRACTION_RANGE.contains(height));
        }
        for row in 1..block.size[1].saturating_sub(1) {
            for index in row * width + 1..(row + 1) * width - 1 {
                let [across, down] = [1, width].map(|step| {
                    [heights[index - step], heights[index + step]]
                        .map(|other| other - heights[index])
                });
                let curvature = (across[0] + across[1]).abs().midpoint((down[0] + down[1]).abs());
                if curvature.is_finite() {
                    difference_count += 1;
                    slope_sum += limit_outlier(across[1].abs() + down[1].abs());
                    curvature_sum += limit_outlier(curvature);
                }
            }
        }
    }
    // Most sensors write this type and few elevation models do, so it needs less evidence.
    let is_sensor_type = sample_type == SampleType::U16;
    if is_sensor_type && too_high_count * 50 > count {
        return Some("more than 2% of its values are higher than any ground");
    }
    if difference_count < MIN_TEXTURE_SAMPLE_COUNT {
        return None;
    }
    let divisor = difference_count as f64 * f64::from(pixel_size);
    let (slope, curvature) = (slope_sum / divisor, curvature_sum / divisor);
    if curvature > 2.0 || is_sensor_type && (curvature > 1.0 || slope > 2.0) {
        Some("its values change too fast between pixels for terrain")
    } else {
        let is_fraction = fraction_count * 50 > count * 49 && slope_sum > 0.0;
        is_fraction.then_some("its values are fractions, as reflectances are")
    }
}
