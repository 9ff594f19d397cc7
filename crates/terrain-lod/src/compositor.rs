//! The sources of a [`Stack`] in the form in which tiles read them.

use geo_math::glam::DVec2;
use geo_math::{Color, Rect};
use tile_cache::{Cancel, Pool};

use crate::blend::HeightBlend;
use crate::feather::get_wrapped_resolution;
use crate::mosaic;
use crate::source::{Grid, ImageryLayer, SourceError};
use crate::terrain_sources::Stack;

/// Reads the heights and colours of a [`Stack`], with its mosaics merged.
pub(crate) struct Compositor {
    pub(crate) heights: HeightBlend,
    imagery: Vec<ImageryLayer>,
    base: Color,
    shading: bool,
}

impl Compositor {
    /// Merges the mosaics of `stack`, and moves their caches to `pool`.
    pub(crate) fn new(stack: &Stack, pool: &Pool) -> Self {
        let heights = HeightBlend::new(&stack.heights, stack.exaggeration);
        let imagery = mosaic::merge_imagery(&stack.imagery);
        heights.sources().for_each(|source| source.set_cache(pool));
        imagery.iter().for_each(|layer| layer.source.set_cache(pool));
        Self { heights, imagery, base: stack.base, shading: stack.shading }
    }

    /// Returns the resolution of the hill shading in `rect`, or `None` if it has none.
    pub(crate) fn get_shading_resolution(&self, rect: Rect) -> Option<f64> {
        self.shading.then(|| self.heights.get_resolution(rect)).flatten()
    }

    /// Returns the resolution that a texture of `rect` needs, or `None` if it has the base colour.
    pub(crate) fn get_texture_resolution(&self, rect: Rect) -> Option<f64> {
        let get_finest = |rect: Rect| {
            let layers = self.imagery.iter();
            let imagery = layers.filter_map(|layer| get_wrapped_resolution(&*layer.source, rect));
            imagery.chain(self.get_shading_resolution(rect)).reduce(f64::min)
        };
        let mut resolution = get_finest(rect)?;
        // Texture filtering also reads texels outside `rect`. One that samples a finer source would
        // spread its colour over a whole texel, so texels shrink until they no longer reach it.
        let margin = 2.0 * DVec2::new(rect.size().x / rect.size().y, 1.0);
        while get_finest(rect.expanded(margin * resolution))
            .is_some_and(|finest| finest < resolution / 2.0)
            && resolution > f64::EPSILON
        {
            resolution /= 2.0;
        }
        Some(resolution)
    }

    /// Returns the composited colours at `grid`. Their alpha is unspecified.
    ///
    /// # Errors
    ///
    /// Returns the first error of an imagery source.
    pub(crate) fn read_colors(
        &self,
        grid: &Grid,
        cancel: &Cancel,
    ) -> Result<Vec<[u8; 4]>, SourceError> {
        // From the top down, so that what is wholly covered is never fetched.
        let mut layers = Vec::new();
        for layer in
            self.imagery.iter().rev().filter(|layer| layer.source.resolution(grid.rect).is_some())
        {
            let mut colors = vec![[0; 4]; grid.count()];
            layer.source.read(grid, &mut colors, cancel)?;
            let covers = layer.opacity >= 1.0 && colors.iter().all(|color| color[3] == 255);
            layers.push((colors, layer.opacity.clamp(0.0, 1.0), covers));
            if covers {
                break;
            }
        }
        let bottom = layers.pop_if(|&mut (_, _, covers)| covers);
        let mut colors =
            bottom.map_or_else(|| vec![self.base.to_array(); grid.count()], |(colors, ..)| colors);
        for (layer, opacity, _) in layers.into_iter().rev() {
            for (under, over) in colors.iter_mut().zip(layer) {
                *under = Color::from(*under)
                    .lerp(over.into(), f32::from(over[3]) / 255.0 * opacity)
                    .to_array();
            }
        }
        Ok(colors)
    }
}
