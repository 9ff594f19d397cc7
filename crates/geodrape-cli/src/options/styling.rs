//! Fill and stroke options.

use geodrape::Width;
use geodrape::shapes::Tessellator;
use geodrape::vector::{ColorSource, StyleOptions};

use super::values;

#[derive(clap::Args)]
#[command(next_help_heading = "Style")]
pub(super) struct StyleArguments {
    /// A CSS colour, none, or @PROPERTY
    #[arg(long, value_name = "PAINT")]
    fill: Option<ColorSource>,
    /// A CSS colour, none, or @PROPERTY
    #[arg(long, value_name = "PAINT")]
    stroke: Option<ColorSource>,
    /// Pixels, or metres with m
    #[arg(long, value_name = "N[m]", allow_negative_numbers = true, value_parser = values::parse_width)]
    stroke_width: Option<Width>,
    /// The polygon triangulator: auto or glu
    #[arg(long, value_name = "NAME", default_value = "auto")]
    pub(super) tessellator: Tessellator,
}

impl StyleArguments {
    pub(super) fn options(&self) -> StyleOptions {
        StyleOptions {
            fill: self.fill.clone(),
            stroke: self.stroke.clone(),
            stroke_width: self.stroke_width,
            ..Default::default()
        }
    }
}
