//! Frustum, horizon and terrain occlusion tests for one view.

use geo_math::glam::DVec2;
use geo_math::{Frustum, Ground, Location, Meters, Point, Position, Ray, Rect, Sphere, View};
use terrain_lod::Terrain;

use crate::horizon::Horizon;

/// Pixels by which the terrain's mesh may deviate from the heights on which objects are placed.
pub(crate) const TERRAIN_ERROR_PIXELS: f64 = 3.0;

/// The terrain's height at one location, cached until other heights load.
#[derive(Clone, Copy, Default)]
pub(crate) struct CachedHeight {
    revision: u64,
    height: Meters,
}

impl CachedHeight {
    #[inline]
    pub(crate) fn get_height(&mut self, location: Location, terrain: &Terrain) -> Meters {
        if std::mem::replace(&mut self.revision, terrain.heights_revision()) != self.revision {
            self.height = terrain.height_at(location);
        }
        self.height
    }
}

pub(crate) struct VisibilityContext<'a> {
    pub(crate) view: &'a View,
    pub(crate) terrain: &'a Terrain,
    /// The image's width and height in pixels.
    pub(crate) size: DVec2,
    /// The greatest distance in metres of any visible terrain from height 0.
    pub(crate) relief: f64,
    frustum: Frustum,
    horizon: Horizon,
}

impl<'a> VisibilityContext<'a> {
    pub(crate) fn new(view: &'a View, terrain: &'a Terrain) -> Self {
        let has_relief = !terrain.world().is_flat() && !terrain.sources().heights.is_empty();
        let patches = terrain.patches().iter().filter(|_| has_relief);
        let heights = patches.flat_map(|patch| patch.bounding_volume.heights());
        // The bounds of coarse tiles far exceed real heights.
        let max_relief = 9000.0 * terrain.sources().exaggeration;
        Self {
            view,
            terrain,
            size: view.bounds().size(),
            relief: heights.map(|height| height.0.abs()).fold(0.0, f64::max).min(max_relief),
            frustum: view.frustum(),
            horizon: Horizon::new(view, terrain.world(), Meters(0.0)),
        }
    }

    /// Returns the position on the terrain that `pixel` shows.
    pub(crate) fn pick_terrain(&self, pixel: DVec2) -> Option<Position> {
        self.terrain.hit(self.view.ray(pixel))
    }

    /// Returns `true` if anything within `radius` of `center` may be in the image and above the horizon.
    pub(crate) fn may_be_visible(&self, center: Point, radius: f64) -> bool {
        let sphere = Sphere { center, radius };
        self.frustum.may_intersect_sphere(sphere) && !self.horizon.hides_sphere(sphere)
    }

    /// Returns the pixel of `point`, if that is within `margin` pixels of the image and above the horizon.
    #[inline]
    pub(crate) fn project_point(&self, point: Point, margin: f64) -> Option<DVec2> {
        if self.horizon.hides_point(point) {
            return None;
        }
        let image = Rect { min: DVec2::splat(-margin), max: self.size + margin };
        self.view.project(point).filter(|&pixel| image.contains(pixel))
    }

    /// Returns `true` if the horizon hides `point`, or if it is in the image and terrain hides it.
    pub(crate) fn is_occluded(&self, point: Point) -> bool {
        self.horizon.hides_point(point)
            || (self.project_point(point, 0.0).is_some() && self.is_occluded_by_terrain(point))
    }

    /// Returns `true` if the terrain rises above the line of sight to `point` by more than a few pixels.
    #[inline]
    pub(crate) fn is_occluded_by_terrain(&self, point: Point) -> bool {
        let (eye, distance) = (self.view.eye(), point.distance(self.view.eye()));
        let tolerance = self.view.pixel_size_at(distance) * TERRAIN_ERROR_PIXELS;
        if self.relief <= tolerance {
            return false;
        }
        let up = geo_math::Vector(point.normalize());
        let line_of_sight = point + up * tolerance - eye;
        // Hardly any terrain is steep enough to hide a point from an elevation above 60 degrees.
        if line_of_sight.dot(up) < -0.87 * distance {
            return false;
        }
        let ray = Ray { origin: eye, direction: line_of_sight.normalize_or_zero() };
        self.terrain.find_hit_distance_within(ray, line_of_sight.length() - tolerance).is_some()
    }
}
