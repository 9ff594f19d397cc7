use geo_math::{Angle, Location, Meters, Sector};

use crate::ShapeError;

/// The distance in metres at which geodesics from one centre start to cross near its antipode.
const MAX_EXTENT: f64 = 19_970_000.0;

/// The type of a shape, with its parameters. Sizes are metres along the surface of WGS 84, from
/// centre to edge.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum ShapeType {
    /// Each coordinate is a point.
    Points,
    /// Each ring is an open line.
    Lines,
    /// Each part is a polygon of one or more rings.
    #[default]
    Polygons,
    /// All locations within a geodesic distance of a centre. It may contain both poles.
    Circle {
        /// The centre of the circle.
        center: Location,
        /// The distance from the centre to the edge.
        radius: Meters,
    },
    /// An ellipse in the azimuthal equidistant projection about its centre.
    Ellipse {
        /// The centre of the ellipse.
        center: Location,
        /// The semi-axis parallel to `heading`.
        major_radius: Meters,
        /// The semi-axis perpendicular to `heading`.
        minor_radius: Meters,
        /// The azimuth of the major axis, clockwise from north.
        heading: Angle,
    },
    /// A rectangle in the azimuthal equidistant projection about its centre.
    ///
    /// With a path type other than geodesic, only the corners are projected, and edges of that type
    /// connect them.
    Quad {
        /// The centre of the rectangle.
        center: Location,
        /// Half the size perpendicular to `heading`.
        half_width: Meters,
        /// Half the size parallel to `heading`.
        half_height: Meters,
        /// The azimuth of the height axis, clockwise from north.
        heading: Angle,
    },
    /// A quad with equal sides.
    Square {
        /// The centre of the square.
        center: Location,
        /// The distance from the centre to the midpoint of each side.
        half_size: Meters,
        /// The rotation, clockwise from north.
        heading: Angle,
    },
    /// A longitude and latitude range of any width. Edges of the shape's path type connect its
    /// corners.
    Sector(Sector),
}

/// The topological dimension of a shape.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Dimension {
    /// Points, which are drawn as markers.
    Points,
    /// Lines, which have a stroke and no fill.
    Lines,
    /// An area, which has an interior and an outline.
    Area,
}

impl ShapeType {
    /// Returns the topological dimension of shapes of this type.
    pub const fn dimension(&self) -> Dimension {
        match self {
            Self::Points => Dimension::Points,
            Self::Lines => Dimension::Lines,
            _ => Dimension::Area,
        }
    }

    /// Returns `true` if the geometry is defined by coordinates, and `false` if by parameters.
    pub const fn has_coordinates(&self) -> bool {
        matches!(self, Self::Points | Self::Lines | Self::Polygons)
    }

    pub(crate) fn check(&self) -> Result<(), ShapeError> {
        let dimension = |name, Meters(meters)| match meters >= 0.0 && meters.is_finite() {
            true => Ok(meters),
            false => Err(ShapeError::Dimension { name, meters }),
        };
        let (meters, heading) = match *self {
            Self::Circle { radius, .. } => return dimension("radius", radius).map(|_| ()),
            Self::Ellipse { major_radius, minor_radius, heading, .. } => {
                let major = dimension("major radius", major_radius)?;
                (major.max(dimension("minor radius", minor_radius)?), heading)
            }
            Self::Quad { half_width, half_height, heading, .. } => {
                let width = dimension("half width", half_width)?;
                (width.hypot(dimension("half height", half_height)?), heading)
            }
            Self::Square { half_size, heading, .. } => {
                (dimension("half size", half_size)? * std::f64::consts::SQRT_2, heading)
            }
            _ => return Ok(()),
        };
        match heading.degrees().is_finite() {
            false => Err(ShapeError::Heading),
            true if meters > MAX_EXTENT => Err(ShapeError::PastAntipode { meters }),
            true => Ok(()),
        }
    }
}
