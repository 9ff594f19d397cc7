//! Checks the contents and features of the published crates.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::shell::{RunCommand, cargo_command, new_command, read_metadata, target_dir};

/// The size limit of the public registry.
const MAX_PACKAGE_BYTES: u64 = 10 << 20;

pub(crate) struct PublishedCrate {
    pub(crate) name: String,
    /// `NAME-VERSION`: the name of the package archive, and of the directory inside it.
    pub(crate) archive_stem: String,
    manifest: Value,
}

impl PublishedCrate {
    pub(crate) fn list_all() -> Result<Vec<Self>> {
        let metadata = read_metadata("--no-deps")?;
        let packages = metadata["packages"].as_array().context("unexpected Cargo metadata")?;
        let parse_crate = |manifest: &Value| {
            let (name, version) = (manifest["name"].as_str()?, manifest["version"].as_str()?);
            Some(Self {
                name: name.into(),
                archive_stem: format!("{name}-{version}"),
                manifest: manifest.clone(),
            })
        };
        Ok(packages
            .iter()
            .filter(|manifest| manifest["publish"].is_null())
            .filter_map(parse_crate)
            .collect())
    }

    pub(crate) fn archive_path(&self) -> PathBuf {
        target_dir().join(format!("package/{}.crate", self.archive_stem))
    }

    fn find_missing(&self) -> Result<Vec<&'static str>> {
        let listing = new_command("tar").arg("-tzf").arg(self.archive_path()).read_stdout()?;
        let has_file = |name: &&str| listing.contains(&format!("{}/{name}", self.archive_stem));
        let has_field = |key: &&str| {
            !self.manifest[key].is_null() && self.manifest[key] != Value::Array(vec![])
        };
        let mut missing = Vec::from_iter(["README.md", "LICENSE-MIT", "LICENSE-APACHE"]);
        missing.retain(|name| !has_file(name));
        missing.extend(
            ["description", "license", "keywords", "categories"]
                .iter()
                .filter(|key| !has_field(key)),
        );
        missing
            .extend((!has_file(&"examples/") && !has_file(&"src/main.rs")).then_some("an example"));
        let is_too_large = self.archive_path().metadata()?.len() > MAX_PACKAGE_BYTES;
        Ok(missing.into_iter().chain(is_too_large.then_some("a size within 10 MB")).collect())
    }
}

/// Creates the package archives without building them, and checks their files and metadata.
pub(crate) fn check_contents() -> Result<()> {
    cargo_command("package --workspace --no-verify --allow-dirty --quiet").run()?;
    for published in PublishedCrate::list_all()? {
        let missing = published.find_missing()?;
        ensure!(missing.is_empty(), "package {} is missing {}", published.name, missing.join(", "));
    }
    Ok(())
}

pub(crate) fn check_features() -> Result<()> {
    for PublishedCrate { name, manifest, .. } in PublishedCrate::list_all()? {
        let features =
            manifest["features"].as_object().into_iter().flat_map(|features| features.keys());
        for feature in features.map(String::as_str).filter(|&name| name != "default").chain([""]) {
            let check = format!(
                "clippy --quiet --package {name} --no-default-features --features={feature}"
            );
            cargo_command(&check).args(["--", "-D", "warnings"]).run()?;
        }
    }
    Ok(())
}
