//! Builds the meshes of VRML and Inventor shapes.

use geo_math::glam::{DVec2, DVec3};
use geo_math::{Aabb, Angle, Point};
use scene_graph::{FaceVertex, Faces, Geometry, ModelMesh, ModelVertex, Topology};
use shape_tess::{FillRule, Mesh, Triangulator};

use crate::error::Result;
use crate::syntax::Element;

/// Accumulates polygons, lines or points into a mesh.
pub(crate) struct MeshBuilder<'a> {
    element: &'a Element,
    points: &'a [[f64; 3]],
    topology: Topology,
    faces: Faces,
    /// Two vertices per line segment, or one per point.
    line_vertices: Vec<FaceVertex>,
    /// The minimum and maximum referenced point index.
    used: [u32; 2],
}

/// A mesh, with its mapping to the source points.
#[derive(Clone)]
pub(crate) struct BuiltMesh {
    pub(crate) geometry: Geometry,
    /// The offset subtracted from all positions, so that large coordinates keep their precision.
    pub(crate) origin: DVec3,
    /// The source point index of each vertex.
    pub(crate) sources: std::rc::Rc<[u32]>,
}

impl From<Geometry> for BuiltMesh {
    fn from(geometry: Geometry) -> Self {
        Self { geometry, origin: DVec3::ZERO, sources: Default::default() }
    }
}

impl<'a> MeshBuilder<'a> {
    pub(crate) fn new(element: &'a Element, points: &'a [[f64; 3]], topology: Topology) -> Self {
        Self {
            element,
            points,
            topology,
            faces: Faces::with_capacity(element.numbers("coordIndex").len()),
            line_vertices: Vec::new(),
            used: [u32::MAX, 0],
        }
    }

    /// Adds a polygon, a polyline or a set of points, according to the topology.
    pub(crate) fn push(&mut self, corners: &[FaceVertex]) {
        for corner in corners {
            self.used = [self.used[0].min(corner.position), self.used[1].max(corner.position)];
        }
        match self.topology {
            Topology::Triangles => self.faces.push(corners.iter().copied()),
            Topology::Lines => self.line_vertices.extend(corners.windows(2).flatten()),
            Topology::Points => self.line_vertices.extend(corners),
        }
    }

    pub(crate) fn finish(mut self, crease: f64) -> Result<BuiltMesh> {
        let [first, last] = if self.used[0] > self.used[1] {
            [0, 0]
        } else {
            [self.used[0], self.used[1].saturating_add(1)]
        };
        let points = self.points.get(first as usize..last as usize).ok_or_else(|| {
            self.element.invalid(format!(
                "has point index {} out of range for length {}",
                self.used[1],
                self.points.len()
            ))
        })?;
        let origin =
            points.first().map(|&point| DVec3::from(point)).filter(|point| point.length() > 1e4);
        let origin = origin.unwrap_or_default();
        let positions = Vec::from_iter(
            points.iter().map(|&point| (DVec3::from(point) - origin).as_vec3().into()),
        );
        let result = if self.topology == Topology::Triangles {
            self.faces.vertices_mut().iter_mut().for_each(|corner| corner.position -= first);
            let result =
                self.faces.to_mesh(&positions, Angle::from_radians(crease), &mut triangulator());
            result.map(|(mesh, sources)| {
                (mesh, sources.into_iter().map(|source| source + first).collect())
            })
        } else {
            let vertex = |corner: &FaceVertex| ModelVertex {
                color: corner.color,
                ..ModelVertex::at(positions[(corner.position - first) as usize])
            };
            let mesh = ModelMesh::new(
                self.topology,
                self.line_vertices.iter().map(vertex).collect(),
                (0..self.line_vertices.len() as u32).collect(),
            );
            mesh.map(|mesh| {
                (mesh, self.line_vertices.iter().map(|corner| corner.position).collect())
            })
        };
        let (mesh, sources) = result
            .ok_or_else(|| self.element.invalid("has a coordinate outside the range of f32"))?;
        Ok(BuiltMesh { geometry: Geometry::mesh(mesh), origin, sources })
    }
}

/// Returns a callback that triangulates a ring into indices. shape-tess outputs positions, which
/// may be perturbed, so each is mapped to the nearest ring vertex.
fn triangulator() -> impl FnMut(&[[f64; 2]], &mut Vec<u32>) {
    let (mut triangulator, mut mesh) = (None::<Triangulator>, Mesh::default());
    move |ring, indices| {
        mesh.clear();
        // Only non-finite coordinates fail, and mesh validation rejects those later.
        _ = triangulator.get_or_insert_default().triangulate(
            ring,
            &[],
            FillRule::NonZero,
            &mut mesh,
        );
        let mut by_x = Vec::from_iter(ring.iter().map(|&corner| DVec2::from(corner)).zip(0u32..));
        by_x.sort_by(|a, b| a.0.x.total_cmp(&b.0.x));
        let corners =
            Vec::from_iter(mesh.vertices.iter().map(|&vertex| find_nearest_index(&by_x, vertex)));
        indices.extend(mesh.indices.iter().map(|&index| corners[index as usize]));
    }
}

/// Returns the index of the entry of `by_x` nearest to `vertex`, searching outward from `vertex.x`.
fn find_nearest_index(by_x: &[(DVec2, u32)], vertex: DVec2) -> u32 {
    let (left, right) = by_x.split_at(by_x.partition_point(|corner| corner.0.x < vertex.x));
    let (mut min_distance, mut nearest_index) = (f64::INFINITY, 0);
    let sides: [&mut dyn Iterator<Item = _>; 2] = [&mut right.iter(), &mut left.iter().rev()];
    for side in sides {
        for &(corner, index) in side {
            if (corner.x - vertex.x).abs() >= min_distance {
                break;
            }
            if corner.distance(vertex) < min_distance {
                (min_distance, nearest_index) = (corner.distance(vertex), index);
            }
        }
    }
    nearest_index
}

/// Splits `indices` at negative values. Yields each non-empty run with its start offset.
pub(crate) fn split_runs(indices: &[f64]) -> impl Iterator<Item = (usize, &[f64])> {
    let runs = indices.split(|&index| index < 0.0);
    let runs_with_offsets =
        runs.scan(0, |start, run| Some((std::mem::replace(start, *start + run.len() + 1), run)));
    runs_with_offsets.filter(|(_, run)| !run.is_empty())
}

pub(crate) fn rgba([r, g, b]: [f64; 3], opacity: f64) -> [u8; 4] {
    [r, g, b, opacity].map(|channel| (channel * 255.0 + 0.5) as u8)
}

/// Flips the `t` coordinate, whose origin is the bottom row in VRML and Inventor.
pub(crate) fn uv([s, t]: [f64; 2]) -> [f32; 2] {
    [s as f32, 1.0 - t as f32]
}

/// Returns the default texture mapping: `s` follows the longest side of the bounding box of the
/// `used` points, and `t` the second longest.
pub(crate) fn box_mapping(points: &[[f64; 3]], used: Vec<usize>) -> impl Fn(usize) -> [f32; 2] {
    let bounds = Aabb::from_points(
        used.into_iter().filter_map(|index| Some(Point((*points.get(index)?).into()))),
    );
    let (size, mut axes) = (bounds.max.0 - bounds.min.0, [0, 1, 2]);
    axes.sort_by(|&a, &b| size[b].total_cmp(&size[a]));
    let scale = size[axes[0]].max(f64::MIN_POSITIVE).recip();
    move |index| {
        let project = |point: &[f64; 3]| {
            [axes[0], axes[1]].map(|axis| (point[axis] - bounds.min[axis]) * scale)
        };
        uv(points.get(index).map_or_default(project))
    }
}
