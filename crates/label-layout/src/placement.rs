//! Greedy label placement: which labels are visible, and on which side of their anchors.

use std::cmp::Reverse;
use std::hash::Hash;

use geo_math::Rect;
use geo_math::glam::DVec2;
use rustc_hash::FxHashMap;

use crate::collision_grid::CollisionGrid;
use crate::label::LabelMetrics;

/// The directions from an anchor to its label in order of preference: right, left, above, below.
const SIDES: [DVec2; 4] = [DVec2::X, DVec2::NEG_X, DVec2::NEG_Y, DVec2::Y];
/// The free margin in logical pixels that a label needs to appear. It needs none to stay visible,
/// so a small movement cannot make it flicker.
const HYSTERESIS_MARGIN: f64 = 3.0;

/// The image in which labels are placed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Viewport {
    /// The width and height in physical pixels.
    pub size: DVec2,
    /// The number of physical pixels per logical pixel.
    pub pixel_ratio: f64,
}

/// A label that may be placed. Positions are physical pixels from the top left corner.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LabelCandidate<K, T = ()> {
    /// Identifies the label from one frame to the next.
    pub key: K,
    /// The point that is labelled.
    pub anchor: DVec2,
    /// Candidates of higher priority are placed first. Ties go to a label that was visible in the
    /// previous frame, then to the higher `z_index`, then to the earlier candidate.
    pub priority: f32,
    /// The position of the label's layer in the stack, from the bottom.
    pub z_index: u32,
    /// The bounds of the symbol at the anchor. With no symbol and no clearance, the label is
    /// centred on the anchor.
    pub symbol_bounds: Option<Rect>,
    /// Caller-defined data for the callbacks of [`LabelPlacer::place_labels`].
    pub user_data: T,
}

impl<K> LabelCandidate<K> {
    /// Creates a candidate with priority 0 and no symbol.
    pub fn new(key: K, anchor: DVec2) -> Self {
        Self { key, anchor, priority: 0.0, z_index: 0, symbol_bounds: None, user_data: () }
    }

    /// Returns the candidate with its priority set to `priority`.
    pub fn with_priority(self, priority: f32) -> Self {
        Self { priority, ..self }
    }

    /// Returns the candidate with a symbol that occupies `bounds`.
    pub fn with_symbol_bounds(self, bounds: Rect) -> Self {
        Self { symbol_bounds: Some(bounds), ..self }
    }
}

/// The position of a label that [`LabelPlacer::place_labels`] accepted.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PlacedLabel {
    /// The index of the label in the slice of candidates.
    pub candidate_index: usize,
    /// The bounds in physical pixels. All four coordinates are integers.
    pub bounds: Rect,
}

/// Places labels without overlap, and keeps them stable from frame to frame. Use one per view.
#[derive(Clone, Debug)]
pub struct LabelPlacer<K> {
    /// The index in `SIDES` of each label of the latest placement.
    side_indices: FxHashMap<K, u8>,
    grid: CollisionGrid,
    queue: Vec<LabelSortKey>,
    placed_labels: Vec<PlacedLabel>,
}

/// The order in which candidates are placed. Fields are compared from first to last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct LabelSortKey {
    priority: Reverse<i32>,
    is_new: bool,
    z_index: Reverse<u32>,
    candidate_index: u32,
    previous_side_index: Option<u8>,
}

impl<K> Default for LabelPlacer<K> {
    fn default() -> Self {
        let (side_indices, grid, queue, placed_labels) = Default::default();
        Self { side_indices, grid, queue, placed_labels }
    }
}

impl<K: Copy + Eq + Hash> LabelPlacer<K> {
    /// Discards the latest placement, so that the next depends only on its arguments.
    pub fn reset(&mut self) {
        self.side_indices.clear();
    }

    /// Returns `true` if the latest placement accepted the label `key`.
    pub fn is_placed(&self, key: K) -> bool {
        self.side_indices.contains_key(&key)
    }

    /// Places `candidates` in priority order, and returns those that fit, in that order.
    ///
    /// A placed label is inside `viewport`, and overlaps no obstacle, no other placed label and no
    /// symbol of a placed label.
    ///
    /// Both callbacks run at most once per candidate and as late as possible, so they may be slow:
    /// `measure_label` only if the anchor is free, and `is_occluded` only if the label fits. An
    /// occluded label is rejected and occupies no space.
    pub fn place_labels<T>(
        &mut self,
        viewport: Viewport,
        obstacles: impl IntoIterator<Item = Rect>,
        candidates: &[LabelCandidate<K, T>],
        mut measure_label: impl FnMut(&LabelCandidate<K, T>) -> LabelMetrics,
        mut is_occluded: impl FnMut(&LabelCandidate<K, T>) -> bool,
    ) -> &[PlacedLabel] {
        self.sort_candidates(candidates);
        let Self { side_indices, grid, queue, placed_labels } = self;
        side_indices.clear();
        placed_labels.clear();
        if candidates.is_empty() {
            return placed_labels;
        }
        let Viewport { size: image_size, pixel_ratio } = viewport;
        let image = Rect { min: DVec2::ZERO, max: image_size };
        let hysteresis_margin = DVec2::splat(HYSTERESIS_MARGIN * pixel_ratio);
        grid.reset(image_size, pixel_ratio);
        obstacles.into_iter().for_each(|rect| grid.insert(rect));
        for &LabelSortKey { is_new, candidate_index, previous_side_index, .. } in &*queue {
            let candidate_index = candidate_index as usize;
            let candidate = &candidates[candidate_index];
            let &LabelCandidate { anchor, symbol_bounds, .. } = candidate;
            if !grid.is_free(symbol_bounds.unwrap_or(Rect { min: anchor, max: anchor })) {
                continue;
            }
            let metrics = measure_label(candidate);
            let size = (metrics.size * pixel_ratio).ceil();
            let clearance = DVec2::splat(metrics.clearance * pixel_ratio)
                .max(symbol_bounds.map_or(DVec2::ZERO, |rect| rect.size() / 2.0));
            let is_centered = clearance == DVec2::ZERO;
            let (offset, side_count) = match is_centered {
                true => (DVec2::ZERO, 1),
                false => (clearance + size / 2.0 + pixel_ratio, SIDES.len() as u8),
            };
            let try_side = |(side_index, margin): (u8, DVec2)| {
                let center = anchor + SIDES[usize::from(side_index)] * offset;
                let min = snap_to_pixel(center - size / 2.0);
                let bounds = Rect { min, max: min + size };
                let padded = bounds.expanded(margin);
                (image.contains_rect(padded) && grid.is_free(padded))
                    .then_some((side_index, bounds))
            };
            let previous_side = previous_side_index.map(|index| (index, DVec2::ZERO));
            let all_sides = (0..side_count).map(|index| (index, hysteresis_margin));
            let mut sides = previous_side.into_iter().chain(all_sides);
            let Some((side_index, bounds)) = sides.find_map(try_side) else { continue };
            let anchor_bounds = Rect { min: anchor - clearance, max: anchor + clearance };
            if (is_new && !grid.is_free(anchor_bounds.expanded(hysteresis_margin)))
                || is_occluded(candidate)
            {
                continue;
            }
            grid.insert(bounds);
            if !is_centered {
                grid.insert(anchor_bounds);
            }
            side_indices.insert(candidate.key, side_index);
            placed_labels.push(PlacedLabel { candidate_index, bounds });
        }
        placed_labels
    }

    fn sort_candidates<T>(&mut self, candidates: &[LabelCandidate<K, T>]) {
        self.queue.clear();
        self.queue.extend(candidates.iter().zip(0..).map(|(candidate, candidate_index)| {
            let previous_side_index = self.side_indices.get(&candidate.key).copied();
            LabelSortKey {
                priority: Reverse(to_ordered_bits(candidate.priority)),
                is_new: previous_side_index.is_none(),
                z_index: Reverse(candidate.z_index),
                candidate_index,
                previous_side_index,
            }
        }));
        self.queue.sort_unstable();
    }
}

/// Rounds `position` to whole pixels. Halves round up, so the result is translation invariant.
#[inline]
pub fn snap_to_pixel(position: DVec2) -> DVec2 {
    // `f64::floor` is a library call on most targets.
    let floor = |x: f64| (x as i64).saturating_sub(i64::from((x as i64) as f64 > x)) as f64;
    (position + 0.5).map(floor)
}

/// Returns an integer with the same order as `value`. The two zeros are equal.
#[inline]
fn to_ordered_bits(value: f32) -> i32 {
    let bits = (value + 0.0).to_bits() as i32;
    if bits < 0 { bits ^ i32::MAX } else { bits }
}
