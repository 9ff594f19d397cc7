//! Draws 3D meshes, lines and points.

mod material_textures;
mod transient_meshes;

use std::ops::Range;
use std::sync::Arc;

use draw_list::{
    AlphaMode, DrawList, Lighting, Material, ModelDraw, ModelMesh, ModelOrder, ModelVertex,
    Topology, WorldLight,
};
use geo_math::glam::DAffine3;
use geo_math::{Color, Image, View};
use rustc_hash::FxHashMap;

use crate::gpu::bind_prefix;
use crate::layouts::{LightUniform, LightingUniforms, MODEL_INSTANCE, MODEL_VERTEX, ModelInstance};
use crate::meshes::{Geometry, MeshCache, MeshHandle};
use crate::mipmaps::AlphaEncoding;
use crate::resource_cache::ResourceCache;
use crate::target::{PassFormat, PipelineDescriptor};
use crate::upload_buffer::{BufferRange, UploadBuffer, split_range};
use crate::{DrawStats, Gpu};
use material_textures::{MaterialBindGroups, encode_wrap_modes};
use transient_meshes::TransientMeshes;

/// The stride of the lighting uniforms: a multiple of every device's uniform offset alignment.
const LIGHTING_STRIDE: usize = size_of::<LightingUniforms>().next_multiple_of(256);

/// Selects a pipeline that is specialised to the features that its draws use.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct PipelineKey {
    topology: Topology,
    is_lit: bool,
    is_textured: bool,
    has_nearest_mag_filter: bool,
    has_straight_alpha: bool,
    /// Which material textures are present, in binding order, if the material has any.
    maps: Option<[bool; 4]>,
    is_masked: bool,
    is_blended: bool,
    is_blended_once: bool,
    is_mirrored: bool,
    cull_mode: Option<wgpu::Face>,
}

struct DrawCall {
    pipeline: wgpu::RenderPipeline,
    mesh: MeshHandle,
    texture: wgpu::BindGroup,
    maps: Option<wgpu::BindGroup>,
    lighting_offset: u32,
    /// The index of the instance buffer range, and the instances within that range.
    instances: (usize, Range<u32>),
}

pub(crate) struct ModelRenderer {
    module: wgpu::ShaderModule,
    lighting_layout: wgpu::BindGroupLayout,
    lighting_uniforms: Option<(wgpu::Buffer, wgpu::BindGroup)>,
    pipelines: FxHashMap<(PassFormat, PipelineKey), wgpu::RenderPipeline>,
    maps: MaterialBindGroups,
    /// Bound where a draw has no texture.
    fallback_image: Image,
    upload_buffer: UploadBuffer,
    instances: Vec<BufferRange>,
    calls: Vec<DrawCall>,
    transient: TransientMeshes,
    scratch: Scratch,
}

/// Scratch memory for preparing a frame, retained to reuse its allocations.
#[derive(Default)]
struct Scratch {
    order: ModelOrder,
    instances: Vec<ModelInstance>,
    lighting_uniforms: Vec<u8>,
    /// The byte offset of each `Lighting`'s uniforms, keyed by its address.
    lighting_offsets: FxHashMap<usize, u32>,
}

impl ModelRenderer {
    pub(crate) fn new(gpu: &Gpu) -> Self {
        let binding = wgpu::BindingType::Buffer {
            ty: wgpu::BufferBindingType::Uniform,
            has_dynamic_offset: true,
            min_binding_size: None,
        };
        Self {
            module: gpu.create_shader("model", shaders::MODEL),
            lighting_layout: gpu.create_layout_from("lighting uniforms", 1, &[binding]),
            lighting_uniforms: None,
            pipelines: FxHashMap::default(),
            maps: MaterialBindGroups::new(gpu),
            fallback_image: Image::from_fn(1, 1, |_, _| Color::WHITE),
            upload_buffer: UploadBuffer::new("model instances"),
            instances: Vec::new(),
            calls: Vec::new(),
            transient: TransientMeshes::default(),
            scratch: Scratch::default(),
        }
    }

    pub(crate) fn bytes(&self) -> usize {
        self.upload_buffer.bytes()
    }

    /// Uploads the resources that [`record`](Self::record) needs to draw the models of `list` from
    /// `view`.
    pub(crate) fn prepare(
        &mut self,
        gpu: &Gpu,
        resources: &mut ResourceCache,
        list: &DrawList,
        view: &View,
        format: PassFormat,
        stats: &mut DrawStats,
    ) {
        self.calls.clear();
        self.maps.evict_unused();
        self.transient.upload(gpu, &mut resources.meshes, &list.models);
        let Scratch { order, instances, lighting_uniforms, lighting_offsets } = &mut self.scratch;
        instances.clear();
        lighting_uniforms.clear();
        lighting_offsets.clear();
        let instances_per_range =
            gpu.device.limits().max_buffer_size as usize / size_of::<ModelInstance>();
        for run in order.runs(&list.models, view) {
            let model @ ModelDraw { material, lighting, .. } = &list.models[run.draw];
            let first = instances.len();
            let transforms = run.instances().map(|index| &model.instances[index]);
            let template = build_instance(material, view);
            instances
                .extend(transforms.map(|transform| apply_transform(template, transform, view)));
            let lighting_offset =
                *lighting_offsets.entry(Arc::as_ptr(lighting).addr()).or_insert_with(|| {
                    let start = lighting_uniforms.len();
                    lighting_uniforms.extend_from_slice(bytemuck::bytes_of(
                        &build_lighting_uniforms(list, view, lighting),
                    ));
                    lighting_uniforms.resize(start + LIGHTING_STRIDE, 0);
                    start as u32
                });
            let image =
                material.texture.as_ref().map_or(&self.fallback_image, |texture| texture.image());
            let alpha = match material.needs_straight_alpha() {
                true => AlphaEncoding::Straight,
                false => AlphaEncoding::Premultiplied,
            };
            let texture = resources.get_or_upload_image(gpu, image, true, alpha).bind_group;
            let maps = self.maps.get_or_create(gpu, resources, model, &self.fallback_image);
            let mesh = self.transient.get_mesh(run.draw).unwrap_or_else(|| {
                resources
                    .meshes
                    .get_or_upload(gpu, (&model.mesh, false), || build_geometry(&model.mesh))
            });
            for key in PipelineKey::for_model(model, run.is_mirrored) {
                let pipeline = self.pipelines.entry((format, key)).or_insert_with(|| {
                    let mut bind_group_layouts =
                        vec![Some(&self.lighting_layout), Some(&resources.layout)];
                    bind_group_layouts.extend(key.maps.map(|_| Some(&self.maps.layout)));
                    key.create_pipeline(gpu, &self.module, &bind_group_layouts, format)
                });
                for instances in split_range(first..instances.len(), instances_per_range) {
                    self.calls.push(DrawCall {
                        pipeline: pipeline.clone(),
                        mesh: mesh.clone(),
                        texture: texture.clone(),
                        maps: maps.clone(),
                        lighting_offset,
                        instances,
                    });
                }
            }
            stats.model_triangles += model.mesh.triangle_count() * run.instances().len();
        }
        stats.draw_calls += self.calls.len();
        self.upload_buffer.recycle(2 * size_of_val(&instances[..]));
        self.instances.clear();
        self.instances.extend(
            instances.chunks(instances_per_range).map(|chunk| self.upload_buffer.push(gpu, chunk)),
        );
        if !lighting_uniforms.is_empty() {
            self.upload_lighting(gpu);
        }
    }

    fn upload_lighting(&mut self, gpu: &Gpu) {
        let bytes = &self.scratch.lighting_uniforms;
        let cached =
            self.lighting_uniforms.take().filter(|(buffer, _)| buffer.size() >= bytes.len() as u64);
        let (buffer, _) = self.lighting_uniforms.insert(cached.unwrap_or_else(|| {
            let buffer = gpu.create_buffer(
                "lighting uniforms",
                bytes.len().next_power_of_two(),
                wgpu::BufferUsages::UNIFORM,
            );
            let group = gpu.create_bind_group_from(
                "lighting uniforms",
                1,
                &self.lighting_layout,
                [bind_prefix::<LightingUniforms>(&buffer)],
            );
            (buffer, group)
        }));
        gpu.queue.write_buffer(buffer, 0, bytes);
    }

    pub(crate) fn record(&self, pass: &mut wgpu::RenderPass, meshes: &MeshCache) {
        let Some((_, lighting_uniforms)) = &self.lighting_uniforms else { return };
        let (mut bound_offset, mut bound_range, mut page) = (None, None, None);
        for DrawCall {
            pipeline,
            mesh,
            texture,
            maps,
            lighting_offset,
            instances: (range_index, instances),
        } in &self.calls
        {
            if bound_range.replace(range_index) != Some(range_index) {
                pass.set_vertex_buffer(1, self.instances[*range_index].slice());
            }
            pass.set_pipeline(pipeline);
            if bound_offset.replace(*lighting_offset) != Some(*lighting_offset) {
                pass.set_bind_group(0, lighting_uniforms, &[*lighting_offset]);
            }
            pass.set_bind_group(1, texture, &[]);
            if let Some(maps) = maps {
                pass.set_bind_group(2, maps, &[]);
            }
            meshes.draw(pass, mesh, instances.clone(), &mut page);
        }
    }
}

impl PipelineKey {
    /// Returns one key per draw of `model`. A translucent two-sided mesh is drawn twice, back faces
    /// first.
    fn for_model(model: &ModelDraw, is_mirrored: bool) -> impl Iterator<Item = Self> {
        let (material, topology) = (&model.material, model.mesh.topology());
        let (has_faces, is_blended) = (topology == Topology::Triangles, model.is_translucent());
        let cull_modes: &[_] = match (has_faces, material.is_two_sided, is_blended) {
            (true, true, true) => &[Some(wgpu::Face::Front), Some(wgpu::Face::Back)],
            (true, false, _) => &[Some(wgpu::Face::Back)],
            _ => &[None],
        };
        let maps = material_textures::get_active_textures(model)
            .map(|maps| material_textures::list_in_binding_order(maps).map(|map| map.is_some()));
        cull_modes.iter().map(move |&cull_mode| Self {
            topology,
            is_lit: has_faces && material.is_lit,
            is_textured: has_faces && material.texture.is_some(),
            has_nearest_mag_filter: material
                .texture
                .as_ref()
                .is_some_and(|texture| texture.is_mag_filter_nearest),
            has_straight_alpha: material.needs_straight_alpha(),
            maps,
            is_masked: matches!(material.alpha, AlphaMode::Mask(_)),
            is_blended,
            is_blended_once: is_blended && material.alpha == AlphaMode::BlendOnce,
            is_mirrored,
            cull_mode,
        })
    }

    fn create_pipeline(
        self,
        gpu: &Gpu,
        module: &wgpu::ShaderModule,
        bind_group_layouts: &[Option<&wgpu::BindGroupLayout>],
        format: PassFormat,
    ) -> wgpu::RenderPipeline {
        let [emissive, occlusion, normal, metallic_roughness] = self.maps.unwrap_or_default();
        let constants = [
            ("is_linear_target", format.is_linear()),
            ("is_lit", self.is_lit),
            ("is_textured", self.is_textured),
            ("has_nearest_mag_filter", self.has_nearest_mag_filter),
            ("has_straight_alpha", self.has_straight_alpha),
            ("has_emissive_map", emissive),
            ("has_occlusion_map", occlusion),
            ("has_normal_map", normal),
            ("has_metallic_roughness_map", metallic_roughness),
            ("is_masked", self.is_masked),
            ("is_point", self.topology == Topology::Points),
            ("is_blended", self.is_blended),
        ];
        let vertex_entry_point = match self.topology {
            Topology::Triangles => "vs_mesh",
            Topology::Lines => "vs_line",
            Topology::Points => "vs_point",
        };
        let front_face = if self.is_mirrored { wgpu::FrontFace::Cw } else { wgpu::FrontFace::Ccw };
        let descriptor = PipelineDescriptor {
            module,
            entry_points: [
                vertex_entry_point,
                if self.maps.is_some() { "fs_model_with_maps" } else { "fs_model" },
            ],
            constants: &constants.map(|(name, is_enabled)| (name, f64::from(is_enabled))),
            bind_group_layouts,
            buffers: &[Some(MODEL_VERTEX.layout), Some(MODEL_INSTANCE.layout)],
            primitive: wgpu::PrimitiveState {
                front_face,
                cull_mode: self.cull_mode,
                ..Default::default()
            },
            is_blended: self.is_blended,
            depth_compare: match self.is_blended_once {
                true => wgpu::CompareFunction::Greater,
                false => wgpu::CompareFunction::GreaterEqual,
            },
            writes_depth: !self.is_blended || self.is_blended_once,
        };
        format.create_pipeline(gpu, descriptor)
    }
}

/// Returns the GPU geometry of `mesh`. Each line and point becomes a quad, which the vertex shader
/// expands to its width in pixels.
fn build_geometry(mesh: &ModelMesh) -> Geometry<'_, ModelVertex> {
    if mesh.topology() == Topology::Triangles {
        return (mesh.vertices().into(), mesh.indices().into());
    }
    let vertex = |index: u32| mesh.vertices()[index as usize];
    let quad = |ends: &[u32]| {
        let (start, end) = (vertex(ends[0]), vertex(ends[ends.len() - 1]));
        let uvs = match mesh.topology() {
            Topology::Lines => [[1.0, 0.0], [-1.0, 0.0], [1.0, 0.0], [-1.0, 0.0]],
            _ => [[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]],
        };
        [(start, end), (start, end), (end, start), (end, start)]
            .into_iter()
            .zip(uvs)
            .map(|((vertex, other), uv)| ModelVertex { normal: other.position, uv, ..vertex })
    };
    let primitives = mesh.indices().chunks(mesh.topology().vertices_per_primitive());
    let indices =
        (0..primitives.len() as u32).flat_map(|value| [0, 1, 2, 0, 2, 3].map(|i| value * 4 + i));
    (primitives.flat_map(quad).collect(), indices.collect())
}

/// Returns `template` with `transform` made relative to the eye, in `f64` to avoid jitter.
#[inline]
fn apply_transform(template: ModelInstance, transform: &DAffine3, view: &View) -> ModelInstance {
    let offset = transform.translation - view.eye().0;
    let row = |axis| transform.matrix3.row(axis).extend(offset[axis]).as_vec4().into();
    ModelInstance { row_x: row(0), row_y: row(1), row_z: row(2), ..template }
}

/// Returns the instance data of `material`, with a zero transform.
fn build_instance(material: &Material, view: &View) -> ModelInstance {
    let append = |[r, g, b]: [f32; 3], last: f32| [r, g, b, last];
    let cutoff = if let AlphaMode::Mask(cutoff) = material.alpha { cutoff } else { 0.0 };
    let wrap = material.texture.as_ref().map(encode_wrap_modes);
    let uv = material.texture.as_ref().map_or_default(|texture| texture.transform);
    ModelInstance {
        uv_axes: uv.matrix2.to_cols_array(),
        uv_offset: uv.translation.into(),
        color: material.color,
        emissive: append(material.emissive, cutoff),
        specular: append(material.specular, material.shininess),
        wrap: wrap.unwrap_or_default(),
        width: material.width * view.pixel_ratio() as f32,
        ..bytemuck::Zeroable::zeroed()
    }
}

fn build_lighting_uniforms(list: &DrawList, view: &View, lighting: &Lighting) -> LightingUniforms {
    let light = |light: &WorldLight| {
        let [cos_inner, cos_outer] =
            light.cone.map_or([-1.0, -2.0], |cone| cone.map(|angle| angle.radians().cos() as f32));
        LightUniform {
            position: light
                .position
                .map(|value| (value - view.eye()).as_vec3())
                .unwrap_or_default()
                .into(),
            is_positional: light.position.is_some().into(),
            direction: light.direction.normalize_or_zero().as_vec3().into(),
            cos_inner,
            color: light.color,
            cos_outer,
            attenuation: light.attenuation,
            range: light.range,
        }
    };
    let fog = lighting.fog.filter(|fog| fog.visibility > 0.0);
    LightingUniforms {
        clip_from_eye_offset: list.clip_from_eye_offset(view).as_mat4().to_cols_array(),
        ambient: lighting.ambient,
        light_count: lighting.lights.len().min(Lighting::MAX_LIGHTS) as u32,
        fog_color: fog.map_or_default(|fog| fog.color),
        fog_density: fog.map_or(0.0, |fog| fog.visibility.recip() as f32),
        orthographic_to_eye: list
            .orthographic
            .map_or([0.0; 3], |_| (-view.forward()).as_vec3().into()),
        fog_is_exponential: fog.is_some_and(|fog| fog.is_exponential).into(),
        half_size: view.size().map(|side| side as f32 / 2.0),
        padding: [0.0; 2],
        lights: std::array::from_fn(|value| lighting.lights.get(value).map_or_default(light)),
    }
}
