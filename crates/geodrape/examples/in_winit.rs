//! Shows the map in a winit window, on a wgpu device that the application creates.
//! The event loop sleeps while nothing changes.

use std::error::Error;
use std::sync::Arc;
use std::time::{Duration, Instant};

use geodrape::globe::Button;
use geodrape::{Controls, Gpu, Input, Map, Pace, Renderer, wgpu};
use winit::application::ApplicationHandler;
use winit::event::{MouseButton, MouseScrollDelta, WindowEvent};
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::window::{Window, WindowId};

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

struct Viewer {
    surface: wgpu::Surface<'static>,
    config: wgpu::SurfaceConfiguration,
    renderer: Renderer,
    window: Arc<Window>,
    map: Map,
    controls: Controls,
    last_frame: Instant,
}

impl Viewer {
    fn new(events: &ActiveEventLoop) -> Outcome<Self> {
        let window =
            Arc::new(events.create_window(Window::default_attributes().with_title("Atlas"))?);
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle());
        let surface = instance.create_surface(Arc::clone(&window))?;
        let wanted = wgpu::RequestAdapterOptions {
            compatible_surface: Some(&surface),
            ..Default::default()
        };
        let adapter = pollster::block_on(instance.request_adapter(&wanted))?;
        let (device, queue) = pollster::block_on(adapter.request_device(&Default::default()))?;
        let config =
            surface.get_default_config(&adapter, 1, 1).ok_or("cannot draw in this window")?;
        surface.configure(&device, &config);
        let mut map = Map::earth();
        let controls = Controls::new(map.add_showcase(window.inner_size().into())?);
        let renderer = Renderer::on(Gpu::shared(device, queue));
        Ok(Self { surface, config, renderer, window, map, controls, last_frame: Instant::now() })
    }

    fn draw(&mut self) -> Outcome {
        let (size, gpu) = (
            <[u32; 2]>::from(self.window.inner_size()).map(|side| side.max(1)),
            self.renderer.gpu().clone(),
        );
        if size != [self.config.width, self.config.height] {
            [self.config.width, self.config.height] = size;
            self.surface.configure(&gpu.device, &self.config);
        }
        let frame = match self.surface.get_current_texture() {
            wgpu::CurrentSurfaceTexture::Success(frame)
            | wgpu::CurrentSurfaceTexture::Suboptimal(frame) => frame,
            _ => {
                // The next frame reconfigures the surface.
                self.config.width = 0;
                return Ok(());
            }
        };
        self.controls.navigator.set_image(size, self.window.scale_factor());
        let elapsed = std::mem::replace(&mut self.last_frame, Instant::now()).elapsed();
        let view = self.controls.advance(&mut self.map, elapsed.as_secs_f64());
        let (target, pace) = (
            frame.texture.create_view(&Default::default()),
            Pace::Interactive(Duration::from_millis(12)),
        );
        self.renderer.draw(&mut self.map, &view, pace, &target, self.config.format)?;
        gpu.queue.present(frame);
        if self.controls.needs_frame(&self.map) {
            self.window.request_redraw();
        }
        Ok(())
    }

    fn handle(&mut self, event: &WindowEvent) {
        let input = match *event {
            WindowEvent::CursorMoved { position, .. } => {
                Input::Moved([position.x, position.y].into())
            }
            WindowEvent::CursorLeft { .. } => Input::Left,
            WindowEvent::MouseInput { state, .. } if !state.is_pressed() => Input::Released,
            WindowEvent::MouseInput { button: MouseButton::Left, .. } => {
                Input::Pressed(Button::Primary)
            }
            WindowEvent::MouseInput { .. } => Input::Pressed(Button::Secondary),
            WindowEvent::MouseWheel { delta: MouseScrollDelta::LineDelta(_, lines), .. } => {
                Input::Zoom(1.35f64.powf(lines.into()))
            }
            WindowEvent::MouseWheel { delta: MouseScrollDelta::PixelDelta(by), .. } => {
                Input::Pan([by.x, by.y].into())
            }
            WindowEvent::PinchGesture { delta, .. } => Input::Zoom(delta.exp()),
            _ => return,
        };
        if let Some(hit) = self.controls.handle(&mut self.map, input).and_then(|pick| pick.top()) {
            println!("{:?}", self.map.properties_of(hit));
        }
        self.window.request_redraw();
    }
}

/// Application state: `Ok(None)` until `resumed` creates the `Viewer`, or `Err` after a failure.
struct Program(Outcome<Option<Viewer>>);

impl ApplicationHandler for Program {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        self.0 = Viewer::new(events).map(Some).inspect_err(|_| events.exit());
    }

    fn window_event(&mut self, events: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let Ok(Some(viewer)) = &mut self.0 else { return };
        match event {
            WindowEvent::CloseRequested => events.exit(),
            WindowEvent::RedrawRequested => {
                if let Err(error) = viewer.draw() {
                    self.0 = Err(error);
                    events.exit();
                }
            }
            _ => viewer.handle(&event),
        }
    }
}

fn main() -> Outcome {
    let mut program = Program(Ok(None));
    EventLoop::new()?.run_app(&mut program)?;
    program.0.map(drop)
}
