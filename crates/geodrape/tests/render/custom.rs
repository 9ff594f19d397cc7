//! Renderables of both tiers.

use std::sync::{Arc, Mutex};

use geodrape::draw::{Material, ModelMesh, ModelVertex, Topology};
use geodrape::globe::{FrameInfo, StandingMesh};
use geodrape::gpu::{GpuRenderable, PassSetup};
use geodrape::{
    Color, Layer, Location, Meters, Pace, Position, Rect, Renderer, Shape, Style, wgpu,
};

use crate::fixture::*;
use crate::maps::framed;

fn create_three_world_view() -> Fixture {
    framed("equirectangular", Rect::new(-540.0, -90.0, 540.0, 90.0), [1080, 180])
}

#[test]
fn portable_renderable_runs_once_per_frame_and_is_pickable() {
    let (mut fixture, calls) = (create_three_world_view(), Arc::new(Mutex::new(Vec::new())));
    let (log, place) = (calls.clone(), Location::clamped(179.0, 0.0));
    let renderable = move |frame: &FrameInfo, layer: &mut Layer| {
        log.lock().unwrap().push((frame.stamp, frame.is_flat(), frame.is_continuous()));
        if layer.meshes.is_empty() {
            let circle = Shape::circle(place, Meters(1e6)).unwrap();
            layer.shapes_mut().insert(&circle, &Style::filled(Color::WHITE));
            let corners =
                [[-1e6, -1e6, 0.0], [1e6, -1e6, 0.0], [0.0, 1e6, 0.0]].map(ModelVertex::at);
            let mesh = ModelMesh::new(Topology::Triangles, corners.into(), vec![0, 1, 2]).unwrap();
            let green = Material::unlit(Color::rgb(0, 255, 0));
            layer.meshes.push(StandingMesh::new(mesh, green, Location::clamped(90.0, 0.0)));
        }
    };
    let layer = fixture.map.layers_mut().push(Layer::with_renderable("own", renderable));
    let image = fixture.draw();
    for copy in [0, 360, 720] {
        let colors = [2, 270, 357].map(|x| image.pixel(copy + x, 90));
        assert_eq!(colors, [Color::WHITE, Color::rgb(0, 255, 0), Color::WHITE]);
    }
    assert_eq!(fixture.map.pick_location(place, Meters(0.0))[0].layer(), Some(layer));
    fixture.map.set_world("sinusoidal".parse().unwrap());
    fixture.draw();
    assert_eq!(*calls.lock().unwrap(), [(2, true, true), (3, true, false)]);
}

/// A right triangle with sides of 2,000 km to the east and north.
struct Wedge(Option<[wgpu::RenderPipeline; 2]>);

impl GpuRenderable for Wedge {
    fn anchor(&self) -> Position {
        Location::clamped(40.0, 0.0).at(Meters(1000.0))
    }

    fn create(&mut self, setup: &PassSetup) {
        let wgsl = "@group(0) @binding(0) var<uniform> clip_from_local: mat4x4f;
            @vertex fn vertex(@builtin(vertex_index) i: u32) -> @builtin(position) vec4f {
                return clip_from_local * vec4f(f32(i & 1) * 2e6, f32(i >> 1) * 2e6, 0, 1);
            }
            @fragment fn fragment() -> @location(0) vec4f { return vec4f(1); }
            @group(0) @binding(1) var<uniform> own_id: u32;
            @fragment fn id() -> @location(0) u32 { return own_id; }";
        self.0 = Some([setup.pipeline(wgsl, &[]), setup.id_pipeline(wgsl, &[])]);
    }

    fn draw(&self, pass: &mut wgpu::RenderPass) {
        pass.set_pipeline(&self.0.as_ref().unwrap()[0]);
        pass.draw(0..3, 0..1);
    }

    fn draw_id(&self, pass: &mut wgpu::RenderPass) {
        pass.set_pipeline(&self.0.as_ref().unwrap()[1]);
        pass.draw(0..3, 0..1);
    }
}

#[test]
fn gpu_renderable_is_drawn_picked_and_occluded() {
    let (mut fixture, mut renderer) = (create_three_world_view(), Renderer::new().unwrap());
    renderer.set_renderables(vec![Box::new(Wedge(None))]);
    let everywhere = geodrape::Rect::new(0.0, 0.0, 2e3, 2e3);
    let ids =
        renderer.start_pick(&mut fixture.map, &fixture.view, everywhere).unwrap().wait().unwrap();
    for copy in [0.0, 360.0, 720.0] {
        let seen = [224.0, 216.0].map(|x| ids.get([copy + x, 86.0].into()));
        assert_eq!(seen, [Some(geodrape::Hit::Custom(0)), None]);
    }
    for pace in [Pace::Still, Pace::Moving] {
        let image = fixture.draw_with(&mut renderer, pace);
        for copy in [0, 360, 720] {
            let seen =
                [(224, 86), (216, 86), (224, 94)].map(|(x, y)| coverage(&image, copy + x, y));
            assert_eq!(seen, [1.0, 0.0, 0.0]);
        }
    }
    for (lon, shows) in [(40.0, true), (-140.0, false)] {
        let mut fixture = Fixture::new(camera(lon, 0.0, 2e7));
        let image = fixture.draw_with(&mut renderer, Pace::Still);
        let ids = renderer
            .start_pick(&mut fixture.map, &fixture.view, everywhere)
            .unwrap()
            .wait()
            .unwrap();
        assert_eq!((sum_coverage(&image) > 0.0, ids.hits().len()), (shows, shows.into()));
    }
}
