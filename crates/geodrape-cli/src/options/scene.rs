//! Options that define a scene: its files, terrain, styles and overlays.

use std::sync::Arc;

use anyhow::Result;
use geodrape::math::projection::Equirectangular;
use geodrape::model::{self, DrawList};
use geodrape::raster::{Raster, RasterData};
use geodrape::terrain::{HeightSource, ImageryLayer};
use geodrape::{InputFiles, Loaded, Location, LookAt, Map, OpenOptions, Opened, World};

use super::ground::GroundOptions;
use super::models::ModelOptions;
use super::overlays::OverlayOptions;
use super::styling::StyleArguments;
use super::{CameraOptions, ImageOptions, InputOptions};
use crate::output;

#[derive(clap::Args)]
pub(crate) struct SceneOptions {
    /// Layers of shapes, heights, imagery or models, later ones on top. With none, the showcase
    #[arg(value_name = "FILE")]
    pub(crate) files: Vec<String>,
    #[command(flatten)]
    ground: GroundOptions,
    #[command(flatten)]
    style: StyleArguments,
    #[command(flatten)]
    overlays: OverlayOptions,
    #[command(flatten)]
    reading: InputOptions,
    #[command(flatten)]
    models: ModelOptions,
}

impl SceneOptions {
    /// Returns the frame of the models, for a scene with no globe, and the files that were read.
    pub(crate) fn models_alone(
        &self,
        camera: &CameraOptions,
        image: &ImageOptions,
    ) -> Result<(DrawList, InputFiles)> {
        self.overlays.warn_omitted("a model alone has no overlays; add --place LON,LAT");
        let reading = self.reading.options().model;
        self.models.render_standalone(
            &self.files,
            &reading,
            self.ground.plain,
            camera.create_orbit_camera()?,
            image,
        )
    }

    pub(crate) fn has_globe(&self) -> bool {
        !self.models.are_alone(&self.files)
    }

    /// Selects a flat map, unless `--projection` was given.
    pub(crate) fn prefer_flat(&mut self) {
        self.ground.projection.get_or_insert(World::flat(Equirectangular));
    }

    #[cfg(feature = "window")]
    pub(crate) fn is_plain(&self) -> bool {
        self.ground.plain
    }

    /// Opens the files on a new map. Also returns a suggested camera, for the showcase or for
    /// models.
    pub(crate) fn open(&self, size: [u32; 2]) -> Result<(Map, Option<LookAt>)> {
        let (mut map, mut options) = (self.create_base_map()?, self.open_options());
        for file in &self.files {
            options.style.layer = map.layers().ids().len();
            self.add(&mut map, self.load(file, &options, None)?)?;
            map.take_notices().into_iter().for_each(output::print_message);
        }
        let suggested = if self.files.is_empty() {
            Some(map.add_showcase(size)?)
        } else {
            map.fit_camera_to_models(size)?
        };
        self.add_overlays(&mut map)?;
        Ok((map, suggested))
    }

    pub(crate) fn open_options(&self) -> OpenOptions {
        OpenOptions {
            style: self.style.options(),
            tessellator: self.style.tessellator,
            labels: self.overlays.labels(self.ground.plain),
            ..self.reading.options()
        }
    }

    /// Creates the map with its terrain and imagery, without opening the files.
    pub(crate) fn create_base_map(&self) -> Result<Map> {
        let mut map = self.ground.create_map(&self.reading.options().raster)?;
        map.other_inputs_mut().add_paths(&self.overlays.logo);
        Ok(map)
    }

    /// Reads `file`. Without `--place`, a model is placed at `default_location`.
    pub(crate) fn load(
        &self,
        file: &str,
        options: &OpenOptions,
        default_location: Option<Location>,
    ) -> Result<Loaded> {
        match model::is_model(file) {
            true => self.models.load(file, &options.model, default_location),
            false => Ok(Loaded::open(file, options)?),
        }
    }

    pub(crate) fn add(&self, map: &mut Map, file: Loaded) -> Result<()> {
        // A model is placed in its pose at time 0, so that its animation moves it on the globe.
        map.scene_mut().seek(0.0)?;
        if let Opened::Raster(Raster { data: RasterData::Heights(heights), .. }) = map.add(file)?
            && let Some(layer) = self.create_default_tint(heights)
        {
            let mut stack = map.terrain().sources().clone();
            let is_imagery = |file: &&Opened| {
                matches!(file, Opened::Raster(Raster { data: RasterData::Imagery(_), .. }))
            };
            let imagery_count = map.files().iter().filter(is_imagery).count();
            stack.imagery.insert(stack.imagery.len().saturating_sub(imagery_count), layer);
            map.set_stack(stack);
        }
        Ok(map.scene_mut().seek(self.models.time)?)
    }

    /// Returns the hypsometric tint of a file's `heights`, if the options call for one. It belongs
    /// below every imagery file.
    pub(crate) fn create_default_tint(&self, heights: &Arc<HeightSource>) -> Option<ImageryLayer> {
        self.ground.create_default_tint(heights)
    }

    /// Adds the overlays, credits and legends.
    pub(crate) fn add_overlays(&self, map: &mut Map) -> Result<()> {
        if self.ground.plain {
            self.overlays.warn_omitted("--plain draws no overlays");
        } else {
            self.overlays.add_to(map)?;
        }
        self.add_credits_and_legends(map);
        Ok(())
    }

    /// Adds the credits and legends of the map's contents, unless `--plain` was given.
    pub(crate) fn add_credits_and_legends(&self, map: &mut Map) {
        if !self.ground.plain {
            self.overlays.add_credits_and_legends(map);
        }
    }
}
