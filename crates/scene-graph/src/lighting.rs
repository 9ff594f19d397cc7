//! Resolves the lights and fog of each drawn shape, and selects the most relevant lights when they
//! exceed the limit.

use std::ops::Range;
use std::sync::Arc;

use draw_list::{Fog, Lighting, Spares, WorldLight};
use geo_math::{Aabb, Angle, Sphere, View, World};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::transform::{mean_scale, transform_aabb};
use crate::tree::{Index, ROOT, index_of};
use crate::{Light, LightKind, NodeId, Scene, VisibleInstance};

/// The lighting state that a node's descendants inherit.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Scope {
    /// The nearest ancestor group that has lights.
    pub(crate) lit_by: Option<Index>,
    pub(crate) fog: Option<Index>,
}

/// The enabled lights, sorted by the index of the group that each illuminates.
#[derive(Default)]
pub(crate) struct LitGroups(Vec<(Index, NodeId, Light)>);

impl LitGroups {
    pub(crate) fn gather(&mut self, scene: &Scene) {
        self.0.clear();
        self.0.extend(scene.lights.iter().filter_map(|&id| {
            let index = Some(index_of(id)).filter(|&index| scene.is_visible(index))?;
            let light = scene.node(index).light?;
            let group = light.scope.map_or(Ok(scene.tree[index].parent()), |id| scene.index(id));
            Some((group.ok()?, id, light))
        }));
        self.0.sort_unstable_by_key(|&(group, id, _)| (group, id));
    }

    fn lights_of(&self, group: Index) -> impl Iterator<Item = (Index, Light)> {
        let rest = &self.0[self.0.partition_point(|lit| lit.0 < group)..];
        rest.iter().take_while(move |lit| lit.0 == group).map(|lit| (index_of(lit.1), lit.2))
    }

    pub(crate) fn is_lit(&self, group: Index) -> bool {
        self.lights_of(group).next().is_some()
    }
}

impl Scene {
    fn fog_in_meters(&self, index: Index) -> Option<Fog> {
        let fog = self.node(index).fog?;
        Some(Fog { visibility: fog.visibility * mean_scale(&self.worlds[index]), ..fog })
    }
}

/// All lights that illuminate one group in one world copy.
#[derive(Default)]
struct LightSet {
    ambient: [f32; 3],
    /// The headlight colour.
    headlight: [f32; 3],
    /// This set's range in `LightingCache::lamps`.
    lamps: Range<usize>,
}

/// The per-frame inputs of light resolution.
#[derive(Clone, Copy)]
pub(crate) struct LightingContext<'a> {
    pub(crate) scene: &'a Scene,
    pub(crate) lit: &'a LitGroups,
    pub(crate) world: &'a World,
}

impl LightingContext<'_> {
    /// Builds the light set of `group` and appends its lamps to `lamps`.
    fn build_light_set(
        self,
        group: Option<Index>,
        world_offset: f64,
        lamps: &mut Vec<(Index, WorldLight)>,
    ) -> LightSet {
        let Some(group) = group else {
            return LightSet { headlight: [1.0; 3], ..LightSet::default() };
        };
        let (scene, mut light_set, first) = (self.scene, LightSet::default(), lamps.len());
        let groups = scene.tree.ancestors(group).chain([ROOT]);
        for (index, light) in groups.flat_map(|group| self.lit.lights_of(group)) {
            let add =
                |sum: [f32; 3]| std::array::from_fn(|channel| sum[channel] + light.color[channel]);
            match light.kind {
                LightKind::Ambient => light_set.ambient = add(light_set.ambient),
                LightKind::Headlight => light_set.headlight = light.color,
                _ if self.world.is_flat() => {
                    let anchored = scene
                        .tree
                        .ancestors(index)
                        .find(|&ancestor| scene.node(ancestor).anchor.is_some());
                    let to_map =
                        scene.globe_to_map(anchored.unwrap_or(index), self.world, world_offset);
                    lamps.extend(
                        to_map.map(|to_map| {
                            (index, light.create_lamp(&(to_map * scene.worlds[index])))
                        }),
                    );
                }
                _ => lamps.push((index, light.create_lamp(&scene.worlds[index]))),
            }
        }
        LightSet { lamps: first..lamps.len(), ..light_set }
    }
}

/// The bits of the ambient and headlight colours, the lamps' nodes, the bits of the world offset,
/// and the fog node.
type LightingKey = ([[u32; 3]; 2], SmallVec<Index, { Lighting::MAX_LIGHTS }>, u64, Option<Index>);

/// Deduplicates the `Lighting` values of one frame, so that shapes with equal lighting share a draw
/// call.
#[derive(Default)]
pub(crate) struct LightingCache {
    studio: Lighting,
    light_sets: FxHashMap<(Option<Index>, u64), LightSet>,
    lamps: Vec<(Index, WorldLight)>,
    /// The indices in `lamps` selected for the current shape.
    selected: Vec<usize>,
    /// Whether the last shape exceeded the light limit, so that the selection depends on its
    /// position.
    is_over_limit: bool,
    lightings: FxHashMap<LightingKey, Arc<Lighting>>,
    pool: Spares<Lighting>,
}

impl LightingCache {
    pub(crate) fn next_frame(&mut self, view: &View) {
        self.studio.set_studio(view);
        self.light_sets.clear();
        self.lamps.clear();
        self.lightings.clear();
        self.pool.next_frame();
    }

    /// Returns `true` if the lighting of the last shape did not depend on its position.
    pub(crate) fn is_position_independent(&self) -> bool {
        !self.is_over_limit
    }

    pub(crate) fn resolve(
        &mut self,
        context: LightingContext,
        instance: &VisibleInstance,
        ambient_factor: f32,
    ) -> &Arc<Lighting> {
        let Self { studio, light_sets, lamps, selected, is_over_limit, lightings, pool } = self;
        let (Scope { lit_by, fog }, offset_bits) =
            (instance.scope, instance.world_offset.to_bits());
        let light_set = light_sets
            .entry((lit_by, offset_bits))
            .or_insert_with(|| context.build_light_set(lit_by, instance.world_offset, lamps));
        let headlights: &[_] = if light_set.headlight == [0.0; 3] { &[] } else { &studio.lights };
        let max_lamps = Lighting::MAX_LIGHTS - headlights.len();
        selected.clear();
        selected.extend(light_set.lamps.clone());
        *is_over_limit = selected.len() > max_lamps;
        if *is_over_limit {
            let sphere =
                bounding_sphere(transform_aabb(instance.geometry.bounds(), &instance.transform));
            selected.select_nth_unstable_by(max_lamps, |&a, &b| {
                estimate_intensity(&lamps[b].1, sphere)
                    .total_cmp(&estimate_intensity(&lamps[a].1, sphere))
            });
            selected.truncate(max_lamps);
            selected.sort_unstable_by_key(|&lamp| lamps[lamp].0);
        }
        let ambient = light_set.ambient.map(|level| level * ambient_factor);
        let colors = [ambient, light_set.headlight].map(|color| color.map(f32::to_bits));
        let offset_bits = if selected.is_empty() { 0 } else { offset_bits };
        let key = (colors, selected.iter().map(|&lamp| lamps[lamp].0).collect(), offset_bits, fog);
        let tinted = |color: [f32; 3]| -> [f32; 3] {
            std::array::from_fn(|channel| color[channel] * light_set.headlight[channel])
        };
        lightings.entry(key).or_insert_with(|| {
            pool.acquire(|lighting| {
                let headlights =
                    headlights.iter().map(|lamp| WorldLight { color: tinted(lamp.color), ..*lamp });
                lighting.lights.clear();
                lighting
                    .lights
                    .extend(headlights.chain(selected.iter().map(|&lamp| lamps[lamp].1)));
                lighting.ambient = std::array::from_fn(|channel| {
                    ambient[channel] + tinted(studio.ambient)[channel]
                });
                lighting.fog = fog.and_then(|index| context.scene.fog_in_meters(index));
            })
        })
    }
}

fn bounding_sphere(aabb: Aabb) -> Sphere {
    Sphere { center: aabb.center(), radius: aabb.min.distance(aabb.max) / 2.0 }
}

/// Returns an upper bound on the intensity of `lamp` within `sphere`. Ties favour the nearer lamp.
fn estimate_intensity(lamp: &WorldLight, sphere: Sphere) -> f64 {
    let intensity = f64::from(lamp.color.iter().sum::<f32>());
    let Some(position) = lamp.position else { return intensity };
    let to_center = sphere.center - position;
    let distance = (to_center.length() - sphere.radius).max(0.0);
    let angular_radius = (sphere.radius / to_center.length()).min(1.0).asin();
    let is_outside_cone = |[_, outer]: [Angle; 2]| {
        distance > 0.0
            && to_center.angle_between(lamp.direction.0) - angular_radius > outer.radians()
    };
    if distance > f64::from(lamp.range) || lamp.cone.is_some_and(is_outside_cone) {
        return 0.0;
    }
    let [a, b, c] = lamp.attenuation.map(f64::from);
    intensity / (a + distance * (b + distance * c)).max(1.0) / (1.0 + 1e-9 * distance)
}
