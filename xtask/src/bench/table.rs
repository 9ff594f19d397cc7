//! Prints a summary table of criterion's results.

use std::fs;
use std::path::Path;
use std::time::SystemTime;

use anyhow::{Context, Result};
use serde_json::Value;

/// Prints a row for each benchmark under `results_directory` that has run since `start`.
pub(super) fn print(results_directory: &Path, start: SystemTime) -> Result<()> {
    let mut rows = Vec::new();
    collect_rows(results_directory, start, &mut rows)?;
    rows.sort();
    let width = rows.iter().map(|[name, ..]| name.len()).max().unwrap_or(0);
    println!("\n{:width$}  {:>10}  {:>16}", "benchmark", "median", "rate");
    for [name, median, rate] in rows {
        println!("{name:width$}  {median:>10}  {rate:>16}");
    }
    Ok(())
}

/// Reads what criterion has written under `directory` since `start`.
fn collect_rows(directory: &Path, start: SystemTime, rows: &mut Vec<[String; 3]>) -> Result<()> {
    let estimates = directory.join("new/estimates.json");
    if estimates.metadata().and_then(|m| m.modified()).is_ok_and(|time| time >= start) {
        let read_json =
            |path: &Path| -> Result<Value> { Ok(serde_json::from_slice(&fs::read(path)?)?) };
        let benchmark = read_json(&directory.join("new/benchmark.json"))?;
        let median =
            read_json(&estimates)?["median"]["point_estimate"].as_f64().context("no median")?;
        let throughput = |kind: &str| benchmark["throughput"][kind].as_f64();
        let rate = match (throughput("Elements"), throughput("Bytes")) {
            (Some(elements), _) => format!("{} each", format_duration(median / elements)),
            (_, Some(bytes)) => format!("{:.0} MB/s", bytes / median * 1e3),
            _ => String::new(),
        };
        rows.push([
            benchmark["full_id"].as_str().unwrap_or("?").to_owned(),
            format_duration(median),
            rate,
        ]);
    }
    for entry in fs::read_dir(directory)? {
        let path = entry?.path();
        if path.is_dir() {
            collect_rows(&path, start, rows)?;
        }
    }
    Ok(())
}

fn format_duration(nanoseconds: f64) -> String {
    let units = [(1e9, "s"), (1e6, "ms"), (1e3, "us")];
    let (size, unit) =
        units.into_iter().find(|(size, _)| nanoseconds >= *size).unwrap_or((1.0, "ns"));
    format!("{:.2} {unit}", nanoseconds / size)
}
