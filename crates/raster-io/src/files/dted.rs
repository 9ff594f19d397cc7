//! DTED (MIL-PRF-89020): three headers, then a record per meridian, each running northward.

use geo_math::glam::DVec2;
use resource_io::Resource;

use super::band_file::BandFile;
use super::band_interpretation::BandMetadata;
use super::bands::Bands;
use super::origin::FileOrigin;
use crate::context::OpenContext;
use crate::error::{RasterErrorKind, Result};
use crate::pyramid::geotransform::GeoTransform;
use crate::pyramid::layout::Level;
use crate::raster::{Raster, RasterInfo};

const HEADER_BYTES: usize = 80 + 648 + 2700;
const RECORD_PREFIX_BYTES: usize = 8;
const CHECKSUM_BYTES: usize = 4;
const BLOCK_COLUMN_COUNT: usize = 64;

/// Returns the offset of the user header label. Files copied from tape have one or two labels
/// before it.
pub(crate) fn find_header_offset(signature: &[u8]) -> Option<usize> {
    [0, 80, 160].into_iter().find(|&offset| {
        signature.get(offset..offset + 80).is_some_and(|label| label.starts_with(b"UHL"))
    })
}

pub(crate) fn open(context: &OpenContext<'_>, resource: Resource) -> Result<Raster> {
    let signature = resource.read_signature()?;
    let start = find_header_offset(&signature).unwrap_or_default();
    let (south_west, step, size) = parse_header(&signature[start..])
        .ok_or_else(|| RasterErrorKind::malformed("the DTED header is damaged"))?;
    let record_bytes = RECORD_PREFIX_BYTES + 2 * size[1] + CHECKSUM_BYTES;
    if resource.length() < (start + HEADER_BYTES + size[0] * record_bytes) as u64 {
        return Err(RasterErrorKind::truncated());
    }
    let level = Level::new(size, [BLOCK_COLUMN_COUNT, size[1]], size);
    BandFile {
        info: RasterInfo::new("DTED", size, "EPSG:4326"),
        geotransform: GeoTransform::from_nodes(
            south_west + DVec2::Y * step * (size[1] - 1) as f64,
            step,
            size,
        )?,
        levels: vec![level],
        metadata: BandMetadata::for_i16_heights(-32767),
        origin: FileOrigin::from_resource(&resource),
        read: Box::new(move |_, block_index, cancel| {
            let ([first, _], [columns, rows]) = level.get_block_window(block_index);
            let bytes = resource.read_range(
                (start + HEADER_BYTES + first * record_bytes) as u64,
                (columns * record_bytes) as u64,
                cancel,
            )?;
            if let Some(index) = bytes.chunks(record_bytes).position(|record| record[0] != 0xaa) {
                return Err(RasterErrorKind::malformed(format!(
                    "the record of meridian {} is damaged",
                    first + index
                )));
            }
            let heights = (0..rows * BLOCK_COLUMN_COUNT).map(|index| {
                let (column, row) =
                    ((index % BLOCK_COLUMN_COUNT).min(columns - 1), index / BLOCK_COLUMN_COUNT);
                let offset = column * record_bytes + RECORD_PREFIX_BYTES + 2 * (rows - 1 - row);
                decode_height(i16::from_be_bytes([bytes[offset], bytes[offset + 1]]))
            });
            Ok(Some(Bands::from_i16(heights)))
        }),
    }
    .into_raster(context)
}

/// Decodes a sign-and-magnitude height. Some writers use two's complement instead, which is
/// detected because it would decode to an impossible depth.
fn decode_height(stored: i16) -> i16 {
    match stored & i16::MAX {
        _ if stored >= 0 => stored,
        depth if depth >= 16_000 && depth != i16::MAX => stored,
        depth => -depth,
    }
}

/// Returns the south-west node, the node spacing in degrees, and the column and row counts.
fn parse_header(header: &[u8]) -> Option<(DVec2, DVec2, [usize; 2])> {
    let parse_number = |offset: usize, digits: usize| {
        str::from_utf8(&header[offset..offset + digits])
            .ok()?
            .trim()
            .parse::<u16>()
            .ok()
            .map(f64::from)
    };
    let parse_angle = |offset: usize| {
        let degrees = parse_number(offset, 3)?
            + parse_number(offset + 3, 2)? / 60.0
            + parse_number(offset + 5, 2)? / 3600.0;
        Some(if matches!(header[offset + 7], b'W' | b'S') { -degrees } else { degrees })
    };
    let tenths_of_seconds = DVec2::new(parse_number(20, 4)?, parse_number(24, 4)?);
    let size = [parse_number(47, 4)? as usize, parse_number(51, 4)? as usize];
    (!size.contains(&0)).then_some((
        DVec2::new(parse_angle(4)?, parse_angle(12)?),
        tenths_of_seconds / 36_000.0,
        size,
    ))
}
