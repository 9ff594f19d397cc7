//! Time-of-impact prediction.

use geo_math::glam::{DAffine3, DVec3};
use geo_math::{Aabb, Ground, Point};
use parry3d_f64::query::{
    NonlinearRigidMotion, ShapeCastOptions, cast_shapes, cast_shapes_nonlinear,
};

use super::shape::{Part, extract_quaternion, to_parry_pose, to_parry_vector};
use super::{BroadPhase, Collision, Obstacle};
use crate::transform::max_distance_from;
use crate::tree::Index;
use crate::{Motion, Scene};

/// A curved path is split into linear segments of at most this rotation and `SEGMENT_METERS` of
/// great-circle distance.
const SEGMENT_RADIANS: f64 = 0.05;
const SEGMENT_METERS: f64 = 2000.0;
const MAX_SEGMENTS: f64 = 4096.0;

/// The terrain sampling interval along a path. A larger body is sampled at intervals of its own
/// size.
const GROUND_STEP_METERS: f64 = 10.0;

impl Scene {
    /// Returns the first contact of each body with each obstacle within the next `seconds`,
    /// earliest first. Motions are extrapolated, and animations are held at their current values.
    /// Existing contacts have the current time.
    pub fn predict_collisions(&mut self, seconds: f64, ground: &dyn Ground) -> Vec<Collision> {
        if seconds >= 0.0 && seconds.is_finite() {
            self.find_impacts(seconds, false, ground)
        } else {
            Vec::new()
        }
    }

    pub(super) fn find_impacts(
        &mut self,
        seconds: f64,
        only_fast: bool,
        ground: &dyn Ground,
    ) -> Vec<Collision> {
        self.gather_parts();
        let interval = TimeInterval { scene: self, seconds, ground };
        let (bodies, parts) = (&self.collisions.bodies, |body| self.collisions.parts_of(body));
        let boxes = bodies.iter().map(|body| {
            let swept = parts(body).iter().map(|part| interval.swept_bounds(part));
            (swept.fold(Aabb::EMPTY, Aabb::union), body.flags)
        });
        let mut impacts = Vec::new();
        let mut record_impact = |body, obstacle, fraction: Option<f64>| {
            impacts.extend(fraction.map(|fraction| Collision {
                body,
                obstacle,
                time: self.time() + fraction * seconds,
            }));
        };
        for pair in BroadPhase::default().find_overlaps(boxes) {
            let [first, second] = pair.map(|index| &bodies[index as usize]);
            if !only_fast || first.is_fast || second.is_fast {
                let part_pairs =
                    parts(first).iter().flat_map(|a| parts(second).iter().map(move |b| [a, b]));
                let earliest =
                    part_pairs.filter_map(|parts| interval.find_impact(parts)).reduce(f64::min);
                record_impact(first.id, Obstacle::Node(second.id), earliest);
            }
        }
        for body in bodies.iter().filter(|body| body.hits_ground && (!only_fast || body.is_fast)) {
            let earliest = parts(body)
                .iter()
                .filter_map(|part| interval.find_ground_impact(part))
                .reduce(f64::min);
            record_impact(body.id, Obstacle::Ground, earliest);
        }
        impacts.sort_by(|a, b| {
            a.time.total_cmp(&b.time).then((a.body, a.obstacle).cmp(&(b.body, b.obstacle)))
        });
        impacts
    }
}

/// A time interval that starts at the current time. Times within it are fractions from 0 to 1.
struct TimeInterval<'a> {
    scene: &'a Scene,
    seconds: f64,
    ground: &'a dyn Ground,
}

impl TimeInterval<'_> {
    fn transform_at(&self, part: &Part, fraction: f64) -> DAffine3 {
        self.scene.compute_world_at(
            part.node,
            self.scene.time() + fraction * self.seconds,
            self.ground,
        )
    }

    fn segment_count(&self, node: Index) -> usize {
        let (scene, mut pending, mut rate) = (self.scene, vec![node], 0.0);
        let mut visited = Vec::new();
        while let Some(start) = pending.pop() {
            for index in scene.tree.ancestors(start) {
                rate += match scene.node(index).motion {
                    Some(Motion::Inertial { angular, .. }) => angular.length() / SEGMENT_RADIANS,
                    Some(Motion::Cruise { speed, .. }) => speed.abs() / SEGMENT_METERS,
                    None => 0.0,
                };
                if let Some(target) = scene.target(index).filter(|target| !visited.contains(target))
                {
                    visited.push(target);
                    pending.push(target);
                }
            }
        }
        (rate * self.seconds).ceil().clamp(1.0, MAX_SEGMENTS).max(1.0) as usize
    }

    fn swept_bounds(&self, part: &Part) -> Aabb {
        let segment_count = self.segment_count(part.node);
        let transforms = (0..=segment_count)
            .map(|segment| self.transform_at(part, segment as f64 / segment_count as f64));
        let boxes = transforms.map(|transform| padded_bounds(part, &transform));
        boxes.fold(Aabb::EMPTY, Aabb::union)
    }

    fn find_impact(&self, parts: [&Part; 2]) -> Option<f64> {
        let segment_count =
            self.segment_count(parts[0].node).max(self.segment_count(parts[1].node));
        let mut from = parts.map(|part| self.transform_at(part, 0.0));
        if parts[0].intersects(&from[0], parts[1], &from[1]) {
            return Some(0.0);
        }
        (0..segment_count).find_map(|segment| {
            let to = parts
                .map(|part| self.transform_at(part, (segment + 1) as f64 / segment_count as f64));
            let fraction = find_impact_in_segment(parts, std::mem::replace(&mut from, to), to)?;
            Some((segment as f64 + fraction) / segment_count as f64)
        })
    }

    fn find_ground_impact(&self, part: &Part) -> Option<f64> {
        let clearance = |fraction| {
            part.clearance(&self.transform_at(part, fraction), &self.scene.ellipsoid, self.ground)
        };
        let diagonal = |aabb: Aabb| aabb.min.distance(aabb.max);
        let (size, path) = (
            diagonal(padded_bounds(part, &self.transform_at(part, 0.0))),
            diagonal(self.swept_bounds(part)),
        );
        let steps = (path / size.max(GROUND_STEP_METERS)).ceil().min(16.0 * MAX_SEGMENTS) as usize;
        let steps = steps.max(self.segment_count(part.node));
        let first = (0..=steps).find(|&step| clearance(step as f64 / steps as f64) <= 0.0)?;
        let [mut above, mut below] =
            [first.saturating_sub(1), first].map(|step| step as f64 / steps as f64);
        for _ in 0..32 {
            let midpoint = above.midpoint(below);
            if clearance(midpoint) <= 0.0 { below = midpoint } else { above = midpoint }
        }
        Some(below)
    }
}

/// Returns the bounds of `part`, padded for its rotation during one segment.
fn padded_bounds(part: &Part, transform: &DAffine3) -> Aabb {
    let aabb = part.world_bounds(transform);
    let padding = max_distance_from(aabb, transform.translation) * SEGMENT_RADIANS;
    if aabb.is_empty() {
        aabb
    } else {
        Aabb { min: Point(aabb.min.0 - padding), max: Point(aabb.max.0 + padding) }
    }
}

fn find_impact_in_segment(
    parts: [&Part; 2],
    from: [DAffine3; 2],
    to: [DAffine3; 2],
) -> Option<f64> {
    let [first, second] = [0, 1].map(|index| {
        padded_bounds(parts[index], &from[index]).union(padded_bounds(parts[index], &to[index]))
    });
    if !first.intersects(second) {
        return None;
    }
    let (first, second) = (parts[0].shape(&from[0])?, parts[1].shape(&from[1])?);
    // Velocities are relative to the first body, which cancels a common velocity such as an
    // orbit's.
    let displacement = |index: usize| to[index].translation - from[index].translation;
    let [a, b] = [0, 1].map(|index| {
        let rotation = extract_quaternion(&to[index]) * extract_quaternion(&from[index]).inverse();
        let rotation = if rotation.w < 0.0 { -rotation } else { rotation }.to_scaled_axis();
        let start = to_parry_pose(&from[index], from[0].translation);
        NonlinearRigidMotion::new(
            start,
            to_parry_vector(DVec3::ZERO),
            to_parry_vector(displacement(index) - displacement(0)),
            to_parry_vector(rotation),
        )
    });
    let hit = if a.angvel.length() + b.angvel.length() < 1e-9 {
        let options = ShapeCastOptions::with_max_time_of_impact(1.0);
        cast_shapes(&a.start, a.linvel, &*first, &b.start, b.linvel, &*second, options)
    } else {
        cast_shapes_nonlinear(&a, &*first, &b, &*second, 0.0, 1.0, true)
    };
    Some(hit.ok()??.time_of_impact)
}
