//! Supplies the triangles of a frame's tiles, and queues what tessellation finds for the next update.

use std::fmt;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use draw_list::{Batch, BatchSink, CpuRasterizer, Paint, Painter, Region, Tile};
use geo_math::{Color, Image};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use tile_cache::{Ledger, TileId};

use crate::DrapeLayer;
use crate::change_tracker::ChangeTracker;
use crate::texture_mapping::HatchCache;
use crate::tile_state::{TileState, ViewDependencies};
use crate::tile_tessellator::{TileInputs, is_group, tessellate_tile};

/// The most reports that are queued, in case a caller tessellates repeatedly without an update.
const MAX_REPORT_COUNT: usize = 1 << 16;

/// What tessellating a tile found.
struct TileReport {
    id: TileId,
    dependencies: ViewDependencies,
    /// Whether the tile is blank, and how long it took; `None` if only a part was tessellated.
    whole_tile: Option<(bool, Duration)>,
}

/// The state of a draper that tessellation reads. Only an update changes it.
#[derive(Default)]
pub(crate) struct TileCache {
    pub(crate) namespace: u16,
    pub(crate) entries: Ledger<TileState>,
    pub(crate) tracker: ChangeTracker,
    /// The tiles of the current frame, by the bits of their ids.
    pub(crate) ids_in_frame: FxHashMap<u64, TileId>,
    pub(crate) hatches: HatchCache,
    reports: Mutex<Vec<TileReport>>,
    /// A moving average of the time that one tile takes to tessellate.
    tessellation_time: Duration,
}

impl TileCache {
    /// Applies the reports that were queued since the last update.
    pub(crate) fn apply_reports(&mut self) {
        for report in self.reports.get_mut().unwrap_or_else(PoisonError::into_inner).drain(..) {
            let Some(entry) = self.entries.peek_mut(&report.id) else { continue };
            let state = &mut entry.content;
            state.dependencies.screen_metric |= report.dependencies.screen_metric;
            state.dependencies.pattern_scale |= report.dependencies.pattern_scale;
            if let Some((is_blank, duration)) = report.whole_tile {
                state.is_blank = is_blank;
                self.tessellation_time = (self.tessellation_time * 7 + duration) / 8;
            }
        }
    }

    /// Returns the number of tiles that can be tessellated and drawn in `time`. It is at least 1.
    pub(crate) fn count_tiles_within(&self, time: Duration) -> usize {
        // Drawing a tile takes about twice as long as tessellating it.
        let tile_time = 3 * self.tessellation_time + Duration::from_micros(100);
        1 + usize::from(time.div_duration_f64(tile_time) as u16)
    }
}

/// Tessellates the tiles of one frame, on any number of threads. It implements [`Painter`].
pub struct TileProvider<'a> {
    cache: &'a TileCache,
    layers: SmallVec<DrapeLayer<'a>, 16>,
}

impl fmt::Debug for TileProvider<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("TileProvider")
            .field("layer_count", &self.layers.len())
            .finish_non_exhaustive()
    }
}

impl<'a> TileProvider<'a> {
    pub(crate) fn new(cache: &'a TileCache, layers: &[DrapeLayer<'a>]) -> Self {
        Self { cache, layers: layers.iter().copied().collect() }
    }

    /// Draws `tile` on the CPU with 4x multisampling, to an image with straight alpha. Fills with a
    /// hatch or an image are omitted.
    pub fn rasterize(&self, tile: &Tile) -> Image {
        let texels = self.rasterize_premultiplied(tile);
        let [width, height] = tile.size;
        Image::from_fn(width, height, |x, y| {
            Color::from_premultiplied(texels[(y * width + x) as usize].to_le_bytes())
        })
    }

    fn rasterize_premultiplied(&self, tile: &Tile) -> Vec<u32> {
        let region = Region { origin: [0; 2], size: tile.size };
        let mut rasterizer = CpuRasterizer::new(region);
        for batch in self.paint(tile, region) {
            match (&batch.paint, batch.vertices.first()) {
                (Paint::Group(group), Some(vertex)) => {
                    rasterizer.blend_texels(&self.rasterize_premultiplied(group), vertex.color[3]);
                }
                _ => _ = rasterizer.draw_batches(std::slice::from_ref(&batch)),
            }
        }
        rasterizer.resolve()
    }
}

impl Painter for TileProvider<'_> {
    fn paint(&self, tile: &Tile, region: Region) -> Vec<Batch> {
        self.paint_streaming(tile, region, &mut |_| false)
    }

    fn paint_streaming(&self, tile: &Tile, region: Region, sink: BatchSink<'_>) -> Vec<Batch> {
        let _span = tracing::trace_span!("tessellate_tile").entered();
        let TileCache { entries, tracker, ids_in_frame, hatches, reports, .. } = self.cache;
        let Some((&id, entry)) =
            ids_in_frame.get(&tile.key.place).and_then(|id| Some((id, entries.peek(id)?)))
        else {
            return Vec::new();
        };
        let start = Instant::now();
        let inputs = TileInputs { layers: &self.layers, tracker, hatches, entry, tile };
        let (batches, dependencies) = tessellate_tile(inputs, region, sink);
        let is_whole_tile = region.size == tile.size && !is_group(tile.key);
        let whole_tile = is_whole_tile.then(|| (batches.is_empty(), start.elapsed()));
        let mut reports = reports.lock().unwrap_or_else(PoisonError::into_inner);
        if reports.len() < MAX_REPORT_COUNT {
            reports.push(TileReport { id, dependencies, whole_tile });
        }
        batches
    }
}
