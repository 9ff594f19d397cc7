//! Clips polylines in view space against planes.

use geo_math::glam::DVec4;

/// Metres to the right of, below and ahead of the eye, then metres along the line.
pub(super) type LineVertex = DVec4;

/// Returns a positive multiple of the signed distance from `plane` to `vertex`. Inside is positive.
#[inline]
pub(super) fn evaluate_plane(plane: DVec4, vertex: LineVertex) -> f64 {
    plane.dot(vertex.with_w(1.0))
}

/// Polylines in one array.
#[derive(Default)]
pub(super) struct Polylines {
    vertices: Vec<LineVertex>,
    end_offsets: Vec<usize>,
}

impl Polylines {
    pub(super) fn iter(&self) -> impl Iterator<Item = &[LineVertex]> {
        self.end_offsets
            .iter()
            .scan(0, |start, &end| Some(&self.vertices[std::mem::replace(start, end)..end]))
    }

    /// Replaces the polylines with the parts of `lines` that are inside `plane`.
    pub(super) fn clip_from<'a>(
        &mut self,
        lines: impl IntoIterator<Item = &'a [LineVertex]>,
        plane: DVec4,
    ) {
        self.vertices.clear();
        self.end_offsets.clear();
        for line in lines {
            self.vertices
                .extend(line.first().filter(|&&vertex| evaluate_plane(plane, vertex) >= 0.0));
            for edge in line.windows(2) {
                let [start, end] = [edge[0], edge[1]].map(|vertex| evaluate_plane(plane, vertex));
                if (start >= 0.0) != (end >= 0.0) {
                    self.vertices.push(edge[0].lerp(edge[1], start / (start - end)));
                }
                if end >= 0.0 { self.vertices.push(edge[1]) } else { self.end_line() }
            }
            self.end_line();
        }
    }

    fn end_line(&mut self) {
        if self.vertices.len() > self.end_offsets.last().copied().unwrap_or(0) {
            self.end_offsets.push(self.vertices.len());
        }
    }
}
