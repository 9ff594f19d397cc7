use std::collections::HashSet;

use anyhow::{Result, ensure};
use geodrape::math::glam::DVec2;
use geodrape::terrain::LoadError;
use geodrape::{Hit, Location, Map, Meters, Pace, Rect, Renderer, Stack, View};
use serde_json::{Value, json};

use crate::options::{CameraOptions, ImageOptions, SceneOptions, values};
use crate::output;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// A location to pick: polygons by containment, lines and points within 1 m. Repeatable
    #[arg(long, value_name = "LON,LAT", required_unless_present_any = ["pixel", "rect"], allow_hyphen_values = true, value_parser = values::parse_location)]
    at: Vec<Location>,
    /// A pixel to pick, counted from 0,0 at the top left: whatever is drawn there. Repeatable
    #[arg(long, value_name = "X,Y", allow_hyphen_values = true, value_parser = values::parse_pixel)]
    pixel: Vec<DVec2>,
    /// A box of pixels to pick, by two opposite corners. Repeatable
    #[arg(long, value_name = "X,Y,X,Y", allow_hyphen_values = true, value_parser = values::parse_pixel_rect)]
    rect: Vec<Rect>,
    /// Also hit what is within this many pixels
    #[arg(long, value_name = "PX", default_value_t = 0)]
    tolerance: u16,
    /// Print only the topmost hit
    #[arg(long)]
    top: bool,
    /// Pick pixels on the GPU, which finds only what is topmost at each
    #[arg(long)]
    gpu: bool,
    #[command(flatten)]
    scene: SceneOptions,
    #[command(flatten)]
    image: ImageOptions,
    #[command(flatten)]
    camera: CameraOptions,
}

/// The picked location, which is `None` off the globe, and its hits.
type PickOutput = (Option<Location>, Vec<Hit>);

impl Arguments {
    /// Runs the picks, in the command-line order that `matches` records.
    pub(crate) fn run(&self, matches: &clap::ArgMatches) -> Result<()> {
        let argument_indices = |name| matches.indices_of(name).into_iter().flatten();
        let pixels = argument_indices("pixel")
            .zip(self.pixel.iter().map(|&pixel| Rect::from_points([pixel])));
        let boxes =
            Vec::from_iter(pixels.chain(argument_indices("rect").zip(self.rect.iter().copied())));
        let [width, height] = self.image.size;
        for DVec2 { x, y } in boxes.iter().flat_map(|(_, rect)| [rect.min, rect.max]) {
            let is_inside = x.min(y) >= 0.0 && x < width.into() && y < height.into();
            ensure!(
                is_inside,
                "pixel {x},{y} is outside the image of {width}x{height}; see --size"
            );
        }
        let (mut map, suggested) = self.scene.open(self.image.size)?;
        if boxes.is_empty() {
            // Nothing is rendered, and reading the built-in heights would start to decode their
            // imagery.
            let heights = Stack { imagery: Vec::new(), ..map.terrain().sources().clone() };
            map.set_stack(heights);
        }
        let mut picks = Vec::new();
        for (argument_index, &location) in argument_indices("at").zip(&self.at) {
            picks
                .push((argument_index, (Some(location), map.pick_location(location, Meters(1.0)))));
        }
        if !boxes.is_empty() {
            let view = self.camera.view(&map, &self.image, suggested)?;
            map.frame(&view, Pace::Still)?;
            let mut renderer = self.gpu.then(Renderer::new).transpose()?;
            for (argument_index, corners) in boxes {
                picks.push((
                    argument_index,
                    self.pick_box(corners, &mut map, &view, renderer.as_mut())?,
                ));
            }
        }
        picks.sort_by_key(|&(argument_index, _)| argument_index);
        picks
            .into_iter()
            .try_for_each(|(_, found)| output::print_result(self.format_result(&map, found)?))
    }

    /// Picks the pixels between `corners`, which are equal for a single pixel.
    fn pick_box(
        &self,
        corners: Rect,
        map: &mut Map,
        view: &View,
        renderer: Option<&mut Renderer>,
    ) -> Result<PickOutput> {
        let tolerance = f64::from(self.tolerance);
        let pixel_centers = Rect { min: corners.min.floor() + 0.5, max: corners.max.floor() + 0.5 };
        let rect = pixel_centers.expanded(DVec2::splat(tolerance));
        let pick = map.pick_pixel(view, pixel_centers.center(), tolerance);
        let hits = match renderer {
            Some(renderer) => {
                let mut hits = renderer.start_pick(map, view, rect)?.wait()?.hits();
                map.sort_topmost_first(&mut hits);
                hits
            }
            None if pixel_centers.min == pixel_centers.max => pick.hits,
            None => map.pick_rect(view, rect),
        };
        Ok((pick.position.map(|position| position.location), hits))
    }

    fn format_result(&self, map: &Map, (location, hits): PickOutput) -> Result<Value, LoadError> {
        let mut hits = describe_hits(map, &hits);
        if self.top {
            hits.truncate(1);
        }
        let Some(location) = location else {
            return Ok(json!({"lon": null, "lat": null, "height": null, "hits": hits}));
        };
        let [lon, lat] = location.degrees().to_array();
        let height = map.terrain().sources().height(location)?.unwrap_or_default();
        Ok(json!({"lon": lon, "lat": lat, "height": output::round_height(height), "hits": hits}))
    }
}

/// Converts `hits` to JSON, with one entry per feature or model. Hits that are from no file are
/// omitted.
fn describe_hits(map: &Map, hits: &[Hit]) -> Vec<Value> {
    let mut seen = HashSet::new();
    let describe = |&hit: &Hit| {
        let (layer, feature) = (map.file_of(hit)?, map.feature_of(hit));
        seen.insert((layer, feature)).then_some(())?;
        let mut line =
            json!({"layer": layer, "feature": feature, "properties": map.properties_of(hit)});
        match hit {
            Hit::Label(..) => line["label"] = true.into(),
            Hit::Node(_) => line["node"] = map.node_name(hit).into(),
            _ => {}
        }
        Some(line)
    };
    hits.iter().filter_map(describe).collect()
}
