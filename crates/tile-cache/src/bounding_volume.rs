use std::f64::consts::{PI, TAU};

use geo_math::glam::{DVec2, DVec3, Vec2, Vec3};
use geo_math::{
    Aabb, Angle, Frustum, LocalFrame, Location, Meters, Point, Ray, Rect, Sphere, SurfacePoint,
    Vector, World,
};

/// Samples lie on alternate points, in a chequerboard pattern, of a grid with this many points per
/// side.
const SAMPLE_GRID_SIZE: usize = 5;
const SAMPLE_COUNT: usize = (SAMPLE_GRID_SIZE * SAMPLE_GRID_SIZE).div_ceil(2);

/// The bounding volume of a tile's terrain, with samples of its surface. It is independent of the
/// view, so it can be cached.
#[derive(Clone, Debug)]
pub struct TileBoundingVolume {
    frame: LocalFrame,
    local: Aabb,
    bounding_sphere: Sphere,
    heights: [Meters; 2],
    chord_error: [f64; 2],
    /// The tile's bounds in radians, with the ellipsoid scaled to a sphere.
    spherical_rect: Rect,
    samples: [Sample; SAMPLE_COUNT],
}

/// A [`SurfacePoint`] in single precision, since reading samples is much of the cost of tile
/// selection.
#[derive(Clone, Copy, Debug)]
struct Sample {
    /// The position relative to the origin of the volume's local frame.
    offset: Vec3,
    east: Vec3,
    north: Vec3,
    size: Vec2,
}

impl TileBoundingVolume {
    /// Computes the volume of the tile with bounds `rect`, whose terrain lies within `heights` and
    /// is sampled by `surface`. Returns `None` if `rect` is outside the domain of `world`.
    pub fn new(
        rect: Rect,
        world: &World,
        heights: [Meters; 2],
        surface: impl Fn(Location) -> SurfacePoint,
    ) -> Option<Self> {
        let (clipped, ellipsoid) = (world.domain().clip(rect)?, world.ellipsoid());
        let get_grid_location = |index: usize, side: usize| {
            let degrees = clipped
                .lerp(DVec2::new((index % side) as f64, (index / side) as f64) / (side - 1) as f64);
            Location::clamped(degrees.x, degrees.y)
        };
        let outline: [Point; 9] = std::array::from_fn(|index| {
            world.to_cartesian(get_grid_location(index, 3).at(Meters(0.0)))
        });
        let frame = match world {
            World::Globe(_) => ellipsoid.local_frame(get_grid_location(4, 3).at(Meters(0.0))),
            World::Flat(_) => {
                let [east, north, up] = DVec3::AXES.map(Vector);
                LocalFrame { origin: outline[4], east, north, up }
            }
        };
        let mut chord_error = [0.0f64; 2];
        for [from, midpoint, to] in
            [[0, 1, 2], [6, 7, 8], [0, 3, 6], [2, 5, 8], [0, 4, 8], [2, 4, 6]]
        {
            let deviation = frame.to_local(outline[midpoint])
                - frame.to_local(outline[from].lerp(outline[to], 0.5));
            chord_error = [
                chord_error[0].max(deviation.truncate().length()),
                chord_error[1].max(deviation.z.abs()),
            ];
        }
        // On a globe, all extrema lie at the centre or an end of each axis. A map projection may
        // have extrema in between.
        let corners = (0..9).flat_map(|index| {
            heights.map(|height| world.to_cartesian(get_grid_location(index, 3).at(height)))
        });
        let Aabb { min, max } = Aabb::from_points(corners.map(|point| frame.to_local(point)));
        let padding = if world.is_flat() {
            Vector::new(chord_error[0], chord_error[0], 0.0)
        } else {
            Vector::ZERO
        };
        let to_reduced_radians = |degrees: DVec2| {
            DVec2::new(
                degrees.x.to_radians(),
                (degrees.y.to_radians().tan() * (1.0 - ellipsoid.flattening())).atan(),
            )
        };
        let spherical_rect =
            Rect { min: to_reduced_radians(rect.min), max: to_reduced_radians(rect.max) };
        let samples = std::array::from_fn(|index| {
            let location = get_grid_location(2 * index, SAMPLE_GRID_SIZE);
            let limit = if world.period().is_some() { World::MAX_TANGENT_LATITUDE } else { 90.0 };
            let lat = Angle::from_degrees(location.lat().degrees().clamp(-limit, limit));
            let SurfacePoint { point, east, north } = surface(location);
            Sample {
                offset: (point - frame.origin).as_vec3(),
                east: east.as_vec3(),
                north: north.as_vec3(),
                size: (ellipsoid.meters_per_degree(lat) * rect.size()).as_vec2(),
            }
        });
        let local = Aabb { min: min - padding, max: max + padding };
        let bounding_sphere = Sphere {
            center: frame.to_world(local.center()),
            radius: local.min.distance(local.max) / 2.0,
        };
        Some(Self { frame, local, bounding_sphere, heights, chord_error, spherical_rect, samples })
    }

    /// Iterates over the surface samples, each with the tile's width and height in metres at its
    /// latitude.
    #[inline]
    pub(crate) fn samples(&self) -> impl Iterator<Item = (SurfacePoint, DVec2)> {
        self.samples.iter().map(|sample| {
            let to_f64 = |vector: Vec3| Vector(vector.as_dvec3());
            let point = self.frame.origin + to_f64(sample.offset);
            let surface =
                SurfacePoint { point, east: to_f64(sample.east), north: to_f64(sample.north) };
            (surface, sample.size.as_dvec2())
        })
    }

    /// Returns the lower and upper bounds of the terrain height.
    pub fn heights(&self) -> [Meters; 2] {
        self.heights
    }

    /// Returns the horizontal and vertical deviation of the surface at height 0 from a single
    /// planar quad across the tile.
    pub fn chord_error(&self) -> [f64; 2] {
        self.chord_error
    }

    /// Returns the angle from `location`, a longitude and latitude on the scaled sphere, to the
    /// nearest point of the tile. All values are in radians.
    pub(crate) fn angle_from(&self, location: DVec2) -> f64 {
        let Rect { min, max } = self.spherical_rect;
        let longitude_gap =
            (((location.x - self.spherical_rect.center().x + PI).rem_euclid(TAU) - PI).abs()
                - (max.x - min.x) / 2.0)
                .max(0.0);
        let (sin, cos) = location.y.sin_cos();
        // The components in and perpendicular to the plane of the tile's nearer meridian.
        let (in_plane, out_of_plane) =
            (DVec2::new(cos * longitude_gap.cos(), sin), cos * longitude_gap.sin());
        let get_squared_chord = |lat: f64| DVec2::from_angle(lat).distance_squared(in_plane);
        let nearest =
            get_squared_chord(in_plane.to_angle().clamp(min.y, max.y)).min(if in_plane.x < 0.0 {
                get_squared_chord(min.y).min(get_squared_chord(max.y))
            } else {
                4.0
            });
        2.0 * ((nearest + out_of_plane * out_of_plane).sqrt() / 2.0).min(1.0).asin()
    }

    /// Returns the shorter horizontal side of the bounding box, in world units.
    pub(crate) fn min_side_length(&self) -> f64 {
        (self.local.max - self.local.min).truncate().min_element()
    }

    /// Returns the up direction at the tile's centre.
    pub fn up(&self) -> Vector {
        self.frame.up
    }

    /// Returns the height of `point` above the tangent plane at the tile's centre at height 0. On a
    /// globe, this value never exceeds the point's geodetic height.
    pub fn height_above_tangent_plane(&self, point: Point) -> f64 {
        (point - self.frame.origin).dot(self.frame.up)
    }

    /// Returns a lower bound of the distance from `point` to the tile's terrain.
    pub fn distance_from(&self, point: Point) -> f64 {
        let local = self.frame.to_local(point).0;
        local.distance(local.clamp(self.local.min.0, self.local.max.0))
    }

    /// Returns `false` only if the tile's terrain is entirely outside `frustum`.
    pub fn may_intersect(&self, frustum: &Frustum) -> bool {
        let (center, half_extent) =
            (self.bounding_sphere.center, (self.local.max - self.local.min).0 / 2.0);
        frustum.planes.iter().all(|plane| {
            plane.signed_distance(center)
                + self.to_local_direction(plane.normal).abs().dot(half_extent)
                >= 0.0
        })
    }

    /// Returns the distances at which `ray` enters and exits the volume, or `None` if it misses.
    #[inline]
    pub fn intersect_ray(&self, ray: Ray) -> Option<(f64, f64)> {
        let Sphere { center, radius } = self.bounding_sphere;
        if (center - ray.origin).cross(ray.direction).length_squared()
            > radius * radius * ray.direction.length_squared()
        {
            return None;
        }
        let local = Ray {
            origin: self.frame.to_local(ray.origin),
            direction: Vector(self.to_local_direction(ray.direction)),
        };
        let enter = self.local.intersect_ray(local)?;
        let far_distance = enter + self.local.min.distance(self.local.max) / ray.direction.length();
        let reverse_hit = self.local.intersect_ray(Ray {
            origin: local.point_at(far_distance),
            direction: -local.direction,
        });
        Some((enter, far_distance - reverse_hit.unwrap_or(0.0)))
    }

    fn to_local_direction(&self, vector: Vector) -> DVec3 {
        DVec3::new(
            vector.dot(self.frame.east),
            vector.dot(self.frame.north),
            vector.dot(self.frame.up),
        )
    }
}
