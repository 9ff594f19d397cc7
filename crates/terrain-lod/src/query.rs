//! Height, ray and line-of-sight queries on the rendered terrain.

use geo_math::glam::{DVec2, DVec3};
use geo_math::{Ground, Location, Meters, Position, Ray};
use smallvec::SmallVec;

use crate::patch::Patch;
use crate::terrain::Terrain;

impl Ground for Terrain {
    /// Returns the exaggerated height at `location` from the finest loaded tile.
    fn height_at(&self, location: Location) -> Meters {
        self.quadtree.sample_height(location)
    }

    /// Intersects `ray` with the patches of the last update. Terrain that was not visible then is
    /// not tested.
    fn hit(&self, ray: Ray) -> Option<Position> {
        if self.world().is_flat() {
            return self.world().intersect_ray(ray);
        }
        self.world().to_geodetic(ray.point_at(self.find_hit_distance(ray)?))
    }
}

impl Terrain {
    /// Returns a revision that changes whenever the heights of [`height_at`](Ground::height_at) may
    /// have changed. It is unique among terrains that have heights.
    pub fn heights_revision(&self) -> u64 {
        2 * self.quadtree.last_revision + self.quadtree.size as u64
    }

    /// Returns `true` if no patch of the last update lies between `from` and `to`.
    pub fn has_line_of_sight(&self, from: Position, to: Position) -> bool {
        let (origin, target) = (self.world().to_cartesian(from), self.world().to_cartesian(to));
        let length = origin.distance(target);
        let ray = Ray { origin, direction: (target - origin).normalize_or_zero() };
        self.world().is_flat()
            || self.find_hit_distance_within(ray, length * (1.0 - 1e-6)).is_none()
    }

    /// Returns the distance along `ray` at which it first enters the terrain of a globe.
    pub fn find_hit_distance(&self, ray: Ray) -> Option<f64> {
        self.find_hit_distance_within(ray, f64::INFINITY)
    }

    /// Returns the distance along `ray` at which it first enters the terrain of a globe, if that is
    /// less than `max_distance`. A finite limit makes the query faster.
    pub fn find_hit_distance_within(&self, ray: Ray, max_distance: f64) -> Option<f64> {
        let candidates = self
            .patches()
            .iter()
            .filter_map(|patch| Some((patch.bounding_volume.intersect_ray(ray)?, patch)));
        let mut candidates: SmallVec<_, 64> = candidates.collect();
        candidates.sort_unstable_by(|a, b| a.0.0.total_cmp(&b.0.0));
        let mut nearest = max_distance;
        for ((enter, exit), patch) in candidates {
            if enter < nearest {
                nearest = self
                    .march_ray(ray, patch, enter, exit.min(max_distance))
                    .map_or(nearest, |hit| hit.min(nearest));
            }
        }
        (nearest < max_distance).then_some(nearest)
    }

    /// Marches `ray` across `patch` in steps of half a cell, and returns the distance of the first
    /// hit.
    fn march_ray(&self, ray: Ray, patch: &Patch, enter: f64, exit: f64) -> Option<f64> {
        let (ellipsoid, rect) = (self.world().ellipsoid(), patch.rect);
        let to_geodetic = |distance: f64| {
            let Position { location, height } = ellipsoid.to_geodetic(ray.point_at(distance));
            let wrap_count = ((rect.center().x - location.lon().degrees()) / 360.0).round();
            (location.degrees() + DVec2::new(wrap_count * 360.0, 0.0)).extend(height.0)
        };
        let get_clearance = |position: DVec3| position.z - patch.sample_height(position.truncate());
        // Extend the interval, so that the ray crosses flat terrain, whose box has zero thickness.
        let margin = ((exit - enter) * 0.01).max(exit * 1e-9 + 1e-6);
        let (enter, exit) = ((enter - margin).max(0.0), exit + margin);
        let is_clear = |distance: f64| {
            patch.bounding_volume.height_above_tangent_plane(ray.point_at(distance))
                > f64::from(patch.triangle_index.max_height)
        };
        if patch.triangle_index.max_height >= 0.0 && is_clear(enter) && is_clear(exit) {
            return None;
        }
        let (first, last) = (to_geodetic(enter), to_geodetic(exit));
        let cells = ((last - first).truncate().abs() / rect.size()).min(DVec2::ONE).element_sum()
            * patch.cells as f64;
        // On a small patch away from the poles, a parabola approximates the ray to well below a
        // pixel.
        let midpoint = (patch.id.level() > 6 && rect.center().y.abs() < 80.0)
            .then(|| to_geodetic((enter + exit) / 2.0));
        let interpolate = |t: f64| match midpoint {
            Some(midpoint) => {
                first.lerp(last, t) + (midpoint - first.midpoint(last)) * (4.0 * t * (1.0 - t))
            }
            None => to_geodetic(enter + (exit - enter) * t),
        };
        let steps = (2.0 * cells) as usize + 2;
        let mut before = (0.0, get_clearance(first));
        for t in (1..=steps).map(|step| step as f64 / steps as f64) {
            let after = (t, get_clearance(interpolate(t)));
            if before.1 >= 0.0 && after.1 < 0.0 {
                let t = find_root(before, after, |t| get_clearance(interpolate(t)));
                if rect.expanded(rect.size() / 128.0).contains(interpolate(t).truncate()) {
                    return Some(enter + (exit - enter) * t);
                }
            }
            before = after;
        }
        None
    }
}

/// Finds a zero of `evaluate` by false position, between the bracketing points `above` and `below`.
fn find_root(mut above: (f64, f64), mut below: (f64, f64), evaluate: impl Fn(f64) -> f64) -> f64 {
    let mut estimate = above.0;
    for _ in 0..24 {
        estimate = above.0 + (below.0 - above.0) * above.1 / (above.1 - below.1);
        let residual = evaluate(estimate);
        if residual.abs() < 1e-5 {
            break;
        }
        let (replaced, retained) =
            if residual > 0.0 { (&mut above, &mut below) } else { (&mut below, &mut above) };
        retained.1 *= (1.0 - residual / replaced.1).max(0.5);
        *replaced = (estimate, residual);
    }
    estimate
}
