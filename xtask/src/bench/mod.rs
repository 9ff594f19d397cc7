//! Running the benchmarks.

mod commands;
mod table;

use std::time::SystemTime;

use anyhow::{Context, Result, ensure};

use crate::cli::{BenchOptions, BenchSuite};
use crate::shell::{RunCommand, cargo_command, new_command, read_metadata, target_dir};
use crate::{adapter, peers, scenes};

/// The stages whose benchmarks need a graphics adapter.
const STAGES_WITH_ADAPTER: [&str; 1] = ["gpu-backend"];
/// The stages whose benchmarks read the generated scenes.
const STAGES_WITH_SCENES: [&str; 3] = ["raster-io", "shape-tess", "vector-io"];

pub(crate) fn run(options: &BenchOptions) -> Result<()> {
    match &options.suite {
        Some(BenchSuite::Scenes { arguments }) => run_scenes(arguments),
        Some(BenchSuite::Commands) => commands::time_all(),
        None if options.peers => peers::compare(&options.peer_options),
        None => run_stages(options.stage.as_deref()),
    }
}

/// Runs one stage's benchmarks, building no other stage, or runs them all.
fn run_stages(selected_stage: Option<&str>) -> Result<()> {
    let mut stages = list_stages()?;
    if let Some(selected_stage) = selected_stage {
        let stage_names = stages.join(", ");
        stages.retain(|stage| stage == selected_stage);
        ensure!(
            !stages.is_empty(),
            "{selected_stage} has no benchmark; choose from {stage_names}, scenes, commands"
        );
    }
    if stages.iter().any(|stage| STAGES_WITH_ADAPTER.contains(&stage.as_str())) {
        adapter::build_headless_cli()?;
    }
    if stages.iter().any(|stage| STAGES_WITH_SCENES.contains(&stage.as_str())) {
        scenes::generate()?;
    }
    let results_directory = target_dir().join("criterion");
    let start = SystemTime::now();
    let mut command = cargo_command("bench --package benches --features");
    command.arg(stages.join(",")).env("CRITERION_HOME", &results_directory);
    command
        .args(stages.iter().map(|stage| format!("--bench={}", stage.replace('-', "_"))))
        .run()?;

    table::print(&results_directory, start)
}

fn run_scenes(arguments: &[String]) -> Result<()> {
    let is_large = |name: &String| {
        ["scale", "polygons-", "ring-"].iter().any(|prefix| name.starts_with(prefix))
    };
    let directory =
        if arguments.iter().any(is_large) { scenes::generate_large() } else { scenes::generate() }?;
    new_command(adapter::build_scene_benchmark()?).arg(directory).args(arguments).run()
}

/// Returns the stages that `benches/Cargo.toml` declares. Each is a `[[bench]]` target that requires
/// the feature of the same name.
fn list_stages() -> Result<Vec<String>> {
    let metadata = read_metadata("--no-deps")?;
    let mut packages = metadata["packages"].as_array().into_iter().flatten();
    let package = packages.find(|package| package["name"] == "benches");
    let targets = package.and_then(|package| package["targets"].as_array());
    let targets = targets.context("package benches not found in Cargo metadata")?;
    let benches = targets.iter().filter(|target| target["kind"][0] == "bench");
    Ok(benches.filter_map(|target| Some(target["name"].as_str()?.replace('_', "-"))).collect())
}
