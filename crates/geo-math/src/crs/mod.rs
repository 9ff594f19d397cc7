//! Coordinate reference systems, and conversion between each of them and WGS 84.
//!
//! A code ([`tables`]), well-known text ([`wkt`]), PROJJSON ([`projjson`]) or a PROJ string
//! ([`proj_string`]) is read into a [`Definition`], from which a [`Transform`] is built.
//! [`methods`] is the only place that maps a projection method's parameters to formulas.

mod datum;
mod definition;
mod methods;
mod parameters;
mod proj_string;
mod projjson;
mod tables;
#[cfg(test)]
mod tests;
mod transform;
mod wkt;

use std::{fmt, str::FromStr, sync::Arc};

use definition::Definition;
use transform::Transform;

/// A datum shift with this accuracy in metres, or better, gets no notice.
const NOTICE_THRESHOLD: f64 = 5.0;

/// The cause of a failure, which [`ReferenceSystem::new`] combines with the system's name.
type Result<T, E = String> = std::result::Result<T, E>;

/// A geographic or projected coordinate reference system.
///
/// Positions are `[x, y]` in the order that GDAL stores them: longitude or easting first, even
/// where the authority puts latitude or northing first. Axes that point south or west keep the
/// authority's order.
///
/// The datum is shifted by the most accurate Helmert transformation that EPSG has for the
/// position. No grids are read; [`datum_notice`](Self::datum_notice) says when that matters.
///
/// ```
/// # use geo_math::ReferenceSystem;
/// let british_grid: ReferenceSystem = "EPSG:27700".parse()?;
/// let [lon, lat] = british_grid.to_wgs84([538_890.0, 177_320.0]).unwrap();
/// assert!((lon + 0.0014).abs() < 1e-4 && (lat - 51.4778).abs() < 1e-4);
/// # Ok::<(), geo_math::ReferenceSystemError>(())
/// ```
#[derive(Clone)]
pub struct ReferenceSystem {
    name: String,
    transform: Arc<Transform>,
}

/// The reason that a [`ReferenceSystem`] cannot be created.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ReferenceSystemError {
    /// The text is not a code, well-known text, PROJJSON or a PROJ string.
    #[error(
        "\"{0}\" is not a reference system; give a code such as EPSG:32633, WKT or a PROJ string"
    )]
    Unrecognized(String),
    /// Neither EPSG nor ESRI has a horizontal system on the Earth with this code.
    #[error("{0} is not a known EPSG or ESRI code; give the system's WKT or PROJ string instead")]
    UnknownCode(u32),
    /// The definition is malformed, or has a method or a parameter that is not implemented.
    #[error("the reference system \"{name}\" cannot be used: {cause}")]
    Unusable {
        /// The code, or the name inside the definition.
        name: String,
        /// The malformed or unsupported part of the definition.
        cause: String,
    },
}

impl ReferenceSystem {
    /// Returns longitude and latitude on WGS 84, EPSG:4326.
    pub fn wgs84() -> Self {
        Self { name: "EPSG:4326".into(), transform: Arc::new(Transform::IDENTITY) }
    }

    /// Returns the system with this EPSG code or, if EPSG has none, this ESRI code.
    ///
    /// # Errors
    ///
    /// Fails if `code` is unknown, or its projection method is not implemented.
    pub fn from_epsg(code: u32) -> Result<Self, ReferenceSystemError> {
        Self::from_code(code, false)
    }

    /// Returns a projection of the geographic system with the EPSG code `geographic`. `terms` is
    /// a PROJ string without an ellipsoid or a datum, such as `+proj=utm +zone=33`.
    ///
    /// # Errors
    ///
    /// Fails if `geographic` is not the code of a geographic system, or `terms` is invalid.
    pub fn from_projection(terms: &str, geographic: u32) -> Result<Self, ReferenceSystemError> {
        let name = format!("{terms} on EPSG:{geographic}");
        let base = tables::find_system(geographic)
            .ok_or(ReferenceSystemError::UnknownCode(geographic))?
            .ok()
            .filter(|base| base.projection.is_none())
            .ok_or_else(|| format!("EPSG:{geographic} is not a geographic system"));
        Self::new(&name, base.and_then(|base| proj_string::parse(terms, Some(base.datum))))
    }

    /// Parses well-known text, as in a `.prj` file: WKT2, or WKT1 in GDAL's or Esri's dialect.
    /// Only the horizontal part of a compound system is used.
    ///
    /// # Errors
    ///
    /// Fails if `wkt` is malformed or nested over 32 deep, or has a projection method or a
    /// parameter that is not implemented.
    pub fn from_wkt(wkt: &str) -> Result<Self, ReferenceSystemError> {
        Self::new(wkt.split('"').nth(1).unwrap_or("unnamed"), wkt::parse(trim(wkt)))
    }

    fn from_code(code: u32, prefers_esri: bool) -> Result<Self, ReferenceSystemError> {
        // Web Mercator has had several codes.
        let code = if matches!(code, 3785 | 102_100 | 102_113 | 900_913) { 3857 } else { code };
        let mut authorities = [("EPSG", 0), ("ESRI", tables::ESRI_OFFSET)];
        authorities.rotate_left(usize::from(prefers_esri));
        let find = |(authority, offset)| {
            let key = (code < tables::ESRI_OFFSET).then(|| code + offset)?;
            Some(Self::new(&format!("{authority}:{code}"), tables::find_system(key)?))
        };
        authorities.into_iter().find_map(find).ok_or(ReferenceSystemError::UnknownCode(code))?
    }

    fn new(name: &str, definition: Result<Definition>) -> Result<Self, ReferenceSystemError> {
        match definition.and_then(Transform::new) {
            Ok(transform) => Ok(Self { name: name.to_owned(), transform: Arc::new(transform) }),
            Err(cause) => Err(ReferenceSystemError::Unusable {
                name: name.chars().take(200).collect(),
                cause: cause.chars().take(200).collect(),
            }),
        }
    }

    /// Replaces a projected system's linear unit with one that is `meters` long. A geographic
    /// system is returned unchanged.
    pub fn with_unit(mut self, meters: f64) -> Self {
        if !self.is_geographic() {
            Arc::make_mut(&mut self.transform).unit = meters;
        }
        self
    }

    /// Returns the length in metres of a projected system's linear unit, or `None` for a
    /// geographic system.
    pub fn meters_per_unit(&self) -> Option<f64> {
        (!self.is_geographic()).then_some(self.transform.unit)
    }

    /// Returns the size in degrees of a geographic system's angular unit, such as 0.9 for grads,
    /// or `None` for a projected system.
    pub fn degrees_per_unit(&self) -> Option<f64> {
        self.is_geographic().then_some(self.transform.unit)
    }

    /// Returns `true` if coordinates are taken as WGS 84 degrees, so conversion changes nothing.
    pub fn is_wgs84(&self) -> bool {
        self.transform.is_identity()
    }

    /// Returns `true` if coordinates are longitude and latitude, on any datum.
    pub fn is_geographic(&self) -> bool {
        self.transform.is_geographic()
    }

    /// Returns a warning for the user if the datum shift may be more than 5 m out at any of
    /// `positions`, which are WGS 84 `[longitude, latitude]` in degrees.
    pub fn datum_notice(&self, positions: &[[f64; 2]]) -> Option<String> {
        match self.transform.datum_shift.get_worst_accuracy(positions) {
            Some(meters) if meters <= NOTICE_THRESHOLD => None,
            Some(meters) => Some(format!(
                "the shift from the datum of {self} to WGS 84 is good to about {meters:.0} m here; \
                 no grids are read, so for better convert it with GDAL first"
            )),
            None => Some(format!(
                "no shift from the datum of {self} to WGS 84 is known here, short of a grid, \
                 so positions may be some hundred metres out"
            )),
        }
    }

    /// Converts this system's `[x, y]` to WGS 84 `[longitude, latitude]` in degrees. Returns
    /// `None` outside the system's domain.
    pub fn to_wgs84(&self, position: [f64; 2]) -> Option<[f64; 2]> {
        self.transform.to_wgs84(position)
    }

    /// Converts WGS 84 `[longitude, latitude]` in degrees to this system's `[x, y]`. Returns
    /// `None` outside the system's domain.
    pub fn to_own(&self, position: [f64; 2]) -> Option<[f64; 2]> {
        self.transform.to_source(position)
    }
}

/// Removes surrounding whitespace, the byte order mark of Windows editors, and C's terminator.
fn trim(text: &str) -> &str {
    text.trim_matches(|character: char| {
        character.is_whitespace() || "\u{feff}\0".contains(character)
    })
}

/// Returns the letters and digits of `name` in lower case, since writers differ on the rest.
fn normalize_name(name: &str) -> String {
    name.chars().filter(char::is_ascii_alphanumeric).map(|c| c.to_ascii_lowercase()).collect()
}

/// Parses `EPSG:27700`, `ESRI:102003`, `27700`, `EPSG:28992+5709`, an OGC URN or URL, `CRS84`,
/// well-known text, PROJJSON or a PROJ string.
impl FromStr for ReferenceSystem {
    type Err = ReferenceSystemError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = trim(text);
        if text.starts_with('{') {
            let wkt = projjson::convert_to_wkt(text);
            return wkt.map_or_else(
                |cause| Self::new("PROJJSON", Err(cause)),
                |wkt| Self::from_wkt(&wkt),
            );
        }
        if text.contains('[') || text.contains("(\"") {
            return Self::from_wkt(text);
        }
        if text.contains("+proj=") {
            return Self::new(text, proj_string::parse(text, None));
        }
        // A compound system lists its horizontal part first.
        let upper_case = text.to_ascii_uppercase();
        let code = upper_case.trim_prefix("URN:OGC:DEF:CRS,").trim_prefix("+INIT=");
        let code = code.split(['+', ',']).next().unwrap_or("");
        let number = code.rsplit([':', '/', '#', ' ']).next().unwrap_or_default();
        match number.parse() {
            _ if matches!(number, "CRS84" | "CRS84H" | "CRS83" | "WGS84") || code == "WGS 84" => {
                Ok(Self::wgs84())
            }
            Ok(code_number)
                if number == upper_case || code.contains("EPSG") || code.contains("ESRI") =>
            {
                Self::from_code(code_number, code.contains("ESRI"))
            }
            _ => Err(ReferenceSystemError::Unrecognized(text.chars().take(60).collect())),
        }
    }
}

/// Writes the code, or the name inside the definition.
impl fmt::Display for ReferenceSystem {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.name)
    }
}

impl fmt::Debug for ReferenceSystem {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("ReferenceSystem").field(&self.name).finish()
    }
}
