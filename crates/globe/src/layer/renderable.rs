//! User-defined content of a layer.

use std::sync::Arc;

use draw_list::{Material, ModelMesh};
use geo_math::glam::DAffine3;
use geo_math::{Altitude, Ground, Location, View, World};
use terrain_lod::Terrain;

use super::Layer;

/// Updates the content of a layer once per frame.
///
/// A renderable works in longitude, latitude and height. The globe repeats its output in each copy of the
/// world, cuts it at the antimeridian, projects it on a flat map and picks it.
pub trait Renderable: Send + Sync {
    /// Edits `layer`, which still holds the content from earlier calls. Unchanged content costs
    /// nothing. It is not called while the layer is hidden.
    fn update(&mut self, frame: &FrameInfo, layer: &mut Layer);
}

impl<F: FnMut(&FrameInfo, &mut Layer) + Send + Sync> Renderable for F {
    fn update(&mut self, frame: &FrameInfo, layer: &mut Layer) {
        self(frame, layer);
    }
}

/// The frame for which a [`Renderable`] is updated.
#[derive(Debug)]
#[non_exhaustive]
pub struct FrameInfo<'a> {
    /// The frame index, counted from 1 for each globe.
    pub stamp: u64,
    /// The camera.
    pub view: &'a View,
    /// The terrain, with the patches that are visible.
    pub terrain: &'a Terrain,
    /// Metres on the ground per pixel of a style, at the image's centre.
    pub meters_per_pixel: f64,
}

impl FrameInfo<'_> {
    /// Returns the globe or the flat map.
    pub fn world(&self) -> &World {
        self.terrain.world()
    }

    /// Returns `true` if the world is a flat map.
    pub fn is_flat(&self) -> bool {
        self.world().is_flat()
    }

    /// Returns `true` if the world is a flat map that repeats horizontally.
    pub fn is_continuous(&self) -> bool {
        self.world().period().is_some()
    }
}

/// A mesh that is anchored at a geographic position.
#[derive(Clone, Debug)]
pub struct StandingMesh {
    /// The geometry.
    pub mesh: Arc<ModelMesh>,
    /// The surface's appearance.
    pub material: Arc<Material>,
    /// The location of the anchor.
    pub location: Location,
    /// The altitude of the anchor. A flat map ignores it.
    pub altitude: Altitude,
    /// Transforms the mesh to metres east, north and up from the anchor.
    pub pose: DAffine3,
}

impl StandingMesh {
    /// Anchors `mesh`, which is in metres east, north and up, on the ground at `location`.
    pub fn new(mesh: ModelMesh, material: Material, location: Location) -> Self {
        let (altitude, pose) = (Altitude::GROUND, DAffine3::IDENTITY);
        Self { mesh: mesh.into(), material: material.into(), location, altitude, pose }
    }

    /// Returns the mesh-to-world transform in each copy of the world.
    pub(crate) fn compute_transforms(
        &self,
        view: &View,
        terrain: &Terrain,
    ) -> impl Iterator<Item = DAffine3> {
        let position =
            self.location.at(self.altitude.resolve_height(|| terrain.height_at(self.location)));
        terrain.world().local_transforms(position, view).map(|transform| transform * self.pose)
    }
}
