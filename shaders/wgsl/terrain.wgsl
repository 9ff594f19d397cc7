// Draws the terrain in one pass, with its base texture, drape tile and overlay tile.

@group(1) @binding(0) var base_texture: texture_2d<f32>;
@group(1) @binding(1) var base_sampler: sampler;
@group(2) @binding(0) var drape: texture_2d<f32>;
@group(2) @binding(1) var drape_sampler: sampler;
@group(3) @binding(0) var overlay: texture_2d<f32>;

override has_base_texture: bool = true;
override has_drape: bool = true;
override has_atmosphere: bool = true;

// Converts the alpha of the base texture to a hillshade factor.
const LIGHT_SCALE = 255.0 / 170.0;

// Adding this offset rounds to 1/256 of a texel, so that sampling is independent of the position in
// the atlas.
const SNAP_OFFSET = 49152.0;

struct GroundVertex {
    @location(0) position_high: vec3i,
    @location(1) position_low: vec3f,
    @location(2) uv: vec2f,
}

struct PatchInstance {
    @location(3) eye_high: vec3i,
    @location(4) eye_low: vec3f,
    // Each transform is an offset (xy) and a scale (zw), in texels from the centre of the first
    // texel. Each `bounds` holds the centres of the first and last texels in the atlas page, plus
    // `SNAP_OFFSET`.
    @location(5) base_transform: vec4f,
    // Holds the solid base colour instead if there is no base texture.
    @location(6) base_bounds: vec4f,
    @location(7) drape_transform: vec4f,
    @location(8) drape_bounds: vec4f,
    @location(9) overlay_transform: vec4f,
    @location(10) overlay_bounds: vec4f,
}

struct TerrainVaryings {
    @builtin(position) clip: vec4f,
    // Texel coordinates in the base texture (xy) and the drape tile (zw).
    @location(0) texels: vec4f,
    @location(1) haze: vec4f,
    @location(2) @interpolate(flat) base_bounds: vec4f,
    @location(3) @interpolate(flat) drape_bounds: vec4f,
}

// Separate from `TerrainVaryings`, so that patches without an overlay interpolate fewer values.
struct OverlayVaryings {
    @builtin(position) clip: vec4f,
    @location(0) texels: vec4f,
    @location(1) haze: vec4f,
    @location(2) @interpolate(flat) base_bounds: vec4f,
    @location(3) @interpolate(flat) drape_bounds: vec4f,
    @location(4) overlay: vec2f,
    @location(5) @interpolate(flat) overlay_bounds: vec4f,
}

fn offset_from_eye(vertex: GroundVertex, instance: PatchInstance) -> vec3f {
    return vec3f(vertex.position_high - instance.eye_high) + (vertex.position_low - instance.eye_low);
}

fn transform_vertex(vertex: GroundVertex, instance: PatchInstance) -> TerrainVaryings {
    let offset = offset_from_eye(vertex, instance);
    var out: TerrainVaryings;
    out.clip = frame.clip_from_eye_offset * vec4f(offset, 1.0);
    out.texels = vec4f(
        instance.base_transform.xy + instance.base_transform.zw * vertex.uv,
        instance.drape_transform.xy + instance.drape_transform.zw * vertex.uv,
    );
    if has_atmosphere {
        out.haze = compute_haze(offset);
    }
    out.base_bounds = instance.base_bounds;
    out.drape_bounds = instance.drape_bounds;
    return out;
}

@vertex
fn vs_terrain(vertex: GroundVertex, instance: PatchInstance) -> TerrainVaryings {
    return transform_vertex(vertex, instance);
}

@vertex
fn vs_terrain_overlay(vertex: GroundVertex, instance: PatchInstance) -> OverlayVaryings {
    let out = transform_vertex(vertex, instance);
    let texels = instance.overlay_transform.xy + instance.overlay_transform.zw * vertex.uv;
    return OverlayVaryings(out.clip, out.texels, out.haze, out.base_bounds, out.drape_bounds, texels, instance.overlay_bounds);
}

// Samples `page`, clamped to `bounds` so that adjacent atlas slots do not bleed in.
fn sample_clamped(page: texture_2d<f32>, bilinear: sampler, texel: vec2f, bounds: vec4f) -> vec4f {
    let snapped = clamp(texel + bounds.xy, bounds.xy, bounds.zw) - SNAP_OFFSET;
    return textureSampleLevel(page, bilinear, snapped / vec2f(textureDimensions(page)), 0.0);
}

// Averages two samples along the major axis of the pixel footprint. On a software adapter this
// costs a third of the sampler's anisotropic filter.
fn sample_drape(page: texture_2d<f32>, texel: vec2f, bounds: vec4f) -> vec4f {
    let ddx = dpdx(texel);
    let ddy = dpdy(texel);
    let squared_lengths = vec2f(dot(ddx, ddx), dot(ddy, ddy));
    let step = select(ddy, ddx, squared_lengths.x > squared_lengths.y) * (0.25 * saturate((max(squared_lengths.x, squared_lengths.y) - 1.5) / 3.0));
    return 0.5 * (sample_clamped(page, drape_sampler, texel - step, bounds) + sample_clamped(page, drape_sampler, texel + step, bounds));
}

fn shade(in: TerrainVaryings, overlay_color: vec4f) -> vec4f {
    var base_color = in.base_bounds;
    if has_base_texture {
        base_color = sample_clamped(base_texture, base_sampler, in.texels.xy, in.base_bounds);
    }
    var color = base_color.rgb;
    if has_drape {
        let drape_color = sample_drape(drape, in.texels.zw, in.drape_bounds);
        color = drape_color.rgb + color * (1.0 - drape_color.a);
    }
    color = (overlay_color.rgb + color * (1.0 - overlay_color.a)) * (base_color.a * LIGHT_SCALE);
    if has_atmosphere {
        color = mix(ATMOSPHERE_COLOR, color * in.haze.a, in.haze.rgb);
    }
    return to_target_space(vec4f(saturate(color), 1.0));
}

@fragment
fn fs_terrain(in: TerrainVaryings) -> @location(0) vec4f {
    return shade(in, vec4f(0.0));
}

@fragment
fn fs_terrain_overlay(in: OverlayVaryings) -> @location(0) vec4f {
    let overlay_color = sample_drape(overlay, in.overlay, in.overlay_bounds);
    return shade(TerrainVaryings(in.clip, in.texels, in.haze, in.base_bounds, in.drape_bounds), overlay_color);
}

@vertex
fn vs_wireframe(vertex: GroundVertex, instance: PatchInstance) -> @builtin(position) vec4f {
    // Biased towards the eye, so that its own triangle does not occlude it.
    return frame.clip_from_eye_offset * vec4f(offset_from_eye(vertex, instance) * 0.99, 1.0);
}

@fragment
fn fs_wireframe() -> @location(0) vec4f {
    return to_target_space(frame.wireframe);
}
