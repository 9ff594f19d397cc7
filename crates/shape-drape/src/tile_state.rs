//! The cached state of one tile.

use draw_list::Tile;
use geo_math::Rect;
use geo_math::glam::DVec2;
use shape_tess::StrokeExtent;
use tile_cache::TileEntry;

use crate::surface::PatchContext;
use crate::tile_transform::TileTransform;
use crate::width_error::MetricSamples;

/// A tile's state, with its bounds and its dirty region.
pub(crate) type DrapeEntry = TileEntry<TileState>;

pub(crate) struct TileState {
    pub(crate) transform: TileTransform,
    /// `None` while no shape is near.
    pub(crate) tile: Option<Tile>,
    /// Whether it is composed from groups, so that a dynamic shape's neighbours are not redrawn.
    pub(crate) is_split: bool,
    /// Whether the last tessellation of the whole tile produced no triangles.
    pub(crate) is_blank: bool,
    pub(crate) dependencies: ViewDependencies,
    pub(crate) metric_samples: MetricSamples,
}

/// The properties of the view on which a tile's triangles depend. Tessellation finds them.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct ViewDependencies {
    /// A stroke or a marker is sized in pixels.
    pub(crate) screen_metric: bool,
    /// A dash or a pattern is sized in pixels.
    pub(crate) pattern_scale: bool,
}

impl TileState {
    /// Creates the entry of a tile that has no content yet.
    pub(crate) fn create_entry(context: &PatchContext<'_>, pattern_scale: f64) -> DrapeEntry {
        let transform = TileTransform::new(context, pattern_scale);
        let TileTransform { area, degrees_per_pixel, degrees_per_meter, .. } = transform;
        let content = Self {
            transform,
            tile: None,
            is_split: false,
            is_blank: false,
            dependencies: ViewDependencies::default(),
            metric_samples: MetricSamples::new(context),
        };
        TileEntry { area, degrees_per_pixel, degrees_per_meter, dirty_rect: Rect::EMPTY, content }
    }

    /// Returns the memory of an entry with this state.
    pub(crate) fn entry_bytes(&self) -> usize {
        size_of::<DrapeEntry>() + self.transform.heap_bytes() + MetricSamples::HEAP_BYTES
    }
}

/// Returns the degrees that `extent` spans at most in the tile of `entry`.
pub(crate) fn compute_margin(entry: &DrapeEntry, extent: StrokeExtent) -> DVec2 {
    entry.margin((extent.pixels, extent.meters))
}
