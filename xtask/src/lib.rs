//! The workspace's development tasks. Run `cargo xtask` to list them.
//!
//! The tasks that generate data or decode images need the feature `full`. A build without it runs
//! them through the program `xtask-full`, so that the other tasks do not wait for their dependencies.

// Some helpers are used only by the tasks behind the feature.
#![cfg_attr(not(feature = "full"), allow(dead_code))]

mod adapter;
#[cfg(feature = "full")]
mod assets;
#[cfg(feature = "full")]
mod bench;
mod cli;
mod cycles;
mod demo;
mod fuzz;
mod install;
mod layers;
mod lint;
mod packages;
mod peer_harness;
#[cfg(feature = "full")]
mod peers;
mod released_docs;
#[cfg(feature = "full")]
mod scenes;
mod shell;
#[cfg(feature = "full")]
mod standalone;
mod test;
#[cfg(feature = "full")]
mod world_atlas;

use std::env;
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;

use cli::Task;

/// Runs the task that the command line names, and prints its error if it fails.
pub fn main() -> ExitCode {
    run_task(Task::parse()).unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::FAILURE
    })
}

fn run_task(task: Task) -> Result<ExitCode> {
    match task {
        Task::Demo => demo::run(),
        Task::Test { full: true, .. } => test::run_full(),
        // The raw arguments are forwarded, since clap drops a `--` that Cargo needs.
        Task::Test { .. } => test::run(&Vec::from_iter(env::args().skip(2))),
        Task::Lint => lint::check_all(),
        Task::Layers => layers::check(),
        Task::Cycles => cycles::check(),
        Task::ReleasedDocs => released_docs::check(),
        Task::Features => packages::check_features(),
        Task::Fuzz(options) => fuzz::run(&options),
        #[cfg(feature = "full")]
        Task::Packages => standalone::check(),
        #[cfg(feature = "full")]
        Task::Bench(options) => bench::run(&options),
        #[cfg(feature = "full")]
        Task::Scenes => scenes::generate().map(|directory| println!("{}", directory.display())),
        #[cfg(feature = "full")]
        Task::SweepCrs => assets::sweep_systems(),
        #[cfg(feature = "full")]
        Task::Assets { subset: None } => assets::rebuild(),
        #[cfg(feature = "full")]
        Task::Assets { subset: Some(cli::AssetSubset::Systems) } => assets::rebuild_systems(),
        #[cfg(not(feature = "full"))]
        _ => return forward_to_full_build(),
    }?;
    Ok(ExitCode::SUCCESS)
}

/// Runs `xtask-full` with this process's arguments. That program prints its own errors.
#[cfg(not(feature = "full"))]
fn forward_to_full_build() -> Result<ExitCode> {
    let mut command =
        shell::cargo_command("run --quiet --package xtask --features full --bin xtask-full --");
    let status = command.args(env::args_os().skip(1)).status()?;
    Ok(if status.success() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
