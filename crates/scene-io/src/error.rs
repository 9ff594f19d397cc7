use std::path::{Path, PathBuf};

use scene_graph::SceneError;

/// An error from reading a model.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ModelError {
    /// The file cannot be read, or its gzip stream is corrupt.
    #[error(transparent)]
    Io(#[from] std::io::Error),
    /// The file signature matches no format that is enabled in this build.
    #[error("unknown model format: expected a VRML, Inventor or glTF signature")]
    UnknownFormat,
    /// The text violates the grammar of its format.
    #[error("line {line}, column {column}: {message}")]
    Syntax {
        /// The 1-based line number.
        line: usize,
        /// The 1-based column, in characters.
        column: usize,
        /// A description of the error.
        message: String,
    },
    /// The model is inconsistent, has corrupt binary data, or requires an unsupported feature.
    #[error("{0}")]
    Invalid(String),
    /// The model exceeds one of the [`Limits`](crate::Limits).
    #[error("model exceeds the limit of {limit} {resource}")]
    TooLarge {
        /// The name of the limited resource, such as `"nodes"`.
        resource: &'static str,
        /// The maximum allowed count.
        limit: usize,
    },
    /// A file that the model links to has an error.
    #[error("in {}: {error}", path.display())]
    Linked {
        /// The path of the linked file.
        path: PathBuf,
        /// The error in the linked file.
        error: Box<Self>,
    },
}

impl ModelError {
    /// Attributes the error to the linked file at `path`. A limit error applies to the whole model
    /// and a `Linked` error already has a path, so both are returned unchanged.
    pub(crate) fn in_linked_file(self, path: &Path) -> Self {
        match self {
            Self::TooLarge { .. } | Self::Linked { .. } => self,
            _ => Self::Linked { path: path.into(), error: self.into() },
        }
    }
}

impl From<SceneError> for ModelError {
    fn from(error: SceneError) -> Self {
        Self::Invalid(error.to_string())
    }
}

pub(crate) type Result<T, E = ModelError> = std::result::Result<T, E>;

/// Creates a [`ModelError::Invalid`] with `message`.
pub(crate) fn invalid(message: impl Into<String>) -> ModelError {
    ModelError::Invalid(message.into())
}
