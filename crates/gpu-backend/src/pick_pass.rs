//! The pick pass, which renders an integer ID per pixel and reads the IDs back asynchronously.

use draw_list::{Batch, PickDrawList, Tile};
use rustc_hash::FxHashMap;

use crate::custom::CustomRenderableState;
use crate::layouts::{
    CLIP_TRANSFORM, ClipTransform, PATCH_INSTANCE, PICK_VERTEX, PatchInstance, PickVertex,
    TERRAIN_VERTEX, TILE_VERTEX,
};
use crate::readback::Readback;
use crate::resource_cache::ResourceCache;
use crate::target::{PICK_FORMAT, PassAttachments, PassFormat, PipelineDescriptor};
use crate::terrain_pass::build_frame_uniforms;
use crate::tiles::split_to_buffer_limit;
use crate::upload_buffer::UploadBuffer;
use crate::{Gpu, GpuError};

const TILE_FORMAT: PassFormat = PassFormat { depth: None, ..PICK_FORMAT };
/// The maximum vertex count of one draw: a multiple of 3 that fits the buffer limit of any device.
const MAX_DRAW_VERTICES: usize = 3 << 14;

/// The pending result of a pick pass.
#[derive(Debug)]
pub struct PendingIds(Readback);

impl PendingIds {
    /// Returns `true` if [`wait`](Self::wait) would not block.
    pub fn is_ready(&self) -> bool {
        self.0.is_ready()
    }

    /// Blocks until the pass has finished, and returns one ID per pixel, top row first.
    ///
    /// # Errors
    ///
    /// [`GpuError::DeviceLost`] if the device was lost; [`GpuError::Device`] if the readback buffer
    /// cannot be mapped.
    pub fn wait(self) -> Result<Vec<u32>, GpuError> {
        let mut ids = Vec::new();
        self.0.read_rows(|_, row| {
            ids.extend(row.as_chunks().0.iter().map(|&id| u32::from_le_bytes(id)))
        })?;
        Ok(ids)
    }
}

pub(crate) struct PickRenderer {
    layouts: [wgpu::BindGroupLayout; 2],
    tile: wgpu::RenderPipeline,
    terrain: wgpu::RenderPipeline,
    triangle: wgpu::RenderPipeline,
    upload_buffer: UploadBuffer,
}

impl PickRenderer {
    pub(crate) fn new(gpu: &Gpu) -> Self {
        let texture = Gpu::texture_binding(wgpu::TextureSampleType::Uint);
        let layouts = [
            gpu.create_layout("pick uniforms", &[Gpu::UNIFORM_BINDING]),
            gpu.create_layout("pick tile", &[texture]),
        ];
        let [tiles, ids] =
            [shaders::TILE, shaders::PICK].map(|source| gpu.create_shader("pick", source));
        let pipeline =
            |format: PassFormat, module, entry_points, bind_group_layouts: &[_], buffers: &[_]| {
                let descriptor = PipelineDescriptor {
                    module,
                    entry_points,
                    constants: &[],
                    bind_group_layouts,
                    buffers,
                    primitive: wgpu::PrimitiveState::default(),
                    is_blended: false,
                    depth_compare: wgpu::CompareFunction::GreaterEqual,
                    writes_depth: true,
                };
                format.create_pipeline(gpu, descriptor)
            };
        let tile_buffers = [Some(TILE_VERTEX.layout), Some(CLIP_TRANSFORM.layout)];
        let terrain_buffers = [Some(TERRAIN_VERTEX.layout), Some(PATCH_INSTANCE.layout)];
        let bind_group_layouts = layouts.each_ref().map(Some);
        Self {
            tile: pipeline(TILE_FORMAT, &tiles, ["vs_tile", "fs_id"], &[], &tile_buffers),
            terrain: pipeline(
                PICK_FORMAT,
                &ids,
                ["vs_terrain", "fs_terrain_id"],
                &bind_group_layouts,
                &terrain_buffers,
            ),
            triangle: pipeline(
                PICK_FORMAT,
                &ids,
                ["vs_triangle_id", "fs_triangle_id"],
                &[],
                &[Some(PICK_VERTEX.layout)],
            ),
            layouts,
            upload_buffer: UploadBuffer::new("pick geometry"),
        }
    }

    pub(crate) fn draw(
        &mut self,
        gpu: &Gpu,
        resources: &mut ResourceCache,
        list: &PickDrawList,
        renderables: &mut [CustomRenderableState],
    ) -> PendingIds {
        let (view, mut encoder) = (&list.terrain.view, gpu.create_encoder("pick"));
        let batches = FxHashMap::from_iter(list.tiles.iter().map(|(key, batch)| (*key, batch)));
        let mut tiles = FxHashMap::default();
        for (tile, _) in list.terrain.patches.iter().filter_map(|patch| patch.shapes) {
            if let Some(batch) = batches.get(&tile.key) {
                tiles
                    .entry(tile.key)
                    .or_insert_with(|| self.draw_tile(gpu, &mut encoder, &tile, batch));
            }
        }
        let empty_tile = self.bind_tile(
            gpu,
            &gpu.create_labeled_target("empty pick tile", [1, 1], PICK_FORMAT.color),
        );
        let uniform = gpu.create_uniform_buffer(
            "pick uniforms",
            bytemuck::bytes_of(&build_frame_uniforms(&list.terrain, view)),
        );

        let target = gpu.create_labeled_target("pick IDs", view.size(), PICK_FORMAT.color);
        let attachments = PassAttachments::new(gpu, "pick", PICK_FORMAT, view.size());
        let mut pass = attachments.begin(&mut encoder, &target, wgpu::Color::TRANSPARENT);
        pass.set_pipeline(&self.terrain);
        pass.set_bind_group(
            0,
            &gpu.create_bind_group(
                "pick uniforms",
                &self.layouts[0],
                [uniform.as_entire_binding()],
            ),
            &[],
        );
        for patch in list.terrain.patches.iter().filter(|patch| !patch.mesh.indices.is_empty()) {
            let tile = patch.shapes.and_then(|(tile, _)| tiles.get(&tile.key));
            pass.set_bind_group(1, tile.unwrap_or(&empty_tile), &[]);
            pass.set_vertex_buffer(
                1,
                self.upload_buffer
                    .push(gpu, &[PatchInstance::new(patch, view, Default::default())])
                    .slice(),
            );
            // The upload may move the meshes to a larger buffer, so each draw rebinds it.
            let mesh = resources.get_or_upload_terrain_mesh(gpu, &patch.mesh, false);
            resources.meshes.draw(&mut pass, &mesh, 0..1, &mut None);
        }
        for (id, state) in (list.first_custom_id..).zip(renderables) {
            state.record_id(gpu, &list.terrain, id, &mut pass);
        }
        pass.set_pipeline(&self.triangle);
        for vertices in build_pick_vertices(list).chunks(MAX_DRAW_VERTICES) {
            pass.set_vertex_buffer(0, self.upload_buffer.push(gpu, vertices).slice());
            pass.draw(0..vertices.len() as u32, 0..1);
        }
        drop(pass);
        let readback = Readback::start(gpu, encoder, target.texture());
        self.upload_buffer.recycle(0);
        PendingIds(readback)
    }

    fn draw_tile(
        &mut self,
        gpu: &Gpu,
        encoder: &mut wgpu::CommandEncoder,
        tile: &Tile,
        batch: &Batch,
    ) -> wgpu::BindGroup {
        let target = gpu.create_labeled_target("pick tile", tile.size, TILE_FORMAT.color);
        let mut pass = PassAttachments::new(gpu, "pick tile", TILE_FORMAT, tile.size).begin(
            encoder,
            &target,
            wgpu::Color::TRANSPARENT,
        );
        let scale = [2.0 / tile.size[0] as f32, -2.0 / tile.size[1] as f32];
        pass.set_pipeline(&self.tile);
        pass.set_vertex_buffer(
            1,
            self.upload_buffer.push(gpu, &[ClipTransform { scale, offset: [-1.0, 1.0] }]).slice(),
        );
        for batch in split_to_buffer_limit(gpu, batch.clone())
            .iter()
            .filter(|batch| !batch.indices.is_empty())
        {
            self.upload_buffer.draw(gpu, &mut pass, batch);
        }
        self.bind_tile(gpu, &target)
    }

    fn bind_tile(&self, gpu: &Gpu, tile: &wgpu::TextureView) -> wgpu::BindGroup {
        gpu.create_bind_group(
            "pick tile",
            &self.layouts[1],
            [wgpu::BindingResource::TextureView(tile)],
        )
    }
}

fn build_pick_vertices(list: &PickDrawList) -> Vec<PickVertex> {
    let view = &list.terrain.view;
    let clip_from_offset = view.clip_from_eye_offset();
    let vertices = list
        .triangles
        .iter()
        .flat_map(|triangle| triangle.vertices.map(|view_position| (view_position, triangle.id)));
    let vertex = |(view_position, id): (geo_math::glam::DVec3, u32)| {
        let offset = view.right() * view_position.x - view.up() * view_position.y
            + view.forward() * view_position.z;
        // Use the given depth rather than recomputing it, so that triangles at equal depth tie
        // exactly.
        let clip = (clip_from_offset * offset.extend(1.0)).with_w(view_position.z);
        PickVertex { clip: clip.as_vec4().into(), id }
    };
    vertices.map(vertex).collect()
}
