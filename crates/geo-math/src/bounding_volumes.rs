use glam::DVec3;

use crate::{Point, Vector};

/// A half-line with an origin and a direction.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ray {
    /// The start of the ray.
    pub origin: Point,
    /// The direction. Distances along the ray are in units of this vector's length.
    pub direction: Vector,
}

impl Ray {
    /// Returns `origin + direction * distance`.
    #[inline]
    pub fn point_at(self, distance: f64) -> Point {
        self.origin + self.direction * distance
    }
}

/// An oriented plane: the points where `normal · point + offset` is 0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Plane {
    /// The unit normal, which points into the positive half-space.
    pub normal: Vector,
    /// The signed distance of the origin from the plane.
    pub offset: f64,
}

impl Plane {
    /// Creates the plane through `point` with the given `normal`, which is normalised.
    pub fn from_point_normal(point: Point, normal: Vector) -> Self {
        let normal = normal.normalize_or_zero();
        Self { normal, offset: -normal.0.dot(point.0) }
    }

    /// Returns the distance of `point` from the plane, positive on the side of the normal.
    #[inline]
    pub fn signed_distance(self, point: Point) -> f64 {
        self.normal.0.dot(point.0) + self.offset
    }

    /// Returns the distance along `ray` to the plane, from either side, or `None` on a miss.
    pub fn intersect_ray(self, ray: Ray) -> Option<f64> {
        let distance = -self.signed_distance(ray.origin) / self.normal.dot(ray.direction);
        (distance >= 0.0 && distance.is_finite()).then_some(distance)
    }
}

/// A bounding sphere, including its interior.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sphere {
    /// The centre.
    pub center: Point,
    /// The radius in metres.
    pub radius: f64,
}

impl Sphere {
    /// Returns `true` if `point` is inside the sphere or on its surface.
    pub fn contains(self, point: Point) -> bool {
        self.center.distance(point) <= self.radius
    }

    /// Returns `true` if the spheres overlap or touch.
    pub fn intersects(self, other: Self) -> bool {
        self.center.distance(other.center) <= self.radius + other.radius
    }

    /// Returns the distance at which `ray` enters the sphere: 0 if it starts inside, and `None` on
    /// a miss.
    pub fn intersect_ray(self, ray: Ray) -> Option<f64> {
        let length_squared = ray.direction.length_squared();
        let closest_approach = (self.center - ray.origin).dot(ray.direction) / length_squared;
        let half_chord = ((self.radius.powi(2)
            - (ray.point_at(closest_approach) - self.center).length_squared())
            / length_squared)
            .sqrt();
        (closest_approach + half_chord >= 0.0).then_some((closest_approach - half_chord).max(0.0))
    }
}

/// An axis-aligned bounding box, including its interior.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Aabb {
    /// The minimum coordinates.
    pub min: Point,
    /// The maximum coordinates.
    pub max: Point,
}

impl Default for Aabb {
    fn default() -> Self {
        Self::EMPTY
    }
}

impl Aabb {
    /// The box that contains no point; the identity of [`union`](Self::union).
    pub const EMPTY: Self = Self { min: Point(DVec3::INFINITY), max: Point(DVec3::NEG_INFINITY) };

    /// Returns the bounding box of `points`.
    pub fn from_points(points: impl IntoIterator<Item = Point>) -> Self {
        points
            .into_iter()
            .fold(Self::EMPTY, |bounds, point| bounds.union(Self { min: point, max: point }))
    }

    /// Returns `true` if the box contains no point.
    pub fn is_empty(self) -> bool {
        !self.min.cmple(self.max.0).all()
    }

    /// Returns the centre.
    pub fn center(self) -> Point {
        self.min.lerp(self.max, 0.5)
    }

    /// Returns the smallest box that contains `self` and `other`.
    pub fn union(self, other: Self) -> Self {
        Self { min: Point(self.min.0.min(other.min.0)), max: Point(self.max.0.max(other.max.0)) }
    }

    /// Returns `true` if `point` is inside the box or on its surface.
    pub fn contains(self, point: Point) -> bool {
        self.intersects(Self { min: point, max: point })
    }

    /// Returns `true` if the boxes overlap or touch.
    pub fn intersects(self, other: Self) -> bool {
        (self.min.cmple(other.max.0) & other.min.cmple(self.max.0)).all()
    }

    /// Returns `true` if the box overlaps or touches `sphere`.
    pub fn intersects_sphere(self, sphere: Sphere) -> bool {
        !self.is_empty() && sphere.contains(Point(sphere.center.0.clamp(self.min.0, self.max.0)))
    }

    /// Returns the distance at which `ray` enters the box: 0 if it starts inside, and `None` on a
    /// miss.
    pub fn intersect_ray(self, ray: Ray) -> Option<f64> {
        let (mut entry, mut exit) = (0.0f64, f64::INFINITY);
        for axis in 0..3 {
            let (low, high) =
                (self.min[axis] - ray.origin[axis], self.max[axis] - ray.origin[axis]);
            let step = ray.direction[axis];
            if step != 0.0 {
                let (near, far) = if step > 0.0 { (low, high) } else { (high, low) };
                (entry, exit) = (entry.max(near / step), exit.min(far / step));
            } else if low > 0.0 || high < 0.0 {
                return None;
            }
        }
        (entry <= exit).then_some(entry)
    }
}

/// A view frustum with no far plane.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Frustum {
    /// The left, right, top, bottom and near planes, with normals that point inward.
    pub planes: [Plane; 5],
}

impl Frustum {
    /// Returns `true` if `point` is inside the frustum or on its boundary.
    pub fn contains(&self, point: Point) -> bool {
        self.may_intersect_sphere(Sphere { center: point, radius: 0.0 })
    }

    /// Returns `false` only if `sphere` is entirely outside the frustum. The test is conservative:
    /// near an edge it may give a false positive.
    #[inline]
    pub fn may_intersect_sphere(&self, sphere: Sphere) -> bool {
        self.planes.iter().all(|plane| plane.signed_distance(sphere.center) >= -sphere.radius)
    }

    /// Returns `false` only if `aabb` is entirely outside the frustum. The test is conservative:
    /// near an edge it may give a false positive.
    #[inline]
    pub fn may_intersect_box(&self, aabb: Aabb) -> bool {
        self.planes.iter().all(|plane| {
            let support_point =
                DVec3::select(plane.normal.cmpge(DVec3::ZERO), aabb.max.0, aabb.min.0);
            plane.signed_distance(Point(support_point)) >= 0.0
        })
    }
}
