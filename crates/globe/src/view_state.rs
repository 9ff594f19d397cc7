//! Everything that is cached for one view of a globe.

use draw_list::{DrawList, PatchDraw, TextureWindow, Tile};
use geo_math::{Frustum, Ground, Vector, View, World};
use shape_drape::{Draper, FrameOptions, Pace};
use smallvec::SmallVec;
use terrain_lod::{LoadError, Patch, Stack, Terrain};

use crate::draping::{FrameTiles, TerrainSurface, list_drape_layers};
use crate::layer::Layers;
use crate::mesh_draws::MeshDraws;
use crate::sprite_layout::SpriteLayout;

/// Identifies one of a globe's views: see [`Globe::select_view`](crate::Globe::select_view).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ViewId(pub u8);

/// The copies of the world that a view sees. There are several on a flat map that repeats.
pub(crate) struct WorldCopies {
    /// The offset of each copy along `x`.
    pub(crate) offsets: SmallVec<f64, 3>,
    /// The view relative to each copy.
    pub(crate) views: SmallVec<View, 3>,
}

impl WorldCopies {
    pub(crate) fn new(world: &World, view: &View) -> Self {
        let to_copy = |offset: f64| (offset, view.translated(Vector::new(-offset, 0.0, 0.0)));
        let (offsets, views) = world.wrap_offsets(view).map(to_copy).unzip();
        Self { offsets, views }
    }
}

pub(crate) struct ViewState {
    pub(crate) terrain: Terrain,
    pub(crate) base_draper: Draper,
    /// Drapes the editor's preview, so that a drag dirties no tile of the other layers.
    overlay_draper: Draper,
    pub(crate) sprite_layout: SpriteLayout,
    pub(crate) mesh_draws: MeshDraws,
}

impl ViewState {
    pub(crate) fn new(id: ViewId, terrain: Terrain) -> Self {
        let [base_draper, overlay_draper] =
            [0, 1].map(|index| Draper::with_namespace(2 * u16::from(id.0) + index));
        Self {
            terrain,
            base_draper,
            overlay_draper,
            sprite_layout: SpriteLayout::default(),
            mesh_draws: MeshDraws::default(),
        }
    }

    pub(crate) fn set_world(&mut self, world: World) {
        self.replace_terrain(world, self.terrain.sources().clone());
        self.base_draper.clear();
        self.overlay_draper.clear();
    }

    pub(crate) fn replace_terrain(&mut self, world: World, stack: Stack) {
        self.terrain.replace(world, stack);
        self.sprite_layout.invalidate();
        self.mesh_draws.invalidate();
    }

    pub(crate) fn update_terrain(
        &mut self,
        copies: &WorldCopies,
        pace: Pace,
    ) -> Result<(), LoadError> {
        let _span = tracing::debug_span!("update_terrain").entered();
        match pace {
            Pace::Interactive(_) => self.terrain.update(&copies.views),
            Pace::Moving => self.terrain.follow(&copies.views)?,
            Pace::Still => self.terrain.settle(&copies.views)?,
        }
        Ok(())
    }

    /// Updates the drape tiles. Returns `true` if all are as exact as in a final image.
    pub(crate) fn update_tiles(
        &mut self,
        layers: &Layers,
        copies: &WorldCopies,
        pace: Pace,
        meters_per_pixel: f64,
    ) -> bool {
        let options =
            FrameOptions { pace, meters_per_pixel, cache_bytes: self.terrain.budget().cpu / 16 };
        let mut is_converged = true;
        for (draper, is_overlay) in
            [(&mut self.base_draper, false), (&mut self.overlay_draper, true)]
        {
            let layers =
                list_drape_layers(layers, &self.mesh_draws, |layer| layer.is_overlay == is_overlay);
            is_converged &=
                draper.update(&layers, &TerrainSurface(&self.terrain), &copies.views, &options);
        }
        is_converged
    }

    /// Returns the source of the triangles of the tiles from [`update_tiles`](Self::update_tiles).
    pub(crate) fn create_tile_provider<'a>(&'a self, layers: &'a Layers) -> FrameTiles<'a> {
        let [base, overlay] = [(&self.base_draper, false), (&self.overlay_draper, true)].map(
            |(draper, is_overlay)| {
                draper.tile_provider(&list_drape_layers(layers, &self.mesh_draws, |layer| {
                    layer.is_overlay == is_overlay
                }))
            },
        );
        FrameTiles { base, overlay, overlay_draper: &self.overlay_draper }
    }

    /// Resets `list` to `view` with the visible patches. It overwrites the previous draws in place,
    /// which avoids reference counting for the patches that are the same.
    pub(crate) fn reset_draw_list(&self, list: &mut DrawList, view: &View, copies: &WorldCopies) {
        let (mut draws, mut count) = (std::mem::take(&mut list.patches), 0);
        for (&offset, copy_view) in copies.offsets.iter().zip(&copies.views) {
            let frustum: Option<Frustum> = (copies.views.len() > 1).then(|| copy_view.frustum());
            let tiles = self.base_draper.tiles().iter().zip(self.overlay_draper.tiles());
            for (patch, (&base_tile, &overlay_tile)) in self.terrain.patches().iter().zip(tiles) {
                if frustum
                    .as_ref()
                    .is_some_and(|frustum| !patch.bounding_volume.may_intersect(frustum))
                {
                    continue;
                }
                if count == draws.len() {
                    draws.push(create_patch_draw(patch, offset, None));
                }
                let draw = &mut draws[count];
                draw.set_terrain(&patch.mesh, &patch.texture);
                (draw.shift, draw.shapes, draw.lifted) = (offset, base_tile, overlay_tile);
                count += 1;
            }
        }
        draws.truncate(count);
        list.reset(*view);
        list.patches = draws;
    }

    /// Returns the metres on the ground per pixel of a style at the centre of `view`.
    pub(crate) fn measure_pixel_size(&self, view: &View) -> f64 {
        let (ray, world) = (view.ray(view.bounds().center()), self.terrain.world());
        let distance = match self.terrain.hit(ray) {
            Some(hit) if world.is_flat() => {
                -ray.origin.z / ray.direction.z / world.scale_factor(hit.location)
            }
            Some(hit) => world.to_cartesian(hit).distance(view.eye()),
            None => {
                self.terrain.patches().first().map_or(1.0, |patch| patch.metrics.distance).max(1.0)
            }
        };
        view.pixel_size_at(distance) * view.pixel_ratio()
    }
}

pub(crate) fn create_patch_draw(
    patch: &Patch,
    offset: f64,
    tile: Option<(Tile, TextureWindow)>,
) -> PatchDraw {
    PatchDraw {
        mesh: patch.mesh.clone(),
        shift: offset,
        picture: patch.texture.clone(),
        shapes: tile,
        lifted: None,
    }
}
