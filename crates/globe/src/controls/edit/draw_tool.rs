//! The draw tool, which builds new shapes from clicked points.

use geo_math::glam::DVec2;
use geo_math::{Angle, Location, Meters};
use path_interp::{Geodesy, PathType, unwrap_longitude};
use shape_tess::{Antimeridian, RingRules, Shape, ShapeView, Style, Winding};

use super::transform::{sector_from_corners, to_polar};
use crate::layer::LayerId;

/// The type of shape that the draw tool creates, which determines its input gesture.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stencil {
    /// A polyline. Click each vertex, then click the last one again to finish.
    Polyline,
    /// A polygon. Click each vertex, then click the first or the last one again to finish.
    Polygon,
    /// A circle, drawn from its centre to its edge.
    Circle,
    /// An ellipse, drawn from its centre to the end of its major axis, with an axis ratio of 2.
    Ellipse,
    /// A rectangle, drawn between opposite corners.
    Quad,
    /// A square, drawn from its centre to its edge.
    Square,
    /// A longitude and latitude box, drawn between opposite corners.
    Sector,
}

/// The settings of the draw tool: the type, layer and style of the new shape.
#[derive(Clone, Debug, PartialEq)]
pub struct Brush {
    /// The type of shape to draw.
    pub stencil: Stencil,
    /// The layer that receives the shape.
    pub layer: LayerId,
    /// The style of the shape.
    pub style: Style,
    /// The path type of a polyline's or a polygon's edges.
    pub path: PathType,
}

impl Stencil {
    /// Returns `true` if the shape takes any number of points, and `false` if it takes two.
    pub fn has_vertices(self) -> bool {
        matches!(self, Self::Polyline | Self::Polygon)
    }
}

impl Brush {
    /// Returns the shape that `points` define, or `None` if there are too few or it is degenerate.
    /// A polygon with only two points is returned as a polyline.
    pub(super) fn build_shape(&self, points: &[Location]) -> Option<Shape> {
        let &[first, .., last] = points else { return None };
        let (azimuth, distance) = to_polar(first, last);
        let offset = DVec2::from(azimuth.sin_cos()).abs() * distance.0;
        let shape = match self.stencil {
            Stencil::Polyline | Stencil::Polygon => return self.build_path(points),
            Stencil::Circle => Shape::circle(first, distance),
            Stencil::Ellipse => Shape::ellipse(first, distance, distance * 0.5, azimuth),
            Stencil::Square => Shape::square(first, Meters(offset.max_element()), Angle::ZERO),
            Stencil::Quad => {
                let geodesy = Geodesy::wgs84();
                let center =
                    geodesy.destination(PathType::Geodesic, first, azimuth, distance * 0.5)?;
                let half_size =
                    DVec2::from(to_polar(center, last).0.sin_cos()).abs() * distance.0 / 2.0;
                (half_size.min_element() > 0.0).then_some(())?;
                Shape::quad(center, Meters(half_size.x), Meters(half_size.y), Angle::ZERO)
            }
            Stencil::Sector => {
                let (start, end) = (first.degrees(), last.degrees());
                let end = end.with_x(unwrap_longitude(end.x, start.x));
                Ok(Shape::sector(sector_from_corners(start, end)?))
            }
        };
        shape.ok().filter(|_| distance.0 > 0.0)
    }

    fn build_path(&self, points: &[Location]) -> Option<Shape> {
        let mut lon = points[0].lon().degrees();
        let unwrapped = points.iter().map(|point| {
            lon = unwrap_longitude(point.lon().degrees(), lon);
            [lon, point.lat().degrees()]
        });
        let is_polygon = self.stencil == Stencil::Polygon && points.len() > 2;
        let shape =
            if is_polygon { Shape::polygon([unwrapped]) } else { Shape::polyline(unwrapped) };
        // With the ring rules of files, the shape has the same interior after it is saved and read.
        let rules = RingRules::file(Winding::CounterClockwise, Antimeridian::Auto);
        ShapeView { rules, path: self.path, ..shape.ok()?.view() }.to_shape().ok()
    }
}
