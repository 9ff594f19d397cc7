//! The height quadtree. A tile uses heights resampled from its parent until its own are loaded.

use std::borrow::Cow;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, LazyLock};

use geo_math::{Location, Meters, View, World};
use tile_cache::{Cache, Pool, TileBoundingVolume, TileId, TileSize, TileSurface};

use crate::band_culling::Strips;
use crate::compositor::Compositor;
use crate::heights::{Heights, get_cell_count, to_uv};
use crate::patch;
use crate::terrain_sources::Stack;

/// An upper bound, in metres, of any peak that coarse heights may omit.
const MAX_PEAK_HEIGHT: f64 = 9000.0;

/// Above this level, bounding boxes are so tight that latitude-band culling removes no more tiles.
const MAX_BAND_CULLING_LEVEL: u8 = 6;

pub(crate) struct Node {
    pub(crate) heights: Arc<Heights>,
    pub(crate) bounding_volume: Arc<TileBoundingVolume>,
    /// Unique among all nodes.
    pub(crate) revision: u64,
    /// The revision of the parent from which `heights` were resampled, if any.
    parent_revision: Option<u64>,
    /// Whether the tile's own heights have yet to be loaded.
    needs_load: bool,
    /// Whether `needs_load` is set on this node, or on an ancestor from which its heights derive.
    pub(crate) is_provisional: bool,
    /// The node's index in the patch list when it was last selected.
    pub(crate) patch_index: usize,
    bytes: usize,
}

/// A compositor that is built on first use, so that adding sources one at a time stays linear.
type LazyCompositor = LazyLock<Compositor, Box<dyn FnOnce() -> Compositor + Send>>;

pub(crate) struct Quadtree {
    pub(crate) world: World,
    pub(crate) stack: Arc<Stack>,
    pub(crate) compositor: Arc<LazyCompositor>,
    pub(crate) cache: Cache<TileId, Node>,
    /// The size of the tiles in use.
    pub(crate) size: TileSize,
    pub(crate) last_revision: u64,
    /// One latitude-band culler per view; empty on a flat map.
    band_cullers: Vec<Strips>,
    /// The visible tiles whose heights are not loaded.
    pub(crate) missing_tiles: Vec<TileId>,
    /// The total size of the nodes that the current selection visited.
    pub(crate) bytes_in_use: usize,
}

impl Quadtree {
    pub(crate) fn new(world: World, stack: Stack, pool: Pool) -> Self {
        let (cache, stack) = (Cache::default(), Arc::new(stack));
        let sources = Arc::clone(&stack);
        let compositor = LazyCompositor::new(Box::new(move || Compositor::new(&sources, &pool)));
        Self {
            world,
            stack,
            compositor: Arc::new(compositor),
            cache,
            size: TileSize::Small,
            last_revision: 0,
            band_cullers: Vec::new(),
            missing_tiles: Vec::new(),
            bytes_in_use: 0,
        }
    }

    /// Starts a selection for `views`, and returns a lower bound of the terrain height.
    pub(crate) fn begin_selection(&mut self, views: &[View]) -> Meters {
        self.cache.next_frame();
        let (mut range, mut min_sample) = ([0.0f64; 2], 0.0f32);
        for id in TileId::roots(&self.world) {
            let Some(node) = self.get_or_update_node(id.with_size(self.size)) else { continue };
            let [low, high] = node.bounding_volume.heights();
            (range, min_sample) = (
                [range[0].min(low.0), range[1].max(high.0)],
                min_sample.min(node.heights.min_height),
            );
        }
        // The roots' bounds are conservative; no land lies much below their lowest sample.
        let min_height =
            Meters(range[0].max(1.5 * f64::from(min_sample) - 500.0 * self.stack.exaggeration));
        self.band_cullers.clear();
        if let World::Globe(ellipsoid) = self.world {
            let create_culler = |view| Strips::new(view, ellipsoid, [min_height, Meters(range[1])]);
            self.band_cullers.extend(views.iter().map(create_culler));
        }
        self.missing_tiles.clear();
        self.bytes_in_use = 0;
        min_height
    }

    /// Stores the loaded `heights` of tile `id`.
    pub(crate) fn insert_loaded(&mut self, id: TileId, heights: Heights) {
        self.insert(id, heights, None, false, false);
    }

    /// Returns the height at `location` in the finest cached tile.
    pub(crate) fn sample_height(&self, location: Location) -> Meters {
        let tiles = (0..=TileId::MAX_LEVEL)
            .map(|level| TileId::containing(&self.world, location, level).with_size(self.size));
        let finest = tiles.map_while(|id| Some((id, self.cache.peek(&id)?))).last();
        let get_height = |(id, node): (TileId, &Node)| {
            node.heights
                .sample_bilinear(to_uv(id.rect(), location.degrees()), node.heights.cell_count())
        };
        Meters(finest.map_or(0.0, get_height).into())
    }

    fn insert(
        &mut self,
        id: TileId,
        heights: Heights,
        parent_revision: Option<u64>,
        needs_load: bool,
        is_provisional: bool,
    ) -> Option<&mut Node> {
        let (rect, world, cells) = (id.rect(), &self.world, heights.cell_count());
        // Finer tiles may contain extrema that lie between these samples.
        let step = rect.size().y / cells as f64;
        let has_finer = !world.is_flat()
            && self
                .compositor
                .heights
                .get_resolution(rect)
                .is_some_and(|finest| finest < step * 2.0);
        let spacing = step * world.ellipsoid().equatorial_radius().0.to_radians();
        let margin = if has_finer {
            (3.0 * spacing).min(MAX_PEAK_HEIGHT) * self.stack.exaggeration
        } else {
            0.0
        };
        let range =
            [f64::from(heights.min_height) - margin, f64::from(heights.max_height) + margin]
                .map(Meters);
        let surface = |location: Location| {
            patch::sample_surface(world, rect, &heights, cells, location.degrees(), 0.125)
        };
        let bounding_volume = Arc::new(TileBoundingVolume::new(rect, world, range, surface)?);
        static NEXT_REVISION: AtomicU64 = AtomicU64::new(1);
        self.last_revision = NEXT_REVISION.fetch_add(1, Relaxed);
        let bytes = heights.bytes() + size_of::<TileBoundingVolume>() + size_of::<Node>();
        let node = Node {
            heights: Arc::new(heights),
            bounding_volume,
            revision: self.last_revision,
            parent_revision,
            needs_load,
            is_provisional,
            patch_index: usize::MAX,
            bytes,
        };
        Some(self.cache.insert(id, node, bytes))
    }

    /// Returns the node of tile `id`, which is created or updated if necessary.
    fn get_or_update_node(&mut self, id: TileId) -> Option<&Node> {
        let get_parent_revision =
            || id.parent().and_then(|id| self.cache.peek(&id)).map(|parent| parent.revision);
        let is_up_to_date = |node: &Node| {
            node.parent_revision.is_none() || node.parent_revision == get_parent_revision()
        };
        if !self.cache.peek(&id).is_some_and(is_up_to_date) {
            self.insert_fallback(id)?;
        }
        let node = self.cache.touch(&id)?;
        self.bytes_in_use += node.bytes;
        Some(node)
    }

    fn insert_fallback(&mut self, id: TileId) -> Option<&mut Node> {
        let (rect, size) = (id.rect(), id.size());
        let Some(resolution) =
            self.compositor.heights.get_resolution(rect).filter(|_| !self.world.is_flat())
        else {
            return self.insert(id, Heights::constant(size, 0.0), None, false, false);
        };
        let parent =
            id.parent().and_then(|parent_id| Some((parent_id, self.cache.peek(&parent_id)?)));
        // Tiles are refined to a quarter of the source's spacing, since their samples are not
        // aligned with the source's.
        let needs_load = parent.is_none()
            || 2.0 * rect.size().y / get_cell_count(size) as f64 > resolution / 4.0;
        // Reusing the other size's heights keeps the terrain in position when a resize changes the
        // tile size.
        let other_size = self
            .cache
            .peek(&id.with_other_size())
            .filter(|other_size| needs_load && !other_size.is_provisional);
        let (heights, parent_revision) = match (other_size, parent) {
            (Some(other_size), _) => (other_size.heights.resample(rect, rect, size), None),
            (_, Some((parent_id, parent))) => {
                (parent.heights.resample(parent_id.rect(), rect, size), Some(parent.revision))
            }
            _ => (Heights::constant(size, 0.0), None),
        };
        let is_provisional = needs_load || parent.is_some_and(|(_, parent)| parent.is_provisional);
        self.insert(id, heights, parent_revision, needs_load, is_provisional)
    }
}

impl TileSurface for Quadtree {
    fn prepare_tile(&mut self, id: TileId) -> bool {
        self.get_or_update_node(id).is_some()
    }

    fn bounding_volume(&self, id: TileId) -> Option<Cow<'_, TileBoundingVolume>> {
        self.cache.peek(&id).map(|node| Cow::Borrowed(&*node.bounding_volume))
    }

    fn may_be_visible(&mut self, id: TileId) -> bool {
        let Some(node) = self.cache.peek(&id) else { return false };
        let is_visible = id.level() > MAX_BAND_CULLING_LEVEL
            || self.band_cullers.is_empty()
            || self
                .band_cullers
                .iter()
                .any(|culler| culler.may_be_visible(id.rect(), node.bounding_volume.heights()));
        if is_visible && node.needs_load {
            self.missing_tiles.push(id);
        }
        is_visible
    }
}
