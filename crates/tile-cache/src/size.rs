/// The resolution class of a tile. Large images use large tiles, so that the number of draws per
/// frame does not grow.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum TileSize {
    /// Up to 256 texels per side.
    #[default]
    Small,
    /// Up to 512 texels per side.
    Large,
}

impl TileSize {
    /// Returns `Large` for an image of at least 1.5 million pixels. In a smaller image, too much of
    /// each large tile would be off screen.
    pub fn for_image([width, height]: [u32; 2]) -> Self {
        if u64::from(width) * u64::from(height) < 1_500_000 { Self::Small } else { Self::Large }
    }

    /// Returns the resolution along each axis, relative to a small tile.
    pub const fn factor(self) -> usize {
        1 << self as usize
    }

    /// Returns the maximum number of texels per side, including the gutter.
    pub const fn texels(self) -> u32 {
        256 << self as u32
    }
}
