// Copies a finished frame of sRGB-encoded colours to a target that expects linear light.

@group(0) @binding(1) var encoded_frame: texture_2d<f32>;

@vertex
fn vs_fullscreen(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    return vec4f(vec2f(f32(index & 1u), f32(index >> 1u)) * 4.0 - 1.0, 0.0, 1.0);
}

@fragment
fn fs_decode(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    return to_target_space(textureLoad(encoded_frame, vec2i(pixel.xy), 0));
}
