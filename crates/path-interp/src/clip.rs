//! Clips unwrapped polylines and rings at the antimeridian, the poles and the sides of a rectangle.

use std::ops::RangeInclusive;

use geo_math::{Location, Rect, glam::DVec2};

use crate::{is_along_pole, unwrapped::unwrap_polyline};

/// Returns the multiples of 360 degrees by which `west..east` can be shifted to overlap `window`.
#[inline]
fn find_overlapping_wraps(west: f64, east: f64, window: Rect) -> RangeInclusive<i32> {
    if west > window.max.x - 360.0 && east < window.min.x + 360.0 {
        return 0..=i32::from(west <= window.max.x && east >= window.min.x) - 1;
    }
    ((window.min.x - east) / 360.0).ceil() as i32..=((window.max.x - west) / 360.0).floor() as i32
}

/// Returns `true` if `bounds`, shifted by some multiple of 360 degrees of longitude, intersects
/// `window`.
#[inline]
pub fn intersects_wrapped(bounds: Rect, window: Rect) -> bool {
    bounds.min.y <= window.max.y
        && bounds.max.y >= window.min.y
        && !find_overlapping_wraps(bounds.min.x, bounds.max.x, window).is_empty()
}

/// Returns `true` if the ring edge from `from` to `to` lies on the antimeridian or on a pole. Such
/// an edge is a seam of the map, not a boundary of the polygon.
#[inline]
pub fn is_seam_edge(from: DVec2, to: DVec2) -> bool {
    is_along_pole(from, to)
        || (from.x == to.x && from.x.abs() >= 180.0 && (from.x % 360.0).abs() == 180.0)
}

/// Returns the counter-clockwise winding number of `ring` around `point`, with edges linear in
/// degrees.
///
/// `ring` is an unwrapped polyline whose last point is its first, shifted by 360 degrees for each
/// time that it encircles the polar axis. `north` is its winding number just beyond the North Pole,
/// which defines its interior: for a ring that runs east around the Arctic, 1 selects the polar cap
/// and 0 selects the rest of the globe.
pub fn winding(ring: &[DVec2], north: i32, point: DVec2) -> i32 {
    // The number of 360-degree wraps from the meridian of `point` to a vertex.
    let wrap_index = |vertex: DVec2| ((vertex.x - point.x) / 360.0).ceil() as i32;
    let (Some(&first), Some(&last)) = (ring.first(), ring.last()) else { return north };
    let (mut from, mut from_wrap, mut winding_number) = (first, wrap_index(first), north);
    for (index, &to) in ring.iter().enumerate().skip(1) {
        // The last point repeats the first, so rounding must not move it across the meridian.
        let closing_wrap = || wrap_index(first) + ((last.x - first.x) / 360.0).round() as i32;
        let to_wrap = if index + 1 == ring.len() { closing_wrap() } else { wrap_index(to) };
        for crossed in from_wrap.min(to_wrap)..from_wrap.max(to_wrap) {
            let lon = point.x + 360.0 * f64::from(crossed);
            let t = if to.x == from.x { 0.0 } else { (lon - from.x) / (to.x - from.x) };
            let lat = from.y + (to.y - from.y) * t;
            // An edge along the North Pole is north of everything, the pole included.
            if lat > point.y || lat == 90.0 {
                winding_number += (from_wrap - to_wrap).signum();
            }
        }
        (from, from_wrap) = (to, to_wrap);
    }
    winding_number
}

/// Returns the point of edge `a`-`b` whose coordinate on `axis` is `boundary`. The result does not
/// depend on the direction of the edge.
#[inline]
fn intersect_axis_line(a: DVec2, b: DVec2, axis: usize, boundary: f64) -> DVec2 {
    let (a, b) = if a[axis] < b[axis] { (a, b) } else { (b, a) };
    let mut point = if b[axis] == boundary {
        b
    } else {
        a + (b - a) * ((boundary - a[axis]) / (b[axis] - a[axis]))
    };
    point[axis] = boundary;
    point
}

/// Clips a planar `polygon` to `window` in place, preserving its winding numbers inside `window`.
///
/// Disconnected parts remain joined by edges along the sides of `window`. `scratch` is overwritten.
pub fn clip_ring(polygon: &mut Vec<DVec2>, window: Rect, scratch: &mut Vec<DVec2>) {
    let bounds = Rect::from_points(polygon.iter().copied());
    for (axis, sign, boundary, extreme) in [
        (0, -1.0, window.min.x, bounds.min.x),
        (0, 1.0, window.max.x, bounds.max.x),
        (1, -1.0, window.min.y, bounds.min.y),
        (1, 1.0, window.max.y, bounds.max.y),
    ] {
        let signed_distance = |value: f64| (value - boundary) * sign;
        let Some(mut from) = polygon.last().copied().filter(|_| signed_distance(extreme) > 0.0)
        else {
            continue;
        };
        scratch.clear();
        for &to in polygon.iter() {
            if signed_distance(from[axis]) * signed_distance(to[axis]).signum() < 0.0
                && to[axis] != boundary
            {
                scratch.push(intersect_axis_line(from, to, axis, boundary));
            }
            if signed_distance(to[axis]) <= 0.0 {
                scratch.push(to);
            }
            from = to;
        }
        std::mem::swap(polygon, scratch);
    }
}

/// Clips `ring` to `window`, and calls `emit` with closed polygons whose winding numbers sum to
/// those of the ring.
///
/// `ring` and `north` are as for [`winding`].
pub fn cut_ring(ring: &[DVec2], north: i32, window: Rect, mut emit: impl FnMut(&[DVec2])) {
    let (min, max) = (window.min, window.max);
    let mut corners = [min, min.with_x(max.x), max, max.with_x(min.x)];
    // The polygons close over the North Pole, so their winding number at the South Pole is 0.
    let lon_delta = ring.last().map_or(0.0, |last| last.x - ring[0].x);
    let south = north - (lon_delta / 360.0).round() as i32;
    if south < 0 {
        corners.reverse();
    }
    (0..south.abs()).for_each(|_| emit(&corners));

    let Some((last, open_ring)) = ring.split_last() else { return };
    let bounds = Rect::from_points(ring.iter().copied());
    if open_ring.first() == Some(last) && window.contains_rect(bounds) {
        return emit(open_ring);
    }
    let (mut polygon, mut scratch) = (Vec::new(), Vec::new());
    for wrap in find_overlapping_wraps(bounds.min.x, bounds.max.x, window) {
        let offset = DVec2::new(360.0 * f64::from(wrap), 0.0);
        polygon.clear();
        polygon.extend(ring.iter().map(|&point| point + offset));
        if ring[0] == *last {
            polygon.pop();
        } else {
            // Close over the pole. The sides of adjacent wraps cancel.
            polygon.extend([*last + offset, ring[0] + offset].map(|end| end.with_y(91.0)));
        }
        clip_ring(&mut polygon, window, &mut scratch);
        let size = Rect::from_points(polygon.iter().copied()).size();
        if polygon.len() >= 3 && size.min_element() > 0.0 {
            emit(&polygon);
        }
    }
}

/// The part of one polyline edge that lies inside a clip rectangle.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ClippedSegment {
    /// The index of the first point of the edge in the polyline.
    pub edge: usize,
    /// The end points, in the longitude range of the clip rectangle.
    pub ends: [DVec2; 2],
    /// The parameters of `ends` along the edge; exactly 0 and 1 where the edge is not clipped.
    pub fractions: [f64; 2],
    /// `true` if this segment starts at the end of the previous segment.
    pub is_connected: bool,
}

/// Clips an unwrapped `polyline` to `window`, and calls `emit` with each segment in order.
#[inline]
pub fn cut_line(polyline: &[DVec2], window: Rect, mut emit: impl FnMut(ClippedSegment)) {
    // The edge index and the wrap at which the last segment would continue.
    let mut continuation = (usize::MAX, 0);
    for (edge, ends) in polyline.windows(2).enumerate() {
        let (from, to) = (ends[0], ends[1]);
        let mut wraps = find_overlapping_wraps(from.x.min(to.x), from.x.max(to.x), window);
        if from.x == to.x && wraps.start() < wraps.end() && window.size().x <= 360.0 {
            // An edge on the seam of a 360-degree window is emitted on one side only.
            let wrap = continuation.1.clamp(*wraps.start(), *wraps.end());
            wraps = wrap..=wrap;
        }
        while let Some(wrap) = if from.x < to.x { wraps.next_back() } else { wraps.next() } {
            let offset = DVec2::new(360.0 * f64::from(wrap), 0.0);
            if let Some((ends, fractions)) = clip_edge(from + offset, to + offset, window) {
                let joined = continuation == (edge, wrap) && fractions[0] == 0.0;
                emit(ClippedSegment { edge, ends, fractions, is_connected: joined });
                continuation = (if fractions[1] == 1.0 { edge + 1 } else { usize::MAX }, wrap);
            }
        }
    }
}

#[inline]
fn clip_edge(from: DVec2, to: DVec2, window: Rect) -> Option<([DVec2; 2], [f64; 2])> {
    let (mut ends, mut fractions) = ([from, to], [0.0, 1.0]);
    if window.contains(from) && window.contains(to) {
        return Some((ends, fractions));
    }
    for axis in 0..2 {
        let (low, high) = (window.min[axis], window.max[axis]);
        if ends[0][axis].max(ends[1][axis]) < low || ends[0][axis].min(ends[1][axis]) > high {
            return None;
        }
        for (end, fraction) in ends.iter_mut().zip(&mut fractions) {
            let boundary = end[axis].max(low).min(high);
            if boundary != end[axis] {
                *end = intersect_axis_line(from, to, axis, boundary);
                *fraction = (boundary - from[axis]) / (to[axis] - from[axis]);
            }
        }
    }
    (fractions[0] < fractions[1])
        .then(|| (ends.map(|end| end.max(window.min).min(window.max)), fractions))
}

/// Splits `line`, with edges linear in degrees, where it crosses the antimeridian or runs along a
/// pole.
///
/// Each edge spans at most 180 degrees of longitude. Input locations are preserved bit for bit,
/// except that a longitude on the antimeridian takes the sign of the part that contains it.
pub fn split_at_antimeridian(line: &[Location]) -> Vec<Vec<Location>> {
    let polyline = unwrap_polyline(line.iter());
    let (mut parts, mut is_interrupted) = (Vec::<Vec<Location>>::new(), true);
    cut_line(
        &polyline,
        Rect::WORLD,
        |ClippedSegment { edge, ends, fractions, is_connected: joined }| {
            let end = |i: usize| match fractions[i] == i as f64 && ends[i].x.abs() != 180.0 {
                true => line[edge + i],
                false => Location::clamped(ends[i].x, ends[i].y),
            };
            if is_along_pole(ends[0], ends[1]) {
                is_interrupted = true;
                return;
            }
            match parts.last_mut() {
                Some(part) if joined && !is_interrupted => part.push(end(1)),
                _ => parts.push(vec![end(0), end(1)]),
            }
            is_interrupted = false;
        },
    );
    parts
}
