//! A lazily evaluated Douglas-Peucker tree over each component.
//!
//! Its error bounds serve both to simplify and to cull against a window. Ranges between pins split
//! identically in both directions, so shared borders stay joined.

use std::sync::{
    OnceLock,
    atomic::{AtomicU64, Ordering::Relaxed},
};

use geo_math::glam::DVec2;

use super::NormalizedView;

/// Beyond this depth ranges split at their midpoint, so that a spiral does not take quadratic time.
const MAX_DEPTH: u32 = 40;

/// A range of knots, and its tree node.
#[derive(Clone, Copy, Debug)]
pub(super) struct KnotRange {
    pub(super) first: usize,
    pub(super) last: usize,
    /// The pre-order index. A range of `n` edges has `n - 1` nodes.
    node: usize,
    /// The depth below the nearest pinned split.
    depth: u32,
}

/// The split of a range of two or more edges.
#[derive(Clone, Copy, Debug)]
pub(super) struct Split {
    knot: usize,
    /// An upper bound on the distance from the exact curve to the range's chord.
    pub(super) error: f32,
    pub(super) pinned: bool,
}

/// Packed [`Split`]s, or zero where not yet computed. Racing threads store the same value.
#[derive(Debug, Default)]
pub(super) struct Splits(OnceLock<Box<[AtomicU64]>>);

impl Clone for Splits {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl KnotRange {
    pub(super) fn whole(knots: &std::ops::Range<usize>) -> Self {
        Self { first: knots.start, last: knots.end - 1, node: knots.start, depth: 0 }
    }

    pub(super) fn halves(self, split: Split) -> [Self; 2] {
        let depth = if split.pinned { 0 } else { self.depth + 1 };
        [
            Self { last: split.knot, node: self.node + 1, depth, ..self },
            Self { first: split.knot, node: self.node + split.knot - self.first, depth, ..self },
        ]
    }
}

fn precedes(a: DVec2, b: DVec2) -> bool {
    (a.y, a.x) < (b.y, b.x)
}

impl NormalizedView<'_> {
    #[inline]
    pub(super) fn split(&self, knot_range: KnotRange) -> Split {
        let nodes =
            self.splits.0.get_or_init(|| self.knots.iter().map(|_| AtomicU64::new(0)).collect());
        let mut bits = nodes[knot_range.node].load(Relaxed);
        if bits == 0 {
            let Split { knot, error, pinned } = self.find_split(knot_range);
            bits = u64::from(error.to_bits()) << 32 | (knot as u64) << 1 | u64::from(pinned);
            nodes[knot_range.node].store(bits, Relaxed);
        }
        Split {
            knot: (bits as u32 >> 1) as usize,
            error: f32::from_bits((bits >> 32) as u32),
            pinned: bits & 1 == 1,
        }
    }

    fn find_split(&self, KnotRange { first, last, depth, .. }: KnotRange) -> Split {
        let (mut from, mut to) = (self.knots[first], self.knots[last]);
        if precedes(to, from) {
            (from, to) = (to, from);
        }
        let chord = to - from;
        let per_length = chord / chord.length_squared().max(1e-200);
        let (mut knot, mut farthest) = (first + 1, -1.0);
        for (&point, index) in self.knots[first + 1..last].iter().zip(first + 1..) {
            let offset = point - from;
            let distance =
                (offset - chord * offset.dot(per_length).clamp(0.0, 1.0)).length_squared();
            if distance >= farthest && (distance > farthest || precedes(point, self.knots[knot])) {
                (knot, farthest) = (index, distance);
            }
        }
        let sag = self.sags.get(first..last).unwrap_or(&[]).iter().copied().fold(0.0, f32::max);
        let error = (farthest.sqrt() as f32 + sag) * (1.0 + 4.0 * f32::EPSILON);

        let pins = self.pins.partition_point(|&pin| pin as usize <= first)
            ..self.pins.partition_point(|&pin| (pin as usize) < last);
        if !pins.is_empty() {
            knot = self.pins[pins.start.midpoint(pins.end)] as usize;
        } else if depth > MAX_DEPTH {
            knot = first.midpoint(last);
        }
        Split { knot, error, pinned: !pins.is_empty() }
    }
}
