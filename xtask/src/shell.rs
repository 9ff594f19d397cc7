//! Finding and running other programs.

use std::env;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

/// Returns the root directory of the workspace.
pub(crate) fn workspace_root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is inside the workspace")
}

/// Returns Cargo's target directory. This executable is `TARGET/PROFILE/xtask`.
pub(crate) fn target_dir() -> PathBuf {
    let executable = env::current_exe().unwrap_or_default();
    executable.ancestors().nth(2).map_or_else(|| workspace_root().join("target"), Path::to_owned)
}

/// Returns the path of the `geodrape` executable in `profile_directory` of the target directory.
pub(crate) fn cli_path(profile_directory: &str) -> PathBuf {
    target_dir().join(profile_directory).join(format!("geodrape{}", env::consts::EXE_SUFFIX))
}

/// Returns a command that runs the program `name` in the workspace root.
pub(crate) fn new_command(name: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(name);
    command.current_dir(workspace_root());
    command
}

/// Returns a Cargo command. `arguments` are separated by spaces.
pub(crate) fn cargo_command(arguments: &str) -> Command {
    let mut command = new_command(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    command.args(arguments.split(' '));
    // These variables describe xtask. Build scripts that watch them would rerun, and
    // rebuild their dependents.
    for (name, _) in env::vars_os() {
        if name
            .to_str()
            .is_some_and(|n| n.starts_with("CARGO_PKG_") || n.starts_with("CARGO_MANIFEST_"))
        {
            command.env_remove(name);
        }
    }
    command
}

/// Returns the output of `cargo metadata` with `option`.
pub(crate) fn read_metadata(option: &str) -> Result<Value> {
    let json = cargo_command("metadata --format-version 1").arg(option).read_stdout()?;
    Ok(serde_json::from_str(&json)?)
}

pub(crate) fn is_on_path(name: &str) -> bool {
    let file = format!("{name}{}", env::consts::EXE_SUFFIX);
    env::split_paths(&env::var_os("PATH").unwrap_or_default()).any(|dir| dir.join(&file).is_file())
}

/// Runs a command. A failure becomes an error that includes the command line.
pub(crate) trait RunCommand {
    /// Prints the command line, then runs the command with inherited output.
    fn run(&mut self) -> Result<()>;
    /// Runs the command and returns its standard output.
    fn read_stdout(&mut self) -> Result<String>;
    /// Returns the program name and the arguments, for messages.
    fn command_line(&self) -> String;
}

impl RunCommand for Command {
    fn run(&mut self) -> Result<()> {
        eprintln!("$ {}", self.command_line());
        let status =
            self.status().with_context(|| format!("cannot start `{}`", self.command_line()))?;
        ensure!(status.success(), "`{}` failed ({status})", self.command_line());
        Ok(())
    }

    fn read_stdout(&mut self) -> Result<String> {
        let output = self.stderr(Stdio::inherit()).output();
        let output = output.with_context(|| format!("cannot start `{}`", self.command_line()))?;
        ensure!(output.status.success(), "`{}` failed ({})", self.command_line(), output.status);
        Ok(String::from_utf8(output.stdout)?)
    }

    fn command_line(&self) -> String {
        let name = Path::new(self.get_program()).file_name().unwrap_or_default();
        let words = [name].into_iter().chain(self.get_args());
        words.map(OsStr::to_string_lossy).collect::<Vec<_>>().join(" ")
    }
}
