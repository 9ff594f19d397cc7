#![doc = include_str!("../README.md")]

mod arc_pool;
mod cpu_rasterizer;
mod damage;
mod frame;
mod lighting;
mod material;
mod mesh;
mod model;
mod order;
mod pick_list;
mod sprite;
mod tile;

pub use arc_pool::Spares;
pub use cpu_rasterizer::{CpuRasterizer, is_opaque};
pub use frame::{Atmosphere, DrawList, Orthographic, PatchDraw, Picture, TextureWindow};
pub use lighting::{Fog, Lighting, WorldLight};
pub use material::{AlphaMode, Material, MaterialTextures, MetallicRoughness, Texture, Wrap};
pub use mesh::{GroundMesh, GroundVertex};
pub use model::{ModelDraw, ModelMesh, ModelVertex, Topology};
pub use order::{ModelOrder, ModelRun};
pub use pick_list::{PickDrawList, PickTriangle};
pub use sprite::{Sprite, SpriteAtlasPage, SpriteBatch};
pub use tile::{Batch, BatchSink, Paint, Painter, Region, Tile, TileKey, TileVertex};

// Re-exported so that a program can depend on this crate alone.
pub use geo_math;
