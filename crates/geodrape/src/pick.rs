//! Pending GPU picks, and the mapping from a hit to its file, feature and properties.

use geo_math::Rect;
use geo_math::glam::DVec2;
use globe::Hit;
use gpu_backend::PendingIds;
use picking::{IdImage, IdTable};
use serde_json::{Map as Properties, Value};

use crate::{Error, Map, Opened};

/// A GPU pick in progress, from [`Renderer::start_pick`](crate::Renderer::start_pick).
#[derive(Debug)]
pub struct PendingPick {
    /// `None` if the rectangle contains no pixels.
    pub(crate) ids: Option<PendingIds>,
    pub(crate) table: IdTable<Hit>,
    pub(crate) corner: [u32; 2],
    pub(crate) width: u32,
}

impl PendingPick {
    /// Returns `true` if [`wait`](Self::wait) would not block. Poll it once per frame.
    pub fn is_ready(&self) -> bool {
        self.ids.as_ref().is_none_or(PendingIds::is_ready)
    }

    /// Waits for the GPU, and returns the topmost hit at each pixel of the rectangle.
    ///
    /// # Errors
    ///
    /// If the device fails or is lost.
    pub fn wait(self) -> Result<IdImage<Hit>, Error> {
        let ids = self.ids.map(PendingIds::wait).transpose()?.unwrap_or_default();
        Ok(self.table.resolve(self.corner, self.width, ids))
    }
}

/// Returns the origin and the size of the pixels that `rect` touches in an image of `size`.
pub(crate) fn compute_pixel_bounds(rect: Rect, size: [u32; 2]) -> ([u32; 2], [u32; 2]) {
    let first = rect.min.floor();
    let end = rect.max.ceil().max(first + 1.0).min(size.map(f64::from).into());
    let first = first.max(DVec2::ZERO);
    [first, end - first].map(|pair| pair.to_array().map(|at| at as u32)).into()
}

impl Map {
    /// Returns the index in [`files`](Self::files) of the source of `hit`.
    pub fn file_of(&self, hit: Hit) -> Option<usize> {
        self.files().iter().position(|file| match (file, hit) {
            (Opened::Vector(file), _) => hit.layer() == Some(file.layer),
            (Opened::Model(placed), _) => self.list_ancestors(hit).any(|node| node == placed.node),
            _ => false,
        })
    }

    /// Returns the index of the feature in its file, if `hit` is a shape or a label.
    pub fn feature_of(&self, hit: Hit) -> Option<usize> {
        let file = self.vector_file(hit.layer()?)?;
        match hit {
            Hit::Shape(_, shape) => file.features.feature_of(shape),
            Hit::Label(_, id) => {
                file.label_ids.iter().find(|(_, label)| **label == id).map(|(&feature, _)| feature)
            }
            _ => None,
        }
    }

    /// Returns the name of the node of `hit`, or of its nearest named ancestor.
    pub fn node_name(&self, hit: Hit) -> Option<&str> {
        self.list_ancestors(hit).find_map(|node| self.scene().get(node).ok()?.name.as_deref())
    }

    fn list_ancestors(&self, hit: Hit) -> impl Iterator<Item = scene_graph::NodeId> {
        let node = if let Hit::Node(node) = hit { Some(node) } else { None };
        std::iter::successors(node, |&node| self.scene().parent(node).ok()?)
    }

    /// Returns the properties of the feature of `hit`. They are empty if it is not a feature.
    pub fn properties_of(&self, hit: Hit) -> Properties<String, Value> {
        let file = hit.layer().and_then(|layer| self.vector_file(layer));
        let feature = file.zip(self.feature_of(hit));
        feature
            .map(|(file, feature)| file.dataset.properties().to_json(feature))
            .unwrap_or_default()
    }
}
