//! Decides what a file's values mean, from the user's settings, its metadata and its statistics.

use super::band_interpretation::{BandInterpretation, BandMetadata, MIN_HEIGHT};
use super::bands::SampleType;
use super::gdal_metadata::{FOOT, SURVEY_FOOT};
use super::inference::{self, USUAL_NO_DATA, UndeclaredNoData};
use super::sampler::{SampleBlock, Sampler};
use super::stretch::{Distribution, get_stretch_range};
use crate::error::{RasterErrorKind, Result};
use crate::pyramid::geotransform::GeoTransform;
use crate::raster::RasterKind;
use crate::source_spec::SourceSpec;

/// The maximum number of values per band from which a stretch is computed.
const MAX_STRETCH_SAMPLE_COUNT: usize = 1 << 16;

/// The interpretation of a file's bands, with the statistics and warnings that it produced.
pub(super) struct InterpreterOutput {
    pub(super) interpretation: BandInterpretation,
    /// The distribution from which the stretch was computed, unless it was given or is not needed.
    pub(super) distribution: Option<Distribution>,
    /// A sentence for each assumption that was made.
    pub(super) warnings: Vec<String>,
}

struct Interpreter<'a> {
    interpretation: BandInterpretation,
    warnings: Vec<String>,
    spec: &'a SourceSpec,
    sampler: Sampler<'a>,
}

/// Interprets the file that `metadata` describe. Removes its overviews from `sampler` if they are
/// corrupted by an undeclared no-data value.
///
/// # Errors
///
/// If `spec` names a band or an encoding that the file does not have, or if a block that is
/// needed for statistics cannot be read.
pub(super) fn interpret<'a>(
    metadata: BandMetadata,
    spec: &'a SourceSpec,
    geotransform: &GeoTransform,
    sampler: Sampler<'a>,
) -> Result<InterpreterOutput> {
    let interpretation = choose_bands(metadata, spec)?;
    let mut interpreter = Interpreter { interpretation, warnings: Vec::new(), spec, sampler };
    interpreter.check_alpha();
    let no_data = interpreter.find_no_data();
    let assumed_unit = geotransform.meters_per_unit().filter(|&unit| {
        let is_foot = (unit - FOOT).abs() < 10.0 * (SURVEY_FOOT - FOOT);
        is_foot && spec.scale.is_none() && interpreter.interpretation.metadata.gdal.unit.is_none()
    });
    interpreter.choose_kind(geotransform.get_pixel_size() as f32, assumed_unit)?;
    interpreter.report_no_data(no_data);
    let Interpreter { interpretation, warnings, .. } = &mut interpreter;
    if interpretation.kind == RasterKind::Heights && assumed_unit.is_some() {
        interpretation.metadata.gdal.unit = assumed_unit;
        warnings.push(
            "it states no vertical unit, so its heights are assumed to be in feet, as its grid is; \
             add #scale=1 if they are in metres"
                .into(),
        );
    }
    let distribution = interpreter.choose_range()?;
    Ok(InterpreterOutput {
        interpretation: interpreter.interpretation,
        distribution,
        warnings: interpreter.warnings,
    })
}

/// Returns the interpretation of the file as unstretched imagery, with its colour and alpha bands
/// selected.
fn choose_bands(mut metadata: BandMetadata, spec: &SourceSpec) -> Result<BandInterpretation> {
    metadata.alpha = metadata.roles.find_alpha_band(metadata.alpha, metadata.band_count);
    let color_count = metadata.band_count - usize::from(metadata.alpha.is_some());
    let bands = match spec.bands.as_deref() {
        Some(&[red, green, blue]) => [red, green, blue],
        Some(&[band]) => [band; 3],
        _ if color_count >= 3 => {
            metadata.roles.find_color_bands(metadata.band_count).unwrap_or([0, 1, 2])
        }
        _ => [0; 3],
    };
    if let Some(band) = bands.iter().find(|&&band| band >= metadata.band_count) {
        return Err(RasterErrorKind::Usage(format!(
            "it has no band {}, only {}",
            band + 1,
            metadata.band_count
        )));
    }
    metadata.alpha.take_if(|alpha| bands.contains(alpha));
    let interpretation = BandInterpretation::new(metadata, bands, spec.encoding);
    if spec.encoding.is_some()
        && (interpretation.is_single_band()
            || interpretation.metadata.sample_type != SampleType::U8)
    {
        return Err(RasterErrorKind::Usage(
            "a height encoding requires 8-bit RGB; remove the prefix".into(),
        ));
    }
    Ok(interpretation)
}

fn collect_values(blocks: &[SampleBlock], band: usize) -> Vec<f32> {
    blocks.iter().flat_map(|block| block.get_values(band)).collect()
}

impl Interpreter<'_> {
    /// Returns whether the whole image can be sampled without decoding or downloading much of it.
    fn is_sampling_cheap(&self) -> bool {
        let has_overviews = self.sampler.levels.len() > 1;
        self.interpretation.metadata.is_seekable_tiff && (has_overviews || !self.sampler.is_remote)
    }

    /// Stops using the fourth band as alpha if it holds near-infrared, which GDAL tags as alpha by
    /// default. A block that cannot be read is reported when it is drawn.
    fn check_alpha(&mut self) {
        let BandInterpretation { metadata, encoding, .. } = &self.interpretation;
        let is_suspect =
            metadata.is_seekable_tiff && metadata.band_count == 4 && !metadata.is_premultiplied;
        if !is_suspect || metadata.alpha != Some(3) || encoding.is_some() {
            return;
        }
        let are_colors_named = self.spec.bands.is_some();
        let is_infrared = |blocks: Result<Vec<SampleBlock>>| {
            blocks.is_ok_and(|blocks| {
                inference::is_infrared(&collect_values(&blocks, 3), are_colors_named)
            })
        };
        // Overviews average opaque and transparent pixels, so the finest level must agree.
        if is_infrared(self.sampler.read_coarse_blocks())
            && is_infrared(self.sampler.read_fine_blocks())
        {
            self.interpretation.is_alpha_infrared = true;
            self.warnings.push(
                "band 4 is tagged as alpha but is almost nowhere opaque, so it is assumed to be \
                 near-infrared and the image is drawn opaque; add #opacity= to make it translucent"
                    .into(),
            );
        }
    }

    /// Finds no-data values that the file does not declare, unless the user names one. A block that
    /// cannot be read is reported when it is drawn.
    fn find_no_data(&mut self) -> UndeclaredNoData {
        let BandInterpretation { metadata, bands, .. } = &self.interpretation;
        if self.spec.no_data.is_some()
            || metadata.sample_type.byte_size() == 1
            || metadata.palette.is_some()
        {
            return UndeclaredNoData::default();
        }
        let is_declared_remotely = self.sampler.is_remote && metadata.gdal.no_data.is_some();
        let blocks = match self.is_sampling_cheap() && !is_declared_remotely {
            true => self.sampler.read_coarse_blocks().unwrap_or_default(),
            false => Vec::new(),
        };
        let mut values = collect_values(&blocks, bands[0]);
        values.retain(|&value| !self.interpretation.is_no_data(value));
        let may_be_heights =
            self.interpretation.is_single_band() && self.spec.kind != Some(RasterKind::Imagery);
        let no_data = inference::find_undeclared_no_data(&values, may_be_heights);
        self.interpretation.undeclared_no_data.clone_from(&no_data.found);
        if !no_data.is_usual_value_real && !no_data.found.contains(&USUAL_NO_DATA) {
            self.interpretation.undeclared_no_data.push(USUAL_NO_DATA);
        }
        no_data
    }

    /// Warns of the values of `no_data` that apply to the chosen kind.
    fn report_no_data(&mut self, mut no_data: UndeclaredNoData) {
        if self.interpretation.kind == RasterKind::Imagery {
            no_data.found.retain(|&value| value <= USUAL_NO_DATA);
            self.interpretation.undeclared_no_data.retain(|&value| value <= USUAL_NO_DATA);
        }
        if no_data.has_mixed_values && !no_data.found.is_empty() && !self.sampler.is_remote {
            self.sampler.levels.truncate(1);
        }
        // A value below any ground needs no assumption.
        for value in no_data.found.into_iter().filter(|&value| value > MIN_HEIGHT) {
            self.warnings.push(format!(
                "the value {value} is assumed to mean no data, though the file does not declare it; \
                 add #nodata= to name another value"
            ));
        }
    }

    /// Decides whether the file holds heights or imagery. `pixel_size` is in metres.
    fn choose_kind(&mut self, pixel_size: f32, assumed_unit: Option<f64>) -> Result<()> {
        let BandInterpretation { metadata, bands, .. } = &self.interpretation;
        let is_sensor_type =
            metadata.sample_type == SampleType::U16 && metadata.gdal.to_meters() == [1.0, 0.0];
        let stated_kind = match self.spec.kind {
            _ if !self.interpretation.is_single_band() => Some(RasterKind::Imagery),
            Some(kind) => Some(kind),
            None if metadata.gdal.unit.is_some() => Some(RasterKind::Heights),
            None if metadata.sample_type == SampleType::U8
                || metadata.roles.is_spectral(bands[0]) =>
            {
                Some(RasterKind::Imagery)
            }
            None if !self.is_sampling_cheap() && !is_sensor_type => Some(RasterKind::Heights),
            None => None,
        };
        if let Some(kind) = stated_kind {
            self.interpretation.kind = kind;
            return Ok(());
        }
        let [scale, offset] =
            metadata.gdal.to_meters().map(|value| value * assumed_unit.unwrap_or(1.0) as f32);
        // An undeclared collar is 0.
        let to_meters = |value: f32| match value == 0.0
            || value < MIN_HEIGHT
            || self.interpretation.is_no_data(value)
        {
            true => f32::NAN,
            false => value * scale + offset,
        };
        let find_evidence = |blocks: &[SampleBlock], pixel_size: f32| {
            inference::find_imagery_evidence(
                blocks,
                bands[0],
                metadata.sample_type,
                pixel_size,
                to_meters,
            )
        };
        let mut evidence =
            find_evidence(&self.sampler.read_fine_blocks().unwrap_or_default(), pixel_size);
        if evidence.is_none() && is_sensor_type {
            // High values may be confined to a part of the image, such as its clouds.
            evidence = find_evidence(&self.sampler.read_uniform_blocks()?, f32::INFINITY);
        }
        match evidence {
            Some(evidence) => self.warnings.push(format!(
                "its single band is assumed to be imagery, since {evidence}; \
                 put heights: before its name if it is terrain"
            )),
            None if is_sensor_type => self.warnings.push(
                "its single unsigned 16-bit band states no unit, and is assumed to be heights; \
                 put imagery: before its name if it is an image"
                    .into(),
            ),
            None => {}
        }
        self.interpretation.kind =
            if evidence.is_some() { RasterKind::Imagery } else { RasterKind::Heights };
        Ok(())
    }

    /// Sets the values shown as black and as white. Returns the distribution that they come from.
    fn choose_range(&mut self) -> Result<Option<Distribution>> {
        let BandInterpretation { metadata, kind, bands, .. } = &self.interpretation;
        if let Some(range) = self.spec.range {
            self.interpretation.range = range;
            return Ok(None);
        }
        if *kind == RasterKind::Heights
            || metadata.sample_type == SampleType::U8
            || metadata.palette.is_some()
        {
            return Ok(None);
        }
        let (blocks, is_single_band) =
            (self.sampler.read_uniform_blocks()?, self.interpretation.is_single_band());
        let mut values = Vec::new();
        for &band in if is_single_band { &bands[..1] } else { &bands[..] } {
            let band_values = collect_values(&blocks, band);
            let stride = (band_values.len() / MAX_STRETCH_SAMPLE_COUNT) | 1;
            values.extend(band_values.into_iter().step_by(stride));
        }
        let sample_count = values.len();
        // An undeclared collar is 0.
        values.retain(|&value| value != 0.0 && !self.interpretation.is_no_data(value));
        let [width, height] = self.sampler.levels[0].size.map(|count| count as f64);
        let pixel_count = width * height * values.len() as f64 / sample_count.max(1) as f64;
        let distribution =
            Distribution::new(values, pixel_count, metadata.sample_type, is_single_band);
        self.interpretation.range =
            get_stretch_range([&distribution]).unwrap_or(self.interpretation.range);
        Ok(Some(distribution))
    }
}
