//! Collects the sprites of one frame and records what each belongs to.

use std::sync::Arc;

use draw_list::{Sprite, SpriteAtlasPage, SpriteBatch};
use geo_math::glam::DVec2;
use geo_math::{Color, Rect};
use label_layout::{Atlas, AtlasRegion, Fonts, SpriteList};

use crate::layer::LayerId;
use crate::overlay::CachedOverlay;
use crate::placemarks::PlacemarkId;

/// Identifies the symbol, label or overlay that a sprite draws.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SpriteOwner {
    /// The symbol of a placemark.
    Symbol(LayerId, PlacemarkId),
    /// The label of a placemark.
    Label(LayerId, PlacemarkId),
    /// The overlay at this index of the globe's `screen.things`.
    Overlay(usize),
}

/// A sprite of the last frame: its owner and its rectangle in the image.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PlacedSprite {
    /// The symbol, label or overlay that the sprite draws.
    pub owner: SpriteOwner,
    /// The bounds in physical pixels, from the top left corner of the image.
    pub bounds: Rect,
}

/// The sprites of one frame, with the atlas and fonts that supply their texels.
#[derive(Default)]
pub(super) struct SpriteBuilder {
    pub(super) atlas: Atlas,
    pub(super) fonts: Fonts,
    sprites: SpriteList,
    pub(super) placed_sprites: Vec<PlacedSprite>,
}

impl SpriteBuilder {
    /// Removes the previous frame's sprites and invalidates all atlas regions.
    pub(super) fn begin_frame(&mut self, pixel_ratio: f64) {
        self.atlas.begin_frame(pixel_ratio);
        self.sprites.clear();
        self.placed_sprites.clear();
    }

    /// Adds a sprite with its top left corner at `min`, and returns its bounds.
    #[inline]
    pub(super) fn push_sprite(
        &mut self,
        owner: SpriteOwner,
        region: AtlasRegion,
        min: DVec2,
        tint: Color,
    ) -> Rect {
        let bounds = Rect { min, max: min + region.pixel_size() };
        self.sprites.push(region, min, tint);
        self.placed_sprites.push(PlacedSprite { owner, bounds });
        bounds
    }

    /// Overwrites `batches` with the frame's sprites and then `overlays`, reusing its allocations.
    pub(super) fn end_frame(&mut self, overlays: &[CachedOverlay], batches: &mut Vec<SpriteBatch>) {
        self.atlas.end_frame();
        let mut batch_count = 0;
        let mut write_batch = |page: &Arc<SpriteAtlasPage>, sprites: &[Sprite]| {
            let create_batch = || SpriteBatch { atlas_page: Arc::clone(page), sprites: Vec::new() };
            batches.resize_with(batches.len().max(batch_count + 1), create_batch);
            batches[batch_count].atlas_page.clone_from(page);
            sprites.clone_into(&mut batches[batch_count].sprites);
            batch_count += 1;
        };
        for (page, sprites) in self.sprites.iter_batches(&self.atlas) {
            write_batch(page, sprites);
        }
        for (index, overlay) in overlays.iter().enumerate() {
            if let Some((page, sprite)) = overlay.to_sprite() {
                write_batch(page, &[sprite]);
                let owner = SpriteOwner::Overlay(index);
                self.placed_sprites.push(PlacedSprite { owner, bounds: overlay.bounds });
            }
        }
        batches.truncate(batch_count);
    }
}
