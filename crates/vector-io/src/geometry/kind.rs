//! The seven geometry types.

use crate::{
    error::{Result, VectorError},
    message::quote_text,
};

/// The simple-features type of a geometry.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum GeometryKind {
    /// One position.
    Point,
    /// A sequence of positions.
    LineString,
    /// An outer ring, then its holes.
    Polygon,
    /// Any number of points.
    MultiPoint,
    /// Any number of lines.
    MultiLineString,
    /// Any number of polygons.
    MultiPolygon,
    /// A collection of other geometries.
    Collection,
}

impl GeometryKind {
    /// All kinds, ordered by their well-known binary codes, which start at 1.
    pub(crate) const ALL: [Self; 7] = [
        Self::Point,
        Self::LineString,
        Self::Polygon,
        Self::MultiPoint,
        Self::MultiLineString,
        Self::MultiPolygon,
        Self::Collection,
    ];

    /// Returns the GeoJSON type name.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Point => "Point",
            Self::LineString => "LineString",
            Self::Polygon => "Polygon",
            Self::MultiPoint => "MultiPoint",
            Self::MultiLineString => "MultiLineString",
            Self::MultiPolygon => "MultiPolygon",
            Self::Collection => "GeometryCollection",
        }
    }

    /// Returns the kind of each part: a point, a line or a polygon.
    pub const fn to_single(self) -> Self {
        match self {
            Self::MultiPoint => Self::Point,
            Self::MultiLineString => Self::LineString,
            Self::MultiPolygon => Self::Polygon,
            other => other,
        }
    }

    /// Returns the multi-part counterpart of a point, a line or a polygon. Other kinds are
    /// unchanged.
    pub const fn to_multi(self) -> Self {
        match self {
            Self::Point => Self::MultiPoint,
            Self::LineString => Self::MultiLineString,
            Self::Polygon => Self::MultiPolygon,
            other => other,
        }
    }

    /// Returns the multi-part kind if `part_count` exceeds 1, and otherwise the single-part kind.
    pub(crate) const fn for_part_count(self, part_count: usize) -> Self {
        if part_count > 1 { self.to_multi() } else { self.to_single() }
    }

    pub(crate) fn from_name(name: &[u8]) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.name().as_bytes().eq_ignore_ascii_case(name))
    }

    /// Parses the `type` member of a JSON geometry.
    pub(crate) fn from_type(name: &str) -> Result<Self> {
        Self::from_name(name.as_bytes()).ok_or_else(|| {
            VectorError::malformed(format_args!("{} is not a type of geometry", quote_text(name)))
        })
    }

    pub(crate) fn from_code(code: u32) -> Option<Self> {
        Self::ALL.get(code.checked_sub(1)? as usize).copied()
    }
}
