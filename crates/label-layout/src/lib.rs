#![doc = include_str!("../README.md")]

mod atlas;
mod collision_grid;
mod graphic;
mod label;
mod placement;
mod rasterizer;
mod sprite_list;
mod symbol;
mod text_layout;
mod text_shaping;

pub use atlas::{Atlas, AtlasRegion};
pub use collision_grid::CollisionGrid;
pub use graphic::{GraphicPrimitive, TextStyle, VectorGraphic};
pub use label::{Label, LabelMetrics};
pub use placement::{LabelCandidate, LabelPlacer, PlacedLabel, Viewport, snap_to_pixel};
pub use sprite_list::SpriteList;
pub use symbol::{Symbol, SymbolKey};
pub use text_layout::TextLayout;
pub use text_shaping::{BUILT_IN_FONT, Fonts};

// The crates whose types appear in this API.
pub use draw_list;
pub use geo_math;
