use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use geodrape::{ImageFormat, Pace, model, save_image};

use crate::options::{CameraOptions, ImageOptions, SceneOptions};
use crate::output;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The image to write: .png, .jpg, or .svg for a flat map
    #[arg(short, long, value_name = "OUT", value_parser = parse_output_path)]
    output: PathBuf,
    #[command(flatten)]
    scene: SceneOptions,
    #[command(flatten)]
    image: ImageOptions,
    #[command(flatten)]
    camera: CameraOptions,
}

fn parse_output_path(text: &str) -> Result<PathBuf, &'static str> {
    let is_known = is_svg(text.as_ref()) || ImageFormat::from_path(text).is_ok();
    is_known
        .then(|| text.into())
        .ok_or("cannot tell the format from this name; end it with .png, .jpg or .svg")
}

fn is_svg(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("svg"))
}

impl Arguments {
    pub(crate) fn run(mut self) -> Result<()> {
        geodrape::resource::check_writable(&self.output)
            .map_err(|cause| geodrape::Error::Write { path: self.output.clone(), cause })?;
        if is_svg(&self.output) {
            if let Some(file) = self.scene.files.iter().find(|file| model::is_model(file)) {
                bail!("{file}: SVG cannot show a model; write .png or .jpg");
            }
            self.scene.prefer_flat();
        }
        if !self.scene.has_globe() {
            let ((list, inputs), mut renderer) =
                super::with_renderer(|| self.scene.models_alone(&self.camera, &self.image))?;
            inputs.check_output(&self.output)?;
            return Ok(save_image(&renderer.render_models(&list)?, &self.output)?);
        }
        let ((mut map, view), mut renderer) = super::with_renderer(|| {
            let (map, suggested) = self.scene.open(self.image.size)?;
            map.list_inputs().check_output(&self.output)?;
            let view = self.camera.view(&map, &self.image, suggested)?;
            Ok((map, view))
        })?;
        if is_svg(&self.output) {
            return Ok(renderer.render_svg(&mut map, &view)?.save(&self.output)?);
        }
        let image = renderer.render_view(&mut map, &view, Pace::Still)?;
        map.describe_buried_shapes().into_iter().for_each(output::print_message);
        Ok(save_image(&image, &self.output)?)
    }
}
