use std::mem::take;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use geo_math::glam::{DMat4, DVec4};
use geo_math::{Color, Ellipsoid, Rect, View, World};

use crate::mesh::GroundMesh;
use crate::model::ModelDraw;
use crate::sprite::SpriteBatch;
use crate::tile::Tile;

/// The contents of one frame, as plain data.
#[derive(Debug)]
pub struct DrawList {
    /// The camera.
    pub view: View,
    /// The terrain patches, nearest first. Patches do not overlap.
    pub patches: Vec<PatchDraw>,
    /// The 3D mesh draws, in any order.
    pub models: Vec<ModelDraw>,
    /// The sprites, drawn over everything else in list order. The back end uploads each `Arc` once.
    pub sprites: Option<Arc<Vec<SpriteBatch>>>,
    /// The globe or map projection, for objects that the back end positions itself.
    pub world: World,
    /// An orthographic projection that replaces the perspective projection of `view`.
    pub orthographic: Option<Orthographic>,
    /// The colour of pixels that no terrain covers.
    pub background: Color,
    /// The atmosphere, which adds the sky and the haze over the terrain.
    pub atmosphere: Option<Atmosphere>,
    /// The colour of a wireframe overlay of the terrain triangles.
    pub wireframe: Option<Color>,
}

impl Clone for DrawList {
    fn clone(&self) -> Self {
        let mut copy = Self::new(self.view);
        copy.clone_from(self);
        copy
    }

    /// Copies `source`, reusing this list's allocations.
    fn clone_from(&mut self, source: &Self) {
        let (mut patches, mut models) = (take(&mut self.patches), take(&mut self.models));
        patches.clone_from(&source.patches);
        models.clone_from(&source.models);
        let (sprites, world) = (source.sprites.clone(), source.world.clone());
        *self = Self { patches, models, sprites, world, ..*source };
    }
}

impl DrawList {
    /// Creates an empty list with a black background.
    pub fn new(view: View) -> Self {
        Self {
            view,
            patches: Vec::new(),
            models: Vec::new(),
            sprites: None,
            world: World::default(),
            orthographic: None,
            background: Color::BLACK,
            atmosphere: None,
            wireframe: None,
        }
    }

    /// Resets the list to the state of [`new`](Self::new), retaining its allocations.
    pub fn reset(&mut self, view: View) {
        self.patches.clear();
        self.models.clear();
        let (patches, models) = (take(&mut self.patches), take(&mut self.models));
        *self = Self { patches, models, ..Self::new(view) };
    }

    /// Returns the sprite batches, or an empty slice if there are none.
    pub fn sprite_batches(&self) -> &[SpriteBatch] {
        self.sprites.as_deref().map_or(&[], Vec::as_slice)
    }

    /// Returns the matrix from eye-relative positions to the clip space of `view`, which must be
    /// this list's view or a crop of it.
    pub fn clip_from_eye_offset(&self, view: &View) -> DMat4 {
        self.orthographic.map_or_else(
            || view.clip_from_eye_offset(),
            |projection| projection.clip_from_eye_offset(view),
        )
    }
}

/// An orthographic projection that replaces a view's perspective projection.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Orthographic {
    /// The depth at which the orthographic scale equals the view's perspective scale.
    pub focus: f64,
    /// The depth of the far clipping plane.
    pub far: f64,
}

impl Orthographic {
    /// Returns the orthographic equivalent of [`View::clip_from_eye_offset`].
    pub fn clip_from_eye_offset(&self, view: &View) -> DMat4 {
        let (forward, perspective) = (view.forward().0, view.clip_from_eye_offset());
        let reject_forward =
            |axis: DVec4| axis - forward.extend(0.0) * axis.dot(forward.extend(0.0));
        let [x, y, z] = [DVec4::X, DVec4::Y, DVec4::Z].map(reject_forward);
        let to_focal_plane = DMat4::from_cols(x, y, z, (forward * self.focus).extend(1.0));
        let rows = (perspective * to_focal_plane * self.focus.recip()).transpose();
        DMat4 { z_axis: (-forward / self.far).extend(1.0), ..rows }.transpose()
    }
}

/// The parameters of the atmosphere, a thin shell around the planet.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Atmosphere {
    /// The ellipsoid that the atmosphere surrounds.
    pub ellipsoid: Ellipsoid,
}

/// One terrain patch, drawn in a single pass with its texture and drape tiles.
#[derive(Debug)]
pub struct PatchDraw {
    /// The terrain mesh.
    pub mesh: Arc<GroundMesh>,
    /// The world offset along `x` of this copy of a horizontally wrapping map.
    pub shift: f64,
    /// The base texture (imagery and hillshade) and its UV transform.
    pub picture: (Arc<Picture>, TextureWindow),
    /// The drape tile of the base layers, if any, and its UV transform.
    pub shapes: Option<(Tile, TextureWindow)>,
    /// The overlay drape tile, which holds frequently changing shapes and is drawn over `shapes`.
    pub lifted: Option<(Tile, TextureWindow)>,
}

impl Clone for PatchDraw {
    fn clone(&self) -> Self {
        Self { mesh: Arc::clone(&self.mesh), picture: self.picture.clone(), ..*self }
    }

    fn clone_from(&mut self, source: &Self) {
        self.set_terrain(&source.mesh, &source.picture);
        (self.shift, self.shapes, self.lifted) = (source.shift, source.shapes, source.lifted);
    }
}

impl PatchDraw {
    /// Returns `true` if both draws have identical handles and parameters, and so render
    /// identically. Does not compare texels.
    #[inline]
    pub fn is_same_as(&self, other: &Self) -> bool {
        let get_identity = |draw: &Self| {
            let handles = (Arc::as_ptr(&draw.mesh), Arc::as_ptr(&draw.picture.0));
            (handles, draw.shift, draw.picture.1, draw.shapes, draw.lifted)
        };
        get_identity(self) == get_identity(other)
    }

    /// Sets the mesh and the base texture. Skips unchanged handles, since updating a reference
    /// count costs a memory access.
    #[inline]
    pub fn set_terrain(&mut self, mesh: &Arc<GroundMesh>, picture: &(Arc<Picture>, TextureWindow)) {
        if !Arc::ptr_eq(&self.mesh, mesh) {
            self.mesh = Arc::clone(mesh);
        }
        if !Arc::ptr_eq(&self.picture.0, &picture.0) {
            self.picture.0 = Arc::clone(&picture.0);
        }
        self.picture.1 = picture.1;
    }
}

/// A terrain texture: the imagery and hillshade of a patch.
#[derive(Clone, Debug, PartialEq)]
pub struct Picture {
    /// The width and height in texels.
    pub size: [u32; 2],
    /// The red, green, blue and hillshade channels, north row first. The hillshade also applies to
    /// draped shapes.
    pub texels: Vec<[u8; 4]>,
}

impl Picture {
    /// The hillshade value that leaves colours unchanged.
    pub const NEUTRAL_SHADE: u8 = 170;

    /// Creates a 1x1 texture of solid `color` with a neutral hillshade.
    pub fn plain(color: Color) -> Self {
        Self { size: [1, 1], texels: vec![[color.r, color.g, color.b, Self::NEUTRAL_SHADE]] }
    }
}

/// A UV transform: the offset and scale from patch coordinates to texture coordinates.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct TextureWindow {
    /// The texture coordinates of the patch's north-west corner.
    pub offset: [f32; 2],
    /// The patch's size in texture coordinates.
    pub scale: [f32; 2],
}

impl TextureWindow {
    /// Returns the transform for the bounds `patch` within a texture that covers `area`.
    pub fn from_rects(patch: Rect, area: Rect) -> Self {
        let size = area.size();
        let offset = [(patch.min.x - area.min.x) / size.x, (area.max.y - patch.max.y) / size.y];
        Self {
            offset: offset.map(|fraction| fraction as f32),
            scale: (patch.size() / size).as_vec2().into(),
        }
    }
}
