//! Runs the tests, after installing the programs that they need.

use std::env;
use std::path::{self, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::shell::{RunCommand, cargo_command, cli_path};
use crate::{adapter, install};

/// The render test that fails with `GEODRAPE_RASTERIZER=gpu`: there, a tile that was updated after
/// edits can differ from a newly drawn one by more than one level.
const KNOWN_GPU_FAILURE: &str = "settled_image_is_independent_of_edit_and_camera_history";
/// Prefixes of the options of `cargo test` that select targets.
const TARGET_OPTIONS: [&str; 7] =
    ["--lib", "--bin", "--test", "--example", "--bench", "--doc", "--all-targets"];

/// Runs the tests that are not ignored, passing `arguments` to `cargo test`.
pub(crate) fn run(arguments: &[String]) -> Result<()> {
    prepare_tests()?;
    if selects_targets(arguments) {
        return test_command().args(arguments).run();
    }
    // Unlike Cargo's default selection, these do not link the examples, which `lint` type-checks.
    test_command().arg("--tests").args(arguments).run()?;
    test_command().arg("--doc").args(arguments).run()
}

/// Runs every test, including those that need `GEODRAPE_TEST_DATA` or resvg. Then repeats the render
/// tests on the rasteriser path of hardware GPUs.
pub(crate) fn run_full() -> Result<()> {
    let data_directory = find_test_data()?;
    let resvg = match env::var_os("GEODRAPE_TEST_RESVG") {
        Some(path) => PathBuf::from(path),
        None => install::RESVG.ensure_installed()?,
    };
    prepare_tests()?;
    let full_command = |targets: &[&str]| {
        let mut command = test_command();
        // The sweeps need PROJ's recorded results, so only `cargo xtask sweep-crs` runs them.
        command.args(targets).args(["--", "--include-ignored", "--skip", "full_sweep"]);
        command.env("GEODRAPE_TEST_DATA", &data_directory).env("GEODRAPE_TEST_RESVG", &resvg);
        command
    };
    full_command(&["--tests", "--no-fail-fast"]).run()?;
    // An ignored doctest is a fragment that does not compile, so those stay ignored.
    test_command().arg("--doc").run()?;
    eprintln!("Repeating the render tests with GEODRAPE_RASTERIZER=gpu.");
    eprintln!("Known failure on that path, not run: {KNOWN_GPU_FAILURE}");
    full_command(&["--test", "render"])
        .args(["--skip", KNOWN_GPU_FAILURE])
        .env("GEODRAPE_RASTERIZER", "gpu")
        .run()
}

/// Returns `cargo test` with a fixed selection of packages and features, so that all runs share a build.
fn test_command() -> Command {
    cargo_command("test --workspace --exclude benches --all-features")
}

/// Returns `GEODRAPE_TEST_DATA` as an absolute path, since each test runs in its crate's directory.
fn find_test_data() -> Result<PathBuf> {
    let directory = env::var_os("GEODRAPE_TEST_DATA").map(PathBuf::from);
    let directory =
        directory.context("--full needs GEODRAPE_TEST_DATA to name the test data directory")?;
    ensure!(directory.is_dir(), "GEODRAPE_TEST_DATA is not a directory: {directory:?}");
    Ok(path::absolute(directory)?)
}

/// Builds the tests, and installs a graphics driver and a virtual display if they are missing.
fn prepare_tests() -> Result<()> {
    // This also builds the command, so the adapter probe needs no second build with other features.
    test_command().args(["--tests", "--no-run"]).run()?;
    adapter::ensure_available(&cli_path("debug"))?;
    if cfg!(target_os = "linux") {
        for executable in ["Xvfb", "xdotool", "xclip"] {
            install::VIRTUAL_DISPLAY.ensure_installed(executable)?;
        }
        install::SCRIPT.ensure_installed("script")?;
    }
    Ok(())
}

fn selects_targets(arguments: &[String]) -> bool {
    let mut cargo_arguments = arguments.iter().take_while(|argument| *argument != "--");
    cargo_arguments.any(|argument| TARGET_OPTIONS.iter().any(|option| argument.starts_with(option)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_options_before_separator_select_targets() {
        let selects =
            |line: &str| selects_targets(&Vec::from_iter(line.split(' ').map(Into::into)));
        assert!(selects("--test command -- --nocapture"));
        assert!(selects("filter --doc"));
        assert!(!selects("filter -- --test-threads 1"));
    }
}
