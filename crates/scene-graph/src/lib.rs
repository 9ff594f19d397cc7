#![doc = include_str!("../README.md")]

mod anchor;
mod animation;
mod bounds;
mod camera;
mod clock;
#[cfg(feature = "collisions")]
mod collide;
mod deform;
mod draw;
mod error;
mod faces;
mod geometry;
mod instantiate;
mod light;
mod lighting;
mod look_at;
mod motion;
mod node;
mod primitives;
mod scene;
mod summary;
mod track;
mod transform;
mod tree;
mod update;

pub use anchor::Anchor;
pub use animation::{Animation, AnimationId, Playback};
pub use camera::Camera;
pub use clock::{RealClock, SceneStats, TimeoutId};
#[cfg(feature = "collisions")]
pub use collide::{Collider, Collision, CollisionEvent, Obstacle};
pub use deform::{Morph, MorphTarget, Skin};
pub use draw::VisibleInstance;
pub use draw_list::{
    AlphaMode, Fog, Material, MaterialTextures, MetallicRoughness, ModelMesh, ModelVertex, Texture,
    Topology, Wrap,
};
pub use error::SceneError;
pub use faces::{FaceVertex, Faces, Triangulate};
pub use geo_math::Altitude;
pub use geometry::Geometry;
pub use light::{Light, LightKind};
pub use look_at::LookAt;
pub use motion::Motion;
pub use node::{Binder, ChildSelection, Node, NodeShape};
pub use primitives::{CylinderFaces, Primitive};
pub use scene::{NodeId, Scene};
pub use summary::Summary;
pub use track::{Channel, Interpolation, Track};
pub use transform::{Pose, mean_scale};

// Re-exported so that a program needs no other dependency.
pub use draw_list;
pub use geo_math;
