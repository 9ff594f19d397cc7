//! Rasterises tiles of solid colours on the CPU, sample for sample as a GPU does with 4x MSAA.
//!
//! A software adapter takes several times longer for each of the tiny triangles that fill a tile.

use std::cell::Cell;
use std::ops::Range;

use crate::tile::{Batch, Paint, Region, TileVertex};

/// The horizontal offset within its texel of the sample in each of four rows: the standard pattern.
const SAMPLE_X: [f64; 4] = [0.375, 0.875, 0.125, 0.625];
/// GPUs snap vertices to this many steps per texel.
const SUBTEXEL_STEPS: f32 = 256.0;
/// Spans up to this length are filled without a branch on their length, which is unpredictable.
const SHORT_SPAN_LENGTH: usize = 4;

thread_local! {
    /// The colour and depth buffers of the last rasteriser, so that the next causes no page faults.
    static RECYCLED_BUFFERS: Cell<(Vec<u32>, Vec<u32>)> = const { Cell::new((Vec::new(), Vec::new())) };
}

/// Returns `true` if all of `batches` have opaque solid colours, and so need no depth and no blending.
pub fn is_opaque(batches: &[Batch]) -> bool {
    batches.iter().all(|batch| {
        matches!(batch.paint, Paint::Solid)
            && batch.vertices.iter().all(|vertex| vertex.color[3] == 255)
    })
}

/// A multisampled target for one region of a tile. Each texel has four samples, in separate rows.
#[derive(Debug)]
pub struct CpuRasterizer {
    region: Region,
    /// Premultiplied colours, as little-endian RGBA.
    colors: Vec<u32>,
    /// The greatest z-index drawn at each sample. It is empty until a translucent batch needs it.
    z_indices: Vec<u32>,
    triangle_count: usize,
}

impl CpuRasterizer {
    /// Creates a transparent target.
    pub fn new(region: Region) -> Self {
        let (mut colors, mut z_indices) = RECYCLED_BUFFERS.take();
        colors.clear();
        colors.resize(region.size[0] as usize * region.size[1] as usize * 4 + SHORT_SPAN_LENGTH, 0);
        z_indices.clear();
        Self { region, colors, z_indices, triangle_count: 0 }
    }

    /// Returns the number of triangles drawn so far.
    pub fn triangle_count(&self) -> usize {
        self.triangle_count
    }

    /// Draws `batches` over the target. Returns `false`, and draws nothing, if any has a texture.
    ///
    /// # Panics
    ///
    /// If an index is out of range.
    pub fn draw_batches(&mut self, batches: &[Batch]) -> bool {
        if batches.iter().any(|batch| !matches!(batch.paint, Paint::Solid)) {
            return false;
        }
        let (region, is_opaque) = (self.region, is_opaque(batches));
        if !is_opaque {
            self.z_indices.resize(self.colors.len(), 0);
        }
        let (colors, z_indices) = (&mut self.colors[..], &mut self.z_indices[..]);
        for batch in batches {
            self.triangle_count += batch.indices.len() / 3;
            for triangle in batch.indices.as_chunks::<3>().0 {
                let vertices = triangle.map(|index| &batch.vertices[index as usize]);
                let (color, z_index) = (u32::from_le_bytes(vertices[0].color), vertices[0].coat);
                if is_opaque {
                    scan_triangle(vertices, region, |span| {
                        fill_span(&mut colors[span.start..], span.len(), color)
                    });
                    continue;
                }
                scan_triangle(vertices, region, |span| {
                    for (sample, depth) in colors[span.clone()].iter_mut().zip(&mut z_indices[span])
                    {
                        *sample =
                            if z_index > *depth { blend_over(color, *sample) } else { *sample };
                        *depth = z_index.max(*depth);
                    }
                });
            }
        }
        true
    }

    /// Blends `texels`, which [`resolve`](Self::resolve) returned for a region of the same size,
    /// over the target with `opacity`.
    pub fn blend_texels(&mut self, texels: &[u32], opacity: u8) {
        let width = (self.region.size[0] as usize).max(1);
        for (sample_rows, texel_row) in
            self.colors.chunks_exact_mut(4 * width).zip(texels.chunks(width))
        {
            for (sample, &texel) in sample_rows.iter_mut().zip(texel_row.iter().cycle()) {
                *sample = blend_over(scale_color(texel, opacity.into()), *sample);
            }
        }
    }

    /// Returns the mean of each texel's samples, as premultiplied little-endian RGBA, north row first.
    pub fn resolve(&self) -> Vec<u32> {
        let [width, height] = self.region.size.map(|side| side as usize);
        let mut texels = Vec::with_capacity(width * height);
        for rows in self.colors.chunks_exact(4 * width.max(1)).take(height) {
            let [a, b, c, d] = [0, 1, 2, 3].map(|row| &rows[row * width..][..width]);
            texels.extend((0..width).map(|x| {
                map_channel_pairs(|pair| {
                    (pair(a[x]) + pair(b[x]) + pair(c[x]) + pair(d[x]) + 0x0002_0002) >> 2
                })
            }));
        }
        texels
    }
}

impl Drop for CpuRasterizer {
    fn drop(&mut self) {
        RECYCLED_BUFFERS
            .set((std::mem::take(&mut self.colors), std::mem::take(&mut self.z_indices)));
    }
}

/// Calls `visit` with each span of samples that a triangle covers.
#[inline(always)]
fn scan_triangle(vertices: [&TileVertex; 3], region: Region, mut visit: impl FnMut(Range<usize>)) {
    let [width, height] = region.size.map(f64::from);
    let [mut top, mut middle, mut bottom] = vertices.map(|vertex| {
        let [x, y] = [0, 1]
            .map(|axis| f64::from(snap(vertex.position[axis])) - f64::from(region.origin[axis]));
        (x, y * 4.0 - 0.5)
    });
    for step in 0..3 {
        let (upper, lower) =
            if step == 1 { (&mut middle, &mut bottom) } else { (&mut top, &mut middle) };
        (*upper, *lower) = if upper.1 <= lower.1 { (*upper, *lower) } else { (*lower, *upper) };
    }
    let [first_row, middle_row, end_row] =
        [top, middle, bottom].map(|(_, y)| ceil_clamped(y, height * 4.0));
    if first_row == end_row {
        return;
    }
    // Both triangles of an edge evaluate it from its upper end, so there is no gap between them.
    let compute_slope = |start: (f64, f64), end: (f64, f64)| (end.0 - start.0) / (end.1 - start.1);
    let long_slope = compute_slope(top, bottom);
    let short_edges = [(top, compute_slope(top, middle)), (middle, compute_slope(middle, bottom))];
    for row in first_row..end_row {
        let (start, slope) = short_edges[usize::from(row >= middle_row)];
        let y = f64::from(row);
        let [a, b] = [top.0 + (y - top.1) * long_slope, start.0 + (y - start.1) * slope]
            .map(|x| ceil_clamped(x - SAMPLE_X[row as usize % 4], width));
        let row_start = (row * region.size[0]) as usize;
        visit(row_start + a.min(b) as usize..row_start + a.max(b) as usize);
    }
}

/// Sets the first `length` of `samples` to `color`.
#[inline(always)]
fn fill_span(samples: &mut [u32], length: usize, color: u32) {
    const MASKS: [u32; 2 * SHORT_SPAN_LENGTH] = [!0, !0, !0, !0, 0, 0, 0, 0];
    match (samples.first_chunk_mut::<SHORT_SPAN_LENGTH>(), SHORT_SPAN_LENGTH.checked_sub(length)) {
        (Some(span), Some(excess)) => {
            *span = std::array::from_fn(|index| {
                span[index] ^ ((span[index] ^ color) & MASKS[excess + index])
            });
        }
        _ => samples[..length].fill(color),
    }
}

/// Rounds to the subtexel grid. Adding and subtracting a large number avoids a library call.
#[inline(always)]
fn snap(texels: f32) -> f32 {
    const ROUNDING_BIAS: f32 = 12_582_912.0 / SUBTEXEL_STEPS;
    (texels + ROUNDING_BIAS) - ROUNDING_BIAS
}

/// Returns the ceiling of `value`, clamped to `0..=max`.
#[inline(always)]
fn ceil_clamped(value: f64, max: f64) -> u32 {
    // The bias leaves the rounded integer in the low bits. The epsilon keeps integers unchanged.
    const ROUNDING_BIAS: f64 = 6_755_399_441_055_744.0;
    let non_negative = if value > 0.0 { value } else { 0.0 };
    ((if non_negative < max { non_negative } else { max } + (0.5 - 1e-9)) + ROUNDING_BIAS).to_bits()
        as u32
}

/// Applies `operation` to two channels at a time, each with a byte of headroom. It receives the
/// function that extracts the pair from a colour.
#[inline(always)]
fn map_channel_pairs(operation: impl Fn(fn(u32) -> u32) -> u32) -> u32 {
    const MASK: u32 = 0x00ff_00ff;
    operation(|color| color & MASK) & MASK | (operation(|color| color >> 8 & MASK) & MASK) << 8
}

/// Multiplies each channel of `color` by `factor / 255`.
#[inline(always)]
fn scale_color(color: u32, factor: u32) -> u32 {
    map_channel_pairs(|pair| {
        let scaled = pair(color) * factor + 0x0080_0080;
        (scaled + (scaled >> 8 & 0x00ff_00ff)) >> 8
    })
}

/// Source-over blending of packed premultiplied colours.
#[inline(always)]
fn blend_over(source: u32, destination: u32) -> u32 {
    source.wrapping_add(scale_color(destination, 255 - (source >> 24)))
}
