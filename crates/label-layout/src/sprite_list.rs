//! The sprites of one frame, batched by atlas page.

use std::sync::Arc;

use draw_list::{Sprite, SpriteAtlasPage};
use geo_math::Color;
use geo_math::glam::DVec2;

use crate::atlas::{Atlas, AtlasRegion};

/// The sprites of one frame in paint order, bottom first.
#[derive(Clone, Debug, Default)]
pub struct SpriteList {
    sprites: Vec<Sprite>,
    batches: Vec<PageBatch>,
}

/// Consecutive sprites that use one atlas page.
#[derive(Clone, Copy, Debug)]
struct PageBatch {
    page_index: usize,
    sprite_count: usize,
}

impl SpriteList {
    /// Adds a sprite of `region`, multiplied by `tint`, with its top left corner at `pixel`.
    #[inline]
    pub fn push(&mut self, region: AtlasRegion, pixel: DVec2, tint: Color) {
        let AtlasRegion { page_index, origin, size } = region;
        self.sprites.push(Sprite {
            pixel: [pixel.x as i32, pixel.y as i32],
            texel: origin,
            size,
            tint: tint.to_premultiplied(),
        });
        match self.batches.last_mut() {
            Some(batch) if batch.page_index == page_index => batch.sprite_count += 1,
            _ => self.batches.push(PageBatch { page_index, sprite_count: 1 }),
        }
    }

    /// Removes all sprites and retains the allocations.
    pub fn clear(&mut self) {
        self.sprites.clear();
        self.batches.clear();
    }

    /// Iterates in paint order over the runs of sprites that share a page, one per draw call.
    ///
    /// # Panics
    ///
    /// May panic unless the regions came from `atlas` since its last [`Atlas::begin_frame`].
    pub fn iter_batches<'a>(
        &'a self,
        atlas: &'a Atlas,
    ) -> impl Iterator<Item = (&'a Arc<SpriteAtlasPage>, &'a [Sprite])> {
        self.batches.iter().scan(&self.sprites[..], |remaining, batch| {
            Some((&atlas.pages()[batch.page_index], remaining.split_off(..batch.sprite_count)?))
        })
    }
}
