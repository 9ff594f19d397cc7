//! Checks that the Rust blocks and examples of the last release compile against the current crates.
//!
//! The sources come from git. rustc type-checks each against the metadata of the workspace's clippy
//! run, so no dependency is built again. As in that run, all features are enabled.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::shell::{RunCommand, cargo_command, new_command, read_metadata, target_dir};

const RELEASE_COMMIT: &str = "7aaf73fa986fde15e6677463b8938194d6d7284f";

/// A released program, with the path at which it is written under the output directory.
struct Program {
    path: String,
    source: String,
}

pub(crate) fn check() -> Result<()> {
    let programs = read_programs()?;
    let output_directory = target_dir().join("released-docs");
    fs::create_dir_all(&output_directory)?;
    // The library search paths exceed the command-line limit of some systems.
    let argument_file = output_directory.join("rustc-arguments");
    fs::write(&argument_file, build_library_arguments()?.join("\n"))?;

    let mut failed_paths = Vec::new();
    for Program { path, source } in &programs {
        let source_path = output_directory.join(path);
        fs::create_dir_all(source_path.parent().context("source path has no parent")?)?;
        fs::write(&source_path, source)?;
        let mut rustc = new_command(env::var_os("RUSTC").unwrap_or_else(|| "rustc".into()));
        rustc.args("--edition=2024 --crate-name=released --emit=metadata -Awarnings".split(' '));
        rustc.arg(format!("@{}", argument_file.display())).arg("--out-dir").arg(&output_directory);
        if !rustc.arg(source_path).status().context("cannot start rustc")?.success() {
            failed_paths.push(path.as_str());
        }
    }
    ensure!(
        failed_paths.is_empty(),
        "these programs of release {RELEASE_COMMIT:.7} no longer compile:\n  {}",
        failed_paths.join("\n  ")
    );
    eprintln!("All {} programs of release {RELEASE_COMMIT:.7} compile.", programs.len());
    Ok(())
}

/// Reads every example, and every Rust block of a Markdown file, at [`RELEASE_COMMIT`].
fn read_programs() -> Result<Vec<Program>> {
    let listing =
        new_command("git").args(["ls-tree", "-r", "--name-only", RELEASE_COMMIT]).read_stdout();
    let listing = listing.with_context(|| {
        format!(
            "release commit {RELEASE_COMMIT:.7} is not in this checkout; \
             in a shallow clone, run `git fetch --unshallow`"
        )
    })?;
    let read_file =
        |path| new_command("git").args(["show", &format!("{RELEASE_COMMIT}:{path}")]).read_stdout();
    let mut programs = Vec::new();
    for path in listing.lines() {
        if path.contains("/examples/") && path.ends_with(".rs") {
            programs.push(Program { path: path.into(), source: read_file(path)? });
        } else if path.ends_with(".md") {
            programs.extend(extract_programs(path, &read_file(path)?));
        }
    }
    Ok(programs)
}

/// Converts each Rust block in `markdown` to a program, as rustdoc does. Line numbers are preserved.
fn extract_programs(path: &str, markdown: &str) -> Vec<Program> {
    let (mut lines, mut programs) = ((1..).zip(markdown.lines()), Vec::new());
    while let Some((line_number, _)) = lines.find(|(_, line)| line.starts_with("```rust")) {
        let block = lines.by_ref().map(|(_, line)| line).take_while(|line| *line != "```");
        // A leading `#` hides a line from readers, but not from the compiler.
        let code =
            Vec::from_iter(block.map(|line| line.strip_prefix("# ").unwrap_or(line))).join("\n");
        let (prefix, suffix) = if code.contains("fn main(") {
            ("", "")
        } else if code.ends_with("(())") {
            ("fn main() -> Result<(), impl std::fmt::Debug> {", "}")
        } else {
            ("fn main() {", "}")
        };
        programs.push(Program {
            path: format!("{path}-{line_number}.rs"),
            source: format!("{}{prefix}\n{code}\n{suffix}", "\n".repeat(line_number - 1)),
        });
    }
    programs
}

/// Runs clippy on the workspace. Returns the rustc arguments that import the workspace's libraries and
/// their direct dependencies from its output.
fn build_library_arguments() -> Result<Vec<String>> {
    let mut clippy = cargo_command("clippy --workspace --all-targets --all-features");
    clippy.args(["--message-format=json-render-diagnostics", "--", "-D", "warnings"]);
    eprintln!("$ {}", clippy.command_line());
    let messages = clippy.read_stdout()?;
    let metadata = read_metadata("--all-features")?;
    let importable_ids =
        find_importable_packages(&metadata).context("unexpected Cargo metadata")?;

    let (mut search_paths, mut imports) = (BTreeSet::new(), BTreeMap::new());
    for line in messages.lines() {
        let message: Value = serde_json::from_str(line)?;
        let Some(files) = message["filenames"].as_array() else { continue };
        let files = Vec::from_iter(files.iter().filter_map(Value::as_str));
        search_paths
            .extend(files.iter().filter_map(|file| Some(Path::new(file).parent()?.to_owned())));
        // A library that was built for a build script also has an rlib, and may have other features.
        if let [file] = files[..]
            && is_library(&message)
            && importable_ids.contains(&&message["package_id"])
            && let Some(name) = message["target"]["name"].as_str()
        {
            imports.insert(name.replace('-', "_"), file.to_owned());
        }
    }
    let search_paths = search_paths.iter().map(|path| format!("-Ldependency={}", path.display()));
    Ok(search_paths
        .chain(imports.iter().map(|(name, file)| format!("--extern={name}={file}")))
        .collect())
}

/// Whether the Cargo message `artifact` describes a library, as opposed to a program or a test build.
fn is_library(artifact: &Value) -> bool {
    let kind = artifact["target"]["kind"][0].as_str().unwrap_or_default();
    (kind.ends_with("lib") || kind == "proc-macro") && artifact["profile"]["test"] == false
}

/// Returns the package IDs of the workspace members and of their direct dependencies.
fn find_importable_packages(metadata: &Value) -> Option<Vec<&Value>> {
    let members = metadata["workspace_members"].as_array()?;
    let nodes = metadata["resolve"]["nodes"].as_array()?;
    let member_nodes = nodes.iter().filter(|node| members.contains(&node["id"]));
    let dependencies = member_nodes.filter_map(|node| node["dependencies"].as_array()).flatten();
    Some(members.iter().chain(dependencies).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rust_blocks_become_programs_with_original_line_numbers() {
        let markdown = "```sh\nls\n```\n```rust,no_run\nf()?;\n# Ok::<(), E>(())\n```\n\
                        ```rust\nfn main() {}\n```\n```rust\ng();\n```\n";
        let programs = extract_programs("a.md", markdown);
        let paths = Vec::from_iter(programs.iter().map(|program| &program.path));
        assert_eq!(paths, ["a.md-4.rs", "a.md-8.rs", "a.md-11.rs"]);
        assert_eq!(
            programs[0].source,
            "\n\n\nfn main() -> Result<(), impl std::fmt::Debug> {\nf()?;\nOk::<(), E>(())\n}"
        );
        assert_eq!(programs[1].source.trim(), "fn main() {}");
        assert_eq!(programs[2].source.trim(), "fn main() {\ng();\n}");
    }
}
