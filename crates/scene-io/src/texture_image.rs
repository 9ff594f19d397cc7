//! A decoded texture image.

use scene_graph::Texture;

/// A decoded image, with flags for the channels of its source file.
#[derive(Clone)]
pub(crate) struct TextureImage {
    pub(crate) texture: Texture,
    pub(crate) has_color: bool,
    pub(crate) has_alpha: bool,
}
