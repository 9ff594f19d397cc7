//! Batch coordinate transforms, dispatched at run time to the widest SIMD instruction set.

use fearless_simd::{Level, dispatch, prelude::*};
use glam::{DAffine3, DVec2};

use crate::{
    Ellipsoid, LocalFrame, Location, Meters, Point, Position,
    simd::{atan2_degrees, sin_cos_degrees},
};

/// A transform of three coordinates, applied to one SIMD vector of items at a time.
trait Kernel {
    type Input: Copy;
    type Output;

    fn read(input: Self::Input) -> [f64; 3];
    fn write(output: [f64; 3]) -> Self::Output;
    fn apply<S: Simd>(&self, simd: S, input: [S::f64s; 3]) -> [S::f64s; 3];
}

/// The number of items that are transposed into columns at once. A multiple of every SIMD width.
const BLOCK_SIZE: usize = 64;

#[inline(always)]
fn run_kernel_simd<S: Simd, K: Kernel>(
    simd: S,
    kernel: &K,
    inputs: &[K::Input],
    outputs: &mut [K::Output],
) {
    let [mut xs, mut ys, mut zs] = [[1.0; BLOCK_SIZE]; 3];
    for (inputs, outputs) in inputs.chunks(BLOCK_SIZE).zip(outputs.chunks_mut(BLOCK_SIZE)) {
        for (((&input, x), y), z) in inputs.iter().zip(&mut xs).zip(&mut ys).zip(&mut zs) {
            [*x, *y, *z] = K::read(input);
        }
        let lanes = S::f64s::LEN;
        let columns = xs
            .chunks_exact_mut(lanes)
            .zip(ys.chunks_exact_mut(lanes))
            .zip(zs.chunks_exact_mut(lanes));
        for ((x, y), z) in columns.take(inputs.len().div_ceil(lanes)) {
            let input = [
                S::f64s::from_slice(simd, x),
                S::f64s::from_slice(simd, y),
                S::f64s::from_slice(simd, z),
            ];
            let output = kernel.apply(simd, input);
            output[0].store_slice(x);
            output[1].store_slice(y);
            output[2].store_slice(z);
        }
        for (((output, &x), &y), &z) in outputs.iter_mut().zip(&xs).zip(&ys).zip(&zs) {
            *output = K::write([x, y, z]);
        }
    }
}

fn run_kernel<K: Kernel>(kernel: &K, inputs: &[K::Input], outputs: &mut [K::Output]) {
    assert_eq!(inputs.len(), outputs.len(), "input and output slices must have equal lengths");
    dispatch!(Level::new(), simd => run_kernel_simd(simd, kernel, inputs, outputs));
}

struct ToCartesian(Ellipsoid);

impl Kernel for ToCartesian {
    type Input = Position;
    type Output = Point;

    #[inline(always)]
    fn read(Position { location, height }: Position) -> [f64; 3] {
        location.degrees().extend(height.0).to_array()
    }

    #[inline(always)]
    fn write(point: [f64; 3]) -> Point {
        Point(point.into())
    }

    #[inline(always)]
    fn apply<S: Simd>(&self, simd: S, [lon, lat, height]: [S::f64s; 3]) -> [S::f64s; 3] {
        let ((sin_lon, cos_lon), (sin_lat, cos_lat)) =
            (sin_cos_degrees(simd, lon), sin_cos_degrees(simd, lat));
        let (radius, e2) =
            (S::f64s::splat(simd, self.0.equatorial_radius().0), self.0.eccentricity_squared());
        let prime_vertical_radius = radius / (sin_lat * -e2).mul_add(sin_lat, 1.0).sqrt();
        let axis_distance = (prime_vertical_radius + height) * cos_lat;
        [
            axis_distance * cos_lon,
            axis_distance * sin_lon,
            prime_vertical_radius.mul_add(1.0 - e2, height) * sin_lat,
        ]
    }
}

struct ToGeodetic(Ellipsoid);

/// Normalises `(x, y)`. Returns the `x` axis for a zero vector.
#[inline(always)]
fn normalize<S: Simd>(x: S::f64s, y: S::f64s) -> (S::f64s, S::f64s) {
    let x = x.max(1e-100);
    let scale = x.mul_add(x, y * y).sqrt().recip();
    (x * scale, y * scale)
}

impl Kernel for ToGeodetic {
    type Input = Point;
    type Output = Position;

    #[inline(always)]
    fn read(point: Point) -> [f64; 3] {
        point.to_array()
    }

    #[inline(always)]
    fn write([lon, lat, height]: [f64; 3]) -> Position {
        Location::clamped_branchless(DVec2::new(lon, lat)).at(Meters(height))
    }

    #[inline(always)]
    fn apply<S: Simd>(&self, simd: S, [x, y, z]: [S::f64s; 3]) -> [S::f64s; 3] {
        let (a, b, e2) =
            (self.0.equatorial_radius().0, self.0.polar_radius().0, self.0.eccentricity_squared());
        let axis_distance = x.mul_add(x, y * y).sqrt();
        // Bowring's iteration on the reduced latitude, until every lane has converged.
        let mut reduced = normalize::<S>(axis_distance * b, z * a);
        let mut normal = reduced;
        for _ in 0..16 {
            let (cos, sin) = reduced;
            normal = (
                (cos * cos * cos).mul_add(-e2 * a, axis_distance),
                (sin * sin * sin).mul_add(e2 * a * a / b, z),
            );
            reduced = normalize::<S>(normal.0 * a, normal.1 * b);
            if ((reduced.0 - cos).abs() + (reduced.1 - sin).abs()).reduce_max() < 1e-9 {
                break;
            }
        }
        let (cos, sin) = normalize::<S>(normal.0, normal.1);
        let height = axis_distance.mul_add(cos, z * sin) - (sin * -e2).mul_add(sin, 1.0).sqrt() * a;
        [atan2_degrees(simd, y, x), atan2_degrees(simd, sin, cos), height]
    }
}

impl Kernel for DAffine3 {
    type Input = Point;
    type Output = Point;

    #[inline(always)]
    fn read(point: Point) -> [f64; 3] {
        point.to_array()
    }

    #[inline(always)]
    fn write(point: [f64; 3]) -> Point {
        Point(point.into())
    }

    #[inline(always)]
    fn apply<S: Simd>(&self, _: S, [x, y, z]: [S::f64s; 3]) -> [S::f64s; 3] {
        let [a, b, c, offset] = [self.x_axis, self.y_axis, self.z_axis, self.translation];
        [
            x.mul_add(a.x, y.mul_add(b.x, z.mul_add(c.x, offset.x))),
            x.mul_add(a.y, y.mul_add(b.y, z.mul_add(c.y, offset.y))),
            x.mul_add(a.z, y.mul_add(b.z, z.mul_add(c.z, offset.z))),
        ]
    }
}

impl Ellipsoid {
    /// Applies [`to_cartesian`](Self::to_cartesian) to each of `positions`, writing to `points`.
    ///
    /// # Panics
    ///
    /// If the lengths of the two slices differ.
    pub fn to_cartesian_batch(&self, positions: &[Position], points: &mut [Point]) {
        run_kernel(&ToCartesian(*self), positions, points);
    }

    /// Applies [`to_geodetic`](Self::to_geodetic) to each of `points`, writing to `positions`.
    ///
    /// # Panics
    ///
    /// If the lengths of the two slices differ.
    pub fn to_geodetic_batch(&self, points: &[Point], positions: &mut [Position]) {
        run_kernel(&ToGeodetic(*self), points, positions);
    }
}

impl LocalFrame {
    /// Applies [`to_local`](Self::to_local) to each point of `world`, writing to `local`.
    ///
    /// # Panics
    ///
    /// If the lengths of the two slices differ.
    pub fn to_local_batch(&self, world: &[Point], local: &mut [Point]) {
        Point::transform_batch(&self.to_affine().inverse(), world, local);
    }

    /// Applies [`to_world`](Self::to_world) to each point of `local`, writing to `world`.
    ///
    /// # Panics
    ///
    /// If the lengths of the two slices differ.
    pub fn to_world_batch(&self, local: &[Point], world: &mut [Point]) {
        Point::transform_batch(&self.to_affine(), local, world);
    }
}

impl Point {
    /// Applies `transform` to each of `points`, writing to `transformed`.
    ///
    /// # Panics
    ///
    /// If the lengths of the two slices differ.
    pub fn transform_batch(transform: &DAffine3, points: &[Self], transformed: &mut [Self]) {
        run_kernel(transform, points, transformed);
    }
}
