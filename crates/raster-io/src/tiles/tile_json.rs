//! TileJSON, and the `layer.json` of quantized mesh that derives from it.

use geo_math::Rect;
use resource_io::{Document, TileJson};
use serde::Deserialize;
use tile_cache::XyzTile;

use super::scheme::{Scheme, is_mercator};
use super::template_set::TemplateSet;
use super::tile_set::{TileContent, TileSet, to_tile_extent, vector_tiles_error};
use crate::context::OpenContext;
use crate::encoding::Encoding;
use crate::error::{RasterErrorKind, Result};
use crate::raster::Raster;
use crate::source_spec::{MAX_ZOOM, to_bounds};

/// An inclusive range of tiles that exist.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct TileRange {
    start_x: u32,
    start_y: u32,
    end_x: u32,
    end_y: u32,
}

pub(super) fn open(context: &OpenContext<'_>, document: &Document) -> Result<Raster> {
    let tile_json = TileJson::parse(document)?;
    let (index, has_flipped_rows) = (&tile_json.members, tile_json.template.rows_from_south);
    let mut template = TemplateSet::new(tile_json.template, &tile_json.extension);
    match index["format"].as_str().unwrap_or_default() {
        "pbf" | "mvt" => return Err(vector_tiles_error()),
        format if format.starts_with("heightmap") => {
            return Err(RasterErrorKind::unsupported(
                "Cesium's older heightmap format",
                "make quantized mesh instead",
            ));
        }
        format if format.starts_with("quantized-mesh") => {
            (template.content, template.scheme) = (TileContent::Meshes, Scheme::GEOGRAPHIC_TMS);
        }
        _ if template.content == TileContent::Meshes => {}
        _ => {
            template.content =
                TileContent::Images(index["encoding"].as_str().and_then(Encoding::from_name))
        }
    }
    if let Some(projection) = index["projection"].as_str() {
        template.scheme.is_mercator = is_mercator(projection)?;
    }
    let mut warnings = Vec::new();
    match tile_json.rows_from_south {
        Some(rows_from_south) => template.scheme.rows_from_south = rows_from_south,
        None if index["scheme"].as_str().is_some_and(|scheme| !scheme.trim().is_empty()) => {
            warnings.push("its scheme is not tms or xyz; if it is upside down, add #tms or #xyz");
        }
        None => {}
    }
    template.scheme.rows_from_south |= has_flipped_rows;
    template.scheme = template.scheme.with_settings(context.spec);
    if index["parentUrl"].is_string() {
        warnings.push("its parentUrl is not followed; open that as a terrain too");
    }

    // With `metadataAvailability`, the tiles list their descendants and `available` is unreliable.
    let available = match index["metadataAvailability"].is_u64() {
        true => Vec::new(),
        false => Vec::<Vec<TileRange>>::deserialize(&index["available"]).unwrap_or_default(),
    };
    let listed = available.len().checked_sub(1).map(|zoom| zoom.min(MAX_ZOOM.into()) as u8);
    template.zooms = [tile_json.min_zoom, listed.or(tile_json.max_zoom)];
    template.bounds = to_tile_extent(tile_json.bounds.and_then(|sides| to_bounds(&sides)));

    let mut set =
        TileSet { attribution: tile_json.attribution, ..template.into_tile_set(context)? };
    if set.is_remote {
        set = restrict_to_available(set, available);
    }
    let mut raster = set.into_raster(context)?;
    raster.info.warnings.extend(warnings.iter().map(|text| format!("{}: {text}", context.name)));
    Ok(raster)
}

/// Returns `set` without the tiles that `available` does not list, so that they are not requested.
fn restrict_to_available(mut set: TileSet, available: Vec<Vec<TileRange>>) -> TileSet {
    // `available` counts rows from the south, regardless of the row order of the URLs.
    let scheme = Scheme { rows_from_south: true, ..set.scheme };
    for (zoom, extent) in &mut set.zooms {
        if let Some(ranges) = available.get(usize::from(*zoom)) {
            let [columns, rows] = scheme.get_tile_counts(*zoom);
            let corners = ranges
                .iter()
                .flat_map(|range| [(range.start_x, range.start_y), (range.end_x, range.end_y)]);
            let tiles = corners
                .filter_map(|(x, y)| scheme.tile(*zoom, x.min(columns - 1), y.min(rows - 1)));
            *extent = extent.intersection(
                tiles.fold(Rect::EMPTY, |bounds, tile| bounds.union(scheme.bounds(tile))),
            );
        }
    }
    let source = set.source;
    set.source = Box::new(move |tile: XyzTile, cancel: &_| {
        let contains_tile = |range: &TileRange| {
            (range.start_x..=range.end_x).contains(&tile.column)
                && (range.start_y..=range.end_y).contains(&scheme.to_native_row(tile))
        };
        match available.get(usize::from(tile.zoom)) {
            Some(ranges) if !ranges.iter().any(contains_tile) => Ok(None),
            _ => source.read_tile(tile, cancel),
        }
    });
    set
}
