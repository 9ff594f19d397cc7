//! Dispatches a tile set to the reader of its tiles' content.

use resource_io::Redactor;

use super::image_tiles;
use super::tile_set::{TileContent, TileSet, to_tile_extent};
use crate::context::OpenContext;
use crate::error::{RasterErrorKind, Result};
use crate::raster::Raster;
use crate::source_spec::MAX_ZOOM;

impl TileSet {
    /// Applies the zoom and bounds settings of the source, and opens the set as a raster.
    pub(super) fn into_raster(mut self, context: &OpenContext<'_>) -> Result<Raster> {
        let spec = context.spec;
        let [coarsest, finest] = spec.zooms.unwrap_or([0, MAX_ZOOM]);
        let limits = to_tile_extent(spec.bounds).intersection(self.scheme.world());
        self.zooms.retain_mut(|(zoom, extent)| {
            *extent = extent.intersection(limits);
            (coarsest..=finest).contains(zoom) && extent.size().min_element() > 0.0
        });
        if self.zooms.is_empty() {
            let qualifier = if spec.zooms.is_some() || spec.bounds.is_some() {
                " within these settings"
            } else {
                ""
            };
            return Err(RasterErrorKind::Usage(format!("it has no tiles{qualifier}")));
        }
        let redactor = Redactor::new([&spec.address]);
        self.attribution = self.attribution.map(|text| redactor.mask_secrets(&text));
        match self.content {
            TileContent::Images(encoding) => {
                image_tiles::open(self, spec.encoding.or(encoding), context)
            }
            #[cfg(feature = "quantized-mesh")]
            TileContent::Meshes => super::mesh_source::open(self, context),
            #[cfg(not(feature = "quantized-mesh"))]
            TileContent::Meshes => Err(RasterErrorKind::feature_disabled("quantized-mesh")),
        }
    }
}
