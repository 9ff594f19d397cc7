//! The result of reading a model file.

use std::path::PathBuf;

use geo_math::Color;
use scene_graph::{NodeId, Scene};

use crate::format::ModelFormat;

/// A model read from a file. It is Y-up, uses the file's units, and is in its rest pose.
#[derive(Debug)]
#[non_exhaustive]
pub struct Model {
    /// The nodes, with their names from the file, and the animations. Animations that start
    /// automatically play from time 0.
    pub scene: Scene,
    /// The single root node of `scene`.
    pub root: NodeId,
    /// The camera nodes, in file order.
    pub viewpoints: Vec<NodeId>,
    /// The sky colour, if the file specifies one.
    pub background: Option<Color>,
    /// The detected file format.
    pub format: ModelFormat,
    /// A description of each unsupported feature or unresolved link that was skipped, sorted and
    /// without duplicates.
    pub skipped: Vec<String>,
    /// The canonical path of every local file that the model was read from, sorted and without
    /// duplicates: its own file, buffers, textures, inlined files and external prototypes. A glTF
    /// image is listed even if no material uses it.
    pub source_files: Vec<PathBuf>,
}
