// Draws shapes into a drape tile. Depth is the z-index (`coat`), so each z-index covers a sample at
// most once.

@group(0) @binding(0) var paint: texture_2d<f32>;
@group(0) @binding(1) var paint_sampler: sampler;

struct TileVertex {
    @location(0) position: vec2f,
    @location(1) coat: u32,
    @location(2) color: vec4f,
    @location(3) uv: vec2f,
}

// Maps tile texels to clip space.
struct ClipTransform {
    @location(4) scale: vec2f,
    @location(5) offset: vec2f,
}

struct TileVaryings {
    @builtin(position) clip: vec4f,
    @location(0) @interpolate(flat) color: vec4f,
    @location(1) uv: vec2f,
}

@vertex
fn vs_tile(vertex: TileVertex, transform: ClipTransform) -> TileVaryings {
    let depth = f32(vertex.coat) / 16777216.0;
    return TileVaryings(vec4f(vertex.position * transform.scale + transform.offset, depth, 1.0), vertex.color, vertex.uv);
}

@fragment
fn fs_solid(in: TileVaryings) -> @location(0) vec4f {
    return in.color;
}

@fragment
fn fs_textured(in: TileVaryings) -> @location(0) vec4f {
    return in.color * textureSample(paint, paint_sampler, in.uv);
}

// Used by the pick pass, where the vertex colour holds the bytes of an ID.
@fragment
fn fs_id(in: TileVaryings) -> @location(0) u32 {
    return pack4x8unorm(in.color);
}
