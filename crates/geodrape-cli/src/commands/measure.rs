use std::path::PathBuf;

use anyhow::Result;
use geodrape::vector;
use serde_json::json;

use crate::options::InputOptions;
use crate::output;

/// The number of lines in each write to standard output.
const BATCH_SIZE: usize = 1024;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Any vector file. Each feature gives a line of JSON, in metres and square metres
    file: PathBuf,
    #[command(flatten)]
    reading: InputOptions,
}

impl Arguments {
    pub(crate) fn run(&self) -> Result<()> {
        let options = self.reading.options();
        let dataset = vector::open(&self.file, &options.read)?;
        let shapes = dataset.shapes(&options.shapes);
        let measurements = shapes.measure()?;
        dataset.notices().iter().chain(&shapes.notices()).for_each(output::print_message);
        let line = |(size, feature): (&vector::Measurement, usize)| {
            let mut line = json!({"feature": feature, "length": size.length.0, "area": size.area});
            if let Some(id) = dataset.id(feature) {
                line["id"] = id.to_json();
            }
            line.to_string()
        };
        for (index, batch) in measurements.chunks(BATCH_SIZE).enumerate() {
            output::print_result(
                batch.iter().zip(index * BATCH_SIZE..).map(line).collect::<Vec<_>>().join("\n"),
            )?;
        }
        Ok(())
    }
}
