use bytemuck::{Pod, Zeroable};
use geo_math::Image;

/// The key of a drape texture: an off-screen texture of draped shapes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TileKey {
    /// The tile ID, packed into an integer, of the area that the texture covers.
    pub place: u64,
    /// The sublayer index: 0 for the texture that is applied to the terrain. Other values identify
    /// groups of shapes that are composited into it.
    pub part: u32,
}

/// A drape tile: one revision of an off-screen texture of draped shapes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tile {
    /// The key of the texture.
    pub key: TileKey,
    /// The content revision. Tiles with equal keys and revisions have equal texels.
    pub revision: u64,
    /// The width and height in texels.
    pub size: [u32; 2],
    /// An earlier revision of the same size, and the dirty rectangle that contains all changes
    /// since that revision.
    pub since: Option<(u64, Region)>,
}

/// A rectangle of texels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Region {
    /// The column and row of the top left texel.
    pub origin: [u32; 2],
    /// The width and height in texels.
    pub size: [u32; 2],
}

/// A tile content provider: supplies the triangles of a draw list's drape tiles on demand.
pub trait Painter: Sync {
    /// Returns the batches that are visible in `region` of `tile`, bottom first. Called
    /// concurrently from several threads.
    fn paint(&self, tile: &Tile, region: Region) -> Vec<Batch>;

    /// Like [`paint`](Self::paint), but may pass the accumulated batches to the sink between two
    /// z-indices ([`TileVertex::coat`]). Batches that the sink consumes are omitted from the
    /// result, which bounds the memory of a dense tile.
    fn paint_streaming(&self, tile: &Tile, region: Region, _sink: BatchSink<'_>) -> Vec<Batch> {
        self.paint(tile, region)
    }
}

/// A callback that receives finished batches and returns `true` if it consumed them.
pub type BatchSink<'a> = &'a mut dyn FnMut(&[Batch]) -> bool;

/// A batch of drape tile triangles that share one [`Paint`].
#[derive(Clone, Debug, Default)]
pub struct Batch {
    /// The paint that multiplies the vertex colours.
    pub paint: Paint,
    /// The vertex buffer.
    pub vertices: Vec<TileVertex>,
    /// Three indices per triangle, in either winding order.
    pub indices: Vec<u32>,
}

/// The texture that multiplies the vertex colours of a [`Batch`].
#[derive(Clone, Debug, Default)]
pub enum Paint {
    /// No texture: the vertex colours are used unchanged.
    #[default]
    Solid,
    /// An image with clamp-to-edge addressing.
    Image(Image),
    /// An image with repeat addressing.
    Pattern(Image),
    /// The texture of another drape tile.
    Group(Tile),
}

impl Paint {
    /// Returns `true` if triangles with either paint can share a batch. Compares images by
    /// identity, not by pixels.
    #[inline]
    pub fn is_same_as(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Solid, Self::Solid) => true,
            (Self::Image(a), Self::Image(b)) | (Self::Pattern(a), Self::Pattern(b)) => {
                a.id() == b.id()
            }
            _ => false,
        }
    }
}

/// A vertex of a drape tile triangle.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct TileVertex {
    /// The offset east and south of the tile's north-west corner, in texels.
    pub position: [f32; 2],
    /// The z-index (paint order), from 1 to below 2^24. Overlapping triangles with the same value
    /// cover each sample only once.
    pub coat: u32,
    /// The vertex colour in premultiplied sRGB.
    pub color: [u8; 4],
    /// The texture coordinates in the batch's paint.
    pub uv: [f32; 2],
}

impl Batch {
    /// Splits the batch into batches of at most `max_triangles` triangles, with no shared vertices.
    pub fn split(&self, max_triangles: usize) -> impl Iterator<Item = Self> {
        self.indices.chunks(max_triangles.max(1) * 3).map(|indices| Self {
            paint: self.paint.clone(),
            vertices: indices.iter().map(|&index| self.vertices[index as usize]).collect(),
            indices: (0..indices.len() as u32).collect(),
        })
    }
}
