//! Reads band metadata from the photometric, extra-sample and GDAL tags of a TIFF.

use super::ifd::Ifd;
use super::keys::Keys;
use super::tags::{self, Tags};
use crate::error::{CONVERT_TO_COG, RasterErrorKind, Result};
use crate::files::band_interpretation::BandMetadata;
use crate::files::band_roles::BandRoles;
use crate::files::gdal_metadata::GdalMetadata;
use crate::xml;

pub(super) fn read_band_metadata(tags: &Tags, ifd: &Ifd, band: usize) -> Result<BandMetadata> {
    let level_count = 1usize << ifd.bits.min(16);
    let grey = |value: usize| (value * 255 / (level_count - 1)) as u8;
    let ramp = |shade: &dyn Fn(u8) -> u8| {
        (0..level_count).map(grey).map(shade).map(|v| [v, v, v, 255]).collect()
    };
    let map = tags.get_numbers(tags::COLOR_MAP);
    let palette = match tags.get_integer(tags::PHOTOMETRIC).unwrap_or(1) {
        0 if ifd.bits <= 8 => Some(ramp(&|value| 255 - value)),
        1 if ifd.bits < 8 => Some(ramp(&|value| value)),
        0 | 1 | 2 | 6 => None,
        3 if map.len() == 3 * level_count => {
            let channel = |index: usize| (map[index] / 257.0).round() as u8;
            Some(
                (0..level_count)
                    .map(|i| {
                        [channel(i), channel(level_count + i), channel(2 * level_count + i), 255]
                    })
                    .collect(),
            )
        }
        3 => return Err(tags::malformed_error("its palette has the wrong length")),
        5 => return Err(RasterErrorKind::unsupported("CMYK colour", CONVERT_TO_COG)),
        _ => return Err(RasterErrorKind::unsupported("its colour space", CONVERT_TO_COG)),
    };
    let extras = tags.get_numbers(tags::EXTRA_BANDS);
    let alpha = extras
        .iter()
        .position(|&kind| kind == 1.0 || kind == 2.0)
        .filter(|_| extras.len() < ifd.bands);

    Ok(BandMetadata {
        sample_type: ifd.sample_type,
        band_count: ifd.bands,
        alpha: alpha.map(|index| ifd.bands - extras.len() + index),
        is_premultiplied: alpha.is_some_and(|index| extras[index] == 1.0),
        palette,
        gdal: read_gdal_metadata(tags, band).or(Keys(tags).height_notes()),
        roles: read_band_roles(tags).unwrap_or_default(),
        is_seekable_tiff: !ifd.has_huge_strips(),
    })
}

/// Returns the colour interpretations in GDAL's metadata tag.
fn read_band_roles(tags: &Tags) -> Option<BandRoles> {
    let (text, mut roles) = (tags.get_text(tags::GDAL_METADATA)?, BandRoles::default());
    let metadata = xml::parse(&text).ok()?;
    for item in xml::find_elements(&metadata, "Item")
        .filter(|item| item.attribute("role") == Some("colorinterp"))
    {
        roles.set(item.attribute("sample")?.parse().ok()?, item.text()?);
    }
    Some(roles)
}

fn read_gdal_metadata(tags: &Tags, band: usize) -> GdalMetadata {
    let [no_data, metadata] =
        [tags::GDAL_NO_DATA, tags::GDAL_METADATA].map(|tag| tags.get_text(tag));
    let (metadata, band) =
        (metadata.as_deref().and_then(|text| xml::parse(text).ok()), band.to_string());
    let item = |role| {
        xml::find_elements(metadata.as_ref()?, "Item")
            .filter(|item| item.attribute("sample").is_none_or(|sample| sample == band))
            .find(|item| item.attribute("role") == Some(role))?
            .text()
    };
    GdalMetadata::parse([no_data.as_deref(), item("scale"), item("offset"), item("unittype")])
}
