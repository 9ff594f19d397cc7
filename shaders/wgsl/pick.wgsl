// The pick pass, which writes integer IDs instead of colours.

@group(1) @binding(0) var ids: texture_2d<u32>;

@fragment
fn fs_terrain_id(in: TerrainVaryings) -> @location(0) u32 {
    let size = vec2f(textureDimensions(ids));
    return textureLoad(ids, vec2u(clamp(in.texels.zw + 0.5, vec2f(), size - 1.0)), 0).x;
}

struct PickVertex {
    @location(0) clip: vec4f,
    @location(1) id: u32,
}

struct PickVaryings {
    @builtin(position) clip: vec4f,
    @location(0) @interpolate(flat) id: u32,
}

@vertex
fn vs_triangle_id(vertex: PickVertex) -> PickVaryings {
    return PickVaryings(vertex.clip, vertex.id);
}

@fragment
fn fs_triangle_id(in: PickVaryings) -> @location(0) u32 {
    return in.id;
}
