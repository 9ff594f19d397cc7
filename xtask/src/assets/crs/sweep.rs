//! Records PROJ's results for every system in every format, and runs the tests that compare with them.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write as _;
use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::Installation;
use super::ffi::{Format, Gdal, Object, Proj};
use crate::shell::{RunCommand, cargo_command, target_dir, workspace_root};

/// Sample points, as fractions of the width and height of an area of use.
const SAMPLE_FRACTIONS: [[f64; 2]; 5] =
    [[0.58, 0.63], [0.15, 0.15], [0.85, 0.2], [0.2, 0.85], [0.8, 0.8]];
/// A point is not sampled if PROJ's round trip moves it further than this, in degrees.
const MAX_ROUND_TRIP_ERROR: f64 = 1e-6;

const FORMATS: [(&str, Format); 6] = [
    ("Esri WKT1", Format::EsriWkt1),
    ("GDAL WKT1", Format::GdalWkt1),
    ("WKT2", Format::Wkt2),
    ("simplified WKT2", Format::SimplifiedWkt2),
    ("PROJJSON", Format::ProjJson),
    ("PROJ string", Format::ProjString),
];

/// Writes PROJ's results under the target directory unless they are there, and the committed
/// excerpt of them; then runs the tests that read them.
pub(crate) fn sweep_systems() -> Result<()> {
    let directory = target_dir().join("crs-sweep");
    if !directory.join("systems.jsonl").exists() {
        record_results(&directory)?;
    }
    for package in ["geo-math --features crs", "raster-io"] {
        cargo_command(&format!(
            "test --lib --package {package} -- --ignored --nocapture full_sweep"
        ))
        .env("GEODRAPE_CRS_SWEEP", &directory)
        .run()?;
    }
    Ok(())
}

fn record_results(directory: &Path) -> Result<()> {
    let installation = Installation::install()?;
    let proj = Proj::load(&installation)?;
    let mut recorder = Recorder {
        proj: &proj,
        gdal: Gdal::load(&installation)?,
        wgs84: proj.parse("EPSG:4326").context("PROJ cannot read its database")?,
        geotiff_directory: directory.join("geotiff"),
        signatures: BTreeSet::new(),
        lossy_signatures: BTreeSet::new(),
        shifts: BTreeMap::new(),
    };
    fs::create_dir_all(&recorder.geotiff_directory)?;
    let partial_path = directory.join("systems.partial");
    let mut output = BufWriter::new(File::create(&partial_path)?);
    let mut excerpts = [("EPSG:", "epsg", String::new()), ("ESRI:", "esri", String::new())];
    let codes = installation.list_codes()?;
    for (index, code) in codes.iter().enumerate() {
        if index % 500 == 0 {
            eprintln!("{index} of {} systems", codes.len());
        }
        let record = recorder.record_system(code).with_context(|| code.clone())?;
        writeln!(output, "{record}")?;
        for (prefix, _, excerpt) in &mut excerpts {
            if let Some((number, row)) =
                code.strip_prefix(*prefix).zip(format_first_sample(&record))
            {
                writeln!(excerpt, "{number},{row}")?;
            }
        }
    }
    output.flush()?;
    for (_, name, excerpt) in excerpts {
        fs::write(
            workspace_root().join(format!("crates/geo-math/src/crs/tests/proj/{name}.csv")),
            excerpt,
        )?;
    }
    Ok(fs::rename(partial_path, directory.join("systems.jsonl"))?)
}

/// Formats `longitude,latitude,x,y`, followed by `,b` for a ballpark result.
fn format_first_sample(record: &Value) -> Option<String> {
    let sample = record["samples"].get(0)?;
    let [x, y] = [0, 1].map(|axis| sample["position"][axis].as_f64().unwrap_or(f64::NAN));
    // Samples that are few units apart are in a large unit, such as degrees.
    let is_near = |other: &Value| {
        other["position"][0].as_f64().is_some_and(|other| (other - x).abs() < 1000.0)
    };
    let decimals = if record["samples"].as_array()?.iter().all(is_near) { 6 } else { 1 };
    let (wgs84, flag) = (&sample["wgs84"], if sample["is_ballpark"] == true { ",b" } else { "" });
    Some(format!("{},{},{x:.decimals$},{y:.decimals$}{flag}", wgs84[0], wgs84[1]))
}

struct Recorder<'a> {
    proj: &'a Proj,
    gdal: Gdal,
    wgs84: Object<'a>,
    geotiff_directory: PathBuf,
    /// The ellipsoids and results of [`get_signature`], alone or with a datum, that are recorded.
    signatures: BTreeSet<String>,
    /// The signatures of definitions that PROJ read as another system than it had exported.
    lossy_signatures: BTreeSet<String>,
    /// The operation to WGS 84 from each geographic system, by its WKT.
    shifts: BTreeMap<String, Option<Object<'a>>>,
}

impl<'a> Recorder<'a> {
    /// Returns the samples of one system, and its definition in each format. A definition has
    /// samples of its own where PROJ reads it as a different system.
    fn record_system(&mut self, code: &str) -> Result<Value> {
        let system = self.proj.parse(code).context("PROJ cannot parse the code")?;
        let horizontal = system.to_horizontal().context("the system has no horizontal part")?;
        let points = list_points(system.get_area_of_use().unwrap_or([-180.0, -90.0, 180.0, 90.0]));
        let samples = self.compute_samples(&system, &points).unwrap_or_default();
        let is_projected =
            horizontal.export(Format::Wkt2).is_some_and(|wkt| wkt.contains("PROJCRS["));
        let base = horizontal.get_geographic_system().filter(|_| is_projected);
        let base = base.and_then(|base| base.export(Format::Wkt2));

        // PROJ takes long to find an operation, so what depends only on the method, the datum or
        // the ellipsoid is recorded for the first system that has it.
        let datum = system.get_datum().and_then(|datum| datum.export(Format::Wkt2));
        let datum = datum.unwrap_or_default();
        let ellipsoid = datum.split_once("ELLIPSOID[").and_then(|(_, rest)| rest.split(',').next());
        let is_new_ellipsoid = self.signatures.insert(ellipsoid.unwrap_or_default().to_owned());
        let bound = is_new_ellipsoid.then(|| system.to_bound_system()).flatten();
        let bound = bound.filter(|bound| !bound.is_equivalent_to(&system));
        let mut definitions = Vec::new();
        for (name, format) in FORMATS {
            // PROJ misreads the lengths in simplified WKT2, so it is no reference for variants of it.
            let has_variants = format != Format::SimplifiedWkt2;
            let bound = bound.as_ref().filter(|_| has_variants && format != Format::EsriWkt1);
            let bound_text = bound.and_then(|bound| bound.export(format));
            definitions
                .extend(bound_text.map(|text| self.record_variant("bound", name, &text, &points)));
            let Some(text) = system.export(format) else { continue };
            let signature = get_signature(&text, format);
            let is_new_signature = self.signatures.insert(signature.clone());
            if is_new_signature && has_variants && format != Format::ProjJson {
                let texts = perturb_parameters(&text).into_iter();
                definitions.extend(
                    texts.map(|text| self.record_variant("perturbed", name, &text, &points)),
                );
            }
            if format == Format::ProjString {
                // A PROJ string seldom identifies its datum, so it is a system of its own.
                if self.signatures.insert(signature + &datum) {
                    definitions.push(self.record_variant("plain", name, &text, &points));
                }
                continue;
            }
            // Each system of a signature loses the same information, if it loses any.
            let may_be_lossy = is_new_signature || self.lossy_signatures.contains(&signature);
            let samples =
                may_be_lossy.then(|| self.compute_samples_of_text(&text, Some(&system), &points));
            self.lossy_signatures.extend(matches!(samples, Some(Some(_))).then_some(signature));
            definitions.push(json!({"format": name, "text": text, "samples": samples}));
        }

        let mut geotiffs = Vec::new();
        let wkt = system.export(Format::GdalWkt1).filter(|wkt| !wkt.starts_with("COMPD_CS"));
        let wkt =
            wkt.filter(|wkt| self.signatures.insert(get_signature(wkt, Format::GdalWkt1) + &datum));
        for (name, wkt) in wkt.iter().flat_map(|wkt| list_geotiff_variants(wkt)) {
            let file = format!("{}-{}.tif", code.replace(':', "-"), geotiffs.len());
            let stored = self.gdal.write_geotiff(&self.geotiff_directory.join(&file), &wkt)?;
            if !stored.is_empty() {
                let samples = self.compute_samples_of_text(&stored, Some(&system), &points);
                geotiffs.push(json!({"format": name, "file": file, "samples": samples}));
            }
        }
        Ok(
            json!({"code": code, "base": base, "samples": samples, "definitions": definitions, "geotiffs": geotiffs}),
        )
    }

    /// Records a definition that is not that of a coded system, with PROJ's results for it.
    fn record_variant(
        &mut self,
        kind: &str,
        format: &str,
        text: &str,
        points: &[[f64; 2]],
    ) -> Value {
        let samples = self.compute_samples_of_text(text, None, points);
        json!({"format": format!("{kind} {format}"), "text": text, "samples": samples, "is_variant": true})
    }

    /// Converts `points` from WGS 84 to the base geographic system and then to `system`, omitting
    /// those that PROJ cannot convert back.
    fn compute_samples(&mut self, system: &Object<'a>, points: &[[f64; 2]]) -> Option<Vec<Value>> {
        let horizontal = system.to_horizontal()?;
        let is_bound = horizontal.export(Format::Wkt2)?.starts_with("BOUNDCRS");
        let base =
            if is_bound { system.to_horizontal() } else { horizontal.get_geographic_system() }?;
        let projection = if is_bound { None } else { Some(horizontal.create_operation(&base)?) };
        let shift = self.shifts.entry(base.export(Format::Wkt2)?);
        let shift = shift.or_insert_with(|| base.create_operation(&self.wgs84)).as_ref()?;
        let project = |position, is_forward| match &projection {
            Some(projection) => projection.transform(position, is_forward),
            None => Some(position),
        };
        let compute_sample = |&point: &[f64; 2]| {
            let position = project(shift.transform(point, true)?, true)?;
            let base_position = project(position, false)?;
            let [lon, lat] = shift.transform(base_position, false)?;
            ((lon - point[0]).hypot(lat - point[1]) < MAX_ROUND_TRIP_ERROR).then(|| {
                json!({"wgs84": point, "position": position, "base_position": base_position, "is_ballpark": shift.used_ballpark()})
            })
        };
        Some(points.iter().filter_map(compute_sample).collect())
    }

    /// Returns `None` if PROJ cannot parse `text`, or reads it as the same PROJ string as `original`.
    fn compute_samples_of_text(
        &mut self,
        text: &str,
        original: Option<&Object<'a>>,
        points: &[[f64; 2]],
    ) -> Option<Vec<Value>> {
        let system = self.proj.parse(text)?;
        let is_original = original.is_some_and(|original| {
            system.export(Format::ProjString) == original.export(Format::ProjString)
        });
        if is_original { None } else { self.compute_samples(&system, points) }
    }
}

fn list_points([west, south, east, north]: [f64; 4]) -> Vec<[f64; 2]> {
    let width = if east < west { east + 360.0 - west } else { east - west };
    let to_point = |&[x, y]: &[f64; 2]| {
        let lon = (west + x * width + 180.0).rem_euclid(360.0) - 180.0;
        // Multiples of 0.01 keep the excerpt short, but often lie on the edge of a shift's region.
        [lon, south + y * (north - south)]
            .map(|degrees| ((degrees * 100.0).floor() * 10.0 + 5.0) / 1e3)
    };
    SAMPLE_FRACTIONS.iter().map(to_point).collect()
}

/// Returns the parts of a definition that select a code path: names of methods, parameters and units.
fn get_signature(text: &str, format: Format) -> String {
    if format == Format::ProjString {
        let get_key = |term: &str| match term.split_once('=') {
            Some((key, _)) if key != "+proj" => key.to_owned(),
            _ => term.to_owned(),
        };
        return text.split(' ').map(get_key).collect();
    }
    let pieces: Vec<_> = text.split('"').collect();
    let keywords = ["PROJECTION[", "METHOD[", "PARAMETER[", "UNIT["];
    let is_selected = |pair: &&[&str]| keywords.iter().any(|keyword| pair[0].ends_with(keyword));
    let names = pieces.windows(2).filter(is_selected).map(|pair| pair[1]);
    names
        .chain(["SOUTH", "WEST"].into_iter().filter(|direction| text.contains(direction)))
        .collect()
}

/// Returns one copy of `text` for each parameter and prime meridian, with that value changed.
fn perturb_parameters(text: &str) -> Vec<String> {
    let is_number_character = |character: char| "0123456789.-+eE".contains(character);
    let perturb = |(start, keyword): (usize, &str)| {
        let separator = if keyword == " +" { "=" } else { "\"," };
        let (name, rest) = text[start + keyword.len()..].split_once(separator)?;
        let suffix = rest.trim_start_matches(is_number_character);
        let value: f64 = rest[..rest.len() - suffix.len()].parse().ok()?;
        let name = name.to_ascii_lowercase();
        let changed = if name.contains("scale") || name.starts_with('k') || name == "to_meter" {
            value * 0.998
        } else if value.abs() > 400.0 || name.contains("ing") || name.ends_with(['x', 'y']) {
            value + 700.0
        } else {
            value - 0.25f64.copysign(value)
        };
        let prefix = &text[..text.len() - rest.len()];
        (!name.contains("towgs84")).then(|| format!("{prefix}{changed}{suffix}"))
    };
    let keywords = if text.starts_with('+') { &[" +"][..] } else { &["PARAMETER[\"", "PRIMEM[\""] };
    keywords.iter().flat_map(|keyword| text.match_indices(keyword)).filter_map(perturb).collect()
}

/// Returns `wkt` with its codes, and without those from which GDAL would write a coded key.
fn list_geotiff_variants(wkt: &str) -> Vec<(&'static str, String)> {
    let mut variants = vec![("GeoTIFF with codes", wkt.to_owned())];
    if let Some((head, _)) = wkt.rsplit_once(",AUTHORITY[").filter(|_| wkt.starts_with("PROJCS")) {
        variants.push(("GeoTIFF with user-defined projection", format!("{head}]")));
    }
    let mut pieces = wkt.split(",AUTHORITY[");
    let first = pieces.next().into_iter();
    let without_codes = first.chain(pieces.filter_map(|piece| Some(piece.split_once(']')?.1)));
    variants.push(("GeoTIFF with user-defined datum", without_codes.collect()));
    variants
}
