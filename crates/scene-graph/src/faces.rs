//! Converts polygons to a triangle mesh with normals.

use draw_list::{ModelMesh, ModelVertex, Topology};
use geo_math::Angle;
use geo_math::glam::{DVec2, DVec3, Vec3, Vec3A};

/// A callback that triangulates a concave ring and appends three ring indices per triangle, in
/// either winding order.
pub type Triangulate<'a> = dyn FnMut(&[[f64; 2]], &mut Vec<u32>) + 'a;

/// A polygon vertex and its attributes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FaceVertex {
    /// An index into the position array. Normals are smoothed across faces that share an index.
    pub position: u32,
    /// The normal. If zero, it is computed from the adjacent faces.
    pub normal: [f32; 3],
    /// The texture coordinates, with the origin at the top left.
    pub uv: [f32; 2],
    /// The sRGB colour with straight alpha.
    pub color: [u8; 4],
}

impl From<u32> for FaceVertex {
    fn from(position: u32) -> Self {
        Self { position, normal: [0.0; 3], uv: [0.0; 2], color: [255; 4] }
    }
}

/// Polygons that share a position array. Front faces are counter-clockwise.
#[derive(Clone, Debug, Default)]
pub struct Faces {
    corners: Vec<FaceVertex>,
    /// The end offset of each face in `corners`.
    ends: Vec<usize>,
}

/// The maximum number of faces smoothed, and of vertices compared for merging, per position.
const MAX_NEIGHBORS: usize = 256;

impl Faces {
    /// Creates an empty set with capacity for `vertex_count` polygon vertices.
    pub fn with_capacity(vertex_count: usize) -> Self {
        Self {
            corners: Vec::with_capacity(vertex_count),
            ends: Vec::with_capacity(vertex_count / 3),
        }
    }

    /// Adds a polygon. A polygon with fewer than three vertices is ignored.
    pub fn push<C: Into<FaceVertex>>(&mut self, corners: impl IntoIterator<Item = C>) {
        let start = self.corners.len();
        self.corners.extend(corners.into_iter().map(Into::into));
        match self.corners.len() - start {
            0..3 => self.corners.truncate(start),
            _ => self.ends.push(self.corners.len()),
        }
    }

    /// Adds a flat-shaded polygon with a uniform `color` and `normal`.
    pub fn push_flat(&mut self, positions: &[u32], color: [u8; 4], normal: [f32; 3]) {
        self.push(positions.iter().map(|&position| FaceVertex {
            color,
            normal,
            ..position.into()
        }));
    }

    /// Returns the vertices of all polygons.
    pub fn vertices_mut(&mut self) -> &mut [FaceVertex] {
        &mut self.corners
    }

    /// Builds the triangle mesh, and returns it with the position index of each mesh vertex.
    /// Returns `None` if an index is out of range or a referenced position is not finite.
    ///
    /// Normals are smoothed across faces that meet at an angle below `crease`. `triangulate` is
    /// called only for concave faces with more than four vertices.
    pub fn to_mesh(
        &self,
        positions: &[[f32; 3]],
        crease: Angle,
        triangulate: &mut Triangulate,
    ) -> Option<(ModelMesh, Vec<u32>)> {
        let min_index =
            self.corners.iter().map(|corner| corner.position as usize).min().unwrap_or(0);
        let span = self.corners.iter().map(|corner| corner.position as usize + 1 - min_index).max();
        let used = positions.get(min_index..min_index + span.unwrap_or(0))?;
        let slot = |corner: &FaceVertex| corner.position as usize - min_index;
        let point = |corner: &FaceVertex| Vec3::from(used[slot(corner)]);
        let normals: Vec<_> = self.faces().map(|face| compute_face_normal(face, point)).collect();
        let needs_smoothing =
            crease.radians() > 0.0 && self.corners.iter().any(|corner| corner.normal == [0.0; 3]);
        let adjacency = needs_smoothing.then(|| self.faces_by_position(used.len(), slot));
        let min_cosine =
            if crease.degrees() < 180.0 { crease.radians().cos() as f32 } else { -2.0 };

        let capacity = self.corners.len().min(2 * used.len());
        let (mut vertices, mut sources) =
            (Vec::with_capacity(capacity), Vec::with_capacity(capacity));
        // A linked list of the vertices at each position, used to find duplicates.
        let (mut list_heads, mut list_links) =
            (vec![u32::MAX; used.len()], Vec::with_capacity(capacity));
        let (mut ring, mut indices) = (Vec::new(), Vec::with_capacity(self.corners.len()));
        for (face, &flat_normal) in self.faces().zip(&normals) {
            ring.clear();
            for corner @ &FaceVertex { position, normal, uv, color } in face {
                let normal = match &adjacency {
                    _ if normal != [0.0; 3] => normal,
                    None => flat_normal.into(),
                    Some((starts, faces)) => {
                        let adjacent = &faces[starts[slot(corner)]..starts[slot(corner) + 1]];
                        smooth_normal(flat_normal, adjacent, &normals, min_cosine).into()
                    }
                };
                let vertex = ModelVertex { position: used[slot(corner)], normal, uv, color };
                let first = &mut list_heads[slot(corner)];
                let duplicate = std::iter::successors(Some(*first), |&index| {
                    list_links.get(index as usize).copied()
                })
                .take(MAX_NEIGHBORS)
                .find(|&index| vertices.get(index as usize) == Some(&vertex));
                ring.push(duplicate.unwrap_or_else(|| {
                    list_links.push(std::mem::replace(first, vertices.len() as u32));
                    vertices.push(vertex);
                    sources.push(position);
                    *first
                }));
            }
            if is_fan(face, flat_normal.into(), point) {
                (2..ring.len())
                    .for_each(|index| indices.extend([ring[0], ring[index - 1], ring[index]]));
            } else if let [a, b, c, d] = ring[..] {
                indices.extend([b, c, d, b, d, a]);
            } else {
                let triangles = triangulate_concave(face, flat_normal.into(), point, triangulate);
                indices.extend(triangles.into_iter().map(|corner| ring[corner as usize]));
            }
        }
        vertices.shrink_to_fit();
        Some((ModelMesh::new(Topology::Triangles, vertices, indices)?, sources))
    }

    fn faces(&self) -> impl Iterator<Item = &[FaceVertex]> {
        let starts = std::iter::once(&0).chain(&self.ends);
        starts.zip(&self.ends).map(|(&start, &end)| &self.corners[start..end])
    }

    /// Returns the offset of each position in an adjacency list, and that list of face indices.
    fn faces_by_position(
        &self,
        count: usize,
        slot: impl Fn(&FaceVertex) -> usize,
    ) -> (Vec<usize>, Vec<u32>) {
        let mut starts = vec![0; count + 1];
        self.corners.iter().for_each(|corner| starts[slot(corner)] += 1);
        (1..=count).for_each(|index| starts[index] += starts[index - 1]);
        let mut faces = vec![0; self.corners.len()];
        for (face, corners) in (0..).zip(self.faces()) {
            for index in corners.iter().map(&slot) {
                starts[index] -= 1;
                faces[starts[index]] = face;
            }
        }
        (starts, faces)
    }
}

/// Returns the mean of the normals of the `adjacent` faces whose dot product with `face_normal` is
/// at least `min_cosine`.
#[inline]
fn smooth_normal(
    face_normal: Vec3A,
    adjacent: &[u32],
    normals: &[Vec3A],
    min_cosine: f32,
) -> Vec3A {
    let (mut sum, mut index) = (Vec3A::ZERO, 0);
    while let Some(&face) = adjacent.get(index) {
        let other = normals[face as usize];
        // Uses a select because a branch would be mispredicted on rough meshes.
        sum += Vec3A::select(
            other.dot_into_vec(face_normal).cmpge(Vec3A::splat(min_cosine)),
            other,
            Vec3A::ZERO,
        );
        index += adjacent.len().div_ceil(MAX_NEIGHBORS);
    }
    sum.normalize_or(face_normal)
}

fn compute_face_normal(face: &[FaceVertex], point: impl Fn(&FaceVertex) -> Vec3) -> Vec3A {
    let offset_of = |corner| (point(corner) - point(&face[0])).as_dvec3();
    let areas = face[1..].windows(2).map(|pair| offset_of(&pair[0]).cross(offset_of(&pair[1])));
    areas.sum::<DVec3>().normalize_or_zero().as_vec3a()
}

/// Returns `true` if a fan from the first vertex triangulates `face` with no inverted triangle.
fn is_fan(face: &[FaceVertex], normal: Vec3, point: impl Fn(&FaceVertex) -> Vec3) -> bool {
    let offset_of = |corner| point(corner) - point(&face[0]);
    let is_inverted =
        |pair| offset_of(&face[pair]).cross(offset_of(&face[pair + 1])).dot(normal) < 0.0;
    face.len() == 3 || !(1..face.len() - 1).any(is_inverted)
}

fn triangulate_concave(
    face: &[FaceVertex],
    normal: Vec3,
    point: impl Fn(&FaceVertex) -> Vec3,
    triangulate: &mut Triangulate,
) -> Vec<u32> {
    let (x, y) = normal.as_dvec3().normalize().any_orthonormal_pair();
    let project = |corner| {
        let offset_of = (point(corner) - point(&face[0])).as_dvec3();
        [offset_of.dot(x), offset_of.dot(y)]
    };
    let (projected, mut indices) = (Vec::from_iter(face.iter().map(project)), Vec::new());
    triangulate(&projected, &mut indices);
    let orient_triangle = |&[a, b, c]: &[u32; 3]| {
        let point_at = |index: u32| projected.get(index as usize).map(|&point| DVec2::from(point));
        let area = (point_at(b)? - point_at(a)?).perp_dot(point_at(c)? - point_at(a)?);
        Some(if area < 0.0 { [a, c, b] } else { [a, b, c] })
    };
    indices.as_chunks().0.iter().filter_map(orient_triangle).flatten().collect()
}
