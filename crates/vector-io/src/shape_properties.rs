//! Properties that define a shape beyond its coordinates, such as a radius, a path type or a
//! ceiling.

use std::collections::HashMap;

use geo_math::{Angle, Location, Meters, Sector};
use shape_tess::{
    AltitudeMode, Antimeridian, Extrusion, PathType, RingRules, ShapeType, ShapeView,
    VerticalLimit, Winding,
};

use crate::volume::{format_limit, parse_limit};
use crate::{Column, Geometries, Geometry, Properties, Value, Volume};

pub(crate) const PATH: &str = NAMES[Key::Path as usize];
pub(crate) const ALTITUDE_MODE: &str = NAMES[Key::AltitudeMode as usize];
pub(crate) const EXTRUDE: &str = NAMES[Key::Extrude as usize];
#[cfg(feature = "kml")]
pub(crate) const VISIBILITY: &str = NAMES[Key::Visibility as usize];
const SECTOR: Value<'_> = Value::Text("sector");

/// Identifies a shape property. The discriminant is an index into [`NAMES`].
#[derive(Clone, Copy)]
enum Key {
    Path,
    Radius,
    MajorRadius,
    MinorRadius,
    HalfWidth,
    HalfHeight,
    HalfSize,
    Heading,
    Shape,
    Floor,
    Ceiling,
    AltitudeMode,
    Extrude,
    Visibility,
}

const NAMES: [&str; 14] = [
    "path",
    "radius",
    "major-radius",
    "minor-radius",
    "half-width",
    "half-height",
    "half-size",
    "heading",
    "shape",
    "floor",
    "ceiling",
    "altitude-mode",
    "extrude",
    "visibility",
];

/// The shape properties of a dataset's features.
#[derive(Default)]
pub(crate) struct ShapeProperties<'a> {
    /// The column of each [`Key`], or `None` if the dataset has no shape properties.
    columns: Option<[Option<&'a Column>; NAMES.len()]>,
    /// By geometry index, for features whose `altitude-mode` is an array with a value per geometry.
    member_modes: HashMap<usize, AltitudeMode>,
    /// By geometry index, for features whose `extrude` is an array with a value per geometry.
    member_extrusions: HashMap<usize, bool>,
}

/// Parses `value` if it is an array with an element for each of the flattened geometries of `feature`.
pub(crate) fn parse_member_array(
    value: Value<'_>,
    geometries: &Geometries,
    feature: usize,
) -> Option<Vec<serde_json::Value>> {
    let Value::Json(text) = value else { return None };
    serde_json::from_str(text)
        .ok()
        .filter(|array: &Vec<_>| array.len() == geometries.flattened(feature).count())
}

/// Returns the elements of the per-geometry arrays in `column` that `parse` accepts, by geometry index.
fn index_member_values<T>(
    column: Option<&Column>,
    geometries: &Geometries,
    parse: impl Fn(&serde_json::Value) -> Option<T>,
) -> HashMap<usize, T> {
    let mut values = HashMap::new();
    for (feature, value) in column.into_iter().flat_map(Column::iter) {
        let Some(array) = parse_member_array(value, geometries, feature) else { continue };
        let pairs = geometries.flattened(feature).zip(&array);
        values.extend(
            pairs.filter_map(|(geometry, element)| Some((geometry.index, parse(element)?))),
        );
    }
    values
}

/// The values of the `altitude-mode` property.
const ALTITUDE_MODES: [(&str, AltitudeMode); 3] = [
    ("clamp", AltitudeMode::OnGround),
    ("relative", AltitudeMode::AboveGround),
    ("absolute", AltitudeMode::AboveSea),
];

fn parse_altitude_mode(name: &str) -> Option<AltitudeMode> {
    ALTITUDE_MODES.into_iter().find(|entry| entry.0 == name).map(|entry| entry.1)
}

/// Returns the value of the `altitude-mode` property for `mode`.
pub(crate) fn format_altitude_mode(mode: AltitudeMode) -> &'static str {
    ALTITUDE_MODES.into_iter().find(|entry| entry.1 == mode).map_or("", |entry| entry.0)
}

impl<'a> ShapeProperties<'a> {
    pub(crate) fn new(properties: &'a Properties, geometries: &Geometries) -> Self {
        let columns = NAMES.map(|name| properties.column(name));
        Self {
            columns: columns.iter().any(Option::is_some).then_some(columns),
            member_modes: index_member_values(
                columns[Key::AltitudeMode as usize],
                geometries,
                |element| parse_altitude_mode(element.as_str()?),
            ),
            member_extrusions: index_member_values(
                columns[Key::Extrude as usize],
                geometries,
                serde_json::Value::as_bool,
            ),
        }
    }

    #[inline]
    fn get_value(&self, key: Key, feature: usize) -> Option<Value<'a>> {
        self.columns.as_ref()?[key as usize]?.get(feature)
    }

    pub(crate) fn read_path_type(&self, feature: usize) -> Option<PathType> {
        self.get_value(Key::Path, feature)?.as_text()?.parse().ok()
    }

    /// Returns whether the property `visibility` is `false`. A number there is an ordinary value.
    pub(crate) fn is_hidden(&self, feature: usize) -> bool {
        self.get_value(Key::Visibility, feature) == Some(Value::Bool(false))
    }

    /// Returns the altitude mode of one `geometry` of `feature`.
    pub(crate) fn read_altitude_mode(
        &self,
        feature: usize,
        geometry: Geometry<'_>,
    ) -> AltitudeMode {
        let member_mode = || self.member_modes.get(&geometry.index).copied();
        self.read_feature_altitude_mode(feature)
            .or_else(member_mode)
            .unwrap_or(AltitudeMode::OnGround)
    }

    fn read_feature_altitude_mode(&self, feature: usize) -> Option<AltitudeMode> {
        parse_altitude_mode(self.get_value(Key::AltitudeMode, feature)?.as_text()?)
    }

    pub(crate) fn read_volume(&self, feature: usize) -> Option<Volume> {
        Some(Volume {
            ceiling: self.read_limit(Key::Ceiling, feature)?,
            floor: self.read_limit(Key::Floor, feature).unwrap_or(VerticalLimit::GROUND),
        })
    }

    /// Returns the extrusion that the properties `floor`, `ceiling` and `extrude` give one
    /// `geometry` of `feature`.
    pub(crate) fn read_extrusion(
        &self,
        feature: usize,
        geometry: Geometry<'_>,
    ) -> Option<Extrusion> {
        if let Some(Volume { floor, ceiling }) = self.read_volume(feature) {
            return Some(Extrusion::from_limits(floor, ceiling));
        }
        let value = self.get_value(Key::Extrude, feature)?;
        let is_extruded = matches!(value, Value::Bool(true) | Value::Text("true"))
            || value.to_number() == Some(1.0)
            || self.member_extrusions.get(&geometry.index) == Some(&true);
        is_extruded.then_some(Extrusion::ToGround)
    }

    /// Returns the name and the text of a limit that does not parse although the other limit does.
    pub(crate) fn find_invalid_limit(&self, feature: usize) -> Option<(&'static str, &'a str)> {
        let find_invalid = |key: Key, other_key| {
            let text =
                self.get_value(key, feature)?.as_text().filter(|text| !text.trim().is_empty())?;
            let is_invalid = self.read_limit(key, feature).is_none()
                && self.read_limit(other_key, feature).is_some();
            is_invalid.then_some((NAMES[key as usize], text))
        };
        find_invalid(Key::Floor, Key::Ceiling).or_else(|| find_invalid(Key::Ceiling, Key::Floor))
    }

    fn read_limit(&self, key: Key, feature: usize) -> Option<VerticalLimit> {
        let value = self.get_value(key, feature)?;
        parse_limit(
            value,
            self.read_feature_altitude_mode(feature) == Some(AltitudeMode::AboveGround),
        )
    }

    /// Returns the ellipse, quad, square or circle that the properties of `feature` define around a
    /// point.
    pub(crate) fn read_centered_form(
        &self,
        feature: usize,
        [lon, lat]: [f64; 2],
    ) -> Option<ShapeType> {
        self.columns.as_ref()?;
        let number = |key| self.get_value(key, feature)?.to_number();
        let size = |key| number(key).filter(|size| *size > 0.0).map(Meters);
        let center = Location::from_degrees(lon, lat).ok()?;
        let heading = Angle::from_degrees(number(Key::Heading).unwrap_or(0.0));
        if let (Some(major_radius), Some(minor_radius)) =
            (size(Key::MajorRadius), size(Key::MinorRadius))
        {
            Some(ShapeType::Ellipse { center, major_radius, minor_radius, heading })
        } else if let (Some(half_width), Some(half_height)) =
            (size(Key::HalfWidth), size(Key::HalfHeight))
        {
            Some(ShapeType::Quad { center, half_width, half_height, heading })
        } else if let Some(half_size) = size(Key::HalfSize) {
            Some(ShapeType::Square { center, half_size, heading })
        } else {
            size(Key::Radius).map(|radius| ShapeType::Circle { center, radius })
        }
    }

    /// Returns `ring` as a sector if it is an axis-aligned box and the `shape` property of
    /// `feature` is `sector`.
    pub(crate) fn read_sector(
        &self,
        feature: usize,
        ring: &[[f64; 2]],
        rules: &RingRules,
    ) -> Option<Sector> {
        self.get_value(Key::Shape, feature).filter(|shape| *shape == SECTOR)?;
        let &[a, b, c, d] = ring.trim_suffix(&ring[..1]) else { return None };
        let is_counter_clockwise = (b[0] - a[0]) * (c[1] - b[1]) > (b[1] - a[1]) * (c[0] - b[0]);
        let opposite_corners = [[a[0], c[1]], [c[0], a[1]]];
        (opposite_corners == [b, d] || opposite_corners == [d, b]).then_some(())?;
        let (west, east) = (a[0].min(c[0]), a[0].max(c[0]));
        let is_planar = match rules.antimeridian {
            Antimeridian::Auto => {
                is_counter_clockwise != (rules.format == Some(Winding::Clockwise))
            }
            other => other == Antimeridian::Planar,
        };
        let is_ambiguous =
            east - west > 180.0 && east - west < 360.0 && west >= -180.0 && east <= 180.0;
        let (west, east) = if is_ambiguous && !is_planar { (east, west) } else { (west, east) };
        Sector::from_degrees(west, a[1], east, c[1]).ok()
    }
}

/// The value of a shape property that is to be written.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum ShapeProperty {
    Value(Value<'static>),
    Limit(String),
}

impl ShapeProperty {
    pub(crate) fn as_value(&self) -> Value<'_> {
        match self {
            Self::Value(value) => *value,
            Self::Limit(text) => Value::Text(text),
        }
    }
}

/// Returns the properties that a file needs, beside the coordinates, to reproduce `shape` with
/// `extrusion`. Properties at their default value are omitted.
pub(crate) fn describe_shape(
    shape: &ShapeView<'_>,
    extrusion: Option<Extrusion>,
) -> Vec<(&'static str, ShapeProperty)> {
    let size = |key, size: Meters| (key, Value::Float(size.0));
    let angle = |heading: Angle| (Key::Heading, Value::Float(heading.degrees()));
    let mut values = match shape.shape_type {
        ShapeType::Circle { radius, .. } => vec![size(Key::Radius, radius)],
        ShapeType::Ellipse { major_radius: major, minor_radius: minor, heading, .. } => {
            vec![size(Key::MajorRadius, major), size(Key::MinorRadius, minor), angle(heading)]
        }
        ShapeType::Quad { half_width: width, half_height: height, heading, .. } => {
            vec![size(Key::HalfWidth, width), size(Key::HalfHeight, height), angle(heading)]
        }
        ShapeType::Square { half_size, heading, .. } => {
            vec![size(Key::HalfSize, half_size), angle(heading)]
        }
        ShapeType::Sector(_) => vec![(Key::Shape, SECTOR)],
        ShapeType::Points | ShapeType::Lines | ShapeType::Polygons => Vec::new(),
    };
    let default_path = match shape.shape_type {
        ShapeType::Sector(_) | ShapeType::Points => shape.path,
        ShapeType::Lines | ShapeType::Polygons => PathType::Linear,
        _ => PathType::Geodesic,
    };
    if shape.path != default_path {
        values.push((Key::Path, Value::Text(shape.path.name())));
    }
    if shape.altitude != AltitudeMode::OnGround {
        values.push((Key::AltitudeMode, Value::Text(format_altitude_mode(shape.altitude))));
    }
    if extrusion == Some(Extrusion::ToGround) {
        values.push((Key::Extrude, Value::Bool(true)));
    }
    let values = values.into_iter().map(|(key, value)| (key, ShapeProperty::Value(value)));
    let limits = extrusion.and_then(Extrusion::limits).into_iter().flatten();
    let limits = limits.map(|limit| ShapeProperty::Limit(format_limit(limit)));
    let properties = values.chain([Key::Floor, Key::Ceiling].into_iter().zip(limits));
    properties.map(|(key, property)| (NAMES[key as usize], property)).collect()
}
