//! Runs label placement on the placemarks of all layers, and emits the sprites of the result.

use geo_math::glam::DVec2;
use geo_math::{Color, Rect};
use label_layout::{AtlasRegion, Label, LabelPlacer, Viewport};
use slotmap::SecondaryMap;

use super::anchors::{AnchorCache, LabelKey, PlacemarkCandidate};
use super::builder::{SpriteBuilder, SpriteOwner};
use crate::layer::{LayerId, Layers};
use crate::visibility::VisibilityContext;

/// The label placement state of one view.
#[derive(Default)]
pub(super) struct LabelPass {
    pub(super) placer: LabelPlacer<LabelKey>,
    /// The input of the next placement.
    pub(super) candidates: Vec<PlacemarkCandidate>,
    /// Scratch space for sorting the placed labels by atlas page.
    sprites: Vec<LabelSprite>,
}

struct LabelSprite {
    key: LabelKey,
    region: AtlasRegion,
    min: DVec2,
    placement_index: usize,
}

impl LabelPass {
    /// Consumes the candidates, and adds those that fit around `obstacles` to `builder`.
    pub(super) fn emit_sprites(
        &mut self,
        obstacles: impl Iterator<Item = Rect>,
        layers: &Layers,
        anchor_caches: &mut SecondaryMap<LayerId, AnchorCache>,
        visibility: &VisibilityContext,
        builder: &mut SpriteBuilder,
    ) {
        let Self { placer, candidates, sprites } = self;
        let measure_label =
            |&PlacemarkCandidate { key, ref user_data, .. }: &PlacemarkCandidate| {
                let label = get_label(layers, key);
                anchor_caches[key.0].measure_label(
                    user_data.anchor_index,
                    label,
                    &mut builder.fonts,
                )
            };
        let is_occluded = |candidate: &PlacemarkCandidate| {
            candidate
                .user_data
                .untested_point
                .is_some_and(|point| visibility.is_occluded_by_terrain(point))
        };
        let viewport =
            Viewport { size: visibility.size, pixel_ratio: visibility.view.pixel_ratio() };
        let placed_labels =
            placer.place_labels(viewport, obstacles, candidates, measure_label, is_occluded);
        sprites.extend(placed_labels.iter().enumerate().map(|(placement_index, placed)| {
            let key = candidates[placed.candidate_index].key;
            let region =
                builder.atlas.get_or_insert_label(get_label(layers, key), &mut builder.fonts);
            LabelSprite { key, region, min: placed.bounds.min, placement_index }
        }));
        // Labels do not overlap, so they can be reordered into one batch per page.
        sprites.sort_unstable_by_key(|sprite| (sprite.region.page_index, sprite.placement_index));
        for LabelSprite { key: (layer, id), region, min, .. } in sprites.drain(..) {
            let tint = Color::WHITE.faded(layers[layer].opacity);
            builder.push_sprite(SpriteOwner::Label(layer, id), region, min, tint);
        }
        candidates.clear();
    }
}

fn get_label(layers: &Layers, (layer, id): LabelKey) -> &Label {
    let label = layers[layer].placemarks.get(id).and_then(|placemark| placemark.label.as_ref());
    label.expect("a candidate's placemark has a label while its anchor cache is valid")
}
