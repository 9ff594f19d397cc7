//! Clips a shape's triangles and outline to a rectangle.

use std::ops::Range;

use geo_math::{Rect, glam::DVec2, wrap_longitude};
use path_interp::{Geodesy, PathType, clip_ring, cut_line};

use crate::{
    Dimension,
    cell_mesh::{CellMesh, TRIANGLES_PER_BATCH},
    normalized::Outline,
};

/// Limits the outline rectangle, because an outline is clipped once for each copy of the map in it.
const REPEATED_WORLD: Rect = Rect::new(-540.0, -450.0, 540.0, 450.0);

/// The clip rectangles and the tolerance for
/// [`ShapeCollection::clip`](crate::ShapeCollection::clip). Rectangles are in degrees, with
/// longitudes from -180 to 180.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Window {
    /// The rectangle to which triangles are clipped. `None` omits triangles.
    pub fill: Option<Rect>,
    /// The rectangle to which outlines and points are clipped. `None` omits outlines. Expand it by
    /// the stroke's extent: past the antimeridian outlines repeat, for at most 360 degrees.
    pub outline: Option<Rect>,
    /// The maximum deviation from the exact shape, in degrees of longitude and latitude.
    pub tolerance: f64,
    /// Whether to compute the cumulative distance of each outline vertex, as dashes require.
    pub computes_distances: bool,
}

impl Window {
    /// Creates options that clip triangles, outlines and points to `rect`.
    pub const fn new(rect: Rect, tolerance: f64) -> Self {
        Self { fill: Some(rect), outline: Some(rect), tolerance, computes_distances: false }
    }
}

/// One connected polyline of a clipped outline.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Subpath {
    /// The subpath's index range in [`Clipped::outline`].
    pub range: Range<u32>,
    /// Whether the last vertex connects to the first. If distances were requested, the first vertex
    /// is repeated instead.
    pub closed: bool,
    /// Whether the subpath begins at the start of a line, and so has a cap there.
    pub has_start_cap: bool,
    /// Whether the subpath finishes at the end of a line, and so has a cap there.
    pub has_end_cap: bool,
}

/// The geometry of one shape, clipped to a [`Window`]. Reuse one value to retain its allocations.
#[derive(Clone, Debug, Default)]
pub struct Clipped {
    /// Longitude and latitude in degrees.
    pub vertices: Vec<DVec2>,
    /// Three indices into `vertices` for each triangle, in either winding. Triangles do not
    /// overlap.
    pub fill: Vec<u32>,
    /// Indices into `vertices` along each subpath. Artificial edges at the antimeridian and the
    /// poles are omitted.
    pub outline: Vec<u32>,
    /// For each entry of `outline`, the distance in metres from the start of its line or ring.
    /// Empty unless the window requests distances.
    pub distances: Vec<f64>,
    /// The subpaths into which `outline` is divided.
    pub runs: Vec<Subpath>,
    /// The points of a point shape. Empty for lines and areas.
    pub points: Vec<DVec2>,
    /// The generation and the output index of each source vertex. Valid if the generation is
    /// current.
    vertex_remap: Vec<(u64, u32)>,
    generation: u64,
    corners: Vec<DVec2>,
    scratch: Vec<DVec2>,
}

/// A small shape without levels of detail: one line or simple ring that does not touch the
/// antimeridian or a pole.
pub(crate) struct SimpleShape<'a> {
    pub(crate) kind: Dimension,
    pub(crate) bounds: Rect,
    /// The vertices, without a closing point.
    pub(crate) points: &'a [[f64; 2]],
    pub(crate) triangles: &'a [[u8; 3]],
}

impl Clipped {
    /// Removes all geometry and retains the allocations.
    #[inline]
    pub fn clear(&mut self) {
        self.vertices.clear();
        self.fill.clear();
        self.outline.clear();
        self.distances.clear();
        self.runs.clear();
        self.points.clear();
    }

    /// Returns `true` if there are no triangles, subpaths or points.
    pub fn is_empty(&self) -> bool {
        self.fill.is_empty() && self.runs.is_empty() && self.points.is_empty()
    }

    /// Returns the vertices of each triangle.
    pub fn triangles(&self) -> impl Iterator<Item = [DVec2; 3]> {
        self.fill.as_chunks().0.iter().map(|triangle| triangle.map(|i| self.vertices[i as usize]))
    }

    /// Returns the endpoints of each edge of the outline.
    pub fn edges(&self) -> impl Iterator<Item = [DVec2; 2]> {
        self.runs.iter().flat_map(|run| {
            let indices = &self.outline[run.range.start as usize..run.range.end as usize];
            let next = indices[1..].iter().chain(indices.first().filter(|_| run.closed));
            indices.iter().zip(next).map(|(&a, &b)| [a, b].map(|i| self.vertices[i as usize]))
        })
    }

    pub(crate) fn add_points(&mut self, points: &[[f64; 2]], rect: Rect) {
        for &[lon, lat] in points {
            let lon = wrap_longitude(lon);
            let other_side = (lon.abs() == 180.0).then_some(-lon);
            let mut candidates =
                [lon].into_iter().chain(other_side).map(|lon| DVec2::new(lon, lat));
            self.points.extend(candidates.find(|&point| rect.contains(point)));
        }
    }

    /// Clips `shape` into `self`, which must be empty so that the shape's own indices remain valid.
    #[inline]
    pub(crate) fn set_simple_shape(&mut self, shape: &SimpleShape<'_>, window: &Window) {
        let (count, closed) = (shape.points.len(), shape.kind == Dimension::Area);
        self.vertices.extend(shape.points.iter().map(|&point| DVec2::from(point)));
        match window.fill {
            Some(rect) if rect.contains_rect(shape.bounds) => {
                self.fill
                    .extend(shape.triangles.as_flattened().iter().map(|&index| u32::from(index)));
            }
            Some(rect) if rect.intersects(shape.bounds) => {
                for triangle in shape.triangles {
                    let corners = triangle.map(|index| self.vertices[usize::from(index)]);
                    if self.clip_triangle(corners, rect) {
                        self.fill.extend(triangle.map(u32::from));
                    }
                }
            }
            _ => {}
        }
        match window.outline {
            Some(rect) if rect.contains_rect(shape.bounds) && !window.computes_distances => {
                self.outline.extend(0..count as u32);
                self.runs.push(Subpath {
                    range: 0..count as u32,
                    closed,
                    has_start_cap: !closed,
                    has_end_cap: !closed,
                });
            }
            Some(rect) if rect.intersects(shape.bounds) => {
                self.add_simple_border(count, closed, rect, window.computes_distances)
            }
            _ => {}
        }
    }

    fn add_simple_border(&mut self, count: usize, closed: bool, rect: Rect, measured: bool) {
        let mut chain = std::mem::take(&mut self.corners);
        chain.clear();
        chain.extend_from_slice(&self.vertices[..count]);
        chain.extend(self.vertices.first().filter(|_| closed));
        let mut along = smallvec::SmallVec::<f64, 64>::new();
        if measured {
            along.push(0.0);
            for (index, ends) in chain.windows(2).enumerate() {
                along.push(
                    along[index]
                        + Geodesy::wgs84().edge_length(PathType::Linear, ends[0], ends[1]).0,
                );
            }
        }
        self.add_border(&chain, &along, closed, !closed, rect);
        self.corners = chain;
    }

    pub(crate) fn add_cell_mesh(&mut self, cell_mesh: &CellMesh, rect: Rect) {
        let mesh = &cell_mesh.mesh;
        if rect.contains_rect(cell_mesh.bounds) {
            let base = self.vertices.len() as u32;
            self.vertices.extend_from_slice(&mesh.vertices);
            return self.fill.extend(mesh.indices.iter().map(|index| base + index));
        }
        self.generation += 1;
        self.vertex_remap.resize(self.vertex_remap.len().max(mesh.vertices.len()), (0, 0));
        let batches =
            mesh.indices.as_chunks::<3>().0.chunks(TRIANGLES_PER_BATCH).zip(&cell_mesh.batches);
        for triangle in
            batches.filter(|(_, bounds)| bounds.intersects(rect)).flat_map(|(batch, _)| batch)
        {
            if !self.clip_triangle(triangle.map(|index| mesh.vertices[index as usize]), rect) {
                continue;
            }
            for &index in triangle {
                let copy = &mut self.vertex_remap[index as usize];
                if copy.0 != self.generation {
                    *copy = (self.generation, self.vertices.len() as u32);
                    self.vertices.push(mesh.vertices[index as usize]);
                }
                self.fill.push(copy.1);
            }
        }
    }

    /// Returns `true` if the triangle is entirely in `rect`. Otherwise appends the part that is.
    #[inline]
    fn clip_triangle(&mut self, [a, b, c]: [DVec2; 3], rect: Rect) -> bool {
        let bounds = Rect { min: a.min(b).min(c), max: a.max(b).max(c) };
        if rect.contains_rect(bounds) {
            return true;
        }
        if (bounds.min.cmplt(rect.max) & rect.min.cmplt(bounds.max)).all() {
            self.corners.clear();
            self.corners.extend([a, b, c]);
            clip_ring(&mut self.corners, rect, &mut self.scratch);
            let (base, count) = (self.vertices.len() as u32, self.corners.len() as u32);
            self.vertices.extend_from_slice(&self.corners);
            self.fill.extend((base + 2..base + count).flat_map(|last| [base, last - 1, last]));
        }
        false
    }

    pub(crate) fn add_outline(&mut self, outline: &Outline, rect: Rect) {
        for border in &outline.borders {
            let along = outline.along.get(border.points.clone()).unwrap_or(&[]);
            self.add_border(
                &outline.points[border.points.clone()],
                along,
                border.closed,
                border.capped,
                rect,
            );
        }
    }

    fn add_border(
        &mut self,
        chain: &[DVec2],
        along: &[f64],
        closed: bool,
        capped: bool,
        rect: Rect,
    ) {
        let first_run = self.runs.len();
        let (mut has_start, mut has_end) = (false, false);
        cut_line(chain, rect.intersection(REPEATED_WORLD), |piece| {
            if piece.ends[0] == piece.ends[1] && !piece.is_connected {
                has_end = false;
                return;
            }
            let starts = piece.edge == 0 && piece.fractions[0] == 0.0;
            let joined = piece.is_connected
                && self.runs.len() > first_run
                && self.vertices.last() == Some(&piece.ends[0]);
            if !joined {
                let index = self.outline.len() as u32;
                self.runs.push(Subpath {
                    range: index..index,
                    closed: false,
                    has_start_cap: starts && capped,
                    has_end_cap: false,
                });
            }
            for end in usize::from(joined)..2 {
                self.outline.push(self.vertices.len() as u32);
                self.vertices.push(piece.ends[end]);
                if let Some(&[from, to]) = along.get(piece.edge..piece.edge + 2) {
                    self.distances.push(from + (to - from) * piece.fractions[end]);
                }
            }
            has_start |= starts;
            has_end = piece.edge + 2 == chain.len() && piece.fractions[1] == 1.0;
            if let Some(run) = self.runs.last_mut() {
                (run.range.end, run.has_end_cap) = (self.outline.len() as u32, has_end && capped);
            }
        });
        if closed && has_start && has_end && along.is_empty() {
            self.merge_ring_ends(first_run);
        }
    }

    /// Merges the last subpath of a ring with its first, so that the ring's first vertex gets a
    /// join.
    fn merge_ring_ends(&mut self, first_run: usize) {
        let (first, last) = (self.runs[first_run].range.clone(), self.runs.len() - 1);
        let vertex = |index: u32| self.vertices[self.outline[index as usize] as usize];
        if vertex(first.start) != vertex(self.runs[last].range.end - 1) {
            return;
        }
        self.outline.pop();
        if last == first_run {
            self.runs[last].closed = true;
        } else {
            let length = first.len() as u32;
            self.outline[first.start as usize..].rotate_left(first.len());
            self.runs.remove(first_run);
            for run in &mut self.runs[first_run..] {
                run.range = run.range.start - length..run.range.end - length;
            }
        }
        if let Some(run) = self.runs.last_mut() {
            run.range.end = self.outline.len() as u32;
        }
    }
}
