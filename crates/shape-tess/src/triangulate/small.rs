//! Ear clipping for a small simple ring, whose vertices fit in the bits of one word.

use geo_math::glam::DVec2;

use super::doubled_area;

pub(super) const MAX_POINT_COUNT: usize = 64;

/// Appends the triangles of a simple `ring`. Returns `false` if rounding leaves no ear.
///
/// `kernel` is a point from which the whole ring is visible, if one is known.
pub(super) fn clip_ears(ring: &[DVec2], kernel: Option<DVec2>, indices: &mut Vec<u32>) -> bool {
    let sign = doubled_area(ring).signum();
    let turn = |a: DVec2, b: DVec2, c: DVec2| (b - a).perp_dot(c - a) * sign;
    let mut active = u64::MAX >> (MAX_POINT_COUNT - ring.len());
    let after = |active: u64, vertex: u32| {
        (vertex + 1 + active.rotate_right(vertex + 1).trailing_zeros()) % 64
    };

    // If any vertex lies in an ear, a reflex one does, and a convex vertex never becomes reflex.
    let (mut reflex, mut before, mut corner) = (0u64, ring[ring.len() - 2], ring[ring.len() - 1]);
    for (index, &point) in ring.iter().enumerate() {
        reflex |= u64::from(turn(before, corner, point) <= 0.0) << index;
        (before, corner) = (corner, point);
    }
    reflex = reflex >> 1 | (reflex & 1) << (ring.len() - 1);

    let (mut first, mut remaining_count, mut remaining_attempts) = (0, ring.len(), ring.len());
    while remaining_count > 2 {
        let tip = after(active, first);
        let last = after(active, tip);
        let [a, b, c] = [first, tip, last].map(|vertex| ring[vertex as usize]);
        let is_clear = || {
            let (mut others, mut is_blocked) =
                (reflex & active & !(1 << first | 1 << tip | 1 << last), false);
            while others != 0 {
                let point = ring[others.trailing_zeros() as usize];
                is_blocked |=
                    turn(a, b, point).min(turn(b, c, point)).min(turn(c, a, point)) >= 0.0;
                others &= others - 1;
            }
            !is_blocked
        };
        // If the kernel point is behind the ear's base, the ear lies in a wedge with no other
        // vertex.
        if turn(a, b, c) > 0.0
            && (kernel.is_some_and(|kernel| turn(a, c, kernel) > 0.0) || is_clear())
        {
            indices.extend([first, tip, last]);
            (active, first, remaining_count, remaining_attempts) =
                (active & !(1 << tip), last, remaining_count - 1, remaining_count);
        } else if remaining_attempts == 0 {
            return false;
        } else {
            (first, remaining_attempts) = (tip, remaining_attempts - 1);
        }
    }
    true
}
