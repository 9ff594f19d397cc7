//! The mapping from longitude and latitude to the pixels of a raster.

use std::f64::consts::PI;

use geo_math::glam::{DAffine2, DMat2, DVec2};
use geo_math::{Rect, ReferenceSystem, wrap_longitude};

use crate::error::{RasterErrorKind, Result};

/// The latitude at which the Web Mercator world is square.
pub(crate) const MERCATOR_LIMIT: f64 = 85.051_128_779_806_59;

/// The maximum error, in pixels, of an interpolated position.
const INTERPOLATION_TOLERANCE: f64 = 0.01;

/// The distance in pixels within which two grids coincide. World files round their coordinates.
const GRID_TOLERANCE: f64 = 0.05;

/// The projection and affine transform from degrees to pixels. Pixel `0,0` is the outer corner of
/// the finest level's first cell.
#[derive(Clone)]
pub(crate) struct GeoTransform {
    projection: Projection,
    to_pixel: DAffine2,
    /// The bounds in degrees. East is greater than west, and may exceed 180.
    pub(crate) bounds: Rect,
    /// Whether the raster spans 360 degrees, so that its last column is adjacent to its first.
    pub(crate) wraps: bool,
}

#[derive(Clone)]
enum Projection {
    Degrees,
    /// Map coordinates are the longitude and [`mercator_y`].
    Mercator,
    Other(ReferenceSystem),
}

/// Returns the Mercator northing of `lat`, scaled so that the square world spans -90 to 90, like
/// latitude.
pub(crate) fn mercator_y(lat: f64) -> f64 {
    lat.clamp(-MERCATOR_LIMIT, MERCATOR_LIMIT).to_radians().tan().asinh() * 90.0 / PI
}

pub(crate) fn mercator_lat(y: f64) -> f64 {
    (y * PI / 90.0).sinh().atan().to_degrees()
}

impl GeoTransform {
    /// Creates the transform of a worldwide image of `size` pixels that has data within `bounds`.
    pub(crate) fn for_world(is_mercator: bool, size: DVec2, bounds: Rect) -> Self {
        let scale = DMat2::from_diagonal(size / DVec2::new(360.0, -180.0));
        Self {
            projection: if is_mercator { Projection::Mercator } else { Projection::Degrees },
            to_pixel: DAffine2::from_mat2_translation(scale, size / 2.0),
            bounds,
            wraps: true,
        }
    }

    /// Creates the transform of a grid of `size` nodes that are `step` degrees apart, starting at
    /// `north_west`.
    pub(crate) fn from_nodes(north_west: DVec2, step: DVec2, size: [usize; 2]) -> Result<Self> {
        let step = step * DVec2::new(1.0, -1.0);
        let to_map =
            DAffine2::from_mat2_translation(DMat2::from_diagonal(step), north_west - step / 2.0);
        Self::new(ReferenceSystem::wgs84(), to_map, size)
    }

    /// Creates the transform of an image of `size` pixels. `to_map` maps pixels to the coordinates
    /// of `system`.
    pub(crate) fn new(system: ReferenceSystem, to_map: DAffine2, size: [usize; 2]) -> Result<Self> {
        let to_pixel = to_map.inverse();
        if !(to_map.is_finite() && to_pixel.is_finite()) {
            return Err(RasterErrorKind::malformed("its pixels have no size on the ground"));
        }
        let size = to_vector(size);
        let steps = || (0..=32).map(|step| f64::from(step) / 32.0);
        let lattice = steps().flat_map(|y| steps().map(move |x| DVec2::new(x, y) * size));
        let map_points: Vec<DVec2> = lattice.map(|pixel| to_map.transform_point2(pixel)).collect();
        let is_wgs84 = system.is_wgs84();
        let bounds = if is_wgs84 {
            Rect::from_points(map_points)
        } else {
            let pixels = Rect { min: DVec2::ZERO, max: size };
            compute_projected_bounds(&system, &map_points, |point| {
                pixels.contains(to_pixel.transform_point2(point))
            })
        };
        let tolerance = to_map.matrix2.y_axis.length() + 1.0;
        if bounds.is_empty()
            || !Rect::new(-540.0, -90.0 - tolerance, 540.0, 90.0 + tolerance).contains_rect(bounds)
        {
            return Err(RasterErrorKind::Usage(format!(
                "its coordinates lie off the globe in {system}; name its reference system, as in #crs=EPSG:32633"
            )));
        }
        Ok(Self {
            wraps: (to_pixel.matrix2.x_axis.x * 360.0 - size.x).abs() < 0.1 && is_wgs84,
            projection: if is_wgs84 { Projection::Degrees } else { Projection::Other(system) },
            to_pixel,
            bounds: bounds.intersection(Rect::new(-540.0, -90.0, 540.0, 90.0)),
        })
    }

    /// Returns the transform of a raster of `size` pixels on the same grid, in which the first
    /// pixel of this one is at column and row `origin`.
    ///
    /// # Errors
    ///
    /// If that raster lies off the globe, or `self` is the transform of a Mercator tile set.
    pub(crate) fn extend(&self, origin: [usize; 2], size: [usize; 2]) -> Result<Self> {
        let system = match &self.projection {
            Projection::Degrees => ReferenceSystem::wgs84(),
            Projection::Other(system) => system.clone(),
            Projection::Mercator => {
                return Err(RasterErrorKind::Usage("a tile set cannot be extended".into()));
            }
        };
        let to_map = self.to_pixel.inverse() * DAffine2::from_translation(-to_vector(origin));
        Self::new(system, to_map, size)
    }

    /// Returns the column and row in this raster of the first pixel of `other`, if both have the same
    /// pixel grid once `longitude_offset` degrees are added to `other`.
    pub(crate) fn get_grid_offset(&self, other: &Self, longitude_offset: f64) -> Option<DVec2> {
        // Comparing pixels, not definitions, also matches a code with the equivalent WKT.
        let fractions = [[0.5, 0.5], [0.0, 0.0], [1.0, 0.0], [0.0, 1.0], [1.0, 1.0]];
        let offsets = fractions.map(|fraction| {
            let position = other.bounds.lerp(fraction.into());
            self.project(position + DVec2::X * longitude_offset) - other.project(position)
        });
        let offset = offsets[0].round();
        let is_aligned =
            |other: &DVec2| !other.is_finite() || other.distance(offset) < GRID_TOLERANCE;
        (offset.is_finite() && offsets.iter().all(is_aligned)).then_some(offset)
    }

    /// Returns the length in metres of the linear unit, or `None` if coordinates are degrees.
    pub(crate) fn meters_per_unit(&self) -> Option<f64> {
        let Projection::Other(system) = &self.projection else { return None };
        system.meters_per_unit()
    }

    /// Returns the approximate north-south size of a pixel in metres, at the centre of the bounds.
    pub(crate) fn get_pixel_size(&self) -> f64 {
        const METERS_PER_DEGREE: f64 = 111_200.0;
        METERS_PER_DEGREE / self.compute_density(self.bounds.center()).y
    }

    /// Returns the bounds with a margin for edges that curve outward between the sampled points.
    pub(crate) fn get_padded_bounds(&self) -> Rect {
        let margin_fraction =
            if matches!(self.projection, Projection::Other(_)) { 2e-3 } else { 1e-9 };
        self.bounds.expanded(self.bounds.size() * margin_fraction)
    }

    /// Returns the pixel coordinates of `position`, in degrees. They are not finite outside the
    /// projection's domain.
    pub(crate) fn project(&self, position: DVec2) -> DVec2 {
        let map_point = match &self.projection {
            Projection::Degrees => position,
            Projection::Mercator => DVec2::new(position.x, mercator_y(position.y)),
            Projection::Other(system) => {
                let mut point = system.to_own(position.into()).map_or(DVec2::NAN, DVec2::from);
                if system.is_geographic() {
                    point.x += ((position.x - point.x) / 360.0).round() * 360.0;
                }
                point
            }
        };
        self.to_pixel.transform_point2(map_point)
    }

    /// Returns the pixels per degree of longitude (`x`) and of latitude (`y`) at `position`.
    pub(crate) fn compute_density(&self, position: DVec2) -> DVec2 {
        const STEP: f64 = 1e-4;
        let limit = if matches!(self.projection, Projection::Mercator) { 85.0 } else { 89.99 };
        let position = DVec2::new(position.x, position.y.clamp(-limit, limit));
        let pixel = self.project(position);
        // One of the two steps may cross a discontinuity of the projection.
        let density_along = |axis: DVec2| {
            let [forward, backward] =
                [STEP, -STEP].map(|step| self.project(position + axis * step).distance(pixel));
            forward.min(backward) / STEP
        };
        DVec2::new(density_along(DVec2::X), density_along(DVec2::Y))
    }

    /// Fills `pixels` with the coordinates of positions that start at `first` and are `step`
    /// degrees apart eastward.
    pub(crate) fn project_row(&self, first: DVec2, step: f64, pixels: &mut [DVec2]) {
        let exact = |index: usize| self.project(DVec2::new(first.x + step * index as f64, first.y));
        let last = pixels.len() - 1;
        (pixels[0], pixels[last]) = (exact(0), exact(last));
        self.fill_between(pixels, 0, step, &exact);
    }

    /// Fills `pixels` between its first and last elements. Projection is slow, so positions are
    /// interpolated wherever the row is straight within [`INTERPOLATION_TOLERANCE`].
    fn fill_between(
        &self,
        pixels: &mut [DVec2],
        start: usize,
        step: f64,
        exact: &impl Fn(usize) -> DVec2,
    ) {
        let last = pixels.len() - 1;
        if last < 2 {
            return;
        }
        let (first, stride) = (pixels[0], (pixels[last] - pixels[0]) / last as f64);
        if matches!(self.projection, Projection::Other(_)) {
            let midpoint = last / 2;
            pixels[midpoint] = exact(start + midpoint);
            // An S-shaped row also passes through its chord's midpoint, so the row must be short
            // too.
            let is_straight = pixels[midpoint].distance(first + stride * midpoint as f64)
                < INTERPOLATION_TOLERANCE
                && (last <= 64 || step * (last as f64) < 0.1);
            if !is_straight {
                self.fill_between(&mut pixels[..=midpoint], start, step, exact);
                return self.fill_between(&mut pixels[midpoint..], start + midpoint, step, exact);
            }
        }
        for (index, pixel) in (1..).zip(&mut pixels[1..last]) {
            *pixel = first + stride * f64::from(index);
        }
    }
}

/// Returns the bounds in degrees of `map_points`. `contains` tests whether a map point is inside
/// the raster.
fn compute_projected_bounds(
    system: &ReferenceSystem,
    map_points: &[DVec2],
    contains: impl Fn(DVec2) -> bool,
) -> Rect {
    let positions: Vec<_> =
        map_points.iter().filter_map(|&point| system.to_wgs84(point.into())).collect();
    let Some(&[center_lon, _]) = positions.get(positions.len() / 2) else { return Rect::EMPTY };
    let unwrap_longitude =
        |&[lon, lat]: &[f64; 2]| DVec2::new(center_lon + wrap_longitude(lon - center_lon), lat);
    let mut bounds = Rect::from_points(positions.iter().map(unwrap_longitude));
    let mut spans_all_longitudes = bounds.size().x > 330.0;
    if positions.len() < map_points.len() {
        // The raster extends beyond the projection's domain, whose edge lies between lattice
        // points.
        bounds =
            bounds.expanded(DVec2::splat(15.0)).intersection(Rect::new(-540.0, -90.0, 540.0, 90.0));
    }
    for pole in [-90.0, 90.0] {
        if system.to_own([center_lon, pole]).is_some_and(|point| contains(point.into())) {
            bounds = bounds.union_point(DVec2::new(center_lon, pole));
            spans_all_longitudes = true;
        }
    }
    if spans_all_longitudes { Rect::new(-180.0, bounds.min.y, 180.0, bounds.max.y) } else { bounds }
}

pub(crate) fn to_vector(counts: [usize; 2]) -> DVec2 {
    DVec2::from(counts.map(|count| count as f64))
}
