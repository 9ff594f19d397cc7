//! Strokes near a pole, where texels have no width.
//!
//! They are expanded in the *polar plane*, which touches the pole. Its unit is a texel's height, its
//! origin is the pole, and its `y` axis runs along the tile's central meridian.

use geo_math::Rect;
use geo_math::glam::{DMat2, DVec2};
use shape_tess::{StrokeExtent, StrokeMesh};
use tile_cache::GUTTER;

use crate::batch_builder::clip_convex;
use crate::tile_transform::TileTransform;

/// The width in texels of the wedges in which a mesh is mapped from the polar plane to the tile.
const WEDGE_WIDTH: u32 = 4;

/// The polar plane of one tile.
#[derive(Clone, Copy)]
pub(crate) struct PolarPlane<'a> {
    transform: &'a TileTransform,
    /// 1 at the north pole, and -1 at the south pole.
    sign: f64,
}

impl<'a> PolarPlane<'a> {
    /// Returns `None` unless the tile touches a pole.
    pub(crate) fn new(transform: &'a TileTransform) -> Option<Self> {
        Some(Self { transform, sign: transform.pole_sign? })
    }

    /// Returns the cap around the pole in which strokes of `extent` must be expanded in this plane.
    pub(crate) fn compute_cap(&self, extent: StrokeExtent) -> Rect {
        let transform = self.transform;
        let margin = transform.degrees_per_pixel.y * extent.pixels
            + transform.degrees_per_meter.y * extent.meters.0;
        let radius = (if transform.is_pole_planar { 8.0 * margin } else { 0.0 })
            .max(4.0 * transform.degrees_per_texel.y)
            .min(transform.area.size().y + margin);
        Rect::from_points([
            DVec2::new(-180.0, self.sign * (90.0 - radius)),
            DVec2::new(180.0, self.sign * 90.0),
        ])
    }

    /// Converts longitude and latitude to the polar plane.
    #[inline]
    pub(crate) fn project(&self, degrees: DVec2) -> DVec2 {
        let direction =
            DVec2::from((degrees.x - self.transform.area.center().x).to_radians().sin_cos());
        direction * ((90.0 - self.sign * degrees.y) / self.transform.degrees_per_texel.y)
    }

    /// Returns the texel of the tile that is nearest to `point`, and the Jacobian from the polar
    /// plane to texels there.
    pub(crate) fn find_nearest_texel(&self, point: DVec2) -> (DVec2, DMat2) {
        let [width, height] = self.transform.size.map(f64::from);
        let radians_per_texel = self.transform.degrees_per_texel.x.to_radians();
        let max_angle = (width / 2.0 - f64::from(GUTTER)) * radians_per_texel;
        let angle = point.x.atan2(point.y).clamp(-max_angle, max_angle);
        let radius = point.length().clamp(1.0, height - f64::from(GUTTER));
        let (sin, cos) = angle.sin_cos();
        let transposed = DMat2::from_cols(
            DVec2::new(cos, -sin) / (radius * radians_per_texel),
            DVec2::new(sin, cos) * self.sign,
        );
        (
            DVec2::new(width / 2.0 + angle / radians_per_texel, self.to_row(radius)),
            transposed.transpose(),
        )
    }

    /// Maps `mesh` from the polar plane to texels. It is cut into thin wedges, within which a
    /// straight edge stays straight.
    pub(crate) fn to_texel_mesh(self, mesh: &StrokeMesh) -> StrokeMesh {
        let [width, height] = self.transform.size.map(f64::from);
        let radians_per_texel = self.transform.degrees_per_texel.x.to_radians();
        let to_meridian = |column: u32| {
            DVec2::from(((f64::from(column) - width / 2.0) * radians_per_texel).sin_cos())
        };
        let meridians = Vec::from_iter(
            (0..=self.transform.size[0]).step_by(WEDGE_WIDTH as usize).map(to_meridian),
        );
        let clip_to_wedge = |polygon: &[DVec2], west: DVec2, east: DVec2| {
            clip_convex(&clip_convex(polygon, |point| point.perp_dot(west)), |point| {
                east.perp_dot(point)
            })
        };
        let mut output = StrokeMesh::default();
        for triangle in mesh.triangles() {
            let polygon = clip_to_wedge(&triangle, meridians[0], meridians[meridians.len() - 1]);
            let polygon = clip_convex(&polygon, |point| 2.0 * height - point.y);
            for (wedge_index, sides) in
                (0..).zip(meridians.windows(2)).filter(|_| !polygon.is_empty())
            {
                let west_column = f64::from(wedge_index * WEDGE_WIDTH);
                let mut vertices = Vec::new();
                for point in clip_to_wedge(&polygon, sides[0], sides[1]) {
                    let row = self.to_row(point.length());
                    if point.length() < 1e-6 {
                        // The pole maps to the whole end of the wedge.
                        let columns = [west_column, west_column + f64::from(WEDGE_WIDTH)];
                        vertices.extend(columns.map(|column| DVec2::new(column, row)));
                    } else {
                        vertices.push(DVec2::new(
                            width / 2.0 + point.x.atan2(point.y) / radians_per_texel,
                            row,
                        ));
                    }
                }
                let center = vertices.iter().sum::<DVec2>() / vertices.len() as f64;
                vertices
                    .sort_by(|a, b| (*a - center).to_angle().total_cmp(&(*b - center).to_angle()));
                output.push_convex_polygon(vertices);
            }
        }
        output
    }

    /// Returns the tile's row at `radius` texels from the pole.
    fn to_row(self, radius: f64) -> f64 {
        if self.sign > 0.0 { radius } else { f64::from(self.transform.size[1]) - radius }
    }
}
