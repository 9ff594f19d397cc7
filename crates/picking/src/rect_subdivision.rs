//! Subdivides a pixel rectangle into cells within which the terrain is approximately planar.

use geo_math::glam::{DMat2, DVec2};
use geo_math::{Location, Meters, Rect, Stretch};

use crate::context::Viewing;
use crate::planar::segment_intersects_rect;
use crate::region::{PickRegion, compute_pixels_per_degree};
use crate::tangent_plane::{TangentPlane, split_edge};

/// The maximum side of a cell in pixels, so that terrain features between its corners are not
/// missed.
const MAX_CELL_SIZE: f64 = 16.0;
/// The maximum deviation of the terrain from a plane within a cell, in pixels.
const MAX_PLANAR_ERROR: f64 = 0.5;

/// A pixel rectangle that covers continuous, approximately planar terrain.
pub(crate) struct Cell {
    center: Location,
    plane: TangentPlane,
    half_size: DVec2,
    to_meters: DMat2,
    to_pixels: DMat2,
    pixels_per_degree: DVec2,
}

pub(crate) enum Subregion<'a> {
    Cell(&'a Cell),
    /// The centre of a pixel at a depth discontinuity, such as a ridge or the horizon.
    Pixel(DVec2),
}

/// Calls `visit` with subregions that cover the visible terrain in `rect`.
pub(crate) fn subdivide_rect(
    context: Viewing<'_>,
    rect: Rect,
    visit: &mut impl FnMut(Subregion<'_>),
) {
    let size = rect.size();
    if size.max_element() <= 1.0 {
        return visit(Subregion::Pixel(rect.center()));
    }
    if size.max_element() <= MAX_CELL_SIZE {
        let locations = [[0.5, 0.5], [0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]]
            .map(|uv| context.position_at_pixel(rect.lerp(uv.into())).map(|hit| hit.location));
        if locations.iter().all(Option::is_none) {
            return;
        }
        if let Some(cell) = Cell::new(context, locations, size / 2.0) {
            return visit(Subregion::Cell(&cell));
        }
    }
    for half in bisect_rect(rect) {
        subdivide_rect(context, half, visit);
    }
}

/// Splits `rect` in half across its longer side.
pub(crate) fn bisect_rect(rect: Rect) -> [Rect; 2] {
    let size = rect.size();
    let step = size * if size.x > size.y { DVec2::X } else { DVec2::Y } / 2.0;
    [Rect { max: rect.max - step, ..rect }, Rect { min: rect.min + step, ..rect }]
}

impl Cell {
    /// Creates a cell from the terrain `locations` at its centre and its four corners. Returns
    /// `None` if the terrain is not planar or not continuous.
    fn new(
        context: Viewing<'_>,
        locations: [Option<Location>; 5],
        half_size: DVec2,
    ) -> Option<Self> {
        let center = locations[0]?;
        let plane = TangentPlane::new(context.world.ellipsoid(), center);
        let corner = |index: usize| Some(plane.to_local(locations[index]?));
        let [a, b, c, d] = [corner(1)?, corner(2)?, corner(3)?, corner(4)?];
        let to_meters = DMat2::from_cols(
            (b + c - a - d) / (4.0 * half_size.x),
            (c + d - a - b) / (4.0 * half_size.y),
        );
        let to_pixels = to_meters.try_inverse()?;
        let max_error = 2.0 * MAX_PLANAR_ERROR.min(half_size.min_element() / 8.0);
        let is_planar = [a + c, b + d].iter().all(|&sum| (to_pixels * sum).length() <= max_error);
        // Terrain at a grazing angle may consist of several ridges with occluded valleys between
        // them.
        let (max_scale, min_scale) = Stretch::from_jacobian(to_pixels).singular_values();
        let is_well_conditioned =
            context.world.is_flat() || max_scale <= min_scale * Stretch::MAX_ANISOTROPY;
        let pixels_per_degree =
            compute_pixels_per_degree(&plane, to_pixels, context.world.is_flat());
        (is_planar && is_well_conditioned).then_some(Self {
            center,
            plane,
            half_size,
            to_meters,
            to_pixels,
            pixels_per_degree,
        })
    }
}

impl PickRegion for Cell {
    fn center(&self) -> Location {
        self.center
    }

    fn tangent_plane(&self) -> &TangentPlane {
        &self.plane
    }

    fn has_area(&self) -> bool {
        true
    }

    fn min_meters_per_pixel(&self) -> f64 {
        self.to_meters.x_axis.length().min(self.to_meters.y_axis.length())
    }

    fn pixels_per_degree(&self) -> DVec2 {
        self.pixels_per_degree
    }

    fn ground_radius(&self, pixels: f64) -> Meters {
        let corner = self.half_size + pixels;
        let lengths =
            [corner, corner.with_x(-corner.x)].map(|offset| (self.to_meters * offset).length());
        Meters(lengths[0].max(lengths[1]))
    }

    fn intersects_edge(&self, edge: [DVec2; 2], pixels: f64, meters: Meters) -> bool {
        let pixels_per_meter =
            DVec2::new(self.to_pixels.row(0).length(), self.to_pixels.row(1).length());
        let half_size = self.half_size + pixels + pixels_per_meter * meters.0;
        split_edge(edge).any(|ends| {
            let segment = ends.map(|end| self.to_pixels * self.plane.to_local(end));
            segment_intersects_rect(segment, Rect { min: -half_size, max: half_size })
        })
    }

    fn stroke_transform(&self, _: DVec2, _: f64) -> DMat2 {
        self.to_pixels
    }

    fn intersects_segment(&self, segment: [DVec2; 2]) -> bool {
        segment_intersects_rect(segment, Rect { min: -self.half_size, max: self.half_size })
    }
}
