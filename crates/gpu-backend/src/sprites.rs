//! Draws sprites on top of the scene.

use std::ops::Range;
use std::sync::{Arc, Weak};

use draw_list::{DrawList, Sprite, SpriteAtlasPage, SpriteBatch};
use geo_math::View;
use geo_math::glam::DVec2;
use rustc_hash::FxHashMap;

use crate::layouts::{CLIP_TRANSFORM, ClipTransform, SPRITE_VERTEX, SpriteVertex};
use crate::target::{COLOR_FORMAT, PassFormat, PipelineDescriptor};
use crate::upload_buffer::{BufferRange, UploadBuffer, split_range};
use crate::{DrawStats, Gpu};

/// The maximum number of sprites per draw call, so that 16-bit indices address their vertices.
const MAX_SPRITES_PER_DRAW: usize = 1 << 13;

/// With fewer pixels per sprite than this, a software adapter draws one pre-composited full-screen
/// texture faster than the sprites.
const PIXELS_PER_SPRITE: usize = 100;

pub(crate) struct SpriteRenderer {
    module: wgpu::ShaderModule,
    layout: wgpu::BindGroupLayout,
    pipeline: Option<(PassFormat, wgpu::RenderPipeline)>,
    /// The bind group of each atlas page, keyed by its address.
    pages: FxHashMap<usize, (Weak<SpriteAtlasPage>, wgpu::BindGroup)>,
    indices: wgpu::Buffer,
    /// The clip transform buffer, with its current contents.
    clip_transform: (wgpu::Buffer, [[f32; 2]; 2]),
    upload_buffer: UploadBuffer,
    /// The batches from which `calls` was built.
    uploaded: Option<Arc<Vec<SpriteBatch>>>,
    /// The atlas page, index into `ranges` and quad range of each draw call.
    calls: Vec<(wgpu::BindGroup, usize, Range<u32>)>,
    /// Vertex buffer ranges of up to [`MAX_SPRITES_PER_DRAW`] quads each, from any atlas pages.
    ranges: Vec<BufferRange>,
    quads: Vec<[SpriteVertex; 4]>,
}

impl SpriteRenderer {
    pub(crate) fn new(gpu: &Gpu) -> Self {
        let quads = Vec::from_iter(
            (0..MAX_SPRITES_PER_DRAW as u16).map(|quad| [0, 1, 2, 2, 1, 3].map(|i| quad * 4 + i)),
        );
        let indices =
            gpu.create_buffer("sprite indices", size_of_val(&quads[..]), wgpu::BufferUsages::INDEX);
        gpu.queue.write_buffer(&indices, 0, bytemuck::cast_slice(&quads));
        Self {
            module: gpu.create_shader("sprite", shaders::SPRITE),
            layout: gpu.create_layout_from("sprite atlas page", 1, &[Gpu::COLOR_TEXTURE_BINDING]),
            pipeline: None,
            pages: FxHashMap::default(),
            indices,
            clip_transform: (
                gpu.create_buffer(
                    "sprite clip transform",
                    size_of::<ClipTransform>(),
                    wgpu::BufferUsages::VERTEX,
                ),
                Default::default(),
            ),
            upload_buffer: UploadBuffer::new("sprite vertices"),
            uploaded: None,
            calls: Vec::new(),
            ranges: Vec::new(),
            quads: Vec::new(),
        }
    }

    pub(crate) fn bytes(&self) -> usize {
        let pages = self.pages.values().filter_map(|(page, _)| page.upgrade());
        pages.map(|page| page.texels.len() * 4).sum::<usize>() + self.upload_buffer.bytes()
    }

    /// Uploads the sprites of `list` if they changed. `view` is the list's view or a crop of it.
    pub(crate) fn prepare(
        &mut self,
        gpu: &Gpu,
        list: &DrawList,
        view: &View,
        format: PassFormat,
        stats: &mut DrawStats,
    ) {
        if self.uploaded.as_ref().map(Arc::as_ptr) != list.sprites.as_ref().map(Arc::as_ptr) {
            self.uploaded.clone_from(&list.sprites);
            let (batches, size) = (list.sprite_batches(), list.view.size());
            let is_dense =
                count_sprites(batches) * PIXELS_PER_SPRITE > size[0] as usize * size[1] as usize;
            if is_dense && size[0].max(size[1]) <= SpriteAtlasPage::MAX_SIDE && gpu.is_software() {
                self.upload(gpu, &[SpriteBatch::flattened(batches, size)], stats);
            } else {
                self.upload(gpu, batches, stats);
            }
        }
        if self.pipeline.as_ref().is_none_or(|(cached, _)| *cached != format) {
            let descriptor = PipelineDescriptor {
                module: &self.module,
                entry_points: ["vs_sprite", "fs_sprite"],
                constants: &[("is_linear_target", f64::from(format.is_linear()))],
                bind_group_layouts: &[Some(&self.layout)],
                buffers: &[Some(SPRITE_VERTEX.layout), Some(CLIP_TRANSFORM.layout)],
                primitive: wgpu::PrimitiveState::default(),
                is_blended: true,
                depth_compare: wgpu::CompareFunction::Always,
                writes_depth: false,
            };
            self.pipeline = Some((format, format.create_pipeline(gpu, descriptor)));
        }
        let [full_center, crop_center] = [&list.view, view].map(View::principal_point);
        let scale = DVec2::new(2.0, -2.0) / view.bounds().size();
        let offset = (crop_center - full_center).round() * scale + DVec2::new(-1.0, 1.0);
        let (buffer, cached) = &mut self.clip_transform;
        let transform @ [scale, offset] = [scale, offset].map(|pair| pair.as_vec2().into());
        if std::mem::replace(cached, transform) != transform {
            gpu.queue.write_buffer(buffer, 0, bytemuck::bytes_of(&ClipTransform { scale, offset }));
        }
        stats.draw_calls += self.calls.len();
    }

    fn upload(&mut self, gpu: &Gpu, batches: &[SpriteBatch], stats: &mut DrawStats) {
        self.calls.clear();
        self.quads.clear();
        self.pages.retain(|_, (page, _)| page.strong_count() > 0);
        let bytes = count_sprites(batches) * size_of::<[SpriteVertex; 4]>();
        self.upload_buffer.recycle(2 * bytes);
        stats.uploaded_bytes += bytes;
        for SpriteBatch { atlas_page: page, sprites } in batches {
            let (_, group) = self.pages.entry(Arc::as_ptr(page).addr()).or_insert_with(|| {
                stats.uploaded_bytes += page.texels.len() * 4;
                (Arc::downgrade(page), upload_page(gpu, &self.layout, page))
            });
            let first = self.quads.len();
            self.quads.extend(sprites.iter().map(build_quad));
            let calls = split_range(first..self.quads.len(), MAX_SPRITES_PER_DRAW);
            self.calls
                .extend(calls.map(|(range_index, quads)| (group.clone(), range_index, quads)));
        }
        self.ranges.clear();
        self.ranges.extend(
            self.quads
                .chunks(MAX_SPRITES_PER_DRAW)
                .map(|chunk| self.upload_buffer.push(gpu, chunk)),
        );
    }

    pub(crate) fn record(&self, pass: &mut wgpu::RenderPass) {
        let Some((_, pipeline)) = self.pipeline.as_ref().filter(|_| !self.calls.is_empty()) else {
            return;
        };
        pass.set_pipeline(pipeline);
        pass.set_index_buffer(self.indices.slice(..), wgpu::IndexFormat::Uint16);
        pass.set_vertex_buffer(1, self.clip_transform.0.slice(..));
        for (page, range_index, quads) in &self.calls {
            pass.set_bind_group(0, page, &[]);
            pass.set_vertex_buffer(0, self.ranges[*range_index].slice());
            pass.draw_indexed(6 * quads.start..6 * quads.end, 0, 0..1);
        }
    }
}

fn count_sprites(batches: &[SpriteBatch]) -> usize {
    batches.iter().map(|batch| batch.sprites.len()).sum()
}

/// Expands a sprite to four vertices, since instancing is slow on a software adapter.
#[inline]
fn build_quad(&Sprite { pixel, texel, size: [width, height], tint }: &Sprite) -> [SpriteVertex; 4] {
    let vertex = |x: u16, y: u16| SpriteVertex {
        pixel: [pixel[0] as f32 + f32::from(x), pixel[1] as f32 + f32::from(y)],
        texel: [texel[0].saturating_add(x), texel[1].saturating_add(y)],
        tint,
    };
    [vertex(0, 0), vertex(width, 0), vertex(0, height), vertex(width, height)]
}

fn upload_page(
    gpu: &Gpu,
    layout: &wgpu::BindGroupLayout,
    page: &SpriteAtlasPage,
) -> wgpu::BindGroup {
    let usage = wgpu::TextureUsages::TEXTURE_BINDING | wgpu::TextureUsages::COPY_DST;
    let view = gpu.create_texture("sprite atlas page", page.size, COLOR_FORMAT, usage);
    gpu.write_texels(view.texture().as_image_copy(), page.size, page.texels.as_flattened());
    gpu.create_bind_group_from(
        "sprite atlas page",
        1,
        layout,
        [wgpu::BindingResource::TextureView(&view)],
    )
}
