//! Tiling schemes: the projection and the row order of a tile set.

use std::ops::Range;

use geo_math::Rect;
use geo_math::glam::DVec2;
use tile_cache::XyzTile;

use crate::error::{RasterErrorKind, Result, format_one_line};
use crate::pyramid::geotransform::{MERCATOR_LIMIT, mercator_lat, mercator_y};
use crate::source_spec::SourceSpec;

/// The width of the Web Mercator world in metres.
pub(super) const MERCATOR_WIDTH: f64 = std::f64::consts::TAU * 6_378_137.0;

#[derive(Clone, Copy)]
pub(super) struct Scheme {
    /// Whether zoom 0 is one Web Mercator tile. Otherwise it is two tiles in geographic
    /// coordinates.
    pub(super) is_mercator: bool,
    pub(super) rows_from_south: bool,
}

impl Scheme {
    pub(super) const XYZ: Self = Self { is_mercator: true, rows_from_south: false };
    pub(super) const TMS: Self = Self { is_mercator: true, rows_from_south: true };
    pub(super) const GEOGRAPHIC_TMS: Self = Self { is_mercator: false, rows_from_south: true };

    /// Returns this scheme with the projection and row order settings of `spec` applied.
    pub(super) fn with_settings(self, spec: &SourceSpec) -> Self {
        Self {
            is_mercator: spec.is_mercator.unwrap_or(self.is_mercator),
            rows_from_south: spec.rows_from_south.unwrap_or(self.rows_from_south),
        }
    }

    pub(super) fn world(self) -> Rect {
        if self.is_mercator {
            Rect::new(-180.0, -MERCATOR_LIMIT, 180.0, MERCATOR_LIMIT)
        } else {
            Rect::WORLD
        }
    }

    /// Returns the column and row counts at `zoom`.
    pub(super) fn get_tile_counts(self, zoom: u8) -> [u32; 2] {
        [if self.is_mercator { 1 } else { 2 } << zoom, 1 << zoom]
    }

    /// Returns the row of `tile` in the row order of this scheme.
    pub(super) fn to_native_row(self, tile: XyzTile) -> u32 {
        if self.rows_from_south { tile.flip_row().row } else { tile.row }
    }

    /// Returns `true` if the column of `tile` exists in this scheme.
    pub(super) fn contains(self, tile: XyzTile) -> bool {
        tile.column < self.get_tile_counts(tile.zoom)[0]
    }

    /// Returns the tile at `column` and `row`, in the row order of this scheme, or `None` if they
    /// are out of range.
    pub(super) fn tile(self, zoom: u8, column: u32, row: u32) -> Option<XyzTile> {
        let [columns, rows] = self.get_tile_counts(zoom);
        (column < columns && row < rows).then(|| XyzTile {
            zoom,
            column,
            row: self.to_native_row(XyzTile { zoom, column, row }),
        })
    }

    /// Maps `position` in degrees to the range from 0,0 at the world's north-west corner to 1,1 at
    /// its south-east corner.
    pub(super) fn normalize(self, position: DVec2) -> DVec2 {
        let y = if self.is_mercator { mercator_y(position.y) } else { position.y };
        DVec2::new(position.x / 360.0, -y / 180.0) + 0.5
    }

    pub(super) fn get_tile_count_vector(self, zoom: u8) -> DVec2 {
        DVec2::from(self.get_tile_counts(zoom).map(f64::from))
    }

    /// Converts `rect` from degrees to fractional columns and rows at `zoom`.
    pub(super) fn to_tile_coordinates(self, rect: Rect, zoom: u8) -> Rect {
        Rect::from_points(
            [rect.min, rect.max]
                .map(|corner| self.normalize(corner) * self.get_tile_count_vector(zoom)),
        )
    }

    pub(super) fn tile_at(self, position: DVec2, zoom: u8) -> XyzTile {
        let count = self.get_tile_count_vector(zoom);
        let index = (self.normalize(position) * count).min(count - 1.0);
        XyzTile { zoom, column: index.x as u32, row: index.y as u32 }
    }

    /// Returns the columns and the rows of `zoom` whose tiles overlap `rect` by more than `margin`
    /// tiles. A negative `margin` includes tiles that come that close.
    pub(super) fn find_tile_ranges(self, rect: Rect, zoom: u8, margin: f64) -> [Range<u32>; 2] {
        let Rect { min, max } = self.to_tile_coordinates(rect.intersection(self.world()), zoom);
        [0, 1].map(|axis| {
            let (start, count) = ((min[axis] + margin) as u32, self.get_tile_counts(zoom)[axis]);
            start.min(count - 1)..((max[axis] - margin).ceil() as u32).max(start + 1).min(count)
        })
    }

    /// Lists the tiles of `zoom` that overlap `rect`.
    pub(super) fn list_tiles(self, rect: Rect, zoom: u8) -> impl Iterator<Item = XyzTile> {
        let [columns, rows] = self.find_tile_ranges(rect, zoom, 1e-6);
        rows.flat_map(move |row| columns.clone().map(move |column| XyzTile { zoom, column, row }))
    }

    /// Returns the bounds of `tile` in degrees.
    pub(super) fn bounds(self, tile: XyzTile) -> Rect {
        Rect::from_points([0.0, 1.0].map(|side| {
            let fraction = (DVec2::new(tile.column.into(), tile.row.into()) + side)
                / self.get_tile_count_vector(tile.zoom);
            let y = 90.0 - 180.0 * fraction.y;
            DVec2::new(
                360.0 * fraction.x - 180.0,
                if self.is_mercator { mercator_lat(y) } else { y },
            )
        }))
    }
}

/// Returns `true` if `system` names Web Mercator and `false` if it names geographic WGS 84. Any
/// other system is an error.
pub(super) fn is_mercator(system: &str) -> Result<bool> {
    match system.trim().rsplit(':').next().unwrap_or_default() {
        "4326" | "84" => Ok(false),
        "3857" | "900913" | "3785" | "41001" => Ok(true),
        _ => Err(RasterErrorKind::unsupported(
            format!("a tile set in {}", format_one_line(system)),
            "use one in EPSG:3857 or EPSG:4326",
        )),
    }
}
