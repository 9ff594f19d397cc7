//! Compares every built-in system with the results of PROJ that `cargo xtask sweep-crs` records.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader};

use glam::DVec2;
use serde_json::Value;

use super::measure_distance;
use crate::crs::{NOTICE_THRESHOLD, ReferenceSystem, ReferenceSystemError, tables};

/// The error allowed to a projection apart from its datum, in metres.
const PROJECTION_TOLERANCE: f64 = 0.05;
/// The error allowed where no datum shift covers the position, in metres. PROJ then applies none
/// or an arbitrary one, and we apply that of the nearest region. Shifts reach 2.2 km.
const BALLPARK_TOLERANCE: f64 = 2500.0;
/// A deprecated system to which PROJ applies a withdrawn shift, with the error allowed to it in
/// metres. Our warning says that no shift is known.
const WITHDRAWN_SHIFT: (&str, f64) = ("EPSG:4381", 100.0);

/// One of PROJ's results.
struct Sample {
    wgs84: [f64; 2],
    position: [f64; 2],
    is_ballpark: bool,
}

impl Sample {
    fn from_json(sample: &Value) -> Self {
        let (wgs84, position) = (parse_pair(&sample["wgs84"]), parse_pair(&sample["position"]));
        Self { wgs84, position, is_ballpark: sample["is_ballpark"] == true }
    }

    /// Returns the accuracy in metres that `system` states here.
    fn get_tolerance(&self, system: &ReferenceSystem) -> f64 {
        let shift = &system.transform.datum_shift;
        let accuracy = shift.get_worst_accuracy(&[self.wgs84]);
        if !shift.is_identity() && (self.is_ballpark || accuracy.is_none()) {
            return BALLPARK_TOLERANCE;
        }
        let minimum =
            if system.name == WITHDRAWN_SHIFT.0 { WITHDRAWN_SHIFT.1 } else { NOTICE_THRESHOLD };
        accuracy.unwrap_or(0.0).max(minimum)
    }

    /// Returns the larger of the errors of `system` in the two directions, in metres on the ground.
    fn measure_error(&self, system: &ReferenceSystem) -> f64 {
        let measure = || {
            let inverse_error = measure_distance(system.to_wgs84(self.position)?, self.wgs84);
            // A short step in the direction of the forward error gives its size on the ground.
            let offset = DVec2::from(system.to_own(self.wgs84)?) - DVec2::from(self.position);
            let offset = match system.degrees_per_unit().map(|unit| 360.0 / unit) {
                Some(turn) => offset.with_x(offset.x - turn * (offset.x / turn).round()),
                None => offset,
            };
            let measure_step = |factor: f64| {
                let end = system.to_wgs84((DVec2::from(self.position) + offset * factor).into())?;
                Some(measure_distance(system.to_wgs84(self.position)?, end) / factor.abs())
            };
            // A short step overstates the error if it crosses into the region of another shift.
            let forward_error = measure_step(1e-3)?
                .min(measure_step(-1e-3)?)
                .min(measure_step(1.0).unwrap_or(f64::INFINITY));
            Some(inverse_error.max(forward_error))
        };
        measure().unwrap_or(f64::INFINITY)
    }
}

fn parse_pair(pair: &Value) -> [f64; 2] {
    [0, 1].map(|index| pair[index].as_f64().unwrap_or(f64::NAN))
}

/// Returns the method that `error` names as not implemented.
fn get_refused_method(error: &ReferenceSystemError) -> Option<&str> {
    let ReferenceSystemError::Unusable { cause, .. } = error else { return None };
    cause.strip_circumfix("the projection method ", " is not implemented")
}

/// Returns `true` for WKT in which PROJ disregards a changed parameter, or has to guess.
fn is_misread_by_proj(text: &str) -> bool {
    let name = text.split('"').nth(1).unwrap_or_default();
    // PROJ takes Esri's tangent cone to touch at its origin, whatever its standard parallel.
    let is_tangent_cone = text.contains("Standard_Parallel_1")
        && text.contains("Conformal_Conic")
        && !text.contains("Standard_Parallel_2");
    let is_web_mercator = ["Web_Mercator", "Popular Visualisation", "+nadgrids=@null"]
        .iter()
        .any(|part| text.contains(part));
    is_web_mercator && text.contains('[')
        || is_tangent_cone
        || text.contains("PROJCS[") && tables::find_implied_details(name).is_some()
}

/// Checks each row of `table`, and returns the numbers of systems that are converted and refused.
fn check_recorded_results(authority: &str, table: &str) -> [usize; 2] {
    let mut counts = [0, 0];
    for row in table.lines() {
        let cells: Vec<_> = row.split(',').collect();
        let [lon, lat, x, y] = [1, 2, 3, 4].map(|index| cells[index].parse().unwrap());
        let sample = Sample { wgs84: [lon, lat], position: [x, y], is_ballpark: cells.len() > 5 };
        let system = format!("{authority}:{}", cells[0]).parse::<ReferenceSystem>();
        counts[usize::from(system.is_err())] += 1;
        match system {
            Ok(system) => {
                let error = sample.measure_error(&system);
                assert!(error <= sample.get_tolerance(&system), "{system} is {error} m out");
            }
            Err(error) => assert!(get_refused_method(&error).is_some(), "{error}"),
        }
    }
    counts
}

#[test]
fn epsg_codes_match_proj_or_are_refused_by_method() {
    assert_eq!(check_recorded_results("EPSG", include_str!("proj/epsg.csv")), [7101, 4]);
}

#[test]
fn esri_codes_match_proj_or_are_refused_by_method() {
    assert_eq!(check_recorded_results("ESRI", include_str!("proj/esri.csv")), [2476, 53]);
}

#[test]
#[ignore = "reads the results that `cargo xtask sweep-crs` records"]
fn full_sweep_matches_proj() {
    let directory = std::env::var("GEODRAPE_CRS_SWEEP").expect("GEODRAPE_CRS_SWEEP is set");
    let file = std::fs::File::open(format!("{directory}/systems.jsonl")).unwrap();
    let mut report = Report::default();
    for line in BufReader::new(file).lines() {
        report.check_system(&serde_json::from_str(&line.unwrap()).unwrap());
    }
    for ((format, outcome), count) in &report.counts {
        println!("{format:40} {outcome:30} {count:6}");
    }
    for (cause, codes) in &report.refusals {
        println!("refused {:4} times, as for {}: {cause}", codes.len(), codes[0]);
    }
    assert!(!report.counts.is_empty());
    assert!(report.failures.is_empty(), "{}", report.failures.join("\n"));
}

#[derive(Default)]
struct Report {
    /// The number of definitions by format and outcome.
    counts: BTreeMap<(String, &'static str), usize>,
    /// The definitions that were refused, by cause.
    refusals: BTreeMap<String, Vec<String>>,
    failures: Vec<String>,
}

impl Report {
    fn check_system(&mut self, record: &Value) {
        let code = record["code"].as_str().unwrap();
        let coded_system = code.parse::<ReferenceSystem>().ok();
        let by_code = serde_json::json!({"format": "code", "text": code});
        for definition in [&by_code].into_iter().chain(record["definitions"].as_array().unwrap()) {
            let format = format!("{} as {}", &code[..4], definition["format"].as_str().unwrap());
            let outcome = self.check_definition(record, definition, coded_system.as_ref());
            *self.counts.entry((format, outcome)).or_default() += 1;
        }
        let base = record["base"].as_str().and_then(|wkt| wkt.parse::<ReferenceSystem>().ok());
        let Some((system, base)) = coded_system.zip(base) else { return };
        for sample in record["samples"].as_array().unwrap() {
            let actual = system.to_wgs84(parse_pair(&sample["position"]));
            let expected = base.to_wgs84(parse_pair(&sample["base_position"]));
            let error = actual.zip(expected).map_or(f64::INFINITY, |(a, b)| measure_distance(a, b));
            if error.is_nan() || error > PROJECTION_TOLERANCE {
                return self.failures.push(format!("{code}: the projection is {error:.2} m out"));
            }
        }
    }

    /// A definition must give PROJ's results for its code, or else for the definition itself,
    /// since some formats lose information. A variant must give the latter.
    fn check_definition(
        &mut self,
        record: &Value,
        definition: &Value,
        coded_system: Option<&ReferenceSystem>,
    ) -> &'static str {
        let is_variant = definition["is_variant"] == true;
        let references = [
            ("matches PROJ", if is_variant { &definition["samples"] } else { &record["samples"] }),
            ("matches PROJ's reading", &definition["samples"]),
        ];
        if references.iter().all(|(_, samples)| samples.get(0).is_none()) {
            return "PROJ has no result";
        }
        let text = definition["text"].as_str().unwrap();
        if is_variant && is_misread_by_proj(text) {
            return "PROJ ignores a parameter";
        }
        let label = format!("{} as {}", record["code"].as_str().unwrap(), definition["format"]);
        let system = match text.parse::<ReferenceSystem>() {
            Ok(system) => system,
            Err(error) => {
                let cause = match error {
                    ReferenceSystemError::Unusable { cause, .. } => cause,
                    error => error.to_string(),
                };
                self.refusals.entry(cause).or_default().push(label);
                return "refused";
            }
        };
        // A definition that fails to identify its datum must not pass by stating a worse accuracy.
        let rated_system = coded_system.filter(|_| !is_variant).unwrap_or(&system);
        let mut errors = Vec::new();
        for (outcome, samples) in references.into_iter().filter(|row| row.1.get(0).is_some()) {
            let samples = samples.as_array().unwrap().iter().map(Sample::from_json);
            let mut results = samples.map(|sample| {
                let rated_system = if sample.is_ballpark { &system } else { rated_system };
                (sample.measure_error(&system), sample.get_tolerance(rated_system))
            });
            match results.find(|(error, tolerance)| error.is_nan() || error > tolerance) {
                Some((error, _)) => errors.push(error.round()),
                None => return outcome,
            }
        }
        self.failures.push(format!("{label}: {errors:?} m out: {text}"));
        "WRONG"
    }
}
