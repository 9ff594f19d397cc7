//! Transforms that apply to the samples of every source: scale, vertical datum and opacity.

use std::any::Any;
use std::sync::{Arc, LazyLock};

use geo_math::Rect;
use geo_math::glam::DVec2;
use terrain_lod::{Cancel, Grid, Mosaic, Pool, Sample, Source, SourceError};

use crate::raster::{RasterData, RasterInfo, VerticalDatum};
use crate::source_spec::SourceSpec;

/// Wraps `data` in a source that applies the scale and opacity of `spec` and the datum of `info`.
pub(crate) fn apply_transforms(
    data: RasterData,
    info: &RasterInfo,
    spec: &SourceSpec,
) -> RasterData {
    let attribution = info.attribution.clone();
    match data {
        RasterData::Heights(source) => {
            let transform = HeightTransform { scale: spec.scale, datum: info.datum };
            RasterData::Heights(Arc::new(TransformedSource { source, transform, attribution }))
        }
        RasterData::Imagery(source) => {
            let transform = ColorTransform { opacity: spec.opacity };
            RasterData::Imagery(Arc::new(TransformedSource { source, transform, attribution }))
        }
    }
}

/// An in-place transform of the samples that a source returns.
trait Transform<S>: Copy + PartialEq + Send + Sync + 'static {
    fn apply(self, grid: &Grid, samples: &mut [S]);
}

#[derive(Clone, Copy, PartialEq)]
struct HeightTransform {
    scale: Option<f32>,
    datum: VerticalDatum,
}

impl Transform<f32> for HeightTransform {
    fn apply(self, grid: &Grid, heights: &mut [f32]) {
        if let Some(scale) = self.scale {
            heights.iter_mut().for_each(|height| *height *= scale);
        }
        if self.datum == VerticalDatum::Ellipsoid {
            let pairs = heights.iter_mut().zip(grid.places());
            pairs.for_each(|(height, position)| *height -= get_geoid_height(position));
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
struct ColorTransform {
    opacity: Option<f32>,
}

impl Transform<[u8; 4]> for ColorTransform {
    fn apply(self, _: &Grid, colors: &mut [[u8; 4]]) {
        if let Some(opacity) = self.opacity {
            for [.., alpha] in colors {
                *alpha = (f32::from(*alpha) * opacity + 0.5) as u8;
            }
        }
    }
}

struct TransformedSource<S, T> {
    source: Arc<dyn Source<S>>,
    transform: T,
    attribution: Option<String>,
}

impl<S: 'static, T: Transform<S>> TransformedSource<S, T> {
    /// Returns `source` with the transform and attribution of `self`.
    fn wrap(&self, source: Arc<dyn Source<S>>) -> Arc<dyn Source<S>> {
        Arc::new(Self { source, transform: self.transform, attribution: self.attribution.clone() })
    }
}

impl<S: 'static, T: Transform<S>> Source<S> for TransformedSource<S, T> {
    fn resolution(&self, rect: Rect) -> Option<f64> {
        self.source.resolution(rect)
    }

    fn read(&self, grid: &Grid, samples: &mut [S], cancel: &Cancel) -> Result<(), SourceError> {
        self.source.read(grid, samples, cancel)?;
        self.transform.apply(grid, samples);
        Ok(())
    }

    fn bounds(&self) -> Rect {
        self.source.bounds()
    }

    fn as_any(&self) -> Option<&dyn Any> {
        self.source.as_any().and(Some(self))
    }

    /// Tiles with different transforms stay separate, but still share a stretch.
    fn find_mosaics(&self, sources: &[Arc<dyn Source<S>>]) -> Vec<Mosaic<S>> {
        let wrappers =
            Vec::from_iter(sources.iter().enumerate().filter_map(|(index, source)| {
                Some((index, source.as_any()?.downcast_ref::<Self>()?))
            }));
        let inner = Vec::from_iter(wrappers.iter().map(|(_, wrapper)| Arc::clone(&wrapper.source)));
        let mut mosaics = Vec::new();
        for Mosaic { source, tiles } in self.source.find_mosaics(&inner) {
            let (_, first) = wrappers[tiles[0].0];
            let is_uniform =
                tiles.iter().all(|tile| wrappers[tile.0].1.transform == first.transform);
            let tiles = tiles
                .into_iter()
                .map(|(index, tile)| (wrappers[index].0, wrappers[index].1.wrap(tile)));
            if is_uniform {
                mosaics.push(Mosaic { source: first.wrap(source), tiles: tiles.collect() });
            } else {
                mosaics.extend(tiles.map(Mosaic::from_single_tile));
            }
        }
        mosaics
    }

    fn set_cache(&self, pool: &Pool) {
        self.source.set_cache(pool);
    }

    fn attribution(&self) -> Option<&str> {
        self.attribution.as_deref()
    }
}

/// Returns the EGM96 geoid height above the ellipsoid, in metres, at `position` in degrees.
fn get_geoid_height(position: DVec2) -> f32 {
    static GEOID_GRID: LazyLock<image::ImageBuffer<image::Luma<u16>, Vec<u16>>> =
        LazyLock::new(|| {
            image::load_from_memory(earth_data::GEOID.png)
                .expect("the built-in geoid is a PNG")
                .into_luma16()
        });
    let last = DVec2::new((GEOID_GRID.width() - 1).into(), (GEOID_GRID.height() - 1).into());
    let node =
        DVec2::new((position.x + 180.0).rem_euclid(360.0) / 360.0, (90.0 - position.y) / 180.0)
            * last;
    let first = node.floor().clamp(DVec2::ZERO, last - 1.0);
    let height = |(x, y): (u32, u32)| {
        earth_data::GEOID
            .meters(GEOID_GRID[(first.x as u32 + x, first.y as u32 + y)][0])
            .unwrap_or(0.0)
    };
    let [right, down] = (node - first).to_array();
    f32::blend([(0, 0), (1, 0), (0, 1), (1, 1)].map(height), right as f32, down as f32)
}
