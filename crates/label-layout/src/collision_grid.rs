//! A uniform grid for overlap tests between screen rectangles.

use geo_math::Rect;
use geo_math::glam::DVec2;
use smallvec::SmallVec;

/// The size of a cell in logical pixels, about that of a short label.
const CELL_SIZE: DVec2 = DVec2::new(48.0, 24.0);
/// Cells are enlarged so that a very large image has about this many on each axis.
const MAX_CELLS_PER_AXIS: f64 = 512.0;

/// A set of occupied rectangles, indexed by a uniform grid for overlap tests.
///
/// Results are exact for any rectangle. Those outside the image only make tests slower.
#[derive(Clone, Debug)]
pub struct CollisionGrid {
    rects: Vec<Rect>,
    /// For each cell in row-major order, the indices in `rects` of the rectangles that touch it.
    cells: Vec<SmallVec<u32, 4>>,
    cell_size: DVec2,
    /// The number of columns and rows.
    dimensions: [usize; 2],
}

impl Default for CollisionGrid {
    /// Creates an empty grid of one cell. [`reset`](Self::reset) sizes it for an image.
    fn default() -> Self {
        let cells = vec![SmallVec::new()];
        Self { rects: Vec::new(), cells, cell_size: CELL_SIZE, dimensions: [1; 2] }
    }
}

impl CollisionGrid {
    /// Removes all rectangles and sizes the grid for an image of `size` physical pixels.
    pub fn reset(&mut self, size: DVec2, pixel_ratio: f64) {
        self.cell_size = (CELL_SIZE * pixel_ratio).max(size / MAX_CELLS_PER_AXIS);
        self.dimensions = (size / self.cell_size).to_array().map(|count| count as usize + 1);
        self.cells.iter_mut().for_each(SmallVec::clear);
        self.cells.resize(self.dimensions[0] * self.dimensions[1], SmallVec::new());
        self.rects.clear();
    }

    /// Returns `true` if `rect` overlaps no inserted rectangle. A shared edge is not an overlap.
    #[inline]
    pub fn is_free(&self, rect: Rect) -> bool {
        let overlaps = |&index: &u32| {
            let other = self.rects[index as usize];
            rect.min.cmplt(other.max).all() && other.min.cmplt(rect.max).all()
        };
        !self.iter_cell_indices(rect).any(|index| self.cells[index].iter().any(overlaps))
    }

    /// Marks `rect` as occupied.
    #[inline]
    pub fn insert(&mut self, rect: Rect) {
        for index in self.iter_cell_indices(rect) {
            self.cells[index].push(self.rects.len() as u32);
        }
        self.rects.push(rect);
    }

    /// Iterates over the cells that `rect` touches, clamped to the grid.
    #[inline]
    fn iter_cell_indices(&self, rect: Rect) -> impl Iterator<Item = usize> + use<> {
        let [columns, rows] = self.dimensions;
        let [[left, top], [right, bottom]] = [rect.min, rect.max]
            .map(|corner| corner / self.cell_size)
            .map(|cell| [(cell.x as usize).min(columns - 1), (cell.y as usize).min(rows - 1)]);
        (top..bottom + 1).flat_map(move |row| row * columns + left..row * columns + right + 1)
    }
}
