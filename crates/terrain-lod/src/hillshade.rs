//! Hill shading: the illumination of the blended heights by a sun in the north-west.

use geo_math::glam::{DVec2, Vec2, Vec3};
use geo_math::{Angle, Ellipsoid};
use tile_cache::{Cancel, TileId};

use crate::blend::HeightBlend;
use crate::heights::bilinear;
use crate::source::{Grid, SourceError};

const SUN_DIRECTION: Vec3 = Vec3::new(-0.5, 0.5, std::f32::consts::FRAC_1_SQRT_2);
const AMBIENT_LIGHT: f32 = 0.38;

/// Illumination on a grid: 1 on level ground.
pub(crate) struct Hillshade {
    grid: Grid,
    values: Vec<f32>,
}

impl Hillshade {
    /// Computes the illumination of tile `id`, in which `heights` have `resolution`.
    ///
    /// # Errors
    ///
    /// Returns the first error of a height source.
    pub(crate) fn for_tile(
        id: TileId,
        heights: &HeightBlend,
        resolution: f64,
        ellipsoid: &Ellipsoid,
        cancel: &Cancel,
    ) -> Result<Self, SourceError> {
        let step = get_slope_step(id, resolution);
        let grid = Grid::around(id.rect(), step, 0);
        let padded = Grid::around(grid.rect, step, 1);
        // Sources from this resolution on have another slope step, or another steepening.
        let min_resolution = (2.0 * resolution).clamp(step.y, 2.4 * step.y);
        let (samples, contributions) = heights.read_for_shading(&padded, min_resolution, cancel)?;
        let mut hillshade = Self::from_heights(grid, &samples, resolution, ellipsoid);
        // A coarser source is shaded at its own spacing, as it is in the tiles that contain only it.
        for contribution in contributions {
            let step = get_slope_step(id, contribution.resolution);
            let coarse = Grid::around(grid.rect, step, 0);
            let coarse_padded = Grid::around(coarse.rect, step, 1);
            let samples =
                heights.read_source_first(contribution.source_index, &coarse_padded, cancel)?;
            let coarse = Self::from_heights(coarse, &samples, contribution.resolution, ellipsoid);
            let weights =
                contribution.weights.chunks(padded.size[0]).skip(count_padding_rows(&grid));
            let weights = weights.flat_map(|row| &row[1..=grid.size[0]]);
            coarse.resample(
                &grid,
                hillshade.values.iter_mut().zip(weights),
                |(own, weight), value| {
                    *own += (value - *own) * weight;
                },
            );
        }
        Ok(hillshade)
    }

    /// Interpolates the illumination at each position of `grid`, and passes it to `write` with the
    /// next item of `targets`.
    pub(crate) fn resample<T>(
        &self,
        grid: &Grid,
        mut targets: impl Iterator<Item = T>,
        write: impl Fn(T, f32),
    ) {
        let Grid { rect, size } = self.grid;
        let find_cell = |axis: usize, offset: f64| {
            let position = offset / self.grid.spacing()[axis];
            let cell = (position as usize).min(size[axis] - 2);
            (cell, (position - cell as f64) as f32)
        };
        let columns = Vec::from_iter(grid.longitudes().map(|x| find_cell(0, x - rect.min.x)));
        for (row, down) in grid.latitudes().map(|y| find_cell(1, rect.max.y - y)) {
            let [north, south] = [row, row + 1].map(|row| &self.values[row * size[0]..]);
            for (&(west, across), target) in columns.iter().zip(&mut targets) {
                let corners = [north[west], north[west + 1], south[west], south[west + 1]];
                write(target, bilinear(corners, across, down));
            }
        }
    }

    /// Computes the illumination at `grid` from `heights`, which extend one position beyond each of
    /// its sides, except at a pole.
    fn from_heights(grid: Grid, heights: &[f32], resolution: f64, ellipsoid: &Ellipsoid) -> Self {
        let (step, width) = (grid.spacing(), grid.size[0] + 2);
        let last_row = heights.len() / width - 1;
        let mut values = Vec::with_capacity(grid.count());
        for (row, latitude) in (count_padding_rows(&grid)..).zip(grid.latitudes()) {
            let per_degree = ellipsoid.meters_per_degree(Angle::from_degrees(latitude));
            // Coarse data understates slopes, so they are steepened. North-west is undefined at a pole.
            let steepening = (per_degree.y * step.y.max(resolution) / 200.0).max(1.0).powf(0.42);
            let strength = steepening * ((90.0 - latitude.abs()) / 3.0).min(1.0);
            let scale = (strength / (2.0 * step * per_degree).max(DVec2::splat(1e-3))).as_vec2();
            let [north, center, south] = [row.saturating_sub(1), row, (row + 1).min(last_row)]
                .map(|row| &heights[row * width..]);
            values.extend((1..=grid.size[0]).map(|column| {
                let rise = Vec2::new(
                    center[column + 1] - center[column - 1],
                    north[column] - south[column],
                );
                let normal = (-rise * scale).extend(1.0).normalize();
                let direct_light = (normal.dot(SUN_DIRECTION) / SUN_DIRECTION.z).max(0.0);
                AMBIENT_LIGHT + (1.0 - AMBIENT_LIGHT) * direct_light
            }));
        }
        Self { grid, values }
    }
}

/// Returns the number of padding rows north of `grid`: 0 at the North Pole, and otherwise 1.
fn count_padding_rows(grid: &Grid) -> usize {
    usize::from(grid.rect.max.y < 90.0)
}

/// Returns the spacing at which slopes are measured in tile `id`. It is about `resolution`, since a
/// finer one shows the source's cells as facets, and at least one texel.
fn get_slope_step(id: TileId, resolution: f64) -> DVec2 {
    let texel_count = id.size().texels() as usize;
    let count_cells = |tile: &TileId| {
        let count = (1.2 * tile.rect().size().y / resolution) as usize;
        count.clamp(1, texel_count).next_power_of_two()
    };
    // Tiles of all levels use the grid of the same ancestor, so that their shading matches.
    let tile =
        id.self_and_ancestors().find(|tile| count_cells(tile) == texel_count || tile.level() == 0);
    let tile = tile.unwrap_or(id);
    tile.rect().size() / count_cells(&tile) as f64
}
