//! Terrain textures (imagery and hillshade), whose level is selected independently of the mesh's.

use draw_list::Picture;
use geo_math::{Ellipsoid, Rect};
use tile_cache::{Cancel, TileId, TileSize};

use crate::compositor::Compositor;
use crate::hillshade::Hillshade;
use crate::patch::Patch;
use crate::source::{Grid, SourceError};

/// Returns the number of cells per side. Texels lie on cell corners, so adjacent tiles share their
/// edge texels.
fn get_cell_count(size: TileSize) -> usize {
    size.texels() as usize
}

pub(crate) fn get_byte_size(size: TileSize) -> usize {
    (get_cell_count(size) + 1).pow(2) * 4
}

/// Returns the tile whose texture `patch` uses: the one with about one texel per pixel, or the
/// coarsest one with the full source resolution. Returns `None` if only the base colour applies.
pub(crate) fn select_tile(patch: &Patch) -> Option<TileId> {
    let (id, metrics, rect) = (patch.id, &patch.metrics, patch.rect);
    let resolution = patch.texture_resolution?;
    // At grazing angles, resolution across the view is reduced to avoid aliasing along it.
    let slant = (metrics.pixels_per_meter_up / metrics.pixels_per_meter).min(1.0);
    let degrees_per_pixel = rect.size().y / metrics.pixels.max_element();
    let target_spacing = (degrees_per_pixel * (1.0 + 1.3 * slant.powi(6))).max(resolution / 2.0);
    let oversampling = target_spacing * 1.25 * get_cell_count(id.size()) as f64 / rect.size().y;
    let level = id.level().saturating_sub((oversampling as u64).checked_ilog2().unwrap_or(0) as u8);
    let is_at_level = |id: &TileId| id.level() == level;
    patch.texture_tile.filter(is_at_level).or_else(|| id.self_and_ancestors().find(is_at_level))
}

/// Returns the bounds of the texture of tile `id`, to the outer edges of its texels.
pub(crate) fn get_bounds(id: TileId) -> Rect {
    id.rect().expanded(id.rect().size() / (2 * get_cell_count(id.size())) as f64)
}

pub(crate) fn bake(
    id: TileId,
    compositor: &Compositor,
    ellipsoid: &Ellipsoid,
    cancel: &Cancel,
) -> Result<Picture, SourceError> {
    let grid = Grid::from_cell_count(id.rect(), get_cell_count(id.size()));
    let mut texels = compositor.read_colors(&grid, cancel)?;
    match compositor.get_shading_resolution(grid.rect) {
        None => texels.iter_mut().for_each(|texel| texel[3] = Picture::NEUTRAL_SHADE),
        Some(resolution) => {
            let hillshade =
                Hillshade::for_tile(id, &compositor.heights, resolution, ellipsoid, cancel)?;
            hillshade.resample(&grid, texels.iter_mut(), |texel, light| {
                texel[3] = (light * f32::from(Picture::NEUTRAL_SHADE) + 0.5) as u8;
            });
        }
    }
    Ok(Picture { size: grid.size.map(|side| side as u32), texels })
}
