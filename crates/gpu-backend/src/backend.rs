use std::fmt;

use draw_list::{DrawList, Painter, PickDrawList, Region};
use geo_math::{Color, Image, View};

use crate::custom::{CustomRenderableState, GpuRenderable};
use crate::intermediate::IntermediateTarget;
use crate::models::ModelRenderer;
use crate::pick_pass::{PendingIds, PickRenderer};
use crate::readback::Readback;
use crate::resource_cache::{ResourceCache, Role};
use crate::sprites::SpriteRenderer;
use crate::target::{COLOR_FORMAT, DEPTH_FORMAT, PassAttachments, PassFormat};
use crate::terrain_pass::TerrainRenderer;
use crate::tiles::{TileContext, TileRenderer};
use crate::{DrawStats, Gpu, GpuError};

/// The maximum width and height of one render target, which bounds the memory of the multisample
/// and depth attachments. Larger images are drawn in chunks.
const MAX_CHUNK_SIZE: u32 = 4096;

/// The parameters that determine the attachments of a frame.
#[derive(Clone, Copy, PartialEq)]
struct AttachmentKey {
    size: [u32; 2],
    /// The format of the pass that draws all but custom renderables.
    format: PassFormat,
    target_color: wgpu::TextureFormat,
    has_renderables: bool,
}

/// Renders draw lists, and caches their textures and meshes on the GPU between frames.
pub struct Backend {
    gpu: Gpu,
    resources: ResourceCache,
    tiles: TileRenderer,
    terrain: TerrainRenderer,
    /// Created for the first draw list that has models.
    models: Option<ModelRenderer>,
    /// Created for the first draw list that has sprites.
    sprites: Option<SpriteRenderer>,
    /// Created for the first pick pass.
    pick: Option<PickRenderer>,
    renderables: Vec<CustomRenderableState>,
    /// The attachments of the previous frame, with their key.
    attachments: Option<(AttachmentKey, PassAttachments)>,
    /// Present while the target expects linear light.
    intermediate: Option<IntermediateTarget>,
    offscreen: Option<wgpu::TextureView>,
    /// The draw list, target and format of the previous frame, if it was drawn incrementally.
    previous_frame: Option<(DrawList, wgpu::TextureView, PassFormat)>,
    samples: u32,
    stats: DrawStats,
}

impl fmt::Debug for Backend {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Backend")
            .field("gpu", &self.gpu)
            .field("stats", &self.stats)
            .finish_non_exhaustive()
    }
}

impl Backend {
    /// The maximum number of pixels in an image.
    pub const MAX_PIXELS: u64 = 1 << 30;

    /// Creates a back end on `gpu`. Pipelines are created on first use.
    pub fn new(gpu: Gpu) -> Self {
        Self {
            resources: ResourceCache::new(&gpu, 256 << 20),
            tiles: TileRenderer::new(&gpu),
            terrain: TerrainRenderer::new(&gpu),
            models: None,
            sprites: None,
            pick: None,
            renderables: Vec::new(),
            attachments: None,
            intermediate: None,
            offscreen: None,
            previous_frame: None,
            samples: 4,
            stats: DrawStats::default(),
            gpu,
        }
    }

    /// Returns the device. A device that this crate created is replaced if it is lost.
    pub fn gpu(&self) -> &Gpu {
        &self.gpu
    }

    /// Sets the budget for cached GPU resources in bytes. The default is 256 MiB. Resources that
    /// the current frame uses are retained even if they exceed it.
    pub fn set_budget(&mut self, bytes: usize) {
        self.resources.budget = bytes;
    }

    /// Enables or disables 4x multisampling of the frame. It is enabled by default. Draped shapes
    /// are always multisampled.
    pub fn set_antialiasing(&mut self, is_enabled: bool) {
        self.samples = if is_enabled { 4 } else { 1 };
    }

    /// Sets whether drape tiles of solid colours are rasterised on the CPU and uploaded, which
    /// gives the same image. By default this is enabled only on a software adapter, whose own
    /// rasteriser is slower.
    pub fn set_cpu_rasterization(&mut self, is_enabled: bool) {
        self.tiles.uses_cpu = is_enabled;
    }

    /// Sets the custom renderables that every later frame draws, and returns the previous ones.
    pub fn set_renderables(
        &mut self,
        renderables: Vec<Box<dyn GpuRenderable>>,
    ) -> Vec<Box<dyn GpuRenderable>> {
        let old = std::mem::replace(
            &mut self.renderables,
            renderables.into_iter().map(CustomRenderableState::new).collect(),
        );
        old.into_iter().map(|state| state.renderable).collect()
    }

    /// Returns the statistics of the most recent frame.
    pub fn stats(&self) -> DrawStats {
        self.stats
    }

    /// Draws `list` into `target`, whose size must equal that of the list's view, and submits
    /// without waiting. An sRGB or float `format` receives the same image as any other, at the cost
    /// of one more pass.
    ///
    /// # Errors
    ///
    /// [`GpuError::DeviceLost`] if the device was lost; [`GpuError::Device`] if wgpu reports an
    /// error, for example because `target` has a different size or format.
    pub fn draw(
        &mut self,
        list: &DrawList,
        painter: &dyn Painter,
        target: &wgpu::TextureView,
        format: wgpu::TextureFormat,
    ) -> Result<(), GpuError> {
        self.run_frame(list, painter, |backend| {
            backend.draw_view(list, (&list.view, None), target, format);
            Ok(())
        })
    }

    /// Draws `list` incrementally into a `target` that nothing else draws into.
    ///
    /// If the previous frame was drawn by this method into the same target, nothing is drawn unless
    /// the two lists differ. Without antialiasing, only the damaged rectangle is redrawn.
    ///
    /// # Errors
    ///
    /// Returns the errors of [`draw`](Self::draw).
    pub fn draw_incremental(
        &mut self,
        list: &DrawList,
        painter: &dyn Painter,
        target: &wgpu::TextureView,
        format: wgpu::TextureFormat,
    ) -> Result<(), GpuError> {
        let pass_format = self.pass_format(format);
        // Custom renderables report no damage, so they force a full redraw.
        let previous_frame = self.previous_frame.take();
        let cached =
            previous_frame.as_ref().filter(|(previous_list, previous_target, previous_format)| {
                (&previous_list.view, previous_target, *previous_format)
                    == (&list.view, target, pass_format)
                    && self.renderables.is_empty()
            });
        let region = cached.map(|(previous_list, ..)| {
            let damage = list.damage_since(previous_list);
            let [origin, size] =
                [damage.min, damage.size()].map(|pair| pair.to_array().map(|value| value as u32));
            Region { origin, size }
        });
        self.run_frame(list, painter, |backend| {
            if region.is_none_or(|region| !region.size.contains(&0)) {
                // On a tile-based GPU, reloading multisampled attachments costs more than it saves,
                // and Mesa applies the scissor rectangle to them incorrectly.
                let region = region
                    .filter(|region| region.size != list.view.size() && pass_format.samples == 1);
                backend.draw_view(list, (&list.view, region), target, format);
            }
            Ok(())
        })?;
        let mut cached = previous_frame
            .map_or_else(|| DrawList::new(list.view), |(previous_list, ..)| previous_list);
        cached.clone_from(list);
        self.previous_frame =
            self.renderables.is_empty().then(|| (cached, target.clone(), pass_format));
        Ok(())
    }

    /// Uploads the resources that [`record`](Self::record) needs to draw `list` into a host's
    /// render pass of `format`.
    ///
    /// # Errors
    ///
    /// [`GpuError::DeviceLost`] if the device was lost; [`GpuError::Device`] if wgpu reports an
    /// error.
    pub fn prepare(
        &mut self,
        list: &DrawList,
        painter: &dyn Painter,
        format: PassFormat,
    ) -> Result<(), GpuError> {
        self.run_frame(list, painter, |backend| {
            backend.prepare_view(list, (&list.view, None), format, format);
            Ok(())
        })
    }

    /// Records the most recently [prepared](Self::prepare) frame into `pass`. The pass must be
    /// submitted before the next frame is prepared.
    pub fn record(&self, pass: &mut wgpu::RenderPass) {
        self.terrain.record(pass, &self.resources);
        self.record_renderables(pass);
        self.record_models_and_sprites(pass);
    }

    fn record_renderables(&self, pass: &mut wgpu::RenderPass) {
        self.renderables.iter().for_each(|state| state.record(pass));
    }

    fn record_models_and_sprites(&self, pass: &mut wgpu::RenderPass) {
        if let Some(models) = &self.models {
            models.record(pass, &self.resources.meshes);
        }
        if let Some(sprites) = &self.sprites {
            sprites.record(pass);
        }
    }

    /// Draws `list` and reads the pixels back. An image larger than the maximum texture size is
    /// drawn in chunks. If a device that this crate created is lost, it is replaced and the frame
    /// is retried once.
    ///
    /// # Errors
    ///
    /// [`GpuError::ImageSize`] if [`check_size`](Self::check_size) rejects the size of the view;
    /// [`GpuError::OutOfMemory`] if the image cannot be allocated; any other [`GpuError`] if the
    /// device fails or cannot be replaced.
    pub fn draw_image(
        &mut self,
        list: &DrawList,
        painter: &dyn Painter,
    ) -> Result<Image, GpuError> {
        let [width, height] = Self::check_size(list.view.size())?;
        let (mut rgba, bytes) = (Vec::new(), (width as usize * height as usize).saturating_mul(4));
        rgba.try_reserve_exact(bytes).map_err(|_| GpuError::OutOfMemory(width, height))?;
        rgba.resize(bytes, 0);
        self.draw_chunks(list, painter, |gpu, texture, [left, top]| {
            Readback::start(gpu, gpu.create_encoder("image readback"), texture).read_rows(
                |row, bytes| {
                    rgba[((top as usize + row) * width as usize + left as usize) * 4..]
                        [..bytes.len()]
                        .copy_from_slice(bytes);
                },
            )
        })?;
        if list.background.a < 255 {
            rgba.as_chunks_mut()
                .0
                .iter_mut()
                .for_each(|pixel| *pixel = Color::from_premultiplied(*pixel).to_array());
        }
        Image::new(width, height, rgba).ok_or(GpuError::ImageSize(width, height))
    }

    /// Draws `list` off screen and waits for the GPU, without readback. Intended for timing.
    ///
    /// # Errors
    ///
    /// Returns the errors of [`draw_image`](Self::draw_image), except [`GpuError::OutOfMemory`].
    pub fn draw_and_wait(
        &mut self,
        list: &DrawList,
        painter: &dyn Painter,
    ) -> Result<(), GpuError> {
        Self::check_size(list.view.size())?;
        self.draw_chunks(list, painter, |gpu, _, _| gpu.wait_until_idle())
    }

    /// Submits the pick pass for `list` without waiting for it. A prepared frame remains valid.
    ///
    /// # Errors
    ///
    /// [`GpuError::ImageSize`] or [`GpuError::PickSize`] if the view is empty or too large;
    /// [`GpuError::DeviceLost`] or [`GpuError::Device`] if the device fails.
    pub fn draw_ids(&mut self, list: &PickDrawList) -> Result<PendingIds, GpuError> {
        let _span = tracing::debug_span!("draw_pick_pass").entered();
        let max_size = self.gpu.max_target_size();
        if Self::check_size(list.terrain.view.size())?.iter().any(|&side| side > max_size) {
            return Err(GpuError::PickSize(max_size));
        }
        let Self { gpu, resources, pick, renderables, .. } = self;
        gpu.with_error_scopes(|| {
            Ok(pick.get_or_insert_with(|| PickRenderer::new(gpu)).draw(
                gpu,
                resources,
                list,
                renderables,
            ))
        })
    }

    /// Returns the number of custom renderables.
    pub fn renderable_count(&self) -> usize {
        self.renderables.len()
    }

    /// Validates an image size and returns it unchanged.
    ///
    /// # Errors
    ///
    /// [`GpuError::ImageSize`] if the pixel count is 0 or exceeds [`MAX_PIXELS`](Self::MAX_PIXELS).
    pub fn check_size([width, height]: [u32; 2]) -> Result<[u32; 2], GpuError> {
        let is_valid = (1..=Self::MAX_PIXELS).contains(&(u64::from(width) * u64::from(height)));
        if is_valid { Ok([width, height]) } else { Err(GpuError::ImageSize(width, height)) }
    }

    fn draw_chunks(
        &mut self,
        list: &DrawList,
        painter: &dyn Painter,
        mut on_chunk: impl FnMut(&Gpu, &wgpu::Texture, [u32; 2]) -> Result<(), GpuError>,
    ) -> Result<(), GpuError> {
        let ([width, height], limits) = (list.view.size(), self.gpu.device.limits());
        let side = MAX_CHUNK_SIZE.min(self.gpu.max_target_size());
        let mut draw_all_chunks = |backend: &mut Self| {
            for origin in (0..height)
                .step_by(side as usize)
                .flat_map(|top| (0..width).step_by(side as usize).map(move |left| [left, top]))
            {
                let size = [side.min(width - origin[0]), side.min(height - origin[1])];
                let cached = backend
                    .offscreen
                    .take()
                    .filter(|view| [view.texture().width(), view.texture().height()] == size);
                let target = cached.unwrap_or_else(|| {
                    backend.gpu.create_labeled_target("off-screen frame", size, COLOR_FORMAT)
                });
                backend.draw_view(
                    list,
                    (&list.view.cropped(origin, size), None),
                    &target,
                    COLOR_FORMAT,
                );
                on_chunk(&backend.gpu, backend.offscreen.insert(target).texture(), origin)?;
            }
            Ok(())
        };
        match self.run_frame(list, painter, &mut draw_all_chunks) {
            Err(GpuError::DeviceLost) if self.gpu.is_owned() => {
                let (budget, samples) = (self.resources.budget, self.samples);
                let mut replacement = Self { samples, ..Self::new(Gpu::with_limits(limits)?) };
                replacement.set_renderables(self.set_renderables(Vec::new()));
                *self = replacement;
                self.set_budget(budget);
                self.run_frame(list, painter, draw_all_chunks)
            }
            result => result,
        }
    }

    /// Redraws the stale drape tiles of `list`, runs `passes`, and evicts resources that exceed the
    /// budget.
    fn run_frame(
        &mut self,
        list: &DrawList,
        painter: &dyn Painter,
        passes: impl FnOnce(&mut Self) -> Result<(), GpuError>,
    ) -> Result<(), GpuError> {
        let _span = tracing::debug_span!("draw_frame").entered();
        (self.stats, self.previous_frame) = Default::default();
        let result = self.gpu.clone().with_error_scopes(|| {
            self.resources.next_frame();
            if !self.terrain.begin_frame(list, &self.resources) {
                self.resources.release_textures();
                let tiles = list.patches.iter().flat_map(|patch| [patch.shapes, patch.lifted]);
                let Self { gpu, resources, stats, .. } = self;
                let mut context = TileContext { gpu, resources, painter, stats };
                self.tiles.update_tiles(
                    &mut context,
                    Role::Displayed,
                    &mut tiles.filter_map(|drape| Some(drape?.0)),
                );
            }
            passes(self)?;
            let external_bytes = self.tiles.bytes()
                + self.models.as_ref().map_or(0, ModelRenderer::bytes)
                + self.sprites.as_ref().map_or(0, SpriteRenderer::bytes);
            self.resources.trim(external_bytes);
            self.stats.uploaded_bytes += self.resources.uploaded_bytes();
            self.stats.resident_bytes = self.resources.bytes() + external_bytes;
            Ok(())
        });
        // A failed frame may have left invalid resources, which a render bundle must not reference.
        result.inspect_err(|_| self.terrain.invalidate())
    }

    fn pass_format(&self, color: wgpu::TextureFormat) -> PassFormat {
        PassFormat { color, depth: Some(DEPTH_FORMAT), samples: self.samples }
    }

    fn prepare_view(
        &mut self,
        list: &DrawList,
        (view, region): (&View, Option<Region>),
        format: PassFormat,
        renderable_format: PassFormat,
    ) {
        let Self { gpu, resources, stats, .. } = self;
        self.terrain.prepare(gpu, resources, list, (view, region), format, stats);
        if self.models.is_some() || !list.models.is_empty() {
            let models = self.models.get_or_insert_with(|| ModelRenderer::new(gpu));
            models.prepare(gpu, resources, list, view, format, stats);
        }
        if self.sprites.is_some() || list.sprites.is_some() {
            let sprites = self.sprites.get_or_insert_with(|| SpriteRenderer::new(gpu));
            sprites.prepare(gpu, list, view, format, stats);
        }
        self.renderables
            .iter_mut()
            .for_each(|state| state.prepare(gpu, list, view, renderable_format));
    }

    fn draw_view(
        &mut self,
        list: &DrawList,
        (view, region): (&View, Option<Region>),
        target: &wgpu::TextureView,
        color: wgpu::TextureFormat,
    ) {
        let (target_format, has_renderables) =
            (self.pass_format(color), !self.renderables.is_empty());
        let encoded_color =
            IntermediateTarget::select_format(&self.gpu, target_format, has_renderables);
        let format = self.pass_format(encoded_color.unwrap_or(color));
        self.prepare_view(list, (view, region), format, target_format);
        let key = AttachmentKey { size: view.size(), format, target_color: color, has_renderables };
        let attachments = self.take_attachments(key);
        let [r, g, b, a] =
            list.background.to_premultiplied().map(|channel| f64::from(channel) / 255.0);
        let [r, g, b] = [r, g, b].map(|encoded| {
            if format.is_linear() { Color::srgb_to_linear(encoded) } else { encoded }
        });
        let mut encoder = self.gpu.create_encoder("frame");
        let attachment =
            self.intermediate.as_ref().map_or(target, |intermediate| &intermediate.view);
        let mut pass = attachments.begin(
            &mut encoder,
            attachment,
            region.is_none().then_some(wgpu::Color { r, g, b, a }),
        );
        if let Some(Region { origin: [x, y], size: [width, height] }) = region {
            pass.set_scissor_rect(x, y, width, height);
        }
        if has_renderables && format != target_format {
            // Custom renderables write linear light, so they need a pass of their own.
            self.terrain.record(&mut pass, &self.resources);
            drop(pass);
            self.record_renderables(&mut attachments.resume(&mut encoder, attachment, color));
            self.record_models_and_sprites(&mut attachments.resume(
                &mut encoder,
                attachment,
                format.color,
            ));
        } else {
            self.record(&mut pass);
            drop(pass);
        }
        if let Some(intermediate) = &self.intermediate {
            intermediate.record_decode(&self.gpu, &mut encoder, target, region);
            self.stats.draw_calls += 1;
        }
        self.gpu.queue.submit([encoder.finish()]);
        self.attachments = Some((key, attachments));
    }

    /// Returns the attachments for `key`, and updates `self.intermediate` to match. Reuses the
    /// attachments of the previous frame if it had the same key.
    fn take_attachments(&mut self, key: AttachmentKey) -> PassAttachments {
        if let Some((_, attachments)) =
            self.attachments.take().filter(|(previous, _)| *previous == key)
        {
            return attachments;
        }
        let AttachmentKey { size, format, target_color, has_renderables } = key;
        let is_indirect = format.color != target_color;
        let view_format = (is_indirect && has_renderables).then_some(target_color);
        let (previous, formats) =
            (self.intermediate.take(), (format.color, view_format.as_slice()));
        self.intermediate = is_indirect
            .then(|| IntermediateTarget::new(&self.gpu, size, formats, target_color, previous));
        PassAttachments::with_view_formats(&self.gpu, "frame", format, size, view_format.as_slice())
    }
}
