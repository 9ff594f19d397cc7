use std::ops::Range;
use std::sync::OnceLock;

use geo_math::Rect;
use geo_math::glam::DVec2;
use tile_cache::TileSize;

/// Returns the number of cells per side of the height grid of a tile of `size`.
pub(crate) const fn get_cell_count(size: TileSize) -> usize {
    64 * size.factor()
}

/// The height grid of one tile. UV coordinates run east and south from its north-west corner.
#[derive(Debug)]
pub(crate) struct Heights {
    size: TileSize,
    /// The heights, north row first; empty if the height is constant.
    samples: Vec<f32>,
    pub(crate) min_height: f32,
    pub(crate) max_height: f32,
    /// The maximum deviation from `samples` of a mesh with 1, 2, 4... cells per side.
    errors: [OnceLock<f32>; get_cell_count(TileSize::Large).ilog2() as usize],
}

impl Heights {
    pub(crate) fn new(size: TileSize, samples: Vec<f32>) -> Self {
        let (min_height, max_height) =
            samples.iter().fold((f32::MAX, f32::MIN), |(min_height, max_height), &height| {
                (min_height.min(height), max_height.max(height))
            });
        let constant = Self::constant(size, min_height);
        if min_height == max_height { constant } else { Self { samples, max_height, ..constant } }
    }

    pub(crate) fn constant(size: TileSize, height: f32) -> Self {
        Self {
            size,
            samples: Vec::new(),
            min_height: height,
            max_height: height,
            errors: Default::default(),
        }
    }

    pub(crate) fn cell_count(&self) -> usize {
        get_cell_count(self.size)
    }

    /// Returns the maximum deviation from the samples of each cell of a mesh with `cells` cells per
    /// side.
    pub(crate) fn compute_cell_errors(&self, cells: usize) -> Vec<f32> {
        match self.size {
            _ if self.samples.is_empty() => vec![0.0; cells * cells],
            TileSize::Small => {
                self.compute_errors_by_row::<{ get_cell_count(TileSize::Small) + 1 }>(cells)
            }
            TileSize::Large => {
                self.compute_errors_by_row::<{ get_cell_count(TileSize::Large) + 1 }>(cells)
            }
        }
    }

    fn compute_errors_by_row<const ROW_LENGTH: usize>(&self, cells: usize) -> Vec<f32> {
        let (stride, rows) = ((ROW_LENGTH - 1) / cells, self.samples.as_chunks::<ROW_LENGTH>().0);
        let west: [usize; ROW_LENGTH] =
            std::array::from_fn(|index| index.min(ROW_LENGTH - 2) & !(stride - 1));
        let across: [f32; ROW_LENGTH] =
            std::array::from_fn(|index| (index - west[index]) as f32 / stride as f32);
        let (mut errors, mut corners) =
            (Vec::with_capacity(cells * cells), [[0.0f32; ROW_LENGTH]; 4]);
        // Processes entire rows, so that the loops vectorise.
        for north in (0..ROW_LENGTH - 1).step_by(stride) {
            for (corner, heights) in corners.iter_mut().enumerate() {
                let row = &rows[north + corner / 2 * stride][corner % 2 * stride..];
                heights.iter_mut().zip(&west).for_each(|(height, &west)| *height = row[west]);
            }
            let mut max_errors = [0.0f32; ROW_LENGTH];
            for (step, row) in rows[north..=north + stride].iter().enumerate() {
                let down = step as f32 / stride as f32;
                for column in 0..ROW_LENGTH {
                    let cell_corners = [
                        corners[0][column],
                        corners[1][column],
                        corners[2][column],
                        corners[3][column],
                    ];
                    let error = (row[column]
                        - interpolate_triangles(cell_corners, across[column], down))
                    .abs();
                    max_errors[column] =
                        if error > max_errors[column] { error } else { max_errors[column] };
                }
            }
            errors.extend(max_errors.windows(stride + 1).step_by(stride).map(find_max_error));
        }
        errors
    }

    /// Resamples the area `target_rect` of this grid, which covers `source_rect`, for a tile of
    /// `size`.
    pub(crate) fn resample(&self, source_rect: Rect, target_rect: Rect, size: TileSize) -> Self {
        if self.samples.is_empty() {
            return Self::constant(size, self.min_height);
        }
        let (source_cells, cells) = (self.cell_count(), get_cell_count(size));
        let origin = to_uv(source_rect, DVec2::new(target_rect.min.x, target_rect.max.y))
            * source_cells as f64;
        let step = target_rect.size() / source_rect.size() * (source_cells as f64 / cells as f64);
        let get_taps = |axis: usize| {
            (0..=cells).map(move |index| {
                let position = origin[axis] + step[axis] * index as f64;
                let cell = (position as usize).min(source_cells - 1);
                (cell, (position - cell as f64) as f32)
            })
        };
        let (columns, mut samples) =
            (Vec::from_iter(get_taps(0)), Vec::with_capacity((cells + 1).pow(2)));
        for (row, down) in get_taps(1) {
            let [north, south] = [row, row + 1]
                .map(|row| &self.samples[row * (source_cells + 1)..][..=source_cells]);
            samples.extend(columns.iter().map(|&(west, across)| {
                bilinear([north[west], north[west + 1], south[west], south[west + 1]], across, down)
            }));
        }
        Self::new(size, samples)
    }

    /// Returns the minimum number of cells per side, a power of two, whose error is at most
    /// `tolerance` metres, and the range of tolerances with the same result.
    pub(crate) fn select_cell_count(&self, tolerance: f64) -> (usize, Range<f64>) {
        let mut coarser_error = f64::INFINITY;
        for (power, error) in self.errors[..self.cell_count().ilog2() as usize].iter().enumerate() {
            let error = f64::from(
                *error.get_or_init(|| find_max_error(&self.compute_cell_errors(1 << power))),
            );
            if error <= tolerance {
                return (1 << power, error..coarser_error);
            }
            coarser_error = coarser_error.min(error);
        }
        (self.cell_count(), 0.0..coarser_error)
    }

    /// Returns the height at a vertex of a mesh with `cells` cells per side, which must be a power
    /// of two.
    #[inline]
    pub(crate) fn get_sample(&self, column: usize, row: usize, cells: usize) -> f32 {
        let index = (row * (self.cell_count() + 1) + column)
            * (self.cell_count() >> cells.trailing_zeros());
        self.samples.get(index).copied().unwrap_or(self.min_height)
    }

    /// Returns the height at `uv` on the triangles of a mesh with `cells` cells per side.
    #[inline]
    pub(crate) fn sample_mesh(&self, uv: DVec2, cells: usize) -> f32 {
        let (corners, across, down) = self.find_cell(uv, cells);
        interpolate_triangles(corners, across, down)
    }

    /// Returns the bilinearly interpolated height at `uv` in a mesh with `cells` cells per side.
    #[inline]
    pub(crate) fn sample_bilinear(&self, uv: DVec2, cells: usize) -> f32 {
        let (corners, across, down) = self.find_cell(uv, cells);
        bilinear(corners, across, down)
    }

    /// Returns the eastward and northward gradient in metres per tile, by central differences at a
    /// distance of `radius` from `uv`.
    pub(crate) fn compute_gradient(&self, uv: DVec2, cells: usize, radius: f64) -> DVec2 {
        if self.samples.is_empty() {
            return DVec2::ZERO;
        }
        DVec2::from([DVec2::X, DVec2::NEG_Y].map(|axis| {
            let [from, to] =
                [-radius, radius].map(|step| (uv + axis * step).clamp(DVec2::ZERO, DVec2::ONE));
            f64::from(self.sample_bilinear(to, cells) - self.sample_bilinear(from, cells))
                / (to - from).dot(axis)
        }))
    }

    pub(crate) fn bytes(&self) -> usize {
        size_of_val(&self.samples[..])
    }

    #[inline]
    fn find_cell(&self, uv: DVec2, cells: usize) -> ([f32; 4], f32, f32) {
        let position = uv.clamp(DVec2::ZERO, DVec2::ONE) * cells as f64;
        let (column, row) =
            ((position.x as usize).min(cells - 1), (position.y as usize).min(cells - 1));
        let corners = [(0, 0), (1, 0), (0, 1), (1, 1)]
            .map(|(east, south)| self.get_sample(column + east, row + south, cells));
        (corners, (position.x - column as f64) as f32, (position.y - row as f64) as f32)
    }
}

fn find_max_error(errors: &[f32]) -> f32 {
    errors.iter().fold(0.0, |max, &error| if error > max { error } else { max })
}

/// Returns the offset of `position` east and south of the north-west corner of `rect`, as a
/// fraction of its size.
#[inline]
pub(crate) fn to_uv(rect: Rect, position: DVec2) -> DVec2 {
    DVec2::new(position.x - rect.min.x, rect.max.y - position.y) / rect.size()
}

/// Interpolates bilinearly between a cell's north-west, north-east, south-west and south-east
/// corners.
#[inline]
pub(crate) fn bilinear([nw, ne, sw, se]: [f32; 4], across: f32, down: f32) -> f32 {
    let (north, south) = (nw + (ne - nw) * across, sw + (se - sw) * across);
    north + (south - north) * down
}

/// Interpolates on a cell's two triangles, whose shared diagonal runs from north-west to
/// south-east.
#[inline]
fn interpolate_triangles([nw, ne, sw, se]: [f32; 4], across: f32, down: f32) -> f32 {
    let diagonal = if across < down { across } else { down };
    nw + (ne - nw) * across + (sw - nw) * down + (se - ne - sw + nw) * diagonal
}
