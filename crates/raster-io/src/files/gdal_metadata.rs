//! GDAL's band metadata, from a GeoTIFF tag or from the `.aux.xml` sidecar of any file.

pub(super) const FOOT: f64 = 0.3048;
pub(super) const SURVEY_FOOT: f64 = 1200.0 / 3937.0;

/// GDAL's metadata of one band. A height is the stored value times `scale`, plus `offset`, in units
/// of `unit` metres.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct GdalMetadata {
    pub(super) no_data: Option<f64>,
    pub(super) scale: Option<f64>,
    pub(super) offset: Option<f64>,
    pub(super) unit: Option<f64>,
    /// Whether values are depths, which are positive downward.
    pub(super) is_depth: bool,
}

impl GdalMetadata {
    /// Parses the no-data value, scale, offset and unit name. An invalid value becomes `None`.
    pub(super) fn parse([no_data, scale, offset, unit]: [Option<&str>; 4]) -> Self {
        let [no_data, scale, offset] =
            [no_data, scale, offset].map(|text| text?.trim().parse().ok());
        Self { no_data, scale, offset, unit: unit.and_then(parse_unit_name), is_depth: false }
    }

    /// Returns `self` with its missing fields taken from `other`.
    pub(super) fn or(self, other: Self) -> Self {
        Self {
            no_data: self.no_data.or(other.no_data),
            scale: self.scale.or(other.scale),
            offset: self.offset.or(other.offset),
            unit: self.unit.or(other.unit),
            is_depth: self.is_depth || other.is_depth,
        }
    }

    /// Returns the `[scale, offset]` that convert a stored value to metres.
    pub(super) fn to_meters(self) -> [f32; 2] {
        let unit = self.unit.unwrap_or(1.0) * if self.is_depth { -1.0 } else { 1.0 };
        [self.scale.unwrap_or(1.0), self.offset.unwrap_or(0.0)].map(|value| (value * unit) as f32)
    }
}

fn parse_unit_name(unit: &str) -> Option<f64> {
    match unit.trim().to_ascii_lowercase().replace(['_', '-'], " ").as_str() {
        "m" | "metre" | "meter" | "metres" | "meters" => Some(1.0),
        "dm" | "decimetre" | "decimeter" => Some(0.1),
        "cm" | "centimetre" | "centimeter" => Some(0.01),
        "mm" | "millimetre" | "millimeter" => Some(0.001),
        "km" | "kilometre" | "kilometer" => Some(1000.0),
        "ft" | "foot" | "feet" | "international foot" => Some(FOOT),
        "us survey foot" | "us survey feet" | "us ft" | "ftus" | "foot us" => Some(SURVEY_FOOT),
        _ => None,
    }
}
