use anyhow::Result;
use geodrape::Location;
use geodrape::terrain::LoadError;
use serde_json::json;

use crate::options::{CrsOption, TerrainOptions, values};
use crate::output;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// A location at which to print the height above sea level. Repeatable
    #[arg(long, value_name = "LON,LAT", required = true, allow_hyphen_values = true, value_parser = values::parse_location)]
    at: Vec<Location>,
    #[command(flatten)]
    terrain: TerrainOptions,
    #[command(flatten)]
    crs: CrsOption,
}

impl Arguments {
    pub(crate) fn run(&self) -> Result<()> {
        let stack = self.terrain.stack(
            &geodrape::builtin::earth().heights,
            &self.crs.raster_options(),
            &mut Default::default(),
        )?;
        for &location in &self.at {
            let height = stack.height(location).map_err(LoadError::from)?.map(output::round_height);
            let [lon, lat] = location.degrees().to_array();
            output::print_result(json!({"lon": lon, "lat": lat, "height": height}))?;
        }
        Ok(())
    }
}
