//! Reads the reference system that a GeoTIFF's keys name or describe.
//!
//! User-defined keys are translated to well-known text, so that geo-math interprets their
//! parameters exactly as it does those of a `.prj` file.

#[cfg(test)]
mod tests;

use geo_math::{ReferenceSystem, ReferenceSystemError};

use super::keys::{GEOGRAPHIC_SYSTEM, Keys, meters_in};
use crate::error::{RasterErrorKind, Result};

const MODEL_TYPE: u32 = 1024;
const GENERAL_CITATION: u32 = 1026;
const GEOGRAPHIC_CITATION: u32 = 2049;
const DATUM: u32 = 2050;
const PRIME_MERIDIAN: u32 = 2051;
const ELLIPSOID: u32 = 2056;
const SEMI_MAJOR: u32 = 2057;
const SEMI_MINOR: u32 = 2058;
const INVERSE_FLATTENING: u32 = 2059;
const PRIME_MERIDIAN_LON: u32 = 2061;
const TO_WGS84: u32 = 2062;
const PROJECTED_SYSTEM: u32 = 3072;
const PROJECTED_CITATION: u32 = 3073;
const PROJECTION: u32 = 3074;
const METHOD: u32 = 3075;
// Each unit has a key for its code, and one for its size if it has no code.
const ELLIPSOID_UNIT: [u32; 2] = [2052, 2053];
const ANGULAR_UNIT: [u32; 2] = [2054, 2055];
const AZIMUTH_UNIT: [u32; 2] = [2060, 2055];
const LINEAR_UNIT: [u32; 2] = [3076, 3077];

const GEOGRAPHIC_MODEL: usize = 2;

/// Each projection parameter, with the keys that may hold it. Writers differ on whether a method
/// takes the natural origin, the false origin or the centre.
const PARAMETERS: [(&str, &[u32]); 9] = [
    ("central_meridian", &[3095, 3080, 3084, 3088]),
    ("latitude_of_origin", &[3081, 3085, 3089]),
    ("standard_parallel_1", &[3078]),
    ("standard_parallel_2", &[3079]),
    ("scale_factor", &[3092, 3093]),
    ("azimuth", &[3094]),
    ("rectified_grid_angle", &[3096]),
    ("false_easting", &[3082, 3086, 3090]),
    ("false_northing", &[3083, 3087, 3091]),
];

const OVERRIDE_HINT: &str =
    "name the system, as in #crs=EPSG:2056, or use `gdalwarp -t_srs EPSG:4326`";

/// Returns the file's system, and the number of its units in one unit of the file's coordinates.
/// Returns `None` if the keys state no system.
pub(super) fn stated(keys: Keys<'_>) -> Option<Result<(ReferenceSystem, f64)>> {
    let is_projected = match keys.entry(MODEL_TYPE) {
        Some([.., model]) => model != GEOGRAPHIC_MODEL,
        None => keys.entry(PROJECTED_SYSTEM).is_some(),
    };
    if let Some(code) = keys.code(if is_projected { PROJECTED_SYSTEM } else { GEOGRAPHIC_SYSTEM }) {
        let system = ReferenceSystem::from_epsg(code).map_err(convert_error);
        return Some(system.map(|system| apply_stated_unit(keys, system)));
    }
    let wkt = if let Some(wkt) = find_esri_wkt(keys) {
        Ok(wkt)
    } else if is_projected {
        keys.entry(METHOD).or(keys.entry(PROJECTION))?;
        format_projected_system(keys)
    } else {
        keys.entry(MODEL_TYPE)?;
        format_geographic_system(keys)
    };
    Some(wkt.and_then(|wkt| Ok((ReferenceSystem::from_wkt(&wkt).map_err(convert_error)?, 1.0))))
}

/// Replaces the unit of a coded system with the one in the keys, if they have one.
fn apply_stated_unit(keys: Keys<'_>, system: ReferenceSystem) -> (ReferenceSystem, f64) {
    let is_stated =
        |[code, size]: [u32; 2]| keys.code(code).is_some() || keys.number(&[size]).is_some();
    match (
        system.degrees_per_unit(),
        get_angular_unit(keys, ANGULAR_UNIT),
        get_linear_unit(keys, LINEAR_UNIT),
    ) {
        (Some(own), Ok(stated), _) if is_stated(ANGULAR_UNIT) => (system, stated / own),
        (None, _, Ok(stated)) if is_stated(LINEAR_UNIT) => (system.with_unit(stated), 1.0),
        _ => (system, 1.0),
    }
}

/// Returns the length in metres of the unit in the keys `code` and `size`, or 1 if there is none.
fn get_linear_unit(keys: Keys<'_>, [code, size]: [u32; 2]) -> Result<f64> {
    match keys.code(code) {
        Some(code) => {
            meters_in(code).ok_or_else(|| unsupported(&format!("the linear unit {code}")))
        }
        None => Ok(keys.number(&[size]).unwrap_or(1.0)),
    }
}

/// Returns the size in degrees of the unit in the keys `code` and `size`, or 1 if there is none.
fn get_angular_unit(keys: Keys<'_>, [code, size]: [u32; 2]) -> Result<f64> {
    Ok(match keys.code(code) {
        None => keys.number(&[size]).map_or(1.0, f64::to_degrees),
        Some(9101) => 1f64.to_degrees(),
        Some(9102 | 9107 | 9108 | 9122) => 1.0,
        Some(9103) => 1.0 / 60.0,
        Some(9104) => 1.0 / 3600.0,
        Some(9105 | 9106) => 0.9,
        Some(code) => return Err(unsupported(&format!("the angular unit {code}"))),
    })
}

/// Returns the definition that ArcGIS and GDAL write into a citation when no keys can express it.
fn find_esri_wkt(keys: Keys<'_>) -> Option<String> {
    let find_wkt = |key| Some(keys.text(key)?.split_once("ESRI PE String = ")?.1.to_owned());
    [PROJECTED_CITATION, GEOGRAPHIC_CITATION, GENERAL_CITATION].into_iter().find_map(find_wkt)
}

/// Returns a name from the citation `key`, without quotes. A citation is either one name, whose
/// `label` is empty, or a list such as `GCS Name = Tokyo|Datum = Tokyo`.
fn find_cited_name(keys: Keys<'_>, key: u32, label: &str) -> Option<String> {
    let text = keys.text(key)?;
    let mut fields = text.split('|').map(|field| field.split_once(" = ").unwrap_or(("", field)));
    let (_, name) = fields.find(|field| field.0 == label)?;
    (!["", "unknown", "unnamed"].contains(&name)).then(|| name.replace('"', ""))
}

fn format_projected_system(keys: Keys<'_>) -> Result<String> {
    let method = keys.code(METHOD).map(get_method_name);
    let conversion = match (keys.code(PROJECTION), method) {
        // The code of a projection stands for its method and all its parameters.
        (Some(code @ 16001..=16160), _) | (Some(code), None) => {
            format!("CONVERSION[\"\"{}]", format_id(Some(code)))
        }
        (_, Some(method)) => {
            // An azimuth has a unit of its own. GDAL states none, and writes degrees.
            let degrees = keys
                .code(AZIMUTH_UNIT[0])
                .map_or(Ok(1.0), |_| get_angular_unit(keys, AZIMUTH_UNIT))?;
            let azimuth_unit = format!(",UNIT[\"\",{}]", degrees.to_radians());
            let format_parameter = |(name, ids): (&str, &[u32])| {
                let unit = if name == "azimuth" { &azimuth_unit } else { "" };
                keys.number(ids)
                    .map_or_default(|value| format!(",PARAMETER[\"{name}\",{value}{unit}]"))
            };
            format!("PROJECTION[\"{}\"]{}", method?, PARAMETERS.map(format_parameter).concat())
        }
        (None, None) => return Err(unsupported("a projection with neither a code nor a method")),
    };
    let name = (find_cited_name(keys, GENERAL_CITATION, "PCS Name"))
        .or_else(|| find_cited_name(keys, PROJECTED_CITATION, ""))
        .or_else(|| find_cited_name(keys, GENERAL_CITATION, ""))
        .unwrap_or_else(|| "user-defined projection".into());
    let (base, unit) = (format_geographic_system(keys)?, get_linear_unit(keys, LINEAR_UNIT)?);
    Ok(format!("PROJCS[\"{name}\",{base},{conversion},UNIT[\"\",{unit}]]"))
}

/// Returns GDAL's name for a value of `ProjMethodGeoKey`.
fn get_method_name(code: u32) -> Result<&'static str> {
    Ok(match code {
        1 => "Transverse_Mercator",
        3 => "Hotine_Oblique_Mercator",
        4 => "Laborde_Oblique_Mercator",
        7 => "Mercator",
        8 | 9 => "Lambert_Conformal_Conic",
        10 => "Lambert_Azimuthal_Equal_Area",
        11 => "Albers_Conic_Equal_Area",
        12 => "Azimuthal_Equidistant",
        13 => "Equidistant_Conic",
        14 => "Stereographic",
        15 => "Polar_Stereographic",
        16 => "Oblique_Stereographic",
        17 => "Equirectangular",
        18 => "Cassini_Soldner",
        19 => "Gnomonic",
        20 => "Miller_Cylindrical",
        21 => "Orthographic",
        22 => "Polyconic",
        23 => "Robinson",
        24 => "Sinusoidal",
        25 => "VanDerGrinten",
        26 => "New_Zealand_Map_Grid",
        27 => "Transverse_Mercator_South_Orientated",
        28 => "Cylindrical_Equal_Area",
        9815 => "Hotine_Oblique_Mercator_Azimuth_Center",
        _ => return Err(unsupported(&format!("the projection method {code}"))),
    })
}

fn format_geographic_system(keys: Keys<'_>) -> Result<String> {
    let unit = format!("UNIT[\"\",{}]", get_angular_unit(keys, ANGULAR_UNIT)?.to_radians());
    let code = keys.code(GEOGRAPHIC_SYSTEM);
    if code
        .is_some_and(|code| ReferenceSystem::from_epsg(code).is_ok_and(|base| base.is_geographic()))
    {
        return Ok(format!("GEOGCS[\"\",DATUM[\"\"],{unit}{}]", format_id(code)));
    }
    let datum = keys.code(DATUM);
    let ellipsoid = match format_ellipsoid(keys)? {
        // A coded datum has an ellipsoid of its own, and an unknown code must not pass for WGS 84.
        None if datum.or(code).is_some() => String::new(),
        stated => format!(",SPHEROID[\"\"{}]", stated.unwrap_or_else(|| format_id(Some(7030)))),
    };
    let shift = keys.numbers(TO_WGS84).map_or_default(|shift| format!(",TOWGS84{shift:?}"));
    let meridian = match (keys.code(PRIME_MERIDIAN), keys.number(&[PRIME_MERIDIAN_LON])) {
        (None, None) => String::new(),
        (code @ Some(8901..=8914), _) | (code, None) => format!(",PRIMEM[\"\"{}]", format_id(code)),
        // GDAL multiplies the degrees of a Paris meridian by the radians in a grad.
        (_, Some(longitude @ 0.036_712..0.036_714)) => {
            format!(",PRIMEM[\"\",{}]", longitude / 0.9f64.to_radians())
        }
        (_, Some(longitude)) => format!(",PRIMEM[\"\",{longitude}]"),
    };
    let find_name = |label| find_cited_name(keys, GEOGRAPHIC_CITATION, label);
    let name = find_name("GCS Name").unwrap_or_else(|| "user-defined geographic system".into());
    let datum_name = (find_name("Datum").or_else(|| find_name("GCS Name")))
        .unwrap_or_else(|| datum.or(code).map_or_default(|code| code.to_string()));
    let datum = format!("DATUM[\"{datum_name}\"{ellipsoid}{shift}{}]", format_id(datum));
    Ok(format!("GEOGCS[\"{name}\",{datum}{meridian},{unit}]"))
}

/// Returns the arguments of a `SPHEROID` node that follow its name, or `None` if there is none.
fn format_ellipsoid(keys: Keys<'_>) -> Result<Option<String>> {
    let Some(major) = keys.number(&[SEMI_MAJOR]) else {
        return Ok(keys.code(ELLIPSOID).map(|code| format_id(Some(code))));
    };
    let minor = keys.number(&[SEMI_MINOR]).filter(|&minor| minor != major);
    let inverse_flattening = (keys.number(&[INVERSE_FLATTENING]).filter(|&value| value != 0.0))
        .or(minor.map(|minor| major / (major - minor)));
    let major = major * get_linear_unit(keys, ELLIPSOID_UNIT)?;
    Ok(Some(format!(",{major},{}", inverse_flattening.unwrap_or(0.0))))
}

fn format_id(code: Option<u32>) -> String {
    code.map_or_default(|code| format!(",AUTHORITY[\"EPSG\",{code}]"))
}

fn unsupported(subject: &str) -> RasterErrorKind {
    RasterErrorKind::unsupported(subject, OVERRIDE_HINT)
}

fn convert_error(error: ReferenceSystemError) -> RasterErrorKind {
    RasterErrorKind::Usage(format!(
        "{error}; name another with #crs=, or use `gdalwarp -t_srs EPSG:4326`"
    ))
}
