//! Coverage-guided fuzzing of the targets in `fuzz/`, on the stable toolchain.

use std::num::NonZeroU32;
use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

use crate::install::{CARGO_FUZZ, CPP};
use crate::shell::{RunCommand, cargo_command, new_command, target_dir, workspace_root};

struct Target {
    name: &'static str,
    max_input_bytes: usize,
    /// A workspace directory with seed inputs, in addition to those in `fuzz/seeds`.
    fixtures: Option<&'static str>,
    /// A subdirectory of `GEODRAPE_TEST_DATA` with more seed inputs.
    samples: Option<&'static str>,
}

const TARGETS: [Target; 5] = [
    Target {
        name: "vector-text",
        max_input_bytes: 4096,
        fixtures: Some("crates/shape-tess/tests/cases"),
        samples: Some("vector"),
    },
    Target {
        name: "vector-binary",
        max_input_bytes: 16384,
        fixtures: Some("crates/vector-io/tests/files/data"),
        samples: Some("vector"),
    },
    Target {
        name: "rasters",
        max_input_bytes: 8192,
        fixtures: Some("crates/raster-io/tests/gdal"),
        samples: Some("raster"),
    },
    Target { name: "models", max_input_bytes: 8192, fixtures: None, samples: Some("models") },
    Target { name: "shapes", max_input_bytes: 256, fixtures: None, samples: None },
];

#[derive(clap::Args)]
pub(crate) struct Options {
    /// The targets to fuzz. The default is all of them
    #[arg(value_name = "TARGET", value_parser = TARGETS.map(|target| target.name))]
    targets: Vec<String>,
    /// The duration of each target's run
    #[arg(long, value_name = "N", default_value = "300")]
    seconds: NonZeroU32,
}

pub(crate) fn run(Options { targets, seconds }: &Options) -> Result<()> {
    CPP.ensure_installed("c++")?;
    let (tool, mut failures) = (CARGO_FUZZ.ensure_installed()?, Vec::new());
    pin_dependencies()?;
    for Target { name, max_input_bytes, fixtures, samples } in TARGETS {
        if !targets.is_empty() && !targets.iter().any(|target| target == name) {
            continue;
        }
        let directory = target_dir().join("fuzz");
        let [corpus, artifacts, scratch] =
            ["corpus", "artifacts", "scratch"].map(|kind| directory.join(kind).join(name));
        [&corpus, &artifacts, &scratch].into_iter().try_for_each(fs::create_dir_all)?;
        let data = env::var_os("GEODRAPE_TEST_DATA").map(PathBuf::from);
        let seeds = [
            Some(workspace_root().join("fuzz/seeds").join(name)),
            fixtures.map(|path| workspace_root().join(path)),
            data.zip(samples).map(|(data, directory)| data.join(directory)),
        ];

        let mut fuzz = new_command(&tool);
        // Sanitizers need a nightly compiler, and safe Rust has little use for them.
        fuzz.args("fuzz run --sanitizer none --features link --codegen-units 16".split(' '));
        fuzz.arg("--target-dir").arg(&directory).arg(name).arg(corpus);
        fuzz.args(seeds.into_iter().flatten().filter(|path| path.is_dir())).arg("--");
        fuzz.args([format!("-max_total_time={seconds}"), format!("-max_len={max_input_bytes}")]);
        fuzz.args([
            "-timeout=20",
            "-rss_limit_mb=2560",
            "-verbosity=0",
            "-print_funcs=0",
            "-print_final_stats=1",
        ]);
        fuzz.arg(format!("-artifact_prefix={}/", artifacts.display()));
        if fuzz.env("TMPDIR", scratch).env("RAYON_NUM_THREADS", "1").run().is_err() {
            failures.push(format!("{name} (see {})", artifacts.display()));
        }
    }
    ensure!(failures.is_empty(), "fuzzing failed: {}", failures.join(", "));
    Ok(())
}

/// Runs rustfmt and clippy on the fuzz targets, which are outside the workspace.
pub(crate) fn lint() -> Result<()> {
    pin_dependencies()?;
    let run_in_fuzz_directory = |mut command: Command| {
        command
            .current_dir(workspace_root().join("fuzz"))
            .env("CARGO_TARGET_DIR", target_dir())
            .run()
    };
    run_in_fuzz_directory(cargo_command("fmt --check"))?;
    run_in_fuzz_directory(cargo_command("clippy -- -D warnings"))
}

/// Copies the workspace's lock file, so that the targets use the same dependency versions.
fn pin_dependencies() -> Result<()> {
    fs::copy(workspace_root().join("Cargo.lock"), workspace_root().join("fuzz/Cargo.lock"))
        .context("cannot copy Cargo.lock to fuzz")?;
    Ok(())
}
