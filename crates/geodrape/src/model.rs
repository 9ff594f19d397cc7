//! Opens 3D models, to display alone or placed on the globe.

use std::io::Read;
use std::path::Path;

pub use draw_list::DrawList;
use geo_math::glam::{DAffine3, DVec3};
use geo_math::{Angle, Color, Ellipsoid, Location, Meters, Sector, Vector, World};
use scene_graph::{Altitude, Anchor, Camera, LookAt, Node, NodeId, Scene};
pub use scene_io::{Limits, Model, ModelError, ModelFormat, ReadOptions};

use crate::{Error, Map, Opened};

/// The background colour for a model that is displayed alone and defines no sky.
pub const BACKGROUND_COLOR: Color = Color::rgb(52, 58, 68);

/// Returns `true` if the extension of `path`, or else the file's signature, is that of a model.
pub fn is_model(path: impl AsRef<Path>) -> bool {
    let name = path.as_ref().to_string_lossy().to_ascii_lowercase();
    let extension = name.trim_end_matches(".gz").rsplit_once('.').map(|(_, extension)| extension);
    let detect_signature = || {
        let mut start = Vec::new();
        std::fs::File::open(&path).ok()?.take(64).read_to_end(&mut start).ok()?;
        ModelFormat::from_header(&start).filter(|&format| format != ModelFormat::Gltf)
    };
    extension.is_some_and(|extension| ModelFormat::EXTENSIONS.contains(&extension))
        || (path.as_ref().is_file() && detect_signature().is_some())
}

/// [`Model::open`], with the built-in font unless another is given, and the file's name in any error.
/// [`Model::source_files`] lists the files that were read.
///
/// # Errors
///
/// [`Error::Model`] if the file cannot be read, is not a valid model, or exceeds `options.limits`.
pub fn open(path: impl AsRef<Path>, options: &ReadOptions) -> Result<Model, Error> {
    let options = &ReadOptions { font: options.font.or(Some(globe::BUILT_IN_FONT)), ..*options };
    Model::open(&path, options)
        .map_err(|cause| Error::Model { path: resource_io::redact_path(path), cause })
}

/// Returns a warning for each element that the reader of `model` skipped, prefixed with `name`.
pub fn list_warnings(name: &str, model: &Model) -> impl Iterator<Item = String> {
    model.skipped.iter().map(move |what| format!("{name}: skipped {what}"))
}

/// The position and scale of a model. The bottom centre of its bounding box is at the anchor, with
/// its `y` axis up.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Placement {
    /// The position and orientation. At a heading of 0, the model's front faces south.
    pub anchor: Anchor,
    /// Metres per unit of the file.
    pub scale: f64,
}

/// An instance of a model in a globe's scene.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct ModelInstance {
    /// The anchored node, which is the ancestor of the model's nodes.
    pub node: NodeId,
    /// The instance's position and orientation.
    pub anchor: Anchor,
    /// The width, height and depth in metres.
    pub size: DVec3,
}

impl Placement {
    /// Returns a placement on the terrain at `location`, for a model in metres.
    pub fn on_ground(location: Location) -> Self {
        Self { anchor: Anchor::on_ground(location), scale: 1.0 }
    }

    pub(crate) fn instantiate(
        self,
        model: &Model,
        scene: &mut Scene,
    ) -> Result<ModelInstance, Error> {
        let bounds = Some(model.scene.summary().bounds).filter(|bounds| !bounds.is_empty());
        let base = bounds.map_or(DVec3::ZERO, |bounds| bounds.center().with_y(bounds.min.y));
        let size = bounds.map_or(DVec3::ZERO, |bounds| (bounds.max - bounds.min).0 * self.scale);
        let upright = Anchor::FROM_Y_UP
            * DAffine3::from_scale(DVec3::splat(self.scale))
            * DAffine3::from_translation(-base);
        let copy = scene.graft(None, upright, &model.scene)?;
        let node = scene.add(None, Node::default().with_anchor(self.anchor))?;
        scene.set_parent(copy, Some(node))?;
        Ok(ModelInstance { node, anchor: self.anchor, size })
    }
}

impl ModelInstance {
    pub(crate) fn extent(&self, ellipsoid: &Ellipsoid) -> Sector {
        let location = self.anchor.location;
        let radius_degrees = self.size.length() / 2.0 / ellipsoid.meters_per_degree(location.lat());
        let [low, high] = [-1.0, 1.0]
            .map(|side| location.degrees() + radius_degrees.min([179.0; 2].into()) * side);
        Sector::from_degrees(low.x, low.y.max(-90.0), high.x, high.y.min(90.0))
            .unwrap_or(Sector::FULL)
    }
}

impl Map {
    /// Returns an oblique camera that fits the map's models in an image of `size`. Returns `None`
    /// if the map has shapes, no models, or models at different locations.
    ///
    /// # Errors
    ///
    /// If the terrain height at the models cannot be loaded.
    pub fn fit_camera_to_models(&self, size: [u32; 2]) -> Result<Option<LookAt>, Error> {
        let placed = Vec::from_iter(self.files().iter().filter_map(|file| match file {
            Opened::Model(placed) => Some(placed),
            _ => None,
        }));
        let largest = placed.iter().max_by(|a, b| a.size.length().total_cmp(&b.size.length()));
        let Some(&largest) = largest else { return Ok(None) };
        let share_location =
            placed.iter().all(|other| other.anchor.location == largest.anchor.location);
        if !share_location || !(**self).extent().is_empty() {
            return Ok(None);
        }
        self.fit_camera_to_model(largest, size).map(Some)
    }

    /// Returns an oblique camera that fits `model` in an image of `size`.
    ///
    /// # Errors
    ///
    /// If the terrain height at the model cannot be loaded.
    pub fn fit_camera_to_model(
        &self,
        model: &ModelInstance,
        size: [u32; 2],
    ) -> Result<LookAt, Error> {
        let &ModelInstance { anchor, size: extent, .. } = model;
        let base = match anchor.altitude {
            Altitude::AboveGround(height) => {
                self.terrain()
                    .sources()
                    .read_rendered_height(anchor.location)
                    .map_err(terrain_lod::LoadError::from)?
                    + height
            }
            Altitude::AboveSea(height) => height,
        };
        let aspect_scale = (f64::from(size[1]) / f64::from(size[0])).max(1.0);
        let range = Meters((1.7 * extent.length() * aspect_scale).max(0.1));
        let camera = LookAt {
            height: Some(base + Meters(extent.y / 2.0)),
            ..LookAt::new(anchor.location, range)
        };
        let OrbitCamera { heading, tilt, .. } = OrbitCamera::default();
        Ok(if self.world().is_flat() { camera } else { LookAt { heading, tilt, ..camera } })
    }
}

/// A camera that orbits a scene with no globe. The scene's `y` axis is up, and its `-z` axis is
/// north.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct OrbitCamera {
    /// The direction of view. At 0 it faces the model's front.
    pub heading: Angle,
    /// The angle from straight down: 90 degrees is horizontal.
    pub tilt: Angle,
    /// The vertical field of view.
    pub fov: Angle,
    /// The distance from the eye to the centre of the scene's bounding box. With `None`, the box
    /// fits the image.
    pub range: Option<f64>,
}

impl Default for OrbitCamera {
    fn default() -> Self {
        let [heading, tilt, fov] = [330.0, 70.0, 45.0].map(Angle::from_degrees);
        Self { heading, tilt, fov, range: None }
    }
}

impl OrbitCamera {
    /// Returns the draw list of `scene`, as of its last update, for an image of `size`.
    pub fn draw_list(&self, scene: &Scene, size: [u32; 2]) -> DrawList {
        let ((east, north), (level, down)) = (self.heading.sin_cos(), self.tilt.sin_cos());
        let forward = Vector::new(east * level, -down, -north * level);
        let up = Vector::new(east * down, level, -north * down);
        let bounds = scene.summary().bounds;
        let mut view = Camera::framing(bounds, forward, up, self.fov, size);
        if let Some(range) = self.range.filter(|_| !bounds.is_empty()) {
            view = view.translated(bounds.center() - forward * range - view.eye());
        }
        let mut list = DrawList { background: BACKGROUND_COLOR, ..DrawList::new(view) };
        scene.draw(&mut list, &World::default());
        list
    }
}
