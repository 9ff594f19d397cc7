//! Moves, inserts and removes the vertices of points, polylines and polygons.

use std::ops::Range;

use geo_math::{Location, wrap_longitude};
use path_interp::unwrap_longitude;
use shape_tess::{Shape, ShapeType, ShapeView};

/// An editable copy of a shape's arrays. Values that an edit does not change are preserved exactly.
pub(super) struct VertexEditor<'a> {
    /// The shape before editing.
    original: ShapeView<'a>,
    coordinates: Vec<[f64; 2]>,
    heights: Vec<f64>,
    /// The start of each ring in `coordinates`, then the end of the last.
    ring_offsets: Vec<u32>,
}

/// Returns `true` if `ring` is a polygon ring whose last vertex repeats its first.
pub(super) fn has_closing_vertex(view: &ShapeView<'_>, ring: &Range<usize>) -> bool {
    view.shape_type == ShapeType::Polygons
        && ring.len() > 1
        && view.coordinates[ring.start] == view.coordinates[ring.end - 1]
}

impl<'a> VertexEditor<'a> {
    pub(super) fn new(original: ShapeView<'a>) -> Self {
        let ring_ends = original.ring_ranges().map(|ring| ring.end as u32);
        Self {
            original,
            coordinates: original.coordinates.to_vec(),
            heights: original.heights.to_vec(),
            ring_offsets: [0].into_iter().chain(ring_ends).collect(),
        }
    }

    /// Returns the edited shape, or `None` if it is invalid.
    pub(super) fn to_shape(&self) -> Option<Shape> {
        let Self { original, coordinates, heights, ring_offsets } = self;
        ShapeView { coordinates, heights, rings: ring_offsets, ..*original }.to_shape().ok()
    }

    /// Applies `transform` to every vertex. Each edge keeps its direction in longitude: the shorter
    /// one if `use_shortest_edges`, or else the one that its coordinates give.
    pub(super) fn map_vertices(
        mut self,
        transform: impl Fn(Location) -> Location,
        use_shortest_edges: bool,
    ) -> Self {
        let has_edges = self.original.shape_type != ShapeType::Points;
        let mut previous_lons: Option<(f64, f64)> = None;
        for vertex in &mut self.coordinates {
            let moved = transform(Location::clamped(vertex[0], vertex[1])).degrees();
            let expected_lon = previous_lons.filter(|_| has_edges).map_or(0.0, |(old, new)| {
                let delta = vertex[0] - old;
                new + if use_shortest_edges { wrap_longitude(delta) } else { delta }
            });
            let lon = unwrap_longitude(moved.x, expected_lon);
            (previous_lons, *vertex) = (Some((vertex[0], lon)), [lon, moved.y]);
        }
        self
    }

    pub(super) fn move_vertex(mut self, index: usize, location: Location) -> Self {
        let ring = self.find_ring(index);
        self.coordinates[index] = self.unwrap_location(location, index);
        self.update_closing_vertex(&ring, ring.end);
        self
    }

    /// Inserts a vertex at `location`. Its height is the mean of its neighbours' heights.
    pub(super) fn insert_vertex_after(mut self, index: usize, location: Location) -> Self {
        let ring = self.find_ring(index);
        self.coordinates.insert(index + 1, self.unwrap_location(location, index));
        if let Some(&height) = self.heights.get(index) {
            let next_index = if index + 1 < ring.end { index + 1 } else { ring.start };
            self.heights.insert(index + 1, height.midpoint(self.heights[next_index]));
        }
        self.ring_offsets.iter_mut().filter(|end| **end as usize > index).for_each(|end| *end += 1);
        self
    }

    /// Removes a vertex. Returns `None` if its ring or line would have too few vertices.
    pub(super) fn remove_vertex(mut self, index: usize) -> Option<Self> {
        let ring = self.find_ring(index);
        let min_vertex_count = match self.original.shape_type {
            ShapeType::Polygons => 3 + usize::from(has_closing_vertex(&self.original, &ring)),
            ShapeType::Lines => 2,
            _ => usize::from(self.coordinates.len() == 1),
        };
        (ring.len() > min_vertex_count).then_some(())?;
        self.coordinates.remove(index);
        if !self.heights.is_empty() {
            self.heights.remove(index);
        }
        self.ring_offsets.iter_mut().filter(|end| **end as usize > index).for_each(|end| *end -= 1);
        self.update_closing_vertex(&ring, ring.end - 1);
        Some(self)
    }

    /// If the original `ring` has a closing vertex, copies the first vertex to index `new_end - 1`.
    fn update_closing_vertex(&mut self, ring: &Range<usize>, new_end: usize) {
        if has_closing_vertex(&self.original, ring) {
            self.coordinates[new_end - 1] = self.coordinates[ring.start];
            if !self.heights.is_empty() {
                self.heights[new_end - 1] = self.heights[ring.start];
            }
        }
    }

    fn find_ring(&self, index: usize) -> Range<usize> {
        self.original.ring_ranges().find(|ring| ring.contains(&index)).unwrap_or_default()
    }

    /// Returns the coordinates of `location`, within 180 degrees of longitude of the vertex at
    /// `index`, or of the prime meridian for a point shape.
    fn unwrap_location(&self, location: Location, index: usize) -> [f64; 2] {
        let degrees = location.degrees();
        let reference_lon = if self.original.shape_type == ShapeType::Points {
            0.0
        } else {
            self.coordinates[index][0]
        };
        [unwrap_longitude(degrees.x, reference_lon), degrees.y]
    }
}
