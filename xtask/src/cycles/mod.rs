//! Finds import cycles between the top-level modules of each crate.

mod imports;

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::shell::{read_metadata, workspace_root};
use imports::{ImportGraph, build_import_graph};

/// Prints each cycle in the workspace's libraries and programs, and fails if there is one.
pub(crate) fn check() -> Result<()> {
    let metadata = read_metadata("--no-deps")?;
    let packages = metadata["packages"].as_array().context("unexpected Cargo metadata")?;
    let targets = packages.iter().filter_map(|package| package["targets"].as_array()).flatten();
    let mut cycle_count = 0;
    for target in targets.filter(|target| target["kind"][0] == "lib" || target["kind"][0] == "bin")
    {
        let root_path = Path::new(target["src_path"].as_str().context("target has no src_path")?);
        let graph = build_import_graph(root_path, &|path| fs::read_to_string(path).ok())?;
        let crate_path = root_path.strip_prefix(workspace_root()).unwrap_or(root_path);
        for cycle in find_cycles(&graph) {
            cycle_count += 1;
            println!("{}: cycle between {}", crate_path.display(), cycle.join(", "));
            for &importer in &cycle {
                for (imported, names) in &graph[importer] {
                    if cycle.contains(&imported.as_str()) {
                        let names = Vec::from_iter(names.iter().map(String::as_str)).join(", ");
                        println!("  {importer} -> {imported} ({names})");
                    }
                }
            }
        }
    }
    ensure!(cycle_count == 0, "found {cycle_count} import cycle(s)");
    eprintln!("No crate has an import cycle between its top-level modules.");
    Ok(())
}

/// Returns the strongly connected components of `graph` that have more than one module.
fn find_cycles(graph: &ImportGraph) -> BTreeSet<Vec<&str>> {
    let find_component = |module: &str| {
        let mut component = Vec::from_iter(find_reachable(graph, module));
        component.retain(|other| find_reachable(graph, other).contains(module));
        component
    };
    graph.keys().map(|module| find_component(module)).filter(|cycle| cycle.len() > 1).collect()
}

/// Returns the modules that `start` imports, directly or transitively.
fn find_reachable<'a>(graph: &'a ImportGraph, start: &str) -> BTreeSet<&'a str> {
    let (mut reachable, mut pending) = (BTreeSet::new(), Vec::from_iter(graph[start].keys()));
    while let Some(module) = pending.pop() {
        if reachable.insert(module.as_str()) {
            pending.extend(graph[module].keys());
        }
    }
    reachable
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns each cycle in a crate of `files`, given as paths and sources, as a line of module names.
    fn list_cycles(files: &[(&str, &str)]) -> Vec<String> {
        let read_file = |path: &Path| {
            files.iter().find(|(name, _)| path == Path::new(name)).map(|&(_, source)| source.into())
        };
        let graph = build_import_graph(Path::new("lib.rs"), &read_file).unwrap();
        find_cycles(&graph).iter().map(|cycle| cycle.join(" ")).collect()
    }

    #[test]
    fn cycle_through_reexports_and_nested_modules_is_found() {
        let cycles = list_cycles(&[
            ("lib.rs", "mod a; mod b; mod c; mod d; pub use b::{x::X, Y as Z}; pub use c::*;"),
            ("a/mod.rs", "mod inner;"),
            ("a/inner.rs", "use crate::{d::D, Z};"),
            ("b.rs", "fn f() { vec![crate::C]; }"),
            ("c.rs", "pub struct C; mod inner { use super::super::a::A; }"),
            ("d.rs", ""),
        ]);
        assert_eq!(cycles, ["a b c"]);
    }

    #[test]
    fn comments_strings_tests_and_local_paths_are_not_imports() {
        let source = r#"
            /// See [`crate::a::A`].
            const TEXT: &str = "crate::a::A";
            mod a {}
            mod inner { use super::a; }
            #[cfg(test)]
            mod tests { use crate::a::A; }
            #[cfg(test)]
            mod more_tests;
        "#;
        let files = [("lib.rs", "mod a; mod b;"), ("a.rs", "use crate::b::B;"), ("b.rs", source)];
        assert_eq!(list_cycles(&files), [""; 0]);
    }
}
