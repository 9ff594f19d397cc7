//! The layers of a globe. They hold data only; what a view caches about them is in its own state.

mod renderable;

use std::fmt;

use geo_math::{Rect, Sector};
use shape_tess::{Extrusion, ShapeCollection, ShapeId};
use slotmap::{SlotMap, new_key_type};

pub use self::renderable::{FrameInfo, Renderable, StandingMesh};
use crate::placemarks::Placemarks;

new_key_type! {
    /// Identifies a layer of one globe. It is not reused after the layer is removed.
    pub struct LayerId;
}

/// Shapes, placemarks and meshes that are shown, hidden and faded together.
pub struct Layer {
    /// The display name.
    pub name: String,
    /// From 0 to 1. Draped shapes fade as one image, so they do not show through each other.
    pub opacity: f32,
    /// Whether the layer is drawn.
    pub is_visible: bool,
    /// Whether picks find the layer's content.
    pub is_pickable: bool,
    /// Symbols and labels.
    pub placemarks: Placemarks,
    /// Meshes that are anchored on the globe.
    pub meshes: Vec<StandingMesh>,
    shapes: ShapeCollection,
    /// Whether the layer is draped in tiles of its own, above all other layers.
    pub(crate) is_overlay: bool,
    renderable: Option<Box<dyn Renderable>>,
}

impl fmt::Debug for Layer {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Layer")
            .field("name", &self.name)
            .field("opacity", &self.opacity)
            .field("is_visible", &self.is_visible)
            .finish_non_exhaustive()
    }
}

impl Layer {
    /// Creates an empty layer.
    pub fn new(name: impl Into<String>) -> Self {
        Self::with_shapes(name, ShapeCollection::new())
    }

    /// Creates a layer that contains `shapes`.
    pub fn with_shapes(name: impl Into<String>, shapes: ShapeCollection) -> Self {
        Self {
            name: name.into(),
            opacity: 1.0,
            is_visible: true,
            is_pickable: true,
            placemarks: Placemarks::default(),
            meshes: Vec::new(),
            shapes,
            is_overlay: false,
            renderable: None,
        }
    }

    /// Creates a layer whose content `renderable` updates in each frame.
    pub fn with_renderable(name: impl Into<String>, renderable: impl Renderable + 'static) -> Self {
        Self { renderable: Some(Box::new(renderable)), ..Self::new(name) }
    }

    /// Sets or clears the extrusion of the shape `id`.
    pub fn extrude(&mut self, id: ShapeId, extrusion: Option<Extrusion>) {
        self.shapes.set_extrusion(id, extrusion);
    }

    /// Returns the layer's shapes.
    pub fn shapes(&self) -> &ShapeCollection {
        &self.shapes
    }

    /// Returns the layer's shapes for editing.
    pub fn shapes_mut(&mut self) -> &mut ShapeCollection {
        &mut self.shapes
    }

    /// Returns the bounds of the shapes, placemarks and meshes. They are empty for a layer with a
    /// renderable, whose content depends on the view.
    pub fn extent(&self) -> Sector {
        if self.renderable.is_some() {
            return Sector::EMPTY;
        }
        let locations = self.placemarks.iter().map(|(_, placemark)| placemark.location);
        let locations = locations.chain(self.meshes.iter().map(|mesh| mesh.location));
        let points = locations.map(|location| Rect::from_points([location.degrees()]).into());
        points.fold(self.shapes.extent(), Sector::union)
    }

    /// Returns `true` if the layer is visible and its opacity is above 0.
    pub fn is_rendered(&self) -> bool {
        self.is_visible && self.opacity > 0.0
    }

    pub(crate) fn accepts_picks(&self) -> bool {
        self.is_rendered() && self.is_pickable
    }
}

/// An ordered list of layers.
#[derive(Debug, Default)]
pub struct Layers {
    layers: SlotMap<LayerId, Layer>,
    /// Bottom first.
    order: Vec<LayerId>,
}

impl Layers {
    /// Adds `layer` above all others.
    pub fn push(&mut self, layer: Layer) -> LayerId {
        let id = self.layers.insert(layer);
        self.order.push(id);
        id
    }

    /// Removes and returns the layer `id`, if it exists.
    pub fn remove(&mut self, id: LayerId) -> Option<Layer> {
        self.order.retain(|&other| other != id);
        self.layers.remove(id)
    }

    /// Moves the layer `id` to `index`, counted from the bottom, or to the top if `index` is beyond it.
    pub fn move_to(&mut self, id: LayerId, index: usize) {
        if let Some(old_index) = self.index_of(id) {
            self.order.remove(old_index);
            self.order.insert(index.min(self.order.len()), id);
        }
    }

    /// Returns the index of the layer `id`, counted from the bottom.
    pub fn index_of(&self, id: LayerId) -> Option<usize> {
        self.order.iter().position(|&other| other == id)
    }

    /// Returns the layer `id`, or `None` if it has been removed.
    pub fn get(&self, id: LayerId) -> Option<&Layer> {
        self.layers.get(id)
    }

    /// Returns the layer `id` for editing, or `None` if it has been removed.
    pub fn get_mut(&mut self, id: LayerId) -> Option<&mut Layer> {
        self.layers.get_mut(id)
    }

    /// Returns the ids of all layers, bottom first.
    pub fn ids(&self) -> &[LayerId] {
        &self.order
    }

    /// Returns all layers, bottom first.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (LayerId, &Layer)> + Clone {
        self.order.iter().map(|&id| (id, &self.layers[id]))
    }

    /// Calls the renderable of each visible layer that has one.
    pub(crate) fn update_renderables(&mut self, frame: &FrameInfo) {
        for layer in self.layers.values_mut().filter(|layer| layer.is_rendered()) {
            if let Some(mut renderable) = layer.renderable.take() {
                renderable.update(frame, layer);
                layer.renderable.get_or_insert(renderable);
            }
        }
    }
}

impl std::ops::Index<LayerId> for Layers {
    type Output = Layer;

    /// Panics if the layer has been removed.
    fn index(&self, id: LayerId) -> &Layer {
        &self.layers[id]
    }
}

impl std::ops::IndexMut<LayerId> for Layers {
    fn index_mut(&mut self, id: LayerId) -> &mut Layer {
        &mut self.layers[id]
    }
}
