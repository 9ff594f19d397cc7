//! Tests whether rings touch or cross, with a bounding-box tree over consecutive edges.

use geo_math::{Rect, glam::DVec2};

/// The number of edges in a leaf.
const LEAF_SIZE: usize = 4;
/// Up to this edge count, testing every pair is faster than a tree.
const MAX_BRUTE_FORCE_EDGE_COUNT: usize = 32;

/// Scratch space for the test.
#[derive(Debug, Default)]
pub(crate) struct Crossings {
    next: Vec<u32>,
    /// An implicit binary tree whose second half is the leaves.
    boxes: Vec<Rect>,
}

#[inline]
fn bounds(a: DVec2, b: DVec2) -> Rect {
    Rect { min: a.min(b), max: a.max(b) }
}

/// Returns `true` if two edges with overlapping bounds have a point in common.
#[inline]
fn edges_intersect([a, b]: [DVec2; 2], [c, d]: [DVec2; 2]) -> bool {
    let apart = |first: f64, second: f64| {
        ((first > 0.0) & (second > 0.0)) | ((first < 0.0) & (second < 0.0))
    };
    !(apart((b - a).perp_dot(c - a), (b - a).perp_dot(d - a))
        | apart((d - c).perp_dot(a - c), (d - c).perp_dot(b - c)))
}

/// Returns the mean of the vertices if `ring` is star-shaped about it and winds around it once.
///
/// Such a ring is simple.
pub(super) fn find_kernel_point(ring: &[DVec2]) -> Option<DVec2> {
    let center = ring.iter().sum::<DVec2>() / ring.len() as f64;
    let (mut from, mut left, mut right, mut passes) =
        (ring[ring.len() - 1] - center, true, true, 0);
    for &to in ring {
        let to = to - center;
        let turn = from.perp_dot(to);
        (left, right) = (left & (turn > 0.0), right & (turn < 0.0));
        passes += u32::from((from.y < 0.0) != (to.y < 0.0));
        from = to;
    }
    ((left | right) & (passes == 2)).then_some(center)
}

fn is_small_ring_simple(ring: &[DVec2]) -> bool {
    let edge = |end: usize| [ring[end.checked_sub(1).unwrap_or(ring.len() - 1)], ring[end]];
    let mut boxes = [Rect::EMPTY; MAX_BRUTE_FORCE_EDGE_COUNT];
    for end in 0..ring.len() {
        let [from, to] = edge(end);
        let edge_bounds = bounds(from, to);
        boxes[end] = edge_bounds;
        let earlier = boxes[..end.saturating_sub(1)].iter().rev();
        let mut near =
            earlier.fold(0u32, |near, other| near << 1 | u32::from(other.intersects(edge_bounds)));
        // The last edge is the first one's neighbour.
        near &= !u32::from(end + 1 == ring.len());
        while near != 0 {
            if edges_intersect([from, to], edge(near.trailing_zeros() as usize)) {
                return false;
            }
            near &= near - 1;
        }
    }
    true
}

impl Crossings {
    /// Returns `true` if no two edges intersect, other than neighbours at their shared endpoint.
    ///
    /// Ring `i` ends at `ends[i]`. It has no repeated points, and no closing point.
    pub(crate) fn is_simple(&mut self, points: &[DVec2], ends: &[u32]) -> bool {
        self.is_simple_within(points, ends, usize::MAX)
    }

    /// Like [`is_simple`](Self::is_simple), but returns `false` after `budget` overlapping pairs of
    /// boxes.
    pub(crate) fn is_simple_within(
        &mut self,
        points: &[DVec2],
        ends: &[u32],
        budget: usize,
    ) -> bool {
        points.len() >= 3
            && ((ends.len() == 1 && find_kernel_point(points).is_some())
                || self.are_edges_disjoint(points, ends, budget))
    }

    /// Runs the intersection search, without the shortcut of [`find_kernel_point`].
    pub(super) fn are_edges_disjoint(
        &mut self,
        points: &[DVec2],
        ends: &[u32],
        budget: usize,
    ) -> bool {
        if ends.len() == 1 && points.len() <= MAX_BRUTE_FORCE_EDGE_COUNT {
            return is_small_ring_simple(points);
        }
        self.next.clear();
        self.next.extend(1..=points.len() as u32);
        let mut start = 0;
        for &end in ends {
            self.next[end as usize - 1] = start;
            start = end;
        }
        let mut search = Search { points, next: &self.next, boxes: &[], budget };
        let leaves = points.len().div_ceil(LEAF_SIZE).next_power_of_two();
        self.boxes.clear();
        self.boxes.resize(2 * leaves, Rect::EMPTY);
        for (edge, (&from, &next)) in points.iter().zip(&self.next).enumerate() {
            let leaf = &mut self.boxes[leaves + edge / LEAF_SIZE];
            *leaf = leaf.union(bounds(from, points[next as usize]));
        }
        for node in (1..leaves).rev() {
            self.boxes[node] = self.boxes[2 * node].union(self.boxes[2 * node + 1]);
        }
        search.boxes = &self.boxes;
        !(1..leaves).any(|node| search.nodes_intersect(2 * node, 2 * node + 1))
            && !(0..points.len()).any(|edge| {
                search.intersects_any(
                    edge,
                    edge + 2..(edge + 1).next_multiple_of(LEAF_SIZE).min(points.len()),
                )
            })
    }
}

struct Search<'a> {
    points: &'a [DVec2],
    next: &'a [u32],
    boxes: &'a [Rect],
    budget: usize,
}

impl Search<'_> {
    #[inline]
    fn edge(&self, index: usize) -> [DVec2; 2] {
        [self.points[index], self.points[self.next[index] as usize]]
    }

    #[inline]
    fn intersects_any(&self, index: usize, others: std::ops::Range<usize>) -> bool {
        let edge = self.edge(index);
        let edge_bounds = bounds(edge[0], edge[1]);
        others.fold(false, |found, other| {
            let [from, to] = self.edge(other);
            let neighbours =
                (self.next[index] as usize == other) | (self.next[other] as usize == index);
            found
                || (edge_bounds.intersects(bounds(from, to)) & !neighbours)
                    && edges_intersect(edge, [from, to])
        })
    }

    /// Returns `true` if edges of the nodes `a` and `b`, which have the same depth, intersect.
    fn nodes_intersect(&mut self, a: usize, b: usize) -> bool {
        if !self.boxes[a].intersects(self.boxes[b]) {
            return false;
        }
        let Some(budget) = self.budget.checked_sub(1) else { return true };
        self.budget = budget;
        let leaves = self.boxes.len() / 2;
        if a < leaves {
            let pairs = [(0, 0), (0, 1), (1, 0), (1, 1)];
            return pairs.into_iter().any(|(i, j)| self.nodes_intersect(2 * a + i, 2 * b + j));
        }
        let edges = |leaf: usize| {
            (leaf - leaves) * LEAF_SIZE..((leaf - leaves + 1) * LEAF_SIZE).min(self.points.len())
        };
        edges(a).any(|edge| self.intersects_any(edge, edges(b)))
    }
}
