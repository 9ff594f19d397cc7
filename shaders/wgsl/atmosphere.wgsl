// A thin, uniformly lit atmosphere. It is tuned for appearance and is not physically accurate.

const ATMOSPHERE_COLOR = vec3f(0.76, 0.86, 0.98);
// The scattering per RGB channel of a vertical column from sea level.
const SKY_SCATTER = vec3f(0.24, 0.50, 1.05);
// Haze over the terrain scatters less, to preserve the colours of shapes. Low-altitude haze
// includes aerosols and is greyer.
const HAZE_SCATTER = vec3f(0.016, 0.030, 0.062);
const LOW_HAZE_SCATTER = vec3f(0.036, 0.056, 0.080);

// Returns the optical depth from `origin` to space along `direction`, relative to a vertical column
// from sea level. Approximates the Chapman function.
fn optical_depth(origin: vec3f, direction: vec3f) -> f32 {
    let radius = length(origin);
    let cos_zenith = dot(origin, direction) / radius;
    let horizon_depth = sqrt(1.5708 / frame.scale_height);
    let density = exp(-max(radius - 1.0, 0.0) / frame.scale_height);
    let outward = density * horizon_depth / ((horizon_depth - 1.0) * abs(cos_zenith) + 1.0);
    let min_radius = length(cross(origin, direction));
    let through = 2.0 * horizon_depth * exp(-max(min_radius - 1.0, 0.0) / frame.scale_height) - outward;
    return select(through, outward, cos_zenith >= 0.0);
}

// Returns the transmittance from the terrain at `eye_offset` to the eye in RGB, and the
// limb-darkening factor in alpha.
fn compute_haze(eye_offset: vec3f) -> vec4f {
    let offset = eye_offset * frame.inverse_radii;
    let to_eye = -normalize(offset);
    let position = frame.eye + offset;
    let depth = abs(optical_depth(position, to_eye) - optical_depth(frame.eye, to_eye));
    // Terrain at a grazing angle is slightly darker, which makes the globe look round.
    let cos_view = saturate(dot(normalize(position), to_eye));
    return vec4f(exp(-mix(LOW_HAZE_SCATTER, HAZE_SCATTER, frame.space_factor) * depth), mix(1.0, 0.70 + 0.38 * cos_view, frame.space_factor));
}

struct SkyVaryings {
    @builtin(position) clip: vec4f,
    @location(0) ray: vec3f,
}

@vertex
fn vs_sky(@builtin(vertex_index) index: u32) -> SkyVaryings {
    let position = vec2f(f32(index & 1u), f32(index >> 1u)) * 4.0 - 1.0;
    return SkyVaryings(vec4f(position, 0.0, 1.0), (frame.ray_from_clip * vec4f(position, 1.0, 0.0)).xyz * frame.inverse_radii);
}

@fragment
fn fs_sky(in: SkyVaryings) -> @location(0) vec4f {
    let depth = optical_depth(frame.eye, normalize(in.ray * 1e6)) * mix(1.0, 0.04, frame.space_factor);
    let in_scatter = 1.0 - exp(-SKY_SCATTER * depth);
    let background = frame.background;
    return to_target_space(vec4f(mix(background.rgb, ATMOSPHERE_COLOR, in_scatter), mix(background.a, 1.0, in_scatter.b)));
}

// Replaces the clear operation when only a region of the frame is redrawn.
@fragment
fn fs_background() -> @location(0) vec4f {
    return to_target_space(frame.background);
}
