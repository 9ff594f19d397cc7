use geo_math::glam::DVec2;
use smallvec::SmallVec;

/// Splits a line into dashes by distance along it. Parts of one line that are split separately
/// continue the same pattern.
#[derive(Clone, Debug, PartialEq)]
pub struct DashPattern {
    /// The start and the end of each dash within one period.
    intervals: SmallVec<(f64, f64), 4>,
    period: f64,
}

impl DashPattern {
    /// Creates a pattern from alternating dash and gap `lengths`, each multiplied by `scale`. An odd
    /// number of lengths is repeated, as in SVG.
    ///
    /// Returns `None` if a length is negative, or if their sum is zero or not finite.
    pub fn new(lengths: &[f64], scale: f64) -> Option<Self> {
        let get_length = |index: usize| lengths[index % lengths.len()] * scale;
        let (dash_count, mut period) = (lengths.len() / (2 - lengths.len() % 2), 0.0);
        let compute_interval = |index: usize| {
            let [dash, gap] = [2 * index, 2 * index + 1].map(get_length);
            period += dash + gap;
            (period - dash - gap, period - gap)
        };
        let intervals = (0..dash_count).map(compute_interval).collect();
        let is_valid = period > 0.0
            && period.is_finite()
            && (0..lengths.len()).all(|index| get_length(index) >= 0.0);
        is_valid.then_some(Self { intervals, period })
    }

    /// Returns the distance after which the pattern repeats.
    pub fn period(&self) -> f64 {
        self.period
    }

    /// Returns the fraction of a line's length that dashes cover.
    pub fn duty_cycle(&self) -> f64 {
        self.intervals.iter().map(|(start, end)| end - start).sum::<f64>() / self.period
    }

    /// Calls `visit` for each dash on the polyline `points`, whose cumulative lengths are
    /// `distances`. It receives the dash's points, which are assembled in `scratch`, and whether the
    /// line's start and its end truncate the dash.
    ///
    /// # Panics
    ///
    /// If `points` is shorter than `distances`.
    pub fn for_each_dash(
        &self,
        points: &[DVec2],
        distances: &[f64],
        scratch: &mut Vec<DVec2>,
        mut visit: impl FnMut(&[DVec2], [bool; 2]),
    ) {
        let &[first, .., last] = distances else { return };
        // Returns the index of the next vertex, and the point at `distance`.
        let locate = |distance: f64| {
            let next =
                distances.partition_point(|&other| other < distance).clamp(1, distances.len() - 1);
            let edge_length = (distances[next] - distances[next - 1]).max(f64::MIN_POSITIVE);
            (
                next,
                points[next - 1].lerp(points[next], (distance - distances[next - 1]) / edge_length),
            )
        };
        for repeat in (first / self.period).floor() as i64..=(last / self.period).floor() as i64 {
            let origin = repeat as f64 * self.period;
            for (start, end) in
                self.intervals.iter().map(|(start, end)| (origin + start, origin + end))
            {
                if end < first || start > last {
                    continue;
                }
                let (start_index, start_point) = locate(start.max(first));
                // A dot has zero length, but its caps need a direction.
                let (end_index, end_point) = locate(end.max(start + self.period * 1e-6).min(last));
                scratch.clear();
                scratch.push(start_point);
                scratch.extend_from_slice(&points[start_index..end_index]);
                scratch.push(end_point);
                scratch.dedup();
                visit(scratch, [start < first, end > last]);
            }
        }
    }
}
