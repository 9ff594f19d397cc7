//! A height source for Cesium's quantized mesh. Heights are interpolated on the original triangles,
//! so resampling loses no peak.

use std::sync::Arc;

use geo_math::glam::DVec2;
use geo_math::{Rect, wrap_longitude};
use rustc_hash::FxHashMap;
use terrain_lod::{Cancel, Grid, Source, SourceError};
use tile_cache::{Pool, Shelf, XyzTile};

use super::mesh::Mesh;
use super::tile_set::TileSet;
use crate::context::OpenContext;
use crate::error::Result;
use crate::pyramid::resample::intersect_wrapped;
use crate::raster::{Raster, RasterData, RasterInfo, VerticalDatum};

/// The number of samples per tile side that preserves the detail of a dense tile.
const SAMPLES_PER_TILE_SIDE: usize = 256;

pub(super) fn open(set: TileSet, context: &OpenContext<'_>) -> Result<Raster> {
    let info = RasterInfo {
        datum: VerticalDatum::Ellipsoid,
        ..set.create_info(SAMPLES_PER_TILE_SIDE, context.name)
    };
    let source = MeshSource {
        name: context.name.to_owned(),
        set,
        cache: Shelf::new(&Pool::new(context.options.memory_budget)),
    };
    source.get_mesh(source.set.get_probe_tile(), &Cancel::default())?;
    Ok(Raster { info, data: RasterData::Heights(Arc::new(source)) })
}

struct MeshSource {
    name: String,
    set: TileSet,
    cache: Shelf<Option<Arc<Mesh>>>,
}

impl Source<f32> for MeshSource {
    fn resolution(&self, rect: Rect) -> Option<f64> {
        let scheme = self.set.scheme;
        self.set.zooms.iter().rev().find_map(|&(zoom, extent)| {
            let tile = scheme.tile_at(intersect_wrapped(rect, extent)?.center(), zoom);
            Some(scheme.bounds(tile).size().y / SAMPLES_PER_TILE_SIDE as f64)
        })
    }

    fn set_cache(&self, pool: &Pool) {
        self.cache.move_to(pool);
    }

    fn read(&self, grid: &Grid, samples: &mut [f32], cancel: &Cancel) -> Result<(), SourceError> {
        let TileSet { scheme, zooms, .. } = &self.set;
        let samples_per_tile =
            |zoom: u8| 360.0 / scheme.get_tile_count_vector(zoom).x / grid.spacing().min_element();
        if samples_per_tile(zooms[0].0) < 16.0 && !self.set.can_read_coarsest_zoom() {
            return Ok(());
        }
        // Servers mesh a tile about as finely as a grid of 65 by 65.
        let finest = zooms
            .iter()
            .position(|&(zoom, _)| samples_per_tile(zoom) < 96.0)
            .unwrap_or(zooms.len() - 1);
        let mut loaded_meshes = FxHashMap::default();
        for (position, sample) in grid.places().zip(samples) {
            let position = DVec2::new(wrap_longitude(position.x), position.y);
            for &(zoom, _) in
                zooms[..=finest].iter().rev().filter(|(_, extent)| extent.contains(position))
            {
                let tile = scheme.tile_at(position, zoom);
                let (mesh, bounds) = match loaded_meshes.get(&tile) {
                    Some(entry) => entry,
                    None => loaded_meshes.entry(tile).or_insert((
                        self.get_mesh(tile, cancel).map_err(|kind| kind.into_error(&self.name))?,
                        scheme.bounds(tile),
                    )),
                };
                if let Some(mesh) = mesh {
                    // Vertices are spaced evenly in latitude, even in a Mercator tile.
                    *sample = mesh.height_at(((position - bounds.min) / bounds.size()).as_vec2());
                    break;
                }
            }
        }
        Ok(())
    }
}

impl MeshSource {
    fn get_mesh(&self, tile: XyzTile, cancel: &Cancel) -> Result<Option<Arc<Mesh>>> {
        self.cache.get([tile.zoom.into(), tile.column as usize, tile.row as usize], || {
            let mesh = self.set.load(tile, cancel, Mesh::decode)?;
            let bytes = mesh.as_ref().map_or(0, Mesh::byte_size);
            Ok((mesh.map(Arc::new), bytes))
        })
    }
}
