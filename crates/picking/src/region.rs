//! The interface between a region of the screen and the hit tests of shapes.

use geo_math::glam::{DMat2, DVec2};
use geo_math::{Location, Meters, Stretch};
use shape_tess::Width;

use crate::tangent_plane::TangentPlane;

/// A small region of the screen, and its mapping to the terrain. Pixels are physical pixels, and
/// pixel offsets are relative to the centre of the region.
pub(crate) trait PickRegion {
    /// Returns the terrain location at the centre.
    fn center(&self) -> Location;

    /// Returns the plane that is tangent to the ellipsoid at the centre.
    fn tangent_plane(&self) -> &TangentPlane;

    /// Returns `true` if the region is larger than a point, and so can intersect a fill that does
    /// not contain its centre.
    fn has_area(&self) -> bool;

    /// Returns the minimum ground size of a pixel in metres, over all directions.
    fn min_meters_per_pixel(&self) -> f64;

    /// Returns the pixels per degree of longitude and of latitude, from [`compute_pixels_per_degree`].
    fn pixels_per_degree(&self) -> DVec2;

    /// Returns an upper bound on the ground radius of the region, enlarged by `pixels`.
    fn ground_radius(&self, pixels: f64) -> Meters;

    /// Returns `true` if the region intersects `edge`, which is linear in degrees, buffered by
    /// `pixels` plus `meters`.
    fn intersects_edge(&self, edge: [DVec2; 2], pixels: f64, meters: Meters) -> bool;

    /// Returns the transform from the tangent plane to pixel offsets, for a stroke that extends
    /// `pixels` from its centre line, and whose centre line is nearest at `anchor` in that plane.
    fn stroke_transform(&self, anchor: DVec2, pixels: f64) -> DMat2;

    /// Returns the pixel offset of a vertex of a stroke, given its
    /// [`stroke_transform`](Self::stroke_transform), or `None` if it is not on the map.
    fn project_vertex(&self, location: Location, transform: DMat2, _: Width) -> Option<DVec2> {
        Some(transform * self.tangent_plane().to_local(location))
    }

    /// Returns `true` if the region intersects `segment`, which is in pixel offsets.
    fn intersects_segment(&self, segment: [DVec2; 2]) -> bool;
}

/// Returns the pixels per degree of longitude and of latitude at the origin of `plane`, as draping
/// measures the screen size of a shape. On a globe both use the most foreshortened direction.
///
/// `to_pixels` maps metres east and north to pixels.
pub(crate) fn compute_pixels_per_degree(
    plane: &TangentPlane,
    to_pixels: DMat2,
    is_flat: bool,
) -> DVec2 {
    let pixels_per_meter = if is_flat {
        DVec2::new(to_pixels.x_axis.length(), to_pixels.y_axis.length())
    } else {
        let (max_scale, min_scale) = Stretch::from_jacobian(to_pixels).singular_values();
        DVec2::splat(min_scale.max(max_scale / Stretch::MAX_ANISOTROPY))
    };
    pixels_per_meter * plane.meters_per_degree()
}
