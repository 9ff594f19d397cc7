//! Creates a [`View`] from the camera matrices of a host application.

use glam::{DMat3, DMat4, DVec2, DVec3};

use crate::{Point, View};

/// The maximum relative difference between the two focal lengths, and the maximum skew. It admits
/// `f32` rounding, and displaces the edge of a 3840-pixel image by less than 0.2 pixels.
const INTRINSICS_TOLERANCE: f64 = 1e-4;

/// The error returned when camera matrices cannot be represented as a [`View`].
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum ViewMatrixError {
    /// The width or the height of the image is 0.
    #[error("image size must be at least 1x1; found {}x{}", .0[0], .0[1])]
    EmptyImage([u32; 2]),
    /// The product of the matrices has a NaN or infinite element.
    #[error("the view and projection matrices must have finite elements")]
    NotFinite,
    /// The projection is orthographic, or a matrix is singular.
    #[error("the matrices have no eye point; expected a non-singular perspective projection")]
    NotPerspective,
    /// The aspect ratio of the projection differs from that of the image.
    #[error("the projection has aspect ratio {projection:.4}, but the image has {image:.4}")]
    AspectRatioMismatch {
        /// The width divided by the height, according to the projection matrix.
        projection: f64,
        /// The width divided by the height, according to the image size.
        image: f64,
    },
    /// The image axes are not perpendicular.
    #[error("the matrices shear the image; expected perpendicular image axes")]
    Sheared,
    /// The image is a reflection of the world.
    #[error(
        "the matrices mirror the image; if clip-space y points down, negate row 1 of the projection"
    )]
    Mirrored,
}

impl View {
    /// Creates a view from a host's `view` (world to camera) and perspective `projection` (camera to
    /// clip) matrices, for an image of `size` pixels.
    ///
    /// Clip-space `x` points right and `y` up, as in OpenGL, WebGPU, Direct3D and Metal. The depth
    /// row is ignored, so any depth range works, reversed or infinite. The camera space may be left-
    /// or right-handed, and the frustum may be off-centre. Compute `view` in `f64`: at the radius of
    /// the Earth, `f32` rounds the eye position by up to half a metre.
    ///
    /// # Errors
    ///
    /// Returns an error if `size` is empty, an element is not finite, `projection` is not a
    /// perspective projection with the aspect ratio of `size`, or the image is sheared or mirrored.
    pub fn from_matrices(
        view: DMat4,
        projection: DMat4,
        size: [u32; 2],
    ) -> Result<Self, ViewMatrixError> {
        if size.contains(&0) {
            return Err(ViewMatrixError::EmptyImage(size));
        }
        let clip_from_world = projection * view;
        if !clip_from_world.is_finite() {
            return Err(ViewMatrixError::NotFinite);
        }

        // The eye is the point at which clip-space x, y and w are all 0.
        let [x, y, w] = [0, 1, 3].map(|index| clip_from_world.row(index));
        let rows = DMat3::from_cols(x.truncate(), y.truncate(), w.truncate()).transpose();
        let eye = rows.try_inverse().map(|inverse| inverse * -DVec3::new(x.w, y.w, w.w));
        let eye = eye.filter(|eye| eye.is_finite()).ok_or(ViewMatrixError::NotPerspective)?;

        // Each pixel row is `focal_length * axis + principal_point * forward`.
        let half_size = DVec2::from(size.map(f64::from)) / 2.0;
        let (forward, depth_scale) = w.truncate().normalize_and_length();
        let pixel_rows = [(w + x) * half_size.x, (w - y) * half_size.y];
        let pixel_rows = pixel_rows.map(|row| row.truncate() / depth_scale);
        let principal_point = pixel_rows.map(|row| row.dot(forward));
        let [(right, focal_x), (down, focal_y)] =
            pixel_rows.map(|row| row.reject_from_normalized(forward).normalize_and_length());

        if right.dot(down).abs() > INTRINSICS_TOLERANCE {
            return Err(ViewMatrixError::Sheared);
        }
        if right.cross(down).dot(forward) < 0.0 {
            return Err(ViewMatrixError::Mirrored);
        }
        if (focal_x / focal_y - 1.0).abs() > INTRINSICS_TOLERANCE {
            let image = half_size.x / half_size.y;
            let projection = image * focal_y / focal_x;
            return Err(ViewMatrixError::AspectRatioMismatch { projection, image });
        }
        Ok(Self::from_intrinsics(Point(eye), right, forward, focal_y, principal_point.into(), size))
    }
}
