use std::borrow::Cow;

use geo_math::glam::{DVec2, DVec3};
use geo_math::{Frustum, Location, Meters, Stretch, SurfacePoint, View, World};
use smallvec::SmallVec;

use crate::bounding_volume::TileBoundingVolume;
use crate::id::TileId;
use crate::size::TileSize;

/// The number of texels beyond each edge of a tile, which prevent seams in texture filtering.
pub const GUTTER: u32 = 2;
/// Texture sizes are multiples of this value, so that small camera movements do not change them.
const TEXEL_STEP: u32 = 32;

/// The candidate tiles of one quadtree level.
type LevelTiles = SmallVec<TileId, 512>;

/// The surface for which a [`Selection`] selects tiles.
pub trait TileSurface {
    /// Prepares a tile; called after its parent was prepared. Returns `false` if the tile is
    /// outside the world's domain.
    fn prepare_tile(&mut self, _id: TileId) -> bool {
        true
    }

    /// Returns the bounding volume of the prepared tile `id`, or `None` if the tile is outside the
    /// world's domain.
    fn bounding_volume(&self, id: TileId) -> Option<Cow<'_, TileBoundingVolume>>;

    /// An additional culling test. Returns `false` only if the tile is invisible in all views.
    fn may_be_visible(&mut self, _id: TileId) -> bool {
        true
    }
}

/// A surface of constant height 0.
impl TileSurface for World {
    fn bounding_volume(&self, id: TileId) -> Option<Cow<'_, TileBoundingVolume>> {
        let get_surface =
            |location: Location| SurfacePoint::new(self, location.at(Meters(0.0)), DVec2::ZERO);
        TileBoundingVolume::new(id.rect(), self, [Meters(0.0); 2], get_surface).map(Cow::Owned)
    }
}

/// A tile's screen size, required texture size and distance, over all views.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct TileMetrics {
    /// The tile's maximum screen extent along its east and north axes, reduced at grazing angles.
    pub pixels: DVec2,
    /// A texture size with one texel for each of `pixels`, including the gutter.
    pub texels: [u32; 2],
    /// The maximum pixels per metre perpendicular to the view direction.
    pub pixels_per_meter: f64,
    /// The maximum pixels per metre of height.
    pub pixels_per_meter_up: f64,
    /// The distance from the nearest eye position, in metres.
    pub distance: f64,
}

/// A tile selector: the level-of-detail (LOD) traversal that selects the tiles for one or more
/// views.
#[derive(Clone, Debug)]
pub struct Selection {
    view_states: SmallVec<ViewState, 3>,
    world: World,
    min_height: f64,
    detail: f64,
    size: TileSize,
}

#[derive(Clone, Debug)]
struct ViewState {
    view: View,
    frustum: Frustum,
    /// The eye's longitude and latitude in radians, and its radius, with the ellipsoid scaled to
    /// the unit sphere.
    position: DVec3,
}

impl Selection {
    /// Creates a selector for `views` with a minimum height of 0, one texel per pixel, and the tile
    /// size that suits the largest image.
    pub fn new(views: &[View], world: &World) -> Self {
        let to_state = |&view: &View| {
            let scaled = view.eye().0 / world.ellipsoid().radii();
            let position = DVec3::new(
                scaled.y.atan2(scaled.x),
                scaled.z.atan2(scaled.truncate().length()),
                scaled.length(),
            );
            ViewState { view, frustum: view.frustum(), position }
        };
        Self {
            view_states: views.iter().map(to_state).collect(),
            world: world.clone(),
            min_height: 0.0,
            detail: 1.0,
            size: views
                .iter()
                .map(|view| TileSize::for_image(view.size()))
                .max()
                .unwrap_or_default(),
        }
    }

    /// Sets the minimum terrain height for horizon culling. A lower `min_height` culls fewer tiles.
    pub fn with_min_height(self, min_height: Meters) -> Self {
        Self { min_height: min_height.0.min(0.0), ..self }
    }

    /// Culls with the frusta of `culling_views`, one for each view, instead of the views' own
    /// frusta.
    pub fn with_culling_views(mut self, culling_views: &[View]) -> Self {
        self.view_states
            .iter_mut()
            .zip(culling_views)
            .for_each(|(state, view)| state.frustum = view.frustum());
        self
    }

    /// Sets the resolution to `detail` texels per pixel along each axis.
    pub fn with_detail(self, detail: f64) -> Self {
        Self { detail, ..self }
    }

    /// Sets the tile size to `size`, regardless of the image sizes.
    pub fn with_size(self, size: TileSize) -> Self {
        Self { size, ..self }
    }

    /// Returns non-overlapping tiles that cover the visible part of `surface`, nearest first.
    pub fn run(&self, surface: &mut impl TileSurface) -> Vec<(TileId, TileMetrics)> {
        let mut selected = Vec::new();
        self.run_into(surface, &mut selected);
        selected
    }

    /// Replaces the contents of `selected` with the result of [`run`](Self::run). Allocates only if
    /// `selected` must grow.
    pub fn run_into(
        &self,
        surface: &mut impl TileSurface,
        selected: &mut Vec<(TileId, TileMetrics)>,
    ) {
        selected.clear();
        let mut level: LevelTiles =
            TileId::roots(&self.world).map(|id| id.with_size(self.size)).collect();
        while !level.is_empty() {
            // Short loops over many tiles let the CPU overlap their cache misses.
            level.retain(|id| surface.prepare_tile(*id));
            let is_in_view = |id: &TileId| {
                surface.bounding_volume(*id).is_some_and(|volume| {
                    self.view_states.iter().any(|state| self.is_visible(state, &volume))
                })
            };
            level.retain(is_in_view);
            for id in std::mem::take(&mut level) {
                let Some(volume) = surface.bounding_volume(id) else { continue };
                let view_states = self
                    .view_states
                    .iter()
                    .filter(|state| self.view_states.len() == 1 || self.is_visible(state, &volume));
                match self.compute_metrics(view_states, &volume, id.level() == TileId::MAX_LEVEL) {
                    _ if !surface.may_be_visible(id) => {}
                    Some(metrics) => selected.push((id, metrics)),
                    None => level.extend(id.children()),
                }
            }
        }
        selected.sort_unstable_by(|a, b| a.1.distance.total_cmp(&b.1.distance).then(a.0.cmp(&b.0)));
    }

    fn is_visible(&self, state: &ViewState, volume: &TileBoundingVolume) -> bool {
        volume.may_intersect(&state.frustum) && !self.is_below_horizon(state, volume)
    }

    /// Returns `true` if `volume` is entirely below the horizon.
    fn is_below_horizon(&self, state: &ViewState, volume: &TileBoundingVolume) -> bool {
        let World::Globe(ellipsoid) = self.world else { return false };
        let polar_radius = ellipsoid.polar_radius().0;
        let (min_radius, max_radius) = (
            1.0 + self.min_height / polar_radius,
            1.0 + volume.heights()[1].0.max(0.0) / polar_radius,
        );
        // A tile that is nearer than the horizon is never occluded by it.
        if (volume.distance_from(state.view.eye()) / polar_radius).powi(2)
            < state.position.z.powi(2) - min_radius * min_radius
        {
            return false;
        }
        let get_dip_angle = |radius: f64| (min_radius / radius).min(1.0).acos();
        // The 1% term covers the deviation of the ellipsoid normal from the radial direction.
        volume.angle_from(state.position.truncate())
            > get_dip_angle(state.position.z)
                + get_dip_angle(max_radius)
                + (max_radius - min_radius) * 0.01
                + 1e-7
    }

    /// Returns the metrics of `volume` over `view_states`, or `None` if the tile must be
    /// subdivided.
    fn compute_metrics<'a>(
        &self,
        view_states: impl Iterator<Item = &'a ViewState>,
        volume: &TileBoundingVolume,
        is_max_level: bool,
    ) -> Option<TileMetrics> {
        let max_content_texels = f64::from(self.size.texels() - 2 * GUTTER);
        let mut metrics = TileMetrics { distance: f64::INFINITY, ..TileMetrics::default() };
        for ViewState { view, .. } in view_states {
            let distance = volume.distance_from(view.eye());
            // At this distance, the scale varies too much across the tile for its samples to
            // represent it.
            if volume.min_side_length() * self.detail.min(1.0) > distance && !is_max_level {
                return None;
            }
            metrics.distance = metrics.distance.min(distance);
            let mut squared_pixels = DVec2::ZERO;
            for (surface, size) in volume.samples() {
                let jacobian = Stretch::jacobian(&surface, view, 32.0);
                let mut per_meter =
                    DVec2::new(jacobian.x_axis.length_squared(), jacobian.y_axis.length_squared());
                // At 4x to 8x foreshortening, the resolution across the view is reduced by up to
                // half.
                if per_meter.element_sum() > 4.25 * jacobian.determinant().abs()
                    && !self.world.is_flat()
                {
                    let (max_scale, min_scale) = Stretch::from_jacobian(jacobian).singular_values();
                    per_meter =
                        per_meter.min(DVec2::splat((4.0 * min_scale).max(max_scale / 2.0).powi(2)));
                }
                squared_pixels = squared_pixels.max(per_meter * size * size);
                if squared_pixels.max_element() > (max_content_texels / self.detail).powi(2)
                    && !is_max_level
                {
                    return None;
                }
            }
            metrics.pixels = metrics.pixels.max(squared_pixels.map(f64::sqrt) * self.detail);
            let up = view.to_camera(volume.up());
            // The corners, the centre and some intermediate samples.
            for (surface, _) in volume.samples().step_by(2) {
                let camera_point = view.to_camera(surface.point - view.eye());
                let depth = camera_point.z.max(camera_point.length() / 2.0).max(View::NEAR);
                let scale = view.focal_length() / depth * self.detail;
                let vertical_scale =
                    (up.truncate() - camera_point.truncate() * (up.z / depth)).length();
                metrics.pixels_per_meter = metrics.pixels_per_meter.max(scale);
                metrics.pixels_per_meter_up =
                    metrics.pixels_per_meter_up.max(scale * vertical_scale);
            }
        }
        metrics.texels = metrics.pixels.to_array().map(|pixels| {
            (pixels.min(max_content_texels).ceil() as u32 + 2 * GUTTER).next_multiple_of(TEXEL_STEP)
        });
        Some(metrics)
    }
}
