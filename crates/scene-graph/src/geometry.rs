//! Geometry that shapes share.

use std::sync::{Arc, OnceLock};

use draw_list::{ModelMesh, ModelVertex, Topology};
use geo_math::glam::{DAffine3, DVec3};
use geo_math::{Aabb, Point};

use crate::primitives::{CylinderFaces, MAX_SEGMENTS, Primitive, get_unit_mesh, tessellate};

/// A reference-counted primitive or mesh that any number of shapes can use.
#[derive(Clone, Debug)]
pub struct Geometry(Arc<(Primitive, OnceLock<Arc<ModelMesh>>)>);

impl From<Primitive> for Geometry {
    fn from(form: Primitive) -> Self {
        Self(Arc::new((form, OnceLock::new())))
    }
}

impl Geometry {
    /// Creates a rectangle in the `xy` plane that faces `z`.
    pub fn rectangle(width: f64, height: f64) -> Self {
        Primitive::Rectangle { width, height }.into()
    }

    /// Creates a cuboid with the edge lengths `x`, `y` and `z`.
    pub fn cuboid(x: f64, y: f64, z: f64) -> Self {
        Primitive::Cuboid { size: DVec3::new(x, y, z) }.into()
    }

    /// Creates a sphere.
    pub fn sphere(radius: f64) -> Self {
        Primitive::Sphere { radius }.into()
    }

    /// Creates a cone with its apex towards `y`.
    pub fn cone(radius: f64, height: f64) -> Self {
        Primitive::Cone { radius, height, parts: CylinderFaces::ALL }.into()
    }

    /// Creates a cylinder along `y`.
    pub fn cylinder(radius: f64, height: f64) -> Self {
        Primitive::Cylinder { radius, height, parts: CylinderFaces::ALL }.into()
    }

    /// Creates a geometry from a mesh of triangles, lines or points. [`Faces`](crate::Faces) builds
    /// a mesh from polygons.
    pub fn mesh(mesh: ModelMesh) -> Self {
        Self(Arc::new((Primitive::Mesh, Arc::new(mesh).into())))
    }

    /// Creates a polyline through `points`. Returns `None` if a point is not finite.
    pub fn line(points: &[[f32; 3]]) -> Option<Self> {
        let ends = (1..points.len() as u32).flat_map(|end| [end - 1, end]);
        Self::from_points(Topology::Lines, points, ends.collect())
    }

    /// Creates a point set. Returns `None` if a point is not finite.
    pub fn points(points: &[[f32; 3]]) -> Option<Self> {
        Self::from_points(Topology::Points, points, (0..points.len() as u32).collect())
    }

    fn from_points(topology: Topology, points: &[[f32; 3]], indices: Vec<u32>) -> Option<Self> {
        let vertices = points.iter().map(|&point| ModelVertex::at(point)).collect();
        ModelMesh::new(topology, vertices, indices).map(Self::mesh)
    }

    /// Returns the type and dimensions of the geometry.
    pub fn primitive(&self) -> Primitive {
        self.0.0
    }

    /// Returns the mesh at the finest level of detail, tessellated on first use. A non-finite size
    /// gives an empty mesh.
    pub fn to_mesh(&self) -> &Arc<ModelMesh> {
        self.0.1.get_or_init(|| Arc::new(tessellate(self.primitive(), MAX_SEGMENTS)))
    }

    /// Returns a mesh and the transform that scales it to this geometry. All primitives of one type
    /// share the mesh, so there is no allocation per geometry.
    pub fn shared_mesh(&self) -> (&Arc<ModelMesh>, DAffine3) {
        self.select_mesh(f64::INFINITY)
    }

    pub(crate) fn select_mesh(&self, pixels_per_unit: f64) -> (&Arc<ModelMesh>, DAffine3) {
        match get_unit_mesh(self.primitive(), pixels_per_unit) {
            Some((mesh, scale)) => (mesh, DAffine3::from_scale(scale)),
            None => (self.to_mesh(), DAffine3::IDENTITY),
        }
    }

    /// Returns the bounding box in local space.
    pub fn bounds(&self) -> Aabb {
        let half = match self.primitive() {
            Primitive::Rectangle { width, height } => DVec3::new(width, height, 0.0) / 2.0,
            Primitive::Cuboid { size } => size / 2.0,
            Primitive::Sphere { radius } => DVec3::splat(radius),
            Primitive::Cone { radius, height, .. } | Primitive::Cylinder { radius, height, .. } => {
                DVec3::new(radius, height / 2.0, radius)
            }
            Primitive::Mesh => return self.to_mesh().bounds(),
        };
        Aabb { min: Point(-half.abs()), max: Point(half.abs()) }
    }

    pub(crate) fn address(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }

    /// Returns `true` if `self` and `other` share one allocation.
    pub fn is_same(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}
