//! Installs the programs that tasks need.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};

use crate::shell::{RunCommand, cargo_command, is_on_path, new_command, target_dir};

/// System software, with its package names for each of [`PACKAGE_MANAGERS`].
pub(crate) struct SystemPackage {
    name: &'static str,
    packages: [&'static str; PACKAGE_MANAGERS.len()],
}

const PACKAGE_MANAGERS: [&str; 5] = [
    "apt-get install -y --no-install-recommends",
    "dnf install -y",
    "pacman -S --needed --noconfirm",
    "zypper --non-interactive install",
    "apk add",
];

pub(crate) const MESA: SystemPackage = SystemPackage {
    name: "Mesa's software Vulkan driver",
    packages: [
        "mesa-vulkan-drivers libvulkan1",
        "mesa-vulkan-drivers vulkan-loader",
        "vulkan-swrast vulkan-icd-loader",
        "libvulkan_lvp libvulkan1",
        "mesa-vulkan-swrast vulkan-loader",
    ],
};
pub(crate) const CPP: SystemPackage =
    SystemPackage { name: "a C++ compiler", packages: ["g++", "gcc-c++", "gcc", "gcc-c++", "g++"] };

pub(crate) const VIRTUAL_DISPLAY: SystemPackage = SystemPackage {
    name: "a virtual X display, and the tools that drive it",
    packages: [
        "xvfb xdotool xclip xkb-data libxkbcommon-x11-0 libxcursor1 libxi6 libx11-xcb1",
        "xorg-x11-server-Xvfb xdotool xclip libxkbcommon-x11 libXcursor libXi libX11-xcb",
        "xorg-server-xvfb xdotool xclip libxkbcommon-x11 libxcursor libxi",
        "xorg-x11-server-Xvfb xdotool xclip libxkbcommon-x11-0 libXcursor1 libXi6 libX11-xcb1",
        "xvfb xdotool xclip libxkbcommon-x11 libxcursor libxi",
    ],
};
pub(crate) const SCRIPT: SystemPackage = SystemPackage {
    name: "`script`, which gives a test a terminal",
    packages: ["bsdutils", "util-linux-script", "util-linux", "util-linux", "util-linux-misc"],
};
pub(crate) const NPM: SystemPackage =
    SystemPackage { name: "npm", packages: ["npm", "npm", "npm", "npm-default", "npm"] };
pub(crate) const CHROMIUM: SystemPackage = SystemPackage {
    name: "Chromium, with Mesa's OpenGL",
    packages: [
        "chromium libegl1 libegl-mesa0 libgles2 libgl1-mesa-dri",
        "chromium mesa-libEGL mesa-dri-drivers",
        "chromium mesa",
        "chromium Mesa-libEGL1 Mesa-dri",
        "chromium mesa-egl mesa-gles mesa-dri-gallium",
    ],
};
pub(crate) const GDAL: SystemPackage =
    SystemPackage { name: "GDAL", packages: ["gdal-bin", "gdal", "gdal", "gdal", "gdal-tools"] };
pub(crate) const PIP: SystemPackage = SystemPackage {
    name: "pip",
    packages: ["python3-pip", "python3-pip", "python-pip", "python3-pip", "py3-pip"],
};

impl SystemPackage {
    /// Installs the software unless `command`, which it provides, is on the `PATH`.
    pub(crate) fn ensure_installed(&self, command: &str) -> Result<()> {
        if is_on_path(command) {
            return Ok(());
        }
        eprintln!("This task needs `{command}`, which was not found.");
        self.install()
    }

    /// Installs the software, after confirmation on a terminal. An error gives the command to run.
    pub(crate) fn install(&self) -> Result<()> {
        let is_present = |manager: &&str| manager.split(' ').next().is_some_and(is_on_path);
        let Some(index) = PACKAGE_MANAGERS.iter().position(is_present) else {
            bail!("install {} (on Debian: apt-get install {})", self.name, self.packages[0]);
        };
        let is_root = new_command("id").arg("-u").read_stdout()?.trim() == "0";
        let sudo = if is_root { "" } else { "sudo " };
        let mut steps = vec![format!("{sudo}{} {}", PACKAGE_MANAGERS[index], self.packages[index])];
        if PACKAGE_MANAGERS[index].starts_with("apt-get") {
            // A fresh image has no package lists.
            steps.insert(0, format!("{sudo}apt-get update"));
        }
        let script = steps.join("; ");
        let hint = format!("to install {}, run: {script}", self.name);

        let can_proceed = if io::stdin().is_terminal() {
            (is_root || is_on_path("sudo"))
                && confirm(&format!("Install {} with `{script}`?", self.name))?
        } else {
            is_root || Command::new("sudo").args(["-n", "true"]).status().is_ok_and(|s| s.success())
        };
        ensure!(can_proceed, hint);
        eprintln!("Installing {}.", self.name);
        let mut shell = new_command("sh");
        shell.args(["-c", &script]).env("DEBIAN_FRONTEND", "noninteractive");
        shell.run().map_err(|error| error.context(hint))
    }
}

/// Returns an npm command that runs in `directory`. Installs npm if it is missing.
pub(crate) fn npm_command(directory: &Path) -> Result<Command> {
    NPM.ensure_installed("npm")?;
    let mut npm = new_command(if cfg!(windows) { "npm.cmd" } else { "npm" });
    npm.current_dir(directory);
    Ok(npm)
}

/// Creates a conda environment at `prefix` with `packages` from conda-forge.
pub(crate) fn from_conda_forge(packages: &[&str], prefix: &Path) -> Result<()> {
    let conda = ["micromamba", "mamba", "conda"].into_iter().find(|name| is_on_path(name));
    let mut create =
        new_command(conda.with_context(|| format!("fetching {packages:?} needs micromamba"))?);
    create.args(["create", "--yes", "--quiet", "--channel", "conda-forge", "--prefix"]);
    create.arg(prefix).args(packages).run()
}

/// A program from the crates registry.
pub(crate) struct CargoTool {
    name: &'static str,
    version: &'static str,
    is_on_conda_forge: bool,
}

pub(crate) const CARGO_DENY: CargoTool =
    CargoTool { name: "cargo-deny", version: "0.19", is_on_conda_forge: true };
pub(crate) const CARGO_FUZZ: CargoTool =
    CargoTool { name: "cargo-fuzz", version: "0.13", is_on_conda_forge: false };
/// The independent SVG renderer of the tests, at the newest version on conda-forge.
pub(crate) const RESVG: CargoTool =
    CargoTool { name: "resvg", version: "0.47", is_on_conda_forge: true };

impl CargoTool {
    /// Returns the tool's path. If it is not on the `PATH`, installs it under the target directory,
    /// from conda-forge if possible and otherwise from source.
    pub(crate) fn ensure_installed(&self) -> Result<PathBuf> {
        let Self { name, version, is_on_conda_forge } = *self;
        if is_on_path(name) {
            return Ok(name.into());
        }
        let directory = target_dir().join("tools").join(name);
        let executable = directory.join(format!("bin/{name}{}", std::env::consts::EXE_SUFFIX));
        if is_on_conda_forge
            && !executable.exists()
            && let Err(error) = from_conda_forge(&[&format!("{name}={version}")], &directory)
        {
            eprintln!("{error}; building it instead");
        }
        if !executable.exists() {
            cargo_command(&format!("install --locked --debug {name}@~{version} --root"))
                .arg(directory)
                .run()?;
        }
        Ok(executable)
    }
}

fn confirm(question: &str) -> Result<bool> {
    eprint!("{question} [Y/n] ");
    let mut answer = String::new();
    let has_answer = io::stdin().read_line(&mut answer)? > 0;
    Ok(has_answer && matches!(answer.trim().to_lowercase().as_str(), "" | "y" | "yes"))
}
