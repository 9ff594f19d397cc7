//! Label and overlay options.

use anyhow::Result;
use geodrape::globe::{Graticule, ScreenThing, TextStyle};
use geodrape::{Labels, Layer, Map};

use crate::output;

#[derive(clap::Args)]
#[command(next_help_heading = "Labels and overlays")]
pub(super) struct OverlayOptions {
    /// Label features with this property, or none [default: their simplestyle title]
    #[arg(long, value_name = "@PROPERTY", value_parser = labels)]
    label: Option<Labels>,
    /// Draw meridians and parallels
    #[arg(long)]
    graticule: bool,
    /// Show a compass
    #[arg(long)]
    compass: bool,
    /// Show a scale bar, which is true at the image's centre
    #[arg(long)]
    scale_bar: bool,
    /// Show the position and height of the image's centre
    #[arg(long)]
    readout: bool,
    /// Write this in the top left corner
    #[arg(long, value_name = "TEXT")]
    title: Option<String>,
    /// Show this PNG or JPEG in the top left corner
    #[arg(long, value_name = "FILE")]
    pub(super) logo: Option<String>,
    /// Omit the legend of --fill @PROPERTY or --stroke @PROPERTY
    #[arg(long)]
    no_legend: bool,
    /// Omit the attributions that sources require
    #[arg(long)]
    no_attribution: bool,
}

fn labels(text: &str) -> Result<Labels, String> {
    match text.strip_prefix('@') {
        Some(name) => Ok(Labels::Property(name.to_owned())),
        None if text.eq_ignore_ascii_case("none") => Ok(Labels::None),
        None => Err(format!("name a property with @, as in @{text}, or give none")),
    }
}

impl OverlayOptions {
    pub(super) fn labels(&self, is_plain: bool) -> Labels {
        self.label.clone().unwrap_or(if is_plain { Labels::None } else { Labels::Titles })
    }

    pub(super) fn add_to(&self, map: &mut Map) -> Result<()> {
        if self.graticule {
            let mut layer = Layer::with_renderable("graticule", Graticule::default());
            layer.is_pickable = false;
            map.layers_mut().push(layer);
        }
        let logo = self.logo.as_ref().map(geodrape::open_image);
        let things = [
            logo.transpose()?
                .map(|image| ScreenThing::Image(image.clone(), image.width().min(200).into())),
            self.title.clone().map(|title| {
                ScreenThing::Text(title, TextStyle { size: 22, ..TextStyle::default() })
            }),
            self.compass.then_some(ScreenThing::Compass),
            self.readout.then_some(ScreenThing::Readout),
            self.scale_bar.then_some(ScreenThing::ScaleBar),
        ];
        things.into_iter().flatten().for_each(|thing| map.screen.add(thing));
        Ok(())
    }

    /// Warns that the requested overlays, if any, are omitted for `reason`.
    pub(super) fn warn_omitted(&self, reason: &str) {
        let options = [
            ("--graticule", self.graticule),
            ("--compass", self.compass),
            ("--scale-bar", self.scale_bar),
            ("--readout", self.readout),
            ("--title", self.title.is_some()),
            ("--logo", self.logo.is_some()),
        ];
        let requested = Vec::from_iter(
            options.into_iter().filter_map(|(name, is_requested)| is_requested.then_some(name)),
        );
        if !requested.is_empty() {
            output::print_message(format_args!("left out {}: {reason}", requested.join(", ")));
        }
    }

    /// Adds credits and legends.
    pub(super) fn add_credits_and_legends(&self, map: &mut Map) {
        if !self.no_attribution && !map.terrain().sources().attributions().is_empty() {
            map.screen.add(ScreenThing::Attribution);
        }
        if !self.no_legend {
            map.show_legends();
        }
    }
}
