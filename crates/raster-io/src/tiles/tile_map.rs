//! The tile map of OSGeo's Tile Map Service, such as gdal2tiles' `tilemapresource.xml`.

use geo_math::Rect;
use resource_io::uri::{is_url, strip_query};
use resource_io::{Client, Document, ResourceError, TemplateTiles, TileTemplate};
use terrain_lod::Cancel;
use tile_cache::XyzTile;

use super::scheme::{MERCATOR_WIDTH, Scheme};
use super::template_set::TemplateSet;
use super::tile_set::{TileSet, to_tile_extent};
use crate::context::OpenContext;
use crate::error::{RasterErrorKind, Result, format_one_line};
use crate::raster::Raster;
use crate::source_spec::{MAX_ZOOM, to_bounds};
use crate::xml;

/// How many orders, and how many tiles of each, are probed to find the size of a geodetic root.
const MAX_PROBED_ORDER_COUNT: usize = 4;
const MAX_PROBES_PER_ORDER: usize = 4;

/// The content of a tile map. The *order* of a level is its number in the map.
struct TileMap<'a> {
    document: &'a Document,
    client: &'a Client,
    extension: &'a str,
    scheme: Scheme,
    bounds: Rect,
    /// The order and the `href` of each level, coarsest first.
    levels: Vec<(u8, Option<&'a str>)>,
}

/// The location of the tiles of a level.
#[derive(Clone, Copy)]
enum Layout {
    /// Under the level's `href`, as the specification says.
    Href,
    /// In a directory beside the tile map that is named after the order.
    Sibling,
}

pub(super) fn open(context: &OpenContext<'_>, document: &Document) -> Result<Raster> {
    let tree = xml::parse(&document.text)?;
    let elements = |name| xml::find_elements(&tree, name);
    let attribute = |element, name| elements(element).next().and_then(|node| node.attribute(name));
    let number = |element, name| attribute(element, name)?.trim().parse::<f64>().ok();
    let extension = attribute("TileFormat", "extension").ok_or_else(|| {
        RasterErrorKind::malformed("it is not a TMS tile map: it has no TileFormat")
    })?;
    let profile = attribute("TileSets", "profile").unwrap_or_default();
    let (scheme, root_width) = match profile.trim_start_matches("global-") {
        "geodetic" => (Scheme::GEOGRAPHIC_TMS, 180.0),
        "mercator" => (Scheme::TMS, MERCATOR_WIDTH),
        _ => {
            return Err(RasterErrorKind::unsupported(
                format!("the tile profile {:?}", format_one_line(profile)),
                "make the tiles with `gdal2tiles -p mercator`",
            ));
        }
    };
    let sides =
        ["minx", "miny", "maxx", "maxy"].iter().filter_map(|side| number("BoundingBox", side));
    let mut levels = Vec::from_iter(elements("TileSet").filter_map(|set| {
        let order = set.attribute("order")?.parse().ok().filter(|&order| order <= MAX_ZOOM)?;
        Some((order, set.attribute("href").map(str::trim).filter(|href| !href.is_empty())))
    }));
    levels.sort_unstable();
    let map = TileMap {
        document,
        client: &context.fetcher.client,
        extension,
        scheme: scheme.with_settings(context.spec),
        bounds: to_tile_extent(to_bounds(&Vec::from_iter(sides))),
        levels,
    };

    // The specification starts Mercator from four tiles, but most writers from one. The profiles
    // without "global-" are gdal2tiles', whose units-per-pixel fit neither its tile size nor its root.
    let compute_zoom_offset = || {
        let tile_width = number("TileSet", "units-per-pixel")? * number("TileFormat", "width")?;
        let offset = (root_width / tile_width).log2() - number("TileSet", "order")?;
        [-1, 1].into_iter().find(|&candidate| (offset - f64::from(candidate)).abs() < 0.02)
    };
    let stated_offset = compute_zoom_offset().filter(|_| profile.starts_with("global-"));
    let layout = map.select_layout()?;
    let zoom_offset = match stated_offset {
        Some(offset) => offset,
        None if !map.scheme.is_mercator && map.has_single_root(layout)? => -1,
        None => 0,
    };

    let zooms = || map.levels.iter().map(|(order, _)| order.saturating_add_signed(zoom_offset));
    let mut set = TemplateSet {
        scheme: map.scheme,
        zooms: [zooms().min(), zooms().max()],
        bounds: map.bounds,
        ..TemplateSet::new(map.create_template(layout, zoom_offset)?, extension)
    }
    .into_tile_set(context)?;
    clip_to_bounds(&mut set, map.bounds);
    set.into_raster(context)
}

impl TileMap<'_> {
    /// Creates the template in which the zoom of each level is its order plus `zoom_offset`.
    fn create_template(&self, layout: Layout, zoom_offset: i8) -> Result<TileTemplate> {
        // The map may list fewer levels than there are, as after a second run of gdal2tiles.
        let patterns = (0..=MAX_ZOOM).filter_map(|order| {
            let level = self.levels.iter().find(|level| level.0 == order);
            let href = level.and_then(|level| level.1).filter(|_| matches!(layout, Layout::Href));
            let href = href.map_or_else(|| order.to_string(), str::to_owned);
            let (directory, query) = href.split_at(href.find('?').unwrap_or(href.len()));
            let reference = format!(
                "{}/{{x}}/{{y}}.{}{query}",
                directory.trim_end_matches('/'),
                self.extension
            );
            Some((order.checked_add_signed(zoom_offset)?, self.document.resolve(&reference)))
        });
        let mut template = TileTemplate::from_zoom_patterns(patterns)?;
        template.rows_from_south = self.scheme.rows_from_south;
        Ok(template)
    }

    fn create_source(&self, layout: Layout, zoom_offset: i8) -> Result<TemplateTiles> {
        Ok(TemplateTiles::new(self.client, self.create_template(layout, zoom_offset)?))
    }

    /// Prefers the tiles beside a static tile map, since the hrefs that `gdal2tiles --url` writes
    /// go stale when a set is moved.
    fn select_layout(&self) -> Result<Layout> {
        let siblings = self.create_template(Layout::Sibling, 0)?;
        if siblings == self.create_template(Layout::Href, 0)? {
            return Ok(Layout::Sibling);
        }
        let uri = self.document.uri();
        let mut has_siblings = false;
        if !is_url(uri) {
            for &(order, _) in &self.levels {
                siblings.list_local_tiles(order, 64, |_| has_siblings = true);
            }
        } else if strip_query(uri).ends_with("/tilemapresource.xml") {
            for zoom_offset in [0, -1] {
                let source = self.create_source(Layout::Sibling, zoom_offset)?;
                let mut zooms =
                    self.levels.iter().filter_map(|level| level.0.checked_add_signed(zoom_offset));
                let tile = zooms.next().map(|zoom| self.scheme.tile_at(self.bounds.center(), zoom));
                has_siblings = has_siblings || has_any_tile(&source, tile)?;
            }
        }
        Ok(if has_siblings { Layout::Sibling } else { Layout::Href })
    }

    /// Returns `true` if order 0 of a geodetic set is one tile of 360 degrees, and not two of 180.
    ///
    /// gdal2tiles writes either, with the same tile map. So this probes for tiles that overlap the
    /// bounds under one numbering, and whose names the other numbering would not use.
    fn has_single_root(&self, layout: Layout) -> Result<bool> {
        let sources = [self.create_source(layout, 0)?, self.create_source(layout, -1)?];
        // The column and the row that are in the file name of `tile`.
        let to_name = |tile: XyzTile| [tile.column, self.scheme.to_native_row(tile)];
        let list_exclusive_tiles = |zoom, other_zoom| {
            let [columns, rows] = self.scheme.find_tile_ranges(self.bounds, other_zoom, -0.01);
            let is_shared = move |[column, row]: [u32; 2]| {
                let other = self.scheme.tile(other_zoom, column, row);
                other.is_some_and(|tile| columns.contains(&tile.column) && rows.contains(&tile.row))
            };
            let center = self.scheme.tile_at(self.bounds.center(), zoom);
            let others =
                self.scheme.list_tiles(self.bounds, zoom).filter(move |&tile| tile != center);
            let tiles = [center].into_iter().chain(others.take(1 << 16));
            Vec::from_iter(
                tiles.filter(|&tile| !is_shared(to_name(tile))).take(MAX_PROBES_PER_ORDER),
            )
        };
        let mut unconfirmed_zoom = None;
        let orders = self.levels.iter().map(|level| level.0).filter(|&order| order > 0);
        let candidates = orders.map(|order| {
            (order, list_exclusive_tiles(order, order - 1), list_exclusive_tiles(order - 1, order))
        });
        let candidates = candidates.filter(|(_, two_root_tiles, _)| !two_root_tiles.is_empty());
        for (order, two_root_tiles, single_root_tiles) in candidates.take(MAX_PROBED_ORDER_COUNT) {
            if has_any_tile(&sources[0], two_root_tiles)? {
                return Ok(false);
            } else if has_any_tile(&sources[1], single_root_tiles)? {
                return Ok(true);
            }
            unconfirmed_zoom.get_or_insert(order - 1);
        }
        // Near the origin, as in a set of the whole world, all single-root names are shared.
        let tiles =
            unconfirmed_zoom.into_iter().flat_map(|zoom| self.scheme.list_tiles(self.bounds, zoom));
        has_any_tile(&sources[1], tiles.take(MAX_PROBES_PER_ORDER))
    }
}

fn has_any_tile(source: &TemplateTiles, tiles: impl IntoIterator<Item = XyzTile>) -> Result<bool> {
    for tile in tiles {
        match source.has_tile(tile, &Cancel::default()) {
            Ok(true) => return Ok(true),
            // A service may answer 400 for a tile outside its grid. A lasting error recurs later.
            Ok(false) | Err(ResourceError::Http(_)) => {}
            Err(error) => return Err(error.into()),
        }
    }
    Ok(false)
}

/// Clips to `bounds` each zoom whose tiles all touch them. Other zooms show that they are stale.
fn clip_to_bounds(set: &mut TileSet, bounds: Rect) {
    for (zoom, extent) in &mut set.zooms {
        let [columns, rows] = set.scheme.find_tile_ranges(bounds, *zoom, -0.01);
        let corners = [(columns.start, rows.start), (columns.end - 1, rows.end - 1)];
        let [first, last] =
            corners.map(|(column, row)| set.scheme.bounds(XyzTile { zoom: *zoom, column, row }));
        if first.union(last).contains_rect(*extent) && extent.intersects(bounds) {
            *extent = extent.intersection(bounds);
        }
    }
}
