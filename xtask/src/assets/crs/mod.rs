//! Generates geo-math's tables of reference systems from PROJ, and checks geo-math against PROJ.

mod ffi;
mod shift;
mod sweep;
mod tables;

use std::path::PathBuf;

use anyhow::{Context, Result};

pub(crate) use sweep::sweep_systems;
pub(crate) use tables::rebuild_systems;

use crate::install;
use crate::shell::{RunCommand, new_command, target_dir};

/// The conda-forge packages to install. Distributions carry older editions of the EPSG dataset.
const PACKAGES: [&str; 2] = ["proj=9.7", "libgdal-core"];

/// A conda environment with PROJ, its database, SQLite and GDAL, and no grids.
struct Installation {
    prefix: PathBuf,
}

impl Installation {
    /// Installs [`PACKAGES`] under the target directory, unless they are there.
    fn install() -> Result<Self> {
        let prefix = target_dir().join("downloads/proj-gdal");
        if !prefix.exists() {
            install::from_conda_forge(&PACKAGES, &prefix)?;
        }
        Ok(Self { prefix })
    }

    fn get_data_directory(&self) -> PathBuf {
        self.prefix.join("share/proj")
    }

    /// Runs `projinfo -s SOURCE` with the space-separated `arguments`.
    fn run_projinfo(&self, source: &str, arguments: &str) -> Result<String> {
        let mut projinfo = new_command(self.prefix.join("bin/projinfo"));
        projinfo.env("PROJ_DATA", self.get_data_directory()).env("PROJ_NETWORK", "OFF");
        projinfo.args(["-s", source]).args(arguments.split_whitespace()).read_stdout()
    }

    /// Runs `query`, which selects two columns from PROJ's database, and returns the rows.
    fn query_pairs(&self, query: &str) -> Result<Vec<(String, String)>> {
        let mut sqlite = new_command(self.prefix.join("bin/sqlite3"));
        sqlite.arg(self.get_data_directory().join("proj.db")).arg(query);
        let parse_row = |line: &str| {
            let (first, second) = line.split_once('|').context("expected two columns")?;
            Ok((first.to_owned(), second.to_owned()))
        };
        sqlite.read_stdout()?.lines().map(parse_row).collect()
    }

    /// Lists the EPSG and ESRI systems that have a horizontal part, as `AUTHORITY:CODE`.
    fn list_codes(&self) -> Result<Vec<String>> {
        let rows = self.query_pairs(
            "SELECT auth_name, code FROM crs_view WHERE auth_name IN ('EPSG', 'ESRI')
             AND type IN ('geographic 2D', 'geographic 3D', 'projected', 'compound')
             ORDER BY auth_name, code + 0",
        )?;
        Ok(rows.iter().map(|(authority, code)| format!("{authority}:{code}")).collect())
    }
}
