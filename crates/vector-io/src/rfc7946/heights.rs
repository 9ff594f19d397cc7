//! Heights for the vertices that cutting and densifying add.

use std::{collections::HashMap, ops::Range};

use geo_math::wrap_longitude;

use crate::Geometries;

/// Returns heights for `positions`, the normalised form of the vertex ranges `rings` of `table`.
/// Source vertices keep their heights, and new ones are interpolated. Empty if no source vertex has
/// a height.
pub(super) fn compute_ring_heights(
    positions: &[[f64; 2]],
    table: &Geometries,
    rings: &[Range<usize>],
) -> Vec<f64> {
    let key = |[lon, lat]: [f64; 2]| {
        [lon.rem_euclid(360.0), lat].map(|degrees| (degrees * 1e9).round() as i64)
    };
    let with_height = rings
        .iter()
        .cloned()
        .flatten()
        .filter_map(|vertex| Some((key(table.coordinates[vertex]), table.height(vertex)?)));
    // A ring may visit one position at several heights, which are consumed in order.
    let mut heights_by_position = HashMap::<_, Vec<f64>>::new();
    with_height
        .rev()
        .for_each(|(key, height)| heights_by_position.entry(key).or_default().push(height));
    let Some(fallback_height) =
        rings.iter().cloned().flatten().find_map(|vertex| table.height(vertex))
    else {
        return Vec::new();
    };
    // A polygon's outline runs along the cut, so a new vertex there cannot be interpolated from its
    // neighbours.
    let crossings = find_antimeridian_crossings(table, rings);
    for &position in positions.iter().filter(|[lon, _]| lon.abs() == 180.0) {
        let next = crossings.partition_point(|[lat, _]| *lat < position[1]);
        let neighbors = crossings.iter().skip(next.saturating_sub(1)).take(2);
        let latitude_distance = |[lat, _]: &&[f64; 2]| (lat - position[1]).abs();
        if let Some(&[_, height]) =
            neighbors.min_by(|a, b| latitude_distance(a).total_cmp(&latitude_distance(b)))
        {
            heights_by_position.entry(key(position)).or_insert_with(|| vec![height]);
        }
    }
    let source_heights = positions.iter().map(|&position| {
        let stack = heights_by_position.get_mut(&key(position))?;
        if stack.len() > 1 { stack.pop() } else { Some(stack[0]) }
    });
    let mut heights = interpolate(positions, source_heights);
    heights.resize(positions.len(), fallback_height);
    heights
}

/// Returns a height for each of `positions`: its entry in `known_heights`, or else one interpolated
/// by distance between its neighbours that have one. Empty if none is known.
pub(super) fn interpolate(
    positions: &[[f64; 2]],
    known_heights: impl Iterator<Item = Option<f64>>,
) -> Vec<f64> {
    let mut distances = vec![0.0];
    for pair in positions.windows(2) {
        let east = wrap_longitude(pair[1][0] - pair[0][0]) * pair[0][1].to_radians().cos();
        distances.push(distances[distances.len() - 1] + east.hypot(pair[1][1] - pair[0][1]));
    }
    let mut heights = vec![0.0; positions.len()];
    let mut pending: Range<usize> = 0..0;
    for (index, height) in known_heights.enumerate() {
        pending.end = index + 1;
        let Some(height) = height else { continue };
        let previous =
            pending.start.checked_sub(1).filter(|&previous| distances[previous] < distances[index]);
        for pending_index in pending {
            let blend = |previous: usize| {
                height
                    + (heights[previous] - height) * (distances[index] - distances[pending_index])
                        / (distances[index] - distances[previous])
            };
            heights[pending_index] = previous.map_or(height, blend);
        }
        pending = index + 1..index + 1;
    }
    let Some(last) = pending.start.checked_sub(1).map(|last| heights[last]) else {
        return Vec::new();
    };
    heights[pending].fill(last);
    heights
}

/// Returns `[latitude, height]` of each antimeridian crossing of the edges of `rings`, sorted by
/// latitude.
fn find_antimeridian_crossings(table: &Geometries, rings: &[Range<usize>]) -> Vec<[f64; 2]> {
    let edges = rings.iter().flat_map(|ring| ring.clone().zip(ring.clone().cycle().skip(1)));
    let crossing = |(from, to): (usize, usize)| {
        let [start, end] = [table.coordinates[from], table.coordinates[to]];
        let fraction = wrap_longitude(180.0 - start[0]) / wrap_longitude(end[0] - start[0]);
        let lerp = |start: f64, end: f64| start + fraction * (end - start);
        let height = lerp(table.height(from)?, table.height(to)?);
        (0.0..=1.0).contains(&fraction).then(|| [lerp(start[1], end[1]), height])
    };
    let mut crossings = Vec::from_iter(edges.filter_map(crossing));
    crossings.sort_unstable_by(|a, b| a[0].total_cmp(&b[0]));
    crossings
}
