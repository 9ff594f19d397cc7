//! 3D meshes and their instanced draws.

use std::mem::{replace, take};
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use geo_math::glam::{DAffine3, Vec3A};
use geo_math::{Aabb, Point};

use crate::lighting::Lighting;
use crate::material::Material;

/// A vertex of a model's triangle, line or point.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct ModelVertex {
    /// The position in mesh space. The mesh origin should be nearby, to preserve precision.
    pub position: [f32; 3],
    /// The normal. A zero vector selects flat shading.
    pub normal: [f32; 3],
    /// The texture coordinates, with the origin at the top left corner.
    pub uv: [f32; 2],
    /// The vertex colour in sRGB with straight alpha. It multiplies the material's colour.
    pub color: [u8; 4],
}

impl ModelVertex {
    /// Creates a white, flat-shaded vertex at `position`.
    #[inline]
    pub const fn at(position: [f32; 3]) -> Self {
        Self { position, normal: [0.0; 3], uv: [0.0; 2], color: [255; 4] }
    }
}

/// The primitive type of a mesh.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Topology {
    /// Three indices per triangle, counter-clockwise when viewed from the front.
    #[default]
    Triangles,
    /// Two indices per line. Lines are never lit or textured.
    Lines,
    /// One index per round point. Points are never lit or textured.
    Points,
}

impl Topology {
    /// Returns the number of indices per primitive.
    pub const fn vertices_per_primitive(self) -> usize {
        match self {
            Self::Triangles => 3,
            Self::Lines => 2,
            Self::Points => 1,
        }
    }
}

/// An indexed mesh of triangles, lines or points. The back end uploads each `Arc<ModelMesh>` once.
#[derive(Clone, Debug, PartialEq)]
pub struct ModelMesh {
    topology: Topology,
    vertices: Vec<ModelVertex>,
    indices: Vec<u32>,
    bounds: Aabb,
    is_translucent: bool,
    is_transient: bool,
}

impl Default for ModelMesh {
    fn default() -> Self {
        let (topology, vertices, indices) = Default::default();
        let (is_translucent, is_transient) = (false, false);
        Self { topology, vertices, indices, bounds: Aabb::EMPTY, is_translucent, is_transient }
    }
}

impl ModelMesh {
    /// Creates a mesh. Returns `None` if an index is out of range or refers to a non-finite
    /// position, or if `indices` ends with an incomplete primitive.
    pub fn new(topology: Topology, vertices: Vec<ModelVertex>, indices: Vec<u32>) -> Option<Self> {
        Self::from_parts(topology, vertices, indices, false)
    }

    fn from_parts(
        topology: Topology,
        vertices: Vec<ModelVertex>,
        indices: Vec<u32>,
        is_transient: bool,
    ) -> Option<Self> {
        let has_valid_indices = indices.len().is_multiple_of(topology.vertices_per_primitive())
            && indices
                .iter()
                .copied()
                .max()
                .is_none_or(|max_index| (max_index as usize) < vertices.len());
        // Iterating over the vertices directly is several times faster, and a transient mesh uses
        // all of them.
        let (bounds, is_translucent) = match is_transient {
            _ if !has_valid_indices => None,
            true => scan_vertices(vertices.iter()),
            false => scan_vertices(indices.iter().map(|&index| &vertices[index as usize])),
        }?;
        Some(Self { topology, vertices, indices, bounds, is_translucent, is_transient })
    }

    /// Replaces the mesh with transient triangles, which a back end uploads with each frame instead
    /// of caching them.
    ///
    /// `vertices` and `indices` are swapped with the mesh's cleared buffers, so that the
    /// allocations are reused. All vertices count as referenced. If [`new`](Self::new) would reject
    /// the input, the mesh becomes empty.
    pub fn refill(&mut self, vertices: &mut Vec<ModelVertex>, indices: &mut Vec<u32>) {
        self.vertices.clear();
        self.indices.clear();
        let vertices = replace(vertices, take(&mut self.vertices));
        let indices = replace(indices, take(&mut self.indices));
        *self = Self::from_parts(Topology::Triangles, vertices, indices, true).unwrap_or_default();
    }

    /// Returns `true` if the mesh is transient, that is, filled by [`refill`](Self::refill).
    pub fn is_transient(&self) -> bool {
        self.is_transient
    }

    /// Returns the primitive type.
    pub fn topology(&self) -> Topology {
        self.topology
    }

    /// Returns the vertex buffer.
    pub fn vertices(&self) -> &[ModelVertex] {
        &self.vertices
    }

    /// Returns the index buffer.
    pub fn indices(&self) -> &[u32] {
        &self.indices
    }

    /// Returns the bounding box of the referenced vertices.
    pub fn bounds(&self) -> Aabb {
        self.bounds
    }

    /// Returns the number of triangles; 0 for lines and points.
    pub fn triangle_count(&self) -> usize {
        if self.topology == Topology::Triangles { self.indices.len() / 3 } else { 0 }
    }
}

/// Returns the bounding box of `vertices` and whether any is translucent, or `None` if a position
/// is not finite.
fn scan_vertices<'a>(vertices: impl Iterator<Item = &'a ModelVertex>) -> Option<(Aabb, bool)> {
    let (mut min, mut max, mut alpha) = (Vec3A::INFINITY, Vec3A::NEG_INFINITY, u8::MAX);
    for vertex in vertices {
        let position =
            Some(Vec3A::from(vertex.position)).filter(|position| position.is_finite())?;
        (min, max, alpha) = (min.min(position), max.max(position), alpha.min(vertex.color[3]));
    }
    Some((Aabb { min: Point(min.as_dvec3()), max: Point(max.as_dvec3()) }, alpha < 255))
}

/// An instanced draw of one mesh with one material.
#[derive(Clone, Debug)]
pub struct ModelDraw {
    /// The geometry.
    pub mesh: Arc<ModelMesh>,
    /// The material of all instances.
    pub material: Arc<Material>,
    /// The lights and fog. Share one `Arc` among draws where possible.
    pub lighting: Arc<Lighting>,
    /// The mesh-to-world transforms: one for each instance in each copy of the world.
    pub instances: Arc<Vec<DAffine3>>,
}

impl ModelDraw {
    /// Returns `true` if the draw requires alpha blending.
    pub fn is_translucent(&self) -> bool {
        self.material.needs_blending(self.mesh.is_translucent)
    }
}
