//! The per-view layout of symbols, labels and overlays, cached until its inputs change.

mod anchors;
mod builder;
mod culling_grid;
mod labels;

use std::sync::Arc;

use draw_list::{DrawList, Spares, SpriteBatch};
use geo_math::{View, World};
use label_layout::VectorGraphic;
use shape_drape::Pace;
use slotmap::SecondaryMap;
use terrain_lod::Terrain;

use self::anchors::AnchorCache;
use self::builder::SpriteBuilder;
pub use self::builder::{PlacedSprite, SpriteOwner};
use self::labels::LabelPass;
use crate::cache_key::CacheKey;
use crate::layer::{LayerId, Layers};
use crate::overlay::{CachedOverlay, Overlays, update_overlays};
use crate::view_cache::ViewCache;
use crate::visibility::VisibilityContext;

/// While the camera moves, culling and occlusion are recomputed at least once in this many frames.
const CULLING_INTERVAL_FRAMES: u32 = 8;

/// All sprite state of one view. It only reads the layers, so several views can share them.
#[derive(Default)]
pub(crate) struct SpriteLayout {
    anchor_caches: SecondaryMap<LayerId, AnchorCache>,
    /// The number of anchor caches built so far, which is the serial of the latest.
    anchor_build_count: u64,
    builder: SpriteBuilder,
    label_pass: LabelPass,
    cache_key: CacheKey,
    /// Decides whether the latest culling pass is still valid for a view.
    view_cache: ViewCache,
    /// The number of frames with camera movement since the latest culling pass.
    culling_age: u32,
    previous_view: Option<View>,
    /// The overlays of the latest layout, or `None` if the layout is invalid.
    previous_screen: Option<Overlays>,
    /// Whether the latest label placement ignored earlier frames, as a still image requires.
    is_history_free: bool,
    batches: Option<Arc<Vec<SpriteBatch>>>,
    batch_pool: Spares<Vec<SpriteBatch>>,
    overlays: Vec<CachedOverlay>,
    /// The number of frames that computed a new layout.
    pub(crate) layout_count: u64,
}

impl SpriteLayout {
    /// Discards the layout and the cached overlays. Call it when the world or terrain is replaced.
    pub(crate) fn invalidate(&mut self) {
        self.previous_screen = None;
        self.overlays.clear();
    }

    /// Returns the sprites of the latest layout, bottom first.
    pub(crate) fn placed_sprites(&self) -> &[PlacedSprite] {
        &self.builder.placed_sprites
    }

    /// Sets the sprites of `list` to the symbols, labels and overlays of its view.
    ///
    /// Returns `true` if another frame of the same view would produce the same sprites.
    pub(crate) fn append_sprites(
        &mut self,
        list: &mut DrawList,
        layers: &Layers,
        terrain: &Terrain,
        screen: &Overlays,
        pace: Pace,
    ) -> bool {
        self.update_anchor_caches(layers, terrain.world());
        let visible_layers = layers.iter().filter(|(_, layer)| layer.is_rendered());
        let layer_states = visible_layers.filter_map(|(id, layer)| {
            Some((id, self.anchor_caches.get(id)?.serial, layer.opacity))
        });
        if layer_states.clone().next().is_none() && screen.things.is_empty() {
            (self.previous_screen, self.batches, self.batch_pool) = Default::default();
            self.builder.placed_sprites.clear();
            return true;
        }
        let is_content_unchanged = self.cache_key.update(terrain, layer_states);
        let is_screen_unchanged = self.previous_screen.as_ref() == Some(screen);
        let has_moved = self.previous_view.replace(list.view) != Some(list.view);
        self.culling_age += u32::from(has_moved);
        let is_still = pace == Pace::Still;
        let inputs_unchanged = is_content_unchanged
            && is_screen_unchanged
            && self.culling_age < CULLING_INTERVAL_FRAMES
            && (self.is_history_free || !is_still);
        let has_culled = self.view_cache.update(&list.view, pace, inputs_unchanged, |view| {
            self.culling_age = 0;
            let visibility = VisibilityContext::new(view, terrain);
            let terrain_distance =
                terrain.patches().first().map_or(f64::INFINITY, |patch| patch.metrics.distance);
            let layer_ids = self.cache_key.layers().iter().map(|&(id, ..)| id);
            let distances = layer_ids.map(|id| self.anchor_caches[id].cull_anchors(&visibility));
            distances.fold(terrain_distance, f64::min)
        });
        if has_culled || has_moved {
            if is_still {
                self.label_pass.placer.reset();
            }
            if !has_culled {
                self.retain_placed_labels();
            }
            self.build_layout(&VisibilityContext::new(&list.view, terrain), layers, screen, pace);
            self.is_history_free = is_still;
        }
        if !is_screen_unchanged {
            self.previous_screen = Some(screen.clone());
        }
        list.sprites.clone_from(&self.batches);
        self.view_cache.is_exact() || self.cache_key.layers().is_empty()
    }

    /// Returns the sprite of `owner` as a vector graphic, or `None` if `owner` no longer exists.
    pub(crate) fn build_graphic(
        &mut self,
        owner: SpriteOwner,
        layers: &Layers,
    ) -> Option<VectorGraphic> {
        let get_placemark = |layer, id| layers.get(layer)?.placemarks.get(id);
        Some(match owner {
            SpriteOwner::Symbol(layer, id) => {
                get_placemark(layer, id)?.symbol.as_ref()?.to_graphic()
            }
            SpriteOwner::Label(layer, id) => {
                get_placemark(layer, id)?.label.as_ref()?.to_graphic(&mut self.builder.fonts)
            }
            SpriteOwner::Overlay(index) => self.overlays.get(index)?.graphic.clone(),
        })
    }

    /// Drops stale caches, and builds one for each visible layer that has placemarks and no cache.
    fn update_anchor_caches(&mut self, layers: &Layers, world: &World) {
        self.anchor_caches.retain(|id, cache| {
            layers.get(id).is_some_and(|layer| cache.is_valid_for(&layer.placemarks, world))
        });
        for (id, layer) in layers.iter() {
            if layer.is_rendered()
                && !layer.placemarks.is_empty()
                && !self.anchor_caches.contains_key(id)
            {
                self.anchor_build_count += 1;
                let cache = AnchorCache::new(&layer.placemarks, world, self.anchor_build_count);
                self.anchor_caches.insert(id, cache);
            }
        }
    }

    /// Restricts label candidates to the previous frame's labels, until the next culling pass.
    fn retain_placed_labels(&mut self) {
        for &(layer, ..) in self.cache_key.layers() {
            self.anchor_caches[layer]
                .retain_labels(|id| self.label_pass.placer.is_placed((layer, id)));
        }
    }

    fn build_layout(
        &mut self,
        visibility: &VisibilityContext,
        layers: &Layers,
        screen: &Overlays,
        pace: Pace,
    ) {
        let Self { anchor_caches, builder, label_pass, overlays, .. } = self;
        self.layout_count += 1;
        builder.begin_frame(visibility.view.pixel_ratio());
        for (z_index, &(id, _, opacity)) in (0..).zip(self.cache_key.layers()) {
            let candidates = &mut label_pass.candidates;
            anchor_caches[id].emit_sprites(id, z_index, opacity, visibility, builder, candidates);
        }
        update_overlays(overlays, screen, visibility, &mut builder.fonts, pace);
        let obstacles = overlays.iter().map(|overlay| overlay.bounds);
        label_pass.emit_sprites(obstacles, layers, anchor_caches, visibility, builder);

        self.batch_pool.next_frame();
        let batches = self.batch_pool.acquire(|batches| builder.end_frame(overlays, batches));
        self.batches = Some(batches).filter(|batches| !batches.is_empty());
    }
}

#[cfg(test)]
mod tests {
    use geo_math::{Color, Location, Meters};
    use scene_graph::LookAt;

    use super::*;
    use crate::layer::Layer;
    use crate::placemarks::{Placemark, Placemarks};

    struct TestView {
        terrain: Terrain,
        layout: SpriteLayout,
    }

    impl TestView {
        fn new(world_name: &str) -> Self {
            let terrain = Terrain::new(world_name.parse().unwrap(), Default::default());
            Self { terrain, layout: SpriteLayout::default() }
        }

        /// Lays out a still frame centred on longitude and latitude 0, and returns its sprite count.
        fn count_sprites(&mut self, layers: &Layers) -> usize {
            let camera = LookAt::new(Location::default(), Meters(1e6));
            let view = camera.view(self.terrain.world(), &self.terrain, [400, 300]);
            let (mut list, screen) = (DrawList::new(view), Overlays::default());
            self.layout.append_sprites(&mut list, layers, &self.terrain, &screen, Pace::Still);
            self.layout.placed_sprites().len()
        }
    }

    fn create_placemark(longitude: f64) -> Placemark {
        let placemark = Placemark::at(Location::clamped(longitude, 0.0));
        placemark.with_disc(Color::WHITE, 8.0).with_label("Town")
    }

    #[test]
    fn views_of_shared_layers_do_not_invalidate_each_other() {
        let mut layers = Layers::default();
        let layer = layers.push(Layer::new("towns"));
        let mut views = ["globe", "mercator"].map(TestView::new);
        for edit_count in 1..=2 {
            layers[layer].placemarks.insert(create_placemark(1.0 - edit_count as f64 * 1.5));
            for _ in 0..3 {
                for view in &mut views {
                    assert_eq!(view.count_sprites(&layers) as u64, 2 * edit_count);
                    assert_eq!(view.layout.anchor_build_count, edit_count);
                    assert_eq!(view.layout.layout_count, edit_count);
                }
            }
        }
    }

    #[test]
    fn replacing_placemarks_or_removing_layer_drops_cache() {
        let (mut layers, mut view) = (Layers::default(), TestView::new("globe"));
        let layer = layers.push(Layer::new("towns"));
        // Both collections have had one edit. The second placemark is behind the horizon.
        for (longitude, expected_count) in [(0.0, 2), (170.0, 0)] {
            layers[layer].placemarks = Placemarks::default();
            layers[layer].placemarks.insert(create_placemark(longitude));
            assert_eq!(view.count_sprites(&layers), expected_count);
        }
        layers.remove(layer);
        assert_eq!(view.count_sprites(&layers), 0);
        assert!(view.layout.anchor_caches.is_empty());
    }
}
