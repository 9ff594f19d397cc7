//! Natural Earth's countries from the `world-atlas` package, as plain GeoJSON polygons.
//!
//! The package joins rings across the antimeridian. They are cut again here, so that the result is
//! ordinary GeoJSON, and does not depend on the code that it is used to measure.

use std::collections::BTreeSet;
use std::fs;

use anyhow::{Context, Result};
use serde_json::Value;

use crate::install::npm_command;
use crate::shell::{RunCommand, new_command, target_dir};

pub(crate) type Ring = Vec<[f64; 2]>;

pub(crate) struct Country {
    pub(crate) name: String,
    /// Closed rings, each outer one anticlockwise and followed by its holes.
    pub(crate) polygons: Vec<Vec<Ring>>,
    /// The indices of the country's arcs. Adjacent countries share an arc.
    pub(crate) arcs: BTreeSet<usize>,
}

/// Downloads and decodes the countries. `scale` is `10m` or `50m`.
/// Antarctica is closed along the latitude `south_edge`.
pub(crate) fn load_countries(scale: &str, south_edge: f64) -> Result<Vec<Country>> {
    let directory = target_dir().join("downloads/world-atlas");
    let file = directory.join(format!("package/countries-{scale}.json"));
    if !file.exists() {
        fs::create_dir_all(&directory)?;
        npm_command(&directory)?.args(["pack", "--silent", "world-atlas@2.0.2"]).read_stdout()?;
        new_command("tar").current_dir(&directory).args(["xf", "world-atlas-2.0.2.tgz"]).run()?;
    }
    let mut topology: Value = serde_json::from_slice(&fs::read(&file)?)?;
    let [scale, translate]: [[f64; 2]; 2] = [
        serde_json::from_value(topology["transform"]["scale"].take())?,
        serde_json::from_value(topology["transform"]["translate"].take())?,
    ];
    let mut arcs: Vec<Ring> = serde_json::from_value(topology["arcs"].take())?;
    for arc in &mut arcs {
        let mut sum = [0.0; 2];
        for point in arc {
            sum = [sum[0] + point[0], sum[1] + point[1]];
            *point = [0, 1].map(|axis| sum[axis] * scale[axis] + translate[axis]);
        }
    }

    let geometries = topology["objects"]["countries"]["geometries"].as_array();
    let country = |geometry: &Value| -> Result<Country> {
        let polygons: Vec<Vec<Vec<i64>>> = match geometry["type"].as_str() {
            Some("Polygon") => vec![serde_json::from_value(geometry["arcs"].clone())?],
            _ => serde_json::from_value(geometry["arcs"].clone())?,
        };
        let cut = |rings: &Vec<Vec<i64>>| {
            cut_at_antimeridian(
                rings.iter().map(|ring| join_arcs(ring, &arcs)).collect(),
                south_edge,
            )
        };
        Ok(Country {
            name: geometry["properties"]["name"]
                .as_str()
                .context("a country has no name")?
                .to_owned(),
            polygons: polygons.iter().flat_map(cut).collect(),
            arcs: polygons
                .iter()
                .flatten()
                .flatten()
                .map(|&index| decode_arc_index(index))
                .collect(),
        })
    };
    geometries.context("no countries")?.iter().map(country).collect()
}

/// Rounds `point` to `decimals` decimal places, with halves rounded up.
pub(crate) fn round_point(point: [f64; 2], decimals: i32) -> [f64; 2] {
    let scale = 10f64.powi(decimals);
    point.map(|value| (value * scale + 0.5).floor() / scale)
}

/// Decodes a TopoJSON arc index. A negative `index` refers to a reversed arc.
fn decode_arc_index(index: i64) -> usize {
    (if index < 0 { !index } else { index }) as usize
}

/// Joins arcs into a closed ring with unwrapped longitudes.
fn join_arcs(indices: &[i64], arcs: &[Ring]) -> Ring {
    let mut ring = Ring::new();
    for &index in indices {
        ring.pop();
        let arc = arcs[decode_arc_index(index)].iter();
        if index < 0 { ring.extend(arc.rev()) } else { ring.extend(arc) }
    }
    for i in 1..ring.len() {
        ring[i][0] += 360.0 * ((ring[i - 1][0] - ring[i][0]) / 360.0).round();
    }
    ring
}

fn cut_at_antimeridian(mut rings: Vec<Ring>, south_edge: f64) -> Vec<Vec<Ring>> {
    let end_longitudes = |ring: &Ring| (ring[0][0], ring[ring.len() - 1][0]);
    let encloses_pole =
        |ring: &&Ring| (end_longitudes(ring).0 - end_longitudes(ring).1).abs() > 180.0;
    if let Some(coast) = rings.iter().filter(encloses_pole).max_by_key(|ring| ring.len()) {
        let (start, end) = end_longitudes(coast);
        rings = vec![[&coast[..], &[[end, south_edge], [start, south_edge]]].concat()];
    } else {
        rings.iter_mut().for_each(|ring| ring.truncate(ring.len() - 1));
    }
    let has_area = |ring: &Ring| twice_area(ring).abs() > 1e-9;
    let part = |shift: f64| {
        let clipped = rings.iter().map(|ring| {
            let shifted: Ring = ring.iter().map(|&[x, y]| [x + shift, y]).collect();
            clip_to_meridian(&clip_to_meridian(&shifted, 180.0), -180.0)
        });
        let mut part: Vec<Ring> = clipped.collect();
        has_area(&part[0]).then_some(())?;
        part.retain(has_area);
        for (index, ring) in part.iter_mut().enumerate() {
            if (twice_area(ring) > 0.0) != (index == 0) {
                ring.reverse();
            }
            ring.push(ring[0]);
        }
        Some(part)
    };
    [-360.0, 0.0, 360.0].into_iter().filter_map(part).collect()
}

fn edges(ring: &Ring) -> impl Iterator<Item = (&[f64; 2], &[f64; 2])> {
    ring.last().into_iter().chain(ring).zip(ring)
}

/// Clips `ring` to the side of the meridian `limit` that contains longitude 0.
fn clip_to_meridian(ring: &Ring, limit: f64) -> Ring {
    let is_inside = |point: &[f64; 2]| point[0] / limit <= 1.0;
    let mut clipped = Ring::new();
    for (a, b) in edges(ring) {
        if is_inside(a) != is_inside(b) {
            clipped.push([limit, a[1] + (b[1] - a[1]) * (limit - a[0]) / (b[0] - a[0])]);
        }
        if is_inside(b) {
            clipped.push(*b);
        }
    }
    clipped
}

fn twice_area(ring: &Ring) -> f64 {
    edges(ring).map(|(a, b)| (a[0] - b[0]) * (a[1] + b[1])).sum()
}
