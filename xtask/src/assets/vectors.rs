//! Writes the countries and the cities as GeoJSON, with one feature per line.

use std::cmp::Reverse;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use crate::shell::{RunCommand, new_command};
use crate::world_atlas::{self, Country, round_point};

const TINT_COUNT: usize = 7;

pub(super) fn write_countries(path: &Path) -> Result<()> {
    let mut countries = world_atlas::load_countries("50m", -90.0)?;
    let tints = assign_tints(&countries)?;
    let features = countries.iter_mut().zip(tints).map(|(country, tint)| {
        for ring in country.polygons.iter_mut().flatten() {
            // The source's own grid is coarser than this.
            ring.iter_mut().for_each(|point| *point = round_point(*point, 3));
            ring.dedup();
        }
        json!({
            "type": "Feature",
            "properties": { "name": country.name, "tint": tint },
            "geometry": { "type": "MultiPolygon", "coordinates": country.polygons },
        })
    });
    write_features(path, features)
}

pub(super) fn write_cities(shapefile: &Path, path: &Path) -> Result<()> {
    let mut ogr = new_command("ogr2ogr");
    ogr.args(["-f", "GeoJSON", "-lco", "COORDINATE_PRECISION=4", "/vsistdout/"]).arg(shapefile);
    let collection: Value = serde_json::from_str(&ogr.read_stdout()?)?;
    write_features(path, collection["features"].as_array().context("no cities")?.iter().cloned())
}

/// Assigns each country the least used tint that no neighbour has, in descending order of neighbour count.
fn assign_tints(countries: &[Country]) -> Result<Vec<usize>> {
    let neighbours = |country: usize| {
        (0..countries.len())
            .filter(move |&i| !countries[i].arcs.is_disjoint(&countries[country].arcs))
    };
    let mut order: Vec<usize> = (0..countries.len()).collect();
    order.sort_by_cached_key(|&country| Reverse(neighbours(country).count()));
    let mut tints = vec![TINT_COUNT; countries.len()];
    let mut use_counts = [0; TINT_COUNT];
    for country in order {
        let available =
            (0..TINT_COUNT).filter(|&tint| neighbours(country).all(|other| tints[other] != tint));
        let tint = available.min_by_key(|&tint| use_counts[tint]).context("too few tints")?;
        tints[country] = tint;
        use_counts[tint] += 1;
    }
    Ok(tints)
}

fn write_features(path: &Path, features: impl Iterator<Item = Value>) -> Result<()> {
    let lines = features.map(|feature| feature.to_string()).collect::<Vec<_>>().join(",\n");
    Ok(fs::write(path, format!("{{\"type\":\"FeatureCollection\",\"features\":[\n{lines}\n]}}\n"))?)
}
