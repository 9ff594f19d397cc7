//! Custom renderables, which draw with their own pipelines in the back end's render pass.

use draw_list::DrawList;
use geo_math::glam::{DAffine3, DMat4};
use geo_math::{Position, View};

use crate::target::{COLOR_FORMAT, PICK_FORMAT, PipelineDescriptor};
use crate::{Gpu, PassFormat};

/// An object at one position on the planet that draws with its own wgpu pipeline.
///
/// The renderable's local coordinates are metres east, north and up from its [`anchor`](Self::anchor). Its
/// shader declares `@group(0) @binding(0) var<uniform> clip_from_local: mat4x4f;`, which the back
/// end binds for each world copy, so the renderable needs no per-copy state.
pub trait GpuRenderable: Send + Sync {
    /// Returns the origin of the local coordinates. A flat map ignores the height.
    fn anchor(&self) -> Position;

    /// Creates the pipeline and buffers. Called before the first draw, and again whenever the
    /// device or the pass format changes.
    fn create(&mut self, setup: &PassSetup);

    /// Updates per-frame buffers. Called once before each pass, regardless of the number of visible
    /// world copies.
    fn prepare(&mut self, _gpu: &Gpu, _view: &View) {}

    /// Records the draw commands. Called once per world copy, after the terrain and before
    /// translucent geometry.
    fn draw(&self, pass: &mut wgpu::RenderPass);

    /// Records the draw commands of the pick pass, with an [`id_pipeline`](PassSetup::id_pipeline).
    /// The default draws nothing, so the renderable cannot be picked.
    fn draw_id(&self, _pass: &mut wgpu::RenderPass) {}
}

/// The device, attachment formats and bind group layout that the pipeline of a [`GpuRenderable`]
/// must match.
#[derive(Debug)]
#[non_exhaustive]
pub struct PassSetup<'a> {
    /// The device on which to create resources.
    pub gpu: &'a Gpu,
    /// The attachment formats and sample count of the pass.
    pub format: PassFormat,
    /// The layout of bind group 0.
    pub layout: &'a wgpu::BindGroupLayout,
}

impl PassSetup<'_> {
    /// Creates a triangle-list pipeline for the pass from `wgsl`, which has the entry points
    /// `vertex` and `fragment`. The pipeline blends premultiplied colours, and tests and writes
    /// depth.
    pub fn pipeline(
        &self,
        wgsl: &'static str,
        buffers: &[Option<wgpu::VertexBufferLayout>],
    ) -> wgpu::RenderPipeline {
        self.create_pipeline(self.format, "fragment", wgsl, buffers)
    }

    /// Creates a triangle-list pipeline for the pick pass from `wgsl`, which has the entry points
    /// `vertex` and `id`. The `id` entry point returns the `u32` uniform at `@group(0)
    /// @binding(1)`, or discards.
    pub fn id_pipeline(
        &self,
        wgsl: &'static str,
        buffers: &[Option<wgpu::VertexBufferLayout>],
    ) -> wgpu::RenderPipeline {
        self.create_pipeline(PICK_FORMAT, "id", wgsl, buffers)
    }

    fn create_pipeline(
        &self,
        format: PassFormat,
        fragment: &str,
        wgsl: &'static str,
        buffers: &[Option<wgpu::VertexBufferLayout>],
    ) -> wgpu::RenderPipeline {
        let descriptor = PipelineDescriptor {
            module: &self.gpu.create_shader("custom renderable", wgsl),
            entry_points: ["vertex", fragment],
            constants: &[],
            bind_group_layouts: &[Some(self.layout)],
            buffers,
            primitive: wgpu::PrimitiveState::default(),
            is_blended: format != PICK_FORMAT,
            depth_compare: wgpu::CompareFunction::GreaterEqual,
            writes_depth: true,
        };
        format.create_pipeline(self.gpu, descriptor)
    }
}

/// A custom renderable with the GPU resources that the back end creates for it.
pub(crate) struct CustomRenderableState {
    pub(crate) renderable: Box<dyn GpuRenderable>,
    cache_key: Option<(PassFormat, wgpu::BindGroupLayout)>,
    uniforms: Vec<(wgpu::Buffer, wgpu::BindGroup)>,
    world_copy_count: usize,
}

impl CustomRenderableState {
    pub(crate) fn new(renderable: Box<dyn GpuRenderable>) -> Self {
        Self { renderable, cache_key: None, uniforms: Vec::new(), world_copy_count: 0 }
    }

    pub(crate) fn prepare(&mut self, gpu: &Gpu, list: &DrawList, view: &View, format: PassFormat) {
        let cached = self.cache_key.take().filter(|(cached, _)| *cached == format);
        let (_, layout) = self.cache_key.insert(cached.unwrap_or_else(|| {
            let layout = gpu.create_layout("custom renderable", &[Gpu::UNIFORM_BINDING; 2]);
            self.renderable.create(&PassSetup { gpu, format, layout: &layout });
            self.uniforms.clear();
            (format, layout)
        }));
        self.renderable.prepare(gpu, view);
        let matrices = compute_clip_matrices(self.renderable.anchor(), list, view);
        self.world_copy_count = matrices.len();
        self.uniforms.resize_with(self.world_copy_count.max(self.uniforms.len()), || {
            create_uniforms(gpu, layout, [0.0; 16], 0)
        });
        for (matrix, (buffer, _)) in matrices.iter().zip(&self.uniforms) {
            gpu.queue.write_buffer(buffer, 0, bytemuck::bytes_of(matrix));
        }
    }

    pub(crate) fn record(&self, pass: &mut wgpu::RenderPass) {
        for (_, group) in &self.uniforms[..self.world_copy_count] {
            pass.set_bind_group(0, group, &[]);
            self.renderable.draw(pass);
        }
    }

    pub(crate) fn record_id(
        &mut self,
        gpu: &Gpu,
        list: &DrawList,
        id: u32,
        pass: &mut wgpu::RenderPass,
    ) {
        if self.cache_key.is_none() {
            self.prepare(gpu, list, &list.view, PassFormat { color: COLOR_FORMAT, ..PICK_FORMAT });
        }
        let Some((_, layout)) = &self.cache_key else { return };
        for matrix in compute_clip_matrices(self.renderable.anchor(), list, &list.view) {
            pass.set_bind_group(0, &create_uniforms(gpu, layout, matrix, id).1, &[]);
            self.renderable.draw_id(pass);
        }
    }
}

/// Returns the `clip_from_local` matrix of each world copy.
fn compute_clip_matrices(anchor: Position, list: &DrawList, view: &View) -> Vec<[f32; 16]> {
    let matrix = |mut transform: DAffine3| {
        // The eye position is subtracted in `f64` to avoid jitter.
        transform.translation -= view.eye().0;
        (list.clip_from_eye_offset(view) * DMat4::from(transform)).as_mat4().to_cols_array()
    };
    list.world.local_transforms(anchor, &list.view).map(matrix).collect()
}

fn create_uniforms(
    gpu: &Gpu,
    layout: &wgpu::BindGroupLayout,
    matrix: [f32; 16],
    id: u32,
) -> (wgpu::Buffer, wgpu::BindGroup) {
    let [matrix, id] = [bytemuck::bytes_of(&matrix), bytemuck::bytes_of(&[id; 4])]
        .map(|bytes| gpu.create_uniform_buffer("custom renderable", bytes));
    let group = gpu.create_bind_group(
        "custom renderable",
        layout,
        [matrix.as_entire_binding(), id.as_entire_binding()],
    );
    (matrix, group)
}
