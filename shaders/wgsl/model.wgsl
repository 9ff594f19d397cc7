// Draws 3D meshes, lines and points. Positions are relative to the eye.

struct LightUniform {
    position: vec3f,
    is_positional: u32,
    direction: vec3f,
    // The cosines of the cone angles at which the falloff starts (`cos_inner`) and ends
    // (`cos_outer`).
    cos_inner: f32,
    color: vec3f,
    cos_outer: f32,
    attenuation: vec3f,
    range: f32,
}

struct LightingUniforms {
    clip_from_eye_offset: mat4x4f,
    ambient: vec3f,
    light_count: u32,
    fog_color: vec3f,
    // The reciprocal of the visibility distance.
    fog_density: f32,
    // The direction towards an orthographic camera; zero with a perspective camera.
    orthographic_to_eye: vec3f,
    fog_is_exponential: u32,
    half_size: vec2f,
    padding: vec2f,
    lights: array<LightUniform, 8>,
}

@group(0) @binding(1) var<uniform> lighting: LightingUniforms;
@group(1) @binding(0) var image: texture_2d<f32>;
@group(1) @binding(1) var image_sampler: sampler;

// The transform from base-colour UVs to the UVs of another texture, and its wrap modes.
struct MapTransform {
    axes: vec4f,
    offset: vec2f,
    wrap: vec2f,
}

struct MaterialUniforms {
    emissive: MapTransform,
    occlusion: MapTransform,
    normal: MapTransform,
    metallic_roughness: MapTransform,
    occlusion_strength: f32,
    normal_scale: f32,
    metallic: f32,
    roughness: f32,
}

// Only `fs_model_with_maps` reads these bindings.
@group(2) @binding(0) var emissive_map: texture_2d<f32>;
@group(2) @binding(1) var occlusion_map: texture_2d<f32>;
@group(2) @binding(2) var normal_map: texture_2d<f32>;
@group(2) @binding(3) var metallic_roughness_map: texture_2d<f32>;
@group(2) @binding(4) var<uniform> maps: MaterialUniforms;

override has_emissive_map: bool = false;
override has_occlusion_map: bool = false;
override has_normal_map: bool = false;
override has_metallic_roughness_map: bool = false;
override has_nearest_mag_filter: bool = false;
override has_straight_alpha: bool = false;
override is_lit: bool = true;
override is_textured: bool = true;
override is_masked: bool = false;
override is_point: bool = false;
override is_blended: bool = false;

// For a line, `normal` is the position of the other endpoint. For a line or a point, `uv`
// identifies the vertex of its quad.
struct ModelVertex {
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) uv: vec2f,
    @location(3) color: vec4f,
}

struct ModelInstance {
    @location(4) row_x: vec4f,
    @location(5) row_y: vec4f,
    @location(6) row_z: vec4f,
    @location(7) color: vec4f,
    // The w component is the alpha cutoff.
    @location(8) emissive: vec4f,
    // The w component is the specular exponent.
    @location(9) specular: vec4f,
    // The wrap mode per axis: 0 repeats, 1 clamps and 2 mirrors.
    @location(10) wrap: vec2f,
    @location(11) width: f32,
    @location(12) uv_axes: vec4f,
    @location(13) uv_offset: vec2f,
}

struct ModelVaryings {
    @builtin(position) clip: vec4f,
    @location(0) offset: vec3f,
    @location(1) normal: vec3f,
    @location(2) uv: vec2f,
    @location(3) color: vec4f,
    @location(4) @interpolate(flat) emissive: vec4f,
    @location(5) @interpolate(flat) specular: vec4f,
    @location(6) @interpolate(flat) wrap: vec2f,
}

fn transform_position(position: vec3f, instance: ModelInstance) -> vec3f {
    return vec4f(position, 1.0) * mat3x4f(instance.row_x, instance.row_y, instance.row_z);
}

fn transform_vertex(vertex: ModelVertex, instance: ModelInstance) -> ModelVaryings {
    let offset = transform_position(vertex.position, instance);
    let clip = lighting.clip_from_eye_offset * vec4f(offset, 1.0);
    return ModelVaryings(clip, offset, vec3f(), vertex.uv, vertex.color * instance.color, instance.emissive, instance.specular, instance.wrap);
}

@vertex
fn vs_mesh(vertex: ModelVertex, instance: ModelInstance) -> ModelVaryings {
    var out = transform_vertex(vertex, instance);
    out.uv = mat2x2f(instance.uv_axes.xy, instance.uv_axes.zw) * vertex.uv + instance.uv_offset;
    if is_lit {
        let inverse_scale = 1.0 / max(length(instance.row_x.xyz) + length(instance.row_y.xyz) + length(instance.row_z.xyz), 1e-30);
        let x = instance.row_x.xyz * inverse_scale;
        let y = instance.row_y.xyz * inverse_scale;
        let z = instance.row_z.xyz * inverse_scale;
        // The cofactor matrix equals the inverse transpose up to a scale factor.
        let normal = vertex.normal * mat3x3f(cross(y, z), cross(z, x), cross(x, y));
        out.normal = normal * select(1.0, -1.0, dot(x, cross(y, z)) < 0.0) / max(length(normal), 1e-30);
    }
    return out;
}

// Offsets `clip` by `pixels`, with a depth bias so that a coplanar face does not occlude a line or
// point.
fn offset_with_bias(clip: vec4f, pixels: vec2f) -> vec4f {
    let depth_bias = select(clip.z * 1e-3, 1e-4, any(lighting.orthographic_to_eye != vec3f()));
    return clip + vec4f(pixels / lighting.half_size * clip.w, depth_bias, 0.0);
}

// Clips an endpoint that is behind the eye to just in front of it, where its projection is defined.
fn clip_to_front(end: vec4f, other: vec4f) -> vec4f {
    let min_w = other.w * 1e-3;
    return select(end, mix(end, other, (min_w - end.w) / (other.w - end.w)), end.w < min_w && other.w > 0.0);
}

@vertex
fn vs_line(vertex: ModelVertex, instance: ModelInstance) -> ModelVaryings {
    var out = transform_vertex(vertex, instance);
    let other = lighting.clip_from_eye_offset * vec4f(transform_position(vertex.normal, instance), 1.0);
    let start = clip_to_front(out.clip, other);
    let end = clip_to_front(other, out.clip);
    let span = (end.xy / end.w - start.xy / start.w) * lighting.half_size;
    let direction = span / max(length(span), 1e-20);
    out.clip = offset_with_bias(start, vec2f(-direction.y, direction.x) * vertex.uv.x * instance.width * 0.5);
    return out;
}

@vertex
fn vs_point(vertex: ModelVertex, instance: ModelInstance) -> ModelVaryings {
    var out = transform_vertex(vertex, instance);
    out.clip = offset_with_bias(out.clip, vertex.uv * instance.width * 0.5);
    return out;
}

fn wrap_uv(uv: vec2f, wrap: vec2f, size: vec2f) -> vec2f {
    let mirrored = select(uv, 1.0 - abs(1.0 - 2.0 * fract(uv * 0.5)), wrap > vec2f(1.5));
    return select(uv, clamp(mirrored, 0.5 / size, 1.0 - 0.5 / size), wrap > vec2f(0.5));
}

fn sample_base_color(in: ModelVaryings) -> vec4f {
    if !is_textured {
        return in.color;
    }
    let size = vec2f(textureDimensions(image));
    var uv = wrap_uv(in.uv, in.wrap, size);
    var sampled: vec4f;
    if has_nearest_mag_filter {
        // The transition between adjacent texels is narrowed to one pixel.
        let seam = round(uv * size);
        let pixel = clamp(fwidth(in.uv) * size, vec2f(1e-6), vec2f(1.0));
        uv = (seam + clamp((uv * size - seam) / pixel, vec2f(-0.5), vec2f(0.5))) / size;
        sampled = textureSampleGrad(image, image_sampler, uv, dpdx(in.uv), dpdy(in.uv));
    } else {
        sampled = textureSample(image, image_sampler, uv);
    }
    if has_straight_alpha {
        return in.color * sampled;
    }
    return in.color * vec4f(sampled.rgb / max(sampled.a, 1e-4), sampled.a);
}

fn direction_to_eye(in: ModelVaryings) -> vec3f {
    return normalize(select(-in.offset, lighting.orthographic_to_eye, any(lighting.orthographic_to_eye != vec3f())));
}

// Returns the normal of the visible side, or the face normal if the mesh has none.
fn geometric_normal(in: ModelVaryings, is_front: bool) -> vec3f {
    let face_normal = cross(normalize(dpdx(in.offset)), normalize(dpdy(in.offset)));
    let vertex_normal = select(-in.normal, in.normal, is_front);
    return normalize(select(face_normal * sign(dot(face_normal, direction_to_eye(in))), vertex_normal, dot(vertex_normal, vertex_normal) > 1e-8));
}

// Returns the lit colour. `ambient_occlusion` is the fraction of ambient light that reaches the
// surface.
fn apply_lighting(in: ModelVaryings, color: vec3f, normal: vec3f, ambient_occlusion: f32) -> vec3f {
    let to_eye = direction_to_eye(in);
    var diffuse = lighting.ambient * ambient_occlusion;
    var specular = vec3f();
    for (var index = 0u; index < lighting.light_count; index++) {
        let light = lighting.lights[index];
        var to_light = -light.direction;
        var strength = 1.0;
        if light.is_positional != 0u {
            let distance = length(light.position - in.offset);
            to_light = (light.position - in.offset) / distance;
            let cone = saturate((dot(-to_light, light.direction) - light.cos_outer) / max(light.cos_inner - light.cos_outer, 1e-5));
            strength = cone * step(distance, light.range) / max(dot(light.attenuation, vec3f(1.0, distance, distance * distance)), 1.0);
        }
        let n_dot_l = saturate(dot(normal, to_light));
        let specular_factor = pow(max(dot(normal, normalize(to_light + to_eye)), 1e-4), in.specular.w);
        diffuse += light.color * (strength * n_dot_l);
        specular += light.color * (strength * specular_factor * saturate(n_dot_l * 8.0));
    }
    return saturate(color * diffuse + in.specular.rgb * specular + in.emissive.rgb);
}

@fragment
fn fs_model(in: ModelVaryings, @builtin(front_facing) is_front: bool) -> @location(0) vec4f {
    var color = sample_base_color(in);
    if is_lit {
        color = vec4f(apply_lighting(in, color.rgb, geometric_normal(in, is_front), 1.0), color.a);
    }
    return finalize_color(in, color);
}

fn map_uv(in: ModelVaryings, transform: MapTransform) -> vec2f {
    return mat2x2f(transform.axes.xy, transform.axes.zw) * in.uv + transform.offset;
}

fn sample_map(map: texture_2d<f32>, in: ModelVaryings, transform: MapTransform) -> vec3f {
    return textureSample(map, image_sampler, wrap_uv(map_uv(in, transform), transform.wrap, vec2f(textureDimensions(map)))).rgb;
}

// Applies the normal map. The tangent frame comes from screen-space derivatives, so meshes need no
// tangents.
fn apply_normal_map(in: ModelVaryings, normal: vec3f, is_front: bool) -> vec3f {
    let uv = map_uv(in, maps.normal);
    let ddx = dpdx(uv);
    let ddy = dpdy(uv);
    let derivatives = mat2x3f(dpdx(in.offset), dpdy(in.offset));
    let handedness = sign(ddx.x * ddy.y - ddx.y * ddy.x) * select(-1.0, 1.0, is_front);
    let tangent_normal = sample_map(normal_map, in, maps.normal) * 2.0 - 1.0;
    let tangent = orthonormalize(derivatives * vec2f(ddy.y, -ddx.y), normal);
    let bitangent = orthonormalize(derivatives * vec2f(ddy.x, -ddx.x), normal);
    return normalize((tangent * tangent_normal.x + bitangent * tangent_normal.y) * (handedness * maps.normal_scale) + normal * max(tangent_normal.z, 1e-3));
}

fn orthonormalize(direction: vec3f, normal: vec3f) -> vec3f {
    let tangent = direction - normal * dot(direction, normal);
    return tangent / max(length(tangent), 1e-18);
}

@fragment
fn fs_model_with_maps(varyings: ModelVaryings, @builtin(front_facing) is_front: bool) -> @location(0) vec4f {
    var in = varyings;
    let color = sample_base_color(in);
    var normal = geometric_normal(in, is_front);
    var ambient_occlusion = 1.0;
    if has_emissive_map {
        in.emissive *= vec4f(sample_map(emissive_map, in, maps.emissive), 1.0);
    }
    if has_occlusion_map {
        // The occlusion map stores linear values.
        let occlusion = mix(1.0, sample_map(occlusion_map, in, maps.occlusion).r, maps.occlusion_strength);
        ambient_occlusion = pow(max(occlusion, 1e-6), 1.0 / 2.2);
    }
    if has_normal_map {
        normal = apply_normal_map(in, normal, is_front);
    }
    if has_metallic_roughness_map {
        // Must match the conversion of metallic-roughness factors in `draw_list::Material`.
        let metallic_roughness = sample_map(metallic_roughness_map, in, maps.metallic_roughness).bg * vec2f(maps.metallic, maps.roughness);
        let exponent = clamp(2.0 / pow(max(metallic_roughness.y, 0.1), 4.0), 2.0, 256.0);
        in.specular = vec4f(mix(vec3f(0.5), color.rgb, metallic_roughness.x) * (1.0 - metallic_roughness.y), exponent);
    }
    return finalize_color(in, vec4f(apply_lighting(in, color.rgb, normal, ambient_occlusion), color.a));
}

// An alpha equal to the cutoff is drawn, although interpolation may round it down by this much.
const ALPHA_ROUNDING_ERROR = 1e-6;

// Applies the alpha mask and fog, and returns the premultiplied output colour.
fn finalize_color(in: ModelVaryings, color: vec4f) -> vec4f {
    var rgb = color.rgb;
    if (is_masked && color.a < in.emissive.w - ALPHA_ROUNDING_ERROR) || (is_point && dot(in.uv, in.uv) > 1.0) {
        discard;
    }
    if lighting.fog_density > 0.0 {
        let depth = min(length(in.offset) * lighting.fog_density, 0.9999);
        rgb = mix(lighting.fog_color, rgb, select(1.0 - depth, exp(-depth / (1.0 - depth)), lighting.fog_is_exponential != 0u));
    }
    let alpha = select(1.0, color.a, is_blended);
    return vec4f(to_target_space(vec4f(rgb, 1.0)).rgb * alpha, alpha);
}
