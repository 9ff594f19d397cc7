//! Nodes and their components.

use std::sync::Arc;

use draw_list::{Fog, Material};
use geo_math::{Point, Vector};

#[cfg(feature = "collisions")]
use crate::Collider;
use crate::{Anchor, Camera, Geometry, Light, Morph, Motion, NodeId, Skin};

/// A node of a [`Scene`](crate::Scene). Any node can have children; the default is an empty group.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Node {
    /// The name that [`Scene::find`](crate::Scene::find) matches. Names need not be unique.
    pub name: Option<String>,
    /// Excludes the node and its descendants from rendering and collision detection.
    pub is_hidden: bool,
    /// Selects which children are visible.
    pub children: ChildSelection,
    /// The shape that the node draws.
    pub shape: Option<NodeShape>,
    /// The light at the node's origin.
    pub light: Option<Light>,
    /// The fog applied to the node and its descendants, unless a descendant has its own. Visibility
    /// is in this node's units.
    pub fog: Option<Fog>,
    /// The camera at the node's origin.
    pub camera: Option<Camera>,
    /// The geographic frame that replaces the parent's transform.
    pub anchor: Option<Anchor>,
    /// The constraint to another node or to the viewer.
    pub binder: Option<Binder>,
    /// The motion applied as the clock advances.
    pub motion: Option<Motion>,
    /// Enables collision detection for the node.
    #[cfg(feature = "collisions")]
    pub collider: Option<Collider>,
}

macro_rules! builders {
    ($($(#[$attribute:meta])* $method:ident $field:ident: $kind:ty,)*) => {$(
        #[doc = concat!("Returns the node with [`", stringify!($field), "`](Self::", stringify!($field), ") set.")]
        $(#[$attribute])*
        pub fn $method(self, $field: $kind) -> Self {
            Self { $field: $field.into(), ..self }
        }
    )*};
}

impl Node {
    /// Creates an empty group node named `name`.
    pub fn named(name: impl Into<String>) -> Self {
        Self { name: Some(name.into()), ..Self::default() }
    }

    /// Returns the node with a shape of `geometry` and `material`. Pass clones of one `Arc` to
    /// share a material.
    pub fn with_shape(self, geometry: Geometry, material: impl Into<Arc<Material>>) -> Self {
        Self { shape: Some(NodeShape::new(geometry, material)), ..self }
    }

    builders! {
        with_children children: ChildSelection,
        with_light light: Light,
        with_fog fog: Fog,
        with_camera camera: Camera,
        with_anchor anchor: Anchor,
        with_binder binder: Binder,
        with_motion motion: Motion,
        #[cfg(feature = "collisions")]
        with_collider collider: Collider,
    }

    /// Returns the node that the binder targets, if any.
    pub(crate) fn target(&self) -> Option<NodeId> {
        match self.binder? {
            Binder::LookAt(target) | Binder::Follow(target) | Binder::Chase(target) => Some(target),
            Binder::FaceViewer | Binder::FaceViewerAbout(_) => None,
        }
    }

    pub(crate) fn is_finite(&self) -> bool {
        self.anchor.is_none_or(Anchor::is_finite) && self.motion.is_none_or(Motion::is_finite)
    }

    pub(crate) fn faces_viewer(&self) -> bool {
        self.binder.is_some() && self.target().is_none()
    }
}

/// An instance of shared geometry. Shapes with the same geometry and material are drawn in one
/// call.
#[derive(Clone, Debug)]
pub struct NodeShape {
    /// The geometry in its rest pose.
    pub geometry: Geometry,
    /// The surface material.
    pub material: Arc<Material>,
    /// Geometry drawn instead of `geometry`, such as a wireframe. Must lie within the bounds of
    /// `geometry`.
    pub display_geometry: Option<Geometry>,
    /// The morph targets and their weights.
    pub morph: Option<Box<Morph>>,
    /// The skin that deforms the mesh with joint nodes.
    pub skin: Option<Box<Skin>>,
    /// The factor applied to the ambient lights that illuminate the shape.
    pub ambient: f32,
    /// The names of the geometry, material and textures, which
    /// [`Scene::find_shapes`](crate::Scene::find_shapes) matches.
    pub names: Vec<Arc<str>>,
}

impl NodeShape {
    /// Creates a shape with no morph targets or skin.
    pub fn new(geometry: Geometry, material: impl Into<Arc<Material>>) -> Self {
        let (drawn_as, morph, skin, names) = Default::default();
        Self {
            geometry,
            material: material.into(),
            display_geometry: drawn_as,
            morph,
            skin,
            ambient: 1.0,
            names,
        }
    }

    pub(crate) fn is_deformable(&self) -> bool {
        self.morph.is_some() || self.skin.is_some()
    }
}

/// Selects which children of a node are visible.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum ChildSelection {
    /// All children are visible.
    #[default]
    All,
    /// A switch: only the child at this index is visible, if it exists.
    One(Option<usize>),
    /// Levels of detail, finest first. The last child is used for all remaining distances.
    ByDistance {
        /// The point from which the distance to the eye is measured, in the node's local space.
        center: Point,
        /// The distances, ascending and in the node's units, at which each child is replaced by the
        /// next.
        ranges: Vec<f64>,
    },
}

/// A constraint on a node's transform. It has no effect once its target has been removed.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Binder {
    /// Points the node's `-z` axis at the target, and changes its `y` axis as little as possible.
    LookAt(NodeId),
    /// Inherits the target's position but not its rotation. The node's local transform is the
    /// offset.
    Follow(NodeId),
    /// Inherits the target's position and rotation but not its scale.
    Chase(NodeId),
    /// A billboard: in each view, points `z` at the eye and `y` at the top of the image.
    FaceViewer,
    /// An axial billboard: in each view, rotates about this local axis to point `z` towards the
    /// eye.
    FaceViewerAbout(Vector),
}
