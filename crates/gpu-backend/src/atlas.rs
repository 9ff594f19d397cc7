//! Packs terrain textures and drape tiles into atlas pages. wgpu and the driver have a per-frame
//! cost for each bound texture, and a large image shows hundreds of tiles.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use guillotiere::{AllocId, AtlasAllocator, size2};

/// Page sizes in texels. Each is a multiple of the terrain texture size (a power of two plus one),
/// and its row stride does not map all rows to one CPU cache set.
const PAGE_SIZES: [u32; 2] = [2080, 1056];
/// The atlas is used only if the memory budget fits at least this many pages.
const MIN_PAGE_COUNT: usize = 24;

/// A texture view with the bind group that samples it.
#[derive(Clone)]
pub(crate) struct BoundTexture {
    pub(crate) view: wgpu::TextureView,
    pub(crate) bind_group: wgpu::BindGroup,
}

struct Page {
    texture: BoundTexture,
    allocator: Mutex<AtlasAllocator>,
    /// The number of bytes not allocated to a slot.
    unused_bytes: AtomicUsize,
}

/// An allocated rectangle of a page, freed on drop. A page is dropped with its last slot.
pub(crate) struct Slot {
    page: Arc<Page>,
    id: AllocId,
    bytes: usize,
    pub(crate) origin: [u32; 2],
}

#[derive(Default)]
pub(crate) struct Atlas {
    /// Ordered oldest first, so that allocation lets the newer pages drain.
    pages: Vec<Weak<Page>>,
}

pub(crate) fn rgba_byte_count([width, height]: [u32; 2]) -> usize {
    width as usize * height as usize * 4
}

impl Atlas {
    /// Returns the largest page size that fits `budget` bytes and `max_texture_size`, if any.
    pub(crate) fn select_page_size(budget: usize, max_texture_size: u32) -> Option<u32> {
        let fits = |&side: &u32| {
            side <= max_texture_size && rgba_byte_count([side; 2]) * MIN_PAGE_COUNT <= budget
        };
        PAGE_SIZES.into_iter().find(fits)
    }

    fn pages(&self) -> impl Iterator<Item = Arc<Page>> {
        self.pages.iter().filter_map(Weak::upgrade)
    }

    pub(crate) fn unused_bytes(&self) -> usize {
        self.pages().map(|page| page.unused_bytes.load(Relaxed)).sum()
    }

    /// Returns the page with the most unused bytes.
    pub(crate) fn find_emptiest_page(&self) -> Option<wgpu::TextureView> {
        let page = self.pages().max_by_key(|page| page.unused_bytes.load(Relaxed))?;
        Some(page.texture.view.clone())
    }

    /// Allocates `size` texels in an existing page.
    pub(crate) fn allocate(&self, size: [u32; 2]) -> Option<Slot> {
        self.pages().find_map(|page| Slot::allocate(page, size))
    }

    /// Adds `texture` as a page and allocates `size` texels in it.
    pub(crate) fn allocate_in_new_page(
        &mut self,
        size: [u32; 2],
        texture: BoundTexture,
    ) -> Option<Slot> {
        let side = texture.view.texture().width();
        let allocator = AtlasAllocator::new(size2(side as i32, side as i32)).into();
        let page =
            Arc::new(Page { texture, allocator, unused_bytes: rgba_byte_count([side; 2]).into() });
        self.pages.retain(|page| page.strong_count() > 0);
        self.pages.push(Arc::downgrade(&page));
        Slot::allocate(page, size)
    }
}

impl Page {
    fn lock_allocator(&self) -> MutexGuard<'_, AtlasAllocator> {
        self.allocator.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Slot {
    fn allocate(page: Arc<Page>, size: [u32; 2]) -> Option<Self> {
        let allocation = page.lock_allocator().allocate(size2(size[0] as i32, size[1] as i32))?;
        let (origin, bytes) = (allocation.rectangle.min.to_u32().to_array(), rgba_byte_count(size));
        page.unused_bytes.fetch_sub(bytes, Relaxed);
        Some(Self { page, id: allocation.id, bytes, origin })
    }

    pub(crate) fn page(&self) -> &BoundTexture {
        &self.page.texture
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        self.page.lock_allocator().deallocate(self.id);
        self.page.unused_bytes.fetch_add(self.bytes, Relaxed);
    }
}
