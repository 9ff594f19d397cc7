//! The rules of the dependency graph.

use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::shell::read_metadata;

/// The layers, lowest first. A crate may depend only on crates in earlier rows, in its tests too.
const LAYERS: [&[&str]; 8] = [
    &["geo-math", "earth-data", "shaders"],
    &["path-interp", "tile-cache", "draw-list"],
    &["shape-tess", "terrain-lod", "scene-graph", "gpu-backend", "label-layout", "resource-io"],
    &["picking", "vector-io", "raster-io", "scene-io", "shape-drape"],
    &["globe"],
    &["geodrape"],
    &["geodrape-cli"],
    &["benches", "manual", "xtask"],
];

const MAY_USE_WGPU: [&str; 5] = ["gpu-backend", "geodrape", "geodrape-cli", "benches", "manual"];

pub(crate) fn check() -> Result<()> {
    let packages = parse_packages(&read_metadata("--all-features")?);
    let violations = find_violations(&packages.context("unexpected Cargo metadata")?);
    ensure!(violations.is_empty(), "layer violations:\n  {}", violations.join("\n  "));
    eprintln!("Every dependency points downward, and wgpu stays in its crates.");
    Ok(())
}

struct Package {
    name: String,
    is_member: bool,
    /// Indices into the list of all packages.
    dependencies: Vec<usize>,
}

fn parse_packages(metadata: &Value) -> Option<Vec<Package>> {
    let all = metadata["packages"].as_array()?;
    let members = metadata["workspace_members"].as_array()?;
    let nodes = metadata["resolve"]["nodes"].as_array()?;
    let position = |id: &Value| all.iter().position(|package| package["id"] == *id);
    let package = |package: &Value| {
        let node = nodes.iter().find(|node| node["id"] == package["id"])?;
        Some(Package {
            name: package["name"].as_str()?.to_owned(),
            is_member: members.contains(&package["id"]),
            dependencies: node["dependencies"].as_array()?.iter().filter_map(position).collect(),
        })
    };
    all.iter().map(package).collect()
}

fn find_violations(packages: &[Package]) -> Vec<String> {
    let layer = |package: &Package| LAYERS.iter().position(|row| row.contains(&&*package.name));
    let mut violations = Vec::new();
    for package in packages.iter().filter(|package| package.is_member) {
        let name = &package.name;
        let Some(own_layer) = layer(package) else {
            violations.push(format!("{name} has no layer; give it one in xtask/src/layers.rs"));
            continue;
        };
        for dependency in package.dependencies.iter().map(|&index| &packages[index]) {
            // A crate may depend on itself, to enable its own features in tests.
            if dependency.is_member
                && dependency.name != *name
                && layer(dependency) >= Some(own_layer)
            {
                violations
                    .push(format!("{name} depends on {}, which is not below it", dependency.name));
            }
        }
        if !MAY_USE_WGPU.contains(&name.as_str())
            && let Some(chain) = find_chain_to_wgpu(package, packages, &mut BTreeSet::new())
        {
            violations.push(format!("{name} must not depend on wgpu: {chain}"));
        }
    }
    violations
}

fn find_chain_to_wgpu(
    from: &Package,
    all: &[Package],
    visited: &mut BTreeSet<usize>,
) -> Option<String> {
    if from.name == "wgpu" {
        return Some(from.name.clone());
    }
    let rest = from.dependencies.iter().find_map(|&index| {
        if visited.insert(index) { find_chain_to_wgpu(&all[index], all, visited) } else { None }
    })?;
    Some(format!("{} -> {rest}", from.name))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check_graph(graph: &[(&str, bool, &[usize])]) -> Vec<String> {
        let package = |&(name, is_member, dependencies): &(&str, bool, &[usize])| Package {
            name: name.to_owned(),
            is_member,
            dependencies: dependencies.to_vec(),
        };
        find_violations(&graph.iter().map(package).collect::<Vec<_>>())
    }

    #[test]
    fn only_dependencies_on_lower_layers_are_allowed() {
        assert!(check_graph(&[("geo-math", true, &[]), ("globe", true, &[0])]).is_empty());
        assert_eq!(
            check_graph(&[
                ("geo-math", true, &[1, 2]),
                ("shaders", true, &[]),
                ("globe", true, &[])
            ]),
            [
                "geo-math depends on shaders, which is not below it",
                "geo-math depends on globe, which is not below it"
            ]
        );
    }

    #[test]
    fn transitive_wgpu_dependency_is_reported() {
        let text_renderer = ("glyphon", false, &[2][..]);
        assert_eq!(
            check_graph(&[
                ("globe", true, &[1]),
                text_renderer,
                ("wgpu", false, &[]),
                ("geodrape", true, &[1])
            ]),
            ["globe must not depend on wgpu: globe -> glyphon -> wgpu"]
        );
    }

    #[test]
    fn crate_without_layer_is_reported() {
        assert!(check_graph(&[("novel", true, &[])])[0].starts_with("novel has no layer"));
    }
}
