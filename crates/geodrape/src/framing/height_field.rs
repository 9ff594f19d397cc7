//! A coarse sample of the terrain, read at the detail of its own grid.

use geo_math::glam::DVec2;
use geo_math::{Location, Meters, Rect};
use path_interp::unwrap_longitude;
use terrain_lod::{Cancel, Grid, Stack};

/// The heights at which the terrain is drawn, on a grid over one region.
pub(super) struct HeightField {
    rect: Rect,
    cell_count: usize,
    /// Rows from north to south.
    heights: Vec<f32>,
}

impl HeightField {
    /// Reads `rect` with `cell_count` cells per side. It waits for the sources. If one fails, the
    /// field is level: the frame that follows reports the error.
    pub(super) fn read(stack: &Stack, rect: Rect, cell_count: usize) -> Self {
        let rect = rect.expanded(DVec2::splat(1e-6)).intersection(Rect::new(
            f64::MIN,
            -90.0,
            f64::MAX,
            90.0,
        ));
        let grid = Grid { rect, size: [cell_count + 1; 2] };
        // Sources expect longitudes near their own range, so the rest is read one turn to the west.
        let read_grid = |offset: f64| {
            let grid = Grid { rect: rect.translated(DVec2::X * offset), ..grid };
            stack
                .read_heights(&grid, &Cancel::default())
                .unwrap_or_else(|_| vec![0.0; grid.count()])
        };
        let mut heights = read_grid(0.0);
        for offset in [-360.0, 360.0] {
            let is_wrapped = |longitude: f64| (longitude + offset).abs() < 180.0;
            if grid.longitudes().any(is_wrapped) {
                let wrapped = grid.places().zip(read_grid(offset));
                for (height, (degrees, wrapped_height)) in heights.iter_mut().zip(wrapped) {
                    if is_wrapped(degrees.x) {
                        *height = wrapped_height;
                    }
                }
            }
        }
        Self { rect, cell_count, heights }
    }

    /// Returns the interpolated height at `location`, or at the nearest point of the region.
    pub(super) fn height_at(&self, location: Location) -> Meters {
        let degrees = location.degrees();
        let longitude = unwrap_longitude(degrees.x, self.rect.center().x);
        let offset = DVec2::new(longitude - self.rect.min.x, self.rect.max.y - degrees.y);
        let position =
            (offset / self.rect.size()).clamp(DVec2::ZERO, DVec2::ONE) * self.cell_count as f64;
        let cell = position.floor().min(DVec2::splat(self.cell_count as f64 - 1.0));
        let fraction = position - cell;
        let [north, south] = [0, 1].map(|row| {
            let index = (cell.y as usize + row) * (self.cell_count + 1) + cell.x as usize;
            f64::from(self.heights[index]) * (1.0 - fraction.x)
                + f64::from(self.heights[index + 1]) * fraction.x
        });
        Meters(north * (1.0 - fraction.y) + south * fraction.y)
    }
}
