//! Maps a tile's texels to the ground and to the screen.

use draw_list::Region;
use geo_math::glam::{DMat2, DVec2, DVec3, Mat2};
use geo_math::{
    Angle, Ellipsoid, Location, Meters, Rect, Stretch, SurfacePoint, Vector, View, World,
    wrap_longitude,
};
use smallvec::SmallVec;
use tile_cache::{GUTTER, TileMetrics};

use crate::generate_revision;
use crate::surface::PatchContext;

/// Pixels beyond the image's edge in which the screen metric is exact. It is a whole tile, so that
/// panning a tile into view does not change its metric.
pub(crate) const VIEW_MARGIN: f64 = 256.0;

/// The transforms of one tile, fixed when the tile is created.
pub(crate) struct TileTransform {
    /// Differs between any two transforms.
    pub(crate) revision: u64,
    /// Width and height in texels.
    pub(crate) size: [u32; 2],
    /// The patch's bounds, plus a gutter on every side that is not a pole.
    pub(crate) area: Rect,
    pub(crate) degrees_per_texel: DVec2,
    pub(crate) ellipsoid: Ellipsoid,
    pub(crate) pixel_ratio: f64,
    /// An upper bound on the degrees that one pixel of a style spans.
    pub(crate) degrees_per_pixel: DVec2,
    /// An upper bound on the degrees that one metre spans.
    pub(crate) degrees_per_meter: DVec2,
    /// 1 if the tile touches the north pole, and -1 if it touches the south pole.
    pub(crate) pole_sign: Option<f64>,
    /// Whether the surface around that pole is a plane. A flat map may pinch it.
    pub(crate) is_pole_planar: bool,
    /// Metres per pixel for dashes and patterns.
    pub(crate) pattern_scale: f64,
    is_flat_map: bool,
    patch_rect: Rect,
    cell_count: usize,
    /// The Jacobian from texels to a style's pixels at each grid node, north row first.
    jacobians: Vec<Mat2>,
}

impl TileTransform {
    pub(crate) fn new(context: &PatchContext<'_>, pattern_scale: f64) -> Self {
        let (id, size) = (context.patch.id, context.patch.metrics.texels);
        let (world, view, patch_rect) =
            (context.surface.world(), context.find_nearest_view(), id.rect());
        let texel_count = DVec2::from(size.map(f64::from));
        let gutter = patch_rect.size() / (texel_count - f64::from(2 * GUTTER)) * f64::from(GUTTER);
        let area =
            patch_rect.expanded(gutter).intersection(Rect::new(f64::MIN, -90.0, f64::MAX, 90.0));
        let (degrees_per_texel, ellipsoid) = (area.size() / texel_count, world.ellipsoid());
        let get_meters_per_degree = |latitude: f64| {
            let latitude =
                latitude.clamp(-World::MAX_TANGENT_LATITUDE, World::MAX_TANGENT_LATITUDE);
            ellipsoid.meters_per_degree(Angle::from_degrees(latitude))
        };

        let cell_count = context.grid_cell_count();
        let mut jacobians = Vec::with_capacity((cell_count + 1).pow(2));
        let mut max_texels_per_pixel = DVec2::ZERO;
        for row in 0..=cell_count {
            let latitude = context.locate_node(0, row, cell_count).y;
            let meters_per_texel = match id.pole_sign() {
                Some(_) => ellipsoid
                    .meters_per_degree(Angle::from_degrees(latitude))
                    .max(DVec2::splat(1e-9)),
                None => get_meters_per_degree(latitude),
            } * degrees_per_texel;
            for column in 0..=cell_count {
                let point = context.sample_surface(context.locate_node(column, row, cell_count));
                let jacobian = compute_pixels_per_meter(world, &point, view)
                    * DMat2::from_diagonal(meters_per_texel * DVec2::new(1.0, -1.0));
                let inverse = jacobian.inverse();
                max_texels_per_pixel = max_texels_per_pixel
                    .max(DVec2::new(inverse.row(0).length(), inverse.row(1).length()));
                jacobians.push(jacobian.as_mat2());
            }
        }
        let is_pole_planar = !world.is_flat()
            || id.pole_sign().is_some_and(|sign| {
                let pole = Location::clamped(patch_rect.center().x, sign * 90.0);
                let frame = world.tangent_frame(pole.at(Meters(0.0)));
                frame.east.dot(frame.north).abs() < 0.01
                    && frame.east.length() < 2.0 * frame.north.length()
            });
        Self {
            revision: generate_revision(),
            size,
            area,
            degrees_per_texel,
            ellipsoid,
            pixel_ratio: view.pixel_ratio(),
            // The factor covers strokes that grow into the tile before it is redrawn.
            degrees_per_pixel: max_texels_per_pixel * degrees_per_texel * 1.2,
            degrees_per_meter: get_meters_per_degree(area.min.y.abs().max(area.max.y.abs()))
                .recip()
                * 1.2,
            pole_sign: id.pole_sign(),
            is_pole_planar,
            pattern_scale,
            is_flat_map: world.is_flat(),
            patch_rect,
            cell_count,
            jacobians,
        }
    }

    pub(crate) fn heap_bytes(&self) -> usize {
        size_of_val(&self.jacobians[..])
    }

    /// Returns `true` if the tile is at most the fraction `max_blur` too small for `metrics`, and
    /// not much too large.
    pub(crate) fn has_usable_size(&self, metrics: &TileMetrics, max_blur: f64) -> bool {
        (0..2).all(|axis| {
            metrics.pixels[axis] <= f64::from(self.size[axis] - 2 * GUTTER) * (1.0 + max_blur)
                && self.size[axis] <= metrics.texels[axis] + 32
        })
    }

    /// Converts longitude and latitude to texels east and south of the tile's north-west corner.
    #[inline]
    pub(crate) fn to_texels(&self, degrees: DVec2) -> DVec2 {
        DVec2::new(degrees.x - self.area.min.x, self.area.max.y - degrees.y)
            / self.degrees_per_texel
    }

    #[inline]
    pub(crate) fn to_degrees(&self, texels: DVec2) -> DVec2 {
        let offset = texels * self.degrees_per_texel;
        DVec2::new(self.area.min.x + offset.x, self.area.max.y - offset.y)
    }

    /// Returns the texels that shapes within `rect` may touch.
    pub(crate) fn to_region(&self, rect: Rect) -> Region {
        let size = DVec2::from(self.size.map(f64::from));
        let texels = Rect::from_points([rect.min, rect.max].map(|degrees| self.to_texels(degrees)));
        // Simplification moves an edge by part of a texel, and a sub-pixel shape is drawn larger.
        let start = (texels.min - 2.0).floor().clamp(DVec2::ZERO, size - 1.0);
        let end = (texels.max + 2.0).ceil().clamp(start + 1.0, size);
        Region {
            origin: start.to_array().map(|texel| texel as u32),
            size: (end - start).to_array().map(|side| side as u32),
        }
    }

    /// Returns the bounds of the shapes that may touch `region`.
    pub(crate) fn to_rect(&self, region: Region) -> Rect {
        let [origin, size] =
            [region.origin, region.size].map(|pair| DVec2::from(pair.map(f64::from)));
        Rect::from_points([origin - 2.0, origin + size + 2.0].map(|texels| self.to_degrees(texels)))
    }

    /// Returns the Jacobian from texels to a style's pixels at `texels`.
    #[inline]
    pub(crate) fn get_pixel_jacobian(&self, texels: DVec2) -> DMat2 {
        let (degrees, rect) = (self.to_degrees(texels), self.patch_rect);
        let fraction = DVec2::new(degrees.x - rect.min.x, rect.max.y - degrees.y) / rect.size();
        let position = fraction.clamp(DVec2::ZERO, DVec2::ONE) * self.cell_count as f64;
        let column = (position.x as usize).min(self.cell_count - 1);
        let row = (position.y as usize).min(self.cell_count - 1);
        let (u, v) = ((position.x - column as f64) as f32, (position.y - row as f64) as f32);
        let interpolate_row = |row: usize| {
            let index = row * (self.cell_count + 1) + column;
            self.jacobians[index] * (1.0 - u) + self.jacobians[index + 1] * u
        };
        (interpolate_row(row) * (1.0 - v) + interpolate_row(row + 1) * v).as_dmat2()
    }

    /// Returns the Jacobian from texels to metres at `texels`.
    pub(crate) fn get_meter_jacobian(&self, texels: DVec2) -> DMat2 {
        let max_latitude = 90.0 - self.degrees_per_texel.y;
        let latitude =
            Angle::from_degrees(self.to_degrees(texels).y.clamp(-max_latitude, max_latitude));
        DMat2::from_diagonal(self.ellipsoid.meters_per_degree(latitude) * self.degrees_per_texel)
    }

    /// Returns the size in a style's pixels of a shape that spans `size` degrees about `center`, in
    /// its most foreshortened direction.
    pub(crate) fn measure_size_in_pixels(&self, center: DVec2, size: DVec2) -> f64 {
        let tile_longitude = self.area.center().x;
        let position = self
            .to_texels(center.with_x(tile_longitude + wrap_longitude(center.x - tile_longitude)));
        let position = position.clamp(DVec2::ONE, DVec2::from(self.size.map(f64::from)) - 1.0);
        let (to_pixels, texels) =
            (self.get_pixel_jacobian(position), size / self.degrees_per_texel);
        if self.is_flat_map {
            return (to_pixels.x_axis.length() * texels.x)
                .max(to_pixels.y_axis.length() * texels.y);
        }
        let to_meters = self.get_meter_jacobian(position);
        Stretch::from_jacobian(to_pixels * to_meters.inverse()).singular_values().1
            * (to_meters * texels).max_element()
    }
}

/// Splits `rect` at the antimeridian. Returns each part within the world's bounds, with the
/// longitude offset that moves it back into `rect`.
pub(crate) fn split_at_antimeridian(rect: Rect) -> SmallVec<(Rect, f64), 3> {
    let clip =
        |offset: f64| (rect.translated(DVec2::new(-offset, 0.0)).intersection(Rect::WORLD), offset);
    [0.0, -360.0, 360.0].into_iter().map(clip).filter(|(part, _)| !part.is_empty()).collect()
}

/// Returns the matrix from metres east and north at `point` to a style's pixels.
#[inline]
pub(crate) fn compute_pixels_per_meter(world: &World, point: &SurfacePoint, view: &View) -> DMat2 {
    let compute_metric = |point| {
        Stretch::from_surface(point, view, VIEW_MARGIN).clamp_anisotropy(Stretch::MAX_ANISOTROPY).0
            * view.pixel_ratio().recip()
    };
    match world {
        World::Globe(_) => compute_metric(point),
        // The projection's distortion is not foreshortening, so it is compensated without a limit.
        World::Flat(_) => {
            let on_map = SurfacePoint { east: Vector(DVec3::X), north: Vector(DVec3::Y), ..*point };
            compute_metric(&on_map)
                * DMat2::from_cols(point.east.truncate(), point.north.truncate())
        }
    }
}
