use std::ops::Range;
use std::sync::Arc;

use draw_list::{GroundMesh, Picture, TextureWindow};
use geo_math::glam::DVec2;
use geo_math::{Location, Meters, Rect, SurfacePoint, World};
use tile_cache::{TileBoundingVolume, TileId, TileMetrics};

use crate::heights::{Heights, to_uv};
use crate::triangle_index::TriangleIndex;

/// One selected terrain tile, with its mesh and texture.
#[derive(Clone, Debug)]
pub struct Patch {
    /// The tile's address.
    pub id: TileId,
    /// The tile's screen size, required texture size and distance.
    pub metrics: TileMetrics,
    /// The tile's bounding volume.
    pub bounding_volume: Arc<TileBoundingVolume>,
    /// The mesh, which shares every border vertex with the adjacent patches.
    pub mesh: Arc<GroundMesh>,
    /// The imagery and hillshade texture, and its UV transform.
    pub texture: (Arc<Picture>, TextureWindow),
    pub(crate) rect: Rect,
    pub(crate) heights: Arc<Heights>,
    pub(crate) triangle_index: Arc<TriangleIndex>,
    /// The maximum error in metres at which a block of cells is merged; `None` disables merging.
    pub(crate) merge_tolerance: Option<f32>,
    /// The number of mesh cells per side.
    pub(crate) cells: usize,
    /// The revision of the quadtree node from which the patch was created.
    pub(crate) node_revision: u64,
    /// The last result of [`Heights::select_cell_count`].
    pub(crate) cached_cell_count: (usize, Range<f64>),
    pub(crate) texture_resolution: Option<f64>,
    /// The tile whose texture the patch should use.
    pub(crate) texture_tile: Option<TileId>,
}

impl Patch {
    /// Returns the rendered surface at `position` (longitude and latitude), clamped to the patch.
    /// The slope is averaged over `slope_radius`, a fraction of the patch size, on each side.
    pub fn sample_surface(
        &self,
        world: &World,
        position: DVec2,
        slope_radius: f64,
    ) -> SurfacePoint {
        sample_surface(world, self.rect, &self.heights, self.cells, position, slope_radius)
    }

    /// Returns the height of the mesh at `position`, clamped to the patch.
    pub(crate) fn sample_height(&self, position: DVec2) -> f64 {
        self.triangle_index.sample_height(&self.mesh, to_uv(self.rect, position)).into()
    }
}

pub(crate) fn sample_surface(
    world: &World,
    rect: Rect,
    heights: &Heights,
    cells: usize,
    position: DVec2,
    slope_radius: f64,
) -> SurfacePoint {
    let clipped = if world.is_flat() { world.domain().clip(rect).unwrap_or(rect) } else { rect };
    let position = position.clamp(clipped.min, clipped.max);
    let (location, uv) = (Location::clamped(position.x, position.y), to_uv(rect, position));
    let mut slope = heights.compute_gradient(uv, cells, slope_radius);
    if slope != DVec2::ZERO {
        let size = world.ellipsoid().meters_per_degree(location.lat()) * rect.size();
        // A tile has no width at a pole.
        slope /= size.max(DVec2::splat(size.y / 16.0));
    }
    SurfacePoint::new(world, location.at(Meters(heights.sample_bilinear(uv, cells).into())), slope)
}
