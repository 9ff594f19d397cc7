// Per-frame uniforms and output colour conversion.

struct FrameUniforms {
    clip_from_eye_offset: mat4x4f,
    // Maps (x, y, 1) in clip space to a ray direction.
    ray_from_clip: mat4x4f,
    background: vec4f,
    wireframe: vec4f,
    // Scales the ellipsoid to the unit sphere.
    inverse_radii: vec3f,
    // The height, in radii, over which the atmosphere's density falls by a factor of e.
    scale_height: f32,
    // The eye position in unit-sphere space.
    eye: vec3f,
    // 0 near the surface, rising to 1 in space.
    space_factor: f32,
}

@group(0) @binding(0) var<uniform> frame: FrameUniforms;

// Whether the target expects linear light.
override is_linear_target: bool = false;

fn to_target_space(color: vec4f) -> vec4f {
    if !is_linear_target {
        return color;
    }
    let linear_rgb = pow((color.rgb + 0.055) / 1.055, vec3f(2.4));
    return vec4f(select(linear_rgb, color.rgb / 12.92, color.rgb <= vec3f(0.04045)), color.a);
}
