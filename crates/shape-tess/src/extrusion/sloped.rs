//! Meshes of shapes whose vertices have different heights. A vertex is longitude, latitude, height.

use geo_math::glam::{DVec2, DVec3};
use geo_math::{Location, Meters, Point, Rect};
use path_interp::{Geodesy, PathType, unwrap_longitude};

use super::extruder::{Limits, MAX_AREA_SUBDIVISIONS, MAX_LINE_SUBDIVISIONS};
use super::{ExtrudedLine, ExtrudedMesh, Extruder, WallEdge};
use crate::{Dimension, Mesh, ShapeView, Triangulator};

impl Extruder<'_> {
    /// Builds `shape` into `mesh`. `get_limits` returns the limits at a vertex of a given height.
    pub(super) fn build_sloped_shape(
        &self,
        shape: &ShapeView<'_>,
        get_limits: impl Fn(f64) -> Limits,
        mesh: &mut ExtrudedMesh,
    ) {
        let create_edge = |vertex: DVec3| self.create_edge(vertex.truncate(), get_limits(vertex.z));
        let get_vertex =
            |index: usize| DVec2::from(shape.coordinates[index]).extend(shape.heights[index]);
        let kind = shape.shape_type.dimension();
        if kind == Dimension::Points {
            return mesh
                .points
                .extend((0..shape.coordinates.len()).map(get_vertex).map(create_edge));
        }
        let rings = Vec::from_iter(shape.ring_ranges().map(|range| {
            let mut ring = Vec::from_iter(range.map(get_vertex));
            if kind == Dimension::Area && ring.first() != ring.last() {
                ring.push(ring[0]);
            }
            ring
        }));
        let to_offset =
            |edge: &[DVec3]| edge[1].with_x(unwrap_longitude(edge[1].x, edge[0].x)) - edge[0];
        let edges = rings.iter().flat_map(|ring| ring.windows(2));
        let length: f64 = edges.map(|edge| to_offset(edge).truncate().length()).sum();
        let step = self.compute_max_step(get_limits(1.0)).max(length / MAX_LINE_SUBDIVISIONS);
        for ring in &rings {
            let vertices = ring
                .windows(2)
                .flat_map(|edge| self.densify_edge(edge[0], edge[1], shape.path, step));
            let edges = vertices.chain(ring.last().copied()).map(create_edge).collect();
            mesh.lines.push(ExtrudedLine { edges, is_ring: kind == Dimension::Area });
        }
        for part in shape.part_ranges().filter(|_| kind == Dimension::Area) {
            self.build_face(&rings[part], shape, step, &create_edge, mesh);
        }
    }

    /// Returns vertices from `start` up to but excluding `end`, at most `step` degrees apart, with
    /// interpolated heights.
    fn densify_edge(
        &self,
        start: DVec3,
        end: DVec3,
        path: PathType,
        step: f64,
    ) -> impl Iterator<Item = DVec3> {
        let endpoints = [start, end].map(|vertex| Location::clamped(vertex.x, vertex.y));
        let spacing = Meters(step * self.meters_per_degree());
        let locations =
            Geodesy::wgs84().densify_evenly(path, &endpoints, spacing).unwrap_or(endpoints.into());
        let segment_count = locations.len() - 1;
        locations.into_iter().take(segment_count).enumerate().map(move |(index, location)| {
            location
                .degrees()
                .extend(start.z + (end.z - start.z) * index as f64 / segment_count as f64)
        })
    }

    /// Triangulates a polygon in its own plane, which may be vertical, and subdivides the triangles
    /// so that they follow the ellipsoid.
    fn build_face(
        &self,
        rings: &[Vec<DVec3>],
        shape: &ShapeView<'_>,
        step: f64,
        create_edge: &impl Fn(DVec3) -> WallEdge,
        mesh: &mut ExtrudedMesh,
    ) {
        let input_vertices = rings.concat();
        let to_cartesian = |vertex: &DVec3| {
            self.ellipsoid.to_cartesian(Location::clamped(vertex.x, vertex.y).at(Meters(vertex.z)))
        };
        let Some(origin) = input_vertices.first().map(to_cartesian) else { return };
        let offsets =
            Vec::from_iter(input_vertices.iter().map(|vertex| (to_cartesian(vertex) - origin).0));
        let normal: DVec3 =
            offsets[..rings[0].len()].windows(2).map(|edge| edge[0].cross(edge[1])).sum();
        let (x_axis, y_axis) = normal.normalize_or(origin.normalize()).any_orthonormal_pair();
        let planar =
            Vec::from_iter(offsets.iter().map(|offset| [offset.dot(x_axis), offset.dot(y_axis)]));
        let ring_ends = rings.iter().scan(0, |end, ring| {
            *end += ring.len() as u32;
            Some(*end)
        });
        let (ring_offsets, mut triangles) =
            (Vec::from_iter([0].into_iter().chain(ring_ends)), Mesh::default());
        if Triangulator::default()
            .triangulate(&planar, &ring_offsets, shape.rules.fill, &mut triangles)
            .is_err()
        {
            return;
        }
        // A new vertex, where rings cross, is replaced by the nearest input vertex.
        let find_input_vertex = |(index, point): (usize, &DVec2)| {
            if planar.get(index) == Some(&point.to_array()) {
                return input_vertices[index];
            }
            let distance = |&index: &usize| point.distance_squared(planar[index].into());
            input_vertices
                [(0..planar.len()).min_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap_or(0)]
        };
        let vertices = Vec::from_iter(triangles.vertices.iter().enumerate().map(find_input_vertex));
        let size = Rect::from_points(planar.iter().map(|&point| point.into())).size().max_element();
        let max_row_count =
            (MAX_AREA_SUBDIVISIONS / (triangles.indices.len() as f64 / 3.0).sqrt()).max(1.0);
        let row_count =
            (size / self.meters_per_degree() / step).ceil().min(max_row_count).max(1.0) as u32;
        for triangle in triangles.indices.as_chunks::<3>().0 {
            let triangle = triangle.map(|index| vertices[index as usize]);
            let first_index = mesh.face_vertices.len() as u32;
            for (row, column) in
                (0..=row_count).flat_map(|row| (0..=row).map(move |column| (row, column)))
            {
                let weights = [row_count - row, row - column, column]
                    .map(|count| f64::from(count) / f64::from(row_count));
                mesh.face_vertices
                    .push(create_edge(self.interpolate_vertex(triangle, weights, shape.path)));
                let index = first_index + row * (row + 1) / 2 + column;
                if column > 0 {
                    mesh.face_indices.extend([index, index - 1, index - row - 1]);
                }
                if column > 0 && column < row {
                    mesh.face_indices.extend([index, index - row - 1, index - row]);
                }
            }
        }
    }

    /// Returns the vertex at barycentric `weights` in `triangle`, whose sides follow `path`.
    fn interpolate_vertex(&self, triangle: [DVec3; 3], weights: [f64; 3], path: PathType) -> DVec3 {
        let interpolate =
            |points: [DVec3; 3]| (0..3).map(|index| points[index] * weights[index]).sum::<DVec3>();
        let linear = interpolate(
            triangle.map(|vertex| vertex.with_x(unwrap_longitude(vertex.x, triangle[0].x))),
        );
        if matches!(path, PathType::Linear | PathType::Rhumb) {
            return linear;
        }
        let to_surface = |vertex: DVec3| {
            self.ellipsoid.to_cartesian(Location::clamped(vertex.x, vertex.y).at(Meters(0.0))).0
        };
        let point = Point(interpolate(triangle.map(to_surface)));
        self.ellipsoid.to_geodetic(point).location.degrees().extend(linear.z)
    }
}
