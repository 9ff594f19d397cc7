//! The options for models.

use anyhow::{Context, Result, bail};
use geodrape::math::SeaLevel;
use geodrape::model::{self, DrawList, Model, OrbitCamera, Placement};
use geodrape::scene::{Altitude, Anchor, Playback};
use geodrape::{Color, InputFiles, Loaded, Location};

use super::ImageOptions;
use super::values::{self, PositionArg};
use crate::output;

#[derive(clap::Args)]
#[command(next_help_heading = "Models")]
pub(super) struct ModelOptions {
    /// Place models here, on the ground unless HEIGHT is given. Without it they are shown alone
    #[arg(long, value_name = "LON,LAT[,HEIGHT]", allow_hyphen_values = true, value_parser = values::parse_position)]
    place: Option<PositionArg>,
    /// Metres per unit of a placed model
    #[arg(long, value_name = "N", default_value_t = 1.0, value_parser = values::parse_positive, requires = "place")]
    scale: f64,
    /// The scene's clock, which moves animated models
    #[arg(long, value_name = "SECONDS", default_value_t = 0.0, allow_negative_numbers = true, value_parser = values::parse_number)]
    pub(super) time: f64,
    /// Play only this animation
    #[arg(long, value_name = "NAME")]
    animation: Option<String>,
    /// View a model alone through one of its own cameras, by name or by index from 0
    #[arg(long, value_name = "NAME", conflicts_with = "place")]
    viewpoint: Option<String>,
}

impl ModelOptions {
    pub(super) fn are_alone(&self, files: &[String]) -> bool {
        self.place.is_none() && !files.is_empty() && files.iter().all(model::is_model)
    }

    /// Reads and places the model `file`. Without `--place`, it is placed at `default_location`.
    pub(super) fn load(
        &self,
        file: &str,
        reading: &model::ReadOptions,
        default_location: Option<Location>,
    ) -> Result<Loaded> {
        let default_location =
            default_location.map(|location| PositionArg { location, height: None });
        let Some(PositionArg { location, height }) = self.place.or(default_location) else {
            bail!("{file}: say where this model stands on the globe, with --place LON,LAT");
        };
        let on_ground = Anchor::on_ground(location);
        let anchor =
            height.map_or(on_ground, |height| Anchor::new(location, Altitude::AboveSea(height)));
        let model = self.select_animation(file, model::open(file, reading)?)?;
        Ok(Loaded::from_model(file, model, Placement { anchor, scale: self.scale }))
    }

    pub(super) fn render_standalone(
        &self,
        files: &[String],
        reading: &model::ReadOptions,
        is_plain: bool,
        camera: OrbitCamera,
        image: &ImageOptions,
    ) -> Result<(DrawList, InputFiles)> {
        let mut first = self.open(&files[0], reading)?;
        let mut inputs = InputFiles::default();
        inputs.add_paths(&first.source_files);
        for file in &files[1..] {
            let model = self.open(file, reading)?;
            inputs.add_paths(&model.source_files);
            first.scene.graft(None, Default::default(), &model.scene)?;
        }
        let Model { scene, viewpoints, background, .. } = &mut first;
        scene.seek(self.time)?;
        scene.update(&SeaLevel::default());
        let mut list = match &self.viewpoint {
            None => camera.draw_list(scene, image.size),
            Some(name) => {
                let named = scene.find(name).find(|id| viewpoints.contains(id));
                let camera = named.or_else(|| viewpoints.get(name.parse::<usize>().ok()?).copied());
                let missing = || {
                    format!("{}: none of its {} viewpoints is {name:?}", files[0], viewpoints.len())
                };
                scene.draw_list(camera.with_context(missing)?, image.size)?
            }
        };
        list.view = list.view.with_pixel_ratio(image.pixel_ratio);
        list.background =
            if is_plain { Color::BLACK } else { background.unwrap_or(model::BACKGROUND_COLOR) };
        Ok((list, inputs))
    }

    fn open(&self, file: &str, reading: &model::ReadOptions) -> Result<Model> {
        self.select_animation(file, open_model(file, reading)?)
    }

    fn select_animation(&self, file: &str, mut model: Model) -> Result<Model> {
        let Some(name) = &self.animation else { return Ok(model) };
        let chosen = model.scene.find_animations(name).next();
        let missing = || {
            let names =
                model.scene.animations().filter_map(|(_, animation)| animation.name.as_deref());
            format!("{file}: it has no animation {name:?}, only {:?}", Vec::from_iter(names))
        };
        let chosen = chosen.with_context(missing)?;
        for id in Vec::from_iter(model.scene.animations().map(|(id, _)| id)) {
            model.scene.play(id, (id == chosen).then_some(Playback::looping(0.0)))?;
        }
        Ok(model)
    }
}

/// Opens a model, and prints a warning for each skipped element.
fn open_model(file: &str, reading: &model::ReadOptions) -> Result<Model> {
    let model = model::open(file, reading)?;
    model::list_warnings(file, &model).for_each(output::print_message);
    Ok(model)
}
