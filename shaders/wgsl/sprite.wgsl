// Draws symbols, labels and screen overlays on top of the scene, at one texel per pixel.

@group(0) @binding(1) var atlas_page: texture_2d<f32>;

struct SpriteVertex {
    @location(0) pixel: vec2f,
    @location(1) texel: vec2u,
    @location(2) tint: vec4f,
}

// Maps pixels to clip space.
struct ClipTransform {
    @location(4) scale: vec2f,
    @location(5) offset: vec2f,
}

struct SpriteVaryings {
    @builtin(position) clip: vec4f,
    @location(0) @interpolate(linear) texel: vec2f,
    @location(1) @interpolate(flat) tint: vec4f,
}

@vertex
fn vs_sprite(vertex: SpriteVertex, transform: ClipTransform) -> SpriteVaryings {
    return SpriteVaryings(vec4f(vertex.pixel * transform.scale + transform.offset, 1.0, 1.0), vec2f(vertex.texel), vertex.tint);
}

@fragment
fn fs_sprite(in: SpriteVaryings) -> @location(0) vec4f {
    let color = textureLoad(atlas_page, vec2i(in.texel), 0) * in.tint;
    if !is_linear_target {
        return color;
    }
    return vec4f(to_target_space(color / max(color.a, 1e-4)).rgb * color.a, color.a);
}
