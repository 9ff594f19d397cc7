use geo_math::glam::DVec2;
use geo_math::{Meters, Rect};

use crate::cache::Cache;
use crate::id::TileId;

/// The cache entry of one rendered tile.
#[derive(Clone, Debug)]
pub struct TileEntry<T> {
    /// The bounds of the tile's texture in degrees. They may extend past the antimeridian.
    pub area: Rect,
    /// The maximum degrees of longitude and latitude per pixel within the tile.
    pub degrees_per_pixel: DVec2,
    /// The maximum degrees of longitude and latitude per metre within the tile.
    pub degrees_per_meter: DVec2,
    /// The part of `area` that has changed since the tile was rendered; empty if the tile is up to
    /// date.
    pub dirty_rect: Rect,
    /// Caller-defined data.
    pub content: T,
}

impl<T> TileEntry<T> {
    /// Converts an extent of `pixels` plus `meters` around a geometry to a margin in degrees.
    pub fn margin(&self, (pixels, meters): (f64, Meters)) -> DVec2 {
        (self.degrees_per_pixel * pixels + self.degrees_per_meter * meters.0)
            .min(DVec2::new(180.0, 180.0))
    }
}

/// A dirty-tile cache: the rendered tiles, each with its dirty rectangle.
pub type Ledger<T> = Cache<TileId, TileEntry<T>>;

impl<T> Ledger<T> {
    /// Marks as dirty all areas within `extent` (pixels plus metres) of a rectangle in `changed`.
    pub fn invalidate(&mut self, changed: &[Rect], extent: (f64, Meters)) {
        let changed_bounds =
            changed.iter().fold(Rect::EMPTY, |changed_bounds, &rect| changed_bounds.union(rect));
        for entry in self.values_mut() {
            let margin = entry.margin(extent);
            for longitude_offset in [-360.0, 0.0, 360.0] {
                let to_affected_rect = |rect: Rect| {
                    rect.expanded(margin).translated(DVec2::new(longitude_offset, 0.0))
                };
                if !to_affected_rect(changed_bounds).intersects(entry.area) {
                    continue;
                }
                for rect in changed
                    .iter()
                    .map(|&rect| to_affected_rect(rect))
                    .filter(|rect| rect.intersects(entry.area))
                {
                    entry.dirty_rect = entry.dirty_rect.union(rect.intersection(entry.area));
                }
            }
        }
    }
}
