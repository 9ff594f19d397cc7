//! The measurements of one scene, printed as a table row or a line of JSON.

use std::time::Instant;

use anyhow::Result;
use serde::Serialize;

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Report {
    scene: String,
    renderer: String,
    pub(crate) load_ms: Option<f64>,
    pub(crate) frames: Vec<Frame>,
    pub(crate) edits: Vec<Frame>,
    pub(crate) picks: Vec<Sample>,
    /// Frames in which every tile was cached.
    pub(crate) cached: Vec<Frame>,
    /// The number of draw calls in a cached frame.
    pub(crate) draw_calls: usize,
    /// The submit time of each frame that redrew no tile, while the heading changes by 6 degrees a second.
    pub(crate) turning_ms: Vec<f64>,
    /// The GPU time of each cached frame, from timestamp queries.
    pub(crate) gpu_ms: Vec<f64>,
    pub(crate) peak_mb: Option<f64>,
    /// Resident memory, sampled at regular intervals of frames.
    pub(crate) resident_mb: Vec<f64>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Frame {
    /// The time until the GPU finished the frame.
    pub(crate) ms: f64,
    /// The time until the frame was submitted.
    pub(crate) submit_ms: f64,
    /// The mean of the image's red channel, from 0 to 1. It is 0 for terrain without shapes.
    pub(crate) mean_red: f64,
    /// Whether `mean_red` is positive and the image differs from the previous frame.
    pub(crate) is_valid: bool,
}

#[derive(Serialize)]
pub(crate) struct Sample {
    pub(crate) ms: f64,
}

pub(crate) fn elapsed_ms(start: Instant) -> f64 {
    start.elapsed().as_secs_f64() * 1e3
}

/// Reads the field `key` of `/proc/self/status`, which includes the graphics driver's memory.
/// Returns `None` on systems other than Linux.
pub(crate) fn read_memory_mb(key: &str) -> Option<f64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix(':'))?;
    Some(line.trim().strip_suffix(" kB")?.parse::<f64>().ok()? / 1024.0)
}

pub(crate) fn print_header() {
    println!(
        "Times are in ms, except for picks. Cached, submit, GPU and calls describe a cached frame.\n\
         Turning and the next column are the median and mean submit time at 6 degrees a second."
    );
    let names = [
        "load", "median", "mean", "95th", "edit", "pick us", "cached", "submit", "turning", "mean",
        "GPU", "calls", "peak MB",
    ];
    print_row("scene", names.map(String::from));
}

fn print_row(name: &str, cells: [String; 13]) {
    println!("{name:<14}{}", String::from_iter(cells.map(|cell| format!("{cell:>8}"))));
}

pub(crate) fn percentile(values: impl Iterator<Item = f64>, percent: usize) -> Option<f64> {
    let mut values = Vec::from_iter(values);
    values.sort_by(f64::total_cmp);
    Some(values[(values.len() * percent).div_ceil(100).checked_sub(1)?])
}

pub(crate) fn mean(values: impl ExactSizeIterator<Item = f64>) -> Option<f64> {
    let count = values.len();
    (count > 0).then(|| values.sum::<f64>() / count as f64)
}

impl Report {
    pub(crate) fn new(scene: &str, renderer: String) -> Self {
        Self { scene: scene.into(), renderer, ..Self::default() }
    }

    pub(crate) fn print(&self, as_json: bool) -> Result<()> {
        if as_json {
            println!("{}", serde_json::to_string(self)?);
            return Ok(());
        }
        let frame_percentile =
            |frames: &[Frame], percent| percentile(frames.iter().map(|frame| frame.ms), percent);
        let statistics = [
            (self.load_ms, 0),
            (frame_percentile(&self.frames, 50), 1),
            (mean(self.frames.iter().map(|frame| frame.ms)), 1),
            (frame_percentile(&self.frames, 95), 1),
            (frame_percentile(&self.edits, 50), 1),
            (percentile(self.picks.iter().map(|pick| pick.ms * 1e3), 50), 1),
            (frame_percentile(&self.cached, 50), 1),
            (percentile(self.cached.iter().map(|frame| frame.submit_ms), 50), 2),
            (percentile(self.turning_ms.iter().copied(), 50), 2),
            (mean(self.turning_ms.iter().copied()), 2),
            (percentile(self.gpu_ms.iter().copied(), 50), 2),
            (Some(self.draw_calls as f64), 0),
            (self.peak_mb, 0),
        ];
        let cell = |(statistic, decimals): (Option<f64>, usize)| {
            statistic.map_or("-".into(), |statistic| format!("{statistic:.decimals$}"))
        };
        print_row(&self.scene, statistics.map(cell));
        if !self.resident_mb.is_empty() {
            println!("  resident MB samples: {:.0?}", self.resident_mb);
        }
        Ok(())
    }
}
