//! The broad phase: partitions space into columns parallel to `x`, and runs sweep and prune in
//! each.
//!
//! When all bodies move, this is faster than rebuilding a bounding volume hierarchy.

use geo_math::Aabb;
use geo_math::glam::{DVec3, Vec3Swizzles};

/// The width of a column, as a multiple of the mean box size.
const COLUMN_WIDTH: f64 = 6.0;

/// A box that spans more columns than this along `y` or `z` is tested against all other boxes
/// instead.
const MAX_COLUMN_SPAN: u32 = 16;

/// Large enough that no box hashes to the same bucket twice.
const MIN_BUCKET_COUNT: usize = 1024;

/// The column coordinates along `y` and `z`.
type Column = [i32; 2];

/// Scratch buffers. Columns are hashed to buckets, and boxes are distributed to them by counting
/// sort.
#[derive(Default)]
pub(super) struct BroadPhase {
    boxes: Vec<Entry>,
    /// The offset of each bucket in `members`.
    starts: Vec<u32>,
    members: Vec<u32>,
    sorted_entries: Vec<Entry>,
    order: Vec<(f64, u32)>,
    pairs: Vec<[u32; 2]>,
}

#[derive(Clone, Copy)]
struct Entry {
    aabb: Aabb,
    flags: u32,
    body_index: u32,
    /// The first and last column that the box covers.
    span: [Column; 2],
}

impl Entry {
    fn is_wide(&self) -> bool {
        let [low, high] = self.span;
        high[0].abs_diff(low[0]).max(high[1].abs_diff(low[1])) > MAX_COLUMN_SPAN
    }

    /// Compares all axes without branches, which would be mispredicted half of the time.
    fn overlaps(&self, other: &Self) -> bool {
        let (a, b) = (self.aabb, other.aabb);
        (a.min.cmple(b.max.0) & b.min.cmple(a.max.0)).bitmask() == 7
            && self.flags & other.flags != 0
    }

    fn pair(&self, other: &Self) -> [u32; 2] {
        [self.body_index.min(other.body_index), self.body_index.max(other.body_index)]
    }

    fn for_each_column(&self, mut visit: impl FnMut(Column)) {
        let [low, high] = self.span;
        if !self.is_wide() {
            (low[0]..=high[0]).for_each(|y| (low[1]..=high[1]).for_each(|z| visit([y, z])));
        }
    }
}

impl BroadPhase {
    /// Returns the index pairs of the boxes that overlap and share a flag, sorted, with the lower
    /// index first.
    pub(super) fn find_overlaps(
        &mut self,
        inputs: impl Iterator<Item = (Aabb, u32)>,
    ) -> &[[u32; 2]] {
        self.load_boxes(inputs);
        let bucket_count = self.boxes.len().next_power_of_two().max(MIN_BUCKET_COUNT);
        let stride = bucket_count.isqrt() as i32 | 1;
        let bucket =
            |[y, z]: Column| y.wrapping_mul(stride).wrapping_add(z) as usize & (bucket_count - 1);
        self.fill_buckets(bucket_count, bucket);

        let Self { boxes, starts, members, sorted_entries, order, pairs } = self;
        pairs.clear();
        for (bucket_index, &[start, end]) in starts.array_windows().enumerate() {
            if end - start < 2 {
                continue;
            }
            let members = members[start as usize..end as usize].iter();
            order.clear();
            order.extend(members.map(|&index| (boxes[index as usize].aabb.min.x, index)));
            order.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
            sorted_entries.clear();
            sorted_entries.extend(order.iter().map(|&(_, index)| boxes[index as usize]));
            for (next, a) in (1..).zip(&*sorted_entries) {
                for b in sorted_entries[next..].iter().take_while(|b| b.aabb.min.x <= a.aabb.max.x)
                {
                    // Only the first column that both boxes cover reports the pair.
                    if a.overlaps(b)
                        && bucket([0, 1].map(|axis| a.span[0][axis].max(b.span[0][axis])))
                            == bucket_index
                    {
                        pairs.push(a.pair(b));
                    }
                }
            }
        }
        for a in boxes.iter().filter(|a| a.is_wide()) {
            let is_new =
                |b: &&Entry| a.overlaps(b) && !(b.is_wide() && b.body_index <= a.body_index);
            pairs.extend(boxes.iter().filter(is_new).map(|b| a.pair(b)));
        }
        pairs.sort_unstable();
        pairs
    }

    fn load_boxes(&mut self, inputs: impl Iterator<Item = (Aabb, u32)>) {
        let mut size_sum = 0.0;
        self.boxes.clear();
        for (body_index, (aabb, flags)) in (0..).zip(inputs) {
            let size = aabb.max.0 - aabb.min.0;
            if flags != 0 && size.is_finite() {
                size_sum += size.max_element();
                self.boxes.push(Entry { aabb, flags, body_index, span: Default::default() });
            }
        }
        let scale = (self.boxes.len() as f64 / size_sum / COLUMN_WIDTH).min(1e9);
        let origin = self.boxes.first().map_or(DVec3::ZERO, |first| first.aabb.min.0);
        for Entry { aabb, span, .. } in &mut self.boxes {
            *span = [aabb.min, aabb.max].map(|point| {
                ((point.0 - origin).yz() * scale).to_array().map(|value| value as i32)
            });
        }
    }

    fn fill_buckets(&mut self, bucket_count: usize, bucket: impl Fn(Column) -> usize) {
        let Self { boxes, starts, members, .. } = self;
        starts.clear();
        starts.resize(bucket_count + 1, 0);
        boxes.iter().for_each(|entry| entry.for_each_column(|column| starts[bucket(column)] += 1));
        (1..=bucket_count).for_each(|index| starts[index] += starts[index - 1]);
        members.resize(starts[bucket_count] as usize, 0);
        for (index, entry) in (0..).zip(&*boxes) {
            entry.for_each_column(|column| {
                starts[bucket(column)] -= 1;
                members[starts[bucket(column)] as usize] = index;
            });
        }
    }
}

#[cfg(test)]
mod tests {
    use geo_math::Point;

    use super::*;

    #[test]
    fn reports_each_overlapping_pair_once() {
        let create_box = |index: u32| {
            let min = DVec3::from([37, 91, 53].map(|step| f64::from(index * step % 101) - 50.0));
            let size = if index % 400 == 7 { 900.0 } else { f64::from(index % 5) };
            Aabb { min: Point(min), max: Point(min + size) }
        };
        let (boxes, mut columns) =
            (Vec::from_iter((0..1000).map(create_box)), BroadPhase::default());
        let all_pairs = (0..1000).flat_map(|a| (a + 1..1000).map(move |b| [a, b]));
        let expected =
            Vec::from_iter(all_pairs.filter(|&[a, b]| create_box(a).intersects(create_box(b))));
        assert_eq!(columns.find_overlaps(boxes.iter().map(|&aabb| (aabb, 1))), expected);
    }
}
