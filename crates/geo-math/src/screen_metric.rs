use glam::{DMat2, DVec2};

use crate::{Point, Position, Vector, View, World};

/// A point on the terrain, with the surface tangents for one metre east and one metre north.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct SurfacePoint {
    /// The point, in world coordinates.
    pub point: Point,
    /// The displacement per metre east. Its length exceeds 1 on a slope.
    pub east: Vector,
    /// The displacement per metre north. Its length exceeds 1 on a slope.
    pub north: Vector,
}

impl SurfacePoint {
    /// Creates the surface point at `position`, where `slope` is the height gradient per metre east
    /// and north.
    pub fn new(world: &World, position: Position, slope: DVec2) -> Self {
        let frame = world.tangent_frame(position);
        Self {
            point: frame.origin,
            east: frame.east + frame.up * slope.x,
            north: frame.north + frame.up * slope.y,
        }
    }
}

/// The ground-to-screen metric at one point: a symmetric matrix from metres east and north to
/// pixels. It is the Jacobian without its rotation, which changes no length.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stretch(pub DMat2);

impl Stretch {
    /// The maximum factor by which a stroke is widened to compensate for foreshortening.
    pub const MAX_ANISOTROPY: f64 = 6.0;

    /// Returns the metric at `surface`. A point more than `margin` pixels outside the image is
    /// clamped to that margin, at the same distance, so that the result is always finite.
    #[inline]
    pub fn from_surface(surface: &SurfacePoint, view: &View, margin: f64) -> Self {
        Self::from_jacobian(Self::jacobian(surface, view, margin))
    }

    /// Returns the Jacobian from metres east and north at `surface` to pixels right and down. A
    /// point more than `margin` pixels outside the image is clamped to that margin.
    #[inline]
    pub fn jacobian(surface: &SurfacePoint, view: &View, margin: f64) -> DMat2 {
        let camera_point = view.to_camera(surface.point - view.eye());
        let max_slope =
            (DVec2::from(view.size().map(f64::from)) / 2.0 + margin) / view.focal_length();
        let slope_from_axis =
            (camera_point.truncate() / camera_point.z.max(View::NEAR)).clamp(-max_slope, max_slope);
        let scale = view.focal_length()
            * ((1.0 + slope_from_axis.length_squared()) / camera_point.length_squared().max(1e-12))
                .sqrt();
        let [east, north] = [surface.east, surface.north].map(|tangent| {
            let tangent = view.to_camera(tangent);
            (tangent.truncate() - slope_from_axis * tangent.z) * scale
        });
        DMat2::from_cols(east, north)
    }

    /// Returns the symmetric matrix that scales lengths as `jacobian` does.
    #[inline]
    pub fn from_jacobian(jacobian: DMat2) -> Self {
        let (gram, area) = (jacobian.transpose() * jacobian, jacobian.determinant().abs());
        let trace = (gram.x_axis.x + gram.y_axis.y + 2.0 * area).sqrt().max(f64::MIN_POSITIVE);
        Self((gram + DMat2::IDENTITY * area) * trace.recip())
    }

    /// Returns the singular values: the maximum and the minimum pixels per metre over all
    /// directions.
    #[inline]
    pub fn singular_values(self) -> (f64, f64) {
        let DMat2 { x_axis, y_axis } = self.0;
        let mean = (x_axis.x + y_axis.y) / 2.0;
        let spread = DVec2::new(x_axis.x - mean, x_axis.y).length();
        (mean + spread, (mean - spread).max(0.0))
    }

    /// Returns the metric with its minimum scale raised to at least the maximum scale divided by
    /// `max_anisotropy`.
    #[inline]
    pub fn clamp_anisotropy(self, max_anisotropy: f64) -> Self {
        let (max_scale, min_scale) = self.singular_values();
        let deficit = max_scale / max_anisotropy - min_scale;
        if deficit <= 0.0 {
            return self;
        }
        Self(self.0 + (DMat2::IDENTITY * max_scale - self.0) * (deficit / (max_scale - min_scale)))
    }

    /// Returns the maximum relative error, under this metric, of a width that was computed for
    /// `previous`.
    #[inline]
    pub fn relative_error_from(self, previous: Self) -> f64 {
        // The change is the sum of a rotation and a reflection, whose magnitudes give its singular
        // values.
        let [a, b, c, d] = (self.0 * previous.0.inverse()).to_cols_array();
        let [rotation, reflection] =
            [DVec2::new(a + d, b - c), DVec2::new(a - d, b + c)].map(|part| part.length() / 2.0);
        (rotation + reflection - 1.0).max(1.0 - (rotation - reflection).abs())
    }
}
