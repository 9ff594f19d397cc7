use std::sync::Arc;

use geo_math::{Color, Image, Location, Meters, Rect};
use tile_cache::Cancel;

use crate::blend::{HeightBlend, read_source};
use crate::feather::get_resolution_near;
use crate::heights::{bilinear, to_uv};
use crate::memory_source::ImageGrid;
use crate::mosaic;
use crate::source::{Grid, HeightSource, ImageryLayer, SourceError};

/// The terrain's sources of heights and imagery. The default is a dark blue surface at height 0.
///
/// Sources that are adjacent tiles of one raster are read as that raster: see
/// [`Source::find_mosaics`](crate::Source::find_mosaics).
#[derive(Clone, Debug)]
pub struct Stack {
    /// The height sources. The finest has priority, and among equal resolutions the last. The
    /// height is 0 where none has data.
    pub heights: Vec<Arc<HeightSource>>,
    /// The imagery layers, bottom first.
    pub imagery: Vec<ImageryLayer>,
    /// The colour under all imagery.
    pub base: Color,
    /// The vertical exaggeration: the factor applied to heights for rendering.
    pub exaggeration: f64,
    /// Whether to apply hill shading, lit from the north-west.
    pub shading: bool,
}

impl Default for Stack {
    fn default() -> Self {
        Self {
            heights: Vec::new(),
            imagery: Vec::new(),
            base: Color::rgb(0, 24, 56),
            exaggeration: 1.0,
            shading: true,
        }
    }
}

impl Stack {
    /// Adds a layer of solid `color` above all imagery. An opaque `color` replaces the imagery and
    /// the base colour.
    pub fn push_solid_color(&mut self, color: Color) {
        if color.a == 255 {
            (self.base, self.imagery) = (color, Vec::new());
        } else {
            let source = Arc::new(ImageGrid::new(Rect::WORLD, Image::from_fn(1, 1, |_, _| color)));
            self.imagery.push(ImageryLayer { source, opacity: 1.0 });
        }
    }

    /// Returns the unexaggerated height at `location` from the finest source that has data there,
    /// or `None` if none has. May block.
    ///
    /// # Errors
    ///
    /// Returns the first error of a height source.
    pub fn height(&self, location: Location) -> Result<Option<Meters>, SourceError> {
        let grid = Grid::single(location.degrees());
        // Interpolation at the edge of a tile also reads the adjacent tiles of its mosaic.
        let is_adjacent = |source: &&Arc<HeightSource>| {
            let margin = 4.0 * source.resolution(Rect::WORLD).unwrap_or(0.0);
            get_resolution_near(&***source, grid.rect, margin).is_some()
        };
        let adjacent = Vec::from_iter(self.heights.iter().filter(is_adjacent).cloned());
        let sources = mosaic::merge_heights(&adjacent).into_iter().rev();
        let mut sources = Vec::from_iter(
            sources.filter_map(|source| Some((source.resolution(grid.rect)?, source))),
        );
        sources.sort_by(|a, b| a.0.total_cmp(&b.0));
        for (_, source) in sources {
            let height = read_source(&*source, &grid, &Cancel::default())?[0];
            if height.is_finite() {
                return Ok(Some(Meters(height.into())));
            }
        }
        Ok(None)
    }

    /// Returns the [`height`](Self::height) at each location of `path`. May block.
    ///
    /// # Errors
    ///
    /// Returns the first error of a height source.
    pub fn profile(
        &self,
        path: impl IntoIterator<Item = Location>,
    ) -> Result<Vec<Option<Meters>>, SourceError> {
        path.into_iter().map(|location| self.height(location)).collect()
    }

    /// Returns the height at which `location` is rendered at full detail: exaggerated, with gaps
    /// filled. May block.
    ///
    /// # Errors
    ///
    /// Returns the first error of a height source.
    pub fn read_rendered_height(&self, location: Location) -> Result<Meters, SourceError> {
        let (position, heights) =
            (location.degrees(), HeightBlend::new(&self.heights, self.exaggeration));
        let get_cell = |level: u8| {
            let step = 90.0 / f64::from(level).exp2();
            let min = ((position / step).floor() * step).min(Rect::WORLD.max - step);
            Rect { min, max: min + step }
        };
        let is_fine_enough = |rect: &Rect| {
            heights.get_resolution(*rect).is_none_or(|finest| rect.size().y <= finest / 4.0)
        };
        let rect = (6..36).map(get_cell).find(is_fine_enough).unwrap_or(get_cell(36));
        let corners = heights.read(&Grid { rect, size: [2, 2] }, &Cancel::default())?;
        let uv = to_uv(rect, position).as_vec2();
        Ok(Meters(bilinear(std::array::from_fn(|corner| corners[corner]), uv.x, uv.y).into()))
    }

    /// Returns the attribution texts of all sources, without duplicates.
    pub fn attributions(&self) -> Vec<&str> {
        let imagery = self.imagery.iter().filter_map(|layer| layer.source.attribution());
        let mut attributions = Vec::new();
        for attribution in
            imagery.chain(self.heights.iter().filter_map(|source| source.attribution()))
        {
            if !attributions.contains(&attribution) {
                attributions.push(attribution);
            }
        }
        attributions
    }

    /// Returns the rendered heights at the positions of `grid`: exaggerated, with gaps filled, and
    /// at about the grid's resolution. May block.
    ///
    /// # Errors
    ///
    /// Returns the first error of a height source.
    pub fn read_heights(&self, grid: &Grid, cancel: &Cancel) -> Result<Vec<f32>, SourceError> {
        HeightBlend::new(&self.heights, self.exaggeration).read(grid, cancel)
    }
}
