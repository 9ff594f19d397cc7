//! The commands common to render passes and render bundles. wgpu's own trait for them makes a pass
//! borrow every resource that it uses.

use std::ops::Range;

pub(crate) trait Recorder<'a> {
    fn bind_pipeline(&mut self, pipeline: &'a wgpu::RenderPipeline);
    fn bind_group(&mut self, index: u32, group: Option<&'a wgpu::BindGroup>);
    fn bind_vertex_buffer(&mut self, slot: u32, buffer: wgpu::BufferSlice<'a>);
    fn bind_index_buffer(&mut self, buffer: wgpu::BufferSlice<'a>);
    fn draw_indexed_range(&mut self, indices: Range<u32>, base_vertex: i32, instances: Range<u32>);
    fn draw_fullscreen_triangle(&mut self);
}

macro_rules! recorder {
    ($lifetime:lifetime, $encoder:ty) => {
        impl<$lifetime> Recorder<$lifetime> for $encoder {
            fn bind_pipeline(&mut self, pipeline: &$lifetime wgpu::RenderPipeline) {
                self.set_pipeline(pipeline);
            }

            fn bind_group(&mut self, index: u32, group: Option<&$lifetime wgpu::BindGroup>) {
                self.set_bind_group(index, group, &[]);
            }

            fn bind_vertex_buffer(&mut self, slot: u32, buffer: wgpu::BufferSlice<$lifetime>) {
                self.set_vertex_buffer(slot, buffer);
            }

            fn bind_index_buffer(&mut self, buffer: wgpu::BufferSlice<$lifetime>) {
                self.set_index_buffer(buffer, wgpu::IndexFormat::Uint32);
            }

            fn draw_indexed_range(&mut self, indices: Range<u32>, base_vertex: i32, instances: Range<u32>) {
                self.draw_indexed(indices, base_vertex, instances);
            }

            fn draw_fullscreen_triangle(&mut self) {
                self.draw(0..3, 0..1);
            }
        }
    };
}

recorder!('a, wgpu::RenderPass<'_>);
recorder!('a, wgpu::RenderBundleEncoder<'a>);
