//! The texture atlas that caches rasterised symbols and labels.

use std::fmt;
use std::sync::Arc;

use draw_list::SpriteAtlasPage;
use geo_math::glam::DVec2;
use guillotiere::{SimpleAtlasAllocator, size2};
use rustc_hash::FxHashMap;

use crate::graphic::TextStyle;
use crate::label::Label;
use crate::symbol::{Symbol, SymbolKey};
use crate::text_shaping::Fonts;

/// The side of a shared page in texels. It is small because every insertion uploads the page again.
const PAGE_SIZE: u32 = 512;
/// The atlas is cleared when it exceeds twice its baseline texel count by this many texels.
const MAX_EXCESS_TEXELS: usize = 4 << 20;

/// The rectangle of an [`Atlas`] page that holds one sprite.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AtlasRegion {
    /// The index of the page in [`Atlas::pages`].
    pub page_index: usize,
    /// The top left texel.
    pub origin: [u16; 2],
    /// The width and height in texels.
    pub size: [u16; 2],
}

impl AtlasRegion {
    /// Returns the width and height of the sprite in physical pixels.
    #[inline]
    pub fn pixel_size(self) -> DVec2 {
        self.size.map(f64::from).into()
    }
}

/// A cache of rasterised symbols and labels, packed into texture pages.
///
/// Sprites have no gutter: draw them at one texel per pixel. A page that changes while a clone of
/// its `Arc` is alive gets a new `Arc`, so a renderer can cache its uploads by pointer.
pub struct Atlas {
    pixel_ratio: f64,
    pages: Vec<Arc<SpriteAtlasPage>>,
    /// Each entry retains its symbol, so that no other image can reuse the ID in its key.
    symbols: FxHashMap<SymbolKey, (AtlasRegion, Symbol)>,
    labels: FxHashMap<TextStyle, FxHashMap<String, AtlasRegion>>,
    /// The index and allocator of the only page that takes new sprites. The others need no upload.
    open_page: Option<(usize, SimpleAtlasAllocator)>,
    /// The texel count at the end of the first frame after the atlas was cleared.
    baseline_texel_count: Option<usize>,
}

impl Default for Atlas {
    /// Creates an empty atlas with a pixel ratio of 1.
    fn default() -> Self {
        let (pages, symbols, labels, open_page, baseline_texel_count) = Default::default();
        Self { pixel_ratio: 1.0, pages, symbols, labels, open_page, baseline_texel_count }
    }
}

impl fmt::Debug for Atlas {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Atlas")
            .field("pixel_ratio", &self.pixel_ratio)
            .field("page_count", &self.pages.len())
            .finish_non_exhaustive()
    }
}

impl Atlas {
    /// Starts a frame with `pixel_ratio` texels per logical pixel, and invalidates all regions.
    ///
    /// Clears the atlas if the ratio has changed, or if it has grown to twice the size that its
    /// first frame needed plus 16 MiB.
    pub fn begin_frame(&mut self, pixel_ratio: f64) {
        let max_texel_count = 2 * self.baseline_texel_count.unwrap_or(0) + MAX_EXCESS_TEXELS;
        if pixel_ratio != self.pixel_ratio || self.count_texels() > max_texel_count {
            *self = Self { pixel_ratio, ..Self::default() };
        }
    }

    /// Ends a frame. The first frame after a clear sets the size that later growth is measured by.
    pub fn end_frame(&mut self) {
        self.baseline_texel_count = self.baseline_texel_count.or(Some(self.count_texels()));
    }

    /// Returns the texture pages, in premultiplied sRGB.
    pub fn pages(&self) -> &[Arc<SpriteAtlasPage>] {
        &self.pages
    }

    /// Returns the region of `symbol`, and rasterises it if it is not cached.
    ///
    /// Discs are stored in white: draw the region with [`Symbol::tint_color`].
    pub fn get_or_insert_symbol(&mut self, symbol: &Symbol, fonts: &mut Fonts) -> AtlasRegion {
        let key = symbol.atlas_key();
        if let Some((region, _)) = self.symbols.get(&key) {
            return *region;
        }
        let region =
            self.insert_image(symbol.to_atlas_graphic().rasterize(self.pixel_ratio, fonts));
        self.symbols.insert(key, (region, symbol.clone()));
        region
    }

    /// Returns the region of `label`, and rasterises it if its text and style are not cached.
    pub fn get_or_insert_label(&mut self, label: &Label, fonts: &mut Fonts) -> AtlasRegion {
        if let Some(region) = self.labels.get(&label.style).and_then(|it| it.get(&label.text)) {
            return *region;
        }
        let region = self.insert_image(label.to_graphic(fonts).rasterize(self.pixel_ratio, fonts));
        self.labels.entry(label.style).or_default().insert(label.text.clone(), region);
        region
    }

    fn count_texels(&self) -> usize {
        self.pages.iter().map(|page| page.texels.len()).sum()
    }

    /// Copies `image` into a shared page. An image over half a page wide or tall becomes a page.
    fn insert_image(&mut self, image: SpriteAtlasPage) -> AtlasRegion {
        let [width, height] = image.size;
        let (page_index, [left, top]) = if width.max(height) > PAGE_SIZE / 2 {
            self.pages.push(Arc::new(image));
            (self.pages.len() - 1, [0; 2])
        } else {
            let (page_index, [left, top]) = self.allocate_rect(image.size);
            let texels = &mut Arc::make_mut(&mut self.pages[page_index]).texels;
            for (y, row) in (top..).zip(image.texels.chunks(width as usize)) {
                texels[(y * PAGE_SIZE + left) as usize..][..row.len()].copy_from_slice(row);
            }
            (page_index, [left, top])
        };
        let (origin, size) = ([left as u16, top as u16], [width as u16, height as u16]);
        AtlasRegion { page_index, origin, size }
    }

    /// Allocates in the open page, or in a new one. Returns the page index and the top left texel.
    fn allocate_rect(&mut self, [width, height]: [u32; 2]) -> (usize, [u32; 2]) {
        loop {
            if let Some((page_index, allocator)) = &mut self.open_page
                && let Some(rect) = allocator.allocate(size2(width as i32, height as i32))
            {
                return (*page_index, [rect.min.x as u32, rect.min.y as u32]);
            }
            let allocator = SimpleAtlasAllocator::new(size2(PAGE_SIZE as i32, PAGE_SIZE as i32));
            self.open_page = Some((self.pages.len(), allocator));
            let texels = vec![[0; 4]; (PAGE_SIZE * PAGE_SIZE) as usize];
            self.pages.push(Arc::new(SpriteAtlasPage { size: [PAGE_SIZE; 2], texels }));
        }
    }
}
