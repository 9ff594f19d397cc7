//! The command line of `cargo xtask`.

use std::num::NonZeroU16;

use clap::{Args, Parser, Subcommand};

use crate::fuzz;

const SCENES: [&str; 7] = ["countries", "parcels", "moving", "descent", "turn", "lines", "flat"];
const PEERS: [&str; 4] = ["cesium", "maplibre", "worldwind", "cesium-ground"];

/// The workspace's development tasks.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
pub(crate) enum Task {
    /// Render the built-in showcase to a PNG, then open it in a window if there is a display
    Demo,
    /// Run the tests; each ARG goes to `cargo test`
    #[command(disable_help_flag = true)]
    Test {
        /// Also run the ignored tests, and repeat the render tests with the GPU rasteriser
        #[arg(long, conflicts_with = "arguments")]
        full: bool,
        #[arg(value_name = "ARG", allow_hyphen_values = true)]
        arguments: Vec<String>,
    },
    /// Run every static check
    Lint,
    /// Check that crates depend only on lower layers, and which of them use wgpu
    Layers,
    /// Check that no crate has an import cycle between its top-level modules
    Cycles,
    /// Check that the Rust blocks and examples of the last release still compile
    ReleasedDocs,
    /// Use each crate alone, and install the command, from git and from the packages
    Packages,
    /// Check each crate with no feature, and with each feature alone
    Features,
    /// Fuzz the parsers and the tessellators
    Fuzz(fuzz::Options),
    /// Run the benchmarks of one stage, or of all stages
    Bench(BenchOptions),
    /// Generate the benchmark scenes without running them
    Scenes,
    /// Compare every reference system, in every format, with PROJ and GDAL
    SweepCrs,
    /// Rebuild the built-in Earth from its sources
    Assets {
        #[command(subcommand)]
        subset: Option<AssetSubset>,
    },
}

#[derive(Subcommand)]
pub(crate) enum AssetSubset {
    /// Rebuild the tables of reference systems from PROJ's database instead
    Systems,
}

#[derive(Args)]
#[command(args_conflicts_with_subcommands = true)]
pub(crate) struct BenchOptions {
    #[command(subcommand)]
    pub(crate) suite: Option<BenchSuite>,
    /// The only stage to run
    #[arg(value_name = "CRATE", conflicts_with = "peers")]
    pub(crate) stage: Option<String>,
    /// Compare whole scenes with CesiumJS, MapLibre and WorldWind, as ratios
    #[arg(long)]
    pub(crate) peers: bool,
    #[command(flatten)]
    pub(crate) peer_options: PeerOptions,
}

#[derive(Subcommand)]
pub(crate) enum BenchSuite {
    /// Measure load time, frame time and memory on whole scenes; `--help` lists the arguments
    #[command(disable_help_flag = true)]
    Scenes {
        #[arg(value_name = "ARG", allow_hyphen_values = true)]
        arguments: Vec<String>,
    },
    /// Time each subcommand of `geodrape`, on small and large inputs
    Commands,
}

#[derive(Args)]
#[command(next_help_heading = "With --peers")]
#[group(requires = "peers")]
pub(crate) struct PeerOptions {
    /// The scenes to measure
    #[arg(long, value_name = "A,B", value_delimiter = ',', value_parser = SCENES, default_values = SCENES, hide_default_value = true)]
    pub(crate) scenes: Vec<String>,
    /// The peers to run. cesium-ground, Cesium's shadow volumes, takes minutes and is never fastest
    #[arg(long, value_name = "A,B", value_delimiter = ',', value_parser = PEERS, default_values = &PEERS[..3])]
    pub(crate) only: Vec<String>,
    /// The timeout of a peer's camera path
    #[arg(long, value_name = "N", default_value = "10")]
    pub(crate) seconds: NonZeroU16,
    /// Print every sample, as JSON
    #[arg(long)]
    pub(crate) json: bool,
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse_task(arguments: &str) -> Result<Task, clap::Error> {
        Task::try_parse_from(format!("xtask {arguments}").split(' '))
    }

    #[test]
    fn documented_arguments_parse() {
        for arguments in [
            "test --test command -- --nocapture",
            "cycles",
            "released-docs",
            "fuzz shapes --seconds 5",
            "bench",
            "bench geo-math",
            "bench commands",
            "bench scenes --help",
            "bench --peers --json --scenes parcels,flat --only maplibre --seconds 30",
            "assets systems",
            "sweep-crs",
        ] {
            assert!(parse_task(arguments).is_ok(), "{arguments}");
        }
        assert!(matches!(parse_task("test --full"), Ok(Task::Test { full: true, .. })));
    }

    #[test]
    fn invalid_arguments_are_rejected() {
        for arguments in [
            "fuzz shape",
            "fuzz --seconds 0",
            "bench --json",
            "bench geo-math --peers",
            "test --full filter",
        ] {
            assert!(parse_task(arguments).is_err(), "{arguments}");
        }
    }
}
