//! Finds the zooms and extents of a tile set whose tiles follow a template.

use geo_math::Rect;
use resource_io::{TemplateTiles, TileTemplate};
use tile_cache::XyzTile;

use super::scheme::Scheme;
use super::tile_set::{MAX_LISTED_TILE_COUNT, TileContent, TileSet, list_zooms, to_tile_extent};
use crate::context::OpenContext;
use crate::error::{RasterErrorKind, Result};
use crate::source_spec::MAX_ZOOM;

/// The maximum number of tiles that are probed to find one that the server has: zooms 0 to 3 of the
/// world.
const MAX_PROBE_TILE_COUNT: usize = 85;

/// The properties of a templated tile set that are known before its tiles are read.
pub(super) struct TemplateSet {
    pub(super) template: TileTemplate,
    pub(super) scheme: Scheme,
    pub(super) content: TileContent,
    /// The coarsest and the finest zoom, where an index states them.
    pub(super) zooms: [Option<u8>; 2],
    pub(super) bounds: Rect,
}

impl TemplateSet {
    /// Describes a worldwide set with the conventions for tiles whose names end in `extension`.
    pub(super) fn new(template: TileTemplate, extension: &str) -> Self {
        let (content, scheme) = match extension {
            "terrain" => (TileContent::Meshes, Scheme::GEOGRAPHIC_TMS),
            _ => (TileContent::Images(None), Scheme::XYZ),
        };
        Self { template, scheme, content, zooms: [None; 2], bounds: Rect::WORLD }
    }

    /// Finds the zooms of the set. `scheme` must already reflect the source's settings.
    pub(super) fn into_tile_set(mut self, context: &OpenContext<'_>) -> Result<TileSet> {
        self.template.rows_from_south = self.scheme.rows_from_south;
        let (is_remote, has_quadkey) = (self.template.is_remote(), self.template.has_quadkey());
        let (zooms, known_tile) = if is_remote || has_quadkey {
            let is_imagery =
                self.content == TileContent::Images(None) && context.spec.encoding.is_none();
            let coarsest = self.zooms[0].unwrap_or(has_quadkey.into());
            let finest = self.zooms[1].unwrap_or(coarsest.max(if is_imagery { 19 } else { 15 }));
            (list_zooms(context.spec.zooms.unwrap_or([coarsest, finest]), self.bounds), None)
        } else {
            let (zooms, known_tile) = self.scan_local_tiles();
            let message = "no tiles were found; check the path and the file extension";
            (zooms, Some(known_tile.ok_or_else(|| RasterErrorKind::Usage(message.into()))?))
        };
        let probe_tiles = match is_remote {
            true => self.list_probe_tiles(&zooms, to_tile_extent(context.spec.bounds)),
            false => Vec::new(),
        };
        let source = TemplateTiles::new(&context.fetcher.client, self.template);
        Ok(TileSet {
            format: match self.content {
                TileContent::Meshes => "quantized mesh",
                _ if self.scheme.rows_from_south => "TMS",
                _ => "XYZ",
            },
            content: self.content,
            scheme: self.scheme,
            zooms,
            attribution: None,
            is_remote,
            known_tile,
            source: Box::new(source.with_probe_tiles(probe_tiles)),
        })
    }

    /// Lists the tiles within `limits` that are likeliest to exist: the centre tile of each zoom,
    /// unless the set is worldwide, and then all tiles of the coarsest zooms.
    fn list_probe_tiles(&self, zooms: &[(u8, Rect)], limits: Rect) -> Vec<XyzTile> {
        let extent = self.bounds.intersection(limits);
        if extent.is_empty() {
            return Vec::new();
        }
        let zooms = zooms.iter().map(|&(zoom, _)| zoom);
        let centers = zooms.clone().filter(|_| extent != Rect::WORLD);
        let all_tiles = zooms.flat_map(|zoom| self.scheme.list_tiles(extent, zoom));
        (centers.map(|zoom| self.scheme.tile_at(extent.center(), zoom)))
            .chain(all_tiles.take(MAX_PROBE_TILE_COUNT))
            .collect()
    }

    /// Returns the extent of each zoom on disk, and a tile of the finest.
    fn scan_local_tiles(&self) -> (Vec<(u8, Rect)>, Option<XyzTile>) {
        let (mut zooms, mut known_tile) = (Vec::<(u8, Rect)>::new(), None);
        for zoom in 0..=MAX_ZOOM {
            let mut extent = Rect::EMPTY;
            let is_complete = self.template.list_local_tiles(zoom, MAX_LISTED_TILE_COUNT, |tile| {
                if self.scheme.contains(tile) {
                    (extent, known_tile) = (extent.union(self.scheme.bounds(tile)), Some(tile));
                }
            });
            if !is_complete && !extent.is_empty() {
                extent = extent.union(zooms.last().map_or(Rect::WORLD, |&(_, coarser)| coarser));
            }
            zooms.extend((!extent.is_empty()).then_some((zoom, extent)));
        }
        (zooms, known_tile)
    }
}
