//! GeoTIFF's keys (OGC 19-008), where the pixels lie, and how they stand for heights.

use geo_math::ReferenceSystem;
use geo_math::glam::{DAffine2, DVec2};

use super::tags::{self, Tags};
use crate::VerticalDatum;
use crate::error::{RasterErrorKind, Result};
use crate::files::gdal_metadata::{FOOT, GdalMetadata, SURVEY_FOOT};

const RASTER_TYPE: u32 = 1025;
pub(super) const GEOGRAPHIC_SYSTEM: u32 = 2048;
const VERTICAL_SYSTEM: u32 = 4096;
const VERTICAL_UNIT: u32 = 4099;

const CLARKE_FOOT: f64 = 0.304_797_265_4;
const SEARS_FOOT: f64 = 12.0 / 39.370_147;

const PIXEL_IS_POINT: u32 = 2;
const USER_DEFINED: u32 = 32767;
/// The vertical systems of EPSG 11.022 whose axis points down.
const DEPTH_SYSTEMS: &[u32] = &[
    5336, 5612, 5614, 5706, 5715, 5734, 5739, 5789, 5831, 5861, 5862, 5863, 5864, 5865, 5866, 5867,
    5873, 6357, 6358, 6359, 7976, 8051, 8053, 8358, 8378, 8897, 9287, 9288, 9672, 10150, 10151,
    10349, 10364, 10370, 10371, 10372, 10373, 10374, 10375, 10376, 10377, 10378, 10379, 10547,
    10548, 10549, 10550, 10551, 10552, 10649, 10650, 10678,
];

#[derive(Clone, Copy)]
pub(super) struct Keys<'a>(pub(super) &'a Tags);

impl<'a> Keys<'a> {
    /// From pixels, counted from the first one's outer corner, to the file's coordinates.
    pub(super) fn transform(self) -> Option<Result<DAffine2>> {
        let Some([xx, xy, _, x, yx, yy, _, y, ..]) = self.matrix() else {
            let fault = RasterErrorKind::unsupported(
                "placing by control points",
                "rectify it with `gdalwarp`",
            );
            return (!self.0.get_numbers(tags::TIE_POINTS).is_empty()).then_some(Err(fault));
        };
        let corner = if self.code(RASTER_TYPE) == Some(PIXEL_IS_POINT) { -0.5 } else { 0.0 };
        let to_map = DAffine2::from_cols_array(&[xx, yx, xy, yy, x, y]);
        Some(Ok(to_map * DAffine2::from_translation(DVec2::splat(corner))))
    }

    /// Three rows that take a column, a row, a value and 1 to x, y and z.
    fn matrix(self) -> Option<[f64; 12]> {
        match (self.0.get_numbers(tags::PIXEL_SCALE), self.0.get_numbers(tags::TIE_POINTS)) {
            (&[sx, sy, ref rest @ ..], &[column, row, value, x, y, z, ..])
                if sx != 0.0 && sy != 0.0 =>
            {
                let sz = rest.first().copied().unwrap_or(0.0);
                let [x, y, z] = [x - column * sx, y + row * sy, z - value * sz];
                Some([sx, 0.0, 0.0, x, 0.0, -sy, 0.0, y, 0.0, 0.0, sz, z])
            }
            _ => self.0.get_numbers(tags::TRANSFORMATION).first_chunk().copied(),
        }
    }

    pub(super) fn height_notes(self) -> GdalMetadata {
        let system_unit = self.code(VERTICAL_SYSTEM).map(|system| match system {
            5702 | 6358..=6360 | 8052 | 8053 => SURVEY_FOOT,
            5614 | 5754 | 6130..=6132 | 8050 | 8051 | 8228 | 8897 => FOOT,
            _ => 1.0,
        });
        // Where the map has no third axis, writers leave anything there.
        let has_axis = self.entry(VERTICAL_SYSTEM).is_some_and(|[.., code]| code != 0);
        let (scale, offset) = (self.matrix().map(|[.., scale, offset]| (scale, offset)))
            .filter(|&(scale, _)| has_axis && scale != 0.0)
            .unzip();
        let unit = self.code(VERTICAL_UNIT).and_then(meters_in).or(system_unit);
        let is_depth = self.code(VERTICAL_SYSTEM).is_some_and(|code| DEPTH_SYSTEMS.contains(&code));
        GdalMetadata { no_data: None, scale, offset, unit, is_depth }
    }

    pub(super) fn datum(self) -> VerticalDatum {
        // GeoTIFF 1.0 has codes for ellipsoids; 1.1 names a geographic system of three dimensions.
        let is_stated = self.code(VERTICAL_SYSTEM).is_some_and(|code| {
            (5001..=5033).contains(&code)
                || ReferenceSystem::from_epsg(code).is_ok_and(|system| system.is_geographic())
        });
        // Some writers put that of ETRS89, WGS 84 or NAD83 in the horizontal system's place.
        if is_stated || matches!(self.code(GEOGRAPHIC_SYSTEM), Some(4937 | 4979 | 6319)) {
            VerticalDatum::Ellipsoid
        } else {
            VerticalDatum::SeaLevel
        }
    }

    /// The tag that keeps a key's value, its length, and its offset; or 0, 1 and the value.
    pub(super) fn entry(self, key: u32) -> Option<[usize; 3]> {
        let ([.., count], entries) =
            self.0.get_numbers(tags::GEO_KEYS).as_chunks::<4>().0.split_first()?;
        let mut entries = entries.iter().take(*count as usize);
        let [_, rest @ ..] = entries.find(|entry| entry[0] == f64::from(key))?;
        Some(rest.map(|value| value as usize))
    }

    /// A code from a register: neither undefined nor the user's own.
    pub(super) fn code(self, key: u32) -> Option<u32> {
        let code = match self.entry(key)? {
            [0, _, value] => value as u32,
            _ => self.number(&[key])? as u32,
        };
        (![0, USER_DEFINED].contains(&code)).then_some(code)
    }

    pub(super) fn numbers(self, key: u32) -> Option<&'a [f64]> {
        let [tag, count, at] = self.entry(key)?;
        [tags::GEO_KEYS, tags::GEO_NUMBERS]
            .into_iter()
            .find(|&known| usize::from(known) == tag)
            .and_then(|tag| self.0.get_numbers(tag).get(at..at.checked_add(count)?))
    }

    /// The value of the first of `keys` that is there.
    pub(super) fn number(self, keys: &[u32]) -> Option<f64> {
        keys.iter().find_map(|&key| self.numbers(key)?.first().copied())
    }

    pub(super) fn text(self, key: u32) -> Option<String> {
        let [_, count, at] = self.entry(key)?;
        let bytes = self.0.get_bytes(tags::GEO_TEXT).get(at..at.checked_add(count)?)?;
        Some(String::from_utf8_lossy(bytes).trim_end_matches(['|', '\0']).to_owned())
    }
}

/// Returns the length in metres of the unit with this EPSG code, or `None` if it is not known.
pub(super) fn meters_in(unit: u32) -> Option<f64> {
    Some(match unit {
        1025 => 0.001,
        1033 => 0.01,
        9001 => 1.0,
        9002 => FOOT,
        9003 => SURVEY_FOOT,
        9005 => CLARKE_FOOT,
        9014 => 6.0 * FOOT,
        9030 => 1852.0,
        9031 => 1.000_013_596_5,
        9033 => 66.0 * SURVEY_FOOT,
        9034 => 0.66 * SURVEY_FOOT,
        9035 => 5280.0 * SURVEY_FOOT,
        9036 => 1000.0,
        9037 => 3.0 * CLARKE_FOOT,
        9038 => 66.0 * CLARKE_FOOT,
        9039 => 0.66 * CLARKE_FOOT,
        9040 => 3.0 * SEARS_FOOT,
        9041 => SEARS_FOOT,
        9042 => 66.0 * SEARS_FOOT,
        9043 => 0.66 * SEARS_FOOT,
        9062 => 20.116_782_494_375_872,
        9084 => 36.0 / 39.370_142,
        9094 => 6_378_300.0 / 20_926_201.0,
        9097 => 66.0 * FOOT,
        9098 => 0.66 * FOOT,
        9301 => 20.116_756,
        9085 => 0.914_395_23,
        9093 => 5280.0 * FOOT,
        9096 => 3.0 * FOOT,
        _ => return None,
    })
}
