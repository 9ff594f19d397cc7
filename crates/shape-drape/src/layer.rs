use shape_tess::{ShapeCollection, ShapeId};

/// A collection of shapes to drape, for one frame.
#[derive(Clone, Copy, Debug)]
pub struct DrapeLayer<'a> {
    /// Identifies the layer from frame to frame. It must be unique among the layers of a frame.
    pub key: u64,
    /// The shapes.
    pub shapes: &'a ShapeCollection,
    /// From 0 to 1. The layer fades as one image. Pass a hidden layer with 0 and do not omit it, so
    /// that only the tiles that it covered are redrawn.
    pub opacity: f32,
    /// Whether shapes with an altitude or an extrusion are skipped, because the caller draws them.
    pub skips_elevated: bool,
}

impl<'a> DrapeLayer<'a> {
    /// Creates an opaque layer in which every shape is draped.
    pub fn new(key: u64, shapes: &'a ShapeCollection) -> Self {
        Self { key, shapes, opacity: 1.0, skips_elevated: false }
    }

    /// Removes from `ids` the shapes that are not draped.
    pub(crate) fn retain_draped(&self, ids: &mut Vec<ShapeId>) {
        if self.skips_elevated {
            ids.retain(|&id| self.shapes.vertical_extent(id).is_none());
        }
    }
}
