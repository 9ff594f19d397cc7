//! The tile addresses of web maps.

use std::fmt;

/// The address of a tile in a web map: `z/x/y`. Each zoom splits every tile into four.
///
/// A Web Mercator set has one tile at zoom 0. A geographic set has two, and so twice the columns.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct XyzTile {
    /// The zoom level, at most [`MAX_ZOOM`](Self::MAX_ZOOM).
    pub zoom: u8,
    /// The column, counted from 180 degrees west.
    pub column: u32,
    /// The row, counted from the north. It is less than 2 to the power of `zoom`.
    pub row: u32,
}

impl XyzTile {
    /// The finest zoom whose columns all fit in `u32`, with a bit to spare.
    pub const MAX_ZOOM: u8 = 30;

    /// The tile `0/0/0`.
    pub const ROOT: Self = Self { zoom: 0, column: 0, row: 0 };

    /// Returns the tile of the next coarser zoom that contains this one, or `None` at zoom 0.
    pub fn parent(self) -> Option<Self> {
        Some(Self { zoom: self.zoom.checked_sub(1)?, column: self.column / 2, row: self.row / 2 })
    }

    /// Returns the tile's parent, that tile's parent, and so on to zoom 0.
    pub fn ancestors(self) -> impl Iterator<Item = Self> {
        std::iter::successors(self.parent(), |tile| tile.parent())
    }

    /// Returns the north-west, north-east, south-west and south-east tiles of the next finer zoom.
    pub fn children(self) -> [Self; 4] {
        [0, 1, 2, 3].map(|index| Self {
            zoom: self.zoom + 1,
            column: 2 * self.column + index % 2,
            row: 2 * self.row + index / 2,
        })
    }

    /// Converts the row between counting from the north and, as TMS and MBTiles do, from the south.
    #[must_use]
    pub fn flip_row(self) -> Self {
        Self { row: self.row ^ ((1 << self.zoom) - 1), ..self }
    }

    /// Returns the tile's Bing Maps quadkey, which has one digit for each zoom.
    pub fn to_quadkey(self) -> String {
        let to_digit = |bit| b'0' + ((self.column >> bit & 1) + 2 * (self.row >> bit & 1)) as u8;
        (0..self.zoom).rev().map(to_digit).map(char::from).collect()
    }
}

impl fmt::Display for XyzTile {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}/{}/{}", self.zoom, self.column, self.row)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quadkey_matches_the_bing_maps_example() {
        let tile = XyzTile { zoom: 3, column: 3, row: 5 };
        assert_eq!(tile.to_quadkey(), "213");
        assert_eq!(Vec::from_iter(tile.ancestors().map(XyzTile::to_quadkey)), ["21", "2", ""]);
        assert_eq!(tile.children().map(XyzTile::to_quadkey), ["2130", "2131", "2132", "2133"]);
        assert_eq!(tile.flip_row().to_string(), "3/3/2");
    }
}
