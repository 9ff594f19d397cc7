//! The geometric effect of dragging each edit handle.

use geo_math::glam::{DVec2, DVec3};
use geo_math::{
    Aabb, Angle, Ellipsoid, LocalFrame, Location, Meters, Point, Sector, wrap_longitude,
};
use path_interp::{Geodesy, PathType, unwrap_longitude};
use shape_tess::{Shape, ShapeType, ShapeView};

use super::vertices::VertexEditor;

const EARTH: Ellipsoid = Ellipsoid::WGS84;
/// The minimum size that a drag can set, in metres. In a file, a shape of zero size is a point.
const MIN_SIZE: f64 = 0.01;

/// An edit handle: the part of a selected shape that a drag acts on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum EditHandle {
    /// Translates the whole shape.
    Body,
    /// Rotates the shape about its centre.
    Rotate,
    /// Scales the shape about its centre.
    Scale,
    /// Sets the shape's size along its heading.
    Length,
    /// Sets the shape's size perpendicular to its heading.
    Width,
    /// Moves a corner of a sector. Corners are numbered counter-clockwise from the south-west.
    Corner(u8),
    /// Moves the vertex at this index.
    Vertex(usize),
    /// Inserts a vertex after the vertex at this index.
    Edge(usize),
}

/// Returns `shape` after `handle` is dragged from `start` to `end`, or `None` if that is invalid.
pub(super) fn apply_drag(
    shape: &Shape,
    handle: EditHandle,
    [start, end]: [Location; 2],
) -> Option<Shape> {
    let view = shape.view();
    let transform_about_pivot = |constrain: fn(DVec2) -> DVec2| {
        let frame = to_local_frame(compute_pivot(&view));
        let [start, end] = [start, end].map(|location| to_local_point(&frame, location).truncate());
        // The complex quotient `end / start` is a rotation and a scale.
        let similarity = end.rotate(start.with_y(-start.y)) / start.length_squared();
        transform_shape(shape, [frame; 2], constrain(similarity))
    };
    match handle {
        EditHandle::Body => transform_shape(shape, [start, end].map(to_local_frame), DVec2::X),
        EditHandle::Rotate => transform_about_pivot(DVec2::normalize),
        EditHandle::Scale => {
            transform_about_pivot(|similarity| DVec2::X * similarity.length().max(1e-3))
        }
        EditHandle::Length | EditHandle::Width => {
            replace_parameters(view, resize_shape(view.shape_type, handle, end))
        }
        EditHandle::Corner(index) => {
            let ShapeType::Sector(sector) = view.shape_type else { return None };
            let corners = list_corners(sector);
            let [dragged, opposite] =
                [index, index + 2].map(|index| corners[usize::from(index % 4)]);
            let moved = end.degrees().with_x(unwrap_longitude(end.lon().degrees(), dragged.x));
            replace_parameters(view, ShapeType::Sector(sector_from_corners(opposite, moved)?))
        }
        EditHandle::Vertex(index) => VertexEditor::new(view).move_vertex(index, end).to_shape(),
        EditHandle::Edge(index) => {
            VertexEditor::new(view).insert_vertex_after(index, end).to_shape()
        }
    }
}

/// Maps `shape` from the tangent frame `source` to `destination`, and multiplies its local
/// coordinates by the complex number `similarity`.
fn transform_shape(
    shape: &Shape,
    [source, destination]: [LocalFrame; 2],
    similarity: DVec2,
) -> Option<Shape> {
    similarity.is_finite().then_some(())?;
    let transform_location = |location: Location| {
        let point = to_local_point(&source, location);
        // The depth below the tangent plane grows with the square of the distance.
        let point =
            similarity.rotate(point.truncate()).extend(point.z * similarity.length_squared());
        EARTH.to_geodetic(destination.to_world(Point(point))).location
    };
    let (view, rotation) = (shape.view(), -similarity.to_angle().to_degrees());
    let mut parameters = view.shape_type;
    match &mut parameters {
        ShapeType::Circle { center, .. } => *center = transform_location(*center),
        ShapeType::Ellipse { center, heading, .. }
        | ShapeType::Quad { center, heading, .. }
        | ShapeType::Square { center, heading, .. } => {
            *center = if rotation == 0.0 { transform_location(*center) } else { *center };
            *heading = Angle::from_degrees((heading.degrees() + rotation).rem_euclid(360.0));
        }
        ShapeType::Sector(sector) => {
            let [min, _, max, _] = list_corners(*sector);
            let [start, end] = [source, destination]
                .map(|frame| EARTH.to_geodetic(frame.origin).location.degrees());
            let offset = (end - start).with_y((end.y - start.y).clamp(-90.0 - min.y, 90.0 - max.y));
            *sector = sector_from_corners(min + offset, max + offset)?;
        }
        _ => {
            let use_shortest_edges = shape.bounds().lon().span().degrees() < 180.0;
            let editor = VertexEditor::new(view);
            return editor.map_vertices(transform_location, use_shortest_edges).to_shape();
        }
    }
    replace_parameters(view, parameters)
}

/// Returns `parameters` with the size that `handle` controls set to extend to `location`.
fn resize_shape(mut parameters: ShapeType, handle: EditHandle, location: Location) -> ShapeType {
    let measure_size = |center: Location, heading: Option<Angle>| {
        let (azimuth, distance) = to_polar(center, location);
        let axis_fraction = heading.map_or(1.0, |heading| {
            let (sin, cos) = (azimuth - heading).sin_cos();
            if handle == EditHandle::Length { cos } else { sin }
        });
        Meters((distance.0 * axis_fraction.abs()).max(MIN_SIZE))
    };
    match &mut parameters {
        ShapeType::Circle { center, radius } => *radius = measure_size(*center, None),
        ShapeType::Square { center, half_size, heading } => {
            *half_size = measure_size(*center, Some(*heading))
        }
        ShapeType::Ellipse { center, major_radius: length, minor_radius: width, heading }
        | ShapeType::Quad { center, half_height: length, half_width: width, heading } => {
            let size = if handle == EditHandle::Length { length } else { width };
            *size = measure_size(*center, Some(*heading));
        }
        _ => {}
    }
    parameters
}

fn replace_parameters(view: ShapeView<'_>, parameters: ShapeType) -> Option<Shape> {
    ShapeView { shape_type: parameters, ..view }.to_shape().ok()
}

/// Returns the centre about which a shape is rotated and scaled.
pub(super) fn compute_pivot(view: &ShapeView<'_>) -> Location {
    match view.shape_type {
        ShapeType::Circle { center, .. } | ShapeType::Ellipse { center, .. } => center,
        ShapeType::Quad { center, .. } | ShapeType::Square { center, .. } => center,
        ShapeType::Sector(sector) => sector.center(),
        _ => {
            let points = view
                .coordinates
                .iter()
                .map(|&[lon, lat]| to_cartesian(Location::clamped(lon, lat)));
            EARTH.to_geodetic(Aabb::from_points(points).center()).location
        }
    }
}

/// Returns the corners counter-clockwise from the south-west. Longitudes may exceed 180.
pub(super) fn list_corners(sector: Sector) -> [DVec2; 4] {
    let min = DVec2::new(sector.lon().west().degrees(), sector.south().degrees());
    let max = DVec2::new(min.x + sector.lon().span().degrees(), sector.north().degrees());
    [min, min.with_x(max.x), max, min.with_y(max.y)]
}

/// Returns the sector between opposite corners with unwrapped longitudes, or `None` if it is empty.
pub(super) fn sector_from_corners(a: DVec2, b: DVec2) -> Option<Sector> {
    let (min, size) = (a.min(b), (a - b).abs());
    let west = wrap_longitude(min.x);
    (size.min_element() > 0.0).then_some(())?;
    Sector::from_degrees(west, min.y, west + size.x, a.y.max(b.y)).ok()
}

/// Returns the azimuth and length of the geodesic from `center` to `location`.
pub(super) fn to_polar(center: Location, location: Location) -> (Angle, Meters) {
    let geodesy = Geodesy::wgs84();
    (
        geodesy.azimuth(PathType::Geodesic, center, location),
        geodesy.distance(PathType::Geodesic, center, location),
    )
}

/// Returns the east, north and up frame at `location`, on the ellipsoid.
pub(super) fn to_local_frame(location: Location) -> LocalFrame {
    EARTH.local_frame(location.at(Meters(0.0)))
}

/// Returns the coordinates in `frame` of `location` on the ellipsoid, in metres.
pub(super) fn to_local_point(frame: &LocalFrame, location: Location) -> DVec3 {
    frame.to_local(to_cartesian(location)).0
}

fn to_cartesian(location: Location) -> Point {
    EARTH.to_cartesian(location.at(Meters(0.0)))
}
