//! SRTM `.hgt` files: one square degree of big-endian heights, georeferenced by the file name.

use geo_math::glam::DVec2;
use resource_io::Resource;
use resource_io::uri::get_file_name;

use super::band_file::BandFile;
use super::band_interpretation::BandMetadata;
use super::bands::Bands;
use super::origin::FileOrigin;
use crate::context::OpenContext;
use crate::error::{RasterErrorKind, Result};
use crate::pyramid::geotransform::GeoTransform;
use crate::pyramid::layout::Level;
use crate::raster::{Raster, RasterInfo};

const BLOCK_ROW_COUNT: usize = 64;

pub(crate) fn open(context: &OpenContext<'_>, resource: Resource) -> Result<Raster> {
    let corner =
        parse_south_west_corner(get_file_name(&context.spec.address)).ok_or_else(|| {
            RasterErrorKind::Usage(
                "an SRTM file is georeferenced by its name, which must start like N44W072".into(),
            )
        })?;
    let side = (resource.length() / 2).isqrt() as usize;
    let size = match resource.length() {
        // Far from the equator, one-second files have half as many columns.
        length if length == 1801 * 3601 * 2 => [1801, 3601],
        length if length == (side * side * 2) as u64 && side > 1 => [side; 2],
        length => {
            return Err(RasterErrorKind::malformed(format!(
                "{length} bytes are not a square of heights; is it cut short?"
            )));
        }
    };
    let level = Level::new(size, [size[0], BLOCK_ROW_COUNT], size);
    let step = DVec2::from(size.map(|nodes| 1.0 / (nodes - 1) as f64));
    BandFile {
        info: RasterInfo::new("SRTM", size, "EPSG:4326"),
        geotransform: GeoTransform::from_nodes(corner + DVec2::Y, step, size)?,
        levels: vec![level],
        metadata: BandMetadata::for_i16_heights(i16::MIN),
        origin: FileOrigin::from_resource(&resource),
        read: Box::new(move |_, block_index, cancel| {
            let ([_, first], [width, rows]) = level.get_block_window(block_index);
            let bytes = resource.read_range(
                (first * width * 2) as u64,
                (rows * width * 2) as u64,
                cancel,
            )?;
            Ok(Some(Bands::from_i16(
                bytes.as_chunks().0.iter().map(|&pair| i16::from_be_bytes(pair)),
            )))
        }),
    }
    .into_raster(context)
}

fn parse_south_west_corner(name: &str) -> Option<DVec2> {
    let name = name.to_ascii_uppercase();
    let degrees = |part: &str, signs: [char; 2]| {
        let value = f64::from(part.strip_prefix(signs)?.parse::<u8>().ok()?);
        Some(if part.starts_with(signs[0]) { value } else { -value })
    };
    let corner =
        DVec2::new(degrees(name.get(3..7)?, ['E', 'W'])?, degrees(name.get(..3)?, ['N', 'S'])?);
    (corner.x.abs() <= 180.0 && (-90.0..90.0).contains(&corner.y)).then_some(corner)
}
