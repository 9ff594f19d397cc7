use geo_math::glam::DVec2;
use geo_math::{Location, Rect, World};
use smallvec::SmallVec;

use crate::size::TileSize;

/// The address of a tile in the globe's quadtree.
///
/// Level 0 has eight tiles of 90 by 90 degrees. Each level halves the latitude span. It also halves
/// the longitude span, unless the tile is already narrow in metres, so only eight tiles of any
/// level meet at a pole. A horizontally wrapping map, whose poles are lines, always halves both
/// spans.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct TileId {
    level: u8,
    /// The row index, counted from the south.
    row: u32,
    /// The column index, counted from 180 degrees west.
    column: u32,
    /// Whether columns merge towards the poles.
    merges_columns: bool,
    size: TileSize,
}

impl TileId {
    /// The maximum level, at which a tile is 2 cm wide.
    pub const MAX_LEVEL: u8 = 29;

    /// Returns the eight level-0 tiles of `world`, with size [`TileSize::Small`].
    pub fn roots(world: &World) -> impl Iterator<Item = Self> + use<> {
        let (merges_columns, size) = (world.period().is_none(), TileSize::Small);
        (0..8).map(move |index| Self {
            level: 0,
            row: index / 4,
            column: index % 4,
            merges_columns,
            size,
        })
    }

    /// Returns the small tile of `world` at `level`, `row` and `column`. Rows are counted from the
    /// south, and columns from 180 degrees west.
    ///
    /// Returns `None` if `level` exceeds [`MAX_LEVEL`](Self::MAX_LEVEL), or if `row` or `column` is
    /// out of range. A level has `2 << level` rows. A row has `4 << level` columns, or fewer where
    /// columns merge towards a pole.
    pub fn new(world: &World, level: u8, row: u32, column: u32) -> Option<Self> {
        let merges_columns = world.period().is_none();
        let id = Self { level, row, column, merges_columns, size: TileSize::Small };
        (level <= Self::MAX_LEVEL && row < 2 << level && column < id.column_count()).then_some(id)
    }

    /// Returns the small tile at `level` that contains `location`. A location on a boundary belongs
    /// to the tile to its north-east.
    pub fn containing(world: &World, location: Location, level: u8) -> Self {
        let level = level.min(Self::MAX_LEVEL);
        let to_cell_index =
            |fraction: f64, count: u32| ((fraction * f64::from(count)) as u32).min(count - 1);
        let fraction = (location.degrees() - Rect::WORLD.min) / Rect::WORLD.size();
        let row_start = Self {
            level,
            row: to_cell_index(fraction.y, 2 << level),
            column: 0,
            merges_columns: world.period().is_none(),
            size: TileSize::Small,
        };
        Self { column: to_cell_index(fraction.x, row_start.column_count()), ..row_start }
    }

    /// Returns the same address with `size`. Parents and children inherit the size.
    pub fn with_size(self, size: TileSize) -> Self {
        Self { size, ..self }
    }

    /// Returns the same address with the other [`TileSize`].
    pub fn with_other_size(self) -> Self {
        self.with_size(if self.size == TileSize::Small { TileSize::Large } else { TileSize::Small })
    }

    /// Returns the tile's size class.
    pub fn size(self) -> TileSize {
        self.size
    }

    /// Returns the tile's depth in the quadtree; 0 for a root.
    pub fn level(self) -> u8 {
        self.level
    }

    /// Returns the row index, counted from the south.
    pub fn row(self) -> u32 {
        self.row
    }

    /// Returns the column index, counted from 180 degrees west.
    pub fn column(self) -> u32 {
        self.column
    }

    /// Returns the number of columns in the tile's row.
    pub fn column_count(self) -> u32 {
        // Columns merge in pairs while the merged tile is no wider than it is high.
        let merge_factor = (2 << self.level) / (3 * self.rows_from_pole());
        (4 << self.level)
            >> merge_factor.checked_ilog2().filter(|_| self.merges_columns).unwrap_or(0)
    }

    /// Returns the tile's bounds in degrees. They are exact, so adjacent tiles have bit-identical
    /// boundaries.
    pub fn rect(self) -> Rect {
        let size = DVec2::new(
            360.0 / f64::from(self.column_count()),
            90.0 / f64::from(1u32 << self.level),
        );
        let min = Rect::WORLD.min + size * DVec2::new(self.column.into(), self.row.into());
        Rect { min, max: min + size }
    }

    /// Returns the parent tile, or `None` at level 0.
    pub fn parent(self) -> Option<Self> {
        let parent = Self { level: self.level.checked_sub(1)?, row: self.row / 2, ..self };
        Some(Self { column: self.column / (self.column_count() / parent.column_count()), ..parent })
    }

    /// Iterates over this tile, then its ancestors from its parent to its root.
    pub fn self_and_ancestors(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), |id| id.parent())
    }

    /// Returns the three or four child tiles, or none at [`MAX_LEVEL`](Self::MAX_LEVEL).
    pub fn children(self) -> SmallVec<Self, 4> {
        let mut children = SmallVec::new();
        let level = self.level + 1;
        if level <= Self::MAX_LEVEL {
            for row in [self.row * 2, self.row * 2 + 1] {
                let split_count = Self { level, row, ..self }.column_count() / self.column_count();
                children.extend((0..split_count).map(|offset| Self {
                    level,
                    row,
                    column: self.column * split_count + offset,
                    ..self
                }));
            }
        }
        children
    }

    /// Returns 1 if one side of the tile collapses to the North Pole, -1 for the South Pole, and
    /// otherwise `None`.
    pub fn pole_sign(self) -> Option<f64> {
        (self.merges_columns && self.rows_from_pole() == 1).then_some(if self.row == 0 {
            -1.0
        } else {
            1.0
        })
    }

    /// Packs the address into an integer that is unique within the tile's world.
    pub fn to_bits(self) -> u64 {
        let level = u32::from(self.level);
        let index = u64::from(self.row) << (level + 2) | u64::from(self.column);
        (self.size as u64) << 63 | 1 << (2 * level + 3) | index
    }

    fn rows_from_pole(self) -> u32 {
        (self.row + 1).min((2 << self.level) - self.row)
    }
}
