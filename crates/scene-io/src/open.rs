//! The public entry points, which dispatch to the reader of each format.

use std::path::Path;

use geo_math::SeaLevel;
use scene_graph::{Node, Scene};

use crate::error::{ModelError, Result};
use crate::reader::Reader;
use crate::{Model, ModelFormat, ReadOptions};

impl Model {
    /// Reads the model at `path`. The format is detected from the contents, not the extension.
    ///
    /// # Errors
    ///
    /// Returns [`ModelError::Io`] if the file cannot be read, and otherwise the errors of
    /// [`Model::from_bytes`].
    pub fn open(path: impl AsRef<Path>, options: &ReadOptions) -> Result<Self> {
        let path = std::path::absolute(path)?;
        let mut reader = Reader::new(path.parent(), options);
        let bytes = reader.read_file(&path)?;
        Self::read(&bytes, reader)
    }

    /// Reads a model from the file contents `bytes`. Relative links are resolved against
    /// `base_directory`; if it is `None`, only `data:` URLs are resolved.
    ///
    /// # Errors
    ///
    /// - [`ModelError::UnknownFormat`] if the signature matches no enabled format.
    /// - [`ModelError::Syntax`] or [`ModelError::Invalid`] if the contents are malformed.
    /// - [`ModelError::TooLarge`] if the model exceeds a limit.
    /// - [`ModelError::Io`] if the gzip stream is corrupt.
    /// - [`ModelError::Linked`] if a linked file is unreadable or malformed.
    pub fn from_bytes(
        bytes: &[u8],
        base_directory: Option<&Path>,
        options: &ReadOptions,
    ) -> Result<Self> {
        Self::read(bytes, Reader::new(base_directory, options))
    }

    fn read(bytes: &[u8], mut reader: Reader) -> Result<Self> {
        let bytes = reader.decompress(bytes)?;
        let format = ModelFormat::from_header(&bytes).ok_or(ModelError::UnknownFormat)?;
        let mut scene = Scene::default();
        let root = scene.add(None, Node::default())?;
        let (viewpoints, skipped, source_files) = Default::default();
        let mut model =
            Self { scene, root, viewpoints, background: None, format, skipped, source_files };
        match format {
            #[cfg(feature = "vrml")]
            ModelFormat::Vrml97 => crate::vrml::read(&bytes, &mut reader, &mut model)?,
            #[cfg(feature = "inventor")]
            ModelFormat::Vrml1 | ModelFormat::Inventor | ModelFormat::BinaryInventor => {
                crate::inventor::read(&bytes, &mut reader, &mut model)?;
            }
            #[cfg(feature = "gltf")]
            ModelFormat::Gltf | ModelFormat::Glb => {
                crate::gltf::read(&bytes, &mut reader, &mut model)?
            }
            #[allow(unreachable_patterns, reason = "it is reached when a feature is off")]
            _ => return Err(ModelError::UnknownFormat),
        }
        model.scene.update(&SeaLevel::default());
        model.source_files.extend(std::mem::take(&mut reader.source_files));
        Ok(Self { skipped: reader.into_skipped(), ..model })
    }
}
