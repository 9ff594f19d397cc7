#![doc = include_str!("../README.md")]

mod cache_key;
mod controls;
mod draping;
mod elevated;
mod globe;
mod graticule;
mod horizon;
mod layer;
mod mesh_draws;
mod overlay;
mod placemarks;
mod sprite_layout;
mod view_cache;
mod view_state;
mod visibility;

pub use controls::{
    Brush, Button, Controls, EditHandle, Editor, History, Input, Navigator, Stencil, Tool,
};
pub use geo_math::Altitude;
pub use globe::{Appearance, Frame, Globe, Hit, PickResult};
pub use graticule::Graticule;
pub use label_layout::{BUILT_IN_FONT, GraphicPrimitive, Label, Symbol, TextStyle, VectorGraphic};
pub use layer::{FrameInfo, Layer, LayerId, Layers, Renderable, StandingMesh};
pub use overlay::{Corner, Legend, Overlays, ScreenThing};
pub use placemarks::{Placemark, PlacemarkId, Placemarks};
pub use shape_drape::Pace;
pub use shape_tess::{Extrusion, VerticalLimit};
pub use sprite_layout::{PlacedSprite, SpriteOwner};
pub use view_state::ViewId;

// So that this crate can be a program's only dependency.
pub use draw_list;
pub use geo_math;
pub use label_layout;
pub use scene_graph;
pub use shape_drape;
pub use shape_tess;
pub use terrain_lod;
