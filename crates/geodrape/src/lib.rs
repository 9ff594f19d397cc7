#![doc = include_str!("../README.md")]

pub mod builtin;
mod edits;
mod error;
mod features;
mod framing;
mod inputs;
mod legends;
mod map;
pub mod model;
mod open;
mod pick;
mod profile;
mod renderer;
mod save;
mod showcase;
mod svg;
mod warnings;
#[cfg(feature = "egui")]
mod widget;

pub use draw_list as draw;
pub use error::Error;
pub use features::Labels;
pub use geo_math::{
    self as math, Altitude, Angle, Color, Image, Location, Meters, Position, Rect, Sector, View,
    World,
};
pub use globe::{self, Controls, Globe, Hit, Input, Layer, LayerId, Pace, PickResult};
pub use gpu_backend::{self as gpu, DrawStats, Gpu, wgpu};
pub use inputs::InputFiles;
pub use map::Map;
pub use open::{Loaded, OpenOptions, Opened, ParsedSource, VectorFile};
pub use pick::PendingPick;
pub use picking::IdImage;
pub use profile::Profile;
pub use raster_io as raster;
pub use renderer::{Renderer, Viewport};
pub use resource_io as resource;
pub use save::{ImageFormat, open_image, save_image};
pub use scene_graph::{self as scene, LookAt};
pub use shape_tess::{self as shapes, Fill, PathType, Shape, ShapeId, Stroke, Style, Width};
pub use svg::Svg;
pub use terrain_lod::{self as terrain, MemoryBudget, Stack};
pub use vector_io as vector;
#[cfg(feature = "egui")]
pub use widget::{MapResponse, MapWidget};

// The manual promises that these can move to another thread.
const _: fn() = || {
    fn assert_send<T: Send>() {}
    assert_send::<(Map, Renderer, Controls, Loaded, PendingPick, Error)>();
};
