//! Conversion of geometry to parry collision shapes.

use std::ops::Deref;
use std::sync::{Mutex, PoisonError};

use draw_list::Topology;
use geo_math::glam::{DAffine3, DMat3, DQuat, DVec3, Vec3};
use geo_math::{Aabb, Ellipsoid, Ground, Point};
use parry3d_f64::math::{Pose, Rotation, Vector};
use parry3d_f64::query::intersection_test;
use parry3d_f64::shape::{Ball, Cone, Cuboid, Cylinder, Shape, SharedShape};

use crate::transform::{extract_rotation, transform_aabb};
use crate::tree::Index;
use crate::{Geometry, Primitive};

/// One shape of a body.
pub(super) struct Part {
    pub(super) node: Index,
    pub(super) geometry: Geometry,
    pub(super) bounds: Aabb,
    /// parry supports only rigid transforms, so scale and shear are baked into the cached shape.
    shape: Mutex<Option<Box<ScaledShape>>>,
}

type ScaledShape = (DMat3, Option<SharedShape>);

/// A parry shape. Primitives are stored inline, because constructing one is faster than a cache
/// lookup.
pub(super) enum CollisionShape {
    Ball(Ball),
    Cuboid(Cuboid),
    Cone(Cone),
    Cylinder(Cylinder),
    Shared(SharedShape),
}

impl Deref for CollisionShape {
    type Target = dyn Shape;

    fn deref(&self) -> &dyn Shape {
        match self {
            Self::Ball(shape) => shape,
            Self::Cuboid(shape) => shape,
            Self::Cone(shape) => shape,
            Self::Cylinder(shape) => shape,
            Self::Shared(shape) => &**shape,
        }
    }
}

impl Part {
    pub(super) fn new(node: Index, geometry: Geometry) -> Self {
        Self { node, bounds: geometry.bounds(), geometry, shape: Mutex::default() }
    }

    pub(super) fn has_cached_shape(&self) -> bool {
        self.shape.lock().is_ok_and(|cached| cached.is_some())
    }

    pub(super) fn world_bounds(&self, transform: &DAffine3) -> Aabb {
        transform_aabb(self.bounds, transform)
    }

    /// Returns the collision shape with the scale and shear of `transform`, or `None` if it is
    /// empty or not finite.
    pub(super) fn shape(&self, transform: &DAffine3) -> Option<CollisionShape> {
        let scale_shear = extract_rotation(transform.matrix3).transpose() * transform.matrix3;
        let half = Some(self.bounds.max.0 * scale_shear.diagonal().abs())
            .filter(|half| half.is_finite())?;
        if let Some(primitive) = to_parry_primitive(self.geometry.primitive(), half, scale_shear) {
            return Some(primitive);
        }
        let mut cached = self.shape.lock().unwrap_or_else(PoisonError::into_inner);
        let tolerance = 1e-9 * scale_shear.diagonal().length();
        cached.take_if(|entry| !entry.0.abs_diff_eq(scale_shear, tolerance));
        cached
            .get_or_insert_with(|| (scale_shear, build_shape(&self.geometry, scale_shear)).into())
            .1
            .clone()
            .map(CollisionShape::Shared)
    }

    pub(super) fn intersects(
        &self,
        transform: &DAffine3,
        other: &Self,
        other_transform: &DAffine3,
    ) -> bool {
        let is_near = self.world_bounds(transform).intersects(other.world_bounds(other_transform));
        let test = || {
            let (own_shape, other_shape) = (self.shape(transform)?, other.shape(other_transform)?);
            let [a, b] = [transform, other_transform]
                .map(|world| to_parry_pose(world, transform.translation));
            Some(intersection_test(&a, &*own_shape, &b, &*other_shape).ok()?.intersecting)
        };
        is_near && test().unwrap_or(false)
    }

    /// Estimates the height above the terrain from the support points in 17 directions: straight
    /// down, 8 horizontal and 8 diagonally down.
    pub(super) fn clearance(
        &self,
        transform: &DAffine3,
        ellipsoid: &Ellipsoid,
        ground: &dyn Ground,
    ) -> f64 {
        let frame = ellipsoid.local_frame(ellipsoid.to_geodetic(Point(transform.translation)));
        let directions =
            (0..18).map(|index| [index % 3 - 1, index / 3 % 3 - 1, -(index / 9)].map(f64::from));
        let clearances =
            directions.filter(|direction| *direction != [0.0; 3]).filter_map(|direction| {
                let direction =
                    transform.matrix3.transpose() * frame.to_world_vector(direction.into()).0;
                let position = ellipsoid
                    .to_geodetic(Point(transform.transform_point3(self.support_point(direction)?)));
                Some((position.height - ground.height_at(position.location)).0)
            });
        clearances.fold(f64::INFINITY, f64::min)
    }

    fn support_point(&self, direction: DVec3) -> Option<DVec3> {
        let (half, rim) = (self.geometry.bounds().max.0, direction.with_y(0.0).normalize_or_zero());
        let compare = |a: &DVec3, b: &DVec3| a.dot(direction).total_cmp(&b.dot(direction));
        match self.geometry.primitive() {
            Primitive::Rectangle { .. } | Primitive::Cuboid { .. } => {
                Some(half * direction.signum())
            }
            Primitive::Sphere { .. } => Some(half * direction.normalize_or_zero()),
            Primitive::Cylinder { .. } => Some(half * rim.with_y(direction.y.signum())),
            Primitive::Cone { .. } => {
                [half * DVec3::Y, half * rim.with_y(-1.0)].into_iter().max_by(compare)
            }
            Primitive::Mesh => {
                let vertices = self.geometry.to_mesh().vertices().iter();
                vertices.map(|vertex| Vec3::from(vertex.position).as_dvec3()).max_by(compare)
            }
        }
    }
}

pub(super) fn to_parry_vector(from: DVec3) -> Vector {
    from.to_array().into()
}

pub(super) fn extract_quaternion(transform: &DAffine3) -> DQuat {
    DQuat::from_mat3(&extract_rotation(transform.matrix3))
}

/// Returns the rigid part of `transform`, relative to a nearby `origin`.
pub(super) fn to_parry_pose(transform: &DAffine3, origin: DVec3) -> Pose {
    Pose::from_parts(
        to_parry_vector(transform.translation - origin),
        Rotation::from_array(extract_quaternion(transform).to_array()),
    )
}

/// Returns the parry primitive with the half extents `half`, or `None` if `scale_shear` changes the
/// type of `primitive`.
fn to_parry_primitive(
    primitive: Primitive,
    half: DVec3,
    scale_shear: DMat3,
) -> Option<CollisionShape> {
    let scale = scale_shear.diagonal().abs();
    let tolerance = 1e-9 * scale.length();
    let equals_x_scale = |size: f64| (scale.x - size).abs() <= tolerance;
    scale_shear.abs().abs_diff_eq(DMat3::from_diagonal(scale), tolerance).then_some(())?;
    Some(match primitive {
        Primitive::Rectangle { .. } | Primitive::Cuboid { .. } => {
            CollisionShape::Cuboid(Cuboid::new(to_parry_vector(half)))
        }
        _ if !equals_x_scale(scale.z) => return None,
        Primitive::Sphere { .. } if equals_x_scale(scale.y) => {
            CollisionShape::Ball(Ball::new(half.x))
        }
        Primitive::Cone { .. } => CollisionShape::Cone(Cone::new(half.y, half.x)),
        Primitive::Cylinder { .. } => CollisionShape::Cylinder(Cylinder::new(half.y, half.x)),
        _ => return None,
    })
}

fn build_shape(geometry: &Geometry, scale_shear: DMat3) -> Option<SharedShape> {
    let mesh = geometry.to_mesh();
    let points = mesh.vertices().iter().map(|vertex| Vec3::from(vertex.position).as_dvec3());
    let points: Vec<_> = points.map(|point| to_parry_vector(scale_shear * point)).collect();
    let has_volume = !matches!(geometry.primitive(), Primitive::Mesh | Primitive::Rectangle { .. });
    let hull = has_volume.then(|| SharedShape::convex_hull(&points)).flatten();
    let indices = Some(mesh.indices()).filter(|indices| !indices.is_empty())?;
    Some(match (hull, mesh.topology()) {
        (Some(hull), _) => hull,
        (_, Topology::Triangles) => {
            SharedShape::trimesh(points, indices.as_chunks().0.to_vec()).ok()?
        }
        (_, Topology::Lines) => SharedShape::polyline(points, Some(indices.as_chunks().0.to_vec())),
        (_, Topology::Points) => {
            let point_shape = |&index: &u32| {
                (Pose::from_translation(points[index as usize]), SharedShape::ball(0.0))
            };
            SharedShape::compound(indices.iter().map(point_shape).collect())
        }
    })
}
