//! The input of the pick pass, which renders object IDs instead of colours.

use geo_math::glam::DVec3;

use crate::frame::DrawList;
use crate::tile::{Batch, TileKey};

/// The draw list of the pick pass. ID 0 means no object, or bare terrain.
#[derive(Clone, Debug)]
pub struct PickDrawList {
    /// The view, cropped to the pick region, and the patches in it. Their drape tiles refer to
    /// `tiles`.
    pub terrain: DrawList,
    /// The drape tiles of all surface shapes. Each vertex colour is the little-endian bytes of its
    /// ID, and later triangles overwrite earlier ones.
    pub tiles: Vec<(TileKey, Batch)>,
    /// The triangles of all objects that are not draped. At equal depth, the later triangle wins.
    pub triangles: Vec<PickTriangle>,
    /// The ID of the back end's first custom renderable. The other renderables have consecutive
    /// IDs.
    pub first_custom_id: u32,
}

/// A triangle with a pick ID.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PickTriangle {
    /// The camera-space positions in metres: `x` right, `y` down and `z` forward.
    pub vertices: [DVec3; 3],
    /// The pick ID of the object to which the triangle belongs.
    pub id: u32,
}
