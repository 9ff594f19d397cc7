use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow};
use geodrape::{Angle, Location, LookAt, Map, Pace, Renderer, save_image};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use crate::options::values::{self, check_fov, check_height, check_range, check_tilt};
use crate::options::{ImageOptions, SceneOptions, check_eye};
use crate::output;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// JSON with a member `cameras`: a list of {lon, lat, range, tilt, heading}, each with an optional height and fov
    #[arg(long, value_name = "CAMERAS.json")]
    cameras: PathBuf,
    /// The output directory for the frames: 00000.png, 00001.png and so on
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
    /// Print a line of JSON for each frame, with its time and counters
    #[arg(long)]
    stats: bool,
    /// The vertical field of view of cameras that give none
    #[arg(long, value_name = "DEG", default_value = "45", value_parser = values::parse_fov)]
    fov: Angle,
    #[command(flatten)]
    scene: SceneOptions,
    #[command(flatten)]
    image: ImageOptions,
}

impl Arguments {
    pub(crate) fn run(&self) -> Result<()> {
        let cameras = read_cameras(&self.cameras, self.fov)
            .with_context(|| self.cameras.display().to_string())?;
        let ((mut map, _), mut renderer) =
            super::with_renderer(|| self.scene.open(self.image.size))?;
        if let Some(output_directory) = &self.output {
            fs::create_dir_all(output_directory).with_context(|| {
                format!("{}: cannot create the output directory", output_directory.display())
            })?;
            let mut inputs = map.list_inputs();
            inputs.add_paths([&self.cameras]);
            (0..cameras.len()).try_for_each(|index| {
                inputs.check_output(get_frame_path(output_directory, index))
            })?;
        }
        // With --stats, the output lines already show progress.
        let bar = (!self.stats).then(|| output::create_progress_bar(cameras.len() as u64));
        let mut has_warned = false;
        for (index, camera) in cameras.iter().enumerate() {
            bar.iter().for_each(|bar| bar.set_position(index as u64));
            // A camera that equals a neighbour, or is the last, gets a still image.
            let is_moving = cameras.get(index + 1).is_some_and(|next| next != camera)
                && cameras[..index].last() != Some(camera);
            let pace = if is_moving { Pace::Moving } else { Pace::Still };
            let started = Instant::now();
            let view = self.image.view(&map, camera)?;
            if self.stats || self.output.is_none() {
                renderer.draw_and_wait(&mut map, &view, pace)?;
            }
            let elapsed = started.elapsed();
            check_eye(&map, &view)
                .with_context(|| format!("{}: camera {index}", self.cameras.display()))?;
            if self.stats {
                output::print_result(format_stats(index, elapsed, &map, &renderer))?;
            }
            if let Some(output_directory) = &self.output {
                let image = renderer.render_view(&mut map, &view, pace)?;
                save_image(&image, get_frame_path(output_directory, index))?;
            }
            if !has_warned && !map.buried_shapes().is_empty() {
                map.describe_buried_shapes().into_iter().for_each(output::print_message);
                has_warned = true;
            }
        }
        Ok(())
    }
}

fn get_frame_path(output_directory: &Path, index: usize) -> PathBuf {
    output_directory.join(format!("{index:05}.png"))
}

fn format_stats(frame: usize, elapsed: Duration, map: &Map, renderer: &Renderer) -> Value {
    let draw_stats = renderer.stats();
    let triangulations = map.layers().iter().map(|(_, layer)| layer.shapes().triangulation_count());
    json!({
        "frame": frame,
        "ms": elapsed.as_micros() as f64 / 1e3,
        "tiles_drawn": draw_stats.tiles_drawn,
        "triangles": draw_stats.terrain_triangles + draw_stats.tile_triangles,
        "ground_triangles": draw_stats.terrain_triangles,
        "draw_calls": draw_stats.draw_calls,
        "gpu_bytes": draw_stats.resident_bytes,
        "triangulations": triangulations.sum::<u64>(),
    })
}

#[derive(Deserialize)]
#[serde(expecting = "an object with a member `cameras`")]
struct Flight {
    cameras: Vec<Camera>,
}

#[derive(Deserialize)]
#[serde(expecting = "a camera: an object with lon, lat and range")]
struct Camera {
    lon: f64,
    lat: f64,
    height: Option<f64>,
    range: f64,
    #[serde(default)]
    tilt: f64,
    #[serde(default)]
    heading: f64,
    fov: Option<f64>,
    #[serde(flatten)]
    unknown: BTreeMap<String, IgnoredAny>,
}

impl Camera {
    fn look_at(&self, default_fov: Angle) -> Result<LookAt, String> {
        Ok(LookAt {
            location: Location::from_degrees(self.lon, self.lat)
                .map_err(|error| error.to_string())?,
            height: self.height.map(check_height).transpose()?,
            range: check_range(self.range)?,
            heading: Angle::from_degrees(self.heading),
            tilt: check_tilt(self.tilt)?,
            fov: self.fov.map_or(Ok(default_fov), check_fov)?,
        })
    }
}

fn read_cameras(path: &Path, fov: Angle) -> Result<Vec<LookAt>> {
    let Flight { cameras } = serde_json::from_str(&encoding_rs::UTF_8.decode(&fs::read(path)?).0)?;
    for name in BTreeSet::from_iter(cameras.iter().flat_map(|camera| camera.unknown.keys())) {
        output::print_message(format_args!(
            "{}: ignored {name:?}; a camera has lon, lat, range, tilt, heading, height and fov",
            path.display()
        ));
    }
    let checked = |(index, camera): (usize, &Camera)| {
        camera.look_at(fov).map_err(|cause| anyhow!("camera {index}: {cause}"))
    };
    cameras.iter().enumerate().map(checked).collect()
}
