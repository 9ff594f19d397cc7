use std::path::PathBuf;

use anyhow::Result;
use geodrape::vector::{self, VectorFormat, WriteOptions};

use crate::options::InputOptions;
use crate::output;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Any vector file
    #[arg(value_name = "IN")]
    input: PathBuf,
    /// A .geojson or .arrow file
    #[arg(value_name = "OUT", value_parser = parse_output_path)]
    output: PathBuf,
    /// Keep the vertices exactly: do not cut at the antimeridian, densify curves or rewind rings
    #[arg(long)]
    as_given: bool,
    /// Allow OUT to be the same file as IN
    #[arg(long)]
    replace_input: bool,
    #[command(flatten)]
    reading: InputOptions,
}

fn parse_output_path(name: &str) -> Result<PathBuf, &'static str> {
    VectorFormat::from_output_path(name)
        .map(|_| name.into())
        .ok_or("it must end in .geojson, .json, .arrow or .feather")
}

impl Arguments {
    pub(crate) fn run(&self) -> Result<()> {
        let options = self.reading.options();
        let dataset = vector::open(&self.input, &options.read)?;
        let write = WriteOptions {
            preserve_geometry: self.as_given,
            replace_input: self.replace_input,
            shapes: options.shapes,
        };
        let warnings = dataset.save(&self.output, &write)?;
        dataset.notices().iter().chain(&warnings).for_each(output::print_message);
        Ok(())
    }
}
