//! Converts a file of raw bands to a raster.

use std::sync::Arc;

use resource_io::compute_hash;
use terrain_lod::{Cancel, Sample};

use super::band_interpretation::{BandInterpretation, BandMetadata};
use super::bands::{BandReader, Bands};
use super::interpret::{InterpreterOutput, interpret};
use super::origin::FileOrigin;
use super::sampler::Sampler;
use super::sidecars;
use super::source::{AutoStretch, FileSource};
use crate::context::OpenContext;
use crate::error::Result;
use crate::options::ReadOptions;
use crate::pyramid::Pyramid;
use crate::pyramid::geotransform::GeoTransform;
use crate::pyramid::layout::{Layout, Level, OverviewSource};
use crate::raster::{Raster, RasterData, RasterInfo, RasterKind};

/// A georeferenced file of raw bands that are not yet interpreted as heights or colours.
pub(super) struct BandFile {
    pub(super) info: RasterInfo,
    pub(super) geotransform: GeoTransform,
    pub(super) levels: Vec<Level>,
    pub(super) metadata: BandMetadata,
    pub(super) origin: FileOrigin,
    pub(super) read: BandReader,
}

impl BandFile {
    pub(super) fn into_raster(self, context: &OpenContext<'_>) -> Result<Raster> {
        let Self { mut info, geotransform, mut levels, mut metadata, origin, read } = self;
        metadata.gdal = sidecars::read_gdal_metadata(context).or(metadata.gdal);
        metadata.gdal.no_data = context.spec.no_data.or(metadata.gdal.no_data);
        metadata.gdal.unit = metadata.gdal.unit.or_else(|| sidecars::read_vertical_unit(context));
        sidecars::read_band_roles(context, &mut metadata.roles);
        let sampler = Sampler::new(&mut levels, &read, origin.is_remote);
        let InterpreterOutput { interpretation, distribution, warnings } =
            interpret(metadata, context.spec, &geotransform, sampler)?;
        info.warnings.extend(warnings.iter().map(|text| format!("{}: {text}", context.name)));
        info.bounds = geotransform.bounds.into();
        let (name, options) = (context.name.to_owned(), context.options.clone());
        let builder =
            PyramidBuilder { name, options, geotransform, levels, origin, read: Arc::new(read) };
        let data =
            if interpretation.kind == RasterKind::Heights || interpretation.encoding.is_some() {
                RasterData::Heights(Arc::new(FileSource::new(
                    builder.build(interpretation, BandInterpretation::to_heights),
                    None,
                )))
            } else {
                let pyramid = builder.build(interpretation.clone(), BandInterpretation::to_colors);
                let build_pyramid = Box::new(move |range| {
                    builder.build(
                        BandInterpretation { range, ..interpretation.clone() },
                        BandInterpretation::to_colors,
                    )
                });
                let stretch =
                    distribution.map(|distribution| AutoStretch { distribution, build_pyramid });
                RasterData::Imagery(Arc::new(FileSource::new(pyramid, stretch)))
            };
        Ok(Raster { info, data })
    }
}

/// Builds pyramids of one file, for any conversion of its values.
struct PyramidBuilder {
    name: String,
    options: ReadOptions,
    geotransform: GeoTransform,
    levels: Vec<Level>,
    origin: FileOrigin,
    read: Arc<BandReader>,
}

impl PyramidBuilder {
    fn build<S: Sample>(
        &self,
        interpretation: BandInterpretation,
        convert: fn(&BandInterpretation, &Bands) -> Vec<S>,
    ) -> Pyramid<S> {
        let get_cache_key = |fingerprint| {
            compute_hash((
                fingerprint,
                format!("{interpretation:?}"),
                self.levels.len(),
                env!("CARGO_PKG_VERSION"),
            ))
        };
        let layout = Layout {
            geotransform: self.geotransform.clone(),
            levels: self.levels.clone(),
            overview_source: self
                .origin
                .fingerprint
                .map(get_cache_key)
                .map_or(OverviewSource::InMemory, OverviewSource::OnDisk),
            is_remote: self.origin.is_remote,
        };
        let read = Arc::clone(&self.read);
        let load = move |level, block_index, cancel: &Cancel| {
            Ok(read(level, block_index, cancel)?.map(|bands| convert(&interpretation, &bands)))
        };
        Pyramid::new(&self.name, layout, Box::new(load), &self.options)
    }
}
