#![doc = include_str!("../README.md")]

/// The WGSL module that draws shapes into an off-screen drape tile.
pub const TILE: &str = include_str!("../wgsl/tile.wgsl");

/// The WGSL module that draws the terrain, with its base textures and drape tiles, and the sky.
pub const TERRAIN: &str = concat!(
    include_str!("../wgsl/frame.wgsl"),
    include_str!("../wgsl/atmosphere.wgsl"),
    include_str!("../wgsl/terrain.wgsl"),
);

/// The WGSL module that draws lit 3D meshes, lines and points.
pub const MODEL: &str =
    concat!(include_str!("../wgsl/frame.wgsl"), include_str!("../wgsl/model.wgsl"));

/// The WGSL module that draws symbols, labels and screen overlays on top of the scene.
pub const SPRITE: &str =
    concat!(include_str!("../wgsl/frame.wgsl"), include_str!("../wgsl/sprite.wgsl"));

/// The WGSL module that draws the terrain and triangles as integer IDs, for picking.
pub const PICK: &str = concat!(
    include_str!("../wgsl/frame.wgsl"),
    include_str!("../wgsl/atmosphere.wgsl"),
    include_str!("../wgsl/terrain.wgsl"),
    include_str!("../wgsl/pick.wgsl"),
);

/// The WGSL module that copies a frame of sRGB-encoded colours to a target that expects linear
/// light.
pub const DECODE: &str =
    concat!(include_str!("../wgsl/frame.wgsl"), include_str!("../wgsl/decode.wgsl"));

/// The name and WGSL source of every module.
pub const ALL: &[(&str, &str)] = &[
    ("tile", TILE),
    ("terrain", TERRAIN),
    ("model", MODEL),
    ("sprite", SPRITE),
    ("pick", PICK),
    ("decode", DECODE),
];
