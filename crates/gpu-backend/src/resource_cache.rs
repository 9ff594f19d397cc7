//! The cache of GPU textures and meshes.

use std::any::Any;
use std::borrow::Cow;
use std::sync::Arc;

use draw_list::{GroundMesh, Picture, Tile, TileKey};
use geo_math::Image;
use tile_cache::Cache;

use crate::atlas::{Atlas, BoundTexture, Slot, rgba_byte_count};
use crate::gpu::texture_descriptor;
use crate::meshes::{MeshCache, MeshHandle};
use crate::mipmaps::AlphaEncoding;
use crate::target::COLOR_FORMAT;
use crate::{Gpu, mipmaps};

const USAGE: wgpu::TextureUsages =
    wgpu::TextureUsages::TEXTURE_BINDING.union(wgpu::TextureUsages::COPY_DST);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key {
    BaseTexture(usize),
    Image { id: usize, is_repeating: bool, alpha: AlphaEncoding },
    Tile(TileKey, Role),
}

/// The use of a drape tile, which determines its storage.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Role {
    /// Sampled by the terrain pass, from an atlas page.
    Displayed,
    /// Sampled as the paint of another tile, from a dedicated texture.
    Group,
}

/// A cached texture: either a dedicated texture or a rectangle of an atlas page.
pub(crate) struct CachedTexture {
    pub(crate) texture: BoundTexture,
    pub(crate) size: [u32; 2],
    pub(crate) revision: Option<u64>,
    slot: Option<Slot>,
    /// Prevents reuse of the address that is the cache key.
    _owner: Box<dyn Any + Send + Sync>,
}

impl CachedTexture {
    pub(crate) fn origin(&self) -> [u32; 2] {
        self.slot.as_ref().map_or([0; 2], |slot| slot.origin)
    }
}

pub(crate) struct ResourceCache {
    textures: Cache<Key, CachedTexture>,
    atlas: Atlas,
    pub(crate) meshes: MeshCache,
    pub(crate) layout: wgpu::BindGroupLayout,
    bilinear: wgpu::Sampler,
    /// The samplers with clamp-to-edge (index 0) and repeat (index 1) addressing.
    trilinear: [wgpu::Sampler; 2],
    pub(crate) budget: usize,
    /// The GPU bytes that the previous frame used outside this cache.
    external_bytes: usize,
    uploaded_bytes: usize,
    change_count: u64,
}

impl ResourceCache {
    pub(crate) fn new(gpu: &Gpu, budget: usize) -> Self {
        let sampler = |address, mipmap_filter| {
            gpu.device.create_sampler(&wgpu::SamplerDescriptor {
                label: Some("cached texture"),
                address_mode_u: address,
                address_mode_v: address,
                mag_filter: wgpu::FilterMode::Linear,
                min_filter: wgpu::FilterMode::Linear,
                mipmap_filter,
                ..Default::default()
            })
        };
        use wgpu::AddressMode::{ClampToEdge, Repeat};
        Self {
            textures: Cache::default(),
            atlas: Atlas::default(),
            meshes: MeshCache::default(),
            layout: gpu.create_layout(
                "cached texture",
                &[
                    Gpu::COLOR_TEXTURE_BINDING,
                    wgpu::BindingType::Sampler(wgpu::SamplerBindingType::Filtering),
                ],
            ),
            bilinear: sampler(ClampToEdge, wgpu::MipmapFilterMode::Nearest),
            trilinear: [ClampToEdge, Repeat]
                .map(|address| sampler(address, wgpu::MipmapFilterMode::Linear)),
            budget,
            external_bytes: 0,
            uploaded_bytes: 0,
            change_count: 0,
        }
    }

    pub(crate) fn next_frame(&mut self) {
        self.meshes.next_frame();
        self.uploaded_bytes = 0;
    }

    /// Marks all textures as unused until they are requested again.
    pub(crate) fn release_textures(&mut self) {
        self.textures.next_frame();
    }

    /// Evicts unused textures until the cache plus `external_bytes` fits the budget.
    pub(crate) fn trim(&mut self, external_bytes: usize) {
        self.external_bytes = external_bytes;
        let available_bytes = self.texture_budget();
        while self.texture_bytes() > available_bytes
            && self.evict(self.texture_bytes() - available_bytes)
        {}
        // A few used tiles can pin many pages. Evict the emptiest pages; the next frame redraws
        // their tiles into free slots.
        let compaction_threshold = self.textures.bytes() + self.budget / 8;
        while self.texture_bytes() > available_bytes
            && self.atlas.unused_bytes() > compaction_threshold
            && let Some(page) = self.atlas.find_emptiest_page()
        {
            self.textures.retain(|cached| cached.texture.view != page);
            self.change_count += 1;
        }
    }

    /// Returns the part of the budget that is available for textures, in bytes.
    fn texture_budget(&self) -> usize {
        self.budget.saturating_sub(self.external_bytes + self.meshes.bytes())
    }

    /// Evicts unused textures until `bytes` are freed or none remain. Returns `true` if any was
    /// evicted.
    fn evict(&mut self, bytes: usize) -> bool {
        let before = self.textures.bytes();
        self.textures.trim(before.saturating_sub(bytes));
        self.textures.bytes() < before
    }

    fn texture_bytes(&self) -> usize {
        self.textures.bytes() + self.atlas.unused_bytes()
    }

    pub(crate) fn bytes(&self) -> usize {
        self.texture_bytes() + self.meshes.bytes()
    }

    /// Returns a counter. While it is unchanged, every key and mesh handle refers to the same GPU
    /// resource.
    pub(crate) fn revision(&self) -> u64 {
        self.change_count + self.meshes.revision
    }

    /// Returns the number of bytes uploaded in the current frame.
    pub(crate) fn uploaded_bytes(&self) -> usize {
        self.uploaded_bytes + self.meshes.uploaded_bytes
    }

    pub(crate) fn get_or_upload_terrain_mesh(
        &mut self,
        gpu: &Gpu,
        mesh: &Arc<GroundMesh>,
        is_wireframe: bool,
    ) -> MeshHandle {
        self.meshes.get_or_upload(gpu, (mesh, is_wireframe), || {
            let triangles = mesh.indices.as_chunks().0.iter();
            let edges = triangles.flat_map(|&[a, b, c]| [a, b, b, c, c, a]);
            let indices = if is_wireframe { edges.collect() } else { Cow::from(&mesh.indices) };
            (Cow::from(&mesh.vertices), indices)
        })
    }

    pub(crate) fn get_or_upload_base_texture(
        &mut self,
        gpu: &Gpu,
        base_texture: &Arc<Picture>,
    ) -> &CachedTexture {
        let key = Key::BaseTexture(Arc::as_ptr(base_texture).addr());
        if self.textures.peek(&key).is_none() {
            let (owner, uses_atlas) =
                (Box::new(Arc::downgrade(base_texture)), base_texture.texels.len() > 1);
            let cached = self.create_entry(gpu, key, base_texture.size, uses_atlas, owner);
            let destination = copy_destination(&cached.texture.view, cached.origin());
            gpu.write_texels(destination, base_texture.size, base_texture.texels.as_flattened());
            self.uploaded_bytes += size_of_val(&base_texture.texels[..]);
        }
        self.textures.touch(&key).expect("texture cache entry exists after insert")
    }

    pub(crate) fn get_image_bind_group(
        &mut self,
        gpu: &Gpu,
        image: &Image,
        is_repeating: bool,
    ) -> wgpu::BindGroup {
        self.get_or_upload_image(gpu, image, is_repeating, AlphaEncoding::Premultiplied).bind_group
    }

    /// Returns the mipmapped texture of `image`, uploading it on a cache miss. An image that
    /// exceeds the maximum texture size or a quarter of the budget is halved until it fits.
    pub(crate) fn get_or_upload_image(
        &mut self,
        gpu: &Gpu,
        image: &Image,
        is_repeating: bool,
        alpha: AlphaEncoding,
    ) -> BoundTexture {
        let key = Key::Image { id: image.id(), is_repeating, alpha };
        if let Some(cached) = self.textures.touch(&key) {
            return cached.texture.clone();
        }
        let _span = tracing::debug_span!("upload_image").entered();
        let (max_size, available_bytes) =
            (gpu.device.limits().max_texture_dimension_2d, (self.budget / 4).max(1 << 20));
        let fits = |level: &mipmaps::Level| {
            level.size[0].max(level.size[1]) <= max_size
                && level.texels.len() * 4 <= available_bytes
        };
        let levels: Vec<_> = mipmaps::generate_levels(image, alpha).filter(fits).collect();
        let (size, mip_level_count) = (levels[0].size, levels.len() as u32);
        let descriptor = wgpu::TextureDescriptor {
            mip_level_count,
            ..texture_descriptor("image", size, COLOR_FORMAT, USAGE)
        };
        let view = gpu.create_texture_from(&descriptor);
        for (mip_level, level) in (0..).zip(&levels) {
            let destination =
                wgpu::TexelCopyTextureInfo { mip_level, ..view.texture().as_image_copy() };
            gpu.write_texels(destination, level.size, level.texels.as_flattened());
            self.uploaded_bytes += size_of_val(&level.texels[..]);
        }
        let texture =
            bind_texture(gpu, &self.layout, view, &self.trilinear[usize::from(is_repeating)]);
        let _owner = Box::new(image.clone());
        let cached = CachedTexture { texture, size, revision: None, slot: None, _owner };
        self.textures.insert(key, cached, rgba_byte_count(size) / 3 * 4).texture.clone()
    }

    /// Returns the texture of `tile`, which may contain any revision of the tile, or none.
    pub(crate) fn get_or_create_tile(
        &mut self,
        gpu: &Gpu,
        tile: &Tile,
        role: Role,
    ) -> &mut CachedTexture {
        let key = Key::Tile(tile.key, role);
        if self.textures.peek(&key).is_some_and(|cached| cached.size == tile.size) {
            return self.textures.touch(&key).expect("texture cache entry exists after peek");
        }
        self.textures.remove(&key);
        self.create_entry(gpu, key, tile.size, role == Role::Displayed, Box::new(()))
    }

    fn create_entry(
        &mut self,
        gpu: &Gpu,
        key: Key,
        size: [u32; 2],
        uses_atlas: bool,
        _owner: Box<dyn Any + Send + Sync>,
    ) -> &mut CachedTexture {
        let slot = uses_atlas.then(|| self.allocate_slot(gpu, size)).flatten();
        let texture = slot.as_ref().map_or_else(
            || self.create_empty_texture(gpu, "tile or base texture", size),
            |slot| slot.page().clone(),
        );
        self.change_count += 1;
        let cached = CachedTexture { texture, size, revision: None, slot, _owner };
        self.textures.insert(key, cached, rgba_byte_count(size))
    }

    /// Allocates `size` in an existing atlas page, or in a new one if the budget allows an atlas
    /// and `size` fits a page.
    fn allocate_slot(&mut self, gpu: &Gpu, size: [u32; 2]) -> Option<Slot> {
        loop {
            if let Some(slot) = self.atlas.allocate(size) {
                return Some(slot);
            }
            let side =
                Atlas::select_page_size(self.budget, gpu.device.limits().max_texture_dimension_2d)?;
            let page =
                size.iter().all(|length| (1..=side).contains(length)).then_some([side; 2])?;
            // Pages are rarely freed, so 1/16 of the budget is reserved for mesh growth.
            let fits = self.texture_bytes() + rgba_byte_count(page) + self.budget / 16
                <= self.texture_budget();
            if fits || !self.evict(rgba_byte_count(page)) {
                let texture = self.create_empty_texture(gpu, "atlas page", page);
                return self.atlas.allocate_in_new_page(size, texture);
            }
        }
    }

    fn create_empty_texture(&self, gpu: &Gpu, label: &str, size: [u32; 2]) -> BoundTexture {
        bind_texture(
            gpu,
            &self.layout,
            gpu.create_texture(label, size, COLOR_FORMAT, USAGE),
            &self.bilinear,
        )
    }
}

fn bind_texture(
    gpu: &Gpu,
    layout: &wgpu::BindGroupLayout,
    view: wgpu::TextureView,
    sampler: &wgpu::Sampler,
) -> BoundTexture {
    let resources =
        [wgpu::BindingResource::TextureView(&view), wgpu::BindingResource::Sampler(sampler)];
    BoundTexture { bind_group: gpu.create_bind_group("cached texture", layout, resources), view }
}

pub(crate) fn copy_destination(
    view: &wgpu::TextureView,
    [x, y]: [u32; 2],
) -> wgpu::TexelCopyTextureInfo<'_> {
    let origin = wgpu::Origin3d { x, y, z: 0 };
    wgpu::TexelCopyTextureInfo { origin, ..view.texture().as_image_copy() }
}
