//! Converts the samples of each engine to ratios against the best peer.

use std::fmt;

use serde_json::{Value, json};

pub(super) const HEADER: &str =
    "scene      metric         Geodrape  best peer              ratio  target";

/// A peer's frame matches Geodrape's if its mean red is within this factor, which allows for
/// differences in line width.
const MAX_MEAN_RED_RATIO: f64 = 2.0;

#[derive(Clone, Copy, PartialEq)]
enum Metric {
    /// The given percentile of the frame times.
    Frame(usize),
    MeanFrame,
    Load,
    Edit,
    Pick,
    Memory,
}

/// Returns the metrics of `scene`, each with its target ratio against the best peer.
fn get_targets(scene: &str) -> &'static [(Metric, f64)] {
    use Metric::*;
    match scene {
        "countries" => &[(Frame(50), 4.0), (Frame(95), 3.0), (Load, 3.0), (Memory, 2.0)],
        "parcels" => &[
            (Frame(50), 4.0),
            (Frame(95), 3.0),
            (Load, 3.0),
            (Edit, 8.0),
            (Pick, 100.0),
            (Memory, 2.0),
        ],
        "moving" => &[(Frame(50), 2.5)],
        _ => &[(MeanFrame, 2.0)],
    }
}

fn get_samples<'a>(run: &'a Value, list: &str) -> &'a [Value] {
    run[list].as_array().map_or(&[], Vec::as_slice)
}

impl Metric {
    fn name(self) -> &'static str {
        match self {
            Self::Frame(50) => "median ms",
            Self::Frame(_) => "95th ms",
            Self::MeanFrame => "mean ms",
            Self::Load => "load ms",
            Self::Edit => "edit ms",
            Self::Pick => "pick ms",
            Self::Memory => "peak MB",
        }
    }

    fn is_frame_metric(self) -> bool {
        matches!(self, Self::Frame(_) | Self::MeanFrame)
    }

    /// Computes the metric for `run`. A frame metric uses at most the first `frames` samples.
    fn compute(self, run: &Value, frames: usize) -> Option<f64> {
        let times = |list, max_count| {
            let all = get_samples(run, list).iter().take(max_count);
            let mut times = Vec::from_iter(all.filter_map(|sample| sample["ms"].as_f64()));
            times.sort_by(f64::total_cmp);
            Some(times).filter(|times| !times.is_empty())
        };
        let percentile =
            |times: Vec<f64>, percent: usize| times[(times.len() * percent).div_ceil(100) - 1];
        match self {
            Self::Frame(percent) => Some(percentile(times("frames", frames)?, percent)),
            Self::MeanFrame => {
                times("frames", frames).map(|all| all.iter().sum::<f64>() / all.len() as f64)
            }
            Self::Edit => Some(percentile(times("edits", usize::MAX)?, 50)),
            Self::Pick => Some(percentile(times("picks", usize::MAX)?, 50)),
            Self::Load => run["loadMs"].as_f64(),
            // An engine that never finished loading may not have reached its peak.
            Self::Memory => run["loadMs"].as_f64().and(run["peakMb"].as_f64()),
        }
    }
}

pub(super) struct Row {
    scene: String,
    metric: Metric,
    target_ratio: f64,
    /// `None` if every peer timed out before this metric.
    best: Option<Comparison>,
    total_frame_count: usize,
}

struct Comparison {
    peer: String,
    geodrape_value: f64,
    peer_value: f64,
    frames: usize,
}

impl Comparison {
    fn ratio(&self) -> f64 {
        self.peer_value / self.geodrape_value
    }
}

/// Returns a row per metric. A peer that timed out is compared with Geodrape's frames at the same
/// cameras. A peer with under half as many frames as another is excluded from the frame metrics.
pub(super) fn compute_rows(geodrape_run: &Value, peers: &[Value]) -> Vec<Row> {
    let frame_count = |run| get_samples(run, "frames").len();
    let max_frame_count = peers.iter().map(frame_count).max().unwrap_or(0);
    let scene = geodrape_run["scene"].as_str().unwrap_or_default();
    let row = |&(metric, target_ratio): &(Metric, f64)| {
        let eligible_peers = peers
            .iter()
            .filter(|peer| !metric.is_frame_metric() || 2 * frame_count(peer) >= max_frame_count);
        let comparisons = eligible_peers.filter_map(|peer| {
            let (frames, name) = (frame_count(peer), peer["engine"].as_str()?);
            Some(Comparison {
                peer: name.into(),
                geodrape_value: metric.compute(geodrape_run, frames)?,
                peer_value: metric.compute(peer, frames)?,
                frames,
            })
        });
        let best = comparisons.min_by(|a, b| a.ratio().total_cmp(&b.ratio()));
        Row {
            scene: scene.into(),
            metric,
            target_ratio,
            best,
            total_frame_count: frame_count(geodrape_run),
        }
    };
    get_targets(scene).iter().map(row).collect()
}

/// Returns the errors and failed checks of `peer`. Its times still count.
pub(super) fn collect_warnings(geodrape_run: &Value, peer: &Value) -> Vec<String> {
    let mut warnings = Vec::from_iter(peer["error"].as_str().map(String::from));
    let mean_red = |frame: &Value| frame["meanRed"].as_f64().unwrap_or(0.0);
    let pairs = get_samples(geodrape_run, "frames").iter().zip(get_samples(peer, "frames"));
    let mismatch_count = pairs
        .filter(|(a, b)| {
            mean_red(a).max(mean_red(b)) > MAX_MEAN_RED_RATIO * mean_red(a).min(mean_red(b))
        })
        .count();
    warnings.extend(
        (mismatch_count > 0).then(|| format!("{mismatch_count} frames differ from Geodrape's")),
    );
    for list in ["frames", "edits", "picks"] {
        let invalid_count =
            get_samples(peer, list).iter().filter(|sample| sample["isValid"] != true).count();
        warnings.extend(
            (invalid_count > 0).then(|| format!("{invalid_count} {list} failed their check")),
        );
    }
    let [scene, engine] = ["scene", "engine"].map(|key| peer[key].as_str().unwrap_or_default());
    let missing =
        get_targets(scene).iter().filter(|(metric, _)| metric.compute(peer, usize::MAX).is_none());
    warnings.extend(missing.map(|(metric, _)| {
        format!("no {}, so that ratio may be too high; increase --seconds", metric.name())
    }));
    warnings.iter().map(|warning| format!("{scene}, {engine}: {warning}")).collect()
}

impl Row {
    fn is_met(&self) -> Option<bool> {
        self.best.as_ref().map(|best| best.ratio() >= self.target_ratio)
    }

    pub(super) fn to_json(&self) -> Value {
        let best = self.best.as_ref();
        json!({
            "scene": self.scene,
            "metric": self.metric.name(),
            "geodrape": best.map(|best| best.geodrape_value),
            "bestPeer": best.map(|best| &best.peer),
            "peer": best.map(|best| best.peer_value),
            "frames": best.filter(|_| self.metric.is_frame_metric()).map(|best| best.frames),
            "ratio": best.map(Comparison::ratio),
            "target": self.target_ratio,
            "met": self.is_met(),
        })
    }
}

impl fmt::Display for Row {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{:<11}{:<13}", self.scene, self.metric.name())?;
        let Some(best @ Comparison { peer, geodrape_value, peer_value, frames }) = &self.best
        else {
            return write!(formatter, "every peer timed out");
        };
        let decimals = if self.metric == Metric::Pick { 4 } else { 1 };
        write!(formatter, "{geodrape_value:>10.decimals$} {peer_value:>10.decimals$} {peer:<10}")?;
        write!(formatter, "{:>7.1}x{:>7}x", best.ratio(), self.target_ratio)?;
        if self.is_met() == Some(false) {
            write!(formatter, "  MISSED")?;
        }
        if self.metric.is_frame_metric() && *frames < self.total_frame_count {
            write!(formatter, "  (first {frames} of {} frames)", self.total_frame_count)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn create_run(engine: &str, times: &[f64], mean_red: f64) -> Value {
        let frames = Value::from_iter(
            times.iter().map(|ms| json!({ "ms": ms, "meanRed": mean_red, "isValid": true })),
        );
        json!({ "engine": engine, "scene": "turn", "frames": frames })
    }

    #[test]
    fn timed_out_peer_is_compared_at_same_cameras() {
        let geodrape_run = create_run("geodrape", &[30.0, 10.0, 2.0, 2.0], 0.3);
        let peers = [
            create_run("complete", &[33.0; 4], 0.3),
            create_run("half", &[30.0; 2], 0.3),
            create_run("stalled", &[31.0], 0.0),
        ];
        let row = compute_rows(&geodrape_run, &peers)[0].to_json();
        assert_eq!(
            json!([row["bestPeer"], row["ratio"], row["frames"], row["met"]]),
            json!(["half", 1.5, 2, false])
        );
        assert_eq!(collect_warnings(&geodrape_run, &peers[0]), [""; 0]);
        assert_eq!(
            collect_warnings(&geodrape_run, &peers[2]),
            ["turn, stalled: 1 frames differ from Geodrape's"]
        );
    }

    #[test]
    fn missing_peer_metric_produces_warning() {
        let mut peer = create_run("slow", &[30.0], 0.3);
        (peer["scene"], peer["loadMs"], peer["peakMb"]) = ("parcels".into(), 9.into(), 9.into());
        peer["edits"] = peer["frames"].clone();
        assert_eq!(
            collect_warnings(&create_run("geodrape", &[3.0], 0.3), &peer),
            ["parcels, slow: no pick ms, so that ratio may be too high; increase --seconds"]
        );
    }
}
