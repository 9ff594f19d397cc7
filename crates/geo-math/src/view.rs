use glam::{DMat3, DMat4, DVec2, DVec3, DVec4};

use crate::{Angle, Frustum, Plane, Point, Ray, Rect, Vector};

/// The pose and intrinsics of a perspective camera, and its image size. Pixel coordinates start at
/// the top left corner of the image, so the centre of the first pixel is `(0.5, 0.5)`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct View {
    eye: Point,
    /// The rotation from world space to camera space, whose axes are right, down and forward.
    to_camera: DMat3,
    focal_length: f64,
    /// The principal point, in pixels.
    principal: DVec2,
    size: [u32; 2],
    pixel_ratio: f64,
}

/// The translation and the rotation between two views.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ViewDelta {
    /// The distance between the two eye points, in metres.
    pub meters: f64,
    /// An upper bound on the angle by which any ray has rotated, in radians.
    pub radians: f64,
}

impl ViewDelta {
    /// Returns the translation and the rotation multiplied by `factor`.
    pub fn scaled(self, factor: f64) -> Self {
        Self { meters: self.meters * factor, radians: self.radians * factor }
    }

    /// Returns `true` if neither the translation nor the rotation exceeds that of `limit`.
    pub fn is_within(self, limit: Self) -> bool {
        self.meters <= limit.meters && self.radians <= limit.radians
    }
}

impl View {
    /// The distance of the near plane, in metres. Reversed depth keeps its precision at so small a
    /// value.
    pub const NEAR: f64 = 1e-3;

    /// Creates a view from `eye` along `forward`, with `up` towards the top of the image, a
    /// vertical field of view `fov` and an image of `size` pixels.
    ///
    /// Rays and projections are undefined if the height is 0 or `fov` is not between 0 and 180
    /// degrees.
    pub fn new(eye: Point, forward: Vector, up: Vector, fov: Angle, size: [u32; 2]) -> Self {
        let forward = forward.0.normalize_or(DVec3::NEG_Z);
        let right = forward.cross(up.0).normalize_or(forward.any_orthonormal_vector());
        let principal = DVec2::new(size[0].into(), size[1].into()) / 2.0;
        let focal_length = principal.y / (fov.radians() / 2.0).tan();
        Self::from_intrinsics(eye, right, forward, focal_length, principal, size)
    }

    /// Creates a view from the orthonormal camera axes `right` and `forward`, and intrinsics in pixels.
    pub(crate) fn from_intrinsics(
        eye: Point,
        right: DVec3,
        forward: DVec3,
        focal_length: f64,
        principal: DVec2,
        size: [u32; 2],
    ) -> Self {
        Self {
            eye,
            to_camera: DMat3::from_cols(right, forward.cross(right), forward).transpose(),
            focal_length,
            principal,
            size,
            pixel_ratio: 1.0,
        }
    }

    /// Returns the view with `ratio` physical pixels per logical pixel. Style widths are in logical
    /// pixels.
    pub fn with_pixel_ratio(self, ratio: f64) -> Self {
        Self { pixel_ratio: ratio, ..self }
    }

    /// Returns the view of the sub-image of `size` pixels whose top left pixel is `corner`.
    pub fn cropped(self, corner: [u32; 2], size: [u32; 2]) -> Self {
        Self {
            principal: self.principal - DVec2::new(corner[0].into(), corner[1].into()),
            size,
            ..self
        }
    }

    /// Returns the view with its image enlarged by `pixels` on every side.
    pub fn padded(self, pixels: u32) -> Self {
        let size = self.size.map(|side| side.saturating_add(pixels.saturating_mul(2)));
        Self { principal: self.principal + f64::from(pixels), size, ..self }
    }

    /// Returns the camera motion since `previous`, or `None` if the intrinsics, the image size or
    /// the pixel ratio differ.
    pub fn delta_from(&self, previous: &Self) -> Option<ViewDelta> {
        let intrinsics =
            |view: &Self| (view.focal_length, view.principal, view.size, view.pixel_ratio);
        let change = (self.to_camera - previous.to_camera).to_cols_array();
        let chord = (change.iter().map(|element| element * element).sum::<f64>() / 2.0).sqrt();
        // An upper bound on the arc length for this chord, valid up to 180 degrees.
        let radians = chord * (1.0 + 0.15 * chord * chord);
        (intrinsics(self) == intrinsics(previous))
            .then(|| ViewDelta { meters: self.eye.distance(previous.eye), radians })
    }

    /// Returns the view with its eye translated by `offset`.
    pub fn translated(self, offset: Vector) -> Self {
        Self { eye: self.eye + offset, ..self }
    }

    /// Returns the camera position, in world coordinates.
    #[inline]
    pub fn eye(&self) -> Point {
        self.eye
    }

    /// Returns the unit vector towards the right of the image.
    pub fn right(&self) -> Vector {
        Vector(self.to_camera.row(0))
    }

    /// Returns the unit vector towards the top of the image.
    pub fn up(&self) -> Vector {
        Vector(-self.to_camera.row(1))
    }

    /// Returns the unit vector along the optical axis.
    pub fn forward(&self) -> Vector {
        Vector(self.to_camera.row(2))
    }

    /// Returns the width and the height of the image, in pixels.
    pub fn size(&self) -> [u32; 2] {
        self.size
    }

    /// Returns the image rectangle in pixels, with its minimum at `(0, 0)`.
    #[inline]
    pub fn bounds(&self) -> Rect {
        Rect { min: DVec2::ZERO, max: self.size.map(f64::from).into() }
    }

    /// Returns the focal length in pixels.
    #[inline]
    pub fn focal_length(&self) -> f64 {
        self.focal_length
    }

    /// Returns the number of physical pixels per logical pixel. Style widths are in logical pixels.
    pub fn pixel_ratio(&self) -> f64 {
        self.pixel_ratio
    }

    /// Returns the size of one pixel in metres, at `distance` metres along the optical axis.
    pub fn pixel_size_at(&self, distance: f64) -> f64 {
        distance / self.focal_length
    }

    /// Rotates a world `vector` into camera space, whose axes are right, down and forward.
    #[inline]
    pub fn to_camera(&self, vector: Vector) -> DVec3 {
        self.to_camera * vector.0
    }

    /// Projects `point` to pixel coordinates, which may be outside the image. Returns `None` if
    /// `point` is behind the near plane.
    #[inline]
    pub fn project(&self, point: Point) -> Option<DVec2> {
        let camera_point = self.to_camera(point - self.eye);
        (camera_point.z >= Self::NEAR).then(|| {
            self.principal + camera_point.truncate() * (self.focal_length / camera_point.z)
        })
    }

    /// Returns the ray from the eye through `pixel`, with a unit direction.
    pub fn ray(&self, pixel: DVec2) -> Ray {
        let direction =
            self.to_camera.transpose() * (pixel - self.principal).extend(self.focal_length);
        Ray { origin: self.eye, direction: Vector(direction.normalize()) }
    }

    /// Returns the rays through the corners of the image, clockwise from the top left.
    pub fn corner_rays(&self) -> [Ray; 4] {
        let [width, height] = self.size.map(f64::from);
        [(0.0, 0.0), (width, 0.0), (width, height), (0.0, height)]
            .map(|corner| self.ray(corner.into()))
    }

    /// Returns the cosine of the largest angle between the optical axis and a corner ray.
    pub fn min_corner_cosine(&self) -> f64 {
        let cosines = self.corner_rays().map(|ray| ray.direction.dot(self.forward()));
        cosines.into_iter().fold(1.0, f64::min)
    }

    /// Returns the principal point in pixels. In a cropped view it may be outside the image.
    pub fn principal_point(&self) -> DVec2 {
        self.principal
    }

    /// Returns the view frustum, in world coordinates.
    pub fn frustum(&self) -> Frustum {
        let corners = self.corner_rays().map(|ray| ray.direction);
        let side_plane = |from: usize| {
            Plane::from_point_normal(self.eye, corners[from].cross(corners[(from + 1) % 4]))
        };
        let near = Plane::from_point_normal(self.eye + self.forward() * Self::NEAR, self.forward());
        Frustum { planes: [side_plane(3), side_plane(1), side_plane(0), side_plane(2), near] }
    }

    /// Returns the matrix from eye-relative world coordinates to WebGPU clip space, with reversed
    /// depth: 1 at the near plane and 0 at infinity.
    pub fn clip_from_eye_offset(&self) -> DMat4 {
        let half = DVec2::new(self.size[0].into(), self.size[1].into()) / 2.0;
        let shift = self.principal / half - 1.0;
        let projection = DMat4::from_cols(
            DVec4::X * (self.focal_length / half.x),
            DVec4::Y * (-self.focal_length / half.y),
            DVec4::new(shift.x, -shift.y, 0.0, 1.0),
            DVec4::Z * Self::NEAR,
        );
        projection * DMat4::from_mat3(self.to_camera)
    }
}
