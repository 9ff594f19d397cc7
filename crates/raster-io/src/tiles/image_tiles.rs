//! Image tiles, which contain imagery or encoded heights.

use std::sync::Arc;

use geo_math::Rect;
use image::{DynamicImage, ImageDecoder, RgbaImage};
use terrain_lod::{Cancel, Sample};
use tile_cache::XyzTile;

use super::tile_set::{TileSet, vector_tiles_error};
use crate::context::OpenContext;
use crate::encoding::Encoding;
use crate::error::{RasterErrorKind, Result, imagery_as_heights_error};
use crate::files::image_file;
use crate::pyramid::Pyramid;
use crate::pyramid::geotransform::{GeoTransform, to_vector};
use crate::pyramid::layout::{BlockLoader, Layout, Level, OverviewSource};
use crate::raster::{Raster, RasterData, RasterKind};
use crate::truncation::check_complete_image;

/// A smaller tile represents a uniform colour, and does not indicate the size of the other tiles.
const MIN_TILE_SIZE: usize = 16;
/// The maximum tile size in pixels: 4096 plus a border.
const MAX_TILE_SIZE: u32 = 4100;

pub(super) fn open(
    set: TileSet,
    encoding: Option<Encoding>,
    context: &OpenContext<'_>,
) -> Result<Raster> {
    if encoding.is_none() && context.spec.kind == Some(RasterKind::Heights) {
        return Err(imagery_as_heights_error());
    }
    let first = set.load(set.get_probe_tile(), &Cancel::default(), decode)?;
    let tile_size = context
        .spec
        .tile_size
        .or(first
            .as_ref()
            .map(|image| image.width() as usize)
            .filter(|&tile_size| tile_size >= MIN_TILE_SIZE))
        .unwrap_or(256);
    let mut info = set.create_info(tile_size, context.name);
    if first.is_none() && set.is_remote && context.spec.zooms.is_none() {
        info.warnings.push(format!(
            "{}: the server has no tile at zoom {}; check the address, or add #zoom= and #bounds=",
            context.name, set.zooms[0].0
        ));
    }

    let size_at = |zoom| set.scheme.get_tile_counts(zoom).map(|tiles| tiles as usize * tile_size);
    let finest = size_at(set.zooms[set.zooms.len() - 1].0);
    let world = set.scheme.world();
    // Worldwide Mercator imagery is extended over the polar caps, which the projection excludes.
    let extend_to_poles = |mut rect: Rect| {
        if encoding.is_none() && rect.size().x > 359.0 {
            rect.min.y = if rect.min.y < world.min.y + 0.1 { -90.0 } else { rect.min.y };
            rect.max.y = if rect.max.y > world.max.y - 0.1 { 90.0 } else { rect.max.y };
        }
        rect
    };
    let level = |&(zoom, extent): &(u8, _)| Level {
        extent: Some(extend_to_poles(extent)),
        ..Level::new(size_at(zoom), [tile_size; 2], finest)
    };
    let layout = Layout {
        geotransform: GeoTransform::for_world(
            set.scheme.is_mercator,
            to_vector(finest),
            extend_to_poles(set.bounds()),
        ),
        levels: set.zooms.iter().rev().map(level).collect(),
        overview_source: if set.can_read_coarsest_zoom() {
            OverviewSource::InMemory
        } else {
            OverviewSource::Disabled
        },
        is_remote: set.is_remote,
    };
    if info.bounds.is_empty() {
        info.bounds = layout.geotransform.bounds.into();
    }
    let data = match encoding {
        Some(encoding) => {
            let load =
                create_loader(set, first, tile_size, move |colors| encoding.decode_heights(colors));
            RasterData::Heights(Arc::new(Pyramid::new(context.name, layout, load, context.options)))
        }
        None => {
            let load = create_loader(set, first, tile_size, <[_]>::to_vec);
            RasterData::Imagery(Arc::new(Pyramid::new(context.name, layout, load, context.options)))
        }
    };
    Ok(Raster { info, data })
}

/// Creates the block loader of `set`. `first` is the probe tile, which was read when the set was
/// opened.
fn create_loader<S: Sample>(
    set: TileSet,
    first: Option<RgbaImage>,
    tile_size: usize,
    convert: impl Fn(&[[u8; 4]]) -> Vec<S> + Send + Sync + 'static,
) -> BlockLoader<S> {
    Box::new(move |level, [column, row], cancel| {
        let tile = XyzTile {
            zoom: set.zooms[set.zooms.len() - 1 - level].0,
            column: column as u32,
            row: row as u32,
        };
        let image = match first.as_ref().filter(|_| tile == set.get_probe_tile()) {
            Some(image) => Some(image.clone()),
            None => set.load(tile, cancel, decode)?,
        };
        Ok(image.map(|image| {
            resize_tile(convert(image.as_chunks().0), image.width() as usize, tile_size)
        }))
    })
}

fn decode(bytes: &[u8]) -> Result<RgbaImage> {
    if image_file::detect_format(bytes).is_none() {
        return Err(non_image_error(bytes));
    }
    check_complete_image(bytes)?;
    let decoder = image_file::create_decoder(bytes)?;
    let (width, height) = decoder.dimensions();
    if width != height || !(1..=MAX_TILE_SIZE).contains(&width) {
        return Err(RasterErrorKind::unsupported(
            format!("a tile of {width}x{height} pixels"),
            "tiles must be square, up to 4096",
        ));
    }
    let image =
        DynamicImage::from_decoder(decoder).map_err(RasterErrorKind::malformed)?.into_rgba8();
    // Some terrain services add a border of one or two pixels from the neighbouring tiles.
    let border =
        [1, 2].into_iter().find(|border| width > 128 && (width - 2 * border).is_power_of_two());
    Ok(match border {
        Some(border) => image::imageops::crop_imm(
            &image,
            border,
            border,
            width - 2 * border,
            width - 2 * border,
        )
        .to_image(),
        None => image,
    })
}

fn non_image_error(bytes: &[u8]) -> RasterErrorKind {
    match bytes {
        [0x1a, ..] => vector_tiles_error(),
        [b'I', b'I', 42, ..] | [b'M', b'M', 0, ..] => RasterErrorKind::unsupported(
            "a tile in TIFF",
            "join the tiles with `gdal_translate -of COG`",
        ),
        _ => RasterErrorKind::malformed("it is not a PNG, JPEG or WebP image"),
    }
}

/// Resizes a square tile from `source_size` to `target_size` pixels. Tile sizes may vary within a
/// set, as when open sea is a single pixel.
fn resize_tile<S: Sample>(samples: Vec<S>, source_size: usize, target_size: usize) -> Vec<S> {
    if source_size == target_size {
        return samples;
    }
    let taps = |index: usize| {
        let point = ((index as f32 + 0.5) * source_size as f32 / target_size as f32 - 0.5).max(0.0);
        (point as usize, (point as usize + 1).min(source_size - 1), point.fract())
    };
    let sample = |index: usize| {
        let ((left, right, across), (top, bottom, down)) =
            (taps(index % target_size), taps(index / target_size));
        let corners = [(left, top), (right, top), (left, bottom), (right, bottom)];
        S::blend(corners.map(|(x, y)| samples[y * source_size + x]), across, down)
    };
    (0..target_size * target_size).map(sample).collect()
}
