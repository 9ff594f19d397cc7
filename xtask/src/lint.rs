//! The static checks.

use std::process::Command;

use anyhow::Result;

use crate::shell::{RunCommand, cargo_command, new_command};
use crate::{fuzz, install, layers, packages, peer_harness, released_docs};

/// Runs the checks, fastest first.
pub(crate) fn check_all() -> Result<()> {
    cargo_command("fmt --all --check").run()?;
    layers::check()?;
    packages::check_contents()?;
    // Advisories are excluded: they change without a commit, and need the network.
    let mut cargo_deny = new_command(install::CARGO_DENY.ensure_installed()?);
    cargo_deny.args(["check", "bans", "licenses", "sources"]).run()?;
    peer_harness::lint()?;
    // This runs clippy on the whole workspace first, and reuses the metadata that clippy writes.
    released_docs::check()?;
    fuzz::lint()?;
    rustdoc_command().run()
}

fn rustdoc_command() -> Command {
    // Selecting an example enables the features of dev-dependencies, as in the clippy run. Cargo then
    // reuses that run's metadata for every dependency.
    let mut command =
        cargo_command("doc --workspace --lib --example local_frame --no-deps --all-features");
    command.env("RUSTDOCFLAGS", "-D warnings");
    command
}
