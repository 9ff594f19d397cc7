//! The positions and symbols of a shape's edit handles.

use std::sync::LazyLock;

use geo_math::glam::DVec2;
use geo_math::{Angle, Color, Ground, Image, Location, Meters, Rect, Sphere, View};
use path_interp::{Geodesy, PathType};
use shape_tess::{ShapeType, ShapeView};

use super::transform::{EditHandle, compute_pivot, list_corners, to_local_frame, to_local_point};
use super::vertices::has_closing_vertex;
use crate::globe::Globe;
use crate::placemarks::Placemark;
use crate::view_state::WorldCopies;

/// With more visible vertices than this, vertex handles are hidden, as they would cover the shape.
const MAX_VERTEX_HANDLES: usize = 300;
/// On a shape smaller than this many logical pixels, vertex handles are hidden, so that its body
/// can be dragged.
const MIN_SHAPE_SIZE: f64 = 40.0;
/// An edge needs this length in logical pixels to have a midpoint handle.
const MIN_EDGE_LENGTH: f64 = 36.0;
/// The distance from a shape to its rotate and scale handles, in logical pixels.
const HANDLE_OFFSET: f64 = 28.0;
const ICON_FOREGROUND: Color = Color::rgb(24, 28, 36);

/// The edit handles of one shape in one view.
#[derive(Default)]
pub(super) struct HandleSet {
    pub(super) handles: Vec<(EditHandle, Location)>,
    /// Whether the vertex and edge handles were omitted because they would cover the shape.
    pub(super) are_vertices_hidden: bool,
}

impl HandleSet {
    pub(super) fn from_shape(shape: &ShapeView<'_>, globe: &Globe, view: &View) -> Self {
        let (pivot, mut set) = (compute_pivot(shape), Self::default());
        let offset = HANDLE_OFFSET * globe.meters_per_pixel(view);
        let mut add_handle = |handle, azimuth: Angle, distance: f64| {
            let location =
                Geodesy::wgs84().destination(PathType::Geodesic, pivot, azimuth, Meters(distance));
            set.handles.extend(location.map(|location| (handle, location)));
        };
        let right_angle = Angle::from_degrees(90.0);
        match shape.shape_type {
            ShapeType::Circle { radius, .. } => {
                add_handle(EditHandle::Width, right_angle, radius.0)
            }
            ShapeType::Square { half_size, heading, .. } => {
                add_handle(EditHandle::Width, heading + right_angle, half_size.0);
                add_handle(EditHandle::Rotate, heading, half_size.0 + offset);
            }
            ShapeType::Ellipse { major_radius: length, minor_radius: width, heading, .. }
            | ShapeType::Quad { half_height: length, half_width: width, heading, .. } => {
                add_handle(EditHandle::Length, heading, length.0);
                add_handle(EditHandle::Width, heading + right_angle, width.0);
                add_handle(EditHandle::Rotate, heading, length.0 + offset);
            }
            ShapeType::Sector(sector) => {
                let corners = list_corners(sector).map(|it| Location::clamped(it.x, it.y));
                set.handles.extend((0..4).map(EditHandle::Corner).zip(corners));
            }
            _ => {
                let frame = to_local_frame(pivot);
                let locations =
                    shape.coordinates.iter().map(|&[lon, lat]| Location::clamped(lon, lat));
                let bounds =
                    Rect::from_points(locations.map(|it| to_local_point(&frame, it).truncate()));
                let corner =
                    DVec2::new(bounds.max.x, bounds.min.y) + DVec2::new(0.6, -0.6) * offset;
                let top = DVec2::new(0.0, bounds.max.y + offset);
                for (handle, point) in [(EditHandle::Rotate, top), (EditHandle::Scale, corner)] {
                    if shape.coordinates.len() > 1 {
                        add_handle(
                            handle,
                            Angle::from_radians(point.x.atan2(point.y)),
                            point.length(),
                        );
                    }
                }
                set.add_vertex_handles(shape, globe, view);
            }
        }
        set
    }

    /// Adds a handle for each visible vertex, and for the midpoint of each long enough edge.
    fn add_vertex_handles(&mut self, shape: &ShapeView<'_>, globe: &Globe, view: &View) {
        let (world, views) = (globe.world(), WorldCopies::new(globe.world(), view).views);
        let frusta = Vec::from_iter(views.iter().map(View::frustum));
        let get_location = |index: usize| {
            let [lon, lat] = shape.coordinates[index];
            Location::clamped(lon, lat)
        };
        let to_terrain_point = |location: Location| {
            world.to_cartesian(location.at(globe.terrain().height_at(location)))
        };
        let is_visible = |location: Location| {
            // Sampling the terrain is slow, so first test a sphere that contains every height.
            let sphere =
                Sphere { center: world.to_cartesian(location.at(Meters(0.0))), radius: 2e4 };
            frusta.iter().any(|frustum| {
                frustum.may_intersect_sphere(sphere) && frustum.contains(to_terrain_point(location))
            })
        };
        let (mut vertices, mut edges) = (Vec::new(), Vec::new());
        for ring in shape.ring_ranges() {
            let open_ring = ring.start..ring.end - usize::from(has_closing_vertex(shape, &ring));
            for index in open_ring.clone() {
                let location = get_location(index);
                let is_vertex_visible = is_visible(location);
                vertices.extend(is_vertex_visible.then_some((EditHandle::Vertex(index), location)));
                if vertices.len() > MAX_VERTEX_HANDLES {
                    self.are_vertices_hidden = true;
                    return;
                }
                let next_index = match shape.shape_type {
                    ShapeType::Points => continue,
                    _ if index + 1 < open_ring.end => index + 1,
                    ShapeType::Polygons => open_ring.start,
                    _ => continue,
                };
                if is_vertex_visible || open_ring.len() <= MAX_VERTEX_HANDLES {
                    edges.push((index, [location, get_location(next_index)]));
                }
            }
        }
        let project = |location| view.project(to_terrain_point(location));
        let screen_bounds =
            Rect::from_points(vertices.iter().filter_map(|&(_, location)| project(location)));
        let is_fully_visible = vertices.len() + shape.ring_count() >= shape.coordinates.len();
        if is_fully_visible
            && vertices.len() > 2
            && screen_bounds.size().max_element() < MIN_SHAPE_SIZE * view.pixel_ratio()
        {
            self.are_vertices_hidden = true;
            return;
        }
        let min_length = MIN_EDGE_LENGTH * view.pixel_ratio();
        for (index, endpoints) in edges {
            let [start, end] = endpoints.map(project);
            if start.zip(end).is_none_or(|(start, end)| start.distance(end) > min_length) {
                let midpoint = compute_midpoint(shape.path, endpoints);
                self.handles.extend(midpoint.map(|location| (EditHandle::Edge(index), location)));
            }
        }
        self.handles.append(&mut vertices);
    }
}

fn compute_midpoint(path: PathType, [start, end]: [Location; 2]) -> Option<Location> {
    let geodesy = Geodesy::wgs84();
    let (azimuth, distance) =
        (geodesy.azimuth(path, start, end), geodesy.distance(path, start, end));
    geodesy.destination(path, start, azimuth, distance * 0.5)
}

pub(super) fn build_handle_placemark(handle: EditHandle, location: Location) -> Placemark {
    static SQUARE_ICON: LazyLock<Image> =
        LazyLock::new(|| render_icon(|point| point.abs().max_element(), |_| false));
    static ROTATE_ICON: LazyLock<Image> = LazyLock::new(|| {
        render_icon(DVec2::length, |point| {
            let is_arc = (point.length() - 0.44).abs() < 0.09 && !(point.x > 0.0 && point.y < 0.0);
            let is_arrowhead = point.x > -0.04 && (point.y + 0.44).abs() < 0.3 - point.x * 0.9;
            is_arc || is_arrowhead
        })
    });
    let placemark = Placemark::at(location);
    match handle {
        EditHandle::Rotate => placemark.with_icon(ROTATE_ICON.clone(), 19.0),
        EditHandle::Edge(_) => placemark.with_disc(Color::WHITE.faded(0.7), 7.0),
        EditHandle::Vertex(_) => placemark.with_disc(Color::WHITE, 11.0),
        _ => placemark.with_icon(SQUARE_ICON.clone(), 11.0),
    }
}

/// Renders a white icon with a dark outline and foreground. Both callbacks take coordinates from
/// -1 to 1, and the icon covers the points where `norm` is less than 1.
fn render_icon(norm: impl Fn(DVec2) -> f64, is_foreground: impl Fn(DVec2) -> bool) -> Image {
    Image::from_fn(96, 96, |x, y| {
        let point = (DVec2::new(x.into(), y.into()) + 0.5) / 48.0 - 1.0;
        match (norm(point), is_foreground(point)) {
            (1.0.., _) => Color::TRANSPARENT,
            (0.85.., _) | (_, true) => ICON_FOREGROUND,
            _ => Color::WHITE,
        }
    })
}
