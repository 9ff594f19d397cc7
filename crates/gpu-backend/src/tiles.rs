//! Draws the off-screen tiles of shapes that are lacking or out of date.

use draw_list::{Batch, CpuRasterizer, Paint, Painter, Region, Tile, TileVertex, is_opaque};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use tile_cache::Cache;

use crate::gpu::extent;
use crate::layouts::{PLACEMENT, Placement, TILE_VERTEX};
use crate::resident::{Resident, Role, place_in};
use crate::stream::Stream;
use crate::target::{COLOR, DEPTH, PassFormat, Recipe, Scratch};
use crate::{DrawStats, Gpu};

/// Tiles painted before any is submitted: enough for all cores, and few enough to bound memory.
const TILES_AT_ONCE: usize = 16;

pub(crate) struct TileRenderer {
    module: wgpu::ShaderModule,
    /// By format, and by whether they are textured.
    pipelines: FxHashMap<(PassFormat, bool), wgpu::RenderPipeline>,
    /// Each with a texture to resolve a tile into.
    scratch: Cache<(PassFormat, [u32; 2]), (Scratch, wgpu::TextureView)>,
    stream: Stream,
    /// Whether tiles of plain colours are drawn on the CPU.
    pub(crate) uses_cpu: bool,
}

/// A tile as a thread has left it.
enum Painted {
    Triangles(Vec<Batch>),
    Texels { texels: Vec<u32>, triangles: usize },
}

impl Painted {
    /// As texels if it is all plain colours.
    fn on_cpu(painter: &dyn Painter, tile: &Tile, region: Region) -> Self {
        let mut rasterizer = CpuRasterizer::new(region);
        let remainder =
            painter.paint_in_parts(tile, region, &mut |batches| rasterizer.draw_batches(batches));
        match rasterizer.draw_batches(&remainder) {
            true => Self::Texels {
                texels: rasterizer.resolve(),
                triangles: rasterizer.triangle_count(),
            },
            false if rasterizer.triangle_count() == 0 => Self::Triangles(remainder),
            false => Self::Triangles(painter.paint(tile, region)),
        }
    }
}

/// What drawing a frame's tiles works with.
pub(crate) struct Job<'a> {
    pub(crate) gpu: &'a Gpu,
    pub(crate) resident: &'a mut Resident,
    pub(crate) painter: &'a dyn Painter,
    pub(crate) stats: &'a mut DrawStats,
}

impl TileRenderer {
    pub(crate) fn new(gpu: &Gpu) -> Self {
        Self {
            module: gpu.shader(shaders::TILE),
            pipelines: FxHashMap::default(),
            scratch: Cache::default(),
            stream: Stream::default(),
            uses_cpu: gpu.is_software(),
        }
    }

    pub(crate) fn bytes(&self) -> usize {
        self.scratch.bytes() + self.stream.bytes()
    }

    /// Brings each of `tiles` to its revision.
    pub(crate) fn refresh(
        &mut self,
        job: &mut Job,
        role: Role,
        tiles: &mut dyn Iterator<Item = Tile>,
    ) {
        let mut seen = FxHashSet::default();
        let stale = tiles.filter_map(|tile| {
            let held = job.resident.tile(job.gpu, &tile, role).revision;
            let changed =
                tile.since.filter(|&(earlier, _)| Some(earlier) == held).map(|(_, region)| region);
            (held != Some(tile.revision) && seen.insert(tile.key))
                .then(|| (tile, changed.unwrap_or(Region { origin: [0; 2], size: tile.size })))
        });
        let (stale, painter, uses_cpu): (Vec<_>, _, _) =
            (stale.collect(), job.painter, self.uses_cpu);
        for some in stale.chunks(TILES_AT_ONCE.max(rayon::current_num_threads())) {
            let paint = |(tile, region): &(Tile, Region)| match uses_cpu {
                true => Painted::on_cpu(painter, tile, *region),
                false => Painted::Triangles(painter.paint(tile, *region)),
            };
            let painted: Vec<_> = some.par_iter().with_max_len(1).map(paint).collect();
            let batches = painted.iter().flat_map(|painted| match painted {
                Painted::Triangles(batches) => &batches[..],
                Painted::Texels { .. } => &[],
            });
            let mut groups = batches.filter_map(|batch| match batch.paint {
                Paint::Group(group) => Some(group),
                _ => None,
            });
            self.refresh(job, Role::Group, &mut groups);
            let mut encoder = job.gpu.encoder();
            for ((tile, region), painted) in some.iter().zip(painted) {
                let target = job.resident.tile(job.gpu, tile, role);
                target.revision = Some(tile.revision);
                let corner = [0, 1].map(|axis| target.origin()[axis] + region.origin[axis]);
                let view = target.texture.view.clone();
                let place = place_in(&view, corner);
                match painted {
                    Painted::Triangles(batches) => {
                        self.draw(job, &mut encoder, place, *region, batches)
                    }
                    Painted::Texels { texels, triangles } => {
                        job.gpu.write_texels(place, region.size, bytemuck::cast_slice(&texels));
                        job.stats.tile_triangles += triangles;
                        job.stats.uploaded_bytes += size_of_val(&texels[..]);
                    }
                }
                job.stats.tiles_drawn += 1;
            }
            job.gpu.queue.submit([encoder.finish()]);
            self.stream.recycle(job.resident.budget / 32);
        }
    }

    fn draw(
        &mut self,
        job: &mut Job,
        encoder: &mut wgpu::CommandEncoder,
        place: wgpu::TexelCopyTextureInfo,
        region: Region,
        batches: Vec<Batch>,
    ) {
        let Job { gpu, resident, stats, .. } = job;
        let format =
            PassFormat { color: COLOR, depth: (!is_opaque(&batches)).then_some(DEPTH), samples: 4 };
        // Scratch textures come in steps, so that few are needed.
        let step = if region.size.iter().all(|&side| side <= 256) { 32 } else { 128 };
        let size = region.size.map(|side| side.next_multiple_of(step));

        self.scratch.next_frame();
        let (scratch, resolved) = match self.scratch.touch(&(format, size)) {
            Some(found) => found,
            None => {
                let bytes =
                    (size[0] * size[1]) as usize * if format.depth.is_some() { 36 } else { 20 };
                self.scratch.insert(
                    (format, size),
                    (Scratch::new(gpu, format, size), gpu.target(size, COLOR)),
                    bytes,
                )
            }
        };
        let scale = [2.0 / size[0] as f32, -2.0 / size[1] as f32];
        let offset =
            [-1.0 - region.origin[0] as f32 * scale[0], 1.0 - region.origin[1] as f32 * scale[1]];
        let mut pass = scratch.begin(encoder, resolved, wgpu::Color::TRANSPARENT);
        pass.set_vertex_buffer(1, self.stream.push(gpu, &[Placement { scale, offset }]).slice());
        for batch in batches
            .into_iter()
            .filter(|batch| !batch.indices.is_empty())
            .flat_map(|batch| within_limits(gpu, batch))
        {
            let texture = match &batch.paint {
                Paint::Solid => None,
                Paint::Image(image) => Some(resident.image(gpu, image, false)),
                Paint::Pattern(image) => Some(resident.image(gpu, image, true)),
                Paint::Group(group) => {
                    Some(resident.tile(gpu, group, Role::Group).texture.group.clone())
                }
            };
            let layout = texture.as_ref().map(|_| &resident.layout);
            let pipeline = self.pipelines.entry((format, layout.is_some()));
            pass.set_pipeline(
                pipeline.or_insert_with(|| tile_pipeline(gpu, &self.module, format, layout)),
            );
            if let Some(texture) = &texture {
                pass.set_bind_group(0, texture, &[]);
            }
            self.stream.draw(gpu, &mut pass, &batch);
            stats.draw_calls += 1;
            stats.tile_triangles += batch.indices.len() / 3;
            stats.uploaded_bytes +=
                size_of_val(&batch.vertices[..]) + size_of_val(&batch.indices[..]);
        }
        drop(pass);
        encoder.copy_texture_to_texture(
            resolved.texture().as_image_copy(),
            place,
            extent(region.size),
        );
        self.scratch.trim(resident.budget / 10);
    }
}

/// `batch`, or pieces of it that each fit a buffer.
pub(crate) fn within_limits(gpu: &Gpu, batch: Batch) -> Vec<Batch> {
    let limit = gpu.device.limits().max_buffer_size as usize;
    let fits = size_of_val(&batch.vertices[..]).max(size_of_val(&batch.indices[..])) <= limit;
    if fits { vec![batch] } else { batch.split(limit / (3 * size_of::<TileVertex>())).collect() }
}

fn tile_pipeline(
    gpu: &Gpu,
    module: &wgpu::ShaderModule,
    format: PassFormat,
    texture: Option<&wgpu::BindGroupLayout>,
) -> wgpu::RenderPipeline {
    let recipe = Recipe {
        module,
        entry_points: ["place", if texture.is_some() { "textured" } else { "solid" }],
        constants: &[],
        groups: &Vec::from_iter(texture.map(Some)),
        buffers: &[Some(TILE_VERTEX.layout), Some(PLACEMENT.layout)],
        primitive: Default::default(),
        blends: format.depth.is_some(),
        depth_test: wgpu::CompareFunction::Greater,
        writes_depth: true,
    };
    format.pipeline(gpu, recipe)
}
