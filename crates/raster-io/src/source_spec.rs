//! Parses source specifiers: `PREFIX:ADDRESS#SETTING&SETTING`.

use std::path::Path;
use std::str::FromStr;

use geo_math::{Rect, ReferenceSystem};

use crate::encoding::Encoding;
use crate::error::{RasterErrorKind, Result};
use crate::options::ReadOptions;
use crate::raster::{RasterKind, VerticalDatum};

/// The maximum zoom of a tile set, at which a pixel is about one centimetre.
pub(crate) const MAX_ZOOM: u8 = 24;

const PREFIXES: [&str; 5] = ["heights:", "imagery:", "terrarium:", "terrain-rgb:", "wms:"];

/// A parsed source specifier. Each setting overrides the source's own metadata.
#[derive(Default)]
pub(crate) struct SourceSpec {
    pub(crate) address: String,
    pub(crate) kind: Option<RasterKind>,
    pub(crate) encoding: Option<Encoding>,
    pub(crate) is_wms: bool,
    pub(crate) attribution: Option<String>,
    /// The zero-based indices of the bands to read.
    pub(crate) bands: Option<Vec<usize>>,
    /// The bounds in degrees. East is greater than west, and may exceed 180.
    pub(crate) bounds: Option<Rect>,
    pub(crate) crs: Option<ReferenceSystem>,
    pub(crate) datum: Option<VerticalDatum>,
    pub(crate) is_mercator: Option<bool>,
    pub(crate) layers: Option<String>,
    pub(crate) no_data: Option<f64>,
    pub(crate) opacity: Option<f32>,
    pub(crate) range: Option<[f32; 2]>,
    pub(crate) rows_from_south: Option<bool>,
    pub(crate) scale: Option<f32>,
    pub(crate) tile_size: Option<usize>,
    pub(crate) zooms: Option<[u8; 2]>,
}

/// Splits `source` into prefix, address and settings. The path of an existing file is never split.
pub(crate) fn split_source(source: &str) -> (&str, &str, &str) {
    let exists = |name: &str| Path::new(name).exists();
    let prefix = PREFIXES.into_iter().find(|prefix| source.starts_with(prefix) && !exists(source));
    let (prefix, rest) = source.split_at(prefix.map_or(0, str::len));
    let parts = rest.rsplit_once('#').filter(|(_, settings)| {
        // A `#` in a directory name is followed by the rest of the path.
        !exists(rest)
            && !settings.split('=').next().is_some_and(|key| key.contains(['/', '\\', '.']))
    });
    let (address, settings) = parts.unwrap_or((rest, ""));
    (prefix, address, settings)
}

impl SourceSpec {
    pub(crate) fn parse(source: &str, options: &ReadOptions) -> Result<Self> {
        let (prefix, address, settings) = split_source(source);
        let kind = match prefix {
            "" => options.kind,
            "imagery:" | "wms:" => Some(RasterKind::Imagery),
            _ => Some(RasterKind::Heights),
        };
        if let Some(required_kind) =
            options.kind.filter(|&required_kind| Some(required_kind) != kind)
        {
            return Err(RasterErrorKind::Usage(format!(
                "a source that starts with {prefix} cannot be used as {required_kind}"
            )));
        }
        let mut spec = Self {
            address: address.replace("%7B", "{").replace("%7D", "}"),
            kind,
            encoding: Encoding::from_name(prefix.trim_end_matches(':')),
            is_wms: prefix == "wms:",
            ..Self::default()
        };
        for setting in settings.split('&').filter(|setting| !setting.is_empty()) {
            let (key, value) = setting.split_once('=').unwrap_or((setting, ""));
            spec.set(key, value)?;
        }
        Ok(spec)
    }

    /// Returns the index of the band whose scale, unit and no-data value apply.
    pub(crate) fn get_first_band(&self) -> usize {
        self.bands.as_ref().map_or(0, |bands| bands[0])
    }

    fn set(&mut self, key: &str, value: &str) -> Result<()> {
        let invalid_value = |example: &str| {
            RasterErrorKind::Usage(format!("#{key}={value} should be like #{key}={example}"))
        };
        match key {
            "attribution" => self.attribution = Some(value.to_owned()),
            "bands" => {
                let bands = parse_list::<usize>(value, ',')
                    .filter(|b| matches!(b.len(), 1 | 3) && !b.contains(&0));
                self.bands = Some(
                    bands
                        .ok_or_else(|| invalid_value("3,2,1"))?
                        .iter()
                        .map(|band| band - 1)
                        .collect(),
                );
            }
            "bounds" => {
                self.bounds =
                    Some(parse_bounds(value).ok_or_else(|| invalid_value("5.9,45.8,10.5,47.8"))?)
            }
            "crs" => {
                self.crs = Some(
                    value.parse().map_err(|error| RasterErrorKind::Usage(format!("{error}")))?,
                )
            }
            "datum" if value == "ellipsoid" => self.datum = Some(VerticalDatum::Ellipsoid),
            "datum" if value == "sea-level" => self.datum = Some(VerticalDatum::SeaLevel),
            "datum" => return Err(invalid_value("ellipsoid or #datum=sea-level")),
            "geographic" | "mercator" if value.is_empty() => {
                self.is_mercator = Some(key == "mercator")
            }
            "layers" => self.layers = Some(value.to_owned()),
            "nodata" => self.no_data = Some(value.parse().map_err(|_| invalid_value("-9999"))?),
            "opacity" => {
                let opacity = value.parse().ok().filter(|opacity| (0.0..=1.0).contains(opacity));
                self.opacity = Some(opacity.ok_or_else(|| invalid_value("0.5"))?);
            }
            "range" => match parse_list::<f32>(value, ',').as_deref() {
                Some(&[black, white]) if black != white && (white - black).is_finite() => {
                    self.range = Some([black, white])
                }
                _ => return Err(invalid_value("0,3000")),
            },
            "scale" => {
                let scale = value.parse().ok().filter(|scale: &f32| scale.is_finite());
                self.scale = Some(scale.ok_or_else(|| invalid_value("0.3048"))?);
            }
            "tile-size" => {
                let size = value.parse().ok().filter(|size| (16..=4096).contains(size));
                self.tile_size = Some(size.ok_or_else(|| invalid_value("512"))?);
            }
            "tms" | "xyz" if value.is_empty() => self.rows_from_south = Some(key == "tms"),
            "zoom" => match parse_list::<u8>(value, '-').as_deref() {
                Some(&[zoom]) if zoom <= MAX_ZOOM => self.zooms = Some([zoom; 2]),
                Some(&[min, max]) if min <= max && max <= MAX_ZOOM => self.zooms = Some([min, max]),
                _ => return Err(invalid_value("0-14")),
            },
            _ => {
                // What follows an unescaped `#` in an API key is part of that key.
                let is_word = key.len() <= 12
                    && key.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'-');
                let key = if is_word || !resource_io::contains_secret(&self.address) {
                    key
                } else {
                    "***"
                };
                return Err(RasterErrorKind::Usage(format!(
                    "#{key} is not a setting; choose from attribution=, bands=, bounds=, crs=, datum=, \
                     geographic, layers=, mercator, nodata=, opacity=, range=, scale=, tile-size=, tms, xyz, zoom="
                )));
            }
        }
        Ok(())
    }
}

fn parse_list<T: FromStr>(text: &str, separator: char) -> Option<Vec<T>> {
    text.split(separator).map(|item| item.trim().parse().ok()).collect()
}

pub(crate) fn parse_bounds(text: &str) -> Option<Rect> {
    to_bounds(&parse_list(text, ',')?)
}

/// Converts `sides` (west, south, east, north) to a rectangle whose east may exceed 180. Returns
/// `None` if they are out of range or enclose no area on the globe.
pub(crate) fn to_bounds(sides: &[f64]) -> Option<Rect> {
    let &[west, south, east, north] = sides else { return None };
    let bounds = Rect::new(west, south, if east < west { east + 360.0 } else { east }, north);
    let on_globe = bounds.intersection(Rect::new(-540.0, -90.0, 540.0, 90.0));
    (sides.iter().all(|side| side.abs() <= 360.0) && on_globe.size().min_element() > 0.0)
        .then_some(bounds)
}
