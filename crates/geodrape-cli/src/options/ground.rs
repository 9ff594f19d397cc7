//! Projection, terrain and imagery options.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, ensure};
use geodrape::raster::{self, RasterData, RasterKind};
use geodrape::terrain::{HeightSource, HeightTint, ImageryLayer};
use geodrape::{Color, InputFiles, Map, MemoryBudget, Stack, World, builtin};

use super::values;
use crate::output;

#[derive(clap::Args)]
#[command(next_help_heading = "Ground")]
pub(super) struct GroundOptions {
    /// globe, equirectangular, mercator, north-polar, south-polar, ups-north, ups-south, gnomonic-north, gnomonic-south,
    /// sinusoidal, transverse-mercator:LON or utm:33N [default: globe, or equirectangular for SVG]
    #[arg(long, value_name = "NAME")]
    pub(super) projection: Option<World>,
    #[command(flatten)]
    terrain: TerrainOptions,
    /// builtin, none, a colour, tint (by height), a file or URL, a TEMPLATE or wms:URL. Repeatable; the later wins
    /// [default: builtin, with a FILE of heights tinted]
    #[arg(long, value_name = "SOURCE")]
    imagery: Vec<String>,
    /// The factor by which heights are multiplied
    #[arg(long, value_name = "N", default_value_t = 1.0, value_parser = values::parse_positive)]
    exaggeration: f64,
    /// Draw the edges of the ground's triangles
    #[arg(long)]
    wireframe: bool,
    /// Colours exactly as given, with black space: no lighting, atmosphere or overlays
    #[arg(long)]
    pub(super) plain: bool,
    /// The megabytes that tiles may take, in main memory and again on the GPU
    /// [default: 256, or up to 1024 for an image over 1920x1080]
    #[arg(long, value_name = "MB")]
    cache_size: Option<u32>,
}

impl GroundOptions {
    /// Creates a map with the terrain and the imagery, and no layers.
    pub(super) fn create_map(&self, options: &raster::ReadOptions) -> Result<Map> {
        let (earth, mut inputs) = (builtin::earth(), InputFiles::default());
        let mut stack = Stack {
            exaggeration: self.exaggeration,
            shading: !self.plain,
            ..self.terrain.stack(&earth.heights, options, &mut inputs)?
        };
        if self.imagery.is_empty() {
            stack.imagery.clone_from(&earth.imagery);
        }
        for source in &self.imagery {
            match (source.as_str(), source.parse::<Color>()) {
                ("none", _) => {}
                ("builtin", _) => stack.imagery.extend_from_slice(&earth.imagery),
                ("tint", _) => stack.imagery.extend(stack.heights.iter().map(create_tint)),
                (_, Ok(color)) if !Path::new(source).exists() => stack.push_solid_color(color),
                _ => add_source(&mut stack, source, RasterKind::Imagery, options, &mut inputs)?,
            }
        }
        let mut map = Map::new(self.projection.clone().unwrap_or_default(), stack);
        *map.other_inputs_mut() = inputs;
        if let Some(megabytes) = self.cache_size {
            let bytes = (megabytes as usize).saturating_mul(1 << 20);
            map.set_budget(MemoryBudget { cpu: bytes, gpu: bytes });
        }
        map.appearance.atmosphere = !self.plain;
        map.appearance.wireframe = self.wireframe.then_some(Color::WHITE.faded(0.5));
        Ok(map)
    }

    /// Returns the hypsometric tint of `heights`, if the options call for one.
    pub(super) fn create_default_tint(&self, heights: &Arc<HeightSource>) -> Option<ImageryLayer> {
        // The built-in imagery is too coarse and too dark to show the relief of most files.
        let by_default = self.imagery.is_empty() && !self.plain;
        (by_default || self.imagery.iter().any(|source| source == "tint"))
            .then(|| create_tint(heights))
    }
}

#[derive(clap::Args)]
pub(crate) struct TerrainOptions {
    /// builtin, none, a file or URL, terrarium:TEMPLATE or terrain-rgb:TEMPLATE. Repeatable; the finest wins
    #[arg(long, value_name = "SOURCE", default_value = "builtin")]
    terrain: Vec<String>,
}

impl TerrainOptions {
    /// Opens the sources of heights, and adds their files to `inputs`.
    pub(crate) fn stack(
        &self,
        builtin: &[Arc<HeightSource>],
        options: &raster::ReadOptions,
        inputs: &mut InputFiles,
    ) -> Result<Stack> {
        let mut stack = Stack::default();
        for source in &self.terrain {
            match source.as_str() {
                "none" => {}
                "builtin" => stack.heights.extend_from_slice(builtin),
                _ => add_source(&mut stack, source, RasterKind::Heights, options, inputs)?,
            }
        }
        Ok(stack)
    }
}

fn add_source(
    stack: &mut Stack,
    source: &str,
    kind: RasterKind,
    options: &raster::ReadOptions,
    inputs: &mut InputFiles,
) -> Result<()> {
    let is_keyword = !source.contains(['.', '/', '\\', ':', '{']) && !Path::new(source).exists();
    let keywords = if kind == RasterKind::Heights {
        "builtin or none"
    } else {
        "a CSS colour, builtin, tint or none"
    };
    ensure!(!is_keyword, "{source}: there is no such file, and it is not {keywords}");
    let raster =
        raster::open(source, &raster::ReadOptions { kind: Some(kind), ..options.clone() })?;
    raster.info.warnings.iter().for_each(output::print_message);
    inputs.add_raster(raster.clone());
    match raster.data {
        RasterData::Heights(source) => stack.heights.push(source),
        RasterData::Imagery(source) => stack.imagery.push(source.into()),
    }
    Ok(())
}

fn create_tint(heights: &Arc<HeightSource>) -> ImageryLayer {
    ImageryLayer { source: Arc::new(HeightTint::new(Arc::clone(heights))), opacity: 1.0 }
}
