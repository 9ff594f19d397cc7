//! Emits the draws of the layers' meshes and of their elevated shapes.

use draw_list::{DrawList, Lighting, Material, ModelDraw, Spares};
use geo_math::World;
use geo_math::glam::DAffine3;
use shape_drape::Pace;
use shape_tess::ShapeId;
use slotmap::SecondaryMap;
use terrain_lod::Terrain;

use crate::cache_key::CacheKey;
use crate::elevated::{ElevatedRenderer, ElevatedShapes, ShapeRange};
use crate::layer::{LayerId, Layers};
use crate::view_cache::ViewCache;
use crate::visibility::VisibilityContext;

#[derive(Default)]
pub(crate) struct MeshDraws {
    elevated_shapes: SecondaryMap<LayerId, ElevatedShapes>,
    cache_key: CacheKey,
    /// Elevated shapes are stroked and sorted for one view, which may serve the next ones.
    view_cache: ViewCache,
    /// The renderer, with the pattern scale of its current draws.
    renderer: Option<(ElevatedRenderer, f64)>,
    lighting_pool: Spares<Lighting>,
    material_pool: Spares<Material>,
    transform_pool: Spares<Vec<DAffine3>>,
}

impl MeshDraws {
    /// Discards the draws. Call it when the world or the terrain's sources change.
    pub(crate) fn invalidate(&mut self) {
        self.renderer = None;
    }

    /// Reads the change logs of the visible layers, to find their elevated shapes.
    pub(crate) fn sync_layers(&mut self, layers: &Layers, world: &World, frame_index: u64) {
        let ellipsoid = if let World::Globe(ellipsoid) = world { Some(*ellipsoid) } else { None };
        self.elevated_shapes.retain(|id, _| layers.get(id).is_some());
        for (id, layer) in layers.iter().filter(|(_, layer)| layer.is_rendered()) {
            if let Some(entry) = self.elevated_shapes.entry(id) {
                entry.or_default().sync(layer.shapes(), ellipsoid, frame_index);
            }
        }
    }

    pub(crate) fn has_elevated_shapes(&self, layer: LayerId) -> bool {
        self.elevated_shapes.get(layer).is_some_and(|shapes| !shapes.is_empty())
    }

    pub(crate) fn is_elevated(&self, layer: LayerId, shape: ShapeId) -> bool {
        self.elevated_shapes.get(layer).is_some_and(|shapes| shapes.contains(shape))
    }

    /// Appends the draws to `list`. Returns `true` if they are as exact as in a final image.
    pub(crate) fn append_draws(
        &mut self,
        list: &mut DrawList,
        layers: &Layers,
        terrain: &Terrain,
        pace: Pace,
        pattern_scale: f64,
    ) -> bool {
        self.append_layer_meshes(list, layers, terrain);
        let layer_states =
            layers.iter().filter(|(_, layer)| layer.is_rendered()).filter_map(|(id, layer)| {
                let shapes = self.elevated_shapes.get(id).filter(|shapes| !shapes.is_empty())?;
                Some((id, shapes.revision, layer.opacity))
            });
        if layer_states.clone().next().is_none() {
            self.invalidate();
            return true;
        }
        let (renderer, scale) =
            self.renderer.get_or_insert_with(|| (ElevatedRenderer::new(&list.view), f64::NAN));
        let is_unchanged = self.cache_key.update(terrain, layer_states) && *scale == pattern_scale;
        *scale = pattern_scale;
        self.view_cache.update(&list.view, pace, is_unchanged, |view| {
            let (visibility, terrain_hash) =
                (VisibilityContext::new(view, terrain), self.cache_key.terrain_hash);
            renderer.build_draws(
                layers,
                &mut self.elevated_shapes,
                &visibility,
                terrain_hash,
                pattern_scale,
            )
        });
        list.models.extend(renderer.draws().map(|(draw, _)| draw.clone()));
        self.view_cache.is_exact()
    }

    /// Returns the last frame's draws of elevated shapes, each with the shapes that it contains.
    pub(crate) fn elevated_draws(&self) -> impl Iterator<Item = (&ModelDraw, &[ShapeRange])> {
        self.renderer.iter().flat_map(|(renderer, _)| renderer.draws())
    }

    pub(crate) fn buried_shapes(&self) -> &[(LayerId, ShapeId)] {
        self.renderer.as_ref().map_or(&[], |(renderer, _)| &renderer.buried_shapes)
    }

    fn append_layer_meshes(&mut self, list: &mut DrawList, layers: &Layers, terrain: &Terrain) {
        let (Self { lighting_pool, material_pool, transform_pool, .. }, view) = (self, &list.view);
        lighting_pool.next_frame();
        material_pool.next_frame();
        transform_pool.next_frame();
        let mut shared_lighting = None;
        for (_, layer) in layers.iter().filter(|(_, layer)| layer.is_rendered()) {
            list.models.extend(layer.meshes.iter().map(|anchored| {
                let lighting = shared_lighting.get_or_insert_with(|| {
                    lighting_pool.acquire(|lighting| lighting.set_studio(view))
                });
                let material = match layer.opacity < 1.0 {
                    true => material_pool.acquire(|material| {
                        material.clone_from(&anchored.material);
                        material.color[3] *= layer.opacity;
                    }),
                    false => anchored.material.clone(),
                };
                let instances = transform_pool.acquire(|transforms| {
                    transforms.clear();
                    transforms.extend(anchored.compute_transforms(view, terrain));
                });
                ModelDraw {
                    mesh: anchored.mesh.clone(),
                    material,
                    lighting: lighting.clone(),
                    instances,
                }
            }));
        }
    }
}
