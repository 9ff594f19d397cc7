//! Extrapolates a field beyond the edge of its data and fades it out, by pull-push interpolation.
//!
//! The field is read on grids of doubling spacing, up to a *fade step*. Each grid fills the gaps
//! next to its data, and takes the remaining values from the next coarser grid. All grids lie on
//! multiples of their spacing, so adjacent tiles compute the same values.

use geo_math::Rect;
use geo_math::glam::DVec2;

use crate::source::{Grid, Source, SourceError};

/// The distances from the data, in fade steps, at which the weight leaves 1 and reaches 0.
const FADE_RANGE: [f32; 2] = [1.0, 4.5];
/// The distance in fade steps beyond which the weight is 0 after smoothing.
const EXTENT_IN_STEPS: f64 = 7.5;
/// The least ratio of a cell's width to its height that the fade compensates for.
const MIN_ASPECT_RATIO: f64 = 0.25;

/// An extrapolated value, premultiplied by its weight.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct WeightedValue {
    pub(crate) value: f32,
    /// 1 at the edge of the data, and 0 beyond the fade.
    pub(crate) weight: f32,
}

/// Reads a field at a grid, with NaN where it has no data.
pub(crate) type ReadField<'a> = &'a dyn Fn(&Grid) -> Result<Vec<f32>, SourceError>;

/// The distance over which extrapolated values fade out.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(crate) struct Fade {
    /// The spacing in degrees of the coarsest grid: 90 divided by a power of two.
    step: f64,
}

impl Fade {
    /// Returns the fade whose step is the least tile grid spacing of at least `degrees`.
    pub(crate) fn with_min_step(degrees: f64) -> Self {
        Self { step: 90.0 / (90.0 / degrees.clamp(1e-9, 1.0)).log2().floor().exp2() }
    }

    /// Returns a fade over some tens of the samples of a source with `resolution`.
    pub(crate) fn for_resolution(resolution: f64) -> Self {
        Self::with_min_step(6.0 * resolution)
    }

    /// Returns the degrees of latitude from the data beyond which the weight is 0.
    pub(crate) fn extent(self) -> f64 {
        EXTENT_IN_STEPS * self.step
    }

    /// Extrapolates the field of `read_field` to `grid`, whose positions must be multiples of its
    /// spacing. The result is meant for the positions at which the field has no data.
    ///
    /// # Errors
    ///
    /// Returns the first error of `read_field`.
    pub(crate) fn extrapolate(
        self,
        grid: &Grid,
        read_field: ReadField<'_>,
    ) -> Result<Vec<WeightedValue>, SourceError> {
        let spacing = grid.spacing();
        if spacing.y >= 2.0 * self.step || spacing.min_element() == 0.0 {
            return Ok(vec![WeightedValue::default(); grid.count()]);
        }
        // Cells are wider towards the poles. They converge on square cells, which all tiles share.
        let row_step = if spacing.y < self.step { 2.0 * spacing.y } else { spacing.y };
        let column_step = if spacing.x < row_step { 2.0 * spacing.x } else { spacing.x };
        let step = DVec2::new(column_step, row_step);
        let is_coarsest = row_step >= self.step;
        let radius = match is_coarsest {
            true => {
                let latitude = grid.rect.min.y.abs().max(grid.rect.max.y.abs()) + 2.0 * row_step;
                let rows = f64::from(FADE_RANGE[1]);
                DVec2::new(rows / get_aspect_ratio(step, latitude.min(90.0)), rows).floor()
            }
            false => DVec2::ONE,
        };
        let coarse = Grid::around(grid.rect.expanded(radius * step), step, 1);
        let radius = radius.to_array().map(|count| count as usize);
        let mut values = dilate(&read_field(&coarse)?, &coarse, radius, is_coarsest);
        if !is_coarsest && values.iter().any(|value| value.weight == 0.0) {
            let pairs = values.iter_mut().zip(self.extrapolate(&coarse, read_field)?);
            pairs.filter(|(own, _)| own.weight == 0.0).for_each(|(own, coarser)| *own = coarser);
        }
        Ok(upsample(&values, &coarse, grid))
    }
}

/// Returns the field of `read_field` at `grid`, smoothed with a B-spline whose knots are at least
/// `resolution` degrees apart. Unlike bilinear interpolation, it has no creases.
///
/// # Errors
///
/// Returns the first error of `read_field`.
pub(crate) fn read_smoothed(
    grid: &Grid,
    resolution: f64,
    read_field: ReadField<'_>,
) -> Result<Vec<f32>, SourceError> {
    let knots = Grid::around(grid.rect, DVec2::splat(Fade::with_min_step(resolution).step), 1);
    let smoothed = upsample(&dilate(&read_field(&knots)?, &knots, [1; 2], false), &knots, grid);
    let mut values = read_field(grid)?;
    for (value, smoothed) in values.iter_mut().zip(smoothed) {
        if value.is_finite() && smoothed.weight > 0.0 {
            *value = smoothed.value / smoothed.weight;
        }
    }
    Ok(values)
}

/// Returns the finest resolution of `source` within `distance` degrees of latitude of `rect`.
pub(crate) fn get_resolution_near<T>(
    source: &dyn Source<T>,
    rect: Rect,
    distance: f64,
) -> Option<f64> {
    let latitude = (rect.min.y.abs().max(rect.max.y.abs()) + distance).min(90.0);
    let margin = DVec2::new(distance / latitude.to_radians().cos().max(0.01), distance);
    get_wrapped_resolution(source, rect.expanded(margin))
}

/// Returns the finest resolution of `source` in `rect`, which may extend beyond the world.
pub(crate) fn get_wrapped_resolution<T>(source: &dyn Source<T>, rect: Rect) -> Option<f64> {
    let offsets = [(0.0, true), (-360.0, rect.max.x > 180.0), (360.0, rect.min.x < -180.0)];
    offsets
        .into_iter()
        .filter(|&(_, is_needed)| is_needed)
        .map(|(offset, _)| rect.translated(DVec2::X * offset).intersection(Rect::WORLD))
        .filter(|part| !part.is_empty())
        .filter_map(|part| source.resolution(part))
        .reduce(f64::min)
}

/// Returns the ratio of width to height, on the ground, of a cell of `step` at `latitude`.
fn get_aspect_ratio(step: DVec2, latitude: f64) -> f64 {
    (step.x * latitude.to_radians().cos() / step.y).max(MIN_ASPECT_RATIO)
}

/// Replaces each NaN of `values` with the inverse-distance mean of the finite values within `radius`
/// columns and rows. If `is_faded`, its weight falls with the distance to the nearest of them.
fn dilate(values: &[f32], grid: &Grid, radius: [usize; 2], is_faded: bool) -> Vec<WeightedValue> {
    if !values.iter().any(|value| value.is_finite()) {
        return vec![WeightedValue::default(); values.len()];
    }
    let get_window = |axis: usize, center: usize| {
        center.saturating_sub(radius[axis])..(center + radius[axis] + 1).min(grid.size[axis])
    };
    let (width, mut dilated) = (grid.size[0], Vec::with_capacity(values.len()));
    for (row, latitude) in grid.latitudes().enumerate() {
        let aspect_ratio =
            if is_faded { get_aspect_ratio(grid.spacing(), latitude) as f32 } else { 1.0 };
        dilated.extend((0..width).map(|column| {
            let value = values[row * width + column];
            if value.is_finite() {
                return WeightedValue { value, weight: 1.0 };
            }
            let (mut sum, mut total_weight, mut min_squared) = (0.0, 0.0, f32::INFINITY);
            for y in get_window(1, row) {
                for x in get_window(0, column) {
                    let neighbor = values[y * width + x];
                    let squared = (x.abs_diff(column) as f32 * aspect_ratio).powi(2)
                        + (y.abs_diff(row) as f32).powi(2);
                    if neighbor.is_finite() && squared < FADE_RANGE[1].powi(2) {
                        let weight = squared.powi(2).recip();
                        (sum, total_weight) = (sum + neighbor * weight, total_weight + weight);
                        min_squared = min_squared.min(squared);
                    }
                }
            }
            if total_weight == 0.0 {
                return WeightedValue::default();
            }
            let weight = if is_faded { get_fade_weight(min_squared.sqrt()) } else { 1.0 };
            WeightedValue { value: sum / total_weight * weight, weight }
        }));
    }
    dilated
}

/// Returns the smoothstep over [`FADE_RANGE`] at `distance` fade steps from the data.
fn get_fade_weight(distance: f32) -> f32 {
    let [start, end] = FADE_RANGE;
    let fraction = ((end - distance) / (end - start)).clamp(0.0, 1.0);
    fraction * fraction * (3.0 - 2.0 * fraction)
}

/// Resamples `values` from `coarse` to `fine` with a quadratic B-spline, which leaves no creases.
fn upsample(values: &[WeightedValue], coarse: &Grid, fine: &Grid) -> Vec<WeightedValue> {
    let get_taps = |axis: usize, offset: f64| {
        let position = offset / coarse.spacing()[axis];
        let (nearest, fraction) = (position.round(), (position - position.round()) as f32);
        let weights = [
            0.5 * (0.5 - fraction).powi(2),
            0.75 - fraction.powi(2),
            0.5 * (0.5 + fraction).powi(2),
        ];
        let get_index = |tap: usize| (nearest + tap as f64 - 1.0) as usize;
        std::array::from_fn(|tap| (get_index(tap).min(coarse.size[axis] - 1), weights[tap]))
    };
    let filter = |taps: &[(usize, f32); 3], values: &[WeightedValue], stride: usize| {
        taps.iter().fold(WeightedValue::default(), |sum, &(index, weight)| WeightedValue {
            value: sum.value + values[index * stride].value * weight,
            weight: sum.weight + values[index * stride].weight * weight,
        })
    };
    let columns = Vec::from_iter(fine.longitudes().map(|x| get_taps(0, x - coarse.rect.min.x)));
    let (width, mut row, mut result) =
        (coarse.size[0], Vec::new(), Vec::with_capacity(fine.count()));
    for latitude in fine.latitudes() {
        let taps = get_taps(1, coarse.rect.max.y - latitude);
        row.clear();
        row.extend((0..width).map(|column| filter(&taps, &values[column..], width)));
        result.extend(columns.iter().map(|taps| filter(taps, &row, 1)));
    }
    result
}
