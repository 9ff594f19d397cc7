//! Rectangles, cuboids, spheres, cones and cylinders, and their tessellation.

use std::f32::consts::{PI, TAU};
use std::sync::{Arc, OnceLock};

use draw_list::{ModelMesh, ModelVertex, Topology};
use geo_math::glam::{DVec3, Vec3};

/// The type and dimensions of a geometry. All types but meshes are centred on the origin, with
/// their axis along `y`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs, reason = "the fields' names say all")]
#[non_exhaustive]
pub enum Primitive {
    /// A rectangle in the `xy` plane that faces `z`.
    Rectangle { width: f64, height: f64 },
    /// An axis-aligned cuboid.
    Cuboid { size: DVec3 },
    /// A sphere.
    Sphere { radius: f64 },
    /// A cone with its apex towards `y`.
    Cone { radius: f64, height: f64, parts: CylinderFaces },
    /// A cylinder.
    Cylinder { radius: f64, height: f64, parts: CylinderFaces },
    /// A mesh of triangles, lines or points.
    Mesh,
}

/// Selects the faces of a cone or cylinder that are drawn. Collision detection always uses the
/// closed solid.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CylinderFaces {
    /// The lateral surface.
    pub side: bool,
    /// The top cap. Cones have none.
    pub top: bool,
    /// The bottom cap.
    pub bottom: bool,
}

impl CylinderFaces {
    /// All faces, which form a closed solid.
    pub const ALL: Self = Self { side: true, top: true, bottom: true };
}

/// The maximum number of segments around a sphere, cone or cylinder.
pub(crate) const MAX_SEGMENTS: u32 = 48;
/// Coarser levels of detail: a segment count, and the largest radius in pixels at which its error
/// is under 1/6 pixel.
const COARSE_LEVELS: [(u32, f64); 3] = [(8, 2.0), (12, 4.5), (24, 18.0)];

/// Returns the shared unit mesh for `primitive` at the level of detail for `pixels_per_unit`, and
/// the scale to apply to it. Returns `None` for a mesh or a non-finite size.
pub(crate) fn get_unit_mesh(
    primitive: Primitive,
    pixels_per_unit: f64,
) -> Option<(&'static Arc<ModelMesh>, DVec3)> {
    static MESHES: [[[OnceLock<Arc<ModelMesh>>; 4]; 8]; 5] =
        [const { [const { [const { OnceLock::new() }; 4] }; 8] }; 5];
    let axial_scale = |radius, height| DVec3::new(radius, height, radius);
    let (kind, unit, faces, scale) = match primitive {
        Primitive::Rectangle { width, height } => (
            0,
            Primitive::Rectangle { width: 1.0, height: 1.0 },
            CylinderFaces::ALL,
            DVec3::new(width, height, 1.0),
        ),
        Primitive::Cuboid { size } => {
            (1, Primitive::Cuboid { size: DVec3::ONE }, CylinderFaces::ALL, size)
        }
        Primitive::Sphere { radius } => {
            (2, Primitive::Sphere { radius: 1.0 }, CylinderFaces::ALL, DVec3::splat(radius))
        }
        Primitive::Cone { radius, height, parts: faces } => (
            3,
            Primitive::Cone { radius: 1.0, height: 1.0, parts: faces },
            faces,
            axial_scale(radius, height),
        ),
        Primitive::Cylinder { radius, height, parts: faces } => (
            4,
            Primitive::Cylinder { radius: 1.0, height: 1.0, parts: faces },
            faces,
            axial_scale(radius, height),
        ),
        Primitive::Mesh => return None,
    };
    let radius = scale.x.abs() * pixels_per_unit;
    let level = COARSE_LEVELS.iter().position(|&(_, max_radius)| radius <= max_radius);
    let (level, segment_count) =
        level.map_or((COARSE_LEVELS.len(), MAX_SEGMENTS), |level| (level, COARSE_LEVELS[level].0));
    let faces =
        usize::from(faces.side) + 2 * usize::from(faces.top) + 4 * usize::from(faces.bottom);
    let mesh = MESHES[kind][faces][level].get_or_init(|| Arc::new(tessellate(unit, segment_count)));
    scale.as_vec3().is_finite().then(|| (mesh, scale.abs()))
}

#[derive(Default)]
struct MeshBuilder {
    segment_count: u32,
    vertices: Vec<ModelVertex>,
    indices: Vec<u32>,
}

impl MeshBuilder {
    /// Appends a grid whose position, normal and UV are `evaluate(u, v)`. Viewed from the front,
    /// `u` increases to the right and `v` downward.
    fn add_grid(
        &mut self,
        [columns, rows]: [u32; 2],
        evaluate: impl Fn(f32, f32) -> (Vec3, Vec3, [f32; 2]),
    ) {
        let first = self.vertices.len() as u32;
        for (row, column) in
            (0..=rows).flat_map(|row| (0..=columns).map(move |column| (row, column)))
        {
            let (position, normal, uv) =
                evaluate(column as f32 / columns as f32, row as f32 / rows as f32);
            let vertex = ModelVertex::at(position.into());
            self.vertices.push(ModelVertex { normal: normal.into(), uv, ..vertex });
            if row < rows && column < columns {
                let (top, below) = (first + row * (columns + 1) + column, columns + 1);
                self.indices.extend([0, below, below + 1, 0, below + 1, 1].map(|step| top + step));
            }
        }
    }

    fn add_face(&mut self, half: Vec3, normal: Vec3, up: Vec3) {
        let right = up.cross(normal);
        self.add_grid([1, 1], |u, v| {
            ((normal + right * (2.0 * u - 1.0) + up * (1.0 - 2.0 * v)) * half, normal, [u, v])
        });
    }

    fn add_frustum(&mut self, [top, bottom]: [f32; 2], height: f32, parts: CylinderFaces) {
        if parts.side {
            // A cone needs several rings to avoid shading artefacts near the apex.
            self.add_grid(
                [
                    self.segment_count,
                    if top == bottom { 1 } else { self.segment_count.div_ceil(8) },
                ],
                |u, v| {
                    let v = if top == bottom { v } else { v * v };
                    let normal = (radial_direction(u) * height + Vec3::Y * (bottom - top))
                        .normalize_or_zero();
                    (
                        radial_direction(u) * (top + (bottom - top) * v)
                            + Vec3::Y * height * (0.5 - v),
                        normal,
                        [u, v],
                    )
                },
            );
        }
        for (is_drawn, radius, side) in
            [(parts.top && top > 0.0, top, 1.0), (parts.bottom, bottom, -1.0)]
        {
            if is_drawn {
                self.add_grid([self.segment_count, 1], |u, v| {
                    let radial = radial_direction(u) * if side > 0.0 { v } else { 1.0 - v };
                    let uv = [0.5 + radial.x / 2.0, 0.5 + side * radial.z / 2.0];
                    (radial * radius + Vec3::Y * side * height / 2.0, Vec3::Y * side, uv)
                });
            }
        }
    }
}

/// Returns the unit vector at `fraction` of a revolution from `-z`, counter-clockwise from above.
fn radial_direction(fraction: f32) -> Vec3 {
    let (sin, cos) = (fraction.fract() * TAU).sin_cos();
    Vec3::new(-sin, 0.0, -cos)
}

pub(crate) fn tessellate(primitive: Primitive, segment_count: u32) -> ModelMesh {
    let mut builder = MeshBuilder { segment_count, ..MeshBuilder::default() };
    let size = |length: f64| length.abs() as f32;
    match primitive {
        Primitive::Rectangle { width, height } => {
            builder.add_face(Vec3::new(size(width), size(height), 0.0) / 2.0, Vec3::Z, Vec3::Y);
        }
        Primitive::Cuboid { size } => {
            let side_faces =
                [Vec3::X, Vec3::Z, Vec3::NEG_X, Vec3::NEG_Z].map(|normal| (normal, Vec3::Y));
            for (normal, up) in
                side_faces.into_iter().chain([(Vec3::Y, -Vec3::Z), (-Vec3::Y, Vec3::Z)])
            {
                builder.add_face(size.abs().as_vec3() / 2.0, normal, up);
            }
        }
        Primitive::Sphere { radius } => {
            builder.add_grid([segment_count, segment_count / 2], |u, v| {
                let normal = radial_direction(u) * (v * PI).sin() + Vec3::Y * (v * PI).cos();
                (normal * size(radius), normal, [u, v])
            })
        }
        Primitive::Cone { radius, height, parts } => {
            builder.add_frustum([0.0, size(radius)], size(height), parts)
        }
        Primitive::Cylinder { radius, height, parts } => {
            builder.add_frustum([size(radius); 2], size(height), parts)
        }
        Primitive::Mesh => {}
    }
    ModelMesh::new(Topology::Triangles, builder.vertices, builder.indices).unwrap_or_default()
}
