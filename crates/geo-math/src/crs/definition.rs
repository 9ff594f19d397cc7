//! A reference system, independent of the format that it was read from.

use super::{Result, methods, normalize_name, parameters::Parameters};

pub(super) struct Definition {
    pub(super) datum: Datum,
    /// A PROJ string with the method, its parameters and the ellipsoid that its formulas use. It
    /// maps longitudes from the prime meridian to easting and northing in metres. `None` for a
    /// geographic system.
    pub(super) projection: Option<String>,
    /// Metres in one unit of a projected system, or degrees in one unit of a geographic system.
    pub(super) unit: f64,
    pub(super) axes: Axes,
}

impl Definition {
    /// Builds a projected system. `axes` gives way to those of a method that is not east-north.
    pub(super) fn new_projected(
        datum: Datum,
        method: &str,
        parameters: Parameters,
        unit: f64,
        axes: Axes,
    ) -> Result<Self> {
        let (projection, method_axes) =
            methods::build_projection(method, parameters, datum.ellipsoid)?;
        let axes = if axes == Axes::EAST_NORTH { method_axes } else { axes };
        Ok(Self { datum, projection: Some(projection), unit, axes })
    }
}

/// A geodetic datum.
pub(super) struct Datum {
    pub(super) ellipsoid: Ellipsoid,
    /// Degrees east of Greenwich.
    pub(super) prime_meridian: f64,
    pub(super) shift: ShiftSource,
}

/// The source of a datum's transformation to WGS 84.
#[derive(Clone, Copy)]
pub(super) enum ShiftSource {
    /// The built-in shifts, if any, of the datum with this table key.
    Table(u32),
    /// Translations in metres, position-vector rotations in arc seconds, and scale in ppm.
    Helmert([f64; 7]),
    /// The definition states that longitudes and latitudes are those of WGS 84.
    Identity,
    Unknown,
}

impl ShiftSource {
    /// Returns `None` unless there are 3 or 7 parameters.
    pub(super) fn from_helmert(parameters: &[f64]) -> Option<Self> {
        match *parameters {
            [x, y, z] => Some(Self::Helmert([x, y, z, 0.0, 0.0, 0.0, 0.0])),
            _ => parameters.try_into().ok().map(Self::Helmert),
        }
    }
}

/// An ellipsoid's semi-axes, in metres.
#[derive(Clone, Copy)]
pub(super) struct Ellipsoid {
    pub(super) semi_major: f64,
    pub(super) semi_minor: f64,
}

impl Ellipsoid {
    /// An `inverse_flattening` of 0 gives a sphere.
    pub(super) fn new(semi_major: f64, inverse_flattening: f64) -> Self {
        let flattening = if inverse_flattening == 0.0 { 0.0 } else { inverse_flattening.recip() };
        Self { semi_major, semi_minor: semi_major * (1.0 - flattening) }
    }

    /// Returns `true` for GRS 80 and WGS 84, whose semi-minor axes differ by 0.1 mm.
    pub(super) fn is_grs80(self) -> bool {
        self.semi_major == 6_378_137.0 && (self.semi_minor - 6_356_752.314).abs() < 0.01
    }

    /// Formats the ellipsoid, enlarged by `scale`, as terms of a PROJ string.
    pub(super) fn format_terms(self, scale: f64) -> String {
        format!("+a={} +b={}", self.semi_major * scale, self.semi_minor * scale)
    }
}

/// The order and directions of a system's two coordinates.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Axes {
    /// Whether the north-south coordinate comes first.
    is_swapped: bool,
    /// The signs of the eastward and the northward component.
    signs: [f64; 2],
}

impl Axes {
    pub(super) const EAST_NORTH: Self = Self { is_swapped: false, signs: [1.0, 1.0] };
    pub(super) const WEST_SOUTH: Self = Self { is_swapped: false, signs: [-1.0, -1.0] };
    pub(super) const SOUTH_WEST: Self = Self { is_swapped: true, signs: [-1.0, -1.0] };

    /// Parses two axis directions, such as `south` and `west`, or their initials.
    ///
    /// North then east gives east then north, as GIS formats store it. So does a polar system,
    /// whose axes both run north or south, along different meridians.
    pub(super) fn parse(directions: [&str; 2]) -> Result<Self> {
        let parse_direction = |direction: &str| match &*normalize_name(direction) {
            "east" | "e" => Ok((0, 1.0)),
            "west" | "w" => Ok((0, -1.0)),
            "north" | "n" => Ok((1, 1.0)),
            "south" | "s" => Ok((1, -1.0)),
            _ => Err(format!("the axis direction {direction} is not supported")),
        };
        match [parse_direction(directions[0])?, parse_direction(directions[1])?] {
            [(1, 1.0), (0, 1.0)] | [(1, _), (1, _)] => Ok(Self::EAST_NORTH),
            [(0, east), (1, north)] => Ok(Self { is_swapped: false, signs: [east, north] }),
            [(1, north), (0, east)] => Ok(Self { is_swapped: true, signs: [east, north] }),
            _ => Err(format!("the axis directions {directions:?} are parallel")),
        }
    }

    pub(super) fn to_east_north(self, [x, y]: [f64; 2]) -> [f64; 2] {
        let [east, north] = if self.is_swapped { [y, x] } else { [x, y] };
        [east * self.signs[0], north * self.signs[1]]
    }

    pub(super) fn to_stored(self, [east, north]: [f64; 2]) -> [f64; 2] {
        let [x, y] = [east * self.signs[0], north * self.signs[1]];
        if self.is_swapped { [y, x] } else { [x, y] }
    }
}
