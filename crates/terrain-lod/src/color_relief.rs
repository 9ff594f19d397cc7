use std::any::Any;
use std::sync::Arc;

use geo_math::{Color, Meters, Rect};
use tile_cache::{Cancel, Pool};

use crate::blend::read_source;
use crate::feather::{Fade, get_resolution_near};
use crate::mosaic;
use crate::source::{Grid, HeightSource, ImagerySource, Mosaic, Source, SourceError};

/// A colour relief (hypsometric tint): an imagery source that colours the terrain by height.
#[derive(Clone, Debug)]
pub struct HeightTint {
    heights: Arc<HeightSource>,
    stops: Vec<(Meters, Color)>,
    is_feathered: bool,
}

impl HeightTint {
    /// Creates a relief of `heights` with the default colour ramp: dark blue below sea level, then
    /// green and brown, and white at 4,000 m.
    pub fn new(heights: Arc<HeightSource>) -> Self {
        let stops = [
            (-6000.0, [10, 30, 80]),
            (0.0, [60, 110, 160]),
            (0.5, [86, 130, 84]),
            (600.0, [128, 152, 96]),
            (1400.0, [182, 172, 122]),
            (2300.0, [160, 132, 104]),
            (3100.0, [176, 168, 162]),
            (4000.0, [242, 242, 246]),
        ];
        Self::with_stops(
            heights,
            stops.map(|(height, [r, g, b])| (Meters(height), Color::rgb(r, g, b))),
        )
    }

    /// Creates a relief of `heights` that interpolates linearly between the colour `stops`.
    pub fn with_stops(heights: Arc<HeightSource>, stops: impl Into<Vec<(Meters, Color)>>) -> Self {
        let mut stops = stops.into();
        stops.sort_by(|a, b| a.0.0.total_cmp(&b.0.0));
        Self { heights, stops, is_feathered: false }
    }

    /// Returns this relief with feathering: it fades out beyond the edge of the height data, and
    /// fills its voids.
    pub fn feathered(self) -> Self {
        Self { is_feathered: true, ..self }
    }

    /// Returns the fade beyond the edge of the heights, if the tint is feathered.
    fn get_fade(&self) -> Option<Fade> {
        let resolution = self.is_feathered.then(|| self.heights.resolution(Rect::WORLD))??;
        Some(Fade::for_resolution(resolution))
    }

    fn get_color(&self, height: Meters) -> Color {
        let (below, above) =
            self.stops.split_at(self.stops.partition_point(|stop| stop.0 < height));
        match (below.last(), above.first()) {
            (Some(low), Some(high)) => {
                low.1.lerp(high.1, ((height - low.0).0 / (high.0 - low.0).0) as f32)
            }
            (low, high) => low.or(high).map_or(Color::TRANSPARENT, |stop| stop.1),
        }
    }
}

impl Source<[u8; 4]> for HeightTint {
    fn resolution(&self, rect: Rect) -> Option<f64> {
        let get_fade_resolution =
            || get_resolution_near(&*self.heights, rect, self.get_fade()?.extent());
        self.heights.resolution(rect).or_else(get_fade_resolution)
    }

    fn read(
        &self,
        grid: &Grid,
        samples: &mut [[u8; 4]],
        cancel: &Cancel,
    ) -> Result<(), SourceError> {
        let read_heights = |grid: &Grid| read_source(&*self.heights, grid, cancel);
        let heights = read_heights(grid)?;
        let extrapolated = match self.get_fade() {
            Some(fade) if !heights.iter().all(|height| height.is_finite()) => {
                fade.extrapolate(grid, &read_heights)?
            }
            _ => Vec::new(),
        };
        for (index, (sample, height)) in samples.iter_mut().zip(heights).enumerate() {
            if height.is_finite() {
                *sample = self.get_color(Meters(height.into())).to_array();
            } else if let Some(faded) = extrapolated.get(index).filter(|faded| faded.weight > 0.0) {
                let height = Meters((faded.value / faded.weight).into());
                *sample = self.get_color(height).faded(faded.weight).to_array();
            }
        }
        Ok(())
    }

    fn bounds(&self) -> Rect {
        if self.is_feathered { Rect::WORLD } else { self.heights.bounds() }
    }

    fn as_any(&self) -> Option<&dyn Any> {
        Some(self)
    }

    /// Tints with the same colours form a mosaic if their heights do.
    fn find_mosaics(&self, sources: &[Arc<ImagerySource>]) -> Vec<Mosaic<[u8; 4]>> {
        let mut remaining =
            Vec::from_iter(sources.iter().enumerate().filter_map(|(index, source)| {
                Some((index, source.as_any()?.downcast_ref::<Self>()?))
            }));
        let mut mosaics = Vec::new();
        while let Some(&(_, first)) = remaining.first() {
            let mut group = vec![remaining.remove(0)];
            group.extend(remaining.extract_if(.., |(_, tint)| {
                (&tint.stops, tint.is_feathered) == (&first.stops, first.is_feathered)
            }));
            let heights = Vec::from_iter(group.iter().map(|(_, tint)| Arc::clone(&tint.heights)));
            for Mosaic { source, tiles } in mosaic::find_mosaics(&heights) {
                let indices = tiles.iter().map(|&(index, _)| group[index].0);
                mosaics.push(Mosaic {
                    source: Arc::new(Self { heights: source, ..first.clone() }),
                    tiles: indices.map(|index| (index, Arc::clone(&sources[index]))).collect(),
                });
            }
        }
        mosaics
    }

    fn set_cache(&self, pool: &Pool) {
        self.heights.set_cache(pool);
    }

    fn attribution(&self) -> Option<&str> {
        self.heights.attribution()
    }
}
