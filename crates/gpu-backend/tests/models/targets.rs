//! Drawing into a host's targets and on a host's device.

use std::assert_matches;

use draw_list::{DrawList, Material, Topology};
use geo_math::glam::DAffine3;
use geo_math::{Color, Image, Location, Meters, Position};
use gpu_backend::wgpu::{self, TextureFormat};
use gpu_backend::{Backend, Gpu, GpuError, GpuRenderable, PassSetup};

use crate::{NoShapes, create_list, create_squares};

/// Returns half-transparent white over an opaque square, both with slanted edges.
fn create_translucent_list() -> DrawList {
    let layers = [(Color::rgb(200, 40, 90), 1.5), (Color::rgba(255, 255, 255, 128), 1.0)];
    let layers = layers.map(|(color, distance)| {
        let mut square = create_squares(Topology::Triangles, Material::unlit(color), &[distance]);
        square.instances = vec![square.instances[0] * DAffine3::from_rotation_z(distance)].into();
        square
    });
    create_list(layers.into())
}

/// Draws `list` into a target of `format`, and returns its pixels as encoded RGBA.
fn draw_in_format(backend: &mut Backend, list: &DrawList, format: TextureFormat) -> Image {
    let gpu = backend.gpu().clone();
    let mut target = gpu.create_target([64, 64], format);
    backend.draw(list, &NoShapes, &target, format).unwrap();
    if format.remove_srgb_suffix() != TextureFormat::Rgba8Unorm {
        let encoded = gpu.create_target([64, 64], TextureFormat::Rgba8UnormSrgb);
        let blitter = wgpu::util::TextureBlitter::new(&gpu.device, TextureFormat::Rgba8UnormSrgb);
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        blitter.copy(&gpu.device, &mut encoder, &target, &encoded);
        gpu.queue.submit([encoder.finish()]);
        target = encoded;
    }
    gpu.read_texture(target.texture()).unwrap()
}

#[track_caller]
fn assert_images_equal(actual: &Image, expected: &Image, format: TextureFormat) {
    let differences = actual.rgba().iter().zip(expected.rgba()).map(|(a, b)| a.abs_diff(*b));
    let max_difference = differences.max().unwrap();
    assert!(max_difference <= 1, "{format:?} differs by {max_difference}");
}

#[test]
fn blending_and_antialiasing_are_equal_in_all_target_formats() {
    let mut backend = Backend::new(Gpu::headless().unwrap());
    for (is_antialiased, background) in [(true, Color::BLACK), (false, Color::rgba(0, 90, 200, 99))]
    {
        let list = DrawList { background, ..create_translucent_list() };
        backend.set_antialiasing(is_antialiased);
        let expected = draw_in_format(&mut backend, &list, TextureFormat::Rgba8Unorm);
        // The mean of white and (200, 40, 90), as CSS blends them.
        assert_eq!(expected.pixel(32, 32), Color::rgb(228, 148, 173));
        for format in [
            TextureFormat::Rgba8UnormSrgb,
            TextureFormat::Bgra8UnormSrgb,
            TextureFormat::Rgba16Float,
        ] {
            assert_images_equal(&draw_in_format(&mut backend, &list, format), &expected, format);
        }
    }
}

#[test]
fn partial_update_of_srgb_target_equals_full_draw() {
    let (mut backend, format) =
        (Backend::new(Gpu::headless().unwrap()), TextureFormat::Rgba8UnormSrgb);
    backend.set_antialiasing(false);
    let (mut list, target) =
        (create_translucent_list(), backend.gpu().create_target([64, 64], format));
    backend.draw_incremental(&list, &NoShapes, &target, format).unwrap();
    list.models.push(create_squares(
        Topology::Triangles,
        Material::unlit(Color::rgb(0, 255, 0)),
        &[1.4],
    ));
    backend.draw_incremental(&list, &NoShapes, &target, format).unwrap();
    let actual = backend.gpu().read_texture(target.texture()).unwrap();
    assert_eq!(actual.pixel(32, 32), Color::rgb(128, 255, 128));
    assert_images_equal(&actual, &backend.draw_image(&list, &NoShapes).unwrap(), format);
}

/// Fills the background with 0.2 in the colour space of its pass, whose format must be `format`.
struct GrayBackdrop {
    format: TextureFormat,
    pipeline: Option<wgpu::RenderPipeline>,
}

impl GpuRenderable for GrayBackdrop {
    fn anchor(&self) -> Position {
        Location::clamped(0.0, 0.0).at(Meters(0.0))
    }

    fn create(&mut self, setup: &PassSetup) {
        assert_eq!(setup.format.color, self.format);
        let wgsl = "@vertex fn vertex(@builtin(vertex_index) i: u32) -> @builtin(position) vec4f {
                return vec4f(f32(i & 1) * 4 - 1, f32(i >> 1) * 4 - 1, 0, 1);
            }
            @fragment fn fragment() -> @location(0) vec4f { return vec4f(0.2, 0.2, 0.2, 1); }";
        self.pipeline = Some(setup.pipeline(wgsl, &[]));
    }

    fn draw(&self, pass: &mut wgpu::RenderPass) {
        pass.set_pipeline(self.pipeline.as_ref().unwrap());
        pass.draw(0..3, 0..1);
    }
}

#[test]
fn renderable_writes_linear_light_to_srgb_and_float_targets() {
    // sRGB encodes a linear 0.2 as 124.
    let (gray, list) = (Color::rgb(124, 124, 124), create_translucent_list());
    let mut backend = Backend::new(Gpu::headless().unwrap());
    for is_antialiased in [true, false] {
        backend.set_antialiasing(is_antialiased);
        backend.set_renderables(Vec::new());
        let expected =
            backend.draw_image(&DrawList { background: gray, ..list.clone() }, &NoShapes).unwrap();
        for format in [TextureFormat::Bgra8UnormSrgb, TextureFormat::Rgba16Float] {
            backend.set_renderables(vec![Box::new(GrayBackdrop { format, pipeline: None })]);
            let actual = draw_in_format(&mut backend, &list, format);
            assert!(actual.pixel(0, 0).r.abs_diff(gray.r) <= 1, "{format:?}");
            if format.is_srgb() {
                assert_images_equal(&actual, &expected, format);
            }
        }
    }
}

#[test]
fn loss_of_shared_device_is_reported() {
    let host = Gpu::headless().unwrap();
    let mut backend = Backend::new(Gpu::shared(host.device.clone(), host.queue.clone()));
    let (list, format) = (create_translucent_list(), TextureFormat::Rgba8Unorm);
    let target = host.create_target([64, 64], format);
    backend.draw(&list, &NoShapes, &target, format).unwrap();
    host.device.destroy();
    assert_matches!(backend.draw(&list, &NoShapes, &target, format), Err(GpuError::DeviceLost));
    assert_matches!(backend.draw_image(&list, &NoShapes), Err(GpuError::DeviceLost));
    assert_eq!(backend.gpu().device, host.device);
}
