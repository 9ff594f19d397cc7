//! Draws the terrain and the sky.

mod pipelines;
mod uniforms;

use std::sync::Arc;

use draw_list::{DrawList, GroundVertex, PatchDraw, Picture, Region};
use geo_math::{Color, View};
use rustc_hash::FxHashMap;

use self::pipelines::PipelineKey;
pub(crate) use self::uniforms::build_frame_uniforms;
use self::uniforms::eye_in_world_copy;
use crate::gpu::bind_prefix;
use crate::layouts::{FrameUniforms, PatchInstance};
use crate::meshes::MeshHandle;
use crate::recorder::Recorder;
use crate::resource_cache::{CachedTexture, ResourceCache, Role};
use crate::target::PassFormat;
use crate::{DrawStats, Gpu};

/// The number of consecutive patches that sort as being at the same distance.
const PATCHES_PER_BAND: u32 = 48;

struct Draw {
    pipeline_key: PipelineKey,
    mesh: MeshHandle,
    /// The bind groups of the base texture, the drape tile and the overlay tile.
    textures: [Option<wgpu::BindGroup>; 3],
    instance: u32,
}

impl Draw {
    /// Sorts by pipeline, then front to back for early depth rejection, then by atlas page within a
    /// distance band.
    fn sort_key(&self) -> impl Ord {
        (
            self.pipeline_key.sort_key(),
            self.instance / PATCHES_PER_BAND,
            &self.textures,
            self.instance,
        )
    }
}

pub(crate) struct TerrainRenderer {
    module: wgpu::ShaderModule,
    frame_layout: wgpu::BindGroupLayout,
    /// The [`FrameUniforms`] followed by the instances, so that one write uploads both.
    bytes: Vec<u8>,
    buffer: Option<(wgpu::Buffer, wgpu::BindGroup)>,
    pipelines: FxHashMap<(PassFormat, PipelineKey), wgpu::RenderPipeline>,
    fallback_texture: Arc<Picture>,
    draws: Vec<Draw>,
    sky: Option<PipelineKey>,
    /// The prepared format, and the bind group used where a draw has no texture.
    prepared: Option<(PassFormat, wgpu::BindGroup)>,
    /// The world-copy X offset of each instance.
    world_offsets_x: Vec<f64>,
    triangle_count: usize,
    /// The cache key of `draws`: the patches, the resource revision and, while the draws are
    /// reusable, the format and the atmosphere and wireframe flags.
    patches: Vec<PatchDraw>,
    revision: u64,
    settings: Option<(PassFormat, bool, bool)>,
    /// The recorded commands, created when `draws` is first reused. wgpu validates a bundle only
    /// once.
    bundle: Option<wgpu::RenderBundle>,
}

impl TerrainRenderer {
    pub(crate) fn new(gpu: &Gpu) -> Self {
        Self {
            module: gpu.create_shader("terrain", shaders::TERRAIN),
            frame_layout: gpu.create_layout("frame uniforms", &[Gpu::UNIFORM_BINDING]),
            bytes: Vec::new(),
            buffer: None,
            pipelines: FxHashMap::default(),
            fallback_texture: Arc::new(Picture::plain(Color::BLACK)),
            draws: Vec::new(),
            sky: None,
            prepared: None,
            world_offsets_x: Vec::new(),
            triangle_count: 0,
            patches: Vec::new(),
            revision: 0,
            settings: None,
            bundle: None,
        }
    }

    /// Uploads the resources that [`record`](Self::record) needs to draw `list` from `view`. With a
    /// `region`, only that rectangle is drawn, over the previous frame.
    pub(crate) fn prepare(
        &mut self,
        gpu: &Gpu,
        resources: &mut ResourceCache,
        list: &DrawList,
        (view, region): (&View, Option<Region>),
        format: PassFormat,
        stats: &mut DrawStats,
    ) {
        let settings = (format, list.atmosphere.is_some(), list.wireframe.is_some());
        if region.is_none()
            && self.settings == Some(settings)
            && self.revision == resources.revision()
        {
            self.update_eye(list, view);
            // wgpu panics if a bundle is created on a lost device, and only a write detects the
            // loss immediately.
            if self.upload(gpu) && self.bundle.is_none() {
                self.bundle = Some(self.create_bundle(gpu, resources, format));
            }
        } else {
            self.rebuild_draws(gpu, resources, list, (view, region), format);
            self.patches.clone_from(&list.patches);
            (self.settings, self.bundle) = (region.is_none().then_some(settings), None);
            self.revision = resources.revision();
        }
        stats.terrain_triangles += self.triangle_count;
        stats.draw_calls += self.draws.len() + usize::from(self.sky.is_some());
    }

    /// Starts a frame. Returns `true` if the patches of `list` equal the previous ones and all
    /// their resources are still cached.
    pub(crate) fn begin_frame(&mut self, list: &DrawList, resources: &ResourceCache) -> bool {
        let is_unchanged = self.settings.is_some()
            && self.revision == resources.revision()
            && self.patches.len() == list.patches.len()
            && self
                .patches
                .iter()
                .zip(&list.patches)
                .all(|(previous, current)| previous.is_same_as(current));
        self.settings = self.settings.filter(|_| is_unchanged);
        is_unchanged
    }

    /// Forces the next frame to rebuild its draws.
    pub(crate) fn invalidate(&mut self) {
        self.settings = None;
    }

    fn update_eye(&mut self, list: &DrawList, view: &View) {
        let (uniforms, instances) = self.bytes.split_at_mut(size_of::<FrameUniforms>());
        uniforms.copy_from_slice(bytemuck::bytes_of(&build_frame_uniforms(list, view)));
        let (instances, _) = instances.as_chunks_mut::<{ size_of::<PatchInstance>() }>();
        for (bytes, &offset_x) in instances.iter_mut().zip(&self.world_offsets_x) {
            let GroundVertex { position_high: eye_high, position_low: eye_low, .. } =
                eye_in_world_copy(view, offset_x);
            let updated =
                PatchInstance { eye_high, eye_low, ..bytemuck::pod_read_unaligned(bytes) };
            bytes.copy_from_slice(bytemuck::bytes_of(&updated));
        }
    }

    fn rebuild_draws(
        &mut self,
        gpu: &Gpu,
        resources: &mut ResourceCache,
        list: &DrawList,
        (view, region): (&View, Option<Region>),
        format: PassFormat,
    ) {
        bytemuck::bytes_of(&build_frame_uniforms(list, view)).clone_into(&mut self.bytes);
        let region = region.map(|region| view.cropped(region.origin, region.size));
        let region = region.map(|view| (view, view.frustum()));
        let visible_patches = list.patches.iter().filter(|patch| {
            !patch.mesh.indices.is_empty()
                && region
                    .as_ref()
                    .is_none_or(|(view, frustum)| patch.may_be_visible_in(view, frustum))
        });
        self.world_offsets_x.clear();
        self.triangle_count = 0;
        self.draws.clear();
        let to_binding =
            |cached: &CachedTexture| (cached.texture.bind_group.clone(), cached.origin());
        for (instance, patch) in (0..).zip(visible_patches) {
            let (base_texture, _) = &patch.picture;
            let base_texture = (base_texture.texels.len() > 1)
                .then(|| to_binding(resources.get_or_upload_base_texture(gpu, base_texture)));
            let [drape, overlay] = [patch.shapes, patch.lifted].map(|drape| {
                drape.map(|(tile, _)| {
                    to_binding(resources.get_or_create_tile(gpu, &tile, Role::Displayed))
                })
            });
            let pipeline_key = PipelineKey::Terrain {
                has_base_texture: base_texture.is_some(),
                has_drape: drape.is_some(),
                has_overlay: overlay.is_some(),
                has_atmosphere: list.atmosphere.is_some(),
            };
            if list.wireframe.is_some() {
                let (mesh, textures) = (
                    resources.get_or_upload_terrain_mesh(gpu, &patch.mesh, true),
                    Default::default(),
                );
                self.draws.push(Draw {
                    pipeline_key: PipelineKey::Wireframe,
                    mesh,
                    textures,
                    instance,
                });
            }
            let mesh = resources.get_or_upload_terrain_mesh(gpu, &patch.mesh, false);
            let cached = [base_texture, drape, overlay];
            let origins =
                cached.each_ref().map(|cached| cached.as_ref().map_or([0; 2], |cached| cached.1));
            let textures = cached.map(|cached| Some(cached?.0));
            self.draws.push(Draw { pipeline_key, mesh, textures, instance });
            self.triangle_count += patch.mesh.indices.len() / 3;
            self.world_offsets_x.push(patch.shift);
            self.bytes
                .extend_from_slice(bytemuck::bytes_of(&PatchInstance::new(patch, view, origins)));
        }
        self.draws.sort_unstable_by(|a, b| a.sort_key().cmp(&b.sort_key()));
        self.upload(gpu);
        self.sky =
            list.atmosphere.map(|_| PipelineKey::Sky).or(region.map(|_| PipelineKey::Background));
        self.prepared = Some((
            format,
            resources
                .get_or_upload_base_texture(gpu, &self.fallback_texture)
                .texture
                .bind_group
                .clone(),
        ));
        let runs = self.draws.chunk_by(|a, b| a.pipeline_key == b.pipeline_key);
        for pipeline_key in runs.map(|run| run[0].pipeline_key).chain(self.sky) {
            if !self.pipelines.contains_key(&(format, pipeline_key)) {
                self.pipelines.insert(
                    (format, pipeline_key),
                    pipeline_key.create_pipeline(
                        gpu,
                        &self.module,
                        [&self.frame_layout, &resources.layout],
                        format,
                    ),
                );
            }
        }
    }

    fn create_bundle(
        &self,
        gpu: &Gpu,
        resources: &ResourceCache,
        format: PassFormat,
    ) -> wgpu::RenderBundle {
        let depth_stencil = format.depth.map(|format| wgpu::RenderBundleDepthStencil {
            format,
            depth_read_only: false,
            stencil_read_only: true,
        });
        let mut encoder =
            gpu.device.create_render_bundle_encoder(&wgpu::RenderBundleEncoderDescriptor {
                label: Some("terrain"),
                color_formats: &[Some(format.color)],
                depth_stencil,
                sample_count: format.samples,
                ..Default::default()
            });
        self.encode(&mut encoder, resources);
        encoder.finish(&wgpu::RenderBundleDescriptor { label: Some("terrain") })
    }

    /// Uploads the uniforms and instances. Returns `true` if the device accepted the write.
    fn upload(&mut self, gpu: &Gpu) -> bool {
        let cached =
            self.buffer.take().filter(|(buffer, _)| buffer.size() >= self.bytes.len() as u64);
        let (buffer, _) = self.buffer.insert(cached.unwrap_or_else(|| {
            let usage = wgpu::BufferUsages::UNIFORM | wgpu::BufferUsages::VERTEX;
            let buffer = gpu.create_buffer(
                "frame uniforms and patch instances",
                self.bytes.len().next_power_of_two(),
                usage,
            );
            let group = gpu.create_bind_group(
                "frame uniforms",
                &self.frame_layout,
                [bind_prefix::<FrameUniforms>(&buffer)],
            );
            (buffer, group)
        }));
        let size = wgpu::BufferSize::new(self.bytes.len() as u64);
        let staging = size.and_then(|size| gpu.queue.write_buffer_with(buffer, 0, size));
        staging.map(|mut staging| staging.copy_from_slice(&self.bytes)).is_some()
    }

    pub(crate) fn record(&self, pass: &mut wgpu::RenderPass, resources: &ResourceCache) {
        match &self.bundle {
            Some(bundle) => pass.execute_bundles([bundle]),
            None => self.encode(pass, resources),
        }
    }

    fn encode<'a>(&'a self, pass: &mut impl Recorder<'a>, resources: &'a ResourceCache) {
        let (Some((format, fallback_texture)), Some((buffer, frame))) =
            (&self.prepared, &self.buffer)
        else {
            return;
        };
        pass.bind_group(0, Some(frame));
        [1, 2].into_iter().for_each(|index| pass.bind_group(index, Some(fallback_texture)));
        pass.bind_vertex_buffer(1, buffer.slice(size_of::<FrameUniforms>() as u64..));
        let mut page = None;
        for run in self.draws.chunk_by(|a, b| a.pipeline_key == b.pipeline_key) {
            pass.bind_pipeline(&self.pipelines[&(*format, run[0].pipeline_key)]);
            for Draw { mesh, textures, instance, .. } in run {
                for (index, texture) in (1..).zip(textures) {
                    texture.iter().for_each(|group| pass.bind_group(index, Some(group)));
                }
                resources.meshes.draw(pass, mesh, *instance..instance + 1, &mut page);
            }
        }
        if let Some(pipeline_key) = self.sky {
            pass.bind_pipeline(&self.pipelines[&(*format, pipeline_key)]);
            pass.draw_fullscreen_triangle();
        }
    }
}
