//! Mesh deformation by morph targets and skins.

use std::sync::Arc;

use draw_list::{ModelMesh, ModelVertex, Topology};
use geo_math::glam::{Affine3A, DAffine3, Mat3A, Vec3};

use crate::tree::{Index, index_of};
use crate::{Geometry, NodeId, NodeShape, Scene};

/// The morph targets of a mesh and their blend weights.
#[derive(Clone, Debug, PartialEq)]
pub struct Morph {
    /// The morph targets.
    pub targets: Arc<[MorphTarget]>,
    /// The weight of each target; 1 applies its full offsets.
    pub weights: Vec<f32>,
    /// Whether normals are recomputed from the morphed triangles.
    pub recomputes_normals: bool,
}

/// Per-vertex offsets that a morph adds to a mesh.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct MorphTarget {
    /// The position offsets. May be empty.
    pub positions: Vec<[f32; 3]>,
    /// The normal offsets. May be empty.
    pub normals: Vec<[f32; 3]>,
}

/// Binds each vertex of a mesh to at most four joint nodes. The transform of the shape's own node
/// then has no effect.
#[derive(Clone, Debug, PartialEq)]
pub struct Skin {
    /// Each joint's node and inverse bind matrix, which maps the rest-pose mesh to that node's
    /// space.
    pub joints: Vec<(NodeId, DAffine3)>,
    /// For each vertex: indices into `joints`, and weights.
    pub influences: Arc<[([u16; 4], [f32; 4])]>,
}

/// A cached deformed geometry, with the weights and joint transforms that produced it.
pub(crate) struct Deformed {
    geometry: Geometry,
    weights: Vec<f32>,
    joints: Vec<Affine3A>,
}

impl Scene {
    /// Returns a node's geometry, deformed as of the last update.
    pub(crate) fn geometry(&self, index: Index) -> Option<&Geometry> {
        let shape = self.node(index).shape.as_ref()?;
        let deformed = shape
            .is_deformable()
            .then(|| self.deformed.get(&self.tree[index].id)?.as_ref())
            .flatten();
        Some(deformed.map_or(&shape.geometry, |deformed| &deformed.geometry))
    }

    pub(crate) fn update_deformed(&mut self) {
        let mut entries = std::mem::take(&mut self.deformed);
        for (&id, cached) in &mut entries {
            let Some(shape) = &self.nodes[id].shape else { continue };
            let weights = shape.morph.as_ref().map_or(&[][..], |morph| &morph.weights);
            let to_shape = self.worlds[index_of(id)].inverse();
            let joints =
                shape.skin.iter().flat_map(|skin| &skin.joints).map(|&(joint, inverse_bind)| {
                    let joint_transform =
                        self.world_transform(joint).map(|world| to_shape * world * inverse_bind);
                    joint_transform.unwrap_or_default().as_affine3a()
                });
            let joints: Vec<_> = joints.collect();
            if cached
                .as_ref()
                .is_none_or(|cached| cached.weights != weights || cached.joints != joints)
            {
                let geometry =
                    deform_mesh(shape, &joints).map_or(shape.geometry.clone(), Geometry::mesh);
                *cached = Some(Deformed { geometry, weights: weights.to_vec(), joints });
                self.bounds_changed.push(id);
                self.invalidate_collision_parts();
            }
        }
        self.deformed = entries;
    }
}

fn deform_mesh(shape: &NodeShape, joints: &[Affine3A]) -> Option<ModelMesh> {
    let mesh = shape.geometry.to_mesh();
    let mut vertices = mesh.vertices().to_vec();
    if let Some(morph) = &shape.morph {
        let add = |sum: &mut [f32; 3], offset: &[f32; 3], weight: f32| {
            *sum = (Vec3::from(*sum) + Vec3::from(*offset) * weight).into();
        };
        for (target, &weight) in
            morph.targets.iter().zip(&morph.weights).filter(|pair| *pair.1 != 0.0)
        {
            for (vertex, position) in vertices.iter_mut().zip(&target.positions) {
                add(&mut vertex.position, position, weight);
            }
            for (vertex, normal) in vertices.iter_mut().zip(&target.normals) {
                add(&mut vertex.normal, normal, weight);
            }
        }
        if morph.recomputes_normals && mesh.topology() == Topology::Triangles {
            recompute_normals(&mut vertices, mesh.indices());
        }
    }
    // The inverse transpose keeps normals perpendicular to the surface under non-uniform scale.
    let normal_matrices = joints.iter().map(|joint| {
        Some(joint.matrix3.inverse().transpose()).filter(Mat3A::is_finite).unwrap_or(joint.matrix3)
    });
    let normal_matrices = Vec::from_iter(normal_matrices);
    let influences = shape.skin.iter().flat_map(|skin| skin.influences.iter());
    for (vertex, (indices, weights)) in vertices.iter_mut().zip(influences) {
        let (mut position, mut normal, mut total) = (Vec3::ZERO, Vec3::ZERO, 0.0);
        for (&joint, &weight) in indices.iter().zip(weights).filter(|pair| *pair.1 > 0.0) {
            let (joint, normal_matrix) =
                joints.get(usize::from(joint)).zip(normal_matrices.get(usize::from(joint)))?;
            position += joint.transform_point3(vertex.position.into()) * weight;
            normal += normal_matrix.mul_vec3(vertex.normal.into()) * weight;
            total += weight;
        }
        if total > 0.0 {
            (vertex.position, vertex.normal) = ((position / total).into(), normal.into());
        }
    }
    let mut indices = mesh.indices().to_vec();
    if let Some(skin) = shape.skin.as_ref().filter(|_| mesh.topology() == Topology::Triangles) {
        reverse_mirrored_triangles(&mut indices, skin, joints);
    }
    ModelMesh::new(mesh.topology(), vertices, indices)
}

/// Reverses the winding of each triangle in `indices` that `joints` mirror, so that it keeps its front
/// face. `joints` are relative to the shape's node, so this also cancels a mirroring of that node.
fn reverse_mirrored_triangles(indices: &mut [u32], skin: &Skin, joints: &[Affine3A]) {
    let signs = Vec::from_iter(joints.iter().map(|joint| joint.matrix3.determinant().signum()));
    if signs.iter().all(|&sign| sign > 0.0) {
        return;
    }
    let get_handedness = |vertex: u32| -> Option<f32> {
        let (joints, weights) = skin.influences.get(vertex as usize)?;
        let weigh = |(&joint, weight)| Some(signs.get(usize::from(joint))? * weight);
        Some(joints.iter().zip(weights).filter_map(weigh).sum())
    };
    for triangle in indices.as_chunks_mut::<3>().0 {
        if triangle.iter().copied().filter_map(get_handedness).sum::<f32>() < 0.0 {
            triangle.swap(1, 2);
        }
    }
}

/// Recomputes area-weighted vertex normals. A zero normal, which selects flat shading, is
/// preserved.
fn recompute_normals(vertices: &mut [ModelVertex], indices: &[u32]) {
    let mut sums = vec![Vec3::ZERO; vertices.len()];
    for triangle in indices.as_chunks::<3>().0 {
        let [a, b, c] = triangle.map(|index| Vec3::from(vertices[index as usize].position));
        triangle.iter().for_each(|&index| sums[index as usize] += (b - a).cross(c - a));
    }
    for (vertex, sum) in vertices.iter_mut().zip(sums).filter(|pair| pair.0.normal != [0.0; 3]) {
        vertex.normal = sum.normalize_or_zero().into();
    }
}
