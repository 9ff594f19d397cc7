use draw_list::GroundVertex;
use tile_cache::TileSize;

use crate::patch::Patch;
use crate::texture;

/// The GPU scratch memory needed to render a small tile, in addition to the tile itself.
const GPU_SCRATCH_BYTES: usize = 3 << 20;
/// A smaller budget holds too few large tiles.
const MIN_BYTES_FOR_LARGE_TILES: usize = 64 << 20;

/// Memory limits for tiles, in bytes. A view that would exceed them is drawn at a lower level of
/// detail. About 8 MB of each is required to draw anything, and is allocated regardless of the
/// limit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MemoryBudget {
    /// The limit for heights, textures and meshes in main memory. Sources that cache decoded data
    /// share a quarter of it.
    pub cpu: usize,
    /// The limit for textures, meshes and drape tiles in GPU memory.
    pub gpu: usize,
}

/// 256 MB of CPU memory and 256 MB of GPU memory.
impl Default for MemoryBudget {
    fn default() -> Self {
        Self::for_image([0; 2])
    }
}

impl MemoryBudget {
    /// Returns the default budget for an image of `width` by `height` pixels: 256 MB each up to
    /// 1920x1080. Above that it grows with the side length, as the tile count of a tilted view
    /// does, up to 1 GB.
    pub fn for_image([width, height]: [u32; 2]) -> Self {
        let area_ratio = f64::from(width) * f64::from(height) / (1920.0 * 1080.0);
        let bytes = ((256.0 * area_ratio.sqrt().clamp(1.0, 4.0)) as usize) << 20;
        Self { cpu: bytes, gpu: bytes }
    }

    pub(crate) fn source_cache_bytes(self) -> usize {
        self.cpu / 4
    }

    pub(crate) fn max_tile_size(self) -> TileSize {
        if self.cpu.min(self.gpu) < MIN_BYTES_FOR_LARGE_TILES {
            TileSize::Small
        } else {
            TileSize::Large
        }
    }

    /// Estimates the memory usage of `patches` and their `texture_count` textures, excluding
    /// heights.
    pub(crate) fn estimate_usage(patches: &[Patch], texture_count: usize, size: TileSize) -> Self {
        let get_mesh_bytes =
            |patch: &Patch| (patch.cells + 2).pow(2) * (size_of::<GroundVertex>() + 24);
        let get_drape_bytes = |patch: &Patch| {
            patch.metrics.texels.iter().map(|&side| side as usize + 16).product::<usize>() * 4
        };
        let cpu = texture_count * texture::get_byte_size(size)
            + patches.iter().map(get_mesh_bytes).sum::<usize>();
        let drape_bytes: usize = patches.iter().map(get_drape_bytes).sum();
        Self { cpu, gpu: cpu + drape_bytes + GPU_SCRATCH_BYTES * size.factor().pow(2) }
    }
}
