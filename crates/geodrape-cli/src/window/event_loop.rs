//! Runs the window's event loop, and opens the window again on a new device after a device loss.
//!
//! eframe cannot replace its device, and panics when it paints on a lost one. So the [`Window`] state
//! lives outside eframe, and eframe runs inside a handler that contains such a panic.

use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, ensure};
use eframe::egui::{self, ViewportBuilder};
use eframe::egui_wgpu::WgpuSetup;
use eframe::{CreationContext, EframeWinitApplication, NativeOptions, UserEvent};
use geodrape::gpu::GpuError;
use geodrape::wgpu;
use winit::application::ApplicationHandler;
use winit::event::{DeviceEvent, DeviceId, StartCause, WindowEvent};
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::platform::run_on_demand::EventLoopExtRunOnDemand;
use winit::window::WindowId;

use super::Window;
use crate::output;

/// The number of consecutive failures after which a window without unsaved edits is not reopened.
const MAX_FAILURE_COUNT: u32 = 5;
/// The delay before reopening, for each consecutive failure after the first.
const RETRY_DELAY: Duration = Duration::from_millis(500);
/// A device that works for this long ends a series of consecutive failures.
const STABLE_DURATION: Duration = Duration::from_secs(10);

/// `true` from the loss of the window's device until the window runs on a new one.
static IS_DEVICE_LOST: AtomicBool = AtomicBool::new(false);

fn is_device_lost() -> bool {
    IS_DEVICE_LOST.load(Ordering::Relaxed)
}

/// Shows the window that `create_window` returns until the user closes it.
///
/// # Errors
///
/// If `create_window` fails, if no graphics device can be created at the start, or if the device is
/// lost repeatedly while the window has no unsaved edits.
pub(crate) fn run_event_loop(
    mut event_loop: EventLoop<UserEvent>,
    mut viewport: ViewportBuilder,
    create_window: impl FnOnce(&CreationContext<'_>) -> Result<Window>,
) -> Result<()> {
    let report_panic = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        if !is_device_lost() {
            report_panic(panic);
        }
    }));
    let (mut create_window, mut window) = (Some(create_window), None::<Window>);
    let mut failure_count = 0;
    loop {
        let (start_time, adapter_name) = (Instant::now(), Arc::default());
        let (mut egui_context, mut creation_error) = (None, None);
        let window_slot = &mut window;
        let create_app: eframe::AppCreator<'_> = Box::new(|context| {
            // Moves the reference into the closure's body, so that the app can keep it.
            let window_slot = window_slot;
            let state = context.wgpu_render_state.as_ref().ok_or("eframe has no render state")?;
            IS_DEVICE_LOST.store(false, Ordering::Relaxed);
            state.device.set_device_lost_callback(|reason, _| {
                if reason != wgpu::DeviceLostReason::Destroyed {
                    IS_DEVICE_LOST.store(true, Ordering::Relaxed);
                }
            });
            egui_context = Some(context.egui_ctx.clone());
            if let Some(window) = window_slot {
                window.replace_device(&context.egui_ctx, state);
            } else if let Some(create_window) = create_window.take() {
                *window_slot =
                    create_window(context).map_err(|error| creation_error = Some(error)).ok();
            }
            Ok(Box::new(window_slot.as_mut().ok_or("the window was not created")?))
        });
        let options = create_options(viewport.clone(), Arc::clone(&adapter_name));
        let application = eframe::create_native("Geodrape", options, create_app, &event_loop);
        event_loop.run_app_on_demand(&mut DeviceLossGuard {
            application: Some(application),
            has_resumed: false,
        })?;

        let Some(window) = &window else {
            return Err(creation_error.unwrap_or_else(|| match adapter_name.get() {
                Some(name) => {
                    anyhow!("graphics adapter {name} cannot create a device for the window")
                }
                None => GpuError::NoAdapter.into(),
            }));
        };
        if !is_device_lost() {
            return Ok(());
        }
        failure_count = if start_time.elapsed() < STABLE_DURATION { failure_count + 1 } else { 1 };
        ensure!(
            failure_count < MAX_FAILURE_COUNT || !window.list_unsaved().is_empty(),
            "{}, and {} attempts to replace it failed",
            GpuError::DeviceLost,
            failure_count - 1
        );
        output::print_message(format_args!("{}; reopening the window", GpuError::DeviceLost));
        std::thread::sleep(RETRY_DELAY * (failure_count - 1).min(2 * MAX_FAILURE_COUNT));
        if let Some(context) = egui_context {
            copy_geometry(&context, &mut viewport);
        }
    }
}

/// Returns options that request no limit beyond those of the adapter, whose name is stored in
/// `adapter_name` once it is selected.
fn create_options(viewport: ViewportBuilder, adapter_name: Arc<OnceLock<String>>) -> NativeOptions {
    let mut options = NativeOptions { viewport, ..Default::default() };
    if let WgpuSetup::CreateNew(setup) = &mut options.wgpu_options.wgpu_setup {
        setup.device_descriptor = Arc::new(move |adapter| {
            adapter_name.get_or_init(|| adapter.get_info().name);
            let required_limits = wgpu::Limits::default().or_worse_values_from(&adapter.limits());
            wgpu::DeviceDescriptor { required_limits, ..Default::default() }
        });
    }
    options
}

/// Copies the last position and size of the window of `context` to `viewport`.
fn copy_geometry(context: &egui::Context, viewport: &mut ViewportBuilder) {
    let (info, zoom) = (context.input(|input| input.viewport().clone()), context.zoom_factor());
    viewport.position = info.outer_rect.map(|rect| rect.min * zoom);
    viewport.inner_size = info.inner_rect.map(|rect| rect.size() * zoom).or(viewport.inner_size);
    viewport.maximized = info.maximized;
}

/// Forwards events to eframe until its device is lost, and then drops it and exits the event loop.
struct DeviceLossGuard<'a> {
    application: Option<EframeWinitApplication<'a>>,
    /// Whether eframe has had the event in which it creates its device.
    has_resumed: bool,
}

impl<'a> DeviceLossGuard<'a> {
    fn forward(
        &mut self,
        event_loop: &ActiveEventLoop,
        handle_event: impl FnOnce(&mut EframeWinitApplication<'a>),
    ) {
        let Some(application) = &mut self.application else { return };
        if let Err(panic) = panic::catch_unwind(AssertUnwindSafe(|| handle_event(application)))
            && !is_device_lost()
        {
            panic::resume_unwind(panic);
        }
        if self.has_resumed && is_device_lost() {
            // Releasing the surface of a lost device may panic too.
            let application = self.application.take();
            let _ = panic::catch_unwind(AssertUnwindSafe(move || drop(application)));
            event_loop.exit();
        }
    }
}

impl ApplicationHandler<UserEvent> for DeviceLossGuard<'_> {
    fn new_events(&mut self, event_loop: &ActiveEventLoop, cause: StartCause) {
        self.forward(event_loop, |application| application.new_events(event_loop, cause));
    }

    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        self.has_resumed = true;
        self.forward(event_loop, |application| application.resumed(event_loop));
    }

    fn user_event(&mut self, event_loop: &ActiveEventLoop, event: UserEvent) {
        self.forward(event_loop, |application| application.user_event(event_loop, event));
    }

    fn window_event(&mut self, event_loop: &ActiveEventLoop, id: WindowId, event: WindowEvent) {
        self.forward(event_loop, |application| application.window_event(event_loop, id, event));
    }

    fn device_event(&mut self, event_loop: &ActiveEventLoop, id: DeviceId, event: DeviceEvent) {
        self.forward(event_loop, |application| application.device_event(event_loop, id, event));
    }

    fn about_to_wait(&mut self, event_loop: &ActiveEventLoop) {
        self.forward(event_loop, |application| application.about_to_wait(event_loop));
    }

    fn suspended(&mut self, event_loop: &ActiveEventLoop) {
        self.forward(event_loop, |application| application.suspended(event_loop));
    }

    fn exiting(&mut self, event_loop: &ActiveEventLoop) {
        self.forward(event_loop, |application| application.exiting(event_loop));
    }
}
