//! Hit tests of mesh instances.

use std::ops::Range;

use draw_list::{Material, ModelMesh, Topology};
use geo_math::glam::{DAffine3, DMat3, DVec2, DVec3, DVec4};
use geo_math::{Rect, Vector, View};
use smallvec::SmallVec;

use crate::context::Viewing;

/// The hit shape of a mesh instance: an index range of a mesh, with its transform and material.
#[derive(Clone, Debug)]
pub struct Solid<'a> {
    /// The mesh of triangles, lines or points.
    pub mesh: &'a ModelMesh,
    /// The range of the mesh's index buffer to test.
    pub indices: Range<usize>,
    /// The transform from mesh space to world space.
    pub transform: DAffine3,
    /// The material, which determines back-face culling and the width of lines and points.
    pub material: &'a Material,
}

/// The frustum of a pixel rectangle, as planes in camera space (metres right, down and forward).
struct PickFrustum([DVec4; 5]);

impl PickFrustum {
    fn new(view: &View, rect: Rect) -> Self {
        let [min, max] = [rect.min, rect.max].map(|pixel| {
            let direction = view.to_camera(view.ray(pixel).direction);
            direction.truncate() / direction.z
        });
        Self([
            DVec4::new(0.0, 0.0, 1.0, -View::NEAR),
            DVec4::new(1.0, 0.0, -min.x, 0.0),
            DVec4::new(-1.0, 0.0, max.x, 0.0),
            DVec4::new(0.0, 1.0, -min.y, 0.0),
            DVec4::new(0.0, -1.0, max.y, 0.0),
        ])
    }

    #[inline]
    fn excludes(&self, points: &[DVec3]) -> bool {
        self.0.iter().any(|plane| points.iter().all(|point| plane.dot(point.extend(1.0)) < 0.0))
    }

    fn clip(&self, vertices: [DVec3; 3]) -> SmallVec<DVec3, 8> {
        self.0.iter().fold(SmallVec::inline(vertices), |polygon, plane| {
            let mut clipped = SmallVec::new();
            for (&from, &to) in polygon.iter().zip(polygon.iter().cycle().skip(1)) {
                let [from_distance, to_distance] = [from, to].map(|end| plane.dot(end.extend(1.0)));
                clipped.extend((from_distance >= 0.0).then_some(from));
                if (from_distance >= 0.0) != (to_distance >= 0.0) {
                    clipped.push(from.lerp(to, from_distance / (from_distance - to_distance)));
                }
            }
            clipped
        })
    }
}

impl<'a> Solid<'a> {
    /// Creates the hit shape of all of `mesh`, with the mesh-to-world `transform`.
    pub fn new(mesh: &'a ModelMesh, transform: DAffine3, material: &'a Material) -> Self {
        Self { mesh, indices: 0..mesh.indices().len(), transform, material }
    }

    /// Returns the distance from the eye to the nearest point of the mesh within the pixel
    /// rectangle `rect`, ignoring points that the terrain occludes. Returns `None` if there is no
    /// such point.
    pub fn distance_in(&self, context: Viewing<'_>, rect: Rect) -> Option<f64> {
        // An empty rectangle would clip away every triangle.
        let (view, rect) = (context.view, rect.expanded(DVec2::splat(1e-3)));
        let (frustum, mut nearest) = (PickFrustum::new(view, rect), f64::INFINITY);
        let is_unoccluded = |camera_point: DVec3| {
            let offset = view.right() * camera_point.x - view.up() * camera_point.y
                + view.forward() * camera_point.z;
            let pixel = view.project(view.eye() + offset).unwrap_or(rect.center());
            let ground =
                context.position_at_pixel(pixel).map(|hit| context.distance_to(hit, pixel));
            ground.is_none_or(|ground| camera_point.length() <= ground * (1.0 + 1e-6))
        };
        self.for_each_triangle(view, rect, |vertices| {
            let polygon = frustum.clip(vertices);
            let centroid = polygon.iter().sum::<DVec3>() / polygon.len() as f64;
            for &camera_point in polygon.iter().chain([&centroid]) {
                if camera_point.length() < nearest && is_unoccluded(camera_point) {
                    nearest = camera_point.length();
                }
            }
        });
        nearest.is_finite().then_some(nearest)
    }

    /// Calls `visit` with each triangle that may be visible in the pixel rectangle `rect`, in
    /// camera space (metres right, down and forward). Lines and points are expanded to their
    /// rendered width.
    pub fn for_each_triangle(&self, view: &View, rect: Rect, mut visit: impl FnMut([DVec3; 3])) {
        let rotation = DMat3::from_cols_array_2d(
            &DVec3::AXES.map(|axis| view.to_camera(Vector(axis)).to_array()),
        );
        let offset =
            DAffine3 { translation: self.transform.translation - view.eye().0, ..self.transform };
        let (to_camera, topology) = (DAffine3::from_mat3(rotation) * offset, self.mesh.topology());
        let half_width = match topology {
            Topology::Triangles => 0.0,
            _ => f64::from(self.material.width) * view.pixel_ratio() / 2.0,
        };
        let (frustum, bounds) =
            (PickFrustum::new(view, rect.expanded(DVec2::splat(half_width))), self.mesh.bounds());
        let corners: [_; 8] = std::array::from_fn(|corner| {
            let coordinate = |axis: usize| [bounds.min, bounds.max][corner >> axis & 1][axis];
            to_camera.transform_point3(DVec3::new(coordinate(0), coordinate(1), coordinate(2)))
        });
        if frustum.excludes(&corners) {
            return;
        }
        let indices = self.mesh.indices().get(self.indices.clone()).unwrap_or_default();
        let transform_vertex = |index: u32| {
            let position = self.mesh.vertices()[index as usize].position;
            to_camera.transform_point3(position.map(f64::from).into())
        };
        let handedness = to_camera.matrix3.determinant();
        for primitive in indices.chunks_exact(topology.vertices_per_primitive()) {
            let [a, b, c] = [0, primitive.len() / 2, primitive.len() - 1]
                .map(|vertex| transform_vertex(primitive[vertex]));
            if frustum.excludes(&[a, b, c]) {
                continue;
            }
            if topology != Topology::Triangles {
                expand_to_quad([a, c], half_width / view.focal_length())
                    .into_iter()
                    .for_each(&mut visit);
            } else if self.material.is_two_sided || (b - a).cross(c - a).dot(a) * handedness < 0.0 {
                visit([a, b, c]);
            }
        }
    }
}

/// Expands a line or a point to a camera-facing quad whose half-width is `slope` times its depth.
fn expand_to_quad([from, to]: [DVec3; 2], slope: f64) -> [[DVec3; 3]; 2] {
    let direction = (to.truncate() * from.z - from.truncate() * to.z).normalize_or(DVec2::X);
    let cap = f64::from(from == to);
    // The same depth bias as in rendering, so that a coplanar face does not occlude the quad.
    let corner = |end: DVec3, forward_sign: f64, side_sign: f64| {
        (end + ((direction * forward_sign * cap + direction.perp() * side_sign) * slope * end.z)
            .extend(0.0))
            * 0.999
    };
    let [a, b, c, d] = [
        corner(from, -1.0, -1.0),
        corner(from, -1.0, 1.0),
        corner(to, 1.0, 1.0),
        corner(to, 1.0, -1.0),
    ];
    [[a, b, c], [a, c, d]]
}
