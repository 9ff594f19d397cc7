//! Builds a frame's draw list.

use std::fmt;

use draw_list::{Atmosphere, Batch, BatchSink, DrawList, Painter, Region, Tile};
use geo_math::{View, World};
use shape_drape::Pace;
use terrain_lod::{LoadError, Terrain};

use super::{Appearance, Globe};
use crate::draping::FrameTiles;
use crate::horizon::create_horizon_test;
use crate::layer::FrameInfo;
use crate::overlay::Overlays;
use crate::view_state::{ViewId, ViewState, WorldCopies};

/// One frame, ready for a back end. As a [`Painter`] it tessellates the tiles that the back end lacks.
pub struct Frame<'a> {
    /// What to draw.
    pub list: &'a DrawList,
    /// Whether another frame of the same view at the same pace would be identical.
    pub is_complete: bool,
    /// The most bytes that a back end should retain.
    pub gpu_budget: usize,
    tiles: FrameTiles<'a>,
}

impl Painter for Frame<'_> {
    fn paint(&self, tile: &Tile, region: Region) -> Vec<Batch> {
        self.tiles.paint(tile, region)
    }

    fn paint_streaming(&self, tile: &Tile, region: Region, sink: BatchSink<'_>) -> Vec<Batch> {
        self.tiles.paint_streaming(tile, region, sink)
    }
}

impl fmt::Debug for Frame<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Frame")
            .field("is_complete", &self.is_complete)
            .finish_non_exhaustive()
    }
}

/// A view's caches, and its last frame.
pub(super) struct Viewport {
    pub(super) id: ViewId,
    pub(super) state: ViewState,
    pub(super) frame_count: u64,
    /// The previous frame's draw list, retained to reuse its allocations.
    list: Option<DrawList>,
    last_inputs: Option<FrameInputs>,
}

impl Viewport {
    pub(super) fn new(id: ViewId, terrain: Terrain) -> Self {
        Self {
            id,
            state: ViewState::new(id, terrain),
            frame_count: 0,
            list: None,
            last_inputs: None,
        }
    }
}

/// What a frame was built from.
struct FrameInputs {
    view: View,
    document_revision: u64,
    screen: Overlays,
    appearance: Appearance,
    is_complete: bool,
}

impl Globe {
    /// Builds the frame that `view` shows. Unless `pace` is interactive, it waits for terrain.
    ///
    /// # Errors
    ///
    /// If it waits for a terrain tile that fails to load.
    pub fn frame(&mut self, view: &View, pace: Pace) -> Result<Frame<'_>, LoadError> {
        let _span = tracing::debug_span!("build_frame").entered();
        let copies = WorldCopies::new(self.world(), view);
        self.pick_pace = pace;
        self.viewport.state.update_terrain(&copies, pace)?;
        let meters_per_pixel = self.update_document(view);
        let Viewport { state, list, .. } = &mut self.viewport;
        let are_tiles_exact = state.update_tiles(&self.layers, &copies, pace, meters_per_pixel);

        let mut list = list.take().unwrap_or_else(|| DrawList::new(*view));
        state.reset_draw_list(&mut list, view, &copies);
        let (terrain, world) = (&state.terrain, state.terrain.world());
        self.scene.draw_culled(&mut list, world, create_horizon_test(*view, terrain));
        (list.background, list.wireframe) = (self.appearance.background, self.appearance.wireframe);
        if let World::Globe(ellipsoid) = *world {
            list.atmosphere = self.appearance.atmosphere.then_some(Atmosphere { ellipsoid });
        }
        list.world = world.clone();
        let is_complete = are_tiles_exact && terrain.is_complete();
        let is_settled = self.finish_frame(&mut list, pace, pace == Pace::Moving || is_complete);

        let Viewport { state, list: retained_list, .. } = &mut self.viewport;
        let (gpu_budget, tiles) =
            (state.terrain.budget().gpu, state.create_tile_provider(&self.layers));
        Ok(Frame { list: retained_list.insert(list), is_complete: is_settled, gpu_budget, tiles })
    }

    /// Returns `true` if a frame of `view` may differ from the last one: the view or the document
    /// has changed, or the last frame was not complete. While it is `false`, a window can sleep, for
    /// at most the terrain's [`next_retry_delay`](Terrain::next_retry_delay).
    pub fn needs_frame(&self, view: &View) -> bool {
        if self.terrain().next_retry_delay().is_some_and(|delay| delay.is_zero()) {
            return true;
        }
        self.find_last_inputs(view)
            .is_none_or(|last| !last.is_complete || last.appearance != self.appearance)
    }

    /// Updates everything but the drape tiles for `view`, unless the last frame did and nothing has
    /// changed since.
    pub(crate) fn update_if_stale(&mut self, view: &View) {
        if self.find_last_inputs(view).is_none() {
            // A tile that fails falls back to its parent, and the terrain reports the error.
            _ = self
                .viewport
                .state
                .update_terrain(&WorldCopies::new(self.world(), view), self.pick_pace);
            self.update_document(view);
            self.finish_frame(&mut DrawList::new(*view), self.pick_pace, false);
        }
    }

    /// Returns the inputs of the last frame, if it was of `view` and of the current document.
    fn find_last_inputs(&self, view: &View) -> Option<&FrameInputs> {
        self.viewport.last_inputs.as_ref().filter(|last| {
            last.document_revision == self.document_revision
                && last.view == *view
                && last.screen == self.screen
        })
    }

    /// Runs the renderables and updates the scene. Returns the metres per pixel of `view`.
    fn update_document(&mut self, view: &View) -> f64 {
        self.frame_count += 1;
        self.viewport.frame_count += 1;
        let (stamp, meters_per_pixel) = (self.frame_count, self.meters_per_pixel(view));
        let ViewState { terrain, mesh_draws, .. } = &mut self.viewport.state;
        self.layers.update_renderables(&FrameInfo { stamp, view, terrain, meters_per_pixel });
        mesh_draws.sync_layers(&self.layers, terrain.world(), stamp);
        // The height under an anchor changes as finer terrain loads.
        let scene_key = (self.document_revision, terrain.heights_revision());
        if self.scene_key.replace(scene_key) != Some(scene_key) {
            self.scene.invalidate_ground_heights();
        }
        self.scene.update(terrain);
        meters_per_pixel
    }

    /// Adds meshes and sprites to `list`, and records the frame's inputs. Returns `is_complete`,
    /// unless those additions are approximate.
    fn finish_frame(&mut self, list: &mut DrawList, pace: Pace, is_complete: bool) -> bool {
        let Viewport { state, last_inputs, .. } = &mut self.viewport;
        let ViewState { terrain, base_draper, mesh_draws, sprite_layout, .. } = state;
        let are_meshes_exact =
            mesh_draws.append_draws(list, &self.layers, terrain, pace, base_draper.pattern_scale());
        let are_sprites_exact =
            sprite_layout.append_sprites(list, &self.layers, terrain, &self.screen, pace);
        let is_complete =
            is_complete && ((are_meshes_exact && are_sprites_exact) || pace == Pace::Moving);
        let unchanged_screen =
            last_inputs.take().map(|last| last.screen).filter(|screen| *screen == self.screen);
        *last_inputs = Some(FrameInputs {
            view: list.view,
            document_revision: self.document_revision,
            screen: unchanged_screen.unwrap_or_else(|| self.screen.clone()),
            appearance: self.appearance,
            is_complete,
        });
        is_complete
    }
}
