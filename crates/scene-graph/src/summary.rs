//! Geometry statistics of a scene.

use draw_list::Topology;
use geo_math::glam::Vec3;
use geo_math::{Aabb, Point};

use crate::tree::{Index, ROOT};
use crate::{Geometry, Primitive, Scene};

/// Statistics of a scene's visible geometry, counted per instance at the finest level of detail.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Summary {
    /// The number of triangle meshes.
    pub meshes: usize,
    /// The number of triangles in those meshes, which excludes primitives.
    pub triangles: usize,
    /// The number of rectangles, cuboids, spheres, cones and cylinders.
    pub primitives: usize,
    /// The number of line segments.
    pub lines: usize,
    /// The number of points.
    pub points: usize,
    /// The world-space bounding box of all vertices.
    pub bounds: Aabb,
}

impl Scene {
    /// Computes statistics of the visible geometry as of the last update. Reads every vertex.
    pub fn summary(&self) -> Summary {
        self.summarize(|index| self.geometry(index))
    }

    /// Computes statistics of the visible geometry in its rest pose, without morphing or skinning.
    pub fn rest_pose_summary(&self) -> Summary {
        self.summarize(|index| Some(&self.node(index).shape.as_ref()?.geometry))
    }

    fn summarize<'a>(&self, geometry_of: impl Fn(Index) -> Option<&'a Geometry>) -> Summary {
        let mut summary = Summary {
            meshes: 0,
            triangles: 0,
            primitives: 0,
            lines: 0,
            points: 0,
            bounds: Aabb::EMPTY,
        };
        let mut pending = Vec::from_iter(self.tree.children(ROOT));
        while let Some(index) = pending.pop() {
            if self.node(index).is_hidden {
                continue;
            }
            pending.extend(self.visible_children(index, |_, _| Some(0)));
            let Some(geometry) = geometry_of(index) else { continue };
            let (mesh, scale) = geometry.shared_mesh();
            let transform = self.worlds[index] * scale;
            match mesh.topology() {
                _ if geometry.primitive() != Primitive::Mesh => summary.primitives += 1,
                Topology::Triangles => {
                    (summary.meshes, summary.triangles) =
                        (summary.meshes + 1, summary.triangles + mesh.triangle_count())
                }
                Topology::Lines => summary.lines += mesh.indices().len() / 2,
                Topology::Points => summary.points += mesh.indices().len(),
            }
            let positions = mesh.indices().iter().map(|&vertex_index| {
                let position = Vec3::from(mesh.vertices()[vertex_index as usize].position);
                Point(transform.transform_point3(position.as_dvec3()))
            });
            summary.bounds = summary.bounds.union(Aabb::from_points(positions));
        }
        summary
    }
}
