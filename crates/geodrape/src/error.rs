use std::path::PathBuf;

/// An error from opening, rendering or saving. Each displays as one line.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A vector file could not be read or written.
    #[error(transparent)]
    Vector(#[from] vector_io::VectorError),
    /// Heights or imagery could not be opened.
    #[error(transparent)]
    Raster(#[from] raster_io::RasterError),
    /// A model could not be read.
    #[error("{}: {cause}", path.display())]
    Model {
        /// The file.
        path: PathBuf,
        /// The reader's error.
        cause: scene_io::ModelError,
    },
    /// A model was opened without [`OpenOptions::placement`](crate::OpenOptions::placement).
    #[error("{}: a model needs a place to stand on the globe", .0.display())]
    MissingPlacement(PathBuf),
    /// The scene graph rejected an edit.
    #[error(transparent)]
    Scene(#[from] scene_graph::SceneError),
    /// A visible terrain or imagery tile could not be loaded.
    #[error(transparent)]
    Load(#[from] terrain_lod::LoadError),
    /// A shape is not valid.
    #[error(transparent)]
    Shape(#[from] shape_tess::ShapeError),
    /// A longitude or a latitude is out of range or not finite.
    #[error(transparent)]
    Location(#[from] geo_math::LocationError),
    /// The graphics adapter is missing, or failed.
    #[error(transparent)]
    Gpu(#[from] gpu_backend::GpuError),
    /// The output path's extension is not that of a supported image format.
    #[error("{}: cannot tell the format from this name; end it with .png or .jpg", .0.display())]
    ImageFormat(PathBuf),
    /// An image file could not be read or decoded.
    #[error("{}: cannot read this picture: {cause}", path.display())]
    ImageDecode {
        /// The file.
        path: PathBuf,
        /// The decoder's message.
        cause: String,
    },
    /// SVG output was requested for a globe or a tilted view.
    #[error(
        "SVG shows a flat map from straight above; name a projection such as equirectangular, and no tilt"
    )]
    SvgView,
    /// The layer to save is not on the map.
    #[error("that layer is not on the map")]
    LayerNotFound,
    /// An output path is one of the files that are being read.
    #[error("{}: this is one of the inputs, or a file that one links to; write another file", .0.display())]
    OutputIsInput(PathBuf),
    /// A file could not be written. An existing file at that path is unchanged.
    #[error("{}: cannot write it: {cause}", path.display())]
    Write {
        /// The file.
        path: PathBuf,
        /// The I/O error.
        cause: std::io::Error,
    },
}
