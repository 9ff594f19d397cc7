//! Builds the programs that render, and ensures that they have a graphics adapter.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::install::MESA;
use crate::shell::{RunCommand, cargo_command, cli_path, new_command, target_dir};

/// Builds the optimised command, ensures that it has an adapter, and returns its path.
pub(crate) fn build_release_cli() -> Result<PathBuf> {
    build_cli("--release", "release")
}

/// Builds the command with the development profile and without the window, ensures that it has an
/// adapter, and returns its path.
pub(crate) fn build_headless_cli() -> Result<PathBuf> {
    build_cli("--no-default-features", "debug")
}

/// Builds the program that times whole scenes, ensures that it has an adapter, and returns its path.
pub(crate) fn build_scene_benchmark() -> Result<PathBuf> {
    // One build with the command lets the two share every dependency.
    cargo_command(
        "build --release --package geodrape-cli --package benches --features benches/scenes",
    )
    .run()?;
    ensure_available(&cli_path("release"))?;
    Ok(target_dir().join("release/scenes"))
}

fn build_cli(option: &str, profile_directory: &str) -> Result<PathBuf> {
    cargo_command("build --package geodrape-cli").arg(option).run()?;
    let geodrape = cli_path(profile_directory);
    ensure_available(&geodrape)?;
    Ok(geodrape)
}

/// Installs the software driver if the executable `geodrape` finds no graphics adapter.
pub(crate) fn ensure_available(geodrape: &Path) -> Result<()> {
    let probe = || {
        let output = new_command(geodrape).arg("adapter").output();
        output.with_context(|| format!("cannot start {}", geodrape.display()))
    };
    if probe()?.status.success() {
        return Ok(());
    }
    eprintln!("There is no usable graphics adapter. A software driver can render without a GPU.");
    MESA.install()?;
    let output = probe()?;
    let stderr = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "no graphics adapter after installing: {}", stderr.trim());
    Ok(())
}
