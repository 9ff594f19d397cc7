//! Camera projections and their views.

use draw_list::{DrawList, Orthographic};
use geo_math::glam::DAffine3;
use geo_math::{Aabb, Angle, Point, Vector, View, World};

use crate::{NodeId, Scene, SceneError};

/// The distance, in image heights, by which the eye moves back to approximate an orthographic
/// camera.
const ORTHOGRAPHIC_EYE_DISTANCE: f64 = 500.0;

/// A camera that looks along its node's `-z`, with `y` up, as in VRML and glTF.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Camera {
    /// A perspective projection with a fixed vertical field of view.
    Perspective {
        /// The vertical field of view.
        fov: Angle,
    },
    /// A perspective projection whose field of view fits in an image of any aspect ratio, as in
    /// VRML.
    Fitted {
        /// The field of view across the shorter side of the image.
        fov: Angle,
    },
    /// An orthographic projection.
    Orthographic {
        /// The height of the view volume, in the node's local units.
        height: f64,
        /// The distance to the far clipping plane, in the node's local units.
        far: f64,
    },
}

impl Camera {
    /// Creates a perspective camera with a vertical field of view of `degrees`.
    pub fn perspective(degrees: f64) -> Self {
        Self::Perspective { fov: Angle::from_degrees(degrees) }
    }

    /// Creates an empty draw list of `size` pixels for this camera at the world `transform`.
    pub fn frame(self, transform: DAffine3, size: [u32; 2]) -> DrawList {
        let (forward, up) = (Vector(-transform.matrix3.z_axis), Vector(transform.matrix3.y_axis));
        let view = |fov| View::new(Point(transform.translation), forward, up, fov, size);
        match self {
            Self::Perspective { fov } => DrawList::new(view(fov)),
            Self::Fitted { fov } => {
                let aspect_factor = (f64::from(size[1]) / f64::from(size[0])).max(1.0);
                let half = ((fov.radians() / 2.0).tan() * aspect_factor).atan();
                DrawList::new(view(Angle::from_radians(2.0 * half)))
            }
            Self::Orthographic { height, far } => {
                let (view, scale) = (view(Angle::from_degrees(45.0)), up.length());
                let focus = height * scale * view.focal_length() / f64::from(size[1]);
                let orthographic = Some(Orthographic { focus, far: far * scale });
                DrawList { orthographic, ..DrawList::new(view) }
            }
        }
    }

    /// Returns the view along `forward` in which `aabb` covers 90% of the image's width or height.
    pub fn framing(aabb: Aabb, forward: Vector, up: Vector, fov: Angle, size: [u32; 2]) -> View {
        let aabb = if aabb.is_empty() { Aabb::from_points([Point::ORIGIN]) } else { aabb };
        let view = View::new(aabb.center(), forward, up, fov, size);
        let slopes = size.map(|side| 0.45 * f64::from(side) / view.focal_length());
        let distance = (0..8).map(|corner: usize| {
            let pick = |axis: usize| [aabb.min, aabb.max][corner >> axis & 1][axis];
            let camera_point = view.to_camera(Point::new(pick(0), pick(1), pick(2)) - view.eye());
            (camera_point.x.abs() / slopes[0])
                .max(camera_point.y.abs() / slopes[1])
                .max(4.0 * View::NEAR)
                - camera_point.z
        });
        view.translated(view.forward() * -distance.fold(0.0, f64::max))
    }
}

impl Scene {
    /// Returns the view of the node `camera` for an image of `size` pixels, as of the last update.
    ///
    /// A `View` is always a perspective projection, so an orthographic camera is approximated by a
    /// narrow view from far behind it. The scale error is 0.2% per image height of depth, and
    /// objects behind the camera are included. Only [`draw_list`](Self::draw_list) is exact.
    ///
    /// # Errors
    ///
    /// [`SceneError::StaleNode`] if `camera` has been removed, or [`SceneError::NotACamera`] if the
    /// node has no camera.
    pub fn view(&self, camera: NodeId, size: [u32; 2]) -> Result<View, SceneError> {
        let DrawList { view, orthographic, .. } = self.create_draw_list(camera, size)?;
        Ok(orthographic.map_or(view, |Orthographic { focus, .. }| {
            let height = focus * f64::from(size[1]) / view.focal_length();
            let eye = view.eye() + view.forward() * (-ORTHOGRAPHIC_EYE_DISTANCE * height);
            let fov = Angle::from_radians(2.0 * (0.5 / ORTHOGRAPHIC_EYE_DISTANCE).atan());
            View::new(eye, view.forward(), view.up(), fov, size)
        }))
    }

    /// Builds the draw list of this scene from the node `camera`, for one viewport of `size`
    /// pixels.
    ///
    /// # Errors
    ///
    /// [`SceneError::StaleNode`] if `camera` has been removed, or [`SceneError::NotACamera`] if the
    /// node has no camera.
    pub fn draw_list(&self, camera: NodeId, size: [u32; 2]) -> Result<DrawList, SceneError> {
        let mut list = self.create_draw_list(camera, size)?;
        self.draw(&mut list, &World::Globe(self.ellipsoid));
        Ok(list)
    }

    fn create_draw_list(&self, id: NodeId, size: [u32; 2]) -> Result<DrawList, SceneError> {
        let camera = self.get(id)?.camera.ok_or(SceneError::NotACamera(id))?;
        Ok(camera.frame(self.world_transform(id)?, size))
    }
}
