//! Renders the built-in showcase.

use std::env;

use anyhow::Result;

use crate::adapter;
use crate::shell::{RunCommand, new_command, target_dir, workspace_root};

/// Writes the image with the build that compiles fastest. The window needs an optimised build to be
/// interactive, so it is built afterwards, and only if there is a display.
pub(crate) fn run() -> Result<()> {
    let image_path = target_dir().join("showcase.png");
    new_command(adapter::build_headless_cli()?).args(["render", "-o"]).arg(&image_path).run()?;
    let relative_path = image_path.strip_prefix(workspace_root()).unwrap_or(&image_path);
    println!("The showcase is in {}", relative_path.display());
    if has_display() {
        println!("Building the optimised window. Press Ctrl+C to stop here.");
        new_command(adapter::build_release_cli()?).arg("view").run()?;
    }
    Ok(())
}

fn has_display() -> bool {
    let is_set = |name| env::var_os(name).is_some_and(|value| !value.is_empty());
    !cfg!(target_os = "linux") || is_set("DISPLAY") || is_set("WAYLAND_DISPLAY")
}
