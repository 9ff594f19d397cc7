//! Implements a GPU renderable that draws a ripple with a custom shader. Writes `own_pipeline.jpg`.

use geodrape::gpu::{GpuRenderable, PassSetup};
use geodrape::{Location, LookAt, Map, Meters, Position, Renderer, save_image, wgpu};

const SHADER: &str = "
@group(0) @binding(0) var<uniform> clip_from_local: mat4x4f;

struct Corner { @builtin(position) clip: vec4f, @location(0) at: vec2f }

@vertex fn vertex(@builtin(vertex_index) index: u32) -> Corner {
    let at = array(vec2f(-2, -1), vec2f(2, -1), vec2f(0, 3))[index];
    return Corner(clip_from_local * vec4f(at * 1e6, 0, 1), at);
}

@fragment fn fragment(corner: Corner) -> @location(0) vec4f {
    let radius = length(corner.at);
    if radius > 1.0 { discard; }
    return vec4f(1.0, 0.5, 0.2, 1.0) * (1.0 - radius) * (0.5 + 0.5 * cos(radius * 40.0));
}";

struct Ripple {
    at: Position,
    pipeline: Option<wgpu::RenderPipeline>,
}

impl GpuRenderable for Ripple {
    fn anchor(&self) -> Position {
        self.at
    }

    fn create(&mut self, setup: &PassSetup) {
        self.pipeline = Some(setup.pipeline(SHADER, &[]));
    }

    fn draw(&self, pass: &mut wgpu::RenderPass) {
        if let Some(pipeline) = &self.pipeline {
            pass.set_pipeline(pipeline);
            pass.draw(0..3, 0..1);
        }
    }
}

fn main() -> Result<(), geodrape::Error> {
    let place = Location::from_degrees(142.4, 38.3)?;
    let mut renderer = Renderer::new()?;
    renderer.set_renderables(vec![Box::new(Ripple { at: place.at(Meters(5e3)), pipeline: None })]);
    let image =
        renderer.render(&mut Map::earth(), &LookAt::new(place, Meters(5e6)), [1280, 720])?;
    save_image(&image, "own_pipeline.jpg")
}
