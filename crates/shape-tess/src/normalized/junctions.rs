//! Finds the endpoints of shared borders, so that neighbours simplify those borders identically.
//!
//! Vertices are partitioned into buckets by hash. One thread then searches each bucket, with a
//! table that fits in its cache. A hash collision only causes an unnecessary pin.

use crate::parallel::prelude::*;
use geo_math::{glam::DVec2, wrap_longitude};
use rustc_hash::FxHashSet;

use super::NormalizedShape;

/// A normalised shape and its source coordinates.
type ShapeRef<'a> = (&'a mut NormalizedShape, &'a [[f64; 2]]);

/// Set if a component ends at the vertex. The other bits of an entry hold the flags below, and
/// parts of the hashes of the vertex and of its neighbours.
pub(super) const END: u64 = 1;
/// Set in the entries of a shape that is never simplified, in a junction table.
pub(super) const FIXED: u64 = 2;
/// Set in the entries whose knot is pinned, in a junction table.
pub(super) const PINNED: u64 = 4;
const NEIGHBOURS: u64 = 0xff_fff8;
pub(super) const VERTEX: u64 = !0xff_ffff;
/// The target entry count of a bucket. The bucket count is limited, to keep partitioning fast.
const BUCKET_SIZE: usize = 1 << 13;
const MAX_BUCKET_COUNT: usize = 1 << 10;

pub(super) fn hash(point: DVec2) -> u64 {
    let mix = |bits: u64| {
        let product = u128::from(bits) * 0x9e37_79b9_7f4a_7c15;
        product as u64 ^ (product >> 64) as u64
    };
    mix(mix((wrap_longitude(point.x) + 0.0).to_bits() ^ 0x2545_f491_4f6c_dd1d)
        ^ (point.y + 0.0).to_bits())
}

/// Calls `visit` with the index and the entry of each of a component's `knots`, except the closing
/// knot of a ring.
#[inline]
pub(super) fn visit_component_entries(knots: &[DVec2], mut visit: impl FnMut(usize, u64)) {
    let first = hash(knots[0]);
    let (mut before, mut current) = (first, hash(knots[1]));
    visit(0, first & VERTEX | END);
    for (after, index) in knots[2..].iter().map(|&knot| hash(knot)).zip(1..) {
        visit(index, current & VERTEX | before.wrapping_add(after) & NEIGHBOURS);
        (before, current) = (current, after);
    }
    if current != first {
        visit(knots.len() - 1, current & VERTEX | END);
    }
}

/// The entries that one thread has partitioned.
struct Buckets(Vec<Vec<u64>>);

impl Buckets {
    fn new(count: usize, entries: usize) -> Self {
        Self((0..count).map(|_| Vec::with_capacity(entries / count * 9 / 8)).collect())
    }

    #[inline]
    fn insert(&mut self, entry: u64) {
        let bucket = (((entry >> 48) * self.0.len() as u64) >> 16) as usize;
        self.0[bucket].push(entry);
    }
}

/// Returns the vertices in `bucket` that occur with two different pairs of neighbours, or also in
/// `fixed`.
fn find_junctions(
    bucket: usize,
    free: &[Buckets],
    fixed: &[Buckets],
    table: &mut Vec<u64>,
) -> Vec<u64> {
    let count: usize = free.iter().map(|buckets| buckets.0[bucket].len()).sum();
    table.clear();
    table.resize((4 * count + 1).next_power_of_two(), 0);
    // Linear probing: returns the vertex's slot, or the first empty one.
    let find = |table: &[u64], entry: u64| {
        let mut index = (entry >> 24) as usize & (table.len() - 1);
        while table[index] != 0 && (table[index] ^ entry) & VERTEX != 0 {
            index = (index + 1) & (table.len() - 1);
        }
        index
    };
    let mut junctions = Vec::new();
    for buckets in free {
        for &entry in &buckets.0[bucket] {
            let index = find(table, entry);
            match table[index] {
                0 => table[index] = entry,
                known if known != entry => junctions.push(entry & VERTEX),
                _ => {}
            }
        }
    }
    let fixed = fixed.iter().flat_map(|buckets| &buckets.0[bucket]);
    junctions.extend(fixed.filter(|&&entry| table[find(table, entry)] != 0));
    junctions
}

/// Pins the knots at which the shapes meet each other, or meet the never simplified `fixed` shapes.
pub(crate) fn pin_junctions(normalized_shapes: &mut [ShapeRef<'_>], fixed: &[&[[f64; 2]]]) {
    let count_knots = |normalized_shapes: &[ShapeRef<'_>]| {
        normalized_shapes
            .iter()
            .map(|(normalized, coordinates)| normalized.view_with(coordinates).knots.len())
            .sum()
    };
    let count =
        usize::div_ceil(count_knots(normalized_shapes), BUCKET_SIZE).clamp(1, MAX_BUCKET_COUNT);
    let get_chunk_size =
        |items: usize| items.div_ceil(4 * crate::parallel::current_num_threads()).max(1);
    let partition_free = |normalized_shapes: &[ShapeRef<'_>]| {
        let mut buckets = Buckets::new(count, count_knots(normalized_shapes));
        for (normalized, coordinates) in normalized_shapes {
            let knots = normalized.view_with(coordinates).knots;
            for component in &normalized.components {
                visit_component_entries(&knots[component.knots.clone()], |_, entry| {
                    buckets.insert(entry)
                });
            }
        }
        buckets
    };
    let partition_fixed = |shapes: &[&[[f64; 2]]]| {
        let mut buckets = Buckets::new(count, shapes.iter().map(|points| points.len()).sum());
        shapes
            .iter()
            .copied()
            .flatten()
            .for_each(|&point| buckets.insert(hash(point.into()) & VERTEX));
        buckets
    };
    let free: Vec<_> = normalized_shapes
        .par_chunks(get_chunk_size(normalized_shapes.len()))
        .map(partition_free)
        .collect();
    let fixed: Vec<_> =
        fixed.par_chunks(get_chunk_size(fixed.len())).map(partition_fixed).collect();
    let search = |table: &mut Vec<u64>, bucket| find_junctions(bucket, &free, &fixed, table);
    let junctions: Vec<_> = (0..count).into_par_iter().map_init(Vec::new, search).collect();
    let junctions: FxHashSet<u64> = junctions.into_iter().flatten().collect();
    if junctions.is_empty() {
        return;
    }
    normalized_shapes.into_par_iter().for_each(|(normalized, coordinates)| {
        let mut pins = std::mem::take(&mut normalized.pins);
        let knots = normalized.view_with(coordinates).knots;
        let is_junction = |&knot: &u32| junctions.contains(&(hash(knots[knot as usize]) & VERTEX));
        pins.extend((0..knots.len() as u32).filter(is_junction));
        pins.sort_unstable();
        pins.dedup();
        normalized.pins = pins;
    });
}
