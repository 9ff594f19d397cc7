//! Installs and lints the JavaScript harness in `benches/peers`.

use std::fs;
use std::path::PathBuf;

use anyhow::Result;

use crate::install::npm_command;
use crate::shell::{RunCommand, workspace_root};

/// Runs the type checker, linter and formatter check on the harness.
pub(crate) fn lint() -> Result<()> {
    npm_command(&ensure_installed()?)?.args(["run", "--silent", "lint"]).run()
}

/// Installs the harness's npm packages if `package.json` has changed, and returns its directory.
pub(crate) fn ensure_installed() -> Result<PathBuf> {
    let directory = workspace_root().join("benches/peers");
    let manifest = fs::read(directory.join("package.json"))?;
    let installed_manifest_path = directory.join("node_modules/.installed");
    if fs::read(&installed_manifest_path).ok().as_ref() != Some(&manifest) {
        eprintln!("Installing the peers.");
        let mut npm = npm_command(&directory)?;
        npm.args(["install", "--engine-strict", "--no-package-lock", "--ignore-scripts"]);
        npm.args(["--no-audit", "--no-fund", "--loglevel=error"]).read_stdout()?;
        fs::write(installed_manifest_path, manifest)?;
    }
    Ok(directory)
}
