//! The revisions of the terrain and the layers from which part of a frame was built.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use rustc_hash::FxHasher;
use terrain_lod::Terrain;

use crate::layer::LayerId;

/// A layer, the revision of its content, and its opacity.
type LayerState = (LayerId, u64, f32);

#[derive(Default)]
pub(crate) struct CacheKey {
    /// A hash of the visible terrain patches and their meshes.
    pub(crate) terrain_hash: u64,
    layers: Vec<LayerState>,
}

impl CacheKey {
    /// Stores the revisions of `terrain` and `layers`. Returns `true` if they equal the previous ones.
    pub(crate) fn update(
        &mut self,
        terrain: &Terrain,
        layers: impl Iterator<Item = LayerState> + Clone,
    ) -> bool {
        let mut hasher = FxHasher::default();
        for patch in terrain.patches() {
            (patch.id.to_bits(), Arc::as_ptr(&patch.mesh)).hash(&mut hasher);
        }
        let is_unchanged =
            self.terrain_hash == hasher.finish() && layers.clone().eq(self.layers.iter().copied());
        self.terrain_hash = hasher.finish();
        self.layers.clear();
        self.layers.extend(layers);
        is_unchanged
    }

    /// Returns the stored layers, bottom first.
    pub(crate) fn layers(&self) -> &[LayerState] {
        &self.layers
    }
}
