//! Image size and camera options.

use anyhow::{Result, ensure};
use geodrape::model::OrbitCamera;
use geodrape::terrain::LoadError;
use geodrape::{Angle, LookAt, Map, Meters, Rect, View, World};

use super::values::{self, PositionArg};
use crate::output;

#[derive(clap::Args)]
#[command(next_help_heading = "Image")]
pub(crate) struct ImageOptions {
    /// The image size in pixels
    #[arg(long, value_name = "WxH", default_value = "1280x720", value_parser = values::parse_size)]
    pub(crate) size: [u32; 2],
    /// Image pixels per pixel of a stroke width or a label, as on a high-density display
    #[arg(long, value_name = "N", default_value_t = 1.0, value_parser = values::parse_positive)]
    pub(crate) pixel_ratio: f64,
}

impl ImageOptions {
    pub(crate) fn view(&self, map: &Map, camera: &LookAt) -> Result<View> {
        Ok(map.view(camera, self.size)?.with_pixel_ratio(self.pixel_ratio))
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "View (with none, the data is framed)")]
pub(crate) struct CameraOptions {
    /// The point at the image's centre; on the ground unless HEIGHT is given
    #[arg(long, value_name = "LON,LAT[,HEIGHT]", allow_hyphen_values = true, value_parser = values::parse_position)]
    look_at: Option<PositionArg>,
    /// Metres from the eye to that point
    #[arg(long, value_name = "M", allow_negative_numbers = true, value_parser = values::parse_range)]
    range: Option<Meters>,
    /// Degrees clockwise from north
    #[arg(long, value_name = "DEG", allow_negative_numbers = true, value_parser = values::parse_number)]
    heading: Option<f64>,
    /// Degrees from looking straight down
    #[arg(long, value_name = "DEG", allow_negative_numbers = true, value_parser = values::parse_tilt)]
    tilt: Option<Angle>,
    /// The vertical field of view in degrees [default: 45]
    #[arg(long, value_name = "DEG", allow_negative_numbers = true, value_parser = values::parse_fov)]
    fov: Option<Angle>,
    /// Frame this box; on an endless map it may span more than 360 degrees
    #[arg(long, value_name = "W,S,E,N", allow_hyphen_values = true, value_parser = values::parse_bbox, conflicts_with_all = ["look_at", "range"])]
    bbox: Option<Rect>,
}

impl CameraOptions {
    /// Returns the camera for a model that is displayed without a globe.
    pub(super) fn create_orbit_camera(&self) -> Result<OrbitCamera> {
        let is_placed = self.look_at.is_some() || self.bbox.is_some();
        ensure!(
            !is_placed,
            "--look-at and --bbox need the model to stand somewhere; add --place LON,LAT"
        );
        let base = OrbitCamera::default();
        Ok(OrbitCamera {
            heading: self.heading.map_or(base.heading, Angle::from_degrees),
            tilt: self.tilt.unwrap_or(base.tilt),
            fov: self.fov.unwrap_or(base.fov),
            range: self.range.map(|range| range.0),
        })
    }

    /// Returns the view of [`camera`](Self::camera), or an error if its eye is below the terrain.
    pub(crate) fn view(
        &self,
        map: &Map,
        image: &ImageOptions,
        suggested: Option<LookAt>,
    ) -> Result<View> {
        let camera = self.camera(map, image.size, suggested);
        if let Some(tilt) = self.tilt.filter(|tilt| tilt.degrees() - camera.tilt.degrees() > 1e-6) {
            output::print_message(format_args!(
                "lowered the tilt from {} to {} degrees, since terrain would hide the data; give \
                 --look-at and --range to choose the view yourself",
                tilt.degrees(),
                camera.tilt.degrees()
            ));
        }
        let view = image.view(map, &camera)?;
        check_eye(map, &view)?;
        Ok(view)
    }

    /// Returns the camera that the options specify. `suggested` replaces the automatic framing.
    pub(crate) fn camera(&self, map: &Map, size: [u32; 2], suggested: Option<LookAt>) -> LookAt {
        let base =
            suggested.filter(|_| self.look_at.is_none() && self.bbox.is_none()).unwrap_or_default();
        let oriented = LookAt {
            heading: self.heading.map_or(base.heading, Angle::from_degrees),
            tilt: self.tilt.unwrap_or(base.tilt),
            fov: self.fov.unwrap_or(base.fov),
            ..base
        };
        if let (Some(PositionArg { location, height }), Some(range)) = (self.look_at, self.range) {
            return LookAt { location, height, range, ..oriented };
        }
        let framed = match self.bbox {
            Some(bbox) => oriented.fit_rect(bbox, map.world(), size, 1.0),
            None if suggested.is_some() => oriented,
            None if self.look_at.is_none() && self.range.is_none() => {
                return map.framing_from(oriented, size);
            }
            None => map.framing_from(oriented, size),
        };
        let PositionArg { location, height } = self
            .look_at
            .unwrap_or(PositionArg { location: framed.location, height: framed.height });
        let range = self.range.unwrap_or(framed.range);
        let camera = map.avoid_terrain(LookAt { location, height, range, ..oriented });
        LookAt { range: self.range.unwrap_or(camera.range), ..camera }
    }
}

/// Returns an error if the eye of `view` is below the terrain, whose underside is not rendered.
pub(crate) fn check_eye(map: &Map, view: &View) -> Result<()> {
    let depth = -measure_eye_height(map, view)?;
    ensure!(
        depth < 0.01,
        "the eye is {depth:.2} m under the ground; lower the tilt, or look at a higher point"
    );
    Ok(())
}

/// Returns the height of the eye above the terrain, in metres.
fn measure_eye_height(map: &Map, view: &View) -> Result<f64, LoadError> {
    let World::Globe(planet) = map.world() else { return Ok(view.eye().z) };
    let eye = planet.to_geodetic(view.eye());
    Ok((eye.height - map.terrain().sources().read_rendered_height(eye.location)?).0)
}
