//! Combines height sources into one continuous surface.
//!
//! The finest source with data supplies each height. Around its edge, its difference from the next
//! coarser source is added to that source and faded out. Sources that agree therefore join without
//! a ridge, and a valley that the coarser source lacks does not become a pit.

use std::sync::Arc;

use geo_math::Rect;
use geo_math::glam::DVec2;
use tile_cache::Cancel;

use crate::feather::{Fade, ReadField, get_resolution_near, get_wrapped_resolution, read_smoothed};
use crate::mosaic;
use crate::source::{Grid, HeightSource, SourceError};

/// The greatest fade step between two sources, in degrees. The fade then spans about 12 km.
const MAX_BLEND_STEP: f64 = 0.02;
/// The coarsest resolution at which a fade is sampled, in degrees. It is below the cell size at
/// which hill shading starts to steepen slopes, so that a fade is shaded uniformly.
const MAX_FADE_RESOLUTION: f64 = 0.0017;

struct Layer {
    source: Arc<HeightSource>,
    /// The fade of finer sources into this one.
    fade: Fade,
}

/// A layer near a grid, and its resolution there.
#[derive(Clone, Copy)]
struct NearbyLayer<'a> {
    index: usize,
    layer: &'a Layer,
    resolution: f64,
}

/// The positions of a grid at which one source is unaffected by finer sources.
pub(crate) struct Contribution {
    /// The index to pass to [`HeightBlend::read_source_first`].
    pub(crate) source_index: usize,
    pub(crate) resolution: f64,
    /// For each position, from 0 where another source supplies the height to 1.
    pub(crate) weights: Vec<f32>,
}

/// The height sources of a stack, with their mosaics merged.
pub(crate) struct HeightBlend {
    layers: Vec<Layer>,
    /// The fade to height 0 where no source has data.
    edge_fade: Fade,
    exaggeration: f32,
}

impl HeightBlend {
    pub(crate) fn new(sources: &[Arc<HeightSource>], exaggeration: f64) -> Self {
        let (mut layers, mut finest, mut coarsest) = (Vec::new(), f64::INFINITY, 0.0f64);
        for source in mosaic::merge_heights(sources) {
            let resolution = source.resolution(Rect::WORLD).unwrap_or(MAX_BLEND_STEP);
            (finest, coarsest) = (finest.min(resolution), coarsest.max(resolution));
            let fade = Fade::with_min_step((2.0 * resolution).min(MAX_BLEND_STEP));
            layers.push(Layer { source, fade });
        }
        // At least as wide as every fade between two sources.
        let edge_fade = Fade::for_resolution(coarsest.min(MAX_BLEND_STEP / 6.0).max(finest));
        let exaggeration = exaggeration as f32;
        Self { layers, edge_fade, exaggeration }
    }

    pub(crate) fn sources(&self) -> impl Iterator<Item = &HeightSource> {
        self.layers.iter().map(|layer| &*layer.source)
    }

    /// Returns the finest resolution of the surface in `rect`, or `None` if it is level at 0.
    pub(crate) fn get_resolution(&self, rect: Rect) -> Option<f64> {
        let get_source_resolution = |source: &HeightSource| {
            if let Some(resolution) = get_wrapped_resolution(source, rect) {
                return Some(resolution);
            }
            // A fade is smoother in proportion to the distance from its source.
            let mut distance = self.edge_fade.extent();
            let resolution = get_resolution_near(source, rect, distance)?;
            distance = distance.min(8.0 * MAX_FADE_RESOLUTION);
            while distance > 8.0 * resolution
                && get_resolution_near(source, rect, distance / 2.0).is_some()
            {
                distance /= 2.0;
            }
            Some(resolution.max(distance / 8.0))
        };
        self.sources().filter_map(get_source_resolution).reduce(f64::min)
    }

    /// Returns the exaggerated heights at `grid`, whose positions must be multiples of its spacing.
    ///
    /// # Errors
    ///
    /// Returns the first error of a source.
    pub(crate) fn read(&self, grid: &Grid, cancel: &Cancel) -> Result<Vec<f32>, SourceError> {
        Ok(self.blend(&self.find_layers_near(grid.rect), grid, f64::INFINITY, cancel)?.0)
    }

    /// Like [`read`](Self::read), and also returns the contribution of each source, other than the
    /// finest, whose resolution is at least `min_resolution`. Such a source is smoothed if its cells
    /// would show as facets within a fade.
    ///
    /// # Errors
    ///
    /// Returns the first error of a source.
    pub(crate) fn read_for_shading(
        &self,
        grid: &Grid,
        min_resolution: f64,
        cancel: &Cancel,
    ) -> Result<(Vec<f32>, Vec<Contribution>), SourceError> {
        self.blend(&self.find_layers_near(grid.rect), grid, min_resolution, cancel)
    }

    /// Like [`read`](Self::read), but the source at `source_index` takes priority over finer ones.
    ///
    /// # Errors
    ///
    /// Returns the first error of a source.
    pub(crate) fn read_source_first(
        &self,
        source_index: usize,
        grid: &Grid,
        cancel: &Cancel,
    ) -> Result<Vec<f32>, SourceError> {
        let mut layers = self.find_layers_near(grid.rect);
        layers.sort_by_key(|nearby| nearby.index != source_index);
        Ok(self.blend(&layers, grid, f64::INFINITY, cancel)?.0)
    }

    /// Returns the layers that may affect `rect`: the finest first, and of equals the later.
    fn find_layers_near(&self, rect: Rect) -> Vec<NearbyLayer<'_>> {
        let layers = self.layers.iter().enumerate().rev().filter_map(|(index, layer)| {
            let resolution = get_wrapped_resolution(&*layer.source, rect)
                .or_else(|| get_resolution_near(&*layer.source, rect, self.edge_fade.extent()))?;
            Some(NearbyLayer { index, layer, resolution })
        });
        let mut layers = Vec::from_iter(layers);
        layers.sort_by(|a, b| a.resolution.total_cmp(&b.resolution));
        layers
    }

    fn blend(
        &self,
        layers: &[NearbyLayer<'_>],
        grid: &Grid,
        min_resolution: f64,
        cancel: &Cancel,
    ) -> Result<(Vec<f32>, Vec<Contribution>), SourceError> {
        let (mut heights, mut contributions) = (vec![f32::NAN; grid.count()], Vec::new());
        let mut has_gaps = true;
        // `None` is the level ground under all of the sources.
        for (rank, nearby) in layers.iter().map(Some).chain([None]).enumerate() {
            if !has_gaps {
                break;
            }
            let contributor = nearby.filter(|own| rank > 0 && own.resolution >= min_resolution);
            let read_base = |grid: &Grid| {
                let Some(nearby) = nearby else { return Ok(vec![0.0; grid.count()]) };
                let read = |grid: &Grid| read_source(&*nearby.layer.source, grid, cancel);
                match contributor.is_some() && nearby.resolution > MAX_BLEND_STEP {
                    true => read_smoothed(grid, nearby.resolution / 2.0, &read),
                    false => read(grid),
                }
            };
            let mut base_heights = read_base(grid)?;
            let fills_gap = |(height, base): (&f32, &f32)| !height.is_finite() && base.is_finite();
            if !heights.iter().zip(&base_heights).any(fills_gap) {
                continue;
            }
            let fade = nearby.map_or(self.edge_fade, |nearby| nearby.layer.fade);
            let finer = layers[..rank].iter().map(|nearby| &*nearby.layer.source);
            let finer =
                Vec::from_iter(finer.filter(|&source| {
                    get_resolution_near(source, grid.rect, fade.extent()).is_some()
                }));
            let offsets = match finer.is_empty() {
                true => Vec::new(),
                false => {
                    fade.extrapolate(grid, &|grid| read_offsets(&finer, &read_base, grid, cancel))?
                }
            };
            if let Some(nearby) = contributor {
                let pairs = heights.iter().zip(&base_heights);
                let mut weights = Vec::from_iter(pairs.map(|pair| f32::from(fills_gap(pair))));
                weights
                    .iter_mut()
                    .zip(&offsets)
                    .for_each(|(own, offset)| *own *= 1.0 - offset.weight);
                let NearbyLayer { index: source_index, resolution, .. } = *nearby;
                contributions.push(Contribution { source_index, resolution, weights });
            }
            base_heights
                .iter_mut()
                .zip(offsets)
                .for_each(|(height, offset)| *height += offset.value);
            has_gaps = fill_gaps(&mut heights, &base_heights);
        }
        heights.iter_mut().for_each(|height| *height *= self.exaggeration);
        Ok((heights, contributions))
    }
}

/// Returns the heights of `source` at `grid`, with NaN where it has no data.
pub(crate) fn read_source(
    source: &HeightSource,
    grid: &Grid,
    cancel: &Cancel,
) -> Result<Vec<f32>, SourceError> {
    let mut heights = vec![f32::NAN; grid.count()];
    if get_wrapped_resolution(source, grid.rect).is_some() {
        source.read(grid, &mut heights, cancel)?;
    }
    Ok(heights)
}

/// Copies `fallback` into the gaps of `values`. Returns `true` if gaps remain.
fn fill_gaps(values: &mut [f32], fallback: &[f32]) -> bool {
    let mut has_gaps = false;
    for (value, &fallback) in values.iter_mut().zip(fallback) {
        *value = if value.is_finite() { *value } else { fallback };
        has_gaps |= !value.is_finite();
    }
    has_gaps
}

/// Returns the height above the field of `read_base` of the first of `sources` that has data, at
/// each position of `grid`.
fn read_offsets(
    sources: &[&HeightSource],
    read_base: ReadField<'_>,
    grid: &Grid,
    cancel: &Cancel,
) -> Result<Vec<f32>, SourceError> {
    let subtract_base = |mut heights: Vec<f32>, grid: &Grid| {
        if heights.iter().any(|height| height.is_finite()) {
            let pairs = heights.iter_mut().zip(read_base(grid)?);
            pairs.for_each(|(height, base)| *height -= base);
        }
        Ok::<_, SourceError>(heights)
    };
    let mut heights = vec![f32::NAN; grid.count()];
    for &source in sources {
        if !fill_gaps(&mut heights, &read_source(source, grid, cancel)?) {
            break;
        }
    }
    let mut offsets = subtract_base(heights, grid)?;
    for &source in sources {
        if let Some(fine) = get_supersampling_grid(source.bounds(), grid) {
            let fine_offsets = subtract_base(read_source(source, &fine, cancel)?, &fine)?;
            fill_gaps(&mut offsets, &downsample(&fine_offsets, &fine, grid));
        }
    }
    Ok(offsets)
}

/// Returns a finer grid over `bounds`, if they are small enough to lie between positions of `grid`.
fn get_supersampling_grid(bounds: Rect, grid: &Grid) -> Option<Grid> {
    let turn_count = ((grid.rect.center().x - bounds.center().x) / 360.0).round();
    let (bounds, step) = (bounds.translated(DVec2::X * 360.0 * turn_count), grid.spacing());
    let factor = (4.0 * step / bounds.size()).map(|ratio| ratio.log2().ceil().max(0.0).exp2());
    let region = bounds.intersection(grid.rect.expanded(step));
    (factor.is_finite() && factor != DVec2::ONE && !region.is_empty())
        .then(|| Grid::around(region, step / factor, 0))
}

/// Returns the tent-filtered mean of the finite `values` of `fine` at each position of `coarse`.
fn downsample(values: &[f32], fine: &Grid, coarse: &Grid) -> Vec<f32> {
    let mut sums = vec![[0.0; 2]; coarse.count()];
    for (&value, position) in
        values.iter().zip(fine.places()).filter(|(value, _)| value.is_finite())
    {
        let offset = DVec2::new(position.x - coarse.rect.min.x, coarse.rect.max.y - position.y);
        let position = offset / coarse.spacing();
        for corner in [DVec2::ZERO, DVec2::X, DVec2::Y, DVec2::ONE] {
            let node = position.floor() + corner;
            let [column, row] = node.to_array().map(|index| index as usize);
            if node.min_element() >= 0.0 && column < coarse.size[0] && row < coarse.size[1] {
                let weight = (1.0 - (position - node).abs()).element_product() as f32;
                let [sum, total_weight] = &mut sums[row * coarse.size[0] + column];
                (*sum, *total_weight) = (*sum + value * weight, *total_weight + weight);
            }
        }
    }
    sums.into_iter().map(|[sum, total_weight]| sum / total_weight).collect()
}
