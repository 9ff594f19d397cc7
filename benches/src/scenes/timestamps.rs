//! Measures frame time with GPU timestamp queries.

use std::time::Instant;

use anyhow::Result;
use geodrape::{Gpu, wgpu};

use crate::harness::Harness;
use crate::host_pass::HostPass;

/// Renders the current view from cached tiles `count` times, and returns each GPU time in milliseconds.
/// The pass is caller-owned, so the times include no wait for the CPU. Empty without timestamp queries.
pub(crate) fn time_frames(harness: &mut Harness, count: u32) -> Result<Vec<f64>> {
    let (gpu, view) = (harness.renderer.gpu().clone(), harness.view()?);
    let device = &gpu.device;
    if !device.features().contains(wgpu::Features::TIMESTAMP_QUERY) {
        return Ok(Vec::new());
    }
    let pass = HostPass::new(&gpu, harness.size);
    let query_set = &device.create_query_set(&wgpu::QuerySetDescriptor {
        label: None,
        ty: wgpu::QueryType::Timestamp,
        count: 2 * count,
    });
    for frame in 0..count {
        let writes = wgpu::RenderPassTimestampWrites {
            query_set,
            beginning_of_pass_write_index: Some(2 * frame),
            end_of_pass_write_index: Some(2 * frame + 1),
        };
        pass.draw(
            (&mut harness.renderer, &mut harness.map),
            (&view, Instant::now()),
            Some(writes),
        )?;
    }
    let (ticks, period) =
        (read_timestamps(&gpu, query_set, 2 * count)?, f64::from(gpu.queue.get_timestamp_period()));
    Ok(ticks
        .as_chunks()
        .0
        .iter()
        .map(|&[start, end]| end.wrapping_sub(start) as f64 * period / 1e6)
        .collect())
}

fn read_timestamps(gpu: &Gpu, queries: &wgpu::QuerySet, count: u32) -> Result<Vec<u64>> {
    use wgpu::BufferUsages as Usage;
    let size = u64::from(count * wgpu::QUERY_SIZE);
    let [resolved, mapped] =
        [Usage::QUERY_RESOLVE | Usage::COPY_SRC, Usage::COPY_DST | Usage::MAP_READ].map(|usage| {
            gpu.device.create_buffer(&wgpu::BufferDescriptor {
                label: None,
                size,
                usage,
                mapped_at_creation: false,
            })
        });
    let mut encoder = gpu.device.create_command_encoder(&Default::default());
    encoder.resolve_query_set(queries, 0..count, &resolved, 0);
    encoder.copy_buffer_to_buffer(&resolved, 0, &mapped, 0, size);
    gpu.queue.submit([encoder.finish()]);
    mapped.map_async(wgpu::MapMode::Read, .., drop);
    gpu.wait_until_idle()?;
    let bytes = mapped.get_mapped_range(..)?;
    Ok(bytes.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word)).collect())
}
