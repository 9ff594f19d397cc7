//! Connects a globe's layers and terrain to `shape-drape`.

use draw_list::{Batch, BatchSink, Painter, Region, Tile};
use geo_math::glam::DVec2;
use geo_math::{SurfacePoint, World};
use shape_drape::{DrapeLayer, Draper, Surface, SurfacePatch, TileProvider};
use slotmap::Key;
use smallvec::SmallVec;
use terrain_lod::Terrain;

use crate::layer::{Layer, LayerId, Layers};
use crate::mesh_draws::MeshDraws;

/// The patches of a terrain's last update, as a surface to drape on.
pub(crate) struct TerrainSurface<'a>(pub(crate) &'a Terrain);

impl Surface for TerrainSurface<'_> {
    fn world(&self) -> &World {
        self.0.world()
    }

    fn revision(&self) -> u64 {
        self.0.revision()
    }

    fn patch_count(&self) -> usize {
        self.0.patches().len()
    }

    #[inline]
    fn get_patch(&self, index: usize) -> SurfacePatch<'_> {
        let patch = &self.0.patches()[index];
        SurfacePatch {
            id: patch.id,
            metrics: &patch.metrics,
            bounding_volume: &patch.bounding_volume,
            mesh: Some(&patch.mesh),
        }
    }

    fn sample_patch(&self, index: usize, degrees: DVec2, slope_radius: f64) -> SurfacePoint {
        self.0.patches()[index].sample_surface(self.0.world(), degrees, slope_radius)
    }
}

/// Returns the layers that `is_included` accepts, bottom first. A layer's key is its id.
pub(crate) fn list_drape_layers<'a>(
    layers: &'a Layers,
    mesh_draws: &MeshDraws,
    is_included: impl Fn(&Layer) -> bool,
) -> SmallVec<DrapeLayer<'a>, 16> {
    let to_drape_layer = |(id, layer): (LayerId, &'a Layer)| DrapeLayer {
        key: id.data().as_ffi(),
        shapes: layer.shapes(),
        opacity: if layer.is_rendered() { layer.opacity } else { 0.0 },
        skips_elevated: mesh_draws.has_elevated_shapes(id),
    };
    layers.iter().filter(|(_, layer)| is_included(layer)).map(to_drape_layer).collect()
}

/// Tessellates the tiles of the base layers and of the overlay layers.
pub(crate) struct FrameTiles<'a> {
    pub(crate) base: TileProvider<'a>,
    pub(crate) overlay: TileProvider<'a>,
    pub(crate) overlay_draper: &'a Draper,
}

impl Painter for FrameTiles<'_> {
    fn paint(&self, tile: &Tile, region: Region) -> Vec<Batch> {
        self.paint_streaming(tile, region, &mut |_| false)
    }

    fn paint_streaming(&self, tile: &Tile, region: Region, sink: BatchSink<'_>) -> Vec<Batch> {
        let provider = if self.overlay_draper.owns_tile(tile) { &self.overlay } else { &self.base };
        provider.paint_streaming(tile, region, sink)
    }
}
