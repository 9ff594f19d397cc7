//! Builds and runs the crates outside the checkout, from a git URL and from their packages.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::adapter;
use crate::packages::{PublishedCrate, check_contents};
use crate::shell::{RunCommand, cargo_command, new_command, target_dir, workspace_root};

/// The crates that are usable alone, each with the example that tests this.
const STANDALONE_EXAMPLES: [(&str, &str); 8] = [
    ("geo-math", "local_frame"),
    ("path-interp", "route"),
    ("tile-cache", "descent"),
    ("shape-tess", "world_map"),
    ("terrain-lod", "own_source"),
    ("scene-graph", "billiards"),
    ("picking", "sweep"),
    ("gpu-backend", "one_patch"),
];
/// Turns optimisation off, since this task checks the contents of the builds and not their speed.
const UNOPTIMISED: &str = "--config profile.release.opt-level=0";

/// Tests the last commit through a git URL, and the working tree through the packages.
pub(crate) fn check() -> Result<()> {
    check_contents()?;
    let scratch = tempfile::tempdir()?;
    let work_directory = scratch.path();
    let url = format!(
        "file:///{}",
        workspace_root().to_string_lossy().replace('\\', "/").trim_start_matches('/')
    );

    // Cargo considers an earlier build from a git URL fresh, even if the commit has changed.
    let package_options = PublishedCrate::list_all()?
        .into_iter()
        .map(|PublishedCrate { name, .. }| format!("-p{name}"));
    cargo_command_in(workspace_root(), "clean --quiet --release").args(package_options).run()?;
    let from_git = install_cli(work_directory, "from-git", |install| {
        install.args(["--git", &url, "--locked", "geodrape-cli"])
    })?;
    adapter::ensure_available(&from_git)?;
    let (directory, patches) = extract_packages(work_directory)?;
    let from_packages = install_cli(work_directory, "from-packages", |install| {
        install.arg("--path").arg(directory).arg("--config").arg(patches)
    })?;
    ensure!(
        render_showcase(&from_git)? == render_showcase(&from_packages)?,
        "the two commands render different images"
    );

    for (name, example) in STANDALONE_EXAMPLES {
        let project = work_directory.join(format!("with-{name}"));
        cargo_command_in(work_directory, "new --quiet --vcs none").arg(&project).run()?;
        fs::copy(
            workspace_root().join(format!("crates/{name}/examples/{example}.rs")),
            project.join("src/main.rs"),
        )?;
        cargo_command_in(&project, "add --quiet --git").args([&url, name]).run()?;
        let stdout = cargo_command_in(&project, &format!("run --quiet --release {UNOPTIMISED}"))
            .read_stdout()?;
        ensure!(!stdout.is_empty(), "the example of {name} printed nothing");
    }
    println!("Each of the eight crates works alone, and the command installs and draws both ways.");
    Ok(())
}

fn cargo_command_in(directory: &Path, arguments: &str) -> Command {
    let mut command = cargo_command(arguments);
    command.current_dir(directory).env("CARGO_TARGET_DIR", target_dir().join("outside"));
    command
}

/// Installs the command under `name` in `work_directory`, and returns the executable's path.
fn install_cli(
    work_directory: &Path,
    name: &str,
    source: impl FnOnce(&mut Command) -> &mut Command,
) -> Result<PathBuf> {
    source(
        cargo_command_in(work_directory, &format!("install {UNOPTIMISED} --root"))
            .arg(work_directory.join(name)),
    )
    .run()?;
    Ok(work_directory.join(format!("{name}/bin/geodrape{}", std::env::consts::EXE_SUFFIX)))
}

/// Extracts the packages. Returns the command's directory, and a Cargo configuration file that
/// patches the registry with the other packages.
fn extract_packages(work_directory: &Path) -> Result<(PathBuf, PathBuf)> {
    let (mut patches, mut command) = (String::from("[patch.crates-io]\n"), PathBuf::new());
    for published in PublishedCrate::list_all()? {
        new_command("tar")
            .arg("-xzf")
            .arg(published.archive_path())
            .current_dir(work_directory)
            .read_stdout()?;
        let directory = work_directory.join(&published.archive_stem);
        match published.name.as_str() {
            "geodrape-cli" => command = directory,
            name => patches += &format!("{name} = {{ path = '{}' }}\n", directory.display()),
        }
    }
    let configuration = work_directory.join("patches.toml");
    fs::write(&configuration, patches)?;
    Ok((command, configuration))
}

/// Renders the showcase, which needs the shaders, the font and the built-in Earth. Returns its pixels.
fn render_showcase(command: &Path) -> Result<Vec<u8>> {
    let image_path = command.with_extension("png");
    new_command(command).args(["render", "--size", "320x180", "-o"]).arg(&image_path).run()?;
    let mut reader = png::Decoder::new(std::io::Cursor::new(fs::read(image_path)?)).read_info()?;
    let mut pixels = vec![0; reader.output_buffer_size().context("the image is too large")?];
    reader.next_frame(&mut pixels)?;
    let distinct_value_count = std::collections::BTreeSet::from_iter(&pixels).len();
    ensure!(distinct_value_count > 100, "{} rendered a blank image", command.display());
    Ok(pixels)
}
