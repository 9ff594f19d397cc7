use std::fmt;
use std::sync::Arc;
use std::time::{Duration, Instant};

use draw_list::{Picture, TextureWindow};
use geo_math::{View, World};
use rustc_hash::FxHashSet;
use tile_cache::{Cache, Loader, Pool, Selection, TileId, TileSize};

use crate::budget::MemoryBudget;
use crate::heights::{Heights, get_cell_count};
use crate::hysteresis::CameraTolerance;
use crate::lod_bias::{LodBias, find_lod_bias};
use crate::patch::Patch;
use crate::patches::Patches;
use crate::quadtree::Quadtree;
use crate::retry::RetrySchedule;
use crate::source::{Grid, LoadError, SourceError};
use crate::terrain_sources::Stack;
use crate::texture;

/// Most loads block on disk or network I/O, so the thread count exceeds the usual core count.
const LOAD_THREAD_COUNT: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum LoadKey {
    Heights(TileId),
    Texture(TileId),
}

enum LoadedData {
    Heights(Heights),
    Texture(Picture),
}

/// The terrain of a world, at the level of detail that its views require.
pub struct Terrain {
    pub(crate) quadtree: Quadtree,
    patches: Patches,
    textures: Cache<TileId, Arc<Picture>>,
    base_texture: Arc<Picture>,
    /// The tiles whose textures the patches require.
    required_textures: FxHashSet<TileId>,
    loader: Loader<LoadKey, Result<LoadedData, SourceError>>,
    retries: RetrySchedule<LoadKey>,
    failure: Option<LoadError>,
    /// The views for which the patches were selected.
    selection_views: Vec<View>,
    camera_tolerance: CameraTolerance,
    /// The views of the last update.
    last_views: Vec<View>,
    revision: u64,
    is_loaded: bool,
    budget: MemoryBudget,
    /// Whether `budget` was set explicitly. If not, it is derived from the image size.
    is_budget_set: bool,
    /// The cache of the sources' decoded data.
    pool: Pool,
    mesh_tolerance: f64,
    /// `Some` while the budget is too small for full detail.
    lod_bias: Option<LodBias>,
}

/// The options of one update.
#[derive(Clone, Copy, PartialEq)]
struct UpdateOptions {
    loads_fallbacks: bool,
    /// Whether earlier selections may be reused, which makes the result depend on them.
    is_moving: bool,
}

impl fmt::Debug for Terrain {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Terrain")
            .field("budget", &self.budget)
            .field("failure", &self.failure)
            .finish_non_exhaustive()
    }
}

impl Terrain {
    /// Creates a terrain from the sources in `stack`. No data is read before the first update.
    pub fn new(world: World, stack: Stack) -> Self {
        Self::with_pool(world, stack, Pool::new(MemoryBudget::default().source_cache_bytes()))
    }

    fn with_pool(world: World, stack: Stack, pool: Pool) -> Self {
        stack.heights.iter().for_each(|source| source.set_cache(&pool));
        stack.imagery.iter().for_each(|layer| layer.source.set_cache(&pool));
        Self {
            base_texture: Arc::new(Picture::plain(stack.base)),
            quadtree: Quadtree::new(world, stack, pool.clone()),
            patches: Patches::default(),
            textures: Cache::default(),
            required_textures: FxHashSet::default(),
            loader: Loader::new(LOAD_THREAD_COUNT),
            retries: RetrySchedule::default(),
            failure: None,
            selection_views: Vec::new(),
            camera_tolerance: CameraTolerance::default(),
            last_views: Vec::new(),
            revision: 0,
            is_loaded: false,
            budget: MemoryBudget::default(),
            is_budget_set: false,
            pool,
            mesh_tolerance: 2.0,
            lod_bias: None,
        }
    }

    /// Replaces the world and the sources, and discards all tiles. The budget and the mesh
    /// tolerance are retained.
    pub fn replace(&mut self, world: World, stack: Stack) {
        *self = Self {
            budget: self.budget,
            is_budget_set: self.is_budget_set,
            mesh_tolerance: self.mesh_tolerance,
            revision: self.revision + 1,
            ..Self::with_pool(world, stack, self.pool.clone())
        };
    }

    /// Sets the memory limits, overriding the [default for the image size](MemoryBudget::for_image).
    pub fn set_budget(&mut self, budget: MemoryBudget) {
        self.is_budget_set = true;
        self.apply_budget(budget);
    }

    fn apply_budget(&mut self, budget: MemoryBudget) {
        (self.budget, self.is_loaded, self.lod_bias) = (budget, false, None);
        self.pool.set_budget(budget.source_cache_bytes());
    }

    /// Sets the maximum screen-space error of the mesh to `pixels`. The default is 2.
    pub fn set_mesh_tolerance(&mut self, pixels: f64) {
        (self.mesh_tolerance, self.is_loaded) = (pixels, false);
    }

    /// Returns the globe or map projection.
    pub fn world(&self) -> &World {
        &self.quadtree.world
    }

    /// Returns the sources of heights and imagery.
    pub fn sources(&self) -> &Stack {
        &self.quadtree.stack
    }

    /// Returns the memory limits.
    pub fn budget(&self) -> MemoryBudget {
        self.budget
    }

    /// Returns the bytes of main memory used by the tiles and by the sources' decoded data.
    pub fn bytes(&self) -> usize {
        self.quadtree.cache.bytes()
            + self.textures.bytes()
            + self.patches.mesh_bytes
            + self.pool.bytes()
    }

    fn tile_budget_bytes(&self) -> usize {
        self.budget.cpu
            - if self.pool.has_partitions() { self.budget.source_cache_bytes() } else { 0 }
    }

    /// Returns the patches that were visible at the last update, nearest first. For a moving
    /// camera, they may include some just outside the view.
    pub fn patches(&self) -> &[Patch] {
        &self.patches.list
    }

    /// Returns `true` if another update with the same views would change nothing.
    pub fn is_complete(&self) -> bool {
        self.is_loaded && self.is_history_independent() && !self.is_retry_due()
    }

    /// Returns a revision that changes whenever the patches may have changed.
    pub fn revision(&self) -> u64 {
        self.revision
    }

    /// Returns `true` if the patches do not depend on earlier views.
    fn is_history_independent(&self) -> bool {
        self.camera_tolerance == CameraTolerance::default()
            && self.lod_bias.is_none_or(|bias| !bias.is_inherited)
    }

    /// Returns the load error of a visible tile that falls back to its parent's data. It is cleared
    /// when a retry succeeds or the tile leaves the view.
    pub fn failure(&self) -> Option<&LoadError> {
        self.failure.as_ref()
    }

    /// Returns the time until [`update`](Self::update) retries a failed visible tile, or `None` if
    /// no retry is pending. The delay starts at 0.5 s and doubles after each failure, up to 30 s.
    ///
    /// An event loop that sleeps while the terrain is complete should wake after this delay.
    pub fn next_retry_delay(&self) -> Option<Duration> {
        self.retries.next_delay()
    }

    fn is_retry_due(&self) -> bool {
        self.next_retry_delay() == Some(Duration::ZERO)
    }

    /// Makes the next update retry all failed tiles immediately, and resets their backoff.
    pub fn retry(&mut self) {
        if !self.retries.is_empty() {
            self.retries = RetrySchedule::default();
            self.is_loaded = false;
        }
    }

    /// Selects the patches for `views` from the loaded tiles, and requests the missing ones. Never
    /// blocks: coarser data serves as a fallback. Repeated updates with the same views converge to
    /// the result of [`settle`](Self::settle).
    pub fn update(&mut self, views: &[View]) {
        self.update_selection(
            views,
            UpdateOptions { loads_fallbacks: true, is_moving: self.last_views != views },
        );
        self.patches.stitch(&self.quadtree.world);
    }

    /// A blocking update for a still camera: selects the patches for `views`, and waits until all
    /// their tiles are loaded. The result depends only on `views`.
    ///
    /// # Errors
    ///
    /// Returns the source's error if a visible tile fails to load.
    pub fn settle(&mut self, views: &[View]) -> Result<(), LoadError> {
        self.update_blocking(views, UpdateOptions { loads_fallbacks: false, is_moving: false })
    }

    /// A blocking update for a moving camera. For a slow camera, the selection extends slightly
    /// beyond the image and is reused for several frames. A level of detail that was reduced to fit
    /// the budget is retained while it remains suitable.
    ///
    /// # Errors
    ///
    /// Returns the source's error if a visible tile fails to load.
    pub fn follow(&mut self, views: &[View]) -> Result<(), LoadError> {
        self.update_blocking(views, UpdateOptions { loads_fallbacks: false, is_moving: true })
    }

    fn update_blocking(&mut self, views: &[View], options: UpdateOptions) -> Result<(), LoadError> {
        self.retry();
        self.update_selection(views, options);
        while !self.is_loaded && self.failure.is_none() {
            self.loader.wait(Result::is_err);
            self.update_selection(views, options);
        }
        self.patches.stitch(&self.quadtree.world);
        self.failure.clone().map_or(Ok(()), Err)
    }

    fn update_selection(
        &mut self,
        views: &[View],
        UpdateOptions { loads_fallbacks, is_moving }: UpdateOptions,
    ) {
        let (previous, is_history_independent) =
            (self.last_views.first().copied(), self.is_history_independent());
        let has_moved = self.last_views != views;
        views.clone_into(&mut self.last_views);
        let is_reusable = if is_moving {
            self.camera_tolerance.covers(&self.selection_views, views)
        } else {
            is_history_independent && !has_moved
        };
        if self.is_loaded && is_reusable && !self.is_retry_due() {
            return;
        }
        if has_moved || !is_moving {
            let nearest = self.patches().first().map(|patch| patch.metrics.distance);
            let step = previous.zip(views.first()).zip(nearest).filter(|_| is_moving);
            let camera_tolerance = step.map(|((previous, view), nearest)| {
                CameraTolerance::from_motion(&previous, view, nearest)
            });
            self.camera_tolerance = camera_tolerance.unwrap_or_default();
        }
        self.revision += 1;
        self.receive_results();
        self.select_patches(views, is_moving);
        self.failure = None;
        self.retries.begin_selection();
        for index in 0..self.quadtree.missing_tiles.len() {
            let id = self.quadtree.missing_tiles[index];
            let node_and_view = self.quadtree.cache.peek(&id).zip(views.first());
            let distance = node_and_view
                .map_or(0.0, |(node, view)| node.bounding_volume.distance_from(view.eye()));
            self.request_load(LoadKey::Heights(id), distance);
        }
        self.textures.next_frame();
        (0..self.patches.list.len()).for_each(|index| self.assign_texture(index, loads_fallbacks));
        self.is_loaded = !self.loader.commit();
        views.clone_into(&mut self.selection_views);
        if self.is_loaded || loads_fallbacks {
            self.trim_caches();
        }
    }

    fn receive_results(&mut self) {
        for (key, result) in self.loader.poll() {
            let (LoadKey::Heights(id) | LoadKey::Texture(id)) = key;
            if result.is_ok() {
                self.retries.record_success(&key);
            }
            match result {
                Ok(LoadedData::Heights(heights)) => self.quadtree.insert_loaded(id, heights),
                Ok(LoadedData::Texture(texture)) => {
                    _ = self.textures.insert(
                        id,
                        Arc::new(texture),
                        texture::get_byte_size(id.size()),
                    )
                }
                Err(error) => self.retries.record_failure(key, error.into(), Instant::now()),
            }
        }
    }

    /// Selects the patches at the highest level of detail that fits the budget.
    fn select_patches(&mut self, views: &[View], is_moving: bool) {
        let default_budget = views
            .iter()
            .map(|view| MemoryBudget::for_image(view.size()))
            .max_by_key(|budget| budget.cpu);
        if let Some(budget) =
            default_budget.filter(|&budget| !self.is_budget_set && budget != self.budget)
        {
            self.apply_budget(budget);
        }
        let sizes = views.iter().map(|view| TileSize::for_image(view.size()));
        let size = sizes.max().unwrap_or_default().min(self.budget.max_tile_size());
        self.quadtree.size = size;
        let culling_views = self.camera_tolerance.expand_views(views);
        let selector =
            Selection::new(views, self.world()).with_size(size).with_culling_views(&culling_views);
        self.lod_bias = find_lod_bias(self.lod_bias.filter(|_| is_moving), |detail| {
            let min_height = self.quadtree.begin_selection(&culling_views);
            let selector = selector.clone().with_detail(detail).with_min_height(min_height);
            self.patches.select(
                &selector,
                &mut self.quadtree,
                self.mesh_tolerance,
                &self.base_texture,
            );
            self.measure_budget_fraction()
        });
    }

    /// Returns the greater of the fractions of the CPU and GPU budgets that the patches need. A
    /// quarter of each budget is reserved for fallback tiles.
    fn measure_budget_fraction(&mut self) -> f64 {
        self.required_textures.clear();
        self.required_textures
            .extend(self.patches.list.iter().filter_map(|patch| patch.texture_tile));
        let usage = MemoryBudget::estimate_usage(
            self.patches(),
            self.required_textures.len(),
            self.quadtree.size,
        );
        let cpu = (usage.cpu + self.quadtree.bytes_in_use) as f64 / self.tile_budget_bytes() as f64;
        cpu.max(usage.gpu as f64 / self.budget.gpu as f64) / 0.75
    }

    fn assign_texture(&mut self, index: usize, loads_fallback: bool) {
        let patch = &mut self.patches.list[index];
        let Some(tile) = patch.texture_tile else { return };
        let mut try_assign = |id: &TileId| {
            let Some(texture) = self.textures.touch(id) else { return false };
            if !Arc::ptr_eq(texture, &patch.texture.0) {
                patch.texture = (
                    texture.clone(),
                    TextureWindow::from_rects(patch.rect, texture::get_bounds(*id)),
                );
            }
            true
        };
        if try_assign(&tile) {
            return;
        }
        let has_fallback = tile
            .self_and_ancestors()
            .any(|id| try_assign(&id) || try_assign(&id.with_other_size()));
        let (distance, parent) = (patch.metrics.distance, patch.id.parent());
        let parent = parent.and_then(|id| self.quadtree.cache.peek(&id));
        // Until its parent's heights are loaded, a patch may still be dropped from the selection.
        if !parent.is_some_and(|node| node.is_provisional) || self.failure.is_some() {
            self.request_load(LoadKey::Texture(tile), distance);
        }
        if !has_fallback && loads_fallback {
            self.request_load(
                LoadKey::Texture(tile.self_and_ancestors().take(4).last().unwrap_or(tile)),
                -1.0,
            );
        }
    }

    fn request_load(&mut self, key: LoadKey, distance: f64) {
        if let Some((error, is_retry_due)) = self.retries.mark_needed(&key) {
            self.failure.get_or_insert_with(|| error.clone());
            if !is_retry_due {
                return;
            }
        }
        let (compositor, ellipsoid) =
            (Arc::clone(&self.quadtree.compositor), self.quadtree.world.ellipsoid());
        self.loader.request(key, distance, move |cancel| match key {
            LoadKey::Heights(id) => {
                let grid = Grid::from_cell_count(id.rect(), get_cell_count(id.size()));
                Ok(LoadedData::Heights(Heights::new(
                    id.size(),
                    compositor.heights.read(&grid, cancel)?,
                )))
            }
            LoadKey::Texture(id) => {
                texture::bake(id, &compositor, &ellipsoid, cancel).map(LoadedData::Texture)
            }
        });
    }

    fn trim_caches(&mut self) {
        let mesh_bytes = self.patches.mesh_bytes;
        let available_bytes =
            self.tile_budget_bytes().saturating_sub(mesh_bytes.max(self.budget.cpu / 8));
        self.quadtree.cache.trim(available_bytes / 4);
        self.textures.trim(available_bytes.saturating_sub(self.quadtree.cache.bytes()));
    }
}
