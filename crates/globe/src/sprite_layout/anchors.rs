//! One view's cache of a layer's placemarks: their world positions, and which are visible.

use std::sync::Arc;

use geo_math::glam::{Vec2, Vec3};
use geo_math::{Color, Ground, Location, Meters, Point, Vector, World};
use label_layout::{
    AtlasRegion, Fonts, Label, LabelCandidate, LabelMetrics, Symbol, snap_to_pixel,
};
use rustc_hash::FxHashMap;

use super::builder::{SpriteBuilder, SpriteOwner};
use super::culling_grid::CullingGrid;
use crate::layer::LayerId;
use crate::placemarks::{Placemark, PlacemarkId, Placemarks, PlacemarksRevision};
use crate::visibility::VisibilityContext;

/// Identifies a label across layers and frames.
pub(super) type LabelKey = (LayerId, PlacemarkId);

/// The label of a placemark whose anchor is in the image.
pub(super) type PlacemarkCandidate = LabelCandidate<LabelKey, CandidateData>;

pub(super) struct CandidateData {
    pub(super) anchor_index: u32,
    /// The anchor's world position, if it still needs a terrain occlusion test.
    pub(super) untested_point: Option<Point>,
}

/// The fields of a placemark that every frame reads, stored contiguously.
#[derive(Clone, Copy)]
struct Instance {
    id: PlacemarkId,
    anchor_index: u32,
    point: Point,
    /// The index in [`AnchorCache::symbols`].
    symbol_index: Option<u32>,
    tint: Color,
    /// `None` if there is no label to place.
    label_priority: Option<f32>,
    /// Whether the anchor has passed the terrain occlusion test.
    is_occlusion_tested: bool,
}

struct Anchor {
    /// The instance for a terrain height of 0.
    instance: Instance,
    location: Location,
    up: Vec3,
    follows_ground: bool,
    /// The label's size in logical pixels, once it has been shaped.
    label_size: Option<[f32; 2]>,
}

/// The anchors of one revision of a layer's placemarks, in one world.
pub(super) struct AnchorCache {
    world: World,
    revision: PlacemarksRevision,
    /// Unique among the caches that one view has built.
    pub(super) serial: u64,
    anchors: Vec<Anchor>,
    grid: CullingGrid,
    /// The result of the latest culling pass, with an entry per visible copy of the world.
    visible_instances: Vec<Instance>,
    /// One symbol for each distinct atlas key.
    symbols: Vec<Symbol>,
    /// The greatest width or height of any symbol, in logical pixels.
    max_symbol_size: f64,
    /// The atlas region of each symbol that the current frame has used.
    symbol_regions: Vec<Option<AtlasRegion>>,
}

impl AnchorCache {
    pub(super) fn new(placemarks: &Placemarks, world: &World, serial: u64) -> Self {
        let (mut symbols, mut symbol_indices) = (Vec::new(), FxHashMap::default());
        let mut intern_symbol = |symbol: &Symbol| {
            *symbol_indices.entry(symbol.atlas_key()).or_insert_with(|| {
                symbols.push(symbol.clone());
                symbols.len() as u32 - 1
            })
        };
        let domain = world.domain();
        let in_domain = placemarks.iter().filter(|(_, it)| domain.contains(it.location));
        let anchors = Vec::from_iter(in_domain.zip(0..).map(|((id, placemark), anchor_index)| {
            let &Placemark { location, altitude, ref symbol, ref label } = placemark;
            let position = location.at(altitude.resolve_height(|| Meters(0.0)));
            let (point, up) = match world {
                World::Flat(_) => (world.to_cartesian(position), Vec3::Z),
                World::Globe(ellipsoid) => {
                    let frame = ellipsoid.local_frame(position);
                    (frame.origin, frame.up.as_vec3())
                }
            };
            let label = label.as_ref().filter(|label| !label.text.trim().is_empty());
            let instance = Instance {
                id,
                anchor_index,
                point,
                symbol_index: symbol.as_ref().map(&mut intern_symbol),
                tint: symbol.as_ref().map_or(Color::WHITE, Symbol::tint_color),
                label_priority: label.map(|label| label.priority),
                is_occlusion_tested: false,
            };
            let follows_ground = altitude.is_terrain_relative();
            Anchor { instance, location, up, follows_ground, label_size: None }
        }));
        let positions = anchors.iter().map(|it| (it.location.degrees(), it.instance.point));
        let sizes = symbols.iter().map(|symbol| symbol.to_atlas_graphic().size.max_element());
        Self {
            world: world.clone(),
            revision: placemarks.revision().clone(),
            serial,
            grid: CullingGrid::new(positions),
            anchors,
            visible_instances: Vec::new(),
            max_symbol_size: sizes.fold(0.0, f64::max),
            symbol_regions: vec![None; symbols.len()],
            symbols,
        }
    }

    /// Returns `true` if the cache was built from the current state of `placemarks`, in `world`.
    pub(super) fn is_valid_for(&self, placemarks: &Placemarks, world: &World) -> bool {
        let is_same_world = match (&self.world, world) {
            (World::Globe(a), World::Globe(b)) => a == b,
            (World::Flat(a), World::Flat(b)) => Arc::ptr_eq(a, b),
            _ => false,
        };
        is_same_world && self.revision == *placemarks.revision()
    }

    /// Finds the visible anchors in every copy of the world. Returns the approximate distance from
    /// the eye to the nearest, in metres.
    pub(super) fn cull_anchors(&mut self, visibility: &VisibilityContext) -> f64 {
        let (margin, mut min_distance_squared) = (self.compute_margin(visibility), f64::INFINITY);
        self.visible_instances.clear();
        for world_offset in self.world.wrap_offsets(visibility.view) {
            for index in self.grid.find_visible_indices(visibility, world_offset, margin) {
                let anchor = &self.anchors[index];
                let Some(point) = anchor.resolve_point(visibility, world_offset, margin) else {
                    continue;
                };
                min_distance_squared =
                    min_distance_squared.min((point - visibility.view.eye()).length_squared());
                // For a label with no symbol, the occlusion test is deferred until the label fits.
                let is_occlusion_tested = anchor.instance.symbol_index.is_some();
                if visibility.project_point(point, margin).is_some()
                    && !(is_occlusion_tested && visibility.is_occluded_by_terrain(point))
                {
                    let instance = Instance { point, is_occlusion_tested, ..anchor.instance };
                    self.visible_instances.push(instance);
                }
            }
        }
        min_distance_squared.sqrt()
    }

    /// Drops the labels for which `is_placed` returns `false`, until the next culling pass.
    pub(super) fn retain_labels(&mut self, is_placed: impl Fn(PlacemarkId) -> bool) {
        self.visible_instances.retain_mut(|instance| {
            instance.label_priority = instance.label_priority.filter(|_| is_placed(instance.id));
            instance.is_occlusion_tested = true;
            instance.symbol_index.is_some() || instance.label_priority.is_some()
        });
    }

    /// Projects the anchors of the latest culling pass. Adds their symbols to `builder`, and their
    /// labels to `candidates`.
    pub(super) fn emit_sprites(
        &mut self,
        layer: LayerId,
        z_index: u32,
        opacity: f32,
        visibility: &VisibilityContext,
        builder: &mut SpriteBuilder,
        candidates: &mut Vec<PlacemarkCandidate>,
    ) {
        let margin = self.compute_margin(visibility);
        self.symbol_regions.fill(None);
        for instance in &self.visible_instances {
            let &Instance { id, anchor_index, point, tint, .. } = instance;
            let Some(anchor) = visibility.project_point(point, margin) else { continue };
            let symbol_bounds = instance.symbol_index.map(|index| {
                let region = *self.symbol_regions[index as usize].get_or_insert_with(|| {
                    let symbol = &self.symbols[index as usize];
                    builder.atlas.get_or_insert_symbol(symbol, &mut builder.fonts)
                });
                let min = snap_to_pixel(anchor - region.pixel_size() / 2.0);
                let tint = if opacity < 1.0 { tint.faded(opacity) } else { tint };
                builder.push_sprite(SpriteOwner::Symbol(layer, id), region, min, tint)
            });
            if let Some(priority) = instance.label_priority {
                let untested_point = (!instance.is_occlusion_tested).then_some(point);
                candidates.push(LabelCandidate {
                    key: (layer, id),
                    anchor,
                    priority,
                    z_index,
                    symbol_bounds,
                    user_data: CandidateData { anchor_index, untested_point },
                });
            }
        }
    }

    /// Returns the metrics of `label`, which belongs to the anchor at `anchor_index`. The text is
    /// shaped only on the first call.
    pub(super) fn measure_label(
        &mut self,
        anchor_index: u32,
        label: &Label,
        fonts: &mut Fonts,
    ) -> LabelMetrics {
        let cached_size = &mut self.anchors[anchor_index as usize].label_size;
        let size = *cached_size.get_or_insert_with(|| label.measure(fonts).size.as_vec2().into());
        LabelMetrics { size: Vec2::from(size).as_dvec2(), clearance: label.clearance }
    }

    /// Returns how far outside the image, in pixels, an anchor can be while its symbol is visible.
    fn compute_margin(&self, visibility: &VisibilityContext) -> f64 {
        self.max_symbol_size * visibility.view.pixel_ratio() / 2.0
    }
}

impl Anchor {
    /// Returns the world position on the terrain. Returns `None`, without sampling the terrain, if
    /// the anchor is more than `margin` pixels outside the image at every terrain height.
    #[inline]
    fn resolve_point(
        &self,
        visibility: &VisibilityContext,
        world_offset: f64,
        margin: f64,
    ) -> Option<Point> {
        let view = visibility.view;
        let point = self.instance.point + Vector::new(world_offset, 0.0, 0.0);
        if !self.follows_ground
            || visibility.relief <= view.pixel_size_at(view.to_camera(point - view.eye()).z)
        {
            return Some(point);
        }
        let radius = visibility.relief + view.pixel_size_at(point.distance(view.eye())) * margin;
        let sample_height = || visibility.terrain.height_at(self.location).0;
        let is_visible = visibility.may_be_visible(point, radius);
        is_visible.then(|| point + Vector(self.up.as_dvec3()) * sample_height())
    }
}
