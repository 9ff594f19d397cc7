//! Assigns each patch of a surface its tile, frame by frame.

use std::fmt;
use std::time::Duration;

use draw_list::{Batch, TextureWindow, Tile};
use geo_math::{Frustum, Rect, View};
use shape_tess::ShapeId;
use smallvec::SmallVec;
use tile_cache::{TileEntry, TileId};

use crate::provider::{TileCache, TileProvider};
use crate::surface::PatchContext;
use crate::tile_state::{DrapeEntry, TileState, compute_margin};
use crate::tile_tessellator::{TileInputs, create_key, tessellate_ids};
use crate::tile_validity::{MAX_MOVING_ERROR, TileValidity, ValidityTest};
use crate::width_error::ErrorRates;
use crate::{DrapeLayer, Surface, generate_revision};

/// The most levels by which a fallback tile may be coarser. Each level doubles its line widths.
const MAX_FALLBACK_LEVELS: usize = 2;

/// The render mode of a frame: whether it blocks on data, and how much error it accepts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pace {
    /// For a final image. It waits for all data, and the result does not depend on earlier frames.
    Still,
    /// For an animation. It waits for all data, but reuses a tile until its widths in pixels are
    /// 15% off.
    Moving,
    /// For a window. It never waits, and spends about this long on new tiles; coarser tiles are the
    /// fallback for the rest. Edits show at once. Repeated frames of one view converge on
    /// [`Still`](Self::Still).
    Interactive(Duration),
}

/// The settings of one [`Draper::update`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FrameOptions {
    /// How much error the frame accepts.
    pub pace: Pace,
    /// Metres per pixel at the centre of the view. It scales dashes and patterns that are in pixels.
    pub meters_per_pixel: f64,
    /// The memory for the state of tiles that are not in the frame.
    pub cache_bytes: usize,
}

impl Default for FrameOptions {
    fn default() -> Self {
        Self { pace: Pace::Still, meters_per_pixel: 1.0, cache_bytes: 16 << 20 }
    }
}

/// How far the camera may move before a patch's tile must be tested again.
#[derive(Clone, Copy, Default)]
struct ErrorMargin {
    /// The width error that may still be added.
    error: f64,
    /// A lower bound on the distance from the eye to the patch.
    distance: f64,
}

/// The state of one update.
struct UpdateContext<'a> {
    layers: &'a [DrapeLayer<'a>],
    frusta: SmallVec<Frustum, 3>,
    test: ValidityTest,
    /// The number of tiles that may still be created.
    tile_budget: usize,
    /// Whether all tiles so far are exact.
    is_converged: bool,
}

/// The per-view cache of drape tiles: which tiles exist, and which parts of them are dirty.
///
/// It holds no texels and no triangles. A back end keeps the textures, and asks the
/// [`tile_provider`](Self::tile_provider) for any revision that it lacks.
#[derive(Default)]
pub struct Draper {
    cache: TileCache,
    /// The tile of each patch in the current frame.
    tiles: Vec<Option<(Tile, TextureWindow)>>,
    margins: Vec<ErrorMargin>,
    /// The surface revision and the pattern scale for which `tiles` and `margins` are valid.
    cache_key: Option<(u64, f64)>,
    pattern_scale: f64,
    last_view: Option<View>,
}

impl fmt::Debug for Draper {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Draper")
            .field("namespace", &self.cache.namespace)
            .finish_non_exhaustive()
    }
}

impl Draper {
    /// Creates a draper whose tile keys differ from those of drapers with another `namespace`, so
    /// that they can share a back end. The default namespace is 0.
    pub fn with_namespace(namespace: u16) -> Self {
        let mut draper = Self::default();
        draper.cache.namespace = namespace;
        draper
    }

    /// Returns `true` if `tile` is from this draper's namespace.
    pub fn owns_tile(&self, tile: &Tile) -> bool {
        tile.key.part as u16 == self.cache.namespace
    }

    /// Discards all tiles. Call it when the surface's world changes.
    pub fn clear(&mut self) {
        self.cache.entries.clear();
        self.cache_key = None;
    }

    /// Returns the tile of each patch at the last update, with the part of its texture that covers
    /// the patch. A patch with no shapes has `None`.
    pub fn tiles(&self) -> &[Option<(Tile, TextureWindow)>] {
        &self.tiles
    }

    /// Returns the metres per pixel at which dashes and patterns are drawn. It follows
    /// [`FrameOptions::meters_per_pixel`] in steps, so that they do not crawl during a zoom.
    pub fn pattern_scale(&self) -> f64 {
        self.pattern_scale
    }

    /// Returns the source of the triangles of [`tiles`](Self::tiles). `layers` must be those of the
    /// last update.
    pub fn tile_provider<'a>(&'a self, layers: &[DrapeLayer<'a>]) -> TileProvider<'a> {
        TileProvider::new(&self.cache, layers)
    }

    /// Assigns a tile to each patch of `surface`. Returns `true` if all are as exact as in a final image.
    ///
    /// `layers` are ordered bottom first. `views` has one view for each copy of the world; with none,
    /// there are no tiles.
    pub fn update(
        &mut self,
        layers: &[DrapeLayer<'_>],
        surface: &impl Surface,
        views: &[View],
        options: &FrameOptions,
    ) -> bool {
        let _span = tracing::debug_span!("update_drape_tiles").entered();
        self.cache.apply_reports();
        let has_edits = self.cache.tracker.update(layers, &mut self.cache.entries);
        let last_view = std::mem::replace(&mut self.last_view, views.first().copied());
        let (is_camera_idle, tile_budget) = match options.pace {
            Pace::Still => (true, usize::MAX),
            Pace::Moving => (false, usize::MAX),
            Pace::Interactive(time) => {
                (last_view == self.last_view && !has_edits, self.cache.count_tiles_within(time))
            }
        };
        let exact_scale = ((options.meters_per_pixel.log2() * 8.0).round() / 8.0).exp2();
        let scale_range = 1.0 - MAX_MOVING_ERROR..1.0 + MAX_MOVING_ERROR;
        if is_camera_idle || !scale_range.contains(&(self.pattern_scale / options.meters_per_pixel))
        {
            self.pattern_scale = exact_scale;
        }
        let cache_key = (surface.revision(), self.pattern_scale);
        let is_reusable =
            self.cache_key.replace(cache_key) == Some(cache_key) && !has_edits && !is_camera_idle;
        let motion = last_view.zip(self.last_view).and_then(|(last, view)| view.delta_from(&last));
        let motion = motion.filter(|_| is_reusable);
        if motion.is_none() {
            self.cache.entries.next_frame();
            self.cache.ids_in_frame.clear();
            self.tiles.clear();
            self.tiles.resize(surface.patch_count(), None);
            self.margins.resize(surface.patch_count(), ErrorMargin::default());
        }
        let test = ValidityTest {
            rates: views.first().map_or_default(ErrorRates::new),
            pattern_scale: self.pattern_scale,
            stroke_extent: self.cache.tracker.max_stroke_extent(),
            is_camera_idle,
        };
        let frusta = views.iter().map(View::frustum).collect();
        let mut update = UpdateContext { layers, frusta, test, tile_budget, is_converged: true };
        let has_content = !self.cache.tracker.snapshots().is_empty() && !views.is_empty();
        for index in 0..if has_content { surface.patch_count() } else { 0 } {
            if let Some(motion) = motion {
                let margin = &mut self.margins[index];
                margin.distance -= motion.meters;
                margin.error -= test.rates.compute_bound(motion, margin.distance).min(1.0);
                if margin.error > 0.0 {
                    update.is_converged = false;
                    continue;
                }
            }
            let context = PatchContext::new(surface, index, views);
            let (tile, error) = self.select_tile(&context, &mut update);
            let distance = match error.is_finite() {
                true => {
                    context.patch.bounding_volume.distance_from(context.find_nearest_view().eye())
                }
                false => 0.0,
            };
            (self.tiles[index], self.margins[index]) = (tile, ErrorMargin { error, distance });
        }
        self.cache.entries.trim(options.cache_bytes);
        update.is_converged
            && (self.pattern_scale == exact_scale || test.stroke_extent.pixels == 0.0)
    }

    /// Tessellates the patch at `index` for a pick: each vertex's colour is the little-endian id that
    /// `assign_id` returns for its layer's key and its shape. Hatches and images are solid.
    ///
    /// # Panics
    ///
    /// If `views` is empty.
    pub fn build_id_tile(
        &self,
        layers: &[DrapeLayer<'_>],
        surface: &impl Surface,
        index: usize,
        views: &[View],
        assign_id: impl FnMut(u64, ShapeId) -> u32,
    ) -> (Tile, TextureWindow, Batch) {
        let context = PatchContext::new(surface, index, views);
        let entry = TileState::create_entry(&context, self.pattern_scale);
        let tile = self.create_tile(context.patch.id, entry.content.transform.size);
        let TileCache { tracker, hatches, .. } = &self.cache;
        let batch = tessellate_ids(
            TileInputs { layers, tracker, hatches, entry: &entry, tile: &tile },
            assign_id,
        );
        (tile, TextureWindow::from_rects(context.patch.id.rect(), entry.area), batch)
    }

    /// Returns the tile that the patch of `context` shows, and by how much its width error may grow
    /// before it must be tested again.
    fn select_tile(
        &mut self,
        context: &PatchContext<'_>,
        update: &mut UpdateContext<'_>,
    ) -> (Option<(Tile, TextureWindow)>, f64) {
        let (patch, test, entries) = (context.patch, update.test, &mut self.cache.entries);
        let has_content =
            |entry: &DrapeEntry| entry.dirty_rect.is_empty() && entry.content.tile.is_some();
        if !entries.peek(&patch.id).is_some_and(has_content)
            && !self.cache.tracker.has_shapes_in(update.layers, test.estimate_search_rect(context))
        {
            return (None, f64::INFINITY);
        }
        let (validity, error_margin) = match entries.touch(&patch.id) {
            Some(entry) => test.evaluate(&mut entry.content, context),
            None => (TileValidity::Invalid, 0.0),
        };
        let is_reused = validity == TileValidity::Exact
            || (validity == TileValidity::Approximate && !test.is_camera_idle);
        // A moving camera has patches outside its view, which may never become visible.
        if !is_reused
            && !update.frusta.iter().any(|frustum| patch.bounding_volume.may_intersect(frustum))
        {
            return (None, 0.0);
        }
        let mut ancestors = patch.id.self_and_ancestors().take(1 + MAX_FALLBACK_LEVELS);
        let mut id = patch.id;
        match ancestors.find(|id| entries.peek(id).is_some()) {
            Some(_) if is_reused => update.is_converged &= validity == TileValidity::Exact,
            Some(fallback) if update.tile_budget == 0 => {
                (id, update.is_converged) = (fallback, false)
            }
            _ => {
                let has_content = self.recreate_tile(context, update);
                update.tile_budget = update.tile_budget.saturating_sub(has_content.into());
            }
        }
        // Tessellation reports more about a tile, so a dirty one is tested again in the next frame.
        let is_clean =
            self.cache.entries.peek(&id).is_some_and(|entry| entry.dirty_rect.is_empty());
        let tile = self.update_dirty_region(id, update);
        update.is_converged &=
            !self.cache.entries.peek(&id).is_some_and(|entry| entry.content.is_split);
        let tile =
            tile.map(|(tile, area)| (tile, TextureWindow::from_rects(patch.id.rect(), area)));
        (tile, if is_reused && is_clean { error_margin } else { 0.0 })
    }

    /// Replaces the entry of the patch of `context`. Returns `true` if any shape is near it.
    fn recreate_tile(&mut self, context: &PatchContext<'_>, update: &UpdateContext<'_>) -> bool {
        let mut entry = TileState::create_entry(context, self.pattern_scale);
        let has_content = self.has_shapes_near(&entry, update);
        entry.content.tile =
            has_content.then(|| self.create_tile(context.patch.id, entry.content.transform.size));
        let bytes = entry.content.entry_bytes();
        self.cache.entries.insert(context.patch.id, entry, bytes);
        has_content
    }

    /// Gives the tile `id` a new revision if it is dirty. Returns it with its bounds, unless it is blank.
    fn update_dirty_region(
        &mut self,
        id: TileId,
        update: &UpdateContext<'_>,
    ) -> Option<(Tile, Rect)> {
        let entry = self.cache.entries.peek(&id)?;
        let new_tile = (!entry.dirty_rect.is_empty()).then(|| {
            let TileState { transform, tile, .. } = &entry.content;
            let since = tile.map(|tile| (tile.revision, transform.to_region(entry.dirty_rect)));
            self.has_shapes_near(entry, update)
                .then(|| Tile { since, ..self.create_tile(id, transform.size) })
        });
        let TileEntry { dirty_rect: stale, content, area, .. } = self.cache.entries.touch(&id)?;
        if let Some(tile) = new_tile {
            content.is_split |= !update.test.is_camera_idle
                && tile.is_some()
                && self.cache.tracker.has_dynamic_shapes();
            (*stale, content.tile, content.is_blank) = (Rect::EMPTY, tile, false);
        }
        let tile = content.tile.filter(|_| !content.is_blank)?;
        self.cache.ids_in_frame.insert(tile.key.place, id);
        Some((tile, *area))
    }

    fn has_shapes_near(&self, entry: &DrapeEntry, update: &UpdateContext<'_>) -> bool {
        let rect = entry.area.expanded(compute_margin(entry, update.test.stroke_extent));
        self.cache.tracker.has_shapes_in(update.layers, rect)
    }

    fn create_tile(&self, id: TileId, size: [u32; 2]) -> Tile {
        Tile {
            key: create_key(id, self.cache.namespace),
            revision: generate_revision(),
            size,
            since: None,
        }
    }
}
